"""A rewriter that sweeps whole graphs again and again, and keeps no state that could go stale."""

from collections import Counter

from plain_graph import CONSTANT, EFFECTS, Node, constant, trimmed
from plain_match import Matcher, equal, variables
from plain_rule import Chain, Computed, Run, Term, Var

MAX_REWRITES = 200
MAX_NESTING = 30


class Undecided(Exception):
    """The rules do not settle soon, or the language leaves the outcome open."""


class Builder:
    """Builds results. `built` holds each distinct term once, operands first."""

    def __init__(self, rewriter, bound):
        self.rewriter, self.bound, self.built, self.nodes = rewriter, bound, {}, []

    def value(self, result):
        match result:
            case Var(name):
                return self.bound[name]
            case Computed(_, compute):
                return compute(self.rewriter, self.bound)
            case Term() | Chain():
                if result not in self.built:
                    self.built[result] = self.term(result) if isinstance(result, Term) else self.chain(result)
                return self.built[result]
        return result

    def node(self, result):
        value = self.value(result)
        return constant(value) if isinstance(value, int) else value

    def make(self, op, operands, attrs):
        self.nodes.append(Node(op, trimmed(operands), attrs))
        return self.nodes[-1]

    def term(self, result):
        operands = []
        for operand in result.operands:
            operands += self.bound[operand.name] if isinstance(operand, Run) else [self.node(operand)]
        attrs = self.bound.get(result.rest, {}) | {key: self.value(value) for key, value in result.attrs}
        return self.make(self.bound[result.op[1:]] if result.op.startswith("$") else result.op, operands, attrs)

    def chain(self, result):
        tree, *others = self.value(result.leaves)
        for leaf in others:
            tree = self.make(result.op, [tree, leaf], {})
        return tree


class Rewriter:
    def __init__(self, rules, graph):
        self.rules, self.graph = rules, graph
        self.fired = Counter()
        self.steps = self.nesting = 0
        self.region = graph  # where a rule is being tried

    def bindings(self, rule, node):
        """Yields the roots and the bindings of each match whose conditions hold."""
        matcher = Matcher(self.region)
        for first in matcher.match(rule.roots[0], node, {}):
            for roots, bound in self.further_roots(rule, node, first) if rule.roots[1:] else [([node], first)]:
                if all(condition.compute(self, bound) for condition in rule.conditions):
                    yield roots, bound

    def further_roots(self, rule, node, first):
        shared = [name for name in variables(rule.roots[1]) if name in first]
        for other in self.region.nodes:
            for bound in Matcher(self.region).match(rule.roots[1], other, first) if other is not node else []:
                if any(first[name].op == CONSTANT or first[name] not in other.operands for name in shared):
                    raise Undecided("the roots share a value that is only equal")
                if node in bound.values() or other in bound.values():
                    raise Undecided("one root reads the other")
                yield [node, other], bound

    def attempt(self, rules, node):
        """The first rule that applies, with each of its roots, what replaces it, and the nodes built for that."""
        if self.nesting > MAX_NESTING:
            raise Undecided("each result is rewritten again")
        for rule in rules:
            for roots, bound in self.bindings(rule, node):
                builders = [Builder(self, bound) for _ in roots]
                values = [builder.node(result) for builder, result in zip(builders, rule.results, strict=True)]
                self.steps += 1
                if self.steps > MAX_REWRITES or any(map(same_shape, values, roots)):
                    raise Undecided("a rule loops")
                return rule, list(zip(roots, values, [builder.nodes for builder in builders], strict=True))
        return None, []

    def normal(self, result, bound):
        """The normal form of a term whose variables are normal already."""
        builder = Builder(self, bound)
        return self.normalise(builder.node(result), builder.nodes)

    def normalise(self, value, fresh):
        self.nesting += 1
        forms = {}
        for node in fresh:
            node.operands = [forms.get(operand, operand) for operand in node.operands]
            for _, replacement, built in self.attempt(self.rules, node)[1]:
                forms[node] = self.normalise(replacement, built)
        self.nesting -= 1
        return forms.get(value, value)

    def replace(self, root, value, built):
        region = root.region
        at = region.nodes.index(root)
        for inner in region.with_nested():
            for node in inner.nodes:
                node.operands = [value if operand is root else operand for operand in node.operands]
            inner.outputs = [value if output is root else output for output in inner.outputs]
        region.nodes[at : at + 1] = built
        for node in built:
            node.region = region

    def visit(self, rules, node, step, once):
        """Unless the pass runs once, the nodes of a result are finished before the walk goes on."""
        if not node.is_operator or node.region not in self.graph.with_nested() or node not in node.region.nodes:
            return
        self.region = node.region
        rule, replacements = self.attempt(rules, node)
        if rule:
            self.fired[rule.name] += 1
            for replacement in replacements:
                self.replace(*replacement)
            drop_dead(self.graph)
        self.nesting += 1
        for fresh in [fresh for _, _, built in replacements for fresh in built if not once][::step]:
            self.visit(rules, fresh, step, once)
        self.nesting -= 1

    def nodes(self):
        """Going forward, a graph comes before those that are nested in it."""
        return [node for region in self.graph.with_nested() for node in region.nodes]

    def run(self, rule_first=False, backward=False, once=False):
        step, loaded = -1 if backward else 1, self.nodes()
        while True:
            before = self.fired.total()
            for rules in [[rule] for rule in self.rules] if rule_first else [self.rules]:
                for node in (loaded if once else self.nodes())[::step]:
                    self.visit(rules, node, step, once)
            if once or self.fired.total() == before:
                return


def same_shape(a, b):
    """Whether replacing `b` by `a` might count as no change."""
    return a.op == b.op and len(a.operands) == len(b.operands) and all(map(equal, a.operands, b.operands))


def drop_dead(region):
    live = set(region.outputs)
    for node in reversed(region.nodes):
        if node in live or node.holds(EFFECTS):
            for nested in node.nested:
                drop_dead(nested)
            live.update([node, *node.reads()])
    region.nodes = [node for node in region.nodes if node in live]
