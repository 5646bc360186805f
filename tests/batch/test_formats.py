"""A file has the format that its name promises, and what a format drops is said."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from zoo import meaning, network


@pytest.fixture(autouse=True)
def model(in_a_folder_of_its_own):
    onnx.save(network(0, 1), "m.onnx")


@pytest.fixture
def redirect(regraft):
    def run(path, *arguments, code=0):
        with Path(path).open("wb") as file:
            done = regraft(*arguments, capture_output=False, stdout=file, stderr=subprocess.PIPE, code=code)
        return Path(path).read_bytes(), done.stderr

    return run


@pytest.mark.parametrize("command", ["run", "show"])
@pytest.mark.parametrize("name", ["out.onnx", "out.dot", "out.graph"])
def test_a_redirection_is_as_good_as_an_output(regraft, redirect, command, name):
    regraft(command, "m.onnx", "-o", f"named-{name}")
    assert redirect(name, command, "m.onnx")[0] == Path(f"named-{name}").read_bytes()


@pytest.mark.parametrize("command", ["run", "show"])
def test_a_log_or_a_pipe_gets_whole_tensors_only_on_request(regraft, redirect, command):
    regraft(command, "m.onnx", "-o", "named.txt")
    for name, *flags in [["out.txt"], ["out", "--to", "graph"], ["run.log", "--full"]]:
        text, said = redirect(name, command, "m.onnx", *flags)
        assert text == Path("named.txt").read_bytes() and "warning" not in said
    assert "elided(" not in Path("named.txt").read_text()
    piped = regraft(command, "m.onnx")
    assert "elided(" in piped.stdout and "warning" not in piped.stderr
    text, said = redirect("run.log", command, "m.onnx")
    assert text.decode() == piped.stdout and "`--full` keeps them" in said
    assert redirect("run.log", command, "-e", "use onnx", "-e", "graph main(x) { return x }")[1] == ""


@pytest.mark.parametrize(
    ("text", "written", "printed"),
    [
        ("use onnx 11\nIdentity(Softmax(x: f32[2,3,4]))", "use onnx 11\nSoftmax(x: f32[2, 3, 4])\n", "Softmax(x)\n"),
        ("use onnx 11\nuse a.b 2\na.b::F(Identity(x))", "use onnx 11\nuse a.b 2\na.b::F(x)\n", "a.b::F(x)\n"),
        ("F(G(G(X: f32[N])), X)\nIdentity(G(X))", 'F(G(G(%"X": f32[N])), %"X")\nG(%"X")\n', None),
        ("use onnx 13\nAdd(x: f16[2], 1.5)", "use onnx 13\nAdd(x: f16[2], tensor(f16[], 1.5))\n", "Add(x, 1.5)\n"),
        ("Identity(x: f32[2])", "graph main(x: f32[2]) {\n  return x\n}\n", "x\n"),
        ("F(G(x): f32[2])", "graph main(x) {\n  v1: f32[2] = G(x)\n  return F(v1)\n}\n", "F(G(x))\n"),
        ("F(Identity(x), 1)", "F(x, 1)\n", "F(x, 1)\n"),
    ],
)
def test_terms_in_a_file_keep_their_use_lines_and_types(regraft, redirect, text, written, printed):
    Path("my.rules").write_text("rule same: Identity(x) => x")
    Path("t.graph").write_text(text)
    run = ["run", "-r", "my.rules", "t.graph"]
    assert regraft(*run).stdout == (printed or written.replace(": f32[N]", ""))
    assert redirect("out.graph", *run)[0].decode() == written
    for _ in range(2):
        regraft(*run, "--in-place")
        assert Path("t.graph").read_text() == written


def test_other_redirections(redirect):
    assert b"elided(" in redirect("run.log", "run", "m.onnx")[0]
    assert redirect("out.onnx", "run", "m.onnx", "--to", "dot")[0].startswith(b"digraph")
    assert redirect("out.png", "show", "m.onnx", code=2)[0] == b""
    assert redirect("out.onnx", "run", "m.onnx", "--report", "-", code=2)[0] == b""
    assert redirect("out.onnx", "show", "-e", "F(x)", code=1)[0] == b""
    assert "the report would replace" in redirect("both.txt", "run", "m.onnx", "--report", "both.txt", code=2)[1]


@pytest.mark.parametrize("command", ["run", "show", "stats"])
def test_nothing_is_appended_to_the_input(regraft, command):
    before = Path("m.onnx").read_bytes()
    with Path("m.onnx").open("ab") as file:
        regraft(command, "m.onnx", capture_output=False, stdout=file, code=2)
        with Path("m.onnx").open("rb") as same:
            regraft(command, "-", capture_output=False, stdin=same, stdout=file, code=2)
    assert Path("m.onnx").read_bytes() == before


def test_messages_do_not_end_up_inside_a_model(regraft):
    with Path("out.onnx").open("wb") as file:
        regraft("run", "m.onnx", capture_output=False, stdout=file, stderr=file, code=2)
    assert Path("out.onnx").read_text().startswith("error: a model is binary")


@pytest.mark.parametrize("name", ["out", "out-v1.2", "out.onnx.tmp", "tmp.a8Gk2Zq0xy", ".out", "OUT.ONNX", "out.bin"])
def test_names_that_keep_the_inputs_format(regraft, name):
    Path("m.onnx").rename("m.bin")
    regraft("show", "m.bin", "-o", name)
    assert Path(name).read_bytes() == Path("m.bin").read_bytes()


def test_a_txt_file_is_text(regraft):
    regraft("show", "m.onnx", "-o", "out.txt")
    assert Path("out.txt").read_text().startswith("use onnx")


def test_text_says_what_it_drops(regraft, redirect):
    assert regraft("show", "m.onnx", "-o", "m.graph").stderr == ""
    model = network(0, 1)
    model.graph.node[1].name = "/dense/MatMul"
    model.metadata_props.add(key="labels", value="cat,dog")
    values, places = numpy_helper.from_array(np.float32([5]), "s"), numpy_helper.from_array(np.int64([1]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [4]))
    onnx.save(model, "m.onnx")
    said = regraft("show", "m.onnx", "-o", "m.graph").stderr
    assert "node names and metadata" in said and "cannot be read back" in said
    assert "node names and metadata" in redirect("m.graph", "show", "m.onnx")[1]
    assert regraft("show", "m.onnx").stderr == ""


def test_in_place_keeps_comments(regraft):
    Path("my.rules").write_text("rule neg_neg: Neg(Neg(x)) => x")
    Path("m.graph").write_text('# Licence\r\nF(Neg(Neg(x)), tag="\\"#1")  # why\r\n`a#b`(x)\n')
    for has_moved in True, False:
        assert ("comments have moved" in regraft("run", "-r", "my.rules", "m.graph", "--in-place").stderr) == has_moved
        assert Path("m.graph").read_text() == '# Licence\n# why\nF(x, tag="\\"#1")\n`a#b`(x)\n'


def test_a_graph_in_several_fields_is_merged(regraft):
    nodes, rest = network(0, 1), onnx.ModelProto()
    rest.graph.initializer.extend(nodes.graph.initializer)
    nodes.graph.ClearField("initializer")
    Path("parts.onnx").write_bytes(nodes.SerializeToString() + rest.SerializeToString())
    regraft("show", "parts.onnx", "-o", "out.onnx")
    assert meaning(Path("out.onnx")) == meaning(Path("m.onnx"))


def test_what_decides_a_shape_is_never_external(regraft):
    model = network(0, 1)
    inline = {"sizes": np.ones(300, np.int64), "scales": np.float32([1, 1, 2, 2]), "limit": np.int32(7)}
    for name, array in inline.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    regraft("show", "m.onnx", "-o", "out.onnx")
    written = {tensor.name: tensor for tensor in onnx.load("out.onnx", load_external_data=False).graph.initializer}
    assert written["w0"].external_data
    for name, array in inline.items():
        assert not written[name].external_data
        np.testing.assert_array_equal(numpy_helper.to_array(written[name]), array)
