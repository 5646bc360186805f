/* The tokens of MLIR's generic form. */
#include "formats/mlir/grammar.h"
#include "formats/mlir/parser.h"

/*!re2c
re2c:define:YYCTYPE = "unsigned char";
re2c:yyfill:enable = 0;

digits = [0-9]+;
bare = [a-zA-Z_] [a-zA-Z0-9_$.]*;
suffix = digits | [a-zA-Z_$.-] [a-zA-Z0-9_$.-]*;
string = ["] ([^"\\\n\x00] | [\\] [^\n\x00])* ["];
symbol = "@" (bare | string);
blank = [ \t\r\n];
*/

/* Past the bracket that closes the one before `cursor`; NULL if there is none. Between other brackets, as in
 * `(d0 >= 0)`, an angle bracket that closes nothing is an operator. */
static const unsigned char *skip_brackets(const unsigned char *YYCURSOR, char closing)
{
    char awaited[MLIR_MAX_BRACKETS];
    size_t depth = 1;
    awaited[0] = closing;
    while (depth && depth < MLIR_MAX_BRACKETS) {
        const unsigned char *YYMARKER;
        /*!re2c
        [^<>()[\]{}"\x00-]+ | "-" | "->" | "<" blank* "=" | string { continue; }
        "<"         { awaited[depth++] = '>'; continue; }
        "("         { awaited[depth++] = ')'; continue; }
        "["         { awaited[depth++] = ']'; continue; }
        "{"         { awaited[depth++] = '}'; continue; }
        ">"         { depth -= awaited[depth - 1] == '>'; continue; }
        [)\]}]      { if (awaited[--depth] != (char)YYCURSOR[-1]) return NULL; continue; }
        *           { return NULL; }
        */
    }
    return depth ? NULL : YYCURSOR;
}

static const unsigned char *skip_resources(const unsigned char *YYCURSOR)
{
    for (;;) {
        const unsigned char *YYMARKER;
        /*!re2c
        "#-}"                           { return YYCURSOR; }
        [^#"\x00]+ | "#" | string       { continue; }
        *                               { return NULL; }
        */
    }
}

#define TOKEN(kind) return *cursor = (const char *)YYCURSOR, *text = (Str){start, (size_t)(*cursor - start)}, kind
#define UP_TO(end, kind)                \
    const unsigned char *past = end;    \
    YYCURSOR = past ? past : YYCURSOR;  \
    TOKEN(past ? (kind) : MLIR_UNCLOSED)

int mlir_scan(const char **cursor, Str *text)
{
    const unsigned char *YYCURSOR = (const unsigned char *)*cursor, *YYMARKER;
    for (;;) {
        const char *start = (const char *)YYCURSOR;
        /*!re2c
        word = bare | "distinct" blank* "[" blank* digits blank* "]";

        blank+ | "//" [^\n\x00]*                            { continue; }
        [\x00]                                              { YYCURSOR--; TOKEN(MLIR_END); }
        string                                              { TOKEN(MLIR_STRING); }
        "%" suffix                                          { TOKEN(MLIR_VALUE); }
        "^" suffix                                          { TOKEN(MLIR_LABEL); }
        symbol (blank* "::" blank* symbol)*                 { TOKEN(MLIR_SYMBOL); }
        ("-" blank*)? (digits ("." [0-9]* ([eE] [+-]? digits)?)? | "0x" [0-9a-fA-F]+)
                                                            { TOKEN(MLIR_NUMBER); }
        "loc" blank* "("                                    { UP_TO(skip_brackets(YYCURSOR, ')'), MLIR_LOCATION); }
        word                                                { TOKEN(MLIR_WORD); }
        word blank* "<"                                     { UP_TO(skip_brackets(YYCURSOR, '>'), MLIR_WORD); }
        "!" suffix                                          { TOKEN(MLIR_BANG); }
        "!" suffix "<"                                      { UP_TO(skip_brackets(YYCURSOR, '>'), MLIR_BANG); }
        "#" suffix                                          { TOKEN(MLIR_HASH); }
        "#" suffix "<"                                      { UP_TO(skip_brackets(YYCURSOR, '>'), MLIR_HASH); }
        "{-#"                                               { UP_TO(skip_resources(YYCURSOR), MLIR_RESOURCES); }
        "("                                                 { TOKEN(MLIR_LPAREN); }
        ")"                                                 { TOKEN(MLIR_RPAREN); }
        "["                                                 { TOKEN(MLIR_LBRACKET); }
        "]"                                                 { TOKEN(MLIR_RBRACKET); }
        "{"                                                 { TOKEN(MLIR_LBRACE); }
        "}"                                                 { TOKEN(MLIR_RBRACE); }
        "<"                                                 { TOKEN(MLIR_LESS); }
        ">"                                                 { TOKEN(MLIR_GREATER); }
        ","                                                 { TOKEN(MLIR_COMMA); }
        ":"                                                 { TOKEN(MLIR_COLON); }
        "="                                                 { TOKEN(MLIR_EQUALS); }
        "->"                                                { TOKEN(MLIR_ARROW); }
        [\xC2-\xF4] [\x80-\xBF]+                            { TOKEN(MLIR_INVALID); }
        *                                                   { TOKEN(MLIR_INVALID); }
        */
    }
}
