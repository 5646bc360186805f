/* What has no meaning on classes. A class has many operators, and no fixed readers, name or place. */
#include "saturate/state.h"

typedef struct Survey {
    Arena *arena;
    const Program *program;
    bool *is_seen; /* for each callable */
    Vec(const Def *) calls;
    /* Of a function that is asked about one node: how it names that. */
    bool has_root;
    const IrVariable *root;
} Survey;

static Obstacle named(const Survey *survey, const Ir *ir, const char *name)
{
    return (Obstacle){arena_printf(survey->arena, "`%s` has no meaning on a class of equal values", name), ir->span};
}

static bool is_root(const Survey *survey, const Ir *ir)
{
    return survey->has_root && (ir->kind == IR_SELF || (survey->root && ir_names(ir, survey->root)));
}

static bool opens_only_root(const Ir *pattern)
{
    if (pattern->kind == PATTERN_CHAIN)
        return false;
    ir_each (part, pattern->parts)
        if (pattern->kind == PATTERN_NODE ? query_opens_nodes(part) : !opens_only_root(part))
            return false;
    return true;
}

static bool is_meaningful_call(const Survey *survey, const Ir *call)
{
    if (!(call->builtin->flags & (READS_GRAPH | BY_HOST)) || ir_calls(call, "opset"))
        return true;
    return (ir_calls(call, "operator") || ir_calls(call, "inputs")) && is_root(survey, ir_part(call, 0));
}

static Obstacle survey_list(Survey *survey, IrList list, bool is_guard);

/* A *guard* must hold for the rule to fire, so a pattern in it is matched along with the rule's own. */
static Obstacle survey_one(Survey *survey, const Ir *ir, bool is_guard)
{
    switch (ir->kind) {
    case PATTERN_CHAIN: return named(survey, ir, "chain");
    case IR_NORMAL: return named(survey, ir, "normal");
    case IR_INLINE: return named(survey, ir, "inline");
    case PATTERN_OUTPUT:
    case IR_SELECT:
    case IR_OUTPUTS: return (Obstacle){"a node with several outputs stays as it is", ir->span};
    case IR_CHAIN:
        if (ir->parts.count > 2)
            return named(survey, ir, "like=");
        break;
    case IR_BUILTIN:
        if (!is_meaningful_call(survey, ir))
            return named(survey, ir, ir->builtin->name);
        break;
    case IR_IS:
        if (!is_guard && query_opens_nodes(ir_part(ir, 1)) &&
            !(is_root(survey, ir_part(ir, 0)) && opens_only_root(ir_part(ir, 1))))
            return (Obstacle){"this `is` asks for the operator of a class, which has many", ir->span};
        break;
    case IR_CALL:
        if (!survey->is_seen[ir->def->index])
            vec_push(survey->arena->heap, &survey->calls, ir->def);
        survey->is_seen[ir->def->index] = true;
        break;
    default: break;
    }
    bool passes_guard = ir->kind < IR_LITERAL || ir->kind == IR_AND || ir->kind == IR_IS;
    return survey_list(survey, ir->parts, is_guard && passes_guard);
}

static Obstacle survey_list(Survey *survey, IrList list, bool is_guard)
{
    Obstacle obstacle = {0};
    for (uint32_t i = 0; i < list.count && !obstacle.text; i++)
        obstacle = survey_one(survey, &list.items[i], is_guard);
    return obstacle;
}

static Obstacle survey_all(Survey survey, const RuleIR *rule)
{
    survey.is_seen = arena_new(survey.arena, bool, survey.program->callables.count);
    Obstacle obstacle = survey_list(&survey, (IrList){rule->pattern, rule->pattern != NULL}, true);
    if (!obstacle.text)
        obstacle = survey_list(&survey, rule->clauses, true);
    if (!obstacle.text)
        obstacle = survey_list(&survey, rule->results, false);
    survey.has_root = false;
    while (survey.calls.count && !obstacle.text)
        obstacle = survey_list(&survey, vec_pop(&survey.calls)->ir->results, false);
    vec_free(survey.arena->heap, &survey.calls);
    return obstacle;
}

Obstacle support_of_function(Arena *arena, const Program *program, const RuleIR *function)
{
    Survey survey = {arena, program, .has_root = true};
    if (function->parameters.count && function->parameters.items->kind == PATTERN_BIND)
        survey.root = function->parameters.items->variable;
    return survey_all(survey, function);
}

static bool gives_no_value(const Ir *ir)
{
    return ir_calls(ir, "poison") || ir_calls(ir, "undefined");
}

/* Whether its meaning says that it may be poison or undefined. */
static bool is_partial(Heap *heap, const Program *program, OpId op)
{
    const Def *def = program_declaration(program, op);
    return def && ir_search(heap, program, def->ir->results, gives_no_value);
}

/* A rule may replace poison by anything, but a class would also let it go the other way. */
static Obstacle survey_operators(Arena *arena, const SaturationRequest *request, const Ir *ir, bool is_equation)
{
    if ((ir->kind == PATTERN_NODE || ir->kind == IR_BUILD) && ir->op) {
        const Op *op = &request->graph->ops.ops.items[ir->op];
        if (op->flags & OP_IMPURE)
            return (Obstacle){arena_printf(arena, "`%s` is impure, and stays as it is", op->name.data), ir->span};
        if (ir->kind == PATTERN_NODE && !is_equation && is_partial(arena->heap, request->compiled->program, ir->op))
            return (Obstacle){
                arena_printf(
                    arena,
                    "`%s` may have no value, so the rule may hold only one way; if it holds both ways, write `<=>`",
                    op->name.data),
                ir->span};
    }
    Obstacle obstacle = {0};
    for (uint32_t i = 0; i < ir->parts.count && !obstacle.text; i++)
        obstacle = survey_operators(arena, request, ir_part(ir, i), is_equation);
    return obstacle;
}

static Obstacle survey_written(Arena *arena, const SaturationRequest *request, const Rule *rule)
{
    const RuleIR *ir = rule->def.ir;
    assert(ir->pattern);
    if (ir->reads & READS_ROOTS)
        return (Obstacle){"it has several roots", rule->def.decl->span};
    Obstacle obstacle = survey_all((Survey){arena, request->compiled->program, .has_root = true}, ir);
    IrList lists[] = {{ir->pattern, 1}, ir->clauses, ir->results};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (uint32_t k = 0; k < lists[i].count && !obstacle.text; k++)
            obstacle = survey_operators(arena, request, &lists[i].items[k], rule->def.decl->is_reversible);
    if (obstacle.text)
        return obstacle;
    Heap *heap = heap_child(arena->heap);
    obstacle = query_compile(NULL, heap, &(ActiveRule){.rule = rule});
    heap_close(heap);
    return obstacle;
}

Obstacle support_of_rule(Arena *arena, const SaturationRequest *request, const Member *member)
{
    const Program *program = request->compiled->program;
    Obstacle obstacle = {0};
    if (!member->rule->native)
        obstacle = survey_written(arena, request, member->rule);
    else if (!rule_has(member->rule, NATIVE_EVALUATES))
        obstacle.text = "it is not written in the rule language, and works on the graph itself";
    for (const Via *via = member->via; via && !obstacle.text; via = via->next)
        if (via->pass->where)
            obstacle = support_of_function(arena, program, program->conditions.items[via->pass->where - 1].ir);
    return obstacle;
}

static bool is_fact(const Ir *ir)
{
    return ir->kind == IR_FACT;
}

bool support_reads_facts(Heap *heap, const Program *program, const RuleIR *rule)
{
    if (!program->analyses.count || !rule)
        return false;
    if (rule->pattern)
        return ir_search_rule(heap, program, rule, is_fact);
    return ir_search(heap, program, rule->results, is_fact);
}
