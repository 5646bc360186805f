/* Rules, functions and conditions to routines, and passes to trees. */
#include "compile/compiler.h"

static void begin(Compiler *compiler, Routine *routine, const Module *module, bool has_self)
{
    *routine = (Routine){.entry = (uint32_t)compiler->compiled->code.count, .registers = has_self};
    assert(!compiler->note);
    compiler->routine = routine;
    compiler->module = module;
    compiler->self = has_self ? 0 : NO_REG;
    compiler->scope.count = compiler->repeats.count = compiler->numbered.count = 0;
    compiler->in_result = false;
}

static void compile_return(Compiler *compiler, const Expr *expr)
{
    Reg value = compile_expression(compiler, expr);
    EMIT(compiler, I_RETURN, value);
}

/* An operator's meaning takes its inputs and attributes in the order of its declaration. */
static void compile_function(Compiler *compiler, const Def *def)
{
    expr_each (parameter, def->decl->parameters) {
        bool is_wrapped = def->kind == DECL_OP && (parameter->kind == EXPR_OPTIONAL || parameter->kind == EXPR_RUN);
        const Expr *name = is_wrapped ? parameter->first : parameter;
        if (name->kind != EXPR_NAME && def->kind == DECL_FN)
            compile_error(compiler, name->span, "a parameter is a name", "take the argument apart with `is`");
        else if ((name->kind == EXPR_NAME || name->kind == EXPR_KEY) && !str_is(name->name, "_") &&
                 scope_find(compiler, name->name, 0))
            compile_error(compiler, name->span, "two parameters have this name", "rename one of them");
        bool has_name = name->kind == EXPR_NAME || name->kind == EXPR_KEY;
        scope_bind(compiler,
                   (Binding){has_name ? name->name : (Str){0}, emit_registers(compiler, 1), .context = NO_REG});
    }
    if (def->decl->right)
        compile_return(compiler, def->decl->right);
}

/* A named pattern is compiled wherever it is used. Here it is only checked, in case it is used nowhere. */
static void check_pattern(Compiler *compiler, const Def *def)
{
    Expr call = {EXPR_CALL, .span = def->decl->span, .name = def->name};
    Vec(Expr) blanks = {0};
    expr_each (parameter, def->decl->parameters)
        vec_push(compiler->heap, &blanks, (Expr){EXPR_NAME, .name = str_of("_")});
    for (size_t i = 1; i < blanks.count; i++)
        blanks.items[i - 1].next = &blanks.items[i];
    call.first = blanks.items;
    call.count = (uint32_t)blanks.count;
    if (program_lookup(compiler->program, def->module, NAMES_CALLABLE, def->name) == def)
        compile_closed_pattern(compiler, &call, (Site){0, NO_REG, 0, true});
    vec_free(compiler->heap, &blanks);
}

static uint32_t count_fixed(const Expr *list)
{
    uint32_t count = 0;
    expr_each (item, list) {
        if (item->kind == EXPR_RUN)
            return 0;
        count++;
    }
    return count;
}

/* In `=> outputs(Split(x))...`, nothing but the roots may say how many outputs the new node has. */
static Reg compile_results(Compiler *compiler, const Expr *results, Reg roots)
{
    const Expr *call = results->kind == EXPR_RUN && !results->next ? results->first : results;
    if (call == results || call->kind != EXPR_CALL || !str_is(call->name, "outputs") || call->count != 1 ||
        program_lookup(compiler->program, compiler->module, NAMES_CALLABLE, call->name))
        return compile_list(compiler, results, compile_term);
    Reg node = EMIT_PURE(compiler, I_WIDEN, compile_term(compiler, call->first), roots);
    return EMIT_PURE(compiler, I_BUILTIN, emit_builtin(compiler, builtin_find(call->name)), false, node);
}

static void record_variables(Compiler *compiler)
{
    Compiled *compiled = compiler->compiled;
    compiler->routine->first_variable = (uint32_t)compiled->variables.count;
    compiler->routine->variable_count = (uint32_t)compiler->scope.count;
    vec_each (binding, &compiler->scope)
        vec_push(compiler->heap, &compiled->variables,
                 (RuleVariable){binding->name, binding->reg, binding->is_input && !binding->is_tagged});
}

/* Whether it has two runs in one list, and so may match at each of many items. */
static bool slides(const Expr *pattern)
{
    uint32_t runs = 0;
    expr_each (part, pattern->first) {
        runs += part->kind == EXPR_RUN;
        if (runs > 1 || slides(part))
            return true;
    }
    return false;
}

/* Tells the I_UNTRIED at `check` which of the pattern's variables the rest of the rule reads. */
static void list_read_variables(Compiler *compiler, uint32_t check, size_t variables)
{
    Val *registers = heap_new(compiler->heap, Val, variables);
    size_t count = 0;
    for (size_t i = 0; i < variables; i++)
        if (compiler->scope.items[i].read_at > check)
            registers[count++] = val_int(compiler->scope.items[i].reg);
    compiler->compiled->code.items[check + 2] = emit_constant(compiler, val_list(registers, count));
}

/* A match that differs from one that has failed only in what the rest of the rule does not read would fail too. */
static void compile_rule(Compiler *compiler, const Decl *rule)
{
    bool skips_repeats =
        !rule->left->next && rule->left->kind != EXPR_RUN && slides(rule->left) && !compiler->compiled->notes;
    Reg tried = skips_repeats ? emit_value(compiler, I_LIST, NULL, 0, false) : NO_REG;
    Reg roots = compile_roots(compiler, rule->left);
    size_t variables = compiler->scope.count;
    emit_words(compiler, I_MATCHED, NULL, 0);
    uint32_t check = skips_repeats ? EMIT(compiler, I_UNTRIED, tried, 0) : 0;
    compile_clauses(compiler, rule->clauses);
    record_variables(compiler);
    compiler->in_result = true;
    Reg results = compile_results(compiler, rule->right, roots);
    EMIT(compiler, I_PROPOSE, roots, results);
    if (skips_repeats)
        list_read_variables(compiler, check, variables);
    uint32_t left = count_fixed(rule->left), right = count_fixed(rule->right);
    if (left > 1 && right && left != right && rule->right->kind != EXPR_CALL) {
        diag_error(compiler->diags, rule->right->span, "the rule has %u roots, but %u result%s", left, right,
                   right == 1 ? "" : "s");
        diag_help(compiler->diags, "give one result for each root, in the same order");
    }
}

static bool builds_impure(const Program *program, const Expr *expr)
{
    if (expr->kind == EXPR_DYNAMIC ||
        ((expr->kind == EXPR_TERM || expr->kind == EXPR_OPERATOR) && compile_may_be_impure(program, expr->op)))
        return true;
    expr_each (child, expr->first)
        if (builds_impure(program, child))
            return true;
    return false;
}

static void compile_callables(Compiler *compiler)
{
    const Program *program = compiler->program;
    vec_each (def, &program->callables)
        compiler->functions_are_impure |= (*def)->kind == DECL_FN && builds_impure(program, (*def)->decl->right);
    vec_each (def, &program->callables) {
        bool is_pattern = (*def)->kind == DECL_PATTERN;
        begin(compiler, &compiler->compiled->callables[(*def)->index], (*def)->module, is_pattern);
        (is_pattern ? check_pattern : compile_function)(compiler, *def);
        compiler->function_reads |= is_pattern ? 0 : compiler->routine->reads;
    }
}

static Compiled *compile_routines(Heap *heap, const Program *program, Notes *notes, Diags *diags)
{
    Compiled *compiled = heap_new(heap, Compiled, 1);
    *compiled = (Compiled){.program = program,
                           .rules = heap_new(heap, Routine, program->rules.count),
                           .callables = heap_new(heap, Routine, program->callables.count),
                           .conditions = heap_new(heap, Routine, program->conditions.count),
                           .notes = notes};
    Compiler compiler = {.program = program, .compiled = compiled, .heap = heap, .diags = diags};
    compile_callables(&compiler);
    for (size_t i = 0; i < program->conditions.count; i++) {
        const Condition *condition = &program->conditions.items[i];
        begin(&compiler, &compiled->conditions[i], condition->module, condition->has_self);
        compile_return(&compiler, condition->expr);
    }
    vec_each (rule, &program->rules) {
        begin(&compiler, &compiled->rules[(*rule)->def.index], (*rule)->def.module, true);
        if ((*rule)->native)
            compiler.routine->reads = READS_DEEP | READS_USES;
        else
            compile_rule(&compiler, (*rule)->def.decl);
        if ((*rule)->floats != FLOATS_EXACT)
            compiler.routine->reads |= READS_DEEP | READS_USES;
    }
    return compiled;
}

const Compiled *compile_annotated(Heap *heap, const Compiled *plain)
{
    Compiled *compiled = compile_routines(heap, plain->program, heap_new(heap, Notes, 1), diag_new(heap));
    compiled->trees = plain->trees;
    return compiled;
}

static void mark_pass(const Pass *pass, bool *is_run)
{
    if (is_run[pass->def.index])
        return;
    is_run[pass->def.index] = true;
    vec_each (required, &pass->required)
        mark_pass(*required, is_run);
}

static void mark_steps(const Step *steps, bool *is_run)
{
    expr_each (step, steps) {
        if (step->kind == STEP_PASS)
            mark_pass(step->pass, is_run);
        mark_steps(step->body, is_run);
        mark_steps(step->otherwise, is_run);
    }
}

/* A library's passes are mostly parts of larger ones, and run alone only in a test or under `--only`. Those are not
 * worth a tree at every start. */
static void build_trees(Program *program, Compiled *compiled)
{
    bool *is_run = heap_new(program->heap, bool, program->passes.count);
    vec_each (root, &program->roots)
        mark_steps((*root)->steps, is_run);
    vec_each (pipeline, &program->pipelines)
        mark_steps((*pipeline)->steps, is_run);
    vec_each (pass, &program->passes) {
        uint32_t index = (*pass)->def.index;
        const Module *module = (*pass)->def.module;
        if (is_run[index] || !module || !module->is_builtin)
            tree_build(program, *pass, compiled->prefilters, &compiled->trees[index]);
        else
            tree_build_flat(program, *pass, &compiled->trees[index]);
    }
    heap_free(program->heap, is_run);
}

const Compiled *compile_program(Program *program, Diags *diags)
{
    Compiled *compiled = compile_routines(program->heap, program, NULL, diags);
    diag_sort(diags, 0);
    if (diags->errors)
        return NULL;
    compiled->trees = heap_new(program->heap, Tree, program->passes.count);
    compiled->prefilters = heap_new(program->heap, const Prefilter *, program->rules.count);
    vec_each (rule, &program->rules)
        compiled->prefilters[(*rule)->def.index] = prefilter_build(program, *rule);
    build_trees(program, compiled);
    return compiled;
}
