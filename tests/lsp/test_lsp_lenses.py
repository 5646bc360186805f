"""The lenses, and the commands that they run."""

import asyncio
import os
import subprocess

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

RULES = """rule neg_neg: Neg(Neg(x)) => x
pass more {
    rule unscale: Scale(x, const k) => x if k == 1
    rule twice for op in [Abs, Relu]: op(op(x)) => op(x)
    rule absent: Sin(x) => x
}
test "same": Neg(Neg(x)) => x
test "same": Neg(x) => x
"""
TYPED = """type t = u8
op Add(a: t, b: t) -> t = a + b
rule right: Add(x, 0) => x
rule wrong: Add(x, 1) => x
"""


def lenses(editor, name="a.rules"):
    listed = editor.request("textDocument/codeLens", types.CodeLensParams(editor.document(name)))
    return {(lens.range.start.line, lens.command.command.removeprefix("regraft.")): lens.command for lens in listed}


def counts(editor):
    return [command.title for (_, kind), command in lenses(editor).items() if kind == "explain"]


def click(editor, command):
    result = editor.request("workspace/executeCommand", types.ExecuteCommandParams(command.command, command.arguments))
    assert editor.client.messages[-1].message == result["message"]
    return result["ok"], result["message"]


def configure(editor, graph):
    editor.notify("workspace/didChangeConfiguration", types.DidChangeConfigurationParams({"regraft": {"graph": graph}}))


def test_a_lens_runs_its_test_as_it_is_in_the_buffer(editor):
    editor.open("a.rules", RULES)
    listed = lenses(editor)
    assert sorted(listed) == [(0, "prove"), (2, "prove"), (3, "prove"), (4, "prove"), (6, "test"), (7, "test")]
    assert click(editor, listed[6, "test"]) == (True, 'the test "same" passed')
    is_good, message = click(editor, listed[7, "test"])
    assert not is_good and "a.rules:8:" in message and "Neg(x)" in message
    editor.change("a.rules", "rule r: F(x) => zz\n" + RULES + "rule (")
    assert len(lenses(editor)) == len(listed) + 1
    assert "unbound variable `zz`" in click(editor, listed[6, "test"])[1]
    editor.change("a.rules", "")
    assert click(editor, listed[6, "test"]) == (False, "there is no test `same` in this file")


def test_a_lens_proves_its_rule(editor):
    editor.open("a.rules", TYPED)
    listed = lenses(editor)
    is_good, message = click(editor, listed[2, "prove"])
    assert is_good and message.startswith("proved right")
    is_good, message = click(editor, listed[3, "prove"])
    assert not is_good and message.startswith("refuted wrong") and "\n    test " in message


def test_typing_goes_on_during_a_proof_which_can_be_cancelled(start_editor, tmp_path, monkeypatch):
    solver = tmp_path / "bitwuzla"
    solver.write_text(f"#!/bin/sh\nread line && touch {tmp_path}/asked\nexec sleep 1000\n")
    solver.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    editor = start_editor()
    editor.open("a.rules", TYPED)
    params = types.ExecuteCommandParams("regraft.prove", [editor.uri("a.rules"), "wrong"])

    async def start():
        return asyncio.ensure_future(editor.client.protocol.send_request_async("workspace/executeCommand", params, "p"))

    proof = editor.wait(start())
    editor.until((tmp_path / "asked").exists)
    editor.change("a.rules", "rule (")
    assert editor.diagnostics("a.rules") and not proof.done()
    editor.notify("$/cancelRequest", types.CancelParams("p"))
    with pytest.raises(JsonRpcException) as raised:
        editor.wait(proof)
    assert raised.value.code == -32800


def test_a_wrong_command_is_refused(editor):
    for command, arguments in [("regraft.nothing", []), ("regraft.test", None), ("regraft.test", [1, "a"])]:
        with pytest.raises(JsonRpcInvalidParams):
            editor.request("workspace/executeCommand", types.ExecuteCommandParams(command, arguments))


def test_a_lens_says_how_often_a_rule_fired_on_the_graph_and_why_not(start_editor, tmp_path):
    (tmp_path / "g.graph").write_text("Scale(Neg(Neg(Abs(Abs(Relu(Relu(x)))))), 2)\n")
    editor = start_editor(settings={"graph": "g.graph"})
    editor.open("a.rules", RULES)
    first, second, third, fourth = counts(editor)
    assert (first, third) == ("fired 1 time on g.graph", "fired 2 times on g.graph")
    assert second.startswith("did not fire on g.graph: ") and "`k == 1`" in second
    assert fourth == "did not fire on g.graph: no node matches the root of its pattern"
    assert "`k` is 2" in click(editor, lenses(editor)[2, "explain"])[1]
    editor.open("g.graph", "Scale(x, 1)\n")
    assert counts(editor)[1] == "fired 1 time on g.graph"
    growing = "pass p(once=true) { rule grow: Scale(x, k) => Scale(F(x), k) }\npipeline default { repeat { p } }\n"
    editor.change("a.rules", growing)
    assert counts(editor)[0].endswith("times on g.graph, and the run did not settle")
    configure(editor, "gone.onnx")
    assert editor.refreshes
    assert counts(editor)[0].startswith("cannot run on gone.onnx: cannot read it")
    configure(editor, "")
    assert counts(editor) == []


FAILS_LATER = """#include <regraft.h>
static rg_status extend(rg_rules *rules, rg_log *log)
{
    static int calls;
    return calls++ ? %s : RG_OK;
}
RG_PLUGIN(extend);
"""


@pytest.mark.parametrize(
    ("call", "message"),
    [('rg_log_error(log, "no licence")', "no licence"), ("rg_rules_compile(rules, log)", "leave it to the program")],
)
def test_a_plugin_that_fails_after_the_start_is_reported(start_editor, root, tmp_path, call, message):
    plugin, source = tmp_path / "plugin.so", tmp_path / "plugin.c"
    source.write_text(FAILS_LATER % call)
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{root}/src", source, "-o", plugin], check=True)
    editor = start_editor(flags=["--plugin", str(plugin)])
    editor.open("a.rules", "rule r: F(x) => x\n")
    assert message in editor.diagnostics("a.rules")[0].message


def test_a_plugin_serves_the_checker_and_the_tests(start_editor, root, tmp_path):
    plugin, text = tmp_path / "plugin.so", (root / "examples/plugin.rules").read_text()
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{root}/src", root / "examples/plugin.c", "-o", plugin], check=True)
    plain, extended = start_editor(), start_editor(flags=["--plugin", str(plugin)])
    for editor in plain, extended:
        editor.open("a.rules", text)
    assert "pixels" in plain.diagnostics("a.rules")[0].message
    assert extended.diagnostics("a.rules") == []
    tests = [command for (_, kind), command in lenses(extended).items() if kind == "test"]
    assert [click(extended, command)[0] for command in tests] == [True] * 3
    place = types.HoverParams(extended.document("a.rules"), types.Position(6, 18))
    assert "Brighten" in extended.request("textDocument/hover", place).contents.value
    place = types.CompletionParams(extended.document("a.rules"), types.Position(6, 70))
    assert "saturate" in [item.label for item in extended.request("textDocument/completion", place).items]
    for line, character in (5, 6), (6, 18), (6, 70):
        place = types.DefinitionParams(extended.document("a.rules"), types.Position(line, character))
        assert not extended.request("textDocument/definition", place)
