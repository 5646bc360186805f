"""`regraft compare`, with the interpreter and with ONNX Runtime."""

import re
from pathlib import Path

import numpy as np
import pytest

CHAIN = "graph g(x: f32[N, 4]) { h = Abs(x)  k = Mul(h, 2.0)  y = Tanh(k)  return y }"


@pytest.fixture
def compare(regraft):
    def run(a, b, *flags, code=0):
        for name, text in [("a.graph", a), ("b.graph", b)]:
            Path(name).write_text(f"use onnx 17\n{text}\n")
        done = regraft("compare", "a.graph", "b.graph", *flags, code=code)
        return re.sub(" +", " ", done.stdout + done.stderr)

    return run


def test_models_that_agree_are_shown_side_by_side(compare):
    said = compare(CHAIN, CHAIN.replace("Mul(h, 2.0)", "Add(h, h)").replace("N", "3"))
    for line in ["Mul 1 - -1", "Add - 1 +1", "all nodes 3 3", "flops 36 36", "input x f32[N, 4] f32[3, 4]"]:
        assert f"\n{line}\n" in said
    assert "generated inputs: x: f32[3, 4]\ncomputed by regraft's interpreter\n" in said
    assert re.search(r"\ny 0 0\.9\d* agrees\n", said)


@pytest.mark.parametrize("engine", ["without_python", "runtime"])
def test_the_first_value_that_differs_is_named(compare, engine, request):
    request.getfixturevalue(engine)
    said = compare(CHAIN, CHAIN.replace("2.0", "2.5"), "--dim", "N=5", code=1)
    assert ("computed by ONNX Runtime" in said) == (engine == "runtime")
    assert "the output `y` differs: 20 of 20 elements" in said
    assert "the first value that differs is `k` (Mul in A, Mul in B)" in said


@pytest.mark.parametrize(
    ("a", "b", "flags", "code"),
    [
        ("[1.0, 100.0]", "[1.005, 100.0]", [], 0),
        ("[1.0, 2.0]", "[1.005, 2.0]", [], 1),
        ("[1.0, 2.0]", "[1.005, 2.0]", ["--atol", "0.01"], 0),
        ("[1.0, 2.0]", "[1.005, 2.0]", ["--rtol", "0.01"], 0),
        ("[0.0001, 0.0002]", "[0.0002, 0.0001]", [], 1),
        ("[1.0, -1e38]", "[1.5, -1e38]", [], 1),
        ("[nan, inf]", "[nan, inf]", [], 0),
        ("[1.0, nan]", "[1.0, 1.0]", ["--atol", "1e30"], 1),
        ("[1.0, 1.0]", "[1.0, inf]", ["--atol", "1e30"], 1),
        ("[4611686018427387904]", "[4611686018427387905]", ["--atol", "5"], 1),
        ("[1.0, 1.0]", "[[1.0, 1.0]]", [], 1),
    ],
)
def test_tolerances(compare, a, b, flags, code):
    def constant(elements):
        shape = np.shape(eval(elements, {"nan": 0, "inf": 0}))
        dtype = "i64" if elements[1:-1].isdigit() else "f32"
        return f"graph g() {{ c: {dtype}{list(shape)} = {elements}  y = Identity(c)  return y }}"

    assert ("the output `y` differs" in compare(constant(a), constant(b), *flags, code=code)) == bool(code)


@pytest.mark.parametrize(
    ("old", "new", "difference", "is_computed"),
    [
        ("y", "z", "only A has the output `y`", True),
        ("x", "z", "only A has the input `x`", False),
        ("4])", "4], unused: f32[1])", "only B has the input `unused`", True),
        ("f32", "f64", "the input `x` is f32[N, 4] in A and f64[N, 4] in B", False),
        ("4]", "5]", "the input `x` is f32[N, 4] in A and f32[N, 5] in B", False),
    ],
)
def test_interfaces_that_differ(compare, old, new, difference, is_computed):
    said = compare(CHAIN, CHAIN.replace(old, new), code=1)
    assert f"the interfaces differ: {difference}\n" in said
    assert ("computed by" in said) == is_computed


def test_a_size_that_one_model_does_not_take(compare):
    said = compare(CHAIN, CHAIN.replace("N", "3"), "--dim", "N=5", code=2)
    assert "`x` is f32[5, 4], but b.graph takes f32[3, 4]" in said


def test_text_without_a_dialect(regraft):
    Path("a.graph").write_text("F(x: f32[1])")
    assert "use onnx" in regraft("compare", "a.graph", "a.graph", code=1).stderr


DECODER = """graph g(ids: i64[batch, new], mask: i64[batch, total], position_ids: i64[batch, new], lengths: i64[batch],
                     past_key: f32[batch, 2, past, 4], table: f32[3, 4]) {
    rows = Gather(table, Reshape(ids, [-1]))
    return rows, %s
}"""


@pytest.mark.parametrize(
    ("flags", "cache", "past", "new"),
    [([], "past_key", 8, 16), ([], "k0", 8, 16), (["--dim=past=0", "--input-shape=ids=1,5"], "past_key", 0, 5)],
)
def test_generated_inputs_suit_a_decoder(compare, flags, cache, past, new):
    """The second model gives what the first must, as constants. An id beyond the table would be an error."""
    computed = "ReduceSum(mask, keepdims=0), ReduceMax(position_ids, keepdims=0), ReduceMax(lengths, keepdims=0)"
    expected = ", ".join(f"Add(Size(table), {number - 12})" for number in (past + new, past + new - 1, past + new))
    decoder = DECODER.replace("past_key", cache)
    said = compare(decoder % computed, decoder % expected, *flags)
    assert said.count(" agrees\n") == 4


def test_inputs_from_files(compare, runtime):
    np.savez("positive.npz", x=np.ones((2, 4), np.float32))
    np.savez_compressed("negative.npz", x=np.asfortranarray(np.array([[1, 1, 1, 1], [1, 1, -3, 1]], ">f4")))
    files = ["--inputs-from=positive.npz", "--inputs-from=negative.npz"]
    said = compare(CHAIN, CHAIN.replace("Abs", "Relu"), *files, code=1)
    assert "differs on negative.npz: 1 of 8 elements" in said
    assert "`h` (Abs in A, Relu in B): 1 of 8 elements, at worst 3 against 0 at [1, 2]" in said


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": np.ones((2, 4))}, "`x` is f64[2, 4], but a.graph takes f32[N, 4]"),
        ({"arr_0": np.ones(1)}, "there is no input `arr_0`"),
        ({}, "it lacks the input `x`, f32[N, 4]"),
        ({"x": np.array([None])}, "cannot read the inputs"),
    ],
)
def test_inputs_that_do_not_fit(compare, runtime, arrays, message):
    np.savez("in.npz", **arrays)
    assert f"in.npz: error: {message}" in compare(CHAIN, CHAIN, "--inputs-from", "in.npz", code=1)


def test_a_random_model_is_told_apart(compare, runtime):
    noisy = CHAIN.replace("Abs(x)", "RandomUniformLike(x)")
    assert "but so do two runs of a.graph" in compare(noisy, CHAIN, code=1)


def test_what_the_interpreter_lacks_points_to_the_runtime(compare):
    said = compare(CHAIN.replace("Abs(x)", "RandomUniformLike(x)"), CHAIN, code=1)
    assert "cannot compute the RandomUniformLike that gives `h`" in said
    assert "pip install onnxruntime" in said


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--dim M=1", "no input has a dimension `M`"),
        ("--input-shape x=1,5", "`x` is f32[1, 5], but a.graph takes f32[N, 4]"),
        ("--atol -1", "takes a number"),
        ("--threads 0", "takes a number"),
        ("--dim N=1 --inputs-from x.npz", "excludes"),
        ("a.graph", "needs two files"),
    ],
)
def test_wrong_usage(compare, flags, message):
    assert message in compare(CHAIN, CHAIN, *flags.split(), code=2)


@pytest.mark.parametrize("command", [["compare", "nan.graph"], ["tune", "-r", "onnx", "--measure", "wc -c < {}"]])
def test_outputs_that_are_all_nan_prove_nothing(regraft, command):
    Path("nan.graph").write_text("use onnx 17\ngraph g(x: f32[4]) { y = Sqrt(Sub(x, 5.0))  return y }")
    assert "the output `y` is all NaN" in regraft(*command, "nan.graph").stderr
