/* A short cut for the statement that large graphs consist of: `name = Operator(name, 7, ...)`. It gives the tree that
 * the grammar would, and leaves anything else, mistakes included, to the grammar. */
#include "grammar.h"
#include "parser.h"

enum { MAX_OPERANDS = 6, MAX_DIGITS = 18 };

/* The tree is laid out once, and each statement fills in what differs. */
typedef struct Scan {
    Str text;
    const char *start, *cursor; /* of the last token, and past it */
    Expr statement, target, term, operands[MAX_OPERANDS];
} Scan;

static inline int scan_next(Scan *scan)
{
    const char *cursor = scan->cursor;
    while (*cursor == ' ' || *cursor == '\n')
        cursor++;
    int kind;
    while ((kind = scanner_next(cursor, scan->text.data + scan->text.length, &scan->start, &scan->cursor)) ==
           TK_NEWLINE)
        cursor = scan->cursor;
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

/* Gives the expression the name and the span of the last token. */
static void take_token(const Scan *scan, Expr *expr)
{
    expr->name.data = scan->start;
    expr->name.length = (size_t)(scan->cursor - scan->start);
    expr->span.offset = (uint32_t)(scan->start - scan->text.data);
    expr->span.length = (uint32_t)(scan->cursor - scan->start);
}

static bool scan_operand(Scan *scan, Expr *operand)
{
    int kind = scan_next(scan);
    take_token(scan, operand);
    operand->kind = kind == TK_NAME ? EXPR_NAME : EXPR_LITERAL;
    operand->next = NULL;
    Str digits = operand->name;
    if (kind != TK_INTEGER || digits.length > MAX_DIGITS || (digits.length > 1 && digits.data[0] == '0'))
        return kind == TK_NAME;
    int64_t number = 0;
    for (size_t i = 0; i < digits.length; i++)
        number = number * 10 + (digits.data[i] - '0');
    operand->value = val_int(number);
    return true;
}

/* The last token is the target. */
static bool scan_statement(Scan *scan)
{
    take_token(scan, &scan->target);
    if (!scan_mark(scan, '=') || scan_next(scan) != TK_OPERATOR || *scan->start == '`')
        return false;
    take_token(scan, &scan->term);
    if (!scan_mark(scan, '(') || !scan_operand(scan, scan->operands))
        return false;
    uint32_t count = 1;
    for (; scan_mark(scan, ','); count++) {
        if (count == MAX_OPERANDS || !scan_operand(scan, &scan->operands[count]))
            return false;
        scan->operands[count - 1].next = &scan->operands[count];
    }
    if (!scan_mark(scan, ')'))
        return false;
    scan->term.count = count;
    scan->term.span.length = (uint32_t)(scan->cursor - scan->term.name.data);
    scan->statement.span.offset = scan->target.span.offset;
    scan->statement.span.length = (uint32_t)(scan->cursor - scan->target.name.data);
    return true;
}

static void lay_out(Scan *scan, const Source *source)
{
    Span span = {.source = source};
    scan->statement = (Expr){EXPR_ASSIGN, 2, 3, .span = span, .first = &scan->target};
    scan->target = (Expr){EXPR_NAME, .depth = 1, .span = span, .next = &scan->term};
    scan->term = (Expr){EXPR_TERM, .depth = 2, .span = span, .first = scan->operands};
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        scan->operands[i] = (Expr){.depth = 1, .span = span};
}

void plain_statements(Parser *parser, void *engine)
{
    Lexer *lexer = &parser->lexer;
    Scan scan;
    scan.text = lexer->source->text;
    scan.cursor = lexer->cursor;
    lay_out(&scan, lexer->source);
    int next = scan_next(&scan);
    for (bool is_first = true; next == TK_NAME && scan_statement(&scan); is_first = false) {
        /* The statement has ended only if the next token starts another, or the outputs. */
        const char *end = scan.cursor;
        next = scan_next(&scan);
        if (next != TK_NAME && next != TK_RETURN)
            return;
        if (is_first) /* the grammar still waits to see where the statement before this one ends */
            grammar(engine, TK_PLAIN_STATEMENTS, (Token){.span = scan.target.span});
        if (parser->stuck || parser->stopped)
            return;
        parser_emit(parser, parser->sink->statement, &scan.statement);
        lexer->cursor = end;
        lexer->previous = TK_RPAREN;
    }
}
