/* Keeps the workspace in step with the editor. */
#ifndef LSP_DOCUMENTS_H
#define LSP_DOCUMENTS_H

#include "lsp/request.h"

/* Takes the folders from the parameters of `initialize`. */
void documents_start(Request *request);

void documents_open(Request *request);
void documents_change(Request *request);
/* For a message that is no JSON, as when an editor sends half a character. Answers for a text that has missed an edit
 * would garble the real one. */
void documents_lose_message(Request *request);
void documents_save(Request *request);
void documents_close(Request *request);
/* Asks the editor to tell of changes on the disk. */
void documents_watch_files(Request *request);
/* Files have changed on the disk. */
void documents_change_files(Request *request);
void documents_change_folders(Request *request);

#endif
