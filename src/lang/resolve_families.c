/* A rule with `for` becomes a family: one copy of the rule for each row of its table. So does one with `<=>`,
 * which has a copy for each direction. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "lang/constant.h"
#include "lang/resolve.h"

enum { MAX_MEMBERS = 4096, MAX_COLUMNS = 64 };

typedef struct Replacement {
    Str variable;
    const Expr *item;
} Replacement;

typedef struct Expander {
    Program *program;
    const Module *module;
    Diags *diags;
    const Decl *rule;
    Vec(Replacement) replacements;
    Decl **end; /* of the list of members */
    uint32_t count;
} Expander;

static bool is_word(const Expr *expr)
{
    return expr->kind == EXPR_NAME || expr->kind == EXPR_OPERATOR;
}

static bool is_application(const Expr *expr)
{
    return expr->kind == EXPR_TERM || expr->kind == EXPR_DYNAMIC || expr->kind == EXPR_CALL;
}

static const Expr *item_for(const Expander *expander, const Expr *expr)
{
    vec_each (replacement, &expander->replacements)
        if ((is_word(expr) || is_application(expr)) && str_equal(replacement->variable, expr->name))
            return replacement->item;
    return NULL;
}

static Expr *copy_list(const Expander *expander, const Expr *list, const Span *place);

static void check_not_bound(const Expander *expander, const Expr *binder)
{
    vec_each (replacement, &expander->replacements) {
        if (!str_equal(replacement->variable, binder->name))
            continue;
        diag_error(expander->diags, expr_head(binder), "`%.*s` is a variable of the family", STR_ARG(binder->name));
        diag_help(expander->diags, "choose another name here");
    }
}

/* What comes from the table takes the place of its variable, in messages too. */
static Expr *copy_expr(const Expander *expander, const Expr *expr, const Span *place)
{
    const Expr *item = place ? NULL : item_for(expander, expr);
    if (item && is_word(expr))
        return copy_expr(expander, item, &expr->span);
    Expr *copy = arena_copy(&expander->program->arena, expr, 1, sizeof *expr);
    copy->next = NULL;
    copy->first = copy_list(expander, expr->first, place);
    if (!place && expr->kind == EXPR_BIND)
        check_not_bound(expander, expr);
    Expr **variable = &copy->first;
    for (const Expr *own = expr->first; !place && expr->kind == EXPR_FOR && own->next; own = own->next) {
        check_not_bound(expander, own);
        Expr *next = (*variable)->next;
        **variable = *own; /* a name, whatever the table has */
        (*variable)->next = next;
        variable = &(*variable)->next;
    }
    if (place)
        copy->span = *place;
    if (item && !is_word(item)) {
        diag_error(expander->diags, expr_head(expr), "`%.*s` stands for `%.*s`, which is no operator or function",
                   STR_ARG(expr->name), STR_ARG(span_text(item->span)));
    } else if (item) {
        copy->kind = item->kind == EXPR_OPERATOR ? EXPR_TERM : EXPR_CALL;
        copy->name = item->name;
    }
    return copy;
}

static Expr *copy_list(const Expander *expander, const Expr *list, const Span *place)
{
    Expr *first = NULL, **end = &first;
    expr_each (expr, list) {
        if (expr->kind == EXPR_FOR && list == expander->rule->parameters)
            continue;
        if (expr->kind == EXPR_KEY && list == expander->rule->clauses)
            check_not_bound(expander, expr);
        *end = copy_expr(expander, expr, place);
        end = &(*end)->next;
    }
    return first;
}

/* Tables */

/* The body of a function without parameters, which the module sees; else the expression itself. */
static const Expr *spelt_out(const Expander *expander, const Expr *table)
{
    vec_each (visible, &expander->module->visible)
        expr_each (decl, (*visible)->decls)
            if (table->kind == EXPR_CALL && !table->count && decl->kind == DECL_FN && !decl->parameters &&
                str_equal(decl->name, table->name))
                return decl->right;
    return table;
}

static const Expr *computed_rows(const Expander *expander, const Expr *table)
{
    Program *program = expander->program;
    Val list;
    if (!constant_value(&(ConstantContext){&program->arena, expander->diags, .ops = &program->ops}, table, &list))
        return NULL;
    uint32_t count = list.kind == VAL_LIST ? MIN(list.count, MAX_MEMBERS + 1) : 0;
    Expr *rows = arena_new(&program->arena, Expr, count);
    for (uint32_t i = 0; i < count; i++) {
        if (list.items[i].kind != VAL_INT)
            count = 0;
        rows[i] = (Expr){EXPR_LITERAL, .depth = 1, .span = table->span, .value = list.items[i]};
        if (i + 1 < count)
            rows[i].next = &rows[i + 1];
    }
    if (count)
        return rows;
    diag_error(expander->diags, table->span, "this is no table");
    diag_help(expander->diags,
              "write a list that is not empty, a function without parameters that gives one, or a `range`");
    return NULL;
}

static const Expr *rows_of(const Expander *expander, const Expr *loop)
{
    const Expr *table = spelt_out(expander, expr_child(loop, loop->count - 1));
    return table->kind == EXPR_LIST && table->count ? table->first : computed_rows(expander, table);
}

/* Names */

static void write_label(Writer *out, const Expr *item)
{
    writer_char(out, '_');
    if (item->kind == EXPR_LITERAL && item->value.kind == VAL_INT) {
        uint64_t number = (uint64_t)item->value.integer;
        if (item->value.integer < 0)
            writer_printf(out, "minus%" PRIu64, -number);
        else
            writer_printf(out, "%" PRIu64, number);
        return;
    }
    if (item->kind == EXPR_LITERAL && item->value.kind == VAL_FLOAT && signbit(item->value.real))
        writer_text(out, "minus");
    Str text = is_word(item) ? item->name : span_text(item->span);
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)text.data[i] >= 0x80 || isalnum((unsigned char)text.data[i]))
            writer_char(out, text.data[i]);
        else if (out->data[out->length - 1] != '_')
            writer_char(out, '_');
}

static Str label_of(const Expander *expander, const Expr *row, uint32_t columns)
{
    Writer label = writer_to_memory(expander->program->heap);
    if (!columns)
        write_label(&label, row);
    for (const Expr *item = row->first; item && columns--; item = item->next)
        write_label(&label, item);
    return writer_take(&label, &expander->program->arena);
}

/* How many columns tell the rows apart; 0 if a row is a single item. */
static uint32_t telling_columns(const Expander *expander, const Expr *rows, uint32_t width)
{
    for (uint32_t columns = 1; columns < width; columns++) {
        StrMap labels = {0};
        bool are_distinct = true;
        expr_each (row, rows)
            are_distinct &= !(*strmap_at(expander->program->heap, &labels, label_of(expander, row, columns)))++;
        strmap_free(expander->program->heap, &labels);
        if (are_distinct)
            return columns;
    }
    return width > 1 ? width : 0;
}

/* Members */

static Decl *add_member(Expander *expander, Str name, const Expr *left, const Expr *right)
{
    const Decl *rule = expander->rule;
    if (expander->count++ == MAX_MEMBERS) {
        diag_error(expander->diags, rule->span, "this family has more than %d members", MAX_MEMBERS);
        return NULL;
    }
    Decl *member = *expander->end = arena_new(&expander->program->arena, Decl, 1);
    *member = (Decl){DECL_RULE,
                     name,
                     rule->span,
                     .parameters = copy_list(expander, rule->parameters, NULL),
                     .left = copy_list(expander, left, NULL),
                     .clauses = copy_list(expander, rule->clauses, NULL),
                     .right = copy_list(expander, right, NULL)};
    expander->end = &member->next;
    return member;
}

static bool add_members(Expander *expander, Str name)
{
    const Decl *rule = expander->rule;
    if (rule->kind == DECL_RULE)
        return add_member(expander, name, rule->left, rule->right);
    Arena *arena = &expander->program->arena;
    Decl *forward = add_member(expander, str_of(arena_printf(arena, "%s_forward", name.data)), rule->left, rule->right);
    Decl *backward =
        forward ? add_member(expander, str_of(arena_printf(arena, "%s_backward", name.data)), rule->right, rule->left)
                : NULL;
    if (backward)
        forward->is_reversible = backward->is_reversible = true;
    return backward;
}

static bool bind_row(Expander *expander, const Expr *loop, const Expr *row)
{
    uint32_t width = loop->count - 1;
    if (width > 1 && (row->kind != EXPR_LIST || row->count != width)) {
        diag_error(expander->diags, row->span, "each row of this table must be a list of %u items", width);
        return false;
    }
    if (expander->replacements.count + width > MAX_COLUMNS) {
        diag_error(expander->diags, loop->span, "a family has at most %d variables", MAX_COLUMNS);
        return false;
    }
    const Expr *item = width > 1 ? row->first : row;
    for (const Expr *variable = loop->first; variable->next; variable = variable->next, item = item->next)
        if (!expr_is_name(variable, "_"))
            vec_push(expander->program->heap, &expander->replacements, (Replacement){variable->name, item});
    return true;
}

/* The loops stand after the rule's settings. */
static const Expr *first_loop(const Expr *settings)
{
    while (settings && settings->kind != EXPR_FOR)
        settings = settings->next;
    return settings;
}

static bool expand(Expander *expander, const Expr *loop, Str name)
{
    if (!loop)
        return add_members(expander, name);
    const Expr *rows = rows_of(expander, loop);
    uint32_t columns = telling_columns(expander, rows, loop->count - 1);
    size_t bound = expander->replacements.count;
    expr_each (row, rows) {
        const char *longer =
            arena_printf(&expander->program->arena, "%s%s", name.data, label_of(expander, row, columns).data);
        if (!bind_row(expander, loop, row) || !expand(expander, loop->next, str_of(longer)))
            return false;
        expander->replacements.count = bound;
    }
    return rows != NULL;
}

static bool is_too_deep(const Decl *rule)
{
    const Expr *lists[] = {rule->parameters, rule->left, rule->clauses, rule->right};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        expr_each (expr, lists[i])
            if (expr->depth > MAX_RULE_DEPTH / 2)
                return true;
    return false;
}

static void expand_all(Program *program, const Module *module, Decl *decls, Diags *diags)
{
    expr_each (decl, decls) {
        if (decl->kind == DECL_PASS)
            expand_all(program, module, decl->body, diags);
        if (decl->kind != DECL_EQUATION && (decl->kind != DECL_RULE || !first_loop(decl->parameters)))
            continue;
        Decl rule = *decl;
        *decl = (Decl){DECL_FAMILY, rule.name, rule.span, .next = rule.next};
        Expander expander = {program, module, diags, &rule, .end = &decl->body};
        if (is_too_deep(&rule))
            diag_error(diags, rule.span, "this is nested more than %d deep", MAX_RULE_DEPTH / 2);
        else
            expand(&expander, first_loop(rule.parameters), rule.name);
        vec_free(program->heap, &expander.replacements);
    }
}

void resolve_families(Program *program, Module *module, Diags *diags)
{
    expand_all(program, module, module->decls, diags);
}
