// Between the protocol's values and those of VS Code, whose enumerations count from 0 and not from 1.
"use strict";
const vscode = require("vscode");

const fromPosition = ({ line, character }) => ({ line, character });
const fromRange = ({ start, end }) => ({ start: fromPosition(start), end: fromPosition(end) });
const fromDocument = (document) => ({ textDocument: { uri: document.uri.toString() } });
const fromPlace = (document, position) => ({ ...fromDocument(document), position: fromPosition(position) });
const fromFolder = ({ uri, name }) => ({ uri: uri.toString(), name });

const range = ({ start, end }) => new vscode.Range(start.line, start.character, end.line, end.character);
const location = (from) => new vscode.Location(vscode.Uri.parse(from.uri), range(from.range));
const textEdit = (from) => new vscode.TextEdit(range(from.range), from.newText);
// A hover would fetch an image that a comment names. A space of no width makes it a link, and does not show in code.
const withoutImages = (markdown) => markdown.replaceAll("![", "!\u200b[");
const markup = (from) => (from?.value === undefined ? from : new vscode.MarkdownString(withoutImages(from.value)));

function workspaceEdit(from) {
  const edit = new vscode.WorkspaceEdit();
  for (const [uri, edits] of Object.entries(from.changes)) edit.set(vscode.Uri.parse(uri), edits.map(textEdit));
  return edit;
}

function diagnostic(from) {
  return Object.assign(new vscode.Diagnostic(range(from.range), from.message, from.severity - 1), {
    source: from.source,
    relatedInformation: from.relatedInformation?.map(
      (note) => new vscode.DiagnosticRelatedInformation(location(note.location), note.message),
    ),
  });
}

function completion(from) {
  return Object.assign(new vscode.CompletionItem(from.label, from.kind - 1), {
    detail: from.detail,
    documentation: markup(from.documentation),
    sortText: from.sortText,
    insertText: from.textEdit.newText,
    range: range(from.textEdit.range),
  });
}

function signature(from) {
  return Object.assign(new vscode.SignatureInformation(from.label, markup(from.documentation)), {
    parameters: from.parameters.map(({ label }) => new vscode.ParameterInformation(label)),
  });
}

function documentSymbol(from) {
  const symbol = new vscode.DocumentSymbol(
    from.name,
    from.detail,
    from.kind - 1,
    range(from.range),
    range(from.selectionRange),
  );
  return Object.assign(symbol, { children: from.children.map(documentSymbol) });
}

function quickFix(from) {
  const action = new vscode.CodeAction(from.title, vscode.CodeActionKind.QuickFix);
  return Object.assign(action, { edit: workspaceEdit(from.edit), isPreferred: from.isPreferred });
}

module.exports = {
  fromRange,
  fromDocument,
  fromPlace,
  fromFolder,
  range,
  location,
  textEdit,
  markup,
  workspaceEdit,
  diagnostic,
  completion,
  signature,
  documentSymbol,
  quickFix,
};
