"""Files cannot reach other files, and their names stay text."""

import json
import os
import re

import pytest


@pytest.mark.parametrize("location", ["../secret", "a/../../secret", "..\\secret", "ABSOLUTE"])
def test_a_location_stays_in_the_folder(regraft, save_external, tmp_path, location):
    data = save_external(tmp_path / "zoo/m.onnx", location.replace("ABSOLUTE", str(tmp_path / "secret")))
    (tmp_path / "secret").write_bytes(data)
    assert "must lie in the model's folder" in regraft("show", tmp_path / "zoo/m.onnx", code=1).stderr


@pytest.mark.parametrize(
    ("location", "link", "target"),
    [("w", "w", "../zoo2/w"), ("sub/w", "sub", "../zoo2"), ("w", "w", "again"), ("up/zoo2/w", "up", "..")],
)
def test_a_link_does_not_lead_out(regraft, save_external, tmp_path, location, link, target):
    (tmp_path / "zoo2").mkdir()
    (tmp_path / "zoo2/w").write_bytes(save_external(tmp_path / "zoo/m.onnx", location))
    (tmp_path / "zoo/again").symlink_to(tmp_path / "zoo2/w")
    (tmp_path / "zoo" / link).symlink_to(target)
    assert "leads out of the model's folder" in regraft("show", "m.onnx", cwd=tmp_path / "zoo", code=1).stderr


def test_a_link_within_the_folder_is_followed(regraft, save_external, tmp_path):
    (tmp_path / "real").write_bytes(save_external(tmp_path / "m.onnx", "w"))
    (tmp_path / "w").symlink_to("real")
    assert "511.0" in regraft("show", "--full", tmp_path / "m.onnx").stdout


def test_a_cache_of_downloads(regraft, save_external, tmp_path):
    (tmp_path / "blobs/2222").write_bytes(save_external(tmp_path / "blobs/1111", "model.onnx_data"))
    snapshot = tmp_path / "snapshots/abc"
    snapshot.mkdir(parents=True)
    (snapshot / "model.onnx").symlink_to("../../blobs/1111")
    (snapshot / "model.onnx_data").symlink_to("../../blobs/2222")
    regraft("run", snapshot / "model.onnx", "-o", tmp_path / "out.onnx")
    assert "511.0" in regraft("show", "--full", tmp_path / "out.onnx").stdout


@pytest.mark.parametrize("entries", [{"offset": 1}, {"offset": 2**63}, {"offset": -1}, {"length": 2**62}])
def test_offsets_are_checked(capped, save_external, tmp_path, entries):
    (tmp_path / "w").write_bytes(save_external(tmp_path / "m.onnx", "w", **entries))
    assert "tensor `w`" in capped("show", tmp_path / "m.onnx", code=1).stderr


def test_a_pipe_is_neither_data_nor_an_import(regraft, save_external, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    save_external(tmp_path / "m.onnx", "pipe")
    (tmp_path / "my.rules").write_text('import "pipe"')
    assert "not a regular file" in regraft("show", tmp_path / "m.onnx", code=1).stderr
    assert "not a regular file" in regraft("check", tmp_path / "my.rules", code=1).stderr


EVIL = '\x1b[2J\x07\x9b\u202e\r</script>"'
STEERING = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.mark.parametrize(
    "command",
    [
        "show GRAPH",
        "show GRAPH --types",
        "show GRAPH --stats",
        "show GRAPH --to dot",
        "show GRAPH --to term",
        "list RULES",
        "check RULES",
        "test -v RULES",
        "run -r RULES GRAPH --status",
        "run -r RULES GRAPH --verify",
        "run -r RULES GRAPH GRAPH.missing -o out",
        "explain -r RULES GRAPH --rule near",
    ],
)
def test_names_stay_text(regraft, tmp_path, command):
    name = "".join(f"\\x{byte:02x}" for byte in EVIL.encode())
    stem = EVIL.replace("/", "")
    rules = f'rule gone: Neg(x) => Abs(x)\nrule near: Abs(Sin(x)) => x\ntest "{name}": x => unchanged'
    graph = f'graph(%"{name}": f32["{name}"]) {{ %"a{name}" = `{name}`(%"{name}", k="{name}") return Neg(%"a{name}") }}'
    (tmp_path / f"{stem}.rules").write_text(rules)
    (tmp_path / f"{stem}.graph").write_text(graph)
    arguments = [word.replace("RULES", f"{stem}.rules").replace("GRAPH", f"{stem}.graph") for word in command.split()]
    done = regraft(*arguments, cwd=tmp_path, code=int("missing" in command or "--verify" in command), text=False)
    assert not STEERING.search((done.stdout + done.stderr).decode())


def test_names_stay_text_in_json_and_html(regraft, tmp_path):
    name = '</script><img src=x>\\"'
    text = f'graph(x) {{ %"{name}" = Neg(Neg(`<b>`(x))) return %"{name}" }}'
    (tmp_path / "my.rules").write_text("rule a: Neg(Neg(x)) => x")
    for trace in ["trace.jsonl", "trace.html"]:
        regraft("run", "-r", "my.rules", "-e", text, "--trace", trace, cwd=tmp_path)
    lines = [json.loads(line) for line in (tmp_path / "trace.jsonl").read_text().splitlines()]
    assert "<img src=x>" in str(lines)
    assert not re.search("<img src=x>|<b>\\W*\\(", (tmp_path / "trace.html").read_text())
