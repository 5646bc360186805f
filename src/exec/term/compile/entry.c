/* The code of a symbol: the tests of the pass's decision tree, with rules at the leaves. */
#include "exec/term/compile/emitter.h"

/* After a jump through a table, the processor must wait for the term before it can read the next instruction. After
 * a test it predicts, it need not. So up to MAX_CHECKS cases are tested one by one. */
enum { MAX_CHECKS = 4, MAX_TABLE_GAP = 32 };

static void compile_tree(Emitter *emitter, uint32_t index);

static const TreeCase *case_of(const Emitter *emitter, const TreeNode *node, uint32_t index)
{
    return &emitter->program->tree->cases.items[node->first + index];
}

/* One branch for each symbol of the case's operator. */
static void compile_case(Emitter *emitter, const TreeNode *node, const TreeCase *branch, Label *otherwise)
{
    const TermProgram *program = emitter->program;
    ValueId term = emitter->value_at[node->position];
    Checkpoint before = checkpoint(emitter);
    uint32_t count = 0;
    Label other_symbol = 0;
    for (Symbol symbol = program->first_symbol[branch->key]; symbol && count < MAX_TESTED_SYMBOLS;
         symbol = symbol_info(program, symbol)->next) {
        if (symbol_info(program, symbol)->is_foreign)
            continue;
        arrive(emitter, &other_symbol);
        emit_check(emitter, term, symbol, otherwise, &other_symbol);
        compile_tree(emitter, branch->next);
        go_back(emitter, before);
        count++;
    }
    if (!count)
        emit_check(emitter, term, (OpId)branch->key | (uint32_t)NO_SYMBOL_INDEX << SYMBOL_SHIFT, otherwise,
                   &other_symbol);
    arrive(emitter, &other_symbol);
    go_to(emitter, &emitter->irregular);
}

static bool has_inputs(const TermProgram *program, OpId op)
{
    return program->first_symbol[op] && symbol_info(program, program->first_symbol[op])->arity;
}

/* Operators with inputs come first, since they are what loops go round on. */
static void compile_checks(Emitter *emitter, const TreeNode *node)
{
    bool is_early[MAX_CHECKS];
    for (uint32_t i = 0; i < node->count; i++)
        is_early[i] = has_inputs(emitter->program, (OpId)case_of(emitter, node, i)->key);
    for (uint32_t turn = 0; turn < 2 * node->count; turn++) {
        if (is_early[turn % node->count] != (turn < node->count))
            continue;
        Label otherwise = 0;
        compile_case(emitter, node, case_of(emitter, node, turn % node->count), &otherwise);
        arrive(emitter, &otherwise);
    }
}

/* One table for the cases from `first` on whose operators lie close together. Returns the first that it leaves. */
static uint32_t compile_table(Emitter *emitter, const TreeNode *node, uint32_t first)
{
    uint32_t end = first + 1, low = (uint32_t)case_of(emitter, node, first)->key;
    while (end < node->count &&
           case_of(emitter, node, end)->key - case_of(emitter, node, end - 1)->key <= MAX_TABLE_GAP)
        end++;
    uint32_t count = (uint32_t)case_of(emitter, node, end - 1)->key - low + 1;
    Label otherwise = 0, *labels = heap_new(emitter->heap, Label, end - first);
    EMIT(emitter, T_SWITCH, value_of(emitter, emitter->value_at[node->position])->reg, low, count, 0);
    link_word(emitter, 1, &otherwise);
    for (uint32_t op = low, next = first; op < low + count; op++) {
        EMIT(emitter, 0);
        link_word(emitter, 1, case_of(emitter, node, next)->key == op ? &labels[next++ - first] : &otherwise);
    }
    end_block(emitter);
    for (uint32_t i = first; i < end; i++) {
        arrive(emitter, &labels[i - first]);
        compile_case(emitter, node, case_of(emitter, node, i), &otherwise);
    }
    heap_free(emitter->heap, labels);
    arrive(emitter, &otherwise);
    return end;
}

static void compile_lookup(Emitter *emitter, uint32_t index, ValueId constant)
{
    const TreeNode *node = &emitter->program->tree->nodes.items[index];
    Label otherwise = 0, *labels = heap_new(emitter->heap, Label, node->count);
    EMIT(emitter, T_LOOKUP, value_of(emitter, constant)->reg, index, 0);
    link_word(emitter, 1, &otherwise);
    for (uint32_t i = 0; i < node->count; i++) {
        EMIT(emitter, 0);
        link_word(emitter, 1, &labels[i]);
    }
    end_block(emitter);
    for (uint32_t i = 0; i < node->count; i++) {
        arrive(emitter, &labels[i]);
        compile_tree(emitter, case_of(emitter, node, i)->next);
    }
    heap_free(emitter->heap, labels);
    arrive(emitter, &otherwise);
}

/* The value at a position, whose parent has been tested; none if that has no such input. */
static ValueId locate(const Emitter *emitter, TreePosition position)
{
    ValueId parent = emitter->value_at[position.parent];
    if (position.index == TREE_VALUE)
        return parent;
    const Fact *known = find_fact(emitter, FACT_SYMBOL, parent, NULL);
    assert(known);
    return position.index < symbol_info(emitter->program, known->word)->arity ? known->object + position.index
                                                                              : NONE_VALUE;
}

static void compile_tree(Emitter *emitter, uint32_t index)
{
    const Tree *tree = emitter->program->tree;
    const TreeNode *node = &tree->nodes.items[index];
    Checkpoint before = checkpoint(emitter);
    if (is_code_full(emitter)) {
        go_to(emitter, &emitter->irregular);
    } else if (node->is_leaf) {
        Candidates members = {node->count ? tree->members.items + node->first : NULL, node->count};
        if (compile_rivals(emitter, (Rivals){members, (Errand)emitter->mode, NULL}))
            emit_unchanged(emitter);
        go_back(emitter, before);
    } else if (node->position == TREE_ROOT) {
        compile_tree(emitter, tree_branch(tree, node, symbol_op(emitter->root)));
    } else {
        TreePosition position = tree->positions.items[node->position];
        ValueId term = emitter->value_at[node->position] = locate(emitter, position);
        if (position.index == TREE_VALUE)
            compile_lookup(emitter, index, term);
        else if (term != NONE_VALUE && node->count <= MAX_CHECKS)
            compile_checks(emitter, node);
        else
            for (uint32_t next = 0; term != NONE_VALUE && next < node->count;)
                next = compile_table(emitter, node, next);
        compile_tree(emitter, node->otherwise);
    }
}

static void compile_entry(Emitter *emitter, Symbol symbol, Mode mode)
{
    assert(symbol_info(emitter->program, symbol)->has_rules && !emitter->arriving);
    emitter->root = symbol;
    emitter->mode = mode;
    emitter->start = symbol_info(emitter->program, symbol)->entry[mode] = here(emitter);
    emitter->falls_through = true;
    emitter->jump_end = 0;
    go_back(emitter, (Checkpoint){0});
    add_value(emitter, (Value){.kind = VALUE_LITERAL});
    emitter->value_at[TREE_ROOT] = add_value(emitter, (Value){.kind = VALUE_ROOT});
    add_fields(emitter, ROOT_VALUE, symbol);
    compile_tree(emitter, 0);
    if (!emitter->irregular)
        return;
    arrive(emitter, &emitter->irregular);
    emit_try(emitter, (Errand)mode, 0, UINT32_MAX);
    emit_unchanged(emitter);
}

static Emitter *start_emitter(TermProgram *program)
{
    Heap *heap = program->heap;
    Emitter *emitter = heap_new(heap, Emitter, 1);
    *emitter = (Emitter){program, heap, .value_at = heap_new(heap, ValueId, program->tree->positions.count)};
    EMIT(emitter, 1, T_HALT);
    return emitter;
}

uint32_t term_entry(TermProgram *program, Symbol symbol, Mode mode)
{
    if (symbol_info(program, symbol)->entry[mode])
        return symbol_info(program, symbol)->entry[mode];
    if (!program->emitter)
        program->emitter = start_emitter(program);
    Emitter *emitter = program->emitter;
    assert(!emitter->calls.count && !emitter->is_muted);
    compile_entry(emitter, symbol, mode);
    for (size_t i = 0; i < emitter->calls.count; i++) {
        PendingCall call = emitter->calls.items[i];
        if (!symbol_info(program, call.symbol)->entry[call.mode])
            compile_entry(emitter, call.symbol, call.mode);
        program->code.items[call.word] = symbol_info(program, call.symbol)->entry[call.mode] - call.word;
    }
    emitter->calls.count = 0;
    return symbol_info(program, symbol)->entry[mode];
}
