/* The rules at a leaf of the decision tree. What one has computed before it could fail is there for the next, which
 * often asks the same question for the opposite answer. */
#include "exec/term/compile/emitter.h"
#include "exec/vm/vm.h"

/* Each path of each winner has its own copy of the losers, so a pass may spend only so much on them. */
enum { MAX_LOSER_COST = 1 << 19 };

/* The rules after a winner are tried only to count them. */
static void count_losers(Emitter *emitter)
{
    Candidates rivals = emitter->paths->rivals.members;
    if (rivals.count == 1)
        return;
    Checkpoint before = checkpoint(emitter);
    Label done = 0;
    if (emitter->program->loser_cost > MAX_LOSER_COST) {
        emit_try(emitter, FIND_LOSERS, rivals.members[1], UINT32_MAX);
    } else {
        size_t start = here(emitter);
        compile_rivals(emitter, (Rivals){{rivals.members + 1, rivals.count - 1}, FIND_LOSERS, &done});
        emitter->program->loser_cost += (size_t)here(emitter) + rivals.count - start;
    }
    arrive(emitter, &done);
    go_back(emitter, before);
}

static void count_as_lost(Emitter *emitter)
{
    EMIT(emitter, T_COUNT, term_counter(emitter->paths->member, COUNT_LOST));
    go_to(emitter, path_give_up(emitter));
    path_end(emitter);
}

/* Whether a message is a string whatever has matched. */
static bool is_text(const Emitter *emitter, const Ir *message)
{
    if (message->kind == IR_BINARY && message->binary == BINARY_ADD)
        return is_text(emitter, ir_part(message, 0)) && is_text(emitter, ir_part(message, 1));
    if (!ir_calls(message, "name") && !ir_calls(message, "node_name"))
        return message->kind == IR_LITERAL && message->value.kind == VAL_STRING;
    const Ir *named = ir_part(message, 0);
    return named->kind == IR_SELF || (named->kind == IR_VARIABLE &&
                                      kind_of(emitter, emitter->path.variables[named->variable->number]) == VALUE_TERM);
}

static void fire(Emitter *emitter, ValueId result)
{
    Paths *paths = emitter->paths;
    result = to_input(emitter, result);
    guard_change(emitter, result);
    if (emitter->path.is_dead)
        return;
    if (paths->rivals.errand == FIND_LOSERS) {
        count_as_lost(emitter);
        return;
    }
    if (paths->has_noted_match)
        EMIT(emitter, T_COUNT_MATCH, term_counter((uint32_t)emitter->program->pass->members.count, 0));
    if (counts_misses(emitter))
        count_losers(emitter);
    if (counts_misses(emitter) && emitter->program->may_run_again)
        EMIT(emitter, T_SETTLE_MISSES, false);
    emit_result(emitter, result);
    path_end(emitter);
}

static bool has_where(const Member *member)
{
    const Via *via = member->via;
    while (via && !via->pass->where)
        via = via->next;
    return via;
}

static bool takes_inputs_then_keys(IrList parameters, uint32_t inputs)
{
    for (uint32_t i = 0; i < parameters.count; i++)
        if (parameters.items[i].kind != (i < inputs ? PATTERN_BIND : PATTERN_KEY))
            return false;
    return parameters.count >= inputs;
}

/* Forks: whether all these constants have their natural dtypes. */
static bool are_natural(Emitter *emitter, ValueId first, uint32_t count)
{
    size_t depth = emitter->path.depth;
    if (count && path_fork(emitter, 2) == 1)
        return false;
    for (uint32_t i = 0; i < count && path_goes_on(emitter); i++) {
        EMIT(emitter, T_IF_NATURAL, value_of(emitter, first + i)->reg, 0);
        link_word(emitter, 1, path_failure(emitter));
    }
    path_cut(emitter, depth);
    return true;
}

static ValueId with_dtype_of_input(Emitter *emitter, ValueId result, ValueId input)
{
    if (kind_of(emitter, result) == VALUE_TERM || kind_of(emitter, result) == VALUE_TYPED)
        return result;
    if (value_of(emitter, result)->may_hold_node)
        return path_hand_over(emitter);
    size_t first = emitter->stack.count;
    push(emitter, input);
    ValueId dtype =
        compute_scalar(emitter, (Operation){DO_TYPE_BUILTIN, .callee = builtin_find(str_of("dtype"))}, first);
    push(emitter, dtype);
    push(emitter, result);
    push(emitter, input);
    return compute_typed(emitter, DO_TYPED_ALIKE, first);
}

/* `fold` computes an operator's meaning, whose dtype follows that of the inputs. */
static void compile_fold(Emitter *emitter)
{
    const Def *meaning = vm_meaning_of(emitter->program->matcher, symbol_op(emitter->root));
    Fact root = *find_fact(emitter, FACT_SYMBOL, ROOT_VALUE, NULL);
    uint32_t arity = symbol_info(emitter->program, emitter->root)->arity;
    size_t first = emitter->stack.count;
    for (uint32_t i = 0; i < arity && path_goes_on(emitter); i++) {
        require_constant(emitter, root.object + i);
        push(emitter, root.object + i);
    }
    ir_each (parameter, meaning->ir->parameters) {
        if (parameter->kind == PATTERN_KEY) {
            ValueId attribute =
                attribute_of(emitter, symbol_info(emitter->program, emitter->root), root.object, parameter->name);
            push(emitter, attribute);
        }
    }
    if (!takes_inputs_then_keys(meaning->ir->parameters, arity) ||
        has_where(&emitter->program->pass->members.items[emitter->paths->member])) {
        path_hand_over(emitter);
        return;
    }
    bool is_natural = are_natural(emitter, root.object, arity);
    ValueId result = evaluate_body(emitter, meaning, first);
    if (kind_of(emitter, result) == VALUE_BUILD || is_literal_of(emitter, result, VAL_OP))
        path_hand_over(emitter);
    fire(emitter, is_natural ? result : with_dtype_of_input(emitter, result, root.object));
}

static void compile_rule(Emitter *emitter)
{
    const Member *member = &emitter->program->pass->members.items[emitter->paths->member];
    const RuleIR *rule = member->rule->def.ir;
    emitter->path.variables = heap_new(emitter->heap, ValueId, rule->variable_count);
    match_pattern(emitter, rule->pattern, ROOT_VALUE);
    if (has_where(member) || rule->reads & READS_ROOTS)
        path_hand_over(emitter);
    emitter->path.has_matched = true;
    require_clauses(emitter, rule->clauses);
    if (rule->results.count != 1)
        path_hand_over(emitter);
    /* Many a program ends with a rule for errors, which loses to all others. */
    const Ir *result = rule->results.items;
    if (emitter->paths->rivals.errand == FIND_LOSERS && result->kind == IR_ERROR &&
        is_text(emitter, ir_part(result, 0)))
        count_as_lost(emitter);
    emitter->path.in_result = true;
    fire(emitter, evaluate(emitter, result));
    heap_free(emitter->heap, emitter->path.variables);
}

/* If the general machine took over after a `normal()`, it would compute that a second time, and so at each level of a
 * recursion. Such a rule is compiled again, to hand over before. A meaning always does, since its depth is limited. */
static bool compile_first(Emitter *emitter, Rivals rivals)
{
    TermProgram *program = emitter->program;
    const Rule *rule = term_rule(program, rivals.members.members[0]);
    void (*compile)(Emitter *) = rule->native ? compile_fold : compile_rule;
    if (!rule->native && rule->def.ir->reads & READS_NORMAL)
        emit_term_words(emitter, NULL, 0); /* so that no jump from before is left to land */
    uint32_t start = here(emitter);
    size_t calls = emitter->calls.count;
    Label done = rivals.done ? *rivals.done : 0;
    Paths paths = {rivals, .member = rivals.members.members[0], .avoids_normal = rule->native};
    bool may_fail = path_compile_all(emitter, &paths, compile);
    if (!paths.must_avoid_normal)
        return may_fail;
    program->code.count = start;
    emitter->calls.count = calls;
    emitter->arriving = emitter->jump_end = 0;
    emitter->falls_through = true;
    if (rivals.done)
        *rivals.done = done;
    go_back(emitter, paths.start);
    paths = (Paths){rivals, paths.member, .avoids_normal = true};
    return path_compile_all(emitter, &paths, compile);
}

static bool is_tried(const Emitter *emitter, uint32_t member, Errand errand)
{
    const Rule *rule = term_rule(emitter->program, member);
    if (!term_may_try(emitter->program, member, symbol_op(emitter->root)))
        return false;
    if (rule->native)
        return errand != FIND_LOSERS;
    return errand != FIRE_IN_CONDITION || !(rule->def.ir->reads & READS_ROOTS);
}

bool compile_rivals(Emitter *emitter, Rivals rivals)
{
    for (; rivals.members.count; rivals.members.members++, rivals.members.count--) {
        uint32_t member = rivals.members.members[0];
        if (!is_tried(emitter, member, rivals.errand))
            continue;
        if (is_code_full(emitter)) {
            emit_try(emitter, rivals.errand, member, UINT32_MAX);
            break;
        }
        if (!compile_first(emitter, rivals))
            return false;
    }
    return true;
}
