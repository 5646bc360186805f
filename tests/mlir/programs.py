"""Random programs with any control flow, and an interpreter for them that shares nothing with the engine."""

import random
import re
from dataclasses import dataclass, field

BINARY = {
    "arith.addi": lambda a, b: a + b,
    "arith.subi": lambda a, b: a - b,
    "arith.muli": lambda a, b: a * b,
    "arith.andi": lambda a, b: a & b,
    "arith.xori": lambda a, b: a ^ b,
    "arith.divui": lambda a, b: a // b,
    "arith.remui": lambda a, b: a % b,
}
SHIFTS = {"arith.shli": lambda a, b: a << b, "arith.shrui": lambda a, b: a >> b}


def dominators(successors):
    """For each block that can be reached, those without which it cannot."""

    def reached(without):
        found, pending = set(), [0]
        while pending:
            block = pending.pop()
            if block != without and block not in found:
                found.add(block)
                pending += successors[block]
        return found

    cuts = {block: reached(block) for block in range(len(successors))}
    return {block: [other for other in cuts if block not in cuts[other]] for block in reached(None)}


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def define(self, lines, text):
        lines.append(f"{(name := self.name())} = {text}")
        return name

    def value(self, lines, values):
        if self.random.random() < 0.65:
            return self.random.choice(values[-6:] if self.random.random() < 0.5 else values)
        return self.define(
            lines, f'"arith.constant"() <{{value = {self.random.choice([0, 0, 1, 2, 4])} : i8}}> : () -> i8'
        )

    def condition(self, lines, values):
        operands = ", ".join(self.value(lines, values) for _ in range(2))
        name = self.define(lines, f'"arith.cmpi"({operands}) <{{predicate = 0 : i64}}> : (i8, i8) -> i1')
        if self.random.random() < 0.2:
            true = self.define(lines, '"arith.constant"() <{value = true}> : () -> i1')
            name = self.define(lines, f'"arith.xori"({name}, {true}) : (i1, i1) -> i1')
        return name

    def statements(self, lines, values, depth):
        for _ in range(self.random.choice([0, 0, 1, 2, 5])):
            kind = self.random.random()
            if kind < 0.5:
                operands = ", ".join(self.value(lines, values) for _ in range(2))
                for op in self.random.choice([[op] for op in BINARY] + [["arith.divui", "arith.remui"]]):
                    values.append(self.define(lines, f'"{op}"({operands}) : (i8, i8) -> i8'))
            elif kind < 0.8:
                op = self.random.choice(["test.print", "test.print", "test.store"])
                lines.append(f'"{op}"({self.value(lines, values)}) : (i8) -> ()')
            elif kind < 0.9 or depth == 2:
                values.append(self.define(lines, '"test.load"() : () -> i8'))
            elif kind < 0.95:
                body = self.region(values, "test.end", depth + 1)
                values.append(self.define(lines, f'"test.run"() ({{\n{body}\n}}) : () -> i8'))
            else:
                condition, sides = self.condition(lines, values), []
                for _ in range(2):
                    side, inner = [], list(values)
                    self.statements(side, inner, depth + 1)
                    sides.append("\n".join([*side, f'"scf.yield"({inner[-1]}) : (i8) -> ()']))
                values.append(
                    self.define(lines, f'"scf.if"({condition}) ({{\n{sides[0]}\n}}, {{\n{sides[1]}\n}}) : (i1) -> i8')
                )

    def terminator(self, lines, values, targets, arguments, end):
        sizes = [len(arguments[target]) for target in targets]
        passed = [self.value(lines, values) for _ in range(sum(sizes))]
        op, own, kinds, properties = "cf.br", [], [], ""
        if not targets:
            op, own, kinds = end, [self.value(lines, values)], ["i8"]
        elif len(targets) == 2:
            op, own, kinds = "cf.cond_br", [self.condition(lines, values)], ["i1"]
            properties = f" <{{operandSegmentSizes = array<i32: 1, {sizes[0]}, {sizes[1]}>}}>"
        elif len(targets) == 3:
            op, own, kinds = "cf.switch", [self.value(lines, values)], ["i8"]
            properties = (
                f" <{{case_operand_segments = array<i32: {sizes[1]}, {sizes[2]}>,"
                " case_values = dense<[0, 1]> : vector<2xi8>,"
                f" operandSegmentSizes = array<i32: 1, {sizes[0]}, {sizes[1] + sizes[2]}>}}>"
            )
        elif self.random.random() < 0.15:
            op = "test.jump"
        labels = f"[{', '.join(f'^b{target}' for target in targets)}]" if targets else ""
        lines.append(
            f'"{op}"({", ".join(own + passed)}){labels}{properties} : ({", ".join(kinds + ["i8"] * len(passed))}) -> ()'
        )

    def region(self, outer, end, depth, inputs=()):
        count = self.random.choice([1, 3, 5] if depth else [1, 3, 6, 12])
        successors = [
            [
                self.random.randrange(block + 1 if block + 1 < count and self.random.random() < 0.8 else 1, count)
                for _ in range(self.random.choice([1, 1, 1, 2, 2, 3]) if block + 1 < count else 0)
            ]
            for block in range(count)
        ]
        above = dominators(successors)
        arguments = [list(inputs)] + [[self.name() for _ in range(self.random.randrange(3))] for _ in range(count - 1)]
        defined, texts = {}, {}
        for block in sorted(range(count), key=lambda block: len(above.get(block, range(count + 1)))):
            values = [*outer, *(value for other in above.get(block, [0]) if other != block for value in defined[other])]
            first = len(values)
            values += arguments[block]
            lines = [f"^b{block}({', '.join(f'{name}: i8' for name in arguments[block])}):"]
            self.statements(lines, values, depth)
            self.terminator(lines, values, successors[block], arguments, end)
            defined[block], texts[block] = values[first:], "\n".join(lines)
        return "\n".join(texts[block] for block in [0, *self.random.sample(range(1, count), count - 1)])

    def function(self, name):
        body = self.region([], "func.return", 0, [self.name(), self.name()])
        return f'"func.func"() <{{function_type = (i8, i8) -> i8, sym_name = "{name}"}}> ({{\n{body}\n}}) : () -> ()\n'


def module(seeds):
    return "".join(Generator(seed).function(f"f{seed}") for seed in seeds)


@dataclass
class Op:
    result: str
    name: str
    operands: list
    successors: list
    rest: str
    regions: list = field(default_factory=list)


OP = re.compile(r'(?:(%\S+) = )?"([\w.]+)"\((.*?)\)(?:\[(.*?)\])?(.*)')
VALUE = re.compile(r"%[\w.$-]+")


def parse_region(lines):
    """From a label to its arguments and operators, and the line that has ended the region."""
    blocks = {}
    for line in lines:
        if line.startswith("}"):
            return blocks, line
        if line.startswith("^"):
            blocks[re.match(r"\^[\w$]+", line)[0]] = (VALUE.findall(line), [])
            continue
        result, name, operands, successors, rest = OP.fullmatch(line).groups("")
        op = Op(result, name, VALUE.findall(operands), successors.split(", "), rest)
        while line.endswith("{"):
            region, line = parse_region(lines)
            op.regions.append(region)
        if not blocks:
            blocks[""] = ([], [])
        list(blocks.values())[-1][1].append(op)
    return blocks, ""


def functions(text):
    [(_, ops)] = parse_region(line.strip() for line in text.splitlines())[0].values()
    return [op.regions[0] for op in ops]


class Stop(Exception):
    pass


class Machine:
    """`events` ends with the result, or with why the run has stopped."""

    def __init__(self, function, inputs, steps):
        self.events, self.cell, self.steps = [], 0, steps
        try:
            self.events.append(("result", self.run(function, inputs, {})))
        except ZeroDivisionError:
            self.events.append("trap")
        except Stop:
            self.events.append("stopped")

    def run(self, region, inputs, outer):
        values, label = dict(outer), next(iter(region))
        while label is not None:
            label, inputs = self.run_block(region, label, inputs, values)
        return inputs[0]

    def run_block(self, region, label, inputs, values):
        self.steps -= 1
        if self.steps < 0:
            raise Stop
        names, ops = region[label]
        values.update(zip(names, inputs, strict=True))
        for op in ops[:-1]:
            values[op.result] = self.compute(op, [values[name] for name in op.operands], values)
        last = ops[-1]
        given = [values[name] for name in last.operands]
        if last.name not in ("cf.cond_br", "cf.switch"):
            return last.successors[0] or None, given
        sizes = [len(region[target][0]) for target in last.successors]
        taken = 1 - given[0] if last.name == "cf.cond_br" else {0: 1, 1: 2}.get(given[0], 0)
        groups = [1, sizes[0], sum(sizes[1:])]
        assert f"operandSegmentSizes = array<i32: {str(groups)[1:-1]}>" in last.rest
        assert last.name == "cf.cond_br" or f"case_operand_segments = array<i32: {str(sizes[1:])[1:-1]}>" in last.rest
        return last.successors[taken], given[1 + sum(sizes[:taken]) :][: sizes[taken]]

    def compute(self, op, given, values):
        mask = 1 if op.rest.endswith("i1") else 255
        if op.name == "arith.constant":
            text = re.search(r"value = ([-\w]+)", op.rest)[1]
            return int({"true": 1, "false": 0}.get(text, text)) & mask
        if op.name == "test.print":
            return self.events.append(given[0])
        if op.name == "test.store":
            self.cell = given[0]
        if op.name in ("test.load", "test.store"):
            return self.cell
        if op.regions:
            return self.run(op.regions[1 - given[0] if given else 0], [], values)
        return (BINARY | SHIFTS | {"arith.cmpi": lambda a, b: int(a == b)})[op.name](*given) & mask
