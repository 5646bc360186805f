"""Rewriting keeps what random programs do, with any loops, dead blocks, nested regions and traps."""

import os
from pathlib import Path

import pytest

from mlir.programs import Machine, functions, module

RULES = Path(__file__).with_name("flow.rules")
SEEDS = range(int(os.environ.get("REGRAFT_PROGRAMS", "150")))
INPUTS = [(0, 0), (1, 0), (2, 2), (200, 3)]
STEPS = 60


@pytest.fixture(scope="module")
def rewritten(regraft, tmp_path_factory):
    source = tmp_path_factory.mktemp("programs") / "in.mlir"
    source.write_text(module(SEEDS))
    return source.read_text(), regraft("run", "-r", RULES, source).stdout


def assert_same_behaviour(seeds, before, after):
    for seed, old, new in zip(seeds, functions(before), functions(after), strict=True):
        for inputs in INPUTS:
            wanted, got = Machine(old, inputs, STEPS).events, Machine(new, inputs, STEPS).events
            if wanted[-1] in ("trap", "stopped"):  # what follows is open, and fewer blocks get further
                wanted = wanted[:-1]
                got = got[: len(wanted)]
            assert got == wanted, f"seed {seed} on {inputs}"


def test_programs_do_the_same(rewritten):
    assert_same_behaviour(SEEDS, *rewritten)
    before, after = map(functions, rewritten)
    assert sum(map(len, after)) < 0.7 * sum(map(len, before))


def test_a_second_run_changes_nothing(regraft, rewritten):
    assert regraft("run", "-r", RULES, "-", input=rewritten[1]).stdout == rewritten[1]


def test_mlir_accepts_the_result(mlir_opt, rewritten):
    assert mlir_opt(rewritten[1]).count('"func.func"') == len(SEEDS)


@pytest.mark.parametrize("flags", [[], ["--order", "rule-first"], ["--walk", "backward"]], ids=" ".join)
def test_each_rewrite_leaves_the_graph_sound(regraft, tmp_path, flags):
    (tmp_path / "in.mlir").write_text(module(range(12)))
    done = regraft("run", "-r", RULES, "--check-each", *flags, tmp_path / "in.mlir")
    assert len(functions(done.stdout)) == 12


def test_graph_text_reads_back(regraft, tmp_path):
    (tmp_path / "in.mlir").write_text(module(range(20)))
    text = regraft("show", "--full", tmp_path / "in.mlir").stdout
    assert "^b1" in text
    assert regraft("show", "--full", "-", input=text).stdout == text


def test_saturation_keeps_what_programs_do(regraft, tmp_path):
    seeds = SEEDS[: len(SEEDS) // 3]
    (tmp_path / "in.mlir").write_text(module(seeds))
    done = regraft("run", "-r", RULES, "--order", "saturate", "--max-nodes", 300, tmp_path / "in.mlir")
    tidied = regraft("run", "-r", RULES, "--only", "dce", tmp_path / "in.mlir")
    assert_same_behaviour(seeds, module(seeds), done.stdout)
    assert done.stdout.count('"arith.') < 0.8 * tidied.stdout.count('"arith.')
