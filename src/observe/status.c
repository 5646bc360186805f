#include "observe/status_table.h"

Status *status_new(Heap *heap, const Program *program, const RuleCounts *timed)
{
    Status *status = heap_new(heap, Status, 1);
    status->arena.heap = heap;
    status->program = program;
    status->timed = timed;
    status->has_times = timed;
    status->table_of_pass = heap_new(heap, uint32_t, program->passes.count);
    return status;
}

void status_add_times(Status *status, const RuleCounts *timed)
{
    status->timed = timed;
    status->has_times = true;
}

Row *status_row(Status *status, Table *table, const Rule *rule)
{
    uint32_t *number = intmap_at(status->arena.heap, &table->row_of_rule, rule->def.index);
    if (!*number) {
        vec_push(status->arena.heap, &table->rows, (Row){.rule = rule});
        *number = (uint32_t)table->rows.count;
    }
    return &table->rows.items[*number - 1];
}

Table *status_table(Status *status, const Pass *pass)
{
    uint32_t *number = &status->table_of_pass[pass->def.index];
    if (!*number) {
        vec_push(status->arena.heap, &status->tables, (Table){.pass = pass});
        *number = (uint32_t)status->tables.count;
        vec_each (member, &pass->members)
            status_row(status, &vec_last(&status->tables), member->rule);
    }
    return &status->tables.items[*number - 1];
}

static void add_count(Row *row, Count kind, uint64_t round, uint64_t count)
{
    Cell *cell = &row->totals.cells[status_cell(round)];
    if (cell->round < round)
        *cell = (Cell){.round = round};
    if (cell->round == round)
        cell->counts[kind] += count;
    row->totals.counts[kind] += count;
}

Reason *status_reason(Status *status, Row *row, Miss miss, const char *text)
{
    static const char OTHERS[] = "other reasons";
    Reason *found = NULL;
    bool is_full = row->reasons.count >= MAX_REASONS;
    vec_each (reason, &row->reasons)
        if (!found && reason->miss == miss && (strcmp(reason->text, text) == 0 || reason->text == OTHERS))
            found = reason;
    if (!found) {
        const char *kept = is_full ? OTHERS : arena_str(&status->arena, str_of(text)).data;
        vec_push(status->arena.heap, &row->reasons, (Reason){miss, kept, 0});
        found = &vec_last(&row->reasons);
    }
    return found;
}

static uint64_t miss_key(NodeId node, Miss miss)
{
    return (uint64_t)node * MISS_COUNT + miss;
}

static void count_miss(Status *status, Table *table, const Graph *graph, const Event *event, Miss miss)
{
    Row *row = status_row(status, table, event->rule);
    uint64_t count = event->count;
    if (event->node) {
        uint32_t *counted = intmap_at(status->arena.heap, &row->missed, miss_key(event->node, miss));
        count = *counted != graph->links[event->node].serial;
        *counted = graph->links[event->node].serial;
    }
    row->totals.misses[miss] += count;
    if (!count)
        return;
    uint32_t why = 0;
    if (event->reason) {
        Reason *reason = status_reason(status, row, miss, event->reason);
        reason->nodes += count;
        why = (uint32_t)(reason - row->reasons.items) + 1;
    }
    uint64_t key = miss_key(event->node, miss);
    if (event->node && (why || intmap_get(&row->missed_why, key)))
        *intmap_at(status->arena.heap, &row->missed_why, key) = why;
}

/* A rule that fires at a node has not missed it, whatever came of earlier tries. */
static void take_back_misses(Status *status, Row *row, const Graph *graph, NodeId node)
{
    for (Miss miss = 0; miss < MISS_COUNT; miss++) {
        uint64_t key = miss_key(node, miss);
        if (intmap_get(&row->missed, key) != graph->links[node].serial)
            continue;
        *intmap_at(status->arena.heap, &row->missed, key) = 0;
        row->totals.misses[miss]--;
        uint32_t why = intmap_get(&row->missed_why, key);
        if (why)
            row->reasons.items[why - 1].nodes--;
    }
}

/* The run's times are for each rule, whatever the pass; a pass gets what they grow by while it runs. */
static void add_times(const Status *status, Table *table, double sign)
{
    if (!status->timed)
        return;
    vec_each (row, &table->rows) {
        row->totals.match_seconds += sign * status->timed[row->rule->def.index].match_seconds;
        row->totals.replace_seconds += sign * status->timed[row->rule->def.index].replace_seconds;
    }
}

static void count_growth(Row *row, uint64_t round, const Growth *growth)
{
    add_count(row, COUNT_MATCHES, round, growth->matches);
    add_count(row, COUNT_NODES, round, growth->nodes);
    row->totals.held_back += growth->is_held_back;
}

static void count_egraph(Table *table, const Saturation *saturation)
{
    SaturationTotals totals = saturation_totals(saturation);
    saturation_add(&table->saturation, &totals);
}

static void notify(void *context, Graph *graph, const Event *event)
{
    Status *status = context;
    Table *table = status_table(status, event->pass);
    switch (event->kind) {
    case EVENT_PASS_BEGIN:
        table->runs++;
        table->order = event->order;
        for (size_t i = 0; i < event->pass->members.count; i++)
            status_row(status, table, event->pass->members.items[i].rule)->was_enabled |= event->enabled[i];
        add_times(status, table, -1);
        break;
    case EVENT_PASS_END:
        table->end = event->end;
        add_times(status, table, 1);
        break;
    case EVENT_ROUND: table->rounds++; break;
    case EVENT_FIRED:
        add_count(status_row(status, table, event->rule), COUNT_FIRED, MAX(table->rounds, 1) - event->rounds_behind,
                  event->count);
        if (event->node)
            take_back_misses(status, status_row(status, table, event->rule), graph, event->node);
        break;
    case EVENT_CONDITION: count_miss(status, table, graph, event, MISS_CONDITION); break;
    case EVENT_REFUSED: count_miss(status, table, graph, event, MISS_REFUSED); break;
    case EVENT_LOST: count_miss(status, table, graph, event, MISS_LOST); break;
    case EVENT_GROWTH:
        count_growth(status_row(status, table, event->rule), table->rounds - event->rounds_behind, event->growth);
        break;
    case EVENT_EXTRACTED: count_egraph(table, event->saturation); break;
    case EVENT_SWEEP_END:
    case EVENT_COMMITTED: break;
    }
}

Observer status_observer(Status *status)
{
    return (Observer){.notify = notify, .context = status, .detailed = true, .takes_sums = true};
}

void status_each_row(const Status *status, void (*visit)(void *context, const StatusRow *row), void *context)
{
    vec_each (table, &status->tables)
        vec_each (row, &table->rows)
            if (row->was_enabled)
                visit(context, &(StatusRow){table->pass, row->rule, row->totals.counts[COUNT_FIRED],
                                            row->totals.misses[MISS_CONDITION], row->totals.misses[MISS_REFUSED],
                                            row->totals.misses[MISS_LOST]});
}
