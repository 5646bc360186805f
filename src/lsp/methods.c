#include "lsp/methods.h"

#include "lsp/commands.h"
#include "lsp/configuration.h"
#include "lsp/diagnostics.h"
#include "lsp/documents.h"
#include "lsp/formatting.h"
#include "lsp/lenses.h"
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
    {"textDocument/didSave", documents_save, METHOD_NOTIFICATION, NULL},
    {"initialized", documents_watch_files, METHOD_NOTIFICATION, NULL},
    {"workspace/didChangeWatchedFiles", documents_change_files, METHOD_NOTIFICATION, NULL},
    {"workspace/didChangeConfiguration", configuration_change, METHOD_NOTIFICATION, NULL},
    {"textDocument/codeAction", diagnostics_offer_fixes, METHOD_REQUEST,
     "\"codeActionProvider\":{\"codeActionKinds\":[\"quickfix\"]}"},
    {"textDocument/formatting", formatting_format, METHOD_REQUEST, "\"documentFormattingProvider\":true"},
    {"textDocument/codeLens", lenses_list, METHOD_REQUEST, "\"codeLensProvider\":{}"},
    {"workspace/executeCommand", commands_execute, METHOD_REQUEST,
     "\"executeCommandProvider\":{\"commands\":[\"" COMMAND_TEST "\",\"" COMMAND_PROVE "\",\"" COMMAND_EXPLAIN "\"]}"},
    {"textDocument/didClose", documents_close, METHOD_NOTIFICATION, NULL},
    {"workspace/didChangeWorkspaceFolders", documents_change_folders, METHOD_NOTIFICATION,
     "\"workspace\":{\"workspaceFolders\":{\"supported\":true,\"changeNotifications\":true}}"},

    {0},
};
