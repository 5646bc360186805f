/* The state of a run, which the files of the driver share. */
#ifndef DRIVER_DRIVER_H
#define DRIVER_DRIVER_H

#include "driver/run.h"
#include "exec/matcher.h"

/* The steps with settings that are running, innermost first. */
typedef struct Scope {
    const Step *step;
    const struct Scope *outer;
} Scope;

typedef struct RuleError {
    const Rule *rule;
    const char *text;
    OpId op;
    Str name; /* of the node */
} RuleError;

/* At two equal moments, the graph and the settings are the same. */
typedef struct Moment {
    uint64_t changes; /* plus one */
    uint32_t scope_number;
} Moment;

typedef struct Driver {
    const RunRequest *request;
    const Settings *settings;
    const Program *program;
    Graph *graph;
    Diags *diags;
    Matcher *matcher;
    Budget budget;
    bool is_detailed;    /* some observer is */
    bool *reached;       /* for each of the program's `defs`: a pass that has run, or that is part of one */
    IntMap normal_forms; /* from a node that this pass has got from `normal()` to its serial, if `is_detailed` */
    RunEnd end;
    bool is_required;  /* the prelude or the postlude is running */
    bool is_repeating; /* a `repeat` is past its first iteration */
    /* Nodes up to this one were there before the pass, or before that `repeat`'s first iteration ended. */
    uint32_t old_serials;
    uint32_t input_nodes;
    uint64_t changes; /* to the graph, so far: the number of steps */
    /* Saturation takes steps that may leave the graph as it was, and may change it without one. */
    uint64_t idle_steps, stepless_changes;
    bool *is_left_out;  /* for each rule: saturation has said so; NULL until it runs */
    bool *has_swept;    /* for each pass: it has run on the worklist */
    uint64_t *idle_at;  /* for each rule, one more than `changes` when it was last known to fire nowhere */
    Moment *settled_at; /* for each pass, when it last ended; zero if it has not run */
    /* The settings' options and disabled names, as the running steps have changed them. */
    Val *options;
    bool *disabled;
    const Scope *scope;
    uint32_t scope_number; /* stands for the running steps that have settings; 0 if there are none */
    IntMap step_numbers, scope_numbers;
    Vec(const Val *) scope_options; /* for each of those numbers */
    IdVec wheres;                   /* the conditions of those steps */
    Vec(RuleError) errors;
    IntMap blamed; /* the serials of the nodes that have one */
} Driver;

/* One run of one pass, with the overrides applied. */
typedef struct PassRun {
    Driver *driver;
    const Pass *pass;
    const bool *enabled; /* for each member */
    Order order;
    Walk walk;
    bool once, has_where;
    bool is_at_limit; /* of saturation */
    unsigned reads;   /* what its enabled rules read, together */
    uint32_t depth;   /* of their deepest pattern */
    uint32_t round;
    uint32_t last_round; /* of saturation: the highest so far */
    /* In compiler IR. */
    bool alternates;   /* it goes back to its whole-graph rules before it confirms a fixed point */
    uint64_t swept_at; /* one more than the graph's `edits` when the last full sweep began, or 0 */
} PassRun;

/* For each region, whether a rule might fire there that did not in the last full sweep; NULL if that goes for all. The
 * caller frees it. */
bool *schedule_unsettled_regions(const PassRun *run);

/* Says whether the run has not ended, which it does here if a callback of the host has failed. */
static inline bool driver_goes_on(Driver *driver)
{
    if (UNLIKELY(driver->graph->host.failure))
        driver->end = RUN_FAILED;
    return driver->end == RUN_DONE;
}

/* It grows exactly when the graph changes. */
static inline uint64_t driver_progress(const Driver *driver)
{
    return driver->changes - driver->idle_steps + driver->stepless_changes;
}

/* Fills in the pass, its order and the round. */
void driver_emit(const PassRun *run, Event event);
/* Whether the controller, if there is one, lets a step be taken. */
bool driver_may_fire(const PassRun *run, const Rule *rule, NodeId value);
/* The same for any EVENT_FIRED. */
bool driver_allows(const PassRun *run, Event step);

/* Applies the settings that concern the graph's inputs, and infers types. */
RunEnd prepare_graph(Driver *driver);
/* Also after the last pass, since rewriting can show that a declaration is stale. */
void prepare_remove_stale(Driver *driver);

/* Warns of names in rule files without `use` that the graph's dialect does not have. */
void spelling_check(Driver *driver);

/* Fills in the driver's options and disabled names. */
void scope_start(Driver *driver);
/* Calls `run` for the step, under the step's settings. */
void scope_run(Driver *driver, const Step *step, void (*run)(Driver *, const Step *));
/* What runs in place of a pass or a pipeline, or NULL. `*scope` becomes the one in which it runs: that in which it was
 * named, so that it can run what it replaces. */
const Step *scope_stand_in(const Scope **scope, const Def *def);
/* Whether the `where` of each running step holds. */
bool scope_admits(Driver *driver, NodeId value);

/* The open try has ended in `error(...)`. That ends the run, now or at `errors_report`. */
void errors_raise(PassRun *run, const Rule *rule, NodeId value);
void errors_report(Driver *driver);
/* Ends the run unless the graph is sane. `after` is the kind of the culprit: "rule" or "pass". */
void errors_check_sanity(Driver *driver, const char *after, const Def *culprit);

/* Runs a pass after those that it requires, unless the settings or an earlier run make that needless. */
void pass_run(Driver *driver, const Pass *pass, bool is_required);
/* Whether a rule, or a pass through which it came, is marked. */
bool member_is_marked(const bool *marks, const Member *member);
/* Runs a pass to its end without the worklist; false, having done nothing, if it cannot. */
bool totals_run_pass(PassRun *run);
/* Runs a pass on an e-graph. */
void saturate_pass(PassRun *run);
/* Runs a pass to its end on the worklist. */
void sweep_pass(PassRun *run);

/* Tries the candidates on a node in turn, and commits the first that is ready. With `only`, it tries just that
 * member, and the candidates are its rivals. Says whether one fired; `driver->end` says whether to go on. */
bool visit_node(PassRun *run, NodeId value, Candidates candidates, const uint32_t *only, Change *change);
/* The same for one rule, of any pass, whatever would keep it from the node. */
bool visit_with_rule(PassRun *run, const Rule *rule, NodeId value, Change *change);

/* These note the rules that were still firing, and end the run. */
void unsettled_cycle(Driver *driver, const Pass *pass, uint64_t since_step);
void unsettled_budget(Driver *driver, const Pass *pass);
void unsettled_repeat(Driver *driver, const Step *repeat, unsigned iterations, uint64_t since_step);

/* sizes.c */

typedef enum SizeStage { BEFORE_CUT, AFTER_CUT } SizeStage;

/* Applies those of the settings' shapes and sizes that are for the inputs of this stage. */
RunEnd sizes_apply(Driver *driver, SizeStage stage);

#endif
