"""Writes the same seeded rules and graph for regraft and for MLIR, and knows the counts that a run must give.

A `dag` is wide and shares values, and a `chain` is as deep as it is large.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

# A pattern is a variable (str), a constant (int) or a tuple (operator, *operands).
Term = tuple[Any, ...]
Pattern = str | int | Term
Bindings = dict[str, int]

# The operators mean nothing. MLIR never removes a dead unregistered operation, so there each one
# is spelled as a side-effect-free `llvm` operation that LLVM 16 neither folds nor reorders.
ROOTS = {"RootA": "sub", "RootB": "udiv", "RootC": "sdiv", "RootD": "urem", "RootE": "srem"}
BINARY = {"BinA": "and", "BinB": "or", "BinC": "xor", "BinD": "shl", "BinE": "lshr", "BinF": "ashr"}
BINARY |= {"BinG": "intr.smax", "BinH": "intr.smin"}
UNARY = {"UnA": "intr.ctpop", "UnB": "intr.bitreverse"}
LLVM = ROOTS | BINARY | UNARY | {"Join": "intr.umax"}
INNER = [*BINARY, *UNARY]
CONSTANTS, INPUTS = 16, 16  # nodes 0..15 are those constants; the inputs follow
LEAVES = CONSTANTS + INPUTS


class Rule(NamedTuple):
    left: Term
    right: Pattern


# On the chain these two fire in turn, each enabled by the rewrite just before it.
DOMINOES = [
    Rule(("RootA", ("BinA", "x", "y"), "y"), ("BinB", "x", "y")),
    Rule(("RootA", ("BinB", "x", "y"), "z"), ("BinA", ("BinC", "x", "y"), "z")),
]


def walk(pattern: Pattern) -> Iterator[Pattern]:
    yield pattern
    if isinstance(pattern, tuple):
        for operand in pattern[1:]:
            yield from walk(operand)


def variables(pattern: Pattern) -> list[str]:
    return list(dict.fromkeys(p for p in walk(pattern) if isinstance(p, str)))


def overlap(a: Pattern, b: Pattern) -> bool:
    """Whether both might match one node, taking every variable as a wildcard."""
    if isinstance(a, tuple) and isinstance(b, tuple):
        return a[0] == b[0] and all(map(overlap, a[1:], b[1:]))
    return isinstance(a, str) or isinstance(b, str) or a == b


def make_rules(count: int, rng: Random) -> list[Rule]:
    """Rules that never overlap, keep each variable exactly once, and create no Root operator."""

    names: list[str] = []

    def operand(depth: int, second: bool) -> Pattern:
        if depth and rng.random() < 0.45:
            return operator(rng.choice(INNER), depth)
        if second and rng.random() < 0.5:
            return rng.randrange(CONSTANTS)
        if not names or rng.random() < 0.85:
            names.append(f"v{len(names)}")
            return names[-1]
        return rng.choice(names)

    def operator(name: str, depth: int) -> Term:
        return (name, *(operand(depth - 1, i == 1) for i in range(1 if name in UNARY else 2)))

    rules = list(DOMINOES)
    while len(rules) < count:
        names.clear()
        left = (rng.choice(list(ROOTS)), operator(rng.choice(INNER), 2), operand(1, True))
        symbols = sum(not isinstance(p, str) for p in walk(left))
        fewest = 3 if len(rules) < 20 else 4  # too many general rules would leave no room for more
        if not fewest <= symbols <= fewest + 1 or len(names) > 3 or any(overlap(left, r.left) for r in rules):
            continue
        rng.shuffle(names)
        right: Pattern = names[0]
        for name in names[1:]:
            right = (rng.choice(list(BINARY)), right, name)
        if len(names) == 1 and rng.random() < 0.5:
            right = (rng.choice(list(UNARY)), right)
        if not any(isinstance(p, tuple) and p in walk(left) for p in walk(right)):  # would duplicate a node
            rules.append(Rule(left, right))
    return rules


class Duplicate(Exception):
    """The node would, at some point of some rewrite order, equal another one."""


class Graph:
    """The input graph and, computed as it grows, its normal form."""

    def __init__(self, rules: list[Rule]) -> None:
        self.index: dict[tuple[str, str], list[Rule]] = defaultdict(list)
        for rule in rules:
            self.index[rule.left[0], rule.left[1][0]].append(rule)
        self.nodes: list[Term] = [("",)] * LEAVES  # the input: (operator, *operand numbers)
        self.normal = list(range(LEAVES))  # input node -> its normal form in self.terms
        self.terms: list[Term] = [("",)] * LEAVES  # every node that ever exists, on normal operands
        self.seen: set[Term] = set()
        self.rewrites = 0

    def __len__(self) -> int:
        return len(self.nodes) - LEAVES

    def add(self, operator: str, *operands: int) -> int:
        self.normal.append(self.reduce((operator, *(self.normal[n] for n in operands))))
        self.nodes.append((operator, *operands))
        return len(self.nodes) - 1

    def reduce(self, term: Term) -> int:
        if term in self.seen:
            raise Duplicate
        self.seen.add(term)
        self.terms.append(term)
        number = len(self.terms) - 1
        for rule in self.index.get((term[0], self.terms[term[1]][0]), ()):
            bindings: Bindings = {}
            if self.match(rule.left, number, bindings):
                self.rewrites += 1
                return self.build(rule.right, bindings)
        return number

    def match(self, pattern: Pattern, number: int, bindings: Bindings) -> bool:
        if isinstance(pattern, str):
            return bindings.setdefault(pattern, number) == number
        if isinstance(pattern, int):
            return pattern == number
        term = self.terms[number]
        return (
            term[0] == pattern[0]
            and self.match(pattern[1], term[1], bindings)
            and (len(term) == 2 or self.match(pattern[2], term[2], bindings))
        )

    def build(self, pattern: Pattern, bindings: Bindings) -> int:
        if isinstance(pattern, tuple):
            return self.reduce((pattern[0], *(self.build(p, bindings) for p in pattern[1:])))
        return bindings[pattern] if isinstance(pattern, str) else pattern

    def undo(self, nodes: int, terms: int, rewrites: int) -> None:
        self.seen.difference_update(self.terms[terms:])
        del self.nodes[nodes:], self.normal[nodes:], self.terms[terms:]
        self.rewrites = rewrites

    def expected(self) -> dict[str, int]:
        live = bytearray(len(self.terms))
        live[self.normal[-1]] = 1
        for number in reversed(range(LEAVES, len(live))):
            if live[number]:
                for operand in self.terms[number][1:]:
                    live[operand] = 1
        return {"nodes_before": len(self), "nodes_after": sum(live[LEAVES:]), "rewrites": self.rewrites}


def make_chain(size: int, rules: list[Rule], rng: Random) -> Graph:
    graph = Graph(rules)
    side = CONSTANTS + 1
    last = graph.add("BinA", CONSTANTS, side)
    while len(graph) < size:
        if len(graph) % 2 == 0:
            side = rng.randrange(CONSTANTS, LEAVES)
        last = graph.add("RootA", last, side)
    return graph


def make_dag(size: int, rules: list[Rule], rng: Random) -> Graph:
    graph = Graph(rules)
    unused: list[int] = []
    makers: dict[str, list[Rule]] = defaultdict(list)  # rules by the one operator they leave, "" for none
    for rule in rules:
        if isinstance(rule.right, str):
            makers[""].append(rule)
        elif isinstance(rule.right, tuple) and isinstance(rule.right[1], str):
            makers[rule.right[0]].append(rule)

    def pick() -> int:
        """An operand: mostly a value with no user yet or a recent one, sometimes any."""
        if unused and rng.random() < len(unused) / 8:
            return rng.choice(unused)
        end = len(graph.nodes)
        return rng.randrange(max(CONSTANTS, end - 64) if rng.random() < 0.85 else CONSTANTS, end)

    def plant(pattern: Pattern, bindings: Bindings, nesting: int) -> int:
        """Add an instance, with some parts hidden behind a rewrite that has to come first."""
        if isinstance(pattern, int):
            return pattern
        if isinstance(pattern, str):
            name, operands, chance = "", [bindings[pattern]], 0.05
        else:
            name, operands, chance = pattern[0], [plant(p, bindings, nesting) for p in pattern[1:]], 0.4
        if nesting and makers[name] and rng.random() < chance:
            rule = rng.choice(makers[name])
            return plant(rule.left, dict(zip(variables(rule.right), operands, strict=True)), nesting - 1)
        return graph.add(name, *operands) if name else operands[0]

    filler = [*ROOTS, *INNER]
    while len(graph) + len(unused) < size:  # joining the unused values takes one node each
        start, terms, rewrites = len(graph.nodes), len(graph.terms), graph.rewrites
        try:
            if rng.random() < 0.25 and len(graph) + len(unused) < size - 200:
                left = rng.choice(rules).left
                plant(left, {name: pick() for name in variables(left)}, 3)
            elif (name := rng.choice(filler)) in UNARY:
                graph.add(name, pick())
            else:
                graph.add(name, pick(), rng.randrange(CONSTANTS) if rng.random() < 0.2 else pick())
        except Duplicate:
            graph.undo(start, terms, rewrites)
            continue
        used = {n for node in graph.nodes[start:] for n in node[1:]}
        remaining = [n for n in (*unused, *range(start, len(graph.nodes))) if n not in used]
        if len(graph) + len(remaining) > size:
            graph.undo(start, terms, rewrites)
        else:
            unused = remaining
    last = CONSTANTS
    for node in unused:
        last = graph.add("Join", last, node)
    return graph


def show(pattern: Pattern) -> str:
    if isinstance(pattern, tuple):
        return f"{pattern[0]}({', '.join(map(show, pattern[1:]))})"
    return str(pattern)


def write_regraft(rules: list[Rule], graph: Graph, out: Path) -> None:
    text = "".join(f"rule r{i}: {show(rule.left)} => {show(rule.right)}\n" for i, rule in enumerate(rules))
    (out / "work.rules").write_text(text)
    names = [str(n) if n < CONSTANTS else f"n{n}" for n in range(len(graph.nodes))]
    with (out / "work.graph").open("w") as file:
        file.write(f"graph main({', '.join(f'{name}: i64' for name in names[CONSTANTS:LEAVES])}) {{\n")
        for n, (operator, *operands) in enumerate(graph.nodes[LEAVES:], LEAVES):
            file.write(f"  n{n} = {operator}({', '.join([names[o] for o in operands])})\n")
        file.write(f"  return {names[-1]}\n}}\n")


def pdl(rule: Rule) -> str:
    lines = ["pdl.pattern : benefit(1) {", "%t = pdl.type : i64"]
    lines += [f"%{name} = pdl.operand" for name in variables(rule.left)]

    def operation(pattern: Pattern) -> str:
        if isinstance(pattern, tuple):
            operands = [value(p) for p in pattern[1:]]
            head = f'"llvm.{LLVM[pattern[0]]}"({", ".join(operands)} : {", ".join(["!pdl.value"] * len(operands))})'
        else:
            lines.append(f"%a{len(lines)} = pdl.attribute = {pattern} : i64")
            head = f'"llvm.mlir.constant" {{"value" = %a{len(lines) - 1}}}'
        lines.append(f"%o{len(lines)} = pdl.operation {head} -> (%t : !pdl.type)")
        return f"%o{len(lines) - 1}"

    def value(pattern: Pattern) -> str:
        if isinstance(pattern, str):
            return f"%{pattern}"
        source = operation(pattern)
        lines.append(f"%r{len(lines)} = pdl.result 0 of {source}")
        return f"%r{len(lines) - 1}"

    root = operation(rule.left)
    lines.append(f"pdl.rewrite {root} {{")
    result = value(rule.right)
    return "\n".join([*lines, f"pdl.replace {root} with ({result} : !pdl.value)", "}", "}\n"])


def write_mlir(rules: list[Rule], graph: Graph, out: Path) -> None:
    patterns = f"module @patterns {{\n{''.join(map(pdl, rules))}}}\n"
    inputs = ", ".join(f"%n{n}: i64" for n in range(CONSTANTS, LEAVES))
    with (out / "work.mlir").open("w") as file:
        file.write(f"{patterns}module @ir {{\nfunc.func @main({inputs}) -> i64 {{\n")
        file.writelines(f"%n{n} = llvm.mlir.constant({n} : i64) : i64\n" for n in range(CONSTANTS))
        for n, (operator, *operands) in enumerate(graph.nodes[LEAVES:], LEAVES):
            name, values = f"llvm.{LLVM[operator]}", ", ".join([f"%n{o}" for o in operands])
            if "intr" in name:
                file.write(f'%n{n} = "{name}"({values}) : ({", ".join(["i64"] * len(operands))}) -> i64\n')
            else:
                file.write(f"%n{n} = {name} {values} : i64\n")
        file.write(f"return %n{len(graph.nodes) - 1} : i64\n}}\n}}\n")


SHAPES = {"dag": make_dag, "chain": make_chain}


def generate(shape: str, size: int, rule_count: int, out: Path) -> dict[str, int]:
    rng = Random(1)
    rules = make_rules(rule_count, rng)
    graph = SHAPES[shape](size, rules, rng)
    out.mkdir()
    write_regraft(rules, graph, out)
    write_mlir(rules, graph, out)
    return graph.expected()
