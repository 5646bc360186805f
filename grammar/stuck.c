/* The error, and a hint, where the grammar gets stuck. */
#include "grammar.h"
#include "parser.h"

static void describe_expected(Writer *out, const Expected *expected)
{
    static const struct {
        int kind;
        const char *text;
    } names[] = {
        {TK_ARROW, "`=>`"},   {TK_THEN, "`then`"},     {TK_ELSE, "`else`"},        {TK_EQUALS, "`=`"},
        {TK_COLON, "`:`"},    {TK_COMMA, "`,`"},       {TK_LBRACE, "`{`"},         {TK_RPAREN, "`)`"},
        {TK_RBRACKET, "`]`"}, {TK_RETURN, "`return`"}, {TK_NAME, "a name"},        {TK_STRING, "a string"},
        {TK_CASE, "`case`"},  {TK_RBRACE, "`}`"},      {TK_NEWLINE, "a new line"},
    };
    if (expected->kinds[TK_LITERAL]) {
        writer_text(out, "an expression");
        return;
    }
    if (expected->kinds[TK_PIPELINE]) {
        writer_text(out, "a declaration, such as `rule`, `pass` or `test`");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (expected->kinds[names[i].kind])
            writer_printf(out, "%s%s", out->length ? " or " : "", names[i].text);
    if (out->length)
        return;
    if (expected->kinds[TK_OPERATOR])
        writer_text(out, "an operator's name");
    else if (expected->kinds[TK_LPAREN])
        writer_text(out, "`(`");
    else
        writer_text(out, "something else");
}

/* `//` or its block form, at the token or just before it. */
static bool starts_foreign_comment(Span span)
{
    const char *at = span.source->text.data + span.offset;
    if (span.offset && at[-1] == '/')
        at--;
    return at[0] == '/' && (at[1] == '/' || at[1] == '*');
}

static bool line_starts_with(Span span, const char *word)
{
    const char *text = span.source->text.data, *start = text + span.offset;
    while (start > text && start[-1] != '\n')
        start--;
    return strncmp(start + strspn(start, " \t"), word, strlen(word)) == 0;
}

static bool is_foreign_shift(Span span)
{
    const char *at = span.source->text.data + span.offset;
    return span.offset && (at[0] == '<' || at[0] == '>') && at[-1] == at[0];
}

static void offer_help(Parser *parser, int kind, Token token, const Expected *expected)
{
    static const char *const keywords[] = {"use",  "import",   "op",   "option",   "fn",   "pattern",  "rule",
                                           "pass", "pipeline", "test", "intended", "type", "analysis", "axiom"};
    const Lexer *lexer = &parser->lexer;
    Str text = span_text(token.span);
    bool is_word = text.length && text.data[0] >= 'a' && text.data[0] <= 'z';
    Suggestion suggestion = {.wrong = text};
    for (size_t i = 0; i < COUNT_OF(keywords) && expected->kinds[TK_PIPELINE]; i++)
        suggestion_offer(&suggestion, str_of(keywords[i]));
    if (str_is(text, "tune") && expected->kinds[TK_PIPELINE])
        diag_help(lexer->diags, "an option lists the values to try: `option NAME = DEFAULT tune [VALUE, ...]`");
    else if (expected->kinds[TK_PIPELINE] && line_starts_with(token.span, "type "))
        diag_help(lexer->diags, "types have lower-case names, as in `type s, t = u8 | u16`");
    else if (line_starts_with(token.span, "axiom") &&
             (expected->kinds[TK_PIPELINE] || expected->kinds[TK_COLON] || expected->kinds[TK_ARROW]))
        diag_help(lexer->diags, "an axiom is `axiom NAME: PATTERN => CLAIM`");
    else if (expected->kinds[TK_PIPELINE] && (kind == TK_COLON || kind == TK_ARROW) &&
             line_starts_with(token.span, "op "))
        diag_help(lexer->diags, "the type of a result follows `->`");
    else if (is_foreign_shift(token.span))
        diag_help(lexer->diags, "the shifts are `shl(a, n)` and `shr(a, n)`");
    else if (diag_suggest(lexer->diags, &suggestion))
        return;
    else if (kind == TK_NAME && str_is(text, "op") && expected->kinds[TK_PIPELINE])
        diag_help(lexer->diags, "an operator's name must follow: upper-case, or in backticks");
    else if (kind == TK_EQUALS || kind == TK_KEY)
        diag_help(lexer->diags, "`==` compares, and `=>` comes before a rule's result");
    else if (kind == TK_RETURNS)
        diag_help(lexer->diags, "the arrow is written `=>`");
    else if (kind == TK_OPERATOR && expected->kinds[TK_NAME])
        diag_help(lexer->diags, "variables, functions and options start with a lower-case letter");
    else if (kind == TK_NAME && expected->kinds[TK_OPERATOR])
        diag_help(lexer->diags, "an operator starts with an upper-case letter, or goes in backticks");
    else if (lexer->before_previous == TK_RULE && kind != TK_COLON)
        diag_help(lexer->diags, "a rule is `rule NAME: PATTERN => RESULT`");
    else if (starts_foreign_comment(token.span))
        diag_help(lexer->diags, "a comment starts with `#`");
    else if (str_is(text, "*") && lexer->before_previous == TK_TIMES)
        diag_help(lexer->diags, "a power is `pow(a, b)`");
    else if (kind == TK_COMPARE)
        diag_help(lexer->diags, "a comparison takes two values; join several with `and`");
    else if (kind == TK_COMMA && expected->kinds[TK_RBRACE])
        diag_help(lexer->diags, "nothing but space stands between the names in braces");
    else if (expected->kinds[TK_PIPELINE] &&
             (kind == TK_IF || kind == TK_LET || str_is(text, "when") || str_is(text, "where")))
        diag_help(lexer->diags,
                  "any `if` and `let` clauses stand before the arrow, and only one `if` after the result");
    else if (is_word && lexer->brackets.count && (expected->kinds[TK_NAME] || lexer_starts_declaration(kind)))
        diag_help(lexer->diags, "`%.*s` is a reserved word; if a bracket is not missing before it, choose another name",
                  STR_ARG(text));
    else if (!lexer->is_graph_text && !lexer->brackets.count &&
             (expected->kinds[TK_ARROW] || expected->kinds[TK_COLON]))
        diag_help(lexer->diags, "a rule is `rule NAME: PATTERN => RESULT`, and a test `test \"NAME\": TERM => TERM`");
    else if (expected->kinds[TK_RPAREN] || expected->kinds[TK_RBRACKET] || (kind == TK_END && lexer->brackets.count))
        diag_help(lexer->diags, "a comma or a closing bracket may be missing before this");
}

/* After an operand on its line, `//` may be meant to divide, and a comment would drop the divisor. */
static void offer_fix(Diags *diags, int kind, Span span, const Expected *expected)
{
    const char *at = span_text(span).data;
    if (kind == TK_RETURNS && expected->kinds[TK_ARROW])
        diag_fix(diags, span, str_of("=>"));
    else if (at[0] == '/' && span.offset && at[-1] == '/' &&
             lexer_indent_of((Span){span.source, span.offset - 1, 1}) != SIZE_MAX)
        diag_fix(diags, (Span){span.source, span.offset - 1, 2}, str_of("#"));
    else if (at[0] == '/' && at[1] == '/')
        diag_fix(diags, (Span){span.source, span.offset, 2}, str_of("#"));
}

void parser_stuck(Parser *parser, int kind, Token token, const Expected *expected)
{
    parser->stuck = true;
    if (parser->stopped)
        return;
    Writer wanted = writer_to_memory(parser->arena->heap);
    describe_expected(&wanted, expected);
    Str found = span_text(token.span);
    if (kind == TK_END || kind == TK_NEWLINE)
        diag_error(parser->lexer.diags, token.span, "expected %s, but the %s ends", writer_contents(&wanted).data,
                   found.length ? "line" : "text");
    else
        diag_error(parser->lexer.diags, token.span, "expected %s, not `%.*s`", writer_contents(&wanted).data,
                   (int)MIN(found.length, 40), found.data);
    writer_free(&wanted);
    offer_help(parser, kind, token, expected);
    offer_fix(parser->lexer.diags, kind, token.span, expected);
}
