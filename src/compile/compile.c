/* Rules, functions and conditions to routines, and passes to trees. */
#include "compile/compiler.h"
#include "ir/lower.h"

enum { MAX_EARLY_RETURN = 8 }; /* nested `if`s */

static void begin(Compiler *compiler, Routine *routine, const RuleIR *ir)
{
    assert(!compiler->note && !compiler->words.count && !compiler->deferred.count);
    *routine = (Routine){(uint32_t)compiler->compiled->code.count, ir->has_self, ir->depth, .reads = ir->reads};
    compiler->routine = routine;
    compiler->slots.count = compiler->repeats.count = compiler->numbered.count = 0;
    compiler->reuses_normal_forms = compiler->has_read_self = false;
    compiler->wrapping = ir->reads & HAS_TYPED_OPERATORS;
    for (uint32_t i = 0; i < ir->variable_count; i++)
        vec_push(compiler->heap, &compiler->slots, (Slot){.matched = {NO_REG, NO_REG}});
}

/* Makes a move whose result is only returned, at once or after a jump, return it itself. True if there was one. */
static bool return_early(IdVec *code, uint32_t entry)
{
    if (entry == code->count)
        return false;
    bool has_changed = false;
    for (uint32_t *at = code->items + entry, *next; at < code->items + code->count; at = next) {
        next = at + (at[0] >> OPCODE_BITS);
        assert(next > at && next <= code->items + code->count);
        if ((uint8_t)at[0] != I_MOVE)
            continue;
        const uint32_t *then = (uint8_t)next[0] == I_JUMP ? code->items + next[1] : next;
        if ((uint8_t)then[0] == I_RETURN && then[1] == at[1]) {
            at[0] += I_RETURN - I_MOVE;
            at[1] = at[2];
            has_changed = true;
        }
    }
    return has_changed;
}

/* Also an operator's meaning, or a condition. */
static void compile_function(Compiler *compiler, Routine *routine, const RuleIR *function)
{
    begin(compiler, routine, function);
    for (uint32_t i = 0; i < function->parameters.count; i++)
        compiler->slots.items[i].matched.value = emit_registers(compiler, 1);
    ir_each (result, function->results)
        EMIT(compiler, I_RETURN, compile_expression(compiler, result));
    for (int depth = 0; depth < MAX_EARLY_RETURN && return_early(&compiler->compiled->code, routine->entry); depth++) {
    }
}

static Reg compile_results(Compiler *compiler, const RuleIR *rule, Reg roots)
{
    const Ir *first = rule->results.items;
    compiler->reuses_normal_forms = rule->reads & READS_NORMAL;
    if (first->kind != IR_OUTPUTS)
        return compile_list(compiler, rule->results, compile_term);
    Reg node = EMIT_PURE(compiler, I_WIDEN, compile_term(compiler, ir_part(first, 0)), roots);
    return EMIT_PURE(compiler, I_BUILTIN, emit_builtin(compiler, builtin_find(str_of("outputs"))), false, node);
}

static void record_variables(Compiler *compiler, IrVariables variables)
{
    Compiled *compiled = compiler->compiled;
    compiler->routine->first_variable = (uint32_t)compiled->variables.count;
    compiler->routine->variable_count = variables.count;
    vec_each (variable, &variables)
        vec_push(
            compiler->heap, &compiled->variables,
            (RuleVariable){(*variable)->name, emit_slot(compiler, *variable)->matched.value, (*variable)->is_leaf});
}

/* Whether it has two runs in one list, and so may match at each of many items. */
static bool slides(const Ir *pattern)
{
    uint32_t runs = 0;
    ir_each (part, ir_written_parts(pattern)) {
        runs += part->kind == PATTERN_RUN;
        if (runs > 1 || (part->parts.count && slides(part)))
            return true;
    }
    return false;
}

/* A match that differs from one that has failed only in what the rest of the rule does not read would fail too. */
static void compile_rule(Compiler *compiler, Routine *routine, const RuleIR *rule)
{
    begin(compiler, routine, rule);
    bool skips_repeats = !(rule->reads & READS_ROOTS) && !compiler->compiled->notes && slides(rule->pattern);
    Reg tried = skips_repeats ? emit_value(compiler, I_LIST, NULL, 0, false) : NO_REG;
    Reg roots = compile_roots(compiler, rule);
    emit_words(compiler, I_MATCHED, NULL, 0);
    uint32_t check = skips_repeats ? EMIT(compiler, I_UNTRIED, tried, 0) : 0;
    compile_clauses(compiler, rule->clauses);
    record_variables(compiler, rule->visible);
    EMIT(compiler, I_PROPOSE, roots, compile_results(compiler, rule, roots));
    if (skips_repeats)
        compiler->compiled->code.items[check + 2] = emit_dependencies(compiler, check, false);
}

static Compiled *compile_routines(Heap *heap, const Program *program, Notes *notes)
{
    Compiled *compiled = heap_new(heap, Compiled, 1);
    *compiled = (Compiled){.program = program,
                           .rules = heap_new(heap, Routine, program->rules.count),
                           .callables = heap_new(heap, Routine, program->callables.count),
                           .conditions = heap_new(heap, Routine, program->conditions.count),
                           .notes = notes};
    Compiler compiler = {.program = program, .compiled = compiled, .heap = heap};
    vec_each (def, &program->callables)
        compiler.functions_are_impure |= (*def)->kind == DECL_FN && (*def)->ir->names_impure;
    vec_each (def, &program->callables)
        if ((*def)->kind != DECL_PATTERN)
            compile_function(&compiler, &compiled->callables[(*def)->index], (*def)->ir);
    for (size_t i = 0; i < program->conditions.count; i++)
        compile_function(&compiler, &compiled->conditions[i], program->conditions.items[i].ir);
    vec_each (rule, &program->rules) {
        Routine *routine = &compiled->rules[(*rule)->def.index];
        if ((*rule)->def.ir)
            compile_rule(&compiler, routine, (*rule)->def.ir);
        else
            *routine = (Routine){(uint32_t)compiled->code.count, .registers = 1};
        if (!(*rule)->def.ir || (*rule)->floats != FLOATS_EXACT)
            routine->reads |= READS_DEEP | READS_USES;
        if (rule_has(*rule, NATIVE_FROM_HOST))
            routine->reads |= READS_NESTED;
    }
    return compiled;
}

const Compiled *compile_annotated(Heap *heap, const Compiled *plain)
{
    Compiled *compiled = compile_routines(heap, plain->program, heap_new(heap, Notes, 1));
    compiled->prefilters = plain->prefilters;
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
    for (const Step *step = steps; step; step = step->next) {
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
    TreeBuilder *builder = tree_builder_new(program, compiled->prefilters);
    vec_each (pass, &program->passes) {
        uint32_t index = (*pass)->def.index;
        const Module *module = (*pass)->def.module;
        if (is_run[index] || !module || !module->is_builtin)
            compiled->trees[index] = tree_build(builder, *pass);
        else
            compiled->trees[index] = tree_build_flat(builder, *pass);
    }
    tree_builder_free(builder);
    heap_free(program->heap, is_run);
}

const Compiled *compile_program(Program *program, Diags *diags)
{
    if (!ir_lower(program, diags))
        return NULL;
    Compiled *compiled = compile_routines(program->heap, program, NULL);
    compiled->trees = heap_new(program->heap, Tree, program->passes.count);
    compiled->prefilters = heap_new(program->heap, const Prefilter *, program->rules.count);
    vec_each (rule, &program->rules)
        compiled->prefilters[(*rule)->def.index] = prefilter_build(program, *rule);
    build_trees(program, compiled);
    return compiled;
}
