"""A large graph is not taken for a loop of rules, and a loop is found before it is large."""

import pytest

pytestmark = pytest.mark.slow

COUNT = 20000  # the square of this does not fit under the cap


def each(template, count=COUNT, separator="\n"):
    return separator.join(template.format(i=i, j=i + 1) for i in range(count))


@pytest.fixture
def run(capped, tmp_path):
    def run(rules, text, code=0):
        (tmp_path / "my.rules").write_text(rules)
        return capped("run", "-r", tmp_path / "my.rules", "-", input=text, code=code)

    return run


@pytest.mark.repetitive
def test_work_at_the_nodes_of_the_input_is_no_loop(run):
    rules = "rule a: F(x) => x if len(range(1000000)) > 0"
    assert run(rules, "F(" * 100 + "x" + ")" * 100).stdout == "x\n"


@pytest.mark.parametrize(
    ("rules", "term"),
    [
        ("rule a: F(x) => F(S(x)) if len(range(1000000)) > 0", "F(x)"),
        ("rule a: F(s=s) => F(s=s + s)", 'F(s="ab")'),
        ("rule a: F(const s) => F(s + s)", 'F("ab")'),
        (
            "pass p(once=true) { rule a: F(x) => F(S(x)) if len(range(2000000)) > 0 }\n"
            "pipeline default { repeat { p } }",
            "F(x)",
        ),
        ("rule a: F(items=items) => F(items=items + items)", "F(items=[1])"),
    ],
)
def test_what_costs_much_without_end_has_no_fixed_point(run, rules, term):
    assert "no fixed point" in run(rules, term, code=3).stderr


def test_a_test_that_never_settles_fails_as_soon_as_a_run(capped, tmp_path):
    (tmp_path / "my.rules").write_text('rule grow: F(x) => G(F(S(x)))\ntest "it": F(a) => a')
    done = capped("test", tmp_path / "my.rules", code=1)
    assert "no fixed point" in done.stdout + done.stderr


def test_a_long_sequence_is_built_at_once(capped):
    body = "s0 = SequenceEmpty()\n" + each("v{j} = Sin(v{i})  s{j} = SequenceInsert(s{i}, v{j})", 5000)
    text = f"use onnx 18\ngraph g(v0: f32[2]) {{ {body}\nreturn ConcatFromSequence(s5000, axis=0) }}"
    result = capped("run", "-", input=text).stdout
    assert f"Concat({each('v{j}', 5000, ', ')}, axis=0)" in result
    assert "Sequence" not in result


def test_deep_values_are_told_apart_until_a_rewrite_makes_them_equal(run):
    rules = "rule same: Pair(x, x) => Same"
    body = "a0 = Id(x)  b0 = Id(y)\n" + each("a{j} = F(a{i})  b{j} = F(b{i})  p{i} = Pair(a{j}, b{j})")
    assert "Same" not in run(rules, f"graph g(x, y) {{ {body}\nreturn {each('p{i}', separator=', ')} }}").stdout
    towers = ["F(" * 200 + base + ")" * 200 for base in ("Late(x)", "Late(Late(x))")]
    rules = "pass p(walk=backward) { rule same: Pair(x, x) => Same  rule late: Late(x) => x }"
    assert run(rules, f"Pair({', '.join(towers)})").stdout == "Same\n"


def test_a_wide_node_learns_from_operands_that_are_rewritten(capped, tmp_path):
    (tmp_path / "my.rules").write_text(
        "use onnx\nop Hide(x)\nrule show: Hide(x) => x\nrule count: Size(x) => size(x) if known(size(x))"
    )
    text = f"use onnx 18\ngraph g(x: f32[2]) {{ return Size(Concat({each('Hide(x)', separator=', ')}, axis=0)) }}"
    for walk in ("forward", "backward"):
        result = capped("run", "-r", tmp_path / "my.rules", "--walk", walk, "-", input=text).stdout
        assert str(2 * COUNT) in result
        assert "Concat" not in result


def test_the_readers_of_a_crowded_value_see_its_last_change(run):
    rules = "rule down: Count(const n) => Count(n - 1) if n > 0\nrule done: Read(Crowd(Count(0)), i) => i"
    terms = each("Read(Crowd(Count(9)), {i})", 100)
    for order in ("node_first", "rule_first"):
        result = run(f"pass p(walk=backward, order={order}) {{ {rules} }}", terms).stdout
        assert result.split() == [str(i) for i in range(100)]


def test_the_inputs_of_a_wide_node_are_read_as_they_are_now(run):
    rules = "rule item: At(List(xs...), const i) => xs[i] if xs[i] is New(_)\nrule old: Old(x) => New(x)"
    result = run(f"pass p(walk=backward) {{ {rules} }}", f"At(List({each('Old({i})', 100, ', ')}), 70)").stdout
    assert result == "New(70)\n"


def test_a_rewrite_that_frees_the_one_below_it_needs_no_whole_sweep(capped):
    """A large factor keeps what is before it from being regrouped, until it has gone into its weight."""
    body = each("v{j} = Tanh(Mul(MatMul(v{i}, tensor(f32[4, 4], 0.5)), 1000.{j}))", 3000)
    result = capped("run", "-", input=f"use onnx 18\ngraph g(v0: f32[2, 4]) {{ {body}\nreturn v3000 }}").stdout
    assert result.count("MatMul(") == 3000
    assert " Mul(" not in result


def test_saturation_without_end_stops_at_its_limit(capped, tmp_path):
    rules = "rule turns: F(a, b) => F(b, a)\nrule swells: F(a, b) => K(F(G(a), b), F(a, H(b)))\n"
    (tmp_path / "my.rules").write_text(rules)
    done = capped(
        "run", "-r", tmp_path / "my.rules", "-e", "F(x, y)", "--order", "saturate", "--status", memory=128 << 20
    )
    assert done.stdout == "F(x, y)\n"
    assert "stopped at the limit of 100030 e-nodes" in done.stderr
    assert "swells grew the e-graph most" in done.stderr


def test_wide_e_nodes_reach_the_limit_sooner(capped, tmp_path):
    (tmp_path / "my.rules").write_text("rule bare: List(xs..., Neg(y), ys...) => List(xs..., y, ys...)")
    term = f"List({', '.join(f'Neg(x{i})' for i in range(500))})"
    words = ["run", "-r", tmp_path / "my.rules", "-e", term, "--order", "saturate", "--max-nodes", 20000]
    done = capped(*words, memory=64 << 20)
    assert "stopped at the limit of 20000 e-nodes" in done.stderr
    assert done.stdout.count("Neg") < 500
