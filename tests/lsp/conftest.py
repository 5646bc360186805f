"""An editor for the tests of `regraft lsp`: pytest-lsp's client, which checks each answer against the protocol."""

import asyncio
import functools

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcMethodNotFound
from pytest_lsp import client_capabilities, make_test_lsp_client

PATIENCE = 120  # seconds
usual_capabilities = functools.cache(lambda: client_capabilities("visual-studio-code"))


class Editor:
    """Waits for each answer, so that tests need not be coroutines. Files are named relative to `folder`."""

    def __init__(self, program, folder, capabilities=None, settings=None, flags=()):
        self.folder, self.loop, self.versions = folder, asyncio.new_event_loop(), {}
        self.client = make_test_lsp_client()
        self.refreshes, self.registrations = [], []
        self.client.feature("client/registerCapability")(lambda params: self.registrations.extend(params.registrations))
        self.client.feature("workspace/codeLens/refresh")(lambda *_: self.refreshes.append("lenses"))
        self.wait(self.client.start_io(str(program), "lsp", "--stdio", *flags))
        params = types.InitializeParams(
            capabilities=capabilities or usual_capabilities(),
            workspace_folders=[types.WorkspaceFolder(folder.as_uri(), folder.name)],
            initialization_options=settings,
        )
        self.capabilities = self.wait(self.client.initialize_session(params)).capabilities

    def wait(self, coroutine):
        return self.loop.run_until_complete(asyncio.wait_for(coroutine, PATIENCE))

    def request(self, method, params):
        """`request("textDocument/hover", types.HoverParams(...))` gives the result, or raises the error."""

        async def send():
            return await self.client.protocol.send_request_async(method, params)

        return self.wait(send())

    def notify(self, method, params):
        """Returns once the server has dealt with it."""

        async def send():
            self.client.protocol.notify(method, params)

        self.wait(send())
        with pytest.raises(JsonRpcMethodNotFound):
            self.request("$/nothing", None)

    def until(self, condition):
        """For what the server does in the background. Returns the condition's value."""

        async def poll():
            while not (value := condition()):
                await asyncio.sleep(0.005)
            return value

        return self.wait(poll())

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def open(self, name, text, language="regraft"):
        """The file need not exist."""
        self.versions[name] = 1
        item = types.TextDocumentItem(self.uri(name), language, 1, text)
        self.notify("textDocument/didOpen", types.DidOpenTextDocumentParams(item))

    def change(self, name, text, start=None, end=None):
        """Replaces the whole text, or that from one (line, character) to another."""
        self.versions[name] += 1
        change = types.TextDocumentContentChangeWholeDocument(text)
        if start:
            place = types.Range(types.Position(*start), types.Position(*(end or start)))
            change = types.TextDocumentContentChangePartial(place, text)
        document = types.VersionedTextDocumentIdentifier(self.versions[name], self.uri(name))
        self.notify("textDocument/didChange", types.DidChangeTextDocumentParams(document, [change]))

    def save(self, name):
        """Returns the diagnostics that follow. The file must have no errors."""
        self.client.diagnostics.pop(self.uri(name), None)
        self.notify("textDocument/didSave", types.DidSaveTextDocumentParams(self.document(name)))
        self.until(lambda: self.uri(name) in self.client.diagnostics)
        return self.diagnostics(name)

    def close(self, name):
        self.notify("textDocument/didClose", types.DidCloseTextDocumentParams(self.document(name)))

    def diagnostics(self, name):
        return list(self.client.diagnostics[self.uri(name)])

    def quit(self):
        self.wait(self.client.shutdown_session())
        self.wait(self.client.stop())
        self.loop.close()
        assert self.client.error is None
        assert self.client._server.returncode == 0


@pytest.fixture
def start_editor(regraft, tmp_path):
    """`start_editor(capabilities=..., settings=...)` starts a server whose workspace is `tmp_path`."""
    editors = []

    def start(**options):
        editors.append(Editor(regraft.path, tmp_path, **options))
        return editors[-1]

    yield start
    for started in editors:
        started.quit()


@pytest.fixture
def editor(start_editor):
    return start_editor()
