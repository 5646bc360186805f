"""Rules as plain Python objects. Each prints as the rule language spells it."""

from collections.abc import Callable
from dataclasses import dataclass


def joined(items):
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class Var:
    name: str

    def __str__(self):
        return self.name


@dataclass(frozen=True)
class Const:
    name: str

    def __str__(self):
        return f"const {self.name}"


@dataclass(frozen=True)
class Run:
    name: str

    def __str__(self):
        return f"{self.name}..."


@dataclass(frozen=True)
class Bind:
    name: str
    inner: object

    def __str__(self):
        return f"{self.name} @ {self.inner}"


@dataclass(frozen=True)
class Either:
    left: object
    right: object

    def __str__(self):
        return f"({self.left} | {self.right})"


@dataclass(frozen=True)
class Optional:
    inner: object

    def __str__(self):
        return f"{self.inner}?"


@dataclass(frozen=True)
class Term:
    """A pattern or a result. A plain integer is a literal in both."""

    op: str  # "$f" for any operator
    operands: tuple = ()
    attrs: tuple = ()  # pairs of a key and a pattern or a result
    rest: str | None = None  # what follows `..`
    second: bool = False

    def __str__(self):
        rest = [] if self.rest is None else [f"..{self.rest}"]
        inside = joined([*self.operands, *(f"{key}={value}" for key, value in self.attrs), *rest])
        return (f"{self.op}({inside})" if inside else self.op) + ".1" * self.second


@dataclass(frozen=True)
class Chain:
    op: str
    leaves: object  # a Var for the list of all, or a tuple of patterns

    def __str__(self):
        return f"chain({self.op}, {self.leaves if isinstance(self.leaves, Var) else f'[{joined(self.leaves)}]'})"


@dataclass(frozen=True)
class Computed:
    """An expression: its text, and a function of the rewriter and the bindings that means the same."""

    text: str
    compute: Callable

    def __str__(self):
        return self.text


@dataclass(frozen=True)
class Rule:
    name: str
    roots: tuple
    conditions: tuple
    results: tuple

    def __str__(self):
        conditions = "".join(f" if {condition}" for condition in self.conditions)
        return f"rule {self.name}: {joined(self.roots)}{conditions} => {joined(self.results)}"
