#include "batch/message.h"

#include "base/hash.h"
#include "base/serialize.h"
#include "lang/snapshot.h"
#include "os/folder.h"
#include <assert.h>

/* One `transfer_` function lists the members of each kind of message, for writing and reading alike. */
typedef struct Codec {
    Writer *out; /* NULL when reading */
    Str rest;
    Heap *heap; /* for the lists that are read */
} Codec;

static void transfer_bytes(Codec *codec, void *item, size_t size)
{
    if (codec->out)
        writer_bytes(codec->out, item, size);
    else
        deserialize_bytes(&codec->rest, item, size);
}

/* For a member that holds no pointer. */
#define transfer(codec, member) transfer_bytes(codec, &(member), sizeof(member))
/* Its items must follow. */
#define transfer_count(codec, vec) (transfer(codec, (vec)->count), vec_reserve((codec)->heap, vec, (vec)->count))

static void transfer_text(Codec *codec, Str *text)
{
    if (codec->out)
        serialize_text(codec->out, *text);
    else
        *text = deserialize_text(&codec->rest);
}

static void transfer_string(Codec *codec, const char **string)
{
    if (codec->out)
        serialize_string(codec->out, *string);
    else
        *string = deserialize_text(&codec->rest).data;
}

/* Configs */

static void transfer_config(Codec *codec, SentConfig *sent)
{
    JobConfig *config = &sent->config;
    transfer(codec, config->digest);
    transfer(codec, config->format);
    transfer(codec, config->is_batch);
    transfer(codec, config->keeps_records);
    transfer(codec, config->resumes);
    transfer(codec, config->wants_status);
    transfer(codec, config->is_timed);
    transfer(codec, config->wants_changes);
    transfer_string(codec, &config->dump_folder);
    transfer_string(codec, &config->trace_path);
    transfer_count(codec, &config->required);
    vec_each (rule, &config->required)
        transfer_string(codec, rule);
    transfer(codec, config->rules_are_implied);
    transfer_string(codec, &sent->folder);
    transfer_text(codec, &sent->rules);
    transfer_count(codec, &sent->settings);
    vec_each (setting, &sent->settings) {
        transfer_string(codec, &setting->key);
        transfer_string(codec, &setting->value);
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
    Writer rules = writer_to_memory(out->heap);
    SentConfig sent = {*config, folder.text, snapshot_take(config->rules->program, &rules), config->settings->given};
    transfer_config(&(Codec){.out = out}, &sent);
    writer_free(&rules);
    serialize_seal(out, "config");
    return true;
}

bool message_open_config(Str message, Heap *heap, SentConfig *sent)
{
    if (!deserialize_open(&message, "config"))
        return false;
    *sent = (SentConfig){0};
    transfer_config(&(Codec){NULL, message, heap}, sent);
    return true;
}

/* Tasks */

/* Not the device, whose number differs from machine to machine. */
uint64_t message_input_mark(const char *path)
{
    FileInfo info = os_file_info(path);
    return hash_mix(hash_mix(hash_mix(0, info.id.inode), info.size), (uint64_t)info.modified_seconds);
}

static void transfer_task(Codec *codec, Task *task, uint64_t *mark)
{
    transfer_string(codec, &task->input);
    transfer_string(codec, &task->output);
    transfer_string(codec, &task->name);
    transfer(codec, task->data_rights);
    transfer(codec, *mark);
}

void message_of_task(const Task *task, Writer *out)
{
    assert(task->output && !task->text.data);
    Task sent = *task;
    uint64_t mark = message_input_mark(task->input);
    transfer_task(&(Codec){.out = out}, &sent, &mark);
    serialize_seal(out, "task");
}

bool message_open_task(Str message, Task *task, uint64_t *mark)
{
    if (!deserialize_open(&message, "task"))
        return false;
    *task = (Task){0};
    transfer_task(&(Codec){.rest = message}, task, mark);
    return true;
}

/* Outcomes */

/* Tells which config and task an outcome answers. */
static uint64_t question_of(const JobConfig *config, const Task *task)
{
    return hash_mix(hash_mix(config->digest, config->wants_status), hash_bytes(task->input, strlen(task->input)));
}

/* All but its diagnostics. */
static void transfer_outcome(Codec *codec, JobOutcome *outcome)
{
    transfer(codec, outcome->log.exhausted);
    transfer(codec, outcome->status);
    transfer(codec, outcome->is_skipped);
    transfer(codec, outcome->is_counted);
    transfer(codec, outcome->is_model);
    transfer(codec, outcome->is_folder_due);
    transfer(codec, outcome->nodes_before);
    transfer(codec, outcome->nodes_after);
    transfer(codec, outcome->held_back);
    transfer(codec, outcome->saturation);
    transfer(codec, outcome->read_seconds);
    transfer(codec, outcome->rewrite_seconds);
    transfer(codec, outcome->write_seconds);
    transfer_text(codec, &outcome->table);
    transfer_text(codec, &outcome->changes);
    transfer_text(codec, &outcome->verified);
    transfer_count(codec, &outcome->rules);
    vec_each (use, &outcome->rules) {
        transfer(codec, use->rule);
        transfer(codec, use->counts);
    }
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
    JobOutcome sent = *outcome;
    serialize_number(out, question_of(config, task));
    transfer_outcome(&(Codec){.out = out}, &sent);
    vec_each (message, &outcome->log.diags.items) {
        serialize_number(out, message->severity);
        put_text_without(out, (Str){message->text.data, message->text.length}, hidden);
    }
    serialize_seal(out, "outcome");
}

bool message_open_outcome(Str message, const JobConfig *config, const Task *task, JobOutcome *outcome, jmp_buf *trap)
{
    if (!deserialize_open(&message, "outcome") || deserialize_number(&message) != question_of(config, task))
        return false;
    outcome->heap.trap = outcome->log.diags.heap.trap = trap;
    Codec codec = {NULL, arena_str(&(Arena){.heap = &outcome->heap}, message), &outcome->heap};
    transfer_outcome(&codec, outcome);
    while (codec.rest.length) {
        Severity severity = (Severity)deserialize_number(&codec.rest);
        diag_add_rendered(&outcome->log.diags, severity, deserialize_text(&codec.rest));
    }
    return true;
}
