"""`--verify` on integers: the ends of their types, all inputs where they are few, poison, and facts."""

import pytest

OPS = """type t = u3 | u6 | u8 | u32 | u33 | u64 | i8 | i64
op Add(a: t, b: t) -> t = a + b
op Mul(a: t, b: t) -> t = a * b
op And(a: t, b: t) -> t = bit_and(a, b)
op Or(a: t, b: t) -> t = bit_or(a, b)
op Div(a: t, b: t) -> t = if not known(b) or b == 0 then undefined else a / b
op Shl(a: t, n: t) -> t = if n >= 0 and n < bits(t) then shl(a, n) else poison
op Rotl(a: t, n: t) -> t = rotate_left(bits(t), a, n)
op Less(a: t, b: t) -> bool = a < b
op Eq(a: t, b: t) -> bool = a == b
op Both(a: bool, b: bool) -> bool = if a == b then a else false
op Then(a: bool, b: bool) -> bool = if a then b else false
op Low(a) = wrap(8, a)
op Rare(a: t, b: t) -> bool = a == 37 and b == 53
op Highest(a: t, b: t, c: t) -> bool = min(a, min(b, c)) == mask(bits(t))
"""
ZEROS = """analysis zeros(v: t, clear: t): bit_and(v, clear) == 0 {{
    case Shl(_, const n) => mask({})
    case Or(a, b) => bit_and(zeros(a), zeros(b))
    case _ => 0
}}
rule r: And(x, const c) if bit_or(zeros(x), c) == mask(bits(x)) => x
""".format


@pytest.mark.parametrize(
    ("dtype", "largest"),
    [
        ("u3", 7),
        ("u8", 255),
        ("i8", 127),
        ("u32", 2**32 - 1),
        ("u33", 2**33 - 1),
        ("i64", 2**63 - 1),
        ("u64", 2**64 - 1),
    ],
)
def test_the_largest_of_each_type(verify, dtype, largest):
    report = verify(OPS + "rule r: Less(x, Add(x, 1)) => true", f"Less(x: {dtype}, Add(x, 1))", code=1)
    assert f"x = {largest}\n" in report


@pytest.mark.parametrize(
    ("rule", "term", "shown"),
    [
        ("Eq(Mul(x, 3), 7) => false", "Eq(Mul(x: u8, 3), 7)", "x = 173"),
        ("Rare(x, y) => false", "Rare(x: u6, y)", "y = 53"),
        ("Highest(x, y, z) => false", "Highest(x: u64, y, z)", f"z = {2**64 - 1}"),
        ("Eq(Rotl(x, 21), 1) => false", "Eq(Rotl(x: u64, 21), 1)", f"x = {2**43}"),
        ("Low(x) => x", "Low(x: u32)", "was"),
        ("Rotl(0, n) => Shl(0, n)", "Rotl(0, n: u8)", "is now  poison"),
        ("Eq(x, x) => Eq(Div(0, x), 0)", "Eq(x: u32, x)", "is now  undefined, at the new Div"),
        ("Shl(x, 8) => Div(x, 0)", "Shl(x: u8, 8)", "was     poison"),
        ("Then(a, b) => Both(a, b)", "Then(a, b)", "b = poison"),
    ],
)
def test_wrong(verify, rule, term, shown):
    assert shown in verify(f"{OPS}rule r: {rule}", term, code=1)


@pytest.mark.parametrize(
    ("rule", "term"),
    [
        ("Div(x, x) => 1", "Div(x: u8, x)"),
        ("Shl(0, n) => 0", "Shl(0, n: u64)"),
        ("Shl(x, 8) => 5", "Shl(x: u8, 8)"),
        ("Mul(x, Shl(1, n)) => Shl(x, n)", "Mul(x: u32, Shl(1, n))"),
        ("Both(a, b) => Then(a, b)", "Both(a, b)"),
        ("And(x, 7) => x", "And(x: u3, 7)"),
    ],
)
def test_a_refinement_is_right(verify, rule, term):
    assert "verified 1 of 1 " in verify(f"{OPS}rule r: {rule}", term)


def test_untyped_meanings_may_say_undefined(verify):
    rules = "op Inverse(a) = if a == 0 then undefined else 1\nop One(a) = 1\n"
    assert "is now  undefined" in verify(rules + "rule r: One(x) => Inverse(x)", "One(x)", code=1)
    assert "verified 1 of 1 " in verify(rules + "rule r: Inverse(x) => One(x)", "Inverse(x)")


def test_a_fact_is_computed_with_what_it_rests_on(verify):
    assert "verified 1 of 1 " in verify(OPS + ZEROS("n"), "And(Or(Shl(x: u8, 4), Shl(y, 5)), 0xF0)")


def test_a_false_claim_is_named(verify):
    report = verify(OPS + ZEROS("n + 1"), "And(Shl(x: u8, 3), 0xF0)", code=1)
    assert "claim   zeros(x) = 15 is false of " in report
    assert "the analysis `zeros`" in report


def test_a_fact_of_a_large_graph_is_not_checked(verify):
    lines = "".join(f"v{i + 1} = Or(v{i}, v{i})\n" for i in range(300))
    text = f"graph g(x: u8) {{ v0 = Shl(x, 4)\n{lines} return And(v300, 0xF0), And(v0, 0xF0) }}"
    report = verify(OPS + ZEROS("n"), text)
    assert "verified 1 of 2 " in report
    assert "a fact about a large graph" in report
