/* The term machine's compiler. It reads the rule IR for one symbol at a time, so it knows the root's operator, inputs
 * and attributes, and learns those of other nodes by tests. Runs, operators, lists and functions are resolved here, and
 * leave no trace in the code.
 *
 * A rule becomes a tree of *paths*, each of them straight code: one for each order of commutative operands, each
 * alternative, each length of a run, each side of an `if`. The compiler goes through the rule once for each path. Where
 * there is a choice it asks `path_fork`, and it emits nothing until it has left the path before.
 *
 * Patterns, conditions and expressions hold each other, so `match_pattern`, `require` and `evaluate` recurse. */
#ifndef EXEC_TERM_COMPILE_EMITTER_H
#define EXEC_TERM_COMPILE_EMITTER_H

#include "exec/term/program.h"

/* The last word that jumps to a place which is not known yet. Each such word holds the one before, or 0. */
typedef uint32_t Label;
typedef uint32_t ValueId;

typedef enum ValueKind {
    VALUE_LITERAL,
    VALUE_ROOT,       /* which is never built: its fields are the first registers */
    VALUE_TERM,       /* in `reg` */
    VALUE_ATTRIBUTE,  /* the leaf in `reg` */
    VALUE_SCALAR,     /* in `reg`, by `operation` on the parts */
    VALUE_TYPED,      /* the same, for a number with a dtype, which is a tensor on the general machine */
    VALUE_LIST,       /* of the parts */
    VALUE_BUILD,      /* a term that is yet to be built: `symbol` on the parts */
    VALUE_ATTRIBUTES, /* what `..name` binds: the parts are names and values in turn */
} ValueKind;

enum { NONE_VALUE, ROOT_VALUE };

/* For an operator with more symbols than this, the general machine takes the others. */
enum { MAX_TESTED_SYMBOLS = 4 };

/* What an expression or a variable stands for. Two that are alike are one. */
typedef struct Value {
    ValueKind kind;
    Reg reg;
    ValueId parent; /* of a field */
    Symbol symbol;
    uint32_t first, count; /* of the parts, in `parts` */
    bool may_hold_node; /* on the general machine, where it is or has a constant of the graph in place of its value */
    Val literal;
    Operation operation;
} Value;

typedef enum FactKind {
    FACT_SYMBOL,   /* `word`; `object` is the first of its fields */
    FACT_STORABLE, /* see IS_STORABLE */
    FACT_NORMAL,   /* `object` is the normal form of a build, which the scope `word` has asked for */
    FACT_SHARED,   /* in the rule `word`, a build has come up, and `object` stands for it */
    FACT_MADE,     /* a build is in the register `object` */
} FactKind;

typedef struct Fact {
    FactKind kind;
    ValueId value;
    uint32_t object, word;
    const Ir *term; /* that has given the build of a FACT_NORMAL or a FACT_SHARED; may be NULL for the second */
} Fact;

/* How much of the emitter's knowledge holds at a place. */
typedef struct Checkpoint {
    size_t values, parts, facts;
    Reg free;
} Checkpoint;

typedef struct Fork {
    uint32_t taken, ways;
    bool is_open;        /* a failure goes on with its next way */
    bool has_matched;    /* at the fork */
    Label failed, unmet; /* the second if the pattern has matched since, and that is counted */
} Fork;

/* The rules that are left to try at a leaf of the tree. */
typedef struct Rivals {
    Candidates members;
    Errand errand;
    Label *done; /* where the search for losers ends */
} Rivals;

/* A function that is being written out. */
typedef struct Inlined {
    const Def *function;
    const struct Inlined *outer;
} Inlined;

/* Conditional code, or a function, outside which the general machine does not reuse a normal form. */
typedef struct Scope {
    uint32_t id;
    const struct Scope *outer;
} Scope;

/* What starts anew with each path. */
typedef struct Progress {
    size_t depth; /* in `forks` */
    uint32_t steps, scopes;
    bool is_dead; /* the path has ended, and the compiler only unwinds */
    bool has_matched, in_result, wrapping;
    bool is_strict;  /* failure must mean false, and not unknown */
    bool is_quiet;   /* this pattern is not the rule's own, so the engine's objections are no refusals */
    bool is_refused; /* if it matches */
    ValueId *variables;
    const Inlined *inlined;
    const Scope *scope;
} Progress;

/* The compilation of one rule. */
typedef struct Paths {
    Rivals rivals; /* it is the first */
    uint32_t member, count;
    size_t symbol_count; /* at the start: each path must see the same */
    Vec(Fork) forks;
    Fork end;
    Label general;
    Checkpoint start;
    Checkpoint shared; /* what holds wherever it fails, and so for the next rule */
    bool has_diverged, has_noted_match;
    bool calls_normal;  /* some path does */
    bool avoids_normal; /* it leaves `normal()` to the general machine */
    bool must_avoid_normal;
} Paths;

typedef struct PendingCall {
    uint32_t word;
    Symbol symbol;
    Mode mode;
} PendingCall;

typedef struct Emitter {
    TermProgram *program;
    Heap *heap;
    Vec(PendingCall) calls;

    /* Of the entry that is being compiled */
    Symbol root;
    Mode mode;
    uint32_t start;
    Label irregular;   /* for terms that the tree has no symbol for */
    ValueId *value_at; /* for each of the tree's positions */

    Label arriving;              /* at the next instruction */
    bool falls_through;          /* the last instruction does */
    uint32_t jump_end, fire_end; /* of the last T_JUMP and T_FIRE */
    bool is_muted;

    Vec(Value) values;
    IdVec parts;
    Vec(Fact) facts;
    Reg free;
    IdVec stack; /* of parts or registers that are being gathered */
    Paths *paths;
    Progress path;
} Emitter;

/* emit.c */

void emit_term_words(Emitter *emitter, const uint32_t *words, size_t count);
#define EMIT(emitter, ...) \
    emit_term_words(emitter, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
/* Makes a word of the last instruction, counted from its end from 1, jump to the label. */
void link_word(Emitter *emitter, uint32_t from_end, Label *label);
/* After an instruction that does not go on to the next. */
void end_block(Emitter *emitter);
void go_to(Emitter *emitter, Label *label);
/* The label is the next instruction's. */
void arrive(Emitter *emitter, Label *label);
/* Returns the first of the term's fields. */
ValueId emit_check(Emitter *emitter, ValueId term, Symbol symbol, Label *other_operator, Label *other_symbol);
/* The general machine tries these members. What follows is reached if none fires. */
void emit_try(Emitter *emitter, Errand errand, uint32_t first, uint32_t last);
void emit_fire(Emitter *emitter, uint32_t counter);
/* Returns the root as it is. */
void emit_unchanged(Emitter *emitter);
/* These take the registers from `first` on off the stack. */
Reg emit_make(Emitter *emitter, Symbol symbol, size_t first);
Reg emit_call(Emitter *emitter, Symbol symbol, Mode mode, size_t first);
void emit_tail_call(Emitter *emitter, Symbol symbol, size_t first);
void emit_return(Emitter *emitter, Symbol symbol, size_t first);

/* values.c */

Checkpoint checkpoint(const Emitter *emitter);
void go_back(Emitter *emitter, Checkpoint point);
Reg take_registers(Emitter *emitter, uint32_t count);
ValueId add_value(Emitter *emitter, Value value);
/* The value that is alike, or else a new one. It takes its parts, from `first` on, off the stack. */
ValueId intern_value(Emitter *emitter, Value value, size_t first);
ValueId add_literal(Emitter *emitter, Val literal);
/* Gives the term a symbol, and registers to its fields. Returns the first of them. */
ValueId add_fields(Emitter *emitter, ValueId term, Symbol symbol);
void add_fact(Emitter *emitter, Fact fact);
/* The newest before `before`, which may be NULL; or NULL. */
const Fact *find_fact(const Emitter *emitter, FactKind kind, ValueId value, const Fact *before);

/* path.c */

/* Which of so many ways this path takes. Until the last, a failure goes on with the next. */
uint32_t path_fork(Emitter *emitter, uint32_t ways);
/* Failures no longer go to the forks from this depth on. */
void path_cut(Emitter *emitter, size_t depth);
/* Where a failure goes, and where to go if only the general machine can decide. */
Label *path_failure(Emitter *emitter);
Label *path_general(Emitter *emitter);
/* Where to go on with the next rule. */
Label *path_give_up(Emitter *emitter);
/* These end the path. */
void path_fail(Emitter *emitter);
void path_ask_general(Emitter *emitter);
void path_end(Emitter *emitter);
/* The general machine tries the rule instead. Gives a value to go on with. */
ValueId path_hand_over(Emitter *emitter);
/* Counts a piece of the rule. False if the path has ended, as it does when it gets too long. */
bool path_goes_on(Emitter *emitter);
/* Compiles each path with `compile`. Says whether the next rule can be reached. */
bool path_compile_all(Emitter *emitter, Paths *paths, void (*compile)(Emitter *));
/* The caller leaves it by going back to its `outer`. */
void path_enter_scope(Emitter *emitter, Scope *scope);

/* pattern.c */

/* A whole pattern, and then the check that it leaves nothing out. */
void match_pattern(Emitter *emitter, const Ir *pattern, ValueId value);
/* Forks over what a term may be, until its symbol is known. `allowed` may be NULL. */
void find_any_symbol(Emitter *emitter, ValueId term, const Prefilter *allowed);
/* The field of a term that holds an attribute, or else its default, which may be `none`. */
ValueId attribute_of(Emitter *emitter, const SymbolInfo *info, ValueId first_field, Str key);
void require_constant(Emitter *emitter, ValueId term);

/* condition.c */

/* The path goes on only if the condition is true. */
void require(Emitter *emitter, const Ir *condition);
void require_clauses(Emitter *emitter, IrList clauses);
/* Forks: whether the condition is true or false on this path. */
bool decide(Emitter *emitter, const Ir *condition);
/* For two values that `to_scalar` has given. */
void require_test(Emitter *emitter, Operation test, ValueId a, ValueId b);
void require_equal_terms(Emitter *emitter, ValueId a, ValueId b, bool as_numbers, bool wanted);

/* expression.c */

ValueId evaluate(Emitter *emitter, const Ir *ir);
/* The body of a function or a meaning, on the arguments from `first` on, which it takes off the stack. */
ValueId evaluate_body(Emitter *emitter, const Def *function, size_t first);
/* Pushes the items of a list, or the value of an item that is not spliced. */
void push_item(Emitter *emitter, const Ir *item);
/* It takes its arguments, from `first` on, off the stack. */
ValueId compute_scalar(Emitter *emitter, Operation operation, size_t first);
/* The same, for a DO_TYPED or a DO_TYPED_ALIKE. */
ValueId compute_typed(Emitter *emitter, OperationKind kind, size_t first);
/* A value that has a source, or else the path ends. */
ValueId to_scalar(Emitter *emitter, ValueId value);
/* The same for an operand of arithmetic or of a comparison, which may also be a number with a dtype. */
ValueId to_operand(Emitter *emitter, ValueId value);
uint32_t source_of(Emitter *emitter, ValueId scalar);
uint32_t add_operation(Emitter *emitter, Operation operation);

/* build.c */

ValueId evaluate_build(Emitter *emitter, const Ir *term);
ValueId evaluate_normal(Emitter *emitter, const Ir *term);
/* A value that can be an input or a result, or else the path ends. */
ValueId to_input(Emitter *emitter, ValueId value);
/* Counts the rule as fired, builds the result and returns it. */
void emit_result(Emitter *emitter, ValueId result);

/* same.c */

/* Leaves the rule to the general machine, which refuses it, where the result may be the root over again. */
void guard_change(Emitter *emitter, ValueId result);
/* The object of a fact about a build that has come up again, as `term`. Unless the two are spelt alike, only the
 * general machine knows whether they are one node. */
ValueId reuse_build(Emitter *emitter, const Fact *earlier, const Ir *term);
/* An earlier build of the rule that turns out to be identical, or else this one. `term` may be NULL. */
ValueId share_build(Emitter *emitter, ValueId build, const Ir *term);

/* rule.c: says whether the code after them can be reached. */
bool compile_rivals(Emitter *emitter, Rivals rivals);

static inline uint32_t here(const Emitter *emitter)
{
    return (uint32_t)emitter->program->code.count;
}

/* The code of one symbol, and that of all, may grow to this, and then leaves the rest to the general machine. */
enum { MAX_ENTRY_WORDS = 1 << 21, MAX_CODE_WORDS = 1 << 23 };

static inline bool is_code_full(const Emitter *emitter)
{
    return here(emitter) - emitter->start > MAX_ENTRY_WORDS || here(emitter) > MAX_CODE_WORDS;
}

/* It lasts until the next value is added. */
static inline const Value *value_of(const Emitter *emitter, ValueId id)
{
    assert(id < emitter->values.count);
    return &emitter->values.items[id];
}

static inline ValueKind kind_of(const Emitter *emitter, ValueId id)
{
    return value_of(emitter, id)->kind;
}

static inline bool is_literal_of(const Emitter *emitter, ValueId id, ValKind kind)
{
    return kind_of(emitter, id) == VALUE_LITERAL && value_of(emitter, id)->literal.kind == kind;
}

static inline ValueId part_of(const Emitter *emitter, ValueId id, uint32_t index)
{
    assert(index < value_of(emitter, id)->count);
    return emitter->parts.items[value_of(emitter, id)->first + index];
}

static inline void push(Emitter *emitter, uint32_t word)
{
    vec_push(emitter->heap, &emitter->stack, word);
}

static inline const Op *op_of(const Emitter *emitter, OpId op)
{
    return &emitter->program->graph->ops.ops.items[op];
}

/* Whether the misses of the present rule are counted. */
static inline bool counts_misses(const Emitter *emitter)
{
    return emitter->program->counts_misses && emitter->paths->rivals.errand == FIRE_IN_GRAPH;
}

#endif
