"""Reads Alive's .opt files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

FLAGS = ("nsw", "nuw", "exact")
BINARY = ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor")
CASTS = ("zext", "sext", "trunc", "ZExtOrTrunc")
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
COMPARISONS = ("==", "!=", "u<", "u<=", "u>", "u>=", "<", "<=", ">", ">=")  # in the order of PREDICATES
LEVELS = [("||",), ("&&",), COMPARISONS, ("|",), ("^",), ("&",), ("<<", ">>", "u>>"), ("+", "-")]
LEVELS += [("*", "/", "/u", "%", "%u")]

TOKEN = re.compile(r"%[\w.]+|u>>|u[<>]=?|/u\b|\w+|<<|>>|[<>=!]=|&&|\|\||\S")
CONSTANT = re.compile(r"C\d*")
TYPE = re.compile(r"i\d+|Ty\w*")
IMPURE = re.compile(
    r"(?<![%\w.])(undef|alloca|load|store|getelementptr|ptrtoint|inttoptr|bitcast|null"
    r"|f(add|sub|mul|div|rem|cmp)|half|float|double)\b"
)
CONTROL_FLOW = re.compile(r"(br|ret|unreachable)\b|\w+:$")


class NotConverted(Exception):
    """The transformation is ill-formed, or has no counterpart as a rule."""


@dataclass(eq=False)
class Node:
    """A value, a constant expression or a condition. Values that have one name are one node."""

    kind: str  # input, constant, literal, instruction or call; an operator is a call
    name: str  # of the input, constant, opcode or function; or the literal in decimal
    operands: list["Node"] = field(default_factory=list)
    flags: tuple[str, ...] = ()
    predicate: str = ""  # of an icmp: one of PREDICATES, or a name that stands for any
    types: list[str] = field(default_factory=list)  # all that are written for it


@dataclass
class Text:
    """A transformation that is not parsed yet."""

    line: int
    must_reject: bool
    name: str = ""
    condition: str = ""
    source: list[str] = field(default_factory=list)
    target: list[str] | None = None

    @property
    def is_pure_integer(self) -> bool:
        return not any(IMPURE.search(line) for line in [*self.source, *(self.target or [])])


@dataclass
class Transformation:
    condition: Node | None
    root: Node
    result: Node
    redefined: list[tuple[Node, Node]]  # the other values that both sides define
    names: dict[Node, str]  # of the source's values


def split(text: str) -> list[Text]:
    must_reject = bool(re.search(r";\s*ERROR:", text))
    found: list[Text] = []
    for number, whole in enumerate(text.splitlines(), 1):
        line = whole.partition(";")[0].strip()
        if not line:
            continue
        if not found or (line.startswith(("Name:", "Pre:")) and found[-1].target is not None):
            found.append(Text(number, must_reject))
        last = found[-1]
        if line.startswith("Name:"):
            last.name = line.removeprefix("Name:").strip()
        elif line.startswith("Pre:"):
            last.condition = line.removeprefix("Pre:")
        elif line == "=>" and last.target is None:
            last.target = []
        else:
            (last.source if last.target is None else last.target).append(line)
    return found


def walk(*roots: Node) -> Iterator[Node]:
    """Each node once, before its operands."""
    seen: set[Node] = set()
    stack = list(reversed(roots))
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            yield node
            stack += reversed(node.operands)


class Parser:
    def __init__(self) -> None:
        self.scope: dict[str, Node] = {}
        self.is_source = True
        self.tokens: list[str] = []

    def peek(self) -> str:
        return self.tokens[0] if self.tokens else ""

    def take(self) -> str:
        if not self.tokens:
            raise NotConverted("ill-formed: a line ends early")
        return self.tokens.pop(0)

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def expect(self, token: str) -> None:
        if self.peek() != token:
            raise NotConverted(f"ill-formed: `{self.peek()}` in place of `{token or 'the end of the line'}`")
        del self.tokens[:1]

    def expression(self, level: int = 0) -> Node:
        if level == len(LEVELS):
            return self.atom()
        left = self.expression(level + 1)
        while self.peek() in LEVELS[level]:
            left = Node("call", self.take(), [left, self.expression(level + 1)])
        return left

    def atom(self) -> Node:
        token = self.take()
        if token == "-" and self.peek().isdecimal():
            return Node("literal", str(-int(self.take())))
        if token in ("-", "~", "!"):
            return Node("call", "negate" if token == "-" else token, [self.atom()])
        if token.isdecimal():
            return Node("literal", str(int(token)))
        if token in ("true", "false"):
            return Node("literal", str(int(token == "true")), types=["i1"])
        if token == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        if self.accept("("):
            arguments = self.operands()
            self.expect(")")
            return Node("call", token, arguments)
        if token not in self.scope:
            if not token.startswith("%") and not CONSTANT.fullmatch(token):
                raise NotConverted(f"ill-formed: `{token}` is no value")
            if not self.is_source:
                raise NotConverted(f"ill-formed: {token} is not in the source")
            self.scope[token] = Node("input" if token.startswith("%") else "constant", token)
        return self.scope[token]

    def operand(self) -> Node:
        types = [self.take()] if TYPE.fullmatch(self.peek()) else []
        node = self.expression()
        node.types += types
        return node

    def operands(self) -> list[Node]:
        found = [self.operand()]
        while self.accept(","):
            found.append(self.operand())
        return found

    def instruction(self, name: str) -> Node:
        if self.peek() not in (*BINARY, *CASTS, "icmp", "select"):
            return self.operand()
        node = Node("instruction", self.take())
        while self.peek() in FLAGS:
            node.flags = tuple(sorted({*node.flags, self.take()}))
        if node.name == "icmp":
            word = self.peek()
            is_named = word.isalpha() and not (TYPE.fullmatch(word) or CONSTANT.fullmatch(word))
            node.predicate = self.take() if is_named and word not in ("true", "false") else name
        node.operands = self.operands()
        if node.name in CASTS and self.accept("to"):
            node.types.append(self.take())
        if len(node.operands) != (1 if node.name in CASTS else 3 if node.name == "select" else 2):
            raise NotConverted(f"ill-formed: {node.name} has {len(node.operands)} operands")
        return node

    def side(self, lines: list[str]) -> dict[str, Node]:
        defined: dict[str, Node] = {}
        for line in lines:
            self.tokens = TOKEN.findall(line)
            name = self.take()
            self.expect("=")
            value = self.instruction(name)
            self.expect("")
            if name in defined or (name in self.scope and self.scope[name].kind == "input" and self.is_source):
                raise NotConverted(f"ill-formed: {name} is defined twice, or after its use")
            defined[name] = self.scope[name] = value
        return defined


def parse(text: Text) -> Transformation:
    if not text.source or not text.target:
        raise NotConverted("ill-formed: it lacks a source or a target")
    if any(CONTROL_FLOW.match(line) for line in text.source + text.target):
        raise NotConverted("it has branches or `ret`, and a rule rewrites values")
    parser = Parser()
    source = parser.side(text.source)
    names = {node: name for name, node in reversed(parser.scope.items())}
    inputs = parser.scope.keys() - source.keys()
    parser.is_source = False
    condition = None
    if text.condition:
        parser.tokens = TOKEN.findall(text.condition)
        condition = parser.expression()
        parser.expect("")
    target = parser.side(text.target)
    if inputs & target.keys():
        raise NotConverted(f"ill-formed: the target defines the input {min(inputs & target.keys())}")
    root = list(source)[-1]
    if root not in target:
        raise NotConverted(f"ill-formed: the target does not define {root}")
    redefined = [(source[name], target[name]) for name in source if name in target and name != root]
    for side, used in ((source, [source[root]]), (target, [target[name] for name in target if name in source])):
        reached = set(walk(*used))
        for name, node in side.items():
            if node not in reached:
                raise NotConverted(f"ill-formed: {name} is not used")
    return Transformation(condition, source[root], target[root], redefined, names)
