/* The steps of loading a module, in order. Each reports what is wrong and goes on. */
#ifndef LANG_RESOLVE_H
#define LANG_RESOLVE_H

#include "lang/program.h"

/* Of a pass or a pipeline. */
enum { STATE_NEW, STATE_OPEN, STATE_RESOLVED };

/* Where one item may stand for a list of it: the first item. */
static inline const Expr *resolve_first_item(const Expr *list)
{
    return list->kind == EXPR_LIST ? list->first : list;
}

/* Numbers every operator in the module's rules, and checks it against its declaration or the dialect. */
void resolve_operators(Program *program, Module *module, Diags *diags);
/* Enters the module's rules, passes, pipelines, functions and options under their names. */
void resolve_names(Program *program, Module *module, Diags *diags);
/* Fills in its passes and pipelines, and what `-r` runs. */
void resolve_steps(Program *program, Module *module, Diags *diags);
/* Enters the pairs of rules that it marks as intended. */
void resolve_suppressions(Program *program, const Module *module, Diags *diags);

/* A Rule, Pass, Pipeline or Option as `kind` says, or a bare Def, entered in the program's lists. */
Def *program_define(Program *program, DeclKind kind, Str name, const Decl *decl, const Module *module);
/* A step that runs a pass or a pipeline, or a rule in a pass of its own. */
Step *program_step(Program *program, const Def *def);

#endif
