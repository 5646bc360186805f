"""ONNX files in and out: what no rule touched stays equal, and whatever rules did leaves a valid model."""

import random
import struct
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.parser import parse_model

TESTDATA = Path("/usr/share/libonnx-testdata")
UNKNOWN_FIELDS = b"\xa2\x06\x02hi\xa8\x06\x07\xb3\x06\x08\x01\xb4\x06"  # bytes, a varint and a group
X = np.array([-1.5, 2], np.float32)


def model_of(text, ir=10, opsets='"": 18'):
    return parse_model(f"<ir_version: {ir}, opset_import: [{opsets}]>\n{text}")


@pytest.fixture
def run(regraft, tmp_path):
    """Runs rules on a path, on bytes or on a model. Returns the output's path, or after a failure the messages."""

    def run(source, rules="", output="out.onnx", code=0):
        if not isinstance(source, Path):
            data = source if isinstance(source, bytes) else source.SerializeToString()
            source = tmp_path / "in.onnx"
            source.write_bytes(data)
        (tmp_path / "test.rules").write_text(f"use onnx\n{rules}\n")
        done = regraft("run", "-r", tmp_path / "test.rules", source, "-o", tmp_path / output, code=code)
        return tmp_path / output if code == 0 else done.stderr

    return run


def outputs_of(model, **feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def rewritten(run, model, rules, **feeds):
    """The model after the rules, which is checked to be valid, different, and to compute the same."""
    result = onnx.load(run(model, rules))
    assert result != model
    onnx.checker.check_model(result, full_check=True)
    assert result.graph.output == model.graph.output
    feeds = {"x": X} | feeds
    for new, old in zip(outputs_of(result, **feeds), outputs_of(model, **feeds), strict=True):
        np.testing.assert_allclose(new, old, rtol=1e-6)
    return result


def operators(graph):
    return [node.op_type for node in graph.node]


def odd_model():
    """Everything that a reader is tempted to tidy."""
    model = model_of(
        """
        odd (float[N] x, bool c, float[2] w) => (float[N] y, float[N] y, float[N] x, float[2] k, float[N] b)
        <int64[2] unused = {1, -2}, float[2] w = {1, 2}, float[2] k = {3, 4}, string[1] words = {"a"},
         float[7] stale, float[N] a, float[N] a, float[N] x> {
            i = Constant<value_ints = [1, 2]>()
            s = Constant<value_string = "s">()
            a, "" = Dropout(x, "", "")
            y = local.Scale<by = 2.0>(a)
            = com.acme.Log<tags: strings = [], tp: type_proto = float[2]>(y)
            b = If(c) <then_branch = t () => (float[N] b) <float[N] a> { b = Neg(a) },
                       else_branch = e () => (float[N] a) {}>
        }
        <domain: "local", opset_import: ["": 17]>
        Scale <by: float = 1.0, spare> (p) => (q) { f = Constant<value_float: float = @by>() q = Mul(p, f) }
        <domain: "local", overload: "twice", opset_import: ["": 11]>
        Scale (p) => (q) { q = Unsqueeze<axes = [0]>(p) }
        """,
        opsets='"": 18, "local": 1, "com.acme": 1, "never.used": 3',
    )
    graph = model.graph
    graph.node[2].name = graph.node[3].name = "same"
    graph.node[4].name = graph.node[2].domain = ""
    graph.initializer.append(helper.make_tensor("nibbles", TensorProto.INT4, [3], [1, -2, 3]))
    graph.initializer.append(helper.make_tensor("halves", TensorProto.FLOAT16, [2], [1, 2]))
    graph.initializer.append(TensorProto(name="future", data_type=99, dims=[1], raw_data=b"?"))
    values, indices = numpy_helper.from_array(X, "sparse"), numpy_helper.from_array(np.array([0, 3]))
    graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [5]))
    graph.quantization_annotation.add(tensor_name="a").quant_parameter_tensor_names.add(key="SCALE", value="halves")
    graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    parts = [model, graph, *graph.node, *graph.initializer, *graph.input, *graph.output, *model.functions]
    for part in parts + [attribute for node in graph.node for attribute in node.attribute]:
        part.doc_string = "doc"
        part.MergeFromString(UNKNOWN_FIELDS)
    return model


# Round trips


def assert_folder_round_trips(run, folder, but=()):
    """Each model of the folder, in one batch."""
    output = run(folder, output="out")
    paths = sorted(folder.rglob("*.onnx"))
    different = [path.name for path in paths if onnx.load(output / path.relative_to(folder)) != onnx.load(path)]
    assert paths
    assert different == list(but)


def test_shared_models_round_trip(run, shared):
    assert_folder_round_trips(run, shared / "onnx", but=["unsorted_nodes.onnx"])


@pytest.mark.skipif(not TESTDATA.is_dir(), reason="libonnx-testdata is not installed")
def test_backend_models_round_trip(run):
    assert_folder_round_trips(run, TESTDATA)


def test_oddities_round_trip(run):
    assert onnx.load(run(odd_model())) == odd_model()


def test_nodes_are_sorted_past_what_branches_capture(run):
    model = model_of("""g (float[2] x, bool c) => (float[2] y) {
        y = If(c) <then_branch = t () => (float[2] p) { p = Abs(b) }, else_branch = e () => (float[2] q) { q = Abs(x) }>
        b = Neg(a)
        a = Relu(x) }""")
    assert list(onnx.load(run(model)).graph.node) == list(model.graph.node)[::-1]


def test_a_long_chain_in_reverse_order(run):
    count = 100_000
    model = model_of(f"g (float[2] v0) => (float[2] v{count}) {{}}")
    for i in reversed(range(count)):
        model.graph.node.add(op_type="Neg", input=[f"v{i}"], output=[f"v{i + 1}"])
    assert [node.input[0] for node in onnx.load(run(model)).graph.node] == [f"v{i}" for i in range(count)]


# After rewriting

NEG_NEG = "rule neg_neg: Neg(Neg(x)) => x"
DOUBLE = "rule double: Add(x, x) => Mul(x, 2)"


def test_outputs_keep_their_names_with_the_fewest_identities(run):
    model = model_of("""g (float[2] x) => (float[2] a, float[2] b, float[2] c) <float[2] r, float[2] m> {
        r = Relu(x)  m = Neg(r)  a = Neg(m)  b = Neg(m)  n = Neg(x)  c = Neg(n) }""")
    graph = rewritten(run, model, NEG_NEG).graph
    assert [(node.op_type, *node.input, *node.output) for node in graph.node] == [
        ("Relu", "x", "a"),
        ("Identity", "a", "b"),
        ("Identity", "x", "c"),
    ]
    assert not graph.value_info


@pytest.mark.parametrize(("ir", "opset"), [(3, 8), (10, 18)])
@pytest.mark.parametrize("condition", [False, True])
def test_branches_get_constants_and_identities(run, ir, opset, condition):
    text = """g (float[2] x, bool c) => (float[2] y, float[2] z) {
        d = Add(x, x)
        z = Sub(x, x)
        y = If(c) <then_branch = t () => (float[2] p) { n = Neg(d)  p = Neg(n) },
                   else_branch = e () => (float[2] q) { q = Add(d, d) }> }"""
    rules = f"{NEG_NEG}\n{DOUBLE}\nrule zero: Sub(x, x) => 0"
    graph = rewritten(run, model_of(text, ir, f'"": {opset}'), rules, c=np.array(condition)).graph
    then, otherwise = (attribute.g for attribute in graph.node[1].attribute)
    assert operators(then) == ["Identity"]
    assert operators(otherwise) == (["Constant", "Mul"] if ir == 3 else ["Mul"])
    listed = [tensor.name for tensor in graph.initializer] if ir == 3 else []
    assert [value.name for value in graph.input] == ["x", "c", *listed]


def test_a_function_follows_the_opset_that_rules_build_for(run):
    text = """g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["": 17]> F (p) => (q) { d = Add(p, p)  q = Abs(d) }"""
    rules = "rule abs: Abs(x) => ReduceL1(Unsqueeze(x, axes=[0]), axes=[0], keepdims=0)"
    (function,) = rewritten(run, model_of(text, opsets='"": 18, "local": 1'), rules).functions
    assert operators(function).count("Constant") >= 1
    assert [opset.version for opset in function.opset_import] == [18]


def test_a_function_with_other_operators_is_left_alone(run):
    text = """g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["": 11]> F (p) => (q) { n = Neg(p)  m = Neg(n)  q = Softmax(m) }"""
    model = model_of(text, opsets='"": 18, "local": 1')
    assert onnx.load(run(model, NEG_NEG)) == model


def test_a_name_that_a_branch_reuses_hides_no_capture(run):
    model = model_of("""g (float[2] x, bool c) => (float[2] y) {
        y = If(c) <then_branch = t () => (float[2] p) { a = Abs(x)  p = Sub(a, m) },
                   else_branch = e () => (float[2] q) { q = Abs(x) }>
        a = Relu(x)  n = Neg(a)  m = Neg(n) }""")
    result = onnx.load(run(model, NEG_NEG))
    onnx.checker.check_model(result, full_check=True)
    np.testing.assert_array_equal(outputs_of(result, x=X, c=np.array(True))[0], abs(X) - np.maximum(X, 0))


def test_a_new_node_takes_over_name_and_metadata(run):
    model = model_of("g (float[2] x) => (float[2] y) <float[2] d> { d = Add(x, x)  y = Relu(d) }")
    model.graph.node[0].name, model.graph.node[0].doc_string = "twice", "doc"
    model.graph.node[0].metadata_props.add(key="line", value="7")
    graph = rewritten(run, model, DOUBLE).graph
    node = graph.node[0]
    assert (node.op_type, node.name, node.doc_string, node.metadata_props[0].value) == ("Mul", "twice", "doc", "7")
    assert graph.value_info == model.graph.value_info


def test_a_folded_value_sheds_a_vague_declared_type(run):
    model = model_of("""g (float[2] x) => (float[?] y) <int64[?] s, int64[1] t> {
        s = Shape(x)  t = Add(s, s)  e = Expand(x, s)  y = Tile(e, t) }""")
    graph = rewritten(run, model, "pass constants { fold }").graph
    assert [value.name for value in graph.value_info] == ["t"]


def test_a_new_domain_is_imported(run):
    model = model_of("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    result = onnx.load(run(model, "use com.acme 2\nrule relu: Relu(x) => com.acme::Relu(x, slope=0.5)"))
    assert [(opset.domain, opset.version) for opset in result.opset_import] == [("", 18), ("com.acme", 2)]
    assert result.graph.node[0] == helper.make_node("Relu", ["x"], ["y"], domain="com.acme", slope=0.5)


def test_what_training_names_stays(run):
    model = model_of("""g (float[2] x) => (float[2] y) <float[2] w = {1, 1}> {
        n = Neg(x)  m = Neg(n)  p = Mul(m, w)  y = Relu(p) }""")
    training = model.training_info.add(
        algorithm=helper.make_graph([helper.make_node("Abs", ["m"], ["u"])], "t", [], [])
    )
    training.update_binding.add(key="w", value="u")
    result = rewritten(run, model, f"{NEG_NEG}\nrule one: Mul(x, 1) => x")
    assert result.training_info == model.training_info
    assert "Mul" in operators(result.graph)
    assert "m" in [node.output[0] for node in result.graph.node]


def test_graph_text_becomes_a_model(run, tmp_path):
    (tmp_path / "in.graph").write_text("""graph main(x: f32[N]) {
        a, b = Split(LeakyRelu(Mul(x, 2), alpha=1), num_outputs=2)
        return Unsqueeze(b, axes=[0]), a, a
    }""")
    model = onnx.load(run(tmp_path / "in.graph"))
    onnx.checker.check_model(model, full_check=True)
    assert [output.tolist() for output in outputs_of(model, x=X)] == [[[4]], [-3], [-3]]


# External data


def external_model(tmp_path, name="in.onnx"):
    model = model_of("g (float[512] x) => (float[512] y) { a = Add(x, w)  b = Add(a, k)  y = Neg(b) }")
    model.graph.initializer.append(numpy_helper.from_array(np.arange(512, dtype=np.float32), "w"))
    ones = numpy_helper.from_array(np.ones(512, np.float32))
    model.graph.node.insert(0, helper.make_node("Constant", [], ["k"], value=ones))
    onnx.save(model, tmp_path / name, save_as_external_data=True, location=f"{name}.data", convert_attribute=True)
    return tmp_path / name


def locations(path):
    graph = onnx.load(path, load_external_data=False).graph
    tensors = [*graph.initializer, *(node.attribute[0].t for node in graph.node if node.op_type == "Constant")]
    return [entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"]


NEW_WEIGHT = "rule neg: Neg(x) => Mul(x, [-1 for i in range(512)])"


def test_external_tensors_stay_so_and_large_new_ones_join(run, tmp_path):
    source = external_model(tmp_path)
    assert onnx.load(run(source)) == onnx.load(source)
    assert locations(run(source)) == ["out.onnx.data"] * 2
    assert locations(run(source, NEW_WEIGHT, "new.onnx")) == ["new.onnx.data"] * 3


def test_writing_over_the_input_spares_its_data(run, tmp_path):
    source = external_model(tmp_path)
    x, data = np.ones(512, np.float32), (tmp_path / "in.onnx.data").read_bytes()
    expected = outputs_of(onnx.load(source), x=x)
    run(source, NEW_WEIGHT, source.name)
    assert (tmp_path / "in.onnx.data").read_bytes() == data
    assert "in.onnx.data" not in locations(source)
    np.testing.assert_array_equal(outputs_of(onnx.load(source), x=x), expected)


def test_a_stream_has_everything_inline(regraft, tmp_path):
    source = external_model(tmp_path)
    (tmp_path / "empty.rules").touch()
    done = regraft("run", "-r", tmp_path / "empty.rules", source, "--to", "onnx", text=False)
    assert onnx.load_from_string(done.stdout).graph.initializer[0].raw_data == np.arange(512, dtype="f4").tobytes()


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("location", "gone.data", "is missing"),
        ("location", "sub/../in.onnx.data", "must lie in the model's folder"),
        ("location", "{folder}/in.onnx.data", "must lie in the model's folder"),
        ("location", ".", "not a regular file"),
        ("offset", "4000", "is truncated"),
        ("offset", "-1", "as an offset or a length"),
        ("length", "8", "its shape needs 2048"),
    ],
)
def test_bad_external_data(run, tmp_path, key, value, message):
    model = onnx.load(external_model(tmp_path), load_external_data=False)
    (entry,) = (entry for entry in model.graph.initializer[0].external_data if entry.key == key)
    entry.value = value.format(folder=tmp_path)
    assert message in run(model, code=1)


# Bad input


def with_initializer(**fields):
    model = model_of("g () => (float[2] w) {}")
    model.graph.initializer.add(name="w", **fields)
    return model


def with_nodes(text):
    return model_of(f"g (float[2] x) => (float[2] y) {{ {text} }}")


BAD_FILES = {
    "is empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "PyTorch checkpoint": b"PK\x03\x04" + bytes(30),
    "not an ONNX model": b"just some words\n",
    "is truncated": with_nodes("y = Neg(x)").SerializeToString()[:20],
    "`a` is used but never defined": with_nodes("y = Neg(a)"),
    "`y` is defined twice": with_nodes("y = Neg(x)  y = Abs(x)"),
    "has a cycle": with_nodes("a = Neg(y)  y = Neg(a)"),
    "attribute `axis` twice": with_nodes("y = Softmax<axis = 0, axis = 1>(x)"),
    "holds 4 bytes, but its shape needs 8": with_initializer(data_type=1, dims=[2], raw_data=struct.pack("f", 1)),
    "holds 1 number,": with_initializer(data_type=7, dims=[2**40], int64_data=[1]),
    "impossibly large": with_initializer(data_type=1, dims=[2**40, 2**40]),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_called_what_it_is(run, tmp_path, message):
    assert message in run(BAD_FILES[message], code=1)
    assert not (tmp_path / "out.onnx").exists()


def test_a_newer_opset_is_not_guessed_at(run):
    model = model_of("g (float[2] x) => (float[2] y) { y = Add(x, x) }", opsets='"": 999')
    assert onnx.load(run(model, DOUBLE)) == model


def test_damaged_files_are_refused_or_passed_on_whole(run, tmp_path):
    data, chance = odd_model().SerializeToString(), random.Random(1)
    (tmp_path / "damaged").mkdir()
    for i in range(600):
        damaged = bytearray(data[: chance.randrange(len(data))] if i % 10 == 0 else data)
        for _ in range(chance.randint(1, 2) if damaged else 0):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        (tmp_path / "damaged" / f"{i}.onnx").write_bytes(damaged)
    run(tmp_path / "damaged", output="once", code=1)
    run(tmp_path / "once", output="twice")
    written = list((tmp_path / "once").iterdir())
    assert 50 < len(written) < 550
    assert all(path.read_bytes() == (tmp_path / "twice" / path.name).read_bytes() for path in written)
