"""What `regraft check` puts first, what it only counts, and how it spells its terms."""

import re

import pytest

TYPED = """
type t = u8 | u32
op Add(a: t, b: t) -> t commutative = a + b
op Mul(a: t, b: t) -> t commutative = a * b
op Shl(a: t, n: t) -> t = if n < bits(t) then shl(a, n) else poison
op Div(a: t, b: t) -> t = if b == 0 then undefined else a / b
op Neg(a: t) -> t = -a
"""
UNDEFINED = "rule div_self: Div(x, x) => 1\nrule div_zero: Div(0, x) => 0\n"
WORSE = "rule shift: Mul(x, 2) => Shl(x, 1)\nrule negate: Mul(Neg(x), const c) => Mul(x, -c)\n"
WRONG = "rule zero: Add(x, 0) => x\nrule double: Add(Neg(x), y) => Add(x, y)\n"
MARKED = 'rule a: G(Z, y) => L\nrule b: G(x, Z) => R\nintended a, b: "why"\n'
APART = "rule left: F(Z, y) => L\nrule right: F(x, Z) => R\n"


@pytest.fixture
def check(regraft, tmp_path):
    def run(rules, *arguments, code=0):
        (tmp_path / "my.rules").write_text(rules)
        return regraft("check", "my.rules", *arguments, code=code, cwd=tmp_path)

    return run


def headlines(text):
    return re.findall(r"^my.rules:\d+:\d+: \w+: (.* overlap, .*)", text, re.MULTILINE)


def many(count):
    return "".join(f"rule a{i}: F{i}(Z, y) => L\nrule b{i}: F{i}(x, Z) => R\n" for i in range(count))


def test_the_worst_comes_first(check):
    done = check(TYPED + UNDEFINED + MARKED + APART + WRONG)
    assert headlines(done.stderr) == [
        "`zero` and `double` overlap, and lead to different values",
        "`left` and `right` overlap, and lead to different results",
    ]
    assert headlines(done.stdout) == [
        "`div_self` and `div_zero` overlap, and differ on a term that is poison or undefined"
    ]
    assert "1 with different values, 1 with results that never meet, 1 on undefined terms" in done.stdout
    assert "1 intended" in done.stdout


def test_one_value_in_two_forms_is_a_note_among_typed_operators(check):
    done = check(TYPED + "rule a: Mul(x, 2) => Shl(x, 1) if bits(x) == 32\nrule b: Mul(2, x) => Add(x, x)", "--strict")
    assert headlines(done.stdout) == ["`a` and `b` overlap, and lead to two forms of one value"]
    assert "Mul(2: u32, 2)  =>  Shl(2, 1)  or  Add(2, 2)" in done.stdout


def test_among_untyped_operators_it_is_a_warning(check):
    rules = """
        op Add(a, b) = a + b
        op Mul(a, b) = a * b
        rule a: Mul(Add(1, x), 2) => Add(2, Mul(2, x))
        rule b: Mul(Add(x, 1), 2) => Add(Mul(2, x), 2)
    """
    assert headlines(check(rules, "--strict", code=1).stderr) == [
        "`a` and `b` overlap, and lead to two forms of one value"
    ]


def test_the_worse_rule_wins(check):
    assert headlines(check(TYPED + WORSE, "--strict", code=1).stderr) == [
        "`shift` and `negate` overlap, and the winner leads to the larger result"
    ]


def test_harmless_overlaps_are_counted(check):
    done = check("rule a: Add(Z, y) => y\nrule b: Add(x, Z) => x\nrule c: Neg(Neg(x)) => x", "--strict")
    assert (done.stdout, done.stderr) == ("my.rules: overlaps: 2 harmless\n", "")


def test_nothing_is_cut_off_silently(check):
    done = check(many(150), "--strict", code=1)
    assert len(headlines(done.stderr)) == 10 and len(done.stderr.splitlines()) == 22
    assert "not shown: 140 more; --all lists them" in done.stderr
    assert "150 with results that never meet" in done.stdout
    assert len(headlines(check(many(150), "--all").stderr)) == 150


def test_long_conditions_are_counted_and_tried_on_request(check):
    long = " and ".join(f"n != {100 + i}" for i in range(12))
    rules = f"rule a: F(G(x), const n) => A if {long}\nrule b: G(H(x)) => B"
    assert "1 not examined" in check(rules, "--strict").stdout
    assert len(headlines(check(rules, "--all").stderr)) == 1


def test_a_family_is_reported_once_and_with_its_literals(check):
    rules = "rule a for F, k in [[P, 7], [Q, -1], [R, 0.5]]: F(k, y) => L\nrule b for F in [P, Q, R]: F(x, Z) => M"
    (line,) = headlines(check(rules).stderr)
    assert line.endswith("(and 2 more of the same families)")
    assert re.findall(r" on (.*)", check(rules, "--all").stderr) == ["P(7, Z)", "Q(-1, Z)", "R(0.5, Z)"]


def test_a_rule_overlaps_itself(check):
    said = check("rule twice: F(F(x)) => G(x)").stderr
    assert "on F(F(F(x)))\n    inner first:  F(G(x))\n    outer first:  G(F(x))\n" in said


@pytest.mark.parametrize(
    ("rules", "term"),
    [
        ("rule r: Div(n, const c) if c < 0 => Neg(Div(n, signed(32, -c)))", "Div(n, -2147483648)"),
        ("fn neg(c) = signed(16, -c)\nrule r: Sub(n, const c) if c < 0 => Sub(Neg(n), neg(c))", "Sub(n, -32768)"),
        ("op Neg(a) = signed(8, -a)\nrule r: F(const c) if c < 0 => G(F(eval(Neg(c))))", "F(-128)"),
        ("rule r: F(const c) if shr(c, 15) == 1 => G(F(wrap(16, -c)))", "F(32768)"),
        ("rule a: F(const c) if c < 0 => G(signed(32, -c))\nrule b: G(const c) if c < 0 => F(c)", "F(-2147483648)"),
        (
            "type t = u8 | i64\nop Div(a: t, b: t) -> t\nop Neg(a: t) -> t\n"
            "rule r: Div(n, const c) if c < 0 => Neg(Div(n, -c))",
            "Div(n: i64, -9223372036854775808)",
        ),
    ],
)
def test_a_loop_at_an_end_of_the_integers(check, rules, term):
    assert f"a run on {term} never ends" in check(rules).stderr


@pytest.mark.slow
@pytest.mark.repetitive
def test_the_integer_example_fits_a_screen_and_its_terms_run(regraft, root):
    path = root / "rules/examples/integers.rules"
    assert len(path.read_text().splitlines()) <= 250
    members = regraft("list", path).stdout.partition("pass integers")[2].partition("\npass ")[0]
    assert len(members.splitlines()) > 200
    done = regraft("check", "--strict", path)
    assert done.stderr == "" and len(done.stdout.splitlines()) <= 24
    terms = re.findall(r"^    (.*)  =>  ", done.stdout, re.MULTILINE)
    assert terms
    for term in terms:
        regraft("run", "-r", path, "-e", term)
