/* What stands between two pieces on one line, and whether a line may or must break there. */
#include "pieces.h"

typedef enum Place { IN_FILE, IN_PASS, IN_PIPELINE, IN_GRAPH, IN_ARGUMENTS, IN_LIST } Place;

/* The file, or what a pair of brackets holds. */
typedef struct Scope {
    Place place;
    size_t opening;
    int item;            /* the kind of the first piece of the current item */
    size_t declarations; /* so far */
    bool in_body;        /* the `:` or `=` after a declaration's name has passed */
    bool in_binders;     /* between `for` and `in` */
    bool awaits_graph;   /* between `graph` and its brace */
    bool is_spread;      /* a block whose items each get a line */
} Scope;

typedef struct Joiner {
    Heap *heap;
    Piece *pieces;
    Vec(Scope) scopes;
    Vec(size_t) conditionals; /* each `if` that waits for its `else` */
} Joiner;

static bool is_label(int kind)
{
    return kind == TK_NAME || kind == TK_OPERATOR || kind == TK_QUOTED || kind == TK_LITERAL;
}

static bool ends_operand(const Piece *piece)
{
    int kind = piece->kind;
    return is_label(kind) || piece_closes(piece) || kind == TK_STRING || kind == TK_DOLLAR || kind == TK_BLOCK ||
           kind == TK_OUTPUT || kind == TK_ELLIPSIS || kind == TK_QUESTION;
}

static bool holds_items(const Scope *scope)
{
    return scope->place != IN_ARGUMENTS && scope->place != IN_LIST;
}

static bool starts_item(const Scope *scope, const Piece *piece)
{
    if (!holds_items(scope) || piece_closes(piece))
        return false;
    if (scope->place == IN_FILE)
        return piece_declares(piece->kind) || piece->kind == TK_END;
    if (piece[-1].kind == TK_LBRACE || piece_declares(piece->kind))
        return true;
    if (scope->item == TK_BLOCK && piece[-1].kind == TK_COLON)
        return true;
    return ends_operand(piece - 1) && (is_label(piece->kind) || piece->kind == TK_BLOCK || piece->kind == TK_RETURN ||
                                       (piece->kind == TK_IF && scope->place == IN_PIPELINE));
}

static bool starts_body(const Scope *scope, const Piece *piece)
{
    return piece_declares(scope->item) && scope->item != TK_ANALYSIS && !scope->in_body &&
           (piece[-1].kind == TK_COLON || piece[-1].kind == TK_EQUALS);
}

static Joint joint_of(const Scope *scope, const Piece *piece)
{
    if (starts_item(scope, piece))
        return JOINT_ITEM;
    if (starts_body(scope, piece))
        return JOINT_CLAUSE;
    if (scope->in_binders || piece_closes(piece))
        return JOINT_FIXED;
    if (piece[-1].kind == TK_COMMA)
        return JOINT_COMMA;
    bool is_infix = ends_operand(piece - 1);
    switch (piece->kind) {
    case TK_ARROW:
    case TK_TUNE:
    case TK_LET: return JOINT_CLAUSE;
    case TK_IF:
        if (!is_infix)
            return JOINT_FIXED;
        return holds_items(scope) ? JOINT_CLAUSE : JOINT_LOOP;
    case TK_FOR: return JOINT_LOOP;
    case TK_ELSE: return scope->place == IN_PIPELINE && piece[-1].kind == TK_RBRACE ? JOINT_FIXED : JOINT_ELSE;
    case TK_THEN: return JOINT_THEN;
    case TK_OR: return JOINT_OR;
    case TK_AND: return JOINT_AND;
    case TK_COMPARE: return JOINT_COMPARE;
    case TK_BAR: return JOINT_EITHER;
    case TK_PLUS:
    case TK_MINUS: return is_infix ? JOINT_SUM : JOINT_FIXED;
    case TK_TIMES: return JOINT_PRODUCT;
    default: return JOINT_FIXED;
    }
}

/* `1 .0`, `x ._` and `[a: :b]` would each be one token without their space. */
static bool would_fuse(const Piece *piece)
{
    if (piece->kind == TK_OUTPUT)
        return piece[-1].kind == TK_LITERAL || (piece[-1].kind == TK_NAME && piece->text.data[1] == '_');
    return piece->kind == TK_COLON && piece[-1].kind == TK_COLON && !piece_opens(piece - 2) &&
           !piece_closes(piece + 1) && piece[1].kind != TK_MINUS &&
           (piece[1].text.data[0] < '0' || piece[1].text.data[0] > '9');
}

static bool clings_to_next(const Scope *scope, const Piece *piece)
{
    switch (piece->kind) {
    case TK_LPAREN:
    case TK_LBRACKET:
    case TK_TILDE:
    case TK_REST:
    case TK_KEY: return true;
    case TK_EQUALS: return piece[-1].kind == TK_KEY;
    case TK_MINUS: return piece->joint != JOINT_SUM;
    case TK_COLON: return scope->place == IN_LIST;
    default: return false;
    }
}

static bool clings_to_last(const Piece *piece)
{
    switch (piece->kind) {
    case TK_RPAREN:
    case TK_RBRACKET:
    case TK_COMMA:
    case TK_COLON:
    case TK_ELLIPSIS:
    case TK_OUTPUT: return true;
    case TK_LPAREN: return ends_operand(piece - 1) || piece[-1].kind == TK_GRAPH;
    case TK_LBRACKET:
    case TK_REST:
    case TK_QUESTION: return ends_operand(piece - 1);
    case TK_RBRACE: return piece[-1].kind == TK_LBRACE;
    default: return false;
    }
}

static size_t spaces_before(const Scope *scope, const Piece *piece)
{
    if (piece->joint == JOINT_ITEM)
        return scope->place == IN_GRAPH && piece[-1].kind != TK_LBRACE ? 2 : 1;
    return would_fuse(piece) || !(clings_to_next(scope, piece - 1) || clings_to_last(piece));
}

static bool has_comment_before(const Piece *piece)
{
    return piece[-1].remark.length || memchr(piece->gap.data, '#', piece->gap.length);
}

/* A break that an author makes between clauses, or in their outermost logic, shows how the rule is meant to be read. */
static bool is_break_kept(const Scope *scope, const Piece *piece)
{
    if (!piece_declares(scope->item))
        return false;
    switch (piece->joint) {
    case JOINT_CLAUSE:
    case JOINT_THEN: return piece_was_on_new_line(piece);
    case JOINT_ELSE:
    case JOINT_OR:
    case JOINT_AND:
    case JOINT_EITHER:
        return piece_was_on_new_line(piece) || (piece_was_on_new_line(piece + 1) && !has_comment_before(piece + 1));
    default: return false;
    }
}

static Place place_within(const Scope *outer, int bracket)
{
    if (bracket != TK_LBRACE)
        return bracket == TK_LPAREN ? IN_ARGUMENTS : IN_LIST;
    if (outer->awaits_graph)
        return IN_GRAPH;
    return outer->item == TK_PASS || outer->item == TK_ANALYSIS ? IN_PASS : IN_PIPELINE;
}

static void open_scope(Joiner *joiner, size_t at)
{
    Scope *outer = &vec_last(&joiner->scopes);
    Scope inner = {place_within(outer, joiner->pieces[at].kind), at, .in_binders = outer->in_binders};
    outer->awaits_graph &= inner.place != IN_GRAPH;
    vec_push(joiner->heap, &joiner->scopes, inner);
}

static void close_scope(Joiner *joiner, size_t at)
{
    Scope scope = vec_pop(&joiner->scopes);
    joiner->pieces[scope.opening].partner = at;
    joiner->pieces[scope.opening + 1].must_break |= scope.is_spread;
}

static void note_item(Scope *scope, Piece *piece)
{
    scope->is_spread |= scope->declarations || (scope->item && piece_declares(piece->kind));
    scope->is_spread |= piece_was_on_new_line(piece);
    scope->declarations += piece_declares(piece->kind);
    scope->item = piece->kind;
    scope->in_body = false;
}

static void follow(Joiner *joiner, size_t at)
{
    Scope *scope = &vec_last(&joiner->scopes);
    Piece *piece = &joiner->pieces[at];
    if (piece->joint == JOINT_ITEM)
        note_item(scope, piece);
    scope->in_body |= piece->joint == JOINT_CLAUSE;
    scope->awaits_graph |= piece->kind == TK_GRAPH;
    scope->in_binders = piece->kind == TK_FOR || (scope->in_binders && piece->kind != TK_IN);
    if (piece_opens(piece))
        open_scope(joiner, at);
    else if (piece_closes(piece))
        close_scope(joiner, at);
    else if (piece->kind == TK_IF && piece->joint != JOINT_ITEM && !ends_operand(piece - 1) &&
             !(piece[-1].kind == TK_ELSE && piece[-1].joint == JOINT_FIXED))
        vec_push(joiner->heap, &joiner->conditionals, at);
    else if (piece->joint == JOINT_ELSE && joiner->conditionals.count)
        joiner->pieces[vec_pop(&joiner->conditionals)].partner = at;
}

void pieces_join(Heap *heap, Pieces *pieces)
{
    Joiner joiner = {heap, .pieces = pieces->items};
    vec_push(heap, &joiner.scopes, (Scope){.place = IN_FILE});
    follow(&joiner, 0);
    for (size_t at = 1; at < pieces->count; at++) {
        const Scope *scope = &vec_last(&joiner.scopes);
        Piece *piece = &pieces->items[at];
        piece->joint = joint_of(scope, piece);
        piece->spaces = spaces_before(scope, piece);
        piece->offset = piece[-1].offset + pieces_width(piece[-1].text) + piece->spaces;
        piece->must_break = has_comment_before(piece) || is_break_kept(scope, piece);
        follow(&joiner, at);
    }
    for (size_t at = pieces->count, next = at; at--;) {
        pieces->items[at].next_forced = next;
        if (pieces->items[at].must_break)
            next = at;
    }
    vec_free(heap, &joiner.scopes);
    vec_free(heap, &joiner.conditionals);
}
