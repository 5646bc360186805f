/* Lowering whole definitions: rules with their roots, functions, named patterns and conditions. */
#include "ir/lowerer.h"

static Span extend(Span span, const Expr *exprs)
{
    expr_each (expr, exprs)
        if (expr->span.offset + expr->span.length > span.offset + span.length)
            span = span_join(span, expr->span);
    return span;
}

static Span span_of(const Decl *decl)
{
    return extend(extend(extend(decl->span, decl->left), decl->right), decl->clauses);
}

static RuleIR *begin(Lowerer *lowerer, const Module *module, Span span, bool has_self)
{
    assert(!lowerer->rests.count && !lowerer->expanding.count && !lowerer->branches);
    lowerer->rule = arena_new(&lowerer->program->arena, RuleIR, 1);
    lowerer->rule->span = span;
    lowerer->rule->has_self = has_self;
    lowerer->module = module;
    lowerer->size = lowerer->repeats.count = 0;
    scope_truncate(lowerer, 0);
    return lowerer->rule;
}

/* Makes `*list` that many nodes, which are yet to be filled in. */
static Ir *start_list(Lowerer *lowerer, IrList *list, uint32_t count)
{
    Ir *items = arena_new(&lowerer->program->arena, Ir, count);
    *list = (IrList){items, count};
    return items;
}

static void lower_parameter(Lowerer *lowerer, Ir *ir, const Expr *parameter, const Def *def)
{
    const Expr *name = parameter;
    if (def->kind == DECL_OP && (parameter->kind == EXPR_OPTIONAL || parameter->kind == EXPR_RUN)) {
        ir = lower_start(lowerer, ir, parameter->kind == EXPR_RUN ? PATTERN_RUN : PATTERN_OPTIONAL, parameter, 1);
        name = parameter->first;
    } else if (parameter->kind == EXPR_KEY && def->decl->kind != DECL_ANALYSIS) {
        ir->name = parameter->name;
        ir = lower_start(lowerer, ir, PATTERN_KEY, parameter, 1);
    }
    if (def->decl->kind != DECL_FN)
        name = expr_untyped(name);
    bool has_name = name->kind == EXPR_NAME || name->kind == EXPR_KEY;
    if (def->decl->kind == DECL_FN ? name->kind != EXPR_NAME : !has_name && def->kind != DECL_OP)
        lower_error(lowerer, name->span, "a parameter is a name", "take the argument apart with `is`");
    else if (has_name && scope_find(lowerer, name->name) && !str_is(name->name, "_"))
        lower_error(lowerer, name->span, "two parameters have this name", "rename one of them");
    if (has_name) {
        lower_start(lowerer, ir, PATTERN_BIND, name, 0);
        ir->variable = scope_define(lowerer, name, (Place){0}, false);
    }
}

static const Signature *signature_for(const Program *program, const Def *def)
{
    if (def->decl->kind == DECL_ANALYSIS)
        return ((const Analysis *)program->defs.items[def->decl->def])->signature;
    return def->kind == DECL_OP ? program->ops.ops.items[op_find(&program->ops, def->name)].signature : NULL;
}

static void lower_parameters(Lowerer *lowerer, const Def *def, uint32_t count)
{
    const Signature *signature = signature_for(lowerer->program, def);
    uint32_t types = signature ? signature->variable_count : 0;
    Ir *item = start_list(lowerer, &lowerer->rule->parameters, count + types);
    for (const Expr *parameter = def->decl->parameters; count--; parameter = parameter->next)
        lower_parameter(lowerer, item++, parameter, def);
    for (uint32_t i = 0; i < types; i++, item++) {
        Expr name = {EXPR_NAME, .span = def->decl->span, .name = signature->variables[i].name};
        if (name.name.length && scope_find(lowerer, name.name))
            lower_error(lowerer, name.span, "a parameter has the name of a type", "rename one of them");
        lower_start(lowerer, item, PATTERN_BIND, &name, 0);
        item->variable = scope_define(lowerer, &name, (Place){0}, false);
    }
    if (signature)
        lowerer->rule->reads |= HAS_TYPED_OPERATORS;
}

/* An operator's meaning takes its inputs and attributes in the order of its declaration. */
static const RuleIR *lower_function(Lowerer *lowerer, const Def *def)
{
    RuleIR *function = begin(lowerer, def->module, span_of(def->decl), false);
    lower_parameters(lowerer, def, count_exprs(def->decl->parameters));
    if (def->decl->right)
        lower_expression(lowerer, start_list(lowerer, &function->results, 1), def->decl->right);
    lowerer->function_reads |= function->reads;
    return function;
}

static const RuleIR *lower_analysis(Lowerer *lowerer, const Def *def)
{
    RuleIR *function = begin(lowerer, def->module, span_of(def->decl), false);
    lower_parameters(lowerer, def, def->decl->parameters != NULL);
    if (def->decl->parameters)
        lower_cases(lowerer, start_list(lowerer, &function->results, 1), def->decl,
                    function->parameters.items->variable);
    return function;
}

static bool asks_for_type(const Ir *ir)
{
    return ir_calls(ir, "bits") || ir_calls(ir, "dtype");
}

static void note_meaning(Program *program, const Def *def)
{
    Op *op = &program->ops.ops.items[op_find(&program->ops, def->name)];
    if (op->signature || !ir_search(program->heap, program, def->ir->results, asks_for_type))
        return;
    op->flags |= OP_READS_TYPES;
    program->ops.has_types = true;
}

static const RuleIR *lower_named_pattern(Lowerer *lowerer, const Def *def)
{
    RuleIR *named = begin(lowerer, def->module, span_of(def->decl), true);
    if (program_lookup(lowerer->program, def->module, NAMES_CALLABLE, def->name) != def)
        return named; /* it is defined twice, which has been reported */
    ArenaMark mark = arena_mark(&lowerer->program->arena);
    IrList parts;
    Binding *parameters = heap_new(lowerer->program->heap, Binding, count_exprs(def->decl->parameters));
    lower_expansion(lowerer, start_list(lowerer, &parts, 1 + count_exprs(def->decl->clauses)), def, ROOT_PLACE,
                    parameters);
    for (uint32_t i = 0, count = count_exprs(def->decl->parameters); i < count; i++)
        if (parameters[i].variable)
            scope_push(lowerer, parameters[i]);
    heap_free(lowerer->program->heap, parameters);
    if (lowerer->size >= MAX_NODES && lowerer->diags->errors) {
        arena_rewind(&lowerer->program->arena, mark); /* each pattern that uses it is as large again */
        return named;
    }
    named->visible = scope_variables(lowerer, 0);
    named->pattern = parts.items;
    named->clauses = ir_skip(parts, 1);
    return named;
}

/* Variables are shared among siblings, except those bound by `@` or `const`, which become lists. */
static const Ir *lower_shared(Lowerer *lowerer, const Expr *sibling)
{
    Ir *pattern = arena_new(&lowerer->program->arena, Ir, 1);
    lower_pattern(lowerer, pattern, sibling, ROOT_PLACE);
    size_t count = lowerer->scope.count;
    scope_truncate(lowerer, 0);
    for (size_t i = 0; i < count; i++)
        if (!lowerer->scope.items[i].is_tagged)
            scope_push(lowerer, lowerer->scope.items[i]);
    return pattern;
}

/* A constant is the last choice, since it may have very many readers. */
static bool is_better_anchor(const Binding *shared, const Binding *best)
{
    return !best || (best->is_tagged && !shared->is_tagged) ||
           (best->variable == shared->variable && shared->place.depth > best->place.depth);
}

/* A root that is searched for, from a value that it shares with what was matched before it. */
static void lower_further_root(Lowerer *lowerer, IrRoot *root, const Expr *pattern)
{
    lowerer->rule->reads |= READS_ROOTS | READS_USES;
    lowerer->repeats.count = 0;
    uint32_t earlier = lowerer->rule->variable_count;
    if (pattern->kind == EXPR_RUN)
        lower_siblings(lowerer, &root->pattern, pattern);
    else
        lower_pattern(lowerer, &root->pattern, pattern, ROOT_PLACE);
    const Binding *best = NULL;
    vec_each (shared, &lowerer->repeats)
        if (shared->place.is_input && shared->variable->number < earlier && is_better_anchor(shared, best))
            best = shared;
    if (!best) {
        lower_error(lowerer, pattern->span, "this root shares no value with those before it",
                    "roots are found through a variable that stands for an input of each");
        return;
    }
    root->anchor = best->variable;
    root->height = best->place.depth;
    vec_each (shared, &lowerer->repeats)
        if (shared->place.is_input && shared->variable->number < earlier && shared->variable != root->anchor &&
            shared->place.depth <= root->height && pattern->kind != EXPR_RUN)
            root->other_anchor = shared->variable;
}

static void lower_roots(Lowerer *lowerer, const Expr *patterns)
{
    RuleIR *rule = lowerer->rule;
    rule->roots.count = count_exprs(patterns);
    IrRoot *root = arena_new(&lowerer->program->arena, IrRoot, rule->roots.count);
    rule->roots.items = root;
    if (patterns->kind == EXPR_RUN) {
        rule->pattern = lower_shared(lowerer, patterns->first);
        lower_further_root(lowerer, root, patterns);
    } else {
        rule->pattern = &root->pattern;
        lower_pattern(lowerer, &root->pattern, patterns, ROOT_PLACE);
    }
    expr_each (pattern, patterns->next)
        lower_further_root(lowerer, ++root, pattern);
}

static bool is_all_outputs(const Lowerer *lowerer, const Expr *results)
{
    const Expr *call = results->first;
    return results->kind == EXPR_RUN && !results->next && call->kind == EXPR_CALL && str_is(call->name, "outputs") &&
           call->count == 1 && !program_lookup(lowerer->program, lowerer->module, NAMES_CALLABLE, call->name);
}

static void lower_results(Lowerer *lowerer, const Expr *results)
{
    Ir *items = start_list(lowerer, &lowerer->rule->results, count_exprs(results));
    if (is_all_outputs(lowerer, results))
        lower_term(lowerer, lower_start(lowerer, items, IR_OUTPUTS, results, 1), results->first->first);
    else
        lower_terms(lowerer, items, results);
}

/* 0 if there is a run. */
static uint32_t count_fixed(const Expr *list)
{
    expr_each (item, list)
        if (item->kind == EXPR_RUN)
            return 0;
    return count_exprs(list);
}

static void check_result_count(Lowerer *lowerer, const Decl *rule)
{
    uint32_t left = count_fixed(rule->left), right = count_fixed(rule->right);
    if (left > 1 && right && left != right && rule->right->kind != EXPR_CALL) {
        diag_error(lowerer->diags, rule->right->span, "the rule has %u roots, but %u result%s", left, right,
                   plural_s(right));
        diag_help(lowerer->diags, "give one result for each root, in the same order");
    }
}

static const RuleIR *lower_rule(Lowerer *lowerer, const Def *def)
{
    const Decl *decl = def->decl;
    size_t errors = lowerer->diags->errors;
    RuleIR *rule = begin(lowerer, def->module, span_of(def->decl), true);
    lower_roots(lowerer, decl->left);
    lower_clauses(lowerer, start_list(lowerer, &rule->clauses, count_exprs(decl->clauses)), decl->clauses);
    rule->visible = scope_variables(lowerer, 0);
    lower_results(lowerer, decl->right);
    check_result_count(lowerer, decl);
    if (decl->is_reversible && lowerer->diags->errors > errors)
        diag_help(lowerer->diags, "with `<=>`, each side is both a pattern and a result; `=>` goes one way only");
    return rule;
}

/* A meaning says all that there is to say of an operator with a fixed number of inputs. */
static bool is_always_computed(const Program *program, OpId id)
{
    const Op *op = &program->ops.ops.items[id];
    const Def *declaration = program_declaration(program, id);
    return declaration && declaration->decl->right && !(op->flags & OP_IMPURE) && op->min_inputs == op->max_inputs;
}

/* Reports one that no proof would use. */
static void check_axiom_pattern(Lowerer *lowerer, const Ir *pattern)
{
    static const char HELP[] = "an axiom is about operators that a proof cannot compute";
    switch (pattern->kind) {
    case IR_INVALID: break;
    case PATTERN_BOTH: check_axiom_pattern(lowerer, ir_part(pattern, 1)); break;
    case PATTERN_NAMED: check_axiom_pattern(lowerer, ir_part(pattern, 0)); break;
    case PATTERN_EITHER:
        ir_each (side, pattern->parts)
            check_axiom_pattern(lowerer, side);
        break;
    case PATTERN_NODE:
        if (pattern->op && is_always_computed(lowerer->program, pattern->op))
            lower_error(lowerer, pattern->span, "this operator has a meaning, so it needs no axiom", HELP);
        break;
    default: lower_error(lowerer, pattern->span, "a pattern for a node must stand here", HELP); break;
    }
}

static const RuleIR *lower_axiom(Lowerer *lowerer, const Def *def)
{
    const Decl *decl = def->decl;
    RuleIR *axiom = begin(lowerer, def->module, span_of(decl), false);
    axiom->roots.count = count_exprs(decl->left);
    IrRoot *root = arena_new(&lowerer->program->arena, IrRoot, axiom->roots.count);
    axiom->roots.items = root;
    expr_each (pattern, decl->left) {
        lower_pattern(lowerer, &root->pattern, pattern, ROOT_PLACE);
        check_axiom_pattern(lowerer, &root++->pattern);
    }
    lower_clauses(lowerer, start_list(lowerer, &axiom->clauses, count_exprs(decl->clauses)), decl->clauses);
    lower_expression(lowerer, start_list(lowerer, &axiom->results, 1), decl->right);
    return axiom;
}

bool ir_lower(Program *program, Diags *diags)
{
    Lowerer lowerer = {.program = program, .diags = diags};
    vec_each (def, &program->callables) {
        if ((*def)->kind == DECL_PATTERN)
            (*def)->ir = lower_named_pattern(&lowerer, *def);
        else if ((*def)->kind == DECL_ANALYSIS)
            (*def)->ir = lower_analysis(&lowerer, *def);
        else
            (*def)->ir = lower_function(&lowerer, *def);
    }
    vec_each (def, &program->callables) {
        if ((*def)->kind == DECL_ANALYSIS)
            lower_check_analysis(&lowerer, *def);
        else if ((*def)->kind == DECL_OP)
            note_meaning(program, *def);
    }
    vec_each (condition, &program->conditions) {
        RuleIR *ir = begin(&lowerer, condition->module, condition->expr->span, condition->has_self);
        lower_expression(&lowerer, start_list(&lowerer, &ir->results, 1), condition->expr);
        condition->ir = ir;
    }
    vec_each (rule, &program->rules)
        if ((*rule)->def.decl)
            (*rule)->def.ir = lower_rule(&lowerer, &(*rule)->def);
    vec_each (axiom, &program->axioms)
        (*axiom)->ir = lower_axiom(&lowerer, *axiom);
    vec_free(program->heap, &lowerer.scope);
    vec_free(program->heap, &lowerer.repeats);
    vec_free(program->heap, &lowerer.rests);
    vec_free(program->heap, &lowerer.expanding);
    intmap_free(program->heap, &lowerer.newest);
    diag_sort(diags, 0);
    return !diags->errors;
}
