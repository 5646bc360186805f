"""The models. Each is exported or downloaded when it is first needed, and kept in the folder of `--models`."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Setup, run
from bench.published import PUBLISHED, download

SHRUNKEN = [
    *("bert", "convnext", "decoder_loop", "efficientnet_b0", "gpt2", "llama_cache", "lstm", "mixer_external"),
    *("mobilenet_v2_qdq", "mobilenet_v3", "poolformer_functions", "resnet18_fp16", "resnet50", "swin", "t5"),
    *("unet", "vit", "whisper"),
]
FULL_SIZE = ["bert_base_full", "gpt2_full", "resnet50_full"]
PRETRAINED = [
    *("bert", "bert_dynamo", "distilbert", "minilm", "minilm_int8", "piper", "resnet18", "smollm"),
    "whisper_encoder",
]


@dataclass
class Pretrained:
    """A folder that export/pretrained.py wrote, whose Plan says what the fields mean."""

    name: str
    path: Path
    model_type: str | None
    quantisers: list[str]
    int8: bool


def export(exporter: str, folder: Path, names: list[str], written_last: str) -> None:
    if missing := [name for name in names if not (folder / written_last.format(name)).exists()]:
        print(f"exporting {', '.join(missing)} into {folder}", file=sys.stderr)
        run(sys.executable, "-m", f"bench.export.{exporter}", folder, *missing)


def with_random_weights(folder: Path, names: list[str]) -> list[Path]:
    export("random_weights", folder, names, "{}.json")
    return [folder / f"{name}.onnx" for name in names]


def shrunken(setup: Setup) -> list[Path]:
    return with_random_weights(setup.models / "shrunken", setup.chosen(SHRUNKEN, ["decoder_loop", "resnet50"]))


def full_size(setup: Setup) -> list[Path]:
    return with_random_weights(setup.models / "full", setup.chosen(FULL_SIZE, ["resnet50_full"]))


def published(setup: Setup) -> list[Path]:
    return [download(name, setup.models / "published") for name in setup.chosen(PUBLISHED, ["minilm"])]


def pretrained(setup: Setup) -> list[Pretrained]:
    folder, names = setup.models / "pretrained", setup.chosen(PRETRAINED, ["minilm"])
    export("pretrained", folder, names, "{}/about.json")
    return [
        Pretrained(name, folder / name / "model.onnx", **json.loads((folder / name / "about.json").read_text()))
        for name in names
    ]


def rewritten(setup: Setup, model: Path) -> Path:
    """regraft's result under `--flags`. It lasts until the next is made."""
    target = setup.empty_folder() / model.name
    run(setup.regraft, "run", model, "-o", target, *setup.flags)
    return target
