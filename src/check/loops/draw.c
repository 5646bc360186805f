/* The term of a loop after each of its rewrites. */
#include "check/loops/trail.h"
#include "observe/abbreviate.h"

enum { MAX_NODES = 32, MAX_LINES = 64 };

typedef struct Painter {
    const Trail *trail;
    uint32_t first;
    const bool *shown;
    Loop *loop;
    Arena *arena;
    IntMap read;  /* the serials of what the shown moves look at */
    NodeId focus; /* what has become of the first move's root */
    uint32_t focus_serial;
    bool is_owed; /* the last line has no term yet */
} Painter;

/* Finds where the loop ends and the rest of the graph begins. */
static void find_leaves(const Painter *painter, Graph *graph, NodeId value, IntMap *leaves, unsigned *room)
{
    NodeId node = graph_producer(graph, value);
    bool takes_part = intmap_get(&painter->read, graph->links[value].serial) ||
                      painter->shown[trail_builder(painter->trail, graph, node)];
    if (!takes_part || graph_op(graph, node) < OP_FIRST) {
        *intmap_at(graph->heap, leaves, graph_uncaptured(graph, value)) = true;
        return;
    }
    for (uint32_t i = 0; *room && i < graph_arity(graph, node); i++) {
        --*room;
        if (graph_operand(graph, node, i))
            find_leaves(painter, graph, graph_operand(graph, node, i), leaves, room);
    }
}

static const char *draw_focus(const Painter *painter, Graph *graph)
{
    if (!painter->focus)
        return "none";
    IntMap leaves = {0};
    unsigned room = MAX_NODES;
    find_leaves(painter, graph, painter->focus, &leaves, &room);
    const char *text =
        abbreviate_text(painter->arena, preview_above(painter->arena, graph, painter->focus, &leaves, MAX_NODES));
    intmap_free(graph->heap, &leaves);
    return text;
}

static void add_line(Painter *painter, const Rule *rule, const Pass *pass, const char *term)
{
    vec_push(painter->arena->heap, &painter->loop->lines, (LoopLine){rule, pass, term});
}

/* Inside `normal()` no whole term exists between the steps, so each is shown by itself. */
static void paint_inner(Painter *painter, Graph *graph, const Sighting *sighting)
{
    Arena *arena = painter->arena;
    const char *before = abbreviate_text(arena, preview_term(arena, graph, sighting->root, MAX_NODES, MAX_NODES));
    const char *term = abbreviate_text(arena, preview_term(arena, graph, sighting->result, MAX_NODES, MAX_NODES));
    add_line(painter, sighting->rule, sighting->pass,
             arena_printf(arena, sighting->inner->is_question ? "%s needs normal(%s)" : "%s => %s", before, term));
}

static void paint_outer(Painter *painter, Graph *graph, const Sighting *sighting)
{
    if (sighting->move == painter->first) {
        painter->focus = sighting->root;
        painter->loop->place = arena_str(painter->arena, graph_name(graph, sighting->root));
        add_line(painter, NULL, NULL, draw_focus(painter, graph));
    }
    if (!painter->focus || sighting->root == painter->focus) {
        painter->focus = sighting->result;
        painter->focus_serial = 0;
    }
    add_line(painter, sighting->rule, sighting->pass, "");
    painter->is_owed = true;
}

static void paint(void *context, Graph *graph, const Sighting *sighting)
{
    Painter *painter = context;
    uint32_t serial = painter->focus ? graph->links[painter->focus].serial : 0;
    if (!serial || (painter->focus_serial && serial != painter->focus_serial))
        painter->focus = NO_NODE; /* a move that is not shown has taken it */
    painter->focus_serial = serial;
    if (painter->is_owed)
        vec_last(&painter->loop->lines).term = draw_focus(painter, graph);
    painter->is_owed = false;
    if (sighting->move >= painter->trail->moves.count || !painter->shown[sighting->move] ||
        painter->loop->lines.count >= MAX_LINES)
        return;
    if (sighting->inner)
        paint_inner(painter, graph, sighting);
    else
        paint_outer(painter, graph, sighting);
}

void trail_draw(const Replay *replay, const Trail *trail, uint32_t first, const bool *shown, Loop *loop, Arena *arena)
{
    Painter painter = {trail, first, shown, loop, .arena = arena};
    uint32_t last = first;
    for (uint32_t i = first; i < trail->moves.count; i++) {
        const Move *move = &trail->moves.items[i];
        for (uint32_t read = 0; shown[i] && read < move->read_count; read++)
            *intmap_at(trail->heap, &painter.read, trail->reads.items[move->first_read + read].serial) = true;
        if (shown[i])
            last = i;
    }
    trail_replay(replay, trail->heap, last + 1, paint, &painter);
}
