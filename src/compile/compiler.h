/* What the files of the compiler share. It reads the rule IR, which has no errors, so it reports none. Patterns and
 * expressions hold each other, so `compile_pattern` and `compile_expression` recurse. */
#ifndef COMPILE_COMPILER_H
#define COMPILE_COMPILER_H

#include "compile/notes.h"

/* The register of a routine that has a `self`. */
enum { SELF = 0 };

/* What a pattern is to match. */
typedef struct MatchInput {
    Reg value;
    Reg context; /* for I_LITERAL */
} MatchInput;

/* Where a variable is kept. */
typedef struct Slot {
    MatchInput matched;
    size_t bound_at, read_at; /* the length of the code when it was last bound, and last read */
} Slot;

/* A pure instruction that has run on every path to here, so an identical one can use its result. */
typedef struct Numbered {
    uint32_t at;
    Reg normal;      /* its normal form, if that has been computed too */
    uint32_t digest; /* of its words, with the opcode in the lowest byte */
} Numbered;

/* The check that a matched node has nothing that its pattern leaves out. It waits until the rest of the pattern has
 * matched, so that only a true near miss counts as refused. */
typedef struct Deferred {
    const Ir *pattern;
    Reg node;
} Deferred;

typedef struct IndexEntry {
    uint32_t hash;
    uint32_t previous; /* the place of the last item before this with the same hash, counted from 1 */
} IndexEntry;

/* Finds the items of a long stack by their hashes. The stack may be cut short without telling the index. */
typedef struct StackIndex {
    Vec(IndexEntry) entries; /* for all items but the first few, which are quicker to search */
    IntMap newest;           /* from a hash to a place, counted from 1 */
} StackIndex;

typedef struct Compiler {
    const Program *program;
    Compiled *compiled;
    Heap *heap;
    StrMap keys;               /* to their constants, counted from 1 */
    IntMap builtins;           /* the same, from their addresses */
    IntMap shared;             /* and from the digests of values */
    bool functions_are_impure; /* one of them may build an impure node, so equal calls are not merged */

    /* Of the routine that is being compiled */
    Routine *routine;
    uint32_t note;   /* the innermost that is open */
    Vec(Slot) slots; /* for each variable */
    IdVec repeats;   /* the register of each variable that a pattern met again */
    IdVec words;     /* a stack, of instructions whose operands are being compiled */
    Vec(Numbered) numbered;
    StackIndex numbered_index;
    Vec(Deferred) deferred;
    bool wrapping, has_read_self;
    bool reuses_normal_forms; /* these are the results of a rule that may have computed some */
    bool quiet;               /* this pattern is not the rule's own, so the engine's objections are no refusals */
} Compiler;

/* emit.c */

Reg emit_registers(Compiler *compiler, uint32_t count);
uint32_t emit_constant(Compiler *compiler, Val value);
/* Equal values mostly get the same one, so that instructions which name them are seen to be identical. */
uint32_t emit_shared_constant(Compiler *compiler, Val value);
uint32_t emit_key(Compiler *compiler, Str name);
uint32_t emit_builtin(Compiler *compiler, const Builtin *builtin);
/* Each returns where the instruction starts. */
uint32_t emit_words(Compiler *compiler, Opcode opcode, const uint32_t *words, size_t count);
#define EMIT(compiler, opcode, ...) \
    emit_words(compiler, opcode, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
/* An instruction that writes a new register: the words are those after d. */
Reg emit_value(Compiler *compiler, Opcode opcode, const uint32_t *words, size_t count, bool is_pure);
#define EMIT_PURE(compiler, opcode, ...) \
    emit_value(compiler, opcode, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), true)
/* Adds a word to `words`, and returns its place. `emit_pushed` is `emit_value` for those from `start` on, and takes
 * them off. */
size_t emit_push(Compiler *compiler, uint32_t word);
Reg emit_pushed(Compiler *compiler, Opcode opcode, size_t start, bool is_pure);
Reg emit_load(Compiler *compiler, Val value);
/* Makes word `word` of the instruction at `at` lead to the next instruction. */
void emit_land(Compiler *compiler, uint32_t at, uint32_t word);
Numbered *emit_find_numbered(Compiler *compiler, Reg reg);
/* After conditional code: only the first `count` of `numbered` have run on every path. */
void emit_forget(Compiler *compiler, size_t count);

static inline uint32_t emit_item(Reg reg, bool spliced)
{
    return reg << 1 | spliced;
}

static inline Slot *emit_slot(Compiler *compiler, const IrVariable *variable)
{
    assert(variable->number < compiler->slots.count);
    return &compiler->slots.items[variable->number];
}

void emit_bind(Compiler *compiler, const IrVariable *variable, MatchInput matched);
Reg emit_read(Compiler *compiler, const IrVariable *variable);
/* A constant that lists the registers of the variables which were bound before the instruction at `at`, and have been
 * read since; and perhaps SELF. */
uint32_t emit_dependencies(Compiler *compiler, uint32_t at, bool with_self);

/* notes.c */

void notes_open(Compiler *compiler, NoteKind kind, const Ir *ir, Reg reg);
void notes_close(Compiler *compiler, Reg value);

/* In annotated code, these two bracket what is emitted for a piece of the source. `value` is an expression's. */
static inline void note_begin(Compiler *compiler, NoteKind kind, const Ir *ir, Reg reg)
{
    if (UNLIKELY(compiler->compiled->notes))
        notes_open(compiler, kind, ir, reg);
}

static inline void note_end(Compiler *compiler, Reg value)
{
    if (UNLIKELY(compiler->compiled->notes))
        notes_close(compiler, value);
}

/* pattern.c */

void compile_pattern(Compiler *compiler, const Ir *pattern, MatchInput matched);
/* A whole pattern, and then the checks that it deferred. */
void compile_closed_pattern(Compiler *compiler, const Ir *pattern, MatchInput matched);
void compile_variable(Compiler *compiler, const Ir *pattern, MatchInput matched);

/* sequence.c */

/* Matches the items of a list, in a register, against patterns. Where they may come in any order, `reader` is NO_REG,
 * or a node whose operator decides that when the rule is tried. */
void compile_sequence(Compiler *compiler, IrList patterns, MatchInput list, bool any_order, Reg reader);
/* Returns the list of them. */
Reg compile_roots(Compiler *compiler, const RuleIR *rule);

/* expression.c */

Reg compile_expression(Compiler *compiler, const Ir *ir);
Reg compile_list(Compiler *compiler, IrList items, Reg (*compile_item)(Compiler *, const Ir *));
void compile_clauses(Compiler *compiler, IrList clauses);

/* term.c */

/* An expression that stands where a graph value is wanted. */
Reg compile_term(Compiler *compiler, const Ir *ir);
Reg compile_call(Compiler *compiler, const Ir *call);

#endif
