"""Random rules that compute, and graphs for them. They have no oracle: the two machines are compared on them."""

PRELUDE = """
op Add(a, b) commutative
op Tri(terms...) commutative
op Shift(a, by=1) = if by == 2 then tensor(i32[], a) else a * by
op Opt(a, b?)
op Sum(a, b) = a + b
op Square(a) = wrap(8, a * a)
op Load(a) impure
op Store(a) effect
option limit = 2
fn twice(n) = n + n
fn least(a, b) = if a < b then a else b
fn gcd(a, b) = if b == 0 then a else gcd(b, a % b)
fn is_small(n) = n >= 0 and n < limit
fn wrapped(t) = Leaf(t, t)
fn depth(t) = if t is G(u) then depth(u) + 1 else 0
pattern unary(t) = G(t) | Shift(t, ..)
pattern small(c) = const c if c < 2
pattern halves(h) = Leaf(const a, const b) let h = (a + b) / 2 if h != 1
pattern settled(t) = G(t) if normal(Leaf(t, 0)) != t
op Unit(k=1)
option label = "a"
option sizes = [1, 2]
option ratio = 0.5
option loud = true
fn same(t) = t
fn count(n) = if n > 0 and n < 9 then count(n - 1) else n
"""
# A result holds only operators that come after its root here, unless it counts a constant down.
ARITIES = {"F": 2, "Add": 2, "Cat": None, "Tag": 1, "G": 1, "Tri": 3, "Shift": 1, "Opt": None, "Sum": 2, "Square": 1}
ARITIES |= {"Unit": 0, "Leaf": 2, "Z": 0, "W": 0}
OPERATORS = list(ARITIES)
KEYS = {"Tag": ["k", "m"], "Shift": ["by"], "Unit": ["k"]}
USUAL_NUMBERS = ["0", "1", "2", "3"]
ODD_LITERALS = ["-1", "1.5", "2.0", '"a"', '"ab"', "true", "9223372036854775807", "18446744073709551615"]
ODD_LITERALS += ["0.0", "-0.0", "1.0", "0.1", "false", '""', "-9223372036854775808"]
ODD_CONSTANTS = ["tensor(i32[], [1])", "tensor(f32[], [2])", "[1, 1]", "[0]", "[1.0, 1.0]", "[1, 2]", "nan", "inf"]
ODD_CONSTANTS += ["tensor(f32[], [0.1])", "tensor(u64[], [1])", "tensor(u8[], [200])", "tensor(i32[2], [1, 1])"]
ODD_ATTRIBUTES = ["[1, 2]", "[1.0, 2]", "[]", '["a"]', "f32", "i64", "tensor(i32[], [1])", "f32[2]", "nan"]


class Maker:
    def __init__(self, rng, oddness):
        self.rng, self.oddness = rng, oddness

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        """Calls the one that it picks, if that is a function."""
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def literal(self):
        return self.rng.choice(ODD_LITERALS if self.chance(self.oddness) else USUAL_NUMBERS)

    def attribute(self):
        return self.rng.choice(ODD_ATTRIBUTES) if self.chance(self.oddness) else self.literal()

    def arity(self, op):
        if ARITIES[op] is None:
            return self.rng.randint(1, 2 if op == "Opt" else 4)
        is_irregular = op in ("F", "G") and self.chance(self.oddness / 2)
        return ARITIES[op] + is_irregular

    def keys(self, op):
        keys = KEYS.get(op, ["k"] if self.chance(self.oddness / 2) and op in ("F", "G") else [])
        return self.rng.sample(keys, self.rng.randint(0, len(keys)))


def node(op, arguments):
    return f"{op}({', '.join(arguments)})" if arguments or op.startswith("$") else op


class RuleMaker(Maker):
    def __init__(self, rng, oddness):
        super().__init__(rng, oddness)
        self.count, self.lower = 0, []
        self.terms, self.numbers, self.runs, self.rests, self.operators, self.tested = [], [], [], [], [], []

    def fresh(self, *kinds):
        self.count += 1
        for kind in kinds:
            kind.append(f"x{self.count}")
        return f"x{self.count}"

    # Patterns

    def leaf(self):
        if self.chance(self.oddness):
            return self.pick(
                lambda: f"{self.pick('halves', 'settled')}({self.fresh(self.terms)})",
                lambda: f"{self.pick('halves', 'small', 'unary')}({self.leaf()})",
                lambda: f"[{self.fresh(self.numbers)}, _]",
                lambda: f"[{self.pick('1', '_', '~1.0')}, {self.fresh(self.numbers)}...]",
                lambda: f"{self.fresh(self.terms)} @ {self.literal()}",
                lambda: "(Leaf({0}, _) | Leaf(_, {0}) | {0})".format(self.fresh(self.terms)),
                lambda: self.rng.choice(self.numbers or "_"),
                *["~1.5", "Unit", "Unit(..)", "tensor(i32[], [1])", "G(_).0", "Z._", "none"],
            )
        return self.pick(
            *[lambda: self.fresh(self.terms)] * 5,
            *[lambda: f"const {self.fresh(self.terms, self.numbers)}"] * 4,
            lambda: self.rng.choice(self.terms or ["_"]),
            self.literal,
            lambda: self.pick("_", "(0 | Z)", "(W | G(_))"),
            lambda: f"{self.pick('unary', 'small')}({self.fresh(self.terms)})",
        )

    def operand(self, depth):
        if depth == 0 or self.chance(0.7):
            return self.leaf()
        inner = self.pattern(self.rng.choice(OPERATORS), depth - 1)
        return f"{self.fresh(self.terms)} @ {inner}" if self.chance(0.2) else inner

    def run(self):
        return self.pick("", "", "", "const ") + self.fresh(self.runs) + "..."

    def pattern(self, op, depth):
        if op == "Cat" or (op in ("Tri", "Add", "F") and self.chance(0.15)):
            shape = self.pick("rpr", "pr", "rp", "ppr", "pp", "r", "rprp")
            inputs = [self.run() if part == "r" else self.operand(depth) for part in shape]
        elif op == "Opt":
            inputs = [self.operand(depth), self.pick(lambda: f"{self.fresh(self.terms)}?", "none", self.leaf)]
        else:
            inputs = [self.operand(depth) for _ in range(self.arity(op))]
        for key in self.keys(op):
            value = self.pick(
                self.literal, *[lambda: self.fresh(self.numbers)] * 3, self.rng.choice(self.numbers or "_")
            )
            inputs.append(f"{key}={value}{'?' * self.chance(0.2)}")
        if op in KEYS and self.chance(0.5):
            inputs.append(".." + self.pick("", lambda: self.fresh(self.rests)))
        if op in ("G", "Square") and self.chance(0.3):
            op = "$" + self.fresh(self.operators)
        return node(op, inputs)

    # Expressions

    def odd_value(self):
        a, b, t = self.number(0), self.number(0), self.variable()
        run = self.rng.choice([*self.runs, f"[{a}, {t}]", "sizes"])
        return self.pick(
            *["label", "sizes", "ratio", "loud", "none", "Z", "Unit", "f32", "[]", "(0.0 * -1)", "sqrt(-1.0)"],
            *[f"{name}({a})" for name in ("same", "count", "float", "int", "sqrt", "log2", "len", "known", "bit_not")],
            *[
                f"{name}({t})"
                for name in ("same", "count", "operator", "uniform", "dtype", "rank", "is_finite", "bits")
            ],
            *[f"{name}({a}, {b})" for name in ("min", "pow", "shl", "close", "wrap", "starts_with")],
            *[f"{name}({run})" for name in ("len", "sum", "max", "any")],
            *[f"{run}[{a}]", f"{run}[-1]", f"{t}[0]", f"{run}[1:]", f"[{a}, {b}]", f"len(inputs({t}))"],
            f"len([y for y in {run} if y != {a}])",
            f"len([u for y in {run} if y is G(u)])",
            *[f"sorted([{a}, {t}])[0]", f"({a} in range(3))", f"range({a} % 3)", f"[{t}, {a}][{b}]", f"value({t})"],
            *[f"({t} + [{a}])", f"({t} == [{a}, 1])", f"sum({t})", f"[{a}, 1][::-1]", f"wrap(8, sum([{a} * {b}, 1]))"],
            f"eval(Sum({a}, {t}))",
            *[f"tensor({type}, {a})" for type in ("i32[]", "u8", "f16[]", "i64[]", "bool", f"dtype({t})[]", "i32[1]")],
            *[f"{name}({t})" for name in ("is_float", "is_integer", "shape", "size")],
            *[f"{name}({value})" for name in ("dtype", "bits", "rank") for value in (a, f"dtype({t})", f"{run}[0]")],
            f"wrap(64, if {a} * {b} > 1 then twice({a} * {b}) else gcd({a} * {b}, 6))",
            f"(if {t} is Add(const u, v) and u > 0 then u else {a})",
            f"(if {t} is Leaf(u, v) and v is const w and w != u then v else {t})",
            lambda: f"holds({self.condition(0)})",
            lambda: self.condition(0),
            lambda: f"normal({t})",
        )

    def number(self, depth=2):
        if depth and self.chance(self.oddness):
            return self.odd_value()
        if depth == 0 or self.chance(0.45):
            names = self.terms if self.chance(0.1) else self.numbers
            return self.rng.choice(names) if names and self.chance(0.8) else self.literal()
        a, b = self.number(depth - 1), self.number(depth - 1)
        return self.pick(
            *[f"({a} {symbol} {b})" for symbol in "++--*/%"],
            *[f"{name}({a}, {b})" for name in ("least", "gcd", "max", "bit_xor")],
            *[f"{name}({a})" for name in ("twice", "abs", "value", "-")],
            f"wrap(64, {a} * {b})",
            f"(signed(8, {a} * {b}) + wrap(4, {a} * {b}))",
            "limit",
            lambda: f"(if {self.condition(0)} then {a} else {b})",
            lambda: f"len({self.rng.choice(self.runs)})" if self.runs else a,
            lambda: self.pick(f"sum([{a}, {b}])", f"[{a}, {b}][1]", f"depth({self.variable()})"),
        )

    def variable(self):
        return self.rng.choice(self.terms or ["0"])

    def normal(self):
        self.tested.append(self.build(1))
        return f"normal({self.tested[-1]})"

    def condition(self, depth=1):
        if depth and self.chance(0.3):
            a, b = self.condition(depth - 1), self.condition(depth - 1)
            return self.pick(f"({a} and {b})", f"({a} or {b})", f"(not {a})", f"(not ({a} and {b}))")
        equal = self.pick("==", "!=")
        if self.chance(self.oddness):
            a, t = self.number(1), self.variable()
            return self.pick(
                lambda: f"({t} {equal} {self.pick('Unit', 'Unit(k=1)', 'G(0)', 'self', self.odd_value)})",
                lambda: f"({self.pick(a, t)} {self.pick('in', 'not in')} {self.rng.choice([*self.runs, 'sizes', t])})",
                lambda: f"({self.pick(a, t)} {self.pick('in', 'not in')} [{self.variable()}, {self.number(1)}])",
                f"({t} is Add(const u, _) and u > {a})",
                f"(dtype({t}) {equal} {self.pick('i32', 'i64', 'f64', f'dtype({self.variable()})', t)})",
                f"({self.pick(a, t, 'self')} is {self.pick('small(_)', 'halves(0)', 'F(_, 1)', '1', f'G({t})')})",
                self.pick(a, t),
            )
        return self.pick(
            *[lambda: f"({self.number(1)} {self.pick('<', '<=', '>', '>=', '==', '!=')} {self.number(1)})"] * 5,
            lambda: f"({self.variable()} {equal} {self.pick(self.variable, 'Z', 'none', self.literal)})",
            lambda: f"({self.variable()} {self.pick('in', 'not in')} {self.pick('[0, 2]', '[Z, W, 1]')})",
            lambda: f"({self.variable()} is {self.pick('const _', 'G(_)', 'Add(_, 1)', 'Tag(_, ..)', 'Z', '1')})",
            lambda: f"is_small({self.number(1)})",
            *[lambda: f"({self.normal()} {equal} {self.pick(self.variable, 'Z', self.literal, self.normal)})"] * 2,
        )

    def build(self, depth):
        op = self.rng.choice(self.lower)
        inputs = [self.result(depth - 1) for _ in range(self.arity(op))]
        if op == "Cat" and self.runs and self.lower != [op]:  # That would double its inputs at each step.
            run = self.rng.choice(self.runs)
            inputs.insert(self.rng.randint(0, len(inputs)), self.pick(run, run, f"[Leaf(y, 0) for y in {run}]") + "...")
        inputs += [f"{key}={self.pick(self.number, self.number, '[1, 2]', 'none')}" for key in self.keys(op)]
        if op in KEYS and self.rests and self.chance(0.7):
            inputs.append(f"..{self.rng.choice(self.rests)}")
        return node(op, inputs)

    def result(self, depth):
        if self.chance(self.oddness / 50):
            return self.pick('error("no")', f'error("no " + name({self.variable()}))', "self")
        if depth <= 0:
            if self.chance(self.oddness / 2):
                return f"tensor({self.pick('i32[]', 'f32[]', f'dtype({self.variable()})')}, {self.number(1)})"
            return self.pick(self.variable, self.variable, self.number)
        if self.operators and self.chance(self.oddness):
            return f"Leaf(${self.operators[0]}(Z), {self.operators[0]})"
        return self.pick(
            *[lambda: self.build(depth)] * 6,
            lambda: self.result(0),
            lambda: self.rng.choice(self.tested or ["Z"]),
            lambda: f"(if {self.condition()} then {self.result(depth)} else {self.result(depth - 1)})",
            lambda: f"Load({self.variable()})" if self.chance(self.oddness) else self.build(depth),
            lambda: self.pick(self.normal, f"wrapped({self.variable()})", lambda: self.condition(0)),
        )

    def clause(self):
        if self.chance(0.2):
            value = self.pick(self.number, self.normal)
            return f"let {self.fresh(self.terms if 'normal' in value else self.numbers)} = {value}"
        if self.terms and self.chance(0.1):
            return f"if {self.variable()} is {self.pattern(self.pick('Add', 'G', 'Tag'), 0)}"
        if self.terms and self.chance(self.oddness / 4):
            return f"if single_use({self.variable()})"
        return f"if {self.condition()}"

    def rule(self):
        op = self.rng.choice(OPERATORS[:-3])
        self.lower = OPERATORS[OPERATORS.index(op) + 1 :]
        if op == "F" and self.chance(0.3):
            self.terms, self.numbers = ["n", "t"], ["n"]
            result = self.result(1)
            result = self.pick(f"F(n - 1, {result})", f"Leaf(F(n - 1, t), F(n - 2, {result}))")
            return f"F(const n, t) if n > 0 and n < 9 => {result}"
        pattern = self.pattern(op, 2)
        clauses = [f"if {name} in [G, Square]" for name in self.operators if self.chance(0.7)]
        clauses += [self.clause() for _ in range(self.rng.randint(0, 2))]
        if self.chance(0.1):  # It may be the root over again.
            self.lower = [op]
            return f"{pattern} {' '.join(clauses)} => {self.build(1)}"
        return f"{pattern} {' '.join(clauses)} => {self.result(2)}"


def random_program(rng, oddness):
    rules = [f"rule r{i}: {RuleMaker(rng, oddness).rule()}" for i in range(rng.randint(8, 20))]
    for extra, chance in (("fold", 0.4), ("dce", 0.1), ("narrow", 0.1)):
        if rng.random() < chance:
            rules.insert(rng.randint(0, len(rules)), extra)
    narrow = "pass narrow(where=not (self is G(Z))) { rule inner: G(t) => Leaf(t, 1) }\n"
    cut = rng.randrange(len(rules)) if rng.random() < oddness else len(rules)
    passes = [
        f"pass {name} {{\n" + "\n".join(part) + "\n}\n" for name, part in (("one", rules[:cut]), ("two", rules[cut:]))
    ]
    steps = rng.choice(["one two", "two(limit=3) one", "one two", "repeat { two one }", "repeat { one cse two }"])
    return PRELUDE + narrow + "".join(passes) + f"pipeline default {{ {steps} }}\n"


def random_graph_text(rng, oddness):
    maker, names, lines = Maker(rng, oddness), ["a", "b"], []

    def operand():
        if maker.chance(0.4):
            return rng.choice(ODD_CONSTANTS) if maker.chance(oddness) else maker.literal()
        return rng.choice(names[-6:] if maker.chance(0.7) else names)

    for i in range(rng.randint(10, 40)):
        op = rng.choice(OPERATORS)
        arguments = [operand() for _ in range(maker.arity(op))]
        text = node(op, arguments + [f"{key}={maker.attribute()}" for key in maker.keys(op)])
        declared = ": i64[]" * maker.chance(oddness / 20)
        if maker.chance(oddness / 5):
            text = maker.pick(f"Load({operand()})", f"Store({operand()})", maker.literal())
            declared = ""
        lines.append(f"  v{i}{declared} = {text}\n")
        names.append(f"v{i}")
    return graph_of(lines, rng.sample(names[2:], 6))


def random_dense_case(rng, oddness):
    """Rules with simple patterns, each applied to many terms, so that most of their expressions come to be computed."""
    maker, rules, terms = Maker(rng, oddness), [], []

    def operand(depth):
        if depth == 0 or maker.chance(0.6):
            return rng.choice(ODD_CONSTANTS) if maker.chance(oddness) else maker.pick("a", *[maker.literal] * 4)
        op = rng.choice(OPERATORS)
        arguments = [operand(depth - 1) for _ in range(maker.arity(op))]
        return node(op, arguments + [f"{key}={maker.attribute()}" for key in maker.keys(op)])

    for i in range(12):
        rule = RuleMaker(rng, oddness)
        rule.lower = OPERATORS
        pattern = (
            f"Root{i // 2}({rule.operand(1)}, {rule.fresh(rule.terms, rule.numbers)}, k={rule.fresh(rule.numbers)})"
        )
        clause = rule.clause() if rule.chance(0.6) else ""
        rules.append(f"rule root{i}: {pattern} {clause} => {rule.result(rng.randint(0, 2))}\n")
        terms += [f"Root{i // 2}({operand(2)}, {operand(1)}, k={maker.attribute()})" for _ in range(8)]
    rules += [f"rule r{i}: {RuleMaker(rng, 0).rule()}\n" for i in range(3)] + ["fold\n"] * maker.chance(0.5)
    return f"{PRELUDE}pass all {{\n{''.join(rules)}}}\n", graph_of(
        [f"  v{i} = {term}\n" for i, term in enumerate(terms)], [f"v{i}" for i in range(len(terms))]
    )


def graph_of(lines, outputs):
    return f"graph main(a, b: i32[]) {{\n{''.join(lines)}  return {', '.join(outputs)}\n}}\n"
