/* rg_worker: does tasks for a batch that was planned elsewhere. */
#include "api/bytes.h"
#include "api/guard.h"
#include "base/file.h"
#include "batch/job.h"
#include "batch/message.h"

struct rg_worker {
    Handle handle;
    JobConfig config;
    rg_rules *rules;
    rg_settings *settings;
    /* The sender's folder, spelt as nobody would, so that it can be taken out of messages again. */
    const char *prefix;
};

static const char *located(const rg_worker *worker, Arena *arena, const char *path)
{
    if (!path || path_is_rooted(path))
        return path;
    return arena_printf(arena, "%s%s", worker->prefix, path);
}

static rg_status refuse(Diags *diags, const char *what)
{
    diag_error(diags, (Span){0}, "this worker has regraft %s, and %s", rg_version(), what);
    diag_help(diags, "install the same release on every machine");
    return RG_FAILED;
}

static rg_status compile(rg_worker *worker, const SentConfig *sent, rg_log *log)
{
    rg_status status = rg_rules_new(&worker->rules, log);
    if (status == RG_OK)
        status = rg_rules_unpack(worker->rules, sent->rules.data, sent->rules.length, log);
    if (status == RG_OK)
        status = rg_rules_compile(worker->rules, log);
    if (status == RG_OK)
        status = rg_settings_new(worker->rules, &worker->settings, log);
    vec_each (setting, &sent->settings)
        if (status == RG_OK)
            status = rg_settings_set(worker->settings, setting->key, setting->value, log);
    return status;
}

static void free_rules(void *data)
{
    const rg_worker *worker = *(rg_worker **)data;
    rg_settings_free(worker->settings);
    rg_rules_free(worker->rules);
}

static rg_status prepare(void *object, const void *message, rg_log *log)
{
    rg_worker *worker = object;
    *(rg_worker **)heap_defer(&worker->handle.heap, sizeof(rg_worker *), free_rules) = worker;
    Arena arena = {.heap = &worker->handle.heap};
    SentConfig sent;
    if (!message_open_config(arena_str(&arena, *(const Str *)message), arena.heap, &sent))
        return refuse(&log->diags, "the configuration is damaged or from another release");
    rg_status status = compile(worker, &sent, log);
    if (status != RG_OK)
        return status;
    worker->prefix = arena_printf(&arena, "%s/././", sent.folder);
    JobConfig *config = &worker->config;
    *config = sent.config;
    config->rules = worker->rules;
    config->settings = worker->settings;
    config->never_maps = true;
    config->dump_folder = located(worker, &arena, config->dump_folder);
    config->trace_path = located(worker, &arena, config->trace_path);
    if (config_digest(config) != config->digest)
        return refuse(&log->diags, "its built-in rules are not those of the sender");
    return RG_OK;
}

rg_status rg_worker_new(const void *config, size_t size, rg_worker **worker, rg_log *log)
{
    rg_status status;
    *worker = handle_new(sizeof(rg_worker), prepare, &(Str){config, size}, log, &status);
    return status;
}

typedef struct Assignment {
    const rg_worker *worker;
    Str message;
} Assignment;

/* A scheduler repeats a task whose worker has died, perhaps after writing. In place that must not rewrite the file
 * again, so an input that has been replaced since the task was sent is first looked at as `resume` would. */
static void run_task(const rg_worker *worker, const Task *sent, uint64_t mark, Arena *arena, JobOutcome *outcome)
{
    Task task = *sent;
    task.input = located(worker, arena, sent->input);
    task.output = located(worker, arena, sent->output);
    JobConfig config = worker->config;
    config.resumes |= file_would_replace(task.output, task.input) && message_input_mark(task.input) != mark;
    job_run(&(Job){&config, &task, outcome, .shown_input = sent->input});
    outcome->is_skipped &= worker->config.resumes;
}

static rg_status answer(const void *context, Writer *out, Diags *diags)
{
    const Assignment *assignment = context;
    const rg_worker *worker = assignment->worker;
    Task sent;
    uint64_t mark;
    if (!message_open_task(assignment->message, &sent, &mark))
        return refuse(diags, "the task is damaged or from another release");
    JobOutcome *outcome = outcome_new(out->heap);
    run_task(worker, &sent, mark, &(Arena){.heap = out->heap}, outcome);
    message_of_outcome(outcome, &worker->config, &sent, str_of(worker->prefix), out);
    return RG_OK;
}

rg_status rg_worker_run(const rg_worker *worker, const void *task, size_t size, rg_bytes **outcome, rg_log *log)
{
    return api_bytes_new(answer, &(Assignment){worker, {task, size}}, outcome, log);
}

void rg_worker_free(rg_worker *worker)
{
    handle_free(worker);
}
