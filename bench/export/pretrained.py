"""Downloads pretrained models from Hugging Face, and exports each as NAME/: model.onnx, feedK.npz and about.json.

The models belong to their authors, and are under the licences on their pages.
"""

import json
import shutil
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers as hf
from huggingface_hub import hf_hub_download
from torch import Tensor, nn

from bench import oracle
from bench.export.plans import Call

Feed = dict[str, Tensor]
Axes = dict[int, str]

SENTENCES = [
    "The harbour was quiet when the first boats came in, and the gulls followed them all the way to the quay, "
    "where a few buyers stood with their hands in their pockets and waited to see what the night had brought.",
    "How long does it take to boil an egg?",
    "I expected very little of this film, but the acting is superb and the last half hour is hard to forget.",
    "Please restart the router, wait for the light to turn green, and then try to open the page again.",
    "Not good.",
]
BATCHES = [SENTENCES[:2], SENTENCES[1:2], SENTENCES[2:]]
PHONEMES = ["ðə hˈɑːɹbɚ wʌz kwˈaɪət wɛn ðə fˈɜːst bˈoʊts kˈeɪm ˈɪn.", "ɡˈʊd mˈɔːɹnɪŋ!"]  # noqa: RUF001
TEXT: Axes = {0: "batch", 1: "sequence"}


@dataclass
class Plan:
    """`write` makes the model at a path and returns its feeds. The rest goes to about.json, for the oracle."""

    write: Callable[[Path], list[Feed]]
    model_type: str | None = None  # for onnxruntime.transformers.optimizer
    quantisers: tuple[str, ...] = ()  # those that downstream.py tries
    int8: bool = False


def text_feeds(repo: str, names: Sequence[str], batches: Sequence[Sequence[Any]] = BATCHES) -> list[Feed]:
    tokenizer = hf.AutoTokenizer.from_pretrained(repo, padding_side="right")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    encoded = [tokenizer(batch, padding=True, return_token_type_ids=True, return_tensors="pt") for batch in batches]
    return [{name: e[name] for name in names} for e in encoded]


def seeded_feeds(name: str, *shapes: tuple[int, ...]) -> list[Feed]:
    rng = np.random.default_rng(0)
    return [{name: torch.from_numpy(rng.standard_normal(shape, np.float32))} for shape in shapes]


def arrays(feed: Feed) -> dict[str, Any]:
    return {name: tensor.numpy() for name, tensor in feed.items()}


def export(
    model: nn.Module, path: Path, feeds: list[Feed], axes: dict[str, Axes], outputs: dict[str, Axes], dynamo: bool
) -> list[Feed]:
    """Export at the exporter's defaults, and hold the result against PyTorch on every feed."""
    options: dict[str, Any] = {"input_names": [*axes], "output_names": [*outputs], "dynamo": dynamo}
    if dynamo:
        options |= {"dynamic_shapes": (tuple(axes.values()),), "verbose": False}
    else:
        options |= {"dynamic_axes": axes | outputs, "opset_version": 17}
    # The last feed is traced. None of its dynamic axes may have size 0 or 1, which would be fixed.
    torch.onnx.export(model.eval(), tuple(feeds[-1].values()), path, **options)
    for feed, results in zip(feeds, oracle.run(path, [arrays(feed) for feed in feeds]), strict=True):
        for name, want, got in zip(outputs, model(*feed.values()), results, strict=True):
            assert np.abs(want.numpy() - got).max() <= 1e-3 * np.abs(got).max(), f"{name} differs from PyTorch's"
    return feeds


def by_name(model: nn.Module, inputs: Sequence[str], outputs: Sequence[str]) -> nn.Module:
    """A `transformers` model with positional inputs and a tuple of outputs."""

    def call(model: nn.Module, *tensors: Tensor) -> tuple[Tensor, ...]:
        result = model(**dict(zip(inputs, tensors, strict=True)))
        return tuple(result[name] for name in outputs)

    return Call(model, call)


def export_text(model: nn.Module, path: Path, feeds: list[Feed], outputs: dict[str, Axes], dynamo: bool) -> list[Feed]:
    return export(by_name(model, [*feeds[0]], [*outputs]), path, feeds, dict.fromkeys(feeds[0], TEXT), outputs, dynamo)


def minilm(path: Path, file: str) -> list[Feed]:
    repo = "Xenova/all-MiniLM-L6-v2"
    shutil.copyfile(hf_hub_download(repo, file), path)
    return text_feeds(repo, ["input_ids", "attention_mask", "token_type_ids"])


def piper(path: Path) -> list[Feed]:
    repo, file = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    shutil.copyfile(hf_hub_download(repo, file), path)
    table = json.loads(Path(hf_hub_download(repo, f"{file}.json")).read_bytes())["phoneme_id_map"]
    rows = [[table[sign][0] for sign in "_".join(f"^{phonemes}$")] for phonemes in PHONEMES]
    scales = torch.tensor([0.0, 1.0, 0.0])  # noise, length, noise of the durations
    return [{"input": torch.tensor([r]), "input_lengths": torch.tensor([len(r)]), "scales": scales} for r in rows]


def bert(path: Path, dynamo: bool) -> list[Feed]:
    repo = "google-bert/bert-base-uncased"
    model = hf.AutoModel.from_pretrained(repo, attn_implementation=None if dynamo else "eager")
    feeds = text_feeds(repo, ["input_ids", "attention_mask", "token_type_ids"])
    return export_text(model, path, feeds, {"last_hidden_state": TEXT, "pooler_output": {0: "batch"}}, dynamo)


def distilbert(path: Path) -> list[Feed]:
    repo = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    model = hf.AutoModelForSequenceClassification.from_pretrained(repo)
    feeds = text_feeds(repo, ["input_ids", "attention_mask"])
    return export_text(model, path, feeds, {"logits": {0: "batch"}}, dynamo=False)


def resnet18(path: Path) -> list[Feed]:
    model = Call(timm.create_model("resnet18.a1_in1k", pretrained=True), lambda m, image: (m(image),))
    feeds = seeded_feeds("image", (1, 3, 224, 224), (2, 3, 160, 192))
    axes = {"image": {0: "batch", 2: "height", 3: "width"}}
    return export(model, path, feeds, axes, {"logits": {0: "batch"}}, dynamo=False)


def whisper_encoder(path: Path) -> list[Feed]:
    encoder = hf.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    feeds = seeded_feeds("input_features", (1, 80, 3000), (2, 80, 3000))
    axes, outputs = {"input_features": {0: "batch"}}, {"last_hidden_state": {0: "batch"}}
    return export(by_name(encoder, [*axes], [*outputs]), path, feeds, axes, outputs, dynamo=False)


def smollm(path: Path) -> list[Feed]:
    """The feeds are one step of decoding, a prompt with an empty cache, and a padded batch with a cache."""
    repo = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = hf.AutoModelForCausalLM.from_pretrained(repo, dtype=torch.float32)
    config = model.config
    parts = [f"{layer}.{part}" for layer in range(config.num_hidden_layers) for part in ("key", "value")]

    def step(model: nn.Module, ids: Tensor, mask: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        cache = hf.DynamicCache()
        for layer, (key, value) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(key, value, layer)
        logits = model(ids, attention_mask=mask, past_key_values=cache).logits
        return logits, *(t for layer in cache.layers for t in (layer.keys, layer.values))

    def split(text: Feed, seen: int) -> Feed:
        ids, mask = text.values()
        past: Sequence[Tensor] = [torch.zeros(len(ids), config.num_key_value_heads, 0, config.head_dim)] * len(parts)
        if seen:
            past = step(model, ids[:, :seen], mask[:, :seen])[1:]
        cache = {f"past_key_values.{part}": t.contiguous() for part, t in zip(parts, past, strict=True)}
        return {"input_ids": ids[:, seen:].contiguous(), "attention_mask": mask, **cache}

    texts = text_feeds(repo, ["input_ids", "attention_mask"], [SENTENCES[:1], SENTENCES[1:2], SENTENCES[1:4]])
    feeds = [split(text, seen) for text, seen in zip(texts, (-1, 0, 5), strict=True)]
    axes = {"input_ids": TEXT, "attention_mask": {0: "batch", 1: "total"}}
    axes |= {f"past_key_values.{part}": {0: "batch", 2: "past"} for part in parts}
    outputs = {"logits": TEXT} | {f"present.{part}": {0: "batch", 2: "total"} for part in parts}
    return export(Call(model, step), path, feeds, axes, outputs, dynamo=True)


PLANS = {
    "minilm": Plan(lambda path: minilm(path, "onnx/model.onnx"), "bert", ("dynamic",)),
    "minilm_int8": Plan(lambda path: minilm(path, "onnx/model_quantized.onnx"), int8=True),
    "piper": Plan(piper),
    "bert": Plan(lambda path: bert(path, dynamo=False), "bert", ("4bit",)),
    "bert_dynamo": Plan(lambda path: bert(path, dynamo=True), "bert"),
    "distilbert": Plan(distilbert, "bert"),
    "resnet18": Plan(resnet18),
    "whisper_encoder": Plan(whisper_encoder, "bart"),
    "smollm": Plan(smollm, "gpt2", ("4bit",)),
}


@torch.no_grad()
def main(root: Path, names: list[str]) -> None:
    warnings.simplefilter("ignore")
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    for name in names:
        plan, folder = PLANS[name], root / name
        folder.mkdir(parents=True, exist_ok=True)
        for k, feed in enumerate(plan.write(folder / "model.onnx")):
            np.savez(folder / f"feed{k}.npz", **arrays(feed))
        about = {key: value for key, value in vars(plan).items() if key != "write"}
        (folder / "about.json").write_text(json.dumps(about) + "\n")  # Written last: it marks a finished export.


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
