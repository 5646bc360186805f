"""For the tests about names: texts in which `‸` marks places, and applying the server's edits."""

from lsprotocol import types
from pygls.uris import to_fs_path

MARK = "‸"


def position(text, offset):
    before = text[:offset]
    return types.Position(before.count("\n"), len(before.rpartition("\n")[2].encode("utf-16-le")) // 2)


def offset_of(text, place):
    lines = text.split("\n")
    start = lines[place.line].encode("utf-16-le")[: 2 * place.character].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: place.line]) + len(start)


def show(editor, name, marked):
    """Opens or replaces the document. Gives the parameters that name each marked place."""
    text = marked.replace(MARK, "")
    if name in editor.versions:
        editor.change(name, text)
    else:
        editor.open(name, text)
    offsets = [offset for offset, char in enumerate(marked) if char == MARK]
    return [
        {"text_document": editor.document(name), "position": position(text, offset - count)}
        for count, offset in enumerate(offsets)
    ]


def apply(text, edits):
    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        text = text[: offset_of(text, edit.range.start)] + edit.new_text + text[offset_of(text, edit.range.end) :]
    return text


def file_name(editor, uri):
    return to_fs_path(uri).removeprefix(f"{editor.folder}/")
