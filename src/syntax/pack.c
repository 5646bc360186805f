/* Everything is a varint. A list is its items, each of which starts with its kind plus one, and then
 * a zero. */
#include "syntax/pack.h"

enum { MORE = 0x80 };

static bool has_value(ExprKind kind)
{
    return kind == EXPR_LITERAL || kind == EXPR_OUTPUT;
}

static void pack_text(Writer *out, Str text)
{
    writer_varint(out, text.length);
    writer_str(out, text);
    writer_char(out, '\0');
}

static void pack_span(Writer *out, Span span)
{
    writer_varint(out, span.offset);
    writer_varint(out, span.length);
}

static void pack_exprs(Writer *out, const Expr *exprs)
{
    expr_each (expr, exprs) {
        writer_varint(out, expr->kind + 1U);
        writer_varint(out, expr->binary);
        pack_span(out, expr->span);
        if (has_value(expr->kind))
            writer_varint(out, expr->value.kind);
        if (!has_value(expr->kind))
            pack_text(out, expr->name);
        else if (expr->value.kind == VAL_STRING)
            pack_text(out, val_text(expr->value));
        else
            writer_varint(out, (uint64_t)expr->value.integer);
        pack_exprs(out, expr->first);
    }
    writer_varint(out, 0);
}

void pack_decls(Writer *out, const Decl *decls)
{
    expr_each (decl, decls) {
        if (decl->kind == DECL_TEST)
            continue;
        writer_varint(out, decl->kind + 1U);
        pack_text(out, decl->name);
        pack_span(out, decl->span);
        pack_exprs(out, decl->parameters);
        pack_exprs(out, decl->left);
        pack_exprs(out, decl->clauses);
        pack_exprs(out, decl->right);
        pack_decls(out, decl->body);
        pack_decls(out, decl->otherwise);
    }
    writer_varint(out, 0);
}

typedef struct Unpacker {
    Arena *arena;
    const Source *source;
    const char *at;
} Unpacker;

static inline uint64_t take_number(Unpacker *unpacker)
{
    uint64_t number = (unsigned char)*unpacker->at++;
    if (number < MORE)
        return number;
    number -= MORE;
    for (unsigned shift = 7;; shift += 7) {
        unsigned char byte = (unsigned char)*unpacker->at++;
        number |= (uint64_t)(byte % MORE) << shift;
        if (byte < MORE)
            return number;
    }
}

static inline Str take_text(Unpacker *unpacker)
{
    size_t length = take_number(unpacker);
    unpacker->at += length + 1;
    return (Str){unpacker->at - length - 1, length};
}

static inline Span take_span(Unpacker *unpacker)
{
    uint32_t offset = (uint32_t)take_number(unpacker);
    return (Span){unpacker->source, offset, (uint32_t)take_number(unpacker)};
}

static Val take_value(Unpacker *unpacker)
{
    ValKind kind = (ValKind)take_number(unpacker);
    if (kind == VAL_STRING)
        return val_string(take_text(unpacker));
    return (Val){kind, .integer = (int64_t)take_number(unpacker)};
}

/* They are the children of `parent`, which learns its count and depth. */
static Expr *take_exprs(Unpacker *unpacker, Expr *parent)
{
    Expr *first = NULL, **end = &first;
    for (uint64_t kind; (kind = take_number(unpacker)); end = &(*end)->next) {
        Expr *expr = *end = arena_new(unpacker->arena, Expr, 1);
        expr->kind = (ExprKind)(kind - 1);
        expr->depth = 1;
        expr->binary = (Binary)take_number(unpacker);
        expr->span = take_span(unpacker);
        if (has_value(expr->kind))
            expr->value = take_value(unpacker);
        else
            expr->name = take_text(unpacker);
        if (*unpacker->at) /* a leaf is not worth a call */
            expr->first = take_exprs(unpacker, expr);
        else
            unpacker->at++;
        parent->count++;
        parent->depth = MAX(parent->depth, expr->depth + 1);
    }
    return first;
}

static Decl *take_decls(Unpacker *unpacker)
{
    Decl *first = NULL, **end = &first;
    Expr nobody = {0};
    for (uint64_t kind; (kind = take_number(unpacker)); end = &(*end)->next) {
        Decl *decl = *end = arena_new(unpacker->arena, Decl, 1);
        decl->kind = (DeclKind)(kind - 1);
        decl->name = take_text(unpacker);
        decl->span = take_span(unpacker);
        decl->parameters = take_exprs(unpacker, &nobody);
        decl->left = take_exprs(unpacker, &nobody);
        decl->clauses = take_exprs(unpacker, &nobody);
        decl->right = take_exprs(unpacker, &nobody);
        decl->body = take_decls(unpacker);
        decl->otherwise = take_decls(unpacker);
    }
    return first;
}

Decl *pack_unpack(Arena *arena, const Source *source, const char *bytes)
{
    return take_decls(&(Unpacker){arena, source, bytes});
}
