"""What surrounds the derivatives: the choice of loss and weights, the weights' fate, errors, and recomputation."""

import json

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from small_models import compiled, normal, operators_of, results, save, settings, weights_of

LAYER = """(float[N, 3] x) => (float[N, 3] y, int64[N, 1] best) {
    scaled = Mul(w, k)
    "/fc/out:0" = MatMul(x, scaled)
    half = Constant<value = float {0.5}>()
    shifted = Sub("/fc/out:0", "fc.0.bias")
    again = Add(shifted, "fc.1.bias")
    y = Mul(again, half)
    best = ArgMax<axis = 1>(y)
}"""
WEIGHTS = {"w": normal(3, 3), "k": np.float32(1), "fc.0.bias": np.zeros(3, "f"), "fc.1.bias": np.zeros(3, "f")}
X = normal(2, 3)


@pytest.fixture
def layer(tmp_path):
    return save(tmp_path, LAYER, WEIGHTS | {"unused": normal(2), "steps": np.int64([1])})


def gradients(path, feed):
    return {name[5:]: value for name, value in results(path, feed).items() if name.startswith("grad_")}


def test_weights_that_would_fold_merge_or_vanish_keep_their_gradients(regraft, layer, tmp_path):
    after = compiled(regraft, layer, tmp_path / "out.onnx", loss="y")
    outer = X.T @ np.full((2, 3), 0.5)
    wanted = {"w": outer, "k": np.sum(outer * WEIGHTS["w"]), "fc.0.bias": [-1] * 3, "fc.1.bias": [1] * 3}
    found = gradients(after, {"x": X})
    assert list(found) == [*wanted, "unused"]
    for name, value in (wanted | {"unused": [0, 0]}).items():
        assert found[name].shape == np.shape(value)
        np.testing.assert_allclose(found[name], value, rtol=1e-5)
        np.testing.assert_array_equal(weights_of(after)[name], weights_of(layer)[name])
    graph, original = onnx.load(after).graph, onnx.load(layer).graph
    assert graph.input == original.input
    assert graph.output[:2] == original.output[:]


def test_an_inner_loss_and_chosen_names(regraft, layer, tmp_path):
    flags = settings({"loss": "/fc/out:0", "wrt": "[x, fc.*, fc.0.bias]"})
    done = regraft("run", "-r", "compile", layer, "-o", tmp_path / "out.onnx", *flags)
    assert "does not depend on `fc.0.bias` and 1 more" in done.stderr
    found = gradients(tmp_path / "out.onnx", {"x": X})
    assert list(found) == ["x", "fc.0.bias", "fc.1.bias"]
    np.testing.assert_allclose(found["x"], np.ones((2, 3)) @ WEIGHTS["w"].T, rtol=1e-5)
    assert not found["fc.0.bias"].any()


def test_weights_can_be_left_for_the_caller_to_feed(regraft, layer, tmp_path):
    after = compiled(regraft, layer, tmp_path / "out.onnx", "--disable", "freeze_weights", loss="y")
    usual, fed = gradients(after, {"x": X}), gradients(after, {"x": X, "k": np.array(3, "f")})
    np.testing.assert_allclose(fed["w"], 3 * usual["w"], rtol=1e-5)


@pytest.mark.parametrize("ir_version", [3, 8])
def test_weights_that_are_listed_as_inputs(regraft, tmp_path, ir_version):
    text = "(float[2, 3] x, float[3] b) => (float[2, 3] y) { y = Mul(x, b) }"
    before = save(tmp_path, text, {"b": normal(3)}, opset=11, ir_version=ir_version)
    after = compiled(regraft, before, tmp_path / "out.onnx", loss="y")
    assert onnx.load(after).graph.input == onnx.load(before).graph.input
    np.testing.assert_allclose(gradients(after, {"x": X})["b"], X.sum(0), rtol=1e-5)


@pytest.mark.parametrize(
    ("options", "messages"),
    [
        ({"loss": "shifed"}, ["`loss` names `shifed`", "did you mean `shifted`?"]),
        ({"loss": "best"}, ["not known to be a float"]),
        ({"loss": "y", "wrt": "[fc.0.bais]"}, ["no such weight", "did you mean `fc.0.bias`?"]),
        ({"loss": "y", "wrt": "[again]"}, ["neither a weight nor an input"]),
        ({"loss": "y", "wrt": "[steps]"}, ["not known to be a float"]),
        ({"loss": "y", "wrt": "[]"}, ["at least one name"]),
        ({"wrt": "[w]"}, ["`loss`"]),
        ({"recompute": "true"}, ["`loss`"]),
    ],
)
def test_mistakes_in_the_options(regraft, layer, tmp_path, options, messages):
    done = regraft("run", "-r", "compile", layer, "-o", tmp_path / "out.onnx", *settings(options), code=1)
    assert all(message in done.stderr for message in messages), done.stderr
    assert not (tmp_path / "out.onnx").exists()


def test_a_second_run_does_not_take_the_same_names(regraft, layer, tmp_path):
    after = compiled(regraft, layer, tmp_path / "out.onnx", loss="y", wrt="w")
    done = regraft("run", "-r", "compile", after, "--set", "loss=y", code=1)
    assert "already has a value `grad_w`" in done.stderr


def test_a_weight_that_a_branch_captures_is_not_passed_over(regraft, tmp_path):
    text = """(float[3] x, bool c) => (float[3] y) {
        [choice] y = If(c) <then_branch = a () => (float[3] p) { p = Mul(x, w) },
                            else_branch = b () => (float[3] q) { q = Neg(x) }>
    }"""
    done = regraft("run", "-r", "compile", save(tmp_path, text, {"w": normal(3)}), "--set", "loss=y", code=1)
    assert "no rule gives the derivative, at the If node `choice`" in done.stderr


def test_a_derivative_of_ones_own(regraft, tmp_path):
    before = save(tmp_path, "(float[2, 3] x) => (float[2, 3] y) { h = Mul(x, w) y = Atan(h) }", {"w": normal(3)})
    assert "at the Atan node `y`" in regraft("run", "-r", "compile", before, "--set", "loss=y", code=1).stderr
    (tmp_path / "my.rules").write_text("""
        import "compile.rules"
        rule d_atan: Grad(Atan(x), g) => Div(g, Add(Mul(x, x), 1))
        pipeline default { compile(own_derivatives=d_atan) }
    """)
    done = regraft("run", "-r", tmp_path / "my.rules", before, "-o", tmp_path / "out.onnx", "--set=loss=y", "--status")
    assert "d_atan" in done.stderr
    wanted = (X / (1 + (X * normal(3)) ** 2)).sum(0)
    np.testing.assert_allclose(gradients(tmp_path / "out.onnx", {"x": X})["w"], wanted, rtol=1e-5)


def chain(folder, layers, step, **constants):
    lines = [f"m{i} = MatMul(h{i}, w{i}) a{i} = Add(m{i}, b{i}) {step.format(i=i, j=i + 1)}" for i in range(layers)]
    text = f"(float[256, 16] h0) => (float loss) {{ {' '.join(lines)} loss = ReduceMean<keepdims = 0>(h{layers}) }}"
    weights = {f"w{i}": normal(16, 16, seed=i) / 3 for i in range(layers)}
    return save(folder, text, weights | {f"b{i}": normal(16, seed=i) / 9 for i in range(layers)} | constants)


def peak(regraft, path):
    return json.loads(regraft("show", path, "--stats", "--json").stdout)["total"]["peak_bytes"]


@pytest.mark.parametrize("schedule", ["false", "true"])
@pytest.mark.parametrize("step", ["h{j} = Relu(a{i})", "t{i} = Tanh(a{i}) h{j} = Add(t{i}, h{i})"])
def test_recomputing_halves_the_peak_of_64_layers(regraft, tmp_path, step, schedule):
    before, feed = chain(tmp_path, 64, step), {"h0": normal(256, 16)}
    kept = compiled(regraft, before, tmp_path / "kept.onnx", loss="loss", schedule=schedule)
    again = compiled(regraft, before, tmp_path / "again.onnx", loss="loss", schedule=schedule, recompute="true")
    regraft("run", again, "-o", tmp_path / "simplified.onnx")
    wanted = gradients(kept, feed)
    assert wanted["w0"].any()
    for path in (again, tmp_path / "simplified.onnx"):
        assert peak(regraft, path) <= peak(regraft, kept) / 2
        for name, value in gradients(path, feed).items():
            np.testing.assert_array_equal(value, wanted[name])


def test_noise_is_not_drawn_again(regraft, tmp_path):
    before = chain(
        tmp_path,
        9,
        "h{j}, mask{i} = Dropout<seed = 1>(a{i}, ratio, training)",
        ratio=np.float32(0.25),
        training=np.bool_(1),
    )
    after = compiled(regraft, before, tmp_path / "out.onnx", loss="loss", recompute="true")
    assert operators_of(after).count("Dropout") == 9


@pytest.mark.parametrize(("name", "loss"), [("resnet50", "logits"), ("bert", "pooled")])
def test_a_shared_model_changes_as_its_gradients_say(regraft, shared, tmp_path, name, loss):
    before = shared / f"onnx/models/{name}.onnx"
    ids = np.random.default_rng(0).integers(0, 256, (2, 5))
    words = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids % 2}
    feed = words if name == "bert" else {"image": normal(1, 3, 128, 128)}
    found = gradients(compiled(regraft, before, tmp_path / "out.onnx", loss=loss, recompute="true"), feed)
    weights = weights_of(before)
    assert set(found) == {name for name, value in weights.items() if value.dtype == np.float32}
    way = {name: np.sign(value) for name, value in found.items()}  # so that every weight adds to the slope
    slope = sum(np.abs(value).sum(dtype=np.float64) for value in found.values())

    def moved(step):
        model = onnx.load(before)
        for tensor in (tensor for tensor in model.graph.initializer if tensor.name in way):
            tensor.CopyFrom(
                numpy_helper.from_array(weights[tensor.name] + np.float32(step) * way[tensor.name], tensor.name)
            )
        return results(model.SerializeToString(), feed)[loss].sum(dtype=np.float64)

    assert (moved(1e-6) - moved(-1e-6)) / 2e-6 == pytest.approx(slope, rel=0.01)
