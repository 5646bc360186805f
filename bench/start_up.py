"""What a run costs before it does any work."""

import re
from collections.abc import Iterator

from bench.measure import Case, Setup, run


def cases(setup: Setup) -> Iterator[Case]:
    model = setup.work / "one.onnx"
    setup.run("show", "-", "-o", model, stdin="use onnx graph one(x: f32[2]) { return Relu(x) }")
    yield Case("a model of one node", ["run", model, "-o", "out.onnx"])


def count(setup: Setup) -> None:
    setup.report.table("Start-up", "Case", "Millions of instructions")
    for case in cases(setup):
        done = run("valgrind", "--tool=callgrind", setup.regraft, *case.arguments, folder=setup.empty_folder())
        setup.report.row(case.name, int(re.findall(r"Collected : (\d+)", done.stderr)[0]) / 1e6)
