"""Seeded mutations of right rules on bytes, and their verdicts by trying all inputs. It shares no code with regraft."""

import ast
import copy
import operator
import random

import numpy as np

HEADER = """
type t = u8
fn s(a) = signed(8, a)
fn divides(b, q) = if not known(b) or b == 0 then undefined else q
op Add(a: t, b: t) -> t commutative = a + b
op Mul(a: t, b: t) -> t commutative = a * b
op And(a: t, b: t) -> t commutative = bit_and(a, b)
op Or(a: t, b: t) -> t commutative = bit_or(a, b)
op Xor(a: t, b: t) -> t commutative = bit_xor(a, b)
op Sub(a: t, b: t) -> t = a - b
op AddNsw(a: t, b: t) -> t = if s(a) + s(b) == s(a + b) then a + b else poison
op MulNuw(a: t, b: t) -> t = if a * b < 256 then a * b else poison
op UDiv(a: t, b: t) -> t = divides(b, a / b)
op URem(a: t, b: t) -> t = divides(b, a % b)
op SDiv(a: t, b: t) -> t = divides(b, s(a) / s(b))
op SRem(a: t, b: t) -> t = divides(b, s(a) % s(b))
op Shl(a: t, b: t) -> t = if b < 8 then shl(a, b) else poison
op Shr(a: t, b: t) -> t = shr(a, b)
op Sar(a: t, b: t) -> t = shr(s(a), b)
op Rotl(a: t, b: t) -> t = rotate_left(8, a, b)
op Rotr(a: t, b: t) -> t = rotate_right(8, a, b)
op UMin(a: t, b: t) -> t = min(a, b)
op SMax(a: t, b: t) -> t = max(s(a), s(b))
op ULt(a: t, b: t) -> t = a < b
op SLt(a: t, b: t) -> t = s(a) < s(b)
op Neg(a: t) -> t = -a
op Not(a: t) -> t = bit_not(a)
op Abs(a: t) -> t = abs(s(a))
op Ones(a: t) -> t = count_ones(8, a)
op Leading(a: t) -> t = leading_zeros(8, a)
op Trailing(a: t) -> t = trailing_zeros(8, a)
"""

# Pattern, condition and result. `c` and `d` are constants.
RULES = """
Add(x, Not(x)); True; 255
Sub(Add(x, y), y); True; x
Add(And(x, y), Or(x, y)); True; Add(x, y)
Xor(And(x, y), Or(x, y)); True; Xor(x, y)
Not(Neg(x)); True; Add(x, 255)
Add(x, x); True; Shl(x, 1)
Sub(x, c); True; Add(x, 0 - c)
Mul(x, c); c > 0 and bit_and(c, c - 1) == 0; Shl(x, log2(c))
UDiv(x, c); bit_and(c, c - 1) == 0; Shr(x, log2(c))
URem(x, c); bit_and(c, c - 1) == 0; And(x, c - 1)
Shr(Shl(x, c), c); c < 8; And(x, mask(8 - c))
Shl(Shl(x, c), 2); c + 2 < 8; Shl(x, c + 2)
Sar(Sar(x, c), 3); True; Sar(x, min(c + 3, 7))
Rotr(Rotl(x, y), y); True; x
Rotl(x, c); True; Rotr(x, 8 - c % 8)
Or(Shl(x, c), Shr(x, 3)); c == 5; Rotl(x, c)
SLt(x, 0); True; Shr(x, 7)
ULt(x, AddNsw(x, 0)); True; 0
SLt(x, AddNsw(x, 1)); True; 1
UDiv(MulNuw(x, y), y); True; x
ULt(URem(x, y), y); True; 1
Sub(x, Mul(SDiv(x, y), y)); True; SRem(x, y)
SDiv(x, 255); True; Neg(x)
SMax(x, Neg(x)); True; Abs(x)
UMin(x, And(x, y)); True; And(x, y)
Ones(Not(x)); True; Sub(8, Ones(x))
Trailing(Neg(x)); True; Trailing(x)
Shr(Leading(x), 3); True; ULt(x, 1)
ULt(And(x, c), 16); c < 16; 1
Add(c, Not(d)); True; c - d - 1
UDiv(c, d); d > 0; c / d
ULt(UDiv(x, c), 2); c * 2 <= 255 and c != 0; ULt(x, c * 2)
"""

BYTES = range(256)


def signed(a):
    return (a + 128) % 256 - 128


def quotient(a, b):
    return np.sign(a) * np.sign(b) * (abs(a) // np.maximum(abs(b), 1))


def remainder(a, b):
    return a - quotient(a, b) * b


def table(function):
    return np.array([function(a) for a in BYTES]).__getitem__


def rotated(a, by):
    return a << by % 8 | a >> (8 - by % 8)


BINARY = {
    "Add": operator.add,
    "Mul": operator.mul,
    "And": operator.and_,
    "Or": operator.or_,
    "Xor": operator.xor,
    "Sub": operator.sub,
    "AddNsw": operator.add,
    "MulNuw": operator.mul,
    "UDiv": quotient,
    "URem": remainder,
    "SDiv": lambda a, b: quotient(signed(a), signed(b)),
    "SRem": lambda a, b: remainder(signed(a), signed(b)),
    "Shl": lambda a, b: a << b % 8,
    "Shr": lambda a, b: a >> np.minimum(b, 8),
    "Sar": lambda a, b: signed(a) >> np.minimum(b, 8),
    "Rotl": rotated,
    "Rotr": lambda a, b: rotated(a, -b),
    "UMin": np.minimum,
    "SMax": lambda a, b: np.maximum(signed(a), signed(b)),
    "ULt": lambda a, b: 1 * (a < b),
    "SLt": lambda a, b: 1 * (signed(a) < signed(b)),
}
UNARY = {
    "Neg": operator.neg,
    "Not": operator.invert,
    "Abs": lambda a: abs(signed(a)),
    "Ones": table(int.bit_count),
    "Leading": table(lambda a: 8 - a.bit_length()),
    "Trailing": table(lambda a: (a & -a).bit_length() - 1 if a else 8),
}
POISON = {
    "AddNsw": lambda a, b: signed(a) + signed(b) != signed(a + b),
    "MulNuw": lambda a, b: a * b > 255,
    "Shl": lambda a, b: b > 7,
}
DIVISIONS = {"UDiv", "URem", "SDiv", "SRem"}
ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: quotient,
    ast.Mod: remainder,
}
COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
}


class AllInputs:
    """Each variable has each byte, and one that is no constant is also poison."""

    def __init__(self, names):
        axes = np.meshgrid(*(np.arange(256 if name in "cd" else 257) for name in names), indexing="ij", sparse=True)
        self.inputs = dict(zip(names, axes, strict=True))
        self.fault = np.False_

    def number(self, tree):
        match tree:
            case ast.Constant(value):
                return np.int64(value)
            case ast.Name(name):
                return self.inputs[name]
            case ast.BoolOp(values=[left, right]):
                return self.number(left) & self.number(right)
            case ast.Compare(left, [comparison], [right]):
                return COMPARISONS[type(comparison)](self.number(left), self.number(right))
            case ast.BinOp(left, binary, right):
                if isinstance(binary, ast.Div | ast.Mod):
                    self.fault = self.fault | (self.number(right) == 0)
                return ARITHMETIC[type(binary)](self.number(left), self.number(right))
        a, *others = map(self.number, tree.args)
        if tree.func.id == "log2":
            self.fault = self.fault | (a <= 0)
            return np.log2(np.maximum(a, 1)).astype(np.int64)
        if tree.func.id == "mask":
            self.fault = self.fault | (a < 0) | (a > 64)
            return (1 << np.clip(a, 0, 8)) - 1
        return {"bit_and": operator.and_, "min": np.minimum}[tree.func.id](a, *others)

    def term(self, tree):
        """Its value, where it is poison, and where it is undefined."""
        if isinstance(tree, ast.Name):
            return self.inputs[tree.id] % 256, self.inputs[tree.id] == 256, np.False_
        if not is_node(tree):
            return self.number(tree) % 256, np.False_, np.False_
        name = tree.func.id
        values, poisons, undefineds = zip(*map(self.term, tree.args), strict=True)
        poison, undefined = poisons[0] | poisons[-1], undefineds[0] | undefineds[-1]
        if name in POISON:
            poison = poison | POISON[name](*values)
        if name in DIVISIONS:
            undefined = undefined | poisons[1] | (values[1] == 0)
        return (BINARY | UNARY)[name](*values) % 256, poison, undefined


def is_node(tree):
    return isinstance(tree, ast.Call) and tree.func.id[0].isupper()


def names_in(tree):
    return sorted({node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and len(node.id) == 1})


def verdict(rule):
    pattern, condition, result = rule
    inputs = AllInputs(names_in(pattern))
    before, was_poison, was_undefined = inputs.term(pattern)
    after, is_poison, is_undefined = inputs.term(result)
    fires = (inputs.number(condition) != 0) & ~inputs.fault
    if not fires.any():
        return "unknown"
    is_wrong = fires & ~was_undefined & (is_undefined | (~was_poison & (is_poison | (before != after))))
    return "refuted" if is_wrong.any() else "proved"


def text(rule):
    pattern, condition, result = map(ast.unparse, rule)
    for name in "cd":
        for place in (f"({name}", f" {name}"):
            pattern = pattern.replace(place, f"{place[0]}const {name.upper()}")
    return f"{pattern.replace('const C', 'const c').replace('const D', 'const d')} if {condition.lower()} => {result}"


def originals():
    return [[ast.parse(part.strip(), mode="eval").body for part in line.split(";")] for line in RULES.split("\n")[1:-1]]


def mutate(rule, choices):
    rule = copy.deepcopy(rule)
    tree = choices.choice([node for part in rule for node in ast.walk(part)])
    if is_node(tree) and len(tree.args) == 2 and choices.random() < 0.3:
        tree.args.reverse()
    elif is_node(tree):
        tree.func.id = choices.choice(list(BINARY if len(tree.args) == 2 else UNARY))
    elif isinstance(tree, ast.Constant) and tree.value is not True:
        tree.value = choices.choice([tree.value + 1, tree.value - 1, 0, 7, 8, 128]) % 256
    elif isinstance(tree, ast.Name) and tree.id in ("x", "y"):
        tree.id = choices.choice("xy")
    elif isinstance(tree, ast.Compare):
        tree.ops = [choices.choice(list(COMPARISONS))()]
    elif isinstance(tree, ast.BinOp):
        tree.op = choices.choice(list(ARITHMETIC))()
    elif isinstance(tree, ast.BoolOp):
        rule[1] = choices.choice(tree.values)
    return rule


def mutations(count, seed):
    choices = random.Random(seed)
    rules = originals()
    seen, found = {text(rule) for rule in rules}, []
    while len(found) < count:
        rule = mutate(choices.choice(rules), choices)
        bound = names_in(rule[0])
        if text(rule) not in seen and len(bound) <= 2 and set(names_in(rule[2])) <= set(bound):
            seen.add(text(rule))
            found.append(rule)
    return found
