"""The transport and the life cycle, byte by byte: a client library would not send most of this."""

import json
import re

import pytest


def frame(body):
    body = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0"} | body).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


START = frame({"id": "start", "method": "initialize", "params": {"capabilities": {}}})
SHUTDOWN, EXIT = frame({"id": "end", "method": "shutdown"}), frame({"method": "exit"})


def talk(regraft, *pieces, code=0):
    output, messages = regraft("lsp", input=b"".join(pieces), text=False, code=code).stdout, []
    while output:
        header = re.match(rb"Content-Length: (\d+)\r\n\r\n", output)
        end = header.end() + int(header[1])
        messages.append(json.loads(output[header.end() : end]))
        output = output[end:]
    return messages


def outcomes(messages):
    return [(message["id"], message.get("error", {}).get("code")) for message in messages if "id" in message]


def test_a_client_library_can_start_and_end_it(editor):
    assert editor.capabilities.position_encoding == "utf-16"
    assert editor.capabilities.text_document_sync.change == 2


@pytest.mark.parametrize(
    ("pieces", "code"),
    [([START, SHUTDOWN, EXIT], 0), ([START, SHUTDOWN], 0), ([START, EXIT], 1), ([EXIT], 1), ([START, EXIT[:-3]], 1)],
)
def test_the_exit_code_says_whether_it_was_shut_down(regraft, pieces, code):
    talk(regraft, *pieces, code=code)


def test_requests_are_refused_before_the_start_and_after_the_end(regraft):
    early, late = frame({"id": 1, "method": "shutdown"}), frame({"id": 2, "method": "textDocument/formatting"})
    ignored = frame({"method": "textDocument/didOpen"})
    messages = talk(regraft, early, ignored, START, START, SHUTDOWN, ignored, late, EXIT, late)
    assert outcomes(messages) == [(1, -32002), ("start", None), ("start", -32600), ("end", None), (2, -32600)]
    assert len(messages) == 5


def test_a_bad_message_gets_its_error_and_the_server_lives_on(regraft):
    cases = [
        (frame(b'{"jsonrpc": "2.0", "id": 1'), (None, -32700)),
        (frame(b""), (None, -32700)),
        (frame(b'"\xff"'), (None, -32700)),
        (frame(b"[" * 100_000), (None, -32700)),
        (frame(b"[]"), (None, -32600)),
        (frame(b"7"), (None, -32600)),
        (frame(b'{"id": 2, "method": "shutdown"}'), (2, -32600)),
        (frame({"id": 3}), (3, -32600)),
        (frame({"id": [], "method": "shutdown"}), (None, -32600)),
        (frame({"id": float("nan"), "method": "shutdown"}), (None, -32600)),
        (frame({"id": 'a "b"', "method": "nothing"}), ('a "b"', -32601)),
        (frame({"id": 4, "method": "textDocument/didOpen"}), (4, -32601)),
        (b"Content-Length: many\r\n\r\n" + b"{}" * 500, (None, -32700)),
        (b"content-type: a\r\n" + frame({"id": 5, "method": "$/nothing"}).lower(), (5, -32601)),
        (frame(b" " * (2**26 + 1)), (None, -32600)),
    ]
    unanswered = [frame({"method": "nothing"}), frame({"id": 9, "result": None})]
    messages = talk(regraft, START, *(case for case, _ in cases), *unanswered, SHUTDOWN, EXIT)
    assert outcomes(messages) == [("start", None), *(outcome for _, outcome in cases), ("end", None)]
    assert "at most 64 MiB" in messages[-2]["error"]["message"]


def test_a_bad_notification_is_logged(regraft):
    change = {"textDocument": {"uri": "file:///a.rules", "version": 1}, "contentChanges": []}
    messages = talk(regraft, START, frame({"method": "textDocument/didChange", "params": change}), SHUTDOWN)
    assert messages[1]["method"] == "window/logMessage"
    assert messages[1]["params"]["message"] == "`file:///a.rules` is not open"


def test_a_text_that_has_missed_an_edit_gets_no_edits(regraft):
    document = {"uri": "file:///a.rules", "version": 1, "languageId": "regraft", "text": "fn f(x)=x"}

    def notify(method, text=""):
        params = {"textDocument": document, "contentChanges": [{"text": text}]}
        return frame({"method": f"textDocument/{method}", "params": params})

    ask = frame({"id": 1, "method": "textDocument/formatting", "params": {"textDocument": document}})
    messages = talk(
        regraft, START, notify("didOpen"), notify("didChange", "\ud83d"), ask, notify("didChange"), ask, code=1
    )
    assert outcomes(messages)[1:] == [(None, -32700), (1, -32803), (1, None)]


@pytest.mark.parametrize("change", [{"text": "\ud83d"}, {"text": "", "range": {"start": {"line": -1}}}])
def test_a_rename_does_not_reach_into_a_text_that_has_missed_an_edit(regraft, change):
    lib = {"uri": "file:///lib.rules", "version": 1, "languageId": "regraft", "text": "fn f(x) = x"}
    user = lib | {"uri": "file:///user.rules", "text": 'import "lib.rules"\nfn g(x) = f(x)'}
    opened = [frame({"method": "textDocument/didOpen", "params": {"textDocument": each}}) for each in (lib, user)]
    lost = frame({"method": "textDocument/didChange", "params": {"textDocument": user, "contentChanges": [change]}})
    params = {"textDocument": lib, "position": {"line": 0, "character": 3}, "newName": "h"}
    rename = frame({"id": 1, "method": "textDocument/rename", "params": params})
    messages = talk(regraft, START, *opened, rename, lost, rename, code=1)
    assert [code for asked, code in outcomes(messages) if asked == 1] == [None, -32803]
