/* Pieces to text, and the proof that the text still says the same. */
#include "syntax/format.h"

#include "pieces.h"
#include "syntax/parse.h"

typedef struct Page {
    Writer out;
    const char *line_end;
    bool takes_blank; /* not at the top of the file or of a block */
} Page;

static void write_spaced(Page *page, size_t spaces, Str text)
{
    while (spaces--)
        writer_char(&page->out, ' ');
    writer_str(&page->out, text);
}

static void end_line(Page *page, bool then_blank)
{
    if (page->out.length)
        writer_text(&page->out, page->line_end);
    if (then_blank && page->takes_blank)
        writer_text(&page->out, page->line_end);
    page->takes_blank = true;
}

/* Ends the last line, and writes the comments above this piece. One blank line is kept of any that set something off.
 */
static void start_line(Page *page, const Piece *piece)
{
    Str gap = piece->gap, comment;
    size_t line_ends;
    while (pieces_take_comment(&gap, &comment, &line_ends)) {
        end_line(page, line_ends > 1);
        write_spaced(page, piece->spaces + (piece_closes(piece) ? INDENT : 0), comment);
    }
    bool may_be_set_off = piece->kind != TK_END && (piece->joint == JOINT_ITEM || piece->joint == JOINT_COMMA);
    end_line(page, may_be_set_off && (line_ends > 1 || piece->after_blank));
}

static Str write_pieces(Heap *heap, const Pieces *pieces, const char *line_end)
{
    Page page = {writer_to_memory(heap), .line_end = line_end};
    vec_each (piece, pieces) {
        if (piece->starts_line)
            start_line(&page, piece);
        write_spaced(&page, piece->spaces, piece->text);
        write_spaced(&page, piece->remark_spaces, piece->remark);
        page.takes_blank = !piece_opens(piece);
    }
    return writer_contents(&page.out);
}

static const char *line_end_of(Str text)
{
    const char *end = memchr(text.data, '\n', text.length);
    return end && end > text.data && end[-1] == '\r' ? "\r\n" : "\n";
}

static bool have_same_comments(Str gap, Str other_gap)
{
    Str comment, other;
    size_t line_ends;
    do {
        pieces_take_comment(&gap, &comment, &line_ends);
        pieces_take_comment(&other_gap, &other, &line_ends);
    } while (comment.length && str_equal(comment, other));
    return str_equal(comment, other);
}

/* The first piece that differs, or NULL. */
static const Piece *find_change(const Pieces *before, const Pieces *after)
{
    const Piece *other = after->items;
    vec_each (piece, before) {
        if (piece->kind != other->kind || !str_equal(piece->text, other->text) ||
            !str_equal(piece->remark, other->remark) || !have_same_comments(piece->gap, other->gap))
            return piece;
        other++;
    }
    return NULL;
}

static bool says_the_same(Heap *heap, const Source *source, const Pieces *pieces, Str text, Diags *diags)
{
    Pieces again = pieces_read(heap, &(Source){source->path, text}, diag_new(heap));
    const Piece *changed = find_change(pieces, &again);
    if (changed) {
        Span span = {source, (uint32_t)(changed->text.data - source->text.data), (uint32_t)changed->text.length};
        diag_error(diags, span, "formatting would change how this is read, so the file is left as it is");
    }
    return !changed;
}

/* Decodes the source first. */
static bool is_well_formed(Heap *heap, Source *source, Diags *diags)
{
    size_t errors = diags->errors;
    Arena trees = {.heap = heap};
    int error = parse_decode(heap, &source->text);
    if (error)
        diag_error(diags, SPAN_OF_FILE(source->path), "%s", parse_source_error(error));
    else
        parse_rules(&trees, source, diags);
    arena_free(&trees);
    return diags->errors == errors;
}

bool format_rules(Heap *heap, const char *path, Str saved, Diags *diags, Str *formatted)
{
    Source source = {path, saved};
    if (!is_well_formed(heap, &source, diags))
        return false;
    Pieces pieces = pieces_read(heap, &source, diags);
    pieces_join(heap, &pieces);
    pieces_break(&pieces);
    pieces_align(heap, &pieces);
    Str text = write_pieces(heap, &pieces, line_end_of(source.text));
    *formatted = parse_encode_as(heap, text, saved);
    Str decoded = *formatted;
    parse_decode(heap, &decoded); /* what it cannot decode does not say the same */
    return says_the_same(heap, &source, &pieces, decoded, diags);
}
