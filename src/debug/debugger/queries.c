/* The commands that only look. */
#include "base/printable.h"
#include "base/table.h"
#include "debug/debugger/session.h"
#include "debug/explain/facts.h"
#include "debug/explain/provenance.h"
#include "observe/preview.h"
#include "observe/status.h"

enum { MAX_INPUTS = 16, MAX_NEAR = 6 };

static Scribe scribe_of(Debugger *debugger)
{
    return (Scribe){debugger->graph, &debugger->scratch, debugger->out};
}

static void write_whereabouts(Debugger *debugger, NodeId node)
{
    const Graph *graph = debugger->graph;
    const Program *program = debugger_program(debugger);
    uint32_t rule = graph->infos[node].rule;
    if (graph_extra(graph, node)->node_name.length) {
        printable_line(debugger->out, "  node     %.*s", STR_ARG(graph_extra(graph, node)->node_name));
    }
    if (graph_region_of(graph, node)->owner) {
        Scribe scribe = scribe_of(debugger);
        writer_text(debugger->out, "  within   ");
        nodes_write_label(&scribe, graph_region_of(graph, node)->owner);
        writer_char(debugger->out, '\n');
    }
    if (rule && rule <= program->rules.count) {
        printable_line(debugger->out, "  made by  %s", program->rules.items[rule - 1]->def.name.data);
    }
}

void queries_show(Debugger *debugger, const Str *arguments)
{
    NodeId value = arguments_find_node(debugger, arguments[0]);
    if (!value)
        return;
    Scribe scribe = scribe_of(debugger);
    NodeId node = graph_producer(debugger->graph, value);
    nodes_write_whole_line(&scribe, value);
    writer_char(scribe.out, '\n');
    write_whereabouts(debugger, node);
    if (debugger_program(debugger)->analyses.count)
        facts_write_of(&scribe, debugger->replay.compiled, debugger->run->options, value, debugger->diags);
    uint32_t arity = graph_op(scribe.graph, node) >= OP_FIRST ? graph_arity(scribe.graph, node) : 0;
    for (uint32_t i = 0; i < MIN(arity, MAX_INPUTS); i++) {
        writer_printf(scribe.out, "  input %-3u", i);
        nodes_write_value(&scribe, val_node(graph_operand(scribe.graph, node, i)));
        writer_char(scribe.out, '\n');
    }
    if (arity > MAX_INPUTS)
        writer_printf(scribe.out, "  and %u more input%s\n", arity - MAX_INPUTS, plural_s(arity - MAX_INPUTS));
    writer_text(scribe.out, "  ");
    nodes_write_readers(&scribe, value);
    writer_char(scribe.out, '\n');
}

static bool may_fire(Debugger *debugger, Examiner *examiner, const Rule *rule)
{
    return examiner_is_running(examiner, rule) && !debug_run_is_off(debugger->run, debugger->next->pass, rule);
}

/* The rule that the running pass would fire at the value, or NULL. */
static const Rule *find_winner(Debugger *debugger, Examiner *examiner, NodeId value)
{
    const Event *next = debugger->next;
    if (!next)
        return NULL;
    if (next->node == value && (next->order == ORDER_RULE_FIRST || next->rule->native))
        return next->rule;
    for (size_t i = 0; i < next->pass->members.count; i++) {
        const Rule *rule = next->pass->members.items[i].rule;
        if (next->enabled[i] && !rule_is_whole(rule) && may_fire(debugger, examiner, rule) &&
            examine(examiner, rule, value, FINDING_UNWORDED).kind == FINDING_MATCHES)
            return rule;
    }
    return NULL;
}

/* What becomes of a rule that matches. */
static void write_standing(Debugger *debugger, Examiner *examiner, const Rule *rule, const Rule *winner)
{
    const Pass *home = examiner_home(debugger_program(debugger), rule);
    const Pass *running = debugger->next ? debugger->next->pass : NULL;
    if (rule == winner)
        writer_text(debugger->out, "matches, and wins");
    else if (winner && may_fire(debugger, examiner, rule))
        printable_printf(debugger->out, "matches, but loses to %s", winner->def.name.data);
    else if (debug_run_is_off(debugger->run, running, rule) || debug_run_is_off(debugger->run, home, rule))
        writer_text(debugger->out, "matches, but is disabled");
    else if (home)
        printable_printf(debugger->out, "matches, but is not running; it is in pass %s", home->def.name.data);
    else
        writer_text(debugger->out, "matches, but is in no pass");
}

static void write_verdict(Debugger *debugger, Examiner *examiner, const Finding *finding, const Rule *winner)
{
    printable_printf(debugger->out, "%s: ", finding->rule->def.name.data);
    if (finding->kind == FINDING_MATCHES || finding->rule == winner)
        write_standing(debugger, examiner, finding->rule, winner);
    else
        printable_write(debugger->out, finding->reason);
    writer_char(debugger->out, '\n');
}

void queries_why(Debugger *debugger, const Str *arguments)
{
    const Rule *rule = arguments_find_rule(debugger, arguments[0]);
    if (!rule)
        return;
    NodeId value = arguments_find_node(debugger, arguments[1]);
    if (!value)
        return;
    Examiner *examiner = debug_run_examiner(debugger->run, debugger->graph, debugger->next);
    Finding finding = examine(examiner, rule, value, FINDING_FAR);
    write_verdict(debugger, examiner, &finding, find_winner(debugger, examiner, value));
    examiner_end(examiner);
    finding_write_source(debugger->out, &finding);
    finding_write_instance(debugger->out, &finding);
}

typedef Vec(Finding) Findings;

static void write_near(Debugger *debugger, Findings *near)
{
    for (size_t i = 0; i < MIN(near->count, MAX_NEAR); i++) {
        Finding *nearest = NULL;
        vec_each (finding, near)
            if (finding->rule && (!nearest || finding_compare(finding, nearest) < 0))
                nearest = finding;
        assert(nearest);
        printable_printf(debugger->out, "%s%s", i ? ", " : "near misses, for `why`: ", nearest->rule->def.name.data);
        nearest->rule = NULL;
    }
    if (near->count > MAX_NEAR)
        writer_printf(debugger->out, " and %zu more", near->count - MAX_NEAR);
    if (near->count)
        writer_text(debugger->out, "\n");
}

static void write_match(Debugger *debugger, Examiner *examiner, const Finding *finding, const Rule *winner)
{
    write_verdict(debugger, examiner, finding, winner);
    if (finding->outcome >= OUTCOME_READY)
        writer_printf(debugger->out, "  %.*s", STR_ARG(finding->details));
}

void queries_matches(Debugger *debugger, const Str *arguments)
{
    NodeId value = arguments_find_node(debugger, arguments[0]);
    if (!value)
        return;
    Examiner *examiner = debug_run_examiner(debugger->run, debugger->graph, debugger->next);
    const Rule *winner = find_winner(debugger, examiner, value);
    Findings near = {0};
    bool has_match = winner;
    if (winner) {
        Finding finding = examine(examiner, winner, value, FINDING_BARRED);
        write_match(debugger, examiner, &finding, winner);
    }
    vec_each (rule, &debugger_program(debugger)->rules) {
        if (*rule == winner || rule_is_whole(*rule))
            continue;
        Finding finding = examine(examiner, *rule, value, FINDING_BARRED);
        has_match |= finding.kind >= FINDING_BARRED;
        if (finding.kind >= FINDING_BARRED)
            write_match(debugger, examiner, &finding, winner);
        else if (finding_stands_out(&finding))
            vec_push(debugger->heap, &near, finding);
    }
    examiner_end(examiner);
    if (!has_match)
        writer_text(debugger->out, "no rule matches\n");
    write_near(debugger, &near);
    vec_free(debugger->heap, &near);
}

static void note_provenance(DebugRun *run, Graph *graph, const Event *step)
{
    provenance_note_step(run->context, graph, step);
}

/* The node may be gone, so it is looked for while the run is retraced. */
void queries_origin(Debugger *debugger, const Str *arguments)
{
    Str name = arguments[0];
    if (!name.length) {
        NodeId value = arguments_find_node(debugger, name);
        if (!value)
            return;
        name = preview_label(&debugger->scratch, debugger->graph, value);
    }
    Heap *heap = heap_child(debugger->heap);
    Provenance *provenance = provenance_new(heap, name);
    DebugRun run;
    if (debug_run_retrace(debugger, &run, note_provenance, provenance, NULL)) {
        provenance_catch_up(provenance, run.result.graph);
        if (provenance_check(provenance, debugger->diags))
            provenance_write(provenance, run.result.graph, "now", false, debugger->out);
        debug_run_close(&run);
    }
    heap_close(heap);
}

typedef struct Counts {
    TextTable text_table;
    const Pass *pass;
} Counts;

static void add_row(void *context, const StatusRow *row)
{
    static const char *const HEADINGS[] = {"fired", "condition", "refused", "lost"};
    Counts *counts = context;
    uint64_t cells[] = {row->fired, row->condition, row->refused, row->lost};
    if (!row->fired && !row->condition && !row->refused && !row->lost)
        return;
    if (counts->pass != row->pass) {
        counts->pass = row->pass;
        table_row(&counts->text_table, "pass %s", row->pass->def.name.data);
        for (size_t i = 0; i < COUNT_OF(HEADINGS); i++)
            table_cell(&counts->text_table, "%s", HEADINGS[i]);
    }
    table_row(&counts->text_table, "  %s", row->rule->def.name.data);
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        table_cell(&counts->text_table, cells[i] ? "%llu" : ".", (unsigned long long)cells[i]);
}

/* The totals of the status table, without the rules that have not matched anywhere. */
static void write_counts(Debugger *debugger, const Status *status)
{
    Counts counts = {.text_table.arena.heap = debugger->heap};
    status_each_row(status, add_row, &counts);
    table_finish(&counts.text_table, debugger->out);
}

void queries_status(Debugger *debugger, const Str *arguments)
{
    (void)arguments;
    Heap *heap = heap_child(debugger->heap);
    Status *status = status_new(heap, debugger_program(debugger), NULL);
    Observer observer = status_observer(status);
    DebugRun run;
    if (debug_run_retrace(debugger, &run, NULL, NULL, &observer)) {
        write_counts(debugger, status);
        edits_write(debugger);
        breakpoints_write(debugger);
        output_position(debugger);
        debug_run_close(&run);
    }
    heap_close(heap);
}

/* The main run's graph is in the middle of a try, and must go on as it is, so another one is written. */
void queries_save(Debugger *debugger, const Str *arguments)
{
    DebugRun run;
    if (!debug_run_retrace(debugger, &run, NULL, NULL, NULL))
        return;
    if (debugger->console->save(debugger->console->context, run.result.graph, arguments[0].data)) {
        printable_line(debugger->out, "saved the graph after %llu step%s as %s", (unsigned long long)debugger->position,
                       plural_s(debugger->position), arguments[0].data);
    }
    debug_run_close(&run);
}
