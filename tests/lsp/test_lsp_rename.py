"""A rename changes every use and no meaning, or else it is refused."""

import random
import re
import shutil

import pytest
from lsprotocol import types
from marks import apply, file_name, position, show
from pygls.exceptions import JsonRpcException

REFUSALS = [
    ("rule r: F(‸x, y) => x", "y", r"`y` at a.rules:1:14 would mean something else"),
    ("option n = 1\nrule r: F(‸x) => G(x, n)", "n", "`n` at a.rules:2:22 would mean"),
    ("rule r: F(x) => G([x for ‸i in [1]]...)", "x", "would mean something else"),
    ("fn ‸f(a) = len(a)", "len", "`len` at a.rules:1:11 would mean"),
    ("fn ‸f(a) = 1\nfn g(a) = 2", "g", "`g` is defined twice"),
    ("rule ‸r: F(x) => x\npipeline p { fold }", "fold", "would mean something else"),
    ("rule ‸r: F(x) => x\npass r { r }\npipeline p { r }\npipeline q { p(r=none) }", "s", "would mean something else"),
    ("op ‸A(a)\nrule r: B(x) => A(x)", "B", "would mean something else"),
    ("use onnx\nop ‸A(a)\nrule r: A(x) => x", "Neg", "would mean something else"),
    ("op ‸A(a)\nrule z for F in [A]: F(0) => 0\npass p { z_A }", "B", "no rule, pass or pipeline `z_A`"),
    ("op A(a, ‸k=1)\nop B(a, k=1)\nrule r: A(x, ..r) => B(x, ..r)", "j", "other operators have an attribute"),
    ("rule r: F(‸x) => x", "X", "would mean something else"),
    ("analysis z(‸v) { case F(a) => 1 }", "V", "a parameter is a name"),
    ("rule r: F(‸x) => x", "self", "`self` cannot be bound"),
    *[("rule r: F(‸x) => x", name, "is no name") for name in ["", "a b", "1x", "f32", "_", "a#", "a\0", "x)"]],
    ("rule r: F(‸x) => x", "then", "`then` is a keyword"),
    ("op ‸A(a)", "a", "upper-case"),
    ("pipeline ‸default {}", "other", "is what a file runs"),
    ("pipeline ‸other {}", "default", "is what a file runs"),
    ("option ‸n = true", "fast_math", "the engine reads"),
    ('import "onnx.rules"\npipeline p { ‸clean_up }', "mine", "the built-in `onnx.rules` defines it"),
    ("rule r: F(x) if ‸rank(x) > 0 => x", "order", "it is built in"),
    ("use onnx\nrule r: ‸Neg(x) => x", "Minus", "no file defines it"),
    ("rule r: F(x) => x\npipeline p { ‸a }", "b", "named after its file"),
    ("fn ‸f(a) = 1\nfn g(a) = f(a", "h", "mend `a.rules` first"),
    ("rule r: F(x) =‸> x", "y", "no name here"),
    ("graph(‸x) { y = F(x) return y }", "y", "already has a value `y`"),
    ("graph(x) { return If(a=graph(‸y) { return F(x, y) }) }", "x", "would mean something else"),
    ("graph(‸x) { y = F(x) return G(x, ", "z", "mend `a.graph` first"),
]


def rename(editor, place, new_name):
    changes = editor.request("textDocument/rename", types.RenameParams(new_name=new_name, **place)).changes
    return {file_name(editor, uri): edits for uri, edits in changes.items()}


def test_refusals_give_their_reason(editor):
    for text, new_name, reason in REFUSALS:
        [place] = show(editor, "a.graph" if text.startswith("graph") else "a.rules", text)
        try:
            answer = rename(editor, place, new_name)
        except JsonRpcException as error:
            answer = error.message
        assert re.search(reason, str(answer)), (text, new_name)


def test_only_the_name_is_replaced(editor):
    for name, text, new_name, old_name, expected in [
        ("a.rules", "rule r: $f(x) => ‸$f(x)", "g", "f", "rule r: $g(x) => $g(x)"),
        ("a.rules", "rule e: A <=> B\npass p { ‸e_forward }", "q", "e", "rule q: A <=> B\npass p { q_forward }"),
        ("a.rules", "op `a-b`(x)\nrule r: ‸`a-b`(x) => x", "Ab", "`a-b`", "op Ab(x)\nrule r: Ab(x) => x"),
        ("a.rules", "fn f(a) = a‸ # a\nfn g(b) = b", "b", "a", "fn f(b) = b # a\nfn g(b) = b"),
        ("a.graph", 'graph(%"x.1") { return ‸%"x.1" }', "x", '%"x.1"', "graph(x) { return x }"),
        ("a.graph", "F(‸x, x)", '%"a b"', "x", 'F(%"a b", %"a b")'),
    ]:
        [place] = show(editor, name, text)
        assert editor.request("textDocument/prepareRename", types.PrepareRenameParams(**place)).placeholder == old_name
        assert apply(text.replace("‸", ""), rename(editor, place, new_name)[name]) == expected


def test_files_that_are_not_open_are_edited_and_checked(editor, tmp_path):
    files = {
        "ops.rules": "op Twice(a)\nfn half(a) = a / 2\n",
        "loose.rules": "rule loose: Twice(x) => x\n",
        "both.rules": 'import "ops.rules"\nimport "loose.rules"\nfn third(a) = a / 3\n',
        "stranger.rules": "op Twice(a)\nfn half(a) = (\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    op, call = show(editor, "main.rules", 'import "ops.rules"\nrule r: ‸Twice(x) => G(‸half(x))')
    assert set(rename(editor, op, "Double")) == {"main.rules", "ops.rules", "loose.rules"}
    assert apply(files["ops.rules"], rename(editor, call, "part")["ops.rules"]) == "op Twice(a)\nfn part(a) = a / 2\n"
    with pytest.raises(JsonRpcException, match="`third` is defined twice"):
        rename(editor, call, "third")


def test_a_file_whose_import_is_not_found_may_use_the_name(editor, tmp_path):
    """As one does that is run with `-I`, if the setting `include` lacks that folder."""
    (tmp_path / "sub").mkdir()
    places = show(editor, "lib.rules", "op ‸Twice(a)\nfn ‸half(a) = a / 2\nrule ‸r: F(x) => x\noption ‸n = 1\n")
    uses = ["rule s: Twice(x) => x", "fn f(a) = half(a)", "pass p { r }", "fn f(a) = n"]
    for place, use in zip(places, uses, strict=True):
        (tmp_path / "sub/user.rules").write_text(f'import "lib.rules"\n{use}\n')
        new_name = "Other" if "Twice" in use else "other"
        with pytest.raises(JsonRpcException, match=r"mend `user\.rules` first"):
            rename(editor, place, new_name)
        (tmp_path / "sub/user.rules").write_text('import "lib.rules"\nfn f(half, r, n) = half + r + n # Twice\n')
        assert set(rename(editor, place, new_name)) == {"lib.rules"}


@pytest.mark.slow
@pytest.mark.repetitive
@pytest.mark.parametrize("shipped", ["tests/language", "rules/examples"])
def test_shipped_files_pass_their_tests_after_random_renames(editor, regraft, root, tmp_path, shipped):
    draw, renamed = random.Random(1), 0
    files = draw.sample(sorted((root / shipped).glob("*.rules")), 4)
    for source in (root / shipped).rglob("*.rules"):
        if source in files or any(f'{source.name}"' in file.read_text() for file in files):
            (tmp_path / source.relative_to(root / shipped)).parent.mkdir(exist_ok=True)
            shutil.copy(source, tmp_path / source.relative_to(root / shipped))
    before = regraft("test", tmp_path).stdout
    for name in [file.name for file in files]:
        editor.open(name, (tmp_path / name).read_text())
        for _ in range(40):
            text = (tmp_path / name).read_text()
            word = draw.choice([w for w in re.finditer(r'#.*|"(?:\\.|[^"\n])*"|(\w+)', text) if w[1]])
            place = {"text_document": editor.document(name), "position": position(text, word.start())}
            try:
                old = editor.request("textDocument/prepareRename", types.PrepareRenameParams(**place)).placeholder
            except JsonRpcException:
                continue
            for file, edits in rename(editor, place, f"{'Z' if not old[0].islower() else 'z'}z{renamed}").items():
                (tmp_path / file).write_text(apply((tmp_path / file).read_text(), edits))
                if file in editor.versions:
                    editor.change(file, (tmp_path / file).read_text())
            renamed += 1
    assert renamed > 30
    assert regraft("test", tmp_path).stdout == before
