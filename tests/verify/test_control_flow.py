"""`--verify` on sequences, optionals, nested graphs and local functions."""

import pytest

BRANCHES = "then_branch=graph a() { return Sin(x) }, else_branch=graph b() { return Cos(x) }"
IF = f"graph g(c: bool[], x: f32[N]) {{ return Relu(If(c, {BRANCHES})) }}"
DOUBLING = "body=graph b(i, c, v) { return c, Add(v, v) }"
SUMMING = "num_scan_inputs=1, body=graph b(total, row) { next = Add(total, row)  return next, Identity(next) }"


def scan(settings):
    return f"graph g(x: i32[3, 3]) {{ _, y = Scan(tensor(i32[3], [0, 0, 0]), x, {settings} {SUMMING})  return y }}"


def nested(size):
    inner = f"graph p() {{ return If(Equal(Size(x), {size}), {BRANCHES}) }}"
    outer = f"If(Not(c), then_branch={inner}, else_branch=graph q() {{ return Cos(x) }})"
    return f"graph g(c: bool[], x: f32[N]) {{ return {outer} }}"


# A pattern and a term, with a right result and a wrong one.
CASES = {
    "an item": (
        "SequenceAt(SequenceConstruct(a, b), -1)",
        "Relu(SequenceAt(SequenceConstruct(a: f32[N], b: f32[N]), -1))",
        "b",
        "a",
    ),
    "an insertion": (
        "SequenceInsert(SequenceConstruct(a, b), c, -1)",
        "SequenceInsert(SequenceConstruct(a: f32[2], b: f32[2]), c: f32[2], -1)",
        "SequenceConstruct(a, c, b)",
        "SequenceConstruct(a, b, c)",
    ),
    "an erasure": (
        "SequenceErase(SequenceConstruct(a, b, c))",
        "SequenceErase(SequenceConstruct(a: f32[2], b: f32[2], c: f32[2]))",
        "SequenceConstruct(a, b)",
        "SequenceConstruct(a)",
    ),
    "a sequence that is an input": (
        "SequenceAt(SequenceInsert(s, a), -2)",
        "graph g(s: sequence(f32[2]), a: f32[2]) { return Relu(SequenceAt(SequenceInsert(s, a), -2)) }",
        "SequenceAt(s, -1)",
        "SequenceAt(s, 0)",
    ),
    "a short last chunk": (
        "SequenceLength(SplitToSequence(x, 2))",
        "Neg(SequenceLength(SplitToSequence(x: f32[5], 2)))",
        "3",
        "2",
    ),
    "items that are stacked": (
        "ConcatFromSequence(SplitToSequence(x, axis=0, keepdims=0), axis=1, new_axis=1)",
        "Relu(ConcatFromSequence(SplitToSequence(x: f32[3, 3], axis=0, keepdims=0), axis=1, new_axis=1))",
        "Transpose(x)",
        "x",
    ),
    "an optional that may be empty": (
        "Not(Not(has @ OptionalHasElement(o)))",
        "graph g(o: optional(f32[2])) { return Not(Not(OptionalHasElement(o))) }",
        "has",
        "true",
    ),
    "a branch": (
        "If(c, then_branch=yes, else_branch=no)",
        IF,
        "Where(c, inline(yes), inline(no))",
        "inline(yes)",
    ),
    "one on too many elements for many samples": (
        "If(c, then_branch=yes, else_branch=no)",
        IF.replace("[N]", "[100000]"),
        "Where(c, inline(yes), inline(no))",
        "inline(no)",
    ),
    "one that is taken at one size": (
        "If(c @ Equal(Size(_), 16), then_branch=yes, else_branch=no)",
        f"graph g(x: f32[N]) {{ return If(Equal(Size(x), 16), {BRANCHES}) }}",
        "Where(c, inline(yes), inline(no))",
        "inline(no)",
    ),
    "one inside another, at a size of one axis": (
        "If(Not(c), then_branch=yes, else_branch=no)",
        nested(17).replace("[N]", "[N, M]"),
        "Where(c, inline(no), inline(yes))",
        "inline(no)",
    ),
    "one that cannot be taken": (
        "If(true, then_branch=yes, else_branch=no)",
        f"graph g(x: f32[N]) {{ return Relu(If(true, {BRANCHES})) }}",
        "inline(yes)",
        "inline(no)",
    ),
    "the rounds of a Loop": (
        "Loop(3, true, x, ..)",
        f"graph g(x: f32[N]) {{ return Loop(3, true, x, {DOUBLING}) }}",
        "Mul(x, 8)",
        "Mul(x, 4)",
    ),
    "a count that may be 0": (
        "Loop(n, true, x, ..)",
        "graph g(n: i64[], x: f32[N]) { return Loop(n, true, x, body=graph b(i, c, v) { return c, Abs(v) }) }",
        "Where(Greater(n, 0), Abs(x), x)",
        "Abs(x)",
    ),
    "a Loop that its body ends": (
        "Loop(9, true, x, ..)",
        "graph g(x: f32[N]) { return Loop(9, true, x, body=graph b(i, c, v) { return Less(i, 1), Add(v, v) }) }",
        "Mul(x, 4)",
        "Mul(x, 512)",
    ),
    "a Scan": ("Scan(_, x, ..).1", scan(""), "CumSum(x, 0)", "CumSum(x, 1)"),
    "one that goes backward along columns": (
        "Scan(_, x, ..).1",
        scan("scan_input_axes=[1], scan_output_axes=[-1], scan_input_directions=[1], scan_output_directions=[1],"),
        "CumSum(x, 1, reverse=1)",
        "CumSum(x, 1)",
    ),
    "a SequenceMap": (
        "SequenceMap(SequenceConstruct(a, b), k, ..)",
        """graph g(a: f32[2], b: f32[2], k: f32[2]) {
            return SequenceMap(SequenceConstruct(a, b), k, body=graph m(v, w) { return Sub(v, w) })
        }""",
        "SequenceConstruct(Sub(a, k), Sub(b, k))",
        "SequenceConstruct(Sub(a, k), Sub(k, b))",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_right_result_passes_and_the_wrong_one_is_found(verify, name):
    pattern, term, right, wrong = CASES[name]
    assert verify(f"use onnx\nrule mine: {pattern} => {right}", term) == "verified 1 of 1 rewrite\n"
    assert "the rule `mine` changes a result" in verify(f"use onnx\nrule mine: {pattern} => {wrong}", term, code=1)


def test_the_counterexample_names_the_item(verify):
    pattern, term, _, wrong = CASES["an insertion"]
    assert ", in item 1\n" in verify(f"use onnx\nrule mine: {pattern} => {wrong}", term, code=1)
    pattern, term, _, wrong = CASES["an erasure"]
    said = verify(f"use onnx\nrule mine: {pattern} => {wrong}", term, code=1)
    assert "  was     a sequence of 2\n" in said and "  is now  a sequence of 1\n" in said


FUNCTIONS = """use onnx
use local 1
graph g(x: f32[N]) { return local::Twice(x, by=0.125) }
graph local::Leak(x, slope=0.5) { return LeakyRelu(x, alpha=$slope) }
graph local::Twice(x, by=0.25) { return local::Leak(local::Leak(x, slope=$by)) }
"""


def test_a_call_is_computed_with_its_parameters(verify):
    assert verify("use onnx\npipeline default { inline_functions }", FUNCTIONS).startswith("verified ")
    rules = "use onnx\nrule mine: $f(x, by=0.125) => LeakyRelu(x, alpha={})".format
    assert verify(rules(0.0625), FUNCTIONS) == "verified 1 of 1 rewrite\n"
    assert "the rule `mine` changes a result" in verify(rules(0.125), FUNCTIONS, code=1)


@pytest.mark.parametrize(
    ("pattern", "term", "reason"),
    [
        (
            "Loop(_, _, x, ..)",
            f"graph g(x: f32[N]) {{ return Relu(Loop(1000000000, true, x, {DOUBLING})) }}",
            "it takes too long to compute",
        ),
        (
            "If(_, then_branch=yes, ..) let x = inline(yes)",
            IF.replace("Cos(x)", 'Cast(RegexFullMatch("a", pattern="a"), to=f32)'),
            "`RegexFullMatch` has no meaning that regraft can compute",
        ),
        (
            "If(_, then_branch=yes, ..) let x = inline(yes)",
            IF.replace("Cos(x)", "Reshape(x, [1000003])"),
            "a branch could not be computed",
        ),
        (
            "Loop(_, _, x, ..)",
            """graph g(x: f32[1, 256, 56, 56], w: f32[256, 256, 3, 3]) {
                return Relu(Loop(2, true, x, body=graph b(i, c, v) { return c, Conv(v, w, pads=[1, 1, 1, 1]) }))
            }""",
            "it takes too long to compute",
        ),
        (
            "If(Equal(Size(_), _), else_branch=no, ..) let x = inline(no)",
            f"graph g(x: f32[N]) {{ return If(Equal(Size(x), 1000003), {BRANCHES}) }}",
            "no sample input entered a nested graph of `If`",
        ),
        (
            "If(Not(_), else_branch=no, ..) let x = inline(no)",
            nested(1000003),
            "no sample input entered a nested graph of `If`",
        ),
        (
            "Loop(Div(Size(_), _), _, x, ..)",
            f"graph g(x: f32[N]) {{ return Relu(Loop(Div(Size(x), 1000003), true, x, {DOUBLING})) }}",
            "no sample input entered a nested graph of `Loop`",
        ),
        ("If(_, then_branch=yes, ..) let x = inline(yes)", IF.replace("Cos", "RandomNormalLike"), "`If` is impure"),
    ],
)
def test_what_is_computed_only_in_part_is_not_checked(verify, pattern, term, reason):
    said = verify(f"use onnx\nrule mine: {pattern} => x", term, code=1)
    assert f"no rewrite could be verified: for the rule `mine`, {reason}" in said
