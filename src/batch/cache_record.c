/* A cache record is a line of hexadecimal numbers, then a line with the name of the output's data file, if it has one.
 */
#include "batch/cache_record.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"

/* The first numbers. A rule's index and how often it fired follow, for each that did. */
enum {
    AT_ORIGIN,
    AT_OUTPUT,
    AT_NODES_BEFORE,
    AT_NODES_AFTER,
    AT_HELD_BACK,
    AT_E_GRAPHS,
    AT_E_NODES,
    AT_E_CLASSES,
    AT_ROUNDS,
    AT_END,
    AT_RULES
};

struct CacheRecord {
    Job *job;
    bool in_place;
    uint64_t origin; /* the digest of the config and the input */
};

typedef struct Stored {
    Vec(uint64_t) numbers;
    const char *data_name;
} Stored;

static uint64_t digest_input(const rg_graph *graph)
{
    uint64_t digest = hash_bytes(graph->source.text.data, graph->source.text.length);
    if (graph->format->digest_data)
        digest = hash_mix(digest, graph->format->digest_data(graph->graph));
    return digest;
}

/* In place the input does not survive, so the output is current as long as it is what this config left there. */
CacheRecord *cache_record_new(Job *job)
{
    CacheRecord *record = arena_new(&job->arena, CacheRecord, 1);
    *record = (CacheRecord){job, file_would_replace(job->task->output, job->task->input), job->config->digest};
    if (!record->in_place)
        record->origin = hash_mix(record->origin, digest_input(job->graph));
    return record;
}

static int digest_output(Heap *heap, Str contents, const char *data_path, uint64_t *digest)
{
    Str data = {0};
    int error = data_path ? file_map_regular(heap, data_path, &data) : 0;
    *digest = hash_mix(hash_bytes(contents.data, contents.length), hash_bytes(data.data, data.length));
    return error;
}

int cache_record_apply(void *context, AtomicFile *file, const char *data_path)
{
    const CacheRecord *record = context;
    const JobOutcome *outcome = record->job->outcome;
    Heap *heap = file->writer.heap;
    const SaturationTotals *search = &outcome->saturation;
    uint64_t head[AT_RULES] = {record->origin,        0,
                               outcome->nodes_before, outcome->nodes_after,
                               outcome->held_back,    search->e_graphs,
                               search->e_nodes,       search->e_classes,
                               search->rounds,        search->end};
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

static bool read_stored(Heap *heap, const char *output, Stored *stored)
{
    Str note;
    if (file_note(heap, output, &note) != 0)
        return false;
    const char *rest = note.data;
    for (char *end; *rest != '\n'; rest = end + 1) {
        vec_push(heap, &stored->numbers, strtoull(rest, &end, 16));
        if (*end != ' ')
            return false;
    }
    stored->data_name = rest + 1;
    return stored->numbers.count >= AT_RULES && (stored->numbers.count - AT_RULES) % 2 == 0;
}

static bool output_is_intact(Job *job, const Stored *stored)
{
    const char *output = job->task->output, *data_path = NULL;
    if (*stored->data_name)
        data_path = arena_printf(&job->arena, "%.*s%s", STR_ARG(path_folder(str_of(output))), stored->data_name);
    Str contents;
    uint64_t digest;
    return file_map_regular(job->arena.heap, output, &contents) == 0 &&
           digest_output(job->arena.heap, contents, data_path, &digest) == 0 &&
           digest == stored->numbers.items[AT_OUTPUT];
}

static void restore_counts(Job *job, const Stored *stored)
{
    const uint64_t *numbers = stored->numbers.items;
    JobOutcome *outcome = job->outcome;
    outcome->is_counted = true;
    outcome->nodes_before = numbers[AT_NODES_BEFORE];
    outcome->nodes_after = numbers[AT_NODES_AFTER];
    outcome->held_back = numbers[AT_HELD_BACK];
    outcome->saturation =
        (SaturationTotals){numbers[AT_E_GRAPHS], numbers[AT_E_NODES], numbers[AT_E_CLASSES], numbers[AT_ROUNDS],
                           .end = (SaturationEnd)MIN(numbers[AT_END], STOPPED_AT_SECONDS)};
    for (size_t i = AT_RULES; i < stored->numbers.count; i += 2)
        if (numbers[i] < job->config->rules->program->rules.count)
            vec_push(&outcome->heap, &outcome->rules, (RuleUse){(uint32_t)numbers[i], {.fired = numbers[i + 1]}});
}

bool cache_record_is_current(CacheRecord *record)
{
    Job *job = record->job;
    Stored stored = {0};
    if (!read_stored(job->arena.heap, job->task->output, &stored) ||
        stored.numbers.items[AT_ORIGIN] != record->origin || !output_is_intact(job, &stored))
        return false;
    const Format *format = engine_output_format(job->graph, job->task->output, job->config->format);
    if (!record->in_place && *stored.data_name && format->was_interrupted &&
        format->was_interrupted(&job->arena, job->task->output, job->task->data_rights))
        return false;
    restore_counts(job, &stored);
    return true;
}
