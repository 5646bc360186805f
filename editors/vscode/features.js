// Each feature of the editor, as a request to the server.
"use strict";
const vscode = require("vscode");
const to = require("./convert");

const SELECTOR = ["file", "untitled"].map((scheme) => ({ language: "regraft", scheme }));

// Returns what must be disposed of when the server ends.
function registerFeatures(connection, capabilities, onDidChangeCodeLenses) {
  const { languages } = vscode;
  const ask = async (method, params, token, convert) => {
    const result = await connection.request(method, params, token);
    return Array.isArray(result) ? result.map(convert) : result && convert(result);
  };
  const atPlace = (method, convert) => (document, position, token) =>
    ask(`textDocument/${method}`, to.fromPlace(document, position), token, convert);
  const ofDocument = (method, convert) => (document, token) =>
    ask(`textDocument/${method}`, to.fromDocument(document), token, convert);
  const { triggerCharacters, retriggerCharacters } = capabilities.signatureHelpProvider;

  return [
    languages.registerDefinitionProvider(SELECTOR, { provideDefinition: atPlace("definition", to.location) }),
    languages.registerReferenceProvider(SELECTOR, {
      provideReferences: (document, position, context, token) =>
        ask("textDocument/references", { ...to.fromPlace(document, position), context }, token, to.location),
    }),
    languages.registerDocumentHighlightProvider(SELECTOR, {
      provideDocumentHighlights: atPlace(
        "documentHighlight",
        (from) => new vscode.DocumentHighlight(to.range(from.range), from.kind - 1),
      ),
    }),
    languages.registerRenameProvider(SELECTOR, {
      prepareRename: atPlace("prepareRename", (from) => ({ ...from, range: to.range(from.range) })),
      provideRenameEdits: (document, position, newName, token) =>
        ask("textDocument/rename", { ...to.fromPlace(document, position), newName }, token, to.workspaceEdit),
    }),
    languages.registerHoverProvider(SELECTOR, {
      provideHover: atPlace("hover", (from) => new vscode.Hover(to.markup(from.contents), to.range(from.range))),
    }),
    languages.registerCompletionItemProvider(
      SELECTOR,
      {
        provideCompletionItems: atPlace(
          "completion",
          (from) => new vscode.CompletionList(from.items.map(to.completion), from.isIncomplete),
        ),
      },
      ...capabilities.completionProvider.triggerCharacters,
    ),
    languages.registerSignatureHelpProvider(
      SELECTOR,
      {
        provideSignatureHelp: atPlace("signatureHelp", (from) => ({
          ...from,
          signatures: from.signatures.map(to.signature),
        })),
      },
      { triggerCharacters, retriggerCharacters },
    ),
    languages.registerDocumentSymbolProvider(SELECTOR, {
      provideDocumentSymbols: ofDocument("documentSymbol", to.documentSymbol),
    }),
    languages.registerWorkspaceSymbolProvider({
      provideWorkspaceSymbols: (query, token) =>
        ask(
          "workspace/symbol",
          { query },
          token,
          (from) =>
            new vscode.SymbolInformation(
              from.name,
              from.kind - 1,
              from.containerName ?? "",
              to.location(from.location),
            ),
        ),
    }),
    languages.registerDocumentFormattingEditProvider(SELECTOR, {
      provideDocumentFormattingEdits: (document, options, token) =>
        ask("textDocument/formatting", { ...to.fromDocument(document), options }, token, to.textEdit),
    }),
    languages.registerCodeActionsProvider(
      SELECTOR,
      {
        provideCodeActions: (document, range, _, token) =>
          ask(
            "textDocument/codeAction",
            { ...to.fromDocument(document), range: to.fromRange(range), context: { diagnostics: [] } },
            token,
            to.quickFix,
          ),
      },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
    languages.registerCodeLensProvider(SELECTOR, {
      onDidChangeCodeLenses,
      provideCodeLenses: ofDocument("codeLens", (from) => new vscode.CodeLens(to.range(from.range), from.command)),
    }),
    ...capabilities.executeCommandProvider.commands.map((command) =>
      vscode.commands.registerCommand(command, (...args) =>
        vscode.window.withProgress(
          { location: vscode.ProgressLocation.Notification, title: "regraft", cancellable: true },
          (_, token) => connection.request("workspace/executeCommand", { command, arguments: args }, token),
        ),
      ),
    ),
  ];
}

module.exports = { SELECTOR, registerFeatures };
