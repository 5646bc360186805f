#include "debug/explain/finding.h"

#include "base/printable.h"
#include "observe/preview.h"

enum { MAX_SOURCE_BYTES = 72 };

int finding_compare(const Finding *a, const Finding *b)
{
    if (a->kind != b->kind)
        return a->kind > b->kind ? -1 : 1;
    if (a->progress != b->progress)
        return a->progress > b->progress ? -1 : 1;
    return (a->outcome < b->outcome) - (a->outcome > b->outcome);
}

void finding_write_source(Writer *out, const Finding *finding)
{
    if (!finding->span.source)
        return;
    uint32_t line, column;
    span_position(finding->span, &line, &column);
    printable_line(out, "  %s:%u:%u", finding->span.source->path, line, column);
    span_quote(out, finding->span, line);
}

void finding_write_indented(Writer *out, Str lines, int indent)
{
    for (size_t i = 0; i < lines.length; i++) {
        if (!i || lines.data[i - 1] == '\n')
            writer_printf(out, "%*s", indent, "");
        writer_char(out, lines.data[i]);
    }
}

void finding_write_instance(Writer *out, const Finding *finding)
{
    writer_printf(out, "  at %.*s\n", STR_ARG(finding->node));
    finding_write_indented(out, finding->details, 4);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

void miss_write_source(Writer *out, Span span)
{
    Str text = span_text(preview_balanced(span));
    size_t at = 0;
    writer_char(out, '`');
    for (size_t written = 0; at < text.length && written < MAX_SOURCE_BYTES; written++) {
        size_t end = at;
        while (end < text.length && !is_blank(text.data[end]))
            end++;
        if (at)
            writer_text(out, " ");
        printable_write(out, (Str){text.data + at, end - at});
        written += end - at;
        for (at = end; at < text.length && is_blank(text.data[at]);)
            at++;
    }
    writer_text(out, at < text.length ? " ...`" : "`");
}

/* Where the top of one alternative fails and none gets further, it is the whole choice that fails. */
static const Note *widen(const Notes *notes, const Miss *miss)
{
    const Note *widest = miss->note;
    for (const Note *note = miss->note; miss->kind == MISS_DIFFERS && note; note = notes_parent(notes, note)) {
        if (note->kind != NOTE_PATTERN || note->reg != miss->note->reg)
            break;
        if (note->ir->kind == PATTERN_EITHER)
            widest = note;
    }
    return widest;
}

Span miss_span(const Notes *notes, const Miss *miss)
{
    const Note *note = miss->key ? miss->key : widen(notes, miss);
    return note ? preview_balanced(note->ir->span) : (Span){0};
}

/* A reason with a shape in it differs from node to node. */
static bool is_general(const char *reason)
{
    return !strchr(reason, '[');
}

static const char *complaint(const Miss *miss)
{
    bool is_list = miss->note->ir->kind == PATTERN_LIST;
    switch (miss->kind) {
    case MISS_VARIABLE: return " finds no constant";
    case MISS_UNEQUAL: return " is already bound to a different value";
    case MISS_INPUTS: return is_list ? " finds too few or too many items" : " finds too few or too many inputs";
    case MISS_KEY: return " finds no such attribute, or its value is unknown";
    case MISS_EXTRA: return " finds an input or an attribute that it does not mention";
    case MISS_CHAIN: return " finds a node that is not the top of a chain";
    case MISS_PARTNER:
        return miss->note->ir->kind == PATTERN_RUN ? " finds too few siblings" : " finds no further root";
    case MISS_GOAL: return miss->found.kind == VAL_BOOL ? " is false" : " is unknown";
    case MISS_FAULT: return " cannot be computed";
    default: return " does not match";
    }
}

void miss_write_reason(const Scribe *scribe, const Notes *notes, const Miss *miss)
{
    if (miss->kind == MISS_REFUSED) {
        writer_text(scribe->out, "an engine check refuses");
    } else if (!miss->note) {
        writer_text(scribe->out, "it cannot be computed");
    } else {
        if (miss->kind == MISS_GOAL)
            writer_text(scribe->out, "the condition ");
        miss_write_source(scribe->out, miss_span(notes, miss));
        writer_text(scribe->out, miss->key && miss->kind != MISS_UNEQUAL ? " does not match" : complaint(miss));
    }
    if (miss->reason && is_general(miss->reason))
        printable_printf(scribe->out, ": %s", miss->reason);
}

/* Whether the pattern wants to look into a node that a nested graph only reads. */
static bool stops_at_edge(const Graph *graph, const Miss *miss)
{
    if (miss->key || !miss->note || miss->found.kind != VAL_NODE || graph_op(graph, miss->found.id) != OP_CAPTURE)
        return false;
    IrKind kind = miss->note->ir->kind;
    NodeId outer = graph_producer(graph, graph_uncaptured(graph, miss->found.id));
    return graph_op(graph, outer) >= OP_FIRST && miss->kind != MISS_UNEQUAL &&
           (kind == PATTERN_NODE || kind == PATTERN_OUTPUT || kind == PATTERN_CHAIN || kind == PATTERN_EITHER);
}

void miss_write_found(const Scribe *scribe, const Miss *miss)
{
    Writer *out = scribe->out;
    if (miss->reason && !is_general(miss->reason)) {
        printable_write(out, str_of(miss->reason));
        return;
    }
    if (miss->kind == MISS_PARTNER || miss->kind == MISS_GOAL || (miss->reason && miss->found.kind != VAL_NODE))
        return;
    if (miss->key) {
        printable_printf(out, "`%.*s` is ", STR_ARG(miss->key->ir->name));
        nodes_write_value(scribe, miss->attribute);
    } else {
        writer_text(out, "found ");
        nodes_write_value(scribe, miss->found);
    }
    if (stops_at_edge(scribe->graph, miss)) {
        writer_text(out, ", which is outside this nested graph; a pattern does not reach across its edge");
    } else if (miss->kind == MISS_UNEQUAL) {
        writer_text(out, ", but before ");
        nodes_write_value(scribe, miss->other);
    } else if (miss->kind == MISS_CHAIN && graph_has(scribe->graph, miss->found.id, NODE_ATTACHED)) {
        writer_text(out, ", which has ");
        nodes_write_readers(scribe, miss->found.id);
    } else if (miss->kind == MISS_INPUTS && miss->note->ir->kind == PATTERN_CHAIN && miss->other.kind == VAL_LIST) {
        writer_printf(out, ", with %u %s", miss->other.count, miss->other.count == 1 ? "leaf" : "leaves");
    } else if (miss->kind == MISS_VARIABLE && miss->found.kind == VAL_NODE &&
               graph_extra(scribe->graph, graph_uncaptured(scribe->graph, miss->found.id))->initial) {
        writer_text(out, " whose default a caller may override; --freeze makes it constant");
    }
}
