#include "lsp/workers.h"

#include <stdio.h>
#include <stdlib.h>

#include "os/clock.h"

#define GRACE_SECONDS 1.0

/* Rules and terms nest deep, and some walks over them recurse. */
enum { STACK_BYTES = 64 << 20 };

struct Chore {
    Heap heap;
    Workspace workspace;
    Request request;
    bool has_begun;
};

void workers_init(Workers *workers, Workspace *workspace)
{
    workers->workspace = workspace;
    os_mutex_init(&workers->lock);
    os_condvar_init(&workers->has_changed);
}

/* On a worker */

/* It needs no memory. */
static void answer_exhausted(const Request *request)
{
    char text[512];
    int length = snprintf(text, sizeof text,
                          "{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"error\":{\"code\":%d,\"message\":\"out of memory\"}}",
                          STR_ARG(request->id), LSP_INTERNAL_ERROR);
    if (request->id.length && (size_t)length < sizeof text)
        transport_send(request->transport, (Str){text, (size_t)length});
}

/* False if memory ran out. */
static bool perform(Chore *chore)
{
    Request *request = &chore->request;
    jmp_buf trap;
    if (setjmp(trap)) {
        answer_exhausted(request);
        return false;
    }
    chore->heap.trap = &trap;
    workspace_set_trap(&chore->workspace, &trap);
    if (!request->is_cancelled)
        request->work(request);
    if (request->is_cancelled && request->id.length)
        request_fail(request, LSP_CANCELLED, "the request was cancelled");
    request_answer(request);
    return true;
}

static void remove_chore(Workers *workers, Chore *chore)
{
    size_t kept = 0;
    for (size_t i = 0; i < workers->chore_count; i++)
        if (workers->chores[i] != chore)
            workers->chores[kept++] = workers->chores[i];
    workers->chore_count = kept;
    heap_close(&chore->heap);
    workspace_close(&chore->workspace);
    free(chore);
    os_condvar_wake_all(&workers->has_changed);
}

static Chore *next_chore(const Workers *workers)
{
    for (size_t i = 0; i < workers->chore_count; i++)
        if (!workers->chores[i]->has_begun)
            return workers->chores[i];
    return NULL;
}

static void work(void *context)
{
    Workers *workers = context;
    os_mutex_lock(&workers->lock);
    while (!workers->is_ending) {
        Chore *chore = next_chore(workers);
        if (!chore) {
            os_condvar_wait(&workers->has_changed, &workers->lock);
            continue;
        }
        Request *request = &chore->request;
        chore->has_begun = true;
        os_mutex_unlock(&workers->lock);
        bool is_done = perform(chore);
        os_mutex_lock(&workers->lock);
        request->workspace = workers->workspace;
        if (is_done && request->conclude && !request->is_cancelled)
            request->conclude(request);
        remove_chore(workers, chore);
    }
    os_mutex_unlock(&workers->lock);
}

/* On the main thread */

static void copy_request(Chore *chore, const Request *request)
{
    Heap *heap = &chore->heap;
    Request *copy = &chore->request;
    /* A model that is mapped and then shrinks would end the server. */
    *heap = (Heap){.trap = request->heap->trap, .never_maps = true};
    workspace_set_trap(&chore->workspace, heap->trap);
    workspace_copy(&chore->workspace, request->workspace);
    *copy = (Request){.workspace = &chore->workspace,
                      heap,
                      .arena.heap = heap,
                      .initialize = request->initialize,
                      .result = writer_to_memory(heap),
                      .transport = request->transport,
                      .work = request->work};
    copy->message = (Source){request->message.path, arena_str(&copy->arena, request->message.text)};
    copy->params = arena_copy(&copy->arena, request->params, request->params->size, sizeof(Json));
    copy->id = arena_str(&copy->arena, request->id);
    if (request->path)
        copy->path = arena_str(&copy->arena, str_of(request->path)).data;
}

static void cancel_earlier(Workers *workers, const Request *request)
{
    for (size_t i = 0; i < workers->chore_count && request->path; i++) {
        Request *earlier = &workers->chores[i]->request;
        if (earlier->work == request->work && strcmp(earlier->path, request->path) == 0)
            earlier->is_cancelled = true;
    }
}

bool workers_add(Workers *workers, Request *request)
{
    cancel_earlier(workers, request);
    if (workers->thread_count <= workers->chore_count && workers->thread_count < MAX_WORKERS) {
        Thread *thread = &workers->threads[workers->thread_count];
        *thread = (Thread){work, .context = workers};
        workers->thread_count += os_thread_start(thread, STACK_BYTES);
    }
    if (!workers->thread_count)
        request_fail(request, LSP_INTERNAL_ERROR, "cannot start a thread");
    if (workers->chore_count == MAX_CHORES)
        request_fail(request, LSP_REQUEST_FAILED, "%d slow requests are waiting already", MAX_CHORES);
    if (request->error)
        return false;
    Chore *chore = calloc(1, sizeof(Chore));
    if (!chore)
        heap_exhausted(request->heap);
    workers->chores[workers->chore_count++] = chore;
    copy_request(chore, request);
    os_condvar_wake_all(&workers->has_changed);
    return true;
}

void workers_cancel(Workers *workers, Str id)
{
    for (size_t i = 0; i < workers->chore_count; i++)
        if (id.length && str_equal(workers->chores[i]->request.id, id))
            workers->chores[i]->request.is_cancelled = true;
}

static void await_all(Workers *workers)
{
    double deadline = os_clock() + GRACE_SECONDS;
    while (workers->chore_count && os_condvar_wait_until(&workers->has_changed, &workers->lock, deadline))
        continue;
}

static void cancel_all(Workers *workers)
{
    for (size_t i = 0; i < workers->chore_count; i++)
        workers->chores[i]->request.is_cancelled = true;
    await_all(workers);
}

void workers_drain(Workers *workers)
{
    await_all(workers);
    cancel_all(workers);
}

bool workers_end(Workers *workers)
{
    cancel_all(workers);
    if (workers->chore_count)
        return false;
    workers->is_ending = true;
    os_condvar_wake_all(&workers->has_changed);
    os_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < workers->thread_count; i++)
        os_thread_join(&workers->threads[i]);
    return true;
}
