/* Which places in a rule file name the same variable, as the rule IR tells. A place is the offset of a token. */
#ifndef LSP_NAMES_VARIABLES_H
#define LSP_NAMES_VARIABLES_H

#include "lang/program.h"

/* A union-find, since each direction of a `<=>` binds a variable at a place of its own. */
typedef struct Variables {
    Heap *heap;
    const Source *source;
    IntMap parents; /* counted from 1 */
    IntMap types;   /* the places at which a meaning or an analysis reads a type variable */
} Variables;

Variables variables_of(Heap *heap, const Program *program, const Module *module);
/* False if no variable stands there. */
bool variables_find(Variables *variables, uint32_t place, uint32_t *definition);
void variables_free(Variables *variables);

#endif
