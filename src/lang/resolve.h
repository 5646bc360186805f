/* The steps of loading a module, in order. Each reports what is wrong and goes on. */
#ifndef LANG_RESOLVE_H
#define LANG_RESOLVE_H

#include "lang/program.h"

/* The compiler walks a rule by recursion. */
enum { MAX_RULE_DEPTH = 3000 };

/* Of a pass or a pipeline. */
enum { STATE_NEW, STATE_OPEN, STATE_RESOLVED };

/* Where one item may stand for a list of it: the first item. */
static inline const Expr *resolve_first_item(const Expr *list)
{
    return list->kind == EXPR_LIST ? list->first : list;
}

/* Writes out the members of each family. */
void resolve_families(Program *program, Module *module, Diags *diags);
void resolve_types(Program *program, Module *module, Diags *diags);
/* Numbers every operator in the module's rules, and checks it against its declaration or the dialect. */
void resolve_operators(Program *program, Module *module, Diags *diags);
/* Enters the module's rules, passes, pipelines, functions and options under their names. */
void resolve_names(Program *program, Module *module, Diags *diags);
/* Fills in its passes and pipelines, and what `-r` runs. */
void resolve_steps(Program *program, Module *module, Diags *diags);
/* Enters the pairs of rules that it marks as intended. */
void resolve_suppressions(Program *program, const Module *module, Diags *diags);

/* The rule, pass or pipeline that a pass or a pipeline of the module means by a name; or NULL. */
const Def *resolve_step_name(const Program *program, const Module *module, Namespace preferred, Str name);
/* The name of a step's setting is looked up where the step is defined, and then where it is used. */
const Def *resolve_setting_name(const Program *program, const Module *module, const Def *callee, Namespace space,
                                Str name);

/* Of an `op`; NULL if it has no types. */
const Signature *resolve_signature(Program *program, const Module *module, const Decl *decl, Diags *diags);
bool resolve_signatures_agree(const Signature *a, const Signature *b);
/* Fills in its types and its first guess. */
void resolve_analysis(Program *program, Analysis *analysis, Diags *diags);

/* A Rule, Pass, Pipeline, Analysis or Option as `kind` says, or a bare Def, entered in the program's lists. */
Def *program_define(Program *program, DeclKind kind, Str name, const Decl *decl, const Module *module);
/* A step that runs a pass or a pipeline, or a rule in a pass of its own. */
Step *program_step(Program *program, const Def *def);

#endif
