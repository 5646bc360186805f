/* The pairs of rules that compete for nodes of a real graph, and what comes of letting the other one win. */
#include "base/printable.h"
#include "check/conflicts/conflicts.h"
#include "check/loops/loop.h"
#include "graph/fingerprint.h"
#include "observe/abbreviate.h"

/* The other order may take this many times the steps of the plain run, and some more. */
enum { SLACK = 8, SPARE_STEPS = 10000 };

typedef struct Pair {
    const Rule *winner, *loser;
    const Pass *pass;
    uint64_t nodes;
    /* At the first of them. */
    Str name;
    Preview *before, *won, *lost;
} Pair;

typedef struct Competition {
    const Replay *replay;
    Arena arena;
    Vec(Pair) pairs;
    IntMap index;     /* from two rules to their pair, counted from 1 */
    size_t previewed; /* pairs that have the winner's result too */
    uint64_t steps;
} Competition;

static void note_loss(Competition *competition, Graph *graph, const Event *event)
{
    uint64_t key = (uint64_t)event->winner->def.index << 32 | event->rule->def.index;
    uint32_t *place = intmap_at(competition->arena.heap, &competition->index, key);
    if (!*place) {
        RewritePreview preview = preview_rewrite(&competition->arena, graph, event->matcher, event->rule);
        Pair pair = {event->winner, event->rule, event->pass, .before = preview.before, .lost = preview.after};
        pair.name = arena_str(&competition->arena, graph_name(graph, event->node));
        vec_push(competition->arena.heap, &competition->pairs, pair);
        *place = (uint32_t)competition->pairs.count;
    }
    competition->pairs.items[*place - 1].nodes++;
}

static void watch(void *context, Graph *graph, const Event *event)
{
    Competition *competition = context;
    competition->steps = event->step;
    if (event->kind == EVENT_LOST)
        note_loss(competition, graph, event);
    for (; event->kind == EVENT_FIRED && competition->previewed < competition->pairs.count; competition->previewed++)
        competition->pairs.items[competition->previewed].won =
            preview_rewrite(&competition->arena, graph, event->matcher, event->rule).after;
}

/* Wherever the winner is about to fire and the loser could, the node is kept for the loser. */
typedef struct Swap {
    const Pair *pair;
    uint64_t max_steps;
    IntMap kept; /* serials */
} Swap;

static bool could_fire(const Event *event, const Rule *rule)
{
    for (uint32_t i = 0; i < event->pass->members.count; i++) {
        if (event->pass->members.items[i].rule != rule || !matcher_applies(event->matcher, i, event->node))
            continue;
        bool is_ready = matcher_try(event->matcher, rule, event->node) >= OUTCOME_READY;
        matcher_end(event->matcher);
        return is_ready;
    }
    return false;
}

static Verdict steer(void *context, Graph *graph, const Event *event)
{
    Swap *swap = context;
    if (event->step > swap->max_steps)
        return VERDICT_STOP;
    if (!event->node || event->rule == swap->pair->loser)
        return VERDICT_FIRE;
    uint32_t serial = graph->links[event->node].serial;
    if ((event->rule != swap->pair->winner && !intmap_get(&swap->kept, serial)) ||
        !could_fire(event, swap->pair->loser))
        return VERDICT_FIRE;
    *intmap_at(graph->heap, &swap->kept, serial) = true;
    return VERDICT_SKIP;
}

typedef struct Ending {
    RunEnd end;
    uint64_t hash;
    size_t nodes;
} Ending;

static Ending ending_of(Replayed run)
{
    if (run.end != RUN_DONE)
        return (Ending){.end = run.end};
    return (Ending){RUN_DONE, fingerprint_graph(run.graph), run.graph->operator_count};
}

static Ending run_swapped(const Competition *competition, const Pair *pair)
{
    Heap *heap = heap_child(competition->arena.heap);
    Controller controller = {steer, &(Swap){pair, .max_steps = competition->steps * SLACK + SPARE_STEPS}};
    Ending ending = ending_of(replay_run(competition->replay, heap, NULL, &controller, diag_new(heap)));
    heap_close(heap);
    return ending;
}

/* NULL if the other order makes no difference. */
static const char *difference(Ending plain, Ending other, Arena *arena)
{
    if (other.end != RUN_DONE)
        return other.end == RUN_FAILED ? "ends in an error" : "does not settle";
    if (other.hash == plain.hash)
        return NULL;
    if (other.nodes == plain.nodes)
        return "ends in another graph of as many nodes";
    return arena_printf(arena, "ends in another graph of %zu node%s, not %zu", other.nodes, plural_s(other.nodes),
                        plain.nodes);
}

static bool is_built_in(const Def *def)
{
    return !def->module || def->module->is_builtin;
}

static void warn(Competition *competition, const Pair *pair, const char *path, const char *outcome, Diags *diags)
{
    const Def *winner = &pair->winner->def, *loser = &pair->loser->def;
    const Def *here = loser, *there = winner;
    if (!is_built_in(winner) && is_built_in(loser)) {
        here = winner;
        there = loser;
    }
    diag_warning(diags, here->decl->span, "`%s` and `%s` compete in %s, and the other order %s", winner->name.data,
                 loser->name.data, path, outcome);
    if (there->decl)
        diag_note(diags, there->decl->span, "`%s` is the other rule", there->name.data);
    const char *pass = pair->pass->def.name.data;
    if (pair->name.length)
        diag_note(diags, (Span){0}, "in the pass `%s`, `%s` won, first at `%.*s`:", pass, winner->name.data,
                  STR_ARG(pair->name));
    else
        diag_note(diags, (Span){0}, "in the pass `%s`, `%s` won:", pass, winner->name.data);
    int width = (int)MAX(winner->name.length, loser->name.length);
    diag_line(diags, "%-*s  %s", width, "", abbreviate_text(&competition->arena, pair->before));
    diag_line(diags, "%-*s  %s", width, winner->name.data, abbreviate_text(&competition->arena, pair->won));
    diag_line(diags, "%-*s  %s", width, loser->name.data, abbreviate_text(&competition->arena, pair->lost));
    conflicts_suggest_mark(pair->winner, pair->loser, "put the better rule first, or narrow one", diags);
}

/* Whoever brings rules of their own cannot mend the library's. */
static bool concerns_user(const Program *program, const Pair *pair)
{
    vec_each (root, &program->roots)
        if (!(*root)->is_builtin)
            return !is_built_in(&pair->winner->def) || !is_built_in(&pair->loser->def);
    return true;
}

static void list_pairs(Competition *competition, Graph *graph, Ending plain, Writer *out, Diags *diags)
{
    size_t count = competition->pairs.count;
    if (count)
        printable_line(out, "%s: %zu pair%s of rules competed", graph->path, count, plural_s(count));
    else
        printable_line(out, "%s: no rules competed", graph->path);
    vec_each (pair, &competition->pairs) {
        const char *outcome = difference(plain, run_swapped(competition, pair), &competition->arena);
        const Suppression *suppression =
            program_suppression(competition->replay->compiled->program, pair->winner, pair->loser);
        printable_printf(out, "  %s beat %s at %llu node%s; the other order %s", pair->winner->def.name.data,
                         pair->loser->def.name.data, (unsigned long long)pair->nodes, plural_s(pair->nodes),
                         outcome ? outcome : "ends in the same graph");
        if (suppression)
            printable_printf(out, " (intended: %s)", suppression->reason.data);
        writer_char(out, '\n');
        if (outcome && !suppression && concerns_user(competition->replay->compiled->program, pair))
            warn(competition, pair, graph->path, outcome, diags);
    }
}

RunEnd conflicts_compete(const Replay *replay, Heap *heap, Writer *out, Diags *diags)
{
    heap = heap_child(heap);
    Competition competition = {replay, .arena.heap = heap};
    Replayed plain = loop_replay(replay, heap, (RunRequest){0}, diags);
    if (plain.end == RUN_DONE) {
        replay_run(replay, heap, &(Observer){watch, &competition, .detailed = true}, NULL, diag_new(heap));
        list_pairs(&competition, plain.graph, ending_of(plain), out, diags);
    }
    heap_close(heap);
    return plain.end;
}
