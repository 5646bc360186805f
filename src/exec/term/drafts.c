/* Between cells and nodes. */
#include <math.h>

#include "exec/term/machine.h"
#include "graph/operand.h"
#include "graph/uses.h"
#include "rewrite/rewrite.h"

NodeId term_draft(Machine *machine, Symbol symbol, const Cell *fields, const NodeId *node_of, bool is_lasting)
{
    Graph *graph = machine->program->graph;
    const SymbolInfo *info = symbol_info(machine->program, symbol);
    assert(!info->is_foreign && !is_leaf(symbol));
    size_t base = graph->walk.count;
    vec_reserve(graph->heap, &graph->walk, base + info->arity + 1);
    for (uint32_t i = 0; i < info->arity; i++)
        graph->walk.items[base + i] = node_of[fields[i]];
    NodeId draft = graph_draft(graph, symbol_op(symbol), graph->walk.items + base, info->arity);
    uint32_t key_count = info->fields - info->arity;
    if (!key_count)
        return draft;
    Attr *attrs = arena_new(&graph->arena, Attr, key_count);
    for (uint32_t i = 0; i < key_count; i++) {
        Val value = load_val(machine->cells + fields[info->arity + i] + 2);
        attrs[i] = (Attr){info->keys[i], is_lasting ? val_copy(&graph->arena, value) : value, NULL};
    }
    graph_set_attrs(graph, draft, attrs, key_count);
    return draft;
}

NodeId term_draft_constant(Machine *machine, const Cell *leaf)
{
    assert(leaf[0] == SYMBOL_CONST);
    Graph *graph = machine->program->graph;
    if (leaf_node(leaf))
        return graph_draft_constant(graph, tensor_retain(graph_constant(graph, leaf_node(leaf))));
    return operand_to_node(graph, load_val(leaf + 2), leaf_dtype(leaf));
}

/* Takes over a reference to the node. */
static void add_twin(Machine *machine, Cell cell, NodeId node)
{
    Heap *heap = machine->program->heap;
    Twins *twins = &machine->twins;
    vec_push(heap, &twins->nodes, node);
    *table_at(heap, &twins->twin_of, cell) = node;
    *table_at(heap, &twins->cell_of, node) = cell + 1;
    if (!graph_has(machine->program->graph, node, NODE_ATTACHED))
        machine->program->graph->nodes[node].flags |= NODE_NORMAL;
}

static NodeId new_twin(Machine *machine, const Cell *cell)
{
    if (!is_leaf(cell[0]))
        return term_draft(machine, cell[0], cell + 1, machine->twins.twin_of.items, false);
    if (leaf_node(cell))
        return graph_retain(machine->program->graph, leaf_node(cell));
    return term_draft_constant(machine, cell);
}

NodeId term_twin(Machine *machine, Cell cell)
{
    Heap *heap = machine->program->heap;
    IdVec *pending = &machine->pairs, *twin_of = &machine->twins.twin_of;
    table_at(heap, twin_of, cell);
    /* The general machine keeps its digests beside the use lists, which are worth making once there are many twins.
     * That may happen at any time: the graph has not changed, and drafts are in no use list. */
    if (machine->twins.nodes.count > machine->values.capacity)
        graph_track(machine->program->graph);
    pending->count = 0;
    vec_push(heap, pending, cell);
    while (pending->count) {
        size_t waiting = pending->count;
        Cell next = vec_last(pending);
        const SymbolInfo *info = symbol_info(machine->program, machine->cells[next]);
        if (info->is_foreign)
            return NO_NODE;
        for (uint32_t i = 1; i <= info->arity && !twin_of->items[next]; i++)
            if (!twin_of->items[machine->cells[next + i]])
                vec_push(heap, pending, machine->cells[next + i]);
        if (pending->count > waiting)
            continue;
        if (!twin_of->items[next])
            add_twin(machine, next, new_twin(machine, machine->cells + next));
        pending->count--;
    }
    return twin_of->items[cell];
}

bool term_has_attributes_of(const Machine *machine, Cell cell, NodeId node)
{
    const SymbolInfo *info = symbol_info(machine->program, machine->cells[cell]);
    for (uint32_t i = info->arity; i < info->fields; i++) {
        Val value = load_val(machine->cells + machine->cells[cell + 1 + i] + 2);
        Val original = graph_extra(machine->program->graph, node)->attrs[i - info->arity].value;
        if (!val_identical(value, original))
            return false;
    }
    return true;
}

void term_offer_twin(Machine *machine, Cell normal, NodeId draft)
{
    Graph *graph = machine->program->graph;
    if (*table_at(machine->program->heap, &machine->twins.twin_of, normal))
        return;
    if (graph_op(graph, draft) != OP_CONST && (machine->cells[normal] != term_symbol_of_node(machine->program, draft) ||
                                               !term_has_attributes_of(machine, normal, draft)))
        return;
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++)
        if (term_cell_of_twin(machine, graph_operand(graph, draft, i)) != machine->cells[normal + 1 + i])
            return;
    add_twin(machine, normal, graph_retain(graph, draft));
}

void term_free_twins(Machine *machine)
{
    while (machine->twins.nodes.count)
        graph_release(machine->program->graph, vec_pop(&machine->twins.nodes));
}

static Cell add_leaf(Machine *machine, Symbol symbol, uint32_t word, Val value)
{
    Cell leaf = term_allocate(machine, LEAF_WORDS);
    machine->cells[leaf] = symbol;
    machine->cells[leaf + 1] = word;
    store_val(machine->cells + leaf + 2, value);
    return leaf;
}

Cell term_leaf(Machine *machine, NodeId node)
{
    Graph *graph = machine->program->graph;
    Tensor *tensor = graph_constant(graph, node);
    assert(node < TYPED_LEAF);
    if (!tensor)
        return add_leaf(machine, SYMBOL_INPUT, node, UNKNOWN);
    Val value = tensor->rank ? UNKNOWN : val_of_element(tensor, 0);
    bool is_draft = !graph_has(graph, node, NODE_ATTACHED);
    if (value.kind == VAL_UNKNOWN)
        value = (Val){VAL_TENSOR, .tensor = tensor};
    else if (!leaf_word(value, tensor->dtype) || !isnan(val_real(value))) /* a Val may lose the bits of a NaN */
        return add_leaf(machine, SYMBOL_CONST, leaf_word(value, tensor->dtype),
                        is_draft ? val_copy(&graph->arena, value) : value);
    Cell leaf = add_leaf(machine, SYMBOL_CONST, node, value);
    if (is_draft)
        add_twin(machine, leaf, graph_retain(graph, node));
    return leaf;
}

Cell term_keep_scalar(Machine *machine, Symbol symbol, Val value, bool is_in_register)
{
    Graph *graph = machine->program->graph;
    machine->budget->work += plan_work_of_value(value);
    if (symbol == SYMBOL_ATTRIBUTE || value.kind != VAL_LIST)
        return add_leaf(machine, symbol, NO_NODE, is_in_register ? val_copy(&graph->arena, value) : value);
    NodeId constant = operand_to_node(graph, value, DTYPE_UNKNOWN);
    Cell leaf = term_leaf(machine, constant);
    graph_release(graph, constant);
    return leaf;
}

void term_add_attributes(Machine *machine, NodeId node)
{
    const NodeExtra *extra = graph_extra(machine->program->graph, node);
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        Cell leaf = add_leaf(machine, SYMBOL_ATTRIBUTE, NO_NODE, extra->attrs[i].value);
        vec_push(machine->program->heap, &machine->fields, leaf);
    }
}

Cell term_make(Machine *machine, Symbol symbol)
{
    assert(machine->fields.count == symbol_info(machine->program, symbol)->fields);
    Cell cell = term_allocate(machine, (uint32_t)machine->fields.count + 1);
    machine->cells[cell] = symbol;
    for (size_t i = 0; i < machine->fields.count; i++)
        machine->cells[cell + 1 + i] = machine->fields.items[i];
    return cell;
}
