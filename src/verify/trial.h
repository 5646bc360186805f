/* One computation of both sides of a rewrite. */
#ifndef VERIFY_TRIAL_H
#define VERIFY_TRIAL_H

#include "verify/points.h"
#include "verify/shake.h"

/* Sizes for symbols, in the order in which the inputs have them. */
typedef struct Sizing {
    int64_t size;
    bool are_distinct; /* they count up from `size` */
    unsigned ones;     /* a bit for each that is 1 instead, repeating after SIZING_PERIOD */
    bool is_empty;     /* those are 0, not 1 */
} Sizing;

enum { SIZING_PERIOD = 4 };

/* All that decides the inputs. */
typedef struct Setup {
    DType dtype; /* these two for inputs whose own is unknown */
    int32_t rank;
    Sizing sizing;
    Flavour flavour;
    uint32_t turn; /* how many trials of this flavour came before */
    uint64_t seed;
    uint64_t switches_off; /* a bit for each single bool and each optional, in order: it is false, or empty */
    size_t max_elements;
    uint64_t max_work;   /* see Execution */
    const Point *points; /* for each part, or NULL */
} Setup;

typedef struct Binding {
    Dim symbol, size; /* DIM_UNKNOWN for a dimension that has no symbol */
} Binding;

typedef enum TrialEnd {
    TRIAL_DONE,
    TRIAL_TOO_LARGE,
    TRIAL_TOO_LONG,
    TRIAL_UNDEFINED, /* it came to an operator that cannot be computed on any input */
    TRIAL_UNFIT,     /* the graph as it is cannot compute with these inputs, or would never see them */
    TRIAL_BROKEN,    /* it can, but a new node cannot */
    TRIAL_INVALID,   /* the same, and not for want of support: no runtime may accept that node */
} TrialEnd;

/* Set the first two, and leave the rest zero. */
typedef struct Trial {
    Slice *slice;
    const Palette *palette;
    Setup setup;
    Vec(Binding) sizes;
    Datum *values;     /* for each part */
    uint32_t switches; /* how many the inputs have */
    uint64_t work;
    bool is_undefined, is_invalid;
    bool has_no_behaviour; /* the meaning of the node that is stuck says that it is undefined */
    bool is_too_slow;      /* that meaning takes too many steps */
    Coverage coverage;
    NodeId stuck; /* the node that could not be computed, if any */
} Trial;

/* Makes the inputs, and computes. */
TrialEnd trial_run(Trial *trial, Setup setup);
/* Computes from the inputs that stand in `values`. */
TrialEnd trial_compute(Trial *trial, Shake shake);
/* A trial on the same inputs, with nothing computed yet. */
Trial trial_copy(const Trial *trial);
void trial_free(Trial *trial);

#endif
