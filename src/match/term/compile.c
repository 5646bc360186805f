/* A pass's decision tree and its rules, as code for the term machine. */
#include "graph/operand.h"
#include "match/term/machine.h"

/* After a jump through a table, the processor must wait for the term before it can read the next instruction. After
 * a test it predicts, it need not. So up to this many cases are tested one by one. */
enum { MOST_CHECKS = 4 };

/* A term that has been computed on the way here: its symbol and its operands, in `operands`. */
typedef struct Computed {
    Symbol symbol;
    size_t operands;
    Reg result;
    uint32_t member; /* the last rule that asked for it */
} Computed;

/* What is known of a register. */
typedef struct Known {
    Symbol symbol;
    bool has_symbol;
    Reg first_operand; /* of the two that were copied, or NO_REG */
} Known;

typedef struct Variable {
    Str name;
    Reg reg;
} Variable;

typedef struct Emitter {
    TermProgram *program;
    const Tree *tree;
    Symbol root;
    Reg *reg_of;     /* for each of the tree's positions */
    Vec(Known) regs; /* the count is the first free register */
    Vec(Variable) variables;
    Vec(Computed) computed;
    IdVec operands, arguments;
    IdVec failures;  /* words that lead to the next rule */
    IdVec calls;     /* words that hold a symbol in place of its entry */
    uint32_t member; /* the rule that is being compiled */
    bool in_result;
    Vec(Val) literal_values;
} Emitter;

/* How much of the emitter's knowledge holds on a path. */
typedef struct Checkpoint {
    size_t regs, computed;
} Checkpoint;

static uint32_t here(const Emitter *emitter)
{
    return (uint32_t)emitter->program->code.count;
}

static void emit(Emitter *emitter, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vec_push(emitter->program->heap, &emitter->program->code, words[i]);
}

#define EMIT(emitter, ...) \
    emit(emitter, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static const SymbolInfo *info_of(const Emitter *emitter, Symbol symbol)
{
    return &emitter->program->symbols.items[symbol];
}

static Reg next_free(const Emitter *emitter)
{
    return (Reg)emitter->regs.count;
}

static Reg take_register(Emitter *emitter)
{
    vec_push(emitter->program->heap, &emitter->regs, (Known){.first_operand = NO_REG});
    emitter->program->frame = MAX(emitter->program->frame, next_free(emitter));
    return next_free(emitter) - 1;
}

static Checkpoint checkpoint(const Emitter *emitter)
{
    return (Checkpoint){emitter->regs.count, emitter->computed.count};
}

static void go_back(Emitter *emitter, Checkpoint point)
{
    emitter->regs.count = point.regs;
    emitter->computed.count = point.computed;
}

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

/* After a test has copied a term's first two operands, those that exist become registers. */
static Known unpacked(Emitter *emitter, Symbol symbol)
{
    Known known = {symbol, true, next_free(emitter)};
    for (uint32_t i = 0; i < MIN(info_of(emitter, symbol)->arity, 2); i++)
        take_register(emitter);
    return known;
}

/* The root, which is never built, is NO_REG: its operands are the frame's first registers. */
static Reg operand_of(Emitter *emitter, Reg term, Known known, uint32_t index)
{
    if (term == NO_REG)
        return index;
    if (index < 2)
        return known.first_operand + index;
    Reg operand = take_register(emitter);
    EMIT(emitter, T_LOAD, operand, term, index);
    return operand;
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

/* Tries the rules in turn, and builds the term if none applies. What one rule's first condition has computed before
 * it could fail is there for the next, which often asks the same question for the opposite answer. */
static void compile_leaf(Emitter *emitter, const TreeNode *leaf)
{
    TermProgram *program = emitter->program;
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

static void compile_tree(Emitter *emitter, uint32_t index);

/* The register of a position, whose parent has been tested. NO_REG if the parent's operator has no such operand. */
static Reg locate(Emitter *emitter, uint32_t position)
{
    TreePosition path = emitter->tree->positions.items[position];
    Reg parent = path.parent == TREE_ROOT ? NO_REG : emitter->reg_of[path.parent];
    Known known = parent == NO_REG ? (Known){emitter->root, true, 0} : emitter->regs.items[parent];
    if (path.index == TREE_VALUE)
        return parent;
    return path.index < info_of(emitter, known.symbol)->arity ? operand_of(emitter, parent, known, path.index) : NO_REG;
}

/* The symbols that take one case of a test are `first_symbol`, then `next_symbol` of that, and so on until 0. */
static Symbol first_symbol(const Emitter *emitter, const TreeNode *node, int64_t key)
{
    if (emitter->tree->positions.items[node->position].index != TREE_VALUE)
        return key == OP_CONST ? SYMBOL_CONST : emitter->program->symbol_of[key];
    Symbol symbol = key == INT64_MAX ? SYMBOL_CONST : term_integer_symbol(emitter->program, key);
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
    Known known = emitter->regs.items[term], now = symbol == SYMBOL_CONST ? known : unpacked(emitter, symbol);
    emitter->regs.items[term] = now;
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
    return node->count <= MOST_CHECKS;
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
    Reg term = node->is_leaf ? NO_REG : locate(emitter, node->position);
    if (node->is_leaf)
        compile_leaf(emitter, node);
    else if (term == NO_REG)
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
            program->symbols.items[program->symbol_of[program->pass->members.items[i].rule->def.decl->left->op]].entry =
                0;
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
