"""Translates the format of the Rewrite Engines Competition (REC) for regraft and for Maude."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

SECTIONS = {"SORTS", "CONS", "OPNS", "VARS", "RULES", "EVAL", "END-SPEC"}
NAME = re.compile(r"""[\w'"]+""")


class Unsupported(Exception):
    """A specification that cannot be translated."""


@dataclass
class Rule:
    left: str
    right: str
    conditions: list[tuple[str, str, str]]  # term, "=" or "<>", term
    variables: dict[str, str]  # name -> sort


@dataclass
class Spec:
    """Terms stay as text: translating one only renames its identifiers."""

    sorts: list[str] = field(default_factory=list)
    operators: dict[str, tuple[list[str], str]] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)


def statements(text: str) -> list[str]:
    """Lines without comments, joined while a parenthesis is open."""
    lines: list[str] = []
    depth = 0
    for raw in text.splitlines():
        line = raw.partition("#")[0].strip()
        if depth:
            lines[-1] += " " + line
        elif line:
            lines.append(line)
        depth += line.count("(") - line.count(")")
    return lines


def parse_rule(line: str, variables: dict[str, str]) -> Rule:
    body, *tests = re.split(r"\s(?:and-)?if\s", line)
    left, right = body.split("->")
    parts = (re.split(r"(=|<>)", test) for test in tests)
    conditions = [(a.strip(), relation, b.strip()) for a, relation, b in parts]
    return Rule(left.strip(), right.strip(), conditions, dict(variables))


def load(path: Path, spec: Spec) -> Spec:
    """Add a file to spec, after the files that its header includes."""
    header, *lines = statements(path.read_text())
    if "META" in lines:
        raise Unsupported(f"{path}: META sections are not supported")
    for include in header.partition(":")[2].split():
        load(path.with_name(f"{include.lower()}.rec"), spec)
    section = ""
    for line in lines:
        if line in SECTIONS:
            section = line
        elif section == "SORTS":
            spec.sorts += line.split()
        elif section in ("CONS", "OPNS"):
            name, arguments, result = map(str.strip, re.split(r":|->", line))
            if name in spec.operators:
                raise Unsupported(f"{path}: {name} is declared twice")
            spec.operators[name] = (arguments.split(), result)
        elif section == "VARS":
            names, sort = line.split(":")
            spec.variables.update(dict.fromkeys(names.split(), sort.strip()))
        elif section == "RULES":
            spec.rules.append(parse_rule(line, spec.variables))
        elif section == "EVAL":
            spec.terms.append(line)
    return spec


def mangle(names: list[str], style: Callable[[str], str]) -> dict[str, str]:
    """Give each name a distinct spelling made of letters and digits."""
    table: dict[str, str] = {}
    for name in dict.fromkeys(names):
        new = style(re.sub(r"[^A-Za-z0-9]", "", name.replace("'", "p").replace('"', "pp")))
        while new in table.values():
            new += "x"
        table[name] = new
    return table


def operator_names(spec: Spec) -> dict[str, str]:
    return mangle(list(spec.operators), lambda s: s[0].upper() + s[1:] if s[0].isalpha() else "N" + s)


def rename(term: str, names: dict[str, str]) -> str:
    compact = "".join(term.replace(";", ",").split())
    return NAME.sub(lambda match: names[match[0]], compact).replace(",", ", ")


def to_regraft(spec: Spec) -> tuple[str, str]:
    """The text of the rules file and of the graph file."""
    operators = operator_names(spec)
    variables = mangle(list(spec.variables), lambda s: "v_" + s.lower())
    inert = operators.keys() - {rule.left for rule in spec.rules}
    lines = []
    for number, rule in enumerate(spec.rules, 1):
        names = operators | {v: variables[v] for v in rule.variables}
        tests = []
        for a, relation, b in rule.conditions:
            other = names[b] if b in inert else f"normal({rename(b, names)})"
            tests.append(f"normal({rename(a, names)}) {'==' if relation == '=' else '!='} {other}")
        guard = " if " + " and ".join(tests) if tests else ""
        lines.append(f"rule r{number}: {rename(rule.left, names)} => {rename(rule.right, names)}{guard}\n")
    return "".join(lines), "".join(rename(term, operators) + "\n" for term in spec.terms)


def to_maude(spec: Spec) -> str:
    """A functional module followed by one `red` command for each term."""
    operators = operator_names(spec)
    variables = mangle(list(spec.variables), lambda s: "v" + s)
    sorts = mangle(spec.sorts, lambda s: "Sort" + s)
    lines = ["set show command off .", "fmod REC is", f"  sorts {' '.join(sorts.values())} ."]
    for name, (arguments, result) in spec.operators.items():
        lines.append(f"  op {operators[name]} : {' '.join(sorts[s] for s in arguments)} -> {sorts[result]} .")
    for rule in spec.rules:
        names = operators | {v: f"{variables[v]}:{sorts[s]}" for v, s in rule.variables.items()}
        equation = f"{rename(rule.left, names)} = {rename(rule.right, names)}"
        guard = " /\\ ".join(
            f"{rename(a, names)} {'=' if relation == '=' else '=/='} {rename(b, names)}"
            for a, relation, b in rule.conditions
        )
        lines.append(f"  ceq {equation} if {guard} ." if guard else f"  eq {equation} .")
    lines += ["endfm", *(f"red {rename(term, operators)} ." for term in spec.terms), "quit"]
    return "\n".join(lines) + "\n"
