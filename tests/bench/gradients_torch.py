"""Compares regraft's gradients with PyTorch's, on an MLP, a small ResNet and a small BERT.

    python tests/bench/gradients_torch.py --regraft build/release/regraft

It needs torch, torchvision and transformers. The error of a weight is the largest difference in its gradient, over that
gradient's largest element, or a thousandth of the whole model's if that is more.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnxruntime as ort
import torch
import torchvision
import transformers

TOLERANCE = 1e-3


class Classifier(torch.nn.Module):
    def __init__(self, net):
        super().__init__()
        self.net = net

    def forward(self, x, labels):
        if not isinstance(self.net, transformers.PreTrainedModel):
            return torch.nn.functional.cross_entropy(self.net(x), labels)
        return torch.nn.functional.cross_entropy(self.net(x, attention_mask=(x > 9).long()).logits, labels)


def mlp():
    layers = [
        torch.nn.Linear(20, 32),
        torch.nn.ReLU(),
        torch.nn.Linear(32, 32),
        torch.nn.Tanh(),
        torch.nn.Linear(32, 5),
    ]
    return torch.nn.Sequential(*layers), lambda batch: torch.randn(batch, 20)


def resnet():
    net = torchvision.models.ResNet(torchvision.models.resnet.BasicBlock, [1, 1, 1, 1], num_classes=5)
    return net, lambda batch: torch.randn(batch, 3, 45, 45)


def bert():
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = transformers.BertConfig(vocab_size=40, num_labels=5, attn_implementation="eager", **sizes)
    return transformers.BertForSequenceClassification(config), lambda batch: torch.randint(1, 40, (batch, 4 + batch))


def export(model, x, opset, path):
    """Noise makes all weights differ, since the exporter merges equal ones."""
    with torch.no_grad():
        for value in model.state_dict().values():
            if value.is_floating_point():
                value += 0.05 * torch.randn_like(value)
    axes = {"x": {0: "batch"} if x.is_floating_point() else {0: "batch", 1: "words"}, "labels": {0: "batch"}}
    names = {"input_names": ["x", "labels"], "output_names": ["loss"], "dynamic_axes": axes}
    example = (x, torch.zeros(len(x), dtype=torch.int64))
    torch.onnx.export(model, example, path, opset_version=opset, do_constant_folding=False, dynamo=False, **names)


def largest_error(model, x, path):
    labels = torch.randint(0, 5, (len(x),))
    model.zero_grad()
    model(x, labels).backward()
    wanted = {f"grad_{name}": value.grad.numpy() for name, value in model.named_parameters()}
    found = ort.InferenceSession(path).run(list(wanted), {"x": x.numpy(), "labels": labels.numpy()})
    floor = 1e-3 * max(np.abs(value).max() for value in wanted.values())
    return np.max(
        [np.abs(a - b).max() / max(np.abs(b).max(), floor) for a, b in zip(found, wanted.values(), strict=True)]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--regraft", default="regraft")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    errors = []
    print("model   opset  recompute  weights  largest error")
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "model.onnx"), Path(folder, "gradients.onnx")
        for make, opset in [(make, opset) for make in (mlp, resnet, bert) for opset in (14, 20)]:
            net, draw = make()
            model = Classifier(net).eval()
            export(model, draw(2), opset, before)
            for recompute in ("false", "true"):
                flags = ["--set", "loss=loss", "--set", f"recompute={recompute}"]
                subprocess.run([args.regraft, "run", "-q", "-r", "compile", before, "-o", after, *flags], check=True)
                errors.append(np.max([largest_error(model, draw(batch), after) for batch in (1, 3)]))
                count = len(list(model.parameters()))
                print(f"{make.__name__:7} {opset:5}  {recompute:9}  {count:7}  {errors[-1]:13.1e}", flush=True)
    return 0 if np.max(errors) <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
