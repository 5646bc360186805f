/* What the static checks share: a space of terms, and a sandbox in which the engine runs a witness. */
#ifndef CHECK_CONFLICTS_CHECKER_H
#define CHECK_CONFLICTS_CHECKER_H

#include "check/conflicts/conflicts.h"
#include "check/conflicts/witness.h"

/* Chance finds values for short conditions, but not for long ones: those get only the plainest witnesses. */
enum { SHORT_CONDITIONS = 24, PLAINEST_ATTEMPTS = 2 };

typedef Vec(const Pass *) Passes;

/* From what matters most to what matters least. */
typedef enum Grade {
    GRADE_WRONG, /* the results of an overlap have different values */
    GRADE_LOOP,
    GRADE_APART, /* they never meet again, and nothing is known of their values */
    GRADE_DEAD,
    GRADE_SHADOW,
    GRADE_LARGER, /* they have the same value, but the rule that wins the node leads to the larger one */
    /* Among typed operators, the rest are no warnings. */
    GRADE_MISSED, /* a run misses the smaller one, since it rewrites an input first */
    GRADE_EQUAL,
    GRADE_UNDEFINED, /* they differ, but the term itself has no value */
    /* The rest are only counted. */
    GRADE_JOINS,
    GRADE_MARKED,
    GRADE_UNDECIDED,  /* the patterns unify, but no witness let both rules fire and the pass end */
    GRADE_UNEXAMINED, /* the conditions are too long */
    GRADE_NONE,
} Grade;

/* Of a pair of rules, or of one rule if both are the same. */
typedef struct Conflict {
    Grade grade;
    const Rule *first, *second;
    Str text;              /* the whole warning */
    const char *gist;      /* stands for all but its first line; may be NULL */
    uint32_t gap;          /* by how many operators a run misses the smaller result */
    bool is_note;          /* it is no warning */
    const DiagPart *parts; /* of the warning, for an editor */
    size_t part_count;
    uint32_t alike; /* how many further ones it stands for, of the same families */
} Conflict;

typedef struct Checker {
    const Program *program;
    const Compiled *compiled;
    Heap *heap;
    Arena arena;
    Diags *diags; /* holds a warning until it is filed */
    TermSpace space;
    CheckRequest request;
    bool with_library, is_thorough;
    bool *is_checked;    /* for each pass */
    bool *is_blamed;     /* for each rule: it is dead or it loops, so more about it would be noise */
    uint32_t *intricacy; /* for each rule, the size of its conditions with all that they call */
    IntMap marked;       /* pairs of rules */
    IntMap pairs;        /* from a pair to its place in `conflicts`, counted from 1 */
    Vec(Conflict) conflicts;

    /* The witness in the sandbox. */
    const Witness *witness;
    Step step;
    Settings *settings;
    Heap *sandbox;
    Diags *unheard;
    Graph *graph;
    RuleCounts *counts; /* of the last run */
} Checker;

/* sandbox.c */

/* Clears the sandbox and reads a witness. False if it is no graph that could run. */
bool sandbox_read(Checker *checker, const Witness *witness);
/* Tries a member of a pass at a position in the first output; NULL stands for that output. */
Outcome sandbox_try(Checker *checker, const Pass *pass, uint32_t member, const Position *position, bool commits);
/* It lasts as long as what is in the sandbox. */
Matcher *sandbox_matcher(Checker *checker);
/* Runs the step on what is in the sandbox, with a small limit. */
RunEnd sandbox_run(Checker *checker, const Step *step);
/* Runs that step again and again on the witness that was last read. */
Replay sandbox_replay(Checker *checker);

/* values.c */

enum { SAMPLE_COUNT = 48 };

/* What the outputs of a graph come to by the meanings of its operators, for inputs that depend only on their names. */
typedef struct Values {
    bool are_known, has_untyped_input;
    uint64_t defined; /* a bit for each sample that is neither poison nor undefined */
    uint64_t hashes[SAMPLE_COUNT];
} Values;

/* Of the graph in the sandbox. Inputs without a dtype get `untyped`. */
Values values_compute(Checker *checker, DType untyped);
/* How much it matters that a term has these two results. */
Grade values_compare(const Values *term, const Values *a, const Values *b);

/* findings.c */

/* Files the warning that has just been written. */
void findings_add(Checker *checker, Conflict conflict);
/* The same for an overlap, which replaces what was known of its pair. Those that are only counted have no warning. */
void findings_set_pair(Checker *checker, Conflict conflict);
Grade findings_grade(const Checker *checker, const Rule *a, const Rule *b);
void findings_report(Checker *checker, CheckRequest request, Diags *diags);

/* rivals.c */

/* The members that may match the term, however its holes are filled, in rising order. The caller frees the list. */
IdVec rivals_at(Checker *checker, const Pass *pass, Term *term);
/* Sorts a list, and drops what it repeats. */
void rivals_sort(IdVec *ids);

/* checker.c */

/* Whether faults there are to be reported. Those of the library are only if it was asked for. */
bool checker_owns_module(const Checker *checker, const Module *module);
bool checker_owns(const Checker *checker, const Rule *rule);
/* Whether two members, which may be one, are to be compared here. */
bool checker_may_pair(const Checker *checker, const Pass *pass, uint32_t a, uint32_t b);
bool checker_should_stop(const Checker *checker);
uint64_t checker_pair_key(const Rule *a, const Rule *b);
bool checker_is_marked(const Checker *checker, const Rule *a, const Rule *b);

/* Each reports what it finds. */
void find_impossible(Checker *checker, const Rule *rule);
void find_shadows(Checker *checker, const Pass *pass);
void find_overlaps(Checker *checker, const Pass *pass);
/* `step` is a pass or a `repeat`, and `passes` are all those in it. */
void find_cycles(Checker *checker, const Step *step, const Passes *passes);

#endif
