/* The spelling of tokens. The text ends in a NUL. */
#include "grammar.h"
#include "lexer.h"

#define TOKEN(kind) \
    return *end = (const char *)YYCURSOR, UNLIKELY(*YYCURSOR >= 0x80) ? scanner_extend_word(kind, *start, end) : kind

int scanner_next(const char *cursor, const char *limit, const char **start, const char **end)
{
    const unsigned char *YYCURSOR = (const unsigned char *)cursor, *YYMARKER;
    for (;;) {
        *start = (const char *)YYCURSOR;
        /*!re2c
        re2c:define:YYCTYPE = "unsigned char";
        re2c:yyfill:enable = 0;

        digits = [0-9]+;
        word = [a-zA-Z_] [a-zA-Z0-9_]*;
        lower = [a-z_] [a-zA-Z0-9_]*;
        exponent = [eE] [+-]? digits;
        string = ["] ([^"\\\n\x00] | [\\] [^\n\x00])* ["];

        [ \t\r\f]+ | "#" [^\n\x00]*                 { continue; }
        "\n"                                        { TOKEN(TK_NEWLINE); }
        [\x00]                                      { if (*start < limit) TOKEN(TK_INVALID); YYCURSOR--; TOKEN(TK_END); }

        "use"                                       { TOKEN(TK_USE); }
        "import"                                    { TOKEN(TK_IMPORT); }
        "op"                                        { TOKEN(TK_OP); }
        "option"                                    { TOKEN(TK_OPTION); }
        "fn"                                        { TOKEN(TK_FN); }
        "pattern"                                   { TOKEN(TK_PATTERN); }
        "rule"                                      { TOKEN(TK_RULE); }
        "pass"                                      { TOKEN(TK_PASS); }
        "pipeline"                                  { TOKEN(TK_PIPELINE); }
        "test"                                      { TOKEN(TK_TEST); }
        "graph"                                     { TOKEN(TK_GRAPH); }
        "return"                                    { TOKEN(TK_RETURN); }
        "let"                                       { TOKEN(TK_LET); }
        "const"                                     { TOKEN(TK_CONST); }
        "if"                                        { TOKEN(TK_IF); }
        "then"                                      { TOKEN(TK_THEN); }
        "else"                                      { TOKEN(TK_ELSE); }
        "for"                                       { TOKEN(TK_FOR); }
        "in"                                        { TOKEN(TK_IN); }
        "is"                                        { TOKEN(TK_IS); }
        "and"                                       { TOKEN(TK_AND); }
        "or"                                        { TOKEN(TK_OR); }
        "not"                                       { TOKEN(TK_NOT); }

        "true" | "false" | "none" | "inf" | "nan"
            | [iu] ("8" | "16" | "32" | "64") | "f" ("16" | "32" | "64") | "bf16" | "bool" | "string"
            | "complex" ("64" | "128") | "u"? "int" [24]
            | "f8e4m3fn" "uz"? | "f8e5m2" "fnuz"? | "f8e8m0" | "f6e2m3" | "f6e3m2" | "f4e2m1"
                                                    { TOKEN(TK_LITERAL); }
        digits | "0" [xX] [0-9a-fA-F]+              { TOKEN(TK_INTEGER); }
        digits ("." digits exponent? | exponent)    { TOKEN(TK_FLOAT); }
        digits [a-zA-Z_] [a-zA-Z0-9_]*              { TOKEN(TK_INVALID); }
        string                                      { TOKEN(TK_STRING); }

        lower                                       { TOKEN(TK_NAME); }
        lower ("." word)+                           { TOKEN(TK_DOMAIN); }
        "%" string                                  { TOKEN(TK_QUOTED); }
        "^" [a-zA-Z0-9_$.-]+                        { TOKEN(TK_BLOCK); }
        "$" word                                    { TOKEN(TK_DOLLAR); }
        word | word ("." word)* "::" word           { TOKEN(TK_OPERATOR); }
        "`" ([^`\\\n\x00] | [\\] [^\n\x00])+ "`"    { TOKEN(TK_OPERATOR); }
        "." (digits | "_")                          { TOKEN(TK_OUTPUT); }

        "==" | "!=" | "<" | "<=" | ">" | ">="       { TOKEN(TK_COMPARE); }
        [*/%]                                       { TOKEN(TK_TIMES); }
        "+"                                         { TOKEN(TK_PLUS); }
        "-"                                         { TOKEN(TK_MINUS); }
        "<=>"                                       { TOKEN(TK_BOTH_WAYS); }
        "=>"                                        { TOKEN(TK_ARROW); }
        "->"                                        { TOKEN(TK_RETURNS); }
        "="                                         { TOKEN(TK_EQUALS); }
        "..."                                       { TOKEN(TK_ELLIPSIS); }
        ".."                                        { TOKEN(TK_REST); }
        "("                                         { TOKEN(TK_LPAREN); }
        ")"                                         { TOKEN(TK_RPAREN); }
        "["                                         { TOKEN(TK_LBRACKET); }
        "]"                                         { TOKEN(TK_RBRACKET); }
        "{"                                         { TOKEN(TK_LBRACE); }
        "}"                                         { TOKEN(TK_RBRACE); }
        ","                                         { TOKEN(TK_COMMA); }
        ":"                                         { TOKEN(TK_COLON); }
        "@"                                         { TOKEN(TK_AT); }
        "|"                                         { TOKEN(TK_BAR); }
        "~"                                         { TOKEN(TK_TILDE); }
        "?"                                         { TOKEN(TK_QUESTION); }

        "$"? [\xC2-\xF4] [\x80-\xBF]+               { *end = (const char *)YYCURSOR; return scanner_foreign_word(*start, end); }
        "&&" | "||"                                 { TOKEN(TK_INVALID); }
        *                                           { TOKEN(TK_INVALID); }
        */
    }
}
