/* Building the nodes of typed operators, and settling those that are open. */
#include "graph/operand.h"
#include "graph/signature.h"
#include "graph/uses.h"

/* Settling recurses over an open term, so a larger one does not stay open. */
enum { MAX_OPEN_NODES = 256 };

typedef struct Settler {
    Graph *graph;
    Arena *scratch;
    bool is_lenient;
    bool commits; /* otherwise it only finds out whether it could */
} Settler;

static const Type OPEN_LITERAL = {TYPE_TENSOR, DTYPE_UNKNOWN, .rank = 0};

static DType dtype_of(Graph *graph, NodeId value)
{
    return type_dtype(graph_type(graph, value));
}

static bool is_open_literal(const Graph *graph, NodeId node)
{
    return graph->infos[node].type == &OPEN_LITERAL;
}

bool signature_is_open(Graph *graph, NodeId node)
{
    const Signature *signature = signature_of(graph, node);
    return signature && signature->result != UNTYPED && !graph->infos[node].type;
}

/* Gives up counting beyond the limit. */
static uint32_t count_open(Graph *graph, NodeId node, uint32_t count)
{
    count++;
    for (uint32_t i = 0; i < graph_arity(graph, node) && count <= MAX_OPEN_NODES; i++)
        if (signature_is_open(graph, graph_operand(graph, node, i)))
            count = count_open(graph, graph_operand(graph, node, i), count);
    return count;
}

static const char *describe_misfit(const Settler *settler, NodeId node, DType wanted)
{
    Graph *graph = settler->graph;
    Writer text = writer_to_memory(graph->heap);
    writer_printf(&text, "`%s` cannot take (", graph_op_of(graph, node)->name.data);
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        const Type *type = graph_type(graph, graph_operand(graph, node, i));
        writer_text(&text, i ? ", " : "");
        if (type_rank(type) > 0 || (type && type->spelling))
            type_write(&text, graph->dims, type);
        else
            writer_text(&text, dtype_name(type_dtype(type)));
    }
    writer_char(&text, ')');
    if (wanted)
        writer_printf(&text, " and give %s", dtype_name(wanted));
    return writer_take(&text, settler->scratch).data;
}

/* The opaque type that the first operand of this variable has, or NULL. Only compiler IR has those. */
static const Type *opaque_type_of(Graph *graph, NodeId node, uint8_t variable)
{
    const Signature *signature = signature_of(graph, node);
    for (uint32_t i = 0; graph->is_ir && variable != UNTYPED && i < graph_arity(graph, node); i++) {
        const Type *type = graph_type(graph, graph_operand(graph, node, i));
        if (signature_place(signature, i) == variable)
            return type && type->kind == TYPE_OPAQUE ? type : NULL;
    }
    return NULL;
}

static bool reads_opaque(Graph *graph, NodeId node)
{
    for (uint8_t variable = 0; variable < signature_of(graph, node)->variable_count; variable++)
        if (opaque_type_of(graph, node, variable))
            return true;
    return false;
}

/* An opaque type has no width, so it meets no condition on the choice of types. */
static bool is_scalar_or_opaque(Graph *graph, NodeId node, uint32_t index)
{
    const Signature *signature = signature_of(graph, node);
    const Type *type = graph_type(graph, graph_operand(graph, node, index));
    const Type *opaque = opaque_type_of(graph, node, signature_place(signature, index));
    if (opaque)
        return !signature->allows && type_equal(type, opaque);
    return !type || (type->kind == TYPE_TENSOR && type->rank <= 0 && !type->spelling);
}

/* What the operands, `to` and the node's place say. Returns why they disagree, or NULL. */
static const char *gather(const Settler *settler, NodeId node, DType wanted, TypeChoice *choice)
{
    Graph *graph = settler->graph;
    const Signature *signature = signature_of(graph, node);
    const Attr *key = signature->has_result_key ? graph_attr(graph, node, RESULT_TYPE_KEY) : NULL;
    if (key && key->value.kind != VAL_DTYPE)
        return "`" RESULT_TYPE_KEY "` takes a dtype";
    if (key)
        wanted = (DType)key->value.integer;
    *choice = (TypeChoice){0};
    bool fits = signature_bind(signature, choice, signature->result, wanted);
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        const Type *type = graph_type(graph, graph_operand(graph, node, i));
        uint8_t place = signature_place(signature, i);
        fits &= signature_bind(signature, choice, place, type_dtype(type));
        fits &= place == UNTYPED || is_scalar_or_opaque(graph, node, i);
    }
    if (!fits || !signature_narrow(signature, choice))
        return describe_misfit(settler, node, wanted);
    /* A comparison of pointers gives one truth, but one of vectors gives many. Only the node's place can tell. */
    if (!wanted && !settler->is_lenient && signature->result != UNTYPED && reads_opaque(graph, node))
        choice->dtypes[signature->result] = DTYPE_UNKNOWN;
    return NULL;
}

static const char *settle_literal(const Settler *settler, NodeId node, uint32_t index, DType dtype)
{
    Graph *graph = settler->graph;
    Val number = val_of_element(graph_constant(graph, graph_operand(graph, node, index)), 0);
    NodeId constant = NO_NODE;
    if (!settler->is_lenient || signature_literal_fits(number, dtype))
        constant = signature_constant(graph, number, dtype);
    if (!constant)
        return arena_printf(settler->scratch, "input %u of `%s` does not fit in %s", index + 1,
                            graph_op_of(graph, node)->name.data, dtype_name(dtype));
    if (settler->commits)
        graph_set_operand(graph, node, index, constant);
    graph_release(graph, constant);
    return NULL;
}

/* A type that was one choice of several must be written out with the graph. */
static void adopt_type(Graph *graph, NodeId value, DType dtype, const TypeVariable *variable)
{
    value = graph_uncaptured(graph, value);
    graph_set_type(graph, value, graph_scalar_type(graph, dtype));
    if (variable->count > 1)
        graph_edit_extra(graph, value)->declared = graph_type(graph, value);
}

static void set_result(Graph *graph, NodeId node, DType dtype)
{
    const NodeExtra *extra = graph_extra(graph, node);
    if (signature_of(graph, node)->has_result_key && !graph_attr(graph, node, RESULT_TYPE_KEY)) {
        Attr *attrs = arena_new(&graph->arena, Attr, extra->attr_count + 1);
        attrs[0] = (Attr){RESULT_TYPE_KEY, val_dtype(dtype), NULL};
        for (uint32_t i = 0; i < extra->attr_count; i++)
            attrs[i + 1] = extra->attrs[i];
        graph_set_attrs(graph, node, attrs, extra->attr_count + 1);
    }
    graph_set_type(graph, node, graph_scalar_type(graph, dtype));
}

static const char *settle(const Settler *settler, NodeId node, DType wanted);

static const char *apply(const Settler *settler, NodeId node, const TypeChoice *choice)
{
    Graph *graph = settler->graph;
    const Signature *signature = signature_of(graph, node);
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId operand = graph_operand(graph, node, i);
        uint8_t place = signature_place(signature, i);
        if (opaque_type_of(graph, node, place))
            continue;
        DType dtype = place == UNTYPED ? DTYPE_UNKNOWN : choice->dtypes[place];
        const char *why = NULL;
        if (is_open_literal(graph, operand))
            why = settle_literal(settler, node, i, dtype);
        else if (signature_is_open(graph, operand))
            why = settle(settler, operand, reads_opaque(graph, operand) ? DTYPE_UNKNOWN : dtype);
        else if (operand && dtype && !dtype_of(graph, operand) && settler->is_lenient && settler->commits)
            adopt_type(graph, operand, dtype, &signature->variables[place]);
        else if (dtype && dtype_of(graph, operand) && dtype_of(graph, operand) != dtype)
            why = describe_misfit(settler, node, DTYPE_UNKNOWN); /* an earlier operand has settled it */
        if (why)
            return why;
    }
    if (settler->commits && opaque_type_of(graph, node, signature->result))
        graph_set_type(graph, node, opaque_type_of(graph, node, signature->result));
    else if (settler->commits && signature->result != UNTYPED)
        set_result(graph, node, choice->dtypes[signature->result]);
    return NULL;
}

static bool is_chosen(Graph *graph, NodeId node, const TypeChoice *choice, uint8_t variable)
{
    return variable == UNTYPED || choice->dtypes[variable] || opaque_type_of(graph, node, variable);
}

/* A variable of inputs that are all absent needs no dtype. */
static bool is_complete(Graph *graph, NodeId node, const TypeChoice *choice)
{
    const Signature *signature = signature_of(graph, node);
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        if (graph_operand(graph, node, i) && !is_chosen(graph, node, choice, signature_place(signature, i)))
            return false;
    return is_chosen(graph, node, choice, signature->result);
}

/* Takes the last choice that fits. An open operand with a choice of its own is taken at its word, so that guesses do
 * not multiply. */
static const char *guess(const Settler *settler, NodeId node, const TypeChoice *given)
{
    const Signature *signature = signature_of(settler->graph, node);
    Settler trial = *settler;
    trial.commits = false;
    const char *why = NULL;
    TypeChoice choice;
    for (uint32_t cursor = 0; settler->commits && signature_next_choice(signature, given, &cursor, &choice);) {
        const char *objection = apply(&trial, node, &choice);
        if (!objection)
            return apply(settler, node, &choice);
        if (!why)
            why = objection;
    }
    return why;
}

static const char *settle(const Settler *settler, NodeId node, DType wanted)
{
    TypeChoice choice;
    const char *why = gather(settler, node, wanted, &choice);
    if (why)
        return why;
    if (is_complete(settler->graph, node, &choice))
        return apply(settler, node, &choice);
    if (settler->is_lenient)
        return guess(settler, node, &choice);
    return arena_printf(settler->scratch, "nothing says which type the new `%s` has",
                        graph_op_of(settler->graph, node)->name.data);
}

const char *signature_settle(Graph *graph, Arena *scratch, NodeId node, DType wanted, bool is_lenient)
{
    return signature_is_open(graph, node) ? settle(&(Settler){graph, scratch, is_lenient, true}, node, wanted) : NULL;
}

NodeId signature_build(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why)
{
    NodeId draft = operand_build_plain(graph, scratch, spec, why);
    if (!draft)
        return NO_NODE;
    const Signature *signature = signature_of(graph, draft);
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++)
        if (val_is_number(spec->inputs[i]) && signature_place(signature, i) != UNTYPED)
            graph->infos[graph_operand(graph, draft, i)].type = &OPEN_LITERAL;
    Settler settler = {graph, scratch, spec->lenient, true};
    TypeChoice choice;
    *why = gather(&settler, draft, DTYPE_UNKNOWN, &choice);
    bool stays_open = !*why && spec->may_stay_open && !is_chosen(graph, draft, &choice, signature->result) &&
                      count_open(graph, draft, 0) <= MAX_OPEN_NODES;
    if (!*why && !stays_open)
        *why = is_complete(graph, draft, &choice) ? apply(&settler, draft, &choice) : settle(&settler, draft, 0);
    if (!*why)
        return draft;
    graph_release(graph, draft);
    return NO_NODE;
}
