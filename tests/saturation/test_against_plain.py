"""Random rules and terms, against a plain congruence closure and against trying every choice."""

import json
import os
import random
import re

import pytest
from plain_egraph import EGraph, spell, subterms

SEEDS = range(int(os.environ.get("REGRAFT_SEEDS", "12")))
ARITIES = {"A": 0, "G": 1, "H": 1, "F": 2, "C": 2, "T": 3}
WEIGHTS = {"A": 2, "G": 0, "H": 5, "F": 3, "C": 1, "T": 4}
PRELUDE = f"""
op C(a, b) commutative
fn weight(v) = {" else ".join(f"if operator(v) == {op} then {weight}" for op, weight in WEIGHTS.items())} else 9
"""
ROUNDS, TERMS, MAX_NODES, MAX_CHOICES = 3, 16, 300, 600


def draw(rng, depth, leaves):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([*leaves, *leaves, ("A",)])
    op = rng.choice("GGHFFFCCT")
    return (op, *(draw(rng, depth - rng.choice([1, 1, depth]), leaves) for _ in range(ARITIES[op])))


def draw_rule(rng):
    left = "a"
    while isinstance(left, str) or left == ("A",):
        left = draw(rng, rng.choice([1, 2, 2]), "abc")
    return left, draw(rng, rng.choice([0, 1, 2, 2]), sorted({t for t in subterms(left) if isinstance(t, str)}))


def parse(text):
    calls = [[]]
    for name, opens, closes in re.findall(r"(\w+)(\(?)|(\))", text):
        if opens:
            calls.append([name])
        else:
            term = tuple(calls.pop()) if closes else name if name.islower() else (name,)
            calls[-1].append(term)
    return calls[0][0]


class Case:
    """Some rules, and the terms whose plain e-graphs stay small."""

    def __init__(self, seed, folder):
        rng = random.Random(seed)
        self.rules, self.folder, self.inputs = [draw_rule(rng) for _ in range(7)], folder, []
        (folder / "in").mkdir()
        while len(self.inputs) < TERMS:
            term, plain = draw(rng, rng.choice([1, 2, 3, 3]), "xy"), EGraph({"C"})
            root, is_saturated = plain.add(term), False
            for _ in range(ROUNDS):
                is_saturated = is_saturated or len(plain.nodes) > MAX_NODES or plain.run(self.rules, 1)
            if len(plain.nodes) <= MAX_NODES:
                (folder / f"in/{len(self.inputs):02}.graph").write_text(spell(term))
                self.inputs.append((plain, root, is_saturated))

    def run(self, regraft, *flags, clause="", inputs="in"):
        rules = "\n".join(f"rule r{i}: {spell(a)} => {spell(b)} {clause}" for i, (a, b) in enumerate(self.rules))
        (self.folder / "my.rules").write_text(f"{PRELUDE}pass all(order=saturate) {{ cse\n{rules} }}")
        words = ["run", "-r", "my.rules", inputs, "-o", "out", "--report", "-", "--to", "term", "--check-each"]
        done = regraft(*words, "--max-rounds", ROUNDS, "--max-nodes", 0, *flags, cwd=self.folder)
        files = json.loads(done.stdout)["files"]
        return [(file, parse((self.folder / file["output"]).read_text().splitlines()[0])) for file in files]


@pytest.fixture(scope="module", params=SEEDS)
def case(request, tmp_path_factory):
    return Case(request.param, tmp_path_factory.mktemp("case"))


@pytest.mark.parametrize("clause", ["", "if true"], ids=["plain", "tried"])
def test_the_e_graph_is_the_congruence_closure(regraft, case, clause):
    for (plain, root, is_saturated), (file, result) in zip(case.inputs, case.run(regraft, clause=clause), strict=True):
        found = file["saturation"]
        assert (found["e_nodes"], found["e_classes"]) == plain.counts(), file["input"]
        assert found["saturated"] == is_saturated, file["input"]
        assert plain.holds(result) == plain.find(root), file["input"]


def test_a_large_e_graph_is_indexed_only_near_its_changes(regraft, case, tmp_path):
    ballast = 4000
    for path in (case.folder / "in").iterdir():
        (tmp_path / path.name).write_text(f"{path.read_text()}\n{'Heavy(' * (ballast - 1)}z{')' * (ballast - 1)}")
    for (plain, _, _), (file, _) in zip(case.inputs, case.run(regraft, "--cost", "tree", inputs=tmp_path), strict=True):
        found = file["saturation"]
        assert (found["e_nodes"] - ballast, found["e_classes"] - ballast) == plain.counts(), file["input"]


def operators(term):
    return [t[0] for t in set(subterms(term)) if not isinstance(t, str)]


COSTS = {
    "tree": lambda term: len(list(subterms(term))),
    "nodes": lambda term: len(operators(term)),
    "weight": lambda term: sum(WEIGHTS[op] for op in operators(term)),
}


@pytest.mark.parametrize("name", COSTS)
def test_no_choice_is_cheaper(regraft, case, name):
    small = 0
    for (plain, root, _), (file, result) in zip(case.inputs, case.run(regraft, "--cost", name), strict=True):
        assert plain.holds(result) == plain.find(root), file["input"]
        if plain.choice_count() <= MAX_CHOICES:
            assert COSTS[name](result) == min(map(COSTS[name], plain.terms(root))), file["input"]
            small += 1
    assert small


def test_watching_changes_nothing(regraft, case):
    def essence(runs):
        return [(file["saturation"], file["rules"], result) for file, result in runs]

    assert essence(case.run(regraft, "--max-nodes", 60, "--trace", "run.jsonl")) == essence(
        case.run(regraft, "--max-nodes", 60)
    )


MEMORY_RULES = """
op Load(address) impure
op Store(address, value) effect
pass all(order=saturate, max_nodes=300) {
    rule commutes:   Add(a, b) => Add(b, a)
    rule associates: Add(Add(a, b), c) => Add(a, Add(b, c))
    rule undone:     Sub(Add(a, b), b) => a
    rule redone:     Add(Sub(a, b), b) => a
    rule regrouped:  Sub(Add(a, b), c) <=> Add(a, Sub(b, c))
}"""


def draw_program(rng):
    values, lines = ["x", "y"], []
    for i in range(16):
        op = rng.choice(["Add", "Add", "Add", "Sub", "Sub", "Load", "Store"])
        lines.append(f"  v{i} = {op}({', '.join(rng.choices(values[-4:], k=1 if op == 'Load' else 2))})\n")
        values += [] if op == "Store" else [f"v{i}"]
    return f"graph g(x, y) {{\n{''.join(lines)}  return {values[-1]}, {values[-2]}\n}}\n"


def execute(text):
    """A load gives a number that depends on its address and on all stores so far."""
    stores = []
    names = {"x": 1000003, "y": 77, "Add": int.__add__, "Sub": int.__sub__}
    names |= {"Store": lambda *both: stores.append(both), "Load": lambda address: hash((address, *stores))}
    for line in text.splitlines()[1:-1]:
        exec(line.strip().replace("return", "result ="), names)
    return stores, names["result"]


def test_loads_and_stores_keep_their_order(regraft, tmp_path):
    (tmp_path / "my.rules").write_text(MEMORY_RULES)
    (tmp_path / "in").mkdir()
    for seed in range(8 * len(SEEDS)):
        (tmp_path / f"in/{seed}.graph").write_text(draw_program(random.Random(seed)))
    done = regraft("run", "-r", "my.rules", "in", "-o", "out", "--report", "-", "--check-each", cwd=tmp_path)
    files = json.loads(done.stdout)["files"]
    for file in files:
        assert execute((tmp_path / file["output"]).read_text()) == execute((tmp_path / file["input"]).read_text()), (
            file["input"]
        )
        assert file["nodes_after"] <= file["nodes_before"]
    assert sum(file["nodes_after"] < file["nodes_before"] for file in files) > len(files) / 4
