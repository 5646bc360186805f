"""Many files in one command."""

import json
import os
import pty
import re
import select
import signal
import subprocess
from pathlib import Path

import pytest
from zoo import contents, make_zoo

RULES = """
rule neg_neg: Neg(Neg(x)) => x
rule unscale: Scale(x, const k) => x if k == 1
rule idle: Idle(x) => x
"""


def write(files):
    for name, text in {"my.rules": RULES, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_threads_change_nothing(regraft, tmp_path):
    broken = make_zoo(Path("zoo"), 100)
    results = []
    for threads in 1, 8:
        done = regraft("run", "zoo", "-o", "out", "-j", threads, "--status", "--report", "out/report.json", code=1)
        report = json.loads(Path("out/report.json").read_text())
        Path("out/report.json").unlink()
        for entry in report["files"]:
            del entry["seconds"]
        results.append((contents("out"), report, re.sub(r" in [\d.]+ s", "", done.stderr)))
        Path("out").rename(f"out{threads}")
    assert results[0] == results[1]
    _, report, messages = results[0]
    inputs = [Path(entry["input"]) for entry in report["files"]]
    assert inputs == sorted(inputs)
    assert len(inputs) == 100
    assert {Path(entry["input"]) for entry in report["files"] if not entry["ok"]} == set(broken)
    assert all(f"{path}: error: " in messages for path in broken)
    assert (report["written"], report["failed"]) == (95, 5)


def test_more_files_than_can_wait_behind_a_slow_one(start):
    write({f"zoo/{i:04}.graph": f"Neg(Neg(x{i}))" for i in range(2200)})
    os.mkfifo("slow.graph")
    process = start("-r my.rules slow.graph zoo -o out -j 3")
    wait_for(process, "out/2046.graph")
    assert not Path("out/2047.graph").exists()
    Path("slow.graph").write_text("F(x)")
    lines = process.communicate()[1].splitlines()
    assert [line.split(":")[0] for line in lines[:-2]] == ["slow.graph", *(f"zoo/{i:04}.graph" for i in range(2200))]
    assert Path("out/2199.graph").read_text() == "x2199\n"


def wait_for(process, path):
    while not Path(path).exists():
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.02)


def test_one_status_table_and_the_rules_that_never_fired(regraft):
    write({"a.graph": "Neg(Neg(x))", "b.graph": "Neg(Neg(Scale(y, 2)))\nScale(z, 1, axis=0)", "c.graph": "F(x)"})
    done = regraft("run", "-r", "my.rules", "a.graph", "b.graph", "c.graph", "-oout", "--status", "-q", "--report=-")
    lines = done.stderr.strip().splitlines()
    assert lines[0] == "pass my, node-first, fixed point after up to 2 rounds on 3 files"
    assert [line.split() for line in lines[2:5]] == [
        ["neg_neg", "2", ".", "2", ".", ".", "."],
        ["unscale", ".", ".", ".", "1", "1", "."],
        ["idle", ".", ".", ".", ".", ".", "."],
    ]
    assert "unscale, refused at 1 node" in lines[5]
    assert lines[-1] == "never fired: unscale, idle"
    assert json.loads(done.stdout)["never_fired"] == ["unscale", "idle"]


def test_late_rounds_add_up_in_their_own_columns(regraft):
    rules = "\n".join(f"rule r{i}: S{i}(x) => S{i - 1}(x)" for i in range(1, 13))
    write({"my.rules": rules, "a.graph": "S12(x)", "b.graph": "S10(x)", "c.graph": "S7(x)"})

    def table(*files):
        done = regraft("run", "-r", "my.rules", "--order=rule-first", "--status", "-q", *files, "-o", "out/")
        heads, *rows = (line.split() for line in done.stderr.strip().splitlines()[1:14])
        return {row[0]: {head: n for head, n in zip(heads[1:], row[1:], strict=True) if n != "."} for row in rows}

    merged = table("a.graph", "b.graph", "c.graph")
    assert merged == table("c.graph", "b.graph", "a.graph")
    assert merged["r1"] == {"...": "1", "10": "1", "12": "1", "fired": "3"}
    assert merged["r7"] == {"1": "1", "4": "1", "...": "1", "fired": "3"}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("a/m.graph b/m.graph -o out", "would both be written to `out/m.graph`"),
        ("a b -o out", "would both be written"),
        ("a/m.graph a/m.onnx -o out --to dot", "would both be written to `out/m.dot`"),
        ("a ./a/../a/m.graph --in-place", "would both be written"),
        ("a link/m.graph --in-place", "would both be written"),
        ("a/m.graph b/alias.graph -o b", "which is an input too"),
        ("a -o out --report a/m.graph", "the report would replace"),
        ("a/m.graph -o out.graph --report ./out.graph", "the report would replace"),
        ("a --in-place -o out", "excludes -o"),
        ("a --in-place --to dot", "excludes --to"),
        ("- --in-place", "standard input has no name"),
        ("a", "need `-o FOLDER` or `--in-place`"),
        ("a/m.graph --resume", "needs -o"),
        ("a -o out -j 0", "from 1 to"),
        ("a -o out -j many", "from 1 to"),
    ],
)
def test_refused_before_anything_is_written(regraft, arguments, said):
    write({"a/m.graph": "Neg(Neg(x))", "a/m.onnx": "", "b/m.graph": "Neg(Neg(y))"})
    Path("link").symlink_to("a")
    Path("b/alias.graph").symlink_to("m.graph")
    before = contents(".")
    assert said in regraft("run", "-r", "my.rules", *arguments.split(), code=2).stderr
    assert contents(".") == before
    assert not Path("out").exists()


def test_in_place_keeps_permissions_and_links_among_the_inputs(regraft):
    write({"my.rules": "pass p(once=true) { rule wrap: F(x) => F(G(x)) }", "zoo/v2.graph": "F(x)"})
    Path("zoo/latest.graph").symlink_to("v2.graph")
    Path("zoo/v2.graph").chmod(0o440)
    regraft("run", "-r", "my.rules", "zoo", "--in-place")
    assert contents("zoo") == {"latest.graph": b"F(G(x))\n", "v2.graph": b"F(G(x))\n"}
    assert Path("zoo/latest.graph").is_symlink()
    assert Path("zoo/v2.graph").stat().st_mode & 0o777 == 0o440


def test_what_a_search_passes_over(regraft):
    write({"zoo/a.graph": "F(x)", "zoo/.hidden/b.graph": "F(x)"})
    Path("zoo/loop").symlink_to(".")
    Path("zoo/dangling.onnx").symlink_to("nowhere")
    os.mkfifo("zoo/pipe.graph")
    messages = regraft("run", "-r", "my.rules", "zoo", "-o", "out", code=1).stderr
    assert "zoo/loop: warning: a link to a folder" in messages
    assert "zoo/dangling.onnx: error: cannot read" in messages
    assert list(contents("out")) == ["a.graph"]


def test_standard_output_by_name_is_not_replaced(regraft):
    write({"log.txt": "before\n"})
    with Path("log.txt").open("a") as log:
        regraft("run", "-r", "my.rules", "-", "-o", "/dev/fd/1", input="Neg(Neg(x))", capture_output=False, stdout=log)
    assert Path("log.txt").read_text() == "before\nx\n"


def read_until(terminal, wanted):
    shown = b""
    while wanted not in shown:
        assert select.select([terminal], [], [], 60)[0] and len(shown) < 50_000, shown
        shown += os.read(terminal, 999)
    return shown


def test_the_bar_and_an_interruption(start):
    write({"a.graph": "F(x)", "report.json": "old"})
    os.mkfifo("slow.graph")
    terminal, device = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    process = start("-r my.rules a.graph slow.graph -o out --report report.json", stderr=device, env=environment)
    os.close(device)
    shown = read_until(terminal, b"[############............] 1/2")
    process.send_signal(signal.SIGTERM)
    shown += read_until(terminal, b"--resume")
    assert process.wait() == -signal.SIGTERM
    os.close(terminal)
    assert b"\r\x1b[Kstopped after 1 of 2 files" in shown
    assert sorted(contents(".")) == ["a.graph", "my.rules", "out/a.graph", "report.json"]
    assert Path("report.json").read_text() == "old"


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [("", "a c e"), ("--pipeline other", "d"), ("--disable first", "c e"), ("--only d", "d"), ("--only c", "c e")],
)
def test_only_rules_that_may_run_count_as_never_fired(regraft, flags, wanted):
    rules = """
        pass first { rule a: A(x) => x rule b: B(x) => x }
        pass second(requires=[needed]) { rule c: C(x) => x }
        pass other { rule d: D(x) => x }
        pass needed { rule e: E(x) => x }
        pipeline both { first other }
        pipeline default { both(b=none, other=second) }
    """
    write({"my.rules": rules, "zoo/a.graph": "F(x)"})
    done = regraft("run", "-r", "my.rules", "zoo", "-o", "out", "--report", "-", *flags.split())
    assert json.loads(done.stdout)["never_fired"] == wanted.split()
    assert f"never fired: {', '.join(wanted.split())}\n" in done.stderr
