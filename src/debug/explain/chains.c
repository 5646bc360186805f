#include "debug/explain/chains.h"

#include "base/printable.h"
#include "debug/explain/nodes.h"
#include "observe/enodes.h"
#include "observe/preview.h"

enum { MAX_LISTED = 40, LOCAL_DEPTH = 3, MAX_COLUMN = 80 };

typedef struct ChainWriter {
    Chains *chains;
    Graph *graph;
    Saturation *saturation;
    Arena arena;
} ChainWriter;

static Str text_of(ChainWriter *writer, TermId term, uint32_t depth)
{
    Writer text = writer_to_memory(writer->arena.heap);
    enodes_write_term(&text, writer->graph, writer->saturation, term, depth);
    return writer_take(&text, &writer->arena);
}

static const char *reason_of(ChainWriter *writer, const ChainStep *step)
{
    const char *name = writer->chains->program->rules.items[step->reason - 1]->def.name.data;
    return arena_printf(&writer->arena, "%s%s", name, step->is_reversed ? ", from right to left" : "");
}

/* Small terms are written whole after each step. Of large ones, only the part that a step changes is. */
static void write_steps(ChainWriter *writer, const Derivation *derivation, size_t count)
{
    Writer *out = &writer->chains->text;
    const ChainStep *steps = derivation->chain.steps.items;
    Str *terms = arena_new(&writer->arena, Str, count + 1);
    size_t width = 0;
    for (size_t i = 0; i <= count && steps->whole; i++) {
        terms[i] = text_of(writer, i ? steps[i - 1].whole : derivation->from, UINT32_MAX);
        width = MAX(width, MIN(terms[i].length, MAX_COLUMN));
    }
    if (steps->whole)
        writer_printf(out, "    %s\n", terms[0].data);
    for (size_t i = 0; i < count; i++) {
        if (!steps->whole)
            writer_printf(out, "  %s: %s => %s\n", reason_of(writer, &steps[i]),
                          text_of(writer, steps[i].before, LOCAL_DEPTH).data,
                          text_of(writer, steps[i].after, LOCAL_DEPTH).data);
        else if (!str_equal(terms[i], terms[i + 1])) /* or it is in an earlier effect, which has a chain of its own */
            writer_printf(out, "  = %-*s  %s\n", (int)width, terms[i + 1].data, reason_of(writer, &steps[i]));
    }
}

static void write_chain(ChainWriter *writer, const Pass *pass, NodeId value, const Derivation *derivation)
{
    Writer *out = &writer->chains->text;
    size_t count = derivation->chain.steps.count, shown = writer->chains->all ? count : MIN(count, MAX_LISTED);
    printable_printf(out, "the pass %s ", pass->def.name.data);
    Str label = preview_label(&writer->arena, writer->graph, value);
    if (!derivation->to)
        writer_printf(out, "finds a result that does without %s\n", label.data);
    else if (!count)
        writer_printf(out, "finds nothing cheaper for %s\n", label.data);
    else
        writer_printf(out, "rewrites %s in %s%zu step%s:\n", label.data, derivation->chain.is_cut ? "more than " : "",
                      count, plural_s(count));
    if (count)
        write_steps(writer, derivation, shown);
    if (shown < count)
        writer_printf(out, "  ... %zu more; --all lists them\n", count - shown);
}

static void notify(void *context, Graph *graph, const Event *event)
{
    Chains *chains = context;
    if (event->kind != EVENT_EXTRACTED)
        return;
    chains->has_saturated = true;
    ChainWriter writer = {chains, graph, event->saturation, {.heap = graph->heap}};
    NodeId asked = chains->node.length ? nodes_find(graph, chains->node, NULL) : NO_NODE;
    const IdVec *values = chains->node.length ? &(IdVec){&asked, 1, 1} : saturation_roots(event->saturation);
    vec_each (value, values) {
        Derivation derivation = saturation_derive(event->saturation, *value);
        if (derivation.from)
            write_chain(&writer, event->pass, *value, &derivation);
    }
    arena_free(&writer.arena);
}

Observer chains_observer(Chains *chains)
{
    return (Observer){.notify = notify, .context = chains, .detailed = true, .takes_sums = true};
}
