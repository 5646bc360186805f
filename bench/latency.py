"""Inference under ONNX Runtime on one thread: the CPU time of a rewritten model over that of its original."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import onnx

from bench import oracle, peers, zoo
from bench.measure import Case, Failure, Setup

LOADS = 4  # Each lays out its memory differently, which alone is worth a few percent.
MIN_PAIRS = 6  # for each load
INT8_COSINE = 0.98  # Moving the float weights of minilm_int8 by one last digit already gives 0.993.


class Timing(NamedTuple):
    """The original's median, and the median of the paired ratios."""

    milliseconds: float
    ratio: float


def timing_of(pairs: list[dict[int, float]]) -> Timing:
    return Timing(1000 * median(pair[0] for pair in pairs), median(pair[1] / pair[0] for pair in pairs))


def race(setup: Setup, original: Path, other: Path, optimise: bool, seconds: float) -> tuple[Timing, Timing]:
    """Times running the first feed, and loading. The two models take turns to go first."""
    paths, feed = (original, other), oracle.load_feeds(original)[0]
    loads: list[dict[int, float]] = []
    runs: list[dict[int, float]] = []
    for turn in range(setup.size(LOADS, 1)):
        sessions, order = {}, [turn % 2, 1 - turn % 2]
        loads.append({})
        for side in order:
            start = time.process_time()
            sessions[side] = oracle.open_session(paths[side], optimise)
            loads[-1][side] = time.process_time() - start
        for side in order * 2:  # The second run of a shape still allocates.
            sessions[side].run(None, feed)
        enough, end = len(runs) + MIN_PAIRS, time.process_time() + setup.size(seconds / LOADS, 0)
        while len(runs) < enough or time.process_time() < end:
            runs.append({})
            for side in order:
                start = time.process_time()
                sessions[side].run(None, feed)
                runs[-1][side] = time.process_time() - start
            order.reverse()
    return timing_of(runs), timing_of(loads)


def megabytes(model: Path) -> float:
    return sum(path.stat().st_size for path in model.parent.glob(f"{model.name}*")) / 1e6


def shrunken(setup: Setup) -> None:
    """With the runtime's own optimisations off and on."""
    report, models, off, on = setup.report, zoo.shrunken(setup), [], []
    head = ["Nodes", "After", "Size ratio", "Unoptimised, ms", "Ratio", "Optimised, ms", "Ratio"]
    report.table("Inference on shrunken models", "Model", *head)
    for model in models:
        output = zoo.rewritten(setup, model)
        try:
            oracle.Reference(model).check(output)
        except oracle.Different as difference:
            raise Failure(f"{model.stem}: {difference}") from difference
        plain, optimised = (race(setup, model, output, optimise, 1.5)[0] for optimise in (False, True))
        sizes = oracle.count_nodes(model), oracle.count_nodes(output), megabytes(output) / megabytes(model)
        report.row(model.stem, *sizes, *plain, *optimised)
        off.append(plain.ratio)
        on.append(optimised.ratio)
    report.summary("Inference over the original's, unoptimised", off)
    report.summary("Inference over the original's, optimised", on)


def check_results(model: zoo.Pretrained, other: Path) -> None:
    """Raises Different unless every output agrees on every feed, at the level that is timed."""
    feeds = oracle.load_feeds(model.path)
    wanted = oracle.run(model.path, feeds, optimise=True)
    try:
        found = oracle.run(other, feeds, optimise=True)
    except Exception as error:
        raise oracle.Different(f"does not run: {oracle.abbreviate(error)}") from error
    for old, new in zip(wanted, found, strict=True):
        for number, (want, got) in enumerate(zip(old, new, strict=True)):
            if model.int8 and (want.dtype, want.shape) == (got.dtype, got.shape):
                # A change in rounding flips quantised codes. The larger norm makes a wrong scale count too.
                cosine = np.vdot(want, got) / max(np.vdot(want, want), np.vdot(got, got))
                if not cosine >= INT8_COSINE:
                    raise oracle.Different(f"output {number}: cosine {cosine:.5f}, limit {INT8_COSINE}")
            else:
                oracle.compare_values(str(number), want, got)


def contenders(setup: Setup, model: zoo.Pretrained) -> Iterator[tuple[str, Path]]:
    """Each tool and its result. The original against itself shows the noise."""
    yield "regraft", zoo.rewritten(setup, model.path)
    if not setup.flags:
        setup.run("run", model.path, "-o", model.path.name, "-r", "backends/onnxruntime")
        yield "its back end", setup.work / "out" / model.path.name
    if not setup.peers:
        return
    yield "the original", model.path
    tools: dict[str, Callable[[], onnx.ModelProto]] = {"onnxslim": lambda: peers.slimmed(str(model.path))}
    if model_type := model.model_type:
        tools["ort-transformers"] = lambda: peers.fused_transformer(str(model.path), model_type)
    for tool, optimised in tools.items():
        target = setup.empty_folder() / model.path.name
        has_data = model.path.with_suffix(".onnx.data").exists()
        try:
            onnx.save(optimised(), target, save_as_external_data=has_data, location=f"{target.name}.data")
        except Exception as error:
            setup.report.note(f"{model.name}, {tool}: {oracle.abbreviate(error)}")
            continue
        yield tool, target


def pretrained(setup: Setup) -> None:
    """At the runtime's default level, as people run it."""
    report, models = setup.report, zoo.pretrained(setup)
    head = ["Nodes", "After", "MB", "After", "Run, ms", "Ratio", "Load, ms", "Ratio"]
    report.table("Inference on pretrained models", "Model, tool", *head)
    timings: dict[str, list[tuple[Timing, Timing]]] = defaultdict(list)
    for model in models:
        for tool, output in contenders(setup, model):
            name = f"{model.name}, {tool}"
            try:
                check_results(model, output)
            except oracle.Different as difference:
                report.row(name, "WRONG", *[""] * (len(head) - 1))
                report.note(f"{name}: {difference}")
                report.check(tool not in ("regraft", "its back end"), f"{name}: {difference}")
                continue
            running, loading = race(setup, model.path, output, True, 4)
            timings[tool].append((running, loading))
            sizes = [measure(path) for measure in (oracle.count_nodes, megabytes) for path in (model.path, output)]
            report.row(name, *sizes, *running, *loading)
    for tool, found in timings.items():
        report.summary(f"Inference over the original's, {tool}", [running.ratio for running, _ in found])
        report.summary(f"Loading over the original's, {tool}", [loading.ratio for _, loading in found])


def cases(setup: Setup) -> Iterator[Case]:
    for model in zoo.pretrained(setup):
        yield Case(model.name, ["run", model.path, "-o", "model.onnx"])
