"""--plugin, with examples/plugin.c and with plug-ins that go wrong."""

import os
import re
import shutil
import subprocess
import sys

import pytest

TWICE = "Brighten(Brighten(x: u8[4], by=200), by=100)"
PLUGIN, RULES = ["--plugin", "plugin.so"], ["-r", "plugin.rules"]

# It has rules of its own, a function that fails, and an operator whose inference does.
OTHER = r"""
#include <regraft.h>
#include <string.h>

static rg_value refuse(rg_context *c, const rg_value *, size_t, void *)
{
    rg_fail(c, "out of order");
    return RG_NONE;
}

static rg_status extend(rg_rules *rules, rg_log *log)
{
    const char *text = "rule inside: Inside(x) => x";
    if (rg_rules_add_function(rules, "refuse", 1, 1, refuse, NULL, log) ||
        rg_rules_add_operator(rules, "broken", "Bad(a)", refuse, NULL, NULL, log))
        return RG_FAILED;
    return rg_rules_parse(rules, "<other>", text, strlen(text), log);
}

RG_PLUGIN(extend);
"""


def entry(body):
    return f"static rg_status extend(rg_rules *rules, rg_log *log) {{ {body} }}\nRG_PLUGIN(extend);"


def build(root, source, output, *flags, compiler=("cc", "-xc")):
    command = [*compiler, "-shared", "-fPIC", f"-I{root / 'src'}", "-include", "regraft.h", *flags, "-", "-o", output]
    subprocess.run(command, input=source, text=True, check=True)


@pytest.fixture(scope="module")
def built(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fvisibility=hidden"]
    build(root, (root / "examples/plugin.c").read_text(), folder / "plugin.so", "-std=c11", *strict)
    build(root, OTHER, folder / "other.so", *strict, compiler=("c++", "-xc++"))
    shutil.copy(root / "examples/plugin.rules", folder)
    return folder


@pytest.fixture(autouse=True)
def folder(built, tmp_path, monkeypatch):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for index in range(6):
        (tmp_path / f"in/{index}.graph").write_text(f"use pixels\nBrighten(Brighten(x: u8[4], by={index}), by=1)")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["run", *RULES, "-e", TWICE, "--verify"], "by=255"),
        (["run", "-r", "plugin.rules", "-e", "Brighten(x, by=0)", "--status"], "drop_idle"),
        (["test", "plugin.rules"], "3 passed, 0 failed"),
        (["check", "--strict", *RULES, "-e", TWICE], ""),
        (["explain", *RULES, "-e", TWICE, "--rule", "merge"], "fired 1 time"),
        (["debug", *RULES, "-e", TWICE], "merge"),
        (["show", "--types", "--to", "graph", "in/1.graph"], "u8[4] = Brighten"),
        (["run", *RULES, "in/1.graph", "--input-shape", "x=3", "--to", "graph"], "x: u8[3]"),
        (["list"], "pass drop_idle  # from a plug-in"),
        (["list", *RULES], "  merge"),
        (["tune", *RULES, "in/1.graph", "--measure", "echo {} >&2; echo 1", "--seconds", "0.01"], "orig"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_command_needs_and_takes_it(regraft, arguments, expected):
    done = regraft(*arguments, *PLUGIN, input="step\nback\nstep\n")
    assert expected in done.stdout + done.stderr
    if arguments != ["list"]:
        assert "pixels" in regraft(*arguments, code=1, input="").stderr


def test_bisect(regraft):
    done = regraft("bisect", *PLUGIN, *RULES, "-e", TWICE, "--check", "! grep -q 255 {}", code=None)
    assert "merge" in done.stdout


def test_compare(regraft, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)  # so that it finds ONNX Runtime
    regraft("run", *PLUGIN, *RULES, "in/1.graph", "-o", "out.graph")
    regraft("compare", *PLUGIN, "in/1.graph", "out.graph")
    regraft("compare", *PLUGIN, "in/2.graph", "out.graph", code=1)
    assert "needs `--measure`" in regraft("tune", *PLUGIN, *RULES, "in/1.graph", code=2).stderr


@pytest.mark.skipif(not shutil.which("z3") and not shutil.which("bitwuzla"), reason="there is no solver")
def test_prove_knows_nothing_of_a_function_in_c(regraft, folder):
    (folder / "p.rules").write_text(
        "op Add(a: u16, b: u16) -> u16 = a + b\nrule right: Add(x, 0) => x\n"
        "rule wrong: Add(x, const c) => Add(x, saturate(c))"
    )
    lines = regraft("prove", *PLUGIN, "--plugin", "other.so", "--strict", "p.rules", code=1).stdout.splitlines()
    assert lines[0].startswith("proved right") and re.match("(refuted|unknown|unsupported) wrong", lines[1])


def test_every_command_with_rules_or_graphs_has_the_flag(regraft):
    commands = re.findall(r"^  ([a-z]+)  ", regraft("--help").stdout, re.MULTILINE)
    assert [name for name in commands if "--plugin" not in regraft(name, "--help").stdout] == ["fmt"]


def test_a_batch_resumes_only_with_the_same_plugin(regraft, folder):
    def skipped():
        done = regraft("run", *PLUGIN, *RULES, "in", "-o", "out", "-j", 3, "--resume", "--report", "-")
        return done.stdout.count('"skipped": true')

    assert (skipped(), skipped()) == (0, 6)
    assert all(f"by={index + 1})" in (folder / f"out/{index}.graph").read_text() for index in range(6))
    with open("plugin.so", "ab") as plugin:
        plugin.write(b"\0")
    assert skipped() == 0


def test_dask_is_refused(regraft):
    assert "excludes `--plugin`" in regraft("run", *PLUGIN, "in", "-o", "out", "--dask", "unused", code=2).stderr


def test_a_plugin_is_not_overwritten(regraft):
    done = regraft("run", *PLUGIN, *RULES, "-e", TWICE, "--report", "plugin.so", code=2)
    assert "a plug-in of this run" in done.stderr


def test_a_loop_is_diagnosed(regraft, folder):
    (folder / "loop.rules").write_text("rule there: A(x) => B(x)\nrule back: B(x) => A(x)")
    arguments = ["run", "-r", "loop.rules", "-e", "A(x)"]
    assert regraft(*arguments, *PLUGIN, code=3).stderr == regraft(*arguments, code=3).stderr


def test_rules_inside_a_plugin_count_as_named(regraft):
    other = ["--plugin", "other.so"]
    assert regraft("run", *other, "-q", "-e", "F(Inside(x))").stdout == "F(x)\n"
    assert "fired 1 time" in regraft("explain", *other, "-e", "Inside(x)", "--rule", "inside").stdout
    regraft("check", *other, "-e", "Inside(x)")
    assert "3 passed" in regraft("test", *other, *PLUGIN, "--plugin", "./plugin.so", "plugin.rules").stdout


def test_the_default_rules_still_run(regraft):
    assert "Neg" not in regraft("run", *PLUGIN, "-e", "use onnx Abs(Neg(Neg(x: f32[2])))").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "-r", "bad.rules", "-e", "F(x)", "-o", "out.graph"],
        ["test", "bad.rules"],
        ["check", "-r", "bad.rules", "-e", "F(x)"],
        ["explain", "-r", "bad.rules", "-e", "F(x)", "--rule", "r"],
        ["debug", "-r", "bad.rules", "-e", "F(x)"],
        ["bisect", "-r", "bad.rules", "-e", "F(x)", "--check", "test -e {}"],
        ["show", "-e", "use broken Bad(x)"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_failing_callback_is_reported(regraft, folder, arguments):
    (folder / "bad.rules").write_text('rule r: F(x) if refuse(x) => x\ntest "t": F(x) => unchanged')
    done = regraft(*arguments, "--plugin", "other.so", code=1, input="continue\n")
    assert "failed: out of order" in done.stderr and not (folder / "out.graph").exists()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("int unrelated;", "it has no entry point"),
        (entry("return RG_FAILED;"), "the entry point of this plug-in failed"),
        (entry('return rg_log_error(log, "no licence");'), "error: no licence"),
        (entry('rg_rules_add_pass(rules, "p", 0, 0, log); return RG_OK;'), "a pass needs a callback"),
        (entry("return rg_rules_compile(rules, log);"), "leave it to the program to compile"),
        ("const rg_plugin regraft_plugin = {RG_PLUGIN_INTERFACE + 1};", "built for plug-in interface 2"),
        ("int rg_later(void);" + entry("return rg_later();"), "built for a later release"),
        ('#define rg_version own\nstatic const char *own(void) { return ""; }' + entry("return 0;"), "of its own"),
    ],
    ids=range(8),
)
def test_a_wrong_plugin(regraft, root, source, expected):
    build(root, source, "wrong.so")
    said = regraft("test", "--plugin", "wrong.so", "plugin.rules", code=1).stderr
    assert expected in said and "wrong.so: error" in said


def test_what_is_no_library(regraft, folder):
    (folder / "cut.so").write_bytes((folder / "plugin.so").read_bytes()[:2000])
    (folder / "empty.so").touch()
    for name, expected in [
        ("libm.so.6", "cannot read this plug-in: No such file"),
        ("in", "must be a plain file"),
        ("plugin.rules", "a plug-in is a shared library"),
        ("empty.so", "a plug-in is a shared library"),
        ("cut.so", "the end of the file is missing"),
    ]:
        assert re.match(f"{name}: error: .*{expected}", regraft("list", "--plugin", name, code=1).stderr, re.DOTALL)


def test_a_bare_name_is_not_searched_for(regraft, folder):
    shutil.copy("other.so", "in/plugin.so")
    regraft("test", *PLUGIN, "plugin.rules", env=os.environ | {"LD_LIBRARY_PATH": str(folder / "in")})


def test_the_program_exports_the_whole_header(regraft, root):
    names = subprocess.run(["nm", "-Dj", "--defined-only", regraft.path], capture_output=True, text=True).stdout.split()
    declared = re.findall(r"^RG_API .*?(rg_\w+)\(", (root / "src/regraft.h").read_text(), re.MULTILINE)
    assert sorted(name for name in names if name.startswith(("rg_", "cli_", "graph_"))) == sorted(declared)


def test_the_package_has_the_header(package, root):
    with open(f"{package.get_include()}/regraft.h") as header:
        assert header.read() == (root / "src/regraft.h").read_text()
