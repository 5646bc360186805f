/* A short cut for the statement that large graphs consist of: `name = Operator(name, 7, ...)`. It gives the tree that
 * the grammar would, and leaves anything else, mistakes included, to the grammar. */
#include "grammar.h"
#include "parser.h"

enum { MAX_OPERANDS = 6, MAX_DIGITS = 18 };

typedef struct Scan {
    const Source *source;
    const char *cursor;
    Token token;
} Scan;

static int scan_next(Scan *scan)
{
    Str text = scan->source->text;
    const char *start;
    while (*scan->cursor == ' ' || *scan->cursor == '\n')
        scan->cursor++;
    int kind;
    do
        kind = scanner_next(scan->cursor, text.data + text.length, &start, &scan->cursor);
    while (kind == TK_NEWLINE);
    size_t length = (size_t)(scan->cursor - start);
    scan->token = (Token){{scan->source, (uint32_t)(start - text.data), (uint32_t)length}, .name = {start, length}};
    return kind;
}

/* Only a mark that follows at once, or after one space. */
static bool scan_mark(Scan *scan, char mark)
{
    const char *at = scan->cursor + (*scan->cursor == ' ');
    if (*at == mark)
        scan->cursor = at + 1;
    return *at == mark;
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
    if (kind != TK_INTEGER || digits.length > MAX_DIGITS || (digits.length > 1 && digits.data[0] == '0'))
        return kind == TK_NAME;
    operand->value = val_int(0);
    for (size_t i = 0; i < digits.length; i++)
        operand->value.integer = operand->value.integer * 10 + (digits.data[i] - '0');
    return true;
}

/* The target has been scanned. `parts` receives the statement, its target, its term and the operands. */
static bool scan_statement(Scan *scan, Expr *parts)
{
    Expr *target = parts + 1, *term = parts + 2, *operands = parts + 3;
    *target = leaf(scan, EXPR_NAME);
    if (!scan_mark(scan, '=') || scan_next(scan) != TK_OPERATOR || scan->token.name.data[0] == '`')
        return false;
    *term = leaf(scan, EXPR_TERM);
    for (Expr **link = &term->first; scan_mark(scan, term->count ? ',' : '('); link = &(*link)->next) {
        if (term->count == MAX_OPERANDS || !scan_operand(scan, &operands[term->count]))
            return false;
        *link = &operands[term->count++];
    }
    if (!term->count || !scan_mark(scan, ')'))
        return false;
    Span whole = target->span;
    whole.length = (uint32_t)(scan->cursor - target->name.data);
    term->span.length = (uint32_t)(scan->cursor - term->name.data);
    term->depth = 2;
    target->next = term;
    parts[0] = (Expr){EXPR_ASSIGN, 2, 3, .span = whole, .first = target};
    return true;
}

void plain_statements(Parser *parser, void *engine)
{
    Lexer *lexer = &parser->lexer;
    Scan scan = {.source = lexer->source, .cursor = lexer->cursor};
    Expr parts[3 + MAX_OPERANDS];
    int next = scan_next(&scan);
    for (bool is_first = true; next == TK_NAME && scan_statement(&scan, parts); is_first = false) {
        /* The statement has ended only if the next token starts another, or the outputs. */
        const char *end = scan.cursor;
        next = scan_next(&scan);
        if (next != TK_NAME && next != TK_RETURN)
            return;
        if (is_first) /* the grammar still waits to see where the statement before this one ends */
            grammar(engine, TK_PLAIN_STATEMENTS, (Token){.span = parts[1].span});
        if (parser->stuck || parser->stopped)
            return;
        parser_emit(parser, parser->sink->statement, parts);
        lexer->cursor = end;
        lexer->previous = TK_RPAREN;
    }
}
