"""No shipped rule file crashes the server when it is cut at a token. REGRAFT_CUTS=all tries every token."""

import os
import random
import re

from test_lsp_protocol import SHUTDOWN, START, frame, talk

TOKEN = re.compile(r'#.*|"(?:\\.|[^"\\\n])*"|\w+|<=>|[=<>!]=|[=-]>|\.\.\.?|\S')
CUTS = os.environ.get("REGRAFT_CUTS", "150")


def cut_at(path, ends):
    """The messages that cut the file ever shorter. A request after each edit keeps edits from being checked as one."""
    text, document = path.read_text(), {"uri": path.as_uri()}
    item = document | {"languageId": "regraft", "version": 0, "text": text}
    yield frame({"method": "textDocument/didOpen", "params": {"textDocument": item}})
    for version, end in enumerate(sorted(ends, reverse=True), 1):
        column = len(text[text.rfind("\n", 0, end) + 1 : end].encode("utf-16-le")) // 2
        start = {"line": text.count("\n", 0, end), "character": column}
        change = {"range": {"start": start, "end": {"line": len(text), "character": 0}}, "text": ""}
        params = {"textDocument": document | {"version": version}, "contentChanges": [change]}
        yield frame({"method": "textDocument/didChange", "params": params})
        method = ["textDocument/codeLens", "textDocument/formatting"][version % 2] if CUTS != "all" else "$/nothing"
        yield frame({"id": version, "method": method, "params": {"textDocument": document}})
    yield frame({"method": "textDocument/didClose", "params": {"textDocument": document}})


def test_a_shipped_file_may_end_at_any_token(regraft, root):
    paths = sorted(path for folder in ("rules", "examples") for path in (root / folder).rglob("*.rules"))
    cuts = [(path, token.end()) for path in paths for token in TOKEN.finditer(path.read_text())]
    assert len(cuts) > 10_000
    if CUTS != "all":
        cuts = random.Random(1).sample(cuts, int(CUTS))
    ends = {path: [end for other, end in cuts if other == path] for path in paths}
    for group in [[path] for path in paths] if CUTS == "all" else [paths]:
        pieces = (piece for path in group if ends[path] for piece in cut_at(path, ends[path]))
        messages = talk(regraft, START, *pieces, SHUTDOWN)
        checked = [message["params"] for message in messages if message.get("params", {}).get("version")]
        assert len(checked) == sum(len(ends[path]) for path in group)
        assert any(params["diagnostics"] for params in checked)
