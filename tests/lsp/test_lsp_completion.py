"""Completion, signature help and hover. Few of these texts parse."""

import re

import pytest
from lsprotocol import types
from marks import apply, position, show

HEAD = """use onnx
op Load(address, align=8) impure
option limit = 1
# Half of a number.
fn half(number) = number / 2
pattern negated(v) = Neg(v)
rule earlier: Abs(other) => other
pass tidy { earlier }
"""

# The text after HEAD, what must be offered, and what must not.
OFFERS = [
    ("ru‸", "rule test fn import", "Add half"),
    ("rule r: Tr‸", "Transpose Load negated const", "rule other"),
    ("rule r: Transpose(x, ‸", "perm= x Neg", "align= other r"),
    ("rule r: Unsqueeze(x, a‸) => x\nrule s: Neg(y) => y", "axes=", "y a"),
    ("rule r: Load(Neg(x), ‸", "align=", "perm="),
    ("rule r: Load(x, align=‸", "x limit", "align= align"),
    ("rule r: n @ $f(x, const w, ..rest) let k = 1 if ‸", "n f x w rest k half rank len eval limit self", "other"),
    ("rule r: $f(x) => $‸", "f", "Add"),
    ("rule r: Neg(x) ‸", "if let", "Add"),
    ("rule r: Neg(x) => Concat([‸ for i, j in x]...", "i j x", ""),
    ("rule r: Neg(x) if all(i > 0 for i in x) => ‸", "x", "i"),
    ("rule r for F in [Add, Mul]: ‸", "F", ""),
    ("fn g(first, second) = ‸", "first second half", "g number"),
    ("analysis z(v) { case Neg(a) => 1 case Abs(b) => ‸", "v b", "a"),
    ("axiom odd: p @ Load(x) => ‸", "p x half", "other"),
    ("pass p { ‸", "earlier tidy fold rule", "Add half"),
    ("pass p {\n    rule r: Neg(x) => x\n    ‸\n}", "earlier rule", "x"),
    ("pass p {\n    rule r: Neg(x) =>\n        ‸\n}", "x Abs", "earlier"),
    ("pass p(‸", "order= where=", "Add"),
    ("pass p(order=‸", "saturate", "forward Add"),
    ("pass p(once=true, requires=[fold, ‸", "tidy", "true"),
    ("pass p(where=‸", "self half", "order="),
    ("pipeline p { repeat { ‸", "tidy repeat", "half"),
    ("pipeline p { if ‸", "limit half", "tidy"),
    ("pipeline p { tidy(‸", "limit= earlier= where=", "order="),
    ('test "t"(‸', "pass= limit=", "Add"),
    ('test "t"(pass=‸', "tidy", "Add"),
    ('test "t": Add(a: f32[n], b) => ‸', "a b Add unchanged", "half n"),
    ('test "t": Add(a: ‸', "f32", "Add"),
    ("intended earlier, ‸", "earlier", "Add"),
    ("op Mine(a) ‸", "commutative effect", "Add"),
    ("use ‸", "onnx strict", "Add"),
    ('import "‸', "near.rules sub/ onnx.rules", "a.rules Add"),
    ('import "sub/f‸"', "sub/far.rules", "near.rules"),
]
GRAPH_OFFERS = [
    ("graph(x: f32[n], Y) {\n a = Neg(x)\n b = Add(a, ‸", "x a Relu", "n half"),
    ("graph(x) {\n a = If(x, then_branch=graph(i) { j = Neg(i) return j }, ‸", "x else_branch=", "i j"),
    ("graph(x) { return my::F(x, ‸) }\ngraph my::F(y, k=1) { return y }", "k= my::F", "y"),
]


def complete(editor, place):
    return editor.request("textDocument/completion", types.CompletionParams(**place)).items


def test_what_is_offered_depends_on_the_place(editor, tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ["near.rules", "sub/far.rules", "a.rules"]:
        (tmp_path / name).write_text("# Nothing.\n")
    for name, head, cases in [("a.rules", HEAD, OFFERS), ("a.graph", "", GRAPH_OFFERS)]:
        for text, wanted, unwanted in cases:
            labels = {item.label for item in complete(editor, *show(editor, name, head + text))}
            assert not set(wanted.split()) - labels, text
            assert not set(unwanted.split()) & labels, text
    for text in ["# Ad‸", 'rule r: F("Ad‸', "rule ‸", "fn f(a) = a /‸"]:
        assert not complete(editor, *show(editor, "a.rules", HEAD + text)), text


def test_an_item_replaces_the_word_with_its_domain(editor):
    text = "# Mine.\nop my.own::Gelu(x)\nrule r: F(my.own::G‸"
    [item] = [item for item in complete(editor, *show(editor, "a.rules", text)) if "Gelu" in item.label]
    assert (item.detail, item.documentation) == ("my.own::Gelu(x)", "Mine.\n")
    assert apply(text[:-1], [item.text_edit]).endswith("F(my.own::Gelu")


def test_a_key_that_has_its_equals_sign_gets_no_second(editor):
    for written in ["pe‸=p", "pe‸rm=p", "‸prm =p", "pe‸p"]:
        text = f"use onnx\nrule r: Transpose(x, {written}) => x"
        [item] = [item for item in complete(editor, *show(editor, "a.rules", text)) if item.label == "perm="]
        assert apply(text.replace("‸", ""), [item.text_edit]).endswith("Transpose(x, perm=p) => x"), written


def test_the_words_that_are_offered_are_the_languages(editor, regraft, root, tmp_path):
    def labels(text):
        return [item.label for item in complete(editor, *show(editor, "a.rules", text))]

    sources = [*root.glob("src/lang/builtin/*.c"), *root.glob("src/ir/*.c")]
    functions = {name for path in sources for name in re.findall(r'\{"(\w+)", \w+, \d', path.read_text())}
    assert functions <= set(labels("fn f() = ‸"))
    lines = [f"op A{flag}(a, b) {flag}" for flag in labels("op A(a) ‸")]
    for kind, body in [("pass", "{}"), ("rule", ": F(x) => x")]:
        for key in labels(f"{kind} p(‸"):
            values = labels(f"{kind} p({key}‸")
            values = ["1"] if "self" in values else values
            lines += [f"{kind} p{len(lines)}_{number}({key}{value}) {body}" for number, value in enumerate(values)]
    assert len(lines) > 40
    (tmp_path / "all.rules").write_text("\n".join(lines))
    regraft("list", "-r", tmp_path / "all.rules")


def test_signature_help_follows_the_arguments(editor):
    for text, label, active in [
        ("rule r: Gemm(‸", "Gemm(A, B, C?, alpha=1, beta=1, transA=0, transB=0)", "A"),
        ("rule r: Gemm(Neg(a), [1, ‸", "Gemm(", "B"),
        ("rule r: Gemm(a, b, beta=‸) => a", "Gemm(", "beta=1"),
        ("rule r: Concat(a, b, ‸", "Concat(inputs..., axis=…)", "inputs..."),
        ("rule r: Load(x, align=(1 + ‸", "Load(address, align=8)", "align=8"),
        ("rule r: Neg(x) if half(‸", "half(number)", "number"),
        ("rule r: Neg(x) if close(1, 2, ‸", "close(a, b, tolerance)", "tolerance"),
        ("rule r: Neg(x) if len(‸", "len(a)", "a"),
    ]:
        [place] = show(editor, "a.rules", HEAD + text)
        answer = editor.request("textDocument/signatureHelp", types.SignatureHelpParams(**place))
        [signature] = answer.signatures
        assert signature.label.startswith(label)
        assert signature.label[slice(*signature.parameters[answer.active_parameter].label)] == active
    [place] = show(editor, "a.rules", HEAD + "rule r: Neg(x) ‸")
    assert editor.request("textDocument/signatureHelp", types.SignatureHelpParams(**place)) is None


def test_hover_shows_comments_and_schemas(editor):
    for text, parts in [
        ("# One.\n# Two.\nrule r: F(x) => x\npass p { ‸r }", ["rule r: F(x) => x\n```", "One.\nTwo.\n"]),
        ("# Not this.\n\nfn f(a) = a # But this.\nfn g(a) = ‸f(a)", ["```\n\nBut this."]),
        (
            "use onnx\nrule r: ‸Conv(x, w) => x",
            ["1, 11, 22", "`B` (optional): f32", "`group`: integer, by default `1`"],
        ),
        ("use onnx 11\nrule r: ‸Squeeze(x) => x", ["Squeeze(data, axes=none)", "This is version 11"]),
        ("use onnx\nrule r: Squeeze(x, ‸axes=a) => x", ["version 11, attribute `axes`", "version 13, input 1"]),
        ("fn f(a) = ‸single_use(a)", ["single_use(v)", "whether that is 1"]),
        ('import "onnx.rules"\npipeline p { ‸standard }', ["pipeline standard {", "Quantisers", "`onnx.rules`"]),
        ('import "‸onnx.rules"', ["The default clean-up"]),
        ("rule r:\n    F(x)\n    => ‸x", ["The variable `x`", "\nF(x)\n"]),
    ]:
        hover = editor.request("textDocument/hover", types.HoverParams(**show(editor, "a.rules", text)[0]))
        assert not [part for part in parts if part not in hover.contents.value], hover.contents.value


@pytest.mark.slow
def test_every_request_answers_wherever_the_text_is_cut(editor):
    text = (
        "type t = u8\nop A(a: t, k=1) -> t = a\npass p(where=f(self)) {\n rule r for F in [A]: n @ F($g(x), ..s)|`b`\n"
        ' if all(i for i in x) => "é"\n}\npipeline q { if b { p(r=none) } }\ntest "t": graph(x) { ^b: return x } => x'
    )
    answers = 0
    for cut in [token.end() for token in re.finditer(r"\w+|\S", text)]:
        for name in ["a.rules", "a.graph"]:
            show(editor, name, text[:cut])
            place = {"text_document": editor.document(name), "position": position(text, cut)}
            answers += bool(editor.request("textDocument/hover", types.HoverParams(**place)))
            editor.request("textDocument/signatureHelp", types.SignatureHelpParams(**place))
            editor.request("textDocument/documentSymbol", types.DocumentSymbolParams(editor.document(name)))
        answers += bool(complete(editor, place | {"text_document": editor.document("a.rules")}))
    assert answers > 50
