/* Which changes to a float value its readers would turn into another result. */
#ifndef ANALYSIS_SENSITIVITY_H
#define ANALYSIS_SENSITIVITY_H

#include "graph/floats.h"
#include "graph/graph.h"

/* The errors that readers can take, from the most to the least. */
typedef enum Accuracy {
    ACCURACY_ABSOLUTE, /* those in the last digits of 1 */
    ACCURACY_NORMWISE, /* those in the last digits of the terms that make the value */
    ACCURACY_RELATIVE, /* those in the last digits of each element, however small it is */
    ACCURACY_TIES,     /* none, unless a layer lies between: a runtime's order of summation then decides ties anyway */
    ACCURACY_EXACT,    /* none */
} Accuracy;

typedef struct Sensitivity {
    Accuracy accuracy;
    OpId reader;      /* one that asks for that accuracy, or 0 for an output of the graph */
    OpId sign_reader; /* one that tells 0 from -0, or 0 */
} Sensitivity;

#define SENSITIVITY_OF_OUTPUT ((Sensitivity){.accuracy = ACCURACY_NORMWISE})

/* Adds what `more` asks for, and says whether that was anything. */
bool sensitivity_raise(Sensitivity *sensitivity, Sensitivity more);
/* What remains of it for a value in that range. */
Sensitivity sensitivity_within(Sensitivity sensitivity, Interval range);
/* What a node asks of an operand, if `result` is asked of its outputs. `facts` has an entry for each node, by id. */
Sensitivity sensitivity_of_operand(Graph *graph, NodeId node, uint32_t operand, Sensitivity result,
                                   const FloatFacts *facts);

#endif
