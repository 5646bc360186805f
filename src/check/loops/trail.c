#include "check/loops/trail.h"

enum { MAX_READS = 32, MAX_LEAVES = 32 };

typedef struct Walker {
    TrailVisitor *visit;
    void *context;
    uint32_t moves;
    const Pass *pass;
} Walker;

static void note_pass(void *context, Graph *graph, const Event *event)
{
    (void)graph;
    ((Walker *)context)->pass = event->pass;
}

static Verdict sight_outer(void *context, Graph *graph, const Event *event)
{
    Walker *walker = context;
    if (!event->node)
        return VERDICT_FIRE;
    uint32_t count, at = 0;
    const Replacement *replacements = matcher_replacements(event->matcher, &count);
    while (at + 1 < count && replacements[at].root != event->node)
        at++;
    Sighting sighting = {++walker->moves, event->rule, event->pass, event->node, .matcher = event->matcher};
    if (count)
        sighting.result = replacements[at].result;
    walker->visit(walker->context, graph, &sighting);
    return VERDICT_FIRE;
}

static uint32_t sight_inner(void *context, Graph *graph, const InnerStep *step)
{
    Walker *walker = context;
    walker->visit(walker->context, graph,
                  &(Sighting){++walker->moves, step->rule, walker->pass, step->root, step->term, NULL, step});
    return walker->moves;
}

RunEnd trail_replay(const Replay *replay, Heap *heap, uint32_t last_move, TrailVisitor *visit, void *context)
{
    Walker walker = {.visit = visit, .context = context};
    Settings settings = *replay->settings;
    settings.max_rewrites = MAX(last_move, 2) - 1; /* the step that exceeds the limit is still shown */
    settings.check_each = false;
    Heap *own = heap_child(heap);
    RunRequest request = {.settings = &settings,
                          .observers = &(Observer){.notify = note_pass, .context = &walker},
                          .controller = &(Controller){sight_outer, &walker},
                          .inside = sight_inner};
    RunEnd end = replay_request(replay, own, request, diag_new(own)).end;
    heap_close(own);
    return end;
}

uint32_t trail_builder(const Trail *trail, const Graph *graph, NodeId node)
{
    uint32_t serial = graph->links[node].serial, low = 0, high = (uint32_t)trail->moves.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (trail->moves.items[middle].serials < serial)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Where a pattern's reach ends: at what its plain variables stand for, and at operators that it has not looked into. */
typedef struct Leaves {
    const IdVec *opened;
    NodeId items[MAX_LEAVES];
    size_t count;
} Leaves;

static void add_leaves(Leaves *leaves, Val value)
{
    if (value.kind == VAL_NODE && leaves->count < MAX_LEAVES)
        leaves->items[leaves->count++] = value.id;
    for (uint32_t i = 0; value.kind == VAL_LIST && i < MIN(value.count, MAX_LEAVES); i++)
        add_leaves(leaves, value.items[i]);
}

static bool is_leaf(const Leaves *leaves, const Graph *graph, NodeId value)
{
    for (size_t i = 0; i < leaves->count; i++)
        if (leaves->items[i] == value)
            return true;
    vec_each (opened, leaves->opened)
        if (graph_producer(graph, *opened) == graph_producer(graph, value))
            return false;
    return !value || graph_op(graph, graph_producer(graph, value)) >= OP_FIRST;
}

static void add_reads(Trail *trail, Graph *graph, const Leaves *leaves, NodeId value, uint32_t depth)
{
    uint32_t serial = graph->links[value].serial;
    Read read = {serial, MAX(trail_builder(trail, graph, value), intmap_get(&trail->arrivals, serial))};
    vec_push(trail->heap, &trail->reads, read);
    NodeId node = graph_producer(graph, value);
    for (uint32_t i = 0; depth > 1 && graph_op(graph, node) >= OP_FIRST && i < MIN(graph_arity(graph, node), MAX_READS);
         i++)
        if (trail->reads.count - vec_last(&trail->moves).first_read < MAX_READS &&
            !is_leaf(leaves, graph, graph_operand(graph, node, i)))
            add_reads(trail, graph, leaves, graph_operand(graph, node, i), depth - 1);
}

static void note_reads(Trail *trail, Graph *graph, const Sighting *sighting)
{
    Leaves leaves = {.opened = &matcher_read_set(sighting->matcher)->opened};
    const RuleVariable *variable;
    Val value;
    for (uint32_t i = 0; matcher_binding(sighting->matcher, i, &variable, &value); i++)
        if (variable->is_leaf)
            add_leaves(&leaves, value);
    uint32_t depth = rule_has(sighting->rule, NATIVE_EVALUATES) ? 2 : matcher_pattern_depth(sighting->matcher);
    add_reads(trail, graph, &leaves, sighting->root, depth);
    vec_last(&trail->moves).read_count = (uint32_t)trail->reads.count - vec_last(&trail->moves).first_read;
    /* Merging twins puts nothing new before any pattern. */
    if (graph_has(graph, sighting->result, NODE_ATTACHED) && !rule_has(sighting->rule, NATIVE_MERGES))
        *intmap_at(trail->heap, &trail->arrivals, graph->links[sighting->result].serial) = sighting->move;
}

static void record(void *context, Graph *graph, const Sighting *sighting)
{
    Trail *trail = context;
    uint32_t parent = sighting->inner ? sighting->inner->cause : trail_builder(trail, graph, sighting->root);
    Move move = {sighting->rule,
                 sighting->pass,
                 parent,
                 trail->moves.items[parent].depth + 1,
                 .first_read = (uint32_t)trail->reads.count,
                 .serials = graph->serials,
                 .operators = graph->operator_count,
                 .is_inner = sighting->inner};
    vec_push(trail->heap, &trail->moves, move);
    if (!sighting->inner)
        note_reads(trail, graph, sighting);
}

Trail trail_record(const Replay *replay, Heap *heap, uint32_t max_moves)
{
    Trail trail = {.heap = heap};
    vec_push(heap, &trail.moves, (Move){0});
    trail.end = trail_replay(replay, heap, max_moves, record, &trail);
    return trail;
}

bool *trail_between(const Trail *trail, uint32_t first, uint32_t last, bool with_offspring)
{
    const Move *moves = trail->moves.items;
    bool *marks = heap_new(trail->heap, bool, trail->moves.count);
    marks[first] = marks[last] = true;
    for (uint32_t move = first + 1; with_offspring && move < last; move++)
        marks[move] = marks[moves[move].parent];
    bool *needed = heap_new(trail->heap, bool, trail->moves.count);
    needed[last] = true;
    for (uint32_t move = last; move > first; move--) {
        marks[move] |= needed[move];
        needed[moves[move].parent] |= needed[move];
        for (uint32_t i = 0; needed[move] && i < moves[move].read_count; i++)
            needed[trail->reads.items[moves[move].first_read + i].cause] = true;
    }
    heap_free(trail->heap, needed);
    marks[last] = false;
    return marks;
}
