"""ONNX models beside the other optimisers: nodes left and time taken, with every result checked."""

import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import onnx

from bench import zoo
from bench.measure import Case, Failure, Run, Setup, in_turns, limited, run
from bench.oracle import Different, Reference, count_nodes
from bench.peers import PEERS

FAST_PEERS = ["onnxoptimizer", "ort-basic"]  # one of them is the fastest on every shrunken model
MAX_PEER_SECONDS = 600
ONE_THREAD = ["env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1"]
BACKENDS = {
    "minimal": ["-r", "backends/minimal"],
    "onnxruntime": ["-r", "backends/onnxruntime"],
    "opset 21 alone": ["--opset", "21", "--only", "raise_opset"],
    "opset 21": ["--opset", "21"],
}


class Score(NamedTuple):
    cpu: float
    nodes: int


def arguments_for(model: Path) -> list[object]:
    return ["run", model, "-o", model.name]


def cases(setup: Setup) -> Iterator[Case]:
    variants = {
        "bert": [BACKENDS["onnxruntime"], BACKENDS["opset 21"], ["-r", "compile"], ["--status"]],
        "resnet50": [BACKENDS["minimal"], ["-r", "compile", "--set", "quantize=true"]],
        "decoder_loop": [["--verify"]],
    }
    for model in zoo.shrunken(setup):
        for flags in [[], *variants.get(model.stem, [])]:
            yield Case(" ".join([model.stem, *flags]), [*arguments_for(model), *flags])


def score_regraft(setup: Setup, model: Path, reference: Reference) -> Score:
    """Its time is that of the whole process."""
    done, output = setup.run(*arguments_for(model)), setup.work / "out" / model.name
    try:
        reference.check(output)
    except Different as difference:
        raise Failure(f"{model.stem}: {difference}") from difference
    return Score(done.cpu, count_nodes(output))


def score_peers(setup: Setup, model: Path, reference: Reference, peers: Sequence[str]) -> dict[str, Score]:
    """Of those whose result is right. A peer's time leaves out Python's start and its imports."""
    scores = {}
    for peer in peers:
        output = setup.empty_folder() / model.name
        command = [*limited(MAX_PEER_SECONDS), *ONE_THREAD, sys.executable, "-m", "bench.peers", peer, model, output]
        try:
            seconds = float(run(*command).stdout.split()[-1])
            reference.check(output)
        except (Failure, Different) as error:
            setup.report.note(f"{model.stem}, {peer}: {str(error).strip().splitlines()[-1]}")
            continue
        scores[peer] = Score(seconds, count_nodes(output))
    if not scores:
        raise Failure(f"no peer has a right result for {model.stem}")
    return scores


def beside_optimisers(setup: Setup, title: str, models: list[Path]) -> None:
    report, sizes, times = setup.report, [], []
    report.table(title, "Model", "Nodes", "regraft", *PEERS, "regraft, ms", "Fastest peer, ms", "Ratio")
    for model in models:
        reference = Reference(model)
        ours, theirs = score_regraft(setup, model, reference), score_peers(setup, model, reference, list(PEERS))
        nodes = [theirs[peer].nodes if peer in theirs else "wrong" for peer in PEERS]
        fastest = min(score.cpu for score in theirs.values())
        sizes.append(ours.nodes / min(score.nodes for score in theirs.values()))
        times.append(ours.cpu / fastest)
        report.row(model.stem, count_nodes(model), ours.nodes, *nodes, 1000 * ours.cpu, 1000 * fastest, times[-1])
    report.summary("Nodes over the best peer's", sizes)
    report.summary("CPU over the fastest peer's", times, plotted=True)


def shrunken(setup: Setup) -> None:
    beside_optimisers(setup, "Shrunken models", zoo.shrunken(setup))


def published(setup: Setup) -> None:
    beside_optimisers(setup, "Published models", zoo.published(setup))


def weights_of(path: Path) -> dict[bytes, float]:
    """The megabytes of each, by a hash of its contents."""
    weights = [tensor.raw_data for tensor in onnx.load(path).graph.initializer]
    return {hashlib.sha1(data).digest(): len(data) / 1e6 for data in weights}


def heap_megabytes(setup: Setup, model: Path) -> tuple[float, float]:
    """The peak of what was allocated, as glibc's libmemusage sees it, and the weights that rules computed."""
    folder, given = setup.empty_folder(), weights_of(model)
    done = run("env", "LD_PRELOAD=libmemusage.so", setup.regraft, *arguments_for(model), folder=folder)
    computed = sum(size for digest, size in weights_of(folder / model.name).items() if digest not in given)
    return int(re.findall(r"heap peak: (\d+)", done.stderr)[0]) / 1e6, computed


def copy(setup: Setup, model: Path) -> Run:
    return run("cp", "--reflink=never", model, setup.empty_folder())


def full_size(setup: Setup) -> None:
    report, models, over_copy, over_peer = setup.report, zoo.full_size(setup), [], []
    head = ["MB", "regraft, s", "cp, s", "Fastest peer, s", "Fastest peer", "Heap, MB", "Computed weights, MB"]
    report.table("Full-size models", "Model", *head)
    for model in models:
        reference = Reference(model)
        score_regraft(setup, model, reference)
        theirs, peer = min((s.cpu, name) for name, s in score_peers(setup, model, reference, FAST_PEERS).items())
        jobs = [partial(setup.run, *arguments_for(model)), partial(copy, setup, model)]
        ours, copied = (done.cpu for done in in_turns(jobs, setup.size(5, 1)))
        report.row(model.stem, model.stat().st_size / 1e6, ours, copied, theirs, peer, *heap_megabytes(setup, model))
        over_copy.append(ours / copied)
        over_peer.append(ours / theirs)
    report.summary("CPU over a copy's", over_copy)
    report.summary("CPU over the fastest peer's", over_peer, plotted=True)


def backend_verdict(setup: Setup, model: Path, reference: Reference, flags: list[str]) -> str:
    """A back end may refuse a model, if it names the operators that it lacks."""
    folder = setup.empty_folder()
    done = run(setup.regraft, *arguments_for(model), "-q", *flags, folder=folder, check=False)
    if done.status and (lacking := re.findall(r"lacks this operator, at (?:the|\d+) (\S+) node", done.stderr)):
        return f"lacks {' '.join(lacking)}"
    try:
        if done.status:
            raise Different(done.stderr[:300])
        reference.check(folder / model.name)
    except Different as difference:
        setup.report.faults.append(f"{model.stem} {' '.join(flags)}: {difference}")
        return "WRONG"
    return "same"


def backends(setup: Setup) -> None:
    models = zoo.shrunken(setup)
    setup.report.table("Back ends", "Model", *BACKENDS)
    for model in models:
        reference = Reference(model)
        setup.report.row(model.stem, *(backend_verdict(setup, model, reference, flags) for flags in BACKENDS.values()))
