/* Small pictures of a term or of a rewrite, never the whole graph. They are plain values in an arena, so they outlast
 * the nodes that they show. All their text is spelt as graph text, with escapes. */
#ifndef OBSERVE_PREVIEW_H
#define OBSERVE_PREVIEW_H

#include "driver/event.h"

typedef struct Sketch {
    Str head;  /* an operator, or for a leaf a name, a constant or `...` */
    Str attrs; /* `axis=1, keepdims=0` */
    Str label; /* the value's, if it is in the graph */
    uint32_t output;
    bool is_operator;
    bool is_new;     /* a rewrite builds it */
    bool is_context; /* an operator below the depth that was asked for, drawn because its value has no name */
    struct Sketch *operands, *next;
} Sketch;

typedef struct SketchBinding {
    Str name, value;
} SketchBinding;

typedef struct RewriteSketch {
    const Rule *rule;
    Sketch *before, *after; /* one of each for every root; NULL for a rule of the whole graph */
    SketchBinding *bindings;
    uint32_t binding_count;
} RewriteSketch;

/* How a person names a value of a tracked graph: by its name, else as `%SERIAL`. */
Str sketch_label(Arena *arena, Graph *graph, NodeId value);
/* The term of a value, `depth` operators deep, in at most `max_nodes` nodes. */
Sketch *sketch_term(Arena *arena, Graph *graph, NodeId value, uint32_t depth, uint32_t max_nodes);
/* The same down to the values that are keys of `leaves`. */
Sketch *sketch_above(Arena *arena, Graph *graph, NodeId value, const IntMap *leaves, uint32_t max_nodes);
/* The rewrite that the matcher's open try of `rule` would make, as during EVENT_FIRED and EVENT_LOST. */
RewriteSketch sketch_rewrite(Arena *arena, Graph *graph, const Matcher *matcher, const Rule *rule);

/* On one line, with those that follow it. */
void sketch_write(Writer *out, const Sketch *sketch);

/* An expression's span lacks the parentheses around its first and its last part. This adds them. */
Span sketch_balanced(Span span);
/* The text of a rule from its name to its end; no source for a native one. */
Span sketch_rule_span(const Rule *rule);
/* `FILE:LINE:COLUMN`, or `built in`. */
void sketch_write_place(Writer *out, const Rule *rule);

#endif
