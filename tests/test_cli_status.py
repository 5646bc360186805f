"""The status table."""

import json
import re

import pytest


@pytest.fixture
def status(regraft, tmp_path):
    def run(rules, text, *flags, code=0):
        (tmp_path / "my.rules").write_text(rules)
        return regraft(
            "run", "-r", tmp_path / "my.rules", "-e", text, "--status", "-o", tmp_path / "out", *flags, code=code
        ).stderr

    return run


def rows(table):
    return {line.split()[0]: line.split()[1:] for line in table.splitlines()[1:] if re.match(r"\w+  ", line)}


def test_the_layout(status):
    rules = """
        pass tidy(order=rule_first) {
            rule neg_neg: Neg(Neg(x)) => x
            rule scale_into_conv: Scale(x, const k) => x if k == 1
        }
    """
    assert status(rules, "F(Neg(Scale(Neg(x), 1)), Neg(Neg(y)), Scale(y, 2))") == (
        "pass tidy, rule-first, fixed point after 3 rounds\n"
        "rule               1   2   3   fired  condition  refused  lost\n"
        "neg_neg            1   1   .       2          .        .     .\n"
        "scale_into_conv    1   .   .       1          1        .     .\n"
    )


def test_a_miss_is_not_counted_where_the_rule_fires_later(status):
    rules = """
        pass tidy(order=rule_first) {
            rule outer: F(x, y) => x if x == y
            rule inner: G(x) => x
        }
    """
    assert rows(status(rules, "H(F(x, G(x)), F(x, G(y)))"))["outer"][-4:] == ["1", "1", ".", "."]


def test_a_refusal_goes_with_its_reason(status):
    rules = """
        pass tidy(order=rule_first) {
            rule outer: F(G(x)) => x
            rule inner: G(x, axis=0) => G(x)
        }
    """
    assert "outer, refused at 1 node" in status(rules, "F(G(x, axis=1))")
    table = status(rules, "F(G(x, axis=0))")
    assert rows(table)["outer"][-4:] == ["1", ".", ".", "."] and "refused at" not in table


def test_a_rule_loses_to_an_earlier_one(status):
    table = rows(status("rule first: F(x) => A\nrule second: F(x) => B", "G(F(x), F(y))"))
    assert table["first"][-4:] == ["2", ".", ".", "."]
    assert table["second"][-4:] == [".", ".", ".", "2"]


def test_a_node_counts_once_however_often_it_is_tried(status):
    rules = "rule never: F(_) => A if false\nrule down: N(const n) => N(n - 1) if n > 0"
    table = rows(status(rules, "F(N(20))"))
    assert table["never"][-4:] == [".", "1", ".", "."]
    assert table["down"][-4:] == ["20", "1", ".", "."]


def test_reasons_are_listed(status):
    rules = "rule plain: F(x) => x\nrule ratio: G(const n) => A if 1 / n > 0"
    text = status(rules, "H(F(x, mode=1), F(y, mode=1), G(0), G(5))")
    assert rows(text)["plain"][-4:] == [".", ".", "2", "."]
    assert rows(text)["ratio"][-4:] == [".", "2", ".", "."]
    assert re.search(r"^  plain, refused at 2 nodes: .*mode", text, re.MULTILINE)
    assert re.search(r"^  ratio, condition not computed at 1 node: .*zero", text, re.MULTILINE)


def test_many_rounds_are_cut_short(status):
    rules = "rule even: E(const n) => O(n - 1) if n > 0\nrule odd: O(const n) => E(n - 1)"
    table = rows(status(rules, "E(2000)", "--order", "rule-first", "--max-rewrites", "0"))
    assert table["rule"][:11] == ["1", "2", "3", "4", "5", "...", "998", "999", "1000", "1001", "fired"]
    assert table["odd"][:11] == ["1", "1", "1", "1", "1", "992", "1", "1", "1", ".", "1000"]


def test_runs_in_a_repeat_add_up(status):
    rules = """
        pass a { rule down: A(const n) => B(n - 1) if n > 0 }
        pass b { rule back: B(n) => A(n) }
        pipeline default { repeat { a b } }
    """
    first, second = status(rules, "A(3)").split("\n\n")
    assert re.match(r"pass a, node-first, fixed point after \d+ rounds in 4 runs\n", first)
    assert rows(first)["down"][-4] == rows(second)["back"][-4] == "3"


def test_a_loop_still_gets_its_table(status):
    assert "no fixed point after" in status("rule there: F(x) => G(x)\nrule back: G(x) => F(x)", "F(x)", code=3)


def test_the_profile_agrees_with_the_report(status, tmp_path):
    flags = ["--profile", "--report", tmp_path / "report.json", "--max-rewrites", "0"]
    table = rows(status("rule down: N(const n) => N(n - 1) if n > 0", "N(5000)", *flags))
    seconds = json.loads((tmp_path / "report.json").read_text())["files"][0]["rules"]["down"]["seconds"]
    assert table["rule"][-4:] == ["match", "ms", "replace", "ms"]
    assert [float(cell) for cell in table["down"][-2:]] == pytest.approx(
        [seconds["match"] * 1e3, seconds["replace"] * 1e3], rel=1e-4, abs=1e-3
    )


@pytest.mark.parametrize("flags", [["--disable", "b", "--disable", "c"], ["--only", "a"]])
def test_rules_that_are_off_have_no_row(status, flags):
    table = status("rule a: F(x) => x\nrule b: G(x) => x\nrule c: H(x) => x", "G(x)", *flags)
    assert list(rows(table)) == ["rule", "a"]
    assert "  left out by the pipeline or a flag: b, c\n" in table


def test_only_the_users_own_rules_have_a_row_if_they_never_match(status):
    text = status("use onnx\nrule mine: Sin(Sin(x)) => x", "Relu(Identity(x: f32[2]))", "-r", "onnx")
    assert [name for name, cells in rows(text).items() if set(cells) == {"."}] == ["mine"]
    assert re.search(r"^  never matched: \d+ rules$", text, re.MULTILINE)
    assert re.search(r"^passes that matched nothing: .*dce", text, re.MULTILINE)
    assert len(text.splitlines()) < 25


def test_many_idle_rules_are_counted(status):
    rules = "\n".join(f"rule r{i}: F{i}(x) => x" for i in range(100))
    text = status(rules, "F7(x)")
    assert list(rows(text)) == ["rule", "r7"]
    assert "  never matched: 99 rules\n" in text
    assert "  left out by the pipeline or a flag: 99 rules\n" in status(rules, "F7(x)", "--only", "r7")
