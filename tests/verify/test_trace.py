"""`--trace`: the stream, and the page in a browser."""

import json
import shutil
from collections import Counter

import pytest
from browser import Browser

HOSTILE = "</script><img src=x onerror=alert(1)><!--"
RULES = """
pass tidy(order=rule_first) {
    rule neg_neg: Neg(Neg(x)) => x
    rule unscale: Scale(x, const k) => x if k == 1 and "</script>" != "<!--"
    rule halve:   Div(x, const k) => Scale(x, 1.0 / k)
}"""
GRAPH = f"""graph main(x, y) {{
  %"{HOSTILE}" = Div(Neg(x), 1)
  a = Neg(%"{HOSTILE}")
  b = Div(y, 2)
  return a, b
}}"""

# What docs/trace.md promises for version 1. Keys may be added to the stream, but none of these may go.
VERSION_1 = {
    "start": {"format": "regraft-trace", "version": 1, "input": "in.graph", "nodes": 4},
    "rule": {"rule": "neg_neg", "file": "my.rules", "line": 3, "column": 10, "source": "neg_neg: Neg(Neg(x)) => x"},
    "pass": {"pass": "tidy", "order": "rule-first"},
    "rewrite": {"step": 1, "pass": "tidy", "round": 1, "rule": "halve", "count": 1, "value": f'%"{HOSTILE}"'},
    "pass_end": {"pass": "tidy", "result": "fixed point", "rounds": 4, "nodes": 1},
    "status": {"pass": "tidy", "rule": "neg_neg", "fired": 1, "condition": 0, "refused": 0, "lost": 0},
    "end": {"result": "done", "steps": 4, "nodes": 1},
}


@pytest.fixture
def run(regraft, tmp_path):
    (tmp_path / "my.rules").write_text(RULES)
    (tmp_path / "in.graph").write_text(GRAPH)
    return lambda *words, code=0: regraft("run", "-r", "my.rules", *words, code=code, cwd=tmp_path)


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_stream_keeps_version_1(run, tmp_path):
    assert run("in.graph", "--trace", "run.jsonl").stdout == run("in.graph").stdout
    records = read(tmp_path / "run.jsonl")
    assert (records[0]["event"], records[-1]["event"]) == ("start", "end")
    for event, promised in VERSION_1.items():
        first = next(record for record in records if record["event"] == event)
        assert {key: first[key] for key in promised} == promised
    second = [record for record in records if record["event"] == "rewrite"][1]
    assert second["bindings"] == [["x", "y"], ["k", "2"]]
    assert (second["before"][0]["op"], second["before"][0]["value"]) == ("Div", "b")
    assert second["after"] == [{"op": "Scale", "new": True, "inputs": [{"leaf": "y"}, {"leaf": "0.5", "new": True}]}]


RIVALS = "rule a: F(Z, y) => L\nrule b: F(x, Z) => R\nrule c: F(x, x) => x\nrule d: F(x, Y) => x"


@pytest.mark.parametrize("order", ["node-first", "rule-first"])
def test_a_rewrite_names_the_rules_that_lost_its_node(run, tmp_path, order):
    (tmp_path / "my.rules").write_text(RIVALS)
    run("-e", "T(F(Z, Z), F(Z, p))", "--order", order, "--trace", "run.jsonl")
    records = read(tmp_path / "run.jsonl")
    ids = {record["rule"]: record["rule_id"] for record in records if record["event"] == "rule"}
    with_losers, alone = (record for record in records if record["event"] == "rewrite")
    assert with_losers["losers"] == [{"rule": name, "rule_id": ids[name]} for name in "bc"]
    assert "losers" not in alone


def test_the_stream_agrees_with_the_report(regraft, shared, tmp_path):
    model, trace = shared / "onnx/models/convnext.onnx", tmp_path / "run.jsonl"
    done = regraft("run", model, "-o", tmp_path / "out.onnx", "--trace", trace, "--report", "-")
    rewrites = [record for record in read(trace) if record["event"] == "rewrite"]
    assert [record["step"] for record in rewrites] == list(range(1, len(rewrites) + 1))
    fired = Counter(record["rule"] for record in rewrites for _ in range(record["count"]))
    rules = json.loads(done.stdout)["files"][0]["rules"]
    assert fired == {name: rule["fired"] for name, rule in rules.items() if rule["fired"]}


def test_a_run_that_fails_is_traced_too(run, tmp_path):
    run("in.graph", "--trace", "run.jsonl", "--max-rewrites", 2, code=3)
    assert read(tmp_path / "run.jsonl")[-1].items() >= {"result": "no fixed point", "steps": 2}.items()


def test_each_file_of_a_batch_has_its_trace(run, tmp_path):
    (tmp_path / "zoo/deep").mkdir(parents=True)
    for name in ("a.graph", "deep/a.graph"):
        (tmp_path / "zoo" / name).write_text(GRAPH)
    run("zoo", "-o", "out", "-j", 2, "--trace", "run.jsonl")
    assert read(tmp_path / "run/deep/a.graph.jsonl")[0]["input"] == "zoo/deep/a.graph"
    assert read(tmp_path / "run/a.graph.jsonl")[1:] == read(tmp_path / "run/deep/a.graph.jsonl")[1:]


def test_a_trace_that_cannot_be_written(run, tmp_path):
    assert ".jsonl or .html" in run("in.graph", "--trace", "in.graph", code=2).stderr
    assert "cannot write it" in run("in.graph", "--trace", "no/run.html", "-o", "out.graph", code=1).stderr
    assert not (tmp_path / "out.graph").exists()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or pytest.skip("there is no chromium")
    opened = Browser(program, tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture
def page(run, browser, tmp_path):
    run("in.graph", "--trace", "run.html")
    browser.open(tmp_path / "run.html")
    yield browser
    assert browser.problems == []
    assert len(browser.requests) == 1


def title(page):
    return page.texts("#rewrite h2")[0]


def test_the_heat_map_is_the_status_table(page, run):
    table = [line.replace(".", "_").split() for line in run("in.graph", "--status").stderr.splitlines()[2:5]]
    assert [text or "_" for text in page.texts("#heat td")] == [cell for row in table for cell in row]


def test_a_rewrite_is_drawn_beside_its_rule_and_names_are_text(page):
    assert page.texts("#rewrite pre") == ["rule halve:   Div(x, const k) => Scale(x, 1.0 / k)"]
    assert page.texts(".side:first-child .old text")[0] == "Div"
    assert page.texts(".side:last-child .new text") == ["Scale", "1.0"]
    assert HOSTILE in page.texts(".row")[0] and HOSTILE in page.texts("#rewrite p")[0]
    assert page.texts("img") == []


def test_the_rules_that_lost_stand_below_the_rewrite(page, run, tmp_path):
    assert page.texts(".loser") == []
    (tmp_path / "my.rules").write_text(RIVALS)
    run("-e", "F(Z, Z)", "--trace", "rivals.html")
    page.open(tmp_path / "rivals.html")
    assert page.texts(".loser h3") == ["b lost this node", "c lost this node"]
    assert page.texts(".loser pre")[0] == "rule b: F(x, Z) => R"


def test_the_keys_walk_the_timeline(page):
    walked = []
    for key in ("ArrowRight", "ArrowRight", "j", "End", "ArrowDown", "ArrowUp", "Home"):
        page.press(key)
        walked.append(title(page).split()[1])
    assert walked == ["2:", "2:", "3:", "4:", "4:", "3:", "1:"]


def test_the_timeline_is_filtered(page):
    page.press("r", *"halve")
    assert page.texts(".row .step") == ["1", "2"]
    page.press("Enter", "/", "b")
    assert (page.texts(".row .step"), title(page)) == (["2"], "Step 2: halve")
    page.press("z")
    assert title(page) == "No rewrite passes the filter"
    page.press("Escape")
    assert len(page.texts(".row")) == 4
    page.click("#heat td.fired")
    assert (page.texts(".row .step"), title(page)) == (["4"], "Step 4: neg_neg")


def test_a_run_without_rewrites(page, run, tmp_path):
    run("-e", "x", "--trace", "none.html")
    page.open(tmp_path / "none.html")
    page.press("ArrowDown", "ArrowRight", "End")
    assert title(page) == "No rule fired"


def test_a_long_run_has_only_the_rows_in_view(page, run, tmp_path):
    lines = "".join(f"  v{i + 1} = Scale(v{i}, 1)\n" for i in range(50_000))
    (tmp_path / "long.graph").write_text(f"graph main(v0) {{\n{lines}  return Abs(v50000)\n}}")
    run("long.graph", "--trace", "long.html")
    page.open(tmp_path / "long.html", "#31234")
    assert title(page) == "Step 31,234: unscale"
    page.press("End")
    assert page.texts(".row .step")[-1] == "50000"
    assert page.evaluate("document.querySelectorAll('*').length") < 1000
    page.press("/", *"v4000")
    assert page.texts(".row .step") == ["4000"]


def test_saturation_is_plotted_and_drawn(run, browser, tmp_path):
    (tmp_path / "my.rules").write_text("rule turns: F(a, b) => F(b, a)\nrule swells: G(a) => H(H(a))")
    run("-e", "G(F(x, y))", "--order", "saturate", "--trace", "run.html")
    browser.open(tmp_path / "run.html")
    assert browser.texts(".legend td") == ["swells", "2", "turns", "1"]
    assert len(browser.texts(".growth rect")) == 2
    assert sorted(browser.texts(".e-node text")) == ["F", "F", "G", "H", "H", "x", "y"]
    assert sorted(browser.texts(".e-node.chosen text")) == ["F", "G", "x", "y"]
    assert browser.problems == []
