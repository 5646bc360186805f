/* `type` declarations, and the signatures of operators and analyses. */
#include <ctype.h>

#include "lang/constant.h"
#include "lang/resolve.h"

enum { MAX_CHOICES = 1 << 16 };

typedef Vec(DType) DTypes;

/* DTYPE_UNKNOWN if it names none. */
static DType dtype_in(const Expr *expr)
{
    if (expr->kind == EXPR_LITERAL && expr->value.kind == VAL_DTYPE)
        return (DType)expr->value.integer;
    return expr->kind == EXPR_NAME ? dtype_of_any_width(expr->name) : DTYPE_UNKNOWN;
}

static const TypeVariable *find_variable(const Module *module, const Expr *name)
{
    vec_each (visible, &module->visible)
        vec_each (variable, &(*visible)->types)
            if (name->kind == EXPR_NAME && str_equal(variable->name, name->name))
                return variable;
    return NULL;
}

static void report_unknown(const Module *module, const Expr *expr, Diags *diags)
{
    diag_error(diags, expr->span, "`%.*s` is no type of numbers or booleans", STR_ARG(span_text(expr->span)));
    if (expr->kind != EXPR_NAME) {
        diag_help(diags, "write a dtype such as `u32`, without brackets, or a name that `type` declares");
        return;
    }
    Suggestion suggestion = {.wrong = expr->name};
    vec_each (visible, &module->visible)
        vec_each (variable, &(*visible)->types)
            suggestion_offer(&suggestion, variable->name);
    if (dtype_known_as(expr->name))
        diag_suggest(diags, &(Suggestion){expr->name, .best = str_of(dtype_name(dtype_known_as(expr->name)))});
    else if (expr->name.length > 1 && strchr("ui", expr->name.data[0]) && isdigit((unsigned char)expr->name.data[1]))
        diag_help(diags, "an integer has from 1 to 64 bits");
    else if (expr->name.length < 3 || !diag_suggest(diags, &suggestion))
        diag_help(diags, "declare it, as in `type %.*s = u8 | u16 | u32 | u64`", STR_ARG(expr->name));
}

/* A variable, or a dtype as one without a name. It has no dtypes after an error. */
static TypeVariable read_type(Program *program, const Module *module, const Expr *expr, Diags *diags)
{
    const TypeVariable *variable = find_variable(module, expr);
    if (variable)
        return *variable;
    DType dtype = dtype_in(expr);
    if (dtype_is_numeric(dtype))
        return (TypeVariable){.dtypes = arena_copy(&program->arena, &dtype, 1, sizeof dtype), .count = 1};
    if (!module->is_broken)
        report_unknown(module, expr, diags);
    return (TypeVariable){0};
}

static void add_dtype(Program *program, DTypes *dtypes, DType dtype)
{
    vec_each (known, dtypes)
        if (*known == dtype)
            return;
    vec_push(program->heap, dtypes, dtype);
}

static void add_range(Program *program, DTypes *dtypes, const Expr *range, Diags *diags)
{
    DType first = dtype_in(range->first), last = dtype_in(range->first->next);
    if (!dtype_is_integer(first) || dtype_class(first) != dtype_class(last) || dtype_width(first) > dtype_width(last)) {
        diag_error(diags, range->span, "this is no range of integer types");
        diag_help(diags, "write it as in `u1..u64` or `i8..i16`");
        return;
    }
    for (unsigned width = dtype_width(first); width <= dtype_width(last); width++)
        add_dtype(program, dtypes, dtype_integer(width, dtype_class(first) == CLASS_SIGNED));
}

static void declare_variable(Program *program, Module *module, const Decl *decl, Diags *diags)
{
    DTypes dtypes = {0};
    expr_each (item, decl->right) {
        TypeVariable part = {0};
        if (item->kind == EXPR_SLICE)
            add_range(program, &dtypes, item, diags);
        else
            part = read_type(program, module, item, diags);
        for (uint32_t i = 0; i < part.count; i++)
            add_dtype(program, &dtypes, part.dtypes[i]);
    }
    if (dtype_of_any_width(decl->name))
        diag_error(diags, decl->span, "`%s` is a dtype, so a type variable needs another name", decl->name.data);
    vec_each (earlier, &module->types)
        if (str_equal(earlier->name, decl->name))
            diag_error(diags, decl->span, "the type `%s` is declared twice", decl->name.data);
    vec_push(program->heap, &module->types, (TypeVariable){decl->name, dtypes.items, (uint32_t)dtypes.count});
}

void resolve_types(Program *program, Module *module, Diags *diags)
{
    expr_each (decl, module->decls)
        if (decl->kind == DECL_TYPE)
            declare_variable(program, module, decl, diags);
}

/* Signatures */

typedef struct Signer {
    Program *program;
    const Module *module;
    Diags *diags;
    Signature *signature;
} Signer;

/* `type` may be NULL. */
static uint8_t add_place(const Signer *signer, const Expr *type)
{
    Signature *signature = signer->signature;
    TypeVariable variable = type ? read_type(signer->program, signer->module, type, signer->diags) : (TypeVariable){0};
    if (!variable.count)
        return UNTYPED;
    for (uint32_t i = 0; i < signature->variable_count; i++)
        if (str_equal(signature->variables[i].name, variable.name) &&
            signature->variables[i].dtypes[0] == variable.dtypes[0])
            return (uint8_t)i;
    if (signature->variable_count == MAX_TYPE_VARIABLES) {
        diag_error(signer->diags, type->span, "this makes more than %d different types", MAX_TYPE_VARIABLES);
        return UNTYPED;
    }
    signature->variables[signature->variable_count] = variable;
    return (uint8_t)signature->variable_count++;
}

static uint64_t count_choices(const Signature *signature)
{
    uint64_t count = 1;
    for (uint32_t i = 0; i < signature->variable_count; i++)
        count *= signature->variables[i].count;
    return count;
}

static const bool *tabulate(const Signer *signer, const Expr *condition)
{
    const Signature *signature = signer->signature;
    Arena *arena = &signer->program->arena;
    uint32_t count = (uint32_t)count_choices(signature);
    bool *allows = arena_new(arena, bool, count), allows_any = false;
    Attr names[MAX_TYPE_VARIABLES];
    for (uint32_t i = 0; i < signature->variable_count; i++)
        names[i] = (Attr){.name = signature->variables[i].name.length ? signature->variables[i].name.data : ""};
    ConstantContext context = {arena, signer->diags, .ops = &signer->program->ops, .names = names,
                               .name_count = signature->variable_count};
    for (uint32_t index = 0; index < count; index++) {
        for (uint32_t i = signature->variable_count, rest = index; i-- > 0; rest /= signature->variables[i].count)
            names[i].value = val_dtype(signature->variables[i].dtypes[rest % signature->variables[i].count]);
        ArenaMark mark = arena_mark(arena);
        Val truth;
        if (!constant_value(&context, condition, &truth))
            return NULL;
        arena_rewind(arena, mark);
        allows_any |= allows[index] = truth.kind == VAL_BOOL && truth.integer;
    }
    if (!allows_any)
        diag_error(signer->diags, condition->span, "this condition holds for no types");
    return allows;
}

/* The type after the colon of `a: t`, `a: t?` or `a: t...`; else NULL. */
static const Expr *type_of_input(const Expr *parameter)
{
    const Expr *typed = expr_unwrapped(parameter);
    return typed->kind == EXPR_TYPED ? typed->first->next : NULL;
}

static bool has_types(const Decl *decl)
{
    expr_each (parameter, decl->parameters)
        if (type_of_input(parameter))
            return true;
    return decl->left != NULL;
}

const Signature *resolve_signature(Program *program, const Module *module, const Decl *decl, Diags *diags)
{
    if (!has_types(decl))
        return NULL;
    Signature *signature = arena_new(&program->arena, Signature, 1);
    Signer signer = {program, module, diags, signature};
    Vec(uint8_t) places = {0};
    expr_each (parameter, decl->parameters) {
        uint8_t place = add_place(&signer, type_of_input(parameter));
        if (parameter->kind != EXPR_KEY)
            vec_push(program->heap, &places, place);
    }
    signature->operands = places.items;
    signature->operand_count = (uint32_t)places.count;
    uint32_t of_operands = signature->variable_count;
    signature->result = add_place(&signer, decl->left);
    signature->has_result_key = signature->variable_count > of_operands && signature->variables[of_operands].count > 1;
    if (count_choices(signature) > MAX_CHOICES)
        diag_error(diags, decl->span, "`%s` has more than %d choices of types", decl->name.data, MAX_CHOICES);
    else if (decl->left && decl->left->next)
        signature->allows = tabulate(&signer, decl->left->next);
    return signature;
}

bool resolve_signatures_agree(const Signature *a, const Signature *b)
{
    if (!a || !b)
        return a == b;
    if (a->variable_count != b->variable_count || a->operand_count != b->operand_count || a->result != b->result ||
        !a->allows != !b->allows || (a->operand_count && memcmp(a->operands, b->operands, a->operand_count) != 0))
        return false;
    for (uint32_t i = 0; i < a->variable_count; i++)
        if (a->variables[i].count != b->variables[i].count ||
            memcmp(a->variables[i].dtypes, b->variables[i].dtypes, a->variables[i].count * sizeof(DType)) != 0)
            return false;
    return !a->allows || memcmp(a->allows, b->allows, count_choices(a)) == 0;
}

/* Analyses */

static void read_fact_type(const Signer *signer, Analysis *analysis, const Expr *type)
{
    analysis->is_list = type->kind == EXPR_LIST;
    if (analysis->is_list && (!type->count || type->count > MAX_FACT_ITEMS)) {
        diag_error(signer->diags, type->span, "a fact has from 1 to %d items", MAX_FACT_ITEMS);
        return;
    }
    for (const Expr *item = resolve_first_item(type); item; item = analysis->is_list ? item->next : NULL) {
        uint8_t place = add_place(signer, item);
        if (place != UNTYPED && place != analysis->signature->result && analysis->signature->variables[place].count > 1)
            diag_error(signer->diags, item->span, "the type of a fact is fixed, or that of its value");
        analysis->places[analysis->item_count++] = place;
    }
}

void resolve_analysis(Program *program, Analysis *analysis, Diags *diags)
{
    const Decl *decl = analysis->def.decl;
    Signature *signature = arena_new(&program->arena, Signature, 1);
    Signer signer = {program, analysis->def.module, diags, signature};
    const Expr *value = decl->parameters, *fact = value ? value->next : NULL;
    analysis->signature = signature;
    analysis->start = UNKNOWN;
    signature->result = value ? add_place(&signer, type_of_input(value)) : UNTYPED;
    if (!value || (fact && fact->next) || (decl->right && !fact)) {
        diag_error(diags, decl->span, "an analysis names a value and, if it has a claim or a type, its fact");
        diag_help(diags, "write it as in `analysis zeros(v: t, mask: t): bit_and(v, mask) == 0 { ... }`");
        return;
    }
    const Expr *start = NULL;
    if (fact && fact->kind == EXPR_TYPED) {
        read_fact_type(&signer, analysis, fact->first->next);
        start = fact->first->next->next;
    } else if (fact && fact->kind == EXPR_KEY) {
        start = fact->first;
    }
    if (start)
        constant_value(&(ConstantContext){&program->arena, diags, .ops = &program->ops}, start, &analysis->start);
}
