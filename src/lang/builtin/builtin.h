/* The built-in functions, one table for each family. Forms that control evaluation, such as `eval`, belong to the
 * compiler. */
#ifndef LANG_BUILTIN_BUILTIN_H
#define LANG_BUILTIN_BUILTIN_H

#include "lang/builtin/operators.h"

enum {
    READS_TYPES = 1 << 0,  /* inference can change its answer */
    READS_USES = 1 << 1,   /* so can a rewrite elsewhere */
    READS_GRAPH = 1 << 2,  /* it has no meaning outside a rule */
    WRAPS = 1 << 3,        /* its last argument is computed with wide integers */
    BY_HOST = 1 << 4,      /* a program that embeds the engine has added it, and it may build nodes */
    READS_ORDER = 1 << 5,  /* it tells the order of effects */
    READS_NESTED = 1 << 6, /* it looks into other graphs than the node's own and those around that */
};

typedef struct Builtin {
    const char *name;
    Val (*run)(Call *call);
    uint32_t min, max; /* arguments */
    unsigned flags;
} Builtin;

/* Each ends with a zero entry. */
extern const Builtin builtin_numbers[], builtin_bits[], builtin_lists[], builtin_facts[], builtin_places[],
    builtin_lookups[], builtin_flow[];
enum { BUILTIN_FAMILY_COUNT = 7 };
extern const Builtin *const builtin_families[BUILTIN_FAMILY_COUNT];

const Builtin *builtin_find(Str name);
void builtin_suggest(Suggestion *suggestion);
/* Reports a wrong number of arguments to any function, and says whether it was right. */
bool builtin_check_count(const Expr *call, uint32_t min, uint32_t max, Diags *diags);

#endif
