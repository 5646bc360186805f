"""The built-in set `arith` on random expressions. Its single rewrites are tested in its rule files."""

import math

import onnx
import pytest

from random_models import sizes
from random_models.builder import F32, F64, I32, I64, Builder
from random_models.oracle import check_cases

ROWS, COLUMNS = 6, 5


def leaf(b, dtype, rows):
    if b.chance(0.3):
        return b.constant(b.numbers.choice([1, 1, 2, -1, 3, -4], b.pick([], [], [COLUMNS])), dtype)
    return b.input(dtype, b.pick([], [COLUMNS], [COLUMNS], [rows, 1], [rows, COLUMNS], [rows, COLUMNS]))


def away_from_zero(b, x):
    """Near zero, a quotient or a power would amplify rounding without bound."""
    return b.apply("Add", b.apply("Abs", x), 1)


def expression(b, dtype, rows, depth):
    if not depth or b.chance(0.1):
        shared = [value for value in b.scope.values if value.rank]
        return b.among(shared) if shared and b.chance(0.1) else leaf(b, dtype, rows)
    x = expression(b, dtype, rows, depth - 1)
    op = b.pick("Add", "Add", "Sub", "Sub", "Mul", "Mul", "Div", "Neg", *["Pow", "Reciprocal"] * x.is_float)
    if op == "Neg":
        return b.apply(op, x)
    if op == "Reciprocal":
        return b.apply(op, b.apply("Neg", away_from_zero(b, x)))
    if op == "Pow":
        x = b.apply("Tanh", x)
        whole = [b.pick(1, 2, 3) for _ in range(2)]
        any_kind = [b.pick(2, -1, -1, -2, 0.5, -0.5, 1.5, leaf(b, dtype, rows)), b.pick(0, 2, -1, -1, 0.5)]
        x, exponents = b.pick((x, whole), (x, [2, 1.5]), (away_from_zero(b, x), any_kind))
        for exponent in exponents[: b.between(1, 2)]:
            x = b.apply(op, x, exponent)
        return x
    y = expression(b, dtype, rows, depth - 1)
    return b.apply(op, x, b.pick(away_from_zero(b, y), 4, -3) if op == "Div" else y)


def tree(b, op, leaves):
    if len(leaves) == 1:
        return leaves[0]
    cut = b.between(1, len(leaves) - 1)
    return b.apply(op, tree(b, op, leaves[:cut]), tree(b, op, leaves[cut:]))


def scaled_sum(b, dtype, rows):
    terms = [tree(b, "Mul", [leaf(b, dtype, rows) for _ in range(b.between(1, 3))]) for _ in range(b.between(2, 3))]
    terms = [b.apply("Neg", term) if b.chance(0.2) else term for term in terms]
    return b.apply("Mul", tree(b, "Add", terms), leaf(b, dtype, rows))


def case(seed, build, rows, takes_nan):
    b = Builder(seed, 11 + seed % 11)
    b.takes_nan = takes_nan
    result = b.apply("Identity", build(b, b.pick(F32, F32, F64, I32, I64), rows))
    return b.finish([value for value in b.scope.values if value is result or b.chance(0.03)])


@pytest.mark.parametrize("fast_math", [False, True])
@pytest.mark.slow
def test_values_stay(regraft, tmp_path, fast_math):
    """Without fast_math, so do NaN and infinities."""
    builders = [lambda *arguments: expression(*arguments, 3)] * 3 + [scaled_sum]
    cases = {str(n): case(n, builders[n % 4], [ROWS, sizes.DYNAMIC[0]][n % 3 == 0], not fast_math) for n in range(300)}
    command = [regraft.path, "run", "-r", "arith", "--set", f"fast_math={str(fast_math).lower()}"]
    verdict = check_cases(command, cases, tmp_path, settles=False)
    assert not verdict.invalid
    assert not verdict.faults
    expected = {"sub_to_add", "div_constant", "raise_addend", "distribute", "merge_powers", "add_negation"}
    assert expected <= set(verdict.fired)


def elements_computed(file):
    model = onnx.load(file)
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    del model.graph.value_info[:]
    graph = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph
    shapes = {value.name: value.type.tensor_type.shape for value in [*graph.value_info, *graph.output]}
    computed = [node.output[0] for node in graph.node if node.op_type != "Constant"]
    return sum(math.prod(dim.dim_value for dim in shapes[name].dim) for name in computed)


def test_distributing_computes_fewer_elements(regraft, tmp_path):
    cases = {str(seed): case(seed, scaled_sum, ROWS, False) for seed in range(200)}
    command = [regraft.path, "run", "-r", "arith", "--pipeline", "mul_distribute", "--set", "fast_math=true"]
    verdict = check_cases([*command, "--trust-shapes"], cases, tmp_path)  # many of the factors are scalar inputs
    assert not verdict.invalid
    assert not verdict.faults
    pairs = [(file, tmp_path / "out" / file.name) for file in (tmp_path / "in").iterdir()]
    changed = [(before, after) for before, after in pairs if onnx.load(before) != onnx.load(after)]
    assert len(changed) >= 40
    for before, after in changed:
        assert elements_computed(after) < elements_computed(before), before.name
