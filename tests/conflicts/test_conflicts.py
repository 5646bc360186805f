"""`regraft check` and the diagnosis of a run that never ends."""

import json
import re

import pytest
from planted import AMONG_BUILTINS, BYSTANDERS, CLASHES, HARMLESS, LOOPS

CHECK_SAYS = {
    "cycle": r"undo each other|undoes its own work",
    "growth": r"grows? a term without end",
    "shadow": r"is always shadowed by",
    "overlap": r"overlap, and lead to different results$",
    "maybe": r"overlap, and lead to different results if both conditions hold$",
    "never": r"can never (match|fire)",
}
RUN_SAYS = {"cycle": "no fixed point: a cycle", "growth": "no fixed point: the graph keeps growing"}


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@pytest.fixture
def command(regraft, tmp_path):
    """Saves the rules as my.rules, and runs a command on them."""

    def run(name, rules, *arguments, code=0):
        (tmp_path / "my.rules").write_text(rules)
        return regraft(name, "-r", "my.rules", *arguments, code=code, cwd=tmp_path)

    return run


def warnings(done):
    return re.findall(r"^\S+:\d+:\d+: warning: (.*)", done.stderr, re.MULTILINE)


def named(headline):
    return sorted(re.findall(r"`(\w+)`", re.split(r" in the pass| across the passes| if the condition", headline)[0]))


def assert_blamed(done, case):
    headline = next(line for line in done.stderr.splitlines() if "error:" in line)
    assert RUN_SAYS[case.kind] in headline
    assert named(headline.partition("still firing")[2]) == case.culprits.split()


def among_builtins(rules):
    names = " ".join(re.findall(r"rule (\w+):", rules))
    return f'import "onnx.rules"\n{rules}\npass mine {{ simplify {names} }}\npipeline default {{ mine }}\n'


@each(LOOPS + CLASHES)
def test_check_names_exactly_the_culprits(command, case):
    bystanders = "" if case.rules.startswith("use") else BYSTANDERS
    (headline,) = warnings(command("check", bystanders + case.rules, "--strict", code=1))
    assert re.search(CHECK_SAYS[case.kind], headline)
    assert named(headline) == case.culprits.split()


@pytest.mark.parametrize("rules", HARMLESS.values(), ids=HARMLESS)
def test_harmless_rules_raise_no_warning(command, rules):
    assert command("check", rules, "--strict").stderr == ""


@each(LOOPS)
def test_a_run_names_exactly_the_culprits(command, case):
    term = f"Top(Wrap(Count(Succ(Succ(z)))), {case.term})"
    assert_blamed(command("run", BYSTANDERS + case.rules, "-e", term, "--max-rewrites", "500", code=3), case)


@each(AMONG_BUILTINS)
def test_check_finds_a_loop_among_the_built_in_rules(command, case):
    found = warnings(command("check", among_builtins(case.rules)))
    assert [named(line) for line in found if re.search(CHECK_SAYS[case.kind], line)] == [case.culprits.split()]


@each(AMONG_BUILTINS)
def test_a_run_finds_a_loop_among_the_built_in_rules(command, shared, case):
    model = shared / "onnx/models/resnet50.onnx"
    assert_blamed(
        command("run", among_builtins(case.rules), model, "-o", "o.onnx", "--max-rewrites", "300", code=3), case
    )


def test_a_built_in_rule_shadows_and_overlaps(command):
    rules = "rule a: Not(Not(x)) => Identity(x)\nrule b: Mul(Sinh(x), y) => Mul(Cosh(x), y)"
    found = warnings(command("check", among_builtins(rules)))
    assert "`a` is always shadowed by `undo_twice` in the pass `mine`" in found
    assert "`times_one` and `b` overlap, and lead to different results" in found
    assert all({"a", "b"} & set(named(line)) for line in found)


def test_a_cycle_is_shown_term_by_term(command):
    rules = "rule lower: Sub(x, y) => Add(x, Neg(y))\nrule raise: Add(x, Neg(y)) => Sub(x, y)"
    said = command("run", rules, "-e", "Abs(Sub(p, q))", code=3).stderr
    assert "           Sub(p, q)\n    lower  Add(p, Neg(q))\n    raise  Sub(p, q)\n" in said
    assert re.findall(r"my.rules:(\d):6: note", said) == ["1", "2"]


def test_the_shorter_of_two_cycles_is_shown(command):
    rules = "rule a: F(x) => G(x)\nrule b: G(x) => H(x)\nrule c: H(x) => F(x)\nrule d: P(x, y) => P(y, x)"
    done = command("run", rules, "-e", "T(F(x), P(x, y))", "--order", "rule-first", "--max-rewrites", "99", code=3)
    assert "still firing: `d`\n" in done.stderr


def test_a_limit_that_is_only_too_small_is_told_apart(command):
    arguments = ["run", BYSTANDERS, "-e", "Count(" + "Succ(" * 20 + "z" + ")" * 21, "--max-rewrites"]
    said = command(*arguments, "5", code=3).stderr
    assert "nothing loops" in said
    assert "--max-rewrites 20\n" in said
    command(*arguments, "20")


def test_a_counter_is_neither_cycle_nor_growth(command):
    said = command("run", "rule a: F(const n) => F(n + 1)", "-e", "F(0)", "--max-rewrites", "50", code=3).stderr
    assert "a term keeps changing" in said


@pytest.mark.parametrize("order", ["node-first", "rule-first"])
def test_a_cycle_is_given_up_long_before_the_limit(command, tmp_path, order):
    rules = "use onnx\nrule a: Relu(x) => Max(x, 0)\nrule b: Max(x, 0) => Relu(x)\nrule c: Neg(Neg(x)) => x"
    term = "Add(Relu(Neg(Neg(x: f32[N, 2]))), Relu(y))"
    done = command("run", rules, "-e", term, "--order", order, "--report", "report.json", code=3)
    assert "a cycle in the pass `my`; still firing: `a`, `b`\n" in done.stderr
    assert json.loads((tmp_path / "report.json").read_text())["files"][0]["rewrites"] < 10_000


def test_a_term_may_come_back_in_a_run_that_ends(command):
    rules = """
        rule stop: Top(_, Left(0)) => Done
        rule there: F(x) => G(x)
        rule back: G(x) => F(x)
        rule tick: Left(const n) => Right(n - 1) if n > 0
        rule tock: Right(const n) => Left(n)
    """
    assert command("run", rules, "-e", "Top(F(x), Left(9000))", "--order", "rule-first").stdout == "Done\n"


def test_rules_in_no_fixed_order_are_named_without_bystanders(command):
    rules = """
        fn next(n) = wrap(32, n * 1664525 + 1013904223)
        rule neg_neg: Neg(Neg(x)) => x
        rule low: F(const n, _) => F(next(n), Neg(Neg(Z))) if n < 0x80000000
        rule high: F(const n, _) => F(next(n), Z)
    """
    done = command("run", rules, "-e", "F(1, Z)", "--max-rewrites", "2000", code=3)
    assert "has not settled after 2000 rewrites; still firing: `low`, `high`\n" in done.stderr


@pytest.mark.parametrize("name", ["bisect", "debug"])
def test_other_commands_show_the_cycle_too(regraft, tmp_path, name):
    (tmp_path / "my.rules").write_text("rule a: F(x, y) => F(y, x)")
    arguments = [name, "-r", "my.rules", "-e", "F(p, q)", "--max-rewrites", "50"]
    if name == "bisect":
        done = regraft(*arguments, "--check", "false {}", code=1, cwd=tmp_path)
    else:
        done = regraft(*arguments, input="continue\n", code=3, cwd=tmp_path)
    assert "note: the cycle:" in done.stderr


def test_the_example_of_a_shadow_is_one_that_the_rule_wants(command):
    rules = "rule a: F(const n) => Z if n >= 32\nrule b: F(const n) => S if n > 64"
    assert int(re.search(r"for example in F\((\d+)\)", command("check", rules).stderr)[1]) > 64


@pytest.mark.parametrize(
    ("wide", "verdict"),
    [
        ("n in [1, 2]", "always shadowed"),
        ("n == 1 or n > 1 and n < 5", "always shadowed"),
        ("n in [1, 3]", None),
        ("n == 1 or n > 1 and n < 2", None),
    ],
)
def test_a_condition_with_a_choice_shadows_one_of_its_cases(command, wide, verdict):
    found = warnings(command("check", f"rule a: F(const n) => Z if {wide}\nrule b: F(const n) => S if n == 2"))
    assert [verdict in line for line in found] == ([True] if verdict else [])


@pytest.mark.parametrize(
    ("rules", "culprits"),
    [
        ("rule a: F(1, _) => F(2, Neg(Neg(Z)))\nrule b: F(2, y) => F(1, Z)", "`a`, `b`"),
        ("rule a: F(const n, _) => F(n + 1, Neg(Neg(Z)))", "`a`"),
        ("rule a: F(1, y) => F(1, Neg(Neg(y)))", "`neg_neg`, `a`"),
    ],
)
def test_a_rule_that_tidies_up_is_named_only_if_the_loop_needs_it(command, rules, culprits):
    rules = "rule neg_neg: Neg(Neg(x)) => x\n" + rules
    said = command("run", rules, "-e", "F(1, Z)", "--max-rewrites", "200", code=3).stderr
    assert f"still firing: {culprits}\n" in said


def test_a_rule_casts_no_shadow_where_it_would_change_nothing(command):
    rules = "rule a: F(x) => F(Z)\nrule b: G(F(x)) => x"
    assert command("run", rules, "-e", "G(F(p))").stdout == "Z\n"
    assert "shadowed" not in command("check", rules).stderr


RIVALS = "rule a: F(Z, y) => L\nrule b: F(x, Z) => R\nrule c: G(Z, y) => y\nrule d: G(x, Z) => x\n"


@pytest.mark.parametrize("order", ["node-first", "rule-first"])
def test_pairs_that_competed_on_a_graph(command, order):
    done = command("check", RIVALS, "-e", "T(F(Z, Z), G(Z, Z), F(Z, p))", "--order", order)
    assert done.stdout.splitlines() == [
        "-e: 2 pairs of rules competed",
        "  a beat b at 1 node; the other order ends in another graph of as many nodes",
        "  c beat d at 1 node; the other order ends in the same graph",
    ]
    assert [named(line) for line in warnings(done) if "compete" in line] == [["a", "b"]]


def test_an_intended_pair_is_listed_without_a_warning(command):
    done = command("check", RIVALS + 'intended a, b: "left first"', "-e", "F(Z, Z)", "--strict")
    assert "(intended: left first)" in done.stdout


def test_a_planted_rival_on_a_shared_model(command, shared):
    rules = "rule a: Relu(c @ Conv(_, _, _, ..)) => Softplus(c)\nrule b: Relu(x) => Abs(x)"
    text = among_builtins(rules).replace("{ mine }", "{ simplify mine }")
    done = command("check", text, shared / "onnx/models/resnet50.onnx")
    assert re.search(r"  a beat b at \d\d nodes; the other order ends in another graph", done.stdout)
    assert [named(line) for line in warnings(done) if "compete" in line] == [["a", "b"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('intended a, bb: "why"', "there is no rule `bb`"),
        ('intended a, b: ""', "the reason is empty"),
        ('intended a: "why"', "marks a pair"),
        ('test "t"(pass=nope): F(x) => x', "nope"),
        ('test "t"(loud=true): F(x) => x', "there is no option `loud`"),
    ],
)
def test_mistakes_in_marks_and_test_settings(command, text, message):
    assert message in command("check", "rule a: F(intended) => intended\nrule b: G(x) => x\n" + text, code=1).stderr


@pytest.mark.repetitive
@pytest.mark.slow
def test_every_shipped_file_is_clean(regraft, root):
    assert regraft("check", "--strict", root / "rules").stderr == ""
