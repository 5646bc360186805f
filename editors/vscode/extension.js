// Starts `regraft lsp`, and keeps it informed of documents, files and settings.
"use strict";
const vscode = require("vscode");
const { Connection, withoutLinks } = require("./connection");
const to = require("./convert");
const { SELECTOR, registerFeatures } = require("./features");

const CAPABILITIES = {
  workspace: { workspaceFolders: true, codeLens: { refreshSupport: true } },
  textDocument: {
    publishDiagnostics: { relatedInformation: true },
    codeAction: { codeActionLiteralSupport: { codeActionKind: { valueSet: ["quickfix"] } } },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    signatureHelp: { signatureInformation: { parameterInformation: { labelOffsetSupport: true } } },
  },
};

let log;
let session; // { connection, parts }, while a server runs

function settings() {
  const { graph, include } = vscode.workspace.getConfiguration("regraft");
  return { graph, include };
}

function followDocuments(connection) {
  const { workspace } = vscode;
  const open = new Set();
  const tell = (method, document, more) => {
    if (open.has(document)) connection.notify(`textDocument/${method}`, { ...to.fromDocument(document), ...more });
  };
  const onOpen = (document) => {
    if (!vscode.languages.match(SELECTOR, document) || open.has(document)) return;
    open.add(document);
    const { uri, languageId, version } = document;
    tell("didOpen", document, { textDocument: { uri: uri.toString(), languageId, version, text: document.getText() } });
  };
  workspace.textDocuments.forEach(onOpen);
  return [
    workspace.onDidOpenTextDocument(onOpen),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (!contentChanges.length) return;
      tell("didChange", document, {
        textDocument: { uri: document.uri.toString(), version: document.version },
        contentChanges: contentChanges.map(({ range, text }) => ({ range: to.fromRange(range), text })),
      });
    }),
    workspace.onDidSaveTextDocument((document) => tell("didSave", document)),
    workspace.onDidCloseTextDocument((document) => {
      tell("didClose", document);
      open.delete(document);
    }),
  ];
}

function followWorkspace(connection) {
  const { workspace } = vscode;
  const watcher = workspace.createFileSystemWatcher("**/*.{rules,graph,onnx,mlir}");
  const changed = (type) => (uri) =>
    connection.notify("workspace/didChangeWatchedFiles", { changes: [{ uri: uri.toString(), type }] });
  return [
    watcher,
    watcher.onDidCreate(changed(1)),
    watcher.onDidChange(changed(2)),
    watcher.onDidDelete(changed(3)),
    workspace.onDidChangeWorkspaceFolders(({ added, removed }) =>
      connection.notify("workspace/didChangeWorkspaceFolders", {
        event: { added: added.map(to.fromFolder), removed: removed.map(to.fromFolder) },
      }),
    ),
  ];
}

async function reportEnd(command, reason) {
  const message = `"${command} lsp" is not running: ${reason}. The setting regraft.path names the program.`;
  if (await vscode.window.showErrorMessage(message, "Restart")) await restart();
}

async function start() {
  const { window } = vscode;
  const command = vscode.workspace.getConfiguration("regraft").get("path");
  const folders = vscode.workspace.workspaceFolders ?? [];
  const diagnostics = vscode.languages.createDiagnosticCollection("regraft");
  const lensesChanged = new vscode.EventEmitter();
  const handlers = {
    "textDocument/publishDiagnostics": (params) =>
      diagnostics.set(vscode.Uri.parse(params.uri), params.diagnostics.map(to.diagnostic)),
    "workspace/codeLens/refresh": () => lensesChanged.fire(),
    "window/logMessage": ({ message }) => log.appendLine(message),
    "window/showMessage": async ({ type, message }) => {
      const show = type <= 2 ? window.showWarningMessage : window.showInformationMessage;
      const [first, ...rest] = withoutLinks(message).split("\n");
      if (await show(first, ...(rest.length ? ["Show All"] : []))) log.show(true);
    },
  };
  const onEnd = (reason) => {
    if (session?.connection !== connection) return;
    stop();
    reportEnd(command, reason);
  };
  // Windows looks for a program in the current folder too, where a stranger's project could have put one.
  const folder = vscode.workspace.isTrusted ? folders[0]?.uri.fsPath : undefined;
  const connection = new Connection(command, folder, handlers, (text) => log.append(text), onEnd);
  session = { connection, parts: [diagnostics, lensesChanged] };
  const answer = await connection.request("initialize", {
    processId: process.pid,
    capabilities: CAPABILITIES,
    workspaceFolders: folders.map(to.fromFolder),
    initializationOptions: settings(),
  });
  if (!answer || session?.connection !== connection) return;
  connection.notify("initialized", {});
  session.parts.push(...followDocuments(connection), ...followWorkspace(connection));
  session.parts.push(...registerFeatures(connection, answer.capabilities, lensesChanged.event));
}

function stop() {
  const old = session;
  session = undefined;
  old?.parts.forEach((part) => part.dispose());
  return old?.connection.close();
}

function restart() {
  stop();
  return start();
}

function onSettings(event) {
  if (event.affectsConfiguration("regraft.path")) restart();
  else if (event.affectsConfiguration("regraft"))
    session?.connection.notify("workspace/didChangeConfiguration", { settings: { regraft: settings() } });
}

function activate(context) {
  log = vscode.window.createOutputChannel("regraft");
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("regraft.restart", restart),
    vscode.workspace.onDidChangeConfiguration(onSettings),
  );
  return start();
}

module.exports = { activate, deactivate: stop };
