#include "debug/explain/facts.h"

#include <inttypes.h>

#include "formats/text/text.h"

enum { FACT_STEPS = 100000 };

typedef struct Inquiry {
    const Scribe *scribe;
    const Program *program;
    Matcher *matcher;
    Budget budget;
    uint32_t serials;
} Inquiry;

static void open_inquiry(Inquiry *inquiry, const Compiled *compiled, const Val *options, Diags *diags)
{
    Graph *graph = inquiry->scribe->graph;
    inquiry->program = compiled->program;
    inquiry->serials = graph->serials;
    inquiry->budget = (Budget){.max_steps = FACT_STEPS, .max_work = UINT64_MAX};
    inquiry->matcher = matcher_new(compiled, graph, options, &inquiry->budget, diags);
    matcher_give_reasons(inquiry->matcher);
}

static void close_inquiry(Inquiry *inquiry)
{
    matcher_free(inquiry->matcher);
    inquiry->scribe->graph->serials = inquiry->serials;
}

/* A number may be a bound or a mask, so it is given in both bases. */
static void write_fact(const Scribe *scribe, Val fact)
{
    if (fact.kind == VAL_LIST) {
        writer_char(scribe->out, '[');
        for (uint32_t i = 0; i < fact.count; i++) {
            writer_text(scribe->out, i ? ", " : "");
            write_fact(scribe, fact.items[i]);
        }
        writer_char(scribe->out, ']');
        return;
    }
    text_write_value(scribe->graph, &scribe->graph->ops, scribe->out, fact);
    if (fact.kind == VAL_UINT || (fact.kind == VAL_INT && fact.integer > 9))
        writer_printf(scribe->out, " (0x%" PRIX64 ")", (uint64_t)fact.integer);
}

void facts_write_of(const Scribe *scribe, const Compiled *compiled, const Val *options, NodeId value, Diags *diags)
{
    Inquiry inquiry = {.scribe = scribe};
    open_inquiry(&inquiry, compiled, options, diags);
    vec_each (analysis, &inquiry.program->analyses) {
        writer_printf(scribe->out, "  fact     %s = ", (*analysis)->def.name.data);
        write_fact(scribe, matcher_fact(inquiry.matcher, *analysis, value));
        writer_char(scribe->out, '\n');
    }
    close_inquiry(&inquiry);
}

static void write_line(Inquiry *inquiry, NodeId value)
{
    const Scribe *scribe = inquiry->scribe;
    const char *separator = "  # ";
    nodes_write_line(scribe, value, true);
    vec_each (analysis, &inquiry->program->analyses) {
        Val fact = matcher_fact(inquiry->matcher, *analysis, value);
        if (fact.kind == VAL_UNKNOWN)
            continue;
        writer_printf(scribe->out, "%s%s = ", separator, (*analysis)->def.name.data);
        write_fact(scribe, fact);
        separator = ", ";
    }
    writer_char(scribe->out, '\n');
}

void facts_write_all(const Scribe *scribe, const Compiled *compiled, const Val *options, Diags *diags)
{
    Inquiry inquiry = {.scribe = scribe};
    graph_track(scribe->graph);
    open_inquiry(&inquiry, compiled, options, diags);
    IdVec values = nodes_all(scribe->graph);
    vec_each (value, &values)
        if (!graph_constant(scribe->graph, *value))
            write_line(&inquiry, *value);
    vec_free(scribe->graph->heap, &values);
    close_inquiry(&inquiry);
}
