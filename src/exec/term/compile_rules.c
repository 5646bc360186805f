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

static Reg find_variable(const Emitter *emitter, Str name)
{
    vec_each (variable, &emitter->variables)
        if (str_equal(variable->name, name))
            return variable->reg;
    return NO_REG;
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
    Known known = term == NO_REG ? (Known){emitter->root, true, 0} : emitter->regs.items[term];
    if (known.has_symbol && known.symbol == symbol)
        return known;
    EMIT(emitter, T_CHECK, term, next_free(emitter), symbol, 0);
    fail_from(emitter, here(emitter) - 1);
    return unpacked(emitter, symbol);
}

Symbol term_constant_symbol(const TermProgram *program, const Tensor *tensor)
{
    int64_t number;
    return tree_constant_key(tensor, &number) && number != INT64_MAX ? term_integer_symbol(program, number)
                                                                     : SYMBOL_CONST;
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

/* Matches a pattern or, as `is_result`, tests whether a result would be this very term. */
static void match(Emitter *emitter, const Expr *pattern, Reg term, bool is_result)
{
    TermProgram *program = emitter->program;
    if (pattern->kind == EXPR_NAME) {
        Reg earlier = find_variable(emitter, pattern->name);
        if (earlier != NO_REG && earlier != term)
            require_same(emitter, earlier, term, false, true);
        else if (earlier == NO_REG && !str_is(pattern->name, "_"))
            vec_push(program->heap, &emitter->variables, (Variable){pattern->name, term});
    } else if (pattern->kind == EXPR_LITERAL && is_result) {
        require_same(emitter, build_literal(emitter, pattern->value), term, false, true);
    } else if (pattern->kind == EXPR_LITERAL) {
        require_symbol(emitter, term, term_integer_symbol(program, pattern->value.integer));
    } else {
        Known known = require_symbol(emitter, term, program->symbol_of[pattern->op]);
        uint32_t index = 0;
        expr_each (input, pattern->first)
            match(emitter, input, operand_of(emitter, term, known, index++), is_result);
    }
}

static void emit_entry(Emitter *emitter, Symbol symbol)
{
    vec_push(emitter->program->heap, &emitter->calls, here(emitter));
    EMIT(emitter, symbol);
}

static Reg build(Emitter *emitter, const Expr *term);

/* Builds the operands, and pushes their registers on `arguments`. */
static size_t build_operands(Emitter *emitter, const Expr *term)
{
    size_t first = emitter->arguments.count;
    expr_each (input, term->first) {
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
        result = (info_of(emitter, symbol)->entry == NO_ENTRY ? emit_make : emit_call)(emitter, symbol, first);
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

static Reg build(Emitter *emitter, const Expr *term)
{
    if (term->kind == EXPR_NAME)
        return find_variable(emitter, term->name);
    if (term->kind == EXPR_LITERAL)
        return share_literal(emitter, term->value);
    return apply(emitter, emitter->program->symbol_of[term->op], build_operands(emitter, term));
}

static Reg build_side(Emitter *emitter, const Expr *side, uint32_t member)
{
    uint32_t start = here(emitter);
    EMIT(emitter, T_ENTER_CONDITION, member);
    Reg result = build(emitter, side->kind == EXPR_CALL ? side->first : side);
    if (here(emitter) == start + 2)
        emitter->program->code.count = start;
    else
        EMIT(emitter, T_LEAVE_CONDITION);
    return result;
}

/* `*shared` is set to what is known at the rule's first way to fail, unless there was one before. */
static void test_condition(Emitter *emitter, const Expr *condition, uint32_t member, Checkpoint *shared)
{
    const Expr *left = condition->first, *right = left->next;
    if (condition->kind == EXPR_AND) {
        test_condition(emitter, left, member, shared);
        test_condition(emitter, right, member, shared);
        return;
    }
    const Expr *bare = left->kind == EXPR_OPERATOR ? left : right->kind == EXPR_OPERATOR ? right : NULL;
    Reg first = build_side(emitter, bare == left ? right : left, member),
        second = bare ? NO_REG : build_side(emitter, right, member);
    if (!emitter->failures.count)
        *shared = checkpoint(emitter);
    if (!bare) {
        require_same(emitter, first, second, true, condition->binary == BINARY_EQUAL);
        return;
    }
    EMIT(emitter, T_CHECK, first, next_free(emitter), emitter->program->symbol_of[bare->op], here(emitter) + 7);
    if (condition->binary == BINARY_UNEQUAL)
        EMIT(emitter, T_JUMP, 0);
    fail_from(emitter, here(emitter) - 1);
}

/* A rewrite counts only if the term differs. */
static void refuse_same(Emitter *emitter, const Expr *result)
{
    Checkpoint before = checkpoint(emitter);
    size_t first = emitter->failures.count;
    match(emitter, result, NO_REG, true);
    EMIT(emitter, T_JUMP, 0);
    land(emitter, &emitter->failures, first);
    fail_from(emitter, here(emitter) - 1);
    go_back(emitter, before);
}

/* A result that is one call, as most are in a loop, fires and jumps in one instruction. */
static void emit_result(Emitter *emitter, const Expr *result, uint32_t member)
{
    uint32_t start = here(emitter);
    EMIT(emitter, T_FIRE, member);
    Symbol symbol = term_is_node(result) ? emitter->program->symbol_of[result->op] : SYMBOL_INPUT;
    size_t first = build_operands(emitter, result);
    bool is_tail = info_of(emitter, symbol)->entry != NO_ENTRY && find_computed(emitter, symbol, first) == NO_REG;
    Reg value = is_tail ? NO_REG : term_is_node(result) ? apply(emitter, symbol, first) : build(emitter, result);
    bool is_fused = here(emitter) == start + 2;
    if (is_fused)
        emitter->program->code.count = start;
    if (!is_tail && is_fused) {
        EMIT(emitter, T_FIRE_RETURN, member, value);
    } else if (!is_tail) {
        EMIT(emitter, T_RETURN, value);
    } else {
        uint32_t arity = result->count;
        bool is_short = arity >= 1 && arity <= 3;
        EMIT(emitter, is_short ? T_TAIL1 + arity - 1 : T_TAIL, is_fused ? member : NO_MEMBER);
        emit_entry(emitter, symbol);
        if (!is_short)
            EMIT(emitter, next_free(emitter), arity);
        emit_arguments(emitter, first);
        emitter->arguments.count = first;
    }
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
        emitter->variables.count = 0;
        match(emitter, program->pass->members.items[member].rule->def.decl->left, NO_REG, false);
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
        const Decl *rule = program->pass->members.items[member].rule->def.decl;
        Checkpoint shared = checkpoint(emitter);
        emitter->variables.count = 0;
        emitter->member = member;
        emitter->in_result = false;
        match(emitter, rule->left, NO_REG, false);
        expr_each (clause, rule->clauses)
            test_condition(emitter, clause, member, &shared);
        if (term_is_node(rule->right) && term_may_equal(rule->left, rule->right))
            refuse_same(emitter, rule->right);
        emitter->in_result = true;
        emit_result(emitter, rule->right, member);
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
