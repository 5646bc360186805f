/* The tests of a decision tree, as code for the term machine. */
#include "exec/term/emitter.h"

/* After a jump through a table, the processor must wait for the term before it can read the next instruction. After
 * a test it predicts, it need not. So up to this many cases are tested one by one. */
enum { MAX_CHECKS = 4 };

static void compile_tree(Emitter *emitter, uint32_t index);

/* The register of a position, whose parent has been tested. NO_REG if the parent's operator has no such operand. */
static Reg locate(Emitter *emitter, uint32_t position)
{
    TreePosition path = emitter->tree->positions.items[position];
    Reg parent = path.parent == TREE_ROOT ? NO_REG : emitter->reg_of[path.parent];
    Known known = known_of(emitter, parent);
    if (path.index == TREE_VALUE)
        return parent;
    if (path.index >= info_of(emitter, known.symbol)->arity)
        return NO_REG;
    return operand_of(emitter, parent, known, path.index);
}

/* The symbols that take one case of a test are `first_symbol`, then `next_symbol` of that, and so on until 0. */
static Symbol first_symbol(const Emitter *emitter, const TreeNode *node, int64_t key)
{
    if (emitter->tree->positions.items[node->position].index != TREE_VALUE)
        return key == OP_CONST ? SYMBOL_CONST : emitter->program->symbol_of[key];
    Symbol symbol = term_integer_symbol(emitter->program, key);
    return symbol == SYMBOL_CONST ? 0 : symbol;
}

static Symbol next_symbol(const Emitter *emitter, Symbol first, Symbol symbol)
{
    while (first == SYMBOL_CONST && ++symbol < emitter->program->symbols.count)
        if (info_of(emitter, symbol)->op == OP_CONST)
            return symbol;
    return 0;
}

/* What follows once a test has found the term to be of this case. */
static void compile_case(Emitter *emitter, const TreeNode *node, const TreeCase *branch, Reg term)
{
    Checkpoint before = checkpoint(emitter);
    Symbol symbol = first_symbol(emitter, node, branch->key);
    Known known = emitter->regs.items[term];
    if (symbol != SYMBOL_CONST) {
        Known found = unpacked(emitter, symbol); /* this may move `regs` */
        emitter->regs.items[term] = found;
    }
    emitter->reg_of[node->position] = term;
    compile_tree(emitter, branch->next);
    emitter->regs.items[term] = known;
    go_back(emitter, before);
}

static void compile_switch(Emitter *emitter, const TreeNode *node, Reg term)
{
    TermProgram *program = emitter->program;
    const TreeCase *cases = emitter->tree->cases.items + node->first;
    Symbol low = UINT32_MAX, high = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        Symbol first = first_symbol(emitter, node, cases[i].key);
        for (Symbol symbol = first; symbol; symbol = next_symbol(emitter, first, symbol)) {
            low = MIN(low, symbol);
            high = MAX(high, symbol);
        }
    }
    uint32_t count = low <= high ? high - low + 1 : 0, table = here(emitter) + 6;
    EMIT(emitter, T_SWITCH, term, next_free(emitter), low, count, 0);
    for (uint32_t i = 0; i < count; i++)
        EMIT(emitter, 0);
    for (uint32_t i = 0; i < node->count; i++) {
        Symbol first = first_symbol(emitter, node, cases[i].key);
        if (!first)
            continue; /* only disabled rules name it */
        for (Symbol symbol = first; symbol; symbol = next_symbol(emitter, first, symbol))
            program->code.items[table + symbol - low] = here(emitter);
        compile_case(emitter, node, &cases[i], term);
    }
    for (uint32_t word = table - 1; word < table + count; word++)
        if (!program->code.items[word])
            program->code.items[word] = here(emitter);
    compile_tree(emitter, node->otherwise);
}

static bool has_few_cases(const Emitter *emitter, const TreeNode *node)
{
    for (uint32_t i = 0; i < node->count; i++)
        if (first_symbol(emitter, node, emitter->tree->cases.items[node->first + i].key) == SYMBOL_CONST)
            return false;
    return node->count <= MAX_CHECKS;
}

/* Symbols with operands come first, since they are what loops go round on. */
static void compile_checks(Emitter *emitter, const TreeNode *node, Reg term)
{
    for (uint32_t turn = 0; turn < 2 * node->count; turn++) {
        const TreeCase *branch = &emitter->tree->cases.items[node->first + turn % node->count];
        Symbol symbol = first_symbol(emitter, node, branch->key);
        if (!symbol || (info_of(emitter, symbol)->arity > 0) != (turn < node->count))
            continue;
        EMIT(emitter, T_CHECK, term, next_free(emitter), symbol, 0);
        uint32_t otherwise = here(emitter) - 1;
        compile_case(emitter, node, branch, term);
        emitter->program->code.items[otherwise] = here(emitter);
    }
    compile_tree(emitter, node->otherwise);
}

static void compile_tree(Emitter *emitter, uint32_t index)
{
    const TreeNode *node = &emitter->tree->nodes.items[index];
    if (node->is_leaf) {
        term_compile_leaf(emitter, node);
        return;
    }
    Reg term = locate(emitter, node->position);
    if (term == NO_REG)
        compile_tree(emitter, node->otherwise);
    else if (has_few_cases(emitter, node))
        compile_checks(emitter, node, term);
    else
        compile_switch(emitter, node, term);
}

void term_compile(TermProgram *program, const Tree *tree)
{
    Emitter emitter = {program, tree, .reg_of = heap_new(program->heap, Reg, tree->positions.count)};
    const TreeNode *root = tree->nodes.items;
    take_register(&emitter); /* a result needs one */
    EMIT(&emitter, 0, T_HALT);
    for (size_t i = 0; i < program->pass->members.count; i++)
        if (program->enabled[i])
            program->symbols.items[program->symbol_of[term_rule(program, i)->pattern->op]].entry = 0;
    for (uint32_t i = 0; !root->is_leaf && i < root->count; i++) {
        const TreeCase *branch = &tree->cases.items[root->first + i];
        emitter.root = program->symbol_of[branch->key];
        if (info_of(&emitter, emitter.root)->entry == NO_ENTRY)
            continue;
        program->symbols.items[emitter.root].entry = here(&emitter);
        go_back(&emitter, (Checkpoint){0});
        while (next_free(&emitter) < info_of(&emitter, emitter.root)->arity)
            take_register(&emitter);
        compile_tree(&emitter, branch->next);
    }
    vec_each (word, &emitter.calls)
        program->code.items[*word] = info_of(&emitter, program->code.items[*word])->entry;
}
