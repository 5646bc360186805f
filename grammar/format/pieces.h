/* A rule file as a row of pieces, one for each token. The formatter decides only what stands between them. */
#ifndef FORMAT_PIECES_H
#define FORMAT_PIECES_H

#include "grammar.h"
#include "lexer.h"

enum { LINE_WIDTH = 120, INDENT = 4 };

/* How tightly a piece holds on to the one before it. A line that is too long breaks at its loosest joints. */
typedef enum Joint {
    JOINT_ITEM,   /* a declaration, a member, a step or a statement starts */
    JOINT_CLAUSE, /* so does the body of a declaration, one of its clauses, or its arrow */
    JOINT_COMMA,
    JOINT_LOOP,
    JOINT_ELSE,
    JOINT_THEN,
    JOINT_OR,
    JOINT_AND,
    JOINT_COMPARE,
    JOINT_EITHER,
    JOINT_SUM,
    JOINT_PRODUCT,
    JOINT_FIXED,
} Joint;

typedef struct Piece {
    int kind;
    Str text;
    Str gap;    /* the space and the comments before it, without the last piece's remark */
    Str remark; /* a comment that follows it on its line */
    Joint joint;
    size_t partner; /* of an opening bracket, the closing one; of an expression's `if`, its `else`; or 0 */
    bool must_break;
    size_t offset;      /* where it would start if the whole file were one line */
    size_t next_forced; /* the next piece that must break */

    /* The layout. */
    bool starts_line, after_blank;
    size_t spaces; /* before it: its indentation, if it starts a line */
    size_t column, remark_spaces;
} Piece;

/* The last is TK_END, whose gap holds the comments that end the file. */
typedef Vec(Piece) Pieces;

/* read.c: the source must have no syntax error. */

Pieces pieces_read(Heap *heap, const Source *source, Diags *diags);
size_t pieces_width(Str text);
/* Takes the next comment off a gap, if there is one, and counts the line ends before it or before the gap's end. */
bool pieces_take_comment(Str *gap, Str *comment, size_t *line_ends);

static inline bool piece_was_on_new_line(const Piece *piece)
{
    return memchr(piece->gap.data, '\n', piece->gap.length) != NULL;
}

static inline bool piece_declares(int kind)
{
    return lexer_starts_declaration(kind) || kind == TK_INTENDED || kind == TK_TYPE || kind == TK_ANALYSIS ||
           kind == TK_AXIOM || kind == TK_CASE;
}

static inline bool piece_opens(const Piece *piece)
{
    return piece->kind == TK_LPAREN || piece->kind == TK_LBRACKET || piece->kind == TK_LBRACE;
}

static inline bool piece_closes(const Piece *piece)
{
    return piece->kind == TK_RPAREN || piece->kind == TK_RBRACKET || piece->kind == TK_RBRACE;
}

/* The steps, in their order. */

void pieces_join(Heap *heap, Pieces *pieces); /* joints.c: joints, partners, and the spaces within a line */
void pieces_break(Pieces *pieces);            /* breaks.c */
void pieces_align(Heap *heap, Pieces *pieces);

#endif
