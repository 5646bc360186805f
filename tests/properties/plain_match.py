"""A matcher that walks one pattern, as the language reference describes it. It yields each binding in turn."""

from itertools import permutations

from plain_graph import COMMUTATIVE, CONSTANT, DEFAULTS, IMPURE, INPUT, SECOND, Node
from plain_rule import Bind, Chain, Const, Either, Optional, Run, Term, Var


def equal(a, b):
    if not (isinstance(a, Node) and isinstance(b, Node)) or a is b:
        return a == b
    if a.op != b.op or a.op == INPUT or a.op in IMPURE or len(a.operands) != len(b.operands):
        return False
    return (
        a.number == b.number and a.effective_attrs() == b.effective_attrs() and all(map(equal, a.operands, b.operands))
    )


def uses(value):
    return value.region.reads().count(value)


def variables(pattern):
    match pattern:
        case Var(name) | Const(name) | Run(name):
            return [name]
        case Bind(name, inner):
            return [name, *variables(inner)]
        case Either(inner, _) | Optional(inner):
            return variables(inner)
        case Term(_, operands, attrs):
            return [name for part in (*operands, *dict(attrs).values()) for name in variables(part)]
        case Chain(_, leaves):
            return variables(leaves) if isinstance(leaves, Var) else variables(Term("", leaves))
    return []


def bind(name, value, bound):
    if name == "_" or (name in bound and equal(bound[name], value)):
        yield bound
    elif name not in bound:
        yield bound | {name: value}


class Matcher:
    """Matches within one region: of the values around it, only constants can be seen into."""

    def __init__(self, region):
        self.region = region

    def is_visible(self, value):
        return value.region in (self.region, None)

    def match(self, pattern, value, bound):
        if value is None:
            if isinstance(pattern, Optional):
                yield bound | dict.fromkeys(variables(pattern))
            return
        match pattern:
            case int(number) if value.op == CONSTANT and value.number == number:
                yield bound
            case Var(name):
                yield from bind(name, value, bound)
            case Const(name) if value.op == CONSTANT:
                yield from bind(name, value, bound)
            case Bind(name, inner):
                for named in bind(name, value, bound):
                    yield from self.match(inner, value, named)
            case Either(left, right):
                yield from self.match(left, value, bound)
                yield from self.match(right, value, bound)
            case Optional(inner):
                yield from self.match(inner, value, bound)
            case Term(second=second) if self.is_visible(value) and second == (value.op == SECOND):
                yield from self.match_node(pattern, value.operands[0] if second else value, bound)
            case Chain(op) if self.is_visible(value) and value.op == op:
                yield from self.match_chain(pattern, value, bound)

    def match_node(self, pattern, node, bound):
        if pattern.op.startswith("$") and node.is_operator:
            bound = bound | {pattern.op[1:]: node.op}
        elif pattern.op != node.op:
            return
        orders = [node.operands, node.operands[::-1]] if node.op in COMMUTATIVE else [node.operands]
        for operands in orders:
            for inner in self.match_list(pattern.operands, operands, bound):
                yield from match_attrs(pattern, node, inner)

    def match_list(self, patterns, values, bound):
        if not patterns:
            if not values:
                yield bound
        elif isinstance(patterns[0], Run):
            for length in range(len(values) + 1):
                yield from self.match_list(patterns[1:], values[length:], bound | {patterns[0].name: values[:length]})
        else:
            for inner in self.match(patterns[0], values[0] if values else None, bound):
                yield from self.match_list(patterns[1:], values[1:], inner)

    def is_link(self, value, op):
        return value.op == op and value.region is self.region and uses(value) == 1

    def leaves(self, node):
        return [
            leaf for part in node.operands for leaf in (self.leaves(part) if self.is_link(part, node.op) else [part])
        ]

    def match_chain(self, pattern, node, bound):
        if self.is_link(node, node.op) and any(n.op == node.op and node in n.operands for n in self.region.nodes):
            return  # it is part of a larger tree
        leaves = self.leaves(node)
        if isinstance(pattern.leaves, Var):
            yield bound | {pattern.leaves.name: leaves}
        elif len(leaves) == len(pattern.leaves):
            for order in permutations(leaves):
                yield from self.match_list(pattern.leaves, order, bound)


def match_attrs(pattern, node, bound):
    effective, mentioned = node.effective_attrs(), dict(pattern.attrs)
    for key, wanted in mentioned.items():
        if key not in effective or (isinstance(wanted, int) and wanted != effective[key]):
            return
        if isinstance(wanted, Var):
            bound = bound | {wanted.name: effective[key]}
    others = {key: value for key, value in node.attrs.items() if key not in mentioned}
    if pattern.rest is not None:
        yield bound | {pattern.rest: others}
    elif others.items() <= DEFAULTS.get(node.op, {}).items():
        yield bound
