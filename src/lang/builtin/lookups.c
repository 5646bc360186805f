/* Built-in functions that find a value, in less time than a rule would take to search for it. */
#include "lang/builtin/lookups.h"

#include "graph/equal.h"
#include "graph/size_index.h"
#include "graph/symbols.h"
#include "graph/uses.h"
#include "lang/builtin/builtin.h"

/* NO_NODE if the argument is unknown or a draft, or after a fault. */
static NodeId attached_argument(Call *call)
{
    Val value = call->args[0];
    if (!call_node(call, &value) || !graph_has(call->graph, value.id, NODE_ATTACHED))
        return NO_NODE;
    return value.id;
}

static Val find_sizes(Call *call, SizeSource source)
{
    NodeId value = attached_argument(call);
    Val sizes = call->args[1];
    if (!value || !call_list(call, &sizes))
        return UNKNOWN;
    Dim *dims = arena_new(call->arena, Dim, sizes.count);
    for (uint32_t i = 0; i < sizes.count; i++) {
        if (sizes.items[i].kind != VAL_INT && sizes.items[i].kind != VAL_DIM)
            return UNKNOWN;
        dims[i] = sizes.items[i].integer;
    }
    if (!sizes.count)
        return NONE;
    return val_node(size_index_find(call->graph, source, value, dims, sizes.count));
}

static Val first_holding(Call *call)
{
    return find_sizes(call, SIZES_IN_ELEMENTS);
}

static Val first_input_with(Call *call)
{
    return find_sizes(call, SIZES_IN_SHAPE);
}

static Val first_input_shaped(Call *call)
{
    return find_sizes(call, SIZES_AS_SHAPE);
}

static Dim size_along(Graph *graph, NodeId value, int64_t axis)
{
    if (value == NO_NODE)
        return DIM_UNKNOWN;
    const Type *type = graph_type(graph, value);
    if (axis < 0)
        axis += type_rank(type);
    if (axis < 0 || axis >= type_rank(type))
        return DIM_UNKNOWN;
    return type->dims[axis];
}

static void add_up_sizes(Call *call, NodeId node, int64_t axis, Dim *offsets)
{
    Graph *graph = call->graph;
    offsets[0] = 0;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        offsets[i + 1] = dim_add(graph->dims, offsets[i], size_along(graph, graph_operand(graph, node, i), axis));
}

static const Dim *offsets_of(Call *call, NodeId node, int32_t axis)
{
    Graph *graph = call->graph;
    uint32_t arity = graph_arity(graph, node);
    if (arity < WIDE_NODE || !graph_has(graph, node, NODE_ATTACHED)) {
        Dim *offsets = arena_new(call->arena, Dim, arity + 1);
        add_up_sizes(call, node, axis, offsets);
        return offsets;
    }
    Offsets *known = call->offsets;
    uint32_t *start =
        intmap_at(graph->heap, &known->starts, (uint64_t)graph->links[node].serial << 32 | (uint32_t)axis);
    if (!*start) {
        vec_reserve(graph->heap, &known->items, known->items.count + arity + 1);
        add_up_sizes(call, node, axis, known->items.items + known->items.count);
        *start = (uint32_t)known->items.count + 1;
        known->items.count += arity + 1;
    }
    return known->items.items + *start - 1;
}

void lookups_forget(Heap *heap, Offsets *offsets)
{
    vec_free(heap, &offsets->items);
    intmap_free(heap, &offsets->starts);
}

/* With a node's inputs laid end to end along an axis: the one in which a position lies, and the position within it. */
static Val input_at(Call *call)
{
    Graph *graph = call->graph;
    Val value = call->args[0], axis = call->args[1], position = call->args[2];
    if (!call_node(call, &value) || !call_integer(call, &axis) || !call_number(call, &position))
        return UNKNOWN;
    NodeId node = graph_producer(graph, value.id);
    if (graph_op(graph, node) < OP_FIRST || axis.integer != (int32_t)axis.integer)
        return call_fail(call, "an index is out of range");
    call_note_opened(call, node);
    const Dim *offsets = offsets_of(call, node, (int32_t)axis.integer);
    uint32_t low = 0, high = graph_arity(graph, node) + 1; /* the offsets before `low` are not past the position */
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (is_true(operators_binary(call, BINARY_LESS_EQUAL, val_dim(offsets[middle]), position)))
            low = middle + 1;
        else
            high = middle;
    }
    if (low > graph_arity(graph, node))
        return call_fail(call, "an index is out of range");
    if (!is_true(operators_binary(call, BINARY_LESS, position, val_dim(offsets[low]))))
        return UNKNOWN;
    if (low == 0)
        return call_fail(call, "an index is out of range");
    Val found[] = {val_node(graph_operand(graph, node, low - 1)),
                   operators_binary(call, BINARY_SUBTRACT, position, val_dim(offsets[low - 1]))};
    return val_list(arena_copy(call->arena, found, COUNT_OF(found), sizeof *found), COUNT_OF(found));
}

/* The first input of a node, if only that reads it, and it has the same operator and as many inputs. */
static NodeId link_below(Call *call, NodeId node)
{
    Graph *graph = call->graph;
    if (graph_op(graph, node) < OP_FIRST)
        return NO_NODE;
    NodeId below = graph_operand(graph, node, 0);
    bool is_link = below && graph_op(graph, below) == graph_op(graph, node) &&
                   equal_arity(graph, below) == equal_arity(graph, node) && graph_use_count(graph, below) == 1;
    return is_link ? below : NO_NODE;
}

static Val spine(Call *call)
{
    NodeId top = attached_argument(call);
    if (!top)
        return UNKNOWN;
    size_t count = 0;
    for (NodeId node = top; node; node = link_below(call, node)) {
        call_note_opened(call, node);
        count++;
    }
    Val *items = call_items(call, count);
    if (!items)
        return UNKNOWN;
    Val *item = items + count;
    for (NodeId node = top; node; node = link_below(call, node))
        *--item = val_node(node);
    return val_list(items, count);
}

/* The name in `@name` or `@"name"`. It is empty for any other text, and for one with escapes. */
static Str name_in_reference(Str text)
{
    if (!str_starts_with(text, str_of("@")) || memchr(text.data, '\\', text.length))
        return (Str){0};
    size_t quote = text.length > 2 && text.data[1] == '"';
    return (Str){text.data + 1 + quote, text.length - 1 - 2 * quote};
}

static Val symbol(Call *call)
{
    NodeId value = attached_argument(call);
    Val reference = call->args[1];
    if (reference.kind == VAL_TYPE && reference.type->kind == TYPE_OPAQUE)
        reference = val_string(str_of(reference.type->spelling));
    if (!value || !call_string(call, &reference))
        return UNKNOWN;
    NodeId found = symbols_find(call->graph, value, name_in_reference(val_text(reference)));
    return found ? val_node(found) : UNKNOWN;
}

const Builtin builtin_lookups[] = {
    {"first_holding", first_holding, 2, 2, READS_GRAPH | READS_USES | READS_TYPES},
    {"first_input_shaped", first_input_shaped, 2, 2, READS_GRAPH | READS_TYPES},
    {"first_input_with", first_input_with, 2, 2, READS_GRAPH | READS_TYPES},
    {"input_at", input_at, 3, 3, READS_GRAPH | READS_USES | READS_TYPES},
    {"spine", spine, 1, 1, READS_GRAPH | READS_USES},
    {"symbol", symbol, 2, 2, READS_GRAPH | READS_USES},
    {0},
};
