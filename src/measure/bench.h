/* Computes whole models on the same inputs: with ONNX Runtime if it is there, and else with the interpreter. */
#ifndef MEASURE_BENCH_H
#define MEASURE_BENCH_H

#include "engine/engine.h"
#include "measure/mismatch.h"
#include "measure/runtime.h"

typedef struct Feed {
    const char *path; /* NULL if it was generated */
    Values values;
} Feed;

typedef struct Bench {
    Arena *arena;
    const rg_rules *rules;
    const char *folder; /* private */
    Runtime *runtime;
    Vec(Feed) feeds;
    Tolerance tolerance;
    bool is_foreign; /* the runtime does not know the dialect, as that of a plug-in */
} Bench;

/* If not, the interpreter computes the models. */
static inline bool bench_uses_runtime(const Bench *bench)
{
    return bench->runtime->version && !bench->is_foreign;
}

typedef struct Model {
    const char *path;
    const char *label; /* what messages call it */
    bool is_onnx;      /* else it is converted for the runtime, which does not keep it loaded */
} Model;

bool bench_add_feed(Bench *bench, Feed feed, Diags *diags);
/* A fresh graph with the types that a feed gives it, until the heap closes. NULL after an error. */
rg_graph *bench_open(const Bench *bench, Model model, size_t feed, Heap *heap, Diags *diags);
/* The outputs, in the model's order, live until the heap closes. */
bool bench_run(Bench *bench, Model model, size_t feed, Heap *heap, Values *outputs, Diags *diags);
/* Frees what the runtime keeps of it. */
void bench_unload(Bench *bench, Model model);
/* Whether a second run gives outputs that agree with these. If not, `*is_stable` is false, and that is no error. */
bool bench_run_again(Bench *bench, Model model, size_t feed, const Values *outputs, bool *is_stable, Diags *diags);

typedef struct Divergence {
    Str value; /* empty if there is none */
    const char *operators[2], *how;
} Divergence;

/* The first value, in the order of the first model, that both have by name and that differs. */
bool bench_find_divergence(Bench *bench, const Model models[2], size_t feed, Divergence *divergence, Diags *diags);

#endif
