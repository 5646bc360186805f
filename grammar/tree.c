/* The grammar's actions. */
#include "parser.h"

Exprs tree_add(Exprs list, Expr *item)
{
    if (!item)
        return list;
    if (list.last)
        list.last->next = item;
    else
        list.first = item;
    list.last = item;
    return list;
}

Exprs tree_list(Expr *first, Expr *second)
{
    return tree_add(tree_add(NO_EXPRS, first), second);
}

Expr *tree_node(Parser *parser, ExprKind kind, Span span, Exprs children)
{
    Expr *expr = arena_new(parser->arena, Expr, 1);
    expr->kind = kind;
    expr->span = span;
    expr->first = children.first;
    expr->depth = 1;
    expr_each (child, children.first) {
        expr->count++;
        expr->depth = MAX(expr->depth, child->depth + 1);
    }
    return expr;
}

Expr *tree_named(Parser *parser, ExprKind kind, Token name, Span end, Exprs children)
{
    Expr *expr = tree_node(parser, kind, span_join(name.span, end), children);
    expr->name = name.name;
    return expr;
}

Expr *tree_literal(Parser *parser, Span span, Val value)
{
    Expr *expr = tree_node(parser, EXPR_LITERAL, span, NO_EXPRS);
    expr->value = value;
    return expr;
}

Expr *tree_prefix(Parser *parser, ExprKind kind, Token mark, Expr *operand)
{
    return tree_node(parser, kind, span_join(mark.span, operand->span), tree_list(operand, NULL));
}

Expr *tree_postfix(Parser *parser, ExprKind kind, Expr *operand, Token mark)
{
    return tree_node(parser, kind, span_join(operand->span, mark.span), tree_list(operand, NULL));
}

Expr *tree_sequence(Parser *parser, ExprKind kind, Exprs children)
{
    return tree_node(parser, kind, span_join(children.first->span, children.last->span), children);
}

Expr *tree_infix(Parser *parser, ExprKind kind, Expr *left, Expr *right)
{
    return tree_node(parser, kind, span_join(left->span, right->span), tree_list(left, right));
}

Expr *tree_binary(Parser *parser, Binary binary, Expr *left, Expr *right)
{
    Expr *expr = tree_infix(parser, EXPR_BINARY, left, right);
    expr->binary = binary;
    return expr;
}

Expr *tree_negate(Parser *parser, Token sign, Expr *operand)
{
    if (operand->kind == EXPR_LITERAL && operand->value.kind == VAL_FLOAT)
        return tree_literal(parser, span_join(sign.span, operand->span), val_float(-operand->value.real));
    return tree_prefix(parser, EXPR_NEGATE, sign, operand);
}

Expr *tree_slice(Parser *parser, Expr *list, Expr *start, Expr *end, Expr *step, Token close)
{
    Expr *parts[] = {start, end, step};
    Exprs children = tree_list(list, NULL);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        children = tree_add(children, parts[i] ? parts[i] : tree_literal(parser, close.span, NONE));
    return tree_node(parser, EXPR_SLICE, span_join(list->span, close.span), children);
}

Expr *tree_graph(Parser *parser, Token keyword, Expr *head, Exprs statements, Expr *outputs, Token close)
{
    head->kind = EXPR_LIST;
    Exprs parts = tree_add(tree_list(head, tree_node(parser, EXPR_LIST, head->span, statements)), outputs);
    Expr *graph = tree_node(parser, EXPR_GRAPH, span_join(keyword.span, close.span), parts);
    graph->name = head->name;
    return graph;
}

Decls tree_add_decl(Decls list, Decl *item)
{
    if (list.last)
        list.last->next = item;
    else
        list.first = item;
    for (; item; item = item->next)
        list.last = item;
    return list;
}

Decl *tree_decl(Parser *parser, DeclKind kind, Token name, Decl parts)
{
    parts.kind = kind;
    parts.name = arena_str(parser->lexer.strings, name.name);
    parts.span = name.span;
    return arena_copy(parser->arena, &parts, 1, sizeof parts);
}

Decl *tree_types(Parser *parser, Exprs names, Exprs dtypes)
{
    Decls decls = NO_DECLS;
    expr_each (name, names.first) {
        Token token = {name->span, .name = name->name};
        decls = tree_add_decl(decls, tree_decl(parser, DECL_TYPE, token, (Decl){.right = dtypes.first}));
    }
    return decls.first;
}

Decl *tree_block(Parser *parser, Token word, Decls body)
{
    if (!str_is(word.name, "repeat")) {
        diag_error(parser->lexer.diags, word.span, "a block in a pipeline starts with `repeat` or `if`");
        diag_help(parser->lexer.diags, "did you mean `repeat`?");
    }
    return tree_decl(parser, DECL_REPEAT, word, (Decl){.body = body.first});
}

Decl *tree_end_pass(Parser *parser)
{
    Decl *pass = parser->pass, *members = parser->members.first;
    parser->pass = NULL;
    parser->members = NO_DECLS;
    if (!pass)
        return members;
    pass->body = members;
    return pass;
}

void parser_emit(Parser *parser, bool (*take)(void *, const Expr *), const Expr *piece)
{
    parser->stopped = parser->stopped || !take(parser->sink->context, piece);
    arena_rewind(parser->arena, (ArenaMark){0});
}

void parser_use(Parser *parser, const Decl *use)
{
    parser->stopped = parser->stopped || !parser->sink->use(parser->sink->context, use);
}
