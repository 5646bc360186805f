"""Rules with several roots on a value whose readers are too many to be listed for each try."""

import pytest

COUNT = 20000  # the square of this does not fit under the cap


@pytest.fixture
def run(capped, tmp_path):
    def run(rule, terms):
        (tmp_path / "my.rules").write_text(f"rule a: {rule}")
        return capped("run", "-r", tmp_path / "my.rules", "-", input="\n".join(terms)).stdout.splitlines()

    return run


def readers(op, numbers=range(COUNT)):
    return [f"{op}(x, {i})" for i in numbers]


@pytest.mark.parametrize(
    "rule",
    [
        "F(x, a), G(x, b) => a, b",
        "F(x, a), F(x, -1) => a, a",
        "F(x, a), (gs @ G(x, const bs))... => a, bs...",
        "(fs @ F(x, const ks))... => ks... if len(fs) == 2",
    ],
)
def test_nothing_is_found(run, rule):
    assert run(rule, readers("F")) == readers("F")


def test_partners_pair_up_in_order(run):
    found = run("F(x, a), G(x, b) => Pair(a, b), Done", readers("F") + readers("G"))
    assert found == [f"Pair({i}, {i})" for i in range(COUNT)] + ["Done"] * COUNT


def test_the_first_root_of_one_try_is_the_partner_in_the_next(run):
    assert run("F(x, a), F(x, 0) => a, Done", readers("F", range(100)))[:3] == ["Done", "1", "F(x, 2)"]


def test_a_partner_that_is_built_later_is_found(run):
    rules = "F(x, a), G(x, b) => a, b\nrule b: H(x, a) => G(x, a)"
    assert run(rules, [*readers("F", range(100)), "H(x, 7)"])[::100] == ["0", "7"]


def test_a_condition_on_self_is_tried_at_each_sibling(run):
    assert run("(fs @ F(x, const ks))... => ks... if self is F(_, 99)", readers("F", range(100)))[0] == "0"


def test_each_group_of_siblings_is_tried(run):
    terms = [f"F(x, {i}, {i % 3})" for i in range(99)]
    assert run("(fs @ F(x, const ks, g))... => ks... if g == 2", terms)[:3] == [*terms[:2], "2"]


def test_a_leaf_at_the_end_of_a_long_chain(run):
    rules = "chain(Add, [0, r...]) => len(r)\nop Add(a, b) commutative associative"
    assert run(rules, ["Add(" * COUNT + "x" + ", x)" * (COUNT - 1) + ", 0)"]) == [str(COUNT)]


def test_a_partner_is_sought_among_the_readers_of_the_value_that_has_fewer(run):
    terms = [f"{op}(x, y{i})" for op in "FG" for i in range(COUNT)]
    assert run("F(x, y), G(x, y) => y, Done", terms) == [f"y{i}" for i in range(COUNT)] + ["Done"] * COUNT
