"""--resume skips exactly what would come out the same."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from zoo import NEW_RULES, contents, network, save_external

ALL = {"external.onnx", "inline.onnx", "text.graph"}


@pytest.fixture(autouse=True)
def files(in_a_folder_of_its_own):
    Path("zoo").mkdir()
    save_external(network(1, 2), Path("zoo/external.onnx"), "weights.bin")
    onnx.save(network(2, 2), "zoo/inline.onnx")
    Path("zoo/text.graph").write_text("use onnx 18\nTanh(x)")
    Path("my.rules").write_text('import "more.rules"\noption n = 1\npipeline default { grow }')
    Path("more.rules").write_text(NEW_RULES)


@pytest.fixture
def run(regraft):
    def run(flags="", to="-o out"):
        """The report, without times."""
        report = json.loads(regraft("run", "-r", "my.rules", "zoo", "--report=-", *f"{to} {flags}".split()).stdout)
        return report | {"files": [entry | {"seconds": None} for entry in report["files"]]}

    return run


def redone(report):
    return {Path(entry["input"]).name for entry in report["files"] if not entry["skipped"]}


def change_quietly(path, old=None, new=None):
    """With the same size, times and inode."""
    status, held = os.stat(path), Path(path).read_bytes()
    Path(path).write_bytes(held.replace(old, new, 1) if old else held[:-1] + bytes([held[-1] ^ 1]))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_a_skipped_file_is_not_touched_and_keeps_its_counts(run):
    first = run()
    inodes = [path.stat().st_ino for path in Path("out").iterdir()]
    Path("zoo/inline.onnx").touch()
    second = run("--resume -j 1 -q --status")
    assert [entry | {"skipped": True} for entry in first["files"]] == second["files"]
    assert (second["written"], second["skipped"], second["never_fired"]) == (0, 3, first["never_fired"])
    assert [path.stat().st_ino for path in Path("out").iterdir()] == inodes
    assert redone(run()) == ALL


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("zoo/text.graph", b"x)", b"y)", {"text.graph"}),
        ("zoo/inline.onnx", b"network", b"netwerk", {"inline.onnx"}),
        ("zoo/weights.bin", None, None, {"external.onnx"}),
        ("my.rules", b"n = 1", b"n = 2", ALL),
        ("more.rules", b"3.0", b"4.0", ALL),
        ("out/text.graph", b"Abs", b"Exp", {"text.graph"}),
        ("out/inline.onnx", b"network", b"netwerk", {"inline.onnx"}),
        ("out/external.onnx.data", None, None, {"external.onnx"}),
    ],
)
def test_a_change_is_noticed_by_contents(run, path, old, new, expected):
    run()
    change_quietly(path, old, new)
    assert redone(run("--resume")) == expected
    run(to="-o clean")
    assert contents("out") == contents("clean")


@pytest.mark.parametrize("name", ["external.onnx", "external.onnx.data"])
def test_a_lost_output_is_made_again(run, name):
    run()
    Path("out", name).unlink()
    assert redone(run("--resume")) == {"external.onnx"}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("", "--set n=2", ALL),
        ("--set n=2", "", ALL),
        ("", "--disable wrap", ALL),
        ("", "-r onnx", ALL),
        ("", "--require-fired wrap", ALL),
        ("--set n=2 --set n=3", "--set n=3 --set n=2", ALL),
        ("--set n=2 --freeze", "--freeze --set n=2", set()),
    ],
)
def test_options_count(run, first, second, expected):
    run(first)
    assert redone(run(f"{second} --resume")) == expected


def test_in_place_nothing_is_rewritten_twice(run):
    run(to="--in-place")
    once = contents("zoo")
    assert redone(run("--resume", to="--in-place")) == set()
    assert contents("zoo") == once
    Path("zoo/text.graph").write_text("use onnx 18\nTanh(y)")
    change_quietly("zoo/external.onnx.data")
    assert redone(run("--resume", to="--in-place")) == {"text.graph", "external.onnx"}
    assert redone(run("--resume --set n=2", to="--in-place")) == ALL


def test_one_file(regraft):
    command = "run", "zoo/inline.onnx", "-o", "small.onnx", "--resume"
    assert "rewrites" in regraft(*command).stderr
    assert regraft(*command).stderr == "small.onnx is current\n"


def digest_of_sources(root):
    subprocess.run([sys.executable, "-B", root / "tools/digest_sources.py", root, "digest.c", "digest.d"], check=True)
    return re.search(rb"[0-9a-f]{64}", Path("digest.c").read_bytes())[0]


def test_other_code_of_the_same_version_starts_anew(regraft, run, root):
    run()
    for folder in ("grammar", "src", "tools"):
        shutil.copytree(root / folder, f"edited/{folder}")
    with open("edited/src/driver/run.c", "a") as file:
        file.write("\n")
    program, digest = Path(regraft.path).read_bytes(), digest_of_sources(root)
    assert digest in program
    for name, other, expected in (("copy", digest, set()), ("rebuilt", digest_of_sources(Path("edited")), ALL)):
        Path(name).write_bytes(program.replace(digest, other))
        Path(name).chmod(0o755)
        command = [f"./{name}", "run", "-r", "my.rules", "zoo", "-o", "out", "--resume", "--report=-"]
        assert redone(json.loads(subprocess.run(command, capture_output=True, check=True).stdout)) == expected
