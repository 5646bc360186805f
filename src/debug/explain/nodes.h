/* Nodes as a person meets them: by name, on one line, with their readers. The graph must be tracked. */
#ifndef DEBUG_EXPLAIN_NODES_H
#define DEBUG_EXPLAIN_NODES_H

#include "driver/event.h"
#include "graph/handle.h"
#include "graph/uses.h"

typedef struct Scribe {
    Graph *graph;
    Arena *scratch; /* left as it was */
    Writer *out;
} Scribe;

/* Every value, region by region in the graph's order. The caller frees the vector. */
IdVec nodes_all(Graph *graph);
/* A value by its name, its node's name, an output's name or its label; else NO_NODE. `suggestion` may be NULL. */
NodeId nodes_find(Graph *graph, Str name, Suggestion *suggestion);
/* Of a label such as `%12`; else 0. */
uint32_t nodes_serial_of(const Graph *graph, Str label);
NodeId nodes_with_serial(const Graph *graph, uint32_t serial);
void nodes_report_unknown(const Suggestion *suggestion, const char *when, Diags *diags);

/* Replaces `sources` by what a step that a controller is asked about works on: the roots, then the nodes and constants
 * that its pattern has matched. Returns the number of roots. */
uint32_t nodes_of_step(Graph *graph, const Event *step, IdVec *sources);

/* `y` */
void nodes_write_label(const Scribe *scribe, NodeId value);
/* `y = Add(x, 1)`, and with the type `y: f32[8] = Add(x, 1)` */
void nodes_write_line(const Scribe *scribe, NodeId value, bool with_type);
/* With the type, and nothing shortened. */
void nodes_write_whole_line(const Scribe *scribe, NodeId value);
/* `2 readers: z (Relu), an output of the graph` */
void nodes_write_readers(const Scribe *scribe, NodeId value);
/* Any value of the rule language; a node on one line, with its type. */
void nodes_write_value(const Scribe *scribe, Val value);
/* `before => after`, of the matcher's open try; on two lines if it is long. */
void nodes_write_rewrite(const Scribe *scribe, const Matcher *matcher, const Rule *rule);

#endif
