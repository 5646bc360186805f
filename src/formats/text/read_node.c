/* Building the nodes of graph text, and sharing those that may be shared. */
#include "base/hash.h"
#include "formats/text/reader.h"
#include "graph/ir.h"
#include "graph/signature.h"
#include "graph/uses.h"

enum { MAX_PLAIN_OPERANDS = 6 };

/* The expected side of a test shares nothing, so that each of its constants has a vagueness of its own. */
static bool merges(const Reader *reader)
{
    return reader->graph->is_terms && reader->scope == &reader->main && !reader->side.like;
}

static uint64_t hash_value(uint64_t hash, Val value)
{
    switch (value.kind) {
    case VAL_LIST:
        for (uint32_t i = 0; i < value.count; i++)
            hash = hash_value(hash, value.items[i]);
        return hash_mix(hash, value.count);
    case VAL_TENSOR: return hash_mix(hash, tensor_hash(value.tensor));
    case VAL_STRING: return hash_mix(hash, hash_bytes(value.text, value.count));
    case VAL_INT:
    case VAL_UINT:
    case VAL_FLOAT: return hash_mix(hash, (uint64_t)value.integer);
    case VAL_OP:
    case VAL_REGION: return hash_mix(hash, value.id);
    default: return hash_mix(hash, value.kind);
    }
}

static uint64_t hash_node(const Graph *graph, NodeId node)
{
    if (graph_op(graph, node) == OP_CONST)
        return tensor_hash(graph_constant(graph, node));
    uint64_t hash = graph_op(graph, node);
    for (uint32_t i = 0; graph_has(graph, node, NODE_ATTRS) && i < graph_extra(graph, node)->attr_count; i++) {
        const Attr *attr = &graph_extra(graph, node)->attrs[i];
        hash += hash_value(hash_bytes(attr->name, strlen(attr->name)), attr->value);
    }
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        hash = hash_mix(hash_mix(0, hash), graph_operands(graph, node)[i]);
    return hash;
}

static bool is_identical(const Graph *graph, NodeId a, NodeId b)
{
    if (graph_op(graph, a) != graph_op(graph, b) || graph_arity(graph, a) != graph_arity(graph, b))
        return false;
    if (graph_op(graph, a) == OP_CONST)
        return tensor_equal(graph_constant(graph, a), graph_constant(graph, b));
    const NodeExtra *extra = graph_extra(graph, a);
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        const Attr *twin = graph_attr(graph, b, extra->attrs[i].name);
        if (!twin || twin->value.kind != extra->attrs[i].value.kind || !val_same(twin->value, extra->attrs[i].value))
            return false;
    }
    return extra->attr_count == graph_extra(graph, b)->attr_count &&
           memcmp(graph_operands(graph, a), graph_operands(graph, b), graph_arity(graph, a) * sizeof(NodeId)) == 0;
}

/* Takes over the reference to a draft whose operands are attached. Gives it, or an earlier node just like it. */
static NodeId append_shared(Reader *reader, NodeId draft)
{
    Graph *graph = reader->graph;
    RegionId region = reader->scope->region;
    for (uint64_t hash = hash_mix(hash_node(graph, draft), region) >> 2;; hash++) {
        uint32_t *slot = intmap_at(graph->heap, &reader->built, hash);
        if (!*slot)
            return *slot = graph_append(graph, region, draft);
        if (graph->infos[*slot].region == region && is_identical(graph, *slot, draft)) {
            graph_release(graph, draft);
            return *slot;
        }
    }
}

static NodeId append(Reader *reader, NodeId draft)
{
    if (merges(reader) && graph_is_pure(reader->graph, draft))
        return append_shared(reader, draft);
    return graph_append(reader->graph, reader->scope->region, draft);
}

/* For a constant that was written as an operand, and so can never get a name or a type. */
static NodeId append_literal(Reader *reader, NodeId draft)
{
    Graph *graph = reader->graph;
    if (!graph->dialect && !graph->is_ir && !reader->side.like && graph_constant(graph, draft)->rank == 0)
        return append_shared(reader, draft);
    return append(reader, draft);
}

void reader_mark_vague(Reader *reader, NodeId constant, Vagueness vagueness)
{
    if (reader->side.vague)
        *intmap_at(reader->graph->heap, reader->side.vague, constant) = vagueness;
}

static NodeId draft_constant(Reader *reader, Val value, DType dtype, Span span)
{
    if (value.kind == VAL_BOOL && dtype_is_integer(dtype))
        value = val_wrapped((uint64_t)value.integer, dtype); /* as in a rule, `true` is -1 in i1 */
    NodeId draft = operand_to_node(reader->graph, value, dtype);
    if (!draft && dtype)
        diag_error(reader->diags, span, "this is no constant of dtype `%s`", dtype_name(dtype));
    else if (!draft && value.kind == VAL_LIST)
        reader_failed(reader, span,
                      "the items of a constant must be all numbers or all strings, in rows of one length");
    else if (!draft)
        diag_error(reader->diags, span, "a node or a constant must stand here, not %s", val_kind_name(value.kind));
    return draft;
}

static void append_operands(Reader *reader, NodeId draft, const NodeSpec *spec);

/* A node of a typed operator that has waited for its place, and has been settled there. */
static NodeId append_settled(Reader *reader, NodeId draft)
{
    append_operands(reader, draft, NULL);
    return append(reader, draft);
}

NodeId reader_constant(Reader *reader, Val value, const Type *type, Span span)
{
    if (value.kind == VAL_NODE && signature_is_open(reader->graph, value.id)) {
        const char *why = signature_settle(reader->graph, &reader->scratch, value.id, type_dtype(type), true);
        if (why)
            diag_error(reader->diags, span, "%s", why);
        return why ? NO_NODE : append_settled(reader, value.id);
    }
    if (value.kind == VAL_NODE)
        return value.id;
    if (value.kind == VAL_INT && reader->graph->ops.has_types && dtype_is_integer(type_dtype(type)) &&
        signature_literal_fits(value, type_dtype(type)))
        value = val_wrapped((uint64_t)value.integer, type_dtype(type));
    NodeId draft = draft_constant(reader, value, type_dtype(type), span);
    if (!draft)
        return NO_NODE;
    NodeId constant = append(reader, draft);
    if (value.kind != VAL_TENSOR && !type_dtype(type))
        reader_mark_vague(reader, constant, VAGUE_DTYPE);
    return constant;
}

static bool is_plain_scope(const Reader *reader)
{
    return reader->scope == &reader->main && !reader->graph->dialect && !reader->graph->is_ir && !reader->side.like;
}

/* NO_NODE unless it is a name or an integer that has a node already. */
static NodeId known_operand(const Reader *reader, const Expr *operand)
{
    if (operand->kind == EXPR_NAME && !expr_is_name(operand, "_"))
        return names_get(&reader->main.names, operand->name);
    if (operand->kind == EXPR_LITERAL && operand->value.kind == VAL_INT && operand->value.integer >= 0)
        return intmap_get(&reader->integers, (uint64_t)operand->value.integer);
    return NO_NODE;
}

NodeId reader_plain_node(Reader *reader, const Expr *term)
{
    Graph *graph = reader->graph;
    if (term->kind != EXPR_TERM || term->count > MAX_PLAIN_OPERANDS || !is_plain_scope(reader))
        return NO_NODE;
    NodeId operands[MAX_PLAIN_OPERANDS], *next = operands;
    expr_each (operand, term->first)
        if ((*next++ = known_operand(reader, operand)) == NO_NODE)
            return NO_NODE;
    OpId op = op_find(&graph->ops, term->name);
    const Op *known = &graph->ops.ops.items[op];
    if (!op || known->signature || term->count < known->min_inputs || term->count > known->max_inputs)
        return NO_NODE;
    return append(reader, graph_draft(graph, op, operands, term->count));
}

/* Without a spec: no dialect and no attributes. */
static NodeId draft_directly(Reader *reader, OpId op, const Expr *term, const Val *values, uint32_t count)
{
    NodeId few[4] = {0}, *operands = count <= COUNT_OF(few) ? few : arena_new(&reader->scratch, NodeId, count);
    const Expr *child = term->first;
    for (uint32_t i = 0; i < count; i++, child = child->next) {
        if (values[i].kind == VAL_NONE)
            continue;
        if (values[i].kind == VAL_NODE) {
            operands[i] = values[i].id;
            continue;
        }
        NodeId draft = draft_constant(reader, values[i], DTYPE_UNKNOWN, child->span);
        if (!draft)
            return NO_NODE;
        operands[i] = append_literal(reader, draft);
        if (values[i].kind == VAL_INT && values[i].integer >= 0 && is_plain_scope(reader))
            *intmap_at(reader->graph->heap, &reader->integers, (uint64_t)values[i].integer) = operands[i];
        reader_mark_vague(reader, operands[i], values[i].kind == VAL_TENSOR ? VAGUE_NOT : VAGUE_DTYPE);
    }
    while (count && !operands[count - 1])
        count--;
    return graph_draft(reader->graph, op, operands, count);
}

static bool fill_spec(Reader *reader, NodeSpec *spec, const Expr *term, const Val *values)
{
    Val *inputs = arena_new(&reader->scratch, Val, term->count);
    Attr *attrs = arena_new(&reader->scratch, Attr, term->count);
    bool is_branch = reader->graph->is_ir && reader->graph->ops.ops.items[spec->op].flags & OP_BRANCH;
    StrMap keys = {0};
    const Expr *child = term->first;
    for (; child; child = child->next, values++) {
        if (child->kind != EXPR_KEY)
            inputs[spec->input_count++] = *values;
        else if ((*strmap_at(reader->graph->heap, &keys, child->name))++)
            break;
        else if (!is_branch || !ir_counts_inputs(child->name))
            attrs[spec->attr_count++] = (Attr){arena_str(&reader->scratch, child->name).data, *values, NULL};
    }
    strmap_free(reader->graph->heap, &keys);
    if (child)
        diag_error(reader->diags, expr_head(child), "the attribute `%.*s` is given twice", STR_ARG(child->name));
    spec->inputs = inputs;
    spec->attrs = attrs;
    return !child;
}

/* Whether the dtypes of the node's literals can only have been guessed. */
static bool guesses_dtypes(Graph *graph, const NodeSpec *spec)
{
    bool has_typed_input = false;
    for (uint32_t i = 0; i < spec->input_count; i++) {
        Val input = spec->inputs[i];
        if (input.kind == VAL_NODE && !type_dtype(graph_type(graph, input.id)))
            return true;
        has_typed_input |= input.kind == VAL_NODE || input.kind == VAL_TENSOR;
    }
    return !has_typed_input || !(graph->ops.ops.items[spec->op].flags & OP_IN_DIALECT);
}

/* Attaches the constants that building made of literals, and the nodes that it has settled. `spec` is NULL for one of
 * those. */
static void append_operands(Reader *reader, NodeId draft, const NodeSpec *spec)
{
    Graph *graph = reader->graph;
    bool guessed = reader->side.vague && spec && !signature_of(graph, draft) && guesses_dtypes(graph, spec);
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++) {
        NodeId operand = graph_operand(graph, draft, i);
        if (!operand || graph_has(graph, operand, NODE_ATTACHED))
            continue;
        if (graph_op(graph, operand) == OP_CONST)
            operand = append_literal(reader, graph_retain(graph, operand));
        else
            operand = append_settled(reader, operand);
        graph_set_operand(graph, draft, i, operand);
        if (guessed && (i >= spec->input_count || spec->inputs[i].kind != VAL_TENSOR))
            reader_mark_vague(reader, operand, VAGUE_DTYPE);
    }
}

/* A node of a typed operator says its own dtype, also beside opaque inputs. */
static void add_result_key(Reader *reader, NodeSpec *spec)
{
    const Signature *signature = reader->graph->ops.ops.items[spec->op].signature;
    if (!signature || !signature->has_result_key || !type_dtype(reader->stated))
        return;
    Attr *attrs = arena_new(&reader->scratch, Attr, spec->attr_count + 1);
    uint32_t count = 0;
    attrs[count++] = (Attr){RESULT_TYPE_KEY, val_dtype(reader->stated->dtype), NULL};
    for (uint32_t i = 0; i < spec->attr_count; i++)
        if (strcmp(spec->attrs[i].name, RESULT_TYPE_KEY) != 0)
            attrs[count++] = spec->attrs[i];
    spec->attrs = attrs;
    spec->attr_count = count;
}

/* A statement of compiler IR that states its type is taken at its word, as it would be in MLIR. */
static NodeId draft_as_stated(Reader *reader, NodeSpec *spec, const char **why)
{
    Graph *graph = reader->graph;
    const Type **types = arena_new(&reader->scratch, const Type *, spec->input_count);
    bool has_opaque = reader->stated->kind == TYPE_OPAQUE;
    for (uint32_t i = 0; i < spec->input_count; i++) {
        if (spec->inputs[i].kind == VAL_NODE)
            types[i] = graph_type(graph, spec->inputs[i].id);
        else if (spec->inputs[i].kind == VAL_TENSOR)
            types[i] = type_of_tensor(&reader->scratch, spec->inputs[i].tensor);
        has_opaque |= types[i] && types[i]->kind == TYPE_OPAQUE;
    }
    OpId op = ir_fitting_operator(graph, &reader->namesakes, spec->op, types, spec->input_count, reader->stated);
    spec->op = op ? op : spec->op;
    bool is_typed = graph->ops.ops.items[spec->op].signature && !has_opaque;
    for (uint32_t i = 0; i < spec->input_count; i++)
        is_typed |= spec->inputs[i].kind == VAL_NODE && signature_is_open(graph, spec->inputs[i].id);
    if (is_typed)
        return operand_build(graph, &reader->scratch, spec, why);
    add_result_key(reader, spec);
    NodeId draft = ir_build(graph, &reader->scratch, spec, why);
    if (draft)
        graph_set_type(graph, draft, reader->stated);
    return draft;
}

static NodeId draft_from_spec(Reader *reader, NodeSpec spec, const Expr *term, const Val *values)
{
    if (!fill_spec(reader, &spec, term, values))
        return NO_NODE;
    const char *why = NULL;
    NodeId draft;
    if (reader->stated && reader->frames.count == reader->scope->frame_count)
        draft = draft_as_stated(reader, &spec, &why);
    else
        draft = operand_build(reader->graph, &reader->scratch, &spec, &why);
    if (draft && reader->graph->is_ir)
        reader_note_span(reader, draft, expr_head(term));
    if (draft && !signature_is_open(reader->graph, draft))
        append_operands(reader, draft, &spec);
    if (!draft)
        diag_error(reader->diags, expr_head(term), "cannot build this `%.*s`: %s", STR_ARG(term->name), why);
    return draft;
}

/* Whether a new node may wait for the place that gives it a type. An impure one has to keep its turn. */
static bool may_wait(const Reader *reader, OpId op, uint32_t output_count)
{
    ExprKind parent = EXPR_TYPED;
    if (reader->frames.count > reader->scope->frame_count)
        parent = vec_last(&reader->frames).expr->kind;
    if (output_count || parent == EXPR_OUTPUT || parent == EXPR_KEY)
        return false;
    return parent == EXPR_TYPED || !(reader->graph->ops.ops.items[op].flags & OP_IMPURE);
}

NodeId reader_node(Reader *reader, const Expr *term, const Val *values, uint32_t output_count)
{
    Graph *graph = reader->graph;
    ArenaMark mark = arena_mark(&reader->scratch);
    uint32_t input_count = 0;
    expr_each (child, term->first)
        input_count += child->kind != EXPR_KEY;
    OpId op = reader_operator(reader, term);
    if (!op || !reader_has_room(reader, expr_head(term)) || !reader_check_operands(reader, op, term, input_count) ||
        (output_count && !reader_check_outputs(reader, op, expr_head(term), output_count)))
        return NO_NODE;
    NodeId draft;
    NodeSpec spec = {op, .output_count = output_count, .lenient = true,
                     .may_stay_open = may_wait(reader, op, output_count)};
    if (!graph->dialect && !graph->is_ir && !graph->ops.has_types && input_count == term->count)
        draft = draft_directly(reader, op, term, values, input_count);
    else
        draft = draft_from_spec(reader, spec, term, values);
    if (reader->scratch.used != mark.used || reader->scratch.chunk != mark.chunk)
        arena_rewind(&reader->scratch, mark);
    if (!draft || signature_is_open(graph, draft))
        return draft;
    if (output_count && graph_op(graph, draft) >= OP_FIRST)
        graph_set_output_count(graph, draft, output_count);
    if (!graph_has(graph, draft, NODE_ATTACHED))
        return append(reader, draft);
    graph_release(graph, draft); /* the dialect gave a value that its region already holds */
    return draft;
}
