/* What a run is asked to do, resolved against a program. Read-only during runs, so threads can share it. */
#ifndef DRIVER_SETTINGS_H
#define DRIVER_SETTINGS_H

#include "lang/program.h"
#include "rewrite/surgery.h"

enum { LIMIT_DEFAULT = -1, LIMIT_NONE = 0, SETTING_AS_WRITTEN = -1 };

/* A symbol if it has a name; else a number, or DIM_UNKNOWN. */
typedef struct AxisSize {
    Str name;
    Dim size;
} AxisSize;

typedef struct InputShape {
    Str input;
    const AxisSize *axes;
    uint32_t rank;
} InputShape;

typedef struct FixedDim {
    Str name;
    int64_t size;
} FixedDim;

typedef struct Settings {
    const Program *program;
    Arena arena;

    /* Set these directly. */
    int order, walk; /* an Order and a Walk for every pass, or SETTING_AS_WRITTEN */
    bool once;
    int64_t max_rewrites;
    int64_t max_nodes, max_rounds; /* these four are for saturation */
    double max_seconds;
    bool has_cost;
    Cost cost;
    uint64_t max_work; /* for trial runs, instead of the usual limit; or 0 */
    bool check_each;   /* the sanity check after every rewrite, not only after every pass */
    bool verify;       /* for whoever starts the run, which then gives it a verifier as its controller */
    ShapePolicy shapes;
    bool freeze;
    Vec(InputShape) input_shapes;
    Vec(FixedDim) fixed_dims;
    PortLists inputs, outputs;
    Vec(Renaming) renamings;
    DataPlace data_place;
    const Step *prelude;  /* runs before all else, whatever `--only` says */
    const Step *postlude; /* the same, after all else */
    bool skips_roots;     /* so only those two run */
    const Step *steps;    /* instead of the steps of every root; a test sets its module's */

    /* Set these through the functions below. */
    Val *options;
    bool *is_set;            /* for each option */
    OpTable ops;             /* the program's, and those that only the options name */
    bool *disabled, *chosen; /* for each of the program's `defs` */
    bool has_chosen;
} Settings;

/* The defaults. They live until the heap closes. */
Settings *settings_new(Heap *heap, const Program *program);

/* Each reports an unknown name or an unfit value at `place`, which may be zero, and then returns false. */

/* Makes an integer a float where the option is one. */
bool settings_coerce(const Option *option, Val *value, Span place, Diags *diags);
bool settings_set(Settings *settings, Str option, Val value, Span place, Diags *diags);
/* The value as typed on a command line: an expression, or bare text for an option that is a string. */
bool settings_set_text(Settings *settings, Str option, Str value, Diags *diags);
/* A rule or a pass. */
bool settings_disable(Settings *settings, Str name, Diags *diags);
bool settings_only(Settings *settings, Str name, Diags *diags);
/* Runs just this pipeline, pass or rule, as `module` sees it or, for NULL, the last root that has one. */
bool settings_start_at(Settings *settings, const Module *module, Str name, Span place, Diags *diags);

/* Whether any pass has the order `saturate`. */
bool settings_may_saturate(const Settings *settings);

#endif
