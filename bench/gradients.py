"""regraft's gradients beside PyTorch's, on an MLP, a small ResNet and a small BERT.

The error of a weight is the largest difference in its gradient, over that gradient's largest element, or over a
thousandth of the whole model's if that is more.
"""

import warnings
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import torch
import torchvision
import transformers

from bench import oracle
from bench.measure import Setup

Network = tuple[torch.nn.Module, Callable[[int], torch.Tensor]]  # and how to draw a batch of inputs for it

TOLERANCE = 1e-3


class Classifier(torch.nn.Module):
    def __init__(self, net: torch.nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, x: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        if not isinstance(self.net, transformers.PreTrainedModel):
            return torch.nn.functional.cross_entropy(self.net(x), labels)
        return torch.nn.functional.cross_entropy(self.net(x, attention_mask=(x > 9).long()).logits, labels)


def mlp() -> Network:
    layers = [
        torch.nn.Linear(20, 32),
        torch.nn.ReLU(),
        torch.nn.Linear(32, 32),
        torch.nn.Tanh(),
        torch.nn.Linear(32, 5),
    ]
    return torch.nn.Sequential(*layers), lambda batch: torch.randn(batch, 20)


def resnet() -> Network:
    net = torchvision.models.ResNet(torchvision.models.resnet.BasicBlock, [1, 1, 1, 1], num_classes=5)
    return net, lambda batch: torch.randn(batch, 3, 45, 45)


def bert() -> Network:
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = transformers.BertConfig(vocab_size=40, num_labels=5, attn_implementation="eager", **sizes)
    return transformers.BertForSequenceClassification(config), lambda batch: torch.randint(1, 40, (batch, 4 + batch))


def export(model: Classifier, x: torch.Tensor, opset: int, path: Path) -> None:
    """Noise makes all weights differ, since the exporter merges equal ones."""
    with torch.no_grad():
        for value in model.state_dict().values():
            if value.is_floating_point():
                value += 0.05 * torch.randn_like(value)
    axes = {"x": {0: "batch"} if x.is_floating_point() else {0: "batch", 1: "words"}, "labels": {0: "batch"}}
    names = {"input_names": ["x", "labels"], "output_names": ["loss"], "dynamic_axes": axes}
    example = (x, torch.zeros(len(x), dtype=torch.int64))
    torch.onnx.export(model, example, path, opset_version=opset, do_constant_folding=False, dynamo=False, **names)


def largest_error(model: Classifier, x: torch.Tensor, path: Path) -> float:
    labels = torch.randint(0, 5, (len(x),))
    model.zero_grad()
    model(x, labels).backward()
    wanted = {f"grad_{name}": value.grad.numpy() for name, value in model.named_parameters()}
    found = oracle.open_session(path, optimise=True).run(list(wanted), {"x": x.numpy(), "labels": labels.numpy()})
    floor = 1e-3 * max(np.abs(value).max() for value in wanted.values())
    pairs = zip(found, wanted.values(), strict=True)
    return float(np.max([np.abs(a - b).max() / max(np.abs(b).max(), floor) for a, b in pairs]))


def compare(setup: Setup) -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    before, after = setup.work / "model.onnx", setup.work / "gradients.onnx"
    setup.report.table("Gradients", "Model", "Opset", "recompute", "Weights", "Largest error")
    for make, opset in product(setup.size([mlp, resnet, bert], [mlp]), (14, 20)):
        net, draw = make()
        model = Classifier(net).eval()
        export(model, draw(2), opset, before)
        for recompute in ("false", "true"):
            setup.run("run", "-r", "compile", before, "-o", after, "--set=loss=loss", f"--set=recompute={recompute}")
            error = float(np.max([largest_error(model, draw(batch), after) for batch in (1, 3)]))
            setup.report.row(make.__name__, opset, recompute, len(list(model.parameters())), error)
            setup.report.check(error <= TOLERANCE, f"{make.__name__}, opset {opset}: the gradients differ")
