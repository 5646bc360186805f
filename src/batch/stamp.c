/* A stamp is a line of hexadecimal numbers, then a line with the name of the output's data file, if it has one. */
#include "batch/stamp.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"

/* The first numbers. A rule's index and how often it fired follow, for each that did. */
enum { AT_ORIGIN, AT_OUTPUT, AT_NODES_BEFORE, AT_NODES_AFTER, AT_HELD_BACK, AT_RULES };

struct Stamp {
    Job *job;
    bool in_place;
    uint64_t origin; /* the digest of the config and the input */
};

typedef struct Record {
    Vec(uint64_t) numbers;
    const char *data_name;
} Record;

static uint64_t digest_input(const rg_graph *graph)
{
    uint64_t digest = hash_bytes(graph->source.text.data, graph->source.text.length);
    if (graph->format->digest_data)
        digest = hash_mix(digest, graph->format->digest_data(graph->graph));
    return digest;
}

/* In place the input does not survive, so the output is current as long as it is what this config left there. */
Stamp *stamp_new(Job *job)
{
    Stamp *stamp = arena_new(&job->arena, Stamp, 1);
    bool in_place = file_would_replace(job->task->output, job->task->input);
    *stamp = (Stamp){job, in_place,
                     in_place ? job->config->digest : hash_mix(job->config->digest, digest_input(job->graph))};
    return stamp;
}

static int digest_output(Heap *heap, Str contents, const char *data_path, uint64_t *digest)
{
    Str data = {0};
    int error = data_path ? file_map_regular(heap, data_path, &data) : 0;
    *digest = hash_mix(hash_bytes(contents.data, contents.length), hash_bytes(data.data, data.length));
    return error;
}

int stamp_apply(void *context, AtomicFile *file, const char *data_path)
{
    const Stamp *stamp = context;
    const JobOutcome *outcome = stamp->job->outcome;
    Heap *heap = file->writer.heap;
    uint64_t head[AT_RULES] = {stamp->origin, 0, outcome->nodes_before, outcome->nodes_after, outcome->held_back};
    Str contents;
    int error = file_read_back(file, &contents);
    if (error || (error = digest_output(heap, contents, data_path, &head[AT_OUTPUT])))
        return error;
    Writer text = writer_to_memory(heap);
    for (size_t i = 0; i < AT_RULES; i++)
        writer_printf(&text, "%" PRIx64 " ", head[i]);
    vec_each (use, &outcome->rules)
        if (use->counts.fired)
            writer_printf(&text, "%" PRIx32 " %" PRIx64 " ", use->rule, use->counts.fired);
    writer_printf(&text, "\n%s", data_path ? path_base(str_of(data_path)).data : "");
    return file_set_note(file, writer_contents(&text));
}

static bool read_record(Heap *heap, const char *output, Record *record)
{
    Str note;
    if (file_note(heap, output, &note) != 0)
        return false;
    const char *rest = note.data;
    for (char *end; *rest != '\n'; rest = end + 1) {
        vec_push(heap, &record->numbers, strtoull(rest, &end, 16));
        if (*end != ' ')
            return false;
    }
    record->data_name = rest + 1;
    return record->numbers.count >= AT_RULES && (record->numbers.count - AT_RULES) % 2 == 0;
}

static bool output_is_intact(Job *job, const Record *record)
{
    const char *output = job->task->output, *data_path = NULL;
    if (*record->data_name)
        data_path = arena_printf(&job->arena, "%.*s%s", STR_ARG(path_folder(str_of(output))), record->data_name);
    Str contents;
    uint64_t digest;
    return file_map_regular(job->arena.heap, output, &contents) == 0 &&
           digest_output(job->arena.heap, contents, data_path, &digest) == 0 &&
           digest == record->numbers.items[AT_OUTPUT];
}

static void restore_counts(Job *job, const Record *record)
{
    const uint64_t *numbers = record->numbers.items;
    JobOutcome *outcome = job->outcome;
    outcome->is_counted = true;
    outcome->nodes_before = numbers[AT_NODES_BEFORE];
    outcome->nodes_after = numbers[AT_NODES_AFTER];
    outcome->held_back = numbers[AT_HELD_BACK];
    for (size_t i = AT_RULES; i < record->numbers.count; i += 2)
        if (numbers[i] < job->config->rules->program->rules.count)
            vec_push(&outcome->heap, &outcome->rules, (RuleUse){(uint32_t)numbers[i], {.fired = numbers[i + 1]}});
}

bool stamp_is_current(Stamp *stamp)
{
    Job *job = stamp->job;
    Record record = {0};
    if (!read_record(job->arena.heap, job->task->output, &record) || record.numbers.items[AT_ORIGIN] != stamp->origin ||
        !output_is_intact(job, &record))
        return false;
    const Format *format = engine_output_format(job->graph, job->task->output, job->config->format);
    if (!stamp->in_place && *record.data_name && format->was_interrupted &&
        format->was_interrupted(&job->arena, job->task->output, job->task->data_rights))
        return false;
    restore_counts(job, &record);
    return true;
}
