"""Deep and shared terms, on the term machine and on the worklist, where a `where` keeps them."""

import pytest

COUNT = 40000  # the square of this does not fit under the cap
WALKS = [[], ["--order", "rule-first"], ["--walk", "backward"]]


@pytest.fixture(params=["", "(where=true)"], ids=["anywhere", "on the worklist"])
def run(capped, tmp_path, request):
    def run(rules, body, result, *flags):
        (tmp_path / "my.rules").write_text(f"op Tick(n) effect\npass p{request.param} {{\n{rules}\n}}")
        graph = f"graph g(v0) {{\n{body}\nreturn {result}\n}}"
        printed = capped("run", "-r", tmp_path / "my.rules", "-", "--to", "term", *flags, input=graph).stdout
        return printed.splitlines()[-1]

    return run


def test_a_result_is_its_root_over_a_deeper_term(run):
    rule = "rule a: Loop(x, const n) => Loop(A(B(x)), n - 1) if n > 0"
    assert run(rule, "", f"Loop(Z, {COUNT})") == "Loop(" + "A(B(" * COUNT + "Z" + "))" * COUNT + ", 0)"


def test_new_terms_differ_far_down(run):
    rules = "rule a: Go(x, y, const n) => Go(S(x), S(y), n - 1) if n > 0 and S(x) != S(y)\nrule b: Go(_, _, 0) => Done"
    assert run(rules, "", f"Go(A, B, {COUNT})") == "Done"


@pytest.mark.repetitive
def test_a_repeated_variable_meets_terms_that_differ_far_down(run):
    rules = """
        rule same: Eq(x, x) => True
        rule peel: Eq(S(x), S(y)) => Eq(x, y)
        rule base: Tower(0, x) => x
        rule grow: Tower(const n, x) => Tower(n - 1, S(x))
    """
    assert run(rules, "", f"Eq(Tower({3 * COUNT}, A), Tower({3 * COUNT}, B))") == "Eq(A, B)"


@pytest.mark.parametrize("flags", WALKS)
def test_deep_terms_become_equal(run, flags):
    rules = "rule a: Eq(x, y) => Same if S(x) == S(y)\nrule b: B => A"
    assert run(rules, "", "Eq({0}A{1}, {0}B{1})".format("S(" * 100, ")" * 100), *flags) == "Same"


@pytest.mark.parametrize("flags", WALKS)
def test_a_value_with_many_readers_is_rewritten_many_times(run, flags):
    rules = "rule a: Down(const n) => Down(n - 1) if n > 0\nrule b: R(Down(0), x) => S(x)"
    body = f"c = Down({COUNT})\n" + "\n".join(f"v{i + 1} = R(c, v{i})" for i in range(COUNT))
    assert run(rules, body, f"v{COUNT}", *flags) == "S(" * COUNT + "v0" + ")" * COUNT


def test_an_effect_with_many_readers_is_rewritten_many_times(run):
    rules = "rule a: Tick(const n) => Tick(n - 1) if n > 0\nrule b: R(Tick(0), x) => S(x)"
    body = f"c = Tick({COUNT})\n" + "\n".join(f"v{i + 1} = R(c, v{i})" for i in range(COUNT))
    assert run(rules, body, f"c, v{COUNT}") == "S(" * COUNT + "v0" + ")" * COUNT


def test_a_value_with_many_readers_keeps_its_name_and_type(regraft, tmp_path):
    (tmp_path / "my.rules").write_text("pass p(where=true) { rule a: Old(x) => New(Inner(x)) }")
    readers = "".join(f"  v{i + 1} = R(c, v{i})\n" for i in range(100))
    graph = "graph g(v0) {{\n  c: f32[2] = {}\n" + readers + "  return v100, c\n}}\n"
    done = regraft("run", "-r", tmp_path / "my.rules", "-", input=graph.format("Old(v0)"))
    assert done.stdout == graph.format("New(Inner(v0))")
