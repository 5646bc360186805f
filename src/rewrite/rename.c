/* Renaming values and outputs of the main graph. */
#include "rewrite/surgery.h"

/* Fills `places` with the place of each old name among the renamings, counted from 1. */
static bool find_old_names(Graph *graph, const StrMap *index, const Renaming *renamings, size_t count, StrMap *places,
                           Diags *diags)
{
    for (size_t i = 0; i < count; i++) {
        Str from = renamings[i].from;
        if (!strmap_get(index, from)) {
            lookup_report_missing(graph, index, from, diags);
            if (memchr(from.data, '=', from.length))
                diag_help(diags, "`--rename` takes one pair, so repeat it: `--rename a=x --rename b=y`");
            return false;
        }
        if (strmap_get(places, from)) {
            diag_error(diags, SPAN_OF_FILE(graph->path), "`%.*s` is renamed twice", STR_ARG(from));
            return false;
        }
        *strmap_at(graph->heap, places, from) = (uint32_t)i + 1;
    }
    return true;
}

static bool are_new_names_free(Graph *graph, const StrMap *index, const Renaming *renamings, size_t count,
                               const StrMap *places, Diags *diags)
{
    StrMap given = {0};
    bool are_free = true;
    for (size_t i = 0; are_free && i < count; i++) {
        Str to = renamings[i].to;
        bool stays_taken = strmap_get(index, to) && !strmap_get(places, to);
        are_free = !stays_taken && !(*strmap_at(graph->heap, &given, to))++;
        if (!are_free)
            diag_error(diags, SPAN_OF_FILE(graph->path), "cannot rename `%.*s`: another value would be `%.*s` too",
                       STR_ARG(renamings[i].from), STR_ARG(to));
    }
    strmap_free(graph->heap, &given);
    return are_free;
}

static Str new_name(Graph *graph, const Renaming *renamings, const StrMap *places, Str name)
{
    if (!name.length || !strmap_get(places, name))
        return name;
    return arena_str(&graph->arena, renamings[strmap_get(places, name) - 1].to);
}

static void apply(Graph *graph, const Renaming *renamings, const StrMap *places)
{
    Region *region = graph_region(graph, MAIN_REGION);
    for (NodeId value = 1; value < graph->node_count; value++)
        if (graph_op(graph, value) != OP_ABSENT && graph->infos[graph_producer(graph, value)].region == MAIN_REGION)
            graph_set_name(graph, value, new_name(graph, renamings, places, graph_name(graph, value)));
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++)
        region->outputs[i].name = new_name(graph, renamings, places, region->outputs[i].name);
    graph->has_lost_names = true;
}

bool rename_values(Graph *graph, const Renaming *renamings, size_t count, Diags *diags)
{
    StrMap index = lookup_index(graph), places = {0};
    bool ok = find_old_names(graph, &index, renamings, count, &places, diags) &&
              are_new_names_free(graph, &index, renamings, count, &places, diags);
    if (ok)
        apply(graph, renamings, &places);
    strmap_free(graph->heap, &index);
    strmap_free(graph->heap, &places);
    return ok;
}
