#include "verify/excerpt.h"

#include "graph/equal.h"
#include "graph/uses.h"

/* Looking for equal values takes a time that grows with its square. */
enum { MAX_PARTS = 4096 };

typedef struct Cutter {
    Excerpt *excerpt;
    const Program *program;
    IntMap is_open;
    IdVec known; /* the values of open nodes, and the inputs so far */
    IdVec pending;
} Cutter;

static void open_node(Cutter *cutter, NodeId value)
{
    Graph *graph = cutter->excerpt->graph;
    NodeId node = graph_producer(graph, value);
    if (graph_op(graph, node) < OP_FIRST || !graph_has(graph, node, NODE_ATTACHED) ||
        (*intmap_at(graph->heap, &cutter->is_open, node))++)
        return;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        vec_push(graph->heap, &cutter->known, graph_output(graph, node, i));
}

static uint32_t part_of(const Excerpt *excerpt, NodeId value)
{
    return intmap_get(&excerpt->part_of_value, graph_uncaptured(excerpt->graph, value));
}

static void add_part(Excerpt *excerpt, PartKind kind, NodeId value, const uint32_t *operands)
{
    Graph *graph = excerpt->graph;
    *intmap_at(graph->heap, &excerpt->part_of_value, value) = (uint32_t)excerpt->parts.count;
    bool is_new = !graph_has(graph, graph_producer(graph, value), NODE_ATTACHED);
    vec_push(graph->heap, &excerpt->parts,
             (Part){kind, value, is_new, operands, is_new ? ROUNDING_SUM : ROUNDING_ONCE});
    if (excerpt->parts.count > MAX_PARTS)
        excerpt->obstacle = "too many nodes";
}

/* What keeps a node from being computed, or NULL. */
static const char *flaw_of(const Cutter *cutter, NodeId node)
{
    Graph *graph = cutter->excerpt->graph;
    const Dialect *dialect = graph->dialect;
    const Op *op = graph_op_of(graph, node);
    if (graph_has(graph, node, NODE_REGIONS))
        return "holds a nested graph";
    bool has_meaning = op->flags & OP_IN_DIALECT && dialect && dialect->evaluate;
    if (op->flags & OP_DECLARED) {
        uint32_t declared = intmap_get(&cutter->program->op_decls, graph_op(graph, node));
        has_meaning = cutter->program->defs.items[declared - 1]->decl->right != NULL;
    } else if (dialect && dialect->knows_meaning && dialect->knows_meaning(op)) {
        return NULL;
    }
    if (!has_meaning)
        return "has no meaning to compute";
    return graph_is_pure(graph, node) ? NULL : "is impure";
}

/* Adds the node if its operands are there, and else pushes those that are not. */
static void advance_node(Cutter *cutter, NodeId node)
{
    Excerpt *excerpt = cutter->excerpt;
    Graph *graph = excerpt->graph;
    uint32_t arity = graph_arity(graph, node);
    size_t waiting = cutter->pending.count;
    for (uint32_t i = arity; i-- > 0;)
        if (graph_operand(graph, node, i) && !part_of(excerpt, graph_operand(graph, node, i)))
            vec_push(graph->heap, &cutter->pending, graph_operand(graph, node, i));
    if (cutter->pending.count > waiting)
        return;
    uint32_t *operands = arena_new(&excerpt->arena, uint32_t, arity);
    for (uint32_t i = 0; i < arity; i++)
        operands[i] = part_of(excerpt, graph_operand(graph, node, i));
    const char *flaw = flaw_of(cutter, node);
    if (flaw)
        excerpt->obstacle = arena_printf(&excerpt->arena, "`%s` %s", graph_op_of(graph, node)->name.data, flaw);
    add_part(excerpt, PART_NODE, node, operands);
    for (uint32_t i = 1; i < graph_output_count(graph, node); i++)
        add_part(excerpt, PART_OUTPUT, graph_output(graph, node, i), NULL);
}

/* A repeated variable also matches values that are only equal in structure, so those must be one input. */
static NodeId twin_of(Cutter *cutter, NodeId value)
{
    uint64_t steps = 0;
    vec_each (other, &cutter->known)
        if (equal_values(cutter->excerpt->graph, &cutter->excerpt->arena, *other, value, &steps))
            return *other;
    return NO_NODE;
}

static void advance_input(Cutter *cutter, NodeId value)
{
    Excerpt *excerpt = cutter->excerpt;
    Heap *heap = excerpt->graph->heap;
    NodeId twin = twin_of(cutter, value);
    uint32_t part = part_of(excerpt, twin);
    if (part) {
        *intmap_at(heap, &excerpt->part_of_value, value) = part;
    } else if (twin) {
        vec_push(heap, &cutter->pending, twin);
    } else {
        vec_push(heap, &cutter->known, value);
        add_part(excerpt, PART_INPUT, value, NULL);
    }
}

static uint32_t gather(Cutter *cutter, NodeId top)
{
    Excerpt *excerpt = cutter->excerpt;
    Graph *graph = excerpt->graph;
    vec_push(graph->heap, &cutter->pending, top);
    while (cutter->pending.count && !excerpt->obstacle) {
        NodeId value = graph_uncaptured(graph, vec_last(&cutter->pending)), node = graph_producer(graph, value);
        if (part_of(excerpt, value))
            cutter->pending.count--;
        else if (graph_constant(graph, value))
            add_part(excerpt, PART_CONSTANT, value, NULL);
        else if (!graph_has(graph, node, NODE_ATTACHED) || intmap_get(&cutter->is_open, node))
            advance_node(cutter, node);
        else
            advance_input(cutter, value);
    }
    return part_of(excerpt, top);
}

typedef struct Fate {
    uint32_t lost_uses; /* by nodes that die with the rewrite */
    bool is_replaced, is_needed /* by the new side */;
} Fate;

static bool is_unread(const Excerpt *excerpt, const Fate *fates, uint32_t part)
{
    return !fates[part].is_needed &&
           fates[part].lost_uses >= graph_use_count(excerpt->graph, excerpt->parts.items[part].value);
}

static bool dies(const Excerpt *excerpt, const Fate *fates, uint32_t node)
{
    for (uint32_t i = 0; i < graph_output_count(excerpt->graph, excerpt->parts.items[node].value); i++)
        if (!fates[node + i].is_replaced && !is_unread(excerpt, fates, node + i))
            return false;
    return true;
}

/* Of several roots, one that is read only on the way to another may become anything. */
static void drop_unread_roots(Excerpt *excerpt)
{
    Fate *fates = arena_new(&excerpt->arena, Fate, excerpt->parts.count);
    vec_each (sides, &excerpt->roots)
        fates[sides->before].is_replaced = fates[sides->after].is_needed = true;
    for (uint32_t at = (uint32_t)excerpt->parts.count; --at > 0;) {
        const Part *part = &excerpt->parts.items[at];
        if (part->kind != PART_NODE || (!part->is_new && !dies(excerpt, fates, at)))
            continue;
        for (uint32_t i = 0; i < graph_arity(excerpt->graph, part->value); i++) {
            uint32_t operand = part->operands[i];
            fates[operand].is_needed |= part->is_new;
            fates[operand].lost_uses +=
                !part->is_new && graph_operand(excerpt->graph, part->value, i) == excerpt->parts.items[operand].value;
        }
    }
    size_t kept = 0;
    vec_each (sides, &excerpt->roots)
        if (!fates[sides->before].lost_uses || !is_unread(excerpt, fates, sides->before))
            excerpt->roots.items[kept++] = *sides;
    excerpt->roots.count = kept;
}

/* The nodes that are opened already are looked into, and so are the roots. */
static void cut(Cutter *cutter, const Replacement *replacements, uint32_t count)
{
    Excerpt *excerpt = cutter->excerpt;
    Heap *heap = excerpt->graph->heap;
    vec_push(heap, &excerpt->parts, (Part){.kind = PART_ABSENT});
    for (uint32_t i = 0; i < count; i++)
        open_node(cutter, replacements[i].root);
    for (uint32_t i = 0; i < count && !excerpt->obstacle; i++) {
        uint32_t before = gather(cutter, replacements[i].root);
        if (!replacements[i].result)
            excerpt->obstacle = "an effect is removed";
        uint32_t after = gather(cutter, replacements[i].result);
        vec_push(heap, &excerpt->roots, (Sides){before, after, SENSITIVITY_OF_OUTPUT});
    }
    intmap_free(heap, &cutter->is_open);
    vec_free(heap, &cutter->known);
    vec_free(heap, &cutter->pending);
}

Excerpt excerpt_cut(Graph *graph, const Program *program, const Event *event)
{
    Excerpt excerpt = {{.heap = graph->heap}, graph, .matcher = event->matcher};
    excerpt.regroups = event->rule->floats == FLOATS_REGROUPS;
    Cutter cutter = {&excerpt, .program = program};
    uint32_t count;
    const Replacement *replacements = matcher_replacements(event->matcher, &count);
    vec_each (node, &matcher_read_set(event->matcher)->opened)
        open_node(&cutter, *node);
    for (uint32_t i = 0; i < count && rule_has(event->rule, NATIVE_MERGES); i++)
        open_node(&cutter, replacements[i].result);
    cut(&cutter, replacements, count);
    if (count > 1 && !excerpt.obstacle)
        drop_unread_roots(&excerpt);
    return excerpt;
}

Excerpt excerpt_of_raise(Graph *graph, const Program *program, NodeId node, int64_t from, int64_t to)
{
    Excerpt excerpt = {{.heap = graph->heap}, graph, .old_version = from, .new_version = to};
    if (graph_op(graph, node) < OP_FIRST)
        return excerpt;
    const char *why;
    graph->dialect->set_version(graph, to);
    excerpt.draft = graph->dialect->raise(graph, &excerpt.arena, node, from, &why);
    if (excerpt.draft && excerpt.draft != node) {
        uint32_t count = graph_output_count(graph, node);
        Replacement *replacements = arena_new(&excerpt.arena, Replacement, count);
        for (uint32_t i = 0; i < count; i++)
            replacements[i] = (Replacement){graph_output(graph, node, i), graph_output(graph, excerpt.draft, i)};
        cut(&(Cutter){&excerpt, .program = program}, replacements, count);
    }
    graph->dialect->set_version(graph, from);
    return excerpt;
}

void excerpt_free(Excerpt *excerpt)
{
    Heap *heap = excerpt->arena.heap;
    graph_release(excerpt->graph, excerpt->draft);
    vec_free(heap, &excerpt->parts);
    vec_free(heap, &excerpt->roots);
    intmap_free(heap, &excerpt->part_of_value);
    arena_free(&excerpt->arena);
}

Rounding excerpt_loosest(const Excerpt *excerpt)
{
    Rounding loosest = ROUNDING_PINNED;
    vec_each (part, &excerpt->parts)
        if (part->kind == PART_NODE && !part->is_new)
            loosest = MAX(loosest, part->rounding);
    return loosest;
}
