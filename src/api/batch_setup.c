/* rg_batch: making one, and its keys. */
#include "api/batch.h"
#include "api/guard.h"
#include "observe/trace/trace.h"

static rg_status start(rg_batch *batch, const rg_settings *settings, rg_log *log)
{
    GUARD(guard, &batch->handle, log);
    batch->arena.heap = &batch->handle.heap;
    batch->config = (JobConfig){settings->rules, .settings = settings, .descriptor = -1, .never_maps = true};
    batch->latest = outcome_new(batch->arena.heap);
    batch->json = writer_to_memory(batch->arena.heap);
    return guard_leave(&guard, RG_OK);
}

rg_status rg_batch_new(const rg_settings *settings, rg_batch **batch, rg_log *log)
{
    *batch = NULL;
    if (settings->rules->has_callbacks)
        return guard_misuse(log, "a batch cannot send callbacks to its workers");
    *batch = handle_new(sizeof(rg_batch), log);
    if (*batch && start(*batch, settings, log) == RG_OK)
        return RG_OK;
    rg_batch_free(*batch);
    *batch = NULL;
    return RG_NO_MEMORY;
}

void rg_batch_free(rg_batch *batch)
{
    if (batch)
        rg_rules_free(batch->no_rules);
    handle_free(batch);
}

static rg_status expected(rg_log *log, Str key, const char *what, const char *value)
{
    diag_error(&log->diags, (Span){0}, "`%s` takes %s, not `%s`", key.data, what, value);
    return RG_MISUSE;
}

static bool *find_switch(rg_batch *batch, Str key)
{
    return str_is(key, "in-place")  ? &batch->request.in_place
           : str_is(key, "resume")  ? &batch->config.resumes
           : str_is(key, "status")  ? &batch->config.wants_status
           : str_is(key, "profile") ? &batch->config.is_timed
           : str_is(key, "implied") ? &batch->rules_are_implied
                                    : NULL;
}

static const char **find_path(rg_batch *batch, Str key)
{
    return str_is(key, "output")     ? &batch->request.output
           : str_is(key, "report")   ? &batch->report_path
           : str_is(key, "trace")    ? &batch->config.trace_path
           : str_is(key, "dump-dir") ? &batch->config.dump_folder
                                     : NULL;
}

static rg_status set(rg_batch *batch, Str key, const char *value, rg_log *log)
{
    bool *on = find_switch(batch, key);
    const char **path = find_path(batch, key);
    if (on && strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
        return expected(log, key, "`false` or `true`", value);
    if (str_is(key, "trace") && !trace_extension(value))
        return expected(log, key, "a .jsonl or .html file", value);
    if (!*value)
        return expected(log, key, "a name", value);
    if (on) {
        *on = strcmp(value, "true") == 0;
    } else if (path) {
        *path = value;
    } else if (str_is(key, "input")) {
        vec_push(batch->arena.heap, &batch->request.inputs, value);
    } else if (str_is(key, "require-fired")) {
        vec_push(batch->arena.heap, &batch->config.required, value);
    } else if (str_is(key, "to")) {
        batch->request.format = batch->config.format = config_format_named(value);
        return batch->config.format == RG_FORMAT_AUTO ? expected(log, key, CONFIG_FORMAT_NAMES, value) : RG_OK;
    } else {
        diag_error(&log->diags, (Span){0}, "a batch has no key `%s`", key.data);
        return RG_MISUSE;
    }
    return RG_OK;
}

rg_status rg_batch_set(rg_batch *batch, const char *key, const char *value, rg_log *log)
{
    if (batch->tally)
        return guard_misuse(log, "this batch has already been planned");
    GUARD(guard, &batch->handle, log);
    return guard_leave(&guard, set(batch, str_of(key), arena_str(&batch->arena, str_of(value)).data, log));
}
