"""ONNX models beside the other optimisers and beside a copy, and the start-up."""

import hashlib
import json
import sys
from statistics import geometric_mean

import onnx

from yardsticks.measure import Section, Verdict, heap_megabytes_of, instructions_of, least_cpu, output_of

PEERS = ["onnxslim", "onnxscript", "onnxsim", "onnxoptimizer", "ort-basic"]
FAST_PEERS = ["onnxoptimizer", "ort-basic"]  # one of them is the fastest on every small model
HEAP_ALLOWANCE = 64  # MB, beside the weights that rules computed


def scoreboard(setup, folder, peers):
    results = setup.work / "scoreboard.json"
    script = [sys.executable, setup.shared / "onnx/scoreboard.py", folder, "--regraft", setup.regraft]
    output_of(*script, "--peers", ",".join(peers), "--json", results)
    return json.loads(results.read_text())["models"]


def best_peer(model, figure):
    correct = {name: run[figure] for name, run in model["tools"].items() if run["verdict"] == "same"}
    return min((value, name) for name, value in correct.items() if name != "regraft")


def beside_optimisers(setup):
    head = ["Model", "Nodes", "regraft", *PEERS, "regraft, ms", "Fastest peer, ms", "Ratio"]
    section, sizes = Section("ONNX models", head), []
    for name, model in scoreboard(setup, setup.shared / "onnx/models", PEERS).items():
        runs, (theirs, _) = model["tools"], best_peer(model, "inner_cpu_s")
        ours = runs["regraft"]["cpu_s"]
        nodes = [str(runs[tool]["nodes"]) if runs[tool]["verdict"] == "same" else "wrong" for tool in head[2:-3]]
        times = [f"{ours * 1000:.1f}", f"{theirs * 1000:.0f}", f"{ours / theirs:.2f}"]
        section.rows.append([name, str(model["input"]["nodes"]), *nodes, *times])
        section.ratios[name] = ours / theirs
        sizes.append(runs["regraft"]["nodes"] / best_peer(model, "nodes")[0])
    ratios = section.ratios.values()
    section.verdicts = [
        Verdict("Models, nodes over the best peer's (geometric mean)", 1, geometric_mean(sizes)),
        Verdict("Models, CPU over the fastest peer's (geometric mean)", 0.20, geometric_mean(ratios)),
        Verdict("Models, CPU over the fastest peer's (worst)", 1, max(ratios)),
    ]
    return section


def weights_of(path):
    """The megabytes of each, by a hash of its contents."""
    weights = [tensor.raw_data for tensor in onnx.load(path).graph.initializer]
    return {hashlib.sha1(data).digest(): len(data) / 1e6 for data in weights}


def full_size(setup):
    head = ["Model", "MB", "regraft", "cp", "Fastest peer", "Heap, MB", "Computed weights, MB"]
    section, written = Section("Full-size models", head), setup.work / "full.onnx"
    over_copy, heaps = [], []
    for name, model in scoreboard(setup, setup.full, FAST_PEERS).items():
        path, (theirs, peer) = setup.full / f"{name}.onnx", best_peer(model, "inner_cpu_s")
        command = [setup.regraft, "run", path, "-o", written]
        ours, copy = least_cpu([command, ["cp", "--reflink=never", path, written]], setup.repeat, written)
        heap, given = heap_megabytes_of(*command), weights_of(path)
        computed = sum(size for digest, size in weights_of(written).items() if digest not in given)
        figures = [f"{ours:.2f}", f"{copy:.2f}", f"{theirs:.2f}, {peer}", f"{heap:.0f}", f"{computed:.0f}"]
        section.rows.append([name, f"{path.stat().st_size / 1e6:.0f}", *figures])
        section.ratios[name] = ours / theirs
        over_copy.append(ours / copy)
        heaps.append(heap - computed)
    section.verdicts = [
        Verdict("Full-size models, CPU over a copy's (worst)", 4, max(over_copy)),
        Verdict("Full-size models, CPU over the fastest peer's (worst)", 0.2, max(section.ratios.values())),
        Verdict("Full-size models, MB of heap beyond the computed weights (worst)", HEAP_ALLOWANCE, max(heaps)),
    ]
    return section


def start_up(setup):
    model = setup.work / "one.onnx"
    output_of(setup.regraft, "run", "-e", "use onnx", "-e", "graph one(x: f32[2]) { return Relu(x) }", "-o", model)
    count = instructions_of(setup, "run", model, "-o", setup.work / "out.onnx")
    return Section("Start-up", [], verdicts=[Verdict("Start-up, millions of instructions", 15, count / 1e6)])
