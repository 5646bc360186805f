#include "graph/stale.h"

#include "graph/dim_value.h"

static Dim same_size(void *size, Dim symbol)
{
    (void)symbol;
    return *(Dim *)size;
}

/* All symbols grow together, so a quotient of sizes that belong together does not count. */
static bool changes_with_inputs(DimTable *table, Dim dim)
{
    if (dim_is_anonymous(table, dim))
        return false;
    Dim small = dim_value(table, dim, same_size, &(Dim){240}), large = dim_value(table, dim, same_size, &(Dim){720});
    return small != large && small != DIM_UNKNOWN && large != DIM_UNKNOWN;
}

static bool stale_dim(DimTable *table, Dim declared, Dim inferred)
{
    return declared >= 0 && declared != inferred && (dim_is_number(inferred) || changes_with_inputs(table, inferred));
}

bool stale_type(DimTable *table, const Type *declared, const Type *inferred)
{
    if (!declared || !inferred)
        return false;
    if (declared->kind != inferred->kind) /* runtimes wrap and unwrap optionals by themselves */
        return (declared->kind == TYPE_SEQUENCE && inferred->kind == TYPE_TENSOR) ||
               (declared->kind == TYPE_TENSOR && inferred->kind == TYPE_SEQUENCE);
    int32_t rank = MIN(type_rank(declared), type_rank(inferred));
    if ((declared->dtype && inferred->dtype && declared->dtype != inferred->dtype) ||
        (rank != RANK_UNKNOWN && declared->rank != inferred->rank))
        return true;
    for (int32_t i = 0; i < rank; i++)
        if (stale_dim(table, declared->dims[i], inferred->dims[i]))
            return true;
    return stale_type(table, declared->element, inferred->element);
}

/* `declared` itself if inference has found its rank and its numbers. */
static const Type *confirmed_part(Graph *graph, const Type *declared, const Type *inferred)
{
    if (!declared || !inferred || declared->rank != inferred->rank)
        return type_forget(&graph->arena, graph->dims, declared, FORGET_SHAPE);
    Type part = *declared;
    Dim *dims = arena_copy(&graph->arena, declared->dims, (size_t)MAX(declared->rank, 0), sizeof(Dim));
    for (int32_t i = 0; i < declared->rank; i++)
        if (dims[i] >= 0 && dims[i] != inferred->dims[i])
            dims[i] = DIM_UNKNOWN;
    part.dims = dims;
    part.element = confirmed_part(graph, declared->element, inferred->element);
    if (type_equal(&part, declared))
        return declared;
    return arena_copy(&graph->arena, &part, 1, sizeof part);
}

/* A number or a name of the inputs. Other tools would take a formula for a name. */
static Dim plain_dim(DimTable *table, Dim inferred)
{
    Dim named = dim_as_named(table, inferred);
    return dim_is_number(named) || dim_name(table, named).length ? named : DIM_UNKNOWN;
}

/* Keeps the axes that are not stale, and so their names. */
static const Type *corrected(Graph *graph, const Type *declared, const Type *inferred)
{
    if (declared && !stale_type(graph->dims, declared, inferred))
        return declared;
    if (!inferred)
        return NULL;
    bool same_rank = declared && type_rank(declared) == inferred->rank;
    Dim *dims = arena_new(&graph->arena, Dim, (size_t)MAX(inferred->rank, 0));
    for (int32_t i = 0; i < inferred->rank; i++) {
        if (same_rank && !stale_dim(graph->dims, declared->dims[i], inferred->dims[i]))
            dims[i] = declared->dims[i];
        else
            dims[i] = plain_dim(graph->dims, inferred->dims[i]);
    }
    Type type = {inferred->kind, inferred->dtype, inferred->rank, dims,
                 .element = corrected(graph, declared ? declared->element : NULL, inferred->element)};
    if (!type.dtype)
        type.dtype = type_dtype(declared);
    return arena_copy(&graph->arena, &type, 1, sizeof type);
}

/* Says whether the type was stale. */
static bool correct(Graph *graph, const Type **declared, NodeId value)
{
    if (!value || !*declared || !stale_type(graph->dims, *declared, graph_type(graph, value)))
        return false;
    *declared = corrected(graph, *declared, graph_type(graph, value));
    return true;
}

static bool has_declaration(const Graph *graph, NodeId value)
{
    return graph_op(graph, value) != OP_ABSENT && graph_extra(graph, value)->declared;
}

void stale_remove(Graph *graph, bool distrust)
{
    for (RegionId id = 0; id < graph->regions.count; id++) {
        Region *region = graph_region(graph, id);
        for (uint32_t i = 0; region && region->kind != REGION_FREED && i < graph_arity(graph, region->result); i++)
            distrust |= correct(graph, &region->outputs[i].declared, graph_operand(graph, region->result, i));
    }
    for (NodeId value = 1; value < graph->node_count; value++)
        if (has_declaration(graph, value))
            distrust |= correct(graph, &graph_edit_extra(graph, value)->declared, value);
    for (NodeId value = 1; distrust && value < graph->node_count; value++) {
        if (!has_declaration(graph, value) || graph_op(graph, value) == OP_INPUT)
            continue;
        NodeExtra *extra = graph_edit_extra(graph, value);
        extra->declared = confirmed_part(graph, extra->declared, graph_type(graph, value));
    }
}

static const Type *with_sizes(Graph *graph, const Type *declared, const Type *inferred)
{
    if (type_rank(declared) <= 0 || declared->rank != type_rank(inferred))
        return declared;
    Type *fixed = type_tensor(&graph->arena, declared->dtype, declared->rank, declared->dims);
    for (int32_t i = 0; i < declared->rank; i++)
        if (declared->dims[i] != DIM_UNKNOWN && dim_is_number(inferred->dims[i]))
            ((Dim *)fixed->dims)[i] = inferred->dims[i];
    return type_equal(fixed, declared) ? declared : fixed;
}

void stale_fix_sizes(Graph *graph)
{
    vec_each (region, &graph->regions) {
        for (uint32_t i = 0; (*region)->kind != REGION_FREED && i < graph_arity(graph, (*region)->result); i++) {
            const Type **declared = &(*region)->outputs[i].declared;
            *declared = with_sizes(graph, *declared, graph_type(graph, graph_operand(graph, (*region)->result, i)));
        }
    }
    for (NodeId value = 1; value < graph->node_count; value++) {
        if (!has_declaration(graph, value))
            continue;
        NodeExtra *extra = graph_edit_extra(graph, value);
        extra->declared = with_sizes(graph, extra->declared, graph_type(graph, value));
    }
}

const Type *stale_declarable(Graph *graph, const Type *inferred)
{
    return corrected(graph, NULL, inferred);
}

static const Type *without_numbers(Graph *graph, const Type *declared)
{
    if (type_rank(declared) == RANK_UNKNOWN)
        return type_forget(&graph->arena, graph->dims, declared, FORGET_SHAPE);
    Type *type = type_tensor(&graph->arena, declared->dtype, declared->rank, declared->dims);
    for (int32_t i = 0; i < type->rank; i++)
        if (dim_is_number(type->dims[i]))
            ((Dim *)type->dims)[i] = DIM_UNKNOWN;
    return type;
}

void stale_forget_sizes(Graph *graph)
{
    vec_each (region, &graph->regions)
        for (uint32_t i = 0; (*region)->kind != REGION_FREED && i < graph_arity(graph, (*region)->result); i++)
            (*region)->outputs[i].declared = without_numbers(graph, (*region)->outputs[i].declared);
    for (NodeId value = 1; value < graph->node_count; value++) {
        bool is_main_input = graph_op(graph, value) == OP_INPUT && graph->infos[value].region == MAIN_REGION;
        if (has_declaration(graph, value) && !is_main_input && graph_op(graph, value) != OP_CONST)
            graph_edit_extra(graph, value)->declared = without_numbers(graph, graph_extra(graph, value)->declared);
    }
}

void stale_redeclare_outputs(Graph *graph)
{
    Region *region = graph_region(graph, MAIN_REGION);
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++) {
        NodeId value = graph_operand(graph, region->result, i);
        const Type *declared = region->outputs[i].declared, *found = stale_declarable(graph, graph_type(graph, value));
        if (type_rank(declared) <= 0 || declared->rank != type_rank(found))
            continue;
        Type *type = type_tensor(&graph->arena, declared->dtype, declared->rank, declared->dims);
        for (int32_t axis = 0; axis < type->rank; axis++)
            if (found->dims[axis] != DIM_UNKNOWN)
                ((Dim *)type->dims)[axis] = found->dims[axis];
        region->outputs[i].declared = type;
        if (graph_op(graph, value) != OP_INPUT && graph_extra(graph, value)->declared)
            graph_edit_extra(graph, value)->declared = type;
    }
}

static bool has_unchecked_size(const DimTable *table, const Type *declared, const Type *inferred)
{
    for (int32_t i = 0; i < MIN(type_rank(declared), type_rank(inferred)); i++)
        if (declared->dims[i] >= 0 && dim_is_anonymous(table, inferred->dims[i]))
            return true;
    return false;
}

bool stale_could_hide(Graph *graph)
{
    for (NodeId node = 1; node < graph->node_count; node++) {
        if (graph_op(graph, node) < OP_FIRST || graph_outermost(graph, graph->infos[node].region) != MAIN_REGION)
            continue;
        const Type *type = graph_type(graph, node);
        if (!type || (type->kind == TYPE_TENSOR && type->rank == RANK_UNKNOWN) ||
            has_unchecked_size(graph->dims, graph_extra(graph, node)->declared, type))
            return true;
    }
    return false;
}
