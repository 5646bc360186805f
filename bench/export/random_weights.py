"""Real topologies with seeded random weights: most with shrunken widths, and three at full size."""

import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import timm
import torch
import transformers as hf
from onnxruntime import quantization
from torch import Tensor, nn
from torchvision import models as tv

from bench.export.plans import Call, Input, Plan, export, image, text
from bench.oracle import Feed

VOCABULARY = 256


class Tagger(nn.Module):
    """A two-layer bidirectional LSTM that labels each token."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, 32)
        self.lstm = nn.LSTM(32, 48, num_layers=2, bidirectional=True, batch_first=True)
        self.head = nn.Linear(96, 12)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        states, (last, _) = self.lstm(self.embed(tokens))
        return self.head(states).log_softmax(-1), torch.cat([last[-2], last[-1]], 1)


class GreedyDecoder(nn.Module):
    """An attention decoder whose loop and branches are scripted into Loop and If."""

    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Conv1d(20, width, 3, padding=1), nn.BatchNorm1d(width), nn.ReLU())
        self.embed = nn.Embedding(VOCABULARY, width)
        self.query = nn.Linear(width, width)
        self.gate = nn.Linear(3 * width, width)
        self.update = nn.Linear(3 * width, width)
        self.head = nn.Linear(width, VOCABULARY)

    def forward(self, features: Tensor, steps: Tensor) -> tuple[Tensor, Tensor]:
        memory = self.encode(features.transpose(1, 2)).transpose(1, 2)
        if memory.size(1) > 12:
            memory = memory[:, ::2]
        state = memory.mean(1)
        token = torch.zeros(features.size(0), dtype=torch.int64)
        scores, tokens = [], []
        for step in range(int(steps)):
            if step == 0:
                context = memory.mean(1)
            else:
                match = torch.bmm(memory, self.query(state).unsqueeze(2)) / memory.size(2) ** 0.5
                context = (match.softmax(1) * memory).sum(1)
            joined = torch.cat([self.embed(token), context, state], 1)
            gate = self.gate(joined).sigmoid()
            state = gate * state + (1 - gate) * self.update(joined).tanh()
            logits = self.head(state)
            token = logits.argmax(1)
            scores.append(logits)
            tokens.append(token)
        return torch.stack(scores, 1), torch.stack(tokens, 1)


class UNet(nn.Module):
    """Four levels, upsampled in turn by ConvTranspose and Resize, padded to fit each skip."""

    def __init__(self) -> None:
        super().__init__()

        def block(a: int, b: int) -> nn.Module:
            layers = [(nn.Conv2d(c, b, 3, padding=1, bias=False), nn.BatchNorm2d(b), nn.ReLU()) for c in (a, b)]
            return nn.Sequential(*layers[0], *layers[1])

        def transposed(a: int, b: int) -> nn.Module:
            return nn.Sequential(nn.ConvTranspose2d(a, b, 2, stride=2), nn.BatchNorm2d(b), nn.ReLU())

        def resized(a: int, b: int, mode: str) -> nn.Module:
            return nn.Sequential(nn.Upsample(scale_factor=2, mode=mode), nn.Conv2d(a, b, 1))

        self.down = nn.ModuleList(block(a, b) for a, b in [(3, 8), (8, 16), (16, 24), (24, 32), (32, 48)])
        self.up = nn.ModuleList(
            [transposed(48, 32), resized(32, 24, "bilinear"), transposed(24, 16), resized(16, 8, "nearest")]
        )
        self.merge = nn.ModuleList(block(2 * c, c) for c in (32, 24, 16, 8))
        self.head = nn.Conv2d(8, 4, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = [self.down[0](x)]
        for down in self.down[1:]:
            skips.append(down(nn.functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for up, merge, skip in zip(self.up, self.merge, reversed(skips), strict=True):
            x = up(x)
            dy, dx = skip.size(2) - x.size(2), skip.size(3) - x.size(3)
            x = nn.functional.pad(x, [dx // 2, dx - dx // 2, dy // 2, dy - dy // 2])
            x = merge(torch.cat([skip, x], 1))
        return self.head(x)


def mobilenet_v3() -> nn.Module:
    blocks, _ = tv.mobilenetv3._mobilenet_v3_conf("mobilenet_v3_large", width_mult=0.25)
    return tv.MobileNetV3(blocks, last_channel=96, num_classes=40)


def bert(**sizes: int) -> nn.Module:
    model = hf.BertModel(hf.BertConfig(attn_implementation="eager", **sizes))
    return Call(model, lambda m, ids, mask, types: m(ids, mask, types).to_tuple())


def bert_inputs(vocabulary: int) -> dict[str, Input]:
    return text("batch", "sequence", vocabulary) | {"token_type_ids": Input(("batch", "sequence"), torch.int64, 0, 2)}


def gpt2(**sizes: int) -> nn.Module:
    model = hf.GPT2LMHeadModel(hf.GPT2Config(use_cache=False, bos_token_id=0, eos_token_id=0, **sizes))
    return Call(model, lambda m, ids, mask: m(ids, attention_mask=mask).logits)


LLAMA_CACHE = [f"{layer}.{part}" for layer in range(6) for part in ("key", "value")]


def llama() -> nn.Module:
    """Rotary positions, RMSNorm, grouped-query attention, and a key/value cache in and out."""

    def step(model: nn.Module, ids: Tensor, mask: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        cache = hf.DynamicCache()
        for layer, (key, value) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(key, value, layer)
        logits = model(ids, attention_mask=mask, past_key_values=cache).logits
        return logits, *(t for layer in cache.layers for t in (layer.keys, layer.values))

    config = hf.LlamaConfig(
        vocab_size=VOCABULARY, hidden_size=48, intermediate_size=96, num_hidden_layers=6,
        num_attention_heads=4, num_key_value_heads=2,
    )  # fmt: skip
    return Call(hf.LlamaForCausalLM(config), step)


def t5() -> nn.Module:
    config = hf.T5Config(vocab_size=VOCABULARY, d_model=40, d_kv=10, d_ff=80, num_heads=4, use_cache=False)
    return Call(hf.T5ForConditionalGeneration(config), lambda m, ids, mask, target: m(ids, mask, target).logits)


def whisper() -> nn.Module:
    config = hf.WhisperConfig(
        vocab_size=VOCABULARY, d_model=48, encoder_ffn_dim=96, decoder_ffn_dim=96, max_source_positions=50,
        max_target_positions=32, pad_token_id=0, bos_token_id=0, eos_token_id=0, decoder_start_token_id=1,
        use_cache=False,
    )  # fmt: skip
    return Call(hf.WhisperForConditionalGeneration(config), lambda m, mel, ids: m(mel, decoder_input_ids=ids).logits)


def quantise(path: Path, feeds: list[Feed]) -> None:
    """Static per-channel int8 quantisation in QDQ form; the classifier stays in float."""
    remaining = iter(feeds)
    reader = SimpleNamespace(get_next=lambda: next(remaining, None))
    quantization.quantize_static(path, path, reader, per_channel=True, op_types_to_quantize=["Conv", "Add", "Clip"])


BERT_OUTPUTS = ("hidden", "pooled")
PLANS = {
    "resnet50": Plan(
        lambda: timm.create_model("resnet50", channels=(8, 16, 24, 32), num_classes=40),
        image(1, 3, 128, 128), "unfolded", 11,
    ),
    "mobilenet_v3": Plan(mobilenet_v3, image("batch", 3, 96, 96), "dynamo", 18),
    "efficientnet_b0": Plan(
        lambda: timm.models.efficientnet._gen_efficientnet(
            "tf_efficientnet_b0", channel_multiplier=0.25, pad_type="same", bn_eps=1e-3, num_classes=40
        ),
        image(1, 3, 128, 128), "folded", 13,
    ),
    "convnext": Plan(
        lambda: timm.create_model("convnext_tiny", dims=(16, 24, 32, 64), num_classes=40),
        image(1, 3, 96, 96), "dynamo", 20,
    ),
    "vit": Plan(
        lambda: timm.create_model("vit_tiny_patch16_224", img_size=64, embed_dim=36, num_classes=40),
        image("batch", 3, 64, 64), "folded", 17,
    ),
    "swin": Plan(
        lambda: tv.SwinTransformer([4, 4], 12, [2, 2, 6, 2], [1, 2, 4, 8], [4, 4], mlp_ratio=2, num_classes=40),
        image(1, 3, 96, 96), "folded", 16,
    ),
    "bert": Plan(
        lambda: bert(vocab_size=VOCABULARY, hidden_size=48, num_attention_heads=4, intermediate_size=96),
        bert_inputs(VOCABULARY), "folded", 14, BERT_OUTPUTS,
    ),
    "gpt2": Plan(
        lambda: gpt2(vocab_size=VOCABULARY, n_embd=32, n_head=4, n_positions=64),
        text("batch", "sequence", VOCABULARY), "dynamo", 18,
    ),
    "llama_cache": Plan(
        llama,
        text("batch", "sequence", VOCABULARY)
        | {"attention_mask": Input(("batch", "total"), torch.int64, padding_mask=True)}
        | {f"past.{name}": Input(("batch", 2, "past", 12)) for name in LLAMA_CACHE},
        "dynamo", 21, ("logits", *(f"present.{name}" for name in LLAMA_CACHE)),
    ),
    "t5": Plan(
        t5,
        text("batch", "sequence", VOCABULARY) | {"target_ids": Input(("batch", "target"), torch.int64, 0, VOCABULARY)},
        "unfolded", 15,
    ),
    "whisper": Plan(
        whisper, {"mel": Input((1, 80, 100)), "target_ids": Input((1, 8), torch.int64, 0, VOCABULARY)}, "dynamo", 19
    ),
    "lstm": Plan(
        Tagger, {"tokens": Input(("batch", "sequence"), torch.int64, 0, VOCABULARY)},
        "unfolded", 12, ("tags", "summary"),
    ),
    "decoder_loop": Plan(
        GreedyDecoder, {"features": Input(("batch", "sequence", 20)), "steps": Input((), torch.int64, 3, 8)},
        "folded", 16, ("logits", "tokens"), script=True,
    ),
    "unet": Plan(UNet, image("batch", 3, "height", "width"), "unfolded", 13),
    "resnet18_fp16": Plan(
        lambda: timm.create_model("resnet18", channels=(16, 24, 32, 64), num_classes=40),
        image(1, 3, 128, 128, dtype=torch.float16), "unfolded", 19,
    ),
    "mobilenet_v2_qdq": Plan(
        lambda: timm.models.efficientnet._gen_mobilenet_v2("mobilenetv2_050", 0.25, num_classes=40),
        image(1, 3, 96, 96), "folded", 13, finish=quantise,
    ),
    "mixer_external": Plan(
        lambda: timm.models.MlpMixer(num_classes=40, img_size=64, patch_size=8, embed_dim=48),
        image(1, 3, 64, 64), "dynamo", 18, external_data=True,
    ),
    "poolformer_functions": Plan(
        lambda: timm.models.MetaFormer(depths=(2, 2, 6, 2), dims=(16, 24, 32, 64), num_classes=40),
        image(1, 3, 96, 96), "unfolded", 17,
        options={"export_modules_as_functions": {timm.layers.Mlp, timm.models.metaformer.Pooling}},
    ),
}  # fmt: skip
FULL_SIZE = {
    "resnet50_full": Plan(tv.resnet50, image("batch", 3, 224, 224), "unfolded", 13),
    "bert_base_full": Plan(bert, bert_inputs(30522), "folded", 14, BERT_OUTPUTS),
    "gpt2_full": Plan(gpt2, text("batch", "sequence", 50257), "dynamo", 18),
}


def main(folder: Path, names: list[str]) -> None:
    torch.set_num_threads(1)
    torch.backends.mha.set_fastpath_enabled(False)
    warnings.simplefilter("ignore")
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        export((PLANS | FULL_SIZE)[name], folder / f"{name}.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
