/* A short cut for the statement that large graphs consist of: `name = Operator(name, 7, ...)`. It gives the tree that
 * the grammar would, and leaves anything else, mistakes included, to the grammar. */
#include "grammar.h"
#include "parser.h"

enum { MOST_OPERANDS = 6, MOST_DIGITS = 18 };

typedef struct Scan {
    const Source *source;
    const char *cursor;
    Token token;
} Scan;

static int scan_next(Scan *scan)
{
    Str text = scan->source->text;
    const char *start;
    int kind;
    do
        kind = scanner_next(scan->cursor, text.data + text.length, &start, &scan->cursor);
    while (kind == TK_NEWLINE);
    size_t length = (size_t)(scan->cursor - start);
    scan->token = (Token){{scan->source, (uint32_t)(start - text.data), (uint32_t)length}, .name = {start, length}};
    return kind;
}

static Expr leaf(const Scan *scan, ExprKind kind)
{
    return (Expr){kind, .depth = 1, .span = scan->token.span, .name = scan->token.name};
}

static bool scan_operand(Scan *scan, Expr *operand)
{
    int kind = scan_next(scan);
    *operand = leaf(scan, kind == TK_NAME ? EXPR_NAME : EXPR_LITERAL);
    Str digits = scan->token.name;
    if (kind != TK_INTEGER || digits.length > MOST_DIGITS || (digits.length > 1 && digits.data[0] == '0'))
        return kind == TK_NAME;
    operand->value = val_int(0);
    for (size_t i = 0; i < digits.length; i++)
        operand->value.integer = operand->value.integer * 10 + (digits.data[i] - '0');
    return true;
}

/* `parts` receives the statement, its target, its term and the operands. The statement has ended only if the next
 * token starts another, or the outputs. */
static bool scan_statement(Scan *scan, Expr *parts)
{
    if (scan_next(scan) != TK_NAME)
        return false;
    Expr *target = parts + 1, *term = parts + 2, *operands = parts + 3;
    *target = leaf(scan, EXPR_NAME);
    if (scan_next(scan) != TK_EQUALS || scan_next(scan) != TK_OPERATOR || scan->token.name.data[0] == '`')
        return false;
    *term = leaf(scan, EXPR_TERM);
    int kind = scan_next(scan) == TK_LPAREN ? TK_COMMA : TK_INVALID;
    for (Expr **link = &term->first; kind == TK_COMMA; kind = scan_next(scan), link = &(*link)->next) {
        if (term->count == MOST_OPERANDS || !scan_operand(scan, &operands[term->count]))
            return false;
        *link = &operands[term->count++];
    }
    term->depth = 2;
    term->span = span_join(term->span, scan->token.span);
    target->next = term;
    parts[0] = (Expr){EXPR_ASSIGN, 2, 3, .span = span_join(target->span, term->span), .first = target};
    Scan ahead = *scan;
    int next = kind == TK_RPAREN ? scan_next(&ahead) : TK_INVALID;
    return next == TK_NAME || next == TK_RETURN;
}

void plain_statements(Parser *parser, void *engine)
{
    Lexer *lexer = &parser->lexer;
    Scan scan = {.source = lexer->source, .cursor = lexer->cursor};
    Expr parts[3 + MOST_OPERANDS];
    for (bool is_first = true; scan_statement(&scan, parts); is_first = false) {
        if (is_first) /* the grammar still waits to see where the statement before this one ends */
            grammar(engine, TK_PLAIN_STATEMENTS, (Token){.span = parts[1].span});
        if (parser->stuck || parser->stopped)
            return;
        parser_emit(parser, parser->sink->statement, parts);
        lexer->cursor = scan.cursor;
        lexer->previous = TK_RPAREN;
    }
}
