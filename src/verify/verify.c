#include "verify/verify.h"

#include <inttypes.h>
#include <math.h>

#include "observe/abbreviate.h"
#include "verify/counterexample.h"
#include "verify/demands.h"
#include "verify/totals.h"

enum {
    THOROUGH_CHECKS = 16, /* of each rule; the later ones draw less, each from a seed of its own */
    SLACK_FACTOR = 16,    /* how much a rule may amplify the error in a constant that it matched loosely */
};

struct Verifier {
    VerifyTotals totals;
    Vec(Str) advised; /* the places of the rules that were told to say that they regroup */
};

typedef struct VerifiedRun {
    Verifier *verifier;
    VerifyTotals *totals;
    const Controller *inner;
    const Program *program;
    VerifyPolicy policy;
    Diags *diags;
    IntMap checks_of_rule, is_rule_reported;
    IntMap right_shapes; /* of merges that have been checked, to one more than whether that was loosely */
    bool has_compared, has_poison;
    Excuse first_excuse;
    const char *remedy; /* for that, or NULL */
    uint64_t counted_raises;
} VerifiedRun;

Verifier *verify_new(Heap *heap)
{
    Verifier *verifier = heap_new(heap, Verifier, 1);
    verifier->totals.arena.heap = heap;
    return verifier;
}

void verify_write_summary(const Verifier *verifier, Writer *out)
{
    verify_totals_write(&verifier->totals, out);
}

static void count_unchecked(VerifiedRun *run, const Rule *rule, const char *reason, uint64_t rewrites)
{
    verify_totals_unchecked(run->totals, rule->def.name.data, reason, rewrites);
    if (!run->first_excuse.rule)
        run->first_excuse =
            (Excuse){rule->def.name.data, arena_str(&run->totals->arena, str_of(reason)).data, rewrites};
}

/* The loosest that the rule, the pass, or a pass through which the rule came, declares. */
static double tolerance_of(const Event *event)
{
    double tolerance = fmax(event->rule->tolerance, event->pass->tolerance);
    vec_each (member, &event->pass->members)
        for (const Via *via = member->via; via && member->rule == event->rule; via = via->next)
            tolerance = fmax(tolerance, via->pass->tolerance);
    return tolerance;
}

static bool is_fast_math(const Program *program, const Event *event)
{
    vec_each (option, &program->options) {
        Val value = event->options[(*option)->def.index];
        if (str_is((*option)->def.name, "fast_math") && value.kind == VAL_BOOL && value.integer)
            return true;
    }
    return false;
}

/* Comparing the sides */

static void write_rewrite(Writer *out, const Event *event, Slice *slice)
{
    if (event->node) {
        RewritePreview rewrite = preview_rewrite(&slice->arena, slice->graph, event->matcher, event->rule);
        abbreviate_write_step(out, &rewrite);
        return;
    }
    NodeId node = slice->parts.items[slice->roots.items[0].before].value;
    writer_printf(out, "  at      %.*s\n", STR_ARG(preview_label(&slice->arena, slice->graph, node)));
}

/* An error, or a warning if `fast_math` allows the change. */
static void report(const VerifiedRun *run, const Event *event, const Search *search, bool is_allowed)
{
    Diags *diags = run->diags;
    Slice *slice = search->trial.slice;
    Graph *graph = slice->graph;
    const Def *rule = &event->rule->def;
    Writer place = writer_to_memory(graph->heap);
    preview_write_place(&place, event->rule);
    const char *of_file = "";
    if (graph->path)
        of_file = arena_printf(&slice->arena, " of %s", graph->path);
    const char *headline = arena_printf(&slice->arena, "the rule `%s` changes a result, at step %" PRIu64 "%s",
                                        rule->name.data, event->step + 1, of_file);
    if (is_allowed)
        diag_warning(diags, SPAN_OF_FILE(writer_contents(&place).data), "%s, as `fast_math` allows", headline);
    else
        diag_error(diags, SPAN_OF_FILE(writer_contents(&place).data), "%s", headline);
    writer_free(&place);
    if (diags->dropping)
        return;
    write_rewrite(&vec_last(&diags->items).text, event, slice);
    bool has_reader = counterexample_write(&vec_last(&diags->items).text, search);
    if (!rule->decl || rule->module->is_builtin || is_allowed)
        return;
    const Analysis *unsound = counterexample_write_claim(&vec_last(&diags->items).text, search, run->program);
    if (unsound)
        diag_help(diags, "correct that case of the analysis `%s`", unsound->def.name.data);
    else if (search->difference.kind == DIFFERENCE_TAIL)
        diag_help(diags, "write `rule %s(floats=approximates)`, and it will not fire here", rule->name.data);
    else if (has_reader && event->rule->floats == FLOATS_EXACT)
        diag_help(diags,
                  "if it changes only rounding, write `rule %s(floats=regroups)`, and it will not fire here; "
                  "for only the sign of a zero, `floats=flips_zeros`",
                  rule->name.data);
    else
        diag_help(diags,
                  "correct the result, or add a condition; if the change is meant, write `rule %s(approximate=true)`",
                  rule->name.data);
}

/* Once for each rule, however many runs and programs have it. */
static void advise_regrouping(VerifiedRun *run, const Rule *rule, Slice *slice)
{
    if (!run->policy.advice || rule->floats > FLOATS_FLIPS_ZEROS || !rule->def.decl || rule->def.module->is_builtin)
        return;
    Writer text = writer_to_memory(slice->graph->heap);
    preview_write_place(&text, rule);
    Str place = writer_take(&text, &slice->arena);
    vec_each (advised, &run->verifier->advised)
        if (str_equal(*advised, place))
            return;
    Arena *arena = &run->totals->arena;
    vec_push(arena->heap, &run->verifier->advised, arena_str(arena, place));
    const char *name = rule->def.name.data;
    diag_warning(run->policy.advice, SPAN_OF_FILE(place.data),
                 "the rule `%s` changes the last digits of a result, but does not say so", name);
    diag_help(run->policy.advice, "write `rule %s(floats=regroups)`, and it will not fire where they matter", name);
}

/* Unless it finds a difference, the sides were compared or the slice has an obstacle now. The caller frees the trial.
 */
static void compare_sides(VerifiedRun *run, Search *search, Slice *slice, const Event *event, Leniency leniency)
{
    uint32_t *checks = intmap_at(slice->graph->heap, &run->checks_of_rule, event->rule->def.index);
    Val target = event->options[OPTION_TARGET_OPSET];
    *search = (Search){
        .leniency = leniency,
        .flavours = tolerance_of(event) > 0 || leniency.finite_only ? FLAVOUR_NOT_FINITE : FLAVOUR_COUNT,
        .is_thorough = (*checks)++ < THOROUGH_CHECKS,
        .seed = event->step << 32,
        .precedes_raise = event->node && target.kind == VAL_INT && target.integer > graph_version(slice->graph),
    };
    search_run(search, run->program, slice);
    if (search->difference.kind)
        return;
    if (search->gap)
        slice->obstacle = search->gap;
    else if (!search->compared)
        slice->obstacle = search->obstacle;
    run->has_compared |= !slice->obstacle;
}

/* False, with an error, if a difference is found. */
static bool passes(VerifiedRun *run, Slice *slice, const Event *event, Leniency leniency)
{
    if (slice->obstacle)
        return true;
    Search search;
    compare_sides(run, &search, slice, event, leniency);
    if (search.difference.kind)
        report(run, event, &search, false);
    else if (search.changes_digits)
        advise_regrouping(run, event->rule, slice);
    trial_free(&search.trial);
    return !search.difference.kind;
}

/* Whether a rewrite that passes with `fast_math` would not without it. The first such of each rule gets a warning. */
static bool needs_fast_math(VerifiedRun *run, Slice *slice, const Event *event, double share)
{
    if (share == 0)
        demands_note(slice);
    Search search;
    compare_sides(run, &search, slice, event, (Leniency){.share = share});
    if (search.difference.kind && !(*intmap_at(slice->graph->heap, &run->is_rule_reported, event->rule->def.index))++)
        report(run, event, &search, true);
    trial_free(&search.trial);
    return search.difference.kind != DIFFERENCE_NONE;
}

static bool check_rewrite(VerifiedRun *run, Graph *graph, const Event *event)
{
    double tolerance = tolerance_of(event);
    if (isinf(tolerance)) {
        count_unchecked(run, event->rule, "the rule is approximate", 1);
        return true;
    }
    if (graph_op(graph, event->node) == OP_ARGUMENT) {
        count_unchecked(run, event->rule, "it rests on the edges that lead to a block", 1);
        return true;
    }
    uint32_t earlier = event->shape ? intmap_get(&run->right_shapes, event->shape >> 1) : 0;
    if (earlier) {
        run->totals->checked++;
        run->totals->loosely += earlier - 1;
        return true;
    }
    Leniency leniency = {tolerance + SLACK_FACTOR * matcher_read_set(event->matcher)->slack,
                         is_fast_math(run->program, event)};
    Slice slice = slice_cut(graph, run->program, event);
    slice.has_poison = run->has_poison;
    if (!slice.obstacle && leniency.share == 0 && !leniency.finite_only)
        demands_note(&slice);
    bool is_right = passes(run, &slice, event, leniency);
    bool may_change = is_right && !slice.obstacle && leniency.finite_only && !run->policy.has_premises;
    if (may_change && needs_fast_math(run, &slice, event, leniency.share)) {
        run->totals->changed++;
    } else if (slice.obstacle) {
        if (slice.remedy && !run->first_excuse.rule)
            run->remedy = arena_str(&run->totals->arena, str_of(slice.remedy)).data;
        count_unchecked(run, event->rule, slice.obstacle, 1);
    } else if (is_right) {
        run->totals->checked++;
        run->totals->loosely += tolerance > 0;
        if (event->shape)
            *intmap_at(graph->heap, &run->right_shapes, event->shape >> 1) = 1 + (tolerance > 0);
    }
    slice_free(&slice);
    return is_right;
}

/* Raising is one step, in which each node that is written differently at the new version is compared. */
static bool check_raise(VerifiedRun *run, Graph *graph, const Event *event)
{
    Val target = event->options[OPTION_TARGET_OPSET];
    if (target.kind != VAL_INT)
        return true;
    int64_t from = graph_version(graph), to = target.integer;
    if (!graph->dialect || !graph->dialect->raise || !from || to <= from || to > graph->dialect->newest_version())
        return true;
    const char *obstacle = NULL;
    bool is_right = true, is_changed = false;
    for (RegionId region = 0; region < graph->regions.count; region++) {
        for (NodeId node = graph_region(graph, region)->first; node && is_right; node = graph->infos[node].next) {
            Slice slice = slice_of_raise(graph, run->program, node, from, to);
            is_changed |= slice.roots.count > 0;
            is_right = !slice.roots.count || passes(run, &slice, event, (Leniency){0});
            if (slice.obstacle && !obstacle)
                obstacle = arena_str(&run->totals->arena, str_of(slice.obstacle)).data;
            slice_free(&slice);
        }
    }
    if (obstacle)
        count_unchecked(run, event->rule, obstacle, 1);
    else if (is_changed && is_right)
        run->totals->checked++;
    run->counted_raises += obstacle || is_changed;
    return is_right;
}

static Verdict decide(void *context, Graph *graph, const Event *event)
{
    VerifiedRun *run = context;
    Verdict verdict = run->inner ? run->inner->decide(run->inner->context, graph, event) : VERDICT_FIRE;
    if (verdict != VERDICT_FIRE)
        return verdict;
    if (event->node && !check_rewrite(run, graph, event))
        return VERDICT_STOP;
    if (rule_has(event->rule, NATIVE_RAISES) && !check_raise(run, graph, event))
        return VERDICT_STOP;
    return VERDICT_FIRE;
}

/* The run */

/* A controller is not told what a rule of the whole graph went on to do. */
static void count_whole(VerifiedRun *run, const Rule *rule, uint64_t fired)
{
    if (rule_has(rule, NATIVE_CHANGES_RESULTS))
        count_unchecked(run, rule, "it works on the whole graph", fired);
    else if (rule_has(rule, NATIVE_RAISES))
        run->totals->needless += fired - MIN(fired, run->counted_raises);
    else
        run->totals->needless += fired;
}

RunEnd verify_run(Verifier *verifier, const RunRequest *request, Graph *graph, VerifyPolicy policy, Diags *diags)
{
    const Program *program = request->settings->program;
    VerifiedRun run = {verifier, &verifier->totals, request->controller, program, policy, .diags = diags};
    verifier->totals.trusts_shapes |= request->settings->shapes.trust && graph->dialect && !policy.has_premises;
    run.has_poison = !graph->dialect && slice_can_have_poison(graph->heap, program);
    RunRequest controlled = *request;
    controlled.controller = &(Controller){decide, &run};
    RuleCounts *before = heap_new(graph->heap, RuleCounts, program->rules.count);
    memcpy(before, request->counts, program->rules.count * sizeof *before);
    RunEnd end = run_program(&controlled, graph, diags);
    for (size_t i = 0; i < program->rules.count; i++)
        if (rule_is_whole(program->rules.items[i]) && request->counts[i].fired > before[i].fired)
            count_whole(&run, program->rules.items[i], request->counts[i].fired - before[i].fired);
    heap_free(graph->heap, before);
    intmap_free(graph->heap, &run.checks_of_rule);
    intmap_free(graph->heap, &run.is_rule_reported);
    intmap_free(graph->heap, &run.right_shapes);
    if (end != RUN_DONE || !policy.must_check || run.has_compared || !run.first_excuse.rule)
        return end;
    diag_error(diags, SPAN_OF_FILE(graph->path), "no rewrite could be verified: for the rule `%s`, %s",
               run.first_excuse.rule, run.first_excuse.reason);
    if (run.remedy)
        diag_help(diags, "%s", run.remedy);
    diag_help(diags, "to check the whole result with a command of your own, use `regraft bisect --check COMMAND`");
    return RUN_FAILED;
}
