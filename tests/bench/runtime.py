"""Compare models before and after regraft: nodes, file size, and time under ONNX Runtime.

YARDSTICKS is a folder with `models/`, `same.py` and `peers.json`. Times are the least CPU time of many interleaved runs
on one thread, summed over a model's input sets, with the runtime's own optimisations off and on.
Exit status: 1 if a model grew by more than 1%, or slowed down by more than the noise allowed.
"""

import argparse
import json
import math
import runpy
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import onnx.inliner
import onnxruntime as ort  # type: ignore[import-untyped]

LEVELS = ort.GraphOptimizationLevel.ORT_DISABLE_ALL, ort.GraphOptimizationLevel.ORT_ENABLE_ALL
SESSIONS = 3  # each lays out its memory differently, which alone is worth a few percent
MOST_GROWTH = 1.01

Feed = dict[str, Any]


@dataclass
class Row:
    name: str
    nodes: tuple[int, int]
    peer: int | None
    size: tuple[int, int]
    times: list[tuple[float, float]]

    def is_worse(self, noise: float) -> bool:
        return self.size[1] > self.size[0] * MOST_GROWTH or any(new > old * (1 + noise) for old, new in self.times)

    def __str__(self) -> str:
        cells = [self.name, *self.nodes, self.peer or "", f"{self.size[1] / self.size[0]:.3f}"]
        cells += [f"{old * 1e3:.2f} | {new / old:.2f}" for old, new in self.times]
        return "| " + " | ".join(map(str, cells)) + " |"


def count_nodes(nodes: Any) -> int:
    nested = (graph for node in nodes for attribute in node.attribute for graph in (attribute.g, *attribute.graphs))
    return sum(node.op_type != "Constant" for node in nodes) + sum(count_nodes(graph.node) for graph in nested)


def model_nodes(path: Path) -> int:
    """A call of a local function counts as its body."""
    return count_nodes(onnx.inliner.inline_local_functions(onnx.load(path, load_external_data=False)).graph.node)


def model_bytes(path: Path) -> int:
    return sum(
        file.stat().st_size for file in path.parent.glob(f"{path.name}*") if file == path or file.suffix == ".data"
    )


def best_peer(record: dict[str, Any]) -> int | None:
    return min((tool["nodes"] for tool in record.get("tools", {}).values() if tool["verdict"] == "same"), default=None)


def open_session(path: Path, level: Any) -> Any:
    options = ort.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return ort.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def race(paths: tuple[Path, Path], feeds: list[Feed], level: Any, seconds: float) -> tuple[float, float]:
    least = [[math.inf] * len(feeds) for _ in paths]
    for _ in range(SESSIONS):
        sessions = [open_session(path, level) for path in paths]
        deadline, laps = time.thread_time() + seconds / SESSIONS, 0
        while laps < 3 or time.thread_time() < deadline:
            laps += 1
            for index, feed in enumerate(feeds):
                for side in (laps % 2, 1 - laps % 2):
                    start = time.thread_time()
                    sessions[side].run(None, feed)
                    least[side][index] = min(least[side][index], time.thread_time() - start)
    return sum(least[0]), sum(least[1])


def measure(command: list[str], model: Path, feeds: list[Feed], peer: int | None, seconds: float) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, model.name)
        subprocess.run([*command, str(model), "-o", str(output)], check=True)
        nodes, size = (model_nodes(model), model_nodes(output)), (model_bytes(model), model_bytes(output))
        return Row(model.stem, nodes, peer, size, [race((model, output), feeds, level, seconds) for level in LEVELS])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("regraft", help="the program")
    parser.add_argument("yardsticks", type=Path)
    parser.add_argument("models", type=Path, nargs="*", help="model files; by default, all in YARDSTICKS/models")
    parser.add_argument("--options", default="", help="further options of `regraft run`")
    parser.add_argument("--seconds", type=float, default=1.5, help="CPU time for each model and level")
    parser.add_argument("--noise", type=float, default=0.03, help="the slowdown that still counts as noise")
    args = parser.parse_args()
    load_feeds = runpy.run_path(str(args.yardsticks / "same.py"))["load_feeds"]
    peers = json.loads((args.yardsticks / "peers.json").read_text())["models"]
    command = [args.regraft, "run", "-q", *shlex.split(args.options)]

    print("| Model | Nodes | After | Best peer | Size ratio | Off, ms | Ratio | On, ms | Ratio |")
    print("| --- |" + " ---: |" * 8)
    rows = []
    for model in args.models or sorted((args.yardsticks / "models").glob("*.onnx")):
        feeds = load_feeds(model, onnx.load(model, load_external_data=False).graph)
        rows.append(measure(command, model, feeds, best_peer(peers.get(model.stem, {})), args.seconds))
        print(rows[-1], flush=True)
    if ratios := [row.nodes[1] / row.peer for row in rows if row.peer]:
        print(f"\nNodes against the best peer's, geometric mean: {math.prod(ratios) ** (1 / len(ratios)):.3f}")
    worse = [row.name for row in rows if row.is_worse(args.noise)]
    print(f"Larger or slower: {', '.join(worse) or 'none'}")
    return 1 if worse else 0


if __name__ == "__main__":
    sys.exit(main())
