/* Tries rules on one graph, and rewrites it. This is the way to both machines: the general one of vm/, and that of
 * term/ for terms. */
#ifndef EXEC_MATCHER_H
#define EXEC_MATCHER_H

#include "compile/code.h"
#include "rewrite/change.h"

/* What keeps a run finite. A step is a rewrite, in the graph or inside `normal()`; work is what a rewrite costs
 * beyond that, in items built or compared. */
typedef struct Budget {
    uint64_t steps, max_steps;
    uint64_t work, max_work;
    uint64_t *last_step; /* for each rule, the last step that it took */
    bool spent;
    uint64_t *lent_last_step; /* stands in for `last_step` while steps are lent */
    uint8_t *lent_in_vain;    /* for each rule, how often those were too few */
} Budget;

/* How many of the last steps show which rules never settle. */
static inline uint64_t budget_window(uint64_t steps)
{
    return MIN(MAX(steps / 4, 16), 10000);
}

/* False once the budget is spent. */
static inline bool budget_step(Budget *budget, const Rule *rule)
{
    budget->spent |= budget->steps == budget->max_steps || budget->work > budget->max_work;
    budget->steps += !budget->spent;
    budget->last_step[rule->def.index] = budget->steps;
    return !budget->spent;
}

enum { LENT_STEPS = 100000, MAX_LENT_IN_VAIN = 4 };

/* A try that the run must not notice gets steps of its own. Returns the real budget, for `budget_take_back`. */
static inline Budget budget_lend(Budget *budget)
{
    Budget real = *budget;
    budget->last_step = real.lent_last_step;
    budget->max_steps = real.steps + LENT_STEPS;
    return real;
}

static inline void budget_take_back(Budget *budget, Budget real, const Rule *rule)
{
    if (budget->spent && real.lent_in_vain[rule->def.index] < MAX_LENT_IN_VAIN)
        real.lent_in_vain[rule->def.index]++;
    *budget = real;
}

/* A rule that an earlier one keeps from a node may well loop there, as the step of a recursion does at its base. */
static inline bool budget_may_lend(const Budget *budget, const Rule *rule)
{
    return budget->lent_in_vain[rule->def.index] < MAX_LENT_IN_VAIN;
}

/* From worst to best; a try reports the best that any of its bindings reached. */
typedef enum Outcome {
    OUTCOME_NO_MATCH,
    OUTCOME_CONDITION,
    OUTCOME_REFUSED,
    OUTCOME_READY,
    OUTCOME_ERROR, /* the result is `error(...)` */
} Outcome;

/* A step inside `normal()`, where terms are drafts. */
typedef struct InnerStep {
    const Rule *rule;
    NodeId root, term; /* what the rule is tried on; its result, or the term whose normal form it asks for */
    bool is_question;
    uint32_t cause; /* what the watch returned for the step whose term holds the root; 0 if there is none */
} InnerStep;

typedef uint32_t InnerWatch(void *context, Graph *graph, const InnerStep *step);

typedef struct NodeFilter {
    bool (*admits)(void *context, NodeId node);
    void *context;
} NodeFilter;

typedef struct Matcher Matcher;

/* Lives in the graph's heap. */
Matcher *matcher_new(const Compiled *compiled, Graph *graph, const Val *options, Budget *budget, Diags *diags);
/* The nodes that the running steps admit. Until then, all are admitted. */
void matcher_set_scope(Matcher *matcher, NodeFilter scope);
/* Until then, the reasons for refusals and faults are empty. */
void matcher_give_reasons(Matcher *matcher);
/* Until then, `matcher_read_set` is empty. */
void matcher_note_read_set(Matcher *matcher);
/* `watch` may be NULL. */
void matcher_watch_inside(Matcher *matcher, InnerWatch *watch, void *context);
void matcher_free(Matcher *matcher);

/* The pass whose rules are tried, and that `normal()` uses; `enabled` has an entry for each of its members. The
 * graph must be tracked while rules are tried on its nodes. */
void matcher_set_pass(Matcher *matcher, const Pass *pass, const bool *enabled);

/* Analyses the floats of the graph anew, if a rule of the pass needs that. Else the first try that needs it does. */
void matcher_analyse_floats(Matcher *matcher);
/* For values that have lost a reader. Adds to `relaxed` those at which less is refused now. */
void matcher_relax_floats(Matcher *matcher, const IdVec *released, IdVec *relaxed);
/* The analysis of the graph as it is; NULL unless the dialect describes floats. */
struct Numerics *matcher_numerics(Matcher *matcher);

/* As far as the checks are concerned. */
FloatChange matcher_float_change(const Matcher *matcher, const Rule *rule);
/* Whether the option `supported` is set. */
bool matcher_has_back_end(const Matcher *matcher);

/* Whether a member is enabled, and no `where` keeps it from the node. */
bool matcher_applies(Matcher *matcher, uint32_t member, NodeId value);
/* False only if a try in a sweep would come to nothing. It builds no term, and runs nothing that a user wrote. */
bool matcher_may_fire(Matcher *matcher, const Rule *rule, NodeId value);
/* One of the program's conditions. */
bool matcher_holds(Matcher *matcher, uint32_t condition, NodeId self);
/* The value of one that has no `self`. It lasts as long as the graph. */
Val matcher_compute(Matcher *matcher, uint32_t expression);

/* What a function of one parameter gives for the value; NaN if that is no number. `why` is NULL unless it has failed.
 */
double matcher_number_of(Matcher *matcher, const Def *function, NodeId value, Arena *arena, const char **why);
/* While nodes stand for the classes of an e-graph, two that are not equal may yet become so. */
void matcher_work_on_classes(Matcher *matcher, bool on_classes);

/* How the driver means to run the pass. */
typedef struct PassRequest {
    Order order;
    Walk walk;
    bool once;
    bool needs_steps;   /* somebody must see, time or allow each rewrite, or picks the nodes */
    bool counts_misses; /* somebody asks where rules did not fire */
    bool may_run_again;
} PassRequest;

/* Of a rule: the nodes at which it fired, failed a condition, was refused, or lost to an earlier rule. */
typedef struct RuleTotals {
    uint64_t fired, unmet, refused, lost;
} RuleTotals;

/* Misses that have a reason, which their rule's RuleTotals leaves out. */
typedef struct MissReason {
    uint32_t member;
    Outcome outcome;
    const char *text;
    uint64_t count;
} MissReason;

/* The caller gives it `members`, all zero, and the arena's heap. */
typedef struct PassTotals {
    RuleTotals *members;
    Arena arena;
    Vec(MissReason) reasons; /* in the order in which they first came up */
    StrMap index;
} PassTotals;

void totals_add_reason(PassTotals *totals, uint32_t member, Outcome outcome, const char *text);

/* Runs the pass to its end, if a machine can do that faster than tries at one node after another, and with the same
 * rewrites. Otherwise it changes nothing, and returns false; the totals then mean nothing. */
bool matcher_run_pass(Matcher *matcher, const PassRequest *request, PassTotals *totals);
/* After a pass that calls `normal()` has changed the graph: hides which machine has run it. */
void matcher_arrange_built_nodes(Matcher *matcher);

/* Opens a try, which changes nothing until it is committed. Tries nest, and each must be ended. */
Outcome matcher_try(Matcher *matcher, const Rule *rule, NodeId value);
/* The same for the tries of a sweep, which share what they learn about values with many readers. Such a try may miss a
 * match that has come about since the sweep started. */
Outcome matcher_try_in_sweep(Matcher *matcher, const Rule *rule, NodeId value);
/* Takes the open try, which is ready, on to the next way in which its rule matches. */
Outcome matcher_try_next(Matcher *matcher);
void matcher_start_sweep(Matcher *matcher);
/* Why the open try was refused or could not compute a condition, or the text of its error; may be NULL. */
const char *matcher_reason(const Matcher *matcher);
/* Of an open try that is ready: the values that it replaces, in the graph's order. New nodes are drafts until it is
 * committed. */
const Replacement *matcher_replacements(const Matcher *matcher, uint32_t *count);
/* Of an open try that is ready: each variable of the rule in turn, those of `let` too. False past the last. */
bool matcher_binding(const Matcher *matcher, uint32_t index, const RuleVariable **variable, Val *value);
/* How many operators deep the pattern of the open try reaches. */
uint32_t matcher_pattern_depth(const Matcher *matcher);
/* What the outermost open try has relied on, with those that were nested in it. */
const ReadSet *matcher_read_set(const Matcher *matcher);
/* Whether the open try has asked for the version of the dialect. */
bool matcher_has_read_version(const Matcher *matcher);
/* After such a try has failed and ended: tries again as if the version were newer, for `matcher_needed_version`. */
void matcher_try_newer_versions(Matcher *matcher, const Rule *rule, NodeId value);
/* A version of the dialect at which the rule would have fired where it did not, or 0. */
int64_t matcher_needed_version(const Matcher *matcher, const Rule *rule);
/* Carries out the open try, which must be ready, and adds to `change`. */
void matcher_commit(Matcher *matcher, Change *change);
void matcher_end(Matcher *matcher);

typedef enum MeaningEnd {
    MEANING_DONE,
    MEANING_POISON,
    MEANING_UNDEFINED, /* it says so, or has come to a fault */
    MEANING_TOO_LONG,
} MeaningEnd;

/* What the meaning of a declared operator makes of `node` for these inputs, among which NULL is poison. `*result` gets
 * a new reference, or NULL. The run does not notice. */
MeaningEnd matcher_meaning(Matcher *matcher, NodeId node, Tensor *const *inputs, Tensor **result);

/* It lasts until the graph or the pass changes. The graph must be tracked. */
Val matcher_fact(Matcher *matcher, const Analysis *analysis, NodeId value);
/* Two unknown facts are the same too. */
bool matcher_same_facts(Val a, Val b);
/* Whether the claim is false for the value's fact and these contents. */
bool matcher_claim_fails(Matcher *matcher, const Analysis *analysis, NodeId value, Tensor *contents);

/* False if there is no node at which it is worth a try. */
bool matcher_tries_nodes(const Matcher *matcher, const Rule *rule);
/* Runs a rule of the whole graph, and returns how often it fired. Only a rule that picks nodes asks the filter. */
uint64_t matcher_run_whole(Matcher *matcher, const Rule *rule, NodeFilter filter);

#endif
