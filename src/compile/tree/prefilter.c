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

static void add_op(Sieve *sieve, OpId op)
{
    sieve->ops[op % SIEVE_BITS / 64] |= UINT64_C(1) << op % 64;
}

static bool has_op(const Sieve *sieve, OpId op)
{
    return sieve->ops[op % SIEVE_BITS / 64] >> op % 64 & 1;
}

static Sieve *only(Builder *builder, OpId op)
{
    Sieve *sieve = arena_new(&builder->program->arena, Sieve, 1);
    add_op(sieve, op);
    return sieve;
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

static bool add_listed(Sieve *sieve, const Expr *first)
{
    expr_each (item, first) {
        if (item->kind != EXPR_OPERATOR)
            return false;
        add_op(sieve, item->op);
    }
    return true;
}

/* Adds every operator for which the condition can hold, with `name` standing for it. False if it does not tell; it
 * may then have added some. */
static bool add_allowed(Builder *builder, Sieve *sieve, const Def *owner, const Expr *condition, Str name)
{
    if (++builder->steps > MAX_STEPS || !condition->first)
        return false;
    const Expr *left = condition->first, *right = left->next;
    const Def *function = condition->kind == EXPR_CALL ? find_callable(builder, owner, condition) : NULL;
    if (condition->kind == EXPR_AND)
        return add_allowed(builder, sieve, owner, left, name) || add_allowed(builder, sieve, owner, right, name);
    if (condition->kind == EXPR_OR)
        return add_allowed(builder, sieve, owner, left, name) && add_allowed(builder, sieve, owner, right, name);
    if (function && function->kind == DECL_FN && is_variable(left, name))
        return add_allowed(builder, sieve, function, function->decl->right, function->decl->parameters->name);
    if (condition->kind != EXPR_BINARY || !is_variable(left, name))
        return false;
    if (condition->binary == BINARY_IN)
        return right->kind == EXPR_LIST && add_listed(sieve, right->first);
    return condition->binary == BINARY_EQUAL && add_listed(sieve, right);
}

static Sieve *any_allowed(Builder *builder, const Def *owner, Str name)
{
    Sieve *sieve = arena_new(&builder->program->arena, Sieve, 1);
    expr_each (clause, owner->decl->clauses) {
        if (clause->kind == EXPR_KEY && str_equal(clause->name, name))
            break;
        if (clause->kind != EXPR_KEY && add_allowed(builder, sieve, owner, clause, name))
            return sieve;
    }
    memset(sieve->ops, 0xFF, sizeof sieve->ops);
    return sieve;
}

static Sieve *build(Builder *builder, const Scope *scope, const Expr *pattern, unsigned depth);

static Sieve *with_needs(Builder *builder, Sieve *sieve, const Scope *scope, const Expr *term, unsigned depth)
{
    Sieve **last = &sieve->needs;
    expr_each (argument, depth < MAX_DEPTH ? term->first : NULL) {
        builder->is_wanted |= argument->kind == EXPR_RUN;
        *last = argument->kind == EXPR_RUN ? NULL : build(builder, scope, argument, depth + 1);
        last = *last ? &(*last)->next_need : last;
    }
    return sieve;
}

static Sieve *either(Sieve *left, Sieve *right)
{
    if (!left || !right)
        return NULL;
    Sieve *last = left;
    while (last->alternative)
        last = last->alternative;
    last->alternative = right;
    return left;
}

/* A parameter of a named pattern must also match its argument, unless a `let` gives it another value. */
static Sieve *build_variable(Builder *builder, const Scope *scope, Str name, unsigned depth)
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

static Sieve *build_call(Builder *builder, const Scope *scope, const Expr *call, unsigned depth)
{
    const Def *def = find_callable(builder, scope->def, call);
    builder->is_wanted = true;
    if (def)
        return build(builder, &(Scope){def, call, scope}, def->decl->left, depth);
    return str_is(call->name, "chain") ? only(builder, call->first->op) : NULL;
}

static Sieve *build(Builder *builder, const Scope *scope, const Expr *pattern, unsigned depth)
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

const Sieve *sieve_build(Program *program, const Rule *rule)
{
    if (rule->native)
        return NULL;
    Builder builder = {.program = program, .is_wanted = program->dialect};
    ArenaMark mark = arena_mark(&program->arena);
    const Expr *root = rule->def.decl->left;
    const Sieve *sieve = build(&builder, &(Scope){.def = &rule->def}, root->kind == EXPR_RUN ? root->first : root, 0);
    if (builder.is_wanted)
        return sieve;
    arena_rewind(&program->arena, mark);
    return NULL;
}

bool sieve_admits(const Sieve *sieve, OpId op)
{
    while (sieve && !has_op(sieve, op))
        sieve = sieve->alternative;
    return sieve;
}

static bool needs_are_met(const Sieve *sieve, const Graph *graph, NodeId node)
{
    const NodeId *operands = graph_operands(graph, node);
    uint32_t arity = graph_arity(graph, node);
    for (const Sieve *need = sieve->needs; need && arity <= MAX_SEARCHED_OPERANDS; need = need->next_need) {
        uint32_t i = 0;
        while (i < arity && !sieve_passes(need, graph, operands[i]))
            i++;
        if (i == arity)
            return false;
    }
    return true;
}

bool sieve_passes(const Sieve *sieve, const Graph *graph, NodeId value)
{
    OpId op = graph_op(graph, value);
    if (op == OP_CAPTURE && graph_constant(graph, value))
        op = OP_CONST;
    for (; sieve; sieve = sieve->alternative)
        if (has_op(sieve, op) && (!sieve->needs || needs_are_met(sieve, graph, value)))
            return true;
    return false;
}
