"""The term machine against the worklist, which a trace keeps a run on."""

import os
from random import Random

import pytest
from random_programs import random_graph_text, random_program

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
        assert watched.stderr == worklist.stderr or watched.returncode == 3, rules + graph
        return watched

    return run


@pytest.mark.slow
@pytest.mark.parametrize("oddness", [0, 0.05, 0.2])
def test_random_programs(compare, oddness):
    finished = 0
    for number in range(CASES):
        rng = Random(f"{SEED} {oddness} {number}")
        done = compare(random_program(rng, oddness), random_graph_text(rng, oddness), "--max-rewrites", 2000)
        finished += done.returncode == 0 and "after 1 round" not in done.stderr
    assert finished >= CASES * 0.7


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
        "rule next: Up(const n) => Cons(sum(range(n % 4)), Up(n - 1)) if n > 0\n"
        "rule none_left: Sum(const total, Nil) => total\n"
        "rule add: Sum(const total, Cons(const n, rest)) => Sum(sum([total, n]), rest)",
        "Sum(0, Up(12000))",
        "12000",
    ),
    "a deep normal() from the general machine": (
        "rule end: Down(0) => 0\nrule next: Down(const n) if n > 0 let below = normal(Down(n - 1)) => sum([below, 2])",
        "Down(12000)",
        "24000",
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
