"""--inputs, --outputs, --rename, --input-shape, --external-data and --dtype, against the checker and ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

RANDOM = np.random.default_rng(0)
W = RANDOM.normal(size=(32, 32)).astype(np.float32) / 4
X = RANDOM.normal(size=(3, 32)).astype(np.float32)
Y = RANDOM.normal(size=(3, 32)).astype(np.float32)
HIDDEN = np.maximum(X @ W, 0)


def tensor(array):
    return f"tensor(f32{list(array.shape)}, {array.flatten().tolist()})"


NETWORK = f"""use onnx 18
graph main(x: f32[N, 32], y: f32[N, 32]) {{
  w = {tensor(W)}
  product = MatMul(x, w)
  hidden = Relu(product)
  sum = Add(hidden, y)
  left, right = Split(sum, axis=1, num_outputs=2)
  out = Sub(left, right)
  return out
}}
"""


class Model:
    def __init__(self, path):
        onnx.checker.check_model(path, full_check=True)
        self.graph = onnx.load(path).graph
        self.session = onnxruntime.InferenceSession(path)
        self.inputs, self.outputs = (
            {value.name: [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim] for value in side}
            for side in (self.graph.input, self.graph.output)
        )
        self.operators = [node.op_type for node in self.graph.node]

    def __call__(self, **feed):
        return self.session.run(None, feed)


def close(got, expected, tolerance=1e-5):
    for a, b in zip(got, expected, strict=True):
        np.testing.assert_allclose(a, b, atol=tolerance, rtol=tolerance, strict=True)


def halves(a):
    return a[:, :16] - a[:, 16:]


@pytest.fixture
def operate(regraft, tmp_path):
    """Gives the new model or, if the command must fail, its messages."""

    def run(flags, text=NETWORK, command="show", code=0):
        if text:
            regraft("show", "-e", text, "-o", "in.onnx", cwd=tmp_path)
        done = regraft(command, "in.onnx", "-o", "out.onnx", *flags.split(), cwd=tmp_path, code=code)
        if code:
            assert not (tmp_path / "out.onnx").exists()
            return done.stderr
        model = Model(tmp_path / "out.onnx")
        model.messages = done.stderr
        return model

    return run


# Cutting and renaming


@pytest.mark.parametrize("command", ["show", "run"])
def test_a_cut_at_both_ends(operate, command):
    model = operate("--inputs y,product --outputs sum,hidden", command=command)
    assert list(model.inputs.items()) == [("y", ["N", 32]), ("product", ["N", 32])]
    assert list(model.outputs) == ["sum", "hidden"]
    assert model.operators == ["Relu", "Add"] and not model.graph.initializer
    close(model(product=X @ W, y=Y), [HIDDEN + Y, HIDDEN])


def test_inputs_that_no_output_needs_go(operate):
    close(operate("--outputs hidden")(x=X), [HIDDEN])


def test_the_present_outputs_and_inputs(operate):
    close(operate("--outputs ...,hidden,out", command="run")(x=X, y=Y), [halves(HIDDEN + Y), HIDDEN])
    close(operate("--inputs hidden --inputs ...")(hidden=X, y=Y), [halves(X + Y)])


def test_a_cut_at_one_output_of_a_node(operate):
    close(operate("--inputs sum,left")(sum=X, left=Y[:, :16]), [Y[:, :16] - X[:, 16:]])


def test_a_weight_as_an_input_and_an_input_as_an_output(operate):
    close(operate("--inputs x,w --outputs product,x")(x=X, w=2 * W), [X @ (2 * W), X])


def test_ports_of_another_dtype(operate):
    model = operate("--inputs hidden:fp16,y --outputs sum:f64")
    close(model(hidden=X.astype(np.float16), y=Y), [(X.astype(np.float16) + Y).astype(np.float64)])


def test_a_cut_reaches_into_nested_graphs(operate):
    text = """use onnx 18
    graph main(x: f32[2], c: bool[1]) {
      a = Neg(x)
      out = If(c, then_branch=graph() { inner = Abs(a)  return inner }, else_branch=graph() { return Relu(a) })
      return out
    }"""
    assert "nested graph" in operate("--outputs inner", text, code=2)
    assert "depend on `x`" in operate("--inputs c", text, code=2)
    close(operate("--inputs a,c", text)(a=X[0, :2], c=np.array([False])), [np.maximum(X[0, :2], 0)])


def test_shapes_before_and_after_a_cut(operate):
    assert operate("--input-shape x=5,32 --inputs hidden,y").outputs == {"out": [5, 16]}
    assert operate("--inputs sum --input-shape 7,32").outputs == {"out": [7, 16]}


def test_a_value_of_unknown_dtype(regraft, tmp_path):
    text = "use onnx 18\nuse com.acme 1\ngraph g(x: f32[2]) { a = com.acme::F(x)  b: f32[2] = Relu(a)  return b }"
    regraft("show", "-e", text, "-o", "in.onnx", cwd=tmp_path)
    assert "`a:f32`" in regraft("show", "in.onnx", "--inputs", "a", cwd=tmp_path, code=2).stderr
    regraft("show", "in.onnx", "--inputs", "a:f32", "--input-shape", "a=2", "-o", "out.onnx", cwd=tmp_path)
    close(Model(tmp_path / "out.onnx")(a=X[0, :2]), [np.maximum(X[0, :2], 0)])


def test_a_graph_without_a_dialect(regraft):
    text = 'graph g(x, y) { a = F(x)  %"b,c" = G(a, y)  d = H(%"b,c")  return d }'
    shown = regraft("show", "-e", text, "--inputs", "a,y", "--outputs", "b,c", "--rename", "b,c=z").stdout
    assert " ".join(shown.split()) == "graph g(a, y) { z = G(a, y) return z }"


@pytest.mark.parametrize("command", ["show", "run"])
def test_renaming_is_last_and_all_at_once(operate, command):
    model = operate("--rename x=y --rename y=x --outputs sum --rename sum=z --input-shape x=3,32", command=command)
    assert list(model.outputs) == ["z"]
    close(model(y=X, x=Y), [HIDDEN + Y])


def test_annotations_of_lost_values_go(operate, tmp_path):
    operate("")
    model = onnx.load(tmp_path / "in.onnx")
    for name in "product", "sum":
        model.graph.quantization_annotation.add(tensor_name=name)
    onnx.save(model, tmp_path / "in.onnx")
    graph = operate("--inputs hidden,y", None).graph
    assert [annotation.tensor_name for annotation in graph.quantization_annotation] == ["sum"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--outputs hiden", "did you mean `hidden`"),
        ("--inputs x,prodct:f32", "did you mean `product`"),
        ("--rename hiden=h", "did you mean `hidden`"),
        ("--rename hidden=h,product=p", "takes one pair"),
        ("--inputs hidden", "also depend on `y`"),
        ("--inputs left", "also depend on `x`, `y`"),
        ("--outputs x:f16", "`x` is an input"),
        ("--rename x=sum", "another value would be `sum`"),
        ("--rename x=a --rename y=a", "another value would be `a`"),
        ("--rename x=a --rename x=b", "renamed twice"),
        ("--rename x", "OLD=NEW"),
        ("--outputs sum hidden", "with a comma"),
        ("--dtype i8", "`f16` or `f32`"),
        ("--external-data maybe", "`no` or `yes`"),
    ],
)
def test_mistakes(operate, flags, message):
    assert message in operate(flags, command="run", code=2)


def test_a_file_of_a_batch_that_lacks_the_name(regraft, tmp_path):
    (tmp_path / "in").mkdir()
    for name, text in ("a", NETWORK), ("b", "use onnx\nRelu(x: f32[2])"):
        regraft("show", "-e", text, "-o", tmp_path / f"in/{name}.onnx")
    said = regraft("run", "in", "-o", "out/", "--outputs", "hidden", cwd=tmp_path, code=1).stderr
    assert "1 written, 1 failed" in said
    close(Model(tmp_path / "out/a.onnx")(x=X), [HIDDEN])


# Other sizes


def reshaping(old, target):
    return f"use onnx 18\ngraph g(x: f32{old}) {{ r = Reshape(x, {target}, allowzero=1)  out = Neg(r)  return out }}"


@pytest.mark.parametrize(
    ("old", "target", "shape", "fed", "expected"),
    [
        ([1, 6, 1, 1], [1, -1], "N,6,1,1", (5, 6, 1, 1), (5, 6)),
        ([1, 4, 6], [1, 4, 2, 3], "N,T,6", (5, 7, 6), (5, 7, 2, 3)),
        ([2, 4, 6], [8, 6], "?,T,6", (5, 7, 6), (35, 6)),
        ([2, 2, 5, 3], [4, 5, 3], "5,2,7,3", (5, 2, 7, 3), (10, 7, 3)),
        ([2, 3, 4], [-1, 4], "2,3,8", (2, 3, 8), (6, 8)),
    ],
)
def test_a_reshape_follows_its_input(operate, old, target, shape, fed, expected):
    model = operate(f"--input-shape x={shape}", reshaping(old, target), "run")
    assert "held an old size" in model.messages
    x = RANDOM.normal(size=fed).astype(np.float32)
    close(model(x=x), [-x.reshape(expected)])


@pytest.mark.parametrize(
    ("text", "shape", "message"),
    [
        (reshaping([6, 4], [2, 3, 4]), "12,4", "the Reshape that computes `r` cannot run"),
        (reshaping([6, 4], [1, 6, 4]), "N,4", "the Reshape that computes `r` cannot run"),
        (reshaping([1, 2, 4, 3], [2, 4, 3]), "N,2,T,3", "the Reshape that computes `r` cannot run"),
        ("use onnx\ngraph g(x: f32[1, 2]) { c = Concat(x, tensor(f32[1, 1], 0), axis=1)  return c }", "N,2", "Concat"),
        ("use onnx\ngraph g(x: f32[4, 2]) { s = Add(x, tensor(f32[4, 2], 1))  return s }", "N,2", "axis 0 of `x`"),
    ],
)
def test_the_node_that_stops_another_size(operate, text, shape, message):
    assert message in operate(f"--input-shape x={shape}", text, code=1)


def test_an_initial_state_holds_the_batch_size(operate):
    weight = "tensor(f32[1, 2, 2], 1)"
    node = f"RNN(x, {weight}, {weight}, none, none, tensor(f32[1, 1, 2], 0), hidden_size=2)"
    text = f"use onnx 18\ngraph g(x: f32[4, 1, 2]) {{ out = {node}  return out }}"
    assert "the RNN that computes `out` cannot run" in operate("--input-shape x=4,N,2", text, code=1)
    assert operate("--input-shape x=T,1,2", text).outputs == {"out": ["T", 1, 1, 2]}


def test_a_nested_node_that_stops_another_size(regraft):
    text = """use onnx 18
    graph g(x: f32[2], c: bool[1]) {
      return If(c, then_branch=graph() { s = Add(x, [1.0, 2.0])  return s }, else_branch=graph() { return Neg(x) })
    }"""
    assert "computes `s` in a nested graph cannot run" in regraft("show", "-e", text, "--input-shape", "x=3").stderr


def test_declared_shapes_follow(operate):
    text = "use onnx 18\ngraph g(x: f32[1, 4]) { a: f32[1, 4] = Neg(x)  b: f32[2, 4] = Concat(a, a, axis=0)  return b }"
    model = operate("--input-shape x=batch,32", text)
    assert model.inputs == {"x": ["batch", 32]} and model.outputs == {"b": [0, 32]} and not model.messages
    close(model(x=X), [-np.concatenate([X, X])])
    assert operate("--input-shape x=B,32 --input-shape y=B,32").outputs == {"out": ["B", 16]}


def picking(node):
    return f"use onnx 18\ngraph g(x: f32[N, 4], ids: i64[6]) {{ out = {node}  return out }}"


@pytest.mark.parametrize(
    ("node", "shape"),
    [
        ("Gather(x, [0, 1, 2, 3], axis=-1)", "N,8"),
        ("Gather(x, Abs([3, 2, 1, 0]), axis=1)", "N,T"),
        ("GatherND(Transpose(x), tensor(i64[4, 1], [0, 1, 2, 3]))", "N,8"),
        ("GatherElements(x, tensor(i64[1, 4], [3, 2, 1, 0]), axis=1)", "N,8"),
        ("Slice(x, [0], [4], [1])", "N,8"),
        ("Slice(x, [0], [4], [1])", "N,T"),
        ("Resize(x, none, none, [8], axes=[1])", "N,6"),
    ],
)
def test_a_node_that_was_made_for_the_old_size(operate, node, shape):
    said = operate(f"--input-shape x={shape}", picking(node), code=1)
    assert f"the {node.split('(')[0]} that computes `out` is made for the old sizes" in said
    assert "export the model again" in said


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ("Gather(x, 0, axis=1)", X[:, 0]),
        ("Gather(x, ids, axis=1)", X[:, :6]),
        ("Gather(x, [-1], axis=0)", X[-1:]),
        ("Slice(x, [0], [99], [1])", X),
        ("MatMul(x, Expand(Transpose(Slice(x, [0], [1])), [1, 5]))", X @ X[[0] * 5].T),
    ],
)
def test_a_node_that_suits_the_new_size(operate, node, expected):
    model = operate("--input-shape x=N,32", picking(node))
    close(model(x=X, ids=np.arange(6)), [expected])
    assert not model.messages


def test_fixed_indices_in_a_model_that_takes_less_than_twice_the_length(operate):
    text = """use onnx 18
        graph g(x: f32[1, 6]) {
            places = Slice(tensor(f32[1, 8], 1), [0], Shape(x, start=1), [1])
            out = Gather(Add(x, places), [5, 4, 3, 2, 1, 0], axis=1)
            return out
        }"""
    assert "the Gather that computes `out` is made for the old sizes" in operate("--input-shape x=1,T", text, code=1)


def test_a_sum_over_a_batch_that_was_one(operate):
    model = operate("--input-shape x=3,32", "use onnx 18\ngraph g(x: f32[1, 32]) { s = ReduceSum(x, [0])  return s }")
    close(model(x=X), [X.sum(0, keepdims=True)])
    assert not model.messages


def test_sizes_that_cannot_be_checked(regraft):
    text = "use onnx 18\nuse com.acme 1\ngraph g(x: f32[2]) { a: f32[2] = com.acme::F(x)  return a }"
    done = regraft("show", "-e", text, "--input-shape", "x=3")
    assert "cannot be followed through the com.acme::F" in done.stderr and "[2]" not in done.stdout


# External data


@pytest.mark.parametrize("command", ["show", "run"])
def test_weights_move_out_and_back(regraft, operate, tmp_path, command):
    close(operate("--external-data yes", command=command)(x=X, y=Y), [halves(HIDDEN + Y)])
    assert (tmp_path / "out.onnx.data").read_bytes() == W.tobytes()
    regraft(command, "out.onnx", "-o", "one.onnx", "--external-data", "no", cwd=tmp_path)
    (tmp_path / "out.onnx.data").unlink()
    close(Model(tmp_path / "one.onnx")(x=X, y=Y), [halves(HIDDEN + Y)])
    said = regraft(command, "in.onnx", "--to", "onnx", "--external-data", "yes", cwd=tmp_path, code=1).stderr
    assert "written to a file" in said


def test_another_file_of_the_name_is_kept(operate, tmp_path):
    (tmp_path / "out.onnx.data").write_text("mine")
    close(operate("--external-data yes")(x=X, y=Y), [halves(HIDDEN + Y)])
    assert (tmp_path / "out.onnx.data").read_text() == "mine"


# Other dtypes


@pytest.mark.parametrize("command", ["show", "run"])
def test_f16_and_back(operate, tmp_path, command):
    model = operate("--dtype f16", command=command)
    assert [(weight.name, weight.data_type) for weight in model.graph.initializer] == [("w", TensorProto.FLOAT16)]
    assert model.operators[:4] == ["Cast", "MatMul", "Relu", "Cast"]
    close(model(x=X, y=Y), [halves(HIDDEN + Y)], 1e-2)
    (tmp_path / "out.onnx").rename(tmp_path / "in.onnx")
    model = operate("--dtype fp32", None, command)
    assert "Cast" not in model.operators
    close(model(x=X, y=Y), [halves(np.maximum(X @ W.astype(np.float16), 0) + Y)])


def test_f16_at_the_interface_too(operate):
    model = operate("--dtype f16 --inputs x:f16 --outputs hidden:f16")
    assert model.operators == ["MatMul", "Relu"]
    close(model(x=X.astype(np.float16)), [HIDDEN.astype(np.float16)], 1e-2)


def test_f16_spares_masks_and_squares(operate):
    """The squares exceed 65504, and the last row is all padding."""
    text = f"""use onnx 18
    graph g(x: f32[3, 32], keep: bool[3, 32]) {{
      h = MatMul(x, {tensor(W)})
      normed = Div(h, Sqrt(Add(ReduceMean(Mul(h, h), [1]), 1e-12)))
      return Softmax(Add(normed, Where(keep, 0.0, -3.4e38)))
    }}"""
    feed = {"x": 1000 * X, "keep": np.arange(32) < np.array([[32], [5], [0]])}
    close(operate("--dtype f16", text)(**feed), operate("", text)(**feed), 1e-3)


def test_f16_in_nested_graphs_stores_a_weight_once(operate):
    text = f"""use onnx 18
    graph g(x: f32[3, 32], c: bool[1]) {{
      w = {tensor(W)}
      return If(c, then_branch=graph() {{ return MatMul(x, w) }}, else_branch=graph() {{ return MatMul(Neg(x), w) }})
    }}"""
    model = operate("--dtype f16", text)
    assert model.graph.ByteSize() < 0.75 * W.nbytes
    close(model(x=X, c=np.array([False])), [-X @ W], 1e-2)


def test_a_model_of_ir_version_3(operate, tmp_path):
    def value(name, shape):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    nodes = [helper.make_node("Neg", ["x"], ["a"]), helper.make_node("MatMul", ["a", "w"], ["b"])]
    inputs = [value("x", [1, 32]), value("w", W.shape)]
    graph = helper.make_graph(nodes, "g", inputs, [value("b", [1, 32])], [numpy_helper.from_array(W, "w")])
    onnx.save(helper.make_model(graph, ir_version=3, opset_imports=[helper.make_opsetid("", 8)]), tmp_path / "in.onnx")
    model = operate("--inputs a --input-shape N,32 --rename w=v --dtype f16", None)
    close(model(a=X), [X @ W], 1e-2)


def test_the_python_package(package, operate, tmp_path):
    operate("")
    source, target = tmp_path / "in.onnx", tmp_path / "new.onnx"
    options = {"input_shape": {"x": ["B", 32]}, "rename": {"hidden": "z"}, "dtype": "f16", "external_data": True}
    package.optimize(source, target, input_names="x", output_names=["hidden"], **options)
    assert Model(target).outputs == {"z": ["B", 32]} and (tmp_path / "new.onnx.data").exists()
    close(Model(target)(x=X), [HIDDEN], 1e-2)
    package.optimize(target, source, external_data=False)
    assert not (tmp_path / "in.onnx.data").exists()
    with pytest.raises(package.UsageError, match="no value `zz`"):
        package.optimize(source, target, output_names="zz")
    assert package.run_batch(source, tmp_path / "cut", input_names="z", output_names="z").written == 1
    close(Model(tmp_path / "cut/in.onnx")(z=X), [X])
