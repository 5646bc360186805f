#include "verify/slice.h"

#include "base/writer.h"
#include "graph/equal.h"
#include "graph/signature.h"
#include "graph/uses.h"
#include "ir/ir.h"

/* Looking for equal values takes a time that grows with its square. */
enum { MAX_PARTS = 4096 };

typedef struct Cutter {
    Slice *slice;
    const Program *program;
    IntMap is_open;
    IdVec known; /* the values of open nodes, and the inputs so far */
    IdVec pending;
    IdVec reads; /* of one node */
} Cutter;

static void open_node(Cutter *cutter, NodeId value)
{
    Graph *graph = cutter->slice->graph;
    NodeId node = graph_producer(graph, value);
    if (graph_op(graph, node) < OP_FIRST || !graph_has(graph, node, NODE_ATTACHED) ||
        (*intmap_at(graph->heap, &cutter->is_open, node))++)
        return;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        vec_push(graph->heap, &cutter->known, graph_output(graph, node, i));
}

static uint32_t part_of(const Slice *slice, NodeId value)
{
    return intmap_get(&slice->part_of_value, graph_uncaptured(slice->graph, value));
}

static Part *add_part(Slice *slice, PartKind kind, NodeId value)
{
    Graph *graph = slice->graph;
    *intmap_at(graph->heap, &slice->part_of_value, value) = (uint32_t)slice->parts.count;
    bool is_new = !graph_has(graph, graph_producer(graph, value), NODE_ATTACHED);
    vec_push(graph->heap, &slice->parts,
             (Part){kind, value, is_new, .rounding = is_new ? ROUNDING_SUM : ROUNDING_ONCE});
    if (slice->parts.count > MAX_PARTS)
        slice->obstacle = "too many nodes";
    return &vec_last(&slice->parts);
}

/* How to give a meaning to an operator that no dialect knows. */
static const char *advise_meaning(Slice *slice, NodeId node)
{
    Graph *graph = slice->graph;
    Writer text = writer_to_memory(graph->heap);
    if (!graph->dialect && !graph->is_ir)
        writer_text(&text, "add `use onnx`, or ");
    writer_printf(&text, "write `op %s(", graph_op_of(graph, node)->name.data);
    uint32_t arity = graph_arity(graph, node);
    for (uint32_t i = 0; i < arity; i++) {
        if (i > 0)
            writer_text(&text, ", ");
        writer_char(&text, 'x');
        if (arity > 1)
            writer_printf(&text, "%u", i + 1);
    }
    writer_text(&text, ") = ...`");
    return writer_take(&text, &slice->arena).data;
}

/* What keeps a node from being computed, or NULL. */
static const char *flaw_of(const Cutter *cutter, NodeId node)
{
    Graph *graph = cutter->slice->graph;
    const Dialect *dialect = graph->dialect;
    const Op *op = graph_op_of(graph, node);
    bool executes = dialect && dialect->execute && !(op->flags & OP_DECLARED);
    if (graph_has(graph, node, NODE_REGIONS) && !executes)
        return "holds a nested graph";
    bool has_meaning = op->flags & OP_IN_DIALECT && dialect && dialect->evaluate;
    if (op->flags & OP_DECLARED) {
        has_meaning = program_declaration(cutter->program, graph_op(graph, node))->ir->results.count > 0;
    } else if (executes && dialect->knows_meaning(graph, graph_op(graph, node))) {
        return NULL;
    }
    if (!has_meaning && (!dialect || op->flags & OP_DECLARED))
        cutter->slice->remedy = advise_meaning(cutter->slice, node);
    if (!has_meaning)
        return "has no meaning";
    return graph_is_pure(graph, node) ? NULL : "is impure";
}

static bool is_poison(const Ir *ir)
{
    return ir_calls(ir, "poison");
}

static bool gives_no_value(const Ir *ir)
{
    return is_poison(ir) || ir_calls(ir, "undefined");
}

/* An untyped meaning may also fail because a number is too large for it. */
static bool is_strict(const Cutter *cutter, NodeId node)
{
    Graph *graph = cutter->slice->graph;
    if (!(graph_op_of(graph, node)->flags & OP_DECLARED))
        return false;
    const Def *def = program_declaration(cutter->program, graph_op(graph, node));
    return signature_of(graph, node) || ir_search(graph->heap, cutter->program, def->ir->results, gives_no_value);
}

bool slice_can_have_poison(Heap *heap, const Program *program)
{
    vec_each (def, &program->callables)
        if ((*def)->kind == DECL_OP && ir_search(heap, program, (*def)->ir->results, is_poison))
            return true;
    return false;
}

static bool list_captured(Graph *graph, RegionId region, void *reads)
{
    vec_each (capture, &graph_region(graph, region)->captures)
        vec_push(graph->heap, (IdVec *)reads, graph_uncaptured(graph, *capture));
    return true;
}

/* Adds the node if all that it reads is there, and else pushes what is not. */
static void advance_node(Cutter *cutter, NodeId node)
{
    Slice *slice = cutter->slice;
    Graph *graph = slice->graph;
    IdVec *reads = &cutter->reads;
    reads->count = 0;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        vec_push(graph->heap, reads, graph_uncaptured(graph, graph_operand(graph, node, i)));
    graph_each_nested(graph, node, list_captured, reads);
    size_t waiting = cutter->pending.count;
    for (size_t i = reads->count; i-- > 0;)
        if (reads->items[i] && !part_of(slice, reads->items[i]))
            vec_push(graph->heap, &cutter->pending, reads->items[i]);
    if (cutter->pending.count > waiting)
        return;
    uint32_t *operands = arena_new(&slice->arena, uint32_t, reads->count);
    for (size_t i = 0; i < reads->count; i++)
        operands[i] = part_of(slice, reads->items[i]);
    const char *flaw = flaw_of(cutter, node);
    if (flaw)
        slice->obstacle = arena_printf(&slice->arena, "`%s` %s", graph_op_of(graph, node)->name.data, flaw);
    Part *part = add_part(slice, PART_NODE, node);
    part->reads = arena_copy(&slice->arena, reads->items, reads->count, sizeof(NodeId));
    part->operands = operands;
    part->is_strict = is_strict(cutter, node);
    part->read_count = (uint32_t)reads->count;
    for (uint32_t i = 1; i < graph_output_count(graph, node); i++)
        add_part(slice, PART_OUTPUT, graph_output(graph, node, i));
}

/* A repeated variable also matches values that are only equal in structure, so those must be one input. */
static NodeId twin_of(Cutter *cutter, NodeId value)
{
    uint64_t steps = 0;
    vec_each (other, &cutter->known)
        if (equal_values(cutter->slice->graph, &cutter->slice->arena, *other, value, &steps))
            return *other;
    return NO_NODE;
}

static void advance_input(Cutter *cutter, NodeId value)
{
    Slice *slice = cutter->slice;
    Heap *heap = slice->graph->heap;
    NodeId twin = twin_of(cutter, value);
    uint32_t part = part_of(slice, twin);
    if (part) {
        *intmap_at(heap, &slice->part_of_value, value) = part;
    } else if (twin) {
        vec_push(heap, &cutter->pending, twin);
    } else {
        vec_push(heap, &cutter->known, value);
        add_part(slice, PART_INPUT, value);
    }
}

static uint32_t gather(Cutter *cutter, NodeId top)
{
    Slice *slice = cutter->slice;
    Graph *graph = slice->graph;
    vec_push(graph->heap, &cutter->pending, top);
    while (cutter->pending.count && !slice->obstacle) {
        NodeId value = graph_uncaptured(graph, vec_last(&cutter->pending)), node = graph_producer(graph, value);
        if (part_of(slice, value))
            cutter->pending.count--;
        else if (graph_constant(graph, value))
            add_part(slice, PART_CONSTANT, value);
        else if (!graph_has(graph, node, NODE_ATTACHED) || intmap_get(&cutter->is_open, node))
            advance_node(cutter, node);
        else
            advance_input(cutter, value);
    }
    return part_of(slice, top);
}

typedef struct Fate {
    uint32_t lost_uses; /* by nodes that die with the rewrite */
    bool is_replaced, is_needed /* by the new side */;
} Fate;

static bool is_unread(const Slice *slice, const Fate *fates, uint32_t part)
{
    return !fates[part].is_needed &&
           fates[part].lost_uses >= graph_use_count(slice->graph, slice->parts.items[part].value);
}

static bool dies(const Slice *slice, const Fate *fates, uint32_t node)
{
    for (uint32_t i = 0; i < graph_output_count(slice->graph, slice->parts.items[node].value); i++)
        if (!fates[node + i].is_replaced && !is_unread(slice, fates, node + i))
            return false;
    return true;
}

/* Of several roots, one that is read only on the way to another may become anything. */
static void drop_unread_roots(Slice *slice)
{
    Fate *fates = arena_new(&slice->arena, Fate, slice->parts.count);
    vec_each (sides, &slice->roots)
        fates[sides->before].is_replaced = fates[sides->after].is_needed = true;
    for (uint32_t at = (uint32_t)slice->parts.count; --at > 0;) {
        const Part *part = &slice->parts.items[at];
        if (part->kind != PART_NODE || (!part->is_new && !dies(slice, fates, at)))
            continue;
        for (uint32_t i = 0; i < part->read_count; i++) {
            uint32_t operand = part->operands[i];
            fates[operand].is_needed |= part->is_new;
            fates[operand].lost_uses +=
                !part->is_new && graph_operand(slice->graph, part->value, i) == slice->parts.items[operand].value;
        }
    }
    size_t kept = 0;
    vec_each (sides, &slice->roots)
        if (!fates[sides->before].lost_uses || !is_unread(slice, fates, sides->before))
            slice->roots.items[kept++] = *sides;
    slice->roots.count = kept;
}

/* The nodes that are opened already are looked into, and so are the roots. */
static void cut(Cutter *cutter, const Replacement *replacements, uint32_t count)
{
    Slice *slice = cutter->slice;
    Heap *heap = slice->graph->heap;
    vec_push(heap, &slice->parts, (Part){.kind = PART_ABSENT});
    for (uint32_t i = 0; i < count; i++)
        open_node(cutter, replacements[i].root);
    for (uint32_t i = 0; i < count && !slice->obstacle; i++) {
        uint32_t before = gather(cutter, replacements[i].root);
        if (!replacements[i].result)
            slice->obstacle = "an effect is removed";
        uint32_t after = gather(cutter, replacements[i].result);
        vec_push(heap, &slice->roots, (Sides){before, after, .sensitivity = SENSITIVITY_OF_OUTPUT});
    }
    intmap_free(heap, &cutter->is_open);
    vec_free(heap, &cutter->known);
    vec_free(heap, &cutter->pending);
    vec_free(heap, &cutter->reads);
}

Slice slice_cut(Graph *graph, const Program *program, const Event *event)
{
    Slice slice = {{.heap = graph->heap},
                   graph,
                   .matcher = event->matcher,
                   .trusts_names = matcher_read_set(event->matcher)->trusts_names};
    slice.regroups = event->rule->floats == FLOATS_REGROUPS;
    Cutter cutter = {&slice, .program = program};
    uint32_t count;
    const Replacement *replacements = matcher_replacements(event->matcher, &count);
    vec_each (node, &matcher_read_set(event->matcher)->opened)
        open_node(&cutter, *node);
    for (uint32_t i = 0; i < count && rule_has(event->rule, NATIVE_MERGES); i++)
        open_node(&cutter, replacements[i].result);
    cut(&cutter, replacements, count);
    if (matcher_read_set(event->matcher)->is_partial)
        slice.obstacle =
            event->shape ? "it rests on a fact about a class" : "it rests on a fact about a large graph or a loop";
    if (count > 1 && !slice.obstacle)
        drop_unread_roots(&slice);
    return slice;
}

Slice slice_of_raise(Graph *graph, const Program *program, NodeId node, int64_t from, int64_t to)
{
    Slice slice = {{.heap = graph->heap}, graph, .old_version = from, .new_version = to};
    if (graph_op(graph, node) < OP_FIRST)
        return slice;
    const char *why;
    graph->dialect->set_version(graph, to);
    slice.draft = graph->dialect->raise(graph, &slice.arena, node, from, &why);
    if (slice.draft && slice.draft != node) {
        uint32_t count = graph_output_count(graph, node);
        Replacement *replacements = arena_new(&slice.arena, Replacement, count);
        for (uint32_t i = 0; i < count; i++)
            replacements[i] = (Replacement){graph_output(graph, node, i), graph_output(graph, slice.draft, i)};
        cut(&(Cutter){&slice, .program = program}, replacements, count);
    }
    graph->dialect->set_version(graph, from);
    return slice;
}

void slice_free(Slice *slice)
{
    Heap *heap = slice->arena.heap;
    graph_release(slice->graph, slice->draft);
    vec_free(heap, &slice->parts);
    vec_free(heap, &slice->roots);
    intmap_free(heap, &slice->part_of_value);
    arena_free(&slice->arena);
}

Rounding slice_loosest(const Slice *slice)
{
    Rounding loosest = ROUNDING_PINNED;
    vec_each (part, &slice->parts)
        if (part->kind == PART_NODE && !part->is_new)
            loosest = MAX(loosest, part->rounding);
    return loosest;
}
