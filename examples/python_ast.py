"""Simplifies a Python expression in which every value is an integer.

$ python python_ast.py '(x * 1 + 0) * (2 + 6) - --y % 16'
(x << 3) - (y & 15)
"""

import ast
import sys

import regraft
from regraft import Graph, Input, Term, Value

TEXT = """
op Add(a, b) commutative
op Mult(a, b) commutative

pass simplify {
    compute
    rule add_zero:    Add(x, 0)     => x
    rule times_one:   Mult(x, 1)    => x
    rule minus_minus: USub(USub(x)) => x
    rule shift:       Mult(x, const k)     if is_power_of_two(k) => LShift(x, log2(k))
    rule unshift:     FloorDiv(x, const k) if is_power_of_two(k) => RShift(x, log2(k))
    rule low_bits:    Mod(x, const k)      if is_power_of_two(k) => BitAnd(x, k - 1)
}
"""


def is_power_of_two(number: int) -> bool:
    return number > 0 and number.bit_count() == 1


@regraft.rule("Add", "Sub", "Mult")
def compute(node: Value) -> int | None:
    """A rule in Python: it folds constants."""
    a, b = (operand.value for operand in node.inputs)
    if a is None or b is None:
        return None
    result: int = {"Add": a + b, "Sub": a - b, "Mult": a * b}[str(node.op)]
    if abs(result) >= 2**63:
        raise regraft.Decline("the result is too large for a constant")
    return result


RULES = regraft.Rules(text=TEXT, functions=[is_power_of_two], rewrites=[compute])


def to_term(tree: ast.expr, leaves: dict[str, ast.expr]) -> object:
    """Operators keep the names that `ast` gives them. Whatever is not arithmetic becomes an input of the graph."""
    match tree:
        case ast.Constant(number) if type(number) is int and abs(number) < 2**63:
            return number
        case ast.BinOp(left, op, right):
            return Term(type(op).__name__, to_term(left, leaves), to_term(right, leaves))
        case ast.UnaryOp(op, operand):
            return Term(type(op).__name__, to_term(operand, leaves))
    name = f"leaf{len(leaves)}"
    leaves[name] = tree
    return Input(name)


def to_tree(value: Value, leaves: dict[str, ast.expr]) -> ast.expr:
    match value:
        case Value(str(op), [left, right]):
            return ast.BinOp(to_tree(left, leaves), getattr(ast, op)(), to_tree(right, leaves))
        case Value(str(op), [operand]):
            return ast.UnaryOp(getattr(ast, op)(), to_tree(operand, leaves))
        case Value(kind="constant"):
            return ast.Constant(value.value)
    return leaves[str(value.name)]


def simplify(source: str) -> str:
    leaves: dict[str, ast.expr] = {}
    graph = Graph([to_term(ast.parse(source, mode="eval").body, leaves)], rules=RULES)
    graph.rewrite()
    return ast.unparse(to_tree(graph.outputs[0], leaves))


if __name__ == "__main__":
    print(simplify(sys.argv[1]))
