/* rg_batch: making one, and its keys. */
#include "api/batch.h"
#include "api/guard.h"
#include "observe/trace/trace.h"

static rg_status start(void *object, const void *context, rg_log *log)
{
    (void)log;
    rg_batch *batch = object;
    const rg_settings *settings = context;
    batch->arena.heap = &batch->handle.heap;
    batch->config = (JobConfig){settings->rules, .settings = settings, .descriptor = -1, .never_maps = true};
    batch->latest = outcome_new(batch->arena.heap);
    batch->json = writer_to_memory(batch->arena.heap);
    return RG_OK;
}

rg_status rg_batch_new_local(const rg_settings *settings, rg_batch **batch, rg_log *log)
{
    rg_status status;
    *batch = handle_new(sizeof(rg_batch), start, settings, log, &status);
    return status;
}

rg_status rg_batch_new(const rg_settings *settings, rg_batch **batch, rg_log *log)
{
    *batch = NULL;
    if (settings->rules->has_callbacks)
        return guard_misuse(log, BATCH_OF_CALLBACKS);
    return rg_batch_new_local(settings, batch, log);
}

void rg_batch_free(rg_batch *batch)
{
    handle_free(batch);
}

typedef struct Key {
    const char *name;
    /* One of these receives the value. */
    bool *on;
    const char **path;
    Paths *list;
    rg_format *format;
} Key;

/* Without a name if there is none. */
static Key find_key(rg_batch *batch, const char *name)
{
    const Key keys[] = {
        {"input", .list = &batch->request.inputs},
        {"output", .path = &batch->request.output},
        {"to", .format = &batch->config.format},
        {"in-place", .on = &batch->request.in_place},
        {"resume", .on = &batch->config.resumes},
        {"status", .on = &batch->config.wants_status},
        {"profile", .on = &batch->config.is_timed},
        {"implied", .on = &batch->config.rules_are_implied},
        {"require-fired", .list = &batch->config.required},
        {"report", .path = &batch->report_path},
        {"trace", .path = &batch->config.trace_path},
        {"dump-dir", .path = &batch->config.dump_folder},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i].name, name) == 0)
            return keys[i];
    return (Key){0};
}

/* What the key takes, if the value is not that; else NULL. */
static const char *expectation(Key key, const char *value)
{
    if (key.on && strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
        return "`false` or `true`";
    if (strcmp(key.name, "trace") == 0 && !trace_extension(value))
        return "a .jsonl or .html file";
    if (!*value)
        return "a name";
    if (key.format && format_by_name(value)->id == RG_FORMAT_AUTO)
        return FORMAT_NAMES;
    return NULL;
}

static rg_status set(rg_batch *batch, const char *name, const char *value, Diags *diags)
{
    Key key = find_key(batch, name);
    if (!key.name) {
        diag_error(diags, (Span){0}, "a batch has no key `%s`", name);
        return RG_MISUSE;
    }
    const char *expected = expectation(key, value);
    if (expected) {
        diag_error(diags, (Span){0}, "`%s` takes %s, not `%s`", name, expected, value);
        return RG_MISUSE;
    }
    if (key.on)
        *key.on = strcmp(value, "true") == 0;
    if (key.path)
        *key.path = value;
    if (key.list)
        vec_push(batch->arena.heap, key.list, value);
    if (key.format)
        batch->request.format = *key.format = format_by_name(value)->id;
    return RG_OK;
}

rg_status rg_batch_set(rg_batch *batch, const char *key, const char *value, rg_log *log)
{
    if (batch->totals)
        return guard_misuse(log, "this batch has already been planned");
    GUARD(guard, &batch->handle, log);
    return guard_leave(&guard, set(batch, key, arena_str(&batch->arena, str_of(value)).data, &log->diags));
}
