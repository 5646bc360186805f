/* Real nodes for the parts of a match, so that the general machine, the engine's checks and `--verify` work on an
 * e-graph as they do on a graph. A class that the pattern does not look into is its constant, or else an opaque value
 * that shows only what is known of the whole class. */
#include "graph/facts.h"
#include "saturate/state.h"

/* Of the views of a match's parts. */
enum { MAX_COMBINATIONS = 64 };

static NodeId attach(Saturation *saturation, NodeId draft)
{
    graph_attach(saturation->graph, saturation->workshop, draft, NO_NODE);
    return draft;
}

/* It is in no list, and is no output. */
static NodeId add_reader(Saturation *saturation, NodeId value)
{
    return attach(saturation, graph_draft(saturation->graph, OP_RETURN, &value, 1));
}

NodeId mirror_of_constant(Saturation *saturation, uint32_t head)
{
    if (saturation->heads.items[head].value)
        return saturation->heads.items[head].value;
    NodeId constant = heads_draft(saturation, head, NULL);
    return saturation->heads.items[head].value = attach(saturation, constant);
}

static NodeId constant_with_floats(Saturation *saturation, EId node)
{
    uint32_t head = saturation->egraph->nodes[node].head;
    NodeId constant = mirror_of_constant(saturation, head);
    if (saturation->numerics)
        numerics_describe_constant(saturation->numerics, constant);
    if (saturation->heads.items[head].is_shared)
        vec_push(saturation->heap, &saturation->sides.readers, add_reader(saturation, constant));
    return graph_retain(saturation->graph, constant);
}

static void give_floats(Saturation *saturation, NodeId draft, const ClassData *data)
{
    numerics_describe_draft(saturation->numerics, draft);
    FloatFacts facts = numerics_facts(saturation->numerics)[draft];
    if (data->floats && graph_op(saturation->graph, draft) == OP_OPAQUE)
        facts = *data->floats;
    facts.cancels |= data->floats && data->floats->cancels;
    numerics_assume(saturation->numerics, draft, &facts, data->asked);
}

static void give_facts(Saturation *saturation, NodeId node, const Val *view)
{
    Facts *facts = facts_of(saturation->graph, saturation->analyses);
    for (uint32_t i = 0; i < saturation->analyses; i++) {
        facts->values[facts_key(facts, node, i)] = view[i];
        facts->states[facts_key(facts, node, i)] = FACT_DONE;
    }
}

static NodeId draft_of(Saturation *saturation, const Part *part)
{
    const Sides *sides = &saturation->sides;
    if (!part->head)
        return graph_draft(saturation->graph, OP_OPAQUE, NULL, 0);
    IdVec *operands = &saturation->args;
    operands->count = 0;
    for (uint32_t i = 0; i < saturation->egraph->heads.items[part->head].arity; i++) {
        uint32_t operand = sides->operands.items[part->first + i];
        vec_push(saturation->heap, operands, sides->parts.items[operand].node);
    }
    return heads_draft(saturation, part->head, operands->items);
}

static NodeId mirror_part(Saturation *saturation, const Part *part, bool is_learnt)
{
    Graph *graph = saturation->graph;
    const ClassData *data = data_of(saturation, part->id);
    if (!part->head && data->constant)
        return constant_with_floats(saturation, data->constant);
    NodeId draft = draft_of(saturation, part);
    graph->infos[draft].type = data->type;
    EId leader = egraph_find(saturation->egraph, part->id);
    if (leader < saturation->names.count && saturation->names.items[leader])
        graph_set_name(graph, draft, graph_name(graph, saturation->names.items[leader]));
    if (is_learnt && graph->dialect && graph->dialect->infer && !(graph_op_of(graph, draft)->flags & OP_DECLARED))
        graph->dialect->infer(graph, draft);
    if (saturation->numerics)
        give_floats(saturation, draft, data);
    attach(saturation, draft);
    if (data->view_count && !is_learnt)
        give_facts(saturation, draft, data->views[part->view]);
    return draft;
}

NodeId mirror_open(Saturation *saturation, MirrorUse use)
{
    Sides *sides = &saturation->sides;
    matcher_work_on_classes(saturation->matcher, true);
    for (uint32_t i = 1; i <= sides->root; i++)
        sides->parts.items[i].node =
            mirror_part(saturation, &sides->parts.items[i], use == MIRROR_TO_LEARN && i == sides->root);
    NodeId root = sides->parts.items[sides->root].node;
    vec_push(saturation->heap, &sides->readers, add_reader(saturation, root));
    return root;
}

void mirror_close(Saturation *saturation)
{
    Sides *sides = &saturation->sides;
    matcher_work_on_classes(saturation->matcher, false);
    while (sides->readers.count)
        graph_release(saturation->graph, vec_pop(&sides->readers));
    for (uint32_t i = sides->root; i > 0; i--)
        graph_release(saturation->graph, sides->parts.items[i].node);
}

bool mirror_next_views(Saturation *saturation, MirrorUse use, uint32_t *count)
{
    Sides *sides = &saturation->sides;
    if (!saturation->analyses || ++*count == MAX_COMBINATIONS)
        return false;
    for (uint32_t i = 1; i + (use == MIRROR_TO_LEARN) <= sides->root; i++) {
        Part *part = &sides->parts.items[i];
        const ClassData *data = data_of(saturation, part->id);
        if ((part->head || !data->constant) && ++part->view < data->view_count)
            return true;
        part->view = 0;
    }
    return false;
}
