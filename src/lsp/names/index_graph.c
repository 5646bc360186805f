/* The names in graph text, in files and in tests. Terms may be very deep, so they are walked with an explicit stack.
 * The reader of graph text keeps no places and stops at the first mistake, so values are looked up here. */
#include "graph/ir.h"
#include "lsp/names/index.h"
#include "syntax/parse.h"

typedef enum Action {
    READ,      /* a term or a statement */
    READ_REST, /* that, and those after it */
    DEFINE,    /* the targets of a statement */
    LEAVE,     /* a nested graph */
} Action;

typedef struct Task {
    Action action;
    const Expr *expr;
} Task;

typedef struct Shadowed {
    Str name;
    uint32_t symbol; /* counted from 1, or 0 */
} Shadowed;

typedef struct Scope {
    size_t shadowed; /* how many there were before it */
    Str number;      /* it tells its names from those of other graphs */
} Scope;

typedef struct Walker {
    Index *index;
    StrMap values; /* to symbols, counted from 1 */
    Vec(Shadowed) shadowed;
    Vec(Scope) scopes; /* none among bare terms */
    Vec(Task) tasks;
    Str test;     /* the number of the test at hand */
    Str function; /* the local function at hand */
} Walker;

static bool is_word(const Expr *expr)
{
    return (expr->kind == EXPR_NAME || expr->kind == EXPR_OPERATOR) && !expr_is_name(expr, "_");
}

static void push(Walker *walker, Action action, const Expr *expr)
{
    if (expr)
        vec_push(walker->index->arena.heap, &walker->tasks, (Task){action, expr});
}

static void define(Walker *walker, const Expr *target)
{
    const Expr *name = expr_untyped(target);
    if (!is_word(name))
        return;
    Heap *heap = walker->index->arena.heap;
    uint32_t symbol = index_defined_at(walker->index, SYMBOL_VALUE, name->name, name->span);
    walker->index->symbols.items[symbol].owner = walker->scopes.count ? vec_last(&walker->scopes).number : walker->test;
    uint32_t *slot = strmap_at(heap, &walker->values, name->name);
    vec_push(heap, &walker->shadowed, (Shadowed){name->name, *slot});
    *slot = symbol + 1;
    index_note(walker->index, symbol, name->span);
}

static bool note_value(Walker *walker, const Expr *name)
{
    uint32_t symbol = strmap_get(&walker->values, name->name);
    if (!symbol || span_text(name->span).data[0] == '`')
        return false;
    index_note(walker->index, symbol - 1, name->span);
    return true;
}

/* For what may be used above its definition. */
static void define_named(Walker *walker, SymbolKind kind, Str owner, const Expr *name)
{
    Index *index = walker->index;
    uint32_t symbol = index_named(index, kind, name->name, owner);
    index->symbols.items[symbol].definition = index_name_span(name->span);
    index_note(index, symbol, name->span);
}

static Str number_of(Index *index, Span place)
{
    return str_of(arena_printf(&index->arena, "%s:%u", place.source->path, place.offset));
}

static void enter(Walker *walker, Str number)
{
    vec_push(walker->index->arena.heap, &walker->scopes, (Scope){walker->shadowed.count, number});
}

static void leave(Walker *walker)
{
    for (Scope scope = vec_pop(&walker->scopes); walker->shadowed.count > scope.shadowed;) {
        Shadowed old = vec_pop(&walker->shadowed);
        *strmap_at(walker->index->arena.heap, &walker->values, old.name) = old.symbol;
    }
}

static void read_name(Walker *walker, const Expr *name)
{
    if (expr_is_name(name, "_") || note_value(walker, name))
        return;
    if (walker->scopes.count || dtype_of_any_width(name->name))
        index_note(walker->index, index_named(walker->index, SYMBOL_UNKNOWN, name->name, (Str){0}), name->span);
    else
        define(walker, name); /* an input of bare terms */
}

static void read_term(Walker *walker, const Expr *term)
{
    Index *index = walker->index;
    index_note(index, index_operator(index, term->name), term->span);
    expr_each (key, term->first)
        if (key->kind == EXPR_KEY)
            index_note(index, index_attribute(index, term->name, key->name), key->span);
    push(walker, READ_REST, term->first);
}

static void read_block(Walker *walker, const Expr *block, bool is_label)
{
    if (!walker->scopes.count)
        return;
    Str graph = vec_last(&walker->scopes).number;
    if (is_label)
        define_named(walker, SYMBOL_BLOCK, graph, block);
    else
        index_note(walker->index, index_named(walker->index, SYMBOL_BLOCK, block->name, graph), block->span);
    expr_each (argument, block->first)
        define(walker, argument);
}

static void read_typed(Walker *walker, const Expr *typed)
{
    const Expr *value = typed->first;
    if (value->kind == EXPR_OPERATOR && !walker->scopes.count && !strmap_get(&walker->values, value->name) &&
        !(walker->index->program && op_find(&walker->index->program->ops, value->name)))
        define(walker, value);
    else
        push(walker, READ, value);
}

static void push_body(Walker *walker, const Expr *graph)
{
    push(walker, LEAVE, graph);
    push(walker, READ, expr_child(graph, 2));
    push(walker, READ_REST, expr_child(graph, 1)->first);
}

/* Types and constants hold no names but those of dimensions, and are passed over. */
static void read(Walker *walker, const Expr *expr)
{
    Index *index = walker->index;
    switch (expr->kind) {
    case EXPR_NAME: read_name(walker, expr); break;
    case EXPR_OPERATOR:
        if (!note_value(walker, expr))
            read_term(walker, expr);
        break;
    case EXPR_TERM: read_term(walker, expr); break;
    case EXPR_TYPED: read_typed(walker, expr); break;
    case EXPR_DOLLAR: index_note(index, index_attribute(index, walker->function, expr->name), expr->span); break;
    case EXPR_BLOCK: read_block(walker, expr, true); break;
    case EXPR_KEY:
    case EXPR_OUTPUT: push(walker, READ, expr->first); break;
    case EXPR_LIST:
        if (!expr->first || expr->first->kind != EXPR_BLOCK)
            push(walker, READ_REST, expr->first);
        else
            expr_each (block, expr->first)
                if (block->kind == EXPR_BLOCK)
                    read_block(walker, block, false);
        break;
    case EXPR_ASSIGN:
        push(walker, DEFINE, expr->first);
        push(walker, READ, expr_child(expr, expr->count - 1));
        break;
    case EXPR_GRAPH:
        enter(walker, number_of(index, expr->span));
        expr_each (input, expr->first->first)
            define(walker, input);
        push_body(walker, expr);
        break;
    default: break;
    }
}

static void run(Walker *walker)
{
    while (walker->tasks.count) {
        Task task = vec_pop(&walker->tasks);
        if (task.action == READ_REST)
            push(walker, READ_REST, task.expr->next);
        if (task.action == LEAVE)
            leave(walker);
        else if (task.action == DEFINE)
            for (const Expr *target = task.expr; target->next; target = target->next)
                define(walker, target);
        else
            read(walker, task.expr);
    }
}

static void walker_free(Walker *walker)
{
    Heap *heap = walker->index->arena.heap;
    strmap_free(heap, &walker->values);
    vec_free(heap, &walker->shadowed);
    vec_free(heap, &walker->scopes);
    vec_free(heap, &walker->tasks);
}

/* Tests */

/* Its inputs are those of the other side that have their names, and they stay in scope for that side. */
static void read_side_as_terms(Walker *walker, const Expr *side)
{
    if (side->kind != EXPR_GRAPH) {
        push(walker, READ_REST, side);
        return;
    }
    expr_each (input, side->first->first)
        if (is_word(expr_untyped(input)) && !note_value(walker, expr_untyped(input)))
            define(walker, input);
    enter(walker, walker->test);
    push_body(walker, side);
}

void index_add_test(Index *index, const Decl *test)
{
    Walker walker = {index, .test = number_of(index, test->span)};
    const Expr *sides[] = {test->left, test->right};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (test->left->kind == EXPR_GRAPH && test->right->kind == EXPR_GRAPH)
            push(&walker, READ, sides[i]);
        else if (i == 0 || !expr_is_name(sides[i], "unchanged"))
            read_side_as_terms(&walker, sides[i]);
        run(&walker);
    }
    walker_free(&walker);
}

/* Files */

static bool take_use(void *context, const Decl *use)
{
    Index *index = ((Walker *)context)->index;
    if (str_is(use->name, IR_NAME))
        index->has_onnx = false;
    if (str_is(use->name, "onnx") && use->right)
        index->opset = use->right->value.integer;
    return true;
}

static bool take_piece(void *context, const Expr *piece)
{
    push(context, READ, piece);
    run(context);
    return true;
}

static bool take_head(void *context, const Expr *head)
{
    Walker *walker = context;
    strmap_free(walker->index->arena.heap, &walker->values); /* a function does not see the inputs of bare terms */
    walker->function = head->name;
    enter(walker, number_of(walker->index, head->span));
    if (head->kind == EXPR_TERM)
        define_named(walker, SYMBOL_OPERATOR, (Str){0}, head);
    expr_each (input, head->first) {
        if (input->kind == EXPR_KEY)
            define_named(walker, SYMBOL_ATTRIBUTE, head->name, input);
        else
            define(walker, input);
    }
    return true;
}

static bool take_outputs(void *context, const Expr *outputs)
{
    take_piece(context, outputs);
    leave(context);
    return true;
}

bool index_add_graph_text(Index *index, const Source *source)
{
    Heap *heap = index->arena.heap;
    Walker walker = {.index = index};
    size_t first = index->occurrences.count;
    GraphSink sink = {&walker, take_use, take_piece, take_head, take_piece, take_outputs};
    bool parses = parse_graph_text(heap, source, &sink, diag_new(heap));
    index_sort(index, first);
    walker_free(&walker);
    return parses;
}
