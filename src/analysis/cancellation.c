#include "analysis/cancellation.h"

#include "analysis/magnitudes.h"

/* How far below the sum its terms are followed, and how many. */
enum { MAX_DEPTH = 4, MAX_TERMS = 32 };

typedef struct Term {
    NodeId value;
    double sum, largest; /* of its coefficients on the paths that lead to it */
} Term;

typedef struct Terms {
    Term items[MAX_TERMS];
    uint32_t count;
} Terms;

static bool add_term(Terms *terms, NodeId value, double coefficient)
{
    Term *term = terms->items;
    while (term < terms->items + terms->count && term->value != value)
        term++;
    if (term == terms->items + MAX_TERMS)
        return false;
    if (term == terms->items + terms->count)
        terms->items[terms->count++] = (Term){.value = value};
    term->sum += coefficient;
    term->largest = fmax(term->largest, fabs(coefficient));
    return true;
}

static void expand(Graph *graph, NodeId node, double coefficient, unsigned depth, const FloatFacts *facts, Terms *terms)
{
    if (depth == MAX_DEPTH || (facts[node].slopes[0] == 0 && facts[node].slopes[1] == 0))
        return;
    for (uint32_t i = 0; i < MIN(graph_arity(graph, node), (uint32_t)MAX_TERMS >> depth); i++) {
        NodeId operand = graph_uncaptured(graph, graph_operand(graph, node, i));
        double product = coefficient * facts[node].slopes[MIN(i, 1)];
        if (product != 0 && !facts[operand].is_constant && add_term(terms, operand, product))
            expand(graph, operand, product, depth + 1, facts, terms);
    }
}

bool cancellation_is_certain(Graph *graph, NodeId node, const FloatFacts *facts)
{
    if (float_use(&facts[node], 0) != USE_ADDEND || !may_hold_floats(graph, node))
        return false;
    Terms terms;
    terms.count = 0;
    expand(graph, node, 1, 0, facts, &terms);
    double max_ratio = magnitude_max_ratio(type_dtype(graph_type(graph, node)));
    for (uint32_t i = 0; i < terms.count; i++)
        if (fabs(terms.items[i].sum) * max_ratio < terms.items[i].largest)
            return true;
    return false;
}
