"""`regraft prove`: its verdicts, its counterexamples and its solver."""

import os
import re
import shutil
import subprocess

import pytest

WORDS = """
type s, t = u8 | u16 | u64
op Add(a: t, b: t) -> t commutative = a + b
op Sub(a: t, b: t) -> t = a - b
op Mul(a: t, b: t) -> t = a * b
op And(a: t, b: t) -> t commutative = bit_and(a, b)
op Or(a: t, b: t) -> t = bit_or(a, b)
op Div(a: t, b: t) -> t = if known(b) and b != 0 then a / b else undefined
op Shl(a: t, n: t) -> t = if n < bits(t) then shl(a, n) else poison
op Zext(a: s) -> t if bits(s) < bits(t) = a
op Less(a: t, b: t) -> bool = a < b
op Select(c: bool, a: t, b: t) -> t = if c then a else b
op Twice(a: t) -> t = Add(a, a)
op Plus(a: t, by=1) -> t = a + by
op Wrong(a: t, b: t) -> t commutative = a
op Load(a: u64) -> t
"""
FLOATS = """
type t = f16 | f32
op Add(a: t, b: t) -> t = a + b
op Sub(a: t, b: t) -> t = a - b
op Mul(a: t, b: t) -> t = a * b
op Eq(a: t, b: t) -> bool = a == b
"""
ZEROS = """
analysis zeros(v: t, clear: t): bit_and(v, clear) == 0 {
    case const c => bit_not(c)
    case And(a, b) => bit_or(zeros(a), zeros(b))
    CASE
    case _ => 0
}
"""


@pytest.fixture
def prove(regraft, tmp_path):
    def run(text, *flags, **options):
        (tmp_path / "r.rules").write_text(text)
        return regraft("prove", "r.rules", *flags, cwd=tmp_path, **options)

    return run


VERDICTS = [
    (WORDS, "Sub(Add(x, y), y) => x", "proved r: it holds for u8, u16, u64"),
    (WORDS, "Add(x, -1) => Sub(x, 1)", "proved"),
    (
        WORDS,
        "Less(x, Add(x, 1)) => true",
        "for x = 255, Less(x: u8, Add(x, 1: u8)) is false, but the rule makes it true",
    ),
    (WORDS, "And(x, const c) if c == mask(min(bits(x), 32)) => x", ": u64) is"),
    (WORDS, "Div(x, x) => 1", "proved"),
    (WORDS, "Sub(x, x) => Div(0, x)", "but the rule makes it undefined"),
    (WORDS, "Mul(x, 0) => Shl(0, x)", "but the rule makes it poison"),
    (WORDS, "Shl(0, x) => 0", "proved"),
    (WORDS, "Select(true, x, y) => Add(x, And(y, 0))", "y = poison"),
    (WORDS, "Div(x, 0) => x", "proved r: what it replaces is always poison or undefined"),
    (WORDS, "Add(x, const c) if c > c => x", "unknown r: it never fires"),
    (WORDS, "Zext(x) => x", "unknown r: it never fires; its result has another type"),
    (WORDS, "Zext(Zext(x)) => Zext(x)", "proved"),
    (WORDS, "Zext(Add(x, y)) => Add(Zext(x), Zext(y))", "refuted"),
    (WORDS, "Twice(x) => Shl(x, 1)", "proved"),
    (WORDS, "Twice(Add(x, 0), ..rest) => Twice(x, ..rest)", "proved"),
    (WORDS, "Plus(x) => Add(x, 1)", "proved"),
    (WORDS, "Plus(x, ..) => Add(x, 1)", "by=0"),
    (WORDS, "Plus(x, by=n) => Add(x, n)", "proved"),
    (WORDS, "Wrong(x, 0) => x", "Wrong(0: u8, x: u8) is 0"),
    (WORDS, "Add(x, 0) | Mul(x, 1) | Or(x, 1) => x", "Or(x: u8, 1: u8)"),
    (WORDS, "$f(x, 0) if f in [Add, Sub, Or] => x", "proved"),
    (WORDS, "$f(x, 0) if f != And => x", "unsupported"),
    (WORDS, "Sub(x, y) if x == y => 0", "proved"),
    (WORDS, "Sub(x, y) => if y is const c then Add(x, -c) else if y is Sub(0, z) then Add(x, z) else x", "refuted"),
    (WORDS, "Sub(Sub(x, const a), const b) => Sub(x, eval(Add(a, b)))", "proved"),
    (WORDS, "Sub(p @ Add(x, y), y) if single_use(p) => x", "proved"),
    (WORDS, "Sub(p @ Add(x, y), y) if single_use(p) => y", "refuted"),
    (WORDS, "Sub(p @ Add(x, y), y) if uses(p) > 1 => y", "unsupported r: `uses` is not translated"),
    (WORDS, "Add(x, y) => Add(x, normal(y))", "unsupported r: `normal` is not translated"),
    (WORDS, "And(Load(p), 0) => 0", "proved"),
    (WORDS, "Load(p) => 0", "unsupported r: `Load` has no meaning"),
    (WORDS + "fn down(n) = if n == 0 then 0 else down(n - 1)\n", "Mul(0, const c) => down(c)", "unsupported"),
    (FLOATS, "Mul(x, 1) => x", "proved r: it holds for f16, f32"),
    (FLOATS, "Add(x, 0) => x", "for x = -0.0, Add(x: f16, 0.0: f16) is 0.0, but the rule makes it -0.0"),
    (FLOATS, "Add(x, z @ 0) if sign_bit(z) => x", "proved"),
    (WORDS, "Less(x, 0) if not is_signed_integer(x) => false", "proved"),
    ("use onnx\n", "Add(x, const c) if is_integer(c) and c == 0 => x", "proved"),
    (FLOATS, "Sub(x, x) => 0", "is nan"),
    (FLOATS, "Eq(x, x) => true", "for x = nan"),
    (FLOATS, "Sub(Add(x, 1), 1) => x", "refuted"),
    ("op Add(a, b) = a + b\n", "Add(Add(x, const a), const b) => Add(x, a + b)", "proved"),
    ("op Add(a, b) = a + b\n", "Add(x, Add(y, z)) => Add(Add(x, y), z)", "but the rule makes it undefined"),
    ("op Not(a) = not a\n", "Not(Not(x)) => x", "proved r: it holds for inputs of bool"),
    ("op Low(a) = wrap(8, a)\nop Wide(a) = wrap(32, a)\n", "Low(x) => x", "refuted"),
    ("use onnx\n", "Relu(Relu(x)) => Relu(x)", "proved"),
    ("use onnx\n", "Mul(x, 0) => 0", "refuted"),
    ("use onnx\n", "Not(Less(a, b)) => GreaterOrEqual(a, b)", "nan"),
    ("use onnx\n", "Cast(Cast(x, to=f16), to=f32) if dtype(x) == f32 => x", "refuted"),
    ("use onnx\n", "Exp(Log(x)) => x", "unsupported r: `Exp` has no meaning on one element"),
]


@pytest.mark.parametrize(("header", "rule", "expected"), VERDICTS, ids=[rule for _, rule, _ in VERDICTS])
def test_verdict(regraft, prove, tmp_path, header, rule, expected):
    text = f"{header}rule r: {rule}\n"
    is_wrong = not expected.startswith(("proved", "unknown", "unsupported"))
    verdict, *test = prove(text, code=int(is_wrong)).stdout.splitlines()
    assert expected in verdict
    assert len(test) == is_wrong
    if is_wrong:
        (tmp_path / "r.rules").write_text(text + test[0])
        assert 'is wrong here" failed' in regraft("test", tmp_path / "r.rules", code=1).stderr
        (tmp_path / "r.rules").write_text(text.replace(" =>", " if 1 > 2 =>") + test[0])
        assert "1 passed" in regraft("test", tmp_path / "r.rules").stdout


CASTS = "op Trunc(a: s) -> t if bits(s) > bits(t) = a\nop Zero(a: t) -> t = 0\n"
EXTREMES = """
op Low(a: f32, b: f32) -> f32 = min(a, b)
op Pick(c: bool, a: bool, b: bool) -> bool = if c then a else b
op Both(a: bool, b: bool) -> bool = bit_and(a, b)
"""
PLAIN = "use onnx\nanalysis plain(v, p: bool): not p or v == v { case _ => true }\n"
ONNX = "use onnx\n"
PAIR = WORDS + 'op Pair(a, kind="lane")\n'
# The engine can fire each of these where it is wrong, though not on the scalars of known type that are replayed.
WRONG = [
    (ONNX, "Equal(const a, const b) if a != b => false"),
    (ONNX, "And(x, const c) if not (c is false) => x"),
    (ONNX, "Or(x, const c) if uniform(c) != true => x"),
    (ONNX, "Or(x, const c) if not holds(c == true) => x"),
    (ONNX, "Sub(const c, c) if is_float(c) and not is_finite(c) => nan"),
    (ONNX, "Min(x, const c) if dtype(x) == u8 and uniform(c) in [none, 255] => x"),
    (ONNX, "Clip(y @ Cast(Clip(x, min=a), to=t), min=a) if dtype(x) == i32 and t == u8 and a > 0 => y"),
    (ONNX, "Equal(x, x) if not holds(is_float(x)) => Not(Less(x, x))"),
    (ONNX, "Cast(x, to=_) => x"),
    (ONNX, "Add(x, c @ 0) if dtype(x) == f32 => if uniform(c) == none then Neg(x) else Sub(x, Neg(c))"),
    (PLAIN, "Equal(x, x) if plain(x) => true"),
    (WORDS, "Sub(x, y) if y == 0 or self in users(y) => x"),
    (WORDS, "Sub(x, y) if y == 0 or self == users(y)[0] => x"),
    (WORDS, "Sub(x, y) if y == 0 or not holds(value(y) is v) => x"),
    (WORDS, "Twice(p @ Sub(x, x, ..)) => if p is Sub(_, _) then 0 else 1"),
    (
        WORDS + CASTS,
        "Sub(x, const c) if bits(x) == 8 let n = Zext(x)"
        " => if c == 0 then Trunc(Add(n, Zero(Zext(x, to=u16)))) else Trunc(Add(n, Zero(Zext(x, to=u64))))",
    ),
    (WORDS, "Sub(x, y) if y == 0 or not (x is Twice(_)) and x is Twice(_, ..) => x"),
    (ONNX, "Sub(x @ BitShift(_, c @ 1, ..), y) if is_integer(x) => if c is 1 then self else x"),
    (ONNX, "Sub(x, const y) if is_integer(y) and (y is 0 or not (x is Flatten(_)) and x is Flatten(_, axis=0)) => x"),
    (PAIR, "Sub(x, y) if y == 0 or operator(x) == Pair and not (x is Pair(_, ..)) => x"),
    (PAIR, "Sub(Sub(x, c @ 255), y @ Pair(c)) if bits(x) == 8 => if y is Pair(-1) then self else x"),
    (WORDS + "op Slot(n) -> t\n", "Sub(x, Slot(c @ -1)) => if c is -1 then self else x"),
    (PAIR, 'Sub(x, y) if y == 0 or x is Pair(_, kind=k) and k == "lane" and not (x is Pair(_)) => x'),
    (WORDS + "op Convert(a) -> t = a\n", "Convert(-1) => -1"),
    (WORDS + "op Next(a: t, b?) -> t = a + 1\n", "Sub(x, y @ Next(a)) => if y is Next(b, b?) then self else x"),
    (WORDS, "Sub(x, Twice(_, ..rest)) => if rest == none then self else x"),
    (WORDS + "op Keep(a: t) -> t = a + 1\n", "Keep(x, ..rest) => Plus(x, ..rest)"),
    (EXTREMES, "Pick(c, x, false) => Both(c, x)"),
]


@pytest.mark.parametrize(("header", "rule"), WRONG, ids=[rule for _, rule in WRONG])
def test_what_a_proof_cannot_see_is_not_proved(regraft, tmp_path, header, rule):
    (tmp_path / "r.rules").write_text(f"{header}rule r: {rule}\n")
    assert re.search(
        r"(?m)^(refuted|unknown|unsupported) r: (?!it never)",
        regraft("prove", "--strict", tmp_path / "r.rules", code=1).stdout,
    )


def test_a_rule_may_flip_zeros_if_it_says_so(prove):
    assert prove(FLOATS + "rule r(floats=flips_zeros): Add(x, 0) => x").stdout.startswith("proved")
    assert prove(FLOATS + "rule r(floats=regroups): Add(x, 0) => x").stdout.startswith("unsupported")


def test_strict_fails_unless_all_are_proved(prove):
    prove(WORDS + "rule a: Add(x, 0) => x", "--strict")
    done = prove(WORDS + "rule a: Add(x, 0) => x\nrule b: Load(p) => 0", "--strict", code=1)
    assert done.stderr == "1 proved, 0 refuted, 0 unknown, 1 unsupported\n"


def test_each_member_of_a_family_has_a_verdict(prove):
    text = WORDS + "rule zero for F in [Add, Mul, Or]: F(x, 0) => x\nrule other: Sub(x, x) => 0"
    lines = prove(text, "--only", "zero", code=1).stdout
    assert re.findall(r"(?m)^\w+ \w+", lines) == ["proved zero_Add", "refuted zero_Mul", "proved zero_Or"]


def test_options_have_their_settings(prove):
    text = WORDS + "option step = 0\nrule r: Add(x, const c) if c == step => x"
    assert "with step=0" in prove(text).stdout
    assert "(pass=r, step=1)" in prove(text, "--set", "step=1", code=1).stdout


def test_rules_may_assume_a_proved_analysis(prove):
    text = WORDS + ZEROS + "rule r: And(x, const c) if bit_or(zeros(x), c) == mask(bits(x)) => x"
    right = prove(text.replace("CASE", "case Or(a, b) => bit_and(zeros(a), zeros(b))")).stdout
    assert re.findall(r"(?m)^\w+ \w+", right) == ["proved zeros", "proved r"]
    wrong = prove(text.replace("CASE", "case Add(a, b) => bit_and(zeros(a), zeros(b))"), code=1).stdout
    assert wrong.startswith("refuted zeros: Add(1: u8, 1: u8) is 2")
    assert "unknown r: it rests on the analysis `zeros`, which is not proved" in wrong


def test_a_rule_that_misreads_a_fact_is_refuted(prove):
    text = WORDS + ZEROS.replace("CASE", "") + "rule r: And(x, const c) if zeros(x) == c => x"
    assert "refuted r: for x = 1, And(x: u8, 0: u8) is 0" in prove(text, code=1).stdout


def test_a_fact_may_be_a_list(prove):
    text = """
        analysis span(v: t, ends: [t, t]): ends[0] <= v and v <= ends[1] {
            case const c => [c, c]
            case And(a, b) => [0, min(span(a)[1], span(b)[1])]
            case _ => [0, -1]
        }
        rule right: Less(x, y) if span(x)[1] < span(y)[0] => true
        rule wrong: Less(x, y) if span(x)[1] <= span(y)[0] => true
    """
    output = prove(WORDS + text, code=1).stdout
    assert re.findall(r"(?m)^\w+ \w+", output) == ["proved span", "proved right", "refuted wrong"]


@pytest.mark.parametrize(
    ("analysis", "verdict"),
    [
        ("a(v: t, m: [t, t]): v <= m[2] { case _ => [1, 1] }", "unknown a: it never gives a fact"),
        ("a(v: t, m: t): v % m == 0 { case _ => 0 }", "unknown a: it never gives a fact"),
        ("a(v: t, m: [t, t]): v <= m[1] { case _ => 1 }", "unknown a: it never gives a fact"),
        ("a(v: t, m: t): v <= m { case _ => 127 }", "refuted a: for v = 255"),
    ],
)
def test_an_analysis_that_says_nothing_true_is_not_proved(prove, analysis, verdict):
    assert prove(f"{WORDS}analysis {analysis}", code=int(verdict.startswith("refuted"))).stdout.startswith(verdict)


def test_a_fact_cannot_vouch_for_itself(prove):
    text = WORDS + ZEROS.replace("CASE", "case Or(_, _) => zeros(v)")
    assert prove(text).stdout == "unsupported zeros: it asks `zeros` about the value itself\n"


def test_queries_are_kept_and_hold_no_text_of_the_rules(prove, tmp_path):
    prove(WORDS + "rule `../(exit)`: Sub(Add(pop, y), y) => pop", "--smt", "queries")
    queries = sorted((tmp_path / "queries").iterdir())
    assert not any("exit" in query.read_text() or "pop" in query.read_text() for query in queries)
    answers = [subprocess.run(["z3", query], capture_output=True, text=True).stdout for query in queries]
    assert sorted(answers) == ["sat\n"] + ["unsat\n"] * 3  # the rule can fire


def with_solver(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


RULE = WORDS + "rule r: Sub(Add(x, y), y) => x"


def test_without_a_solver_it_says_how_to_get_one(prove, tmp_path):
    assert "apt install z3" in prove(RULE, code=1, env=os.environ | {"PATH": str(tmp_path)}).stderr


def test_bitwuzla_is_preferred(prove, tmp_path):
    environment = with_solver(tmp_path, "bitwuzla", f"tee {tmp_path}/asked | {shutil.which('z3')} -in")
    assert prove(RULE, env=environment).stdout.startswith("proved")
    assert "(check-sat)" in (tmp_path / "asked").read_text()


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("exec sleep 60", "has no answer in 0.05 s for u8"),
        ("exit 1", "has failed for u8: it has ended without an answer"),
        ("echo unknown; exec sleep 60", "has failed for u8: unknown"),
        (
            "while read line; do case $line in *check-sat*) echo sat;; *get-value*) echo '((v #x00))';; esac; done",
            "the engine does not confirm it",
        ),
    ],
)
def test_a_solver_that_fails_proves_and_refutes_nothing(prove, tmp_path, script, reason):
    seconds = "0.05" if "no answer in" in reason else "30"
    output = prove(RULE, "--timeout", seconds, env=with_solver(tmp_path, "bitwuzla", script)).stdout
    assert output.startswith("unknown r: ")
    assert reason in output


@pytest.mark.parametrize("flag", ["--timeout=0", "--timeout=soon", "-j0", "--smt=r.rules"])
def test_wrong_flags(prove, flag):
    assert "error: " in prove(RULE, flag, code=2).stderr


def test_an_attribute_may_be_a_list(prove):
    text = """
        op Skip(a: t, steps=[]) -> t = a + sum(steps)
        rule right: Skip(x, steps=[0] | [0, 0]) => x
        rule wrong: Skip(x, steps=[0] | [0, _]) => x
    """
    output = prove(WORDS + text, code=1).stdout
    assert re.findall(r"(?m)^\w+ \w+", output) == ["proved right", "refuted wrong"]
    assert "Skip(x: u8, steps=[0, " in output


def test_wide_types_can_be_left_out(prove):
    text = WORDS + ZEROS.replace("CASE", "") + "rule r: And(x, const c) if c == mask(min(bits(x), 32)) => x"
    assert prove(text, "--bits", "16").stdout.count("it holds for u8, u16\n") == 2
    assert "refuted r" in prove(text, code=1).stdout


def test_fewer_bits_keep_the_types_that_an_operator_demands(prove):
    text = WORDS + "op Wide(a: u64) -> u64 = a\nrule r: Less(0 | Wide(_), 1) => true\nrule s: Zext(Zext(x)) => Zext(x)"
    lines = prove(text, "--bits", "8", code=1).stdout.splitlines()
    assert lines[0].startswith("refuted r")
    assert lines[-1].endswith("it never fires, within 8 bits")
