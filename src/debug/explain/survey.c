#include "debug/explain/survey.h"

enum { MAX_AROUND = 256 };

static Examiner *open_examiner(Survey *survey, Graph *graph, const Event *moment)
{
    if (!survey->examiner)
        survey->examiner = examiner_new(survey->annotated, graph, moment ? moment->options : survey->settings->options);
    examiner_begin(survey->examiner, moment);
    return survey->examiner;
}

static uint64_t key_of(const Inquiry *inquiry, uint32_t serial)
{
    return (uint64_t)inquiry->rule->def.index << 32 | serial;
}

static Entry *find_entry(Survey *survey, const Inquiry *inquiry, uint32_t serial)
{
    uint32_t place = intmap_get(&survey->entry_index, key_of(inquiry, serial));
    assert(!place || survey->entries.items);
    return place ? &survey->entries.items[place - 1] : NULL;
}

/* That a match was spoilt says more than how the rule fails from then on. */
static void record(Survey *survey, const Inquiry *inquiry, uint32_t serial, Finding finding)
{
    Entry *entry = find_entry(survey, inquiry, serial);
    if (entry && (entry->is_void || entry->finding.kind != FINDING_SPOILT || finding.kind >= FINDING_SPOILT)) {
        *entry = (Entry){finding, false};
    } else if (!entry && (finding.kind != FINDING_FAR || (survey->provenance && survey->question.rule.length))) {
        vec_push(survey->heap, &survey->entries, (Entry){finding, false});
        *intmap_at(survey->heap, &survey->entry_index, key_of(inquiry, serial)) = (uint32_t)survey->entries.count;
    }
}

static FindingKind min_worded(const Survey *survey)
{
    return survey->provenance && survey->question.rule.length ? FINDING_FAR : FINDING_MISS;
}

static void settle_threats(Survey *survey, Graph *graph, uint64_t steps)
{
    vec_each (threat, &survey->threats)
        if (!handle_is_alive(graph, threat->handle) ||
            examine(survey->examiner, threat->inquiry->rule, threat->handle.node, FINDING_UNWORDED).kind <
                FINDING_BARRED)
            record(survey, threat->inquiry, threat->handle.serial, threat->finding);
    survey->threats.count = 0;
    if (survey->whole && steps > survey->whole_step && !survey->whole->fired++)
        survey->whole->first_step = steps;
    survey->whole = NULL;
}

static const char *word_threat(Survey *survey, const Inquiry *inquiry, const Event *step, bool is_source)
{
    const char *rival = step->rule->def.name.data, *pass = step->pass->def.name.data;
    const char *what = is_source ? "it" : "a part of the match";
    Arena *arena = &survey->arena;
    bool is_running = examiner_is_running(survey->examiner, inquiry->rule);
    if (is_running && is_source)
        return arena_printf(arena, "it matched, but `%s` took the node first", rival);
    if (is_running)
        return arena_printf(arena, "it matched, but `%s` rewrote %s first", rival, what);
    if (inquiry->last_pass)
        return arena_printf(arena, "it matched only after its pass `%s` had ended, until `%s` in `%s` rewrote %s",
                            inquiry->last_pass->def.name.data, rival, pass, what);
    return arena_printf(arena, "it matched, but the earlier pass `%s` had already rewritten %s, by `%s`", pass, what,
                        rival);
}

static void add_threat(Survey *survey, Inquiry *inquiry, Graph *graph, const Event *step, NodeId value, bool is_source,
                       Finding finding)
{
    Writer details = writer_to_memory(survey->heap);
    writer_printf(&details, "its rewrite: %.*sstep %llu: ", STR_ARG(finding.details),
                  (unsigned long long)step->step + 1);
    nodes_write_rewrite(&(Scribe){graph, &survey->arena, &details}, step->matcher, step->rule);
    writer_char(&details, '\n');
    finding.kind = FINDING_SPOILT;
    finding.details = writer_take(&details, &survey->arena);
    finding.reason = str_of(word_threat(survey, inquiry, step, is_source));
    vec_push(survey->heap, &survey->threats, (Threat){inquiry, handle_of(graph, value), finding});
}

static void add_around(Survey *survey, Graph *graph, NodeId value)
{
    vec_each (known, &survey->around)
        if (*known == value)
            return;
    if (survey->around.count < MAX_AROUND && graph->links[value].serial &&
        graph_op(graph, graph_producer(graph, value)) >= OP_FIRST)
        vec_push(survey->heap, &survey->around, value);
}

/* Adds the readers, as far up as a pattern reaches, of what the step works on and of what it gives more readers. */
static void climb(Survey *survey, Graph *graph, const Event *step)
{
    size_t next = 0;
    uint32_t count;
    const Replacement *replacements = matcher_replacements(step->matcher, &count);
    for (uint32_t i = 0; i < count && survey->around.count < MAX_AROUND; i++)
        add_around(survey, graph, replacements[i].result);
    for (uint32_t level = 0; level <= survey->depth; level++) {
        for (size_t end = survey->around.count; next < end && survey->around.count < MAX_AROUND; next++) {
            NodeId value = survey->around.items[next];
            if (graph_constant(graph, value) && next >= count)
                continue;
            graph_each_use (use, graph, value)
                if (survey->around.count < MAX_AROUND)
                    add_around(survey, graph, graph_user(graph, use));
        }
    }
}

static void note_firing(Survey *survey, Inquiry *inquiry, Graph *graph, const Event *step, size_t place, size_t roots)
{
    Entry *entry = find_entry(survey, inquiry, graph->links[survey->around.items[place]].serial);
    if (entry)
        entry->is_void = true;
    if (survey->provenance && place < roots && !inquiry->fired++)
        inquiry->first_step = step->step + 1;
}

/* The nodes that the step works on may never be seen again, so how the rule fails there is recorded now. */
static void look_around(Survey *survey, Inquiry *inquiry, Graph *graph, const Event *step, size_t roots, size_t sources)
{
    NodeId target = survey->provenance ? provenance_catch_up(survey->provenance, graph) : NO_NODE;
    for (size_t i = 0; i < survey->around.count; i++) {
        NodeId value = survey->around.items[i];
        uint32_t serial = graph->links[value].serial;
        if (survey->provenance && value != target)
            continue;
        if (i < sources && step->rule == inquiry->rule) {
            note_firing(survey, inquiry, graph, step, i, roots);
            continue;
        }
        if (rule_has(inquiry->rule, NATIVE_MERGES))
            continue; /* it would look at the whole graph */
        bool is_news = i < sources && (examiner_is_running(survey->examiner, inquiry->rule) ||
                                       (!inquiry->last_pass && !graph->infos[graph_producer(graph, value)].rule));
        Finding finding =
            examine(survey->examiner, inquiry->rule, value, is_news ? min_worded(survey) : FINDING_MATCHES);
        if (finding.kind == FINDING_MATCHES)
            add_threat(survey, inquiry, graph, step, value, i < sources, finding);
        else if (is_news)
            record(survey, inquiry, serial, finding);
    }
}

/* A merge changes nothing in the graph, so it spoils no match. */
static void note_merge(Survey *survey, Graph *graph, const Event *step)
{
    vec_each (inquiry, &survey->inquiries)
        if (inquiry->rule == step->rule && !survey->provenance && !inquiry->fired++)
            inquiry->first_step = step->step + 1;
    if (survey->provenance)
        provenance_note_step(survey->provenance, graph, step);
}

static Verdict watch_step(void *context, Graph *graph, const Event *step)
{
    Survey *survey = context;
    if (step->order == ORDER_SATURATE && step->node) {
        note_merge(survey, graph, step);
        return VERDICT_FIRE;
    }
    Examiner *examiner = open_examiner(survey, graph, step);
    settle_threats(survey, graph, step->step);
    size_t roots = nodes_of_step(graph, step, &survey->around), sources = survey->around.count;
    if (step->node)
        climb(survey, graph, step);
    vec_each (inquiry, &survey->inquiries) {
        if (inquiry->rule == step->rule && !step->node) {
            survey->whole = inquiry;
            survey->whole_step = step->step;
        } else if (inquiry->rule == step->rule && !survey->provenance && !inquiry->fired++) {
            inquiry->first_step = step->step + 1;
        }
        if (!rule_is_whole(inquiry->rule))
            look_around(survey, inquiry, graph, step, roots, sources);
    }
    examiner_end(examiner);
    if (survey->provenance)
        provenance_note_step(survey->provenance, graph, step);
    return VERDICT_FIRE;
}

/* The values that are asked about and in the graph. The caller frees them. */
static IdVec targets_of(Survey *survey, Graph *graph)
{
    if (!survey->provenance)
        return nodes_all(graph);
    IdVec values = {0};
    NodeId target = provenance_catch_up(survey->provenance, graph);
    if (target)
        vec_push(graph->heap, &values, target);
    return values;
}

/* `excuse` says why a match has not fired. After the run, a miss adds nothing to what the rule's own pass has seen. */
static void sweep(Survey *survey, Inquiry *inquiry, Graph *graph, const char *excuse, bool is_over)
{
    IdVec values = targets_of(survey, graph);
    vec_each (value, &values) {
        uint32_t serial = graph->links[*value].serial;
        const Entry *known = find_entry(survey, inquiry, serial);
        if (!survey->provenance && graph_op(graph, *value) == OP_INPUT)
            continue;
        Finding finding = examine(survey->examiner, inquiry->rule, *value, min_worded(survey));
        if (finding.kind == FINDING_MATCHES)
            finding.reason = str_of(finding.outcome == OUTCOME_ERROR ? "it matches, and raises an error" : excuse);
        bool is_stale = is_over && inquiry->last_pass && known && !known->is_void;
        if (!is_stale || (finding.kind == FINDING_MATCHES && known->finding.kind < FINDING_BARRED))
            record(survey, inquiry, serial, finding);
    }
    vec_free(graph->heap, &values);
}

static void watch_pass(void *context, Graph *graph, const Event *event)
{
    Survey *survey = context;
    if (event->kind != EVENT_PASS_END)
        return;
    Examiner *examiner = open_examiner(survey, graph, event);
    settle_threats(survey, graph, event->step);
    const char *excuse = event->end == PASS_RAN_ONCE ? "it matches, but its pass makes only one sweep"
                                                     : "it matches, but the run ended before the rule was tried there";
    if (event->order == ORDER_SATURATE)
        excuse = "it matches, but saturation has found no cheaper graph by it";
    vec_each (inquiry, &survey->inquiries) {
        if (!examiner_is_running(examiner, inquiry->rule))
            continue;
        inquiry->last_pass = event->pass;
        bool is_left_out =
            event->order == ORDER_SATURATE && event->is_left_out && event->is_left_out[inquiry->rule->def.index];
        if (!rule_is_whole(inquiry->rule))
            sweep(survey, inquiry, graph, is_left_out ? "it matches, but saturation leaves the rule out" : excuse,
                  false);
    }
    examiner_end(examiner);
}

static void report_unknown(const Program *program, const Suggestion *suggestion, Diags *diags)
{
    bool is_pass = false;
    vec_each (pass, &program->passes)
        is_pass |= str_equal((*pass)->def.name, suggestion->wrong);
    if (is_pass)
        diag_error(diags, (Span){0}, "`%.*s` is a pass, not a rule", STR_ARG(suggestion->wrong));
    else
        diag_error(diags, (Span){0}, "there is no rule `%.*s`", STR_ARG(suggestion->wrong));
    if (is_pass || !diag_suggest(diags, suggestion))
        program_help_with_names(program, diags);
}

Survey *survey_new(Heap *heap, const Compiled *compiled, const Settings *settings, Question question, Diags *diags)
{
    Survey *survey = heap_new(heap, Survey, 1);
    *survey = (Survey){heap, {.heap = heap}, question, .settings = settings};
    survey->observer = (Observer){watch_pass, .context = survey};
    survey->controller = (Controller){watch_step, .context = survey};
    Suggestion suggestion = {.wrong = question.rule};
    vec_each (rule, &compiled->program->rules) {
        suggestion_offer(&suggestion, (*rule)->def.name);
        if (question.rule.length && !str_equal((*rule)->def.name, question.rule))
            continue;
        if (question.rules && !question.rules[(*rule)->def.index])
            continue;
        vec_push(heap, &survey->inquiries, (Inquiry){.rule = *rule});
        survey->depth = MAX(survey->depth, compiled->rules[(*rule)->def.index].depth);
    }
    if (!survey->inquiries.count) {
        report_unknown(compiled->program, &suggestion, diags);
        return NULL;
    }
    survey->annotated = compile_annotated(heap, compiled);
    if (question.node.length)
        survey->provenance = provenance_new(heap, question.node);
    return survey;
}

static const char *why_left_at_end(const Inquiry *inquiry, bool is_done)
{
    if (!is_done)
        return "it matches, but the run ended before the rule was tried there";
    if (inquiry->last_pass)
        return "it matches at the end, but no pass runs it that late";
    return "it matches, but no pass has run it";
}

bool survey_finish(Survey *survey, Graph *graph, bool is_done, Diags *diags)
{
    Examiner *examiner = open_examiner(survey, graph, NULL);
    vec_each (inquiry, &survey->inquiries) {

        if (!rule_is_whole(inquiry->rule))
            sweep(survey, inquiry, graph, why_left_at_end(inquiry, is_done), true);
    }
    examiner_end(examiner);
    return !survey->provenance || provenance_check(survey->provenance, diags);
}
