"""Finds which values have the same width, and the widths to try."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.alive.parse import CASTS, COMPARISONS, Node, NotConverted, Transformation, walk

MAX_WIDTH = 64
# Functions whose result takes its width from where it is used.
RESIZING = (*CASTS, "width", "log2", "countLeadingZeros", "countTrailingZeros", "ComputeNumSignBits")
LOGICAL = ("&&", "||", "!")


@dataclass(frozen=True)
class Choice:
    """The widths to try where one is free, and where several are."""

    single: Sequence[int]
    several: Sequence[int]


def is_condition(node: Node) -> bool:
    return node.name in (*LOGICAL, *COMPARISONS) or node.name.startswith(("is", "has", "WillNot", "MaskedValueIs"))


class Widths:
    """Values of one width form a group, which one of them stands for. `of` has the widths of each group of values."""

    def __init__(self, transformation: Transformation, choice: Choice) -> None:
        self.parents: dict[Node, Node] = {}
        self.named: dict[str, Node] = {}
        self.narrower: list[tuple[Node, Node]] = []
        pairs = [(transformation.root, transformation.result), *transformation.redefined]
        sides = [node for pair in pairs for node in pair]
        nodes = list(walk(*sides, *filter(None, [transformation.condition])))
        for pair in pairs:
            self.join(*pair)
        for node in nodes:
            self.constrain(node)
        fixed: dict[Node, int] = {}
        for name, node in self.named.items():
            if name[0] == "i" and fixed.setdefault(self.group(node), int(name[1:])) != int(name[1:]):
                raise NotConverted("ill-formed: a value has two widths")
        values = sides + [each for node in nodes if node.kind == "instruction" for each in (node, *node.operands)]
        values += [node for node in nodes if node.kind in ("input", "constant") or self.group(node) in fixed]
        groups = list(dict.fromkeys(map(self.group, values)))
        self.free = sum(group not in fixed for group in groups)
        wanted = choice.several if self.free > 1 else choice.single
        possible = {group: [fixed[group]] if group in fixed else list(range(1, MAX_WIDTH + 1)) for group in groups}
        for node in nodes:
            group = self.group(node)
            if node.kind == "literal" and group in possible and group not in fixed:
                # Alive tries only the widths that hold each literal as a signed number.
                needed = max(int(node.name), ~int(node.name)).bit_length() + 1
                possible[group] = [width for width in possible[group] if width >= needed]
        self.of = possible
        self.prune()
        for group in groups:
            self.of[group] = [width for width in self.of[group] if width in wanted] or self.of[group][:1]
            self.prune()

    def group(self, node: Node) -> Node:
        while node in self.parents:
            node = self.parents[node]
        return node

    def join(self, first: Node, *others: Node) -> None:
        for other in others:
            if self.group(other) is not self.group(first):
                self.parents[self.group(other)] = self.group(first)

    def give(self, node: Node, name: str) -> None:
        self.join(self.named.setdefault(name, Node("literal", "0")), node)

    def constrain(self, node: Node) -> None:
        for name in node.types:
            self.give(node, name)
        if node.name in ("zext", "sext"):
            self.narrower.append((node.operands[0], node))
        elif node.name == "trunc":
            self.narrower.append((node, node.operands[0]))
        elif node.name == "icmp":
            self.give(node, "i1")
            self.join(*node.operands)
        elif node.name == "select":
            self.give(node.operands[0], "i1")
            self.join(node, *node.operands[1:])
        elif is_condition(node):
            self.join(*node.operands)
        elif node.name not in RESIZING:
            self.join(node, *node.operands)

    def prune(self) -> None:
        """Drops the widths that the casts rule out."""
        pairs = [(self.group(narrow), self.group(wide)) for narrow, wide in self.narrower]
        before = None
        while before != self.of:
            before = dict(self.of)
            for narrow, wide in pairs:
                if narrow in self.of and wide in self.of:
                    self.of[narrow] = [width for width in self.of[narrow] if width < max(self.of[wide], default=0)]
                    self.of[wide] = [width for width in self.of[wide] if width > min(self.of[narrow], default=width)]
        if not all(widths and 1 <= widths[0] <= MAX_WIDTH for widths in self.of.values()):
            raise NotConverted(f"no widths from 1 to {MAX_WIDTH} fit it")
