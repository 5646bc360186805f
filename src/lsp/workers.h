/* Threads for what may take long, so that typing goes on meanwhile. */
#ifndef LSP_WORKERS_H
#define LSP_WORKERS_H

#include "lsp/request.h"

enum { MAX_WORKERS = 4, MAX_CHORES = 256 };

typedef struct Chore Chore;

typedef struct Workers {
    Mutex lock; /* over this and the workspace; the caller of each function below holds it */
    Condvar has_changed;
    Workspace *workspace;
    Chore *chores[MAX_CHORES]; /* waiting or running, oldest first */
    size_t chore_count;
    Thread threads[MAX_WORKERS];
    size_t thread_count;
    bool is_ending;
} Workers;

void workers_init(Workers *workers, Workspace *workspace);
/* Takes over a request that has `work`, and answers it later. False, and the request has failed, if it cannot. */
bool workers_add(Workers *workers, Request *request);
void workers_cancel(Workers *workers, Str id);
/* Gives what is under way a moment to finish, and then cancels it. */
void workers_drain(Workers *workers);
/* Cancels all, releases the lock and joins the threads. False if one does not stop: then only the process can end. */
bool workers_end(Workers *workers);

#endif
