/* Conditions, as tests that fail. */
#include "exec/term/compile/emitter.h"

/* Such a test never fails: it passes, or asks the general machine. */
static bool only_guards(Operation test)
{
    return test.kind == IS_STORABLE || test.kind == IS_ATTRIBUTE;
}

static uint32_t passing_orders(Operation test)
{
    static const uint32_t ORDERS[] = {
        [BINARY_EQUAL] = IF_EQUAL,     [BINARY_UNEQUAL] = IF_LESS | IF_GREATER,
        [BINARY_LESS] = IF_LESS,       [BINARY_LESS_EQUAL] = IF_LESS | IF_EQUAL,
        [BINARY_GREATER] = IF_GREATER, [BINARY_GREATER_EQUAL] = IF_GREATER | IF_EQUAL,
    };
    const uint32_t all = IF_LESS | IF_EQUAL | IF_GREATER;
    if (test.kind == IS_TRUE || test.kind == IS_NEAR || test.kind == IS_LIST ||
        (test.kind == DO_BINARY && test.binary == BINARY_IN))
        return 0;
    if (test.kind == DO_BINARY)
        return test.is_negated ? all ^ ORDERS[test.binary] : ORDERS[test.binary];
    return only_guards(test) ? all : IF_EQUAL;
}

void require_test(Emitter *emitter, Operation test, ValueId a, ValueId b)
{
    if (emitter->path.is_dead)
        return;
    test.wrapping = emitter->path.wrapping;
    test.is_strict = emitter->path.is_strict;
    test.has_term = kind_of(emitter, a) == VALUE_TERM || kind_of(emitter, b) == VALUE_TERM;
    if (kind_of(emitter, a) == VALUE_LITERAL && kind_of(emitter, b) == VALUE_LITERAL) {
        Answer answer =
            term_test(emitter->program, &test, value_of(emitter, a)->literal, value_of(emitter, b)->literal);
        if (answer == ANSWER_NO)
            path_fail(emitter);
        else if (answer == ANSWER_ASK_GENERAL)
            path_hand_over(emitter);
        return;
    }
    EMIT(emitter, T_TEST, passing_orders(test), add_operation(emitter, test), source_of(emitter, a),
         source_of(emitter, b), 0, 0);
    link_word(emitter, 2, only_guards(test) ? path_general(emitter) : path_failure(emitter));
    link_word(emitter, 1, path_general(emitter));
}

void require_equal_terms(Emitter *emitter, ValueId a, ValueId b, bool as_numbers, bool wanted)
{
    EMIT(emitter, T_IF_EQUAL, value_of(emitter, a)->reg, value_of(emitter, b)->reg, as_numbers, 3, 2, 0);
    link_word(emitter, wanted ? 2 : 3, path_failure(emitter));
    link_word(emitter, 1, path_general(emitter));
}

/* An operator that stands where a value should is a term without inputs. */
static void require_operator(Emitter *emitter, ValueId term, OpId op, bool wanted)
{
    Symbol symbol = term_symbol(emitter->program, op, 0, NULL, 0);
    const Fact *known = find_fact(emitter, FACT_SYMBOL, term, NULL);
    if (symbol == NO_SYMBOL) {
        path_hand_over(emitter);
    } else if (known) {
        if ((known->word == symbol) != wanted)
            path_fail(emitter);
    } else if (wanted) {
        emit_check(emitter, term, symbol, path_failure(emitter), path_general(emitter));
    } else if (path_fork(emitter, 2) == 0) {
        size_t depth = emitter->path.depth - !emitter->path.is_dead;
        emit_check(emitter, term, symbol, path_failure(emitter), path_general(emitter));
        path_cut(emitter, depth);
        path_fail(emitter);
    }
}

static void require_equality(Emitter *emitter, ValueId a, ValueId b, bool wanted)
{
    if (kind_of(emitter, a) != VALUE_TERM && kind_of(emitter, b) == VALUE_TERM) {
        require_equality(emitter, b, a, wanted);
    } else if (kind_of(emitter, b) == VALUE_TERM) {
        require_equal_terms(emitter, a, b, true, wanted);
    } else if (kind_of(emitter, a) == VALUE_TERM && is_literal_of(emitter, b, VAL_OP)) {
        require_operator(emitter, a, value_of(emitter, b)->literal.id, wanted);
    } else if (kind_of(emitter, a) == VALUE_TERM && is_literal_of(emitter, b, VAL_NONE)) {
        if (wanted)
            path_fail(emitter);
    } else {
        a = to_operand(emitter, a);
        require_test(emitter, (Operation){DO_BINARY, BINARY_EQUAL, .is_negated = !wanted}, a, to_operand(emitter, b));
    }
}

/* Whether `in` must go through the list item by item. */
static bool has_terms(const Emitter *emitter, ValueId item, ValueId list)
{
    for (uint32_t i = 0; kind_of(emitter, list) == VALUE_LIST && i < value_of(emitter, list)->count; i++) {
        const Value *part = value_of(emitter, part_of(emitter, list, i));
        bool is_plain = val_is_number(part->literal) || part->literal.kind == VAL_STRING;
        if (part->kind != VALUE_LITERAL || (kind_of(emitter, item) == VALUE_TERM && !is_plain))
            return true;
    }
    return false;
}

static void require_membership(Emitter *emitter, ValueId item, ValueId list, bool wanted)
{
    size_t depth = emitter->path.depth;
    uint32_t count = value_of(emitter, list)->count;
    if (wanted) {
        require_equality(emitter, item, part_of(emitter, list, path_fork(emitter, count)), true);
        path_cut(emitter, depth);
    }
    for (uint32_t i = 0; !wanted && i < count; i++)
        require_equality(emitter, item, part_of(emitter, list, i), false);
}

static void require_comparison(Emitter *emitter, const Ir *comparison, bool wanted)
{
    ValueId a = evaluate(emitter, ir_part(comparison, 0)), b = evaluate(emitter, ir_part(comparison, 1));
    if (comparison->binary == BINARY_EQUAL || comparison->binary == BINARY_UNEQUAL) {
        require_equality(emitter, a, b, wanted == (comparison->binary == BINARY_EQUAL));
    } else if (comparison->binary == BINARY_IN && has_terms(emitter, a, b)) {
        require_membership(emitter, a, b, wanted);
    } else {
        a = to_operand(emitter, a);
        b = to_operand(emitter, b);
        require_test(emitter, (Operation){DO_BINARY, comparison->binary, .is_negated = !wanted}, a, b);
    }
}

/* Computes the normal forms that a condition starts with, which are there whether it holds or not. Those under
 * `wrap` must wait for it, since it changes their arithmetic. */
static void hoist_normal_forms(Emitter *emitter, const Ir *ir)
{
    if (ir_binds(ir) || ir->kind == IR_COMPREHENSION || (ir->kind == IR_BUILTIN && ir->builtin->flags & WRAPS))
        return;
    if (ir->kind == IR_NORMAL) {
        evaluate(emitter, ir);
    } else if (ir->kind == IR_IF || ir->kind == IR_OR || ir->kind == IR_AND) {
        hoist_normal_forms(emitter, ir_part(ir, 0));
    } else {
        ir_each (part, ir->parts)
            hoist_normal_forms(emitter, part);
    }
}

static void require_in_scope(Emitter *emitter, const Ir *condition)
{
    Scope scope;
    path_enter_scope(emitter, &scope);
    require(emitter, condition);
    emitter->path.scope = scope.outer;
}

/* Forks: whether the condition is true on this path, by the first binding that makes it so. */
static bool holds(Emitter *emitter, const Ir *condition)
{
    hoist_normal_forms(emitter, condition);
    size_t depth = emitter->path.depth;
    if (path_fork(emitter, 2) == 1)
        return false;
    require_in_scope(emitter, condition);
    path_cut(emitter, depth);
    return true;
}

bool decide(Emitter *emitter, const Ir *condition)
{
    bool was_strict = emitter->path.is_strict;
    emitter->path.is_strict = true;
    bool truth = holds(emitter, condition);
    emitter->path.is_strict = was_strict;
    return truth;
}

static void require_match(Emitter *emitter, const Ir *is)
{
    ValueId scrutinee = evaluate(emitter, ir_part(is, 0));
    if (kind_of(emitter, scrutinee) != VALUE_TERM && scrutinee != ROOT_VALUE)
        path_hand_over(emitter);
    Progress outer = emitter->path;
    emitter->path.is_quiet = true;
    emitter->path.is_strict = false;
    match_pattern(emitter, ir_part(is, 1), scrutinee);
    emitter->path.is_quiet = outer.is_quiet;
    emitter->path.is_strict = outer.is_strict;
}

static void require_truth(Emitter *emitter, const Ir *condition, bool wanted)
{
    if (ir_is_comparison(condition)) {
        require_comparison(emitter, condition, wanted);
    } else if (condition->kind == IR_NOT) {
        require_truth(emitter, ir_part(condition, 0), !wanted);
    } else if (condition->kind == IR_AND || condition->kind == IR_OR || condition->kind == IR_IS) {
        if (decide(emitter, condition) != wanted)
            path_fail(emitter);
    } else {
        ValueId truth = to_scalar(emitter, evaluate(emitter, condition));
        require_test(emitter, (Operation){IS_TRUE, .is_negated = !wanted}, truth, truth);
    }
}

void require(Emitter *emitter, const Ir *condition)
{
    if (!path_goes_on(emitter))
        return;
    if (condition->kind == IR_AND) {
        require(emitter, ir_part(condition, 0));
        require(emitter, ir_part(condition, 1));
    } else if (condition->kind == IR_OR) {
        if (!holds(emitter, ir_part(condition, 0)))
            require_in_scope(emitter, ir_part(condition, 1));
    } else if (condition->kind == IR_IS) {
        require_match(emitter, condition);
    } else {
        require_truth(emitter, condition, true);
    }
}

void require_clauses(Emitter *emitter, IrList clauses)
{
    ir_each (clause, clauses) {
        if (clause->kind != IR_LET) {
            require(emitter, clause);
            continue;
        }
        ValueId value = evaluate(emitter, ir_part(clause, 0));
        emitter->path.variables[clause->variable->number] = value;
    }
}
