"""Three ONNX files as their authors published them on Hugging Face, and inputs for them."""

import json
from dataclasses import dataclass
from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download

from bench.measure import Failure

Feed = dict[str, dict[str, object]]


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


PUBLISHED = {
    "minilm": Published("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", [sentences([1]), sentences([24, 9, 17])]),
    "piper": Published(
        "rhasspy/piper-voices",
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
        [phonemes([3]), phonemes([21]), phonemes([12, 7])],
    ),
    "kokoro": Published("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx", [tokens(6, 1.0), tokens(14, 1.3)]),
}


def download(name: str, folder: Path) -> Path:
    """Writes the model and its feeds. Each source of noise gets a seed, so that it draws the same in any graph."""
    published, path = PUBLISHED[name], folder / f"{name}.onnx"
    if path.with_suffix(".json").exists():
        return path
    try:
        model = onnx.load(hf_hub_download(published.repository, published.file))
    except OSError as error:
        raise Failure(f"cannot download {published.repository}: {error}") from error
    folder.mkdir(parents=True, exist_ok=True)
    for seed, node in enumerate(node for node in model.graph.node if node.op_type.startswith("Random")):
        node.attribute.append(onnx.helper.make_attribute("seed", float(seed + 1)))
    onnx.save(model, path)
    path.with_suffix(".json").write_text(json.dumps({"feeds": published.feeds}))
    return path
