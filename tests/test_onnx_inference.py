"""What inference must find, what it must not claim, and what the evaluator must leave alone."""

import random

import numpy as np
import onnx
import onnx.parser
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

from backend_cases import folded_outputs
from inferred_types import all_values, contradicts, is_complete, session_with_all_values, show_types

END = 2**63 - 1


def save(tmp_path, graph, opset=18, functions=""):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}, "my": 1]> g {graph} {functions}')
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def ints(name, *items):
    return f"{name} = Constant<value_ints = {list(items)}>() "


def scalar(name, number):
    return f"{name} = Constant<value_int = {number}>() "


SIZES = "n = Shape<end = 1>(a) m = Shape<start = 1, end = 2>(a) " + ints("zero", 0) + ints("one", 1) + ints("any", -1)
TABLE = ints("long", 512) + "table = ConstantOfShape(long) cut = Slice(table, zero, n) "


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("t = Concat<axis = 0>(any, m) y = Reshape(a, t)", "f32[6*N, M]"),
        (ints("t", 0, 0, -1, 2) + "y = Reshape(a, t)", "f32[N, M, 3, 2]"),
        (ints("t", -1, 4) + "y = Reshape(a, t)", "f32[floordiv(N*M,2)+N*M, 4]"),
        ("k = Shape(c) t = Concat<axis = 0>(k, any) y = Reshape(a, t)", "f32[?, ?]"),  # K may be 0, and copy N
        ("k = Shape(c) t = Concat<axis = 0>(k, any) y = Reshape<allowzero = 1>(a, t)", "f32[K, ?]"),
        ("t = Concat<axis = 0>(any, m) y = Reshape<allowzero = 1>(a, t)", "f32[6*max(N,-M+1), M]"),
        ("y = Concat<axis = 0>(b, c, b)", "f32[K+2*N]"),
        ("y = Add(b, c)", "f32[broadcast(N,K)]"),
        ("s = Add(c, b) y = Mul(s, b)", "f32[broadcast(N,K)]"),
        (TABLE + "y = Identity(cut)", "f32[min(N,512)]"),
        (TABLE + "y = Add(cut, b)", "f32[N]"),
        (ints("e", END) + "y = Slice(b, zero, e)", "f32[N]"),
        (ints("e", END) + "y = Slice(b, one, e)", "f32[max(N-1,0)]"),
        (ints("e", END) + "y = Slice(b, any, e)", "f32[min(N,1)]"),
        (ints("e", -END) + "y = Slice(b, any, e, zero, any)", "f32[N]"),
        ("y = Slice(b, zero, n)", "f32[N]"),
        ("s = Squeeze(n) " + scalar("z", 0) + scalar("d", 1) + "y = Range(z, s, d)", "i64[N]"),
        ("e = Equal(n, any) t = Where(e, one, n) y = Expand(one, t)", "i64[N]"),
        ("e = Equal(n, one) t = Where(e, m, n) y = Expand(one, t)", "i64[?]"),
        ("s = Shape(a) p = ReduceProd(s) y = ConstantOfShape(p)", "f32[6*N*M]"),
        ("s = Cast<to = 3>(n) t = Cast<to = 7>(s) y = ConstantOfShape(t)", "f32[?]"),
        ("y = Squeeze(a)", "f32"),
        ("s = SplitToSequence<axis = 2>(a, two) y = SequenceAt(s, two)", "f32[N, M, 2]"),
        (scalar("four", 4) + "s = SplitToSequence<axis = 2>(a, four) y = SequenceAt(s, two)", "f32[N, M, ?]"),
        (
            "y = If<then_branch = t () => (p) { p = Neg(a) },"
            " else_branch = e () => (q) { q = Concat<axis = 1>(a, a) }>(flag)",
            "f32[N, ?, 6]",
        ),
        (
            "y = Loop<body = l (int64 i, bool go, float[] v) => (on, w) "
            "{ on = Identity(go) w = Concat<axis = 1>(v, a) }>(two, flag, a)",
            "f32[N, ?, 6]",
        ),
        (
            "y = Loop<body = l (int64 i, bool go) => (on, w) { on = Identity(go) w = Neg(b) }>(two, )",
            "f32[2, N]",
        ),
        (
            "y = Scan<num_scan_inputs = 1, scan_output_axes = [-1], body = s (float[] row) => (w) { w = Neg(row) }>(a)",
            "f32[?, 6, N]",  # without a row, runtimes do not know M
        ),
    ],
)
def test_inferred_type(regraft, tmp_path, nodes, expected):
    inputs = "float[N, M, 6] a, float[N] b, float[K] c, bool flag"
    path = save(tmp_path, f"({inputs}) => (r) {{ {SIZES} {scalar('two', 2)} {nodes} r = Identity(y) }}")
    assert show_types(regraft, path, "--trust-shapes")["y"].replace('"', "") == expected


def test_callers_share_a_body_but_not_its_types(regraft, tmp_path):
    function = """<domain: "my", opset_import: ["": 18]>
        Twice <along> (v) => (w) { inner = Neg(v) w = Concat<axis: int = @along>(inner, v) }"""
    graph = """(float[N, 3] a, int64[5] b) => (r, s) {
        y = my.Twice<along = 1>(a) z = my.Twice<along = 0>(b) r = Neg(y) s = Neg(z) }"""
    types = show_types(regraft, save(tmp_path, graph, functions=function))
    assert (types["y"], types["z"], types.get("inner")) == ("f32[N, 6]", "i64[10]", None)


def declaring(declared):
    return f"""(float[N, 4] x) => (r) <float[N, 7, unk] custom, {declared} plain> {{
        custom = my.Unknown(x) after = Neg(custom) plain = Neg(x) r = Identity(after) }}"""


def test_trusted_declarations_fill_in_what_is_unknown(regraft, tmp_path):
    path = save(tmp_path, declaring("float[N, 4]"))
    assert not regraft("show", "--types", path).stderr
    assert show_types(regraft, path)["after"] == "f32"
    assert show_types(regraft, path, "--trust-shapes")["after"] == "f32[N, 7, ?]"


@pytest.mark.parametrize("declared", ["float[N, 5]", "float[1, 4]", "float[N]", "int64[N, 4]"])
def test_a_contradiction_discards_all_declared_shapes(regraft, tmp_path, declared):
    path = save(tmp_path, declaring(declared))
    assert "warning: `plain` is declared as" in regraft("show", "--types", path).stderr
    assert show_types(regraft, path, "--trust-shapes")["after"] == "f32"


def test_each_further_axis_of_a_name_has_its_own_symbol(regraft, tmp_path):
    path = save(tmp_path, "(float[N, K] a, float[K, N] b) => (r) { p = MatMul(a, b) t = Neg(b) r = Neg(p) }")
    types = show_types(regraft, path)
    assert (types["p"], types["t"]) == ('f32[N, "N\'2"]', 'f32[K, "N\'2"]')


class ShapeProgram:
    """A random graph that computes with the sizes of its tensors, and applies the results to them."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tensors, self.sizes, self.lines = ["a", "b"], [], []
        for _ in range(3):
            self.add_size()
            self.add_tensor()

    def node(self, text):
        self.lines.append(f"v{len(self.lines)} = {text}")
        return f"v{len(self.lines) - 1}"

    def constant(self, *choices):
        return self.node(f"Constant<value_ints = [{self.random.choice(choices)}]>()")

    def size(self):
        if self.sizes and self.random.random() < 0.4:
            return self.random.choice(self.sizes)
        if self.random.random() < 0.4:
            return self.constant(-2, -1, 0, 1, 2, 3)
        return self.node(f"Gather({self.node(f'Shape({self.random.choice(self.tensors)})')}, {self.constant(0, 1)})")

    def add_size(self):
        op = self.random.choice(["Add", "Sub", "Mul", "Min", "Max", "Div", "Mod", "Less", "Equal"])
        size = self.node(f"{op}({self.size()}, {self.constant(2, 3) if op in ('Div', 'Mod') else self.size()})")
        self.sizes.append(
            self.node(f"Where({size}, {self.size()}, {self.size()})") if op in ("Less", "Equal") else size
        )

    def add_tensor(self):
        x, y = self.random.choices(self.tensors, k=2)
        op = self.random.choice(["Slice", "Slice", "Slice", "Reshape", "Expand", "Tile", "Concat", "Add"])
        if op == "Slice":
            end = self.constant(END, -END) if self.random.random() < 0.3 else self.size()
            operands = f"{self.size()}, {end}, {self.constant(0, 1)}, {self.constant(1, 1, 2, -1, -2)}"
        elif op in ("Reshape", "Expand", "Tile"):
            pair = [self.size(), self.constant(-1 if op == "Reshape" else 1)]
            operands = self.node(f"Concat<axis = 0>({', '.join(self.random.sample(pair, 2))})")
        else:
            operands = y
        self.tensors.append(self.node(f"{'Concat<axis = 0>' if op == 'Concat' else op}({x}, {operands})"))


def breaks_an_assumption(node, values):
    """The case that docs/inference.md sets aside."""
    return node.op_type == "Concat" and len({values[name].shape[1:] for name in node.input}) > 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.python_bound
def test_random_shape_programs_agree_with_the_runtime(regraft, tmp_path, seed):
    complete = 0
    for number in range(40):
        program = ShapeProgram(1000 * seed + number)
        path = save(tmp_path, f"(float[N, M] a, float[K, M] b) => (r) {{ {' '.join(program.lines)} r = Neg(a) }}")
        model, types = onnx.load(path), show_types(regraft, path)
        session = session_with_all_values(model)
        for _ in range(30):
            symbols = {name: program.random.randrange(6) for name in "NMK"}
            feed = {name: np.zeros((symbols[rows], symbols["M"]), np.float32) for name, rows in ("aN", "bK")}
            try:
                values = all_values(session, feed)
            except (Fail, InvalidArgument, RuntimeException):
                continue
            if any(breaks_an_assumption(node, feed | values) for node in model.graph.node):
                continue
            for name in program.tensors[2:]:
                assert not contradicts(types[name], values[name], symbols), (program.lines, name, types[name], symbols)
                complete += is_complete(types[name])
    assert complete > 500


def fold(regraft, tmp_path, constants, node):
    (tmp_path / "fold.rules").write_text("use onnx\npipeline default { fold }\n")
    path = save(tmp_path, f"() => (int64[] r) <{constants}> {{ y = {node} r = Cast<to = 7>(y) }}")
    regraft("run", "-r", tmp_path / "fold.rules", path, "-o", tmp_path / "out.onnx")
    outputs = folded_outputs(onnx.load(tmp_path / "out.onnx"))
    return outputs and outputs[0].tolist()


@pytest.mark.parametrize(
    ("constants", "node", "expected"),
    [
        (f"int64[1] a = {{{2**60 + 1}}}, int64[1] b = {{2}}", "Add(a, b)", [2**60 + 3]),
        (f"int64[2] a = {{{2**60 + 1}, 2}}", "ReduceSum(a)", [2**60 + 3]),
        ("int64[2] a = {-7, 7}, int64[2] b = {2, -2}", "Div(a, b)", [-3, -3]),
        ("int64[2] a = {-7, 7}, int64[2] b = {2, -2}", "Mod(a, b)", [1, -1]),
        ("int64[1] a = {1}, int64[1] b = {0}", "Div(a, b)", None),
        (f"int32[1] a = {{{-(2**31)}}}, int32[1] b = {{-1}}", "Div(a, b)", None),
        ("int64[1] a = {3}, int64[1] b = {39}", "Pow(a, b)", None),
        (f"int64[1, 1] a = {{{2**30 + 1}}}", "MatMul(a, a)", None),
        ("float[1] a = {300.0}", "Cast<to = 3>(a)", None),
        ("int64[2] a = {1, 2}, int64[1] b = {2}", "Gather(a, b)", None),
        ("int64[2] a = {1, 2}, int64[2] b = {0, 0}", "ScatterElements(a, b, a)", None),
        ("int64[2] a = {1, 2}, int64[3] b = {1, 2, 3}", "Add(a, b)", None),
        ("int64[1] a = {1}, float[1] b = {1.0}", "Add(a, b)", None),
        ("float[1] a = {1.0}", "Neg<unheard_of = 1>(a)", None),
        (f"int64[1] a = {{{2**50}}}", "ConstantOfShape(a)", None),
    ],
)
def test_folding_is_exact_or_does_not_happen(regraft, tmp_path, constants, node, expected):
    assert fold(regraft, tmp_path, constants, node) == expected


def test_a_computed_zero_in_a_reshape_target_copies_a_size(regraft, tmp_path):
    body = """(float[B, 4, S, 8] x) => (int64[1] r) <int64[1] hole = {-1}, int64[1] eight = {8}> {
        s = Shape<start = 2, end = 3>(x)
        target = Concat<axis = 0>(hole, s, eight)
        y = Reshape(x, target)
        r = Shape<start = 1, end = 2>(y)
    }"""
    regraft("run", save(tmp_path, body), "-o", tmp_path / "out.onnx")
    session = session_with_all_values(onnx.load(tmp_path / "out.onnx"))
    sizes = [all_values(session, {"x": np.zeros((2, 4, s, 8), np.float32)})["r"].item() for s in (0, 3)]
    assert sizes == [4, 3]
