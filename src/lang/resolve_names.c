#include "lang/constant.h"
#include "lang/resolve.h"

static Namespace namespace_of(DeclKind kind)
{
    switch (kind) {
    case DECL_RULE: return NAMES_RULE;
    case DECL_PASS:
    case DECL_FAMILY:
    case DECL_PIPELINE: return NAMES_STEP;
    case DECL_FN:
    case DECL_ANALYSIS:
    case DECL_PATTERN: return NAMES_CALLABLE;
    case DECL_OPTION: return NAMES_OPTION;
    case DECL_AXIOM: return NAMES_AXIOM;
    default: return NAMESPACE_COUNT;
    }
}

/* A file may reuse the built-in library's names, so that the library can grow without breaking it, and each file
 * has its own `default`. */
static bool clashes(const Def *earlier, const Decl *decl, const Module *module)
{
    if (!earlier || !earlier->decl)
        return false;
    return earlier->module == module ||
           !((earlier->module->is_builtin && !module->is_builtin) || str_is(decl->name, "default"));
}

static void define_option(Program *program, Option *option, Diags *diags)
{
    ConstantContext context = {&program->arena, diags, .ops = &program->ops};
    const Expr *choices = option->def.decl->left;
    if (!constant_value(&context, option->def.decl->right, &option->initial) || !choices ||
        !constant_value(&context, choices, &option->choices))
        return;
    bool is_valid = option->choices.kind == VAL_LIST && option->choices.count;
    if (!is_valid)
        diag_error(diags, choices->span, "`tune` takes a list of one or more values");
    for (size_t i = 0; is_valid && i < option->choices.count; i++)
        is_valid = option_check_kind(option, option->choices.items[i], choices->span, diags);
    if (!is_valid)
        diag_help(diags, "list the values to try beside the default, as in `option fuse = true tune [false]`");
}

static void define_analysis(Program *program, Analysis *analysis, Diags *diags)
{
    const Def *def = &analysis->def;
    analysis->number = (uint32_t)program->analyses.count;
    vec_push(program->heap, &program->analyses, analysis);
    resolve_analysis(program, analysis, diags);
    if (def->decl->right)
        analysis->claim = program_define(program, DECL_FN, def->name, def->decl, def->module);
}

/* A family is a pass that only ever runs as a part of others. */
static void define(Program *program, Module *module, Decl *decl, Diags *diags)
{
    Namespace space = namespace_of(decl->kind);
    if (space == NAMESPACE_COUNT)
        return;
    const Def *earlier = program_lookup(program, module, space, decl->name);
    Def *def = program_define(program, decl->kind == DECL_FAMILY ? DECL_PASS : decl->kind, decl->name, decl, module);
    decl->def = def->id;
    if (clashes(earlier, decl, module)) {
        diag_error(diags, decl->span, "`%s` is defined twice", decl->name.data);
        diag_note(diags, earlier->decl->span, "it is first defined here");
        diag_help(diags, "give one of them another name");
    } else {
        *strmap_at(program->heap, &module->names[space], decl->name) = def->id + 1;
    }
    if (decl->kind == DECL_OPTION)
        define_option(program, (Option *)def, diags);
    if (decl->kind == DECL_ANALYSIS)
        define_analysis(program, (Analysis *)def, diags);
    expr_each (member, decl->body)
        define(program, module, member, diags);
}

void resolve_names(Program *program, Module *module, Diags *diags)
{
    expr_each (decl, module->decls)
        define(program, module, decl, diags);
}
