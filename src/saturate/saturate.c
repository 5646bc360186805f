/* A pass from its start to its end: which rules take part, and one e-graph for each region. */
#include <inttypes.h>
#include <math.h>

#include "os/clock.h"
#include "saturate/state.h"

enum { BASE_NODES = 100000, NODES_PER_LOADED = 10, OPERANDS_PER_NODE = 16, USUAL_ROUNDS = 100, MAX_NAMED = 3 };
/* New constants may cost this much for each e-node of the limit, and this many times those of the graph. */
enum { BYTES_PER_NODE = 2048, MULTIPLICATIONS_PER_NODE = 5000, CONSTANT_COPIES = 4 };

/* What all e-graphs of the pass share. */
typedef struct Campaign {
    const SaturationRequest *request;
    Arena arena;
    Vec(const Member *) members; /* that take part */
    IdVec wheres;                /* those of the pass and the steps that mean something on a class */
    bool merges_equal_nodes;     /* the pass has `cse` */
    double deadline;
    RegionId workshop;
    SaturationResult result;
} Campaign;

/* Which rules take part */

static void warn_of(Campaign *campaign, const Rule *rule, Obstacle obstacle)
{
    const SaturationRequest *request = campaign->request;
    Span span = obstacle.span.source ? obstacle.span : SPAN_OF_FILE(request->graph->path);
    diag_warning(request->diags, span, "saturation leaves out the rule `%s`: %s", rule->def.name.data, obstacle.text);
}

static void choose_members(Campaign *campaign)
{
    const SaturationRequest *request = campaign->request;
    size_t builtin = 0;
    for (size_t i = 0; i < request->pass->members.count; i++) {
        const Member *member = &request->pass->members.items[i];
        const Rule *rule = member->rule;
        if (!request->enabled[i] || !matcher_tries_nodes(request->matcher, rule))
            continue;
        if (rule_has(rule, NATIVE_MERGES)) {
            campaign->merges_equal_nodes = true;
            continue;
        }
        Obstacle obstacle = support_of_rule(&campaign->arena, request, member);
        if (!obstacle.text) {
            vec_push(campaign->arena.heap, &campaign->members, member);
            continue;
        }
        if (!request->warned[rule->def.index] &&
            (rule->native || !rule->def.module->is_builtin || ++builtin <= MAX_NAMED))
            warn_of(campaign, rule, obstacle);
        request->warned[rule->def.index] = true;
    }
    if (builtin > MAX_NAMED)
        diag_warning(request->diags, SPAN_OF_FILE(request->graph->path),
                     "saturation leaves out %zu more built-in rule%s of the pass `%s`", builtin - MAX_NAMED,
                     plural_s(builtin - MAX_NAMED), request->pass->def.name.data);
}

/* Each `where` has kept the nodes of the graph that it excludes out of the e-graph. */
static void note_where(Campaign *campaign, uint32_t where)
{
    const Program *program = campaign->request->compiled->program;
    if (!support_of_function(&campaign->arena, program, program->conditions.items[where].ir).text)
        vec_push(campaign->arena.heap, &campaign->wheres, where);
}

static bool check_cost(Campaign *campaign)
{
    const SaturationRequest *request = campaign->request;
    const Dialect *dialect = request->graph->dialect;
    const Def *function = request->cost.function;
    if ((request->cost.kind == COST_FLOPS || request->cost.kind == COST_WORK) && !(dialect && dialect->cost)) {
        diag_error(request->diags, SPAN_OF_FILE(request->graph->path),
                   "the cost `%s` needs a dialect that knows what its operators cost",
                   request->cost.kind == COST_FLOPS ? "flops" : "work");
        diag_help(request->diags, "add `use onnx`, or name a function of your own as the cost");
        return false;
    }
    Obstacle obstacle = {0};
    if (function)
        obstacle = support_of_function(&campaign->arena, request->compiled->program, function->ir);
    if (obstacle.text)
        diag_error(request->diags, obstacle.span, "`%s` cannot be a cost: %s", function->name.data, obstacle.text);
    return !obstacle.text;
}

static void activate(Saturation *saturation, const Campaign *campaign, const Member *member)
{
    const Program *program = saturation->request->compiled->program;
    const Graph *graph = saturation->graph;
    ActiveRule active = {member->rule,
                         .reads_facts = support_reads_facts(saturation->heap, program, member->rule->def.ir)};
    vec_each (where, &campaign->wheres)
        vec_push(saturation->heap, &active.wheres, *where);
    for (const Via *via = member->via; via; via = via->next)
        if (via->pass->where)
            vec_push(saturation->heap, &active.wheres, via->pass->where - 1);
    vec_each (where, &active.wheres)
        active.reads_facts |= support_reads_facts(saturation->heap, program, program->conditions.items[*where].ir);
    active.has_plain_sides = !graph->dialect && !graph->is_ir;
    active.is_plain = active.has_plain_sides && !graph->ops.has_types && !active.wheres.count &&
                      !matcher_has_back_end(saturation->matcher);
    query_compile(saturation, saturation->heap, &active);
    if (active.reads_facts)
        saturation->analyses = (uint32_t)program->analyses.count;
    vec_push(saturation->heap, &saturation->rules, active);
}

/* One e-graph */

static uint64_t limit_of(int64_t given, uint64_t usual)
{
    if (given < 0)
        return usual;
    return given ? MIN((uint64_t)given, UINT32_MAX) : UINT32_MAX;
}

/* What it would take to multiply each constant by itself, if it were a square matrix. */
static double multiplications_to_square(const Saturation *saturation)
{
    double total = 0;
    vec_each (head, &saturation->heads)
        if (head->tensor)
            total += (double)head->tensor->count * sqrt((double)head->tensor->count);
    return total;
}

/* The caller has set the stretch, the watch and which rules it wants. */
static void grow(Saturation *saturation, const Campaign *campaign, bool keeps_proofs)
{
    const SaturationRequest *request = saturation->request = campaign->request;
    saturation->graph = request->graph;
    saturation->matcher = request->matcher;
    saturation->heap = saturation->arena.heap = heap_child(request->graph->heap);
    saturation->workshop = campaign->workshop;
    saturation->serial = request->graph->serials;
    saturation->deadline = campaign->deadline;
    saturation->egraph = egraph_new(saturation->heap);
    if (keeps_proofs)
        proofs_start(saturation->egraph);
    vec_push(saturation->heap, &saturation->heads, (Head){0});
    graph_region(saturation->graph, saturation->workshop)->parent = saturation->stretch.region;
    classes_start(saturation);
    vec_each (member, &campaign->members)
        activate(saturation, campaign, *member);
    if (request->cost.function &&
        support_reads_facts(saturation->heap, request->compiled->program, request->cost.function->ir))
        saturation->analyses = (uint32_t)request->compiled->program->analyses.count;
    load_stretch(saturation);
    saturation->max_nodes = limit_of(request->max_nodes, BASE_NODES + NODES_PER_LOADED * saturation->loaded.count);
    saturation->max_operands = saturation->egraph->operand_count + OPERANDS_PER_NODE * saturation->max_nodes;
    saturation->max_constant_bytes =
        (1 + CONSTANT_COPIES) * saturation->constant_bytes + BYTES_PER_NODE * MAX(saturation->max_nodes, BASE_NODES);
    saturation->max_multiplications = CONSTANT_COPIES * multiplications_to_square(saturation) +
                                      MULTIPLICATIONS_PER_NODE * (double)MAX(saturation->max_nodes, BASE_NODES);
    saturation->max_rounds = limit_of(request->max_rounds, USUAL_ROUNDS);
    rounds_run(saturation);
}

static void release(Saturation *saturation)
{
    heads_release(saturation);
    heap_close(saturation->heap);
}

static void write_constant(Writer *out, const Tensor *tensor)
{
    Val first = tensor->count ? val_of_element(tensor, 0) : NONE;
    if (tensor->rank || !val_is_number(first))
        writer_printf(out, "a tensor of %zu element%s", tensor->count, plural_s(tensor->count));
    else if (first.kind == VAL_FLOAT)
        writer_printf(out, "%g", first.real);
    else if (first.kind == VAL_UINT)
        writer_printf(out, "%" PRIu64, (uint64_t)first.integer);
    else
        writer_int(out, first.integer);
}

static void report_clash(Saturation *saturation)
{
    const SaturationRequest *request = saturation->request;
    const Program *program = request->compiled->program;
    Proofs *proofs = saturation->egraph->proofs;
    Chain chain = proofs_explain(proofs, proofs->term_of.items[saturation->clash[0]],
                                 proofs->term_of.items[saturation->clash[1]]);
    Writer text = writer_to_memory(saturation->heap);
    write_constant(&text, head_of(saturation, saturation->clash[0])->tensor);
    writer_text(&text, " and ");
    write_constant(&text, head_of(saturation, saturation->clash[1])->tensor);
    writer_text(&text, ", by ");
    bool *is_named = heap_new(saturation->heap, bool, program->rules.count + 1);
    Vec(const Rule *) rules = {0};
    vec_each (step, &chain.steps) {
        if (is_named[step->reason])
            continue;
        is_named[step->reason] = true;
        vec_push(saturation->heap, &rules, program->rules.items[step->reason - 1]);
        writer_printf(&text, "%s`%s`", rules.count > 1 ? ", " : "", vec_last(&rules)->def.name.data);
    }
    diag_error(request->diags, SPAN_OF_FILE(saturation->graph->path),
               "the rules make two different constants equal: %s", writer_contents(&text).data);
    vec_each (rule, &rules)
        if ((*rule)->def.decl)
            diag_note(request->diags, (*rule)->def.decl->span, "`%s` takes part", (*rule)->def.name.data);
    diag_help(request->diags, "one of them does not hold for all values; correct it, or add a condition");
}

/* A run without proofs is repeated with them, and comes to the same clash. */
static void explain_clash(Saturation *saturation, const Campaign *campaign)
{
    if (saturation->egraph->proofs) {
        report_clash(saturation);
        return;
    }
    Campaign patient = *campaign;
    patient.deadline = 0;
    Saturation again = {.stretch = saturation->stretch, .is_exact_only = saturation->is_exact_only};
    grow(&again, &patient, true);
    assert(again.clash[0]);
    report_clash(&again);
    release(&again);
}

static void choose(Saturation *saturation, const Campaign *campaign)
{
    if (saturation->merges || campaign->merges_equal_nodes)
        cost_choose(saturation);
    saturation->is_used = heap_new(saturation->heap, bool, saturation->egraph->count);
    if (saturation->choice)
        vec_each (leader, &saturation->needed)
            saturation->is_used[saturation->choice[*leader]] = true;
    for (EId node = 1; !saturation->choice && node < saturation->names.count; node++)
        saturation->is_used[egraph_survivor(saturation->egraph, node)] = true;
}

static void saturate_stretch(Campaign *campaign, Stretch stretch)
{
    const SaturationRequest *request = campaign->request;
    Saturation saturation = {.watch = request->watch, .stretch = stretch};
    grow(&saturation, campaign, request->keeps_proofs);
    if (saturation.has_betrayed_floats && !saturation.clash[0]) {
        release(&saturation);
        saturation = (Saturation){.watch = request->watch, .stretch = stretch, .is_exact_only = true};
        grow(&saturation, campaign, request->keeps_proofs);
    }
    if (saturation.clash[0]) {
        explain_clash(&saturation, campaign);
        saturation.has_failed = true;
    }
    SaturationTotals totals = saturation_totals(&saturation);
    saturation_add(&campaign->result.totals, &totals);
    if (!saturation.has_failed)
        choose(&saturation, campaign);
    if (!saturation.has_failed)
        request->watch.look(request->watch.context, &saturation);
    if (saturation.choice)
        campaign->result.has_changed |= write_choice(&saturation);
    campaign->result.has_failed = saturation.has_failed;
    release(&saturation);
}

static bool goes_on(const Campaign *campaign)
{
    return !campaign->result.has_failed && campaign->request->watch.goes_on(campaign->request->watch.context);
}

static bool ends_stretch(Graph *graph, NodeId node)
{
    return graph_op(graph, node) == OP_BLOCK || graph_op(graph, node) == OP_ARGUMENT || graph_is_effect(graph, node);
}

static void saturate_region(Campaign *campaign, RegionId id)
{
    Graph *graph = campaign->request->graph;
    if (!graph->is_ir) {
        saturate_stretch(campaign, (Stretch){id, graph_region(graph, id)->first, NO_NODE});
        return;
    }
    for (NodeId first = graph_region(graph, id)->first, end; first && goes_on(campaign);
         first = end ? graph->infos[end].next : NO_NODE) {
        bool has_operators = false;
        for (end = first; end && !ends_stretch(graph, end); end = graph->infos[end].next)
            has_operators |= graph_op(graph, end) >= OP_FIRST;
        if (has_operators)
            saturate_stretch(campaign, (Stretch){id, first, end});
    }
}

/* No region is made meanwhile. One that is freed is passed by. */
static void saturate_regions(Campaign *campaign)
{
    Graph *graph = campaign->request->graph;
    campaign->workshop = graph_add_region(graph, REGION_NESTED, MAIN_REGION);
    graph_region(graph, campaign->workshop)->holds_mirrors = true;
    for (RegionId id = 0; id < campaign->workshop && goes_on(campaign); id++) {
        const Region *region = graph_region(graph, id);
        if (region->kind != REGION_FREED && !graph_region(graph, graph_outermost(graph, id))->foreign)
            saturate_region(campaign, id);
    }
    assert(!graph_region(graph, campaign->workshop)->first);
    graph_free_region(graph, campaign->workshop);
    graph->regions.count -= graph->regions.count == campaign->workshop + 1;
}

SaturationResult saturate(const SaturationRequest *request)
{
    Campaign campaign = {request, .arena.heap = heap_child(request->graph->heap)};
    if (request->max_seconds > 0)
        campaign.deadline = os_clock() + request->max_seconds;
    campaign.result.has_failed = !check_cost(&campaign);
    choose_members(&campaign);
    vec_each (where, request->wheres)
        note_where(&campaign, *where);
    if (request->pass->where)
        note_where(&campaign, request->pass->where - 1);
    saturate_regions(&campaign);
    heap_close(campaign.arena.heap);
    return campaign.result;
}
