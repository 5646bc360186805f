#include "lsp/names/cursor.h"

static bool is_word_byte(char c)
{
    return (unsigned char)c >= 0x80 || c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* Strings and comments end with their line. */
static void read_line(Cursor *cursor)
{
    const char *text = cursor->text.data;
    char quote = 0;
    for (uint32_t i = outline_line_start(cursor->text, cursor->offset); i < cursor->offset && !cursor->is_in_comment;
         i++) {
        if (quote && text[i] == '\\') {
            i++;
        } else if (quote) {
            quote = text[i] == quote ? '\0' : quote;
        } else if (text[i] == '"' || text[i] == '`') {
            quote = text[i];
            cursor->word_start = i + 1;
        } else {
            cursor->is_in_comment = text[i] == '#';
        }
    }
    cursor->is_in_string = quote;
}

/* With the domain of an operator, as in `com.microsoft::Gelu`. */
static void find_word(Cursor *cursor)
{
    const char *text = cursor->text.data;
    uint32_t start = cursor->offset, end = cursor->offset;
    for (;;) {
        if (start && is_word_byte(text[start - 1]))
            start--;
        else if (start > 1 && text[start - 1] == '.' && is_word_byte(text[start - 2]))
            start -= 2;
        else if (start > 2 && text[start - 1] == ':' && text[start - 2] == ':' && is_word_byte(text[start - 3]))
            start -= 3;
        else
            break;
    }
    while (is_word_byte(text[end]))
        end++;
    cursor->word_start = start;
    cursor->word_end = end;
}

static void open_bracket(Heap *heap, Cursor *cursor, Lexeme token, size_t before_inputs)
{
    Bracket bracket = {token.text.data[0], cursor->previous, .variables = cursor->variables.count};
    if (bracket.mark == '{' && cursor->is_graph_text)
        bracket.variables = MIN(bracket.variables, before_inputs);
    vec_push(heap, &cursor->brackets, bracket);
}

/* The variables of a graph end with it, and so do a comprehension's. Returns how many there were at its start. */
static size_t close_bracket(Cursor *cursor)
{
    if (!cursor->brackets.count)
        return cursor->variables.count;
    Bracket bracket = vec_pop(&cursor->brackets);
    if (bracket.has_loop || bracket.mark == '{')
        cursor->variables.count = MIN(cursor->variables.count, bracket.variables);
    return bracket.variables;
}

static void read_word(Heap *heap, Cursor *cursor, Lexeme word)
{
    Lexeme next = lexeme_at(cursor->text, word.end), previous = cursor->previous;
    Bracket *bracket = cursor->brackets.count ? &vec_last(&cursor->brackets) : NULL;
    bool is_key = lexeme_is(next, "=") && bracket && bracket->mark == '(' && !lexeme_is(previous, ":");
    if (is_key)
        bracket->key = word.text;
    if (word.kind == LEXEME_KEYWORD || lexeme_is(word, "_") || lexeme_is(word, "self") ||
        (cursor->declaration.end && word.offset <= cursor->declaration.name.offset))
        return;
    bool has_parameters = words_have("op fn pattern analysis graph", cursor->declaration.keyword.text);
    bool is_variable = word.kind == LEXEME_NAME && !lexeme_is(next, "(");
    if (word.kind == LEXEME_SIGIL)
        is_variable = word.text.data[0] == '$' && !cursor->is_graph_text;
    else if (word.kind == LEXEME_OPERATOR && cursor->is_graph_text)
        is_variable = words_have(": =", next.text);
    else if (word.kind == LEXEME_OPERATOR) /* of a family */
        is_variable = !cursor->is_past_head && !bracket && !has_parameters && words_have("for ,", previous.text);
    if (bracket && cursor_is_head(cursor, &cursor->brackets.items[0]))
        is_variable &= has_parameters;
    else if (is_key || (!bracket && !cursor->is_past_head && has_parameters))
        is_variable = false;
    if (bracket && bracket->mark == '[' && cursor->is_graph_text)
        is_variable = false; /* a dimension */
    size_t sigil = word.kind == LEXEME_SIGIL;
    if (is_variable)
        vec_push(heap, &cursor->variables, (Str){word.text.data + sigil, word.text.length - sigil});
}

static void read_tokens(Heap *heap, Cursor *cursor)
{
    size_t before_inputs = 0;
    uint32_t limit = cursor->word_start - cursor->is_in_string;
    for (Lexeme token = lexeme_at(cursor->text, cursor->declaration.keyword.offset);
         token.kind != LEXEME_END && token.end <= limit;
         cursor->previous = token, token = lexeme_at(cursor->text, token.end)) {
        Bracket *bracket = cursor->brackets.count ? &vec_last(&cursor->brackets) : NULL;
        if (!bracket && words_have(": = {", token.text)) {
            cursor->is_past_head = true;
            cursor->is_graph_text |= lexeme_is(cursor->declaration.keyword, "test");
        }
        if (words_have("( [ {", token.text)) {
            open_bracket(heap, cursor, token, before_inputs);
        } else if (words_have(") ] }", token.text)) {
            before_inputs = close_bracket(cursor);
        } else if (bracket && lexeme_is(token, ",")) {
            bracket->inputs += !bracket->key.length;
            bracket->key = (Str){0};
        } else if (bracket && lexeme_is(token, "for")) {
            bracket->has_loop = true;
        } else if (bracket && bracket->mark == '{' && lexeme_is(token, "case") && !cursor->is_graph_text) {
            cursor->variables.count = bracket->variables;
        } else if (token.kind != LEXEME_MARK && token.kind != LEXEME_LITERAL && token.kind != LEXEME_STRING) {
            read_word(heap, cursor, token);
        }
    }
}

/* The element of a comprehension stands before its variables. */
static void read_later_loops(Heap *heap, Cursor *cursor)
{
    size_t depth = cursor->brackets.count, lowest = depth;
    bool binds = false;
    for (Lexeme token = lexeme_at(cursor->text, cursor->word_end);
         lowest && token.kind != LEXEME_END && token.end <= cursor->declaration.end;
         token = lexeme_at(cursor->text, token.end)) {
        depth += words_have("( [", token.text);
        depth -= words_have(") ]", token.text);
        lowest = MIN(lowest, depth);
        binds = (binds && !lexeme_is(token, "in")) || (depth == lowest && lexeme_is(token, "for"));
        if (binds && token.kind == LEXEME_NAME && !lexeme_is(token, "_"))
            vec_push(heap, &cursor->variables, token.text);
    }
}

/* Past the end of a pass's member, the cursor may still be in the member, or else it is in the pass. */
static const Declaration *find_declaration(const Cursor *cursor, const Outline *outline)
{
    const Declaration *found = cursor->word_start ? outline_find(outline, cursor->word_start - 1) : NULL;
    if (!found || !found->parent || cursor->word_start < found->end)
        return found;
    Lexeme last = found->keyword;
    while (last.end < found->end)
        last = lexeme_at(cursor->text, last.end);
    uint32_t line = outline_line_start(cursor->text, cursor->word_start);
    uint32_t indentation = found->keyword.offset - outline_line_start(cursor->text, found->keyword.offset);
    bool is_whole = last.kind != LEXEME_KEYWORD && (last.kind != LEXEME_MARK || words_have(") ] }", last.text));
    bool has_left = lexeme_at(cursor->text, found->end).end <= cursor->word_start &&
                    lexeme_at(cursor->text, found->end).kind != LEXEME_END;
    if (has_left || (is_whole && line > found->end && cursor->word_start - line <= indentation))
        return &outline->items[found->parent - 1];
    return found;
}

Cursor cursor_at(Heap *heap, Str text, bool is_graph_text, uint32_t offset)
{
    Cursor cursor = {text, offset, .word_end = offset, .is_graph_text = is_graph_text};
    read_line(&cursor);
    if (!cursor.is_in_string)
        find_word(&cursor);
    Outline outline = outline_of(heap, text, is_graph_text);
    const Declaration *declaration = find_declaration(&cursor, &outline);
    if (declaration)
        cursor.declaration = *declaration;
    vec_free(heap, &outline);
    read_tokens(heap, &cursor);
    if (!cursor.is_graph_text && !cursor.is_in_string)
        read_later_loops(heap, &cursor);
    return cursor;
}
