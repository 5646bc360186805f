"""`--order saturate` as a user meets it: limits, messages, and the tools that explain a run."""

import json
import re
from functools import reduce
from pathlib import Path

import pytest

SUMS = "rule commutes: Add(a, b) => Add(b, a)\nrule associates: Add(Add(a, b), c) => Add(a, Add(b, c))\n"
ENDLESS = "rule tidy: Neg(Neg(x)) => x\nrule turns: F(a, b) => F(b, a)\nrule swells: F(a, b) => F(G(a), H(b))\n"


def chain(count):
    return reduce(lambda left, i: f"Add({left}, x{i})", range(1, count), "x0")


@pytest.fixture
def run(regraft, tmp_path):
    def run(rules, term, *flags, command="run", code=0):
        (tmp_path / "my.rules").write_text(rules)
        (tmp_path / "in.graph").write_text(term)
        words = [command, "-r", "my.rules", "in.graph", "--order", "saturate", *flags]
        done = regraft(*words, *(["--report", "report.json"] * (command == "run")), code=code, cwd=tmp_path)
        if command == "run" and not code:
            done.totals = json.loads((tmp_path / "report.json").read_text())["files"][0]["saturation"]
        return done

    return run


def test_the_language_works_on_classes(regraft):
    done = regraft("test", Path(__file__).with_name("language.rules"))
    assert re.fullmatch(r"\d\d passed, 0 failed\n", done.stdout + done.stderr)


def test_the_greedy_order_misses_the_goals_of_the_example(regraft, root, tmp_path):
    rules = root / "rules/examples/algebra.rules"
    goals = re.findall(r'test "[^"]+"[^:]*:\s+(.*?)\s+=> (?!unchanged)(.*)', rules.read_text())
    (tmp_path / "in.graph").write_text("\n".join(term for term, _ in goals))
    results = regraft("run", "-r", rules, "--pipeline", "shrink", tmp_path / "in.graph").stdout.splitlines()
    sizes = [
        [len(re.findall(r"\w+", term)) for term in (got, goal)] for got, (_, goal) in zip(results, goals, strict=True)
    ]
    assert sum(got > goal for got, goal in sizes) == len(goals) >= 15


def test_all_sums_of_seven_leaves(run):
    done = run(SUMS, chain(7), "--max-rewrites", 1)
    wanted = {"e_nodes": 3**7 - 2**8 + 1 + 7, "e_classes": 2**7 - 1, "saturated": True, "limit": None}
    assert done.totals.items() >= wanted.items()
    assert done.stdout == chain(7) + "\n"


@pytest.mark.parametrize(
    ("flags", "limit", "words"),
    [
        (["--max-nodes", 50], "max-nodes", "stopped at the limit of 50 e-nodes"),
        (["--max-rounds", 2], "max-rounds", "stopped at the limit of 2 rounds"),
        (["--max-nodes", 0, "--max-rounds", 0, "--max-seconds", 0.02], "max-seconds", "limit of 0.02 seconds"),
    ],
)
def test_at_a_limit_the_best_graph_so_far_is_written(run, tmp_path, flags, limit, words):
    done = run(ENDLESS, "F(Neg(Neg(x)), y)", "-o", "out.graph", *flags)
    assert (tmp_path / "out.graph").read_text() == "F(x, y)\n"
    assert (done.totals["saturated"], done.totals["limit"]) == (False, limit)
    assert words in done.stderr


@pytest.mark.parametrize("limit", [30, 31, 200])
def test_the_limit_holds_inside_a_round(run, limit):
    assert limit - 2 <= run(SUMS, chain(12), "--max-nodes", limit).totals["e_nodes"] <= limit


def test_back_off_does_not_hide_saturation(run):
    done = run(SUMS, chain(6), "--max-nodes", 1500, "--status")
    assert "associates was held back" in done.stderr
    assert (done.totals["e_nodes"], done.totals["saturated"]) == (608, True)
    assert run(SUMS, chain(6), "--max-nodes", 1500, "--max-rounds", done.totals["iterations"]).totals == done.totals


def test_many_small_rounds(run):
    rules = "rule down: Count(S(n), x) => Count(n, Wrap(x))\nrule done: Count(Z, x) => x\n"
    rules += "rule bare: Wrap(Leaf(x)) => Leaf(x)"
    done = run(rules, f"F(Count({'S(' * 300}Z{')' * 300}, Leaf(a)))", "--max-rounds", 0)
    assert done.stdout == "F(Leaf(a))\n"
    assert (done.totals["e_nodes"], done.totals["e_classes"]) == (301 + 301 + 4, 301 + 3)


def test_the_table_counts_by_round(run):
    table = run(SUMS, "Add(Add(a, b), c)", "--status").stderr.splitlines()
    assert table[0] == "pass my, saturate, saturated after 4 rounds"
    rows = [line.replace("new nodes", "nodes").split() for line in table[2:8]]
    assert [row[:2] for row in rows[:3]] == [["commutes", "matches"], ["nodes", "2"], ["merges", "2"]]
    assert [row[0] for row in rows[3:]] == ["associates", "nodes", "merges"]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("F(x) if single_use(x) => x", "`single_use` has no meaning on a class"),
        ("F(x) if len(users(x)) == 1 => x", "`users` has no meaning on a class"),
        ("F(x) if is_alone(x) => x", "`uses` has no meaning on a class"),
        ("F(x) if operator(x) == G => x", "`operator` has no meaning on a class"),
        ("F(x) if not (x is H(_)) => x", "this `is` asks for the operator of a class"),
        ("F(x) => normal(x)", "`normal` has no meaning on a class"),
        ("F(x), G(x) => x, x", "it has several roots"),
        ("F(Load(x)) => x", "`Load` is impure"),
        ("F(Div(x, _)) => x", "`Div` may have no value"),
        ("F((G(xs))...) => xs[0]", "a run or a list of patterns"),
    ],
)
def test_what_means_nothing_on_a_class_is_named(run, rule, words):
    others = "fn is_alone(v) = uses(v) == 1\nop Load(p) impure\nop Div(a, b) = if b == 0 then undefined else a / b\n"
    done = run(f"{others}rule odd: {rule}\nrule fine: Neg(Neg(x)) => x", "F(G(Neg(Neg(x))))")
    assert f"warning: saturation leaves out the rule `odd`: {words}" in done.stderr
    assert done.stdout == "F(G(x))\n"


@pytest.mark.parametrize(
    ("cost", "code", "words"),
    [
        ("nodez", 2, "`nodez` is no cost"),
        ("flops", 1, "needs a dialect"),
        ("negative", 1, "gives no number of 0 or more for a node of `Add`"),
        ("shared", 1, "`shared` cannot be a cost: `uses`"),
    ],
)
def test_a_cost_that_is_none(run, cost, code, words):
    assert (
        words in run(f"{SUMS}fn negative(v) = -1\nfn shared(v) = uses(v)", chain(2), "--cost", cost, code=code).stderr
    )


@pytest.mark.parametrize("flags", [[], ["--trace", "run.jsonl"]])
def test_two_constants_in_one_class_name_their_rules(run, flags):
    rules = "rule idle: Neg(Neg(x)) => x\nrule itself: Div(x, x) => 1\nrule nothing: Div(0, _) => 0\n"
    rules += "rule gone: Sub(x, x) => 0"
    headline = run(rules, "F(Div(Sub(y, y), 0), Neg(Neg(z)))", *flags, code=1).stderr.splitlines()[0]
    assert "the rules make two different constants equal: 0 and 1" in headline
    assert set(re.findall(r"`(\w+)`", headline)) >= {"itself", "nothing"}
    assert "idle" not in headline


def test_verify_checks_each_merge(run, tmp_path):
    rules = f"op Add(a, b) = wrap(32, a + b)\nop Sub(a, b) = wrap(32, a - b)\n{SUMS}"
    done = run(rules, chain(4), "--verify", "-o", "out.graph")
    merges = json.loads((tmp_path / "report.json").read_text())["files"][0]["rewrites"]
    assert done.stderr == f"verified {merges} of {merges} rewrites\n"
    wrong = run(f"{rules}rule slip: Sub(Add(a, b), b) => b", "Sub(Add(x, y), x)", "--verify", code=1)
    assert "the rule `slip` changes a result" in wrong.stderr


def test_each_step_of_a_chain_is_one_rule(regraft, root, tmp_path):
    """The rule that a step names, run by itself for one round, makes its two terms equal."""
    rules = root / "rules/examples/algebra.rules"
    start = "Add(Mul(Add(a, b), Sub(a, b)), Mul(b, b))"
    lines = regraft("explain", "-r", rules, "-e", start).stdout.splitlines()
    steps = [re.fullmatch(r"  = (.*?)  +(\w+)(, from right to left)?", line).groups() for line in lines[2:]]
    assert (lines[1].strip(), steps[-1][0]) == (start, "Mul(a, a)")
    (tmp_path / "my.rules").write_text(
        f'import "{rules}"\npass one(order=saturate, max_rounds=2) {{ search rule same: Equal(x, x) => Yes }}'
    )
    for (before, *_), (after, rule, _) in zip([(start,), *steps], steps, strict=False):
        words = ["--pipeline", "one", "--only", rule, "--only", "same", "-e", f"Equal({before}, {after})"]
        assert regraft("run", "-r", tmp_path / "my.rules", *words).stdout == "Yes\n", (before, rule, after)


def test_a_large_graph_is_explained_by_parts(run):
    text = run("rule twice: Neg(Neg(x)) => x", f"F({chain(30)}, Neg(Neg(Abs(y))))", command="explain").stdout
    assert text.splitlines()[1:] == ["  twice: Neg(Neg(Abs(y))) => Abs(y)"]


def test_a_node_is_explained(run):
    graph = "graph g(x) { a = Neg(Neg(Abs(x)))  return F(a) }"
    assert "  = Abs(x)" in run("rule twice: Neg(Neg(x)) => x", graph, "--node", "a", command="explain").stdout


def test_the_trace_has_the_growth_and_the_e_graph(run, tmp_path):
    run(SUMS, "Add(a, b)", "--trace", "run.jsonl")
    records = {
        record["event"]: record
        for record in map(json.loads, reversed((tmp_path / "run.jsonl").read_text().splitlines()))
    }
    assert records["growth"].items() >= {"rule": "commutes", "round": 1, "matches": 1, "nodes": 1, "merges": 1}.items()
    assert records["e_graph"]["classes"][2] == [
        {"head": "Add", "chosen": True, "inputs": [0, 1]},
        {"head": "Add", "inputs": [1, 0]},
    ]


def test_both_ways_is_two_rules_and_is_formatted_like_one(regraft, tmp_path):
    (tmp_path / "my.rules").write_text("rule a: F(x)<=>G(x)\nrule longer: H(H(x)) => x\n")
    regraft("fmt", tmp_path / "my.rules")
    assert (tmp_path / "my.rules").read_text() == "rule a:      F(x) <=> G(x)\nrule longer: H(H(x)) => x\n"
    assert regraft("run", "-r", tmp_path / "my.rules", "-e", "G(y)", "--disable", "a_forward").stdout == "F(y)\n"


FLOATS = """use onnx
rule regroup(floats=regroups): Mul(Mul(x, const a), const b) => Mul(x, eval(Mul(a, b)))
rule unwrap: Identity(x) => x"""
SCALED = "Mul(Mul({}, 3.0), 0.1)"


@pytest.mark.parametrize("copies", [0, 3])
def test_a_class_is_as_sensitive_as_any_of_its_readers(run, copies):
    """With copies, the two products turn out to be one only after the first has been regrouped."""
    hidden = reduce(lambda term, _: f"Identity({term})", range(copies), "x")
    graph = f"use onnx\ngraph g(x: f32[4]) {{ return Relu({SCALED.format('x')}), Floor({SCALED.format(hidden)}) }}"
    result = run(FLOATS, graph).stdout
    assert result.count("Mul(") == 2 * result.count("3.0") > 0
    assert run(FLOATS, graph.replace("Floor", "Abs")).stdout.count("Mul(") == 1


@pytest.mark.parametrize("rule", ["Eq(x, y) if x != y => Differ()", "Eq(x, y) if not (x in [y]) => Differ()"])
def test_classes_that_are_not_merged_yet_do_not_differ(run, rule):
    rules = f"rule same: Eq(x, x) => Same()  rule differ: {rule}  rule k: K(x) => x"
    assert run(rules, "Pair(Eq(K(x), x), Eq(1, 2))").stdout == "Pair(Same, Differ)\n"


def test_a_cost_may_be_in_any_unit(run):
    rules = """
        rule sum: Mul(x, 2) => Add(x, x)  rule shift: Mul(x, 2) => Shl(x, 1)
        fn seconds(v) = if operator(v) == Shl then 1e-9 else 2e-9
        fn free(v) = 0
        fn gain(v) = -1
        fn broken(v) = broken(v)
    """
    assert run(rules, "Mul(x, 2)", "--cost", "seconds").stdout == "Shl(x, 1)\n"
    assert run(rules, "Mul(x, 2)", "--cost", "free").stdout == "Mul(x, 2)\n"
    assert "it gives -1" in run(rules, "Mul(x, 2)", "--cost", "gain", code=1).stderr
    assert "deep" in run(rules, "Mul(x, 2)", "--cost", "broken", code=1).stderr


def test_a_run_that_fails_is_not_saturated(run, tmp_path):
    run("rule one: Div(x, x) => 1  rule zero: Div(0, _) => 0", "Div(0, 0)", code=1)
    assert not json.loads((tmp_path / "report.json").read_text())["files"][0]["saturation"]["saturated"]


def test_explain_says_that_a_rule_is_left_out(run):
    done = run("rule fuse: F(c @ G(x)) if single_use(c) => H(x)", "F(G(x))", "--rule", "fuse", command="explain")
    assert "saturation leaves the rule out" in done.stdout


def test_a_loop_of_a_rule_in_both_directions_points_to_saturation(regraft, tmp_path):
    (tmp_path / "my.rules").write_text("rule both: F(x) <=> G(x)")
    assert "--order saturate" in regraft("run", "-r", tmp_path / "my.rules", "-e", "F(x)", code=None).stderr


def test_a_limit_without_a_search_is_pointed_out(regraft, tmp_path):
    (tmp_path / "my.rules").write_text("rule r: F(x) => x")
    assert "no pass saturates" in regraft("run", "-r", tmp_path / "my.rules", "-e", "F(x)", "--max-nodes", 9).stderr


def test_a_mistake_in_the_way_back_names_the_arrow(run):
    assert "with `<=>`, each side" in run("rule r: Mul(x, 0) <=> 0", "x", code=1).stderr


ZEROS = "use onnx\npass zeros { fold rule plus(floats=flips_zeros): Add(x, 0) => x }"


def test_constants_that_nearly_agree_keep_their_readers(run):
    graph = "use onnx\ngraph g(x: f32[1]) { return Div(x, [-0.0]), Div(x, [0.0]), Add([-0.0], [0.0]) }"
    assert run(ZEROS, graph).stdout.count("Div(") == 2


def test_nor_does_congruence_make_them_one(run):
    rules = """use onnx
    pass zeros { fold rule times(floats=flips_zeros): Mul(_, 0) => 0  rule same: Where(_, x, x) => x }"""
    products = "Mul([-1.0], [0.0]), Mul(Where(c, [-1.0], [-1.0]), [0.0])"
    graph = f"use onnx\ngraph g(x: f32[1], c: bool[1]) {{ return Div(x, [-0.0]), Div(x, [0.0]), {products} }}"
    result = run(rules, graph).stdout
    assert (result.count("Div("), result.count("Mul(")) == (2, 0)


def test_regrouped_constants_that_cancel_are_no_clash(run):
    rules = "use onnx\npass sums { fold rule regroup(floats=regroups): Sub(Add(a, b), c) => Add(Sub(a, c), b) }"
    graph = "use onnx\ngraph g(x: f32[1]) { return Mul(x, Sub(Add([0.7], [0.6]), [1.3000001])) }"
    assert "Sub(" not in run(rules, graph).stdout


def test_attributes_of_two_types_differ(regraft, tmp_path):
    (tmp_path / "my.rules").write_text("use mlir\nop t.f(a, k=none)\npass merge(order=saturate) { cse }")
    values = ["1 : i32", "1 : i64", "array<i32: 1>", "[1]", "1 : i32"]
    nodes = "".join(f'%v{i} = "t.f"(%x) {{k = {value}}} : (i32) -> i32\n' for i, value in enumerate(values))
    end = '"t.end"(%v0, %v1, %v2, %v3, %v4) : (i32, i32, i32, i32, i32) -> ()'
    (tmp_path / "in.mlir").write_text(f'"t.body"() ({{\n^bb0(%x: i32):\n{nodes}{end}\n}}) : () -> ()')
    assert '"t.end"(%v0, %v1, %v2, %v3, %v0)' in regraft("run", "-r", "my.rules", "in.mlir", cwd=tmp_path).stdout


@pytest.mark.parametrize("term", ["x", "F(x, body=graph b() { return x })", "F(x, 0)"])
def test_a_repeat_ends_when_nothing_is_replaced(run, term):
    rules = "fn free(v) = 0\nrule named: 0 => Zero\npass one(cost=free) { cse named }\npass two(cost=free) { one }\n"
    rules += "pipeline default { repeat { one two } }"
    assert run(rules, f"graph g(x) {{ return {term} }}").totals["saturated"]


def test_the_default_pipeline_can_saturate(regraft):
    graph = "use onnx\ngraph g(x: f32[2]) { return Neg(Neg(x)) }"
    assert "Neg" not in regraft("run", "--order", "saturate", "-e", graph).stdout


def test_large_constants_reach_the_limit(run):
    rules = "use onnx\nrule more: Max(x, const c) => Max(x, eval(Sub(c, 1)))"
    done = run(rules, "Max(x: i64[1048576], tensor(i64[1048576], 2))", "-o", "out.onnx")
    assert "too many bytes of constants" in done.stderr
    assert (done.totals["limit"], done.totals["e_nodes"] < 100) == ("max-nodes", True)


def test_products_of_constants_reach_the_limit(run):
    rules = "use onnx\nrule more: Max(x, const c) => Max(x, eval(MatMul(Add(c, 1), Mul(Div(c, c), 0.00390625))))"
    done = run(rules, "Max(x: f32[256, 256], tensor(f32[256, 256], 2))", "-o", "out.onnx")
    assert "too many products of constants" in done.stderr
    assert (done.totals["limit"], done.totals["e_nodes"] < 100) == ("max-nodes", True)


def test_merging_equal_nodes_is_a_change_that_drops_unchecked_shapes(run):
    graph = """use onnx
    use com.microsoft 1
    graph g(x: f32[N, 2]) { y: f32[7, 2] = com.microsoft::SampleOp(x)  return Add(Relu(y), Relu(y)) }"""
    result = run("use onnx\nuse com.microsoft 1\npass merge(order=saturate) { cse }", graph).stdout
    assert (result.count("Relu"), "f32[7, 2]" in result) == (1, False)
