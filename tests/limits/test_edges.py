"""Each limit of docs/limits.md at its edge and just past it, under a cap on memory and time."""

import onnx
import pytest
from onnx import helper


def each(template, count, separator="\n"):
    return separator.join(template.format(i=i, j=i + 1) for i in range(count))


def nest(template, count, core):
    before, after = template.split("@")
    return before * count + core + after * count


def calls(count, body):
    functions = each("graph d::F{i}(a) {{ return " + body + " }}", count - 1)
    return f"use onnx graph g(x) {{ return d::F0(x) }}\n{functions}\ngraph d::F{count - 1}(a) {{ return Sin(a) }}"


def model_with_nested_graphs(count):
    model = helper.make_model(helper.make_graph([], "g", [], []), opset_imports=[helper.make_opsetid("d", 1)])
    inner = b""
    for _ in range(count - 1):  # by hand, since protobuf's own limit is lower
        attribute = field(1, b"body") + field(6, inner) + b"\xa0\x01\x05"
        inner = field(1, field(4, b"F") + field(7, b"d") + field(5, attribute))
    model.ClearField("graph")
    return model.SerializeToString() + field(7, inner)


def field(number, payload):
    size, length = len(payload), b""
    while size > 127:
        length += bytes([size & 127 | 128])
        size >>= 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def model_with_nested_types(count):
    kind = helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [])
    for _ in range(count):
        kind = helper.make_sequence_type_proto(kind)
    port = helper.make_value_info("x", kind)
    graph = helper.make_graph([], "g", [port], [port])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString()


def imports(count):
    return {f"{i}.rules": f'import "{i + 1}.rules"' * (i < count) for i in range(count + 1)}


def pipelines(count):
    return "pass p0 { }\n" + each("pipeline p{j} {{ p{i} }}", count)


def doubling(count):
    """A pipeline of so many steps."""
    chosen = " ".join(f"p{i}" for i in range(17) if count >> i & 1)
    return (
        "pass p0 { }\n"
        + each("pipeline p{j} {{ p{i} p{i} }}", count.bit_length() - 1)
        + f"\npipeline all {{ {chosen} }}"
    )


def including(count):
    chosen = " ".join(f"p{i}" for i in range(16) if count >> i & 1) + " p15 p15" * (count >> 16)
    return "pass p0 { rule a: F(x) => x }\n" + each("pass p{j} {{ p{i} p{i} }}", 15) + f"\npass all {{ {chosen} }}"


def condition(text, definitions=""):
    return f"{definitions}\nrule a: F(x) => x if {text}"


def named_patterns(count):
    return "pattern p0(x) = F(x)\n" + each("pattern p{j}(x) = p{i}(x)", count - 1) + f"\nrule a: p{count - 1}(y) => y"


def nested_loops(depth, count, operator):
    """Each hands its state to the next, so none can be computed before those around it."""
    body = f"{operator}(v{depth})"
    for i in reversed(range(depth)):
        ports = f"n{i}: i64[], c{i}: bool[], v{i + 1}: f32[]"
        body = f"Loop({count}, true, v{i}, body=graph({ports}) {{ return c{i}, {body} }})"
    return f"use onnx 18 graph() {{ v0 = 1.0 return {body} }}"


NONE = "rule a: Never(x) => x"
COUNTDOWN = "rule a: F(const n) => F(n - 1) if n > 0"

# The most that is allowed, the rules and the graph for a size, and what the message says past that.
EDGES = {
    "graphs in text": (200, lambda n: (NONE, nest("F(k=graph() { return @ })", n - 1, "1")), "nested too deeply"),
    "graphs in a model": (200, lambda n: (NONE, model_with_nested_graphs(n)), "more than 200 deep"),
    "types in a model": (32, lambda n: (NONE, model_with_nested_types(n)), "more than 32 deep"),
    "a constant": (200, lambda n: (NONE, f"F(k={nest('abs(@)', n - 1, '1')})"), "the limit is 200"),
    "local functions": (100, lambda n: ("pipeline default { inline_functions }", calls(n, "d::F{j}(a)")), "100 deep"),
    "outputs": (1 << 20, lambda n: (NONE, f"F(x).{n - 1}"), "at most 1048576 outputs"),
    "operators": (
        65527,
        lambda n: ("rule a: F0(x) => x", "\n".join(f"F{i}()" for i in range(n))),
        "different operators",
    ),
    "named patterns": (32, lambda n: (named_patterns(n), "x"), "too large once it is written out"),
    "a rule": (3000, lambda n: (f"rule a: {nest('G(@)', n - 1, 'x')} => x", "x"), "more than 3000 deep"),
    "blocks": (1000, lambda n: (f"pipeline p {{ {nest('repeat { @ }', n - 1, '')} }}", "x"), "more than 1000 deep"),
    "imports": (100, lambda n: (imports(n), "x"), "more than 100 deep"),
    "pipelines": (199, lambda n: (pipelines(n), "x"), "more than 200 deep"),
    "steps": (65535, lambda n: (doubling(n), "x"), "more than 65535 steps"),
    "included rules": (65535, lambda n: (including(n), "x"), "more than 65535 rules"),
    "calls": (
        10000,
        lambda n: (condition(f"f({n}) == 1", "fn f(n) = if n == 1 then 1 else f(n - 1)"), "F(x)"),
        "more than 10000 deep",
    ),
    "meanings": (
        101,
        lambda n: ("op M(a) = if a == 1 then 0 else M(a - 1)\npass p { fold }", f"M({n})"),
        "nest more than 100 deep",
    ),
    "items": (1 << 24, lambda n: (condition(f"len(range({n})) > 0"), "F(x)"), "more than 16777216 items"),
    "lists": (64, lambda n: (condition(f"len({nest('[@]', n, '1')}) > 0"), "F(x)"), "more than 64 deep"),
    "rewrites": (
        1000,
        lambda n: (COUNTDOWN, f"F({n})", "--max-rewrites", 1000),
        "no fixed point",
    ),
    "iterations": (
        99,
        lambda n: (f"pass p(once=true) {{ {COUNTDOWN} }} pipeline default {{ repeat {{ p }} }}", f"F({n})"),
        "the limit on iterations",
    ),
}


@pytest.fixture
def run(capped, tmp_path):
    def run(rules, graph, *flags, **options):
        for name, text in (rules if isinstance(rules, dict) else {"0.rules": rules}).items():
            (tmp_path / name).write_text(text)
        name = "in.onnx" if isinstance(graph, bytes) else "in.graph"
        (tmp_path / name).write_bytes(graph if isinstance(graph, bytes) else graph.encode())
        return capped("run", "-r", "0.rules", name, *flags, cwd=tmp_path, **{"code": None} | options)

    return run


@pytest.mark.parametrize("name", EDGES)
def test_edge(run, name):
    most, make, message = EDGES[name]
    flags = ["--status"] * (name in ("items", "lists"))
    assert message not in run(*make(most), *flags, code=0).stderr
    assert message in run(*make(most + 1), *flags).stderr


INLINE = "pipeline default { inline_functions }"
SHARED = "graph(v0) {\n" + each("v{j} = F(v{i}, v{i})", 60) + "\nreturn v60 }"

# Small files that would take hours, or all memory.
BOMBS = {
    "recursion": (INLINE, calls(2, "d::F0(a)"), "`d::F0` calls itself"),
    "doubling calls": (INLINE, calls(40, "d::F{j}(d::F{j}(a))"), "more than 4194304 nodes"),
    "operators": (NONE, each("F{i}", 65536), "operators"),
    "many outputs": (NONE, each("F(x{i}).1000000", 100), "over 2097152 outputs"),
    "a tensor": (NONE, "tensor(u8[1073741825], 0)", "at most 1073741824 bytes"),
    "steps": (
        condition("f(range(6000)) == []", "fn f(r) = [a for a in r for b in r if false]"),
        "F(x)",
        "33554432 steps",
    ),
    "a meaning that needs itself": ("op M(a) = normal(M(a))\npass p { fold }", "M(1)", "nest more than 100 deep"),
    "a meaning that branches": (
        "op Both(a, b) = a\nop M(a) = if a < 1 then len(range(9999)) else Both(M(a - 1), M(a - 2))\npass p { fold }",
        "M(90)",
        "its meaning takes more than 33554432 steps",
    ),
}


@pytest.mark.parametrize("name", BOMBS)
def test_bomb(run, name):
    rules, graph, message = BOMBS[name]
    assert message in run(rules, graph, memory=2 << 30).stderr


@pytest.mark.slow
@pytest.mark.repetitive
def test_growth_that_ends_in_a_long_try_is_no_fixed_point(run):
    rules = "rule double: F(xs...) => F([y for x in xs for y in [x, x]]...)"
    assert "keeps growing" in run(rules, "F(A)", code=3, memory=2 << 30).stderr


def test_many_rules_leave_a_deep_recursion_small(run):
    rules = each("rule r{i}: Up(const n) => A if n + {i} < 0", 1500)
    rules += "\nrule up: Up(const n) => Pass(Up(n - 1)) if n > 0\nrule on: Pass(x) => x"
    assert run(rules, "Up(6000)", code=0, memory=128 << 20).stdout == "Up(0)\n"


def test_counting_losers_takes_little_code(run):
    rules = each("rule r{i}: C(_..., const n, _...) => A if n < -{i}", 100) + "\nrule end: T(_...) => Done"
    term = "T(" + ", ".join(f"C({each('1', count, ', ')})" for count in range(1, 40)) + ")"
    assert run(rules, term, "--status", code=0, memory=128 << 20).stdout == "Done\n"


def test_outputs_without_a_name(run):
    """Each byte of the text allows one more, so the edge is not sharp."""
    run(NONE, "G(F(x).1048575, F(y).1048575)", code=0)
    assert "over 2097152 outputs" in run(NONE, "G(F(x).1048575, F(y).1048575, F(z).100)", code=1).stderr


def test_terms_that_no_disk_holds(run):
    assert "more than 2147483647 nodes" in run(NONE, SHARED, "--to", "term", code=1).stderr


def test_a_huge_constant_is_not_folded(run):
    text = "use onnx\nConstantOfShape([100000, 100000, 100000])"
    assert "ConstantOfShape" in run("use onnx pipeline default { fold }", text, code=0).stdout


def test_folding_stops(run):
    body = "c0 = tensor(u8[4194304], 1)\n" + each("c{j} = Reshape(c{i}, [-1])", 400)
    done = run("use onnx pipeline default { fold }", f"use onnx graph() {{ {body} return c400 }}", code=0)
    assert "`fold` stops" in done.stderr
    assert 0 < done.stdout.count("Reshape") < 400 - 256


@pytest.mark.parametrize(("rank", "is_known"), [(16, True), (17, False)])
def test_rank(run, rank, is_known):
    sizes = ", ".join(["1"] * rank)
    text = f"use onnx graph(x: f32[{sizes}]) {{ return Shape(Transpose(x)), Neg(tensor(f32[{sizes}], 2)) }}"
    assert ("Shape" not in run("use onnx pipeline default { fold }", text, code=0).stdout) == is_known


@pytest.mark.parametrize(("depth", "is_computed"), [(3, True), (12, False)])
def test_nested_loops_are_written_out_only_if_that_is_small(run, depth, is_computed):
    done = run('import "onnx.rules" pipeline default { simplify }', nested_loops(depth, 16, "Neg"), code=0)
    assert done.stdout.count("Loop") == (0 if is_computed else depth)


def test_tensors_that_name_the_same_external_bytes(run, tmp_path):
    size = 1 << 20
    (tmp_path / "w.bin").write_bytes(bytes(size))

    def model(count):
        graph = helper.make_graph([], "g", [], [])
        for i in range(count):
            weight = graph.initializer.add(name=f"w{i}", data_type=onnx.TensorProto.UINT8, dims=[size])
            weight.data_location = onnx.TensorProto.EXTERNAL
            weight.external_data.add(key="location", value="./" * (i % 8) + "w.bin")
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString()

    rules, most = "pipeline default { dce }", 1024 + 32
    run(rules, model(most), "-o", "out.onnx", code=0)
    assert "same external data too often" in run(rules, model(most + 1), "-o", "out.onnx", code=1).stderr
