/* Small pictures of a term or of a rewrite, never the whole graph. They are plain values in an arena, so they outlast
 * the nodes that they show. All their text is spelt as graph text, with escapes. */
#ifndef OBSERVE_PREVIEW_H
#define OBSERVE_PREVIEW_H

#include "driver/event.h"

typedef struct Preview {
    Str head;  /* an operator, or for a leaf a name, a constant or `...` */
    Str attrs; /* `axis=1, keepdims=0` */
    Str label; /* the value's, if it is in the graph */
    uint32_t output;
    bool is_operator;
    bool is_new;     /* a rewrite builds it */
    bool is_context; /* an operator below the depth that was asked for, drawn because its value has no name */
    struct Preview *operands, *next;
} Preview;

typedef struct PreviewBinding {
    Str name, value;
} PreviewBinding;

typedef struct RewritePreview {
    const Rule *rule;
    Preview *before, *after; /* one of each for every root; NULL for a rule of the whole graph */
    PreviewBinding *bindings;
    uint32_t binding_count;
} RewritePreview;

/* How a person names a value of a tracked graph: by its name, else as `%SERIAL`. */
Str preview_label(Arena *arena, Graph *graph, NodeId value);
/* `^name` of the block that holds it; empty if its graph has none. */
Str preview_block(Arena *arena, Graph *graph, NodeId value);

/* What stands before the number of a value without a name. MLIR names its own values `%12`. */
static inline const char *preview_serial_prefix(const Graph *graph)
{
    return graph->is_ir ? "%n" : "%";
}

/* The term of a value, `depth` operators deep, in at most `max_nodes` nodes. */
Preview *preview_term(Arena *arena, Graph *graph, NodeId value, uint32_t depth, uint32_t max_nodes);
/* The same down to the values that are keys of `leaves`. */
Preview *preview_above(Arena *arena, Graph *graph, NodeId value, const IntMap *leaves, uint32_t max_nodes);
/* The rewrite that the matcher's open try of `rule` would make, as during EVENT_FIRED and EVENT_LOST. */
RewritePreview preview_rewrite(Arena *arena, Graph *graph, const Matcher *matcher, const Rule *rule);

/* On one line, with those that follow it. */
void preview_write(Writer *out, const Preview *preview);

/* An expression's span lacks the parentheses around its first and its last part. This adds them. */
Span preview_balanced(Span span);
/* The text of a rule from its name to its end; no source for a native one. */
Span preview_rule_span(const Rule *rule);
/* `FILE:LINE:COLUMN`, or `built in`. */
void preview_write_place(Writer *out, const Rule *rule);

#endif
