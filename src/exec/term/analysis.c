/* Which rules and graphs the term machine can run, and the symbols that they need. */
#include "exec/term/machine.h"

typedef struct Analysis {
    TermProgram *program;
    const Module *module;
    StrMap variables;
} Analysis;

Symbol term_add_symbol(TermProgram *program, OpId op, uint32_t arity)
{
    vec_push(program->heap, &program->symbols,
             (SymbolInfo){op, arity, op >= OP_FIRST ? arity + 1 : LEAF_WORDS, NO_ENTRY});
    return (Symbol)program->symbols.count - 1;
}

/* The rules must agree on each operator's number of inputs. */
static bool note_operator(TermProgram *program, const Expr *term)
{
    const Op *op = &program->graph->ops.ops.items[term->op];
    Symbol *symbol = &program->symbol_of[term->op];
    if (!*symbol)
        *symbol = term_add_symbol(program, term->op, term->count);
    return !(op->flags & (OP_IMPURE | OP_IN_DIALECT)) && program->symbols.items[*symbol].arity == term->count;
}

Symbol term_integer_symbol(const TermProgram *program, int64_t number)
{
    Symbol symbol = intmap_get(&program->integers, (uint64_t)number ^ UINT64_C(1) << 63);
    return symbol ? symbol : SYMBOL_CONST;
}

static bool is_plain_pattern(Analysis *analysis, const Expr *pattern)
{
    TermProgram *program = analysis->program;
    if (pattern->kind == EXPR_NAME) {
        *strmap_at(program->heap, &analysis->variables, pattern->name) = 1;
        return true;
    }
    if (pattern->kind == EXPR_LITERAL) {
        int64_t number = pattern->value.integer;
        if (pattern->value.kind != VAL_INT || number == INT64_MAX)
            return false;
        if (term_integer_symbol(program, number) == SYMBOL_CONST) {
            Symbol symbol = term_add_symbol(program, OP_CONST, 0);
            *intmap_at(program->heap, &program->integers, (uint64_t)number ^ UINT64_C(1) << 63) = symbol;
        }
        return true;
    }
    if (!term_is_node(pattern) || !note_operator(program, pattern) ||
        program->graph->ops.ops.items[pattern->op].flags & OP_COMMUTATIVE)
        return false;
    expr_each (input, pattern->first)
        if (!is_plain_pattern(analysis, input))
            return false;
    return true;
}

static bool is_plain_term(Analysis *analysis, const Expr *term)
{
    if (term->kind == EXPR_NAME)
        return strmap_get(&analysis->variables, term->name);
    if (term->kind == EXPR_LITERAL)
        return val_is_number(term->value) || term->value.kind == VAL_STRING;
    if (!term_is_node(term) || !note_operator(analysis->program, term))
        return false;
    expr_each (input, term->first)
        if (!is_plain_term(analysis, input))
            return false;
    return true;
}

/* A variable, a bare operator, or the normal form of a term. */
static bool is_plain_side(Analysis *analysis, const Expr *side)
{
    if (side->kind != EXPR_CALL)
        return (side->kind == EXPR_NAME || side->kind == EXPR_OPERATOR) && is_plain_term(analysis, side);
    return str_is(side->name, "normal") &&
           !program_lookup(analysis->program->rules, analysis->module, NAMES_CALLABLE, side->name) &&
           side->first->kind != EXPR_LITERAL && is_plain_term(analysis, side->first);
}

static bool is_plain_condition(Analysis *analysis, const Expr *condition)
{
    if (condition->kind == EXPR_AND)
        return is_plain_condition(analysis, condition->first) && is_plain_condition(analysis, condition->first->next);
    if (condition->kind != EXPR_BINARY || (condition->binary != BINARY_EQUAL && condition->binary != BINARY_UNEQUAL))
        return false;
    const Expr *left = condition->first, *right = left->next;
    return (left->kind != EXPR_OPERATOR || right->kind != EXPR_OPERATOR) && is_plain_side(analysis, left) &&
           is_plain_side(analysis, right);
}

static bool occurs_within(const Expr *variable, const Expr *term)
{
    expr_each (input, term->first)
        if (input->kind == EXPR_NAME ? str_equal(input->name, variable->name) : occurs_within(variable, input))
            return true;
    return false;
}

bool term_may_equal(const Expr *pattern, const Expr *result)
{
    if (pattern->kind == EXPR_NAME || result->kind == EXPR_NAME)
        return pattern->kind == EXPR_NAME ? !occurs_within(pattern, result) : !occurs_within(result, pattern);
    if (pattern->kind == EXPR_LITERAL || result->kind == EXPR_LITERAL)
        return pattern->kind == result->kind;
    if (pattern->op != result->op)
        return false;
    for (pattern = pattern->first, result = result->first; pattern && result;
         pattern = pattern->next, result = result->next)
        if (!term_may_equal(pattern, result))
            return false;
    return true;
}

/* The compiler of this machine searches a rule's variables one by one. */
enum { MAX_VARIABLES = 1024 };

static bool is_plain_rule(TermProgram *program, const Member *member)
{
    const Decl *rule = member->rule->def.decl;
    for (const Via *via = member->via; via; via = via->next)
        if (via->pass->where)
            return false;
    if (!rule || rule->left->next || rule->right->next || !term_is_node(rule->left))
        return false;
    Analysis analysis = {program, member->rule->def.module, {{0}, NULL, 0}};
    bool is_plain = is_plain_pattern(&analysis, rule->left) && is_plain_term(&analysis, rule->right);
    expr_each (clause, rule->clauses)
        is_plain = is_plain && is_plain_condition(&analysis, clause);
    is_plain = is_plain && analysis.variables.entries.count <= MAX_VARIABLES;
    strmap_free(program->heap, &analysis.variables);
    return is_plain && !(program->lost && (rule->clauses || term_may_equal(rule->left, rule->right)));
}

bool term_rules_are_plain(TermProgram *program)
{
    term_add_symbol(program, OP_INPUT, 0);
    term_add_symbol(program, OP_CONST, 0);
    for (size_t i = 0; i < program->pass->members.count; i++)
        if (program->enabled[i] && !is_plain_rule(program, &program->pass->members.items[i]))
            return false;
    return !program->pass->where;
}

bool term_graph_is_plain(const Graph *graph)
{
    if (graph->regions.count != 1)
        return false;
    for (NodeId node = 1; node < graph->node_count; node++) {
        OpId op = graph_op(graph, node);
        if (op == OP_OPAQUE || (op == OP_CONST && graph_constant(graph, node)->rank))
            return false;
        if (op < OP_FIRST)
            continue;
        if (graph_has(graph, node, NODE_ATTRS | NODE_SEVERAL) || graph_op_of(graph, node)->flags & OP_IMPURE ||
            graph->infos[node].type)
            return false;
        for (uint32_t i = 0; i < graph_arity(graph, node); i++)
            if (!graph_operands(graph, node)[i])
                return false;
    }
    return true;
}
