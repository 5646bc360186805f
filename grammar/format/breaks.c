/* Where lines break, and how far they are indented. Pieces are placed from first to last, each once. */
#include "pieces.h"

enum {
    MAX_DEPTH = 200, /* what is nested deeper stays on its line */
    MAX_INDENT = 80,
    FAR_RIGHT = 64,    /* items are not lined up behind a bracket beyond this column */
    SHORT_PREFIX = 24, /* and nothing is gained by leaving one that is this near to the start of its line */
};

typedef struct Layout {
    Piece *pieces;
    size_t column, line_indent, lines;
    size_t depth;
    bool break_is_due; /* before the next piece */
} Layout;

/* Some pieces in a row. */
typedef struct Run {
    size_t first, end;
    size_t indent; /* of its later lines */
    size_t tail;   /* the width of what must follow on its last line */
} Run;

static void lay_out(Layout *layout, Run run);

static void break_line(Layout *layout, size_t indent)
{
    layout->break_is_due = true;
    layout->column = layout->line_indent = MIN(indent, MAX_INDENT);
}

static void place(Layout *layout, size_t at, size_t indent)
{
    Piece *piece = &layout->pieces[at];
    if (piece->must_break && !layout->break_is_due)
        break_line(layout, indent);
    piece->starts_line = layout->break_is_due;
    if (piece->starts_line)
        piece->column = piece->spaces = layout->column;
    else
        piece->column = layout->column + piece->spaces;
    layout->column = piece->column + pieces_width(piece->text);
    layout->lines += piece->starts_line;
    layout->break_is_due = false;
}

static void place_all(Layout *layout, Run run)
{
    for (size_t at = run.first; at < run.end; at++)
        place(layout, at, run.indent);
}

static size_t width_of(const Layout *layout, size_t first, size_t end)
{
    const Piece *last = &layout->pieces[end - 1];
    return last->offset + pieces_width(last->text) - layout->pieces[first].offset;
}

static size_t start_of(const Layout *layout, size_t at)
{
    return layout->column + (layout->break_is_due ? 0 : layout->pieces[at].spaces);
}

static bool fits(const Layout *layout, Run run)
{
    return layout->pieces[run.first].next_forced >= run.end &&
           start_of(layout, run.first) + width_of(layout, run.first, run.end) + run.tail <= LINE_WIDTH;
}

/* The next piece that is not nested in this one. */
static size_t step(const Layout *layout, size_t at, size_t end)
{
    const Piece *piece = &layout->pieces[at];
    if (!piece->partner || piece->partner >= end)
        return at + 1;
    return piece->partner + piece_opens(piece);
}

/* The part of a run that starts at `first`, and ends at the next joint that is at least so loose. */
static Run part_at(const Layout *layout, Run run, size_t first, Joint joint)
{
    size_t end = step(layout, first, run.end);
    while (end < run.end && layout->pieces[end].joint > joint)
        end = step(layout, end, run.end);
    return (Run){first, end, run.indent, end < run.end ? 0 : run.tail};
}

static Joint loosest_joint(const Layout *layout, Run run)
{
    Joint loosest = JOINT_FIXED;
    for (size_t at = run.first; (at = step(layout, at, run.end)) < run.end;)
        loosest = MIN(loosest, layout->pieces[at].joint);
    return loosest;
}

static bool follows_spread_block(const Layout *layout, size_t at)
{
    const Piece *last = &layout->pieces[at - 1];
    last -= last->kind == TK_COMMA;
    return last->kind == TK_RBRACE && last->starts_line;
}

/* `then` and `else` stand below the word that opens their branch. */
static size_t indent_at(const Layout *layout, Run run, Joint joint)
{
    if (joint != JOINT_ELSE && joint != JOINT_THEN)
        return run.indent;
    const Piece *piece = &layout->pieces[run.first];
    while (piece->joint != JOINT_ELSE && !(piece->kind == TK_IF && piece->partner))
        piece = piece_opens(piece) ? &layout->pieces[piece->partner] : piece + 1;
    return piece->column <= FAR_RIGHT ? piece->column : run.indent;
}

/* Whether the author went on in the same line, up to a brace that ends it: `If(c, then_branch=graph() {`. */
static bool leads_to_block(const Layout *layout, Run run)
{
    const Piece *first = &layout->pieces[run.first];
    return !piece_was_on_new_line(first) && first->next_forced < run.end &&
           layout->pieces[first->next_forced - 1].kind == TK_LBRACE;
}

static bool wants_own_line(const Layout *layout, Run part, bool last_was_broken)
{
    const Piece *piece = &layout->pieces[part.first];
    if (piece->must_break || piece->joint == JOINT_ELSE)
        return true;
    if (last_was_broken && !follows_spread_block(layout, part.first))
        return true;
    if (leads_to_block(layout, part))
        part = (Run){part.first, .end = piece->next_forced};
    return !fits(layout, part);
}

/* Fills each line with as many parts as it takes. Rows of items stay as they were written, until one is too long. */
static void lay_out_parts(Layout *layout, Run run, Joint joint)
{
    bool was_broken = false, keeps_rows = joint == JOINT_COMMA;
    for (size_t at = run.first; at < run.end;) {
        Run part = part_at(layout, run, at, joint);
        bool starts_row = keeps_rows && piece_was_on_new_line(&layout->pieces[at]);
        if (at > run.first && (starts_row || wants_own_line(layout, part, was_broken))) {
            break_line(layout, part.indent = indent_at(layout, run, joint));
            keeps_rows = starts_row;
        }
        size_t lines = layout->lines + layout->break_is_due;
        if (joint == JOINT_COMMA ? layout->pieces[at].kind == TK_KEY : joint != JOINT_THEN || at > run.first)
            part.indent += INDENT;
        lay_out(layout, part);
        was_broken = layout->lines > lines;
        at = part.end;
    }
}

static size_t widest_part(const Layout *layout, Run run)
{
    size_t widest = 0;
    Joint joint = loosest_joint(layout, run);
    for (size_t at = run.first; at < run.end;) {
        Run part = part_at(layout, run, at, joint == JOINT_FIXED ? JOINT_COMMA : joint);
        widest = MAX(widest, width_of(layout, at, part.end) + part.tail);
        at = part.end;
    }
    return widest;
}

/* Whether what a bracket holds starts on the next line, rather than behind the bracket. */
static bool hangs(const Layout *layout, Run inside)
{
    const Piece *first = &layout->pieces[inside.first];
    if (first[-1].kind == TK_LBRACKET && !first[-1].starts_line && piece_was_on_new_line(first))
        return true;
    if (piece_opens(first) && first->partner == inside.end - 1)
        return false;
    if (layout->column <= layout->line_indent + SHORT_PREFIX && layout->column <= FAR_RIGHT)
        return false;
    if (leads_to_block(layout, inside))
        return false;
    size_t widest = widest_part(layout, inside);
    return layout->column > FAR_RIGHT ||
           (layout->column + widest > LINE_WIDTH && layout->line_indent + INDENT + widest <= LINE_WIDTH);
}

static void lay_out_brackets(Layout *layout, Run group)
{
    if (fits(layout, group)) {
        place_all(layout, group);
        return;
    }
    place(layout, group.first, group.indent);
    size_t margin = layout->line_indent;
    Run inside = {group.first + 1, group.end - 1, layout->column, group.tail + 1};
    if (inside.first < inside.end) {
        const Piece *closing = &layout->pieces[inside.end];
        bool is_hung = layout->pieces[inside.first].must_break || hangs(layout, inside);
        if (is_hung)
            break_line(layout, inside.indent = margin + INDENT);
        lay_out(layout, inside);
        if (is_hung && (closing[-1].kind == TK_COMMA || piece_was_on_new_line(closing)))
            break_line(layout, margin);
    }
    place(layout, inside.end, margin);
}

static void lay_out_items(Layout *layout, Run run);

static size_t find_block(const Layout *layout, Run run)
{
    size_t at = run.first;
    while (at < run.end && layout->pieces[at].kind != TK_LBRACE)
        at = step(layout, at, run.end);
    return at;
}

/* Spreads every block of the run. Each closes below the line on which the run starts. */
static void lay_out_blocks(Layout *layout, Run run)
{
    size_t margin = layout->line_indent;
    for (size_t opening; (opening = find_block(layout, run)) < run.end;) {
        size_t closing = layout->pieces[opening].partner;
        lay_out(layout, (Run){run.first, opening, run.indent + INDENT, strlen(" {")});
        place(layout, opening, margin);
        lay_out_items(layout, (Run){opening + 1, closing, .indent = margin + INDENT});
        if (closing > opening + 1)
            break_line(layout, margin);
        place(layout, closing, margin);
        run.first = closing + 1;
    }
    lay_out(layout, run);
}

/* What follows a group, up to where the line could next break. */
static size_t tail_after(const Layout *layout, Run run, size_t end)
{
    size_t at = end;
    while (at < run.end && !piece_opens(&layout->pieces[at]))
        at++;
    size_t last = MIN(at + 1, run.end);
    return width_of(layout, end - 1, last) - 1 + (at < run.end ? 0 : run.tail);
}

/* A run without joints can break only within its brackets. */
static void lay_out_operand(Layout *layout, Run run)
{
    for (size_t at = run.first; at < run.end;) {
        const Piece *piece = &layout->pieces[at];
        if (!piece_opens(piece)) {
            place(layout, at++, run.indent);
            continue;
        }
        Run group = {at, piece->partner + 1, run.indent, tail_after(layout, run, piece->partner + 1)};
        lay_out_brackets(layout, group);
        at = group.end;
    }
}

/* Whether the declaration ends in a list whose items the author has put below its opening bracket. */
static bool ends_in_table(const Layout *layout, Run run, size_t body)
{
    if (loosest_joint(layout, (Run){body, .end = run.end}) != JOINT_FIXED)
        return false;
    size_t at = body;
    while (at < run.end && !piece_opens(&layout->pieces[at]))
        at++;
    const Piece *opening = &layout->pieces[at];
    return at < run.end && opening->kind == TK_LBRACKET && opening->partner == run.end - 1 &&
           piece_was_on_new_line(opening + 1) && fits(layout, (Run){run.first, .end = at + 1});
}

/* A rule that takes several lines starts with one for its name, unless only its last `if` has moved down. */
static bool name_stands_alone(const Layout *layout, Run run, size_t body)
{
    if (ends_in_table(layout, run, body))
        return false;
    bool has_arrow = false;
    for (size_t at = body; at < run.end; at = part_at(layout, run, at, JOINT_CLAUSE).end) {
        if (has_arrow && layout->pieces[at].must_break)
            run = (Run){run.first, .end = at};
        has_arrow |= layout->pieces[at].kind == TK_ARROW;
    }
    return !fits(layout, run);
}

/* The clauses that the author had on one line with this one. */
static Run line_of_clauses(const Layout *layout, Run run, size_t first)
{
    Run line = part_at(layout, run, first, JOINT_CLAUSE);
    while (line.end < run.end && !layout->pieces[line.end].must_break)
        line.end = part_at(layout, run, line.end, JOINT_CLAUSE).end;
    return line;
}

/* Clauses that shared a line still do if they fit. Otherwise each gets its own. */
static void lay_out_clauses(Layout *layout, Run run)
{
    Run head = part_at(layout, run, run.first, JOINT_CLAUSE), line = head;
    bool is_split = name_stands_alone(layout, run, head.end);
    lay_out(layout, (Run){head.first, head.end, .indent = run.indent + INDENT});
    for (size_t at = head.end; at < run.end;) {
        Run clause = part_at(layout, run, at, JOINT_CLAUSE);
        const Piece *piece = &layout->pieces[at];
        if (piece->must_break || (is_split && !(follows_spread_block(layout, at) && piece->kind == TK_ARROW)))
            break_line(layout, run.indent);
        if (at == line.end) {
            line = line_of_clauses(layout, run, at);
            is_split = !fits(layout, line);
        }
        if (at != head.end)
            clause.indent += INDENT;
        lay_out(layout, clause);
        at = clause.end;
    }
}

/* The names before the `=` of a statement stay together. */
static size_t place_targets(Layout *layout, Run run)
{
    if (layout->pieces[run.first].joint != JOINT_ITEM)
        return run.first;
    for (size_t at = run.first; at < run.end; at = step(layout, at, run.end)) {
        if (layout->pieces[at].kind == TK_EQUALS && width_of(layout, run.first, at) < FAR_RIGHT && at + 1 < run.end) {
            place_all(layout, (Run){run.first, at + 1, .indent = run.indent});
            return at + 1;
        }
    }
    return run.first;
}

static void lay_out(Layout *layout, Run run)
{
    if (run.first == run.end || fits(layout, run) || layout->depth == MAX_DEPTH) {
        place_all(layout, run);
        return;
    }
    layout->depth++;
    if (loosest_joint(layout, run) == JOINT_COMMA)
        run.first = place_targets(layout, run);
    Joint joint = loosest_joint(layout, run);
    const Piece *first = &layout->pieces[run.first];
    bool heads_block = (first->kind == TK_IF || first->kind == TK_ANALYSIS) && first->joint == JOINT_ITEM;
    if ((heads_block || joint == JOINT_FIXED) && find_block(layout, run) < run.end)
        lay_out_blocks(layout, run);
    else if (joint == JOINT_CLAUSE)
        lay_out_clauses(layout, run);
    else if (joint == JOINT_FIXED)
        lay_out_operand(layout, run);
    else
        lay_out_parts(layout, run, joint);
    layout->depth--;
}

/* Declarations that shared a line are parted by a blank one, unless they are one-liners of a kind. */
static void lay_out_items(Layout *layout, Run run)
{
    int last_kind = TK_END;
    bool last_was_long = false;
    for (size_t at = run.first; at < run.end;) {
        Run item = part_at(layout, run, at, JOINT_ITEM);
        Piece *piece = &layout->pieces[at];
        size_t lines = layout->lines + 1;
        break_line(layout, piece->kind == TK_BLOCK ? run.indent - INDENT : run.indent);
        item.indent += INDENT;
        lay_out(layout, item);
        bool is_long = layout->lines > lines;
        piece->after_blank = at > run.first && piece_declares(piece->kind) && !piece_was_on_new_line(piece) &&
                             (piece->kind != last_kind || ((is_long || last_was_long) && piece->kind != TK_TEST));
        last_kind = piece->kind;
        last_was_long = is_long;
        at = item.end;
    }
}

void pieces_break(Pieces *pieces)
{
    Layout layout = {.pieces = pieces->items};
    lay_out_items(&layout, (Run){.end = pieces->count});
}
