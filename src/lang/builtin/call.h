/* What operators and built-in functions compute with, and the conversions that they share. */
#ifndef LANG_BUILTIN_CALL_H
#define LANG_BUILTIN_CALL_H

#include "graph/graph.h"

enum { MAX_LIST_ITEMS = 1 << 24, MAX_LIST_NESTING = 64 };

typedef Vec(Tensor *) TensorVec;

/* What a try has relied on, beyond types and constants. */
typedef struct ReadSet {
    IdVec opened;      /* nodes whose operator or inputs it has looked at */
    double slack;      /* the largest relative difference that `~` or `close` has let pass */
    bool trusts_names; /* `likely_equal` took two sizes for one */
    bool is_partial;   /* a fact rests on more nodes than `opened` lists */
} ReadSet;

typedef struct Call {
    Graph *graph; /* NULL where there is none; then no argument is a node */
    Arena *arena;
    TensorVec *tensors;           /* receives a reference to each new tensor */
    const Val *supported;         /* the option; NULL where there is no run */
    const IntMap *functions;      /* from an operator to the region that defines it */
    struct Offsets *offsets;      /* for `input_at`; NULL where there is no run */
    const struct Builtin *callee; /* set only by the machine */
    const Val *args;
    uint32_t count;
    bool wrapping;     /* inside `wrap`: integers may be wide */
    bool follows_ieee; /* inside a typed operator's meaning: floats give infinities and NaN, not faults */
    uint64_t work;     /* grows with the items made and compared */
    bool is_terse;     /* nobody will read a fault, unless it is a misuse */
    const char *fault;
    bool misuse;             /* the fault lies with the rule, not with the graph */
    bool on_classes;         /* nodes stand for those of an e-graph */
    bool has_mixed_kinds;    /* a list was compared with a number */
    ReadSet *read_set;       /* NULL unless somebody will ask */
    bool has_read_version;   /* `opset()` was called */
    int64_t assumed_version; /* what it gives, unless this is 0 */
} Call;

static inline void call_note_opened(Call *call, NodeId node)
{
    if (UNLIKELY(call->read_set))
        vec_push(call->graph->heap, &call->read_set->opened, node);
}

/* These record the first fault, and give unknown. */
PRINTF_LIKE(2) Val call_fail(Call *call, const char *format, ...);
void call_vfail(Call *call, const char *format, va_list arguments);
Val call_misuse(Call *call, const char *wanted, Val found);

/* The tensor of a constant node or a tensor; else NULL. */
Tensor *call_tensor(const Call *call, Val value);
/* A scalar constant as its number, and a node that is not constant as unknown; anything else as it is. */
Val call_scalar(const Call *call, Val value);
/* A constant that is one string as that string; anything else as it is. */
Val call_text(const Call *call, Val value);
/* Each converts `*value` in place. False if it is unknown, or after a fault. */
bool call_number(Call *call, Val *value);  /* also a symbolic dimension */
bool call_integer(Call *call, Val *value); /* of 64 signed bits */
bool call_list(Call *call, Val *value);
bool call_string(Call *call, Val *value);
bool call_node(Call *call, Val *value);
/* A boolean or unknown. */
Val call_truth(Call *call, Val value);

/* Whether the option `supported` allows an operator. It always allows constants, the operator that only names a value,
 * and calls of the local functions that rules can enter. */
bool call_supports(const Call *call, OpId op);

/* Whether a number is `wanted`, to a relative tolerance. */
bool call_is_close(Call *call, double number, double wanted, double tolerance);

/* Room for a new list, not cleared; NULL after a fault. */
Val *call_items(Call *call, size_t count);

/* A new list, whose `*items` the caller fills in. After a fault it is unknown, and its count is 0. */
static inline Val call_new_list(Call *call, size_t count, Val **items)
{
    *items = call_items(call, count);
    return *items ? val_list(*items, count) : UNKNOWN;
}

#endif
