#include "passes/blocks/blocks.h"

void rebuild_branch(Graph *graph, NodeId branch, const IdVec *operands, const Val *successors)
{
    assert(is_branch(graph, branch) && !graph_is_used(graph, branch));
    NodeId fresh = graph_draft_like(graph, branch, operands->items, (uint32_t)operands->count);
    const NodeExtra *extra = graph_extra(graph, branch);
    if (successors) {
        Attr *attrs = arena_copy(&graph->arena, extra->attrs, extra->attr_count, sizeof(Attr));
        attrs[graph_attr(graph, branch, SUCCESSORS_KEY) - extra->attrs].value = val_copy(&graph->arena, *successors);
        graph_set_attrs(graph, fresh, attrs, extra->attr_count);
    }
    graph_edit_extra(graph, fresh)->metadata = extra->metadata;
    graph->infos[fresh].rule = SOME_RULE;
    graph->infos[fresh].origin = graph->infos[branch].origin;
    graph_attach(graph, graph->infos[branch].region, fresh, graph->infos[branch].next);
    graph_pin(graph, fresh);
    graph_release(graph, fresh);
    graph_unpin(graph, branch);
}
