#include "lsp/methods.h"

#include "lsp/documents.h"

const Method LSP_METHODS[] = {
    {"textDocument/didOpen", documents_open, METHOD_NOTIFICATION,
     "\"textDocumentSync\":{\"openClose\":true,\"change\":2,\"save\":{}}"},
    {"textDocument/didChange", documents_change, METHOD_NOTIFICATION, NULL},
    {"textDocument/didClose", documents_close, METHOD_NOTIFICATION, NULL},
    {"workspace/didChangeWorkspaceFolders", documents_change_folders, METHOD_NOTIFICATION,
     "\"workspace\":{\"workspaceFolders\":{\"supported\":true,\"changeNotifications\":true}}"},

    {0},
};
