/* Words with letters from beyond ASCII. They are rare, so the scanner's own automaton stays small, and it calls here
 * when it meets such a byte. */
#include "grammar.h"
#include "lexer.h"

/*!include:re2c "unicode_categories.re" */

typedef enum Letter { LETTER_NONE, LETTER_UPPER, LETTER_OTHER, LETTER_MARK } Letter;

/* Moves past the character, unless it cannot be part of a word. */
static Letter take_letter(const char **cursor)
{
    const unsigned char *YYCURSOR = (const unsigned char *)*cursor, *YYMARKER;
    /*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:yyfill:enable = 0;
    re2c:encoding:utf8 = 1;

    Lu | Lt  { return *cursor = (const char *)YYCURSOR, LETTER_UPPER; }
    L | "_"  { return *cursor = (const char *)YYCURSOR, LETTER_OTHER; }
    M | Nd   { return *cursor = (const char *)YYCURSOR, LETTER_MARK; }
    *        { return LETTER_NONE; }
    */
}

static bool take_rest(const char **end)
{
    const char *start = *end;
    while (take_letter(end) != LETTER_NONE)
        continue;
    return *end != start;
}

int scanner_foreign_word(const char *start, const char **end)
{
    const char *cursor = start + (*start == '$');
    Letter first = take_letter(&cursor);
    if (first != LETTER_UPPER && first != LETTER_OTHER)
        return TK_INVALID;
    take_rest(&cursor);
    *end = cursor;
    if (*start == '$')
        return TK_DOLLAR;
    return first == LETTER_UPPER ? TK_OPERATOR : TK_NAME;
}

int scanner_extend_word(int kind, const char *start, const char **end)
{
    const char *cursor = start + (*start == '$');
    Letter first = take_letter(&cursor);
    if ((first != LETTER_UPPER && first != LETTER_OTHER) || !take_rest(end))
        return kind;
    return kind == TK_OPERATOR || kind == TK_DOMAIN || kind == TK_DOLLAR ? kind : TK_NAME;
}
