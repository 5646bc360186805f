#include "lsp/methods.h"

#include "lsp/documents.h"
#include "lsp/names/names.h"

const Method LSP_METHODS[] = {
    {"textDocument/definition", names_definition, METHOD_REQUEST, "\"definitionProvider\":true"},
    {"textDocument/references", names_references, METHOD_REQUEST, "\"referencesProvider\":true"},
    {"textDocument/documentHighlight", names_highlight, METHOD_REQUEST, "\"documentHighlightProvider\":true"},
    {"textDocument/prepareRename", names_prepare_rename, METHOD_REQUEST, NULL},
    {"textDocument/rename", names_rename, METHOD_REQUEST, "\"renameProvider\":{\"prepareProvider\":true}"},
    {"textDocument/documentSymbol", names_document_symbols, METHOD_REQUEST, "\"documentSymbolProvider\":true"},
    {"workspace/symbol", names_workspace_symbols, METHOD_REQUEST, "\"workspaceSymbolProvider\":true"},
    {"textDocument/completion", names_complete, METHOD_REQUEST,
     "\"completionProvider\":{\"triggerCharacters\":[\"$\",\"\\\"\",\"/\"]}"},
    {"textDocument/hover", names_hover, METHOD_REQUEST, "\"hoverProvider\":true"},
    {"textDocument/signatureHelp", names_signature_help, METHOD_REQUEST,
     "\"signatureHelpProvider\":{\"triggerCharacters\":[\"(\",\",\"],\"retriggerCharacters\":[\"=\"]}"},

    {"textDocument/didOpen", documents_open, METHOD_NOTIFICATION,
     "\"textDocumentSync\":{\"openClose\":true,\"change\":2,\"save\":{}}"},
    {"textDocument/didChange", documents_change, METHOD_NOTIFICATION, NULL},
    {"textDocument/didClose", documents_close, METHOD_NOTIFICATION, NULL},
    {"workspace/didChangeWorkspaceFolders", documents_change_folders, METHOD_NOTIFICATION,
     "\"workspace\":{\"workspaceFolders\":{\"supported\":true,\"changeNotifications\":true}}"},

    {0},
};
