/* What the two halves of the term machine's compiler share: the code so far, and what is known of each register. */
#ifndef EXEC_TERM_EMITTER_H
#define EXEC_TERM_EMITTER_H

#include "exec/term/machine.h"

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

typedef struct Emitter {
    TermProgram *program;
    const Tree *tree;
    Symbol root;
    Reg *reg_of;     /* for each of the tree's positions */
    Vec(Known) regs; /* the count is the first free register */
    IdVec variables; /* the register of each, by its number */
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

static inline uint32_t here(const Emitter *emitter)
{
    return (uint32_t)emitter->program->code.count;
}

static inline void emit(Emitter *emitter, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vec_push(emitter->program->heap, &emitter->program->code, words[i]);
}

#define EMIT(emitter, ...) \
    emit(emitter, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static inline const SymbolInfo *info_of(const Emitter *emitter, Symbol symbol)
{
    return &emitter->program->symbols.items[symbol];
}

static inline Reg next_free(const Emitter *emitter)
{
    return (Reg)emitter->regs.count;
}

static inline Reg take_register(Emitter *emitter)
{
    vec_push(emitter->program->heap, &emitter->regs, (Known){.first_operand = NO_REG});
    emitter->program->frame = MAX(emitter->program->frame, next_free(emitter));
    return next_free(emitter) - 1;
}

static inline Checkpoint checkpoint(const Emitter *emitter)
{
    return (Checkpoint){emitter->regs.count, emitter->computed.count};
}

static inline void go_back(Emitter *emitter, Checkpoint point)
{
    emitter->regs.count = point.regs;
    emitter->computed.count = point.computed;
}

/* After a test has copied a term's first two operands, those that exist become registers. */
static inline Known unpacked(Emitter *emitter, Symbol symbol)
{
    Known known = {symbol, true, next_free(emitter)};
    for (uint32_t i = 0; i < MIN(info_of(emitter, symbol)->arity, 2); i++)
        take_register(emitter);
    return known;
}

/* The root, which is never built, is NO_REG: its operands are the frame's first registers. */
static inline Known known_of(const Emitter *emitter, Reg term)
{
    if (term == NO_REG)
        return (Known){emitter->root, true, 0};
    assert(term < emitter->regs.count);
    return emitter->regs.items[term];
}

static inline Reg operand_of(Emitter *emitter, Reg term, Known known, uint32_t index)
{
    if (term == NO_REG)
        return index;
    if (index < 2)
        return known.first_operand + index;
    Reg operand = take_register(emitter);
    EMIT(emitter, T_LOAD, operand, term, index);
    return operand;
}

/* Tries the rules in turn, and builds the term if none applies. */
void term_compile_leaf(Emitter *emitter, const TreeNode *leaf);

#endif
