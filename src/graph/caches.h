/* A tracked graph builds its caches on demand: downstream.h, size_index.h, lists.h, digest.h, facts.h and symbols.h.
 * Code that changes the graph reports the change here, and names no cache. A cache reads the graph, and never changes
 * it. */
#ifndef GRAPH_CACHES_H
#define GRAPH_CACHES_H

#include "graph/digest.h"
#include "graph/downstream.h"
#include "graph/edits.h"
#include "graph/facts.h"
#include "graph/lists.h"
#include "graph/size_index.h"
#include "graph/symbols.h"

/* The value has gained or lost a use. */
static inline void caches_note_use(Graph *graph, NodeId value)
{
    if (UNLIKELY(graph->downstream))
        downstream_note_change(graph, value);
}

/* The value has a new type, or a new place in its region. */
static inline void caches_note_value(Graph *graph, NodeId value)
{
    if (graph->size_index)
        size_index_note(graph, value);
}

static inline void caches_note_type(Graph *graph, NodeId value)
{
    caches_note_value(graph, value);
    if (UNLIKELY(graph->facts))
        facts_forget(graph, graph_producer(graph, value));
}

static inline void caches_note_freed(Graph *graph, NodeId value)
{
    if (UNLIKELY(graph->facts))
        facts_drop(graph->facts, value);
}

static inline void caches_note_attached(Graph *graph, NodeId node)
{
    if (UNLIKELY(graph->downstream))
        downstream_note_captures(graph, node);
    edits_note(graph, node);
    if (UNLIKELY(graph->symbols.count))
        symbols_note(graph, node);
    caches_note_value(graph, node);
}

static inline void caches_note_detached(Graph *graph, NodeId node)
{
    edits_note(graph, node);
    if (graph->lists)
        lists_forget(graph, node);
}

/* An operand of the node becomes `value`. */
static inline void caches_note_operand(Graph *graph, NodeId node, uint32_t index, NodeId value)
{
    edits_note(graph, node);
    if (graph->lists && graph_has(graph, node, NODE_ATTACHED))
        lists_set_input(graph, node, index, value);
    if (graph->links[node].digest)
        digest_forget(graph, node);
    if (UNLIKELY(graph->facts))
        facts_forget(graph, node);
}

/* The two nodes are about to exchange their ids. */
static inline void caches_note_exchange(Graph *graph, NodeId a, NodeId b)
{
    caches_note_detached(graph, a);
    caches_note_detached(graph, b);
    digest_forget(graph, a);
    digest_forget(graph, b);
    if (graph->facts) {
        facts_forget(graph, a);
        facts_forget(graph, b);
    }
}

/* All nodes of a region have new places. */
static inline void caches_note_reordered(Graph *graph)
{
    size_index_free(graph);
}

static inline void caches_free(Graph *graph)
{
    downstream_forget(graph);
    size_index_free(graph);
    lists_free(graph);
    facts_free(graph);
    intmap_free(graph->heap, &graph->symbols);
    vec_free(graph->heap, &graph->digested_drafts);
}

#endif
