"""regraft.Graph, and functions, rules and operators in Python."""

import copy
import gc
import importlib.util
import operator
import pickle
import random
import runpy
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

NEG_NEG = "rule neg_neg: Neg(Neg(x)) => x"
BRANCH = b"""use onnx 18
graph main(c: bool[], x: f32[N, 2], s: sequence(f32[2])) {
  y = If(c, then_branch=graph a() { return Neg(x) }, else_branch=graph b() { return x })
  return Concat(y, x, axis=0), Concat(x, x, axis=0)
}"""


@pytest.fixture
def rg(package):
    return package


def rewritten(rg, text, term, **python):
    graph = rg.Graph.read(term.encode(), rules=rg.Rules(text=text, **python))
    graph.rewrite()
    return graph.to_bytes("term").decode().strip()


def with_rule(rg, rewrite, term="F(x)"):
    return rewritten(rg, "pass p { mine }", term, rewrites={"mine": rg.rule("F")(rewrite)})


# Building and walking


def test_build_rewrite_walk(rg):
    x, unused = rg.Input("x", rg.Type("f32", ["N", None, 2])), rg.Input("unused", "i8")
    inner = rg.Term("Neg", rg.Term("Neg", x))
    result = rg.Term("Scale", inner, None, 2, by=[1, 2]).declare("y", rg.Type("f32", []))
    graph = rg.Graph([result, x], inputs=[unused, x], rules=rg.Rules(text=NEG_NEG))
    assert [node.op for node in graph] == ["Neg", "Neg", None, "Scale"]
    assert (graph.rewrite(status=True), graph.rewrite(), graph.fired("neg_neg"), graph.node_count) == (1, 0, 1, 1)
    assert [(row.rule, row.fired) for row in graph.table.rows] == [("neg_neg", 1)]
    (unused, x), (y, same) = graph.inputs, graph.outputs
    assert (unused.type, x.type) == (rg.Type("i8"), rg.Type("f32", ["N", None, 2]))
    assert same == x != y and len({x, same, y}) == 2
    assert (x.kind, x.op, x.inputs, x.value, x.users, x.uses) == ("input", None, (), None, (y,), 2)
    match y:
        case rg.Value("Scale", [first, None, rg.Value(kind="constant", value=2)], name="y"):
            assert (first, dict(y.attrs), repr(y)) == (x, {"by": [1, 2]}, "<Value y = Scale: f32[]>")
        case _:
            pytest.fail(str(graph))


def test_effects_keep_the_order_of_their_creation(rg):
    x = rg.Input("x")
    first, load, second = rg.Term("Store", x, 1), rg.Term("Load", x), rg.Term("Store", x, 2)
    rules = rg.Rules(text="op Store(a, b) effect\nop Load(a) impure\npass p { cse }")
    graph = rg.Graph(load, effects=[second, first], rules=rules)
    graph.rewrite()
    assert [node.op or node.value for node in graph] == [1, "Store", "Load", 2, "Store"]


def test_typed_operators(rg):
    text = "type t = u3 | u8\nop Add(a: t, b: t) -> t commutative = a + b\npass p { fold }"
    total = rg.Term("Add", rg.Input("x", rg.Type("u3", [])), rg.Term("Add", rg.Constant(7, "u3"), 2))
    graph = rg.Graph(total, rules=rg.Rules(text=text))
    graph.rewrite()
    assert (str(graph.outputs[0].type), graph.outputs[0].inputs[1].value) == ("u3[]", 1)
    with pytest.raises(rg.UsageError, match="fit their dtype"):
        rg.Graph([rg.Tensor("u3", [], (8).to_bytes(8, "little"))], rules=rg.Rules(text=text))


def test_attributes_come_back(rg):
    weights = rg.Tensor.of(np.arange(6, dtype=np.int16).reshape(2, 3))
    given = {"op": True, "low": -(2**63), "high": 2**64 - 1, "real": 0.1, "text": "é\0\udcff", "empty": ""}
    given |= {"rows": [[1], []], "type": rg.Type("f16", [2]), "dtype": rg.Type("u8"), "call": rg.Op("G")}
    given |= {"weights": weights, "words": rg.Tensor("string", [2], ("a", "b"))}
    rules = rg.Rules(text="op H(x, by=3)")
    node, other = rg.Graph([rg.Term("F", **given), rg.Term("H", 1)], rules=rules).outputs
    assert node.attrs == given
    assert [type(value) for value in node.attrs.values()] == [type(value) for value in given.values()]
    node.attrs["rows"][0].clear()
    assert node.attrs["rows"] == [[1], []]
    assert (other.attrs["by"], list(other.attrs), other.attrs.get("absent")) == (3, [], None)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8"])
def test_arrays_come_back(rg, dtype):
    arrays = [np.arange(6).reshape(2, 3).astype(dtype).T, np.zeros((0, 2), dtype)]
    for array, value in zip(arrays, rg.Graph(arrays, rules=rg.Rules(text="")).outputs, strict=True):
        np.testing.assert_array_equal(np.asarray(value.tensor), array, strict=True)
        assert dtype == "c8" or value.tensor.tolist() == array.flatten().tolist()


def test_constants_of_a_dtype(rg):
    terms = [rg.Constant(200, "u8").declare("k"), rg.Constant([1.5, -2], "bf16"), rg.Constant(-3, "i5")]
    small, brain, odd = rg.Graph(terms, rules=rg.Rules(text="")).outputs
    assert (small.name, small.value, str(small.type), brain.value) == ("k", 200, "u8[]", None)
    assert (brain.tensor.tolist(), odd.tensor.tolist()) == ([1.5, -2], [-3])


def test_an_onnx_model_is_built_and_saved(rg, tmp_path):
    x = rg.Input("x", rg.Type("f32", [4, 2]))
    top, bottom = rg.Term("Split", rg.Term("Neg", rg.Term("Neg", x)), [1, 3]).outputs(2)
    graph = rg.Graph([rg.Term("Mul", top, 2).declare("y"), bottom.declare("z")])
    assert graph.rewrite()
    assert [value.type.shape for value in graph.outputs] == [(1, 2), (3, 2)]
    assert graph.outputs[1].outputs[0] == graph.outputs[0].inputs[0]
    model = onnx.load(graph.save(tmp_path / "made.onnx"))
    onnx.checker.check_model(model, full_check=True)
    assert [node.op_type for node in model.graph.node] == ["Split", "Mul"]
    for given in (model, tmp_path / "made.onnx"):
        assert rg.Graph.read(given).to_bytes() == graph.to_bytes("onnx")


def test_nested_graphs_and_other_types(rg):
    graph = rg.Graph.read(BRANCH, rules=rg.Rules(text="use onnx"))
    graph.rewrite(trust_shapes=True)
    _, x, sequence = graph.inputs
    branch = graph.outputs[0].inputs[0].attrs["then_branch"]
    assert (branch.name, [(node.op, node.inputs) for node in branch]) == ("a", [("Neg", (x,))])
    assert sequence.type == rg.Type(spelling="sequence(f32[2])")
    assert graph.outputs[1].type.shape == ("2*N", 2)
    assert "Neg(x)" in str(graph) and x.name == "x"


def test_depth_needs_no_recursion(rg):
    def chain(term, count):
        for _ in range(count):
            term = rg.Term("Neg", term)
        return term

    grow = rg.rule("Grow")(lambda node: chain(node.inputs[0], 5000))
    rules = rg.Rules(text=f"pass a {{ grow }} pass b {{ {NEG_NEG} }}", rewrites={"grow": grow})
    graph = rg.Graph(chain(rg.Term("Grow", rg.Input("x")), 10001), rules=rules)
    assert sum(1 for _ in graph) == 10002
    assert (graph.rewrite(), [node.op for node in graph]) == (7501, ["Neg"])


def test_a_shared_term_is_one_node(rg):
    term = rg.Input("x")
    for _ in range(100):
        term = rg.Term("Add", term, term)
    assert rg.Graph(term).node_count == 100


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda rg, x: rg.Graph(rg.Term("Relu", x, x)), ValueError, "`Relu` cannot take 2 inputs"),
        (lambda rg, x: rg.Graph(rg.Term("Relu", x, by=1)), ValueError, "no attribute `by`"),
        (lambda rg, x: rg.Graph(rg.Term("Relu", object())), TypeError, "no value for a object"),
        (lambda rg, x: rg.Graph(rg.Term("Relu", 2**64)), OverflowError, "2\\*\\*64"),
        (lambda rg, x: rg.Graph(rg.Term("Relu", [rg.Term("Neg", x)])), TypeError, "not an attribute or an item"),
        (lambda rg, x: rg.Graph(rg.Term("Relu", np.zeros(2, ">f4"))), TypeError, "little-endian"),
        (lambda rg, x: rg.Graph([rg.Tensor("f32", [2], b"123")]), ValueError, "needs 8 bytes"),
        (lambda rg, x: rg.Graph(rg.Constant(256, "u8")), ValueError, "no constant of dtype `u8`"),
        (lambda rg, x: rg.Graph({"y": x}), TypeError, "a term or a list"),
        (lambda rg, x: rg.Graph(rg.Input("y", "float32")), ValueError, "did you mean `f32`"),
        (lambda rg, x: rg.Type(np.float32), TypeError, "a dtype is a name"),
        (lambda rg, x: rg.Type("f32", 3), TypeError, "a shape is a sequence"),
        (lambda rg, x: rg.Graph.read(MLIR.decode()), ValueError, "text as bytes"),
        (lambda rg, x: rg.optimize('{"regraft_graph": 1}'), ValueError, "text as bytes"),
        (lambda rg, x: rg.Graph.read(MLIR).rewrite(), ValueError, "compiler IR, but the rules are for the dialect"),
        (lambda rg, x: rg.Graph([x, rg.Input("x")]), ValueError, "two values are named `x`"),
        (lambda rg, x: rg.Graph(rg.Input("y", "f31")), ValueError, "no dtype `f31`"),
        (lambda rg, x: rg.Graph(x, inputs=[]), ValueError, "not among its `inputs`"),
        (lambda rg, x: rg.Graph(rg.Graph(x).outputs), ValueError, "only in the callback"),
        (lambda rg, x: rg.Graph("model.onnx"), TypeError, "Graph.read"),
        (lambda rg, x: rg.Graph(x).to_bytes("png"), ValueError, "no format `png`"),
        (lambda rg, x: rg.Graph(x).rewrite(trace="t.html"), ValueError, "not for a Graph"),
        (lambda rg, x: copy.copy(rg.Graph(x)), TypeError, "cannot be copied"),
        (lambda rg, x: copy.deepcopy(rg.Graph(x).outputs), TypeError, "cannot be copied"),
        (lambda rg, x: rg.Term("A\0"), ValueError, "NUL"),
        (lambda rg, x: rg.Rules(functions=[lambda: 1]), TypeError, "needs a mapping"),
        (lambda rg, x: rg.Rules(functions={"Big": len}), ValueError, "cannot spell"),
        (lambda rg, x: rg.rule(len), TypeError, "names of operators"),
    ],
)
def test_mistakes(rg, make, error, message):
    with pytest.raises(error, match=message):
        make(rg, rg.Input("x", "f32"))


# Callbacks


def test_what_a_function_is_given(rg):
    seen = []

    def note(*arguments):
        seen.extend((each.kind if isinstance(each, rg.Value) else each) for each in arguments)
        seen[-1] = dict(seen[-1])
        return True

    text = "rule r: $f(x, c, ..rest) if note(x, c, value(c), shape(x), dtype(x), f, none, rest) => x"
    assert rewritten(rg, text, "F(x: f32[N, 2], [1, 2], k=0.5)", functions=[note]).startswith("x")
    assert seen == ["input", "constant", [1, 2], ["N", 2], rg.Type("f32"), "F", None, {"k": 0.5}]


def test_annotations_ask_for_numbers(rg):
    def is_odd(number: int):
        return number % 2 == 1

    def total(tensor: rg.Tensor, start: "float" = 0.0):
        return np.asarray(tensor).sum() + start

    text = "rule r: F(x) if not is_odd(x) => Even\nrule s: G(x) => H(total(x, 1))"
    result = rewritten(rg, text, "T(F(2), F(3), F(2.0), F(y), G([1, 2]), G(y))", functions=[is_odd, total])
    assert result == "T(Even, F(3), F(2.0), F(y), H(4.0), G(y))"


def test_a_function_is_not_asked_about_the_unknown(rg):
    text = "rule r: F(x) if differ(shape(x), [2]) => x"
    assert rewritten(rg, text, "T(F(x), F(y: f32[?]))", functions={"differ": operator.ne}).count("F(") == 2


def test_a_function_builds_nodes(rg):
    def expand(x, times: int):
        for _ in range(times):
            x = rg.Term("Step", x, rg.Constant(1, "u8"))
        return x

    result = rewritten(rg, "rule r: F(x, times=n) => expand(x, n)", "F(x, times=2)", functions=[expand])
    assert result.count("Step(") == result.count("u8") == 2


def test_a_rule_cannot_drop_an_attribute_unseen(rg):
    assert with_rule(rg, lambda node: node.inputs[0], "F(x, k=1)") == "F(x, k=1)"
    assert with_rule(rg, lambda node: node.attrs["k"] and node.inputs[0], "F(x, k=1)") == "x"
    assert with_rule(rg, lambda node: rg.Term("G", *node.inputs, node.attrs, j=2), "F(x, k=1)") == "G(x, k=1, j=2)"
    assert with_rule(rg, lambda node: None) == "F(x)"


def test_a_rule_replaces_several_outputs(rg):
    swapped = with_rule(rg, lambda node: rg.Term("G", *node.inputs).outputs(2)[::-1], "T(F(x).0, F(x).1)")
    assert swapped.startswith("T(G(x).1, G(x)")


def test_declining_shows_in_the_table(rg):
    def shy(node):
        raise rg.Decline("not today")

    result = rg.run(b"F(x)", rules=rg.Rules(text="pass p { shy }", rewrites=[shy]))
    assert result.model == b"F(x)\n" and "not today" in result.table.text


def test_a_dialect(rg):
    add = rg.Operator(
        "arrays", "Plus(a, b) commutative", lambda node: node.inputs[0].type, lambda _, a, b: np.add(a, b)
    )
    rules = rg.Rules(text="use arrays\npass p { fold }\npass wrong { rule r: Plus(x, _) => x }", operators=[add])
    ones = np.ones(2, "f")
    graph = rg.Graph(rg.Term("Plus", rg.Input("x", rg.Type("f32", [2])), rg.Term("Plus", ones, ones)), rules=rules)
    assert graph.rewrite(only="p", verify=True) == 1
    assert (str(graph.outputs[0].type), graph.outputs[0].inputs[1].tensor.tolist()) == ("f32[2]", [2, 2])
    with pytest.raises(rg.Error, match="`r`"):
        graph.rewrite(verify=True)


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt(), SystemExit(3)], ids=repr)
def test_an_exception_reaches_the_caller(rg, tmp_path, error):
    calls = []

    def fail(*arguments):
        calls.append(arguments)
        raise error

    ways = [
        rg.Rules(text="rule r: F(x) if fail() => x", functions=[fail]),
        rg.Rules(text="pass p { fail }", rewrites=[fail]),
        rg.Rules(text="use d", operators=[rg.Operator("d", "F(a)", infer=fail)]),
        rg.Rules(text="use d pass p { fold }", operators=[rg.Operator("d", "F(a)", evaluate=fail)]),
    ]
    for rules in ways:
        for attempt in (
            lambda rules: rg.Graph(rg.Term("F", rg.Term("F", 1)), rules=rules).rewrite(),
            lambda rules: rg.Graph.read(b"F(F(1))", rules=rules).rewrite(),
            lambda rules: rg.optimize(b"F(F(1))", tmp_path / "out.graph", rules=rules),
        ):
            calls.clear()
            with pytest.raises(type(error)) as raised:
                attempt(rules)
            assert raised.value is error and len(calls) == 1
    assert not list(tmp_path.iterdir())


def test_a_graph_goes_on_after_an_exception(rg):
    divisors = iter([1, 0, 1])
    rules = rg.Rules(text="rule r: F(x) if ok(x) => x", functions={"ok": lambda _: 1 / next(divisors) > 0})
    graph = rg.Graph.read(b"T(F(x), F(y))", rules=rules)
    with pytest.raises(ZeroDivisionError):
        graph.rewrite()
    assert (str(graph), graph.rewrite(), str(graph)) == ("T(x, F(y))\n", 1, "T(x, y)\n")


def test_a_signal_is_never_lost(rg):
    """Most arrive while the engine works, so that Python handles them as the next callback starts."""

    def ring(*_):
        raise TimeoutError

    text = "rule r: F(x) if sum(range(3000)) > 0 and always() => F(F(x))"
    rules = rg.Rules(text=text, functions={"always": lambda: True}, max_rewrites=100000)
    earlier = signal.signal(signal.SIGALRM, ring)
    try:
        for _ in range(10):
            graph = rg.Graph.read(b"F(x)", rules=rules)
            with pytest.raises(TimeoutError):
                signal.setitimer(signal.ITIMER_REAL, 0.005)
                graph.rewrite()
        assert signal.getsignal(signal.SIGALRM) is ring
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


def test_run_takes_callbacks_and_a_batch_refuses_them(rg, tmp_path):
    rules = rg.Rules(text="rule r: F(x, n=n) if less(n, 2) => x", functions={"less": operator.lt})
    assert rg.optimize(b"F(F(x, n=1), n=2)", rules=pickle.loads(pickle.dumps(rules))) == b"F(x, n=2)\n"
    (tmp_path / "in.graph").write_text("F(x)")
    with pytest.raises(rg.UsageError, match="cannot send callbacks"):
        rg.run_batch(tmp_path / "in.graph", tmp_path / "out", rules=rules)


# Compiler IR

MLIR = b"""\
"builtin.module"() ({
  "func.func"() <{function_type = (i32, i1, !llvm.ptr, tensor<f32>) -> i32, sym_name = "f"}> ({
  ^bb0(%x: i32, %c: i1, %p: !llvm.ptr, %t: tensor<f32>):
    %n = "arith.constant"() <{value = 8 : index}> : () -> index
    "cf.cond_br"(%c, %x)[^call, ^done] <{operandSegmentSizes = array<i32: 1, 0, 1>}> : (i1, i32) -> ()
  ^call:
    %y = "func.call"(%p, %n, %t) <{callee = @g}> : (!llvm.ptr, index, tensor<f32>) -> i32
    "cf.br"(%y)[^done] : (i32) -> ()
  ^done(%result: i32):
    "func.return"(%result) : (i32) -> ()
  }) : () -> ()
}) : () -> ()
"""
BRANCHES = """use mlir
op cf.br(arguments..., successors=[]) branch
op cf.cond_br(condition, arguments..., successors=[]) branch
"""


def test_blocks_are_walked(rg):
    graph = rg.Graph.read(MLIR, rules=rg.Rules(text=BRANCHES))
    (module,) = graph
    ((function,),) = module.attrs["regions"]
    (body,) = function.attrs["regions"]
    entry, call, done = body.blocks
    assert (graph.blocks, call.name, [*entry, *call, *done]) == ((), "call", list(body))
    assert [node.op or node.value for node in body] == [8, "cf.cond_br", "func.call", "cf.br", "func.return"]
    assert list(entry)[-1].attrs["successors"] == [call, done]
    (result,) = done.arguments
    assert (result.kind, result.name, result.op, result.users) == ("argument", "result", None, tuple(done))
    assert [str(value.type) for value in body.inputs] == ["i32[]", "i1[]", "!llvm.ptr", "tensor<f32>"]
    assert (body.inputs[3].type.dtype, next(iter(entry)).tensor.tolist()) == ("f32", [8])
    callee = next(iter(call)).attrs["callee"]
    assert (callee, type(callee)) == ("@g", rg.Opaque)
    assert graph.to_bytes() == MLIR


def test_rules_in_python_rewrite_mlir(rg):
    @rg.rule("cf.cond_br")
    def always(node):
        return rg.Term("cf.br", successors=node.attrs["successors"][:1])

    @rg.rule("func.call")
    def redirect(node):
        if node.attrs["callee"] == "@g":
            cast = rg.Term("my.cast", node.inputs[0], to=rg.Opaque("!my.ref"))
            same = rg.Term("my.copy", node.inputs[2], to=node.inputs[2].type)
            return rg.Term("func.call", cast, same, node.attrs, callee=rg.Opaque("@h"))

    text = "op my.cast(a, to=none) op my.copy(a, to=none) pipeline default { always redirect simplify_blocks }"
    made = rg.optimize(MLIR, rules=rg.Rules(text=BRANCHES + text, rewrites=[always, redirect])).decode()
    assert "<{callee = @h}> : (!my.ref, tensor<f32>) -> i32" in made and "cf." not in made


def test_a_block_is_no_input_and_no_result(rg):
    for wrong in (lambda block: block, lambda block: rg.Term("cf.br", block), lambda block: rg.Term("cf.br", to=block)):
        mine = rg.rule("cf.br")(lambda node, wrong=wrong: wrong(node.attrs["successors"][0]))
        rules = rg.Rules(text="use mlir pass p { mine }", rewrites={"mine": mine})
        assert rg.optimize(MLIR, rules=rules) == MLIR


def test_compiler_ir_is_built(rg, tmp_path):
    buffer = rg.Term("my.alloc", size=4).declare("buffer", rg.Opaque("!my.ref"))
    graph = rg.Graph([], effects=[rg.Term("my.free", buffer)], rules=rg.Rules(text="use mlir pass p { dce }"))
    graph.rewrite()
    again = rg.Graph.read(graph.save(tmp_path / "made.mlir"), rules=rg.Rules(text=""))
    assert [(node.op, node.type.spelling) for node in again] == [("my.alloc", "!my.ref"), ("my.free", None)]


def test_runs_and_batches_take_mlir(rg, tmp_path):
    rules = rg.Rules(text="use mlir")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.mlir").write_bytes(MLIR)
    assert rg.run(tmp_path / "in/a.mlir", rules=rules).model == rg.optimize(MLIR, rules=rules, to="mlir") == MLIR
    assert rg.run_batch(tmp_path / "in", tmp_path / "out", rules=rules, to="mlir").written == 1
    assert (tmp_path / "out/a.mlir").read_bytes() == MLIR
    assert b'"cf.cond_br"' in rg.optimize(rg.optimize(MLIR, rules=rules, to="graph"), rules=rules, to="mlir")


# Lifetimes


def test_a_value_ends_with_its_callback(rg):
    kept = []
    with_rule(rg, lambda node: kept.extend([node, node.attrs]))
    for use in (lambda: kept[0].op, lambda: kept[0].type, lambda: dict(kept[1])):
        with pytest.raises(rg.UsageError, match="has returned"):
            use()
    with pytest.raises(rg.UsageError, match="only in the callback"):
        with_rule(rg, lambda node: kept[0])
    assert repr(kept[0]) == "<Value that is gone>"


def test_a_value_keeps_its_graph_until_that_is_rewritten(rg):
    value = rg.Graph.read(b"F(x)", rules=rg.Rules(text=NEG_NEG)).outputs[0]
    gc.collect()
    assert value.inputs[0].name == "x"
    graph = rg.Graph.read(b"Neg(Neg(x))", rules=rg.Rules(text=NEG_NEG))
    nodes = iter(graph)
    value = next(nodes)
    graph.rewrite()
    for use in (lambda: value.op, lambda: next(nodes)):
        with pytest.raises(rg.UsageError, match="has been rewritten"):
            use()


def test_a_finaliser_finds_its_graph_gone(rg):
    errors = []

    class Holder:
        def __del__(self):
            for use in (lambda: self.value.op, lambda: self.graph.node_count, lambda: str(self.graph)):
                with pytest.raises(Exception, match="freed") as raised:
                    use()
                errors.append(raised.type)

    holder = Holder()
    holder.graph, holder.cycle = rg.Graph(rg.Input("x")), holder
    holder.value = holder.graph.outputs[0]
    del holder
    gc.collect()
    assert len(errors) == 3


def test_callbacks_live_as_long_as_their_graphs(rg):
    class Compiler:
        def allows(self):
            return True

    compiler = Compiler()
    graph = rg.Graph.read(b"F(x)", rules=rg.Rules(text="rule r: F(x) if allows() => x", functions=[compiler.allows]))
    compiler.graph, watch = graph, weakref.ref(compiler)
    del compiler
    gc.collect()
    assert graph.rewrite() == 1
    del graph
    gc.collect()
    assert watch() is None


def test_a_callback_can_use_other_graphs_but_not_its_own(rg):
    rules = rg.Rules(text="rule r: F(x) if probe() => x", functions={"probe": lambda: uses.pop()()})
    graph = rg.Graph.read(b"F(x)", rules=rules)
    uses = [graph.rewrite, lambda: graph.outputs, lambda: str(graph)]
    while uses:
        with pytest.raises(rg.UsageError, match="only through the values"):
            graph.rewrite()
    assert with_rule(rg, lambda node: rg.Term(with_rule(rg, lambda _: rg.Term("Inner")))) == "Inner"


def test_threads_share_rules_and_keep_their_exceptions(rg):
    meeting = threading.Barrier(4, timeout=60)

    def check(n: int):
        meeting.wait()
        return 1 / (n % 2) > 0

    rules = rg.Rules(text="rule r: F(n) if check(n) => n", functions=[check])
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(rg.Graph(rg.Term("F", n), rules=rules).rewrite) for n in range(4)]
    assert [type(future.exception() or future.result()) for future in futures] == [ZeroDivisionError, int] * 2


# The examples


def test_the_example_for_ast(rg, root):
    simplify = runpy.run_path(str(root / "examples/python_ast.py"))["simplify"]
    assert simplify("(x * 1 + 0) * (2 + 6) - --y % 16") == "(x << 3) - (y & 15)"
    assert simplify("f(x) // 4 + 2**62 * 3037000500 * 1") == "(f(x) >> 2) + 2 ** 62 * 3037000500"
    assert simplify("9000000000 * 9000000000") == "9000000000 * 9000000000"
    chance = random.Random(1)

    def expression(depth):
        if not depth:
            return chance.choice(["x", "y", "0", "1", "2", "3", "8"])
        left, sign = expression(depth - 1), chance.choice(["+", "-", "*", "//", "%"])
        right = chance.choice("1348") if sign in ("//", "%") else expression(chance.randrange(depth))
        return f"{'-' * chance.randrange(3)}({left} {sign} {right})"

    for source in (expression(4) for _ in range(100)):
        assert eval(simplify(source), {"x": -37, "y": 11}) == eval(source, {"x": -37, "y": 11}), source


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="torch is not installed")
def test_the_example_for_fx(rg, root):
    code = subprocess.run([sys.executable, root / "examples/fx_graph.py"], check=True, capture_output=True, text=True)
    counts = {call: code.stdout.count(call) for call in ("silu(", "relu(", "linear(", "neg", "sigmoid", "dropout")}
    assert counts == {"silu(": 1, "relu(": 1, "linear(": 1, "neg": 0, "sigmoid": 0, "dropout": 0}
