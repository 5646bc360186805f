"""`explain` and the debugger say what the driver does, and never change it."""

import json
import re
from itertools import islice
from random import Random

import pytest
from plain_rewrite import Rewriter, Undecided
from test_properties import CASES, FIXED_POINTS, GRAPH_FAMILIES, cases, each, label

pytestmark = pytest.mark.python_bound

FEW = max(CASES // 3, 1)


@pytest.fixture
def tool(regraft, tmp_path):
    def run(case, command, *options, **more):
        (tmp_path / "case.rules").write_text(case.rule_text)
        (tmp_path / "case.graph").write_text(case.graph_text)
        arguments = [command, "-r", "case.rules", "case.graph", "--max-rewrites", 1000, *options]
        return regraft(*arguments, cwd=tmp_path, **{"code": None} | more)

    return run


def answers(tool, case, commands, *options):
    """What the debugger says to each command."""
    done = tool(case, "debug", *options, input="".join(f"{command}\n" for command in commands))
    assert "error" not in done.stderr, f"{case}{done.stderr}"
    return [answer.partition("\n")[2] for answer in done.stdout.split("(regraft) ")[1:]]


def named_nodes(case):
    """`graph_text` writes the statement of a node before those of its nested graphs."""

    def walk(region):
        for node in filter(lambda node: node.is_operator, region.nodes):
            yield node
            for nested in node.nested:
                yield from walk(nested)

    return dict(
        zip(re.findall(r"^  (n\d+)(?:, \w+)? = ", case.graph_text, re.MULTILINE), walk(case.graph), strict=True)
    )


def plain_verdicts(case):
    """For each rule and node on which the plain rewriter has an opinion, whether the rule fires there."""
    verdicts = {}
    for name, node in named_nodes(case).items():
        for rule in case.rules:
            rewriter = Rewriter(case.rules, case.graph)
            rewriter.region = node.region
            try:
                verdicts[rule.name, name] = rewriter.attempt([rule], node)[0] is not None
            except Undecided:
                continue
    return verdicts


@pytest.mark.parametrize("family", each(["runs", "optional", "local", "nested", *GRAPH_FAMILIES]))
def test_it_matches_where_the_plain_matcher_does(tool, family):
    seen = []
    for case in islice(cases(family, "why"), FEW):
        verdicts = plain_verdicts(case)
        said = answers(tool, case, [f"why {rule} {node}" for rule, node in verdicts])
        assert [answer.split(": ")[1].startswith("matches") for answer in said] == [*verdicts.values()], str(case)
        rule = case.rules[0].name
        groups = tool(case, "explain", "--disable", "first", "--rule", rule, "--all", code=0).stdout.split("\n\n")
        matching = "\n".join(group for group in groups if re.match(r"\d+ nodes?: it matches", group))
        listed = re.findall(r"^  at (\w+) = ", matching, re.MULTILINE)
        assert all((node in listed) == fires for (name, node), fires in verdicts.items() if name == rule), str(case)
        seen += verdicts.values()
    assert min(seen.count(True), seen.count(False)) >= FEW


def settled(tool, tmp_path, mode, salt, family="tangled"):
    """Cases whose plain run ends, each with its output and with how often each rule fired."""
    for case in islice(cases(family, salt, mode), FEW):
        done = tool(case, "run", *mode.options, "-o", "plain.graph", "--report", "report.json")
        if done.returncode == 0:
            [report] = json.loads((tmp_path / "report.json").read_text())["files"]
            fired = {name: counts["fired"] for name, counts in report["rules"].items()}
            yield case, (tmp_path / "plain.graph").read_bytes(), fired


@pytest.mark.parametrize("mode", FIXED_POINTS, ids=label)
def test_it_matches_where_the_driver_fires(tool, tmp_path, mode):
    """Before each step the rule that the driver is about to fire matches, and at the fixed point none does."""
    steps = 0
    for case, _, fired in settled(tool, tmp_path, mode, "fires"):
        said = answers(tool, case, ["matches", "step"] * min(sum(fired.values()), 40), *mode.options)
        for matches, step in zip(said[::2], said[1::2], strict=True):
            rule = re.match(r"step \d+: (\w+)", step)[1]
            assert re.match(rf"{rule}: matches, and wins\n  .*\s+=> ", matches), f"{case}{matches}{step}"
            steps += 1
        for rule in case.rules[:3]:
            text = tool(case, "explain", *mode.options, "--rule", rule.name, "--all", code=0).stdout
            assert "it matches" not in text, f"{case}{text}"
            assert re.search(r"fired (\d+) time|did not fire", text)[1] == (str(fired.get(rule.name) or "") or None)
    assert steps >= FEW


@pytest.mark.parametrize("mode", FIXED_POINTS, ids=label)
def test_wandering_about_ends_in_the_plain_result(tool, tmp_path, mode):
    firings = 0
    for case, plain, fired in settled(tool, tmp_path, mode, "wander"):
        rng, rule = Random(case.seed), case.rules[0].name
        moves = ["step", "step 3", "back", "back 2", "goto 4", "continue", "reverse", "break conflict", "status"]
        questions = ["matches", "origin", "show", f"why {rule}", "save half.graph", f"disable {rule}\nenable {rule}"]
        commands = [*rng.choices(moves + questions, k=30), "delete", "continue", "save debugged.graph"]
        done = tool(case, "debug", *mode.options, input="\n".join(commands))
        assert set(re.findall("error: (.*):", done.stderr)) <= {"name a node"}, f"{case}{done.stderr}"
        assert (tmp_path / "debugged.graph").read_bytes() == plain, f"{case}{commands}"
        firings += sum(fired.values())
    assert firings >= FEW


@pytest.mark.parametrize("mode", FIXED_POINTS, ids=label)
def test_a_run_that_was_steered_still_ends_at_a_fixed_point(tool, tmp_path, mode):
    """No rule has several roots: reading the result again merges constants, which could then be shared by them."""
    applied = 0
    for case, _, _ in settled(tool, tmp_path, mode, "steer", "effects"):
        rng, nodes = Random(case.seed), [*named_nodes(case)]
        off = rng.choice(case.rules).name
        commands = [f"apply {rule.name} {node}" for rule in case.rules[:4] for node in rng.sample(nodes, len(nodes))]
        commands = [f"disable {off}", "step", *commands[:60], f"enable {off}", "continue", "save steered.graph"]
        done = tool(case, "debug", *mode.options, input="\n".join(commands))
        assert "dropped" not in done.stderr, f"{case}{commands}"
        if "the run has ended" in done.stdout.split("(regraft) continue")[1]:
            applied += len(re.findall(r"\(regraft\) apply .*\nstep", done.stdout))
            case.graph_text = (tmp_path / "steered.graph").read_text()
            assert tool(case, "debug", *mode.options, input="").stdout.startswith("the run has ended after 0 steps")
    assert applied
