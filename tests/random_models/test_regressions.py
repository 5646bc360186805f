"""Models on which the default pipeline once went wrong, shrunk from those of the generator."""

import numpy as np
import pytest
from onnx import helper
from onnx.parser import parse_model

from . import sizes
from .builder import TOLERANCE, Builder, Case, Value
from .oracle import check_cases

SYMBOLS = dict(zip("NMKL", sizes.DYNAMIC, strict=True))  # an axis without a name is fed as N

# Each with its opset.
MODELS = {
    "one constant is two outputs": (13, "g(float[6] x) => (int64[1] a, int64[1] b) { a = Shape(x)  b = Shape(x) }"),
    "one shape is two outputs": (13, "g(float[N] x) => (int64[1] a, int64[1] b) { a = Shape(x)  b = Shape(x) }"),
    "a rank that only rewriting finds": (
        21,
        """g(float[4, 6] x) => (float[4, 1, 6] y) <int64 six = {6}, int64[2] rows = {-1, 6}> {
            none = SequenceEmpty()
            one = SequenceInsert(none, x)
            whole = ConcatFromSequence<axis=0>(one)
            parts = SplitToSequence<axis=1>(whole, six)
            stack = ConcatFromSequence<axis=1, new_axis=1>(parts)
            flat = Reshape(stack, rows)
            size = Abs(flat)
            sizes = Shape(stack)
            y = Reshape(size, sizes)
        }""",
    ),
    "a size that went through a float": (
        21,
        """g(float[N] x) => (float[N, 2] filled, int64[1] y) <int64[1] two = {2}, int64[1] first = {0}> {
            n = Shape(x)
            real = Cast<to=1>(n)
            whole = Cast<to=7>(real)
            sizes = Concat<axis=0>(whole, two)
            filled = ConstantOfShape(sizes)
            again = Shape(filled)
            item = Gather(again, first)
            y = Neg(item)
        }""",
    ),
    "an old Squeeze needs sorted axes": (
        10,
        "g(float[1, 3, 1] x) => (float[3] y) { y = ReduceSum<axes=[2, 0], keepdims=0>(x) }",
    ),
    "a vaguely declared output holds sizes": (
        21,
        """g(float[N, 1, 2] x, int64[2] given) => (int64[?] one, float[?, ?, ?] y) <int64[2] all = {1, 1}> {
            one = Shape<start=1, end=2>(x)
            kept = Max(all, given)
            sizes = Concat<axis=0>(one, kept)
            y = Resize(x, , , sizes)
        }""",
    ),
    "so does one that was an initializer": (
        21,
        """g(float[N, 1, 2] x, int64[1] given) => (int64[?] one, float[?, ?, ?] y) <int64[1] unit = {1}> {
            one = Shape<start=1, end=2>(x)
            kept = Max(unit, given)
            sizes = Concat<axis=0>(unit, unit, kept)
            y = Resize(x, , , sizes)
        }""",
    ),
    "a value of unknown rank becomes a declared output": (
        13,
        """g(float[1] x, int64[L] given) => (float[1] y) <int64[1] one = {1}> {
            zero = Sub(given, given)
            some = Add(zero, one)
            target = Unique(some)
            t = Reshape(x, target)
            y = Transpose<perm=[0]>(t)
        }""",
    ),
    "three names for one value": (
        13,
        """g(float[2] x) => (float[2] a, float[2] b) <int64[1] two = {2}> {
            a = Identity(x)
            t = Identity(x)
            b = Reshape(t, two)
        }""",
    ),
    "two constant outputs, of which one is read": (
        19,
        """g(int64[3] x) => (int64[?] a, int64[?] y, int64[?] b) {
            a = Shape(x)
            y = Add(x, a)
            b = Transpose(a)
        }""",
    ),
    "a Slice of a whole part with an anonymous axis": (
        13,
        """g(float[2, N] a, float[1, ?] b) => (float[1, N] y) <int64[1] from = {2}, int64[1] to = {3}> {
            c = Concat<axis=0>(a, b)
            y = Slice(c, from, to)
        }""",
    ),
    "an inlined branch gets the symbols of what it reads": (
        13,
        """g(float[N, M] x, bool flag) => (float[?, ?] y) <bool yes = {1}, bool no = {0}, int64[1] flat = {-1}> {
            a = If(yes) <
                then_branch = t() => (float[?, ?] p) { p = LeakyRelu(x) },
                else_branch = e() => (float[?, ?] q) { q = Abs(x) }>
            y = If(flag) <
                then_branch = t() => (float[?, ?] r) { r = Identity(a) },
                else_branch = e() => (float[?, ?] s) {
                    s = If(no) <
                        then_branch = t() => (float[?, ?] u) { u = Identity(a) },
                        else_branch = e() => (float[?, ?] v) {
                            row = Reshape(a, flat)
                            sizes = Abs(row)
                            shape = Shape(a)
                            back = Reshape(sizes, shape)
                            v = Mul(back, back)
                        }>
                }>
        }""",
    ),
    "allowzero beside -1": (
        14,
        """g(float[N, M, 2, L] z) => (float[?, ?, ?] y) <int64[1] rest = {-1}, int64[2] at = {0, 1}> {
            all = Shape(z)
            first = Gather(all, at)
            target = Concat<axis=0>(first, rest)
            y = Reshape<allowzero=1>(z, target)
        }""",
    ),
}


def value_of(info):
    tensor = info.type.tensor_type
    dtype = np.dtype(helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    shape = [dim.dim_value or SYMBOLS[dim.dim_param or "N"] for dim in tensor.shape.dim]
    return Value(info.name, dtype, shape, TOLERANCE.get(dtype, 0))


@pytest.mark.parametrize("name", MODELS)
def test_results_stay(regraft, tmp_path, name):
    opset, text = MODELS[name]
    model = parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {text}')
    b, inputs = Builder(0, opset), [value_of(info) for info in model.graph.input]
    feeds = [{v.name: b.draw(v.dtype, sizes.in_feed(v.shape, i)) for v in inputs} for i in range(sizes.FEEDS)]
    b.spoil(feeds[-1])
    outputs = [value_of(info) for info in model.graph.output]
    for value in outputs:
        value.shape = None
    verdict = check_cases([regraft.path, "run"], {"model": Case(model, dict(enumerate(feeds)), outputs)}, tmp_path)
    assert not verdict.invalid
    assert not verdict.faults
