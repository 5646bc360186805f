#include "batch/message.h"

#include "base/hash.h"
#include "base/serialize.h"
#include "lang/snapshot.h"
#include "os/folder.h"

/* Configs */

typedef struct ConfigNumbers {
    uint64_t digest, format, rules_are_implied, is_batch, stamps, resumes, wants_status, is_timed, wants_changes;
} ConfigNumbers;

static void put_rules(Writer *out, const JobConfig *config)
{
    Writer rules = writer_to_memory(out->heap);
    serialize_text(out, snapshot_take(config->rules->program, &rules));
    writer_free(&rules);
    serialize_number(out, config->settings->given.count);
    vec_each (setting, &config->settings->given) {
        serialize_string(out, setting->key);
        serialize_string(out, setting->value);
    }
}

bool message_of_config(const JobConfig *config, Writer *out, Diags *diags)
{
    PathBuffer folder;
    int error = os_current_folder(&folder);
    if (error) {
        diag_error(diags, (Span){0}, "cannot tell the workers the current folder: %s", strerror(error));
        return false;
    }
    ConfigNumbers numbers = {config->digest,       config->format,   config->no_rules != NULL,
                             config->is_batch,     config->stamps,   config->resumes,
                             config->wants_status, config->is_timed, config->wants_changes};
    writer_bytes(out, &numbers, sizeof numbers);
    serialize_string(out, folder.text);
    serialize_string(out, config->dump_folder);
    serialize_string(out, config->trace_path);
    put_rules(out, config);
    vec_each (rule, &config->required)
        serialize_string(out, *rule);
    serialize_seal(out, "recipe");
    return true;
}

static void take_rules(Str *rest, Heap *heap, SentConfig *sent)
{
    sent->rules = deserialize_text(rest);
    for (uint64_t count = deserialize_number(rest); count--;) {
        SettingText setting;
        setting.key = deserialize_text(rest).data;
        setting.value = deserialize_text(rest).data;
        vec_push(heap, &sent->settings, setting);
    }
}

bool message_open_config(Str message, Heap *heap, SentConfig *sent)
{
    if (!deserialize_open(&message, "recipe"))
        return false;
    ConfigNumbers numbers;
    deserialize_bytes(&message, &numbers, sizeof numbers);
    *sent = (SentConfig){.rules_are_implied = numbers.rules_are_implied, .folder = deserialize_text(&message).data};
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
    sent->config.dump_folder = deserialize_text(&message).data;
    sent->config.trace_path = deserialize_text(&message).data;
    take_rules(&message, heap, sent);
    while (message.length) {
        const char *rule = deserialize_text(&message).data;
        vec_push(heap, &sent->config.required, rule);
    }
    return true;
}

/* Tasks */

/* Not the device, whose number differs from machine to machine. */
uint64_t message_input_mark(const char *path)
{
    FileInfo info = os_file_info(path);
    return hash_mix(hash_mix(hash_mix(0, info.id.inode), info.size), (uint64_t)info.modified_seconds);
}

Str message_of_task(const Task *task, Writer *out)
{
    serialize_string(out, task->input);
    serialize_string(out, task->output);
    serialize_string(out, task->name);
    serialize_number(out, task->data_rights);
    serialize_number(out, message_input_mark(task->input));
    return serialize_seal(out, "task");
}

bool message_open_task(Str message, Task *task, uint64_t *mark)
{
    if (!deserialize_open(&message, "task"))
        return false;
    *task = (Task){.input = deserialize_text(&message).data};
    task->output = deserialize_text(&message).data;
    task->name = deserialize_text(&message).data;
    task->data_rights = (unsigned)deserialize_number(&message);
    *mark = deserialize_number(&message);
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
    serialize_text(out, writer_contents(&shown));
    writer_free(&shown);
}

void message_of_outcome(const JobOutcome *outcome, const JobConfig *config, const Task *task, Str hidden, Writer *out)
{
    OutcomeNumbers numbers = {subject(config, task), outcome->status,          outcome->is_skipped,
                              outcome->is_counted,   outcome->is_model,        outcome->log.exhausted,
                              outcome->nodes_before, outcome->nodes_after,     outcome->held_back,
                              outcome->read_seconds, outcome->rewrite_seconds, outcome->write_seconds};
    writer_bytes(out, &numbers, sizeof numbers);
    serialize_text(out, outcome->table);
    serialize_text(out, outcome->changes);
    serialize_text(out, outcome->verified);
    serialize_number(out, outcome->rules.count);
    vec_each (use, &outcome->rules) {
        serialize_number(out, use->rule);
        writer_bytes(out, &use->counts, sizeof use->counts);
    }
    vec_each (message, &outcome->log.diags.items) {
        serialize_number(out, message->severity);
        put_text_without(out, (Str){message->text.data, message->text.length}, hidden);
    }
    serialize_seal(out, "outcome");
}

static void take_details(Str rest, JobOutcome *outcome)
{
    outcome->table = deserialize_text(&rest);
    outcome->changes = deserialize_text(&rest);
    outcome->verified = deserialize_text(&rest);
    for (uint64_t count = deserialize_number(&rest); count--;) {
        RuleUse use = {.rule = (uint32_t)deserialize_number(&rest)};
        deserialize_bytes(&rest, &use.counts, sizeof use.counts);
        vec_push(&outcome->heap, &outcome->rules, use);
    }
    while (rest.length) {
        Severity severity = (Severity)deserialize_number(&rest);
        diag_add_rendered(&outcome->log.diags, severity, deserialize_text(&rest));
    }
}

bool message_open_outcome(Str message, const JobConfig *config, const Task *task, JobOutcome *outcome, jmp_buf *trap)
{
    if (!deserialize_open(&message, "outcome"))
        return false;
    OutcomeNumbers numbers;
    deserialize_bytes(&message, &numbers, sizeof numbers);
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
