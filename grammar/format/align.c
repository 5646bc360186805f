/* Columns in families of one-line declarations, and of the comments that end lines. */
#include "pieces.h"

enum { MAX_PADDING = 40, REMARK_SPACES = 2 };

/* In the order in which they are aligned, which is from left to right. */
typedef enum Column {
    COLUMN_FLAGS,
    COLUMN_EQUALS,
    COLUMN_BRACE,
    COLUMN_BODY,
    COLUMN_ARROW,
    COLUMN_GUARD,
    COLUMN_COUNT
} Column;

/* A place on a line at which spaces may be added. */
typedef struct Cell {
    size_t *spaces;
    size_t column, room;
} Cell;

typedef struct Aligner {
    Heap *heap;
    Vec(Cell) cells;
} Aligner;

static Piece *next_line(Piece *piece)
{
    do
        piece++;
    while (!piece->starts_line);
    return piece;
}

static size_t width_between(const Piece *first, const Piece *end)
{
    size_t width = 0;
    for (; first < end; first++)
        width += first->spaces + pieces_width(first->text);
    return width;
}

/* Whether it is an item that is set off from the one before. */
static bool follows_blank(const Piece *piece)
{
    if (piece->joint != JOINT_ITEM || !piece->offset || piece_opens(piece - 1))
        return false;
    Str gap = piece->gap, comment;
    size_t line_ends;
    while (pieces_take_comment(&gap, &comment, &line_ends) && line_ends < 2)
        continue;
    return line_ends > 1 || piece->after_blank;
}

static void add_cell(Aligner *aligner, size_t *spaces, size_t column, size_t line_width)
{
    size_t room = LINE_WIDTH - MIN(line_width, LINE_WIDTH);
    vec_push(aligner->heap, &aligner->cells, (Cell){spaces, column, MIN(room, MAX_PADDING)});
}

static bool reaches(const Cell *cell, size_t column)
{
    return cell->column <= column && column <= cell->column + cell->room;
}

/* Moves the cells to the first column that most can reach. A line that cannot stays as it is. */
static void align_cells(Aligner *aligner)
{
    size_t best = 0, max = 1;
    for (size_t column = 0; column < LINE_WIDTH && max < aligner->cells.count; column++) {
        size_t count = 0;
        vec_each (cell, &aligner->cells)
            count += reaches(cell, column);
        if (count > max)
            best = column;
        max = MAX(max, count);
    }
    vec_each (cell, &aligner->cells)
        if (reaches(cell, best))
            *cell->spaces += best - cell->column;
    aligner->cells.count = 0;
}

static void align_if(Aligner *aligner, bool is_wanted)
{
    if (is_wanted)
        align_cells(aligner);
    aligner->cells.count = 0;
}

/* Whether the piece is the first after an operator's name and inputs. */
static bool starts_flags(const Piece *line, const Piece *piece)
{
    if (line->kind != TK_OP)
        return false;
    if (line[2].kind == TK_LPAREN)
        return piece[-1].kind == TK_RPAREN;
    return piece == line + 2;
}

static bool is_in_column(const Piece *line, const Piece *piece, Column column)
{
    switch (column) {
    case COLUMN_FLAGS: return starts_flags(line, piece);
    case COLUMN_EQUALS: return piece->kind == TK_EQUALS && piece[1].joint == JOINT_CLAUSE && line->kind != TK_OP;
    case COLUMN_BRACE: return piece->kind == TK_LBRACE && (line->kind == TK_PASS || line->kind == TK_PIPELINE);
    case COLUMN_BODY: return piece->joint == JOINT_CLAUSE && piece[-1].kind == TK_COLON;
    case COLUMN_ARROW: return piece->kind == TK_ARROW;
    default: return piece->kind == TK_IF && piece->joint == JOINT_CLAUSE;
    }
}

static Piece *find_column(Piece *line, Column column)
{
    bool after_arrow = false;
    for (Piece *piece = line + 1; !piece->starts_line; piece++) {
        if (is_in_column(line, piece, column) && (column != COLUMN_GUARD || after_arrow))
            return piece;
        if (piece->kind == TK_LBRACE && line->kind == TK_PASS)
            break;
        after_arrow |= piece->kind == TK_ARROW;
    }
    return NULL;
}

/* The bodies of rules and tests always line up. Any other column does if the author has padded one of its lines. */
static void align_column(Aligner *aligner, Piece *first, const Piece *end, Column column)
{
    bool is_wanted =
        column == COLUMN_BODY && (first->kind == TK_RULE || first->kind == TK_AXIOM || first->kind == TK_TEST);
    for (Piece *line = first; line < end; line = next_line(line)) {
        Piece *piece = NULL;
        if (line->kind == first->kind && line->spaces == first->spaces)
            piece = find_column(line, column);
        if (!piece && column == COLUMN_ARROW && line->joint == JOINT_ITEM) {
            align_if(aligner, is_wanted); /* arrows line up only among neighbours */
            is_wanted = false;
        }
        if (!piece)
            continue;
        is_wanted |= piece->gap.length > 1 && !piece_was_on_new_line(piece);
        add_cell(aligner, &piece->spaces, width_between(line, piece) + piece->spaces,
                 width_between(line, next_line(line)));
    }
    align_if(aligner, is_wanted);
}

/* A family is declarations of one kind with no blank line or block between them. */
static Piece *end_of_family(Piece *first)
{
    Piece *line = next_line(first);
    for (; !follows_blank(line); line = next_line(line)) {
        if (line->joint == JOINT_ITEM && (line->kind != first->kind || line->spaces != first->spaces))
            break;
        if (line->joint != JOINT_ITEM && line->spaces <= first->spaces)
            break;
    }
    return line;
}

static void align_remarks(Aligner *aligner, Pieces *pieces)
{
    for (Piece *line = pieces->items; line->kind != TK_END; line = next_line(line)) {
        if (follows_blank(line))
            align_cells(aligner);
        Piece *last = next_line(line) - 1;
        if (!last->remark.length)
            continue;
        size_t width = width_between(line, last + 1), whole = width + pieces_width(last->remark);
        last->remark_spaces = whole + 1 == LINE_WIDTH ? 1 : REMARK_SPACES;
        add_cell(aligner, &last->remark_spaces, width + last->remark_spaces, whole + last->remark_spaces);
    }
    align_cells(aligner);
}

void pieces_align(Heap *heap, Pieces *pieces)
{
    Aligner aligner = {.heap = heap};
    for (Piece *line = pieces->items, *end; line->kind != TK_END; line = end) {
        bool is_declaration = piece_declares(line->kind);
        end = is_declaration ? end_of_family(line) : next_line(line);
        for (Column column = 0; column < COLUMN_COUNT && is_declaration; column++)
            align_column(&aligner, line, end, column);
    }
    align_remarks(&aligner, pieces);
    vec_free(heap, &aligner.cells);
}
