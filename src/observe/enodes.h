/* The e-nodes and the terms of an e-graph, spelt as graph text. */
#ifndef OBSERVE_ENODES_H
#define OBSERVE_ENODES_H

#include "saturate/inspect.h"

/* A leaf, or an operator with its attributes. */
void enodes_write_head(Writer *out, Graph *graph, const Saturation *saturation, uint32_t number);
/* A term of the e-graph's proofs. `...` stands for what is deeper than that, or too much. */
void enodes_write_term(Writer *out, Graph *graph, const Saturation *saturation, TermId term, uint32_t depth);

#endif
