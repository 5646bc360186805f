#include "batch/message.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/serialize.h"
#include "lang/snapshot.h"

/* Configs */

typedef struct ConfigNumbers {
    uint64_t digest, format, rules_are_implied, is_batch, stamps, resumes, wants_status, is_timed, wants_changes;
} ConfigNumbers;

static void put_rules(Writer *out, const JobConfig *config)
{
    Writer rules = writer_to_memory(out->heap);
    wire_put_text(out, snapshot_take(config->rules->program, &rules));
    writer_free(&rules);
    wire_put_number(out, config->settings->given.count);
    vec_each (setting, &config->settings->given) {
        wire_put_string(out, setting->key);
        wire_put_string(out, setting->value);
    }
}

bool message_of_config(const JobConfig *config, Writer *out, Diags *diags)
{
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder)) {
        diag_error(diags, (Span){0}, "cannot tell the workers the current folder: %s", strerror(errno));
        return false;
    }
    ConfigNumbers numbers = {config->digest,       config->format,   config->no_rules != NULL,
                             config->is_batch,     config->stamps,   config->resumes,
                             config->wants_status, config->is_timed, config->wants_changes};
    writer_bytes(out, &numbers, sizeof numbers);
    wire_put_string(out, folder);
    wire_put_string(out, config->dump_folder);
    wire_put_string(out, config->trace_path);
    put_rules(out, config);
    vec_each (rule, &config->required)
        wire_put_string(out, *rule);
    wire_seal(out, "recipe");
    return true;
}

static void take_rules(Str *rest, Heap *heap, SentConfig *sent)
{
    sent->rules = wire_text(rest);
    for (uint64_t count = wire_number(rest); count--;) {
        SettingText setting;
        setting.key = wire_text(rest).data;
        setting.value = wire_text(rest).data;
        vec_push(heap, &sent->settings, setting);
    }
}

bool message_open_config(Str message, Heap *heap, SentConfig *sent)
{
    if (!wire_open(&message, "recipe"))
        return false;
    ConfigNumbers numbers;
    wire_take(&message, &numbers, sizeof numbers);
    *sent = (SentConfig){.rules_are_implied = numbers.rules_are_implied, .folder = wire_text(&message).data};
    sent->config = (JobConfig){
        .digest = numbers.digest,
        .format = (rg_format)numbers.format,
        .is_batch = numbers.is_batch,
        .stamps = numbers.stamps,
        .resumes = numbers.resumes,
        .wants_status = numbers.wants_status,
        .is_timed = numbers.is_timed,
        .wants_changes = numbers.wants_changes,
    };
    sent->config.dump_folder = wire_text(&message).data;
    sent->config.trace_path = wire_text(&message).data;
    take_rules(&message, heap, sent);
    while (message.length) {
        const char *rule = wire_text(&message).data;
        vec_push(heap, &sent->config.required, rule);
    }
    return true;
}

/* Tasks */

/* Not the device, whose number differs from machine to machine. */
uint64_t message_input_mark(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return hash_mix(hash_mix(hash_mix(0, status.st_ino), (uint64_t)status.st_size), (uint64_t)status.st_mtime);
}

Str message_of_task(const Task *task, Writer *out)
{
    wire_put_string(out, task->input);
    wire_put_string(out, task->output);
    wire_put_string(out, task->name);
    wire_put_number(out, task->data_rights);
    wire_put_number(out, message_input_mark(task->input));
    return wire_seal(out, "task");
}

bool message_open_task(Str message, Task *task, uint64_t *mark)
{
    if (!wire_open(&message, "task"))
        return false;
    *task = (Task){.input = wire_text(&message).data};
    task->output = wire_text(&message).data;
    task->name = wire_text(&message).data;
    task->data_rights = (unsigned)wire_number(&message);
    *mark = wire_number(&message);
    return true;
}

/* Outcomes */

typedef struct OutcomeNumbers {
    uint64_t subject, status, is_skipped, is_counted, is_model, is_exhausted, nodes_before, nodes_after, held_back;
    double read_seconds, rewrite_seconds, write_seconds;
} OutcomeNumbers;

static uint64_t subject(const JobConfig *config, const Task *task)
{
    return hash_mix(hash_mix(config->digest, config->wants_status), hash_bytes(task->input, strlen(task->input)));
}

static void put_text_without(Writer *out, Str text, Str hidden)
{
    Writer shown = writer_to_memory(out->heap);
    for (size_t at = 0; at < text.length;) {
        if (str_starts_with((Str){text.data + at, text.length - at}, hidden))
            at += hidden.length;
        else
            writer_char(&shown, text.data[at++]);
    }
    wire_put_text(out, writer_contents(&shown));
    writer_free(&shown);
}

void message_of_outcome(const JobOutcome *outcome, const JobConfig *config, const Task *task, Str hidden, Writer *out)
{
    OutcomeNumbers numbers = {subject(config, task), outcome->status,          outcome->is_skipped,
                              outcome->is_counted,   outcome->is_model,        outcome->log.exhausted,
                              outcome->nodes_before, outcome->nodes_after,     outcome->held_back,
                              outcome->read_seconds, outcome->rewrite_seconds, outcome->write_seconds};
    writer_bytes(out, &numbers, sizeof numbers);
    wire_put_text(out, outcome->table);
    wire_put_text(out, outcome->changes);
    wire_put_text(out, outcome->verified);
    wire_put_number(out, outcome->rules.count);
    vec_each (use, &outcome->rules) {
        wire_put_number(out, use->rule);
        writer_bytes(out, &use->counts, sizeof use->counts);
    }
    vec_each (message, &outcome->log.diags.items) {
        wire_put_number(out, message->severity);
        put_text_without(out, (Str){message->text.data, message->text.length}, hidden);
    }
    wire_seal(out, "outcome");
}

static void take_details(Str rest, JobOutcome *outcome)
{
    outcome->table = wire_text(&rest);
    outcome->changes = wire_text(&rest);
    outcome->verified = wire_text(&rest);
    for (uint64_t count = wire_number(&rest); count--;) {
        RuleUse use = {.rule = (uint32_t)wire_number(&rest)};
        wire_take(&rest, &use.counts, sizeof use.counts);
        vec_push(&outcome->heap, &outcome->rules, use);
    }
    while (rest.length) {
        Severity severity = (Severity)wire_number(&rest);
        diag_add_rendered(&outcome->log.diags, severity, wire_text(&rest));
    }
}

bool message_open_outcome(Str message, const JobConfig *config, const Task *task, JobOutcome *outcome, jmp_buf *trap)
{
    if (!wire_open(&message, "outcome"))
        return false;
    OutcomeNumbers numbers;
    wire_take(&message, &numbers, sizeof numbers);
    if (numbers.subject != subject(config, task))
        return false;
    *outcome = (JobOutcome){
        .log.exhausted = numbers.is_exhausted,
        .status = (rg_status)numbers.status,
        .is_skipped = numbers.is_skipped,
        .is_counted = numbers.is_counted,
        .is_model = numbers.is_model,
        .nodes_before = numbers.nodes_before,
        .nodes_after = numbers.nodes_after,
        .held_back = numbers.held_back,
        .read_seconds = numbers.read_seconds,
        .rewrite_seconds = numbers.rewrite_seconds,
        .write_seconds = numbers.write_seconds,
    };
    outcome->heap.trap = outcome->log.diags.heap.trap = trap;
    take_details(arena_str(&(Arena){.heap = &outcome->heap}, message), outcome);
    return true;
}
