#include "analysis/histogram.h"

#include <stdlib.h>

#include "graph/group.h"

typedef struct Line {
    const char *name;
    size_t before, after;
} Line;

Histogram histogram_take(const Graph *graph)
{
    size_t op_count = graph->ops.ops.count;
    Histogram histogram = {heap_new(graph->heap, size_t, op_count), op_count, graph->operator_count};
    for (NodeId node = 1; node < graph->node_count; node++)
        histogram.counts[graph_op(graph, node)] += graph_has(graph, node, NODE_ATTACHED);
    return histogram;
}

HistogramRows histogram_rows(const Graph *graph)
{
    HistogramRows rows = {.arena.heap = graph->heap};
    StrMap places = {0};
    rows.of_op = arena_new(&rows.arena, uint32_t, graph->ops.ops.count);
    for (OpId id = OP_FIRST; id < graph->ops.ops.count; id++) {
        const Op *op = &graph->ops.ops.items[id];
        const char *name = op->name.data;
        if (group_backend(op).length)
            name = arena_printf(&rows.arena, "%.*s::*", STR_ARG(op_domain(op->name)));
        uint32_t *place = strmap_at(graph->heap, &places, str_of(name));
        if (!*place) {
            vec_push(graph->heap, &rows.names, name);
            *place = (uint32_t)rows.names.count;
        }
        rows.of_op[id] = *place - 1;
    }
    strmap_free(graph->heap, &places);
    return rows;
}

void histogram_free_rows(HistogramRows *rows)
{
    vec_free(rows->arena.heap, &rows->names);
    arena_free(&rows->arena);
}

static size_t count_of(const Histogram *histogram, OpId op)
{
    return op < histogram->op_count ? histogram->counts[op] : 0;
}

static int by_fall(const void *first, const void *second)
{
    const Line *a = first, *b = second;
    size_t left = a->before + b->after, right = b->before + a->after;
    if (left == right)
        return strcmp(a->name, b->name);
    return left > right ? -1 : 1;
}

/* Without `after`, the rows have one count. */
static void add_lines(const Graph *graph, const Histogram *before, const Histogram *after, TextTable *text_table)
{
    Line *lines = heap_new(graph->heap, Line, graph->ops.ops.count);
    size_t count = 0;
    HistogramRows rows = histogram_rows(graph);
    for (OpId op = OP_FIRST; op < graph->ops.ops.count; op++) {
        lines[rows.of_op[op]].before += count_of(before, op);
        if (after)
            lines[rows.of_op[op]].after += count_of(after, op);
    }
    for (size_t i = 0; i < rows.names.count; i++) {
        lines[count] = (Line){rows.names.items[i], lines[i].before, lines[i].after};
        count += lines[count].before != lines[count].after;
    }
    qsort(lines, count, sizeof *lines, by_fall);
    lines[count++] = (Line){"all nodes", before->total, after ? after->total : 0};
    for (size_t i = 0; i < count; i++) {
        table_row(text_table, "%s", lines[i].name);
        table_cell(text_table, "%zu", lines[i].before);
        if (after)
            table_cell(text_table, "%zu", lines[i].after);
    }
    heap_free(graph->heap, lines);
    histogram_free_rows(&rows);
}

void histogram_add_rows(const Graph *graph, const Histogram *histogram, TextTable *text_table)
{
    add_lines(graph, histogram, NULL, text_table);
}

void histogram_add_changes(const Graph *graph, const Histogram *before, TextTable *text_table)
{
    Histogram after = histogram_take(graph);
    add_lines(graph, before, &after, text_table);
    heap_free(graph->heap, after.counts);
}
