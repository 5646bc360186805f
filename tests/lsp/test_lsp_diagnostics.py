"""Diagnostics, their fixes and formatting, as the text changes."""

import random
import re

import pytest
from lsprotocol import types
from pygls.workspace import PositionCodec, TextDocument

UNBOUND = "rule r: F(x) => zz\n"


def found(editor, name):
    return [(item.range.start.line, item.message.splitlines()[0]) for item in editor.diagnostics(name)]


def lines(editor, name):
    return [line for line, _ in found(editor, name)]


def place(item):
    return item.range.start.line, item.range.start.character, item.range.end.line, item.range.end.character


def edited(text, edits, encoding="utf-16"):
    document = TextDocument("file:///a", text, position_codec=PositionCodec(encoding))
    for edit in edits:
        document.apply_change(types.TextDocumentContentChangePartial(edit.range, edit.new_text))
    return document.source


def fixes(editor, name, where, only=None):
    params = types.CodeActionParams(editor.document(name), where, types.CodeActionContext([], only))
    return list(editor.request("textDocument/codeAction", params))


def formatting(editor, name):
    params = types.DocumentFormattingParams(editor.document(name), types.FormattingOptions(4, True))
    return editor.request("textDocument/formatting", params)


def test_beside_a_mistake_the_fixes_of_its_line_are_offered(editor):
    editor.open("a.rules", "use onnx\nrule r: Rleu(Sigmoidd(x)) => x\nrule s: Tanhh(x) => x\n")
    for line, character, names in [(1, 0, ["Relu", "Sigmoid"]), (1, 9, ["Relu"]), (2, 21, ["Tanh"]), (0, 8, [])]:
        cursor = types.Position(line, character)
        titles = [fix.title for fix in fixes(editor, "a.rules", types.Range(cursor, cursor))]
        assert sorted(titles) == [f"Change to `{name}`" for name in names]


def test_diagnostics_follow_the_edits(editor):
    editor.open("a.rules", "use onnx\nrule r: Conv(x, w, stride=s) => x\n")
    (item,) = editor.diagnostics("a.rules")
    assert (place(item), item.severity) == ((1, 19, 1, 25), types.DiagnosticSeverity.Error)
    assert item.message == "`Conv` has no attribute `stride`\nhelp: did you mean `strides`?"
    editor.change("a.rules", "s", (1, 25))
    assert found(editor, "a.rules") == []
    editor.change("a.rules", UNBOUND)
    assert found(editor, "a.rules") == [(0, "unbound variable `zz`")]
    editor.close("a.rules")
    assert found(editor, "a.rules") == []


@pytest.mark.parametrize(("offered", "column"), [(None, 28), (["utf-8"], 31), (["utf-7", "utf-32", "utf-8"], 27)])
def test_columns_count_what_the_client_offers(start_editor, offered, column):
    general = types.GeneralClientCapabilities(position_encodings=offered)
    editor = start_editor(capabilities=types.ClientCapabilities(general=general))
    editor.open("a.rules", '# one\r\n# two\rrule r: F(x, k="é😀") => G( zz)\r\n')
    assert place(editor.diagnostics("a.rules")[0]) == (2, column, 2, column + 2)
    editor.change("a.rules", "x", (2, column), (2, column + 2))
    assert found(editor, "a.rules") == []


def test_a_byte_order_mark_takes_a_column(editor):
    text = "\ufeffrule r:  F(xx) => xy\n"
    editor.open("a.rules", text)
    assert place(editor.diagnostics("a.rules")[0]) == (0, 19, 0, 21)
    assert edited(text, formatting(editor, "a.rules")) == text.replace("  ", " ")


def test_random_edits_leave_the_server_with_the_same_text(editor):
    """Formatting shows what it has, since it adds the last line end."""
    chance, rows = random.Random(1), ["#"]
    editor.open("a.rules", "#")
    for _ in range(60):
        row = chance.randrange(len(rows))
        start, end = sorted(chance.randint(1, len(rows[row])) for _ in range(2))
        new = chance.choice(["", "a", "é😀", "b\r\n#c"])
        columns = [len(rows[row][:index].encode("utf-16-le")) // 2 for index in (start, end)]
        editor.change("a.rules", new, (row, columns[0]), (row, columns[1]))
        rows[row : row + 1] = (rows[row][:start] + new + rows[row][end:]).split("\r\n")
    editor.change("a.rules", " ", (0, 0))
    assert edited(" " + "\r\n".join(rows), formatting(editor, "a.rules")) == "\r\n".join([*rows, ""])


def test_unsaved_imports_win_and_their_readers_follow(editor, tmp_path):
    (tmp_path / "é b#").mkdir()
    (tmp_path / "é b#/lib.rules").write_text("fn old(x) = x\n")
    (tmp_path / "middle.rules").write_text('import "é b#/../é b#/lib.rules"\n')
    editor.open("a.rules", 'import "middle.rules"\nrule r: F(const x) => fresh(x)\n')
    missing = [(1, "unknown function `fresh`")]
    assert found(editor, "a.rules") == missing
    editor.open("é b#/lib.rules", "fn fresh(x) = x\n")
    assert found(editor, "a.rules") == []
    editor.change("é b#/lib.rules", "fn fresh(x) = zz\n")
    (item,) = editor.diagnostics("a.rules")
    assert place(item) == (0, 7, 0, 21)
    assert "lib.rules:1: unbound variable `zz`" in item.message
    assert item.related_information[0].location.uri == editor.uri("é b#/lib.rules")
    editor.close("é b#/lib.rules")
    assert found(editor, "a.rules") == missing
    (tmp_path / "é b#/lib.rules").write_text("fn fresh(x) = x\n")
    editor.notify("workspace/didChangeWatchedFiles", types.DidChangeWatchedFilesParams([]))
    assert found(editor, "a.rules") == []


def test_a_buffer_is_found_through_a_link(editor, tmp_path):
    (tmp_path / "lib.rules").write_text("")
    (tmp_path / "link.rules").symlink_to("lib.rules")
    editor.open("lib.rules", "fn f(x) = x\n")
    editor.open("a.rules", 'import "link.rules"\nimport "lib.rules"\nfn g(x) = f(x)\n')
    assert found(editor, "a.rules") == []


@pytest.mark.parametrize("spelling", ["../lib.rules", "link.rules"])
def test_readers_follow_an_import_that_is_opened_after_them(editor, tmp_path, spelling):
    text = "fn f(x) = x\n"
    (tmp_path / "lib.rules").write_text(text)
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/link.rules").symlink_to("../lib.rules")
    editor.open("sub/a.rules", f'import "{spelling}"\nfn g(x) = f(x)\n')
    editor.open("lib.rules", text)
    editor.change("lib.rules", "")
    assert found(editor, "sub/a.rules") == [(1, "unknown function `f`")]


def test_a_mistake_shows_at_the_right_one_of_two_imports_with_one_name(editor, tmp_path):
    for folder, text in ("good", "fn f(x) = x\n"), ("bad", "fn g(x) = zz\n"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "lib.rules").write_text(text)
    editor.open("a.rules", 'import "good/lib.rules"\nimport "bad/lib.rules"\n')
    assert lines(editor, "a.rules") == [1]


def test_the_client_is_asked_to_watch_files_if_it_can(start_editor):
    watching = types.WorkspaceClientCapabilities(
        did_change_watched_files=types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True)
    )
    able = start_editor(capabilities=types.ClientCapabilities(workspace=watching))
    unable = start_editor(capabilities=types.ClientCapabilities())
    for each in (able, unable):
        each.open("a.rules", "")
    (registration,) = able.registrations
    assert registration.method == "workspace/didChangeWatchedFiles"
    assert "rules" in registration.register_options["watchers"][0]["globPattern"]
    assert unable.registrations == []


def test_documents_need_no_file(editor, tmp_path):
    editor.open("file:///C%3A/My%20Rules/lib.rules", "fn f(x) = x\n")
    editor.open("file:///c:/My%20Rules/a.rules", 'import "lib.rules"\nfn g(x) = f(x)\n')
    assert found(editor, "file:///c:/My%20Rules/a.rules") == []
    (tmp_path / "near.rules").write_text("fn f(x) = x\n")
    editor.open("untitled:Untitled-1", 'import "near.rules"\nfn g(x) = f(zz)\n')
    assert found(editor, "untitled:Untitled-1") == [(1, "unbound variable `zz`")]
    editor.open("untitled:Untitled-2", "graph g(x) {\n    return y\n}\n", "regraft-graph")
    assert lines(editor, "untitled:Untitled-2") == [1]


def test_the_settings_name_folders_of_imports(start_editor, tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "far/lib.rules").write_text("fn f(x) = x\n")
    editor = start_editor(settings={"include": ["far"]})
    editor.open("a.rules", 'import "lib.rules"\nfn g(x) = f(x)\n')
    assert found(editor, "a.rules") == []
    editor.notify("workspace/didChangeConfiguration", types.DidChangeConfigurationParams({"other": 1}))
    assert found(editor, "a.rules") == []
    editor.notify("workspace/didChangeConfiguration", types.DidChangeConfigurationParams({"regraft": {"include": 1}}))
    assert lines(editor, "a.rules") == [0]
    assert "must be a list of folders" in editor.client.messages[0].message


def test_a_note_is_related_information_if_the_client_shows_that(editor, start_editor):
    plain = start_editor(capabilities=types.ClientCapabilities())
    for each in (editor, plain):
        each.open("a.rules", "fn f(x) = x\nfn f(x) = x\n")
    (note,) = editor.diagnostics("a.rules")[0].related_information
    assert (place(note.location), note.message) == ((0, 3, 0, 4), "it is first defined here")
    assert "a.rules:1: it is first defined here" in plain.diagnostics("a.rules")[0].message


# Each line that ends in `#!` has one mistake, and no other has any.
BROKEN = {
    "a.rules": [
        "rule a: F(x => x #!\nrule b: G(x) => zz #!\nrule c: H(x) => => x #!\nfn f(x) = nothing(x) #!",
        "use strict\nop F(a b) #!\noption k = ) #!\nfn f(x = #\n) 1 #!\nrule r: F(x) => f(k)\nrule s: Nope(x) => x #!",
        "pass p {\n rule a: F(x) => zz #!\n rule b: F(x => x #!\n rule c: F(x) => zz #!\n}\npipeline default { p }",
        "pass p {\n rule a: F(x)) => x #!\n rule b: G(x) => x\n}\nrule c: H(x) => zz #!",
        "pass p {\n rule a: F(x => x #!\n}\nrule c: H(x) => zz #!",
        "pass p(order=) { #!\n rule a: F(x) => zz #!\n}\nrule c: H(x) => x",
        'test "t": graph g(x) { y = ) #!\nrule c: H(x) => zz #!',
        "fn f(x) = (x y #!\ntype t = u8..i8 #!\nfn g(x) = [x y #!\nintended a: 1 #!",
        'use strict\nimport "nowhere.rules" #!\nrule r: F(x) => f(x)',
    ],
    "a.graph": [
        "F(x y) #!\nG(x)\nH(,) #!",
        "graph g(x) {\n  a = F(x x) #!\n  b = G(a)\n  c = H(b)) #!\n  d = ; #!\n  return c\n}",
        "graph g(x) {\n  a = F(x\n  b = G(a) #!\n  return b\n}\ngraph F(x x) { #!\n  y = G(x)\n  return y\n}",
        "graph g(x) {\n  a = If(x, b=graph t() {\n    y = F(,) #!\n    return y\n  })\n  c = ] #!\n  return a\n}",
        "use onnx\ngraph g(x) {\n  a = Relu(zz) #!\n  return a\n}",
    ],
}


@pytest.mark.parametrize("name", BROKEN)
def test_it_goes_on_past_a_syntax_error_and_adds_no_false_ones(editor, name):
    editor.open(name, "")
    for text in BROKEN[name]:
        editor.change(name, text)
        marked = [number for number, line in enumerate(text.splitlines()) if line.endswith("#!")]
        assert sorted(lines(editor, name)) == marked, (text, found(editor, name))


FIXES = [
    ("use onnx\nrule r: Rellu(x) => x\n", "Rellu", "Relu"),
    ("use onnx\nrule r: Conv(x, w, stride=s) => x\n", "stride", "strides"),
    ("use onnx\nrule r: Cast(x, to=float32) => x\n", "float32", "f32"),
    ("rule r: F(value) => valeu\n", "valeu", "value"),
    ('import "onx.rules"\n', "onx", "onnx"),
    ("rule r: F(x) -> x\n", "->", "=>"),
    ("rule r: F(x) => x;\n", ";", ""),
    ("rule a: F(x) => x\npass p { a;b }\nrule b: G(x) => x\n", ";", " "),
    ('import "onnx/atention.rules"\n', "atention", "attention"),
    ("fn f(a) = a\n  // a comment\n", "//", "#"),
    ("fn f(a, b) = a&&b\n", "&&", " and "),
    ("fn f(a) = (!a)\n", "!", "not "),
    ("// a comment\n", "//", "#"),
    ("use com.acme\n", "acme", "acme 1"),
    ("# Mine.\r\nuse onnx\r\nrule r: my::F(x) => x\r\n", "onnx\r\n", "onnx\r\nuse my 1\r\n"),
]


def test_a_quick_fix_mends_its_mistake(editor):
    editor.open("a.rules", "")
    for text, wrong, right in FIXES:
        editor.change("a.rules", text)
        where = editor.diagnostics("a.rules")[0].range
        (fix,) = fixes(editor, "a.rules", where)
        assert fixes(editor, "a.rules", where, ["refactor"]) == []
        assert fixes(editor, "a.rules", types.Range(types.Position(9, 0), types.Position(9, 0))) == []
        mended = edited(text, fix.edit.changes[editor.uri("a.rules")])
        assert mended == text.replace(wrong, right)
        editor.change("a.rules", mended)
        assert found(editor, "a.rules") == []


@pytest.mark.parametrize(
    ("text", "hint"),
    [("use strict\nop `my-op`(a)\nrule r: Myop(x) => x\n", "`my-op`"), ("fn half(a) = a // 2\n", "`#`")],
)
def test_there_is_no_quick_fix_that_would_mean_something_else(editor, text, hint):
    editor.open("a.rules", text)
    (item,) = editor.diagnostics("a.rules")
    assert hint in item.message
    assert fixes(editor, "a.rules", item.range) == []


def test_overlaps_and_loops_show_on_save_until_the_next_edit(editor):
    text = "rule a: F(G(x)) => A(x)\nrule b: G(H(x)) => B(x)\nrule there: P(x) => Q(x)\nrule back: Q(x) => P(x)\n"
    editor.open("a.rules", text)
    assert found(editor, "a.rules") == []
    loop, overlap = editor.save("a.rules")
    assert loop.severity == overlap.severity == types.DiagnosticSeverity.Warning
    assert re.search("`there`.*`back`", loop.message) and loop.range.start.line >= 2
    assert "F(G(H(x)))" in overlap.message and overlap.related_information
    editor.open("unrelated.rules", UNBOUND)
    assert len(editor.diagnostics("a.rules")) == 2
    (fix,) = fixes(editor, "a.rules", overlap.range)
    assert fix.title == 'Add `intended a, b: "why"`'
    editor.change("a.rules", edited(text, fix.edit.changes[editor.uri("a.rules")]))
    assert found(editor, "a.rules") == []
    assert [item.message for item in editor.save("a.rules")] == [loop.message]


def test_formatting_is_that_of_fmt(editor, regraft):
    editor.open("a.rules", "")
    for text in [
        "# é😀\r\nrule r:F( x )=>x\r\n\r\n\r\n# end\r\n",
        "fn f(x)=x",
        "\n\nfn f(x) = x\n",
        "fn f(x) = x\n\n\n",
    ]:
        editor.change("a.rules", text)
        formatted = regraft("fmt", "-", input=text.encode(), text=False).stdout.decode()
        assert edited(text, formatting(editor, "a.rules")) == formatted != text
        editor.change("a.rules", formatted)
        assert formatting(editor, "a.rules") == ()
    editor.change("a.rules", "rule r:F(")
    assert formatting(editor, "a.rules") is None
