"""Each kind of input at a usual size and at ten times that: how CPU time and memory grow.

What a run costs at a hundredth of the size is taken off both. Twenty-fold leaves room for caches and for sorting;
quadratic work grows a hundredfold.
"""

from collections.abc import Callable, Iterator

from bench.measure import Case, Failure, Run, Setup, in_turns, limited, run

MAX_GROWTH = 20
MAX_SECONDS = 20
MIN_SECONDS, MIN_MEGABYTES = 0.01, 1.0  # a smaller cost is mostly noise, and counts as this

Files = dict[str, str]
Maker = Callable[[int], Files]
KINDS: dict[str, tuple[int, Maker, list[str]]] = {}


def kind(size: int, *flags: str) -> Callable[[Maker], Maker]:
    """The function gives `in.graph`, or `in.onnx` as graph text, and `my.rules` unless it is for `-r onnx`.

    Rules alone are checked.
    """

    def register(make: Maker) -> Maker:
        KINDS[make.__name__] = size, make, list(flags)
        return make

    return register


def each(template: str, count: int, separator: str = "\n") -> str:
    return separator.join(template.format(i=i, j=i + 1) for i in range(count))


def graph(body: str, results: str, inputs: str = "v0") -> str:
    return f"graph g({inputs}) {{\n{body}\nreturn {results}\n}}\n"


def model(body: str, results: str, inputs: str = "v0: f32[2, 4]") -> Files:
    return {"in.onnx": "use onnx 18\n" + graph(body, results, inputs)}


def ruled(rules: str, body: str, results: str, inputs: str = "v0") -> Files:
    return {"my.rules": rules, "in.graph": graph(body, results, inputs)}


def readers(term: str, count: int) -> tuple[str, str]:
    return each(f"r{{i}} = {term}", count), each("r{i}", count, ", ")


# Nodes


@kind(5000)
def nodes(n: int) -> Files:
    return model(each("v{j} = Sin(Neg(Neg(Add(v{i}, {j}.0))))", n), f"v{n}")


@kind(5000)
def nodes_that_fold(n: int) -> Files:
    return model("c0 = [1.0]\n" + each("c{j} = Sin(c{i})", n), f"Add(v0, c{n})")


@kind(5000)
def nodes_in_a_sum(n: int) -> Files:
    return model(each("v{j} = Add(v{i}, Mul(v0, {j}.5))", n), f"v{n}")


@kind(5000)
def nodes_that_are_impure(n: int) -> Files:
    return model(each("v{j} = Neg(Neg(RandomUniformLike(v{i})))", n), f"v{n}")


@kind(20000)
def nodes_under_normal(n: int) -> Files:
    rules = "rule a: F(x) => G(x) if normal(x) != Zero"
    return ruled(rules, each("v{j} = F(v{i})", n), f"v{n}")


@kind(20000)
def nodes_in_a_chain(n: int) -> Files:
    rules = "op Add(a, b) commutative associative\nrule a: chain(Add, [0, r...]) => chain(Add, r)"
    return ruled(rules, each("v{j} = Add(v{i}, v0)", n), f"Add(v{n}, 0)")


@kind(20000)
def nodes_in_a_chain_that_fails(n: int) -> Files:
    rules = "op Add(a, b) commutative associative\nrule a: chain(Add, [Neg(x), r...]) => Sub(chain(Add, r), x)"
    return ruled(rules, each("v{j} = Add(v{i}, v0)", n), f"v{n}")


@kind(5000)
def inputs_and_outputs(n: int) -> Files:
    return model(*readers("Neg(Neg(x{i}))", n), each("x{i}: f32[N{i}]", n, ", "))


@kind(2000)
def attributes_of_one_node(n: int) -> Files:
    return model("", f"com.acme::F(v0, {each('a{i}={i}', n, ', ')})")


@kind(2000)
def operators(n: int) -> Files:
    return model(each("v{j} = d{i}::F{i}(v{i})", n), f"v{n}")


# Terms on the worklist, where a `where` keeps them


def on_worklist(rules: str, body: str, results: str) -> Files:
    return ruled(f"op Print(x) effect\npass p(where=true) {{\n{rules}\n}}", body, results)


@kind(20000)
def terms_that_grow_in_place(n: int) -> Files:
    return on_worklist("rule a: Loop(x, const n) => Loop(A(B(x)), n - 1) if n > 0", "", f"Loop(Zero, {n})")


@kind(20000)
def terms_that_shrink_in_place(n: int) -> Files:
    return on_worklist("rule a: Loop(A(B(x))) => Loop(x)", each("v{j} = A(B(v{i}))", n), f"Loop(v{n})")


@kind(20000)
def terms_that_differ_far_down(n: int) -> Files:
    rules = "rule a: Go(x, y, const n) => Go(S(x), S(y), n - 1) if n > 0 and S(x) != S(y)"
    return on_worklist(rules, "", f"Go(A, B, {n})")


@kind(20000)
def terms_in_a_deep_recursion(n: int) -> Files:
    rules = "rule a: Map(Cons(x, rest)) => Cons(Map(rest), F(x))\nrule b: F(const x) => x + 1"
    return on_worklist(rules, each("v{j} = Cons({i}, v{i})", n), f"Map(v{n})")


@kind(20000)
def terms_below_many_readers(n: int) -> Files:
    rules = (
        "rule a: Down(const n) => Down(Less(n)) if n > 0\nrule b: Less(const n) => n - 1\nrule c: R(Down(0), x) => x"
    )
    return on_worklist(rules, f"c = Down({n})\n" + each("v{j} = R(c, v{i})", n), f"v{n}")


@kind(20000, "--walk", "backward")
def terms_below_many_readers_backward(n: int) -> Files:
    rules = "rule a: Down(const n) => Down(n - 1) if n > 0\nrule b: R(Down(0), x) => x"
    return on_worklist(rules, f"c = Down({n})\n" + each("v{j} = R(c, v{i})", n), f"v{n}")


@kind(5000, "--trace", "trace.jsonl")
def terms_below_many_readers_in_a_trace(n: int) -> Files:
    return terms_below_many_readers(n)


@kind(2000, "--order", "rule-first")
def terms_that_wait_for_one_rewrite(n: int) -> Files:
    rules = "rule a: Down(x, const n) => Down(x, n - 1) if n > 0 and (x is Go or x is Down(_, 0))\nrule b: Start => Go"
    return on_worklist(rules, "c = Down(Start, 1)\n" + each("v{j} = R(Down(c, 40), v{i})", n), f"v{n}")


@kind(20000)
def terms_between_effects(n: int) -> Files:
    return on_worklist("rule a: Print(Id(x)) => Print(x)", each("v{j} = Print(Id(v{i}))", n), f"v{n}")


# Models as exporters write them

LAYER = """
n{i} = LayerNormalization(v{i}, tensor(f32[8], {j}.5))  s{i} = Shape(n{i})
b{i} = Unsqueeze(Gather(s{i}, 0), [0])  t{i} = Unsqueeze(Gather(s{i}, 1), [0])
heads{i} = Concat(b{i}, t{i}, [2, 4], axis=0)
q{i} = Transpose(Reshape(MatMul(n{i}, tensor(f32[8, 8], {j}.1)), heads{i}), perm=[0, 2, 1, 3])
k{i} = Transpose(Reshape(MatMul(n{i}, tensor(f32[8, 8], {j}.2)), heads{i}), perm=[0, 2, 1, 3])
%s
p{i} = Softmax(Add(Mul(MatMul(q{i}, Transpose(all{i}, perm=[0, 1, 3, 2])), 0.5), mask))
o{i} = Reshape(Transpose(MatMul(p{i}, all{i}), perm=[0, 2, 1, 3]), Concat(b{i}, t{i}, [8], axis=0))
v{j} = Add(v{i}, Relu(Add(MatMul(o{i}, tensor(f32[8, 8], {j}.3)), tensor(f32[8], {j}.4))))
"""


@kind(200)
def transformer(n: int) -> Files:
    return model(each(LAYER % "all{i} = Identity(k{i})", n), f"v{n}", "v0: f32[B, T, 8], mask: f32[B, 1, 1, T]")


@kind(200, "--pipeline", "compact")
def transformer_made_compact(n: int) -> Files:
    return transformer(n)


@kind(200, "--trust-shapes")
def transformer_with_caches(n: int) -> Files:
    inputs = "v0: f32[B, T, 8], mask: f32[B, 1, 1, L], " + each("past{i}: f32[B, 2, P, 4]", n, ", ")
    layer = LAYER % "all{i} = Concat(past{i}, k{i}, axis=2)  m{i} = Gather(Shape(all{i}), 2)"
    return model(each(layer, n), f"v{n}, " + each("all{i}, m{i}", n, ", "), inputs)


@kind(2000)
def sizes_of_inputs(n: int) -> Files:
    return model(*readers("Shape(Relu(x{i}))", n), each("x{i}: f32[N{i}, 4]", n, ", "))


@kind(2000)
def sizes_that_no_input_has(n: int) -> Files:
    body = each("v{j} = Concat(v{i}, v0, axis=0)  s{i} = Unsqueeze(Size(v{j}), [0])", n)
    return model(body, f"Concat({each('s{i}', n, ', ')}, axis=0)", "v0: f32[N, 4]")


@kind(2000)
def sizes_that_pair_up(n: int) -> Files:
    body, names = readers("Unsqueeze(Div(Gather(s, {i}), 2), [0])", n)
    return model(body, f"Concat({names}, axis=0)", f"s: i64[{n}]")


@kind(2000)
def sizes_that_make_up_inputs(n: int) -> Files:
    body = each("r{i} = Shape(x{i}, end=1)  c{i} = Shape(x{i}, start=1)", n)
    return model(body, f"Concat({each('r{i}, c{i}', n, ', ')}, axis=0)", each("x{i}: f32[N{i}, M{i}]", n, ", "))


@kind(2000)
def twin_towers(n: int) -> Files:
    line = "a{j} = Sin(a{i})  b{j} = Sin(b{i})  r{i} = Div(Mul(a{j}, Sigmoid(b{j})), Max(a{j}, b{j}))"
    return model(each(line, n), each("r{i}", n, ", "), "a0: f32[2], b0: f32[2]")


@kind(2000)
def chain_of_layouts(n: int) -> Files:
    return model(each("v{j} = Transpose(Cast(Reshape(Relu(v{i}), [4, 2]), to=f32))", n), f"v{n}")


@kind(2000)
def chain_between_transposes(n: int) -> Files:
    return model("t0 = Transpose(v0)\n" + each("t{j} = Tanh(Add(t{i}, Transpose(v0)))", n), f"Transpose(t{n})")


@kind(2000)
def chain_of_concats(n: int) -> Files:
    return model(each("v{j} = Concat(v{i}, Mul(v0, {j}.5), axis=0)", n), f"v{n}")


@kind(2000)
def chain_of_appends(n: int) -> Files:
    body = "s0 = SequenceEmpty()\n" + each("v{j} = Sin(v{i})  s{j} = SequenceInsert(s{i}, v{j})", n)
    return model(body, f"ConcatFromSequence(s{n}, axis=0)")


@kind(2000)
def chain_of_appends_that_are_read(n: int) -> Files:
    line = "s{j} = SequenceInsert(s{i}, v{i})  v{j} = Sin(SequenceAt(s{j}, -1))"
    return model("s0 = SequenceEmpty()\n" + each(line, n), f"ConcatFromSequence(s{n}, axis=0)")


@kind(2000)
def chain_of_prepends(n: int) -> Files:
    body = "s0 = SequenceEmpty()\n" + each("v{j} = Sin(v{i})  s{j} = SequenceInsert(s{i}, v{j}, 0)", n)
    return model(body, f"ConcatFromSequence(s{n}, axis=0)")


# Rules


@kind(2000)
def rules(n: int) -> Files:
    return ruled(each("rule r{i}: F{i}(G(x)) => H(x)", n), each("v{j} = F{i}(G(v{i}))", n), f"v{n}")


@kind(2000, "--order", "rule-first", "--status")
def rules_one_by_one(n: int) -> Files:
    return rules(n)


@kind(2000)
def rules_for_one_operator(n: int) -> Files:
    return ruled(each("rule r{i}: F(x, {i}) => G(x)", n), each("v{j} = F(v{i}, {i})", n), f"v{n}")


@kind(2000)
def rules_with_functions(n: int) -> Files:
    return ruled(each("fn fun{i}(a) = a + {i}\nrule r{i}: F{i}(x) => G(x, fun{i}(1))", n), "", "F0(v0)")


@kind(2000)
def rules_that_are_checked(n: int) -> Files:
    return {"my.rules": each("rule r{i}: F(G{i}(x), y) => H{i}(x, y)\nrule s{i}: K(x, {i}) => G{i}(x)", n)}


@kind(5000)
def rules_with_many_variables(n: int) -> Files:
    rule = f"rule a: F({each('x{i}', n, ', ')}) => G({each('H(x{i}, {i})', n, ', ')})"
    return ruled(rule, "", f"F({each('v0', n, ', ')})")


@kind(1000)
def passes(n: int) -> Files:
    return ruled(each("pass p{i} {{ rule r{i}: F{i}(x) => F{j}(x) }}", n), "", "F0(v0)")


# Operands of one node


@kind(10000)
def operands(n: int) -> Files:
    body, names = readers("Add(v0, {j}.0)", n)
    return model(body, f"Concat({names}, axis=0)")


@kind(10000)
def operands_of_a_sum(n: int) -> Files:
    return model("", f"Sum({each('x{i}', n, ', ')})", each("x{i}: f32[2]", n, ", "))


@kind(2000)
def operands_that_are_concats(n: int) -> Files:
    body, names = readers("Concat(v0, Add(v0, {j}.0), axis=0)", n)
    return model(body, f"Concat({names}, axis=0)")


@kind(2000)
def operands_that_are_rewritten(n: int) -> Files:
    body, names = readers("Neg(Neg(x{i}))", n)
    return model(body, f"Concat({names}, axis=0)", each("x{i}: f32[2]", n, ", "))


def wide(n: int, node: str, part: str) -> Files:
    """One node, with %s for its operands, each made from a value of its own."""
    body = each("v{j} = Sin(v{i})  r{i} = " + part, n)
    return model(body, node % each("r{i}", n, ", "), "v0: f32[4, 4], s: i64[2]")


@kind(2000)
def operands_that_are_transposes(n: int) -> Files:
    return wide(n, "Concat(%s, v0, axis=0)", "Transpose(v{j})")


@kind(2000)
def operands_of_a_sum_of_transposes(n: int) -> Files:
    return wide(n, "Sum(%s, v0)", "Transpose(v{j})")


@kind(2000)
def operands_of_a_sum_of_expands(n: int) -> Files:
    return wide(n, "Sum(%s)", "Expand(v{j}, [2, 4, 4])")


@kind(2000)
def operands_of_a_sum_of_reshapes(n: int) -> Files:
    return wide(n, "Reshape(Sum(%s), [4, 4])", "Reshape(v{j}, [2, 2, 4])")


@kind(2000)
def operands_that_become_constants(n: int) -> Files:
    return wide(n, "Concat(%s, s, axis=0)", "Shape(v{j})")


@kind(2000)
def operands_that_are_slices(n: int) -> Files:
    body, names = readers("Slice(v0, [{i}], [{j}], [0])", n)
    return model(body, f"Concat({names}, axis=0)", f"v0: f32[{n + 1}]")


@kind(2000)
def operands_that_were_split(n: int) -> Files:
    body = each("v{j} = Sin(v{i})  a{i}, b{i} = Split(v{j}, [1, 1])", n)
    return model(body, f"Concat({each('a{i}, b{i}', n, ', ')}, axis=0)")


def taken_apart(n: int, node: str, reader: str) -> Files:
    body = each("v{j} = Sin(v{i})", n) + "\nall = " + node % each("v{j}", n, ", ")
    lines, names = readers(f"Cos({reader})", n)
    return model(f"{body}\n{lines}", names, "v0: f32[1, 4]")


@kind(2000)
def operands_that_are_gathered(n: int) -> Files:
    return taken_apart(n, "Concat(%s, axis=0)", "Gather(all, {i})")


@kind(2000)
def operands_that_are_sliced(n: int) -> Files:
    return taken_apart(n, "Concat(%s, axis=0)", "Slice(all, [{i}], [{j}], [0])")


@kind(2000)
def operands_of_a_sequence(n: int) -> Files:
    return taken_apart(n, "SequenceConstruct(%s)", "SequenceAt(all, {i})")


@kind(2000)
def operands_of_a_node_with_many_readers(n: int) -> Files:
    return taken_apart(n, "Sum(%s)", "Reshape(Add(all, {i}.5), [4])")


@kind(2000)
def outputs_of_a_sequence(n: int) -> Files:
    body, names = readers("Sin(SequenceAt(all, {i}))", n)
    return model(f"all = SplitToSequence(v0, tensor(i64[{n}], 1))\n{body}", names, f"v0: f32[{n}]")


@kind(2000)
def outputs_that_are_scaled(n: int) -> Files:
    body, names = readers("Mul(Reshape(s{i}, [2, 2]), {j}.5)  t{i} = Shape(s{i})", n)
    split = f"{each('s{i}', n, ', ')} = Split(v0, num_outputs={n})"
    return model(f"{split}\n{body}", f"{names}, {each('t{i}', n, ', ')}", f"v0: f32[{n}, 4]")


@kind(2000)
def outputs_of_one_node(n: int) -> Files:
    body, names = readers("Sin(s{i})", n)
    return model(f"{each('s{i}', n, ', ')} = Split(v0, num_outputs={n})\n{body}", names, f"v0: f32[{n}]")


# Readers of one value


@kind(10000)
def readers_of_a_value(n: int) -> Files:
    return model(*readers("Mul(v0, {j}.5)", n))


@kind(10000)
def readers_that_are_equal(n: int) -> Files:
    return model(*readers("Add(Sin(v0), {j}.5)", n))


@kind(10000)
def readers_of_a_constant(n: int) -> Files:
    return model("c = [0.0, 0.0, 0.0, 0.0]\n" + each("v{j} = Sin(Add(v{i}, c))", n), f"v{n}")


@kind(2000)
def readers_that_are_slices(n: int) -> Files:
    return model(*readers("Slice(v0, [{i}], [{j}], [0])", n), f"v0: f32[{n + 1}]")


@kind(2000)
def readers_that_are_products(n: int) -> Files:
    return model(*readers("MatMul(v0, tensor(f32[4, 1], {j}))", n))


@kind(2000)
def readers_that_are_gathers(n: int) -> Files:
    return model(*readers("Gather(v0, {i})", n), f"v0: f32[{n + 1}, 2]")


@kind(2000)
def readers_of_a_transpose(n: int) -> Files:
    body, names = readers("Transpose(Mul(t, {j}.5))", n)
    return model(f"t = Transpose(v0)\n{body}", names)


@kind(2000)
def readers_of_an_expand(n: int) -> Files:
    body, names = readers("Add(e, x{i})", n)
    return model(f"e = Neg(Expand(v0, [3, 2, 4]))\n{body}", names, "v0: f32[2, 4], " + each("x{i}: f32[4]", n, ", "))


@kind(2000)
def readers_of_a_weight(n: int) -> Files:
    return model("w = tensor(f32[4, 4], 0.5)\n" + each("v{j} = Tanh(Mul(MatMul(v{i}, w), {j}.5))", n), f"v{n}")


@kind(5000)
def readers_above_a_value_that_comes_and_goes(n: int) -> Files:
    rules = "rule a: F(x) => Use(inputs(x)[0])\nrule b: Use(x) => Done if uses(x) > 0\nrule c: A(B(C(x))) => x"
    body = "c = Crowded(Below(v0))\n" + each("r{i} = Reader(c, {i})  k{i} = Keep(F(c), {i})", n)
    return ruled("pass p(walk=backward) {" + rules + "}", body, each("r{i}, k{i}", n, ", "))


@kind(10000)
def readers_without_a_second_root(n: int) -> Files:
    return ruled("rule a: F(x, a), G(x, b) => H(a), H(b)", *readers("F(v0, {i})", n))


@kind(10000)
def readers_that_pair_up(n: int) -> Files:
    return ruled("rule a: F(x, a), F(x, b) => H(a), H(b)", *readers("F(v0, {i})", n))


@kind(10000)
def readers_as_siblings(n: int) -> Files:
    return ruled("rule a: (ss @ F(x, const cs))... => cs...", *readers("F(v0, {i})", n))


@kind(10000)
def readers_as_siblings_that_fail(n: int) -> Files:
    return ruled("rule a: (ss @ F(x, const cs))... => cs... if len(cs) == 2", *readers("F(v0, {i})", n))


# Nested graphs, functions and files


@kind(1000)
def nested_graphs(n: int) -> Files:
    branch = "graph b() {{ return Neg(Neg(%s(v{i}))) }}"
    line = f"v{{j}} = If(c, then_branch={branch % 'Sin'}, else_branch={branch % 'Cos'})"
    return model(each(line, n), f"v{n}", "v0: f32[2], c: bool[]")


@kind(1000)
def nested_graphs_that_go(n: int) -> Files:
    line = "v{j} = If(true, then_branch=graph a() {{ return Sin(v{i}) }}, else_branch=graph b() {{ return Cos(v{i}) }})"
    return model(each(line, n), f"v{n}")


@kind(2000)
def nested_graph_with_captures(n: int) -> Files:
    body, names = readers("Neg(Neg(x{i}))", n)
    branches = f"then_branch=graph a() {{ return Sum({names}) }}, else_branch=graph b() {{ return Sin(x0) }}"
    return model(body, f"If(c, {branches})", "c: bool[], " + each("x{i}: f32[2]", n, ", "))


@kind(19)
def nested_graphs_in_depth(n: int) -> Files:
    term = "Neg(v0)"
    for _ in range(n):
        term = f"Sin(If(c, then_branch=graph a() {{ return {term} }}, else_branch=graph b() {{ return Cos(v0) }}))"
    return model("", term, "v0: f32[2], c: bool[]")


@kind(500)
def nested_loops(n: int) -> Files:
    body = "graph b(i: i64[], go: bool[], x: f32[N]) {{ return go, Reshape(Sin(x), Shape(v{i})) }}"
    return model(each(f"v{{j}} = Loop(trips, none, v{{i}}, body={body})", n), f"v{n}", "v0: f32[N], trips: i64[]")


@kind(2000)
def nested_graph_with_outputs(n: int) -> Files:
    body = each("a{j} = Sin(a{i})  s{i} = Shape(a{j})", n)
    taken = f"graph yes() {{ a0 = Cos(v0)\n{body}\nreturn {each('s{i}', n, ', ')} }}"
    other = f"graph no() {{ return {each('[{i}, 4]', n, ', ')} }}"
    names = each("r{i}", n, ", ")
    return model(f"{names} = If(c, then_branch={taken}, else_branch={other})", names, "v0: f32[2, 4], c: bool[]")


@kind(500)
def files(n: int) -> Files:
    return {f"zoo/{i}.graph": "use onnx\n" + graph("", f"Add(Neg(Neg(v0)), {i}.5)", "v0: f32[2]") for i in range(n)}


@kind(200)
def files_of_rules(n: int) -> Files:
    parts = {f"part{i}.rules": f"rule r{i}: F{i}(x) => x" for i in range(n)}
    return parts | ruled(each('import "part{i}.rules"', n) + "\nrule a: G(x) => x", "", "G(v0)")


def case_for(setup: Setup, name: str, size: int) -> Case:
    _, make, flags = KINDS[name]
    folder, texts = setup.empty_folder("in"), make(size)
    for file, text in texts.items():
        path = folder / file
        path.parent.mkdir(exist_ok=True)
        if file == "in.onnx":
            setup.run("show", "-", "-o", path, stdin=text)
        else:
            path.write_text(text)
    if list(texts) == ["my.rules"]:
        return Case(name, ["check", folder / "my.rules"])
    source = folder / next((file for file in texts if file.startswith("in.")), "zoo")
    rule_set = folder / "my.rules" if "my.rules" in texts else "onnx"
    return Case(name, ["run", "-r", rule_set, source, "-o", f"out{source.suffix}", *flags])


def sizes(setup: Setup, divisor: int) -> dict[str, int]:
    return {name: max(KINDS[name][0] // setup.size(divisor, 100), 2) for name in setup.chosen(KINDS)}


def cases(setup: Setup) -> Iterator[Case]:
    for name, size in sizes(setup, 4).items():
        yield case_for(setup, name, size)


def cost(setup: Setup, name: str, size: int) -> Run:
    command = [*limited(MAX_SECONDS), setup.regraft, *case_for(setup, name, size).arguments]
    [best] = in_turns([lambda: run(*command, folder=setup.empty_folder(), memory=True)], setup.size(3, 1))
    return best


def tenfold(setup: Setup) -> None:
    report = setup.report
    report.table("Growth", "Kind", "Size", "CPU, s", "At 10x", "Growth", "MB", "At 10x", "Growth")
    for name, size in sizes(setup, 1).items():
        try:
            base, usual, large = (cost(setup, name, n) for n in (size // 100 + 2, size, 10 * size))
        except Failure as failure:
            report.faults.append(f"{name} fails, or takes over {MAX_SECONDS} s: {failure}")
            continue
        time = max(large.cpu - base.cpu, 0.0) / max(usual.cpu - base.cpu, MIN_SECONDS)
        memory = max(large.megabytes - base.megabytes, 0.0) / max(usual.megabytes - base.megabytes, MIN_MEGABYTES)
        report.row(name, size, usual.cpu, large.cpu, time, usual.megabytes, large.megabytes, memory)
        report.check(max(time, memory) <= MAX_GROWTH, f"{name} grows more than {MAX_GROWTH}-fold")
