/* Inlining local functions. */
#include "exec/vm/vm.h"
#include "passes/rules.h"

enum { MAX_CALL_NESTING = 100, MAX_INLINED_NODES = 1 << 22 };

/* What a graph comes to once every call in it is written out. Each call and each nested graph is a level. */
typedef struct Extent {
    uint64_t nodes;
    uint32_t levels;
    bool is_open;
} Extent;

typedef struct Survey {
    Matcher *matcher;
    Extent *extents; /* for each region; without levels until it is measured */
    Extent *outer;
    uint32_t depth;
    const Region *recursive;
} Survey;

/* 0 unless the node calls a function that may be inlined. */
static RegionId body_of(const Matcher *matcher, NodeId call)
{
    RegionId body = intmap_get(&matcher->functions, graph_op(matcher->graph, call));
    const Region *region = graph_region(matcher->graph, body);
    return region->kind == REGION_FUNCTION && !region->foreign ? body : 0;
}

static bool add_extent(Graph *graph, RegionId id, void *context);

static bool measure(Survey *survey, RegionId id)
{
    Graph *graph = survey->matcher->graph;
    Extent *extent = &survey->extents[id], *outer = survey->outer;
    *extent = (Extent){.levels = 1, .is_open = true};
    survey->outer = extent;
    survey->depth++;
    graph_each_node (node, graph, id) {
        RegionId body = body_of(survey->matcher, node);
        extent->nodes++;
        if ((body && !add_extent(graph, body, survey)) || !graph_each_nested(graph, node, add_extent, survey))
            return false;
    }
    survey->depth--;
    survey->outer = outer;
    extent->is_open = false;
    return true;
}

/* False, and the survey ends, at a function that calls itself or lies too deep. */
static bool add_extent(Graph *graph, RegionId id, void *context)
{
    Survey *survey = context;
    const Extent *extent = &survey->extents[id];
    bool is_function = graph_region(graph, id)->kind == REGION_FUNCTION;
    if (extent->is_open)
        survey->recursive = graph_region(graph, id);
    if (extent->is_open || (is_function && survey->depth + MAX(extent->levels, 1) > MAX_CALL_NESTING + 1) ||
        (!extent->levels && !measure(survey, id)))
        return false;
    survey->outer->nodes = MIN(survey->outer->nodes + extent->nodes, UINT32_MAX);
    survey->outer->levels = MAX(survey->outer->levels, extent->levels + 1);
    return true;
}

/* Why the functions cannot all be inlined, or NULL. Those that nothing calls count, since rules run in them too. */
static const char *find_obstacle(Matcher *matcher)
{
    Graph *graph = matcher->graph;
    Arena *scratch = &matcher->scratch;
    Survey survey = {matcher, arena_new(scratch, Extent, graph->regions.count), .outer = &(Extent){0}};
    bool is_finite = true;
    uint64_t nodes = 0;
    for (RegionId id = 0; is_finite && id < graph->regions.count; id++) {
        const Region *region = graph_region(graph, id);
        if (id == MAIN_REGION || (region->kind == REGION_FUNCTION && !region->foreign))
            is_finite = add_extent(graph, id, &survey);
        nodes = MAX(nodes, survey.extents[id].nodes);
    }
    if (survey.recursive)
        return arena_printf(scratch, "the local function `%s` calls itself",
                            graph->ops.ops.items[survey.recursive->function].name.data);
    if (!is_finite)
        return arena_printf(scratch, "local functions call each other more than %d deep", MAX_CALL_NESTING);
    if (nodes > (uint64_t)graph->node_count + MAX_INLINED_NODES)
        return arena_printf(scratch, "inlining the local functions would add more than %d nodes", MAX_INLINED_NODES);
    return NULL;
}

Val native_inline(Matcher *matcher, NodeId call)
{
    Graph *graph = matcher->graph;
    if (!matcher->functions.count)
        return UNKNOWN;
    RegionId body = body_of(matcher, call);
    if (!body)
        return UNKNOWN;
    const char *obstacle = matcher->may_inline ? NULL : find_obstacle(matcher);
    if (obstacle) {
        vm_attempt(matcher)->outcome = OUTCOME_ERROR;
        vm_attempt(matcher)->reason = obstacle;
        return UNKNOWN;
    }
    matcher->may_inline = true;
    Val arguments = val_list(NULL, 0);
    for (uint32_t i = 0; i < graph_arity(graph, call); i++)
        vm_append(matcher, &arguments, val_node(graph_operand(graph, call, i)), false);
    Val outputs = vm_inline(matcher, body, call, arguments);
    if (outputs.kind == VAL_LIST)
        outputs.count = MIN(outputs.count, graph_output_count(graph, call));
    return outputs;
}
