"""The term machine against the worklist, which a trace keeps a run on."""

import os
from random import Random

import pytest
from random_programs import random_dense_case, random_graph_text, random_program

pytestmark = pytest.mark.python_bound

CASES = round(60 * float(os.environ.get("REGRAFT_CASES", "1")))
SEED = os.environ.get("REGRAFT_SEED", "0")


@pytest.fixture
def compare(regraft, tmp_path):
    """Runs rules on a graph unwatched, watched and on the worklist. All agree; returns the watched run."""

    def run(rules, graph, *options, to="graph"):
        (tmp_path / "case.rules").write_text(rules)
        (tmp_path / "case.graph").write_text(graph)
        arguments = ["run", "-r", "case.rules", "case.graph", "--to", to, *options]
        plain, watched, worklist = (
            regraft(*arguments, *flags, code=None, cwd=tmp_path)
            for flags in ([], ["--status"], ["--status", "--trace", "run.jsonl"])
        )
        assert plain.returncode == watched.returncode == worklist.returncode, rules + graph
        assert plain.stdout == watched.stdout == worklist.stdout, rules + graph
        if watched.returncode != 3:
            assert watched.stderr == worklist.stderr, rules + graph
        return watched

    return run


@pytest.mark.slow
@pytest.mark.parametrize("oddness", [pytest.param(0, marks=pytest.mark.repetitive), 0.05, 0.2])
def test_random_programs(compare, oddness):
    finished = 0
    for number in range(CASES):
        rng = Random(f"{SEED} {oddness} {number}")
        done = compare(random_program(rng, oddness), random_graph_text(rng, oddness), "--max-rewrites", 2000)
        finished += done.returncode == 0 and " rounds" in done.stderr
    assert finished >= CASES * 0.7


@pytest.mark.slow
@pytest.mark.parametrize("oddness", [0.1, 0.4])
def test_random_expressions(compare, oddness):
    cases = (random_dense_case(Random(f"{SEED} {oddness} {number}"), oddness) for number in range(CASES // 2))
    codes = [compare(rules, graph, "--max-rewrites", 2000).returncode for rules, graph in cases]
    assert codes.count(0) >= len(codes) * 0.7


# Each makes enough garbage for several collections, while something else is live.
LONG_RUNS = {
    "scalars on the stack": (
        "rule end: Up(0) => 0\n"
        "rule next: Up(const n) => Plus(Up(n - 1), n * 3) if n > 0\n"
        "rule plus: Plus(const a, const b) => a + b",
        "Up(20000)",
        "600030000",
    ),
    "a recursion through the general machine": (
        "rule end: Up(0) => Nil\n"
        "rule next: Up(const n) => Cons(sum(k for k in range(n % 4)), Up(n - 1)) if n > 0\n"
        "rule none_left: Sum(const total, Nil) => total\n"
        "rule add: Sum(const total, Cons(const n, rest)) => Sum(total + uniform(n), rest)",
        "Sum(0, Up(12000))",
        "12000",
    ),
    "a deep normal() from the general machine": (
        "rule end: Down(0) => 0\n"
        "rule next: Down(const n) if n > 0 let below = normal(Down(n - 1)) => below + 2 + uniform(n) - n",
        "Down(12000)",
        "24000",
    ),
    "a normal form that only a result holds": (
        "rule end: Down(0) => Z\n"
        "rule next: Down(const n) => Down(n - 1) if n > 0\n"
        "rule start: Start(x) if sum(range(3)) == 3 let box = normal(Box(x)) => Pair(Down(30000), box)",
        "Start(A)",
        "Pair(Z, Box(A))",
    ),
    "constants of another dtype": (
        "rule end: Loop(0, c) => Done(bits(c))\nrule next: Loop(const n, _) => Loop(n - 1, tensor(i32[], n)) if n > 0",
        "Loop(20000, 0)",
        "Done(32)",
    ),
    "attributes and strings": (
        "rule end: Box(n=0, text=s) => len(s)\n"
        'rule next: Box(n=n, text=s) => Box(text=if n % 1000 == 0 then s + "ab" else s, n=n - 1) if n > 0',
        'Box(n=20000, text="")',
        "40",
    ),
    "lists in registers, across calls": (
        "rule end: Up(0) => [0, 0]\n"
        "rule next: Up(const n) => Plus(Up(n - 1), [n, sum(range(n % 3))]) if n > 0\n"
        "rule plus: Plus([a, b], [c, rest...]) => [a + c, b + rest[0]]",
        "Up(20000)",
        "[200010000, 6667]",
    ),
    "wide integers": (
        "rule end: Hash(0, h) => h\n"
        "rule next: Hash(const n, const h) => Hash(n - 1, wrap(64, h * 6364136223846793005 + 1)) if n > 0",
        "Hash(20000, 1)",
        str((pow(6364136223846793005, 20001, 2**64 * 6364136223846793004) - 1) // 6364136223846793004),
    ),
}


@pytest.mark.parametrize(("rules", "term", "result"), LONG_RUNS.values(), ids=LONG_RUNS)
def test_long_runs(compare, rules, term, result):
    assert compare(rules, term, to="term").stdout == result + "\n"


def test_a_loser_that_never_ends_is_given_up(compare):
    rules = """
        rule base: Even(0) => True
        rule step: Even(const n) => if normal(Even(n - 1)) == True then False else True
        rule end: Times(0) => Nil
        rule next: Times(const n) => Both(Even(0), Times(n - 1)) if n > 0
        rule both: Both(True, rest) => rest
    """
    done = compare(rules, "Times(1000)", to="term")
    assert done.stdout == "Nil\n"
    assert ["step", ".", ".", ".", ".", ".", "."] in [line.split() for line in done.stderr.splitlines()]


def test_effects_and_typed_nodes_are_carried_along(compare):
    rules = "op Print(x) effect\nrule twice: Twice(const n) => 2 * n"
    graph = "graph main() {\n  y: i64[] = Neg(Twice(2))\n  _ = Print(Twice(3))\n  _ = Print(y)\n  return y\n}\n"
    assert "y: i64[] = Neg(4)\n  _ = Print(6)\n  _ = Print(y)\n" in compare(rules, graph).stdout


def test_a_string_constant_is_a_string(compare):
    rules = 'rule find: Find(const s) => len(s) if "b" in s'
    assert compare(rules, 'Pair(Find("abc"), Find("c"))', to="term").stdout == 'Pair(3, Find("c"))\n'


def test_an_error_is_no_miss(compare):
    done = compare('rule stop: F(_) => error("not here")', "F(A)")
    assert done.returncode == 1
    assert "not here" in done.stderr


def test_a_rule_that_would_read_its_root_has_not_lost(compare):
    done = compare("rule first: F(_) => A\nrule cycle: root @ F(_) => G(root)", "F(B)")
    assert ["cycle", ".", ".", ".", ".", ".", "."] in [line.split() for line in done.stderr.splitlines()]


def test_a_node_has_only_the_outputs_that_it_has(compare):
    assert compare("rule second: F(x) => A if x.1 != x", "F(G(B))", to="term").stdout == "F(G(B))\n"


@pytest.mark.parametrize("term", ["F(1)", "Inside(1)"])
@pytest.mark.parametrize("condition", ["", "if sum(range(3)) == 3"])
def test_a_matched_constant_is_not_merged_with_a_literal(compare, term, condition):
    rules = f"rule both: F(x) {condition} => P([G(y) for y in [x, 1]]...)\nrule inside: Inside(x) => normal(F(x + 0))"
    assert "return P(G(1), G(1))" in compare(rules, term).stdout


def test_a_loser_is_not_blamed_for_the_winners_comparison(compare):
    rules = "rule first: F(k=k) => A if k == 0 or k == [1, 2]\nrule second: F(k=k) => B if len(k) == 3"
    assert "warning" not in compare(rules, "F(k=[1, 2])").stderr


def test_a_rule_inside_normal_is_not_blamed_either(compare):
    rules = "rule outer: F(k=k) => A if k == 0 or normal(G(1)) == B\nrule inner: G(const n) => B if n > 1"
    assert "`outer` does not fire" in compare(rules, "F(k=[1, 2])").stderr


@pytest.mark.parametrize(
    "clauses_and_result",
    [
        "=> P(G(n), G(if n > 0 then n else 0))",
        "=> P(G(n + 1), G(same(n) + 1))",
        "=> P(G(n), G([0, n][1]))",
        "=> P(G(n == 1), G(n != 2))",
        "=> P(G(k=[1]), G(k=[1.0]))",
        "=> if n > 0 then P(G(k=[1]), G(k=[1.0])) else Z",
        "=> if n > 0 then P(G(k=1, m=n), G(m=1, k=n)) else Z",
        "=> if n > 0 then P(Shift(n, by=1), Shift(n)) else Z",
        "=> P(G(n), G([m for m in [n]]...))",
        "=> P(G(n), G([n]...))",
        "=> P(G(k=none, j=1), G(i=none, j=1))",
        "=> P(G(n, k=none), G(n, none))",
        "=> P(G(n, [n][1:]...), G([n]...), G([n]..., []...), G([]..., [n]...))",
        "let m = n => P(G(m), G(n), G(n + 1), G(m + 1))",
        "let a = normal(G(n)) let b = normal(G(same(n))) => P(a, b)",
        "let a = normal(G(n, k=none)) => P(a, G(n, i=none))",
        "let a = normal(G(n)) let b = G(n) => P(a, b)",
        "=> if n > 0 then P(G(k=2), G(j=2), G(k=2), G(k=n + 1)) else Z",
        "=> if n > 0 then P(G(k=0.5), G(k=1.5), G(k=n / 2.0)) else Z",
        "let f = G => P(G(1), G(1, k=1), $f(1))",
        "let f = G let a = normal($f(n)) => P(a, $f(n))",
        "if normal(G(len([m for m in [n]]))) != n => G(len([m for m in [n]]))",
    ],
)
def test_terms_that_turn_out_alike_are_shared_as_on_the_worklist(compare, clauses_and_result):
    rules = "op Shift(a, by=1)\nfn same(x) = x\nrule never: G(const n) => Z if n == 9\n"
    rules += f"rule start: F(const n) {clauses_and_result}"
    assert "F(" not in compare(rules, "F(1)").stdout


def test_lists_of_integers_and_of_floats_stay_apart(compare):
    """The compiler's digests of these two are equal."""
    result = "P([4602893], [4602893.0])"
    assert compare(f"rule both: F(_) => {result}", "F(A)", to="term").stdout == result + "\n"


def test_a_meaning_nests_as_deep_on_both_machines(compare):
    rules = "op M(a) = if a == 0 then 0 else normal(M(a - 1))\npass p { fold }"
    assert compare(rules, "P(M(40), M(80))", to="term").stdout == "P(0, M(80))\n"


def test_a_miss_counts_once_in_all_runs_of_a_pass(compare):
    rules = """
        pass count { rule down: M(const n) => M(n - 1) if n > 0 }
        pass other { rule away: Old(x) => New(x) }
        pipeline default { repeat { count other } }
    """
    table = compare(rules, "F(M(3), Old(x))").stderr
    assert next(line.split()[-4:] for line in table.splitlines() if line.startswith("down")) == ["3", "1", ".", "."]


def test_an_abandoned_run_leaves_no_warning(compare):
    rules = 'rule odd: F(G(const c)) if c is 1 and c[0] < "a" => Z'
    assert "warning" not in compare(rules, "F(G([1, 1]))").stderr


def test_any_byte_but_zero_is_true(compare):
    assert compare("rule r: Eq(x, x) => Yes", 'Eq(tensor(bool[], "\\x02"), true)', to="term").stdout == "Yes\n"


SECOND_CHANCES = {
    "after scalars are assumed": (
        "use onnx\nrule r: Neg(x) if rank(x) == 0 => Abs(x)\npass p { r }\npipeline default { p assume_scalars p }",
        "Neg(x: f32[])",
        "Abs(x)",
    ),
    "with more rules for a meaning": (
        "op N(a) = normal(H(a))\nrule r: F(const a) => G(eval(N(a)))\nrule h: H(const a) => a + 1\n"
        "pass p { r }\npass q(order=rule_first) { r h }\npipeline default { p q }",
        "F(1)",
        "G(2)",
    ),
    "with more rules for a where": (
        "rule r: F(x) => G(x)\nrule ok: Ok(0) => 1\npass p { r }\npass q { r ok }\npipeline both { p q }\n"
        "pipeline default { both(where=normal(Ok(0)) == 1) }",
        "F(1)",
        "G(1)",
    ),
}


@pytest.mark.parametrize(("rules", "term", "result"), SECOND_CHANCES.values(), ids=SECOND_CHANCES)
def test_a_rule_that_was_idle_is_tried_again(compare, rules, term, result):
    assert compare(rules, term, to="term").stdout == f"{result}\n"
