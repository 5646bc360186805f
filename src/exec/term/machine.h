/* The inside of the term machine.
 *
 * A term is a cell in one array of words: its symbol, then its operands. Cells never change, so each points only to
 * older ones. A term that a rule can rewrite is never built: its operator is *called*, with the operands in the
 * first registers of a new frame, and builds the term only if no rule applies. So every cell is in normal form.
 *
 * Registers are handed out in order, and an instruction that may collect garbage names the first free one, so the
 * collector finds exactly the live terms on the stack. */
#ifndef EXEC_TERM_MACHINE_H
#define EXEC_TERM_MACHINE_H

#include "exec/term/term.h"

typedef uint32_t Cell;
typedef uint32_t Symbol;

/* An input or a constant is a leaf: its symbol, then its node. An integer that a pattern names has its own symbol. */
enum { SYMBOL_INPUT, SYMBOL_CONST, LEAF_WORDS = 2 };

/* A test reads two operands before it knows that there are any. The code starts with an empty call's end. */
enum { READ_AHEAD = 4, HALT_ADDRESS = 1 };

#define NO_ENTRY UINT32_MAX
#define NO_MEMBER UINT32_MAX

typedef struct SymbolInfo {
    OpId op;
    uint32_t arity, words;
    uint32_t entry; /* of its code, if some rule starts with it */
} SymbolInfo;

/* As in compile/code.h; `free` is the first free register. Forms with a number take that many operands. */
typedef enum TermOpcode {
    T_SWITCH,  /* r d first count to to...: by the symbol, after copying two operands to d and d+1 */
    T_CHECK,   /* r d symbol to: the same for one symbol; jumps if it is another */
    T_LOAD,    /* d r index */
    T_IF_SAME, /* r r as_numbers to to: if equal, if not */
    T_JUMP,    /* to */
    T_LEAF,    /* d symbol node */
    T_MAKE0,   /* d symbol r... */
    T_MAKE1,
    T_MAKE2,
    T_MAKE,
    T_CALL1, /* entry r... d: the frame starts at d, which receives the result */
    T_CALL2,
    T_CALL3,
    T_CALL,            /* entry count r... d */
    T_ENTER_CONDITION, /* member: rewrites do not count as fired until T_LEAVE_CONDITION */
    T_LEAVE_CONDITION,
    T_OPEN_RACE,
    T_MATCHES,     /* member: it has lost, unless it is the first since T_OPEN_RACE */
    T_FIRE,        /* member */
    T_RETURN,      /* r */
    T_FIRE_RETURN, /* member r */
    T_TAIL1,       /* member entry r...: fires, unless it is NO_MEMBER, and calls in the same frame */
    T_TAIL2,
    T_TAIL3,
    T_TAIL, /* member entry free count r... */
    T_HALT,
} TermOpcode;

typedef struct TermProgram {
    Heap *heap;
    const Program *rules;
    const Pass *pass;
    const bool *enabled;
    Graph *graph;
    uint64_t *lost; /* for each member, or NULL */
    Vec(SymbolInfo) symbols;
    Symbol *symbol_of; /* for each operator that the rules name */
    IntMap integers;   /* to their symbols */
    IdVec code;
    IdVec literals; /* drafts of the constants that results build */
    uint32_t frame; /* the most registers that any code uses */
} TermProgram;

typedef struct Machine {
    TermProgram *program;
    Budget *budget;
    Cell *cells;
    size_t capacity;
    uint32_t top, limit; /* the next free word, and where garbage is collected */
    uint32_t old;        /* cells below it have survived a collection */
    uint64_t next_major;
    IdVec stack, returns; /* only their capacities are kept up to date */
    IdVec values;         /* the normal form of each node so far: roots, like the stack */
    size_t old_values;
    uint64_t *counts;         /* for each member how often it fired, then for each how often conditions used it */
    uint64_t *earlier_counts; /* both together, at the last refuelling */
    uint64_t fuel, granted;
    uint64_t condition_steps; /* of the steps taken, those inside conditions */
    Vec(uint64_t) marks;      /* a bit for each word */
    IdVec forward;            /* where each cell has moved */
    IdVec pairs;
    bool has_winner;
} Machine;

static inline const RuleIR *term_rule(const TermProgram *program, size_t member)
{
    return program->pass->members.items[member].rule->def.ir;
}

static inline uint64_t term_steps(const Machine *machine, uint64_t fuel)
{
    return machine->budget->steps + machine->granted - fuel;
}

/* analysis.c */
Symbol term_add_symbol(TermProgram *program, OpId op, uint32_t arity);
Symbol term_integer_symbol(const TermProgram *program, int64_t number);
/* Also gives a symbol to all that the rules name. */
bool term_rules_are_plain(TermProgram *program);
bool term_graph_is_plain(const Graph *graph);
/* False if the result can never be the matched term over again. */
bool term_may_equal(const Ir *pattern, const Ir *result);

/* compile_tree.c and compile_rules.c */
void term_compile(TermProgram *program, const Tree *tree);
/* A leaf for a constant. */
Symbol term_constant_symbol(const TermProgram *program, const Tensor *tensor);

/* execute.c: normalises an operator on the operands at the bottom of the stack, leaving the result there. False if
 * the budget runs out. */
bool term_execute(Machine *machine, uint32_t entry);
/* Moves the steps taken so far into the budget, and grants more fuel. False if there is none. */
bool term_refuel(Machine *machine);

/* collect.c: makes room for a cell of this many words. `live` registers of the stack hold terms. */
void term_collect(Machine *machine, size_t live, uint32_t words, bool major);
/* A bit for each word, set where a cell starts that one of the roots reaches. It lasts until the next collection. */
const uint64_t *term_reachable(Machine *machine, const IdVec *roots);
bool term_equal(Machine *machine, Cell a, Cell b, bool as_numbers);

#endif
