"""The models that may lie beside the repository, fused and scheduled."""

import pytest
from graphs import peak, stats

MODELS = ["bert", "decoder_loop", "llama_cache", "mixer_external", "mobilenet_v2_qdq", "resnet18_fp16"]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_stays_the_same_and_needs_no_more_memory(regraft, shared, same, root, tmp_path, name):
    model = shared / f"onnx/models/{name}.onnx"
    fused, scheduled, split = (tmp_path / f"{stem}.onnx" for stem in ("fused", "scheduled", "split"))
    regraft("run", "-r", "compile", model, "-o", fused, "--set", "fuse=true")
    regraft("run", "-r", "compile", model, "-o", scheduled, "--set", "fuse=true", "--set", "schedule=true")
    regraft("run", "-r", root / "rules/backends/accelerator.rules", model, "-o", split)
    reference = same.Reference(model)
    reference.check(scheduled)
    reference.check(split)
    sizes = [word for flag in stats(regraft, model)["missing_sizes"] for word in flag.replace("SIZE", "16").split()]
    assert peak(regraft, scheduled, *sizes) <= peak(regraft, fused, *sizes)
