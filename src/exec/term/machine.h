/* The state of the term machine.
 *
 * A term is a cell in one array of words: its symbol, then its fields. Cells never change, so each points only to older
 * ones, and every cell is in normal form. A leaf is its symbol, a word, and a Val. The word is 0 if the Val says all,
 * TYPED_LEAF plus the dtype for a number that does not have its natural one, and otherwise the node. */
#ifndef EXEC_TERM_MACHINE_H
#define EXEC_TERM_MACHINE_H

#include "exec/term/program.h"

typedef uint32_t Cell;

/* The word below a frame is the address to return to, plus this, which is above any cell. It receives the result. */
#define RETURN_TAG (UINT32_C(1) << 31)

#define TYPED_LEAF (UINT32_MAX - DTYPE_LIMIT)

/* A T_TRY that is under way. It waits here while a term that the general machine has built is normalised. */
typedef struct Task {
    Errand errand;
    NodeId root;
    Candidates untried;
    uint32_t last_member, member;
    bool is_trying;           /* the member's attempt is open, and the term is for its `normal()` */
    size_t base, first, next; /* in `parts`: the task's own, those of the term, and the one that is being worked on */
} Task;

/* A draft of such a term, and its normal form once that is known. The collector keeps it. */
typedef struct Part {
    NodeId draft;
    Cell cell;
} Part;

/* What T_PROBE has put aside. */
typedef struct ProbeState {
    const Rule *rule;
    Budget budget;
    uint64_t fuel;
    size_t height, tasks;
    uint32_t address; /* of the T_PROBE; 0 outside a probe */
} ProbeState;

/* A node that has the structure of a cell, for the general machine to look at. It lives as long as the cell. */
typedef struct Twins {
    IdVec nodes;
    size_t old;    /* so many have survived a collection */
    IdVec twin_of; /* for each cell */
    IdVec cell_of; /* for each node, counted from 1 */
} Twins;

typedef struct Machine {
    TermProgram *program;
    Budget *budget;
    PassTotals *totals;
    Cell *cells;
    size_t capacity;
    uint32_t top, limit; /* the next free word, and where garbage is collected */
    uint32_t old;        /* cells below it have survived a collection */
    uint64_t next_major, max_scratch_items;
    IdVec stack;       /* only its capacity is kept up to date */
    Cell *frame_limit; /* a frame that starts below it fits */
    IdVec values;      /* the normal form of each node so far: roots, like the stack */
    size_t old_values;
    Vec(Cell *) roots;   /* of the collection at hand */
    Vec(uint64_t) marks; /* a bit for each word */
    IdVec forward;       /* where each cell has moved */
    IdVec pairs;
    IdVec digests; /* for each cell, or 0 */
    Cell digested; /* none from here on has one */
    IdVec undigested;

    uint64_t *counts;         /* see `term_counter`; one more is for counts that nobody reads */
    uint64_t *earlier_counts; /* of each member's steps, at the last refuelling */
    uint64_t fuel, granted;   /* of the steps that were granted, `fuel` are left */
    ProbeState probe;
    bool has_matched, has_missed; /* a rule has, at the node at hand */

    Vec(Task) tasks;
    Vec(Part) parts;
    IdVec part_of; /* for each node, counted from 1 */
    IdVec fields;  /* of the call that a task asks for */
    Twins twins;
    uint32_t repeats;    /* tries that the general machine has begun anew after a `normal()` */
    bool needs_worklist; /* the run is abandoned */
} Machine;

static inline bool is_leaf(Symbol symbol)
{
    return symbol_op(symbol) < OP_FIRST;
}

static inline NodeId leaf_node(const Cell *leaf)
{
    return leaf[1] < TYPED_LEAF ? leaf[1] : NO_NODE;
}

/* The word of a leaf for a number or a string in this dtype. */
static inline uint32_t leaf_word(Val value, DType dtype)
{
    return dtype == val_natural_dtype(value, DTYPE_F64) ? 0 : TYPED_LEAF + dtype;
}

static inline Val load_val(const uint32_t *words)
{
    Val value;
    memcpy(&value, words, sizeof value);
    return value;
}

static inline void store_val(uint32_t *words, Val value)
{
    memcpy(words, &value, sizeof value);
}

/* Of a leaf that has no node. */
static inline DType leaf_dtype(const Cell *leaf)
{
    return leaf[1] ? (DType)(leaf[1] - TYPED_LEAF) : val_natural_dtype(load_val(leaf + 2), DTYPE_F64);
}

/* NO_CELL if it is no twin. */
static inline Cell term_cell_of_twin(const Machine *machine, NodeId node)
{
    const IdVec *cell_of = &machine->twins.cell_of;
    return node < cell_of->count ? cell_of->items[node] - 1 : NO_CELL;
}

/* An entry of a table that grows with zeros. */
static inline uint32_t *table_at(Heap *heap, IdVec *table, size_t index)
{
    if (index >= table->count) {
        vec_reserve(heap, table, index + 1);
        memset(table->items + table->count, 0, (table->capacity - table->count) * sizeof *table->items);
        table->count = table->capacity;
    }
    return &table->items[index];
}

/* execute.c: the normal form of a symbol on the machine's `fields`. NO_CELL if the budget runs out, or the worklist
 * is needed. */
Cell term_execute(Machine *machine, uint32_t entry);

/* fuel.c */

/* Moves the steps taken so far into the budget. */
void term_settle(Machine *machine);
/* Settles, and grants more fuel. False if there is none. */
bool term_refuel(Machine *machine);
/* After the general machine has taken steps: grants no more than is left. */
void term_limit_fuel(Machine *machine);
void term_start_probe(Machine *machine, ProbeState place);
void term_end_probe(Machine *machine);

/* general.c */

typedef enum Action { ACTION_GO_ON, ACTION_RETURN, ACTION_CALL, ACTION_TAIL_CALL, ACTION_STOP } Action;

/* What the newest task wants. The arguments of a call, or the value to return, are in the machine's `fields`. */
typedef struct Request {
    Action action;
    uint32_t entry;
} Request;

/* `at` is the T_TRY. */
Request term_start_task(Machine *machine, const uint32_t *at, const Cell *frame);
Request term_resume_task(Machine *machine, Cell returned);
/* As `prefilter_passes`, for a member at a symbol on these fields. */
bool term_passes_prefilter(const Machine *machine, uint32_t member, Symbol symbol, const Cell *fields);
void term_drop_tasks(Machine *machine, size_t kept);

/* drafts.c: between cells and nodes. Nothing here collects garbage. */

/* A new draft of an operator. `node_of` gives the node for each cell among the inputs. Unless `is_lasting`, its
 * attributes may point into the rules or the machine. */
NodeId term_draft(Machine *machine, Symbol symbol, const Cell *fields, const NodeId *node_of, bool is_lasting);
/* A new draft for the cell of a constant. */
NodeId term_draft_constant(Machine *machine, const Cell *leaf);
/* NO_NODE if it holds a foreign node. */
NodeId term_twin(Machine *machine, Cell cell);
/* Makes a draft the twin of its normal form, if that is the draft over again and has no twin yet. */
void term_offer_twin(Machine *machine, Cell normal, NodeId draft);
/* Whether a cell of the node's symbol has the values of its attributes. */
bool term_has_attributes_of(const Machine *machine, Cell cell, NodeId node);
void term_free_twins(Machine *machine);
Cell term_leaf(Machine *machine, NodeId node);
/* A leaf for a string or a list, which is copied if a register holds it. */
Cell term_keep_scalar(Machine *machine, Symbol symbol, Val value, bool is_in_register);
/* Adds leaves for the attributes of a node to the machine's `fields`. */
void term_add_attributes(Machine *machine, NodeId node);
/* A cell of the machine's `fields`. */
Cell term_make(Machine *machine, Symbol symbol);

/* collect.c */

/* Makes room for a cell of this many words. `live` registers of the stack are in use. */
void term_collect(Machine *machine, size_t live, uint32_t words, bool major);
/* Frees the strings, lists and wide integers that no register holds, once there are many. */
void term_collect_scalars(Machine *machine, size_t live);
/* Takes words without collecting, even past the limit. */
Cell term_allocate(Machine *machine, uint32_t words);
/* A bit for each word, set where a cell starts that one of the roots reaches. It lasts until the next collection. */
const uint64_t *term_reachable(Machine *machine, const IdVec *roots);

/* digest.c */

uint32_t term_digest(Machine *machine, Cell term);
void term_forget_digests(Machine *machine, Cell from);

/* equal.c: with `as_numbers`, two scalar constants are compared as `==` does. */
Answer term_equal(Machine *machine, Cell a, Cell b, bool as_numbers);

#endif
