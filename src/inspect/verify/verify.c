#include "inspect/verify/verify.h"

#include <inttypes.h>
#include <math.h>

#include "base/printable.h"
#include "inspect/brief.h"
#include "inspect/verify/counterexample.h"

enum {
    THOROUGH_CHECKS = 16, /* of each rule; the later ones draw less, each from a seed of its own */
    SLACK_FACTOR = 16,    /* how much a rule may amplify the error in a constant that it matched loosely */
    MOST_REASONS = 8,
};

typedef struct Reason {
    const char *text;
    uint64_t rewrites;
} Reason;

struct Verifier {
    Arena arena;
    uint64_t checked, loosely, unchecked;
    Vec(Reason) reasons; /* the most frequent first */

    Pilot pilot;
    const Pilot *inner;
    const Program *program;
    Diags *diags;
    IntMap checks_of_rule;
    bool is_fast_math;
};

Verifier *verify_new(Heap *heap)
{
    Verifier *verifier = heap_new(heap, Verifier, 1);
    verifier->arena.heap = heap;
    return verifier;
}

static void count_unchecked(Verifier *verifier, const char *text)
{
    size_t at = 0;
    while (at < verifier->reasons.count && strcmp(verifier->reasons.items[at].text, text) != 0)
        at++;
    if (at == verifier->reasons.count)
        vec_push(verifier->arena.heap, &verifier->reasons, (Reason){arena_str(&verifier->arena, str_of(text)).data, 0});
    Reason *reasons = verifier->reasons.items, found = reasons[at];
    for (found.rewrites++; at && reasons[at - 1].rewrites < found.rewrites; at--)
        reasons[at] = reasons[at - 1];
    reasons[at] = found;
    verifier->unchecked++;
}

/* The loosest that the rule, the pass, or a pass through which the rule came, declares. */
static double tolerance_of(const Event *event)
{
    double tolerance = fmax(event->rule->tolerance, event->pass->tolerance);
    vec_each (member, &event->pass->members)
        for (const Via *via = member->rule == event->rule ? member->via : NULL; via; via = via->next)
            tolerance = fmax(tolerance, via->pass->tolerance);
    return tolerance;
}

static void report(Verifier *verifier, const Event *event, const Search *search)
{
    Excerpt *excerpt = search->trial.excerpt;
    Graph *graph = excerpt->graph;
    Diags *diags = verifier->diags;
    Writer place = writer_to_memory(graph->heap);
    sketch_write_place(&place, event->rule);
    diag_error(diags, SPAN_OF_FILE(writer_contents(&place).data),
               "the rule `%s` changes a result, at step %" PRIu64 "%s%s", event->rule->def.name.data, event->step + 1,
               graph->path ? " of " : "", graph->path ? graph->path : "");
    writer_free(&place);
    if (diags->dropping)
        return;
    RewriteSketch rewrite = sketch_rewrite(&excerpt->arena, graph, event->matcher, event->rule);
    brief_write_step(&vec_last(&diags->items).text, &rewrite);
    counterexample_write(&vec_last(&diags->items).text, search);
    if (event->rule->def.decl && !event->rule->def.module->is_builtin)
        diag_help(diags, "add a condition; or, if the change is meant, write `rule %s(approximate=true)`",
                  event->rule->def.name.data);
}

/* False if the rewrite is wrong. */
static bool check(Verifier *verifier, Excerpt *excerpt, const Event *event, double tolerance)
{
    bool is_loose = tolerance > 0;
    uint32_t *checks = intmap_at(verifier->arena.heap, &verifier->checks_of_rule, event->rule->def.index);
    Search search = {
        .leniency = {tolerance + SLACK_FACTOR * matcher_reliance(event->matcher)->slack, verifier->is_fast_math},
        .flavours = is_loose || verifier->is_fast_math ? FLAVOUR_NOT_FINITE : FLAVOUR_COUNT,
        .is_thorough = (*checks)++ < THOROUGH_CHECKS,
        .seed = event->step << 32,
    };
    search_run(&search, verifier->program, excerpt);
    if (search.difference.kind) {
        report(verifier, event, &search);
    } else if (search.compared) {
        verifier->checked++;
        verifier->loosely += is_loose;
    } else {
        count_unchecked(verifier, search.obstacle);
    }
    trial_free(&search.trial);
    return !search.difference.kind;
}

static Verdict decide(void *context, Graph *graph, const Event *event)
{
    Verifier *verifier = context;
    Verdict verdict = verifier->inner ? verifier->inner->decide(verifier->inner->context, graph, event) : VERDICT_FIRE;
    /* A rule of the whole graph only moves or drops what nothing reads. */
    if (verdict != VERDICT_FIRE || !event->node)
        return verdict;
    double tolerance = tolerance_of(event);
    if (isinf(tolerance)) {
        count_unchecked(verifier, "the rule is approximate");
        return VERDICT_FIRE;
    }
    Excerpt excerpt = excerpt_cut(graph, verifier->program, event);
    if (excerpt.obstacle)
        count_unchecked(verifier, excerpt.obstacle);
    else if (!check(verifier, &excerpt, event, tolerance))
        verdict = VERDICT_STOP;
    excerpt_free(&excerpt);
    return verdict;
}

static bool is_fast_math(const Settings *settings)
{
    vec_each (option, &settings->program->options) {
        Val value = settings->options[(*option)->def.index];
        if (str_is((*option)->def.name, "fast_math") && value.kind == VAL_BOOL && value.integer)
            return true;
    }
    return false;
}

const Pilot *verify_pilot(Verifier *verifier, const Settings *settings, const Pilot *inner, Diags *diags)
{
    verifier->pilot = (Pilot){decide, verifier};
    verifier->inner = inner;
    verifier->program = settings->program;
    verifier->diags = diags;
    verifier->is_fast_math = is_fast_math(settings);
    intmap_free(verifier->arena.heap, &verifier->checks_of_rule);
    return &verifier->pilot;
}

void verify_write_summary(const Verifier *verifier, Writer *out)
{
    uint64_t all = verifier->checked + verifier->unchecked, rest = verifier->unchecked;
    writer_printf(out, "verified %" PRIu64 " of %" PRIu64 " rewrite%s", verifier->checked, all, all == 1 ? "" : "s");
    if (verifier->loosely)
        writer_printf(out, ", %" PRIu64 " of them to a declared tolerance", verifier->loosely);
    writer_char(out, '\n');
    for (size_t i = 0; i < MIN(verifier->reasons.count, MOST_REASONS); i++) {
        const Reason *reason = &verifier->reasons.items[i];
        printable_printf(out, "  %" PRIu64 " not checked: %s", reason->rewrites, reason->text);
        writer_char(out, '\n');
        rest -= reason->rewrites;
    }
    if (rest)
        writer_printf(out, "  %" PRIu64 " not checked for other reasons\n", rest);
}
