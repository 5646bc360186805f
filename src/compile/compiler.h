/* What the files of the compiler share. */
#ifndef COMPILE_COMPILER_H
#define COMPILE_COMPILER_H

#include "compile/notes.h"

typedef struct Binding {
    Str name;
    Reg reg;
    uint32_t depth; /* below the root of its pattern */
    bool is_input;  /* it stands for an operand, not for an attribute */
    bool is_tagged; /* bound by `@` or `const` */
    Reg context;    /* as in its Site */
    size_t read_at; /* the length of the code when it was last looked up */
} Binding;

/* A pure instruction that has run on every path to here, so an identical one can use its result. */
typedef struct Numbered {
    uint32_t at;
    Reg normal;      /* its normal form, if that has been computed too */
    uint32_t digest; /* of its words, with the opcode in the lowest byte */
} Numbered;

/* The check that a matched node has nothing that its pattern leaves out. It waits until the rest of the pattern has
 * matched, so that only a true near miss counts as refused. */
typedef struct Deferred {
    const Expr *term;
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
    Diags *diags;
    StrMap keys, builtins;     /* to their constants, counted from 1 */
    unsigned function_reads;   /* what any function may read */
    bool functions_are_impure; /* one of them may build an impure node, so equal calls are not merged */

    /* Of the routine that is being compiled */
    const Module *module;
    Routine *routine;
    Reg self;
    uint32_t note; /* the innermost that is open */
    Vec(Binding) scope;
    size_t scope_start;   /* a named pattern sees only its own variables */
    Vec(Binding) repeats; /* each variable that a pattern met again */
    Vec(Numbered) numbered;
    StackIndex scope_index, numbered_index;
    Vec(Deferred) deferred;
    Vec(const Def *) expanding;
    unsigned branches; /* how many `if` expressions and comprehensions are open */
    bool wrapping, in_result;
    bool is_positional; /* this pattern stands below a marker, so operands match only as written */
    bool quiet;         /* this pattern is not the rule's own, so the engine's objections are no refusals */
} Compiler;

/* Where a pattern stands. */
typedef struct Site {
    Reg value;
    Reg context; /* for I_LITERAL */
    uint32_t depth;
    bool is_input;
} Site;

/* What conditional code must not leave behind. */
typedef struct ScopeMark {
    size_t variables, numbered;
} ScopeMark;

/* emit.c */

Reg emit_registers(Compiler *compiler, uint32_t count);
uint32_t emit_constant(Compiler *compiler, Val value);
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
Reg emit_load(Compiler *compiler, Val value);
/* Makes word `word` of the instruction at `at` lead to the next instruction. */
void emit_land(Compiler *compiler, uint32_t at, uint32_t word);
Numbered *emit_find_numbered(Compiler *compiler, Reg reg);

static inline uint32_t emit_item(Reg reg, bool spliced)
{
    return reg << 1 | spliced;
}

ScopeMark scope_mark(const Compiler *compiler);
void scope_restore(Compiler *compiler, ScopeMark mark);
Binding *scope_find(Compiler *compiler, Str name, size_t start);
void scope_bind(Compiler *compiler, Binding binding);

/* Reports an error with its help, and returns a register so that compiling can go on. */
Reg compile_error(Compiler *compiler, Span span, const char *message, const char *help);

/* notes.c */

void notes_open(Compiler *compiler, NoteKind kind, const Expr *expr, Reg subject);
void notes_close(Compiler *compiler, Reg value);

/* In annotated code, these two bracket what is emitted for a piece of the source. `value` is an expression's. */
static inline void note_begin(Compiler *compiler, NoteKind kind, const Expr *expr, Reg subject)
{
    if (UNLIKELY(compiler->compiled->notes))
        notes_open(compiler, kind, expr, subject);
}

static inline void note_end(Compiler *compiler, Reg value)
{
    if (UNLIKELY(compiler->compiled->notes))
        notes_close(compiler, value);
}

/* pattern.c */

void compile_pattern(Compiler *compiler, const Expr *pattern, Site site);
/* A whole pattern, and then the checks that it deferred. */
void compile_closed_pattern(Compiler *compiler, const Expr *pattern, Site site);
void compile_variable(Compiler *compiler, const Expr *name, Site site, bool is_tagged);
void compile_optional(Compiler *compiler, const Expr *pattern, Site site);

/* sequence.c */

/* Matches the items of a list, in a register, against the positional patterns among `patterns`. Where they may come in
 * any order, `reader` is NO_REG, or a node whose operator decides that when the rule is tried. */
void compile_sequence(Compiler *compiler, const Expr *patterns, Site list, bool any_order, Reg reader);
/* The roots of a rule; returns the list of them. */
Reg compile_roots(Compiler *compiler, const Expr *roots);

/* expression.c */

Reg compile_expression(Compiler *compiler, const Expr *expr);
Reg compile_list(Compiler *compiler, const Expr *items, Reg (*compile_item)(Compiler *, const Expr *));
void compile_clauses(Compiler *compiler, const Expr *clauses);

/* term.c */

bool compile_may_be_impure(const Program *program, OpId op);
/* An expression that stands where a graph value is wanted. */
Reg compile_term(Compiler *compiler, const Expr *expr);
Reg compile_call(Compiler *compiler, const Expr *call);
/* NULL after an error. `kind` is DECL_FN or DECL_PATTERN. */
const Def *compile_find_callable(Compiler *compiler, const Expr *call, DeclKind kind);

#endif
