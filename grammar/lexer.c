#include "lexer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "grammar.h"
#include "os/text.h"
#include "syntax/parse.h"

bool lexer_starts_declaration(int kind)
{
    return kind == TK_USE || kind == TK_IMPORT || kind == TK_OP || kind == TK_OPTION || kind == TK_FN ||
           kind == TK_PATTERN || kind == TK_RULE || kind == TK_PASS || kind == TK_PIPELINE || kind == TK_TEST;
}

static const char *limit_of(const Lexer *lexer)
{
    return lexer->source->text.data + lexer->source->text.length;
}

/* The token after `*cursor`, which moves past it. */
static int look_ahead(const Lexer *lexer, const char **cursor, bool skip_newlines)
{
    const char *start;
    int kind;
    do
        kind = scanner_next(*cursor, limit_of(lexer), &start, cursor);
    while (kind == TK_NEWLINE && skip_newlines);
    return kind;
}

static int peek(const Lexer *lexer, bool skip_newlines)
{
    return look_ahead(lexer, &(const char *){lexer->cursor}, skip_newlines);
}

/* Moves past the next token if it is of this kind. */
static bool take(Lexer *lexer, int kind)
{
    const char *start;
    if (peek(lexer, true) != kind)
        return false;
    while (scanner_next(lexer->cursor, limit_of(lexer), &start, &lexer->cursor) != kind)
        continue;
    return true;
}

static int refuse(Lexer *lexer, const Token *token, const char *message, const char *help)
{
    diag_error(lexer->diags, token->span, "%s", message);
    if (help)
        diag_help(lexer->diags, "%s", help);
    return TK_INVALID;
}

/* A word is kept apart from its neighbours, and so are those of a semicolon. */
static void offer_fix(Lexer *lexer, Span span, const char *fix)
{
    const char *at = span_text(span).data;
    bool is_word = fix[0] >= 'a' && fix[0] <= 'z';
    bool before = is_word && span.offset && !strchr(" \t\n([", at[-1]), after = is_word && at[span.length] > ' ';
    after |= *at == ';' && at[1] > ' ';
    char spaced[16];
    snprintf(spaced, sizeof spaced, "%.*s%s%.*s", before, " ", fix, after, " ");
    diag_fix(lexer->diags, span, str_of(spaced));
}

static int refuse_spelling(Lexer *lexer, const Token *token)
{
    static const struct {
        const char *text, *message, *help, *fix;
    } usual[] = {
        {"\"", "this string does not end on its line", "close it with `\"`", NULL},
        {"`", "this operator's name does not end on its line", "close it with a backtick", NULL},
        {"'", "unexpected `'`", "strings go in double quotes", NULL},
        {";", "unexpected `;`", "there are no semicolons: remove it", ""},
        {"&&", "unexpected `&&`", "write `and`", "and"},
        {"||", "unexpected `||`", "write `or`", "or"},
        {"&", "unexpected `&`", "write `bit_and(a, b)`, or `and`", NULL},
        {"^", "unexpected `^`", "write `bit_xor(a, b)`, or `pow(a, b)`", NULL},
        {"!", "unexpected `!`", "write `not`", "not"},
        {".", "unexpected `.`", "a float has digits on both sides of the dot, as in `1.0`", NULL},
        {"\u00A0", "unexpected no-break space (U+00A0)", "type a plain space instead", " "},
        {"\u201C", "unexpected curly quote (U+201C)", "type a straight `\"` instead", "\""},
        {"\u201D", "unexpected curly quote (U+201D)", "type a straight `\"` instead", "\""},
        {"\u201E", "unexpected curly quote (U+201E)", "type a straight `\"` instead", "\""},
        {"\u2018", "unexpected curly quote (U+2018)", "strings go in straight double quotes", "\""},
        {"\u2019", "unexpected curly quote (U+2019)", "strings go in straight double quotes", "\""},
        {"\u202F", "unexpected narrow no-break space (U+202F)", "type a plain space instead", " "},
        {"\u3000", "unexpected wide space (U+3000)", "type a plain space instead", " "},
        {"\u200B", "unexpected zero-width space (U+200B)", "it is invisible: delete it", ""},
        {"\uFEFF", "unexpected byte-order mark (U+FEFF)", "it is invisible: delete it", ""},
        {"\u2013", "unexpected dash (U+2013)", "type `-` instead", "-"},
        {"\u2212", "unexpected minus sign (U+2212)", "type `-` instead", "-"},
        {"\u2026", "unexpected ellipsis (U+2026)", "type `...` instead", "..."},
        {"\u21D2", "unexpected arrow (U+21D2)", "type `=>` instead", "=>"},
    };
    Str text = token->name;
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (!str_is(text, usual[i].text))
            continue;
        refuse(lexer, token, usual[i].message, usual[i].help);
        if (usual[i].fix)
            offer_fix(lexer, token->span, usual[i].fix);
        return TK_INVALID;
    }
    unsigned char first = (unsigned char)text.data[0];
    if (first >= '0' && first <= '9')
        return refuse(lexer, token, "this is not a number", NULL);
    uint32_t code;
    if (!utf8_decode(text, &code)) {
        diag_error(lexer->diags, token->span, "unexpected byte 0x%02X: this is not UTF-8 text", first);
        diag_help(lexer->diags, "save the file as UTF-8");
    } else if (code < ' ' || code == 0x7F) {
        diag_error(lexer->diags, token->span, "unexpected control code 0x%02X: this is not plain text", first);
    } else if (code < 0x80) {
        diag_error(lexer->diags, token->span, "unexpected `%.*s`", STR_ARG(text));
    } else {
        diag_error(lexer->diags, token->span, "unexpected `%.*s` (U+%04X)", STR_ARG(text), code);
        diag_help(lexer->diags,
                  "a name with other than letters and digits goes in %%\"...\", or in backticks for an operator");
    }
    return TK_INVALID;
}

/* -1 if it is none. */
/* Makes the token's name what stands between its quotes. */
static bool unquote(Lexer *lexer, Token *token, size_t opening)
{
    Str text = token->name = (Str){token->name.data + opening, token->name.length - opening - 1};
    if (!memchr(text.data, '\\', text.length))
        return true;
    static const char escapes[] = "nrt\\\"`", meanings[] = "\n\r\t\\\"`";
    char *bytes = arena_new(lexer->strings, char, text.length);
    size_t length = 0;
    for (const char *c = text.data; c < text.data + text.length; c++) {
        if (*c != '\\') {
            bytes[length++] = *c;
        } else if (strchr(escapes, *++c)) {
            bytes[length++] = meanings[strchr(escapes, *c) - escapes];
        } else if (*c == 'x' && hex_digit(c[1]) >= 0 && hex_digit(c[2]) >= 0) {
            bytes[length++] = (char)(hex_digit(c[1]) * 16 + hex_digit(c[2]));
            c += 2;
        } else {
            refuse(lexer, token, "unknown escape", "the escapes are \\n, \\r, \\t, \\\\, \\\" and \\xHH");
            return false;
        }
    }
    token->name = (Str){bytes, length};
    return true;
}

static bool read_integer(Lexer *lexer, Token *token, Str digits, bool negative)
{
    bool is_hex = digits.length > 2 && (digits.data[1] | 0x20) == 'x', overflow = false;
    uint64_t number = 0;
    for (size_t i = is_hex ? 2 : 0; i < digits.length; i++) {
        overflow |= MUL_OVERFLOWS(number, is_hex ? 16 : 10, &number);
        overflow |= ADD_OVERFLOWS(number, (uint64_t)hex_digit(digits.data[i]), &number);
    }
    if (overflow || (negative && number > (uint64_t)INT64_MAX + 1)) {
        refuse(lexer, token, "this integer does not fit in 64 bits", "write it as a float, such as `1e19`");
        return false;
    }
    token->value = negative ? val_int((int64_t)-number) : val_unsigned(number);
    return true;
}

static bool ends_operand(int kind)
{
    return kind == TK_NAME || kind == TK_QUOTED || kind == TK_OPERATOR || kind == TK_LITERAL || kind == TK_STRING ||
           kind == TK_RPAREN || kind == TK_RBRACKET || kind == TK_OUTPUT;
}

/* A sign belongs to the integer after it, so that the smallest one can be written. */
static int read_minus(Lexer *lexer, Token *token)
{
    const char *start, *end;
    if (ends_operand(lexer->previous) || scanner_next(lexer->cursor, limit_of(lexer), &start, &end) != TK_INTEGER)
        return TK_MINUS;
    token->span.length += (uint32_t)(end - lexer->cursor);
    lexer->cursor = end;
    return read_integer(lexer, token, (Str){start, (size_t)(end - start)}, true) ? TK_LITERAL : TK_INVALID;
}

static Val word_value(Str word)
{
    if (str_is(word, "true") || str_is(word, "false"))
        return val_bool(word.data[0] == 't');
    if (str_is(word, "inf"))
        return val_float(INFINITY);
    if (str_is(word, "nan"))
        return val_float(NAN);
    if (str_is(word, "none"))
        return NONE;
    return val_dtype(dtype_named(word));
}

static Binary binary_named(Str text)
{
    switch (text.data[0]) {
    case '*': return BINARY_MULTIPLY;
    case '/': return BINARY_DIVIDE;
    case '%': return BINARY_REMAINDER;
    case '=': return BINARY_EQUAL;
    case '!': return BINARY_UNEQUAL;
    case '<': return text.length > 1 ? BINARY_LESS_EQUAL : BINARY_LESS;
    default: return text.length > 1 ? BINARY_GREATER_EQUAL : BINARY_GREATER;
    }
}

/* Inside brackets, any word before `=` is a key, but for the type in `x: f32 = 1.0`. */
static bool takes_equals(Lexer *lexer)
{
    unsigned char next = (unsigned char)lexer->cursor[*lexer->cursor == ' '];
    return (next == '=' || next == '#' || next <= ' ') && lexer->brackets.count && vec_last(&lexer->brackets) != '{' &&
           lexer->previous != TK_COLON && take(lexer, TK_EQUALS);
}

/* The word is not reserved: it starts a declaration only outside all brackets, and before a name. */
static bool starts_intended(const Lexer *lexer, const Token *token)
{
    if (lexer->is_graph_text || lexer->brackets.count || !str_is(token->name, "intended"))
        return false;
    int next = peek(lexer, true);
    return next == TK_NAME || next == TK_OPERATOR;
}

/* Nor is this one: it is a keyword only outside all brackets, between a value and a list. */
static bool starts_choices(const Lexer *lexer, const Token *token)
{
    return !lexer->is_graph_text && !lexer->brackets.count && str_is(token->name, "tune") &&
           ends_operand(lexer->previous) && peek(lexer, true) == TK_LBRACKET;
}

/* Nor is this one: it is a keyword before a name, if a colon follows or no operand can stand here. */
static bool starts_axiom(Lexer *lexer, const Token *token)
{
    if (lexer->is_graph_text || lexer->brackets.count || !str_is(token->name, "axiom"))
        return false;
    const char *cursor = lexer->cursor;
    int next = look_ahead(lexer, &cursor, true);
    bool follows_declaration = !lexer->previous || lexer->previous == TK_RBRACE || ends_operand(lexer->previous);
    return (next == TK_NAME || next == TK_OPERATOR) &&
           (follows_declaration || look_ahead(lexer, &cursor, true) == TK_COLON);
}

/* Nor are `type` and `analysis`, which are keywords only before a name and what must follow that; nor `case`. */
static int read_unreserved(Lexer *lexer, const Token *token)
{
    const char *cursor = lexer->cursor;
    if (lexer->brackets.count == 1 && lexer->is_in_analysis && vec_last(&lexer->brackets) == '{' &&
        str_is(token->name, "case") && (lexer->previous == TK_LBRACE || ends_operand(lexer->previous)))
        return TK_CASE;
    bool is_type = str_is(token->name, "type");
    if (lexer->brackets.count || !(is_type || str_is(token->name, "analysis")) ||
        look_ahead(lexer, &cursor, true) != TK_NAME)
        return TK_NAME;
    int next = look_ahead(lexer, &cursor, true);
    if (is_type)
        return next == TK_EQUALS || next == TK_COMMA ? TK_TYPE : TK_NAME;
    lexer->is_in_analysis = next == TK_LPAREN;
    return lexer->is_in_analysis ? TK_ANALYSIS : TK_NAME;
}

static int read_word(Lexer *lexer, Token *token, int kind)
{
    if (takes_equals(lexer))
        return TK_KEY;
    if (kind == TK_NAME && starts_intended(lexer, token))
        return TK_INTENDED;
    if (kind == TK_NAME && starts_axiom(lexer, token))
        return TK_AXIOM;
    if (kind == TK_NAME && starts_choices(lexer, token))
        return TK_TUNE;
    if (kind == TK_NAME && !lexer->is_graph_text)
        return read_unreserved(lexer, token);
    if (kind == TK_NAME || kind == TK_OPERATOR || kind == TK_QUOTED)
        return kind;
    if (kind == TK_LITERAL) {
        token->value = word_value(token->name);
        return kind;
    }
    if (kind == TK_NOT && ends_operand(lexer->previous) && take(lexer, TK_IN))
        return TK_NOT_IN;
    bool at_top = !lexer->brackets.count;
    if (kind == TK_GRAPH) {
        int next = peek(lexer, !at_top || !lexer->is_graph_text);
        if (next != TK_NAME && next != TK_QUOTED && next != TK_OPERATOR && next != TK_LPAREN &&
            !(lexer_starts_declaration(next) && (lexer->is_graph_text || peek(lexer, false) == next)))
            return TK_NAME;
        lexer->seen_graph |= at_top;
        return lexer->is_graph_text && at_top ? TK_TOP_GRAPH : kind;
    }
    if (!lexer_starts_declaration(kind))
        return kind;
    if (lexer->is_graph_text) {
        if (kind != TK_USE || !at_top)
            return TK_NAME;
        int next = peek(lexer, false);
        return next == TK_NAME || next == TK_DOMAIN || next == TK_QUOTED ? kind : TK_NAME;
    }
    /* Such a word is a name where only a name can stand, and `op` wherever no operator follows. */
    bool is_name = lexer->previous == TK_GRAPH || lexer_starts_declaration(lexer->previous) ||
                   (kind == TK_OP && peek(lexer, true) != TK_OPERATOR && peek(lexer, true) != TK_DOMAIN);
    return is_name ? TK_NAME : kind;
}

/* The program that embeds the library may have a locale whose decimal point is a comma. */
static double read_float(const Lexer *lexer, const char *text)
{
    double number;
    if (!os_read_double(text, &number))
        heap_exhausted(lexer->strings->heap);
    return number;
}

/* `llvm.add`. In graph text, where nothing need declare it, it needs its parentheses. */
static bool is_dotted_operator(const Lexer *lexer)
{
    return lexer->previous != TK_USE && (!lexer->is_graph_text || *lexer->cursor == '(');
}

static void open_brace(Lexer *lexer, const Token *token)
{
    if (!lexer->brackets.count)
        lexer->last_brace = token->span.offset;
    vec_push(lexer->strings->heap, &lexer->brackets, '{');
}

/* Only `}` closes a brace, and with it any bracket that was left open inside: the parser goes on after an error. */
static void close_brace(Lexer *lexer)
{
    while (lexer->brackets.count && vec_pop(&lexer->brackets) != '{')
        continue;
    lexer->is_in_analysis = false;
}

static int classify(Lexer *lexer, Token *token, int kind)
{
    Str text = token->name;
    switch (kind) {
    case TK_LPAREN:
    case TK_LBRACKET: vec_push(lexer->strings->heap, &lexer->brackets, text.data[0]); return kind;
    case TK_LBRACE: open_brace(lexer, token); return kind;
    case TK_RPAREN:
    case TK_RBRACKET: lexer->brackets.count -= lexer->brackets.count && vec_last(&lexer->brackets) != '{'; return kind;
    case TK_RBRACE: close_brace(lexer); return kind;
    case TK_COMMA:
    case TK_EQUALS:
    case TK_END: return kind;
    case TK_DOMAIN: return is_dotted_operator(lexer) ? TK_OPERATOR : kind;
    case TK_INVALID: return refuse_spelling(lexer, token);
    case TK_NAME: return read_word(lexer, token, kind);
    case TK_MINUS: return read_minus(lexer, token);
    case TK_INTEGER:
        if (!read_integer(lexer, token, text, false))
            return TK_INVALID;
        return lexer->before_previous == TK_USE && lexer->previous != TK_NEWLINE ? TK_VERSION : TK_LITERAL;
    case TK_OUTPUT:
        token->value = NONE;
        if (text.data[1] != '_' && !read_integer(lexer, token, (Str){text.data + 1, text.length - 1}, false))
            return TK_INVALID;
        return kind;
    case TK_FLOAT:
        token->value = val_float(read_float(lexer, text.data));
        if (isinf(token->value.real))
            return refuse(lexer, token, "this float is too large", "write `inf`");
        return TK_LITERAL;
    case TK_STRING: return unquote(lexer, token, 1) ? kind : TK_INVALID;
    case TK_QUOTED: return unquote(lexer, token, 2) ? read_word(lexer, token, kind) : TK_INVALID;
    case TK_OPERATOR:
        if (text.data[0] == '`' && !unquote(lexer, token, 1))
            return TK_INVALID;
        return read_word(lexer, token, kind);
    case TK_BLOCK:
    case TK_DOLLAR: token->name = (Str){text.data + 1, text.length - 1}; return kind;
    case TK_COMPARE:
    case TK_TIMES: token->binary = binary_named(text); return kind;
    default:
        if (text.data[0] == '_' || (text.data[0] >= 'a' && text.data[0] <= 'z'))
            return read_word(lexer, token, kind);
        return kind;
    }
}

int lexer_next(Lexer *lexer, Token *token)
{
    const char *start;
    int kind;
    bool ends_term =
        lexer->is_graph_text && !lexer->seen_graph && !lexer->brackets.count && lexer->previous != TK_NEWLINE;
    do
        kind = scanner_next(lexer->cursor, limit_of(lexer), &start, &lexer->cursor);
    while (kind == TK_NEWLINE && !ends_term);
    size_t length = (size_t)(lexer->cursor - start);
    *token = (Token){{lexer->source, (uint32_t)(start - lexer->source->text.data), (uint32_t)length},
                     .name = {start, length}};
    kind = kind == TK_END && ends_term ? TK_NEWLINE : classify(lexer, token, kind);
    lexer->before_previous = lexer->previous;
    lexer->previous = kind;
    return kind;
}

static bool is_spelt_as(Str text, int kind)
{
    char copy[256];
    const char *start, *end;
    if (!text.length || text.length >= sizeof copy || text.data[0] == '`')
        return false;
    memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    return scanner_next(copy, copy + text.length, &start, &end) == kind && start == copy && end == copy + text.length;
}

bool parse_is_plain_name(Str text)
{
    return !str_is(text, "_") && is_spelt_as(text, TK_NAME);
}

bool parse_is_plain_operator(Str text)
{
    return is_spelt_as(text, TK_OPERATOR);
}

size_t lexer_indent_of(Span span)
{
    const char *text = span.source->text.data;
    size_t start = span.offset;
    while (start && (text[start - 1] == ' ' || text[start - 1] == '\t'))
        start--;
    return !start || text[start - 1] == '\n' ? span.offset - start : SIZE_MAX;
}
