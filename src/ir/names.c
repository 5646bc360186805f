/* What the names of values, functions and operators stand for, and what to say of one that stands for nothing. */
#include "ir/lowerer.h"

static const Form forms[] = {
    {"chain", IR_CHAIN, 2, 3},           {"error", IR_ERROR, 1, 1},   {"eval", IR_EVAL, 1, 1},
    {"inline", IR_INLINE, 1, ANY_COUNT}, {"normal", IR_NORMAL, 1, 1},
};

const Form *lower_find_form(Str name)
{
    for (size_t i = 0; i < COUNT_OF(forms) && name.length; i++)
        if (forms[i].name[0] == name.data[0] && str_is(name, forms[i].name))
            return &forms[i];
    return NULL;
}

bool ir_is_form(Str name)
{
    return lower_find_form(name);
}

static bool names_type(const Module *module, Str name)
{
    vec_each (visible, &module->visible)
        vec_each (variable, &(*visible)->types)
            if (str_equal(variable->name, name))
                return true;
    return false;
}

static void report_unbound(Lowerer *lowerer, const Expr *name)
{
    if (expr_is_name(name, "_") || expr_is_name(name, "self")) {
        lower_error(lowerer, name->span, "this has no value here", "bind the value to a variable, and use that");
        return;
    }
    Suggestion suggestion = {.wrong = name->name};
    for (size_t i = lowerer->scope_start; i < lowerer->scope.count; i++)
        if (!lowerer->scope.items[i].is_hidden)
            suggestion_offer(&suggestion, lowerer->scope.items[i].variable->name);
    program_suggest(lowerer->program, lowerer->module, NAMES_OPTION, &suggestion);
    diag_error(lowerer->diags, name->span, "unbound variable `%.*s`", STR_ARG(name->name));
    if (dtype_known_as(name->name))
        diag_suggest(lowerer->diags, &(Suggestion){name->name, .best = str_of(dtype_name(dtype_known_as(name->name)))});
    else if (names_type(lowerer->module, name->name))
        diag_help(lowerer->diags,
                  "only an operator or an analysis that has this type can read it; ask a value, as in `bits(x)`");
    else if (!diag_suggest(lowerer->diags, &suggestion))
        diag_help(lowerer->diags,
                  "bind it in the pattern, or with `let`; an operator starts with an upper-case letter");
}

void lower_name(Lowerer *lowerer, Ir *ir, const Expr *name)
{
    ir->span = name->span;
    const Binding *binding = scope_find(lowerer, name->name);
    if (binding && !binding->is_hidden) {
        ir->kind = IR_VARIABLE;
        ir->variable = binding->variable;
    } else if (lowerer->rule->has_self && expr_is_name(name, "self")) {
        ir->kind = IR_SELF;
        lowerer->rule->reads |= READS_SELF;
    } else if ((ir->def = program_lookup(lowerer->program, lowerer->module, NAMES_OPTION, name->name))) {
        ir->kind = IR_OPTION;
    } else if (expr_is_name(name, "poison") || expr_is_name(name, "undefined")) {
        ir->kind = IR_BUILTIN;
        ir->builtin = builtin_find(name->name);
    } else if (!lowerer->program->dialect && dtype_of_any_width(name->name)) {
        ir->kind = IR_LITERAL;
        ir->value = val_dtype(dtype_of_any_width(name->name));
    } else if (lowerer->module->lacks_import || !program_may_have_lost(lowerer->module, name->name)) {
        report_unbound(lowerer, name);
    }
}

/* In the user's files the host's come first, so that a new built-in function breaks no program. */
const Builtin *lower_find_builtin(const Lowerer *lowerer, Str name)
{
    vec_each (function, &lowerer->program->host_functions)
        if (!lowerer->module->is_builtin && str_is(name, (*function)->name))
            return *function;
    return builtin_find(name);
}

static void report_unknown(Lowerer *lowerer, const Expr *call, DeclKind kind)
{
    const Program *program = lowerer->program;
    Suggestion suggestion = {.wrong = call->name};
    program_suggest(program, lowerer->module, NAMES_CALLABLE, &suggestion);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        suggestion_offer(&suggestion, str_of(forms[i].name));
    if (kind == DECL_FN)
        builtin_suggest(&suggestion);
    vec_each (function, &program->host_functions)
        suggestion_offer(&suggestion, str_of((*function)->name));
    if (program->dialect)
        program->dialect->suggest_op(program->dialect, &suggestion);
    diag_error(lowerer->diags, expr_head(call), "unknown %s `%.*s`", kind == DECL_FN ? "function" : "pattern",
               STR_ARG(call->name));
    if (!diag_suggest(lowerer->diags, &suggestion))
        diag_help(lowerer->diags, "an operator starts with an upper-case letter, or goes in backticks");
}

bool lower_check_callable(Lowerer *lowerer, const Expr *call, const Def *def, DeclKind kind)
{
    if (def && def->kind == kind) {
        uint32_t count = count_exprs(def->decl->parameters);
        return builtin_check_count(call, count, count, lowerer->diags);
    }
    if (kind == DECL_PATTERN && (def || lower_find_builtin(lowerer, call->name)))
        lower_error(lowerer, expr_head(call), "a function cannot stand in a pattern",
                    "bind a variable here, and test it with `if`");
    else if (def)
        lower_error(lowerer, expr_head(call), "a pattern cannot be called", "match it with `value is PATTERN`");
    else if (!program_may_have_lost(lowerer->module, call->name))
        report_unknown(lowerer, call, kind);
    return false;
}

static bool may_be_impure(const Program *program, OpId op)
{
    uint32_t flags = program->ops.ops.items[op].flags;
    return flags & (OP_IMPURE | OP_SOMETIMES_IMPURE) || (program->dialect && !(flags & (OP_DECLARED | OP_IN_DIALECT)));
}

void lower_operator(Lowerer *lowerer, Ir *ir, const Expr *term)
{
    if (term->kind != EXPR_DYNAMIC) {
        ir->op = term->op;
        ir->is_pure = !may_be_impure(lowerer->program, term->op);
    }
    if (term->kind != EXPR_DYNAMIC && lowerer->program->ops.ops.items[term->op].signature)
        lowerer->rule->reads |= HAS_TYPED_OPERATORS | READS_TYPES;
    lowerer->rule->names_impure |= !ir->is_pure && !lowerer->expanding.count;
}

Ir *lower_start_node(Lowerer *lowerer, Ir *ir, IrKind kind, const Expr *term)
{
    lower_operator(lowerer, ir, term);
    expr_each (argument, term->first)
        ir->attribute_count += is_attribute(argument);
    ir->input_count = term->count - ir->attribute_count;
    return lower_start(lowerer, ir, kind, term, term->count + (term->kind == EXPR_DYNAMIC));
}

bool lower_repeats_key(const Expr *term, const Expr *key)
{
    for (const Expr *other = term->first; other != key; other = other->next)
        if (other->kind == EXPR_KEY && str_equal(other->name, key->name))
            return true;
    return false;
}
