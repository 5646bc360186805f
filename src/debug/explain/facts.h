/* The facts of analyses, as a person reads them. */
#ifndef DEBUG_EXPLAIN_FACTS_H
#define DEBUG_EXPLAIN_FACTS_H

#include "debug/explain/nodes.h"

/* An indented line for each analysis. The graph must be tracked, and a run on it does not notice. */
void facts_write_of(const Scribe *scribe, const Compiled *compiled, const Val *options, NodeId value, Diags *diags);
/* A line for each value but the constants, with the facts that are known of it. */
void facts_write_all(const Scribe *scribe, const Compiled *compiled, const Val *options, Diags *diags);

#endif
