/* The term of one match and of its result, as a list of parts. */
#include "base/hash.h"
#include "graph/equal.h"
#include "saturate/state.h"

#define UNDER_WAY UINT32_MAX

static uint32_t *entry_at(Saturation *saturation, IdVec *table, uint32_t key)
{
    while (table->count <= key)
        vec_push(saturation->heap, table, 0);
    return &table->items[key];
}

/* Its operands' parts are the last on the stack. */
static uint32_t add_part(Saturation *saturation, Part part)
{
    Sides *sides = &saturation->sides;
    uint32_t arity = saturation->egraph->heads.items[part.head].arity;
    part.first = (uint32_t)sides->operands.count;
    sides->stack.count -= arity;
    for (uint32_t i = 0; i < arity; i++)
        vec_push(saturation->heap, &sides->operands, sides->stack.items[sides->stack.count + i]);
    vec_push(saturation->heap, &sides->parts, part);
    return (uint32_t)sides->parts.count - 1;
}

static void push(Saturation *saturation, uint32_t part)
{
    vec_push(saturation->heap, &saturation->sides.stack, part);
}

static uint32_t part_of_class(Saturation *saturation, EId id)
{
    Sides *sides = &saturation->sides;
    id = egraph_find(saturation->egraph, id);
    uint32_t *part = entry_at(saturation, &sides->of_class, id);
    if (*part < sides->parts.count && sides->parts.items[*part].id == id && !sides->parts.items[*part].head)
        return *part;
    const Proofs *proofs = saturation->egraph->proofs;
    EId shown = data_of(saturation, id)->constant ? data_of(saturation, id)->constant : id;
    return *part = add_part(saturation, (Part){.id = id, .term = proofs ? proofs->term_of.items[shown] : 0});
}

static void start(Saturation *saturation)
{
    Sides *sides = &saturation->sides;
    sides->parts.count = sides->operands.count = sides->of_place.count = 0;
    add_part(saturation, (Part){0});
}

/* It recurses as deep as the pattern is. */
static uint32_t part_of_place(Saturation *saturation, const Variant *variant, const EPlace *places, uint32_t place)
{
    Sides *sides = &saturation->sides;
    const PlaceInfo *infos = variant->places;
    if (infos[place].same_as && sides->of_place.items[infos[place].same_as - 1] != UNDER_WAY)
        place = infos[place].same_as - 1;
    if (sides->of_place.items[place])
        return sides->of_place.items[place];
    const EEntry *entry = places[place].entry;
    if (!infos[place].is_opened || entry->op < OP_FIRST)
        return sides->of_place.items[place] = part_of_class(saturation, places[place].leader);
    sides->of_place.items[place] = UNDER_WAY;
    uint32_t arity = saturation->egraph->heads.items[entry->head].arity, count = variant->query.place_count;
    for (uint32_t i = 0; i < arity; i++) {
        uint32_t own = 0;
        for (uint32_t below = place + 1; below < count; below++)
            if (infos[below].parent == place && places[below].operand == i && (!own || infos[below].is_opened))
                own = below;
        if (own)
            push(saturation, part_of_place(saturation, variant, places, own));
        else
            push(saturation, part_of_class(saturation, egraph_args(saturation->egraph, entry->node)[i]));
    }
    return sides->of_place.items[place] = add_part(saturation, (Part){entry->head, .id = entry->node});
}

void sides_match(Saturation *saturation, const Variant *variant, const EPlace *places)
{
    start(saturation);
    entry_at(saturation, &saturation->sides.of_place, variant->query.place_count - 1);
    saturation->sides.root = part_of_place(saturation, variant, places, 0);
}

void sides_node(Saturation *saturation, EId node)
{
    const EGraph *egraph = saturation->egraph;
    start(saturation);
    for (uint32_t i = 0; i < egraph->nodes[node].arity; i++)
        push(saturation, part_of_class(saturation, egraph_args(egraph, node)[i]));
    saturation->sides.root = add_part(saturation, (Part){egraph->nodes[node].head, .id = node});
}

static void drop_result(Saturation *saturation)
{
    Sides *sides = &saturation->sides;
    const Part *root = &sides->parts.items[sides->root];
    sides->parts.count = sides->root + 1;
    sides->operands.count = root->first + saturation->egraph->heads.items[root->head].arity;
}

static uint32_t part_of_register(const Sides *sides, uint32_t number)
{
    if (number < sides->of_place.count)
        return sides->of_place.items[number];
    return sides->root + 1 + number - (uint32_t)sides->of_place.count;
}

uint32_t sides_plain_result(Saturation *saturation, const ActiveRule *active)
{
    drop_result(saturation);
    vec_each (build, &active->builds) {
        for (uint32_t i = 0; i < build->arity; i++)
            push(saturation, part_of_register(&saturation->sides, build->operands[i]));
        add_part(saturation, (Part){.head = build->head});
    }
    return part_of_register(&saturation->sides, active->result);
}

static uint32_t part_of_node(Saturation *saturation, NodeId node)
{
    Sides *sides = &saturation->sides;
    uint32_t part = intmap_get(&sides->of_node, node);
    return part < sides->parts.count && sides->parts.items[part].node == node ? part : 0;
}

static const char *check_draft(Graph *graph, NodeId node)
{
    if (graph_has(graph, node, NODE_ATTACHED))
        return "the result reads a value that the pattern has not matched";
    if (graph_op(graph, node) == OP_OUTPUT || graph_has(graph, node, NODE_SEVERAL | NODE_REGIONS))
        return "an e-graph takes no new node with several outputs or a nested graph";
    return graph_is_pure(graph, node) ? NULL : "an e-graph takes no new impure node";
}

/* Adds the draft if its operands have parts, and else puts those on the graph's stack. */
static void advance(Saturation *saturation, NodeId node)
{
    Graph *graph = saturation->graph;
    size_t waiting = graph->walk.count;
    uint32_t arity = equal_arity(graph, node);
    for (uint32_t i = arity; i-- > 0;)
        if (graph_operand(graph, node, i) && !part_of_node(saturation, graph_operand(graph, node, i)))
            vec_push(graph->heap, &graph->walk, graph_operand(graph, node, i));
    if (graph->walk.count > waiting)
        return;
    for (uint32_t i = 0; i < arity; i++)
        push(saturation, part_of_node(saturation, graph_operand(graph, node, i)));
    if (graph_constant(graph, node))
        saturation->computed_bytes += graph_constant(graph, node)->size;
    uint32_t part = add_part(saturation, (Part){heads_of_node(saturation, node), .node = node});
    *intmap_at(saturation->heap, &saturation->sides.of_node, node) = part;
}

uint32_t sides_result(Saturation *saturation, NodeId result, const char **why)
{
    Graph *graph = saturation->graph;
    Sides *sides = &saturation->sides;
    drop_result(saturation);
    for (uint32_t part = 1; part <= sides->root; part++)
        *intmap_at(saturation->heap, &sides->of_node, sides->parts.items[part].node) = part;
    size_t base = graph->walk.count;
    vec_push(graph->heap, &graph->walk, result);
    for (*why = NULL; graph->walk.count > base && !*why;) {
        NodeId node = vec_last(&graph->walk);
        if (part_of_node(saturation, node))
            graph->walk.count--;
        else if (!(*why = check_draft(graph, node)))
            advance(saturation, node);
    }
    graph->walk.count = base;
    return part_of_node(saturation, result);
}

uint64_t sides_shape(const Saturation *saturation, const Rule *rule, uint32_t result)
{
    const Sides *sides = &saturation->sides;
    uint64_t hash = hash_mix(hash_mix(saturation->serial, rule->def.index), result);
    hash = hash_mix(hash, hash_bytes(sides->operands.items, sides->operands.count * sizeof(uint32_t)));
    for (uint32_t i = 1; i < sides->parts.count; i++) {
        const Part *part = &sides->parts.items[i];
        const ClassData *data = data_of(saturation, i <= sides->root ? part->id : 0);
        uint64_t asked = (uint64_t)data->asked.accuracy << 1 | (data->asked.sign_reader != 0);
        hash = hash_mix(hash_mix(hash, part->head), part->head ? 0 : data->constant);
        hash = hash_mix(hash_mix(hash, (uintptr_t)data->type), asked);
    }
    return hash >> 1 | 1;
}
