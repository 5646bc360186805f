"""`regraft show --stats`, against counts by hand."""

import pytest
from graphs import stats


def total(regraft, text, *flags):
    counts = stats(regraft, "-e", "use onnx 23", "-e", text, *flags)
    assert not counts["not_counted"]
    return counts["total"]


@pytest.mark.parametrize(
    ("term", "multiply_adds", "other_flops"),
    [
        ("MatMul(a: f32[5, 1, 2, 3], b: f32[7, 3, 4])", 5 * 7 * 2 * 3 * 4, 0),
        ("Gemm(a: f32[3, 2], b: f32[4, 3], c: f32[4], transA=1, transB=1)", 2 * 3 * 4, 8),
        ("Conv(x: f32[2, 6, 9, 9], w: f32[4, 3, 3, 3], b: f32[4], group=2, strides=[2, 2])", 128 * 27, 128),
        ("ConvTranspose(x: f32[1, 4, 5, 5], w: f32[4, 3, 2, 2])", 100 * 12, 0),
        ("MatMulInteger(a: u8[2, 3], b: i8[3, 4])", 24, 0),
        ('Einsum(a: f32[2, 3, 4], b: f32[2, 4, 5], equation="bij,bjk->bik")', 120, 0),
        ("LSTM(x: f32[7, 2, 3], w: f32[1, 20, 3], r: f32[1, 20, 5], hidden_size=5)", 14 * 160, 14 * 60),
        ("Attention(q: f32[2, 4, 3, 8], k: f32[2, 2, 5, 8], v: f32[2, 2, 5, 6])", 120 * 14, 120 * 5),
        ("MaxPool(x: f32[1, 2, 4, 4], kernel_shape=[2, 2], strides=[2, 2])", 0, 32),
        ("Sum(a: f32[2, 1], b: f32[3], c: f32[])", 0, 12),
        ("ReduceMean(Relu(x: f32[2, 3]))", 0, 12),
        ("Transpose(Concat(x: f32[2, 3], x, axis=0))", 0, 0),
        ("com.microsoft::FusedMatMul(a: f32[5, 2], b: f32[5, 3], transA=1)", 30, 0),
        ("com.microsoft::MatMulNBits(a: f32[2, 16], w, s, K=16, N=3)", 96, 0),
        ("com.microsoft::MultiHeadAttention(q: f32[1, 3, 8], k: f32[1, 5, 8], k, num_heads=2)", 240, 150),
    ],
)
def test_the_work_of_an_operator(regraft, term, multiply_adds, other_flops):
    counts = total(regraft, term)
    assert (counts["multiply_adds"], counts["flops"]) == (multiply_adds, 2 * multiply_adds + other_flops)


def test_a_shared_weight_counts_once_and_takes_no_part_in_the_peak(regraft):
    counts = total(regraft, "graph main(x: f16[1, 8]) { w = tensor(f16[8, 8], 1) return MatMul(MatMul(x, w), w) }")
    assert (counts["parameters"], counts["parameter_bytes"], counts["peak_bytes"]) == (64, 128, 32)


def test_each_call_counts_with_its_own_shapes(regraft):
    text = """graph main(x: f32[10], y: f32[100]) { return my::F(x), my::F(y) }
              graph my::F(v) { return Neg(Abs(v)) }"""
    counts = total(regraft, text)
    assert (counts["flops"], counts["peak_bytes"]) == (220, 4 * (10 + 3 * 100))


def test_the_dearer_branch_counts_and_every_round_of_a_loop(regraft):
    text = """graph main(x: f32[10], c: bool[]) {
        y = If(c, then_branch=graph() { return Neg(x) }, else_branch=graph() { return Exp(Abs(x)) })
        return Loop(7, true, y, body=graph(i: i64[], go: bool[], v: f32[10]) { return go, Sin(v) })
    }"""
    flops = {name: row["flops"] for name, row in stats(regraft, "-e", "use onnx", "-e", text)["operators"].items()}
    assert flops == {"Sin": 70, "Exp": 10, "Abs": 10, "Neg": 0, "If": 0, "Loop": 0}


def test_sizes_that_need_folding_are_counted(regraft):
    term = "Relu(Resize(x: f32[1, 1, 4, 4], none, Concat([1.0, 1.0], [2.0, 2.0], axis=0)))"
    assert total(regraft, term)["flops"] == 64


def test_it_says_what_is_missing_and_how_to_mend_that(regraft):
    term = "Add(x: f32[N, 4], Neg(y: f32[?, 4]))"
    table = regraft("show", "--stats", "-e", "use onnx", "-e", term).stdout
    assert "not counted: flops that depend on unknown sizes: 1 Add, 1 Neg" in table
    assert "--dim N=SIZE --input-shape y=SIZE,4" in table
    assert total(regraft, term, "--dim", "N=3", "--input-shape", "y=3,4")["flops"] == 24


@pytest.mark.parametrize(
    ("text", "operator", "words"),
    [
        ("com.acme::Magic(x: f32[4])", "com.acme::Magic", "cost is not known"),
        ("NonZero(x: f32[4])", "NonZero", "size is not known"),
        ("graph main(x: f32[4]) { return my::F(x) } graph my::F(v) { return my::F(v) }", "my::F", "cost is not known"),
        (
            "graph main(x: f32[4], n: i64[]) { return Loop(n, true, x, body=graph(i, go, v) { return go, Neg(v) }) }",
            "Loop",
            "all rounds but one",
        ),
    ],
)
def test_what_no_flag_can_mend_is_named(regraft, text, operator, words):
    gaps = stats(regraft, "-e", "use onnx", "-e", text)["not_counted"]
    assert any(gap["operator"] == operator and words in gap["what"] for gap in gaps)


def test_calls_that_multiply_without_end_are_cut_short(regraft):
    functions = [f"graph my::F{i}(v) {{ return my::F{i + 1}(my::F{i + 1}(v)) }}" for i in range(50)]
    text = "\n".join(["graph main(x: f32[4]) { return my::F0(x) }", *functions, "graph my::F50(v) { return Neg(v) }"])
    assert stats(regraft, "-e", "use onnx", "-e", text)["not_counted"]


def test_absurd_sizes_do_not_wrap_around(regraft):
    counts = stats(regraft, "-e", "use onnx", "-e", f"MatMul(x: f32[{2**40}, {2**40}], x)")
    assert counts["total"]["peak_bytes"] >= 2**62
    assert counts["not_counted"]
