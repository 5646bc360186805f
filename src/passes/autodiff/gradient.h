/* The native rules behind gradients. They know no operator of any dialect: they build *markers*, which the rules in
 * rules/compile/gradients.rules declare and replace.
 *
 * Each works on the main graph as a whole, and returns how often it fired. */
#ifndef PASSES_AUTODIFF_GRADIENT_H
#define PASSES_AUTODIFF_GRADIENT_H

#include "exec/native.h"

typedef enum Marker {
    MARKER_REQUEST, /* GradientOf(loss, w) */
    MARKER_SEED,    /* GradSeed(loss): the gradient of the loss itself; the backward pass starts here */
    MARKER_STEP,    /* Grad(y, g, input=i): what `g`, the gradient of `y`, contributes to that input of its node */
    MARKER_SUM,     /* GradSum(a, b) */
    MARKER_ZERO,    /* GradZero(x) */
    MARKER_DELAY,   /* Delayed(x, g): `x`, but not before `g` has been computed */
} Marker;

/* Adds an output that is a request for each weight, and makes the weights inputs, which no rule folds or merges. */
uint64_t gradient_request(const PassContext *context);
/* Replaces the requests by a backward pass of markers. */
uint64_t gradient_differentiate(const PassContext *context);
/* Makes the backward pass compute again most of what it reads from the forward pass. */
uint64_t gradient_recompute(const PassContext *context);

static inline bool is_float(Graph *graph, NodeId value)
{
    return dtype_is_float(type_dtype(graph_type(graph, value)));
}

/* markers.c */

/* 0 if neither the rules nor the graph mention it. */
OpId marker_op(const Graph *graph, Marker marker);
/* Attaches a draft before a node, with the types and the origin of `like`, and returns it. */
NodeId marker_place(Graph *graph, const Rule *rule, NodeId draft, NodeId like, NodeId before);
/* A new marker of one or two operands, placed in that way. The caller owns a reference. */
NodeId marker_add(Graph *graph, const Rule *rule, Marker marker, const NodeId operands[2], NodeId like, NodeId before);

#endif
