/* The bytecode of rules and functions.
 *
 * It works on registers, each written by one instruction, so backtracking restores nothing but the place in the
 * code. An instruction's first word is its opcode and its length; the comments name the words that follow:
 * d a register that it writes, r one that it reads, k a constant, to a place in the code. */
#ifndef COMPILE_CODE_H
#define COMPILE_CODE_H

#include "compile/compile.h"
#include "compile/tree/tree.h"
#include "ir/ir.h"

typedef uint32_t Reg;

typedef enum Opcode {
    /* Control */
    I_JUMP,      /* to */
    I_CHOICE,    /* to: where a later failure goes on */
    I_GUARD,     /* d to: as I_CHOICE, around a goal inside an expression */
    I_CUT,       /* r: leaves that goal, dropping its choices */
    I_TEST,      /* r d: fails unless r is true, and makes d unknown if r is */
    I_SCRUTINEE, /* r d: before an `is`; d becomes unknown if a mismatch would prove nothing */
    I_BRANCH,    /* r to to: if false, if unknown */
    I_DECIDED,   /* d r truth to: if r is that boolean, so is d, and it jumps */
    I_IF_NONE,   /* r to */
    I_IF_OTHER,  /* r to op...: jumps if r is the node of an operator, and not of one of these */
    I_ITERATE,   /* d r to: d is r as a list, or jumps if that is unknown */
    I_NEXT,      /* d r to: takes the first item off the list r, or jumps */
    I_CALL,      /* d function wrapping r... */
    I_RETURN,    /* r */
    I_NORMAL,    /* d r: suspends the attempt */
    I_MATCHED,   /* from here on, a failure is a condition's */
    I_PROPOSE,   /* r r: the lists of roots and of results */
    I_ERROR,     /* d r */
    I_NOTE,      /* note r: only in annotated code, before an expression with NO_REG, and after it with its value */

    /* Patterns: each may fail */
    I_NODE,     /* r op: 0 for any operator */
    I_OUTPUT,   /* d r index: d is the producer; ANY_COUNT admits any index */
    I_OPERAND,  /* d r index */
    I_OPTIONAL, /* d r index: none if it is absent */
    I_SWAP,     /* d r: both operands in d and d+1, then the other way round if the operator commutes */
    I_INPUTS,   /* d r */
    I_KEY,      /* d r k optional: a named operand, and in d+1 the rank that it is an axis of */
    I_REST,     /* d r inputs flags k...: nothing but these inputs and keys, or d is the other attributes */
    I_LITERAL,  /* r k context near: the context is the reader, the other leaves, or an axis's rank */
    I_SHARE,    /* r: a draft that stands for two identical subterms must be pure */
    I_CONST,    /* r */
    I_SAME,     /* r r */
    I_DISTINCT, /* r r r: a reader is not among the roots so far; the last is the search's d+1 */
    I_FOUND,    /* r r r: the same, once the reader has matched */
    I_AS_LIST,  /* d r */
    I_TAKE,     /* d r optional: the first item, and in d+1 the others */
    I_PICK, /* d r r index: each item in turn, and in d+1 the others; only one if a node is given that does not commute
             */
    I_EACH, /* d r: each item in turn */
    I_RUN,  /* d r: each prefix, shortest first, and in d+1 the rest */
    I_LAST_RUN,   /* d r count: all but `count` items, and in d+1 those */
    I_LENGTH,     /* r min max */
    I_UNTRIED,    /* r k: the registers that k lists do not hold what they held at an earlier time; r lists those */
    I_CHAIN,      /* d r op: the leaves */
    I_NEIGHBOURS, /* d r depth k kind r: the values that read one r, that far up; k lists the registers it depends on */

    /* Expressions: each may fault */
    I_LOAD,    /* d k */
    I_MOVE,    /* d r */
    I_OPTION,  /* d index */
    I_LIST,    /* d item...: an item is a register, shifted, and whether it is spliced */
    I_APPEND,  /* d item: d started as an empty I_LIST */
    I_UNPACK,  /* d r count: into d and the registers after it */
    I_BINARY,  /* d binary wrapping r r */
    I_COMPARE, /* d binary wrapping r k: as I_BINARY */
    I_NEGATE,  /* d wrapping r */
    I_TRUTH,   /* d r */
    I_NOT,     /* d r */
    I_AND,     /* d r r */
    I_OR,      /* d r r */
    I_INDEX,   /* d r r */
    I_SLICE,   /* d r r r r */
    I_TYPE,    /* d r r: a dtype and a list of dimensions */
    I_BUILTIN, /* d k wrapping r... */

    /* Terms: each may be refused */
    I_BUILD,      /* d op r inputs item... (k r)...: the operator is in r if op is 0; k is NO_KEY for `..attrs` */
    I_SELECT,     /* d r index */
    I_WIDEN,      /* d r r: the node, which if it is a draft gets an output for each item of the list */
    I_BUILD_TREE, /* d r r r: the operator, the leaves, and a chain to imitate or none */
    I_EVAL,       /* d r */
    I_FACT,       /* d analysis r */
    I_INLINE,     /* d r r: a graph and its arguments */
    OPCODE_COUNT
} Opcode;

enum { OPCODE_BITS = 8, REST_OPEN = 1, REST_QUIET = 2, REST_BINDS = 4 };

typedef enum SearchKind { SEARCH_ONE, SEARCH_SIBLINGS, SEARCH_OWN_SIBLINGS } SearchKind;

#define NO_KEY UINT32_MAX
#define NO_REG UINT32_MAX

typedef struct RuleVariable {
    Str name;
    Reg reg;
    bool is_leaf; /* the pattern does not look into what it stands for */
} RuleVariable;

/* A rule, a function, an operator's meaning or a condition. Arguments are its first registers. */
typedef struct Routine {
    uint32_t entry, registers;
    uint32_t depth; /* these two as in its RuleIR, with what the engine's checks read */
    unsigned reads;
    uint32_t first_variable, variable_count; /* of a rule, in `variables` */
} Routine;

struct Compiled {
    const Program *program;
    IdVec code;
    Vec(Val) constants;
    Vec(RuleVariable) variables;
    Routine *rules, *callables, *conditions;
    const Prefilter **prefilters; /* for each rule, or NULL */
    Tree *trees;                  /* for each pass */
    struct Notes *notes;          /* only in annotated code: see compile/notes.h */
};

/* False only if the rule cannot fire at the value. */
static inline bool compiled_may_fire(const Compiled *compiled, const Rule *rule, const Graph *graph, NodeId value)
{
    const Prefilter *prefilter = compiled->prefilters[rule->def.index];
    return !prefilter || prefilter_passes(prefilter, graph, value);
}

#endif
