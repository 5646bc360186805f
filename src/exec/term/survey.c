/* What the rules of a pass need, as far as the term machine is concerned. */
#include "exec/term/program.h"
#include "exec/vm/vm.h"

/* A search of expressions, and of the functions that they call. */
typedef struct Search {
    bool (*is_wanted)(const Ir *ir);
    bool *is_seen;          /* for each callable */
    Vec(const Def *) calls; /* that are yet to be searched */
    Heap *heap;
} Search;

static Search start_search(const TermProgram *program, bool (*is_wanted)(const Ir *))
{
    size_t callables = program->matcher->compiled->program->callables.count;
    return (Search){is_wanted, heap_new(program->heap, bool, callables), .heap = program->heap};
}

static bool search_list(Search *search, IrList list)
{
    ir_each (ir, list) {
        if (ir->kind == IR_CALL && !search->is_seen[ir->def->index]) {
            search->is_seen[ir->def->index] = true;
            vec_push(search->heap, &search->calls, ir->def);
        }
        if (search->is_wanted(ir) || search_list(search, ir->parts))
            return true;
    }
    return false;
}

static bool finish_search(Search *search, bool is_found)
{
    while (search->calls.count && !is_found)
        is_found = search_list(search, vec_pop(&search->calls)->ir->results);
    vec_free(search->heap, &search->calls);
    heap_free(search->heap, search->is_seen);
    return is_found;
}

static bool reads_graph(const Ir *ir)
{
    if (ir->kind == IR_BUILTIN)
        return ir->builtin->flags & (READS_GRAPH | BY_HOST) && !ir_calls(ir, "operator") && !ir_calls(ir, "inputs");
    if (ir->kind == IR_SELECT)
        return ir->index > 0; /* it would give a twin further outputs, as it does any draft */
    return ir->kind == PATTERN_CHAIN || ir->kind == IR_INLINE || (ir->kind == IR_CHAIN && ir->parts.count > 2);
}

/* `fold` and `eval` may come to any operator's meaning. */
static bool search_meanings(Search *search, const Program *rules)
{
    vec_each (def, &rules->callables)
        if ((*def)->kind == DECL_OP && search_list(search, (*def)->ir->results))
            return true;
    return false;
}

static bool find_need_of_graph(const TermProgram *program, const Member *member)
{
    const Program *rules = program->matcher->compiled->program;
    const RuleIR *rule = member->rule->def.ir;
    Search search = start_search(program, reads_graph);
    bool is_found = search_meanings(&search, rules);
    for (const Via *via = member->via; via && !is_found; via = via->next)
        is_found = via->pass->where && search_list(&search, rules->conditions.items[via->pass->where - 1].ir->results);
    if (rule && !is_found)
        is_found = rule->reads & READS_ROOTS || search_list(&search, (IrList){rule->pattern, 1}) ||
                   search_list(&search, rule->clauses) || search_list(&search, rule->results);
    return finish_search(&search, is_found);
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
    Search search = start_search(program, needs_nodes);
    return !finish_search(&search, search_list(&search, function->ir->results));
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
