"""Graphs as plain Python objects, their text, and a form in which two of them can be compared."""

import re
from dataclasses import dataclass, field

DECLARATIONS = """\
op Add(a, b) commutative associative
op Mul(a, b) commutative associative
op Eq(a, b) commutative
op Shift(a, by=1)
op Load(a) impure
op Store(a, b) effect
op Emit(a, b) effect
"""
COMMUTATIVE = {"Add", "Mul", "Eq"}
EFFECTS = {"Store", "Emit"}
IMPURE = EFFECTS | {"Load"}
DEFAULTS = {"Shift": {"by": 1}}

# What is not an operator. The operand of SECOND is a node with two outputs.
INPUT, CONSTANT, SECOND = "input", "constant", "second"


@dataclass(eq=False)
class Node:
    op: str
    operands: list = field(default_factory=list)  # None for an omitted one
    attrs: dict = field(default_factory=dict)  # integers and regions
    number: int = 0
    region: "Region | None" = field(default=None, repr=False)

    @property
    def nested(self):
        return [value for value in self.attrs.values() if isinstance(value, Region)]

    @property
    def is_operator(self):
        return self.op not in (INPUT, CONSTANT, SECOND)

    def holds(self, ops):
        return self.op in ops or any(node.holds(ops) for region in self.nested for node in region.nodes)

    def reads(self):
        """Its operands, and for each nested graph the outer values that it captures."""
        return self.operands + [value for region in self.nested for value in region.captures()]

    def effective_attrs(self):
        return DEFAULTS.get(self.op, {}) | self.attrs


@dataclass(eq=False)
class Region:
    inputs: list = field(default_factory=list)
    nodes: list = field(default_factory=list)  # without constants, which belong to no region
    outputs: list = field(default_factory=list)

    def add(self, node):
        node.region = self
        (self.inputs if node.op == INPUT else self.nodes).append(node)
        return node

    def reads(self):
        return [value for node in self.nodes for value in node.reads() if value] + self.outputs

    def captures(self):
        return list(dict.fromkeys(value for value in self.reads() if value.region not in (self, None)))

    def with_nested(self):
        return [self] + [inner for node in self.nodes for region in node.nested for inner in region.with_nested()]


def constant(number):
    return Node(CONSTANT, number=number)


def trimmed(operands):
    while operands and operands[-1] is None:
        operands = operands[:-1]
    return operands


def graph_text(main):
    names = {}

    def name(value):
        if value is None or value.op == CONSTANT:
            return str(value.number) if value else "none"
        if value.op == SECOND:
            return name(value.operands[0]) + "b"
        return names.setdefault(value, f"n{len(names)}")

    def statement(node):
        attrs = [f"{key}={body(value) if isinstance(value, Region) else value}" for key, value in node.attrs.items()]
        targets = f"{name(node)}, {name(node)}b" if node.op == "Both" else name(node)
        return f"  {targets} = {node.op}({', '.join([*map(name, node.operands), *attrs])})\n"

    def body(region):
        head = f"graph g({', '.join(map(name, region.inputs))}) {{\n"
        statements = "".join(statement(node) for node in region.nodes if node.is_operator)
        return f"{head}{statements}  return {', '.join(map(name, region.outputs))}\n}}"

    return body(main) + "\n"


def terms_text(main):
    def term(value):
        if value.is_operator:
            return f"{value.op}({', '.join(map(term, value.operands))})"
        return f"n{main.inputs.index(value)}" if value.op == INPUT else str(value.number)

    return "".join(term(output) + "\n" for output in main.outputs)


class Parser:
    """Reads the part of graph text that these tests meet."""

    def __init__(self, text):
        self.tokens = ["", "", *reversed(re.findall(r"-?\w+|\S", text))]

    def take(self, *wanted):
        return self.tokens.pop() if not wanted or self.tokens[-1] in wanted else None

    def separated(self, item):
        items = [item()]
        while self.take(","):
            items.append(item())
        return items

    def bracketed(self, item):
        if not self.take("(") or self.take(")"):
            return []
        items = self.separated(item)
        assert self.take(")")
        return items

    def graph(self, outer):
        region, names = Region(), dict(outer)
        assert self.take("graph")
        if self.tokens[-1] != "(":
            self.take()
        names |= {name: region.add(Node(INPUT)) for name in self.bracketed(self.take)}
        assert self.take("{")
        while not self.take("return"):
            first, *others = self.separated(self.take)
            assert self.take("=")
            names[first] = self.term(region, names)
            names |= {name: region.add(Node(SECOND, [names[first]])) for name in others}
        region.outputs = self.separated(lambda: self.term(region, names))
        assert self.take("}")
        return region

    def term(self, region, names):
        word = self.take()
        if not word[0].isupper():
            return None if word == "none" else names[word] if word[0].isalpha() else constant(int(word))
        node = Node(word)

        def argument():
            if self.tokens[-2] != "=":
                node.operands.append(self.term(region, names))
                return
            key, _ = self.take(), self.take()
            node.attrs[key] = self.graph(names) if self.tokens[-1] == "graph" else int(self.take())

        self.bracketed(argument)
        return region.add(node)


def parse_graph(text):
    return Parser(text).graph({})


def structure(main):
    """Lines that are equal for graphs that differ only in names and in the order of pure nodes. Sharing counts."""
    numbers, lines = {}, []

    def visit(value):
        if value is None or value.op == CONSTANT:
            return value and value.number
        if value not in numbers:
            operands = [visit(operand) for operand in trimmed(value.operands)]
            attrs = {k: body(v) if isinstance(v, Region) else v for k, v in sorted(value.effective_attrs().items())}
            numbers[value] = f"#{len(numbers)}"
            lines.append(f"{numbers[value]} = {value.op} {operands} {attrs}")
        return numbers[value]

    def body(region):
        ordered = [node for node in region.nodes if node.holds(IMPURE)]
        has_effects = any(node.holds(EFFECTS) for node in ordered)
        seen = [[visit(value) for value in values] for values in (region.inputs, ordered * has_effects, region.outputs)]
        return [*seen, sum(node.is_operator for node in region.nodes)]

    summary = body(main)
    return [*lines, f"inputs, effects, outputs and size: {summary}"]
