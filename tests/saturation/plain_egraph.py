"""Equality saturation in the plainest way, sharing nothing with the program: all matches, then the congruence closure.

A term is a tuple of an operator and its operands, or a string: a leaf in a graph, and a variable in a pattern."""

import itertools
import math


def spell(term):
    if isinstance(term, str):
        return term
    return f"{term[0]}({', '.join(map(spell, term[1:]))})" if term[1:] else term[0]


def subterms(term):
    yield term
    for operand in () if isinstance(term, str) else term[1:]:
        yield from subterms(operand)


class EGraph:
    def __init__(self, commutative=()):
        self.commutative = commutative
        self.leaders = []
        self.nodes = {}  # from (head, classes...) to a class

    def find(self, index):
        while self.leaders[index] != index:
            index = self.leaders[index]
        return index

    def add(self, term, bindings=None):
        if isinstance(term, str) and bindings is not None:
            return bindings[term]
        node = (term,) if isinstance(term, str) else (term[0], *(self.find(self.add(t, bindings)) for t in term[1:]))
        if node not in self.nodes:
            self.nodes[node] = len(self.leaders)
            self.leaders.append(len(self.leaders))
        return self.find(self.nodes[node])

    def close(self):
        while True:
            old, self.nodes = self.nodes, {}
            for (head, *operands), index in old.items():
                twin = self.nodes.setdefault((head, *map(self.find, operands)), index)
                self.leaders[self.find(index)] = self.find(twin)
            if old.keys() == self.nodes.keys():
                return

    def classes(self):
        found = {}
        for node, index in self.nodes.items():
            found.setdefault(self.find(index), []).append(node)
        return found

    def match(self, classes, pattern, index, bindings):
        if isinstance(pattern, str):
            return [bindings | {pattern: index}] if bindings.get(pattern, index) == index else []
        found = []
        for head, *operands in classes[index]:
            if head != pattern[0]:
                continue
            for order in [operands, operands[::-1]] if head in self.commutative else [operands]:
                partial = [bindings]
                for part, operand in zip(pattern[1:], order, strict=True):
                    partial = [more for some in partial for more in self.match(classes, part, operand, some)]
                found += partial
        return found

    def counts(self):
        return len(self.nodes), len(self.classes())

    def run(self, rules, rounds):
        """Says whether a round has changed nothing."""
        for _ in range(rounds):
            classes, has_changed = self.classes(), False
            matches = [
                (right, i, found)
                for left, right in rules
                for i in classes
                for found in self.match(classes, left, i, {})
            ]
            for right, index, bindings in matches:
                result = self.find(self.add(right, bindings))
                has_changed |= result != self.find(index)
                self.leaders[result] = self.find(index)
            self.close()
            if not has_changed:
                return True
        return False

    def holds(self, term):
        """The class of a term, or None."""
        node = (term,) if isinstance(term, str) else (term[0], *map(self.holds, term[1:]))
        return self.find(self.nodes[node]) if node in self.nodes else None

    def choice_count(self):
        return math.prod(map(len, self.classes().values()))

    def terms(self, root):
        """The term of each choice of one node for every class, unless that has a cycle."""
        classes = self.classes()

        def term(choice, index, above):
            if index in above:
                raise RecursionError
            head, *operands = choice[index]
            return head if head.islower() else (head, *(term(choice, operand, above | {index}) for operand in operands))

        for nodes in itertools.product(*classes.values()):
            try:
                yield term(dict(zip(classes, nodes, strict=True)), self.find(root), set())
            except RecursionError:
                continue
