/* `regraft explain`: watches a run, and tries some rules on some nodes along the way.
 *
 * Each node is tried whenever a pass that has the rule ends, and at the end of the run. Before each step, so are the
 * nodes around it: one that matches then, and no longer afterwards, has been spoilt by that step. */
#ifndef DEBUG_EXPLAIN_SURVEY_H
#define DEBUG_EXPLAIN_SURVEY_H

#include "debug/explain/examine.h"
#include "debug/explain/provenance.h"
#include "driver/run.h"

/* At least one of the two names is given. */
typedef struct Question {
    Str rule, node;
    bool all;          /* nothing is left out of the answer */
    const bool *rules; /* may stand in for both names: for each of the program's rules, whether it is asked about */
} Question;

typedef struct Entry {
    Finding finding;
    bool is_void; /* the rule has fired there after all */
} Entry;

/* One rule that is asked about. */
typedef struct Inquiry {
    const Rule *rule;
    uint64_t fired, first_step; /* at the nodes that are asked about */
    const Pass *last_pass;      /* that has run it */
} Inquiry;

/* A node that matched before the last step, with what to say if it no longer does. */
typedef struct Threat {
    Inquiry *inquiry;
    NodeHandle handle;
    Finding finding;
} Threat;

typedef struct Survey {
    Heap *heap;
    Arena arena;
    Question question;
    const Compiled *annotated;
    const Settings *settings;
    Observer observer;
    Controller controller; /* it lets every step fire */
    Examiner *examiner;
    Provenance *provenance; /* if a node is asked about */
    Vec(Inquiry) inquiries;
    Vec(Entry) entries; /* the latest for each rule and node */
    IntMap entry_index;
    Vec(Threat) threats;
    Inquiry *whole; /* of a rule of the whole graph that was let fire last, and may have done nothing */
    uint64_t whole_step;
    IdVec around;
    uint32_t depth; /* of the deepest pattern */
} Survey;

/* It lives in `heap`, which must be that of the graph to be run. NULL, with an error, if there is no such rule. Run
 * with its `observer` and its `controller`. */
Survey *survey_new(Heap *heap, const Compiled *compiled, const Settings *settings, Question question, Diags *diags);
/* Call it after the run, which `is_done` unless it failed or did not settle. False, with an error, if there was no such
 * node. */
bool survey_finish(Survey *survey, Graph *graph, bool is_done, Diags *diags);

/* report.c */
void survey_write(Survey *survey, Graph *graph, Writer *out);
/* In a few words and without a line end, why a rule has not fired. */
void survey_write_nearest(Survey *survey, const Inquiry *inquiry, Writer *out);

#endif
