"""Definitions, references, highlights and symbols."""

from pathlib import Path

import pytest
from lsprotocol import types
from marks import file_name, offset_of, show
from pygls.uris import to_fs_path

# All the marks of a text are one name, and there are no others. The definition has a `¹` too.
SAME = [
    "rule r: Add(‸¹x, ‸x) if rank(‸x) > 0 => ‸x\nrule s: F(x) => x",
    "rule r: F(‸¹x) | G(‸x) => H(‸x)",
    "rule r: F(x) let ‸¹x = G(x) => H(‸x)",
    "rule r: F(x) => G([‸x for ‸¹x in x]..., x)",
    "rule r: F(x) => if x is G(‸¹y) and rank(‸y) > 0 then ‸y else [y for y in [x]][0]",
    "rule r: Add(‸¹a, b) <=> Add(b, ‸a)",
    "rule r: $‸¹f(x) if ‸f in [A, B] => $‸f(x)",
    "rule r: F(x, ..‸¹rest) => G(x, ..‸rest)",
    "rule r: (‸¹ms @ S(x, const ks))... => [P(x) for i in range(len(‸ms))]...",
    "rule r for ‸¹F, k in [[A, 0], [B, 1]]: ‸F(x, k) => G(‸F(x))\nrule s: F(x) => x",
    "pattern p(‸¹a) = F(‸a, b) if rank(‸a) == 1\nrule r: p(a) => a",
    "pattern ‸¹p(a) = F(a)\nrule r: ‸p(p) if p is ‸p(_) => p",
    "fn ‸¹len(a) = if a then ‸len(false) else 0\nrule r for f in [‸len]: F(x) => G(f(x), ‸len(x))",
    "fn ‸¹score(v) = 1\npass p(order=saturate, cost=‸score) {}",
    'option ‸¹n = 1\nrule r: F(x) => G(‸n)\nrule s: G(n) => n\ntest "t"(‸n=3): a => a',
    "option ‸¹n = 1\npipeline p { if ‸n > 0 { fold(‸n=‸n + 1) } }",
    'rule ‸¹r: F(x) => x\nrule s: G(x) => x\npass p(requires=[‸r]) { ‸r }\nintended s, [‸r]: "r"',
    'rule ‸¹r: F(x) => x\ntest "r"(pass=‸r): r => r',
    "pass ‸¹p {}\npass q { ‸p }\npipeline a { repeat { ‸p } }\npipeline b { a(‸p=none) a(q=‸p) }",
    "rule ‸¹zero for F in [A, B]: F(0) => 0\npass p { ‸zero_A ‸zero }",
    'op ‸¹Load(a)\nrule r: ‸Load(x) if operator(x) != ‸Load => x\ntest "t": ‸Load(a) => a',
    'op Load(a, ‸¹align=8) = a + ‸align\nrule r: Load(x, ‸align=align) => x\ntest "t": Load(a, ‸align=1) => a',
    "type ‸¹t = u8 | u16\nop A(a: ‸t) -> ‸t if bits(‸t) > 8 = bits(‸t)\nrule r: A(t) => t",
    "type t = u8\nanalysis ‸¹z(v: t, f: t): f == 0 { case F(a) => ‸z(a) }\nrule r: F(x) if ‸z(x) == 0 => x",
    "type t = u8\nanalysis z(‸¹v: t, f: t): ‸v >= f { case F(a) => bits(‸v) case G(a) => 0 }",
    'test "a": F(‸¹x: f32[x], ‸x) => ‸x\ntest "b": x => x',
    'test "a": graph(‸¹x) { y = F(‸x) return y } => G(‸x)',
    'test "a": graph(‸¹x) { return ‸x } => graph(x) { return x }',
    'rule r: F("😀", ‸¹größe) => G("😀", ‸größe)',
]
SAME_IN_GRAPHS = [
    "F(‸¹x, y)\nG(‸x)",
    "graph(‸¹x) {\n y = If(‸x, a=graph(x) { return x }, b=graph() { x = F(‸x) return x })\n return ‸x\n}",
    'graph(a) {\n ‸¹%"b.1", c = Split(a)\n d = Neg(c)\n return ‸%"b.1": f32[2]\n}',
    "graph(‸¹X) { return F(‸X, X()) }",
    "graph(x) { return ‸my::F(x) }\ngraph ‸¹my::F(x) { return x }",
    "graph(x) { return my::F(x, ‸k=1) }\ngraph my::F(x, ‸¹k=2) { return G(x, k=$‸k) }",
    "use mlir\ngraph() {\n _ = cf.br(successors=[^‸out])\n^‸¹out:\n _ = func.return()\n return\n}",
]


def references(editor, place, with_definition=True):
    context = types.ReferenceContext(with_definition)
    return editor.request("textDocument/references", types.ReferenceParams(context=context, **place))


def definition(editor, place):
    return editor.request("textDocument/definition", types.DefinitionParams(**place))


def test_each_occurrence_leads_to_the_definition_and_to_the_others(editor):
    for name, cases in [("a.rules", SAME), ("a.graph", SAME_IN_GRAPHS)]:
        for case in cases:
            places = show(editor, name, case.replace("¹", ""))
            expected = [place["position"] for place in places]
            defined = expected[case[: case.index("¹")].count("‸") - 1]
            for place in places:
                assert definition(editor, place).range.start == defined, case
            assert [found.range.start for found in references(editor, places[-1])] == expected, case
            lit = editor.request("textDocument/documentHighlight", types.DocumentHighlightParams(**places[0]))
            assert [(h.range.start, h.kind == 3) for h in lit] == [(at, at == defined) for at in expected], case


def test_references_cross_imports_and_prefer_unsaved_text(editor, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "base.rules").write_text("fn half(a) = a / 2\n")
    (tmp_path / "sub/user.rules").write_text('import "../base.rules"\nfn quarter(a) = half(half(a))\n')
    (tmp_path / "stranger.rules").write_text("fn half(a) = 0\nfn zero(a) = half(a)\n")
    editor.open("base.rules", "# moved down\nfn half(a) = a / 2\n")
    path, call = show(editor, "main.rules", 'import "‸sub/user.rules"\nrule r: F(x) => G(‸half(x))')
    found = {(file_name(editor, r.uri), r.range.start.line, r.range.start.character) for r in references(editor, call)}
    assert found == {("base.rules", 1, 3), ("sub/user.rules", 1, 16), ("sub/user.rules", 1, 21), ("main.rules", 1, 18)}
    assert len(references(editor, call, with_definition=False)) == 3
    assert definition(editor, path).uri == editor.uri("sub/user.rules")


def test_a_built_in_definition_is_a_read_only_file(start_editor, monkeypatch, tmp_path_factory, root):
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    editor = start_editor()
    [step] = show(editor, "a.rules", 'import "onnx.rules"\npipeline default { ‸clean_up }')
    found = definition(editor, step)
    copy = Path(to_fs_path(found.uri))
    text = copy.read_text()
    assert copy.is_relative_to(cache)
    assert not copy.stat().st_mode & 0o222
    assert text == (root / "rules/onnx.rules").read_text()
    assert text[: offset_of(text, found.range.end)].endswith("pipeline clean_up")

    editor.open(found.uri, text)
    inside = {"text_document": editor.document(found.uri), "position": found.range.start}
    assert references(editor, inside) == references(editor, step)
    assert {r.uri for r in references(editor, inside)} >= {found.uri, editor.uri("a.rules")}
    with pytest.raises(Exception, match=r"the built-in `onnx\.rules` defines it"):
        editor.request("textDocument/rename", types.RenameParams(new_name="other", **inside))


def test_a_cache_folder_that_cannot_be_made_is_an_error(start_editor, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    editor = start_editor()
    [path] = show(editor, "a.rules", 'import "‸arith.rules"')
    with pytest.raises(Exception, match="cannot copy the built-in"):
        definition(editor, path)


def test_symbols_nest_and_survive_a_syntax_error(editor, tmp_path):
    text = (
        "use strict\nop A(a)\nfn broken(a = \noption n = 1\n"
        'pass p {\n    rule r: A(x)\n        => x\n    other\n    test "t"(pass=p): a => a\n}\npipeline default { p }\n'
    )
    editor.open("a.rules", text)
    symbols = editor.request("textDocument/documentSymbol", types.DocumentSymbolParams(editor.document("a.rules")))
    assert [symbol.name for symbol in symbols] == ["A", "broken", "n", "p", "default"]
    spelt = [text[offset_of(text, s.range.start) : offset_of(text, s.range.end)] for s in symbols[3].children]
    assert spelt == ["rule r: A(x)\n        => x", 'test "t"(pass=p): a => a']
    assert symbols[3].range.end == types.Position(9, 1)

    editor.open("a.graph", "graph main(x) { return If(x, a=graph inner() { return x }) }\ngraph my::F(x) { return x }")
    symbols = editor.request("textDocument/documentSymbol", types.DocumentSymbolParams(editor.document("a.graph")))
    assert [symbol.name for symbol in symbols] == ["main", "my::F"]

    (tmp_path / "b.rules").write_text("pass all { rule break_on: A(x) => x }\nrule other: B(x) => x")
    found = editor.request("workspace/symbol", types.WorkspaceSymbolParams("BRK"))
    assert [(s.name, s.container_name, file_name(editor, s.location.uri)) for s in found] == [
        ("broken", None, "a.rules"),
        ("break_on", "all", "b.rules"),
    ]


def test_a_very_deep_term_is_no_harm(editor):
    first, last = show(editor, "a.graph", "G(‸x, " + "F(" * 50_000 + "‸x" + ")" * 50_001)
    assert definition(editor, last).range.start == first["position"]
    [deep] = show(editor, "a.rules", "rule r: " + "F(" * 50_000 + "‸x" + ")" * 50_000 + " => x")
    assert definition(editor, deep) is None
