"""Writes a transformation as a rule file, with only the types, operators and analyses that it needs.

Poison spreads through every instruction, `select` included, and a shift by the width or more is poison. A division is
undefined if its divisor is zero or poison, or if it may overflow.
"""

import itertools
import re

from bench.alive.parse import CASTS, COMPARISONS, PREDICATES, Node, NotConverted, Transformation, walk
from bench.alive.widths import Choice, Widths

# In these tables a and b are the operands, sa and sb the same as signed numbers, and w is their width.
MEANINGS = {
    "add": "{a} + {b}",
    "sub": "{a} - {b}",
    "mul": "{a} * {b}",
    "udiv": "{a} / {b}",
    "urem": "{a} % {b}",
    "sdiv": "{sa} / {sb}",
    "srem": "{sa} % {sb}",
    "shl": "shl({a}, {b})",
    "lshr": "shr({a}, {b})",
    "ashr": "shr({sa}, {b})",
    "and": "bit_and({a}, {b})",
    "or": "bit_or({a}, {b})",
    "xor": "bit_xor({a}, {b})",
    "zext": "{a}",
    "sext": "{sa}",
    "trunc": "{a}",
    "ZExtOrTrunc": "{a}",
}
PROMISES = {
    ("add", "nsw"): "fits_signed({w}, {sa} + {sb})",
    ("sub", "nsw"): "fits_signed({w}, {sa} - {sb})",
    ("mul", "nsw"): "fits_signed({w}, {sa} * {sb})",
    ("shl", "nsw"): "shr(signed({w}, shl({a}, {b})), {b}) == {sa}",
    ("add", "nuw"): "fits_unsigned({w}, {a} + {b})",
    ("sub", "nuw"): "{a} >= {b}",
    ("mul", "nuw"): "fits_unsigned({w}, {a} * {b})",
    ("shl", "nuw"): "shr(wrap({w}, shl({a}, {b})), {b}) == {a}",
    ("udiv", "exact"): "{a} % {b} == 0",
    ("sdiv", "exact"): "{sa} % {sb} == 0",
    ("lshr", "exact"): "wrap({w}, shl(shr({a}, {b}), {b})) == {a}",
    ("ashr", "exact"): "wrap({w}, shl(shr({a}, {b}), {b})) == {a}",
}
RELATIONS = {
    name: f"{{{sign}a}} {symbol.lstrip('u')} {{{sign}b}}"
    for name, symbol in zip(PREDICATES, COMPARISONS, strict=True)
    for sign in ["s" if name[0] == "s" else ""]
}
OPCODES = {"+": "add", "-": "sub", "*": "mul", "/": "sdiv", "/u": "udiv", "%": "srem", "%u": "urem"}
OPCODES |= {"&": "and", "|": "or", "^": "xor"}
FUNCTIONS = {
    **{symbol: MEANINGS[opcode] for symbol, opcode in OPCODES.items()},
    **{name: MEANINGS[name] for name in CASTS},
    **dict.fromkeys(["<<", "shl"], "if {b} < {w} then shl({a}, {b}) else 0"),
    **dict.fromkeys(["u>>", "lshr"], "if {b} < {w} then shr({a}, {b}) else 0"),
    **dict.fromkeys([">>", "ashr"], "shr({sa}, min({b}, {w} - 1))"),
    "negate": "0 - {a}",
    "~": "bit_not({a})",
    "abs": "abs({sa})",
    "max": "max({sa}, {sb})",
    "min": "min({sa}, {sb})",
    "umax": "max({a}, {b})",
    "umin": "min({a}, {b})",
    "log2": "log2(max({a}, 1))",
    "countLeadingZeros": "leading_zeros({w}, {a})",
    "countTrailingZeros": "trailing_zeros({w}, {a})",
    "computeKnownZeroBits": "bit_not({a})",
    "ComputeNumSignBits": "sign_bits({w}, {a})",
}
CONDITIONS = {
    **{symbol: RELATIONS[name] for name, symbol in zip(PREDICATES, COMPARISONS, strict=True)},
    **{
        f"WillNotOverflow{sign}{opcode.title()}": PROMISES[opcode, flag]
        for opcode in ("add", "sub", "mul")
        for sign, flag in (("Signed", "nsw"), ("Unsigned", "nuw"))
    },
    "WillNotOverflowUnsignedShl": "{b} < {w} and " + PROMISES["shl", "nuw"],
    "isPowerOf2": "{a} != 0 and one_bit_at_most({a})",
    "isPowerOf2OrZero": "one_bit_at_most({a})",
    "isSignBit": "{a} == shl(1, {w} - 1)",
    "isShiftedMask": "{a} != 0 and one_bit_at_most(bit_or({a}, {a} - 1) + 1)",
    "MaskedValueIsZero": "bit_and({a}, {b}) == 0",
}
# The same of a value that is no constant.
FACTS = {
    "computeKnownZeroBits": "zeros({a})",
    "ComputeNumSignBits": "min(sign_bits({w}, signed_low({a})), sign_bits({w}, signed_high({a})))",
    "isPowerOf2": "is_power({a})",
    "isPowerOf2OrZero": "is_power_or_zero({a})",
    "MaskedValueIsZero": "bit_and(zeros({a}), {b}) == {b}",
}
DEFINITIONS = {
    "fits_signed": "fn fits_signed(w, n) = signed(w, n) == n",
    "fits_unsigned": "fn fits_unsigned(w, n) = wrap(w, n) == n",
    "one_bit_at_most": "fn one_bit_at_most(n) = bit_and(n, n - 1) == 0",
    "sign_bits": "fn sign_bits(w, n) = leading_zeros(w, if signed(w, n) < 0 then wrap(w, bit_not(n)) else n)",
}
# The claim, the fact of a constant, and the fact of any other value. A rule may assume any fact that meets the claim.
ANALYSES = {
    "zeros": ("t", "bit_and(v, fact) == 0", "bit_not(c)", "0"),
    "is_power": ("bool", "not fact or (v != 0 and one_bit_at_most(v))", "c != 0 and one_bit_at_most(c)", "false"),
    "is_power_or_zero": ("bool", "not fact or one_bit_at_most(v)", "one_bit_at_most(c)", "false"),
    "unsigned_low": ("t", "fact <= v", "c", "0"),
    "unsigned_high": ("t", "v <= fact", "c", "-1"),
    "signed_low": ("t", "signed(bits(t), fact) <= signed(bits(t), v)", "c", "shl(1, bits(t) - 1)"),
    "signed_high": ("t", "signed(bits(t), v) <= signed(bits(t), fact)", "c", "shl(1, bits(t) - 1) - 1"),
}


def fill(template: str, width: str | None, operands: list[str]) -> str:
    """Without a width, the operands are exact numbers."""
    if len(operands) != (2 if "b}" in template else 1):
        raise NotConverted("ill-formed: a function has the wrong number of arguments")
    if width is None and "{w}" in template:
        raise NotConverted("the width of a constant expression is not determined")
    places = dict(zip("ab", operands, strict=False))
    signed = {f"s{name}": f"signed({width}, {text})" if width else text for name, text in places.items()}
    return template.format(w=width, **places, **signed)


def meaning(node: Node, predicate: str) -> str:
    if node.name == "select":
        return "if known(b) and known(c) then (if a == 1 then b else c) else poison"
    text = f"if {RELATIONS[predicate]} then 1 else 0" if node.name == "icmp" else MEANINGS[node.name]
    for flag in node.flags:
        if (node.name, flag) not in PROMISES:
            raise NotConverted(f"ill-formed: {node.name} cannot be {flag}")
        text = f"if {PROMISES[node.name, flag]} then ({text}) else poison"
    if node.name in ("shl", "lshr", "ashr"):
        text = f"if b < {{w}} then ({text}) else poison"
    if node.name in ("sdiv", "srem"):
        text = f"if {{sb}} == -1 and (not known(a) or a == shl(1, {{w}} - 1)) then undefined else ({text})"
    if node.name in ("sdiv", "srem", "udiv", "urem"):
        text = f"if not known(b) or b == 0 then undefined else ({text})"
    return text


def is_constant(node: Node) -> bool:
    """Whether a rule can compute it."""
    if node.kind == "call":
        return node.name == "width" or node.name in FACTS or all(map(is_constant, node.operands))
    return node.kind in ("constant", "literal")


def conjuncts(node: Node | None) -> list[Node]:
    if node and node.name == "&&":
        return [each for operand in node.operands for each in conjuncts(operand)]
    return [node] if node else []


class Converter:
    """Each group of values of one width has its own type variable, and so its own operators."""

    def __init__(self, transformation: Transformation, choice: Choice) -> None:
        self.transformation = transformation
        self.widths = Widths(transformation, choice)
        self.types = {group: f"t{index}" for index, group in enumerate(self.widths.of)}
        self.operators: dict[str, str] = {}
        self.predicates: dict[str, str] = {}
        self.bound: dict[Node, str] = {}
        self.computed: list[Node] = []

    def type(self, node: Node) -> str:
        return self.types[self.widths.group(node)]

    def witness(self, node: Node) -> str:
        """A variable of the pattern that has the node's width."""
        for other, name in self.bound.items():
            if self.widths.group(other) is self.widths.group(node):
                return name
        raise NotConverted("the source does not determine a width of the target")

    def width(self, node: Node) -> str | None:
        """None for a number that meets no value, as in `log2(C1) < log2(C2)`."""
        widths = self.widths.of.get(self.widths.group(node))
        if not widths:
            return None
        return str(widths[0]) if len(widths) == 1 else f"bits({self.witness(node)})"

    def operator(self, node: Node) -> str:
        predicate = self.predicates.get(node.predicate, node.predicate)
        types, result = [self.type(operand) for operand in node.operands], self.type(node)
        words = [node.name.title(), predicate, *node.flags, *dict.fromkeys([*types, result])]
        name = "_".join(filter(None, words))
        parameters = ", ".join(f"{letter}: {each}" for letter, each in zip("abc", types, strict=False))
        relation = {"zext": "<", "sext": "<", "trunc": ">"}.get(node.name)
        where = f" if bits({types[0]}) {relation} bits({result})" if relation else ""
        width = f"bits({types[0]})"
        body = meaning(node, predicate).format(
            w=width, a="a", b="b", sa=f"signed({width}, a)", sb=f"signed({width}, b)"
        )
        self.operators[name] = f"op {name}({parameters}) -> {result}{where} = {body}"
        return name

    def pattern(self, node: Node) -> str:
        if node in self.bound:
            return self.bound[node]
        written = re.sub(r"\W", "", self.transformation.names.get(node, "")).lower()
        name = self.bound[node] = f"{written if written[:1].isalpha() else 'v' + written}_{len(self.bound)}"
        if node.kind == "input":
            return name
        if node.kind == "instruction":
            return f"{name} @ {self.operator(node)}({', '.join(map(self.pattern, node.operands))})"
        if node.kind != "constant":
            self.computed.append(node)
        return f"const {name}"

    def call(self, node: Node, table: dict[str, str]) -> str:
        first, *others = node.operands
        if not is_constant(first) and node.name in FACTS:
            return fill(FACTS[node.name], self.width(first), [self.variable(first), *map(self.number, others)])
        if node.name not in table:
            raise NotConverted(f"`{node.name}` is not known in this place")
        if not self.width(first) and re.match(r"u[<>m]|[/%]u", node.name):
            raise NotConverted("the width of a constant expression is not determined")
        return fill(table[node.name], self.width(first), [self.number(operand) for operand in node.operands])

    def variable(self, node: Node) -> str:
        if node not in self.bound:
            raise NotConverted("it asks for a fact of a value that is not in the source")
        return self.bound[node]

    def number(self, node: Node) -> str:
        if node.kind == "constant":
            return self.variable(node)
        if node.kind == "literal":
            text = node.name
        elif node.kind != "call":
            raise NotConverted(f"ill-formed: {self.transformation.names.get(node, node.name)} is no constant")
        elif node.name == "width":
            text = self.width(node.operands[0]) or ""
            if not text:
                raise NotConverted("the width of a constant expression is not determined")
        else:
            text = self.call(node, FUNCTIONS)
        width = self.width(node)
        return f"wrap({width}, {text})" if width else f"({text})"

    def ends(self, node: Node, sign: str) -> list[str]:
        if is_constant(node):
            return [self.number(node)]
        return [f"{sign}_{end}({self.variable(node)})" for end in ("low", "high")]

    def condition(self, node: Node, is_negated: bool = False) -> str:
        if node.name in ("&&", "||"):
            word = " and " if node.name == "&&" else " or "
            return f"({word.join(self.condition(operand, is_negated) for operand in node.operands)})"
        if node.name == "!":
            return f"(not {self.condition(node.operands[0], not is_negated)})"
        if node.kind != "call":
            raise NotConverted("ill-formed: the precondition is no condition")
        if node.name == "hasOneUse":
            return f"single_use({self.variable(node.operands[0])})"
        if all(map(is_constant, node.operands)):
            return f"({self.call(node, CONDITIONS)})"
        if is_negated and node.name in CONDITIONS.keys() - COMPARISONS:
            return "false"  # an analysis may always fail to see what is true
        if node.name.startswith("WillNotOverflow") and node.name in CONDITIONS:
            sign = "unsigned" if "Unsigned" in node.name else "signed"
            corners = itertools.product(*(self.ends(operand, sign) for operand in node.operands))
            width = self.width(node.operands[0])
            return f"({' and '.join(fill(CONDITIONS[node.name], width, list(corner)) for corner in corners)})"
        return f"({self.call(node, CONDITIONS)})"

    def result(self, node: Node) -> str:
        if node.kind in ("literal", "call"):
            return self.number(node)
        if node in self.bound:
            return self.bound[node]
        operands = [self.result(operand) for operand in node.operands]
        if node.name in CASTS and self.type(node) != self.type(node.operands[0]):
            is_free = len(self.widths.of[self.widths.group(node)]) > 1
            operands += [f"to=dtype({self.witness(node)})"] if is_free else []
        return f"{self.operator(node)}({', '.join(operands)})"

    def rule(self, name: str, before: Node, after: Node) -> str:
        root, condition = self.transformation.root, self.transformation.condition
        self.bound, self.computed = {}, []
        if before.kind != "instruction":
            raise NotConverted("what it replaces is no instruction")
        pattern = self.pattern(root)
        if before is not root:  # it is matched beside the root, which binds the other variables and may be undefined
            inner, outer = self.type(before), self.type(root)
            beside = f"Beside_{inner}"
            self.operators[beside] = f"op {beside}(root: {outer}, a: {inner}) -> {inner} = a"
            pattern = f"{beside}({pattern}, {self.bound[before]})"
        clauses = [f"{self.bound[node]} == {self.number(node)}" for node in self.computed]
        clauses += map(self.condition, conjuncts(condition))
        where = "\n        if " + "\n        and ".join(clauses) if clauses else ""
        return f"rule {name}:\n    {pattern}{where}\n        => {self.result(after)}"

    def rules(self) -> list[str]:
        """One for the root and for each redefined value that others may use, with each choice of free predicates."""
        whole = self.transformation
        private = [node.operands[0] for node in conjuncts(whole.condition) if node.name == "hasOneUse"]
        pairs = [(whole.root, whole.result), *(pair for pair in whole.redefined if pair[0] not in private)]
        nodes = walk(*(node for pair in pairs for node in pair))
        free = sorted({node.predicate for node in nodes} - {"", *PREDICATES})
        rules = []
        for chosen in itertools.product(PREDICATES, repeat=len(free)):
            self.predicates = dict(zip(free, chosen, strict=True))
            for index, pair in enumerate(pairs):
                rules.append(self.rule("_".join([f"inner{index}" if index else "root", *chosen]), *pair))
        return rules

    def file(self) -> str:
        rules = "\n\n".join(self.rules())
        types = {name: self.widths.of[group] for group, name in self.types.items()}
        analyses = [
            f"analysis {name}(v: t, fact: {fact}): {claim} {{\n    case const c => {exact}\n    case _ => {vague}\n}}"
            for name, (fact, claim, exact, vague) in ANALYSES.items()
            if re.search(rf"\b{name}\(", rules)
        ]
        if analyses:
            types["t"] = sorted({width for widths in types.values() for width in widths})
        body = "\n\n".join(["\n".join(self.operators.values()), *analyses, rules])
        head = [f"type {name} = {' | '.join(f'u{width}' for width in widths)}" for name, widths in types.items()]
        head += [text for name, text in DEFINITIONS.items() if re.search(rf"\b{name}\(", body)]
        return "\n\n".join(["use strict", "\n".join(head), body]) + "\n"
