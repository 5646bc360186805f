/* Text to pieces. */
#include "pieces.h"

size_t pieces_width(Str text)
{
    size_t width = 0;
    for (size_t i = 0; i < text.length; i++)
        width += (text.data[i] & 0xC0) != 0x80;
    return width;
}

bool pieces_take_comment(Str *gap, Str *comment, size_t *line_ends)
{
    const char *start = gap->data, *limit = gap->data + gap->length;
    for (*line_ends = 0; start < limit && *start != '#'; start++)
        *line_ends += *start == '\n';
    const char *end = start;
    while (end < limit && *end != '\n')
        end++;
    *gap = (Str){end, (size_t)(limit - end)};
    while (end > start && strchr(" \t\r\f", end[-1]))
        end--;
    *comment = (Str){start, (size_t)(end - start)};
    return start < limit;
}

static void add_piece(Heap *heap, Pieces *pieces, Piece piece)
{
    Str rest = piece.gap, comment;
    size_t line_ends;
    if (pieces->count && pieces_take_comment(&rest, &comment, &line_ends) && !line_ends) {
        vec_last(pieces).remark = comment;
        piece.gap = rest;
    }
    vec_push(heap, pieces, piece);
}

/* The lexer makes one token of `key =`, `not in` and `-1`. Each is two pieces, since a comment may part them. */
static int kind_of_part(int whole, int scanned, bool is_first)
{
    if (scanned == TK_BOTH_WAYS) /* it is laid out as the other arrow is */
        return TK_ARROW;
    if (scanned == TK_MINUS || (!is_first && whole != TK_LITERAL))
        return scanned;
    return whole;
}

Pieces pieces_read(Heap *heap, const Source *source, Diags *diags)
{
    Arena strings = {.heap = heap};
    Lexer lexer = {source, source->text.data, &strings, .diags = diags};
    const char *cursor = source->text.data, *limit = cursor + source->text.length;
    Pieces pieces = {0};
    int kind;
    do {
        Token token;
        kind = lexer_next(&lexer, &token);
        for (bool is_first = true; is_first || cursor < lexer.cursor; is_first = false) {
            const char *gap = cursor, *start;
            int scanned;
            do
                scanned = scanner_next(cursor, limit, &start, &cursor);
            while (scanned == TK_NEWLINE);
            add_piece(heap, &pieces,
                      (Piece){kind_of_part(kind, scanned, is_first), .text = {start, (size_t)(cursor - start)},
                              .gap = {gap, (size_t)(start - gap)}});
        }
    } while (kind != TK_END);
    vec_free(heap, &lexer.brackets);
    arena_free(&strings);
    return pieces;
}
