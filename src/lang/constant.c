#include "lang/constant.h"

#include "lang/builtin/builtin.h"

enum { MAX_DEPTH = 200, MAX_GIB = 2, MAX_WORK = (1 << 30) / sizeof(Val) * MAX_GIB };

typedef struct Evaluator {
    const ConstantContext *context;
    Call call;
    bool failed;
} Evaluator;

static Val refuse(Evaluator *evaluator, const Expr *expr, const char *message)
{
    if (!evaluator->failed)
        diag_error(evaluator->context->diags, expr->span, "%s", message);
    evaluator->failed = true;
    return UNKNOWN;
}

static Val evaluate(Evaluator *evaluator, const Expr *expr);

static Val evaluate_children(Evaluator *evaluator, const Expr *expr)
{
    Val *items = arena_new(evaluator->context->arena, Val, expr->count), *item = items;
    expr_each (child, expr->first)
        *item++ = evaluate(evaluator, child);
    return val_list(items, expr->count);
}

static Dim read_dim(Evaluator *evaluator, const Expr *expr)
{
    Graph *graph = evaluator->context->graph;
    if (expr->kind == EXPR_QUESTION)
        return DIM_UNKNOWN;
    if (graph && (expr->kind == EXPR_NAME || expr->kind == EXPR_OPERATOR))
        return dim_named(graph->dims, expr->name);
    Val size = evaluate(evaluator, expr);
    if (graph && size.kind == VAL_STRING)
        return dim_named(graph->dims, val_text(size));
    if (size.kind != VAL_INT || size.integer < 0)
        refuse(evaluator, expr, "a dimension is a size, a name, a string or `?`");
    return size.kind == VAL_INT ? size.integer : DIM_UNKNOWN;
}

/* A name such as `u3` is a dtype wherever nothing else is meant by it, but not to a dialect. */
static DType dtype_in(const Evaluator *evaluator, const Expr *expr)
{
    const Graph *graph = evaluator->context->graph;
    if (expr->kind == EXPR_NAME && !expr->quoted && !(graph && graph->dialect))
        return dtype_of_any_width(expr->name);
    return expr->kind == EXPR_LITERAL && expr->value.kind == VAL_DTYPE ? (DType)expr->value.integer : DTYPE_UNKNOWN;
}

static bool is_dtype(const Evaluator *evaluator, const Expr *expr)
{
    return expr->kind == EXPR_QUESTION || dtype_in(evaluator, expr);
}

static Val read_name(Evaluator *evaluator, const Expr *expr)
{
    for (uint32_t i = 0; i < evaluator->context->name_count; i++)
        if (str_is(expr->name, evaluator->context->names[i].name))
            return evaluator->context->names[i].value;
    if (dtype_in(evaluator, expr))
        return val_dtype(dtype_in(evaluator, expr));
    return refuse(evaluator, expr, "a constant is needed here");
}

static TypeKind container_kind(const Expr *expr)
{
    static const uint32_t arities[] = {
        [TYPE_SEQUENCE] = 1, [TYPE_OPTIONAL] = 1, [TYPE_MAP] = 2, [TYPE_SPARSE] = 1, [TYPE_OPAQUE] = 0};
    for (TypeKind kind = TYPE_SEQUENCE; kind <= TYPE_OPAQUE && expr->kind == EXPR_CALL; kind++)
        if (str_is(expr->name, TYPE_KIND_NAMES[kind]) && expr->count == arities[kind])
            return kind;
    return TYPE_TENSOR;
}

static Type *read_type(Evaluator *evaluator, const Expr *expr)
{
    Arena *arena = evaluator->context->graph ? &evaluator->context->graph->arena : evaluator->context->arena;
    TypeKind kind = container_kind(expr);
    if (expr->kind == EXPR_CALL && str_is(expr->name, "opaque") && expr->count) {
        Val spelt = evaluate(evaluator, expr);
        if (spelt.kind == VAL_TYPE)
            return type_opaque(arena, str_of(spelt.type->spelling));
    }
    const Expr *base = expr->kind == EXPR_INDEX ? expr->first : expr;
    Type *type = type_tensor(arena, DTYPE_UNKNOWN, RANK_UNKNOWN, NULL);
    if (kind == TYPE_SPARSE || kind == TYPE_MAP)
        type = read_type(evaluator, expr->first);
    if (kind == TYPE_SEQUENCE || kind == TYPE_OPTIONAL || kind == TYPE_MAP)
        type->element = read_type(evaluator, expr_child(expr, expr->count - 1));
    type->kind = kind;
    if (kind != TYPE_TENSOR)
        return type;
    if (!is_dtype(evaluator, base)) {
        bool first = !evaluator->failed;
        refuse(evaluator, base, "this is not a type");
        if (first)
            diag_help(evaluator->context->diags, "a type is written like `f32`, `i64[]` or `f16[N, 8]`");
        return type;
    }
    type->dtype = dtype_in(evaluator, base);
    if (base != expr) {
        Dim *dims = arena_new(arena, Dim, expr->count - 1);
        type->dims = dims;
        type->rank = (int32_t)expr->count - 1;
        expr_each (dim, base->next)
            *dims++ = read_dim(evaluator, dim);
    }
    return type;
}

static Val read_operator(Evaluator *evaluator, const Expr *expr)
{
    const ConstantContext *context = evaluator->context;
    OpId op = context->graph ? graph_intern_op(context->graph, expr->name) : op_find(context->ops, expr->name);
    if (op)
        return val_id(VAL_OP, op);
    if (!evaluator->failed)
        diag_error(context->diags, expr->span, "unknown operator `%.*s`", STR_ARG(expr->name));
    evaluator->failed = true;
    return UNKNOWN;
}

static Val call_builtin(Evaluator *evaluator, const Expr *expr)
{
    const Builtin *builtin = builtin_find(expr->name);
    Diags *diags = evaluator->context->diags;
    if (builtin && builtin->flags & READS_GRAPH)
        return refuse(evaluator, expr, "this function has a meaning only inside a rule");
    if (!builtin && !evaluator->failed) {
        Suggestion suggestion = {.wrong = expr->name};
        builtin_suggest(&suggestion);
        diag_error(diags, expr_head(expr), "unknown function `%.*s`", STR_ARG(expr->name));
        if (!diag_suggest(diags, &suggestion))
            diag_help(diags, "an operator starts with an upper-case letter, or goes in backticks");
    }
    if (!builtin || evaluator->failed || !builtin_check_count(expr, builtin->min, builtin->max, diags)) {
        evaluator->failed = true;
        return UNKNOWN;
    }
    Call *call = &evaluator->call;
    bool wrapping = call->wrapping;
    call->wrapping |= builtin->flags & WRAPS;
    call->args = evaluate_children(evaluator, expr).items;
    call->count = expr->count;
    call->wrapping = wrapping;
    return builtin->run(call);
}

/* As in a rule, the right side is skipped where the left one decides. */
static Val compute_logic(Evaluator *evaluator, const Expr *expr)
{
    Val left = call_truth(&evaluator->call, evaluate(evaluator, expr->first));
    if (left.kind != VAL_BOOL || is_true(left) == (expr->kind == EXPR_OR))
        return left;
    return call_truth(&evaluator->call, evaluate(evaluator, expr->first->next));
}

static Val compute(Evaluator *evaluator, const Expr *expr)
{
    Call *call = &evaluator->call;
    if (container_kind(expr) != TYPE_TENSOR || (expr->kind == EXPR_INDEX && is_dtype(evaluator, expr->first)))
        return (Val){VAL_TYPE, .type = read_type(evaluator, expr)};
    switch (expr->kind) {
    case EXPR_LITERAL: return expr->value;
    case EXPR_NAME: return read_name(evaluator, expr);
    case EXPR_OPERATOR: return read_operator(evaluator, expr);
    case EXPR_CALL: return call_builtin(evaluator, expr);
    case EXPR_LIST: return evaluate_children(evaluator, expr);
    case EXPR_IF:
        if (is_true(call_truth(call, evaluate(evaluator, expr->first))))
            return evaluate(evaluator, expr_child(expr, 1));
        return evaluate(evaluator, expr_child(expr, 2));
    case EXPR_AND:
    case EXPR_OR: return compute_logic(evaluator, expr);
    case EXPR_NEGATE:
    case EXPR_BINARY:
    case EXPR_NOT:
    case EXPR_INDEX:
    case EXPR_SLICE: break;
    default: return refuse(evaluator, expr, "a constant is needed here");
    }
    const Val *parts = evaluate_children(evaluator, expr).items;
    switch (expr->kind) {
    case EXPR_NEGATE: return operators_negate(call, parts[0]);
    case EXPR_BINARY: return operators_binary(call, expr->binary, parts[0], parts[1]);
    case EXPR_NOT: return operators_not(call_truth(call, parts[0]));
    case EXPR_SLICE: return operators_slice(call, parts[0], parts[1], parts[2], parts[3]);
    default:
        if (expr->count != 2)
            return refuse(evaluator, expr, "a list takes one index");
        return operators_index(call, parts[0], parts[1]);
    }
}

static Val evaluate(Evaluator *evaluator, const Expr *expr)
{
    Val value = compute(evaluator, expr);
    if (evaluator->call.work > MAX_WORK)
        call_fail(&evaluator->call, "with this, the computed constants take more than %d GiB", MAX_GIB);
    if (evaluator->call.fault)
        refuse(evaluator, expr, evaluator->call.fault);
    else if (value.kind == VAL_UNKNOWN)
        refuse(evaluator, expr, "this has no known value");
    return value;
}

static bool run(const ConstantContext *context, const Expr *expr, Val *value, const Type **type)
{
    assert(value || type);
    TensorVec tensors = {0};
    Evaluator evaluator = {context, {.graph = context->graph, .arena = context->arena, .tensors = &tensors}, false};
    if (context->work)
        evaluator.call.work = *context->work;
    if (expr->depth > MAX_DEPTH)
        refuse(&evaluator, expr, arena_printf(context->arena, "this is nested too deeply: the limit is %d", MAX_DEPTH));
    else if (value)
        *value = evaluate(&evaluator, expr);
    else
        *type = read_type(&evaluator, expr);
    if (context->work)
        *context->work = evaluator.call.work;
    vec_each (tensor, &tensors)
        (*tensor)->refs = 0;
    vec_free(context->arena->heap, &tensors);
    return !evaluator.failed;
}

bool constant_value(const ConstantContext *context, const Expr *expr, Val *value)
{
    return run(context, expr, value, NULL);
}

bool constant_type(const ConstantContext *context, const Expr *expr, const Type **type)
{
    return run(context, expr, NULL, type);
}
