"""Random rules over a few operators, so that they overlap and feed each other."""

from dataclasses import replace

from plain_graph import Node
from plain_match import equal, uses, variables
from plain_rule import Bind, Chain, Computed, Const, Either, Optional, Rule, Run, Term, Var

# A result mostly holds operators that come after its root here, which is why most sets of rules settle.
ARITIES = {"F": 2, "Add": 2, "Cat": None, "G": 1, "Opt": None, "Mul": 2, "Shift": 1, "H": 3, "Eq": 2, "K": 1, "Z": 0}
FEATURE_OF = {
    "Add": "commutative",
    "Mul": "commutative",
    "Eq": "commutative",
    "Cat": "runs",
    "Opt": "optional",
    "Shift": "attributes",
}
NUMBERS = range(3)


def operators(features):
    return [op for op in ARITIES if FEATURE_OF.get(op, "plain") in {"plain", *features}]


def variant(pattern, rng):
    """Another pattern with the same variables."""
    if isinstance(pattern, int):
        return (pattern + 1) % len(NUMBERS)
    if not isinstance(pattern, Term) or pattern.op not in ("F", "G", "H", "K"):
        return pattern
    operands = [variant(operand, rng) if rng.random() < 0.5 else operand for operand in pattern.operands]
    return replace(pattern, op={"G": "K", "K": "G"}.get(pattern.op, pattern.op), operands=tuple(operands[::-1]))


class RuleMaker:
    def __init__(self, rng, features, name):
        self.rng, self.features, self.name = rng, features, name
        self.ops = operators(features)
        self.count, self.may_load = 0, True
        # The variables so far, by what they hold.
        self.values, self.constants, self.nodes, self.optionals = [], [], [], []
        self.runs, self.lists, self.integers, self.rests = [], [], [], []
        self.conditions, self.rebuilds, self.tested = [], [], []

    def wants(self, feature, chance):
        return feature in self.features and self.rng.random() < chance

    def fresh(self, *kinds):
        self.count += 1
        for kind in kinds:
            kind.append(f"x{self.count}")
        return f"x{self.count}"

    def require(self, text, compute):
        self.conditions.append(Computed(text, compute))

    def leaf(self):
        roll = self.rng.random()
        if roll < 0.15:
            return self.rng.choice(NUMBERS)
        if roll < 0.25 and self.wants("binders", 1):
            return Const(self.fresh(self.values, self.constants))
        if roll < 0.42 and self.values:
            return Var(self.rng.choice(self.values))
        return Var("_" if roll > 0.95 else self.fresh(self.values))

    def operand(self, depth):
        if depth <= 0 or self.rng.random() < 0.45:
            leaf = self.leaf()
            return (
                Either(leaf, variant(leaf, self.rng)) if isinstance(leaf, int) and self.wants("either", 0.4) else leaf
            )
        if self.wants("outputs", 0.15):
            return Term("Both", (self.operand(depth - 1),), second=self.rng.random() < 0.6)
        if self.may_load and self.wants("effects", 0.1):
            return Term("Load", (self.operand(depth - 1),))
        if self.wants("dynamic", 0.25):
            return self.dynamic(depth, ["G", "K", "Shift"])
        inner = self.term(self.rng.choice(self.ops), depth)
        if isinstance(inner, Term) and self.wants("either", 0.4):
            return Either(inner, variant(inner, self.rng))
        return Bind(self.fresh(self.nodes), inner) if self.wants("binders", 0.3) else inner

    def dynamic(self, depth, choices):
        name, allowed = self.fresh(), self.rng.sample(choices, 2)
        self.require(f"{name} in [{', '.join(allowed)}]", lambda _, bound: bound[name] in allowed)
        rest = self.fresh() if self.rng.random() < 0.5 else None
        operand = self.operand(depth - 1)
        self.rebuilds.append(Term(f"${name}", rest=rest))
        return Term(f"${name}", (operand,), rest=rest)

    def optional(self):
        if self.rng.random() < 0.6:
            return Optional(self.rng.choice([Var, Var, Const])(self.fresh(self.optionals)))
        return Optional(Term("G", (Var(self.fresh(self.optionals)),)))

    def term(self, op, depth):
        if op in ("Add", "Mul") and self.wants("chains", 0.6):
            if self.rng.random() < 0.5:
                return Chain(op, Var(self.fresh(self.runs, self.lists)))
            return Chain(op, tuple(self.operand(min(depth - 1, 1)) for _ in range(self.rng.randint(2, 4))))
        if op == "Opt":
            return Term(op, (self.operand(depth - 1), *(self.optional() for _ in range(self.rng.randint(0, 2)))))
        if op == "Cat":
            shape = self.rng.choice(["rpr", "pr", "rp", "rprpr", "rppr", "pp", "r"])
            return Term(op, tuple(Run(self.fresh(self.runs)) if c == "r" else self.operand(depth - 1) for c in shape))
        term = Term(op, tuple(self.operand(depth - 1) for _ in range(ARITIES[op])))
        return self.with_attrs(term) if op == "Shift" or (op == "K" and "attributes" in self.features) else term

    def with_attrs(self, term):
        roll = self.rng.random()
        if roll < 0.25:
            return replace(term, attrs=(("by", self.rng.choice(NUMBERS)),))
        if roll < 0.5 and term.op == "Shift":
            return replace(term, attrs=(("by", Var(self.fresh(self.integers))),))
        if roll < 0.7:
            return replace(term, rest=self.fresh(self.rests) if term.op == "Shift" else "")
        return term

    def add_conditions(self, lower):
        rng, n = self.rng, self.rng.choice(NUMBERS)
        if self.constants and self.wants("conditions", 0.6):
            c = rng.choice(self.constants)
            self.require(f"{c} % 3 != {n}", lambda _, bound: bound[c].number % 3 != n)
        if self.integers and self.wants("conditions", 0.5):
            i = rng.choice(self.integers)
            self.require(f"{i} >= {n}", lambda _, bound: bound[i] >= n)
        if self.runs and self.wants("conditions", 0.5):
            run = rng.choice(self.runs)
            self.require(f"len({run}) > {n}", lambda _, bound: len(bound[run]) > n)
        if self.optionals and self.wants("conditions", 0.3):
            o = rng.choice(self.optionals)
            self.require(f"{o} != none", lambda _, bound: bound[o] is not None)
        if len(self.values) > 1 and self.wants("conditions", 0.3):
            a, b = rng.sample(self.values, 2)
            self.require(f"{a} != {b}", lambda _, bound: not equal(bound[a], bound[b]))
        if self.values and self.wants("conditions", 0.2):
            v = rng.choice(self.values)
            self.require(f"not ({v} is const _)", lambda _, bound: bound[v].op != "constant")
        if self.nodes and self.wants("uses", 0.8):
            node, single = rng.choice(self.nodes), rng.random() < 0.6
            text = f"single_use({node})" if single else f"uses({node}) > 1"
            self.require(text, lambda _, bound: (uses(bound[node]) == 1) == single)
        if self.values and lower and self.wants("normal", 0.5):
            self.require_normal(lower)

    def require_normal(self, lower):
        def side():
            term = Term(op := self.rng.choice(lower), self.operands(op, lower, self.rng.randint(1, 2)))
            self.tested += [term] * ("$" not in str(term))
            return Computed(f"normal({term})", lambda rewriter, bound: rewriter.normal(term, bound))

        name, same = self.rng.choice(self.values), self.rng.random() < 0.3
        variable, zero = Computed(name, lambda _, bound: bound[name]), Computed("Z", lambda *_: Node("Z"))
        left, right = side(), side() if self.rng.random() < 0.3 else self.rng.choice([variable, zero])
        self.require(
            f"{left} {'==' if same else '!='} {right}",
            lambda *context: equal(left.compute(*context), right.compute(*context)) == same,
        )

    def number(self):
        if self.constants and self.rng.random() < 0.6:
            c = self.rng.choice(self.constants)
            return Computed(f"({c} + 1) % 3", lambda _, bound: (bound[c].number + 1) % 3)
        return Var(self.rng.choice(self.integers)) if self.integers else self.rng.choice(NUMBERS)

    def operands(self, op, lower, depth):
        count = self.rng.randint(1, 3) if ARITIES[op] is None else ARITIES[op]
        operands = [self.result(lower, depth - 1) for _ in range(count)]
        if count > 1 and self.rng.random() < 0.15:
            operands[-1] = operands[0]
        if op == "Cat" and self.runs:
            operands.insert(self.rng.randint(0, count), Run(self.rng.choice(self.runs)))
        if op == "Opt" and self.optionals:
            operands.insert(1, Var(self.rng.choice(self.optionals)))
        return tuple(operands)

    def result(self, lower, depth):
        rng = self.rng
        if depth <= 0 or not lower or rng.random() < 0.3:
            names = self.values + self.nodes
            return Var(rng.choice(names)) if names and rng.random() < 0.85 else self.number()
        if self.rebuilds and rng.random() < 0.3:
            return replace(self.rebuilds.pop(), operands=(self.result(lower, 0),))
        if self.tested and rng.random() < 0.3:
            return rng.choice(self.tested)
        if self.lists and "Mul" in lower and rng.random() < 0.5:
            return Chain("Mul", Var(rng.choice(self.lists)))
        op = rng.choice(lower)
        term = Term(op, self.operands(op, lower, depth))
        if op == "Shift":
            attrs = (("by", self.number()),) if rng.random() < 0.5 else ()
            return replace(term, attrs=attrs, rest=rng.choice(self.rests) if self.rests else None)
        return term

    def witness(self, names):
        """A node that no rule matches, and that shows which rule fired with which bindings."""
        spliced = [Run(name) if name in self.runs else Var(name) for name in names if name not in ("_", *self.rests)]
        return Term(self.name.upper(), tuple(part for item in spliced for part in (item, 9)))

    def two_roots(self):
        shared = Var(self.fresh())
        roots = [
            self.rng.choice([Term("G", (shared,)), Term("K", (shared,)), Term("F", (shared, Var(self.fresh())))])
            for _ in range(2)
        ]
        if "tangled" not in self.features:
            return Rule(
                self.name,
                tuple(roots),
                (),
                tuple(
                    replace(self.witness(variables(r)), op=self.name.upper() + side)
                    for r, side in zip(roots, "ab", strict=True)
                ),
            )
        self.values = list(dict.fromkeys(variables(Term("", tuple(roots)))))
        return Rule(self.name, tuple(roots), (), tuple(self.result(["H", "Eq"], 2) for _ in roots))

    def effect(self):
        """The plain rewriter does not ask whether a new effect duplicates or moves a Load that was matched."""
        self.may_load = "tangled" in self.features
        root = Term("Store", (self.operand(1), self.operand(2)))
        self.add_conditions([])
        result = Term("Emit", (self.result(self.ops, 1), self.result(self.ops, 1)))
        return Rule(self.name, (root,), tuple(self.conditions), (result,))

    def rule(self):
        if self.wants("roots", 0.4):
            return self.two_roots()
        if self.wants("effects", 0.25):
            return self.effect()
        op, depth = self.rng.choice(self.ops[:-1]), self.rng.choice([2, 2, 3])
        if op == "G" and self.wants("dynamic", 0.5):
            root, op = self.dynamic(depth, ["G", "K", "Shift"]), "K"
        else:
            root = self.term(op, depth)
        if op in ("F", "H") and self.wants("either", 0.3):
            root = Either(root, variant(root, self.rng))
        lower = self.ops[self.ops.index(op) + 1 :]
        self.add_conditions(lower)
        if self.wants("unruly", 0.15):
            result = Term(op, self.operands(op, lower, 1))
        elif self.rng.random() < 0.35:
            result = self.witness(dict.fromkeys(variables(root)))
        else:
            result = self.result([op, *lower] if self.rng.random() < 0.05 else lower, 2)
        if self.wants("tangled", 0.15):
            result = self.rng.choice([Term("Load", (result,)), Term("Emit", (result, 0))])
        return Rule(self.name, (root,), tuple(self.conditions), (result,))


def is_specific(rule):
    return sum(not isinstance(operand, Var) for operand in getattr(rule.roots[0], "operands", ())) > 1


def random_rules(rng, features):
    """With "many", enough to make a deep decision tree, and narrow enough that late ones still get their turn."""
    count, rules = rng.randint(60, 150) if "many" in features else rng.randint(2, 9), []
    while len(rules) < count:
        rule = RuleMaker(rng, features, f"r{len(rules)}").rule()
        if "many" not in features or is_specific(rule) or rng.random() < len(rules) / count / 8:
            rules.append(rule)
    return rules
