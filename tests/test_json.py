"""JSON graphs: what is read, what is written, and how other JSON is left alone."""

import base64
import json
import re
from pathlib import Path
from textwrap import dedent

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import test_graph_text
from random_models.generate import generate

jsonschema = pytest.importorskip("jsonschema")

ROOT = Path(__file__).resolve().parent.parent
SCHEMA = ROOT / "docs/graph.schema.json"
VALIDATOR = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
STORED = ROOT / "tests/stored"
NEG = {
    "regraft_graph": 1,
    "inputs": ["x"],
    "nodes": [{"op": "Neg", "inputs": ["x"], "outputs": ["é"]}],
    "outputs": ["é"],
}
NEG_TEXT = "graph main(x) {\n  é = Neg(x)\n  return é\n}\n"
TYPED = "type s, t = i8 | i32\nop Zext(a: s) -> t\n"

TEXTS = test_graph_text.CANONICAL | {
    "labels": r"""
        graph main(%"#1", %"#02", %"😀") {
          a = F(G(%"#1"), H(%"#02", 3), 3, %"\xfe"=1, t=sparse(f32[2]), o=opaque("@a"), n=none, u=18446744073709551615)
          b = `\xff`(%"😀", tensor(i1[2], [0, -1]), tensor(index[], 4), tensor(string[1], ["\xff\x00"]))
          return a, b, Split(b, 9007199254740993).2
        }
        """,
    "blocks": """
        use mlir

        graph main(c: i1[], p: opaque("!llvm.ptr")) {
          _ = my.outer(regions=[graph (x: i32[]) {
            _ = cf.cond_br(c, x, successors=[^loop, ^exit])
          ^loop:
            y: i32[], z: opaque("i128") = my.two(x, p, tensor(i32[], 1), callee=opaque("@f"))
            _ = cf.cond_br(c, y, successors=[^loop, ^exit])
          ^exit(r: i32[]):
            _ = func.return(r)
            return
          }, graph () { return }])
          return
        }
        """,
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("none.rules").write_text("")


def strict(text):
    """As a language whose numbers are all doubles reads it."""
    return json.loads(text, parse_constant=pytest.fail, parse_int=lambda digits: int(float(digits)))


def convert(regraft, source, target, to):
    regraft("run", "-r", "none.rules", source, "-o", target, "--to", to)
    return {path.stem: path.read_text() for path in Path(target).iterdir()}


def assert_trip_changes_nothing(regraft, folder):
    written = convert(regraft, folder, "json", "json")
    assert len(written) == len(list(Path(folder).iterdir()))
    for name, text in written.items():
        VALIDATOR.validate(strict(text))
        Path(f"json/{name}.json").write_text(json.dumps(strict(text)))
    assert convert(regraft, "json", "back", "graph") == convert(regraft, folder, "direct", "graph")
    assert convert(regraft, "json", "again", "json") == written


def test_graph_text_survives_a_trip(regraft):
    Path("in").mkdir()
    for name, text in TEXTS.items():
        Path(f"in/{name}.graph").write_text(dedent(text))
    assert_trip_changes_nothing(regraft, "in")


def test_random_models_survive_a_trip(regraft):
    Path("in").mkdir()
    for seed in range(12):
        onnx.save(generate(seed).model, f"in/{seed}.onnx")
    assert_trip_changes_nothing(regraft, "in")


def test_typed_operators_keep_their_types(regraft):
    Path("in.graph").write_text("graph main(x: i8[], y: i32[]) { return Add(Zext(x), Add(y, 1)) }")
    Path("none.rules").write_text(TYPED + "op Add(a: t, b: t) -> t\n")
    regraft("run", "-r", "none.rules", "in.graph", "-o", "out.json")
    assert '"attributes": {"to": {"dtype": "i32"}}' in Path("out.json").read_text()
    texts = [regraft("run", "-r", "none.rules", name, "--to", "graph").stdout for name in ("in.graph", "out.json")]
    assert texts[0] == texts[1]


def test_mlir_survives_a_trip_with_a_warning(regraft):
    Path("in").mkdir()
    Path("in/a.mlir").write_text(re.search(r"```mlir.*?\n(.*?)```", (ROOT / "docs/mlir.md").read_text(), re.DOTALL)[1])
    assert_trip_changes_nothing(regraft, "in")
    assert "JSON leaves out MLIR's" in regraft("show", "in/a.mlir", "-o", "a.json").stderr


LLVM = """
"llvm.func"() <{sym_name = "f"}> ({
^bb0(%c: i1, %x: i8, %p: !llvm.ptr):
  %wide = "llvm.zext"(%x) : (i8) -> i32
  %address = "llvm.ptrtoint"(%p) : (!llvm.ptr) -> i64
  %yes = "llvm.mlir.constant"() <{value = true}> : () -> i1
  %no = "llvm.xor"(%c, %yes) : (i1, i1) -> i1
  "llvm.cond_br"(%no)[^a, ^b] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
^a:
  "llvm.return"(%wide) : (i32) -> ()
^b:
  "llvm.store"(%address, %p) <{volatile_}> : (i64, !llvm.ptr) -> ()
  "llvm.unreachable"() : () -> ()
}) : () -> ()
"""


@pytest.mark.parametrize("form", ["json", "graph"])
def test_compiler_ir_that_was_written_without_its_rules_is_rewritten_as_mlir_is(regraft, form):
    handed_over = regraft("show", "-", "--to", form, input=LLVM).stdout
    direct, done = (
        regraft("run", "-q", "-r", "llvm", "-", "--to", "graph", input=text) for text in (LLVM, handed_over)
    )
    assert "successors=[^b, ^a]" in direct.stdout
    assert (done.stdout, done.stderr) == (direct.stdout, "")


def test_tensors_keep_their_bits(regraft):
    random = np.random.default_rng(0)
    dtypes = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "c8", "c16"]
    arrays = [np.frombuffer(random.bytes(count * int(d[1:])), d) for d in dtypes for count in (0, 1, 64, 65, 67)]
    arrays += [np.array([np.nan, np.inf, -np.inf, -0.0], "f4"), np.array([0xFFC00001], "u4").view("f4")]
    weights = [numpy_helper.from_array(array, f"w{i}") for i, array in enumerate(arrays)]
    outputs = [helper.make_tensor_value_info(weight.name, weight.data_type, weight.dims) for weight in weights]
    model = helper.make_model(helper.make_graph([], "g", [], outputs, weights))
    helper.set_model_props(model, {"author": "someone"})
    onnx.save(model, "in.onnx")
    assert "JSON leaves out the model's metadata" in regraft("show", "in.onnx", "-o", "out.json").stderr
    tensors = {node["outputs"][0]: node["const"] for node in strict(Path("out.json").read_text())["nodes"]}
    assert base64.b64decode(tensors["w3"]["base64"]) == arrays[3].tobytes()
    regraft("show", "out.json", "-o", "back.onnx")
    back = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load("back.onnx").graph.initializer}
    for weight, array in zip(weights, arrays, strict=True):
        assert (back[weight.name].dtype, back[weight.name].tobytes()) == (array.dtype, array.tobytes())


@pytest.mark.parametrize("name", ["onnx", "mlir"])
def test_a_file_of_version_1_opens(regraft, name):
    stored = STORED / f"version-1-{name}.json"
    VALIDATOR.validate(json.loads(stored.read_text()))
    assert regraft("show", stored, "--full").stdout == stored.with_suffix(".graph").read_text()


def test_the_examples_of_the_manual_fit_the_schema():
    jsonschema.Draft202012Validator.check_schema(VALIDATOR.schema)
    examples = re.findall(r"```json.*?\n(.*?)```", (ROOT / "docs/json.md").read_text(), re.DOTALL)
    assert examples and all(VALIDATOR.is_valid(json.loads(example)) for example in examples)
    assert not VALIDATOR.is_valid(NEG | {"nodes": [{"op": "Neg", "input": []}]})


def constant(value):
    return f'{{"regraft_graph": 1, "nodes": [{{"const": {value}, "outputs": ["c"]}}], "outputs": ["c"]}}'


def test_constants_as_other_languages_write_them(regraft):
    cases = {
        '{"dtype": "float32", "data": [[NaN, -Infinity], [-0, 100000000000000000000]]}': (
            "tensor(f32[2, 2], [nan, -inf, -0.0, 1e20])"
        ),
        '{"dtype": "i64", "shape": [2.0], "data": [9223372036854775807, 3.0]}': "[9223372036854775807, 3]",
        '{"dtype": "i8", "data": 5}': "tensor(i8[], 5)",
        '{"dtype": "bool", "shape": [2], "base64": "AAI="}': "[false, true]",
        '{"number": "1.0"}': "1.0",
        r'"\ud83d\ude00\u00e9\/\n"': r'"😀é/\n"',
    }
    for value, text in cases.items():
        assert f"  c = {text}\n" in regraft("show", "-", input=constant(value)).stdout


def test_files_as_people_save_them(regraft):
    text = json.dumps(NEG, indent="\t", sort_keys=True, ensure_ascii=False)
    forms = [text.encode(name) for name in ("utf-8-sig", "utf-16")] + [b"\xfe\xff" + text.encode("utf-16-be")]
    forms += [f"\n{text}\n".replace("\n", end).encode() for end in ("\r\n", "\r")]
    Path("in").mkdir()
    for i, form in enumerate(forms):
        Path(f"in/{i}.JSON").write_bytes(form)
    assert list(convert(regraft, "in", "out", "graph").values()) == [NEG_TEXT] * len(forms)
    assert regraft("show", "-", input=forms[1], text=False).stdout.decode() == NEG_TEXT


def node(**keys):
    return json.dumps(NEG | {"nodes": [NEG["nodes"][0] | keys]})


MISTAKES = [
    ('{"a": 1\n "b": 2}', ":2:2: error: a comma"),
    ('{"a": [1,]}', ":1:9: error: JSON has no comma after"),
    ('{"a" 1}', "a colon must follow"),
    ('{"a": }', "a value must stand here"),
    ("{'a': 1}", "a key in double quotes"),
    ('{// note\n"a": 1}', "JSON has no comments"),
    ('{"a": 01}', "this is no number"),
    ('{"a": [1}', "this bracket matches none"),
    ('{"a": [1]', "ends too early"),
    ('{"a": "\\ud800"}', "half a surrogate pair"),
    ('{"a": "\udce9"}', "this is not UTF-8"),
    ('{"a": "c:\\data"}', "an escape that JSON lacks"),
    ("{}\n{}", ":2:1: error: nothing may follow"),
    ("", "there is no JSON value"),
    ("[" * 1500 + "]" * 1500, "JSON but no graph"),
    ("[" * 1501 + "]" * 1501, "nested more than 1500 deep"),
    ("[" * 500_000 + "]" * 500_000, "nested more than 1500 deep"),
    ("<!DOCTYPE html>", "a web page"),
    ('{"error": "Entry not found"}', "JSON but no graph", "the download may have failed"),
    ('{"regraft-graph": 1}', "is `regraft-graph` meant"),
    ('{"new": 1, "regraft_graph": 2}', "version 2 of the format", "a newer regraft"),
    ('{"regraft_graph": "1.0"}', "it is the version of the format"),
    ('{"regraft_graph": 1}', "a graph needs the key `outputs`"),
    ('{"regraft_graph": 1, "outputs": [], "outputs": []}', "`outputs` is given twice"),
    (json.dumps(NEG | {"dialect": "onx"}), "did you mean `onnx`", "`$.dialect`"),
    (json.dumps(NEG | {"domains": {"a": 1}}), "needs a `dialect`"),
    (json.dumps(NEG | {"inputs": ["x", "x"]}), "`x` is defined twice", "`$.inputs[1]`"),
    (json.dumps(NEG | {"inputs": [{"name": "x", "type": "f32"}]}), "write it like"),
    (json.dumps(NEG | {"inputs": [{"name": "x", "type": {"shape": [-1]}}]}), "null if it is unknown"),
    (node(atributes={}), "did you mean `attributes`", "`$.nodes[0].atributes`"),
    (node(inputs=["x", "y"]), "`y` is not defined", "`$.nodes[0].inputs[1]`"),
    (json.dumps(NEG | {"dialect": "onnx", "nodes": [{"op": "my::"}]}), "`domain::Name`", "`$.nodes[0].op`"),
    (node(inputs="x"), "a list must stand here, not a string"),
    (node(inputs=[["x"]]), "one flat list"),
    (node(inputs=["x", ""]), "left out is `null`"),
    (node(inputs=[{"op": "G", "inputs": ["x"]}]), "a node cannot stand inside another"),
    (node(attributes={"a\0b": 1}), "cannot hold a NUL"),
    (node(outputs=[0]), "a string must stand here, not a number"),
    (node(attributes={"a": [{"block": "b"}]}), "only compiler IR has blocks", "`$.nodes[0].attributes.a[0].block`"),
    (node(attributes={"a": {"elided": True}}), "left out when the graph was written"),
    (constant("18446744073709551616"), "does not fit in 64 bits"),
    (constant("1e999"), "does not fit in 64 bits"),
    (constant("[" * 201 + "]" * 201), "the limit is 200"),
    (constant('{"dtype": "u8", "data": [1, 256]}'), "does not fit in u8", "`$.nodes[0].const.data[1]`"),
    (constant('{"dtype": "i64", "data": [9007199254740993.0]}'), "written in full"),
    (constant('{"dtype": "f33", "data": []}'), "there is no dtype `f33`"),
    (constant('{"dtype": "f32", "data": [[1], [1, 2]]}'), "a list of 1 must stand here"),
    (constant('{"dtype": "f32", "shape": [2, 1], "data": [[1, 2]]}'), "do not have the tensor's shape"),
    (constant('{"dtype": "f32", "shape": [1000000000000], "data": [1]}'), "needs 1000000000000 elements"),
    (constant('{"dtype": "f32", "shape": [1000000000000], "base64": ""}'), "4000000000000 bytes, not 0"),
    (constant('{"dtype": "u8", "shape": [3], "base64": "AA*A"}'), "not Base64"),
]


def test_each_mistake_is_named(regraft):
    for i, (text, *_) in enumerate(MISTAKES):
        Path(f"{i}.json").write_text(text, errors="surrogateescape")
    names = [f"{i}.json" for i in range(len(MISTAKES))]
    done = regraft("run", "-r", "none.rules", *names, "-o", "out/", "--report", "report.json", code=1)
    messages = re.split(r"^(?=\d+\.json[:\d]* error)", done.stderr, flags=re.MULTILINE)[1:]
    for (text, *parts), message in zip(MISTAKES, messages, strict=True):
        assert all(part in message for part in parts), (text[:200], message)
    assert not list(Path().glob("out/*"))
    assert "JSON but no graph" in regraft("show", "report.json", code=1).stderr


def test_a_graph_without_a_dialect_is_told_how_to_name_one(regraft):
    assert '`"dialect": "onnx"`' in regraft("run", "-", input=json.dumps(NEG), code=2).stderr


@pytest.mark.parametrize(("depth", "code"), [(199, 0), (200, 1)])
def test_nested_graphs_have_the_limit_of_graph_text(regraft, depth, code):
    text = (
        '"nodes": [{"op": "F", "attributes": {"a": [{"graph": {' * depth
        + '"outputs": []'
        + '}}]}}], "outputs": []' * depth
    )
    done = regraft("show", "-", "--to", "json", input=f'{{"regraft_graph": 1, {text}}}', code=code)
    assert "nested too deeply" in done.stderr if code else done.stdout.count('"graph"') == depth


def test_a_deep_term_is_a_flat_list(regraft):
    term = "S(" * 30_000 + "x" + ")" * 30_000 + "\n"
    written = regraft("show", "-", "--to", "json", input=term).stdout
    assert regraft("show", "-", "--to", "term", input=written).stdout == term


def test_a_batch_passes_over_other_json(regraft):
    Path("model").mkdir()
    others = {"config": '{"nodes": 2}', "tokenizer": '{"vocab": {"regraft_graph": 1}}', "empty": "", "broken": "{"}
    for name, text in (others | {"schema": SCHEMA.read_text(), "graph": json.dumps(NEG)}).items():
        Path(f"model/{name}.json").write_text(text)
    Path("model/text.graph").write_text("F(x)")
    regraft("run", "-r", "none.rules", "model", "-o", "out", "--report", "model/report.json")
    assert sorted(path.name for path in Path("out").iterdir()) == ["graph.json", "text.graph"]
    regraft("check", "-r", "none.rules", "model")
    regraft("run", "-r", "none.rules", "model", "--in-place")
    assert all(Path(f"model/{name}.json").read_text() == text for name, text in others.items())
    Path("model/cut.json").write_text(json.dumps(NEG)[:-1])
    assert "cut.json:1" in regraft("run", "-r", "none.rules", "model", "-o", "out", code=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_batch_warns_of_json_that_is_cut_off_before_its_key(regraft, encoding):
    Path("model").mkdir()
    whole = json.dumps(NEG | {"name": '}"}\\'}, sort_keys=True)
    lengths = range(0, whole.index('"regraft_graph"'), 2)
    for length in lengths:
        Path(f"model/cut{length}.json").write_text(whole[:length], encoding)
    Path("model/config.json").write_text(whole.replace("regraft_graph", "{"), encoding)
    Path("model/text.graph").write_text("F(x)")
    warnings = regraft("run", "-r", "none.rules", "model", "-o", "out").stderr
    assert warnings.count("it ends too early to be valid JSON") == len(lengths)
    assert "config.json" not in warnings


def test_one_kind_of_json_does_not_replace_another(regraft):
    files = {"config.json": '{"layers": 2}', "graph.json": json.dumps(NEG), "config.graph": "F(x)"}
    for name, text in files.items():
        Path(name).write_text(text)
    run = ["run", "-r", "none.rules", "config.graph"]
    for command in [
        [*run, "-o", "config.json"],
        [*run, "-o", "./", "--to", "json"],
        ["show", "config.graph", "-o", "config.json"],
        [*run, "-o", "out.graph", "--report", "graph.json"],
    ]:
        done = regraft(*command, code=None)
        assert done.returncode and "would replace" in done.stderr
    assert {name: Path(name).read_text() for name in files} == files
    regraft(*run, "-o", "graph.json")
    assert json.loads(Path("graph.json").read_text())["nodes"][0]["op"] == "F"


def test_graph_text_in_a_file_called_json_opens(regraft):
    regraft("show", "-", "-o", "text.json", "--to", "graph", input=json.dumps(NEG))
    assert regraft("show", "text.json").stdout == NEG_TEXT


def test_python_reads_and_writes_it(package):
    Path("in.json").write_text(json.dumps(NEG | {"dialect": "onnx"}))
    package.run("in.json", "out", to="json")
    assert json.loads(Path("out").read_text())["nodes"] == NEG["nodes"]
