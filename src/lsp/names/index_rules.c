/* The names in a rule file. Loading writes out families and drops the library's tests, so the text is parsed again. */
#include "ir/lower.h"
#include "lang/resolve.h"
#include "lang/vocabulary.h"
#include "lsp/names/index.h"
#include "lsp/names/variables.h"
#include "syntax/parse.h"

typedef struct Walker {
    Index *index;
    const Program *program;
    const Module *module;
    Variables variables;
    Vec(const Decl *) types;   /* that the module sees, its own first */
    Vec(const Expr *) columns; /* the variables of the family at hand */
    bool is_in_type;
} Walker;

static SymbolKind kind_of(DeclKind kind)
{
    switch (kind) {
    case DECL_RULE:
    case DECL_EQUATION:
    case DECL_FAMILY: return SYMBOL_RULE;
    case DECL_PASS: return SYMBOL_PASS;
    case DECL_PIPELINE: return SYMBOL_PIPELINE;
    case DECL_FN: return SYMBOL_FUNCTION;
    case DECL_PATTERN: return SYMBOL_PATTERN;
    case DECL_ANALYSIS: return SYMBOL_ANALYSIS;
    case DECL_AXIOM: return SYMBOL_AXIOM;
    case DECL_OPTION: return SYMBOL_OPTION;
    case DECL_TYPE: return SYMBOL_TYPE;
    default: return SYMBOL_UNKNOWN;
    }
}

static void note_named(Walker *walker, SymbolKind kind, Str name, Span place)
{
    index_note(walker->index, index_named(walker->index, kind, name, (Str){0}), place);
}

static void note_file(Walker *walker, SymbolKind kind, Str name, const Module *file, Span place)
{
    Index *index = walker->index;
    uint32_t symbol = index_named(index, kind, name, str_of(file->source.path));
    index->symbols.items[symbol].definition = (Span){&file->source, 0, 0};
    index_note(index, symbol, place);
}

/* A family's member has the place of the family, whose name its own starts with. */
static void note_decl(Walker *walker, const Decl *decl, Span place)
{
    Index *index = walker->index;
    Str name = span_text(decl->span), used = span_text(index_name_span(place));
    index_note(index, index_defined_at(index, kind_of(decl->kind), name, decl->span), place);
    if (str_starts_with(used, name))
        vec_last(&index->occurrences).span.length = (uint32_t)name.length;
}

/* `def` may be NULL. */
static void note_def(Walker *walker, const Def *def, Str name, Span place)
{
    if (!def)
        note_named(walker, SYMBOL_UNKNOWN, name, place);
    else if (def->decl)
        note_decl(walker, def->decl, place);
    else if (def->module)
        note_file(walker, SYMBOL_PASS, name, def->module, place);
    else
        note_named(walker, kind_of(def->kind), name, place);
}

static const Def *lookup(const Walker *walker, Namespace space, Str name)
{
    return program_lookup(walker->program, walker->module, space, name);
}

/* Expressions and patterns */

static bool note_column(Walker *walker, const Expr *expr)
{
    vec_each (column, &walker->columns) {
        if (str_equal((*column)->name, expr->name)) {
            index_note(walker->index, index_defined_at(walker->index, SYMBOL_VARIABLE, expr->name, (*column)->span),
                       expr->span);
            return true;
        }
    }
    return false;
}

static bool note_variable(Walker *walker, const Expr *expr)
{
    Span definition = expr->span;
    if (!variables_find(&walker->variables, expr->span.offset, &definition.offset))
        return false;
    index_note(walker->index, index_defined_at(walker->index, SYMBOL_VARIABLE, expr->name, definition), expr->span);
    return true;
}

static bool note_type(Walker *walker, const Expr *name)
{
    if (!walker->is_in_type && !intmap_get(&walker->variables.types, name->span.offset))
        return false;
    vec_each (type, &walker->types) {
        if (str_equal((*type)->name, name->name)) {
            note_decl(walker, *type, name->span);
            return true;
        }
    }
    return false;
}

static void note_name(Walker *walker, const Expr *expr)
{
    if (!expr->name.length || str_is(expr->name, "_"))
        return;
    if (note_column(walker, expr) || note_variable(walker, expr) || note_type(walker, expr))
        return;
    const Def *def = lookup(walker, NAMES_OPTION, expr->name);
    if (!def && walker->columns.count) /* a family's table may list functions */
        def = lookup(walker, NAMES_CALLABLE, expr->name);
    note_def(walker, def, expr->name, expr->span);
}

static void note_call(Walker *walker, const Expr *call)
{
    if (note_column(walker, call))
        return;
    const Def *def = lookup(walker, NAMES_CALLABLE, call->name);
    if (!def && (ir_is_form(call->name) || builtin_find(call->name)))
        note_named(walker, SYMBOL_FUNCTION, call->name, call->span);
    else
        note_def(walker, def, call->name, call->span);
}

static void note_keys(Walker *walker, Str op, const Expr *arguments)
{
    expr_each (key, arguments)
        if (key->kind == EXPR_KEY)
            index_note(walker->index, index_attribute(walker->index, op, key->name), key->span);
}

/* For an operator that a family's table or a `$f` gives. */
static void note_open_keys(Walker *walker, const Expr *arguments)
{
    note_keys(walker, (Str){0}, arguments);
}

static void note_operator(Walker *walker, const Expr *term)
{
    if (note_column(walker, term)) {
        note_open_keys(walker, term->first);
        return;
    }
    index_note(walker->index, index_operator(walker->index, term->name), term->span);
    note_keys(walker, term->name, term->first);
}

/* Recursive, no deeper than the loader accepts. */
static void walk(Walker *walker, const Expr *expr)
{
    if (expr->depth > MAX_RULE_DEPTH)
        return;
    switch (expr->kind) {
    case EXPR_NAME:
    case EXPR_BIND:
    case EXPR_REST:
    case EXPR_DOLLAR: note_name(walker, expr); break;
    case EXPR_DYNAMIC:
        note_name(walker, expr);
        note_open_keys(walker, expr->first);
        break;
    case EXPR_CALL: note_call(walker, expr); break;
    case EXPR_TERM:
    case EXPR_OPERATOR: note_operator(walker, expr); break;
    default: break;
    }
    expr_each (child, expr->first)
        walk(walker, child);
}

static void walk_list(Walker *walker, const Expr *list)
{
    expr_each (expr, list)
        walk(walker, expr);
}

static void walk_types(Walker *walker, const Expr *list)
{
    walker->is_in_type = true;
    walk_list(walker, list);
    walker->is_in_type = false;
}

static void walk_body(Walker *walker, const Decl *decl)
{
    walk_list(walker, decl->left);
    expr_each (clause, decl->clauses) {
        if (clause->kind == EXPR_KEY)
            note_name(walker, clause);
        walk(walker, clause);
    }
    walk_list(walker, decl->right);
}

/* One that nothing reads may be missing from the IR. */
static void walk_parameters(Walker *walker, const Decl *decl)
{
    expr_each (parameter, decl->parameters) {
        const Expr *typed = expr_unwrapped(parameter), *name = expr_untyped(typed);
        bool is_attribute = name->kind == EXPR_KEY && decl->kind == DECL_OP;
        bool is_variable =
            !is_attribute && (name->kind == EXPR_NAME || name->kind == EXPR_KEY) && !str_is(name->name, "_");
        if (is_variable && !note_variable(walker, name))
            index_note(walker->index, index_defined_at(walker->index, SYMBOL_VARIABLE, name->name, name->span),
                       name->span);
        if (typed != name)
            walk_types(walker, name->next);
        walk_list(walker, name->first);
    }
}

/* Rules, passes and pipelines */

static bool is_word(const Expr *expr)
{
    return expr->kind == EXPR_NAME || expr->kind == EXPR_OPERATOR;
}

static void note_step(Walker *walker, Namespace preferred, const Expr *name)
{
    if (is_word(name))
        note_def(walker, resolve_step_name(walker->program, walker->module, preferred, name->name), name->name,
                 name->span);
}

/* Where the other namespace counts only if the first lacks the name. */
static void note_either(Walker *walker, Namespace first, Namespace second, const Expr *name)
{
    if (!is_word(name) || expr_is_name(name, "_"))
        return;
    const Def *def = lookup(walker, first, name->name);
    note_def(walker, def ? def : lookup(walker, second, name->name), name->name, name->span);
}

static void walk_rule(Walker *walker, const Decl *rule)
{
    Heap *heap = walker->index->arena.heap;
    expr_each (loop, rule->parameters) {
        if (loop->kind != EXPR_FOR)
            continue;
        for (const Expr *column = loop->first; column->next; column = column->next)
            if (!expr_is_name(column, "_"))
                vec_push(heap, &walker->columns, column);
        walk(walker, loop);
    }
    walk_body(walker, rule);
    walker->columns.count = 0;
}

static void walk_pass_settings(Walker *walker, const Expr *settings)
{
    expr_each (key, settings) {
        if (key->kind != EXPR_KEY)
            continue;
        PassSetting which = vocabulary_find(PASS_SETTINGS, key->name);
        if (which == PASS_WHERE)
            walk(walker, key->first);
        if (which == PASS_COST && key->first->kind == EXPR_NAME)
            note_def(walker, lookup(walker, NAMES_CALLABLE, key->first->name), key->first->name, key->first->span);
        if (which == PASS_REQUIRES)
            expr_each (item, resolve_first_item(key->first))
                note_step(walker, NAMES_STEP, item);
    }
}

/* `NAME=none` leaves out both the pass and the rule of that name. */
static void walk_step_setting(Walker *walker, const Def *callee, const Expr *key)
{
    const Def *option = resolve_setting_name(walker->program, walker->module, callee, NAMES_OPTION, key->name),
              *step = resolve_setting_name(walker->program, walker->module, callee, NAMES_STEP, key->name),
              *rule = resolve_setting_name(walker->program, walker->module, callee, NAMES_RULE, key->name);
    if (str_is(key->name, "where")) {
        walk(walker, key->first);
    } else if (option || (!step && !rule)) {
        note_def(walker, option, key->name, key->span);
        walk(walker, key->first);
    } else {
        if (step)
            note_def(walker, step, key->name, key->span);
        if (rule && key->first->kind == EXPR_LITERAL)
            note_def(walker, rule, key->name, key->span);
        note_step(walker, NAMES_STEP, key->first);
    }
}

static void walk_reference(Walker *walker, const Decl *reference, Namespace preferred)
{
    const Def *def = resolve_step_name(walker->program, walker->module, preferred, reference->name);
    note_def(walker, def, reference->name, reference->span);
    expr_each (key, reference->parameters)
        if (def && key->kind == EXPR_KEY)
            walk_step_setting(walker, def, key);
}

static void walk_test(Walker *walker, const Decl *test)
{
    expr_each (key, test->parameters) {
        if (key->kind != EXPR_KEY)
            continue;
        TestSetting which = vocabulary_find(TEST_SETTINGS, key->name);
        if (which == TEST_PASS || which == TEST_PIPELINE) {
            note_either(walker, NAMES_STEP, NAMES_RULE, key->first);
        } else if (which == NO_TEST_SETTING) {
            note_def(walker, lookup(walker, NAMES_OPTION, key->name), key->name, key->span);
            walk(walker, key->first);
        }
    }
    index_add_test(walker->index, test);
}

static void walk_import(Walker *walker, const Decl *decl)
{
    vec_each (import, &walker->module->imports)
        if (import->decl->span.offset == decl->span.offset)
            note_file(walker, SYMBOL_FILE, str_of(import->module->source.path), import->module, decl->span);
}

static void walk_op(Walker *walker, const Decl *op)
{
    index_note(walker->index, index_operator(walker->index, op->name), op->span);
    note_keys(walker, op->name, op->parameters);
    walk_parameters(walker, op);
    walk_types(walker, op->left);
    walk_list(walker, op->right);
}

/* Recursive, as blocks nest. `preferred` is the namespace in which a bare name is looked up first. */
static void walk_decls(Walker *walker, const Decl *decls, Namespace preferred)
{
    expr_each (decl, decls) {
        if (kind_of(decl->kind) != SYMBOL_UNKNOWN)
            note_decl(walker, decl, decl->span);
        switch (decl->kind) {
        case DECL_USE: break;
        case DECL_IMPORT: walk_import(walker, decl); break;
        case DECL_TYPE: walk_types(walker, decl->right); break;
        case DECL_OP: walk_op(walker, decl); break;
        case DECL_RULE:
        case DECL_EQUATION: walk_rule(walker, decl); break;
        case DECL_PASS: walk_pass_settings(walker, decl->parameters); break;
        case DECL_TEST: walk_test(walker, decl); break;
        case DECL_REFERENCE: walk_reference(walker, decl, preferred); break;
        case DECL_INTENDED:
            expr_each (side, decl->left)
                expr_each (name, resolve_first_item(side))
                    note_either(walker, NAMES_RULE, NAMES_STEP, name);
            break;
        default:
            walk_parameters(walker, decl);
            walk_body(walker, decl);
            break;
        }
        walk_decls(walker, decl->body, decl->kind == DECL_PASS ? NAMES_RULE : NAMES_STEP);
        walk_decls(walker, decl->otherwise, NAMES_STEP);
    }
}

void index_add_module(Index *index, const Module *module)
{
    Heap *heap = index->arena.heap;
    Walker walker = {index, index->program, module, .variables = variables_of(heap, index->program, module)};
    vec_each (visible, &module->visible)
        expr_each (decl, (*visible)->decls)
            if (decl->kind == DECL_TYPE)
                vec_push(heap, &walker.types, decl);
    size_t first = index->occurrences.count;
    walk_decls(&walker, parse_rules(&index->arena, &module->source, diag_new(heap)), NAMES_STEP);
    index_sort(index, first);
    variables_free(&walker.variables);
    vec_free(heap, &walker.types);
    vec_free(heap, &walker.columns);
}
