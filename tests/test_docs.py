"""Runs the examples in README.md, CONTRIBUTING.md and docs/*.md, each page from top to bottom in a folder of its own.

How to mark a fenced block:

    ```rules              must pass `regraft test`
    ```graph              must be read without a warning, and what is printed of it must read back the same
    ```console            each `$ ` line is run by bash, and what follows it is its output, both streams together.
                          `...` stands for anything: alone on a line, for any lines. A command must fail exactly if
                          its output shows `error:` or `refuted`. A line that ends in a backslash goes on in the
                          next.
    ```python             must run, after the page's earlier blocks of Python; `model.onnx` is there
    ```KIND file=NAME     is first saved under that name, for later blocks to use

Any other kind is not run: `text` for a fragment or a file with a deliberate mistake, `sh` for commands that need what
the repository does not have. The folder holds rules/, and both `regraft` and `tools/run` are the program under test.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

from batch.zoo import network

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)(?: +file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def matches(expected, output):
    def pattern(line):
        return r"(?:.*\n)*" if line == "..." else re.escape(line).replace(re.escape("..."), ".*") + r"\n"

    return re.fullmatch("".join(map(pattern, expected.splitlines())), output) is not None


def run_console(text, folder):
    environment = os.environ | {"PATH": f"{folder / 'tools'}{os.pathsep}{os.environ['PATH']}"}
    assert text.startswith("$ ")
    for command, expected in COMMAND.findall(text):
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert matches(expected, done.stdout), f"$ {command}\n{done.stdout}"
        assert done.returncode in ((1, 2, 3) if re.search("error:|^refuted ", expected, re.MULTILINE) else (0,)), (
            command
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_on_the_page(regraft, tmp_path, page):
    if "\n$ clang-22 " in page.read_text() and not (shutil.which("clang-22") and shutil.which("mlir-opt-22")):
        pytest.skip("there is no LLVM 22")
    shutil.copytree(ROOT / "rules", tmp_path / "rules")
    (tmp_path / "tools").mkdir()
    for name in ("run", "regraft"):
        (tmp_path / "tools" / name).symlink_to(regraft.path)
    blocks = BLOCK.findall(page.read_text())
    assert 2 * len(blocks) == len(re.findall("^```", page.read_text(), re.MULTILINE)), "a block is marked wrongly"
    for kind, name, text in blocks:
        assert kind, f"this block has no kind:\n{text}"
        (tmp_path / (name or "block.rules")).write_text(text)
        if kind == "rules":
            regraft("test", name or "block.rules", cwd=tmp_path)
        elif kind == "graph":
            shown = regraft("show", "-e", text)
            assert (shown.stderr, regraft("show", "-e", shown.stdout).stdout) == ("", shown.stdout)
        elif kind == "console":
            run_console(text, tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda p: p.name)
@pytest.mark.slow
def test_python_on_the_page(package, tmp_path, page):
    onnx.save(network(0, 1), tmp_path / "model.onnx")
    script = "".join(text for kind, _, text in BLOCK.findall(page.read_text()) if kind == "python")
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=300)


def anchors(page):
    """The anchors that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"(`+).*?\1", "", BLOCK.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / (path or page.name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "editors/README.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("## Why `fold`?\n[a](#why-fold) [b](a.md#why-fold) [`c`](#why) [d](a.md#how) [e](b.md) `[f](c)`\n")
    assert list(broken_links(page)) == ["#why", "a.md#how", "b.md"]


@pytest.mark.parametrize(
    "command", ["run", "tune", "compare", "test", "check", "prove", "fmt", "explain", "debug", "bisect", "show", "list"]
)
def test_every_flag_is_documented(regraft, command):
    flags = set(re.findall(r"--[a-z-]+", regraft(command, "--help").stdout))
    assert flags <= set(re.findall(r"--[a-z-]+", (ROOT / "docs/cli.md").read_text()))


def test_a_wrong_output_is_noticed():
    assert matches("a ... s\n...\nz\n", "a 0.1 s\nb\nc\nz\n")
    assert not matches("a\n", "a\nb\n")
    assert not matches("a ...\n", "a 1\nb\n")
