/* What the files that resolve passes and pipelines share. */
#ifndef LANG_RESOLVER_H
#define LANG_RESOLVER_H

#include "lang/resolve.h"

typedef struct Resolver {
    Program *program;
    Module *module;
    Diags *diags;
    Vec(const Def *) open; /* the passes and pipelines that are being resolved */
    uint32_t blocks;       /* the `repeat` and `if` that are open */
    IntMap in_a_pass;      /* rules that some pass of the module names */
} Resolver;

/* Its place among the program's conditions. */
static inline uint32_t resolver_add_condition(Resolver *resolver, const Expr *expr, bool has_self)
{
    Program *program = resolver->program;
    vec_push(program->heap, &program->conditions, (Condition){expr, resolver->module, has_self, NULL});
    return (uint32_t)program->conditions.count - 1;
}

static inline Reach *resolver_reach(const Def *def)
{
    assert(def->kind == DECL_PASS || def->kind == DECL_PIPELINE);
    return def->kind == DECL_PASS ? &((Pass *)def)->reach : &((Pipeline *)def)->reach;
}

/* resolve_steps.c */

/* A rule, a pass or a pipeline, which is resolved first if need be; NULL after an error. Passes and pipelines name each
 * other, and this is the one function through which resolving them recurses. */
const Def *resolver_find(Resolver *resolver, Namespace preferred, Str name, Span span);

/* resolve_pass.c */

void resolve_rule_settings(Resolver *resolver, Rule *rule);
void resolve_pass(Resolver *resolver, Pass *pass);

/* resolve_pipeline.c */

/* The first step of a list. The pipeline that they belong to is the last that is open. */
Step *resolve_block(Resolver *resolver, const Decl *decls);

#endif
