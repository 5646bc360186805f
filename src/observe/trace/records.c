#include "observe/trace/records.h"

#include "base/json.h"
#include "observe/enodes.h"
#include "observe/preview.h"

enum { MAX_DRAWN_NODES = 80 };

static void open_record(Writer *out, const char *event)
{
    writer_text(out, "{\"event\":");
    json_write_text(out, event);
}

static void close_record(Writer *out)
{
    writer_text(out, "}\n");
}

static inline void add_key(Writer *out, const char *key)
{
    writer_text(out, ",\"");
    writer_text(out, key);
    writer_text(out, "\":");
}

static inline void add_number(Writer *out, const char *key, uint64_t number)
{
    add_key(out, key);
    writer_int(out, (int64_t)number);
}

static inline void add_string(Writer *out, const char *key, Str text)
{
    add_key(out, key);
    json_write_string(out, text);
}

static inline void add_if_any(Writer *out, const char *key, Str text)
{
    if (text.length)
        add_string(out, key, text);
}

static void add_rule(Writer *out, const Rule *rule)
{
    add_string(out, "rule", rule->def.name);
    add_number(out, "rule_id", rule->def.index);
}

/* A preview is small, which bounds the recursion. */
static void add_terms(Writer *out, const char *key, const Preview *preview)
{
    add_key(out, key);
    writer_char(out, '[');
    for (; preview; preview = preview->next) {
        writer_text(out, preview->is_operator ? "{\"op\":" : "{\"leaf\":");
        json_write_string(out, preview->head);
        if (!str_equal(preview->label, preview->head) || preview->is_operator)
            add_if_any(out, "value", preview->label);
        add_if_any(out, "attributes", preview->attrs);
        if (preview->output)
            add_number(out, "output", preview->output);
        if (preview->is_new)
            writer_text(out, ",\"new\":true");
        if (preview->is_context)
            writer_text(out, ",\"context\":true");
        if (preview->is_operator)
            add_terms(out, "inputs", preview->operands);
        writer_text(out, preview->next ? "}," : "}");
    }
    writer_char(out, ']');
}

static void add_bindings(Writer *out, const RewritePreview *rewrite)
{
    add_key(out, "bindings");
    writer_char(out, '[');
    for (uint32_t i = 0; i < rewrite->binding_count; i++) {
        writer_text(out, i ? ",[" : "[");
        json_write_string(out, rewrite->bindings[i].name);
        writer_char(out, ',');
        json_write_string(out, rewrite->bindings[i].value);
        writer_char(out, ']');
    }
    writer_char(out, ']');
}

static void add_losers(Writer *out, const Losers *losers)
{
    if (!losers->count)
        return;
    add_key(out, "losers");
    vec_each (loser, losers) {
        writer_text(out, loser == losers->items ? "[{\"rule\":" : ",{\"rule\":");
        json_write_string(out, (*loser)->def.name);
        add_number(out, "rule_id", (*loser)->def.index);
        writer_char(out, '}');
    }
    writer_char(out, ']');
}

void record_start(Writer *out, const Graph *graph, const char *input)
{
    open_record(out, "start");
    add_string(out, "format", str_of("regraft-trace"));
    add_number(out, "version", TRACE_VERSION);
    add_string(out, "release", str_of(REGRAFT_VERSION));
    add_string(out, "input", str_of(input));
    add_number(out, "nodes", graph->operator_count);
    close_record(out);
}

void record_rule(Writer *out, const Rule *rule)
{
    open_record(out, "rule");
    add_rule(out, rule);
    Span span = preview_rule_span(rule);
    if (span.source) {
        uint32_t line, column;
        span_position(span, &line, &column);
        add_string(out, "file", str_of(span.source->path));
        add_number(out, "line", line);
        add_number(out, "column", column);
        add_string(out, "source", span_text(span));
    }
    close_record(out);
}

void record_pass(Writer *out, const Event *begin)
{
    open_record(out, "pass");
    add_string(out, "pass", begin->pass->def.name);
    add_string(out, "order", str_of(program_order_name(begin->order)));
    close_record(out);
}

void record_rewrite(Writer *out, Graph *graph, const Event *fired, uint64_t round, const Losers *losers)
{
    Arena arena = {.heap = graph->heap};
    RewritePreview rewrite = preview_rewrite(&arena, graph, fired->matcher, fired->rule);
    open_record(out, "rewrite");
    add_number(out, "step", fired->step + 1);
    add_string(out, "pass", fired->pass->def.name);
    add_number(out, "round", round);
    add_rule(out, fired->rule);
    add_number(out, "count", fired->count);
    if (fired->node) {
        add_string(out, "value", preview_label(&arena, graph, fired->node));
        add_if_any(out, "node_name", graph_extra(graph, graph_producer(graph, fired->node))->node_name);
        add_if_any(out, "block", preview_block(&arena, graph, fired->node));
    }
    add_losers(out, losers);
    add_bindings(out, &rewrite);
    add_terms(out, "before", rewrite.before);
    add_terms(out, "after", rewrite.after);
    close_record(out);
    arena_free(&arena);
}

void record_growth(Writer *out, const Event *event, uint64_t round)
{
    open_record(out, "growth");
    add_string(out, "pass", event->pass->def.name);
    add_number(out, "round", round);
    add_rule(out, event->rule);
    add_number(out, "matches", event->growth->matches);
    add_number(out, "nodes", event->growth->nodes);
    add_number(out, "merges", event->growth->merges);
    if (event->growth->is_held_back)
        writer_text(out, ",\"held_back\":true");
    close_record(out);
}

static bool is_drawn(const Saturation *saturation, EId node)
{
    const EGraph *egraph = saturation_egraph(saturation);
    return !egraph->states[node].is_dead && saturation_head(saturation, egraph->nodes[node].head)->op != OP_ABSENT;
}

/* The output of a fixed node is drawn as that node. `places` has that of each class in the list, counted from 1. */
static void add_enode(Writer *out, Graph *graph, const Saturation *saturation, EId node, const IntMap *places)
{
    const EGraph *egraph = saturation_egraph(saturation);
    Writer head = writer_to_memory(graph->heap);
    enodes_write_head(&head, graph, saturation, egraph->nodes[node].head);
    writer_text(out, "{\"head\":");
    json_write_string(out, writer_contents(&head));
    writer_free(&head);
    if (saturation_uses(saturation, node))
        writer_text(out, ",\"chosen\":true");
    if (saturation_head(saturation, egraph->nodes[node].head)->op == OP_OUTPUT)
        node = egraph_args(egraph, node)[0];
    writer_text(out, ",\"inputs\":[");
    const EHead *shape = &egraph->heads.items[egraph->nodes[node].head];
    for (uint32_t i = shape->follows; i < shape->arity; i++) {
        uint32_t place = intmap_get(places, egraph_args(egraph, node)[i]);
        writer_text(out, i > shape->follows ? "," : "");
        if (place)
            writer_int(out, place - 1);
        else
            writer_text(out, "null");
    }
    writer_text(out, "]}");
}

static void add_classes(Writer *out, Graph *graph, const Saturation *saturation)
{
    const EGraph *egraph = saturation_egraph(saturation);
    IntMap places = {0};
    IdVec nodes = {0};
    for (EId node = 1; node < egraph->count; node++) {
        if (!is_drawn(saturation, node))
            continue;
        vec_push(graph->heap, &nodes, node);
        uint32_t *place = intmap_at(graph->heap, &places, egraph_find(egraph, node));
        if (!*place)
            *place = (uint32_t)places.count;
    }
    writer_text(out, ",\"classes\":[");
    for (uint32_t place = 1; place <= places.count; place++) {
        const char *separator = place > 1 ? ",[" : "[";
        vec_each (node, &nodes) {
            if (intmap_get(&places, egraph_find(egraph, *node)) != place)
                continue;
            writer_text(out, separator);
            add_enode(out, graph, saturation, *node, &places);
            separator = ",";
        }
        writer_char(out, ']');
    }
    writer_char(out, ']');
    vec_free(graph->heap, &nodes);
    intmap_free(graph->heap, &places);
}

void record_egraph(Writer *out, Graph *graph, const Event *extracted)
{
    SaturationTotals totals = saturation_totals(extracted->saturation);
    open_record(out, "e_graph");
    add_string(out, "pass", extracted->pass->def.name);
    Writer result = writer_to_memory(graph->heap);
    saturation_write_end(&totals, &result);
    add_string(out, "result", writer_contents(&result));
    writer_free(&result);
    add_number(out, "e_nodes", totals.e_nodes);
    add_number(out, "e_classes", totals.e_classes);
    if (totals.e_nodes <= MAX_DRAWN_NODES)
        add_classes(out, graph, extracted->saturation);
    close_record(out);
}

void record_pass_end(Writer *out, const Graph *graph, const Event *end, uint64_t rounds)
{
    static const char *const ENDS[] = {
        [PASS_SETTLED] = "fixed point", [PASS_RAN_ONCE] = "once",   [PASS_UNSETTLED] = "no fixed point",
        [PASS_FAILED] = "failed",       [PASS_STOPPED] = "stopped", [PASS_AT_LIMIT] = "limit",
    };
    open_record(out, "pass_end");
    add_string(out, "pass", end->pass->def.name);
    add_string(out, "result", str_of(ENDS[end->end]));
    add_number(out, "rounds", rounds);
    add_number(out, "nodes", graph->operator_count);
    close_record(out);
}

void record_status(Writer *out, const StatusRow *row)
{
    open_record(out, "status");
    add_string(out, "pass", row->pass->def.name);
    add_rule(out, row->rule);
    add_number(out, "fired", row->fired);
    add_number(out, "condition", row->condition);
    add_number(out, "refused", row->refused);
    add_number(out, "lost", row->lost);
    close_record(out);
}

void record_end(Writer *out, const Graph *graph, RunEnd end, uint64_t steps)
{
    open_record(out, "end");
    static const char *const RESULTS[] = {[RUN_DONE] = "done",
                                          [RUN_UNSETTLED] = "no fixed point",
                                          [RUN_FAILED] = "failed",
                                          [RUN_STOPPED] = "failed",
                                          [RUN_MISUSED] = "failed"};
    add_string(out, "result", str_of(RESULTS[end]));
    add_number(out, "steps", steps);
    add_number(out, "nodes", graph->operator_count);
    close_record(out);
}
