/* Computes whole models on the same inputs: with ONNX Runtime if it is there, and else with the interpreter. */
#ifndef MEASURE_HARNESS_H
#define MEASURE_HARNESS_H

#include "engine/engine.h"
#include "measure/mismatch.h"
#include "measure/runtime.h"

typedef struct Feed {
    const char *path; /* NULL if it was generated */
    Values values;
} Feed;

typedef struct Harness {
    Arena *arena;
    const rg_rules *rules;
    const char *folder; /* private */
    Runtime *runtime;
    Vec(Feed) feeds;
    Tolerance tolerance;
    bool is_foreign; /* the runtime does not know the dialect, as that of a plug-in */
} Harness;

/* If not, the interpreter computes the models. */
static inline bool harness_uses_runtime(const Harness *harness)
{
    return harness->runtime->version && !harness->is_foreign;
}

typedef struct Model {
    const char *path;
    const char *label; /* what messages call it */
    bool is_onnx;      /* else it is converted for the runtime, which does not keep it loaded */
} Model;

bool harness_add_feed(Harness *harness, Feed feed, Diags *diags);
/* A fresh graph with the types that a feed gives it, until the heap closes. NULL after an error. */
rg_graph *harness_open(const Harness *harness, Model model, size_t feed, Heap *heap, Diags *diags);
/* The outputs, in the model's order, live until the heap closes. */
bool harness_run(Harness *harness, Model model, size_t feed, Heap *heap, Values *outputs, Diags *diags);
/* Frees what the runtime keeps of it. */
void harness_unload(Harness *harness, Model model);
/* Whether a second run gives outputs that agree with these. If not, `*is_stable` is false, and that is no error. */
bool harness_run_again(Harness *harness, Model model, size_t feed, const Values *outputs, bool *is_stable,
                       Diags *diags);

typedef struct Divergence {
    Str value; /* empty if there is none */
    const char *operators[2], *how;
} Divergence;

/* The first value, in the order of the first model, that both have by name and that differs. */
bool harness_find_divergence(Harness *harness, const Model models[2], size_t feed, Divergence *divergence,
                             Diags *diags);

#endif
