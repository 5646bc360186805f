/* A pass as the term machine runs it: its symbols and its code. Both grow while it runs.
 *
 * A term that a rule can rewrite is never built: its symbol is *called*, with the fields in the first registers of a
 * new frame, and builds the term only if no rule applies. The code of a symbol covers the usual cases of its rules. For
 * any other, such as an overflow or a feature that the compiler does not know, it has the general machine try the rule.
 *
 * A register holds a cell. A *scalar*, which is a Val, takes SCALAR_WORDS registers and starts with NO_CELL. Registers
 * are handed out in order, and an instruction that may collect garbage names the first free one, so the collector finds
 * exactly the live terms on the stack. */
#ifndef EXEC_TERM_PROGRAM_H
#define EXEC_TERM_PROGRAM_H

#include "exec/term/term.h"

/* An operator with a number of inputs and the names of its attributes. The low half is the operator, and the high half
 * an index into the program's symbols. */
typedef uint32_t Symbol;

enum {
    SYMBOL_SHIFT = 16,
    /* The leaves. An attribute's value is one too, though it is no node. */
    SYMBOL_ATTRIBUTE = OP_ABSENT,
    SYMBOL_INPUT = OP_INPUT | 1 << SYMBOL_SHIFT,
    SYMBOL_CONST = OP_CONST | 2 << SYMBOL_SHIFT,
    NO_SYMBOL_INDEX = UINT16_MAX,
};

#define NO_SYMBOL UINT32_MAX
#define NO_CELL UINT32_MAX
#define NO_COUNTER UINT32_MAX

enum { VAL_WORDS = sizeof(Val) / sizeof(uint32_t), SCALAR_WORDS = 1 + VAL_WORDS, LEAF_WORDS = 2 + VAL_WORDS };

/* Rewrites inside `normal()` are counted apart, so each symbol has code for both places. */
typedef enum Mode { IN_GRAPH, IN_CONDITION, MODE_COUNT } Mode;

typedef struct SymbolInfo {
    uint32_t fields, words; /* the fields are the inputs, then the attributes; a cell has one word more */
    uint32_t arity;
    Symbol symbol, next;        /* the operator's next one, or 0 */
    uint32_t entry[MODE_COUNT]; /* 0 until it is compiled */
    bool has_rules;
    bool is_foreign; /* of nodes with a type or an effect, which are carried along but never looked into */
    const char *const *keys;
} SymbolInfo;

/* Of each member. */
typedef enum Counter { COUNT_FIRED, COUNT_IN_CONDITION, COUNT_UNMET, COUNT_REFUSED, COUNT_LOST, COUNTER_COUNT } Counter;

typedef enum OperationKind {
    /* These compute. */
    DO_BINARY,
    DO_NEGATE,
    DO_INDEX,
    DO_SLICE,
    DO_LIST,
    DO_BUILTIN,
    DO_TYPE_BUILTIN, /* a built-in function, on the type of a term */
    DO_TYPED,        /* a number in a dtype, as `tensor` stores it. The Val's `count` is that dtype. */
    DO_TYPED_ALIKE,  /* the same for the result of a meaning, if it is of the dtype's kind; the third is its input */
    DO_FUNCTION,
    /* These test, and so does DO_BINARY. */
    IS_TRUE,
    IS_LITERAL,   /* the first matches the second, as a literal in a pattern */
    IS_NEAR,      /* the same, after `~` */
    IS_LIST,      /* of as many items as the second says or, if that is negative, of at least its complement */
    IS_LIKE,      /* the first may become the constant that the second is */
    IS_REPEATED,  /* they match one variable */
    IS_SAME,      /* as attributes */
    IS_IDENTICAL, /* and of one kind */
    IS_STORABLE,  /* it can be a constant; or else the general machine must decide */
    IS_ATTRIBUTE, /* the same, for an attribute */
} OperationKind;

/* What an instruction does with scalars other than two small integers. */
typedef struct Operation {
    OperationKind kind;
    Binary binary;
    bool wrapping;
    bool is_negated; /* the test passes if it gives false */
    bool is_strict;  /* a test that is unknown is left to the general machine */
    bool has_term;   /* among its arguments */
    uint32_t depth;  /* of the call of a function */
    const void *callee;
} Operation;

/* Where an instruction finds a scalar: the kind is in the low bits, above which is a register or a constant. A term
 * that is no leaf gives unknown. */
typedef enum SourceKind { FROM_TERM, FROM_SCALAR, FROM_CONSTANT, SOURCE_BITS = 2 } SourceKind;

/* How two integers may compare to pass a test. */
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4 };

/* What a T_TRY is for. */
typedef enum Errand { FIRE_IN_GRAPH = IN_GRAPH, FIRE_IN_CONDITION = IN_CONDITION, FIND_LOSERS } Errand;

/* As in compile/code.h, and: s is a source, `free` the first free register, and `general` where to go if only the
 * general machine can decide. A jump is counted from its own word. Forms with a number take that many operands. */
typedef enum TermOpcode {
    T_CHECK,  /* r d symbol to to: copies two fields to d and d+1, or jumps: for another operator, for another symbol */
    T_SWITCH, /* r first count to to...: by the operator, to a T_CHECK */
    T_LOOKUP, /* r node to to...: by the integer in a constant, among the cases of a node of the tree */
    T_UNPACK, /* r d count: the fields after those two */
    T_JUMP,   /* to */

    T_IF_IDENTICAL, /* r r to: jumps unless they are one cell */
    T_IF_NATURAL,   /* r to: jumps unless the constant's Val describes it in full */
    T_IF_EQUAL,     /* r r as_numbers to to general: if equal, if not */
    T_TEST,         /* mask operation s s to general: jumps if it fails */
    T_ARITHMETIC,   /* as T_COMPUTE, for one of + - * / % */
    T_COMPUTE,      /* d operation general count s... */

    T_LEAF,       /* d symbol s */
    T_TYPED_LEAF, /* the same, for what DO_TYPED has given */
    T_MAKE0,      /* d symbol r... */
    T_MAKE1,
    T_MAKE2,
    T_MAKE,
    T_FIRE,  /* counter: takes a step. So does each of those below that has a counter, unless it is NO_COUNTER. */
    T_CALL1, /* counter to r... d: the frame starts at d, and the register below receives the result */
    T_CALL2,
    T_CALL3,
    T_CALL,    /* counter to count r... d */
    T_RETURN,  /* counter r */
    T_RETURN0, /* free symbol r...: a new cell */
    T_RETURN1,
    T_RETURN2,
    T_TAIL1, /* counter to r...: calls in the same frame */
    T_TAIL2,
    T_TAIL3,
    T_TAIL, /* counter to free count r... */

    T_TRY,      /* symbol errand first last d: these members, on the general machine; goes on unless one fires */
    T_RESUME,   /* follows it, for its calls to return to */
    T_IF_TRIED, /* member symbol to: jumps if the rule's prefilter turns the term away */
    T_REPEAT,   /* the T_TRY that follows may compute a normal form a second time */

    T_COUNT,       /* counter */
    T_MATCHED,     /* notes that some binding of the rule has matched */
    T_COUNT_MATCH, /* counter: counts if that is noted, and forgets it */
    /* stays: a miss at a node that stays must count once in all runs of the pass, which takes the worklist */
    T_SETTLE_MISSES,
    T_PROBE, /* member to: what follows runs on lent steps, and jumps there if they are too few */
    T_END_PROBE,
    T_HALT,
} TermOpcode;

/* A test reads two fields before it knows that there are any. The code starts with an empty call's end. */
enum { READ_AHEAD = 4, HALT_ADDRESS = 1, MAX_OPERATION_ARGUMENTS = 16 };

typedef struct TermProgram {
    Heap *heap;
    Matcher *matcher;
    Graph *graph;
    const Pass *pass;
    const Tree *tree;
    const Val *options;
    bool counts_misses, may_run_again;
    uint8_t *needs_graph; /* for each member: 0 until it is known, then 1 for no and 2 for yes */
    Vec(SymbolInfo) symbols;
    Symbol *first_symbol; /* for each operator, or 0 */
    IdVec code;
    Vec(Val) constants;
    Vec(Operation) operations;
    uint32_t frame;         /* the most registers that any code uses */
    size_t loser_cost;      /* the rules that were compiled as losers, plus their words */
    Arena literals;         /* lists and names that the compiler puts together */
    Arena scratch;          /* for `call`, and so for the strings, lists and wide integers in registers */
    uint64_t scratch_items; /* about as many have been put there */
    Call call;
    struct Emitter *emitter; /* made for the first entry, and kept for its buffers */
} TermProgram;

static inline OpId symbol_op(Symbol symbol)
{
    return (uint16_t)symbol;
}

static inline SymbolInfo *symbol_info(const TermProgram *program, Symbol symbol)
{
    return &program->symbols.items[symbol >> SYMBOL_SHIFT];
}

static inline const Rule *term_rule(const TermProgram *program, size_t member)
{
    return program->pass->members.items[member].rule;
}

static inline uint32_t term_counter(uint32_t member, Counter counter)
{
    return member * COUNTER_COUNT + counter;
}

/* symbols.c */

/* Adds the leaves, and what the rules spell out. */
void term_start_symbols(TermProgram *program);
/* These give NO_SYMBOL if there are too many. `keys` is copied. */
Symbol term_symbol(TermProgram *program, OpId op, uint32_t arity, const char *const *keys, uint32_t key_count);
/* For a node of an operator; also NO_SYMBOL if it has several outputs or omits an input. */
Symbol term_symbol_of_node(TermProgram *program, NodeId node);

/* survey.c: what the rules need */

/* False if a rule rewrites constants, or is written in C and needs the graph. */
bool term_suits_pass(const TermProgram *program);
/* Whether the member is tried on an operator that the tree leads to it. */
bool term_may_try(const TermProgram *program, uint32_t member, OpId op);
bool term_has_rules(const TermProgram *program, OpId op);
/* Whether it may ask for what a term does not know of itself: readers, names, a place in the graph. */
bool term_needs_graph(TermProgram *program, uint32_t member);
/* Whether it looks only at the type of its one argument. */
bool term_builtin_takes_type(const Builtin *builtin);
/* Whether these give the same for a scalar constant as for its value. */
bool term_builtin_takes_scalars(const Builtin *builtin);
bool term_function_takes_scalars(const TermProgram *program, const Def *function);

/* scalars.c */

typedef enum Answer { ANSWER_NO, ANSWER_YES, ANSWER_ASK_GENERAL } Answer;

/* False if only the general machine can say what happens. */
bool term_compute(TermProgram *program, const Operation *operation, const Val *arguments, uint32_t count, Val *result);
/* A copy in the scratch arena of what a register holds. */
Val term_copy_scalar(TermProgram *program, Val value);
Answer term_test(TermProgram *program, const Operation *operation, Val a, Val b);

/* compile/entry.c: where the code of a symbol with rules starts. It is compiled if need be, with all that it calls. */
uint32_t term_entry(TermProgram *program, Symbol symbol, Mode mode);

#endif
