"""Types, families and analyses in rule files, beyond the cases in tests/language/."""

import re

import pytest

OPS = """type s, t = u3 | u8 | u32 | u64
op Add(a: t, b: t) -> t commutative = a + b
op And(a: t, b: t) -> t commutative = bit_and(a, b)
op Or(a: t, b: t) -> t commutative = bit_or(a, b)
op Shl(a: t, n: t) -> t = if n < bits(t) then shl(a, n) else poison
op Zext(a: s) -> t if bits(s) < bits(t) = a
op Less(a: t, b: t) -> bool = a < b
op Hide(a: t) -> t = a
"""
ZEROS = """analysis zeros(v: t, clear: t = -1): bit_and(v, clear) == 0 {
    case const c => bit_not(c)
    case And(a, b) => bit_or(zeros(a), zeros(b))
    case Or(a, b) => bit_and(zeros(a), zeros(b))
    case Shl(a, const n) => bit_or(shl(zeros(a), n), mask(n))
    case Loop(_, body=body) => zeros(graph_inputs(body)[0])
    case _ if parent(v) is Loop(first, body=body) and v == graph_inputs(body)[0] =>
        bit_and(zeros(first), zeros(graph_outputs(body)[0]))
    case _ => 0
}
rule idle: And(x, const c) if bit_or(zeros(x), c) == mask(bits(x)) => x
"""
KNOWN = OPS + ZEROS
FAMILY = "rule neutral for F, k in [[Add, 0], [Mul, 1]]: F(x, k) => x\n"


@pytest.fixture
def with_rules(regraft, tmp_path):
    def run(rules, command, *arguments, **options):
        (tmp_path / "my.rules").write_text(rules)
        source = ["my.rules"] if command in ("check", "fmt") else ["-r", "my.rules"]
        return regraft(command, *source, *arguments, cwd=tmp_path, **options)

    return run


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("op F(a: word) -> u8", "declare it, as in `type word ="),
        ("type word = u8\nop F(a: wrod) -> u8", "did you mean `word`?"),
        ("op F(a: string) -> u8", "no type of numbers or booleans"),
        ("type t = u8..i16", "no range of integer types"),
        ("type t = u16..u8", "no range of integer types"),
        ("type u3 = u8", "needs another name"),
        ("type t = u8\ntype t = u16", "declared twice"),
        ("type s, t = u8\nop F(a: s) -> t if bits(s) < bits(t)", "holds for no types"),
        ("type a, b, c = u1..u64\nop F(x: a, y: b) -> c", "choices of types"),
        ("use strict\nop Neg(a)\nrule r: Neg(Ngg(x)) => x", "did you mean `Neg`?"),
        ("use strict\nop Neg(a)\nrule r: Neg(x) => Other(x)", "`Other`"),
        ("use strict\nop Neg(a)\nrule r for F in [Neg, Ngg]: F(F(x)) => x", "did you mean `Neg`?"),
        ("rule r for F in 3: F(x) => x", "no table"),
        ("rule r for F in []: F(x) => x", "no table"),
        ("rule r for F, k in [[A, 0], [B]]: F(x, k) => x", "a list of 2 items"),
        ("rule r for F in [1]: F(x) => x", "no operator or function"),
        ("rule r for F in [A, A]: F(x) => x", "r_A"),
        ("rule r for n in range(5000): F(n) => n", "more than 4096 members"),
        ("analysis a() { case _ => 0 }", "names a value"),
        ("analysis a(v) { case _ => uses(v) }", "cannot depend on this"),
        ("analysis a(v) { case F(x) => y }", "unbound variable `y`"),
        ("type s, t = u8 | u16\nanalysis a(v: t, f: s) { case _ => 0 }", "fixed, or that of its value"),
    ],
)
def test_mistake(with_rules, text, message):
    assert message in with_rules(text, "check", code=1).stderr


def test_a_near_miss_is_a_warning_without_strict(with_rules):
    done = with_rules("op Add32(a, b)\nop Neg32(a)\nrule r: Add32(x, Ng32(y)) => Other(x, y)", "check")
    assert re.search(r"warning: .*`Ng32`", done.stderr)
    assert "did you mean `Neg32`?" in done.stderr
    assert "`Other`" not in done.stderr


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("Add(x: u8, y: u32)", "`Add` cannot take (u8, u32)"),
        ("Add(x: i8, 1)", "`Add` cannot take (i8"),
        ("Add(x: u8[2], 1)", "`Add` cannot take (u8[2]"),
        ("Add(x: u8, 256)", "does not fit in u8"),
        ("Add(x: u3, 8)", "does not fit in u3"),
        ("Add(x: u8, 1.5)", "does not fit in u8"),
        ("Zext(x: u32, to=u8)", "cannot take (u32) and give u8"),
        ("Zext(x: u8, to=3)", "`to` takes a dtype"),
        ("Add(Less(x: u8, 1), 1)", "`Add` cannot take (bool"),
    ],
)
def test_a_graph_of_the_wrong_types(with_rules, term, message):
    assert message in with_rules(OPS, "show", "-e", term, code=1).stderr


def test_a_result_of_another_type_is_refused(with_rules):
    assert "Zext" in with_rules(OPS + "rule r: Zext(x) => x", "run", "-e", "Zext(x: u8, to=u32)").stdout


@pytest.mark.parametrize(
    "body",
    [
        "Add(x, 255)",
        "Add(1: u8, 2)",
        "Less(1: u3, 2)",
        "Add(y, 18446744073709551615)",
        "Zext(x, to=u32)",
        "Zext(3: u3, to=u8)",
        "Add(Zext(x), y)",
        "Add(z, 1)",
        "7: u3",
    ],
)
def test_typed_text_reads_back(with_rules, body):
    text = f"graph g(x: u8, y: u64, z) {{ return Other({body}) }}"
    printed = with_rules(OPS, "show", "-e", text).stdout
    assert with_rules(OPS, "show", "-e", printed).stdout == printed
    typed = with_rules(OPS, "show", "-e", text, "--types").stdout
    assert with_rules(OPS, "show", "-e", printed, "--types").stdout == typed
    assert with_rules(OPS, "show", "-e", typed, "--types").stdout == typed


def test_formatting_keeps_the_words_and_settles(with_rules, tmp_path):
    text = "use   strict\nop Loop(a,body=none)\nop Mul(a:t,b:t?)->t\n" + KNOWN.replace(": ", ":") + FAMILY
    with_rules(text, "fmt")
    formatted = (tmp_path / "my.rules").read_text()
    assert "".join(formatted.split()) == "".join(text.split())
    assert re.search(r"op Mul\(a: t, b: t\?\) +-> t\n", formatted)
    assert "\n    case const c " in formatted
    with_rules(formatted, "fmt", "--check")


def test_members_are_counted_by_name(with_rules):
    done = with_rules(FAMILY, "run", "-e", "Mul(Add(Add(x, 0), 0), 1)", "--status")
    assert re.search(r"neutral_Add +2\b", done.stderr)
    assert re.search(r"neutral_Mul +1\b", done.stderr)


@pytest.mark.parametrize(("name", "result"), [("neutral_Add", "Add(x, 0)"), ("neutral", "Mul(Add(x, 0), 1)")])
@pytest.mark.parametrize("rules", [FAMILY, f"pass p {{ {FAMILY} }}", FAMILY + "pass p { neutral }"])
def test_a_member_or_its_family_is_disabled(with_rules, rules, name, result):
    assert with_rules(rules, "run", "-e", "Mul(Add(x, 0), 1)", "--disable", name).stdout == result + "\n"


@pytest.mark.parametrize("flags", [[], ["--order", "rule-first"], ["--walk", "backward"]])
def test_facts_follow_a_rewrite_far_below(with_rules, flags):
    term = "And(Or(Or(Or(Or(Hide(Shl(x: u8, 4)), 16), 32), 64), 128), 0xF0)"
    assert "And" in with_rules(KNOWN, "run", "-e", term, *flags).stdout
    assert "And" not in with_rules(KNOWN + "rule show: Hide(x) => x", "run", "-e", term, *flags).stdout


def loop(step):
    body = f"graph(i: u8) {{ return {step} }}"
    return f"graph g(x: u8) {{ last: u8 = Loop(Shl(x, 4), body={body})  return And(last, 0xF0) }}"


@pytest.mark.parametrize(
    ("step", "is_idle"), [("Shl(i, 1)", True), ("Or(i, 16)", True), ("Or(i, 1)", False), ("x", False)]
)
def test_facts_go_round_a_loop(with_rules, step, is_idle):
    assert ("And" not in with_rules(KNOWN, "run", "-e", loop(step), "--verify", code=None).stdout) == is_idle


def test_facts_follow_a_rewrite_inside_a_loop(with_rules):
    assert "And" not in with_rules(KNOWN + "rule show: Hide(x) => x", "run", "-e", loop("Or(Hide(i), 16)")).stdout


def test_a_cycle_that_never_settles_has_no_fact(with_rules):
    rules = """analysis count(v, n=0) {
        case _ if parent(v) is Loop(_, body=body) and v == graph_inputs(body)[0] => count(graph_outputs(body)[0])
        case Next(a) => count(a) + 1
    }"""
    text = "graph g(x) { return Loop(x, body=graph(i) { return Next(i) }) }"
    assert "count" not in with_rules(rules, "show", "-e", text, "--facts").stdout


def test_a_deep_graph_of_shared_values(with_rules):
    depth = 50000
    lines = "".join(f"v{i + 1} = Or(v{i}, v{i})\n" for i in range(depth))
    text = f"graph g(x: u32) {{ v0 = Shl(x, 8)\n{lines} return And(v{depth}, 0xFFFFFF00) }}"
    assert "And" not in with_rules(KNOWN, "run", "-", input=text).stdout


SHIFTED = "graph g(x: u64) { high = Hide(Shl(x, 63))  low = And(x, 3)  both = Or(high, low)  return both }"


def test_show_lists_facts(with_rules):
    lines = with_rules(KNOWN, "show", "-e", SHIFTED, "--facts").stdout.splitlines()
    assert "low: u64[] = And(x, 3)  # zeros = 18446744073709551612 (0xFFFFFFFFFFFFFFFC)" in lines
    assert "both: u64[] = Or(high, low)  # zeros = 0" in lines
    assert "needs a rule file that has an `analysis`" in with_rules(OPS, "show", "-e", "x", "--facts", code=2).stderr


def test_the_debugger_shows_the_facts_of_each_step(with_rules):
    commands = "show both\nstep\nshow both\nback\nshow both\n"
    done = with_rules(KNOWN + "rule show: Hide(x) => x", "debug", "-e", SHIFTED, input=commands)
    assert re.findall(r"fact +zeros = (.*)", done.stdout) == ["0", "9223372036854775804 (0x7FFFFFFFFFFFFFFC)", "0"]


def test_explain_gives_the_fact_that_a_condition_read(with_rules):
    assert re.search(
        r"zeros\(x\).* 3\b", with_rules(KNOWN, "explain", "-e", "And(Shl(x: u8, 2), 0xF0)", "--rule", "idle").stdout
    )


def test_a_question_leaves_the_next_step_its_facts(with_rules):
    rules = "analysis span(v) { case _ => [1, 2] }\nrule r: F(x) let known_span = span(x) => G(known_span[1])"
    done = with_rules(rules, "debug", "-e", "F(x)", input="why r\nmatches\nstep\n")
    assert "known_span = [1, 2]" in done.stdout.partition("(regraft) step")[2]


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("type T = u8 | u16", "lower-case names"),
        ("type w = u8, u16", "u8 | u16"),
        ("type w = u128", "from 1 to 64 bits"),
        ("op N(a: t): t = -a", "follows `->`"),
        ("op N(a: t) => t = -a", "follows `->`"),
        ("op N(a: t) -> t = a & 1", "`bit_and(a, b)`"),
        ("op N(a: t) -> t = a << 1", "`shl(a, n)`"),
        ("rule r: Plus(x: u8, 0) => x", "dtype(x) == u8"),
        ("rule r: Plus(x, const c) if c == bits(t) => x", "`bits(x)`"),
    ],
)
def test_habits_from_other_languages_get_a_hint(regraft, tmp_path, line, hint):
    (tmp_path / "r.rules").write_text(f"type t = u8\nop Plus(a: t, b: t) -> t\n{line}\n")
    assert hint in regraft("check", tmp_path / "r.rules", code=1).stderr


@pytest.mark.parametrize("rest", ["=> G([k for k in [7, 8]])", "let k = 5 => G(k)", "if x is (k @ G(_)) => x"])
def test_a_variable_of_a_family_is_not_bound_again(regraft, tmp_path, rest):
    (tmp_path / "r.rules").write_text(f"rule z for k in [1, 2]: F(x, k) {rest}")
    assert "`k` is a variable of the family" in regraft("check", tmp_path / "r.rules", code=1).stderr


def test_members_for_floats_of_both_signs(regraft, tmp_path):
    (tmp_path / "r.rules").write_text("rule z for k in [-0.5, 0.5]: F(x, k) => x")
    assert "z_minus_0_5" in regraft("run", "-r", tmp_path / "r.rules", "-e", "F(x, -0.5)", "--status").stderr


def test_a_fact_follows_what_a_pattern_has_seen_in_a_nested_graph(regraft, tmp_path):
    (tmp_path / "r.rules").write_text(
        """type t = u8
        op Add(a: t, b: t) -> t = a + b
        op Hide(a: t) -> t
        op Step(a: t) -> t
        analysis step(v: t, n: t) {
            case Loop(_, body=body) if graph_outputs(body)[0] is Add(_, const c) => c
            case _ => 0
        }
        rule use_step: Step(x) if step(x) == 2 => 2
        rule show: Hide(x) => x"""
    )
    text = "graph g(x: u8) { l: u8 = Loop(x, body=graph(i: u8) { return Add(i, Hide(2: u8)) })  return Step(l) }"
    assert "Step" not in regraft("run", "-r", tmp_path / "r.rules", "-e", text).stdout


def test_nested_loops_do_not_multiply_the_rounds(regraft, tmp_path):
    (tmp_path / "r.rules").write_text(
        """type t = u7
        op Add(a: t, b: t) -> t = a + b
        op Zero(a: t) -> t = 0
        analysis most(v: t, m: t = 0) {
            case const c => c
            case Zero(a) => min(most(a), 0)
            case Add(a, b) => min(most(a) + most(b), 127)
            case Loop(_, body=body) => most(graph_inputs(body)[0])
            case _ if parent(v) is Loop(first, body=body) => max(most(first), most(graph_outputs(body)[0]))
            case _ => 127
        }"""
    )
    body = "return Add(i6, 1)"
    for depth in range(6, 1, -1):
        loop = f"v{depth}: u7 = Loop(Zero(i{depth - 1}), body=graph(i{depth}: u7) {{ {body} }})"
        body = f"{loop}  return Add(Add(i{depth - 1}, 1), Zero(v{depth}))"
    shown = regraft("show", "-r", tmp_path / "r.rules", "--facts", "-e", f"graph g(i1: u7) {{ {body} }}").stdout
    assert "127" in shown.partition("Zero")[0]
    assert "i6: u7" in shown
