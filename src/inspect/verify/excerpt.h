/* Both sides of a rewrite, cut out of the graph as one flat program.
 *
 * The cut runs just below the nodes that the rule has looked into. Of a value beneath it the rule knows only the type,
 * so the rewrite has to hold for any value of that type. */
#ifndef INSPECT_VERIFY_EXCERPT_H
#define INSPECT_VERIFY_EXCERPT_H

#include "driver/event.h"

typedef enum PartKind {
    PART_ABSENT, /* part 0, an omitted operand */
    PART_INPUT,
    PART_CONSTANT,
    PART_NODE,
    PART_OUTPUT, /* a further output, right after its node */
} PartKind;

typedef struct Part {
    PartKind kind;
    NodeId value;
    bool is_new;              /* the rewrite builds it */
    const uint32_t *operands; /* of a node: parts that come before it */
} Part;

typedef struct Sides {
    uint32_t before, after; /* the parts of a root and of what replaces it */
} Sides;

typedef struct Excerpt {
    Arena arena;
    Graph *graph;
    Matcher *matcher;
    Vec(Part) parts;
    Vec(Sides) roots;
    IntMap part_of_value;
    const char *obstacle; /* why it cannot be computed, or NULL */
} Excerpt;

/* Of the rewrite that a pilot is asked about. */
Excerpt excerpt_cut(Graph *graph, const Program *program, const Event *event);
void excerpt_free(Excerpt *excerpt);

#endif
