#include "debug/explain/provenance.h"

#include <stdlib.h>

#include "base/printable.h"

enum { MAX_LISTED = 12 };

/* A step. It has built the values whose serials lie above `serials`, up to those of the next step. */
typedef struct StepRecord {
    const Rule *rule; /* NULL for a merge, which builds nothing by itself */
    const Pass *pass;
    Str rewrite;
    uint32_t serials, first_source;
    bool concerns_target; /* it replaced the target, or put it in another's place */
} StepRecord;

struct Provenance {
    Arena arena, scratch;
    Writer text;
    Suggestion name;
    uint32_t awaited; /* the serial that the name stands for, if it is a label */
    bool has_begun;
    NodeHandle target;
    NodeId heir;  /* a draft of the last step */
    Str first;    /* the target when it was first seen */
    size_t ended; /* the number of the step that removed it */
    Vec(StepRecord) steps;
    IdVec sources, found; /* the serials that each step has worked on; the values of one */
    uint32_t input_serials;
    Str *inputs; /* for each of those, once a step has worked on it */
};

Provenance *provenance_new(Heap *heap, Str name)
{
    Provenance *provenance = heap_new(heap, Provenance, 1);
    *provenance = (Provenance){{.heap = heap}, {.heap = heap}, writer_to_memory(heap), .name.wrong = name};
    return provenance;
}

static Str line_of(Provenance *provenance, Graph *graph, NodeId value, bool with_type)
{
    nodes_write_line(&(Scribe){graph, &provenance->scratch, &provenance->text}, value, with_type);
    return writer_take(&provenance->text, &provenance->arena);
}

static void look_for_target(Provenance *provenance, Graph *graph)
{
    bool has_come = provenance->awaited && provenance->awaited <= graph->serials;
    if (provenance->has_begun && !has_come)
        return;
    NodeId value = nodes_find(graph, provenance->name.wrong, provenance->has_begun ? NULL : &provenance->name);
    provenance->name.best = arena_str(&provenance->arena, provenance->name.best);
    if (has_come)
        provenance->awaited = 0;
    if (value) {
        provenance->target = handle_of(graph, value);
        if (!provenance->steps.count)
            provenance->first = line_of(provenance, graph, value, true);
    }
}

NodeId provenance_catch_up(Provenance *provenance, Graph *graph)
{
    graph_track(graph);
    if (!provenance->has_begun) {
        provenance->awaited = nodes_serial_of(graph, provenance->name.wrong);
        provenance->input_serials = graph->serials;
        provenance->inputs = heap_new(provenance->arena.heap, Str, (size_t)graph->serials + 1);
    }
    if (!provenance->target.serial)
        look_for_target(provenance, graph);
    provenance->has_begun = true;
    if (provenance->heir && graph->links[provenance->heir].serial)
        provenance->target = handle_of(graph, provenance->heir);
    provenance->heir = NO_NODE;
    if (handle_is_alive(graph, provenance->target))
        return provenance->target.node;
    if (provenance->target.serial && !provenance->ended)
        provenance->ended = provenance->steps.count;
    return NO_NODE;
}

static void follow_target(Provenance *provenance, Graph *graph, const Event *step, StepRecord *record)
{
    uint32_t count;
    const Replacement *replacements = matcher_replacements(step->matcher, &count);
    for (const Replacement *next = replacements; next < replacements + count; next++) {
        bool is_replaced = next->root == provenance->target.node;
        OpId op = graph_op(graph, next->result);
        record->concerns_target |= is_replaced;
        if (is_replaced && !graph_name(graph, next->result).length && op != OP_INPUT && op != OP_CAPTURE)
            provenance->heir = next->result;
    }
}

void provenance_note_step(Provenance *provenance, Graph *graph, const Event *step)
{
    Heap *heap = provenance->arena.heap;
    StepRecord record = {step->rule, step->pass, .serials = graph->serials,
                         .first_source = (uint32_t)provenance->sources.count};
    bool has_target = provenance_catch_up(provenance, graph);
    if (provenance->ended)
        return;
    provenance->steps.count = step->step; /* a rule of the whole graph may have done nothing */
    if (step->order == ORDER_SATURATE && step->node) {
        record.rule = NULL;
        vec_push(heap, &provenance->steps, record);
        return;
    }
    nodes_of_step(graph, step, &provenance->found);
    vec_each (source, &provenance->found) {
        uint32_t serial = graph->links[*source].serial;
        vec_push(heap, &provenance->sources, serial);
        if (serial <= provenance->input_serials && !provenance->inputs[serial].length)
            provenance->inputs[serial] = line_of(provenance, graph, *source, false);
    }
    if (step->node)
        nodes_write_rewrite(&(Scribe){graph, &provenance->scratch, &provenance->text}, step->matcher, step->rule);
    if (step->node && has_target)
        follow_target(provenance, graph, step, &record);
    record.rewrite = writer_take(&provenance->text, &provenance->arena);
    vec_push(heap, &provenance->steps, record);
}

bool provenance_check(const Provenance *provenance, Diags *diags)
{
    if (!provenance->target.serial)
        nodes_report_unknown(&provenance->name, "", diags);
    return provenance->target.serial;
}

/* The step that has built a value which is not of the input. */
static size_t builder_of(const Provenance *provenance, uint32_t serial)
{
    assert(serial > provenance->input_serials);
    size_t low = 0, high = provenance->steps.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (provenance->steps.items[middle].serials < serial)
            low = middle;
        else
            high = middle;
    }
    return low;
}

typedef struct Lineage {
    bool *has_step, *has_input;
    size_t step_count, input_count;
} Lineage;

static void add_ancestor(const Provenance *provenance, Lineage *lineage, uint32_t serial)
{
    if (serial > provenance->input_serials)
        lineage->has_step[builder_of(provenance, serial)] = true;
    else if (provenance->inputs[serial].length)
        lineage->has_input[serial] = true;
}

/* A step works only on what earlier ones have built, so one pass from the end finds all. */
static Lineage trace(const Provenance *provenance, Heap *heap)
{
    Lineage lineage = {heap_new(heap, bool, provenance->steps.count + 1),
                       .has_input = heap_new(heap, bool, (size_t)provenance->input_serials + 1)};
    if (provenance->target.serial > provenance->input_serials)
        add_ancestor(provenance, &lineage, provenance->target.serial);
    for (size_t i = provenance->steps.count, end = provenance->sources.count; i-- > 0;) {
        const StepRecord *record = &provenance->steps.items[i];
        lineage.has_step[i] |= record->concerns_target && i + 1 != provenance->ended;
        lineage.step_count += lineage.has_step[i];
        for (size_t source = record->first_source; lineage.has_step[i] && source < end; source++)
            add_ancestor(provenance, &lineage, provenance->sources.items[source]);
        end = record->first_source;
    }
    for (uint32_t serial = 1; serial <= provenance->input_serials; serial++)
        lineage.input_count += lineage.has_input[serial];
    return lineage;
}

static void write_step(const Provenance *provenance, size_t index, Writer *out)
{
    const StepRecord *record = &provenance->steps.items[index];
    if (!record->rule) {
        printable_line(out, "  the saturation of %s", record->pass->def.name.data);
        return;
    }
    printable_printf(out, "  step %zu, %s in %s", index + 1, record->rule->def.name.data, record->pass->def.name.data);
    writer_printf(out, "%s%.*s\n", record->rewrite.length ? ": " : "", STR_ARG(record->rewrite));
}

/* Of a long list, the last entries are shown: they are the nearest to the target. */
static size_t write_heading(const char *end, size_t count, bool all, Writer *out)
{
    writer_text(out, end);
    if (all || count <= MAX_LISTED)
        return 0;
    writer_printf(out, "  ... %zu earlier one%s\n", count - MAX_LISTED, plural_s(count - MAX_LISTED));
    return count - MAX_LISTED;
}

static void write_lineage(const Provenance *provenance, const Lineage *lineage, bool all, Writer *out)
{
    writer_printf(out, "made by %zu rewrite%s", lineage->step_count, plural_s(lineage->step_count));
    size_t skipped = write_heading(":\n", lineage->step_count, all, out);
    for (size_t i = 0, seen = 0; i < provenance->steps.count; i++)
        if (lineage->has_step[i] && seen++ >= skipped)
            write_step(provenance, i, out);
    if (!lineage->input_count)
        return;
    writer_printf(out, "from %zu node%s", lineage->input_count, plural_s(lineage->input_count));
    skipped = write_heading(" of the input:\n", lineage->input_count, all, out);
    for (size_t serial = 1, seen = 0; serial <= provenance->input_serials; serial++)
        if (lineage->has_input[serial] && seen++ >= skipped)
            writer_printf(out, "  %.*s\n", STR_ARG(provenance->inputs[serial]));
}

void provenance_write(const Provenance *provenance, Graph *graph, const char *now, bool all, Writer *out)
{
    Heap *heap = provenance->arena.heap;
    Arena scratch = {.heap = heap};
    Lineage lineage = trace(provenance, heap);
    if (provenance->first.length)
        writer_printf(out, "in the input: %.*s\n", STR_ARG(provenance->first));
    if (!provenance->ended) {
        writer_printf(out, "%s: ", now);
        nodes_write_line(&(Scribe){graph, &scratch, out}, provenance->target.node, true);
        writer_char(out, '\n');
        if (!lineage.step_count)
            writer_text(out, "no rewrite has replaced it\n");
    }
    if (lineage.step_count)
        write_lineage(provenance, &lineage, all, out);
    if (provenance->ended) {
        bool is_replaced = provenance->steps.items[provenance->ended - 1].concerns_target;
        writer_text(out, is_replaced ? "replaced by:\n" : "removed by:\n");
        write_step(provenance, provenance->ended - 1, out);
    }
    heap_free(heap, lineage.has_step);
    heap_free(heap, lineage.has_input);
    arena_free(&scratch);
}
