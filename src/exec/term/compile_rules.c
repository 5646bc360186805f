/* The rules at a leaf of the decision tree, as code for the term machine. */
#include "exec/term/emitter.h"
#include "graph/operand.h"

static void land(Emitter *emitter, IdVec *words, size_t first)
{
    while (words->count > first)
        emitter->program->code.items[vec_pop(words)] = here(emitter);
}

/* The last word leads to wherever the present failures do. */
static void fail_from(Emitter *emitter, uint32_t word)
{
    vec_push(emitter->program->heap, &emitter->failures, word);
}

/* Goes on only if the two terms are equal or, with `wanted` false, only if they differ. */
static void require_same(Emitter *emitter, Reg a, Reg b, bool as_numbers, bool wanted)
{
    uint32_t next = here(emitter) + 6;
    EMIT(emitter, T_IF_SAME, a, b, as_numbers, next, next);
    fail_from(emitter, next - 2 + wanted);
}

static Known require_symbol(Emitter *emitter, Reg term, Symbol symbol)
{
    Known known = known_of(emitter, term);
    if (known.has_symbol && known.symbol == symbol)
        return known;
    EMIT(emitter, T_CHECK, term, next_free(emitter), symbol, 0);
    fail_from(emitter, here(emitter) - 1);
    return unpacked(emitter, symbol);
}

Symbol term_constant_symbol(const TermProgram *program, const Tensor *tensor)
{
    int64_t number;
    if (!tree_constant_key(tensor, &number))
        return SYMBOL_CONST;
    return term_integer_symbol(program, number);
}

static Reg build_literal(Emitter *emitter, Val value)
{
    TermProgram *program = emitter->program;
    NodeId constant = operand_to_node(program->graph, value, DTYPE_UNKNOWN);
    vec_push(program->heap, &program->literals, constant);
    Reg result = take_register(emitter);
    EMIT(emitter, T_LEAF, result, term_constant_symbol(program, graph_constant(program->graph, constant)), constant);
    return result;
}

/* Matches a pattern, or tests whether a result would be this very term. */
static void match(Emitter *emitter, const Ir *pattern, Reg term)
{
    TermProgram *program = emitter->program;
    switch (pattern->kind) {
    case PATTERN_ANY: break;
    case PATTERN_BIND: emitter->variables.items[pattern->variable->number] = term; break;
    case PATTERN_SAME:
    case IR_VARIABLE: {
        Reg earlier = emitter->variables.items[pattern->variable->number];
        if (earlier != term)
            require_same(emitter, earlier, term, false, true);
        break;
    }
    case PATTERN_LITERAL: require_symbol(emitter, term, term_integer_symbol(program, pattern->value.integer)); break;
    case IR_LITERAL: require_same(emitter, build_literal(emitter, pattern->value), term, false, true); break;
    default: {
        assert(pattern->kind == PATTERN_NODE || pattern->kind == IR_BUILD);
        Known known = require_symbol(emitter, term, program->symbol_of[pattern->op]);
        for (uint32_t i = 0; i < pattern->parts.count; i++)
            match(emitter, ir_part(pattern, i), operand_of(emitter, term, known, i));
    }
    }
}

static void match_rule(Emitter *emitter, const RuleIR *rule)
{
    while (emitter->variables.count < rule->variable_count)
        vec_push(emitter->program->heap, &emitter->variables, NO_REG);
    match(emitter, rule->pattern, NO_REG);
}

static void emit_entry(Emitter *emitter, Symbol symbol)
{
    vec_push(emitter->program->heap, &emitter->calls, here(emitter));
    EMIT(emitter, symbol);
}

static Reg build(Emitter *emitter, const Ir *term);

/* Builds the operands, and pushes their registers on `arguments`. */
static size_t build_operands(Emitter *emitter, const Ir *term)
{
    size_t first = emitter->arguments.count;
    ir_each (input, term->parts) {
        Reg operand = build(emitter, input);
        vec_push(emitter->program->heap, &emitter->arguments, operand);
    }
    return first;
}

/* A result shares only what its own rule has computed, as it does on the worklist. */
static Reg find_computed(const Emitter *emitter, Symbol symbol, size_t first)
{
    size_t count = emitter->arguments.count - first;
    vec_each (computed, &emitter->computed) {
        if (computed->symbol != symbol || (emitter->in_result && computed->member != emitter->member))
            continue;
        if (!count || memcmp(emitter->operands.items + computed->operands, emitter->arguments.items + first,
                             count * sizeof(Reg)) == 0) {
            computed->member = emitter->member;
            return computed->result;
        }
    }
    return NO_REG;
}

static void emit_arguments(Emitter *emitter, size_t first)
{
    for (size_t i = first; i < emitter->arguments.count; i++)
        EMIT(emitter, emitter->arguments.items[i]);
    emitter->program->frame =
        MAX(emitter->program->frame, next_free(emitter) + (uint32_t)(emitter->arguments.count - first));
}

static Reg emit_make(Emitter *emitter, Symbol symbol, size_t first)
{
    Reg result = take_register(emitter);
    EMIT(emitter, T_MAKE0 + MIN(info_of(emitter, symbol)->arity, T_MAKE - T_MAKE0), result, symbol);
    emit_arguments(emitter, first);
    return result;
}

static Reg emit_call(Emitter *emitter, Symbol symbol, size_t first)
{
    uint32_t arity = info_of(emitter, symbol)->arity;
    bool is_short = arity >= 1 && arity <= 3;
    EMIT(emitter, is_short ? T_CALL1 + arity - 1 : T_CALL);
    emit_entry(emitter, symbol);
    if (!is_short)
        EMIT(emitter, arity);
    emit_arguments(emitter, first);
    EMIT(emitter, next_free(emitter));
    return take_register(emitter);
}

/* Its operands are on `arguments`, and are taken off. */
static Reg apply(Emitter *emitter, Symbol symbol, size_t first)
{
    Heap *heap = emitter->program->heap;
    Reg result = find_computed(emitter, symbol, first);
    if (result == NO_REG) {
        if (info_of(emitter, symbol)->entry == NO_ENTRY)
            result = emit_make(emitter, symbol, first);
        else
            result = emit_call(emitter, symbol, first);
        vec_push(heap, &emitter->computed, (Computed){symbol, emitter->operands.count, result, emitter->member});
        for (size_t i = first; i < emitter->arguments.count; i++)
            vec_push(heap, &emitter->operands, emitter->arguments.items[i]);
    }
    emitter->arguments.count = first;
    return result;
}

/* Equal literals of one rule share a leaf, so that terms with them are seen to be the same. */
static Reg share_literal(Emitter *emitter, Val value)
{
    Heap *heap = emitter->program->heap;
    size_t index = 0;
    while (index < emitter->literal_values.count && (emitter->literal_values.items[index].kind != value.kind ||
                                                     !val_same(emitter->literal_values.items[index], value)))
        index++;
    if (index == emitter->literal_values.count)
        vec_push(heap, &emitter->literal_values, value);
    Symbol tag = ~(Symbol)index;
    Reg result = find_computed(emitter, tag, emitter->arguments.count);
    if (result == NO_REG) {
        result = build_literal(emitter, value);
        vec_push(heap, &emitter->computed, (Computed){tag, 0, result, emitter->member});
    }
    return result;
}

static Reg build(Emitter *emitter, const Ir *term)
{
    if (term->kind == IR_VARIABLE)
        return emitter->variables.items[term->variable->number];
    if (term->kind == IR_LITERAL)
        return share_literal(emitter, term->value);
    return apply(emitter, emitter->program->symbol_of[term->op], build_operands(emitter, term));
}

static Reg build_side(Emitter *emitter, const Ir *side, uint32_t member)
{
    uint32_t start = here(emitter);
    EMIT(emitter, T_ENTER_CONDITION, member);
    Reg result = build(emitter, side->kind == IR_NORMAL ? ir_part(side, 0) : side);
    if (here(emitter) == start + 2)
        emitter->program->code.count = start;
    else
        EMIT(emitter, T_LEAVE_CONDITION);
    return result;
}

/* `*shared` is set to what is known at the rule's first way to fail, unless there was one before. */
static void test_condition(Emitter *emitter, const Ir *condition, uint32_t member, Checkpoint *shared)
{
    const Ir *left = ir_part(condition, 0), *right = ir_part(condition, 1);
    if (condition->kind == IR_AND) {
        test_condition(emitter, left, member, shared);
        test_condition(emitter, right, member, shared);
        return;
    }
    if (left->kind == IR_OPERATOR) {
        left = right;
        right = ir_part(condition, 0);
    }
    bool is_bare = right->kind == IR_OPERATOR;
    Reg first = build_side(emitter, left, member), second = is_bare ? NO_REG : build_side(emitter, right, member);
    if (!emitter->failures.count)
        *shared = checkpoint(emitter);
    if (!is_bare) {
        require_same(emitter, first, second, true, condition->binary == BINARY_EQUAL);
        return;
    }
    EMIT(emitter, T_CHECK, first, next_free(emitter), emitter->program->symbol_of[right->op], here(emitter) + 7);
    if (condition->binary == BINARY_UNEQUAL)
        EMIT(emitter, T_JUMP, 0);
    fail_from(emitter, here(emitter) - 1);
}

/* A rewrite counts only if the term differs. */
static void refuse_same(Emitter *emitter, const Ir *result)
{
    Checkpoint before = checkpoint(emitter);
    size_t first = emitter->failures.count;
    match(emitter, result, NO_REG);
    EMIT(emitter, T_JUMP, 0);
    land(emitter, &emitter->failures, first);
    fail_from(emitter, here(emitter) - 1);
    go_back(emitter, before);
}

/* Takes back the T_FIRE at `start` if nothing has followed it, so that the next instruction can do its job too. */
static bool fuse_firing(Emitter *emitter, uint32_t start)
{
    if (here(emitter) != start + 2)
        return false;
    emitter->program->code.count = start;
    return true;
}

/* Its operands are on `arguments`, and are taken off. `member` is the rule that it counts as fired, or NO_MEMBER. */
static void emit_tail_call(Emitter *emitter, Symbol symbol, size_t first, uint32_t member)
{
    uint32_t arity = info_of(emitter, symbol)->arity;
    bool is_short = arity >= 1 && arity <= 3;
    EMIT(emitter, is_short ? T_TAIL1 + arity - 1 : T_TAIL, member);
    emit_entry(emitter, symbol);
    if (!is_short)
        EMIT(emitter, next_free(emitter), arity);
    emit_arguments(emitter, first);
    emitter->arguments.count = first;
}

/* A result that is one call, as most are in a loop, fires and jumps in one instruction. */
static void emit_result(Emitter *emitter, const Ir *result, uint32_t member)
{
    uint32_t start = here(emitter);
    EMIT(emitter, T_FIRE, member);
    Reg value;
    if (result->kind == IR_BUILD) {
        Symbol symbol = emitter->program->symbol_of[result->op];
        size_t first = build_operands(emitter, result);
        if (info_of(emitter, symbol)->entry != NO_ENTRY && find_computed(emitter, symbol, first) == NO_REG) {
            emit_tail_call(emitter, symbol, first, fuse_firing(emitter, start) ? member : NO_MEMBER);
            return;
        }
        value = apply(emitter, symbol, first);
    } else {
        value = build(emitter, result);
    }
    if (fuse_firing(emitter, start))
        EMIT(emitter, T_FIRE_RETURN, member, value);
    else
        EMIT(emitter, T_RETURN, value);
}

static void count_losers(Emitter *emitter, const TreeNode *leaf)
{
    const TermProgram *program = emitter->program;
    Checkpoint before = checkpoint(emitter);
    EMIT(emitter, T_OPEN_RACE);
    for (uint32_t i = 0; i < leaf->count; i++) {
        uint32_t member = emitter->tree->members.items[leaf->first + i];
        if (!program->enabled[member])
            continue;
        match_rule(emitter, term_rule(program, member));
        EMIT(emitter, T_MATCHES, member);
        land(emitter, &emitter->failures, 0);
        go_back(emitter, before);
    }
}

/* What one rule's first condition has computed before it could fail is there for the next, which often asks the same
 * question for the opposite answer. */
void term_compile_leaf(Emitter *emitter, const TreeNode *leaf)
{
    TermProgram *program = emitter->program;
    if (program->lost && leaf->count > 1)
        count_losers(emitter, leaf);
    for (uint32_t i = 0; i < leaf->count; i++) {
        uint32_t member = emitter->tree->members.items[leaf->first + i];
        if (!program->enabled[member])
            continue;
        const RuleIR *rule = term_rule(program, member);
        const Ir *result = rule->results.items;
        Checkpoint shared = checkpoint(emitter);
        emitter->member = member;
        emitter->in_result = false;
        match_rule(emitter, rule);
        ir_each (clause, rule->clauses)
            test_condition(emitter, clause, member, &shared);
        if (result->kind == IR_BUILD && term_may_equal(rule->pattern, result))
            refuse_same(emitter, result);
        emitter->in_result = true;
        emit_result(emitter, result, member);
        if (!emitter->failures.count)
            return;
        land(emitter, &emitter->failures, 0);
        go_back(emitter, shared);
    }
    for (Reg operand = 0; operand < info_of(emitter, emitter->root)->arity; operand++)
        vec_push(program->heap, &emitter->arguments, operand);
    Reg term = emit_make(emitter, emitter->root, 0);
    emitter->arguments.count = 0;
    EMIT(emitter, T_RETURN, term);
}
