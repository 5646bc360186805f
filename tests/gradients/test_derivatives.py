"""Each derivative rule against finite differences under ONNX Runtime.

All cases of an opset stand side by side in one model, so a run of it moves an input of each at once.
"""

import functools
import json
import re
from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from derivative_cases import CASES, SIZES
from small_models import session

SETUPS = [(11, "fixed"), (12, "symbolic"), (17, "fixed"), (21, "symbolic"), (23, "fixed")]
STEP = 2e-3
DIRECTIONS = 3


@dataclass
class Case:
    line: str
    tag: str
    since: int
    shapes: dict  # by the inputs' names, which end in the tag
    body: str


def parse(number, line):
    since, inputs, text = line.split(" | ")
    tag = f"_{number}"
    shapes = dict(re.findall(r"(\w+)\[(.*?)\]", inputs))
    *statements, result = text.split("; ")
    names = [*shapes, *(name for statement in statements for name in statement.split(" = ")[0].split(", "))]
    body = re.sub(rf"\b({'|'.join(names)})\b(?![=\"])", rf"\1{tag}", "\n".join([*statements, f"out{tag} = {result}"]))
    shapes = {name + tag: dims.split(",") if dims else [] for name, dims in shapes.items()}
    return Case(line, tag, int(since.rstrip("+")), shapes, body)


ALL = [parse(number, line) for number, line in enumerate(CASES)]


def graph_text(cases, opset, sizes):
    """The loss is the sum of the sines of all results, so that each element has a gradient of its own."""
    inputs = [
        f"{name}: f32[{', '.join(str(sizes.get(dim, dim)) for dim in dims)}]"
        for case in cases
        for name, dims in case.shapes.items()
    ]
    outputs = [f"out{case.tag}" for case in cases]
    terms = ", ".join(f"ReduceSum(Sin({output}), keepdims=0)" for output in outputs)
    bodies = "\n".join(case.body for case in cases)
    returned = ", ".join(outputs)
    return f"use onnx {opset}\ngraph main({', '.join(inputs)}) {{\n{bodies}\nloss = Sum({terms})\nreturn {returned} }}"


def draw(rng, case):
    """Values that lie further than a step from each other, and from all multiples of 0.5: no kink is crossed."""
    feed = {}
    pool = rng.permutation([k / 100 + 0.005 for k in range(-200, 200) if k % 50 not in (0, 49)])
    for name, dims in case.shapes.items():
        shape = [SIZES.get(dim) or int(dim) for dim in dims]
        usable = pool[pool > 0.5] if name.startswith("p") else pool
        values = usable[: int(np.prod(shape))]
        pool = np.setdiff1d(pool, values, assume_unique=True) if values.size < 100 else pool
        feed[name] = (values * (0.2 if name.startswith("w") else 1)).reshape(shape).astype(np.float32)
    return feed


def slopes(original, cases, feed, direction):
    """For each case, how fast its part of the loss changes in that direction."""

    def results(step):
        moved = feed | {name: np.asarray(feed[name] + np.float32(step) * way) for name, way in direction.items()}
        return [np.sin(y.astype(np.float64)).sum() for y in original.run([f"out{case.tag}" for case in cases], moved)]

    return (np.array(results(STEP)) - results(-STEP)) / (2 * STEP)


def measure(regraft, folder, opset, kind):
    """Returns the rules that fired, and for each case a list of (input, slope, slope by the gradient, its size)."""
    cases = [case for case in ALL if opset >= case.since]
    source, before, after = (folder / f"{opset}{suffix}" for suffix in (".graph", ".onnx", "-grad.onnx"))
    source.write_text(graph_text(cases, opset, SIZES if kind == "fixed" else {}))
    rng = np.random.default_rng(opset)
    feed = {name: value for case in cases for name, value in draw(rng, case).items()}
    regraft("show", source, "-o", before)
    flags = ["--set", "loss=loss", "--set", f"wrt=[{', '.join(feed)}]", "--report", "-"]
    flags += ["--disable", "drop_identity", "--disable", "cast_like"]  # or their derivatives are never needed
    report = json.loads(regraft("run", "-r", "compile", before, "-o", after, *flags).stdout)
    onnx.checker.check_model(after)
    gradients = dict(zip(feed, session(after).run([f"grad_{name}" for name in feed], feed), strict=True))
    original, found = session(before), {case.line: [] for case in cases}
    for place in list(range(max(len(case.shapes) for case in cases))) * DIRECTIONS:
        moved = [(case, list(case.shapes)[place]) for case in cases if place < len(case.shapes)]
        direction = {name: rng.choice(np.float32([-1, 1]), feed[name].shape) for _, name in moved}
        for (case, name), slope in zip(moved, slopes(original, [c for c, _ in moved], feed, direction), strict=True):
            assert gradients[name].shape == feed[name].shape, case.line
            found[case.line].append(
                (name, slope, np.vdot(gradients[name], direction[name]), np.linalg.norm(gradients[name]))
            )
    return {rule for rule, counts in report["files"][0]["rules"].items() if counts["fired"]}, found


@pytest.fixture(scope="module")
def measured(regraft, tmp_path_factory):
    return functools.cache(functools.partial(measure, regraft, tmp_path_factory.mktemp("derivatives")))


@pytest.mark.parametrize(("opset", "kind"), SETUPS)
@pytest.mark.python_bound
def test_gradients_are_the_slopes(measured, opset, kind):
    wrong = [
        f"{line}: along {name} the slope is {slope:.5g}, but the gradient gives {claimed:.5g}"
        for line, findings in measured(opset, kind)[1].items()
        for name, slope, claimed, size in findings
        if not abs(slope - claimed) <= 5e-3 * size + 1e-3
    ]
    assert not wrong, "\n".join(wrong)


def test_no_derivative_is_left_out(measured, root):
    files = (root / "rules/compile/gradients").glob("*.rules")
    rules = {name for file in files for name in re.findall(r"^ *rule (\w+)", file.read_text(), re.MULTILINE)}
    assert len(rules) > 50
    assert rules - set().union(*(measured(*setup)[0] for setup in SETUPS)) == set()


RESHAPING = ("x[N,U] p[V,M]", "Tile(", "Squeeze(", "Reshape(", "Flatten(", "Gather(x", "Expand(", "a[M,N]", "[-2])")


def test_empty_tensors_before_opset_14(regraft, tmp_path):
    """There a size of 0 tells Reshape to copy a size."""
    cases = [case for case in ALL if case.since <= 13 and any(part in case.line for part in RESHAPING)]
    shapes = {name: dims for case in cases for name, dims in case.shapes.items()}
    flags = ["--set", "loss=loss", "--set", f"wrt=[{', '.join(shapes)}]"]
    regraft("run", "-r", "compile", "-e", graph_text(cases, 13, {}), "-o", tmp_path / "out.onnx", *flags)
    sizes = SIZES | {"M": 0}
    feed = {name: np.ones([int(sizes.get(dim, dim)) for dim in dims], np.float32) for name, dims in shapes.items()}
    gradients = session(tmp_path / "out.onnx").run([f"grad_{name}" for name in feed], feed)
    assert [gradient.shape for gradient in gradients] == [value.shape for value in feed.values()]
