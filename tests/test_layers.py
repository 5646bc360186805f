"""Includes and calls point one way, as docs/architecture.md says, and conditional expressions are few and flat."""

import json
import re
import subprocess
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest

STANDARD_C = """assert complex ctype errno fenv float inttypes limits locale math setjmp signal stdalign stdarg
    stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string time"""
LIBRARIES = "histedit jsmn xxhash"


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


def test_only_native_rules_look_inside_a_machine(root, sources):
    inside = {
        (layer_of(path.relative_to(root).as_posix()), included)
        for path in sources
        if not path.is_relative_to(root / "src/exec")
        for included in re.findall(r'#include "(exec/\w+/[^"]+)"', path.read_text())
    }
    assert inside == {("passes", "exec/vm/vm.h"), ("api", "exec/vm/vm.h")}


PRIVATE_WORDS = {
    "bench",
    "brief",
    "census",
    "circle",
    "contest",
    "excerpt",
    "flight",
    "intent",
    "judgement",
    "knob",
    "lab",
    "lap",
    "parcel",
    "pilot",
    "price",
    "reliance",
    "sieve",
    "site",
    "sketch",
    "speller",
    "stamp",
    "story",
    "subject",
    "tally",
}


def test_the_source_uses_the_words_of_its_field(sources):
    words = {word.lower() for path in sources for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", path.read_text())}
    assert "prefilter" in words
    assert not {word.removesuffix("s") for word in words} & PRIVATE_WORDS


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


def test_only_one_header_uses_the_extensions_of_compilers(root, sources):
    """The public header has to stand alone."""
    users = {path.relative_to(root) for path in sources if re.search(r"__builtin_|__attribute__", path.read_text())}
    assert {path.as_posix() for path in users} == {"src/base/intrinsics.h", "src/regraft.h"}


def test_onnx_files_are_reached_only_through_the_table_of_formats(root, sources):
    outside = [path for path in sources if not path.is_relative_to(root / "src/formats/onnx")]
    assert [path for path in outside if '#include "formats/onnx/' in path.read_text()] == [root / "src/engine/format.c"]


def test_examples_include_only_the_public_header(root):
    examples = list((root / "examples").rglob("*.[ch]"))
    included = {name for path in examples for name in re.findall(r'#include [<"]([^>"]+)', path.read_text())}
    assert included - {f"{name}.h" for name in STANDARD_C.split()} == {"regraft.h"}


READS_SYNTAX = re.compile(r"\bExpr\b|\bEXPR_|\bexpr_\w+|\bdecl->(left|right|clauses|parameters|body|otherwise)\b")

# What is left of the syntax tree above `ir/`. Only the language server reads a rule's, for the places of its names.
SYNTAX_READERS = {
    "api/extend_dialect.c": "the `op` declarations of a host's dialect",
    "cli/check.c": "whether a `test` has settings",
    "cli/outline.c": "the settings of a step, as they were written",
    "driver/settings.c": "`--set` values",
    "lsp/names/index.c": "the attributes of an `op`",
    "lsp/names/index_graph.c": "graph text",
    "lsp/names/index_rules.c": "where each name is written",
    "lsp/names/variables.c": "where the parameters of a named pattern are written",
    "lsp/lenses.c": "the members of a pass, for their places",
    "verify/rule_test.c": "`test` declarations",
}


@pytest.mark.parametrize("text", ["expr_each (p, list)", "rule->def.decl->left->first", "const Expr *pattern"])
def test_reading_the_syntax_tree_is_noticed(text):
    assert READS_SYNTAX.search(text)


def test_rules_are_read_only_as_ir_above_it(root, allowed):
    readers = {
        name
        for path in (root / "src").rglob("*.[ch]")
        for name in [path.relative_to(root / "src").as_posix()]
        if "ir" in allowed[layer_of(name)] - {layer_of(name)} and READS_SYNTAX.search(path.read_text())
    }
    assert readers == set(SYNTAX_READERS)


# Plain functions, and calls that point one way

MAX_CONDITIONALS_PER_1000_LINES = 20
COMMENT_OR_LITERAL = re.compile(r"""/\*(?s:.*?)\*/|//.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'""")
CONDITIONAL = r"(?<=\s)\?(?=\s)"  # re2c's own `?` has no space before it

# The files of each cycle of calls, by the nested data that it follows.
RECURSIONS = {
    "names of passes and pipelines": "lang/resolve_pass lang/resolve_pipeline lang/resolve_steps",
    "expressions and patterns, lowered": "ir/expression ir/pattern",
    "expressions and patterns, compiled": "compile/expression compile/pattern compile/sequence compile/term",
    "expressions and patterns, compiled for terms": """exec/term/compile/build exec/term/compile/condition
        exec/term/compile/expression exec/term/compile/pattern exec/term/compile/same""",
    "rules that run rules": """exec/vm/conditions exec/vm/evaluate exec/vm/facts exec/vm/machine exec/vm/native
        exec/vm/normal exec/vm/propose exec/vm/support exec/vm/values""",
    "nested graphs, copied": "graph/clone graph/ir_build graph/operand graph/settle",
    "nested graphs, inferred": "dialects/onnx/infer/control dialects/onnx/infer/infer",
    "nested graphs, read from ONNX": "formats/onnx/read_attr formats/onnx/read_graph",
    "nested graphs, written as ONNX": "formats/onnx/write_graph formats/onnx/write_node",
    "nested graphs, read from MLIR": "formats/mlir/read formats/mlir/read_node",
    "nested graphs, read from text": "formats/text/read formats/text/read_term",
    "expressions, patterns and meanings, run on symbols": """prove/symbolic/build prove/symbolic/builtins
        prove/symbolic/expressions prove/symbolic/facts prove/symbolic/meanings prove/symbolic/operators
        prove/symbolic/patterns prove/symbolic/types prove/symbolic/values prove/symbolic/vertices""",
}


def code_of(text):
    """The same lines without comments and literals, and with a `;` after each preprocessor directive."""
    code = COMMENT_OR_LITERAL.sub(lambda found: "_" + "\n" * found[0].count("\n"), text)
    return re.sub(r"^#(?:.*\\\n)*.*", r"\g<0>;", code, flags=re.MULTILINE)


def nested_conditionals(code):
    """The lines on which a conditional expression starts within a branch of another."""
    in_branch = [False]  # for each open bracket
    for token in re.finditer(rf"[][(){{}},;]|{CONDITIONAL}", code):
        if token[0] in "([{":
            in_branch.append(False)
        elif token[0] in ")]}":
            in_branch = in_branch[:-1] or [False]
        elif token[0] in ",;":
            in_branch[-1] = False
        else:
            if any(in_branch):
                yield code.count("\n", 0, token.start()) + 1
            in_branch[-1] = True


@pytest.fixture(scope="module")
def code(sources):
    return {path: code_of(path.read_text()) for path in sources}


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("x = a ? b\n : c ? d : e;", [2]),
        ("x = a ? f(y, b ? c : d) : e;", [1]),
        ("f(a ? b : c, d ? e : g); x = (a ? b : c) + (d ? e : g);", []),
        ('#define M a ? b : c\nx = a ? " ? " : b; /* ? */', []),
    ],
)
def test_nesting_is_noticed(text, lines):
    assert list(nested_conditionals(code_of(text))) == lines


def test_no_conditional_expression_is_nested(root, code):
    assert not [f"{path.relative_to(root)}:{line}" for path in code for line in nested_conditionals(code[path])]


def test_conditional_expressions_are_few(code):
    whole = "".join(code.values())
    assert 1000 * len(re.findall(CONDITIONAL, whole)) / whole.count("\n") <= MAX_CONDITIONALS_PER_1000_LINES


def calls_between_files(build):
    """For each source of the library and the program, those whose functions it names. Generated ones count too."""
    sources = {
        entry["output"]: entry["file"].lstrip("./")
        for entry in json.loads((build / "compile_commands.json").read_text())
        if re.match(r"(libregraft_\w+\.a|regraft)\.p/", entry["output"])
    }
    symbols = subprocess.run(["nm", "-APg", *sources], cwd=build, capture_output=True, text=True, check=True).stdout
    rows = re.findall(r"^(\S+): (\S+) ([TU])", symbols, re.MULTILINE)
    homes = {name: sources[file] for file, name, kind in rows if kind == "T"}
    calls = defaultdict(set)
    for file, name, kind in rows:
        if kind == "U" and name in homes:
            calls[sources[file]].add(homes[name])
    return dict(calls)


def cycles(calls):
    """The strongly connected components of more than one file."""

    def reach(start):
        seen, pending = set(), [start]
        while pending:
            new = calls.get(pending.pop(), set()) - seen
            seen |= new
            pending += new
        return seen

    reached = {file: reach(file) for file in calls}
    found = {frozenset(other for other in reached[file] if file in reached.get(other, ())) for file in calls}
    return sorted(sorted(files) for files in found if files)


def test_files_call_each_other_in_cycles_only_to_follow_nested_data(regraft):
    if not (regraft.path.parent / "compile_commands.json").is_file():
        pytest.skip("the program is not in its build folder")
    calls = calls_between_files(regraft.path.parent)
    assert len(calls) > 100
    allowed = [{f"src/{name}.c" for name in names.split()} for names in RECURSIONS.values()]
    assert not [files for files in cycles(calls) if not any(set(files) <= group for group in allowed)]
