"""The example rules, held against evaluators that share no code with them."""

import json
import math
import random
from itertools import product

import pytest

WORD = 1 << 32
ONES = WORD - 1


def signed(word):
    return word - WORD if word >= WORD // 2 else word


MACHINE = {
    "Add": lambda a, b: (a + b) % WORD,
    "Sub": lambda a, b: (a - b) % WORD,
    "Mul": lambda a, b: a * b % WORD,
    "UDiv": lambda a, b: a // b,
    "URem": lambda a, b: a % b,
    "And": lambda a, b: a & b,
    "Or": lambda a, b: a | b,
    "Xor": lambda a, b: a ^ b,
    "Neg": lambda a: -a % WORD,
    "Not": lambda a: ~a % WORD,
    "Shl": lambda a, n: (a << (n & 31)) % WORD,
    "Shr": lambda a, n: a >> (n & 31),
    "Sar": lambda a, n: (signed(a) >> (n & 31)) % WORD,
    "Eq": lambda a, b: int(a == b),
    "ULt": lambda a, b: int(a < b),
    "SLt": lambda a, b: int(signed(a) < signed(b)),
    "Select": lambda c, a, b: a if c else b,
}
EDGES = [0, 0, 0, 1, 1, 2, 3, 8, 16, 31, 32, 33, 255, WORD // 2 - 1, WORD // 2, ONES - 1, ONES, ONES]

LOGIC = {
    "And": lambda a, b: a and b,
    "Or": lambda a, b: a or b,
    "Not": lambda a: not a,
    "Implies": lambda a, b: not a or b,
}

CALCULUS = {
    "Add": lambda a, b: a + b,
    "Mul": lambda a, b: a * b,
    "Neg": lambda a: -a,
    "Sin": lambda a: math.sin(a),
    "Cos": lambda a: math.cos(a),
    "Exp": lambda a: math.exp(a),
    "Log": lambda a: math.log(a),
    "Pow": lambda a, n: a**n,
}


def arity(function):
    return function.__code__.co_argcount


def random_term(rng, operators, leaves, depth):
    """Each term draws on few operators and leaves, so that what a pattern needs twice does occur twice."""
    names = rng.choices(list(operators), k=rng.randint(1, 3))

    def grow(depth, chance):
        if depth == 0 or rng.random() < chance:
            return str(rng.choice(leaves))
        name = rng.choice(names)
        return f"{name}({', '.join(grow(depth - 1, 0.45) for _ in range(arity(operators[name])))})"

    return grow(depth, 0)


def rewritten(regraft, rules, terms, folder, *flags):
    """Pairs each term with its result. A printed term is also a Python expression."""
    (folder / "in.graph").write_text("\n".join(terms) + "\n")
    done = regraft("run", "-r", rules, folder / "in.graph", "--to", "term", "--report", folder / "report.json", *flags)
    return list(zip(terms, done.stdout.splitlines(), strict=True))


def idle_rules(folder):
    rules = json.loads((folder / "report.json").read_text())["files"][0]["rules"]
    assert len(rules) > 10
    return [name for name, counts in rules.items() if not counts["fired"]]


def random_word(rng):
    return rng.choice(EDGES) if rng.random() < 0.7 else rng.randrange(WORD)


@pytest.mark.parametrize("order", ["node-first", "rule-first"])
@pytest.mark.slow
@pytest.mark.python_bound
def test_peepholes_keep_every_value(regraft, root, tmp_path, order):
    rng = random.Random(1)
    leaves = (["x", "x", "y", random_word(rng), random_word(rng)] for _ in range(30000))
    terms = [random_term(rng, MACHINE, some, rng.randint(2, 3)) for some in leaves]
    pairs = rewritten(regraft, root / "rules/examples/peephole.rules", terms, tmp_path, "--order", order)
    for before, after in pairs:
        if before == after:
            continue
        original, result = (eval(f"lambda x, y: {term}", dict(MACHINE)) for term in (before, after))
        for x, y in ((random_word(rng), random_word(rng)) for _ in range(6)):
            try:
                expected = original(x, y)
            except ZeroDivisionError:
                continue
            assert result(x, y) == expected, f"{before} became {after}, at x = {x}, y = {y}"
    assert idle_rules(tmp_path) == []


@pytest.mark.python_bound
def test_boolean_rules_keep_the_truth_table(regraft, root, tmp_path):
    rng = random.Random(2)
    terms = [random_term(rng, LOGIC, [*"pppqqr", "True", "False"], rng.randint(2, 4)) for _ in range(15000)]
    for before, after in rewritten(regraft, root / "rules/examples/boolean.rules", terms, tmp_path):
        original, result = (eval(f"lambda p, q, r: {term}", dict(LOGIC)) for term in (before, after))
        for row in product([False, True], repeat=3):
            assert original(*row) == result(*row), f"{before} became {after}"
    assert idle_rules(tmp_path) == []


def random_function(rng, depth):
    if depth == 0:
        return rng.choice(["x", "x", "x", "y", "1", "2", "3"])
    name = rng.choice(list(CALCULUS))
    operands = [random_function(rng, rng.randrange(depth)) for _ in range(arity(CALCULUS[name]))]
    if name == "Pow":
        operands[1] = str(rng.randint(-1, 3))
    return f"{name}({', '.join(operands)})"


def test_derivatives_agree_with_difference_quotients(regraft, root, tmp_path):
    rng = random.Random(3)
    terms = [f"D({random_function(rng, 3)}, x)" for _ in range(1000)]
    compared = 0
    for before, after in rewritten(regraft, root / "rules/examples/derivative.rules", terms, tmp_path):
        function, derivative = (eval(f"lambda x, y: {term}", dict(CALCULUS)) for term in (before[2:-4], after))
        try:
            quotient = (function(0.7 + 1e-6, 0.4) - function(0.7 - 1e-6, 0.4)) / 2e-6
            exact = derivative(0.7, 0.4)
        except (ValueError, ArithmeticError):  # a pole, or outside the domain of Log
            continue
        assert exact == pytest.approx(quotient, rel=1e-4, abs=1e-4), f"{before} became {after}"
        compared += 1
    assert compared > 800
    assert idle_rules(tmp_path) == []
