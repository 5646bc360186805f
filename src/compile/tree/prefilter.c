#include "compile/tree/prefilter.h"

enum { MAX_DEPTH = 3, MAX_STEPS = 400 };

/* The rule, or a named pattern in it. */
typedef struct Scope {
    IrList clauses, arguments;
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

static Prefilter *only(Builder *builder, OpId op)
{
    Prefilter *prefilter = arena_new(&builder->program->arena, Prefilter, 1);
    add_op(prefilter, op);
    return prefilter;
}

static bool add_listed(Prefilter *prefilter, IrList items)
{
    ir_each (item, items) {
        if (item->kind != IR_OPERATOR)
            return false;
        add_op(prefilter, item->op);
    }
    return true;
}

/* Adds every operator for which the condition can hold, with `variable` standing for it. False if it does not tell; it
 * may then have added some. */
static bool add_allowed(Builder *builder, Prefilter *prefilter, const Ir *condition, const IrVariable *variable)
{
    if (++builder->steps > MAX_STEPS || !condition->parts.count)
        return false;
    const Ir *left = ir_part(condition, 0), *right = left + 1;
    if (condition->kind == IR_AND)
        return add_allowed(builder, prefilter, left, variable) || add_allowed(builder, prefilter, right, variable);
    if (condition->kind == IR_OR)
        return add_allowed(builder, prefilter, left, variable) && add_allowed(builder, prefilter, right, variable);
    if (!ir_names(left, variable))
        return false;
    if (condition->kind == IR_CALL) {
        const RuleIR *function = condition->def->ir;
        return add_allowed(builder, prefilter, function->results.items, function->parameters.items->variable);
    }
    if (condition->kind == IR_BINARY && condition->binary == BINARY_IN)
        return right->kind == IR_LIST && add_listed(prefilter, right->parts);
    return condition->kind == IR_BINARY && condition->binary == BINARY_EQUAL &&
           add_listed(prefilter, (IrList){right, 1});
}

static void allow_operators(Builder *builder, Prefilter *prefilter, IrList clauses, const Ir *head)
{
    ir_each (clause, clauses)
        if (head->kind != PATTERN_ANY && add_allowed(builder, prefilter, clause, head->variable))
            return;
    memset(prefilter->ops, 0xFF, sizeof prefilter->ops);
}

Prefilter prefilter_of_operator(IrList clauses, const Ir *head)
{
    Prefilter prefilter = {0};
    allow_operators(&(Builder){0}, &prefilter, clauses, head);
    return prefilter;
}

static Prefilter *any_allowed(Builder *builder, const Scope *scope, const Ir *head)
{
    Prefilter *prefilter = arena_new(&builder->program->arena, Prefilter, 1);
    builder->is_wanted = true;
    allow_operators(builder, prefilter, scope->clauses, head);
    return prefilter;
}

static Prefilter *build(Builder *builder, const Scope *scope, const Ir *pattern, unsigned depth);

static Prefilter *build_node(Builder *builder, const Scope *scope, const Ir *node, unsigned depth)
{
    Prefilter *prefilter = node->op ? only(builder, node->op) : any_allowed(builder, scope, ir_operator(node));
    if (depth == MAX_DEPTH)
        return prefilter;
    Prefilter **last = &prefilter->needs;
    ir_each (input, ir_inputs(node)) {
        builder->is_wanted |= input->kind == PATTERN_RUN;
        *last = build(builder, scope, input, depth + 1);
        if (*last)
            last = &(*last)->next_need;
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

/* A parameter of a named pattern must also match its argument. */
static Prefilter *build_variable(Builder *builder, const Scope *scope, const IrVariable *variable, unsigned depth)
{
    ir_each (argument, scope->arguments)
        if (argument->variable == variable)
            return build(builder, scope->outer, ir_part(argument, 0), depth);
    return NULL;
}

static Prefilter *build(Builder *builder, const Scope *scope, const Ir *pattern, unsigned depth)
{
    if (++builder->steps > MAX_STEPS)
        return NULL;
    IrKind kind = pattern->kind;
    builder->is_wanted |=
        kind == PATTERN_NAMED || kind == PATTERN_CHAIN || kind == PATTERN_TENSOR || kind == PATTERN_EITHER;
    switch (kind) {
    case PATTERN_BIND:
    case PATTERN_SAME: return build_variable(builder, scope, pattern->variable, depth);
    case PATTERN_NODE: return build_node(builder, scope, pattern, depth);
    case PATTERN_NAMED:
        return build(builder, &(Scope){ir_clauses(pattern), ir_arguments(pattern), scope}, ir_part(pattern, 0), depth);
    case PATTERN_CHAIN: return only(builder, pattern->op);
    case PATTERN_BOTH: return build(builder, scope, ir_part(pattern, 1), depth);
    case PATTERN_LITERAL: return ir_is_none(pattern) ? NULL : only(builder, OP_CONST);
    case PATTERN_CONST:
    case PATTERN_NEAR: return only(builder, OP_CONST);
    case PATTERN_EITHER:
        return either(build(builder, scope, ir_part(pattern, 0), depth),
                      build(builder, scope, ir_part(pattern, 1), depth));
    default: return NULL;
    }
}

/* The `t` of a rule that matches any operator, and whose conditions start with `dtype(self) == t`. */
static DType required_dtype(const RuleIR *rule)
{
    if (rule->pattern->kind != PATTERN_NODE || rule->pattern->op || rule->reads & READS_ROOTS || !rule->clauses.count)
        return DTYPE_UNKNOWN;
    const Ir *first = rule->clauses.items;
    while (first->kind == IR_AND)
        first = ir_part(first, 0);
    if (first->kind != IR_BINARY || first->binary != BINARY_EQUAL)
        return DTYPE_UNKNOWN;
    const Ir *left = ir_part(first, 0), *right = ir_part(first, 1);
    if (!ir_calls(left, "dtype") || ir_part(left, 0)->kind != IR_SELF || right->kind != IR_LITERAL ||
        right->value.kind != VAL_DTYPE)
        return DTYPE_UNKNOWN;
    return (DType)right->value.integer;
}

const Prefilter *prefilter_build(Program *program, const Rule *rule)
{
    if (rule->native)
        return NULL;
    Builder builder = {.program = program, .is_wanted = program->dialect};
    ArenaMark mark = arena_mark(&program->arena);
    const RuleIR *ir = rule->def.ir;
    Prefilter *prefilter = build(&builder, &(Scope){.clauses = ir->clauses}, ir->pattern, 0);
    if (prefilter && program->dialect)
        prefilter->dtype = required_dtype(ir);
    if (builder.is_wanted)
        return prefilter;
    arena_rewind(&program->arena, mark);
    return NULL;
}

bool prefilter_admits(const Prefilter *prefilter, OpId op)
{
    while (prefilter && !prefilter_has(prefilter, op))
        prefilter = prefilter->alternative;
    return prefilter;
}

static bool needs_are_met(const Prefilter *prefilter, const Graph *graph, NodeId node);

/* Most operands fail at their operator, which is quicker to test than a function is to call. */
ALWAYS_INLINE static inline bool operators_pass(const Prefilter *prefilter, const Graph *graph, NodeId value)
{
    OpId op = graph_op(graph, value);
    if (op == OP_CAPTURE && graph_constant(graph, value))
        op = OP_CONST;
    for (; prefilter; prefilter = prefilter->alternative)
        if (prefilter_has(prefilter, op) && (!prefilter->needs || needs_are_met(prefilter, graph, value)))
            return true;
    return false;
}

static bool needs_are_met(const Prefilter *prefilter, const Graph *graph, NodeId node)
{
    const NodeId *operands = graph_operands(graph, node);
    uint32_t arity = graph_arity(graph, node);
    for (const Prefilter *need = prefilter->needs; need && arity <= PREFILTER_MAX_OPERANDS; need = need->next_need) {
        uint32_t i = 0;
        while (i < arity && !operators_pass(need, graph, operands[i]))
            i++;
        if (i == arity)
            return false;
    }
    return true;
}

bool prefilter_passes(const Prefilter *prefilter, const Graph *graph, NodeId value)
{
    if (prefilter->dtype && prefilter->dtype != type_dtype(graph->infos[value].type))
        return false;
    return operators_pass(prefilter, graph, value);
}
