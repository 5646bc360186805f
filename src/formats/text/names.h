/* Values by name. Large graphs number their values in order, so names that differ only in their last digits share a
 * page, which keeps the table small and the recent names in the cache. */
#ifndef FORMATS_TEXT_NAMES_H
#define FORMATS_TEXT_NAMES_H

#include "graph/graph.h"

/* Zero is an empty table. */
typedef struct Names {
    StrMap whole;
    StrMap stems; /* to the end of a page */
    IdVec pages;
    Str recent_stem; /* of the last call of `names_at` that used a page, and its end */
    uint32_t recent_end;
} Names;

/* As the same functions of a StrMap. */
NodeId names_get(const Names *names, Str name);
NodeId *names_at(Heap *heap, Names *names, Str name);
void names_suggest(const Names *names, const Graph *graph, Suggestion *suggestion);
void names_free(Heap *heap, Names *names);

/* Whether it is `#` and digits. In JSON, that stands for a value without a name. */
bool names_is_label(Str name);

/* For writers: the names that a graph has taken, each with its value. */
typedef struct Taken {
    Names names;
    const struct Taken *outer;
} Taken;

/* Whether the name now belongs to the value. No name hides one of a graph around it. */
bool names_claim(Heap *heap, Taken *taken, Str name, NodeId value);
/* For a claimed name that an output gives its value: true only the first time. */
bool names_write_alias_once(Heap *heap, Taken *taken, Str name);

#endif
