/* What the rules of a pass need, as far as the term machine is concerned. */
#include "exec/term/program.h"
#include "exec/vm/vm.h"

static bool reads_graph(const Ir *ir)
{
    if (ir->kind == IR_BUILTIN)
        return ir->builtin->flags & (READS_GRAPH | BY_HOST) && !ir_calls(ir, "operator") && !ir_calls(ir, "inputs");
    if (ir->kind == IR_SELECT)
        return ir->index > 0; /* it would give a twin further outputs, as it does any draft */
    return ir->kind == PATTERN_CHAIN || ir->kind == IR_INLINE || ir->kind == IR_FACT ||
           (ir->kind == IR_CHAIN && ir->parts.count > 2);
}

static bool has_part_that(const TermProgram *program, IrList list, bool (*is_wanted)(const Ir *))
{
    return ir_search(program->heap, program->matcher->compiled->program, list, is_wanted) != NULL;
}

/* `fold` and `eval` may come to any operator's meaning. */
static bool meanings_read_graph(const TermProgram *program)
{
    vec_each (def, &program->matcher->compiled->program->callables)
        if ((*def)->kind == DECL_OP && has_part_that(program, (*def)->ir->results, reads_graph))
            return true;
    return false;
}

/* Cells have no types. */
static bool may_build(const Ir *ir)
{
    return ir->kind == IR_BUILD || ir->kind == IR_OPERATOR;
}

static bool find_need_of_graph(const TermProgram *program, const Member *member)
{
    const Program *rules = program->matcher->compiled->program;
    const RuleIR *rule = member->rule->def.ir;
    for (const Via *via = member->via; via; via = via->next)
        if (via->pass->where &&
            has_part_that(program, rules->conditions.items[via->pass->where - 1].ir->results, reads_graph))
            return true;
    if (rule &&
        (rule->reads & (READS_ROOTS | HAS_TYPED_OPERATORS) || ir_search_rule(program->heap, rules, rule, reads_graph)))
        return true;
    return meanings_read_graph(program) ||
           (rule && rules->ops.has_types && ir_search_rule(program->heap, rules, rule, may_build));
}

bool term_needs_graph(TermProgram *program, uint32_t member)
{
    if (!program->needs_graph[member])
        program->needs_graph[member] = 1 + find_need_of_graph(program, &program->pass->members.items[member]);
    return program->needs_graph[member] == 2;
}

bool term_builtin_takes_type(const Builtin *builtin)
{
    return builtin->flags == READS_TYPES && strcmp(builtin->name, "value") != 0;
}

bool term_builtin_takes_scalars(const Builtin *builtin)
{
    return !term_builtin_takes_type(builtin) && !(builtin->flags & (READS_GRAPH | BY_HOST)) &&
           strcmp(builtin->name, "uniform") != 0;
}

static bool needs_nodes(const Ir *ir)
{
    if (ir->kind == IR_BUILTIN)
        return !term_builtin_takes_scalars(ir->builtin);
    return ir->kind > IR_BUILTIN || ir->kind == IR_BUILD || ir->kind == IR_SELECT || ir->kind == IR_IS;
}

bool term_function_takes_scalars(const TermProgram *program, const Def *function)
{
    return !has_part_that(program, function->ir->results, needs_nodes);
}

static bool may_match_constant(const Ir *pattern)
{
    switch (pattern->kind) {
    case PATTERN_NODE:
    case PATTERN_CHAIN: return false;
    case PATTERN_BOTH: return may_match_constant(ir_part(pattern, 1));
    case PATTERN_EITHER: return may_match_constant(ir_part(pattern, 0)) || may_match_constant(ir_part(pattern, 1));
    case PATTERN_NAMED:
    case PATTERN_OUTPUT: return may_match_constant(ir_part(pattern, 0));
    default: return true;
    }
}

bool term_suits_pass(const TermProgram *program)
{
    for (size_t i = 0; i < program->pass->members.count; i++) {
        const Rule *rule = term_rule(program, i);
        if (!program->matcher->enabled[i] || !matcher_tries_nodes(program->matcher, rule))
            continue;
        if (rule->native ? !rule_has(rule, NATIVE_EVALUATES) : may_match_constant(rule->def.ir->pattern))
            return false;
    }
    return !program->pass->where;
}

bool term_may_try(const TermProgram *program, uint32_t member, OpId op)
{
    const Matcher *matcher = program->matcher;
    const Rule *rule = term_rule(program, member);
    if (!matcher->enabled[member])
        return false;
    if (rule->native)
        return rule_has(rule, NATIVE_EVALUATES) && vm_meaning_of(matcher, op);
    const Prefilter *prefilter = matcher->compiled->prefilters[rule->def.index];
    return !prefilter || prefilter_admits(prefilter, op);
}

static bool leads_to_rules(const TermProgram *program, uint32_t index, OpId op)
{
    const Tree *tree = program->tree;
    const TreeNode *node = &tree->nodes.items[index];
    if (!node->is_leaf && node->position == TREE_ROOT)
        return leads_to_rules(program, tree_branch(tree, node, op), op);
    for (uint32_t i = node->first; i < node->first + node->count; i++) {
        if (node->is_leaf && term_may_try(program, tree->members.items[i], op))
            return true;
        if (!node->is_leaf && leads_to_rules(program, tree->cases.items[i].next, op))
            return true;
    }
    return !node->is_leaf && leads_to_rules(program, node->otherwise, op);
}

bool term_has_rules(const TermProgram *program, OpId op)
{
    return leads_to_rules(program, 0, op);
}
