#include "lsp/names/outline.h"

bool words_have(const char *words, Str word)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (str_equal((Str){words, length}, word))
            return true;
    }
    return false;
}

uint32_t outline_line_start(Str text, uint32_t offset)
{
    while (offset && text.data[offset - 1] != '\n')
        offset--;
    return offset;
}

/* The words that are not reserved count at the start of a line, or before what only they can be followed by. */
static bool declares(Str text, Lexeme previous, Lexeme word)
{
    if (word.kind != LEXEME_KEYWORD && word.kind != LEXEME_NAME)
        return false;
    bool is_reserved =
        word.kind == LEXEME_KEYWORD && words_have("use import option fn pattern rule pass pipeline test", word.text);
    if (!is_reserved && !words_have("op type analysis axiom intended", word.text))
        return false;
    Lexeme next = lexeme_at(text, word.end);
    if (lexeme_is(next, "=") || lexeme_is(next, "(") || (lexeme_is(previous, "graph") && !word.follows_line_end))
        return false;
    return is_reserved || !word.offset || text.data[word.offset - 1] == '\n' ||
           (lexeme_is(word, "op") && next.kind == LEXEME_OPERATOR);
}

typedef struct Outliner {
    Heap *heap;
    Str text;
    Outline outline;
    uint32_t pass, member; /* that are open, counted from 1 */
    uint32_t braces;
} Outliner;

static void start(Outliner *outliner, Lexeme keyword)
{
    bool is_member = outliner->pass && outliner->braces && words_have("rule test", keyword.text);
    if (!is_member)
        outliner->pass = outliner->braces = 0;
    Declaration declaration = {keyword, lexeme_at(outliner->text, keyword.end), keyword.end, outliner->pass};
    vec_push(outliner->heap, &outliner->outline, declaration);
    outliner->member = (uint32_t)outliner->outline.count;
    if (lexeme_is(keyword, "pass"))
        outliner->pass = outliner->member;
}

/* The pass's closing brace does, and so does a bare name after a whole term. */
static bool ends_member(const Outliner *outliner, Lexeme previous, Lexeme token)
{
    if (!outliner->pass || outliner->braces != 1)
        return false;
    bool follows_term =
        previous.kind == LEXEME_NAME || previous.kind == LEXEME_LITERAL || words_have(") ] }", previous.text);
    return lexeme_is(token, "}") || (token.kind == LEXEME_NAME && follows_term);
}

static void extend(Outliner *outliner, Lexeme token)
{
    if (outliner->member)
        outliner->outline.items[outliner->member - 1].end = token.end;
    if (outliner->pass)
        outliner->outline.items[outliner->pass - 1].end = token.end;
    outliner->braces += lexeme_is(token, "{");
    outliner->braces -= outliner->braces && lexeme_is(token, "}");
}

Outline outline_of(Heap *heap, Str text, bool is_graph_text)
{
    Outliner outliner = {heap, .text = text};
    Lexeme previous = {0};
    for (Lexeme token = lexeme_at(text, 0); token.kind != LEXEME_END;
         previous = token, token = lexeme_at(text, token.end)) {
        bool is_name =
            outliner.member && vec_last(&outliner.outline).name.offset == token.offset && !token.follows_line_end;
        bool starts = is_graph_text ? !outliner.braces && lexeme_is(token, "graph") : declares(text, previous, token);
        if (starts && !is_name)
            start(&outliner, token);
        else if (ends_member(&outliner, previous, token))
            outliner.member = outliner.pass;
        extend(&outliner, token);
    }
    return outliner.outline;
}

const Declaration *outline_find(const Outline *outline, uint32_t offset)
{
    const Declaration *found = NULL;
    vec_each (declaration, outline)
        if (declaration->keyword.offset <= offset)
            found = declaration;
    return found;
}

/* Comments */

static const char *comment_at(const char *line)
{
    line += strspn(line, " \t");
    return *line == '#' ? line : NULL;
}

/* Returns where the next line starts. */
static const char *write_comment_line(Writer *out, const char *comment)
{
    comment += 1 + (comment[1] == ' ');
    writer_bytes(out, comment, strcspn(comment, "\r\n"));
    writer_char(out, '\n');
    comment += strcspn(comment, "\n");
    return comment + (*comment == '\n');
}

void outline_write_heading(Writer *out, Str text)
{
    for (const char *line = text.data; comment_at(line);)
        line = write_comment_line(out, comment_at(line));
}

void outline_write_comment(Writer *out, Str text, const Declaration *declaration)
{
    uint32_t line = outline_line_start(text, declaration->keyword.offset), first = line;
    bool starts_line = line + strspn(text.data + line, " \t") == declaration->keyword.offset;
    while (starts_line && first && comment_at(text.data + outline_line_start(text, first - 1)))
        first = outline_line_start(text, first - 1);
    if (first < line)
        outline_write_heading(out, (Str){text.data + first, text.length - first});
    else if (comment_at(text.data + declaration->end))
        write_comment_line(out, comment_at(text.data + declaration->end));
}
