"""Graph text in and out: bare terms, graphs, DOT, and ONNX models through text and back."""

import shutil
import subprocess
from textwrap import dedent

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

OPS = "op Add(a, b) commutative\nop Load(p, align=8) impure\nop Store(p, v) effect\nrule neg: Neg(Neg(x)) => x\n"


@pytest.fixture
def convert(regraft, tmp_path):
    """Reads a text, runs `rules` on it, and returns the process that printed it."""

    def run(text, to="graph", rules="", code=0):
        (tmp_path / "in.graph").write_text(dedent(text))
        (tmp_path / "my.rules").write_text(rules)
        return regraft("run", "-r", "my.rules", "in.graph", "--to", to, code=code, cwd=tmp_path)

    return run


CANONICAL = {
    "names": r"""
        graph %"a graph"(x, X, %"input.1", %"if", %"_", %"\n\t\\\"\xff é") {
          Zero = `arith.addi`(x, X, %"input.1", %"if", %"_", %"\n\t\\\"\xff é")
          z = Zero()
          o = One
          return Zero, z, o
        }
        """,
    "outputs": """
        graph main(x: f32[N, 8, ?, "a+1"], s: sequence(?[2]), m: map(i64, optional(f16)), k: i8[] = tensor(i8[], 1)) {
          a, _, none, c: i8[] = Four(x, none, k)
          _ = Store(a, c)
          y = x
          return y: f32, c, c, Neg(Neg(m))
        }
        """,
    "constants": r"""
        graph main() {
          a = F(1, -9223372036854775808, 0.1, -0.0, 1e-5, 1e300, 5e-324, 1000.0, inf, -inf, nan, true, "a\x00b", [1, 2])
          b = F(tensor(f32[], 0.1), tensor(f16[3], [0.1, 65500.0, 6e-8]), tensor(bf16[1], [3.14]), tensor(i8[2, 0], []))
          c = F(tensor(uint4[2], "\x21"), tensor(u64[1], [18446744073709551615]), tensor(i64[1, 2], [1, 2]))
          d = F(to=f16, like=Relu, K=[[1], []], %"odd key"="", value=tensor(string[2], ["a", ""]))
          e = 7
          return a, b, c, d, e
        }
        """,
    "nested": """
        use onnx 18
        use my 3
        use %"odd-domain" 2

        graph main(c: bool[], x: f16[2]) {
          y = If(c, then_branch=graph () {
            t = my::Leak(x, Alpha=0.2)
            return t
          }, else_branch=graph other() {
            t = Mul(x, tensor(f16[], 2.0))
            return t
          })
          z = Reshape(y, [1, -1])
          return z
        }

        graph my::Leak(x, Alpha=0.1, beta=none) {
          y = LeakyRelu(x, alpha=$Alpha)
          return y
        }
        """,
}


@pytest.mark.parametrize("name", CANONICAL)
def test_written_text_reads_back_as_itself(convert, name):
    text = dedent(CANONICAL[name]).lstrip()
    assert convert(text).stdout == text


def test_identical_pure_terms_are_built_once(convert):
    written = convert("F(G(x), G(x), Load(x), Load(x))\nG(x)\nPair(x).1\nPair(x)\n", rules=OPS).stdout
    assert [written.count(op) for op in ("G(", "Load(", "Pair(")] == [1, 2, 1]


def test_nothing_is_merged_in_a_graph(convert):
    assert convert("graph g(x) { return F(G(x), G(x)) }").stdout.count("G(") == 2


def test_fresh_names_avoid_all_others(convert):
    written = convert("F(G(v1), G(v1), v2)\n").stdout
    assert written == "graph main(v1, v2) {\n  v3 = G(v1)\n  return F(v3, v3, v2)\n}\n"


def test_numbered_names_are_told_apart(convert):
    names = [f"{prefix}{number}" for prefix in ("n", "n0", "m1_") for number in range(1100)]
    statements = "".join(f"  {name} = F({before}, x)\n" for before, name in zip(["x", *names], names, strict=False))
    text = f"graph g(x) {{\n{statements}  return {names[-1]}\n}}\n"
    assert convert(text).stdout == text
    assert "`n1000` is defined twice" in convert(text.replace("n1001 =", "n1000 ="), code=1).stderr


def test_an_output_keeps_its_name(convert):
    written = convert("graph g(x) { y = Neg(Neg(x)) return y }", rules=OPS).stdout
    assert written == "graph g(x) {\n  y = x\n  return y\n}\n"


def test_no_load_moves_past_a_store(convert):
    rules = OPS + "rule get: Get(p) => Neg(Load(p))"
    written = convert("graph g(p) { a = Get(p) _ = Store(p, 1) return Abs(a) }", rules=rules).stdout
    assert written.index("Load") < written.index("Store")


def test_a_name_may_hide_an_outer_one(convert):
    written = convert("graph g(x) { y = Loop(x, body=graph(x) { return F(x) }) return y }").stdout
    assert "graph (v1) {\n    return F(v1)" in written


def test_a_literal_is_bare_only_if_its_dtype_comes_back(convert):
    written = convert("use onnx\ngraph g(x: f32[2]) { return Pow(x, 2.0), Pow(x, tensor(i64[], 2)) }").stdout
    assert "Pow(x, 2.0)" in written
    assert convert(written).stdout == written


def test_terms_print_as_they_are_written(convert):
    text = 'S(Plus(Zero, x))\nF(S(S(S(P(S(1))))), none, 2.5, k=[1]).1\n`a.b`(%"X", X(), S(S(%"X")))\n"text"\n'
    assert convert(text, to="term").stdout == text


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("a = Load(p) return F(a, a)", "several readers"),
        ("_ = Store(p, 1) return p", "has no reader"),
        ("a = Load(p) s = Store(p, 1) return F(s, a)", "another order"),
        ("return If(p, body=graph() { return p })", "nested graphs"),
        ("return F(p) } graph F(x) { return x", "local function"),
    ],
)
def test_terms_refuse_what_they_would_misdescribe(convert, body, reason):
    done = convert(f"graph g(p) {{ {body} }}", to="term", rules=OPS, code=1)
    assert reason in done.stderr
    assert not done.stdout


@pytest.mark.parametrize(
    ("opening", "closing", "depth"), [("S(", ")", 10**6), ("F(x, ", ")", 200_000), ("F(", ", 1, k=2)", 200_000)]
)
def test_a_very_deep_term(convert, opening, closing, depth):
    text = opening * depth + "{}" + closing * depth + "\n"
    assert convert(text.format("Neg(Neg(x))"), to="term", rules=OPS).stdout == text.format("x")


@pytest.mark.parametrize(
    ("text", "place", "parts"),
    [
        ("graph g(value) { return F(valeu) }", "1:27", ["`valeu` is not defined", "did you mean `value`?"]),
        ("graph g(x) { a = F(late) late = G(x) return a }", "1:20", ["`late` is not defined", "above its readers"]),
        ("graph g(x) {\n a = F(x)\n a = G(x)\n return a }", "3:2", ["`a` is defined twice", "in.graph:2:2: note"]),
        ("graph g() { w = elided(f32[64]) return w }", "1:17", ["left out"]),
        ("graph g(x) { a, b = x return a }", "1:21", ["several names"]),
        ("graph g(x) { return x }\ngraph h(x) { return x }", "2:7", ["already a main graph"]),
        ("graph g(x) { return x }\ngraph F(x, alpha=1) { return G(x, k=$alhpa) }", "2:37", ["`alpha`?"]),
        ("graph g(x) { w: i8[] = 300 return w }", "1:24", ["no constant of dtype `i8`"]),
        ("graph g(x) { w: i8[2] = [1] return w }", "1:14", ["already has the type `i8[1]`"]),
        ("Add(x)", "1:1", ["`Add` takes 2 inputs, not 1"]),
        ("F(x, k=1, k=2)", "1:11", ["given twice"]),
        ("F(x: f32, x: i64)", "1:14", ["already has the type `f32`"]),
        ("F(_)", "1:3", ["`none`"]),
        ("F(x.1)", "1:3", ["only an operator"]),
        ("F([1, [2]])", "1:3", ["rows of one length"]),
        ("F(graph() { return 1 })", "1:3", ["value of an attribute"]),
        ("use onxx\nF(x)", "1:5", ["did you mean `onnx`?"]),
        ("use onnx\nSub(Mul(x, 2), x: f16[2])", "2:16", ["first read"]),
        ("use onnx\nRelu(x).1", "2:1", ["at most 1 output"]),
    ],
)
def test_a_mistake_is_pointed_at(convert, text, place, parts):
    said = convert(text, rules=OPS, code=1).stderr
    for part in [f"in.graph:{place}: error: ", *parts]:
        assert part in said


def test_graphs_nested_too_deeply_are_refused(convert):
    assert "nested too deeply" in convert("F(k=graph() { return " * 300 + "1" + "})" * 300, code=1).stderr


def test_unknown_operators_and_attributes_are_kept_with_a_warning(convert):
    done = convert("use onnx\nRellu(Transpose(x, prem=[0]))", to="term")
    assert done.stdout == "Rellu(Transpose(x, prem=[0]))\n"
    assert "did you mean `Relu`?" in done.stderr
    assert "did you mean `perm`?" in done.stderr


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_shows_names_as_text(convert):
    text = r'graph g(%"<b>&amp;\"}\\N") { return If(%"<b>&amp;\"}\\N", body=graph() { return Inner(1) }) }'
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=convert(text, to="dot").stdout, capture_output=True, text=True, check=True
    )
    assert not drawn.stderr
    assert drawn.stdout.count('class="cluster"') == 1
    assert r"&lt;b&gt;&amp;amp;\&quot;}\\N" in drawn.stdout


def through_text(regraft, folder, path):
    (folder / "none.rules").write_text("")
    for source, target in [(path, "a.graph"), ("a.graph", "b.graph"), ("a.graph", "back.onnx")]:
        regraft("run", "-r", "none.rules", source, "-o", target, cwd=folder)
    assert (folder / "a.graph").read_bytes() == (folder / "b.graph").read_bytes()
    return folder / "back.onnx"


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_keep_their_bits(regraft, tmp_path, dtype):
    weights = np.frombuffer(np.random.default_rng(1).bytes(1 << 16), dtype)
    weights = weights[~np.isnan(weights)]
    stored = numpy_helper.from_array(weights, "w")
    output = helper.make_tensor_value_info("y", stored.data_type, weights.shape)
    graph = helper.make_graph([helper.make_node("Neg", ["w"], ["y"])], "g", [], [output], [stored])
    onnx.save(helper.make_model(graph), tmp_path / "in.onnx")
    [back] = onnx.load(through_text(regraft, tmp_path, "in.onnx")).graph.initializer
    assert numpy_helper.to_array(back).tobytes() == weights.tobytes()


def test_a_model_computes_the_same_after_a_trip_through_text(regraft, tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 18, "my": 1]>
        Main(float[1, 1, N] X, bool c) => (float[?, ?, ?] Y, float[1, 1, 1] h) <float[1, 4, 1] w = {1, -2, 3, 0.4}> {
            "", h = LSTM<hidden_size=1>(one, w, w)
            Y = If<then_branch=a() => (float[?, ?, ?] t) { t = my.Leak<slope=0.3>(X) },
                   else_branch=b() => (float[?, ?, ?] t) { t = Clip(X, "", top) }>(c)
        }
        <domain: "my", opset_import: ["": 18]>
        Leak<slope>(x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }
    """)
    model.graph.initializer.append(helper.make_tensor("one", TensorProto.FLOAT, [1, 1, 1], [1]))
    model.graph.initializer.append(helper.make_tensor("top", TensorProto.FLOAT, [], [0.1]))
    onnx.save(model, tmp_path / "in.onnx")
    paths = [tmp_path / "in.onnx", through_text(regraft, tmp_path, "in.onnx")]
    onnx.checker.check_model(paths[1], full_check=True)
    for condition in (True, False):
        feed = {"X": np.array([[[-1, 2]]], np.float32), "c": np.array(condition)}
        np.testing.assert_equal(*(onnxruntime.InferenceSession(path).run(["Y", "h"], feed) for path in paths))


def test_a_constant_that_is_both_an_output_and_sizes_is_written_without_a_run(regraft, tmp_path):
    text = "use onnx 18\ngraph g(x: f32[6]) {\n  s = [2, 3]\n  return Reshape(x, s), s\n}\n"
    (tmp_path / "sizes.graph").write_text(text)
    regraft("show", tmp_path / "sizes.graph", "--to", "onnx", "-o", tmp_path / "sizes.onnx")
    shaped, sizes = onnxruntime.InferenceSession(tmp_path / "sizes.onnx").run(None, {"x": np.zeros(6, np.float32)})
    assert list(shaped.shape) == list(sizes) == [2, 3]


def test_plain_statements_read_as_the_grammar_reads_them(regraft, tmp_path):
    """Parentheses around its value keep a statement from the parser's short cut."""
    values = ["F(x, 7)", "G(a, 0, 010)", "H(b).1", "F(c, -1)", "K(a, b, c, d, x, 1, 2)", "F(e, 123456789012345678)"]
    texts = []
    for form in "{} = {}", "{} = ({})":
        body = "\n".join(form.format(name, value) for name, value in zip("abcdef", values, strict=True))
        (tmp_path / "in.graph").write_text(f"graph main(x) {{ {body} # the end\n return f }}")
        texts.append(regraft("show", tmp_path / "in.graph").stdout)
    assert texts[0] == texts[1]
    assert "f = F(e, 123456789012345678)" in texts[0]
