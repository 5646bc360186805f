/* The inside of a matcher, which the files of the machine share with the rules that are written in C. */
#ifndef EXEC_VM_VM_H
#define EXEC_VM_VM_H

#include "exec/matcher.h"
#include "graph/uses.h"
#include "rewrite/rewrite.h"

/* Operators' meanings and `where` conditions run the machine from within itself, to this depth. */
enum { MAX_VM_NESTING = 100 };
/* A rule that has run out of steps so often is tried no more. */
enum { MAX_OVERRUNS = 4 };
enum { MAX_CALL_DEPTH = 10000 };
/* Work counts alternatives tried, calls, iterations of loops and items of lists. */
enum { MAX_ATTEMPT_WORK = 1 << 25 };
/* Once rules have built more than they may, none can fire. A try that takes longer than this then ends the run. */
enum { OVERSPENT_ATTEMPT_WORK = 1 << 16 };

typedef struct Choice {
    uint32_t pc;
    uint32_t state; /* how many alternatives the instruction there has tried */
} Choice;

typedef struct Frame {
    uint32_t pc, base, end; /* of the caller and its registers */
    Reg result;
    bool wrapping;
} Frame;

/* One run of a routine. All that it makes is dropped when it ends. */
typedef struct Attempt {
    const Rule *rule; /* NULL for a condition or an operator's meaning */
    NodeId self;
    Purpose purpose;   /* FOR_TERM inside `normal()` */
    bool in_sweep;     /* it may use, and add to, what this sweep's searches have found */
    bool is_screening; /* for `matcher_may_fire`: it stops early, with the value true */
    uint32_t pc, base;
    bool wrapping;
    Reg awaiting; /* receives the normal form */
    uint32_t guards;
    uint32_t outer_calls; /* that the term machine has made on the way here */
    size_t choices_outside_guards;
    uint64_t last_work; /* of the matcher's, past which it gives up */
    Outcome outcome;
    const char *reason;
    const char *misuse; /* the first fault that lies with the rule file */
    Val value;          /* what it returned, or what it waits to have normalised */
    Plan plan;
    struct {
        size_t registers, choices, frames, held, tensors, impure;
        uint64_t work;
        ArenaMark scratch;
        bool has_mixed_kinds; /* of the attempt that it is nested in */
    } start;
} Attempt;

typedef enum Pause { PAUSE_DONE, PAUSE_NORMAL } Pause;

typedef struct FactSolver FactSolver;
typedef struct Normaliser Normaliser;
typedef struct ReaderCache ReaderCache;

struct Matcher {
    const Compiled *compiled;
    Graph *graph;
    Heap *heap;
    const Val *options;
    Budget *budget;
    Diags *diags;
    const Pass *pass;
    const bool *enabled;
    NodeFilter scope; /* the `where` of the running steps; all zero if nobody has set it */

    Arena scratch;
    Call call;       /* holds the fault of the instruction that is running */
    bool is_refusal; /* that fault comes from one of the engine's checks */
    Vec(Attempt) attempts;
    Vec(Val) registers;
    Vec(Choice) choices;
    Vec(Frame) frames;
    IdVec held;   /* a reference to each draft */
    IdVec impure; /* nodes that patterns have matched */
    ReadSet read_set;
    ImpureCopies copies; /* a batch is the place in `held` of its first node */
    TensorVec tensors;
    unsigned nesting; /* of the machine within itself */
    bool is_too_deep; /* it has reached its limit, and what is nested fails until the outermost meaning has ended */
    uint64_t last_meaning_work; /* past which the outermost meaning gives up; 0 outside one */
    bool *warned;               /* for each rule */
    uint8_t *overruns;          /* for each rule, how many tries of sweeps have run out of steps */
    bool may_inline;            /* the local functions are within their limits */
    uint64_t folded_bytes, max_folded_bytes;

    struct Probe *probe; /* or NULL */
    Rewriter rewriter;
    bool checks_floats; /* the pass needs their analysis, and not just an observer */
    ReaderCache *reader_cache;
    Normaliser *normaliser;
    FactSolver *fact_solver;
    MeaningEnd meaning_end;     /* of the last meaning */
    char meaning_fault[160];    /* why that gave no constant, or empty */
    bool has_asked_for_readers; /* a literal has, which the term machine cannot tell it */
    InnerWatch *watch;
    void *watch_context;
    bool has_normal_marks;
    IntMap needed_versions;  /* by the index of a rule */
    uint32_t last_held_back; /* the serial of the node at which a rule last needed one */
    IntMap twins;            /* for `cse`: from a hash to a node that once had it */
    IntMap drafts;           /* from a hash to a place in `held`, counted from 1 */
    IntMap functions;        /* from an operator to the region that defines it */
};

static inline Attempt *vm_attempt(const Matcher *matcher)
{
    return &vec_last(&matcher->attempts);
}

/* Keeps a draft until the attempt ends, taking over the caller's reference. */
static inline Val vm_hold(Matcher *matcher, NodeId draft)
{
    vec_push(matcher->heap, &matcher->held, draft);
    return val_node(draft);
}

/* Returns the first of them. */
static inline uint32_t vm_add_registers(Matcher *matcher, uint32_t count)
{
    size_t base = matcher->registers.count;
    if (base + count > UINT32_MAX)
        heap_exhausted(matcher->heap);
    vec_reserve(matcher->heap, &matcher->registers, base + count + 1);
    matcher->registers.count += count;
    return (uint32_t)base;
}

/* If only the innermost attempt failed at the limit, each level could try again, and double the time. */
static inline bool vm_may_nest(Matcher *matcher)
{
    matcher->is_too_deep = matcher->nesting > MAX_VM_NESTING || (matcher->is_too_deep && matcher->nesting);
    return !matcher->is_too_deep;
}

/* straight.c: runs the attempt up to the first instruction that it leaves undone, or that has faulted. */
const uint32_t *vm_run_straight(Matcher *matcher, Attempt *attempt);

static inline bool vm_may_call(const Matcher *matcher, const Attempt *attempt)
{
    return matcher->frames.count - attempt->start.frames + attempt->outer_calls < MAX_CALL_DEPTH;
}

/* attempt.c */

/* The arguments must not lie in the matcher's registers. `matcher_end` ends the attempt. */
void vm_open(Matcher *matcher, const Rule *rule, const Routine *routine, const Val *arguments, uint32_t count);
/* Leaves a fault that says that one of the engine's checks objects, unless there is a fault already. Gives unknown. */
PRINTF_LIKE(2) Val vm_refuse(Matcher *matcher, const char *format, ...);
/* Makes the fault the attempt's outcome, unless it has got further before, and clears it. */
void vm_settle_fault(Matcher *matcher);
/* Clears the marks that `normal()` has left on nodes. */
void vm_forget_normal_forms(Matcher *matcher);

/* conditions.c: opens an attempt of a member of the pass on a draft, unless its prefilter or a `where` keeps it away,
 * or it has several roots. */
bool vm_open_on_draft(Matcher *matcher, uint32_t member, NodeId draft, Purpose purpose);

/* machine.c */

/* Runs the newest attempt until it is done, or needs the normal form of its `value`.
 *
 * This is the machine's one way of recursion, and it follows nested terms and rules: `normal()`, a `where`, an
 * operator's meaning and the preview of a lowering each open an attempt of their own, and run it through here. */
Pause vm_run(Matcher *matcher);
/* Gives it that normal form. */
void vm_deliver(Matcher *matcher, Val normal);
/* Runs it until it is done. */
void vm_finish(Matcher *matcher);

/* propose.c */

/* Makes the newest attempt ready, or leaves a fault. Both arguments are lists. */
bool vm_propose(Matcher *matcher, Val roots, Val results);
/* Whether new nodes must have a kernel in the dialect's usual runtime. */
bool vm_checks_kernels(const Matcher *matcher);

/* support.c: refuses a plan that brings in an operator that `supported` lacks. It opens further attempts. */
const char *vm_check_supported(Matcher *matcher, const Plan *plan);

/* native.c: runs the newest attempt, whose rule is native, until it is done. */
void vm_run_native(Matcher *matcher);

/* patterns.c: false if the match fails. `state` is 0, or what the instruction left in a choice. */
bool vm_match(Matcher *matcher, const uint32_t *at, Val *registers, uint32_t state);

/* misses.c: only for a matcher with a probe. The second comes after each instruction that fails or faults, before
 * anything is unwound. */
void vm_probe_note(Matcher *matcher, const uint32_t *at, const Val *registers);
void vm_probe_failure(Matcher *matcher, const uint32_t *at);

/* search.c: I_NEIGHBOURS, I_DISTINCT and I_FOUND */
void vm_search(Matcher *matcher, const uint32_t *at, Val *registers);
bool vm_search_admits(Matcher *matcher, Val *reader, Val taken, Val which);
bool vm_search_found(Matcher *matcher, Val reader, Val taken, Val which);

/* literals.c */
bool vm_match_literal(Matcher *matcher, Val value, Val literal, Val context, bool near);
bool vm_same(Matcher *matcher, Val a, Val b);

/* broadcasts.c: the context is the node that reads the constant, the leaves of the chain that it is one of, or none. */
bool vm_broadcasts_nothing(Matcher *matcher, NodeId constant, Val context);

/* values.c: the value of an expression's instruction. The registers may move meanwhile. */
Val vm_compute(Matcher *matcher, const uint32_t *at, const Val *registers);

/* lists.c */
/* The items of an I_LIST or an I_BUILD, with runs spliced in. */
Val vm_gather(Matcher *matcher, const uint32_t *items, uint32_t count, const Val *registers);
void vm_append(Matcher *matcher, Val *list, Val item, bool spliced);

/* terms.c */
Val vm_build(Matcher *matcher, const uint32_t *at, const Val *registers);
Val vm_select(Matcher *matcher, Val value, uint32_t index);
Val vm_widen(Matcher *matcher, Val node, uint32_t count);
Val vm_inline(Matcher *matcher, RegionId id, NodeId call, Val arguments);
/* A node for whatever can stand for one, with `dtype` for a literal if that is known; NO_NODE after a fault. */
NodeId vm_to_node(Matcher *matcher, Val value, DType dtype);
Val vm_build_node(Matcher *matcher, const NodeSpec *spec);
/* Gives a new term of typed operators its types, if it lacks them. False after a fault. */
bool vm_settle(Matcher *matcher, Val term, DType wanted);

/* sharing.c */
/* As `vm_hold`, but gives an identical pure draft of the attempt instead, if there is one. */
Val vm_share(Matcher *matcher, NodeId draft);

/* chains.c */
/* The leaves of the maximal chain at a value; none if it is not the root of one. */
Val vm_chain_leaves(Matcher *matcher, NodeId value, OpId op);
Val vm_build_chain(Matcher *matcher, Val op, Val leaves, Val like);

/* facts.c */
Val vm_fact(Matcher *matcher, uint32_t analysis, Val value);

/* evaluate.c */
Val vm_evaluate(Matcher *matcher, Val term);
/* Constants for the node's outputs, from constants for its inputs; unknown, without a fault, if it cannot. */
Val vm_evaluate_node(Matcher *matcher, NodeId node, const NodeId *inputs, size_t max_bytes);
/* After that has given unknown: if it was for what the meaning says, leaves that as a refusal and returns true. */
bool vm_refuse_for_meaning(Matcher *matcher, NodeId node);
/* The declaration of an operator that has a meaning and may be folded; else NULL. */
const Def *vm_meaning_of(const Matcher *matcher, OpId op);
/* The dtype of a meaning's first input, if its result is a number of that kind; otherwise unknown. */
DType vm_dtype_of_result(DType input, Val result);
size_t vm_fold_limit(const Matcher *matcher);

/* normal.c: a new reference to the term's normal form; NO_NODE if the budget is spent or a rule raised an error,
 * whose text is then `*error`. */
NodeId vm_normalise(Matcher *matcher, NodeId term, const char **error);

#endif
