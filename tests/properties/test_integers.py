"""Arithmetic inside `wrap` and `signed`, against Python's integers."""

import operator
import random

import pytest

pytestmark = pytest.mark.python_bound

EDGES = [0, 1, -1, 2, 3, 7, 2**31, 2**32 - 1, 2**32, 2**63 - 1, 2**63, -(2**63), 2**64 - 1, 0xDEADBEEFCAFEF00D]
EXACT_BELOW = 2**250


def divide(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


LOW_BITS = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "({1} * {0})": operator.mul,
    "(-({}) + bit_not({}))": lambda a, b: -a + ~b,
    "bit_and({}, {})": operator.and_,
    "bit_or({}, {})": operator.or_,
    "bit_xor({}, {})": operator.xor,
    "shl({}, wrap(8, {}))": lambda a, b: a << b % 256,
}
ALL_BITS = {
    "({} / {})": divide,
    "({} % {})": lambda a, b: a - divide(a, b) * b,
    "shr({}, wrap(7, {}))": lambda a, b: a >> b % 128,
    "(if {} < {} then 5 else 6)": lambda a, b: 5 if a < b else 6,
    "(if {} == {} then 5 else 6)": lambda a, b: 5 if a == b else 6,
    "max({}, abs({}))": lambda a, b: max(a, abs(b)),
    "(log2(abs({}) + 1) + {})": lambda a, b: (abs(a) + 1).bit_length() - 1 + b,
}


def expression(rng, forms, depth, values):
    """Its text. Its value comes last in `values`, after those of its parts."""
    if not depth:
        values.append(rng.choice([*EDGES, rng.getrandbits(64), -rng.getrandbits(63)]))
        return str(values[-1])
    left, a = expression(rng, forms, depth - 1, values), values[-1]
    right, b = expression(rng, forms, rng.randrange(depth), values), values[-1]
    form = rng.choice([form for form in forms if b or form not in ("({} / {})", "({} % {})")])
    values.append(forms[form](a, b))
    return form.format(left, right)


def test_a_result_is_exact_or_there_is_none(regraft, tmp_path):
    rng, rules, allowed = random.Random(0), [], []
    for i in range(3000):
        forms, values = rng.choice([LOW_BITS, LOW_BITS | ALL_BITS]), []
        text = expression(rng, forms, rng.randint(1, 5), values)
        bits, reduction = rng.choice([64, 64, 32, 7]), rng.choice(["wrap", "signed"])
        least = -(2 ** (bits - 1)) if reduction == "signed" else 0
        rules.append(f"rule r{i}: F{i} => {reduction}({bits}, {text})")
        may_fail = forms is not LOW_BITS and max(map(abs, values)) >= EXACT_BELOW
        allowed.append([str((values[-1] - least) % 2**bits + least)] + [f"F{i}"] * may_fail)
    (tmp_path / "my.rules").write_text("\n".join(rules))
    done = regraft("run", "-r", tmp_path / "my.rules", "-", input="\n".join(f"F{i}" for i in range(len(rules))))
    for rule, result, expected in zip(rules, done.stdout.splitlines(), allowed, strict=True):
        assert result in expected, rule
