"""Includes point one way, as the table in docs/architecture.md says."""

import re
from graphlib import TopologicalSorter

import pytest

STANDARD_C = """assert complex ctype errno fenv float inttypes limits locale math setjmp signal stdalign stdarg
    stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string time"""
LIBRARIES = "histedit xxhash"


def layer_of(path):
    """`regraft.h` may be included wherever `engine` may."""
    first = path.removeprefix("src/").split("/")[0]
    return "engine" if first == "regraft.h" else first


@pytest.fixture(scope="module")
def allowed(root):
    """For each folder, those that it may include, directly or through others. A cycle is an error."""
    rows = re.findall(r"^\| (`.*?`) \|.*\|(.*)\|$", (root / "docs/architecture.md").read_text(), re.MULTILINE)
    direct = {layer_of(folders.split("`")[1]): set(re.findall(r"\w+", below)) for folders, below in rows}
    reach = {}
    for layer in TopologicalSorter(direct).static_order():
        reach[layer] = {layer}.union(*(reach[below] for below in direct[layer]))
    return reach


@pytest.fixture(scope="module")
def sources(root):
    found = [
        path
        for top in ["src", "grammar"]
        for path in (root / top).rglob("*")
        if path.suffix in [".c", ".h", ".y", ".re"]
    ]
    assert len(found) > 100
    return found


def test_no_file_includes_a_folder_above_its_own(root, allowed, sources):
    wrong = [
        f"{name} includes {included}"
        for path in sources
        for name in [path.relative_to(root).as_posix()]
        for included in re.findall(r'#include "([^"]+)"', path.read_text())
        if ("/" in included or included == "regraft.h") and layer_of(included) not in allowed[layer_of(name)]
    ]
    assert not wrong


def test_only_os_includes_the_headers_of_the_system(root, sources):
    portable = {f"{name}.h" for name in f"{STANDARD_C} {LIBRARIES}".split()}
    wrong = [
        f"{path.relative_to(root)} includes {included}"
        for path in sources
        if not path.is_relative_to(root / "src/os")
        for included in re.findall(r"#include <([^>]+)>", path.read_text())
        if included not in portable
    ]
    assert not wrong


def test_rules_are_read_only_as_ir_above_it(root, allowed):
    """What is left of the syntax tree there is `--set` values and `test` declarations."""
    readers = {
        name
        for path in (root / "src").rglob("*.[ch]")
        for name in [path.relative_to(root / "src").as_posix()]
        if "ir" in allowed[layer_of(name)] - {layer_of(name)}
        and re.search(r"\bExpr\b|\bEXPR_|>decl->(left|right|clauses)\b", path.read_text())
    }
    assert readers == {"driver/settings.c", "verify/rule_test.c"}
