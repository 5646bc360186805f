#include "batch/clashes.h"

#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/map.h"

/* A place is an entry of a folder, which is what a rename replaces: a path with all but its last part resolved. */
typedef struct Places {
    Arena arena;
    StrMap folders; /* as they are spelt, to an index in `resolved`, counted from 1 */
    Paths resolved;
    StrMap writers; /* a place, to the task that writes it, counted from 1 */
} Places;

/* The part of it that does not exist yet stays as it is spelt. */
static const char *resolve_folder(Arena *arena, Str folder)
{
    char real[PATH_MAX];
    for (Str known = folder;; known = path_folder((Str){known.data, known.length - 1})) {
        if (realpath(known.length ? arena_str(arena, known).data : ".", real))
            return folder_join(arena, real, arena_str(arena, folder).data + known.length);
        if (!known.length)
            return arena_str(arena, folder).data;
    }
}

static Str place_of(Places *places, const char *path)
{
    Arena *arena = &places->arena;
    Str folder = path_folder(str_of(path));
    uint32_t *number = strmap_at(arena->heap, &places->folders, folder);
    if (!*number) {
        vec_push(arena->heap, &places->resolved, resolve_folder(arena, folder));
        *number = (uint32_t)places->resolved.count;
    }
    return str_of(arena_printf(arena, "%s%s", places->resolved.items[*number - 1], path + folder.length));
}

/* Where the input's bytes are: its own place, unless it is a link. */
static Str target_of(Places *places, const char *path)
{
    char real[PATH_MAX];
    return file_is_link(path) && realpath(path, real) ? arena_str(&places->arena, str_of(real))
                                                      : place_of(places, path);
}

static bool outputs_differ(Places *places, const Tasks *tasks, Diags *diags)
{
    vec_each (task, &tasks->list) {
        if (!task->output)
            continue;
        uint32_t *first = strmap_at(places->arena.heap, &places->writers, place_of(places, task->output));
        if (*first) {
            diag_error(diags, (Span){0}, "`%s` and `%s` would both be written to `%s`",
                       tasks->list.items[*first - 1].input, task->input, task->output);
            diag_help(diags, "name one folder that holds both, so that its layout is mirrored, or run them apart");
            return false;
        }
        *first = (uint32_t)(task - tasks->list.items) + 1;
    }
    return true;
}

/* The other task that would replace this one's input, or NULL. */
static const Task *rival_of(Places *places, const Tasks *tasks, const Task *task)
{
    Str read[] = {place_of(places, task->input), target_of(places, task->input)};
    for (size_t i = 0; i < COUNT_OF(read); i++) {
        uint32_t writer = strmap_get(&places->writers, read[i]);
        if (writer && &tasks->list.items[writer - 1] != task)
            return &tasks->list.items[writer - 1];
    }
    return NULL;
}

static bool inputs_are_spared(Places *places, const Tasks *tasks, Diags *diags)
{
    vec_each (task, &tasks->list) {
        const Task *rival = rival_of(places, tasks, task);
        if (rival) {
            diag_error(diags, (Span){0}, "the result of `%s` would replace `%s`, which is an input too", rival->input,
                       task->input);
            diag_help(diags, "write to a folder that holds no inputs");
            return false;
        }
    }
    return true;
}

static void drop_followers(Places *places, Tasks *tasks)
{
    size_t kept = 0;
    vec_each (task, &tasks->list)
        if (!file_is_link(task->input) || !strmap_get(&places->writers, target_of(places, task->input)) ||
            str_equal(target_of(places, task->input), place_of(places, task->input)))
            tasks->list.items[kept++] = *task;
    tasks->list.count = kept;
}

static bool report_stands_apart(Places *places, const Tasks *tasks, const char *report, Diags *diags)
{
    Str place = place_of(places, report);
    bool is_taken = strmap_get(&places->writers, place);
    vec_each (task, &tasks->list)
        is_taken = is_taken || str_equal(place, place_of(places, task->input)) ||
                   str_equal(place, target_of(places, task->input));
    if (is_taken)
        diag_error(diags, (Span){0}, "the report would replace `%s`, which is an input or an output", report);
    return !is_taken;
}

bool clashes_settle(Tasks *tasks, Heap *heap, const TasksRequest *request, Diags *diags)
{
    if (!tasks->is_batch && !request->report)
        return true;
    Places places = {.arena.heap = heap_child(heap)};
    bool ok = outputs_differ(&places, tasks, diags) &&
              (!request->report || report_stands_apart(&places, tasks, request->report, diags)) &&
              (request->in_place || inputs_are_spared(&places, tasks, diags));
    if (ok && request->in_place)
        drop_followers(&places, tasks);
    heap_close(places.arena.heap);
    return ok;
}
