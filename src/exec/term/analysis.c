/* Which rules and graphs the term machine can run, and the symbols that they need. */
#include "exec/term/machine.h"

Symbol term_add_symbol(TermProgram *program, OpId op, uint32_t arity)
{
    vec_push(program->heap, &program->symbols,
             (SymbolInfo){op, arity, op >= OP_FIRST ? arity + 1 : LEAF_WORDS, NO_ENTRY});
    return (Symbol)program->symbols.count - 1;
}

/* The rules must agree on each operator's number of inputs. */
static bool note_operator(TermProgram *program, const Ir *term)
{
    uint32_t flags = program->graph->ops.ops.items[term->op].flags;
    Symbol *symbol = &program->symbol_of[term->op];
    if (!*symbol)
        *symbol = term_add_symbol(program, term->op, term->parts.count);
    if (flags & (OP_IMPURE | OP_IN_DIALECT) || (term->kind == PATTERN_NODE && flags & OP_COMMUTATIVE))
        return false;
    return program->symbols.items[*symbol].arity == term->parts.count;
}

Symbol term_integer_symbol(const TermProgram *program, int64_t number)
{
    if (number == INT64_MAX)
        return SYMBOL_CONST; /* the one key that the map cannot hold */
    Symbol symbol = intmap_get(&program->integers, (uint64_t)number ^ UINT64_C(1) << 63);
    return symbol ? symbol : SYMBOL_CONST;
}

static bool note_integer(TermProgram *program, int64_t number)
{
    if (number == INT64_MAX)
        return false;
    if (term_integer_symbol(program, number) == SYMBOL_CONST) {
        Symbol symbol = term_add_symbol(program, OP_CONST, 0);
        *intmap_at(program->heap, &program->integers, (uint64_t)number ^ UINT64_C(1) << 63) = symbol;
    }
    return true;
}

/* Gives a symbol to each operator in a part of a first-order rule, and to each integer that it matches. False if one of
 * them cannot have any. */
static bool note_symbols(TermProgram *program, const Ir *ir)
{
    if (ir->kind == PATTERN_LITERAL)
        return note_integer(program, ir->value.integer);
    if ((ir->kind == PATTERN_NODE || ir->kind == IR_BUILD || ir->kind == IR_OPERATOR) && !note_operator(program, ir))
        return false;
    ir_each (part, ir->parts)
        if (!note_symbols(program, part))
            return false;
    return true;
}

static bool occurs_within(const IrVariable *variable, const Ir *term)
{
    ir_each (input, term->parts)
        if (ir_names(input, variable) || occurs_within(variable, input))
            return true;
    return false;
}

bool term_may_equal(const Ir *pattern, const Ir *result)
{
    if (ir_is_variable_pattern(pattern))
        return pattern->kind == PATTERN_ANY || !occurs_within(pattern->variable, result);
    if (result->kind == IR_VARIABLE)
        return !occurs_within(result->variable, pattern);
    if (ir_is_literal(pattern) || ir_is_literal(result))
        return ir_is_literal(pattern) && ir_is_literal(result);
    if (pattern->op != result->op)
        return false;
    for (uint32_t i = 0; i < pattern->parts.count; i++)
        if (!term_may_equal(ir_part(pattern, i), ir_part(result, i)))
            return false;
    return true;
}

static bool is_plain_rule(TermProgram *program, const Member *member)
{
    const RuleIR *rule = member->rule->def.ir;
    for (const Via *via = member->via; via; via = via->next)
        if (via->pass->where)
            return false;
    if (!rule || !rule->is_first_order || !note_symbols(program, rule->pattern) ||
        !note_symbols(program, rule->results.items))
        return false;
    ir_each (clause, rule->clauses)
        if (!note_symbols(program, clause))
            return false;
    return !(program->lost && (rule->clauses.count || term_may_equal(rule->pattern, rule->results.items)));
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
