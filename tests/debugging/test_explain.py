"""`regraft explain`: each reason for which a rule does not fire, and the provenance of a node."""

import re

import pytest


@pytest.fixture
def explain(regraft, tmp_path):
    def run(rules, graph, *options, code=0):
        (tmp_path / "my.rules").write_text(rules)
        done = regraft("explain", "-r", "my.rules", "-e", graph, *options, cwd=tmp_path, code=code)
        return done.stdout + done.stderr

    return run


SHARED = "graph main(x) {\n  a = F(x)\n  b = G(a)\n  c = H(a)\n  return b, c\n}"
REASONS = {
    "operator": ("rule r: F(G(x)) => x", "F(H(a))", ["`G(x)` does not match", "= H(a)"]),
    "alternatives": ("rule r: F(G(x) | K(x)) => x", "F(H(a))", ["`G(x) | K(x)` does not match"]),
    "further alternative": ("rule r: F(G(x) | K(L(x))) => x", "F(K(a))", ["`L(x)` does not match"]),
    "swapped": ("op A(a, b) commutative\nrule r: A(G(H(x)), y) => x", "A(b, G(a))", ["`H(x)` does not match"]),
    "literal": ("rule r: F(x, 1) => x", "F(a, 2)", ["`1` does not match", "found 2"]),
    "constant": ("rule r: F(const c) => c", "F(a)", ["`const c` finds no constant", "found a, an input"]),
    "repeated": (
        "rule r: F(x, x) => x",
        "F(a, b)",
        ["`x` is already bound to a different value", "found b, an input, but before a"],
    ),
    "missing input": ("rule r: F(x, y) => x", "F(a)", ["too few or too many inputs"]),
    "item of a run": ("rule r: F((const c)...) => G", "F(1, a)", ["`const c` finds no constant"]),
    "second root": ("rule r: F(x), G(x) => x, x", "F(a)", ["`G(x)` finds no further root"]),
    "siblings": ("rule r: (fs @ F(x))... => fs...", "F(a)", ["finds too few siblings"]),
    "after siblings": ("rule q: (fs @ H(x))... => fs...\nrule r: F(G(x)) => x", "F(a)", ["`G(x)` does not match"]),
    "chain": ("op A(a, b) associative\nrule r: chain(A, [x, y]) => x", "A(A(a, b), c)", ["3 leaves", "not the top"]),
    "attribute": (
        "use onnx\nrule r: Transpose(x, perm=[1, 0, 2]) => x",
        "Transpose(a, perm=[0, 2, 1])",
        ["`perm=[1, 0, 2]` does not match", "`perm` is [0, 2, 1]"],
    ),
    "conjunct": (
        "rule r: F(const a, const b) if a > 0 and a + b == 9 and b > 0 => G",
        "F(2, 3)",
        ["the condition `a + b == 9` is false", "`a + b` is 5", "`b` is 3"],
    ),
    "function": (
        "fn small(n) = n > 0 and n * n < 10\nrule r: F(const a) if small(a) => G",
        "F(4)",
        ["the condition `small(a)` is false", "`n * n < 10` is false", "`n * n` is 16"],
    ),
    "item of all": ("rule r: F(xs...) if all([x > 0 for x in xs]) => G", "F(1, -7, 2)", ["`x` is -7"]),
    "is within a function": (
        "fn wrapped(v) = v is G(_)\nrule r: F(x) if wrapped(x) => x",
        "F(H(a))",
        ["`G(_)` does not match"],
    ),
    "parentheses": ("rule r: F(x) if not (x is G(_)) => x", "F(G(a))", ["`not (x is G(_))` is false"]),
    "unknown shape": (
        "use onnx\nrule r: Relu(x) if shape(x)[0] == 1 => x",
        "Relu(a)",
        ["the condition `shape(x)[0] == 1` is unknown", "`shape(x)` is unknown"],
    ),
    "readers": ("rule r: G(v @ F(x)) if single_use(v) => x", SHARED, ["`v` has 2 readers: b (G), c (H)"]),
    "fault": ("rule r: F(const a) if 6 / a == 2 => G", "F(0)", ["`6 / a` cannot be computed", "zero", "`a` is 0"]),
    "unmentioned": ("rule r: F(x) => x", "F(a, k=1)", ["an engine check refuses", "an attribute `k`"]),
    "type": (
        "use onnx\nrule r: Cast(x, ..) => x",
        "Cast(a: f32[2], to=i64)",
        ["an engine check refuses", "from i64[2] to f32[2]"],
    ),
    "lost": ("rule q: F(x) => G(x)\nrule r: F(x) => x", "F(a)", ["`q` took the node first", "F(a) => G(a)"]),
    "part lost": ("rule r: F(G(x)) => x\nrule q: G(x) => H(x)", "F(G(a))", ["`q` rewrote a part of the match first"]),
    "earlier pass": (
        "pass one { rule q: F(x) => G(x) }\npass two { rule r: F(x) => x }",
        "F(a)",
        ["the earlier pass `one` had already rewritten it, by `q`"],
    ),
    "readers gained": (
        "pass one { rule q: H(x) => K(x, x) }\npass two { rule r: G(F(x)) if uses(x) < 3 => x }",
        "G(F(a))\nH(a)",
        ["`x` has 3 readers"],
    ),
    "later pass": (
        "pass one { rule r: G(x) => x }\npass two { rule q: F(x) => G(x) }",
        "F(a)",
        ["it matches at the end, but no pass runs it that late"],
    ),
    "one sweep": ("pass p(once=true) { rule r: G(x) => x\nrule q: F(x) => G(x) }", "F(a)", ["only one sweep"]),
    "where": ('pass p(where=name(self) == "b") { rule r: H(x) => x }', SHARED, ["`where` of the pass `p`"]),
    "not in the pipeline": (
        "pass p { rule r: F(x) => x }\npipeline default { cse }",
        "F(a)",
        ["never ran: the run did not reach its pass `p`", "it matches, but no pass has run it"],
    ),
    "unread": ("rule r: F(x) => x", "graph main(x) {\n  a = F(x)\n  return x\n}", ["nothing reads the value"]),
    "no root": ("rule r: F(x) => x", "G(a)", ["no node matches the root"]),
}


@pytest.mark.parametrize("reason", REASONS)
def test_the_reason_is_named(explain, reason):
    rules, graph, phrases = REASONS[reason]
    text = explain(rules, graph, "--rule", "r")
    assert [phrase for phrase in phrases if phrase not in text] == [], text
    assert "fired" not in text


def test_near_misses_are_grouped_nearest_first(explain):
    graph = "F(a)\nF(b)\nF(c)\nF(G(a))\nF(G(1))\nF(G(5))"
    text = explain("rule r: F(G(const c)) if c > 2 => c", graph, "--rule", "r")
    assert "fired 1 time, at step 1" in text
    assert re.findall(r"^(\d) nodes?: [^`]*`(.*)`", text, re.MULTILINE) == [
        ("1", "c > 2"),
        ("1", "const c"),
        ("3", "G(const c)"),
    ]
    assert "and 1 more" in text
    assert explain("rule r: F(G(const c)) if c > 2 => c", graph, "--rule", "r", "--all").count("\n  at ") == 5


def test_a_rewrite_that_leaves_the_match_alone_is_not_blamed(explain):
    rules = "pass one { rule q: G(x) => H(x) }\npass two(where=false) { rule r: F(x) => x }"
    assert "earlier pass" not in explain(rules, "F(G(a))", "--rule", "r")


def test_the_flags_of_a_run_count(explain):
    rules = "option on = false\nrule r: F(x) if on => x"
    assert "the condition `on` is false" in explain(rules, "F(a)", "--rule", "r")
    assert "fired 1 time" in explain(rules, "F(a)", "--rule", "r", "--set", "on=true")
    assert "never ran: it is disabled" in explain(rules, "F(a)", "--rule", "r", "--disable", "r")


PROVENANCE = "rule merge: G(F(x)) => K(x)\nrule widen: K(x) => L(x, x)\nrule near: L(x, 1) => x\nrule far: M(x) => x"
CHAIN = "graph main(x) {\n  a = F(x)\n  b = G(a)\n  c = H(b)\n  return c\n}"


def test_a_node_is_followed_through_its_rewrites(explain):
    text = explain(PROVENANCE, CHAIN, "--node", "b")
    assert text.startswith(
        "in the input: b = G(a)\n"
        "at the end: b = L(x, x)\n"
        "made by 2 rewrites:\n"
        "  step 1, merge in my: G(F(x)) => K(x)\n"
        "  step 2, widen in my: K(x) => L(x, x)\n"
        "from 2 nodes of the input:\n"
        "  a = F(x)\n"
        "  b = G(a)\n"
    )
    assert re.findall(r"^(\w+): ", text, re.MULTILINE) == ["near"]


def test_the_fate_of_other_nodes(explain):
    assert "removed by:\n  step 1, merge" in explain(PROVENANCE, CHAIN, "--node", "a")
    assert "no rewrite has replaced it" in explain(PROVENANCE, CHAIN, "--node", "c")
    assert "`M(x)` does not match" in explain(PROVENANCE, CHAIN, "--node", "c", "--rule", "far")


def test_a_label_names_a_node_that_a_rule_has_built(explain):
    label = re.search(r"at (%\d+) = L", explain(PROVENANCE, "G(F(a))", "--rule", "near"))[1]
    assert "made by 2 rewrites" in explain(PROVENANCE, "G(F(a))", "--node", label)


def test_mistakes(explain):
    assert "did you mean `merge`?" in explain(PROVENANCE, CHAIN, "--rule", "merg", code=2)
    assert "there is no node `zz`" in explain(PROVENANCE, CHAIN, "--node", "zz", code=2)
    assert "`my` is a pass" in explain(PROVENANCE, CHAIN, "--rule", "my", code=2)
    assert "needs --rule" in explain(PROVENANCE, CHAIN, code=2)


def test_a_run_that_loops_is_still_explained(explain):
    rules = "rule there: F(x) => G(x)\nrule back: G(x) => F(x)\nrule r: F(x) => x"
    assert "`there` took the node first" in explain(rules, "F(a)", "--rule", "r", "--max-rewrites", 9, code=3)


def test_a_name_stays_text(explain):
    text = explain("rule r: F(G(x)) => x", r'F(%"\x1b[2J")', "--rule", "r")
    assert r"\x1b[2J" in text
    assert "\x1b" not in text


def test_the_library_on_a_real_model(regraft, shared, tmp_path):
    model = shared / "onnx/models/resnet50.onnx"
    (tmp_path / "my.rules").write_text("use onnx\nrule mine: BatchNormalization(c @ Conv(_..., ..), _..., ..) => c")
    text = regraft("explain", "-r", "onnx", "-r", tmp_path / "my.rules", model, "--rule", "mine").stdout
    assert "53 nodes: it matched, but the earlier pass" in text
    assert "norm_after_conv" in regraft("explain", model, "--node", "/conv1/Conv").stdout


NESTED = "graph f(a, b, n) { s = Add(a, b)  return For(n, body=graph(i) { return Sub(%s, b) }) }"


@pytest.mark.parametrize(
    "rule",
    [
        "Sub(Add(x, y), y) => x",
        "Sub(Add(x, y) | Or(x, y), y) => x",
        "Sub(s @ Add(x, _), _) => x",
        "Sub(s, _) if s is Add(x, _) => x",
        "Sub(chain(Add, [x, _]), _) => x",
        "Sub($f(x, _), _) => x",
        "Sub(sum(x), _) => x\npattern sum(x) = Add(x, _)",
    ],
)
def test_the_edge_of_a_nested_graph_is_named(explain, rule):
    rules = f"op Add(a, b) associative\nrule r: {rule}"
    assert "outside this nested graph" in explain(rules, NESTED % "s", "--rule", "r")
    assert "outside this nested graph" not in explain(rules, NESTED % "a", "--rule", "r")
