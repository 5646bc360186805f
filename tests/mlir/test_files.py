"""Reading and writing: what no rule touches comes back, and a bad file gets a message with its place."""

import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SPELLINGS = (HERE / "spellings.mlir").read_text()
MODULES = {
    re.search(r"(?m)^// (\w+,.*|spirv)$", text.split("\n\n", 1)[1] if i == 0 else text)[1]: text
    for i, text in enumerate((HERE / "dialects.mlir").read_text().split("// -----\n"))
}


@pytest.fixture
def copy(regraft, tmp_path):
    def run(data, rules="pass nothing {}", code=0, flags=()):
        (tmp_path / "my.rules").write_text(rules)
        (tmp_path / "in.mlir").write_bytes(data if isinstance(data, bytes) else data.encode())
        done = regraft("run", "-r", "my.rules", "in.mlir", *flags, code=code, cwd=tmp_path)
        return done.stderr if code else done.stdout

    return run


@pytest.mark.parametrize("name", MODULES)
def test_dialects_come_back(copy, mlir_opt, name):
    generic = mlir_opt(MODULES[name], "--mlir-print-debuginfo")
    assert copy(generic).rstrip() == re.sub(r"  // (pred|\d+ preds|no pred).*", "", generic).rstrip()


@pytest.mark.parametrize("name", MODULES)
def test_dialects_stay_valid_under_the_example(copy, mlir_opt, name):
    rewritten = copy(mlir_opt(MODULES[name]), f'import "{HERE}/flow.rules"  pipeline default {{ scf simplify_blocks }}')
    assert '"builtin.module"' in mlir_opt(rewritten)


def test_spellings_come_back(copy):
    assert copy(SPELLINGS) == SPELLINGS


def test_they_come_back_in_place(copy, tmp_path):
    rules = "op test.function()  pipeline default { dce }"
    copy(SPELLINGS, rules, flags=["--in-place"])
    assert (tmp_path / "in.mlir").read_text() == re.sub(r"  %(f|nan) = .*\n", "", SPELLINGS)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("  ", "\t").rstrip().encode(),
    ],
    ids=["mark", "crlf", "utf-16", "tabs"],
)
def test_files_as_editors_save_them(copy, save):
    assert copy(save(SPELLINGS)) == SPELLINGS


def test_an_empty_file_is_an_empty_module(copy):
    assert copy("") == ""


def test_standard_input_is_known_by_its_start(regraft):
    text = '#a = 1\n!b = i32\n"builtin.module"() ({\n^bb0:\n}) : () -> ()\n'
    assert regraft("show", "--to", "mlir", "-", input=text).stdout == text


def region(*lines):
    return '"f"() ({\n' + "\n".join(lines) + "\n}) : () -> ()\n"


BAD = [
    ("module {\n}", "1:1: error: this is MLIR's custom syntax", "mlir-opt --mlir-print-op-generic"),
    (region("%0 = arith.constant 1 : i32"), "2:6: error: this is MLIR's custom syntax", ""),
    ("func.func @f(%a: memref<*xf32>) {}", "1:1: error: this is MLIR's custom syntax", ""),
    (b"ML\xefR\x0bMLIR22", "MLIR bytecode", "--mlir-print-op-generic"),
    ("; ModuleID = 'a.c'\n", "LLVM IR", "mlir-translate"),
    ('"a"() ({\n"b"() : () -> ()\n', "2:17: error: the file ends too early", ""),
    ('"a"() : () -> tensor<2x(f32>', "1:15: error: these brackets do not match", ""),
    ('"a"() {s = "open} : () -> ()', "1:12: error: this string does not end", ""),
    ('"a"() {s = } : () -> ()', "1:12: error: expected an attribute, not `}`", ""),
    ('"a"() "b"', '1:7: error: expected `:`, not `"b"`', ""),
    ('"a"() : () -> ()\0', "1:17: error: unexpected control code", ""),
    ('""() : () -> ()', "1:2: error: an operator needs a name", ""),
    ('"a"(%x) : (i1) -> ()', "1:6: error: `%x` is not defined", ""),
    ('%x = "a"() : () -> i1\n%x = "a"() : () -> i1', "2:2: error: `%x` is defined twice", "first defined here"),
    ('%x = "a"() : () -> i1\n"b"(%x#1) : (i1) -> ()', "2:6: error: `%x` has no result 1", ""),
    ('%x = "a"() : () -> i1\n"b"(%x) : (i2) -> ()', "2:12: error: `%x` was defined with another type", ""),
    ('%x = "a"() : () -> i1\n"b"(%x) : () -> ()', "2:11: error: the operator has 1 operand, but", ""),
    ('%x:2 = "a"() : () -> i1', "1:16: error: the operator has 2 results, but", ""),
    ('%x:9999999999 = "a"() : () -> i1', "1:4: error: a number from 1 to 1048576", ""),
    ("#a = 1\n#a = 2", "2:1: error: `#a` is defined twice", ""),
    (region('"br"()[^a] : () -> ()'), "2:9: error: this region has no block `^a`", ""),
    (region('"br"()[^a] : () -> ()', "^a:"), "3:2: error: this block is empty", ""),
    (region("^a:", '"br"()[^a] : () -> ()', "^b:", '"end"() : () -> ()'), "first block cannot be a successor", ""),
    (region("^a:", '"end"() : () -> ()', "^a:", '"end"() : () -> ()'), "4:2: error: `^a` is defined twice", ""),
    (
        region('"br"()[^a] : () -> ()', '"x"() : () -> ()', "^a:", '"end"() : () -> ()'),
        "2:2: error: an operator with",
        "",
    ),
    (
        region('"t.jump"()[^a] : () -> ()', "^a(%x: i1):", '"end"() : () -> ()'),
        "2:2: error: this branch passes fewer",
        "",
    ),
    (
        region('"if"()[^a, ^b] : () -> ()', "^a:", '%x = "br"()[^b] : () -> i1', "^b:", '"end"(%x) : (i1) -> ()'),
        "6:8: error: `%x` is not defined on every path",
        "",
    ),
    ('"a"() ({' * 200 + "}) : () -> ()" * 200, "regions are nested more than 199 deep", ""),
    ('"a"() {x = ' + "[" * 5000, "nested more than 1000 deep", ""),
]


@pytest.mark.parametrize(("text", "message", "more"), BAD, ids=[message[:50] for _, message, _ in BAD])
def test_bad_files(copy, text, message, more):
    errors = copy(text, "op t.jump(xs...) branch", code=1)
    assert message in errors
    assert more in errors


def test_an_alias_is_the_type_that_it_stands_for(copy):
    lines = ["^0(%x: !p):", '"t.jump"(%x)[^a] : (!p) -> ()', "^a(%y: !t.ptr):", '"end"(%y) : (!t.ptr) -> ()']
    rules = "op t.jump(xs...) branch  pass p { simplify_blocks }"
    assert '"end"(%x)' in copy("!p = !t.ptr\n" + region(*lines), rules)


def test_a_folder_of_other_graphs_keeps_its_mlir_out(regraft, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.mlir").write_text(SPELLINGS)
    (tmp_path / "my.rules").write_text("pass nothing {}")
    regraft("run", "-r", "my.rules", "in", "-o", "alone", cwd=tmp_path)
    assert (tmp_path / "alone/a.mlir").read_text() == SPELLINGS
    (tmp_path / "in/b.graph").write_text("F(x)")
    assert "skipped" in regraft("run", "-r", "my.rules", "in", "-o", "mixed", cwd=tmp_path).stderr
    assert [path.name for path in (tmp_path / "mixed").iterdir()] == ["b.graph"]


def test_the_deepest_nesting_is_read(copy):
    assert copy('"a"() ({' * 199 + "}) : () -> ()" * 199).count('"a"') == 199


def test_without_rules_it_names_the_built_in_ones(regraft):
    assert "-r llvm" in regraft("run", HERE / "spellings.mlir", code=2).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("F(x)", "only compiler IR can be written as MLIR"),
        ("use mlir\ngraph main(x: i8[]) { _ = a.b(x) return }", "its top level has no inputs"),
        ("use mlir\ngraph main() { x = a.b() _ = a.c(x) return }", "the type of a value is not known"),
    ],
)
def test_what_mlir_cannot_hold(regraft, text, message):
    assert message in regraft("show", "-", "--to", "mlir", input=text, code=1).stderr
