"""Turns a PyTorch module into an unoptimised ONNX file with random weights, and NAME.json with its input sets."""

import json
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx
import torch
from google.protobuf.message import Message
from torch import Tensor, nn

from bench import oracle

# The two sizes at which each dynamic axis is fed. The first is also the traced one.
SIZES = {
    "batch": (3, 1),
    "sequence": (9, 16),
    "target": (5, 7),
    "past": (4, 6),
    "total": (13, 22),  # past + sequence
    "height": (64, 83),
    "width": (96, 70),
    "samples": (3200, 4100),
}
ABSOLUTE_PATH = re.compile(r"""(?:^|[\s"'(=])/[\w.-]+/[\w./-]+\.py\b""")


@dataclass
class Input:
    """A graph input. Names in `shape` are dynamic axes, listed in SIZES."""

    shape: tuple[int | str, ...]
    dtype: torch.dtype = torch.float32
    low: float = -2
    high: float = 2
    padding_mask: bool = False

    def spec(self, which: int) -> dict[str, Any]:
        shape = [SIZES[d][which] if isinstance(d, str) else d for d in self.shape]
        if self.padding_mask:
            rows, length = shape
            return {"values": [[int(i < length - 2 * r - which) for i in range(length)] for r in range(rows)]}
        return {"shape": shape, "low": self.low, "high": self.high}

    def sample(self, which: int, rng: np.random.Generator) -> Tensor:
        dtype = torch.empty(0, dtype=self.dtype).numpy().dtype
        return torch.from_numpy(oracle.make_tensor(self.spec(which), dtype, rng))

    def dynamic_axes(self) -> dict[int, str]:
        return {axis: d for axis, d in enumerate(self.shape) if isinstance(d, str)}


@dataclass
class Plan:
    """How to make one model. `folded` and `unfolded` are the TorchScript exporter."""

    build: Callable[[], nn.Module]
    inputs: dict[str, Input]
    exporter: Literal["folded", "unfolded", "dynamo"]
    opset: int
    outputs: tuple[str, ...] = ("logits",)
    options: dict[str, Any] = field(default_factory=dict)
    script: bool = False
    external_data: bool = False
    finish: Callable[[Path, list[oracle.Feed]], None] | None = None


class Call(nn.Module):
    """Gives a model positional inputs and plain tensor outputs."""

    def __init__(self, model: nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs: Tensor) -> Any:
        return self.call(self.model, *inputs)


def image(*shape: int | str, dtype: torch.dtype = torch.float32) -> dict[str, Input]:
    return {"image": Input(shape, dtype)}


def text(batch: int | str, length: int | str, vocabulary: int) -> dict[str, Input]:
    return {
        "input_ids": Input((batch, length), torch.int64, 0, vocabulary),
        "attention_mask": Input((batch, length), torch.int64, padding_mask=True),
    }


@torch.no_grad()
def randomise(model: nn.Module, inputs: dict[str, Input]) -> None:
    """Give every parameter and statistic a value that matters to the outputs."""
    for path, module in model.named_modules():
        for name, p in module.named_parameters(recurse=False):
            if "bias" in name:
                p.normal_(0, 0.2)
            elif p.squeeze().dim() <= 1:
                p.uniform_(0.5, 1.25)
            elif isinstance(module, nn.Embedding):
                p.normal_(0, 0.5)
            else:
                inputs_first = type(module).__name__ in ("Conv1D", "ConvTranspose2d")
                p.normal_(0, (len(p) if inputs_first else p.squeeze()[0].numel()) ** -0.5)
            if isinstance(module, nn.Linear) and re.search("output|out_proj", path):
                p *= 0.4  # At full strength, deep post-norm encoders make all tokens alike.
    # BatchNorm gets statistics near those of its real input, so the signal survives the
    # depth, and a positive bias, so rounding errors do not explode through the ReLUs.
    norms = [m for m in model.eval().modules() if isinstance(m, nn.modules.batchnorm._BatchNorm)]

    def calibrate(norm: nn.Module, args: tuple[Tensor]) -> None:
        var, mean = torch.var_mean(args[0].transpose(0, 1).flatten(1), dim=1)
        var = var + 0.1 * var.mean() + 0.01
        norm.running_var.copy_(var * torch.empty_like(var).uniform_(0.8, 1.5))
        norm.running_mean.copy_(mean + 0.2 * var.sqrt() * torch.randn_like(mean))
        norm.bias.uniform_(0.1, 1.0)

    if norms:
        hooks = [m.register_forward_pre_hook(calibrate) for m in norms]
        samples = [i.sample(0, np.random.default_rng(1)) for i in inputs.values()]
        model(*(s.float() if s.is_floating_point() else s for s in samples))
        for hook in hooks:
            hook.remove()


def messages(message: Message) -> Iterator[Any]:
    yield message
    for descriptor, value in message.ListFields():
        if descriptor.message_type:
            for child in [value] if isinstance(value, Message) else value:
                yield from messages(child)


def strip_paths(model: onnx.ModelProto) -> None:
    """Drop stack traces, and the doc strings and metadata that hold source paths."""
    for message in messages(model):
        if ABSOLUTE_PATH.search(getattr(message, "doc_string", "")):
            message.ClearField("doc_string")
        for entry in list(getattr(message, "metadata_props", [])):
            if entry.key.endswith("stack_trace") or ABSOLUTE_PATH.search(entry.value):
                message.metadata_props.remove(entry)


def export(plan: Plan, path: Path) -> None:
    torch.manual_seed(zlib.crc32(path.stem.encode()))
    model = plan.build()
    randomise(model, plan.inputs)
    if any(i.dtype == torch.float16 for i in plan.inputs.values()):
        model.half()
    rng = np.random.default_rng(2)
    samples = [tuple(i.sample(which, rng) for i in plan.inputs.values()) for which in (0, 1)]
    axes = {name: i.dynamic_axes() for name, i in plan.inputs.items()}
    options = dict(plan.options, input_names=[*axes], output_names=[*plan.outputs], opset_version=plan.opset)
    if plan.exporter == "dynamo":
        shapes = tuple(axes.values())
        if any(shapes):
            options["dynamic_shapes"] = (shapes,) if isinstance(model, Call) else shapes
        options.update(dynamo=True, optimize=False, external_data=False, verbose=False)
    else:
        if "batch" in next(iter(axes.values())).values():
            axes |= {name: {0: "batch"} for name in plan.outputs}
        options.update(dynamo=False, do_constant_folding=plan.exporter == "folded", dynamic_axes=axes)
    # Only scripting gives Loop and If with this exporter, and PyTorch no longer has a public name for it.
    exported = torch.jit._script.script(model) if plan.script else model
    torch.onnx.export(exported, samples[0], path, **options)

    proto = onnx.load(path)
    strip_paths(proto)
    data = path.with_suffix(".onnx.data")
    data.unlink(missing_ok=True)
    onnx.save(proto, path, save_as_external_data=plan.external_data, location=data.name)

    # The export must agree with PyTorch at both sizes, and be finite.
    results = oracle.run(path, [{n: t.numpy() for n, t in zip(plan.inputs, s, strict=True)} for s in samples])
    for sample, result in zip(samples, results, strict=True):
        with torch.no_grad():
            expected = model(*sample)
        if isinstance(expected, Tensor):
            expected = [expected]
        for name, want, got in zip(plan.outputs, expected, result, strict=True):
            assert np.isfinite(got).all(), name
            oracle.compare_values(name, want.numpy(), got)
    specs = [{name: i.spec(which) for name, i in plan.inputs.items()} for which in (0, 1)]
    if plan.finish:
        plan.finish(path, oracle.draw_feeds(specs, proto.graph))
    onnx.checker.check_model(path, full_check=True)
    assert sys.prefix.encode() not in path.read_bytes(), "a local path is left in the model"
    path.with_suffix(".json").write_text(json.dumps({"feeds": specs}))  # Written last: it marks a finished export.
