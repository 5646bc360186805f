"""Files as editors, browsers and caches leave them."""

import json
import os
import pickle
import struct
from pathlib import Path

import onnx
import pytest
from zoo import NEW_RULES, meaning, network, save_external

RULES = "# Größe, 大きさ, 🙂\nrule двойное:\n    Négatif(Négatif(λ)) => λ\n"
GRAPH = (
    '# naïve\ngraph main(entrée, %"π/2") {\n    输出 = Éclair(Négatif(Négatif(entrée)), %"π/2")\n    return 输出\n}\n'
)
RESULT = 'graph main(entrée, %"π/2") {\n  输出 = Éclair(entrée, %"π/2")\n  return 输出\n}\n'

SAVED = {
    "clean": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "UTF-16": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}


@pytest.mark.parametrize("way", SAVED)
def test_text_however_it_was_saved(regraft, way):
    Path("main.rules").write_bytes(SAVED[way]('import "règles à moi.rules"\npass p { двойное }\n'))
    Path("règles à moi.rules").write_bytes(SAVED[way](RULES))
    for name in "in.graph", "in.txt":
        Path(name).write_bytes(SAVED[way](GRAPH))
        assert regraft("run", "-r", "main.rules", name, encoding="utf-8").stdout == RESULT
    assert regraft("run", "-r", "main.rules", "-", input=SAVED[way](GRAPH), text=False).stdout == RESULT.encode()


@pytest.mark.parametrize("half", ["\ud83d", "\ude00"])
def test_half_a_surrogate_pair_is_an_error(regraft, half):
    Path("good.rules").write_text(f"\ufeff# \U0001f600\n{RULES}", encoding="utf-16-le")
    for name, text in ("bad.rules", RULES), ("bad.graph", GRAPH):
        Path(name).write_text(f"\ufeff# {half}\n{text}", encoding="utf-16-le", errors="surrogatepass")
    for words in ["check", "bad.rules"], ["fmt", "bad.rules"], ["run", "-r", "good.rules", "bad.graph"]:
        assert "half a surrogate pair" in regraft(*words, code=1).stderr


def test_a_keyword_may_start_a_foreign_name(regraft):
    text = "F(inédit, noneΩ, Ωx, clé=1)\n"
    assert regraft("show", "-e", text, encoding="utf-8").stdout == text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("rule\u00a0r: F(x) => x".encode(), "1:5: error: unexpected no-break space"),
        ("import \u201cother.rules\u201d".encode(), "1:8: error: unexpected curly quote"),
        ("rule r: F(x) => G(x, s=\u2018a\u2019)".encode(), "curly quote"),
        ("rule r: F(x\u200b) => x".encode(), "zero-width space"),
        ("rule r: F(x) => G(x, n=\u20131)".encode(), "dash"),
        ("rule r: F(x) => x \u00d7 2".encode(), "(U+00D7)"),
        ("rule café: F(x) => x".encode("latin-1"), "not UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_what_was_pasted_is_named(regraft, text, said):
    Path("my.rules").write_bytes(text)
    assert said in regraft("check", "my.rules", code=1, errors="replace").stderr


def test_an_empty_rule_file_is_named(regraft):
    Path("my.rules").touch()
    done = regraft("run", "-r", "my.rules", "-e", "F(x)")
    assert (done.stdout, done.stderr) == ("F(x)\n", "my.rules: warning: the file is empty\n")


HEADER = json.dumps({"w": {"dtype": "F32", "shape": [0], "data_offsets": [0, 0]}}).encode().ljust(264)


@pytest.mark.parametrize("name", ["model.onnx", "model.pt", "model.graph"])
@pytest.mark.parametrize(
    ("held", "said"),
    [
        (b"PK\x03\x04" + bytes(30), "PyTorch checkpoint"),
        (pickle.dumps({"weight": [1.0]}, 2), "PyTorch checkpoint"),
        (struct.pack("<Q", len(HEADER)) + HEADER, "safetensors"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<!DOCTYPE html>", "web page"),
    ],
    ids=["zip", "pickle", "safetensors", "lfs", "html"],
)
def test_another_kind_of_file_is_named_whatever_it_is_called(regraft, name, held, said):
    Path(name).write_bytes(held)
    assert said in regraft("run", name, "-o", "out.onnx", code=1).stderr


def test_capitals_spaces_and_nodes_out_of_order(regraft):
    model = network(0, 2)
    onnx.save(model, "clean.onnx")
    nodes = list(model.graph.node)
    del model.graph.node[:]
    model.graph.node.extend(reversed(nodes))
    Path("my zoo").mkdir()
    Path("my zoo/MODEL (1).ONNX").write_bytes(model.SerializeToString())
    regraft("run", "my zoo", "clean.onnx", "-o", "small ones")
    clean, other = (onnx.load_from_string(path.read_bytes()) for path in Path("small ones").iterdir())
    onnx.checker.check_model(other)
    assert sorted(node.op_type for node in clean.graph.node) == sorted(node.op_type for node in other.graph.node)


@pytest.mark.parametrize("rules", ["", NEW_RULES], ids=["same weights", "new weights"])
def test_a_hugging_face_cache(regraft, rules):
    Path("my.rules").write_text(rules)
    snapshot, blobs = Path("cache/snapshots/abc"), Path("cache/blobs")
    for folder in snapshot, blobs, Path("plain"):
        folder.mkdir(parents=True)
    save_external(network(0, 2), Path("plain/model.onnx"))
    regraft("run", "-r", "my.rules", "plain", "-o", "expected")
    for number, name in enumerate(["model.onnx", "model.onnx.data"]):
        (blobs / str(number)).write_bytes(Path("plain", name).read_bytes())
        (snapshot / name).symlink_to(f"../../blobs/{number}")
    regraft("run", "-r", "my.rules", "cache", "-o", "out")
    assert meaning(Path("out/snapshots/abc/model.onnx")) == meaning(Path("expected/model.onnx"))
    regraft("run", "-r", "my.rules", "cache", "--in-place")
    assert meaning(snapshot / "model.onnx") == meaning(Path("expected/model.onnx"))
    assert (blobs / "0").read_bytes() == Path("plain/model.onnx").read_bytes()
    assert sorted(os.listdir(blobs)) == ["0", "1"]
