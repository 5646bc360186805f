#include "compile/tree/prefilter.h"

enum { MAX_DEPTH = 3, MAX_STEPS = 400, MAX_SEARCHED_OPERANDS = 8 };

/* The rule, or a named pattern that is being written out where `call` stands. */
typedef struct Scope {
    const Def *def;
    const Expr *call;
    const struct Scope *outer;
} Scope;

typedef struct Builder {
    Program *program;
    unsigned steps;
    bool is_wanted; /* the pattern has more to tell than the tree takes from it */
} Builder;

static void add_op(Prefilter *prefilter, OpId op)
{
    prefilter->ops[op % PREFILTER_BITS / 64] |= UINT64_C(1) << op % 64;
}

static bool has_op(const Prefilter *prefilter, OpId op)
{
    return prefilter->ops[op % PREFILTER_BITS / 64] >> op % 64 & 1;
}

static Prefilter *only(Builder *builder, OpId op)
{
    Prefilter *prefilter = arena_new(&builder->program->arena, Prefilter, 1);
    add_op(prefilter, op);
    return prefilter;
}

static const Def *find_callable(const Builder *builder, const Def *caller, const Expr *call)
{
    const Def *def = program_lookup(builder->program, caller->module, NAMES_CALLABLE, call->name);
    return def && def->kind != DECL_OP ? def : NULL;
}

static bool is_variable(const Expr *expr, Str name)
{
    return expr->kind == EXPR_NAME && str_equal(expr->name, name);
}

static bool add_listed(Prefilter *prefilter, const Expr *first)
{
    expr_each (item, first) {
        if (item->kind != EXPR_OPERATOR)
            return false;
        add_op(prefilter, item->op);
    }
    return true;
}

/* Adds every operator for which the condition can hold, with `name` standing for it. False if it does not tell; it
 * may then have added some. */
static bool add_allowed(Builder *builder, Prefilter *prefilter, const Def *owner, const Expr *condition, Str name)
{
    if (++builder->steps > MAX_STEPS || !condition->first)
        return false;
    const Expr *left = condition->first, *right = left->next;
    const Def *function = condition->kind == EXPR_CALL ? find_callable(builder, owner, condition) : NULL;
    if (condition->kind == EXPR_AND)
        return add_allowed(builder, prefilter, owner, left, name) ||
               add_allowed(builder, prefilter, owner, right, name);
    if (condition->kind == EXPR_OR)
        return add_allowed(builder, prefilter, owner, left, name) &&
               add_allowed(builder, prefilter, owner, right, name);
    if (function && function->kind == DECL_FN && is_variable(left, name))
        return add_allowed(builder, prefilter, function, function->decl->right, function->decl->parameters->name);
    if (condition->kind != EXPR_BINARY || !is_variable(left, name))
        return false;
    if (condition->binary == BINARY_IN)
        return right->kind == EXPR_LIST && add_listed(prefilter, right->first);
    return condition->binary == BINARY_EQUAL && add_listed(prefilter, right);
}

static Prefilter *any_allowed(Builder *builder, const Def *owner, Str name)
{
    Prefilter *prefilter = arena_new(&builder->program->arena, Prefilter, 1);
    expr_each (clause, owner->decl->clauses) {
        if (clause->kind == EXPR_KEY && str_equal(clause->name, name))
            break;
        if (clause->kind != EXPR_KEY && add_allowed(builder, prefilter, owner, clause, name))
            return prefilter;
    }
    memset(prefilter->ops, 0xFF, sizeof prefilter->ops);
    return prefilter;
}

static Prefilter *build(Builder *builder, const Scope *scope, const Expr *pattern, unsigned depth);

static Prefilter *with_needs(Builder *builder, Prefilter *prefilter, const Scope *scope, const Expr *term,
                             unsigned depth)
{
    Prefilter **last = &prefilter->needs;
    expr_each (argument, depth < MAX_DEPTH ? term->first : NULL) {
        builder->is_wanted |= argument->kind == EXPR_RUN;
        *last = argument->kind == EXPR_RUN ? NULL : build(builder, scope, argument, depth + 1);
        last = *last ? &(*last)->next_need : last;
    }
    return prefilter;
}

static Prefilter *either(Prefilter *left, Prefilter *right)
{
    if (!left || !right)
        return NULL;
    Prefilter *last = left;
    while (last->alternative)
        last = last->alternative;
    last->alternative = right;
    return left;
}

/* A parameter of a named pattern must also match its argument, unless a `let` gives it another value. */
static Prefilter *build_variable(Builder *builder, const Scope *scope, Str name, unsigned depth)
{
    expr_each (clause, scope->def->decl->clauses)
        if (clause->kind == EXPR_KEY && str_equal(clause->name, name))
            return NULL;
    const Expr *argument = scope->call ? scope->call->first : NULL;
    for (const Expr *parameter = scope->def->decl->parameters; argument; parameter = parameter->next) {
        if (is_variable(parameter, name))
            return build(builder, scope->outer, argument, depth);
        argument = argument->next;
    }
    return NULL;
}

static Prefilter *build_call(Builder *builder, const Scope *scope, const Expr *call, unsigned depth)
{
    const Def *def = find_callable(builder, scope->def, call);
    builder->is_wanted = true;
    if (def)
        return build(builder, &(Scope){def, call, scope}, def->decl->left, depth);
    return str_is(call->name, "chain") ? only(builder, call->first->op) : NULL;
}

static Prefilter *build(Builder *builder, const Scope *scope, const Expr *pattern, unsigned depth)
{
    if (++builder->steps > MAX_STEPS)
        return NULL;
    switch (pattern->kind) {
    case EXPR_NAME: return build_variable(builder, scope, pattern->name, depth);
    case EXPR_OPERATOR:
    case EXPR_TERM: return with_needs(builder, only(builder, pattern->op), scope, pattern, depth);
    case EXPR_DYNAMIC:
        builder->is_wanted = true;
        return with_needs(builder, any_allowed(builder, scope->def, pattern->name), scope, pattern, depth);
    case EXPR_CALL: return build_call(builder, scope, pattern, depth);
    case EXPR_BIND: return build(builder, scope, pattern->first, depth);
    case EXPR_LITERAL: return pattern->value.kind == VAL_NONE ? NULL : only(builder, OP_CONST);
    case EXPR_CONST:
    case EXPR_NEAR: return only(builder, OP_CONST);
    case EXPR_EITHER:
        builder->is_wanted = true;
        return either(build(builder, scope, pattern->first, depth), build(builder, scope, pattern->first->next, depth));
    default: return NULL;
    }
}

const Prefilter *prefilter_build(Program *program, const Rule *rule)
{
    if (rule->native)
        return NULL;
    Builder builder = {.program = program, .is_wanted = program->dialect};
    ArenaMark mark = arena_mark(&program->arena);
    const Expr *root = rule->def.decl->left;
    const Prefilter *prefilter =
        build(&builder, &(Scope){.def = &rule->def}, root->kind == EXPR_RUN ? root->first : root, 0);
    if (builder.is_wanted)
        return prefilter;
    arena_rewind(&program->arena, mark);
    return NULL;
}

bool prefilter_admits(const Prefilter *prefilter, OpId op)
{
    while (prefilter && !has_op(prefilter, op))
        prefilter = prefilter->alternative;
    return prefilter;
}

static bool needs_are_met(const Prefilter *prefilter, const Graph *graph, NodeId node)
{
    const NodeId *operands = graph_operands(graph, node);
    uint32_t arity = graph_arity(graph, node);
    for (const Prefilter *need = prefilter->needs; need && arity <= MAX_SEARCHED_OPERANDS; need = need->next_need) {
        uint32_t i = 0;
        while (i < arity && !prefilter_passes(need, graph, operands[i]))
            i++;
        if (i == arity)
            return false;
    }
    return true;
}

bool prefilter_passes(const Prefilter *prefilter, const Graph *graph, NodeId value)
{
    OpId op = graph_op(graph, value);
    if (op == OP_CAPTURE && graph_constant(graph, value))
        op = OP_CONST;
    for (; prefilter; prefilter = prefilter->alternative)
        if (has_op(prefilter, op) && (!prefilter->needs || needs_are_met(prefilter, graph, value)))
            return true;
    return false;
}
