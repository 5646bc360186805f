"""Properties of the engine on random rules and graphs.

$REGRAFT_CASES multiplies the number of cases, and $REGRAFT_SEED picks other ones.
"""

import json
import os
from collections import Counter
from dataclasses import dataclass
from itertools import count, islice, product
from random import Random

import pytest
from plain_graph import DECLARATIONS, graph_text, parse_graph, structure, terms_text
from plain_rewrite import Rewriter, Undecided
from random_graphs import random_graph
from random_rules import random_rules

pytestmark = [pytest.mark.slow, pytest.mark.python_bound]

CASES = round(25 * float(os.environ.get("REGRAFT_CASES", "1")))
SEED = os.environ.get("REGRAFT_SEED", "0")

# Rules with these features see only the term below a node.
LOCAL = ["binders", "commutative", "optional", "runs", "either", "attributes", "dynamic", "outputs", "conditions"]
EVERYTHING = [*LOCAL, "nested", "effects", "uses", "chains", "roots"]

# The features of each family of cases. The plain rewriter has no opinion on what "unruly" and "tangled" add: nodes
# without readers, results that may equal their root, and rewrites that the engine may have to refuse.
TERM_FAMILIES = {"terms": [], "many terms": ["many"], "normal": ["normal"], "many normal": ["many", "normal"]}
UNRULY_FAMILIES = {"unruly terms": ["unruly"], "unruly normal": ["unruly", "normal"]}
LOCAL_FAMILIES = {
    "commutative": ["binders", "commutative", "conditions"],
    "optional": ["binders", "optional", "either", "conditions"],
    "runs": ["binders", "runs", "conditions"],
    "attributes": ["binders", "attributes", "dynamic", "conditions"],
    "local": LOCAL,
    "many": [*LOCAL, "many"],
    "local normal": [*LOCAL, "normal"],
    "nested": [*LOCAL, "nested"],
    "effects": [*LOCAL, "effects", "nested"],
}
GRAPH_FAMILIES = {
    "uses": ["binders", "commutative", "conditions", "uses", "nested"],
    "chains": ["binders", "commutative", "conditions", "chains"],
    "roots": ["roots"],
    "everything": EVERYTHING,
}
FAMILIES = TERM_FAMILIES | UNRULY_FAMILIES | LOCAL_FAMILIES | GRAPH_FAMILIES
FAMILIES["tangled"] = [*EVERYTHING, "normal", "unruly", "tangled"]

# Each other family has only some of the features of one of these, and so runs the same code.
BROAD_FAMILIES = {"many normal", "unruly normal", "many", "local normal", "effects", "everything", "tangled"}


@dataclass(frozen=True)
class Mode:
    rule_first: bool = False
    backward: bool = False
    once: bool = False

    @property
    def options(self):
        order, walk = "rule-first" if self.rule_first else "node-first", "backward" if self.backward else "forward"
        return ["--order", order, "--walk", walk] + ["--once"] * self.once


FIXED_POINTS = [Mode(rule_first, backward) for rule_first in (False, True) for backward in (False, True)]
SWEEPS = [Mode(mode.rule_first, mode.backward, True) for mode in FIXED_POINTS]


@dataclass
class Outcome:
    text: str
    fired: Counter


class Case:
    def __init__(self, seed, family):
        rng = Random(seed)
        self.seed = seed
        self.rules = random_rules(rng, FAMILIES[family])
        self.graph = random_graph(rng, FAMILIES[family], self.rules)
        self.rule_text = DECLARATIONS + "pass first {\n" + "".join(f"{rule}\n" for rule in self.rules) + "}\n"
        self.graph_text = graph_text(self.graph)

    def __str__(self):
        return f"seed {self.seed}\n{self.rule_text}{self.graph_text}"


def cases(family, *salt):
    return (Case(f"{SEED} {family} {salt} {number}", family) for number in count())


def predicted(family, mode):
    """Cases that the plain rewriter has run, so that their `graph` is the result, each with what fired."""
    for case in islice(cases(family, mode), 4 * CASES):
        rewriter = Rewriter(case.rules, case.graph)
        try:
            rewriter.run(mode.rule_first, mode.backward, mode.once)
        except Undecided:
            continue
        yield case, rewriter.fired


@pytest.fixture
def engine(regraft, tmp_path):
    """Runs a case, with the sanity check after every rewrite unless it is to be unobserved. None if it loops."""

    def run(case, *options, again=False, check=True):
        (tmp_path / "case.rules").write_text(case.rule_text + "pass second { first }\n" * again)
        (tmp_path / "case.graph").write_text(case.graph_text)
        arguments = ["run", "-r", "case.rules", "case.graph", "--to", "graph", "--report", "report.json"]
        done = regraft(*arguments, "--max-rewrites", 1000, *options, *["--check-each"] * check, code=None, cwd=tmp_path)
        assert done.returncode in (0, 3), f"{case}{done.stderr}"
        [report] = json.loads((tmp_path / "report.json").read_text())["files"]
        fired = Counter({name: counts["fired"] for name, counts in report["rules"].items()})
        return None if done.returncode else Outcome(done.stdout, +fired)

    return run


def assert_exercised(firings):
    """Most cases must have counted, and in most of them several rules must have fired."""
    assert len(firings) >= CASES * 0.6
    assert sum(len(fired) > 1 for fired in firings) >= len(firings) * 0.4


def each(families, *choices):
    """Parameters for each family with each of the choices."""
    return [
        pytest.param(family, *chosen, marks=() if family in BROAD_FAMILIES else pytest.mark.repetitive)
        for family, *chosen in product(families, *choices)
    ]


def label(value):
    return " ".join(value.options[1::2] + value.options[4:]) if isinstance(value, Mode) else value


@pytest.mark.parametrize(
    ("family", "mode"),
    each([*TERM_FAMILIES, *LOCAL_FAMILIES], [Mode()])
    + each(["local", "many", "effects"], FIXED_POINTS[1:])
    + each(["local", "effects", *GRAPH_FAMILIES], SWEEPS),
    ids=label,
)
def test_the_engine_agrees_with_the_plain_rewriter(engine, family, mode):
    firings = []
    for case, fired in islice(predicted(family, mode), CASES):
        outcome = engine(case, *mode.options)
        assert outcome, str(case)
        assert structure(parse_graph(outcome.text)) == structure(case.graph), str(case)
        assert outcome.fired == fired or "normal" in FAMILIES[family], str(case)  # `normal` fires rules too
        firings.append(fired)
    assert_exercised(firings)


@pytest.mark.parametrize("mode", FIXED_POINTS, ids=label)
@pytest.mark.parametrize("family", each([*GRAPH_FAMILIES, "tangled"]))
def test_a_finished_pass_fires_nothing(engine, family, mode):
    """It runs again under another name, since the driver would skip a pass that it knows to be finished."""
    firings = []
    for case in islice(cases(family, mode), CASES):
        if outcome := engine(case, *mode.options):
            assert engine(case, *mode.options, again=True) == outcome, str(case)
            firings.append(outcome.fired)
    assert_exercised(firings)


@pytest.mark.parametrize(
    ("family", "write"),
    each([*TERM_FAMILIES, *UNRULY_FAMILIES, *LOCAL_FAMILIES], [graph_text])
    + each([*TERM_FAMILIES, *UNRULY_FAMILIES], [terms_text]),
)
def test_the_term_machine_agrees_with_the_worklist(engine, family, write):
    """The check after every rewrite keeps a run off the term machine."""
    firings = []
    for case in islice(cases(family, write.__name__), CASES):
        case.graph_text = write(case.graph)
        unobserved = engine(case, check=False)
        assert unobserved == engine(case, "--status"), str(case)
        firings += [unobserved.fired] if unobserved else []
    assert_exercised(firings)


@pytest.mark.parametrize("family", each([*TERM_FAMILIES, *LOCAL_FAMILIES]))
def test_the_term_machine_gives_the_worklists_status_table(regraft, tmp_path, family):
    tables = []
    for case in islice(cases(family, "status"), CASES):
        (tmp_path / "case.rules").write_text(case.rule_text)
        (tmp_path / "case.graph").write_text(case.graph_text)
        arguments = ["run", "-r", "case.rules", "case.graph", "--max-rewrites", 1000, "--status"]
        summed = regraft(*arguments, code=None, cwd=tmp_path)
        if summed.returncode == 0:
            assert summed.stderr == regraft(*arguments, "--check-each", cwd=tmp_path).stderr, str(case)
            tables.append(summed.stderr)
    assert len(tables) >= CASES * 0.6


@pytest.mark.parametrize("mode", FIXED_POINTS, ids=label)
def test_watching_a_run_does_not_change_it(engine, mode, tmp_path):
    watchers = ("--status", "--verify", "--trace", tmp_path / "run.jsonl")
    firings = []
    for case in islice(cases("tangled", "watched", mode), CASES):
        # `--verify` fails unless it can compute some rewrite.
        case.rule_text += "op Same(x) = x\npass computed { rule same: Same(x) => x }\n"
        case.graph_text = "return Same(0), ".join(case.graph_text.rsplit("return ", 1))
        unobserved = engine(case, *mode.options, check=False)
        assert unobserved == engine(case, *mode.options, *watchers), str(case)
        firings += [unobserved.fired - Counter(same=1)] if unobserved else []
    assert_exercised(firings)
