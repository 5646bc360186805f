"""Random graphs that are dense in matches and near misses of given rules."""

from plain_graph import COMMUTATIVE, EFFECTS, INPUT, SECOND, Node, Region, constant, trimmed
from plain_rule import Bind, Chain, Const, Either, Optional, Run, Term, Var
from random_rules import ARITIES, NUMBERS, operators


class GraphMaker:
    def __init__(self, rng, features, rules, outer=()):
        self.rng, self.features, self.rules = rng, features, rules
        self.region = Region()
        self.values = [*outer, *(self.region.add(Node(INPUT)) for _ in range(rng.randint(1, 3)))]

    def wants(self, feature, chance):
        return feature in self.features and self.rng.random() < chance

    def pick(self):
        if self.rng.random() < 0.15:
            return constant(self.rng.choice(NUMBERS))
        return self.rng.choice(self.values[-4:] if self.rng.random() < 0.5 else self.values)

    def add(self, op, operands, attrs=None):
        if op in COMMUTATIVE:
            self.rng.shuffle(operands)
        if attrs is None:
            has_attr = op in ("Shift", "K") and self.wants("attributes", 0.6 if op == "Shift" else 0.2)
            attrs = {"by": self.rng.choice(NUMBERS)} if has_attr else {}
        node = self.region.add(Node(op, trimmed(operands), attrs))
        if op not in EFFECTS and not node.holds(EFFECTS):
            self.values.append(node)
        if op == "Both":
            self.values.append(self.region.add(Node(SECOND, [node])))
        return node

    def again(self, value):
        """The value, or now and then a node that is only equal to it."""
        if value.is_operator and not value.nested and "roots" not in self.features and self.rng.random() < 0.3:
            return self.add(value.op, list(value.operands), dict(value.attrs))
        return value

    def plant(self, pattern, bound):
        rng = self.rng
        match pattern if rng.random() > 0.04 else None:
            case int(number):
                return constant(number)
            case Const(name):
                return bound.setdefault(name, constant(rng.choice(NUMBERS)))
            case Var(name) if name != "_":
                return self.again(bound[name]) if name in bound else bound.setdefault(name, self.pick())
            case Bind(_, inner):
                return self.plant(inner, bound)
            case Either(left, right):
                return self.plant(rng.choice([left, right]), bound)
            case Optional(inner):
                return self.plant(inner, bound) if rng.random() < 0.6 else None
            case Term():
                return self.plant_term(pattern, bound)
            case Chain(op, Var()):
                return self.plant_tree(op, [self.pick() for _ in range(rng.randint(2, 5))])
            case Chain(op, leaves):
                return self.plant_tree(op, [self.plant(leaf, bound) for leaf in leaves])
        return self.pick()

    def plant_term(self, pattern, bound):
        operands = []
        for operand in pattern.operands:
            is_run = isinstance(operand, Run)
            operands += [self.pick() for _ in range(self.rng.randint(0, 2))] if is_run else [self.plant(operand, bound)]
        op = self.rng.choice(["G", "K", "Shift"]) if pattern.op.startswith("$") else pattern.op
        attrs = {key: value for key, value in pattern.attrs if isinstance(value, int)}
        node = self.add(op, operands, attrs if attrs and self.rng.random() < 0.8 else None)
        return self.values[-1] if pattern.second else node

    def plant_tree(self, op, leaves):
        while len(leaves) > 1:
            self.rng.shuffle(leaves)
            leaves.append(self.add(op, [leaves.pop(), leaves.pop()]))
            if len(leaves) > 1 and self.rng.random() < 0.8:
                self.values.pop()  # so that it keeps its one reader
        return leaves[0]

    def grow(self, depth):
        rng = self.rng
        if depth < 2 and self.wants("nested", 0.15):
            body = GraphMaker(rng, self.features, self.rules, self.values).graph(rng.randint(1, 4), depth + 1)
            self.add("Loop", [self.pick()], {"body": body})
        elif self.wants("effects", 0.2):
            self.add(*rng.choice([("Load", [self.pick()]), ("Store", [self.pick(), self.pick()])]))
        elif rng.random() < 0.6:
            bound = {}
            for root in rng.choice(self.rules).roots:
                self.plant(root, bound)
        else:
            op = rng.choice(operators(self.features))
            self.add(op, [self.pick() for _ in range(rng.randint(1, 3) if ARITIES[op] is None else ARITIES[op])])

    def graph(self, steps, depth=0):
        for _ in range(steps):
            self.grow(depth)
        read = set(self.region.reads())
        unread = [node for node in self.region.nodes if node not in read and not node.holds(EFFECTS)]
        self.region.outputs = [node for node in unread if not self.wants("unruly", 0.1)] + [self.pick()]
        return self.region


def random_graph(rng, features, rules):
    return GraphMaker(rng, features, rules).graph(rng.randint(4, 30 if "many" in features else 14))
