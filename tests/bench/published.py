"""Runs regraft and its peers on three published models, and prints nodes, bytes and whether results stay the same.

    python tests/bench/published.py FOLDER --regraft build/release/regraft

The models are downloaded into FOLDER, which needs `huggingface_hub`. They are judged by the scoreboard in the folder
`shared` beside the repository, or at $REGRAFT_SHARED, which also takes any further flags, such as `--peers ''`.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download

Feed = dict[str, dict[str, object]]

SHARED = Path(os.environ.get("REGRAFT_SHARED", Path(__file__).resolve().parents[3] / "shared"))


@dataclass
class Published:
    repository: str
    file: str
    feeds: list[Feed]


def drawn(shape: list[int], low: float, high: float) -> dict[str, object]:
    return {"shape": shape, "low": low, "high": high}


def sentences(lengths: list[int]) -> Feed:
    shape = [len(lengths), max(lengths)]
    mask = [[int(i < length) for i in range(max(lengths))] for length in lengths]
    return {
        "input_ids": drawn(shape, 0, 30000),
        "attention_mask": {"values": mask},
        "token_type_ids": drawn(shape, 0, 2),
    }


def phonemes(lengths: list[int]) -> Feed:
    """The scales are the voice's own: of the noise, the length, and the noise in the length."""
    ids = drawn([len(lengths), max(lengths)], 1, 120)
    return {"input": ids, "input_lengths": {"values": lengths}, "scales": {"values": [0.667, 1.0, 0.8]}}


def tokens(length: int, speed: float) -> Feed:
    return {"input_ids": drawn([1, length], 1, 170), "style": drawn([1, 256], -0.2, 0.2), "speed": {"values": [speed]}}


MODELS = {
    "minilm": Published("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", [sentences([1]), sentences([24, 9, 17])]),
    "piper": Published(
        "rhasspy/piper-voices",
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
        [phonemes([3]), phonemes([21]), phonemes([12, 7])],
    ),
    "kokoro": Published("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx", [tokens(6, 1.0), tokens(14, 1.3)]),
}


def prepare(name: str, folder: Path) -> Path:
    """Writes the model and its feeds. Each source of noise gets a seed, so that it draws the same in any graph."""
    published, path = MODELS[name], folder / f"{name}.onnx"
    model = onnx.load(hf_hub_download(published.repository, published.file, local_dir=folder / published.repository))
    for seed, node in enumerate(node for node in model.graph.node if node.op_type.startswith("Random")):
        node.attribute.append(onnx.helper.make_attribute("seed", float(seed + 1)))
    onnx.save(model, path)
    path.with_suffix(".json").write_text(json.dumps({"feeds": published.feeds}))
    return path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", action="append", choices=MODELS, help="only this one; repeatable")
    args, flags = parser.parse_known_args()
    scoreboard = SHARED / "onnx/scoreboard.py"
    if not scoreboard.is_file():
        parser.error(f"there is no {scoreboard}")
    paths = [str(prepare(name, args.folder)) for name in args.model or MODELS]
    return subprocess.run([sys.executable, str(scoreboard), *paths, *flags], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
