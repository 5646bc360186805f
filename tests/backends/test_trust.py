"""Rewrites rest only on the shapes that a run enforces, and stale declarations are not written again."""

import numpy as np
import onnx
import pytest
from model_runs import in_runtime
from parsed_models import assert_stands_in, counting, operators, parse, rewritten

BOTH_SHAPES = "a = Shape(x) b = Shape(y) r = Sub(a, b)"
PRODUCT_OR_NOT = """p = If<then_branch = t () => (float[] u) { u = MatMul(x, y) },
                           else_branch = e () => (float[] v) { v = Neg(x) }>(c)"""
ROWS = "a = Shape<end = 1>(x) b = Shape<end = 1>(y) r = Sub(a, b)"
FALSE = np.array(False)

# Each model runs on its feed, though what it declares is false there.
FALSE_CLAIMS = {
    "two inputs": (f"(float[N] x, float[N] y) => (int64[1] r) {{ {BOTH_SHAPES} }}", {"x": (2,), "y": (5,)}),
    "two axes of one input": (
        "(float[S, S] x) => (float[A, B] r) { t = Transpose(x) s = Shape(x) r = Reshape(t, s) }",
        {"x": (2, 3)},
    ),
    "broadcasting enforces nothing": (
        "(float[N, 2] x, float[N, 2] y) => (float[A, 2] z, int64[2] r) { z = Add(x, y) r = Shape(z) }",
        {"x": (1, 2), "y": (3, 2)},
    ),
    "an Expand to a namesake": (
        "(float[N, 2] x, float[N, 2] y) => (float[A, 2] r) { s = Shape(y) e = Expand(x, s) r = Neg(e) }",
        {"x": (1, 2), "y": (3, 2)},
    ),
    "a Slice up to a namesake": (
        "(float[N] x, float[N] y) => (float[A] r) <int64[1] z = {0}> { s = Shape(y) c = Slice(x, z, s) r = Neg(c) }",
        {"x": (5,), "y": (2,)},
    ),
    "the batch axes of a product": (
        f"(float[N, 2, 2] x, float[N, 2, 2] y) => (float[A, 2, 2] p, int64[1] r) {{ p = MatMul(x, y) {ROWS} }}",
        {"x": (1, 2, 2), "y": (3, 2, 2)},
    ),
    "a product in a branch that is not taken": (
        f"(float[K, K] x, float[K, K] y, bool c) => (float[A, B] p, int64[2] r) {{ {PRODUCT_OR_NOT} {BOTH_SHAPES} }}",
        {"x": (2, 3), "y": (4, 5), "c": FALSE},
    ),
    "a product in a loop of no rounds": (
        """(float[2, K] x, float[K, 2] y, int64 n) => (float[A, 2, 2] p, int64[2] r) {
            p = Loop<body = l (int64 i, bool go) => (bool on, float[2, 2] w) {
                on = Identity(go) w = MatMul(x, y) }>(n, "")
            a = Shape(x) b = Shape(y) back = Constant<value_ints = [1, 0]>() c = Gather(b, back) r = Sub(a, c) }""",
        {"x": (2, 3), "y": (4, 2), "n": np.array(0)},
    ),
    "an empty cache of another batch size": (
        """(float[N, P] x, float[N, 2] y) => (float[A, B] c, int64[1] r, int64[1] n) {
            c = Concat<axis = 1>(x, y) n = Shape<end = 1>(c) """
        + ROWS
        + "}",
        {"x": (1, 0), "y": (3, 2)},
    ),
    "an empty addition to a cache": (
        """(float[N, P] x, float[N, S] y) => (float[A, B] c, int64[1] n) {
            c = Concat<axis = 1>(x, y) n = Shape<end = 1>(c) }""",
        {"x": (3, 2), "y": (1, 0)},
    ),
    "an empty cache of a fixed size": (
        """(float[1, P] x, float[N, S] y) => (float[A, B] c, int64[1] n) {
            c = Concat<axis = 1>(x, y) n = Shape<end = 1>(c) }""",
        {"x": (1, 0), "y": (3, 2)},
    ),
    "an empty part that is split off again": (
        """(float[N, 0] x, float[N, 2] y) => (float[A, B] a, float[C, D] b) <int64[2] s = {0, 2}> {
            c = Concat<axis = 1>(x, y) a, b = Split<axis = 1>(c, s) }""",
        {"x": (1, 0), "y": (3, 2)},
    ),
    "nothing but empty parts": (
        "(float[N, 0] x, float[N, 0] y) => (float[A, B] r) { c = Concat<axis = 1>(x, y) r = Neg(c) }",
        {"x": (1, 0), "y": (3, 0)},
    ),
    "the shape of a scalar": ("(float x) => (int64[R] r) { y = Neg(x) r = Shape(y) }", {"x": (2, 3)}),
    "a scalar that is fed as a vector": (
        """(float x, float[2] y) => (float[A] r) <int64[1] s = {2}> { p = Mul(x, y) r = Reshape(p, s) }""",
        {"x": (1, 1), "y": (2,)},
    ),
    "an optional": (
        "(optional(float[N, 2]) x, float[N, 2] y) => (int64[2] r) { t = OptionalGetElement(x) r = Shape(t) }",
        {"x": (3, 2), "y": (1, 2)},
    ),
    "a target of 0 and -1": (
        """(float[N, 6] x) => (int64[2] r) <int64[1] rest = {-1}> { n = Shape<end = 1>(x) twice = Add(n, n)
            t = Concat<axis = 0>(twice, rest) y = Reshape<allowzero = 1>(x, t) r = Shape(y) }""",
        {"x": (0, 6)},
    ),
    "an Einsum, which broadcasts": (
        f"""(float[K] x, float[K] y) => (float p, int64[1] r) {{
            p = Einsum<equation = "i,i->">(x, y) {BOTH_SHAPES} }}""",
        {"x": (1,), "y": (3,)},
    ),
    "the tensors of a sequence": (
        "(seq(float[2]) x) => (int64[1] r) <int64 i = {0}> { t = SequenceAt(x, i) r = Shape(t) }",
        {"x": [counting(3)]},
    ),
    "a number after an unknown operator": (
        "(float[N, 2] x) => (int64[2] r) <float[1, 2] g> { g = com.microsoft.SampleOp(x) r = Shape(g) }",
        {"x": (3, 2)},
    ),
    "a name after an unknown operator": (
        """(float[N, M] x) => (int64[2] r) <float[N, M] y, int64[4] p = {1, 0, 0, 0}> {
            y = com.microsoft.Pad(x, p) """
        + BOTH_SHAPES
        + "}",
        {"x": (3, 2)},
    ),
    "an output after an unknown operator": (
        "(float[N, 2] x) => (float[1, 2] g, int64[2] r) { g = com.microsoft.SampleOp(x) r = Shape(g) }",
        {"x": (3, 2)},
    ),
    "a rank that depends on data": (
        "(float[6] x, int64[K] t) => (int64 r) <float[P] g> { g = Reshape(x, t) s = Shape(g) r = Size(s) }",
        {"x": (6,), "t": np.array([3, 2])},
    ),
    "the result of a branch": (
        """(float[N, 2] x, bool c) => (int64[2] r) {
            y = If<then_branch = t () => (float[1, 2] u) { u = com.microsoft.SampleOp(x) },
                   else_branch = e () => (float[1, 2] v) { v = com.microsoft.SampleOp(x) }>(c)
            r = Shape(y) }""",
        {"x": (1, 2), "c": FALSE},
    ),
}


def feed_of(shapes):
    return {name: counting(*given) if isinstance(given, tuple) else given for name, given in shapes.items()}


@pytest.mark.parametrize("flags", [[], ["--no-inference"]], ids=["default", "no inference"])
@pytest.mark.parametrize("name", FALSE_CLAIMS)
def test_a_false_claim_changes_no_result(regraft, tmp_path, name, flags):
    graph, shapes = FALSE_CLAIMS[name]
    original = parse(graph)
    model = rewritten(regraft, tmp_path, original, *flags)
    assert_stands_in(original, model, feed_of(shapes))
    assert (model.graph.input, model.graph.output) == (original.graph.input, original.graph.output)


@pytest.mark.parametrize("name", ["two inputs", "a number after an unknown operator", "a rank that depends on data"])
def test_claims_are_trusted_on_request(regraft, tmp_path, name):
    original = parse(FALSE_CLAIMS[name][0])
    assert "Shape" in operators(rewritten(regraft, tmp_path, original).graph)
    assert "Shape" not in operators(rewritten(regraft, tmp_path, original, "--trust-shapes").graph)


@pytest.mark.parametrize("rules", ["compile", "backends/onnxruntime", "backends/minimal"])
def test_only_a_back_end_for_another_runtime_relies_on_scalars(regraft, tmp_path, rules):
    model = rewritten(regraft, tmp_path, parse(FALSE_CLAIMS["the shape of a scalar"][0]), "-r", rules)
    assert ("Shape" in operators(model.graph)) == (rules != "backends/minimal")


def test_python_trusts_on_request(package):
    text = b"use onnx\ngraph g(x: f32[N], y: f32[N]) { return Expand(Neg(x), Shape(y)) }"
    assert b"Expand" in package.optimize(text)
    assert b"Expand" not in package.optimize(text, trust_shapes=True)


INNER = "a = Shape<start = 1>(x) b = Shape<end = 1>(y) r = Sub(a, b)"
ENFORCED = {
    "MatMul": (f"(float[2, K] x, float[K, 2] y) => (float[2, 2] p, int64[1] r) {{ {INNER} p = MatMul(x, y) }}", 0),
    "Gemm": (f"(float[2, K] x, float[K, 2] y) => (float[2, 2] p, int64[1] r) {{ {INNER} p = Gemm(x, y) }}", 0),
    "Concat": (
        f"(float[K, 2] x, float[K, 2] y) => (float[K, 4] p, int64[1] r) {{ {ROWS} p = Concat<axis = 1>(x, y) }}",
        1,
    ),
}


@pytest.mark.parametrize("op", ENFORCED)
def test_what_an_operator_enforces_is_used(regraft, tmp_path, op):
    graph, is_upright = ENFORCED[op]
    original = parse(graph)
    model = rewritten(regraft, tmp_path, original)
    assert operators(model.graph) == [op]
    x = counting(3, 2) if is_upright else counting(2, 3)
    assert_stands_in(original, model, {"x": x, "y": counting(3, 2)})
    with pytest.raises(Exception, match=r"(?i)mismatch"):
        in_runtime(original, {"x": x, "y": counting(1, 2)})


def shapes_of(values):
    dims = {
        value.name: value.type.tensor_type.shape.dim for value in values if value.type.tensor_type.HasField("shape")
    }
    return {name: [dim.dim_param or dim.dim_value or None for dim in shape] for name, shape in dims.items()}


def test_a_model_that_was_made_dynamic_loses_its_old_sizes(regraft, tmp_path):
    original = parse(
        """(float[N, 2] x) => (float[1, width] r, float[rows, 2] s) <float[1, 2] a, float[1, 2] g, float[N, 2] b> {
            a = Relu(x) g = com.microsoft.SampleOp(a) b = Sin(a) r = Cos(b) s = Neg(g) }"""
    )
    model = rewritten(regraft, tmp_path, original)
    assert shapes_of(model.graph.value_info) == {"a": ["N", 2], "b": ["N", 2]}
    assert shapes_of(model.graph.output) == {"r": ["N", "width"], "s": ["rows", 2]}
    assert_stands_in(original, model, {"x": counting(3, 2)})


def test_a_stale_rank_is_corrected(regraft, tmp_path):
    original = parse(
        """(float[N, 6] x) => (float[1, T] y) <int64[1] first = {0}, int64[2] rest = {3, 2}, float[T] r> {
            s = Shape(x) n = Gather(s, first) t = Concat<axis = 0>(n, rest) r = Reshape(x, t) y = Neg(r) }""",
        opset=12,
    )
    model = rewritten(regraft, tmp_path, original)
    assert shapes_of([*model.graph.value_info, *model.graph.output]) == {"r": ["N", 3, 2], "y": ["N", 3, 2]}
    assert_stands_in(original, model, {"x": counting(3, 6)})


def test_a_size_that_follows_from_an_open_one_is_stale(regraft, tmp_path):
    original = parse(
        """(float[1, 1, H] x) => (float[1, 1, W] y) <float[1, 1, 4] p> {
            p = MaxPool<kernel_shape = [2], strides = [2]>(x) y = Neg(p) }"""
    )
    assert shapes_of(rewritten(regraft, tmp_path, original).graph.value_info) == {"p": [1, 1, None]}


def test_what_only_rewriting_shows_to_be_stale_is_corrected(regraft, tmp_path):
    original = parse(
        """(float[6] x) => (float[A, B] y) <float[2] t = {3, 2}, float[2, 3] r> {
            u = Abs(t) s = Cast<to = 7>(u) r = Reshape(x, s) y = Neg(r) }"""
    )
    model = rewritten(regraft, tmp_path, original)
    assert shapes_of(model.graph.value_info) == {"r": [3, 2]}
    assert_stands_in(original, model, {"x": counting(6)})


def test_a_branch_does_not_keep_a_stale_shape_of_an_outer_value(regraft, tmp_path):
    original = parse(
        """(float[N, 2] x, bool c) => (float[N, 2] y) { a = Relu(x)
            y = If<then_branch = t () => (float[N, 2] u) <float[1, 2] a> { u = Sin(a) },
                   else_branch = e () => (float[N, 2] v) { v = Cos(a) }>(c) }"""
    )
    model = rewritten(regraft, tmp_path, original)
    assert not [info for node in model.graph.node for branch in node.attribute for info in branch.g.value_info]


def test_a_second_declaration_is_not_written_if_it_is_stale(regraft, tmp_path):
    original = parse(
        """(float[N, 2] x) => (float[N, 2] y) <float[1, 2] x, float[N, 2] a, float[1, 2] a> { a = Sin(x) y = Cos(a) }"""
    )
    assert list(rewritten(regraft, tmp_path, original).graph.value_info) == [original.graph.value_info[1]]


def test_a_changed_model_loses_the_shapes_that_cannot_be_checked(regraft, tmp_path):
    original = parse(
        """(float[N, 2] x) => (float[N, 2] r) <float[N, 2] a, float[1, 2] g> {
            i = Identity(x) a = Relu(i) g = com.microsoft.SampleOp(a) r = Neg(g) }"""
    )
    model = rewritten(regraft, tmp_path, original)
    assert shapes_of(model.graph.value_info) == {"a": ["N", 2]}
    assert model.graph.value_info[1].type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    assert "g" in shapes_of(rewritten(regraft, tmp_path, original, "--trust-shapes").graph.value_info)


@pytest.mark.parametrize("op", ["Relu", "com.microsoft.Gelu"])
def test_and_a_fixed_size_that_comes_from_an_unnamed_one(regraft, tmp_path, op):
    original = parse(f"(float[?, 2] x) => (float[?, 2] r) <float[1, 2] g> {{ i = Identity(x) g = {op}(i) r = Neg(g) }}")
    (declared,) = rewritten(regraft, tmp_path, original).graph.value_info
    assert [dim.HasField("dim_value") for dim in declared.type.tensor_type.shape.dim] == [False, True]


def test_an_unchanged_model_keeps_the_shapes_that_cannot_be_checked(regraft, tmp_path):
    original = parse("(float[N, 2] x) => (float[N, 2] r) <float[N, 2] g> { g = com.microsoft.SampleOp(x) r = Neg(g) }")
    assert rewritten(regraft, tmp_path, original) == original
    assert not shapes_of(rewritten(regraft, tmp_path, original, "--discard-shapes", "all").graph.value_info)


def test_inferred_outputs_are_written_with_the_names_of_the_inputs(regraft, tmp_path):
    regraft("run", "-e", "use onnx", "-e", "Add(x: f32[N, 2], y: f32[N, 2])", "-o", tmp_path / "out.onnx")
    assert list(shapes_of(onnx.load(tmp_path / "out.onnx").graph.output).values()) == [["N", 2]]


def test_an_output_that_follows_from_a_scalar_is_written_with_a_shape(regraft, tmp_path):
    regraft("run", "-e", "use onnx", "-e", "Mul(x: f32[N, 2], s: f32[])", "-o", tmp_path / "out.onnx")
    assert list(shapes_of(onnx.load(tmp_path / "out.onnx").graph.output).values()) == [["N", 2]]


def test_axes_of_one_name_can_be_given_different_sizes(regraft, tmp_path):
    original = parse("(float[B, S, S] x, float[B] y) => (float[B, S, S] r, float[B] s) { r = Neg(x) s = Neg(y) }")
    model = rewritten(regraft, tmp_path, original, "--input-shape", "x=1,2,3")
    assert shapes_of(model.graph.input) == {"x": [1, 2, 3], "y": [1]}
