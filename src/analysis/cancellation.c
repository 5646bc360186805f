#include "analysis/cancellation.h"

#include "analysis/magnitudes.h"
#include "graph/ranges.h"

/* How far below the sum its terms are followed, and how many. */
enum { MAX_DEPTH = 6, MAX_PATHS = 32 };

typedef struct Term {
    NodeId value;
    uint32_t paths; /* that lead to it */
    Interval sum;   /* of its coefficients on those */
    double largest;
} Term;

typedef struct Terms {
    Term items[MAX_PATHS];
    uint32_t count, paths;
} Terms;

static void add_path(Terms *terms, NodeId value, Interval coefficient)
{
    Term *term = terms->items;
    while (term < terms->items + terms->count && term->value != value)
        term++;
    if (term == terms->items + terms->count)
        terms->items[terms->count++] = (Term){.value = value};
    terms->paths++;
    term->paths++;
    term->sum = range_add(term->sum, coefficient);
    term->largest = fmax(term->largest, range_largest(coefficient));
}

static bool is_zero(Interval slope)
{
    return slope.low == 0 && slope.high == 0;
}

typedef struct Path {
    NodeId value;
    unsigned depth;
    Interval coefficient;
} Path;

/* Breadth first, so that a limit cuts off the terms that lie furthest away. */
static void find_terms(Graph *graph, NodeId sum, const FloatFacts *facts, Terms *terms)
{
    Path paths[MAX_PATHS + 1];
    paths[0] = (Path){sum, 0, {1, 1}};
    for (uint32_t next = 0; next <= terms->paths && paths[next].depth < MAX_DEPTH; next++) {
        Path path = paths[next];
        const Interval *slopes = facts[path.value].slopes;
        if (is_zero(slopes[0]) && is_zero(slopes[1]))
            continue;
        for (uint32_t i = 0; i < MIN(graph_arity(graph, path.value), MAX_PATHS) && terms->paths < MAX_PATHS; i++) {
            NodeId operand = graph_uncaptured(graph, graph_operand(graph, path.value, i));
            if (is_zero(slopes[MIN(i, 1)]) || facts[operand].is_constant)
                continue;
            Interval coefficient = range_multiply(path.coefficient, slopes[MIN(i, 1)]);
            add_path(terms, operand, coefficient);
            paths[terms->paths] = (Path){operand, path.depth + 1, coefficient};
        }
    }
}

bool cancellation_is_likely(Graph *graph, NodeId node, const FloatFacts *facts)
{
    if (float_use(&facts[node], 0) != USE_ADDEND || !may_hold_floats(graph, node))
        return false;
    Terms terms;
    terms.count = terms.paths = 0;
    find_terms(graph, node, facts, &terms);
    double max_ratio = magnitude_max_ratio(type_dtype(graph_type(graph, node)));
    for (const Term *term = terms.items; term < terms.items + terms.count; term++)
        if (term->paths > 1 && range_smallest(term->sum) * max_ratio < term->largest)
            return true;
    return false;
}
