/* Finding the values of the main graph by name. */
#include "rewrite/surgery.h"

Str lookup_output_name(const Graph *graph, uint32_t output)
{
    const Region *region = graph_region(graph, MAIN_REGION);
    if (region->outputs[output].name.length)
        return region->outputs[output].name;
    return graph_name(graph, graph_operand(graph, region->result, output));
}

static void add_name(Graph *graph, StrMap *index, Str name, NodeId value)
{
    if (name.length)
        *strmap_at(graph->heap, index, name) = value;
}

StrMap lookup_index(Graph *graph)
{
    const Region *region = graph_region(graph, MAIN_REGION);
    StrMap index = {0};
    vec_each (input, &region->inputs)
        add_name(graph, &index, graph_name(graph, *input), *input);
    graph_each_node (node, graph, MAIN_REGION) {
        for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
            NodeId value = graph_output(graph, node, i);
            add_name(graph, &index, graph_name(graph, value), value);
        }
    }
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++)
        add_name(graph, &index, region->outputs[i].name, graph_operand(graph, region->result, i));
    return index;
}

/* Viewers show the names of nodes, and of nested values, as readily as those that can be used. */
static bool help_with_other_kind(Graph *graph, Str name, Diags *diags)
{
    for (NodeId node = 1; name.length && node < graph->node_count; node++) {
        if (graph_op(graph, node) == OP_ABSENT)
            continue;
        bool is_nested = graph->infos[graph_producer(graph, node)].region != MAIN_REGION;
        bool names_node = str_equal(graph_extra(graph, node)->node_name, name);
        if (is_nested && (names_node || str_equal(graph_name(graph, node), name))) {
            diag_help(diags, "that is inside a nested graph or a function; name a value of the main graph");
            return true;
        }
        if (names_node) {
            diag_help(diags, "that is a node; its output is `%.*s`", STR_ARG(graph_name(graph, node)));
            return true;
        }
    }
    return false;
}

void lookup_report_missing(Graph *graph, const StrMap *index, Str name, Diags *diags)
{
    diag_error(diags, SPAN_OF_FILE(graph->path), "there is no value `%.*s`", STR_ARG(name));
    Suggestion suggestion = {.wrong = name};
    vec_each (entry, &index->entries)
        suggestion_offer(&suggestion, (Str){entry->key, entry->length});
    if (!help_with_other_kind(graph, name, diags) && !diag_suggest(diags, &suggestion))
        diag_help(diags, "`regraft show` prints the values with their names");
}
