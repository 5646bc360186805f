/* From a graph to the term machine, node by node, and back. */
#include "exec/term/machine.h"
#include "exec/vm/vm.h"
#include "graph/uses.h"

enum { WORDS_PER_NODE = 8 };

typedef struct Transfer {
    Machine machine;
    Graph *graph;
    Heap *heap;
    IdVec originals; /* the inputs, then the graph's nodes in order: one for each of the machine's values */
    /* For each node its symbol and, once it is normalised, its index among them. */
    uint32_t *slot_of;
    bool *rewritten; /* for each of them */
} Transfer;

/* False unless every node has one, and no rule may rewrite a foreign one. */
static bool find_symbols(Transfer *transfer)
{
    TermProgram *program = transfer->machine.program;
    graph_each_node (node, transfer->graph, MAIN_REGION) {
        OpId op = graph_op(transfer->graph, node);
        if (op == OP_CONST)
            continue;
        Symbol symbol = op < OP_FIRST ? NO_SYMBOL : term_symbol_of_node(program, node);
        if (symbol == NO_SYMBOL ||
            (symbol_info(program, symbol)->is_foreign && symbol_info(program, symbol)->has_rules))
            return false;
        transfer->slot_of[node] = symbol;
    }
    return true;
}

static void add_value(Transfer *transfer, NodeId node, Cell value)
{
    Machine *machine = &transfer->machine;
    transfer->slot_of[node] = (uint32_t)machine->values.count;
    machine->values.items[machine->values.count++] = value;
    transfer->originals.items[transfer->originals.count++] = node;
}

static Cell value_of(const Transfer *transfer, NodeId node)
{
    return transfer->machine.values.items[transfer->slot_of[node]];
}

/* Rules cannot lead from a term back to itself and stop there, so none has fired if the normal form is the node on the
 * normal forms of its operands. */
static bool is_unchanged(const Transfer *transfer, NodeId node, Cell result)
{
    const Cell *cells = transfer->machine.cells, *fields = cells + result + 1;
    if (cells[result] != transfer->slot_of[node])
        return false;
    const SymbolInfo *info = symbol_info(transfer->machine.program, cells[result]);
    for (uint32_t i = 0; i < info->arity; i++)
        if (fields[i] != value_of(transfer, graph_operands(transfer->graph, node)[i]))
            return false;
    return term_has_attributes_of(&transfer->machine, result, node);
}

static bool normalise(Transfer *transfer, NodeId node)
{
    Machine *machine = &transfer->machine;
    TermProgram *program = machine->program;
    Graph *graph = transfer->graph;
    if (machine->top > machine->limit)
        term_collect(machine, 0, 0, false);
    if (graph_op(graph, node) < OP_FIRST) {
        add_value(transfer, node, term_leaf(machine, node));
        return true;
    }
    Symbol symbol = transfer->slot_of[node];
    const SymbolInfo *info = symbol_info(program, symbol);
    IdVec *fields = &machine->fields;
    vec_reserve(transfer->heap, fields, info->fields);
    for (fields->count = 0; fields->count < info->arity; fields->count++)
        fields->items[fields->count] = value_of(transfer, graph_operands(graph, node)[fields->count]);
    if (info->fields > info->arity)
        term_add_attributes(machine, node);
    bool is_read = graph->nodes[node].refs > graph_has(graph, node, NODE_PINNED);
    if (!info->has_rules || !is_read) {
        add_value(transfer, node, term_make(machine, symbol));
        return true;
    }
    Cell result = term_execute(machine, term_entry(program, symbol, IN_GRAPH));
    if (result == NO_CELL)
        return false;
    transfer->rewritten[machine->values.count] = !is_unchanged(transfer, node, result);
    add_value(transfer, node, result);
    return true;
}

static bool normalise_all(Transfer *transfer)
{
    vec_each (input, &graph_region(transfer->graph, MAIN_REGION)->inputs)
        normalise(transfer, *input);
    graph_each_node (node, transfer->graph, MAIN_REGION)
        if (!normalise(transfer, node))
            return false;
    return true;
}

/* A new node for a cell, in the place of `original`. The reference goes to `held`. */
static NodeId add_node(Transfer *transfer, const Cell *cell, const NodeId *node_of, NodeId original, IdVec *held)
{
    Graph *graph = transfer->graph;
    NodeId node;
    if (cell[0] == SYMBOL_CONST)
        node = term_draft_constant(&transfer->machine, cell);
    else
        node = term_draft(&transfer->machine, cell[0], cell + 1, node_of, true);
    graph_attach(graph, MAIN_REGION, node, original);
    graph->infos[node].rule = SOME_RULE;
    graph->infos[node].origin = graph->infos[original].origin;
    vec_push(transfer->heap, held, node);
    return node;
}

/* Most normal forms of inner nodes were only steps on the way. */
static const uint64_t *find_needed(Transfer *transfer)
{
    const Graph *graph = transfer->graph;
    IdVec *roots = &transfer->machine.pairs;
    NodeId result = graph_region(graph, MAIN_REGION)->result;
    roots->count = 0;
    for (uint32_t i = 0; i < graph_arity(graph, result); i++)
        vec_push(transfer->heap, roots, value_of(transfer, graph_operand(graph, result, i)));
    vec_each (node, &transfer->originals)
        if (graph_has(graph, *node, NODE_PINNED))
            vec_push(transfer->heap, roots, value_of(transfer, *node));
    return term_reachable(&transfer->machine, roots);
}

static bool is_needed(const uint64_t *needed, Cell cell)
{
    return needed[cell / 64] >> cell % 64 & 1;
}

/* Cells lie in the order in which they became normal, which is the order of the nodes that the worklist leaves. */
static void write_back(Transfer *transfer)
{
    Machine *machine = &transfer->machine;
    Graph *graph = transfer->graph;
    const uint64_t *needed = find_needed(transfer);
    if (!machine->program->counts_misses) /* they go by the serials of nodes */
        graph_untrack(graph);
    vec_reserve(transfer->heap, &machine->forward, (size_t)machine->top + 1);
    NodeId *node_of = machine->forward.items;
    IdVec *held = &transfer->originals;
    vec_each (node, held)
        graph_retain(graph, *node);
    Cell next = 0;
    for (size_t slot = 0; slot < machine->values.count; slot++) {
        NodeId original = held->items[slot];
        Cell value = machine->values.items[slot];
        for (; next <= value; next += symbol_info(machine->program, machine->cells[next])->words) {
            if (!is_needed(needed, next) || machine->cells[next] == SYMBOL_ATTRIBUTE)
                continue;
            if (next == value && !transfer->rewritten[slot])
                node_of[next] = original;
            else
                node_of[next] = add_node(transfer, machine->cells + next, node_of, original, held);
        }
        if (!is_needed(needed, value))
            continue;
        if (transfer->rewritten[slot]) {
            graph_hand_over(graph, original, node_of[value]);
            graph_unpin(graph, original);
        }
        for (uint32_t i = 0; !transfer->rewritten[slot] && i < graph_arity(graph, original); i++)
            if (graph_operands(graph, original)[i] != node_of[machine->cells[value + 1 + i]])
                graph_set_operand(graph, original, i, node_of[machine->cells[value + 1 + i]]);
    }
    NodeId result = graph_region(graph, MAIN_REGION)->result;
    for (uint32_t i = 0; i < graph_arity(graph, result); i++)
        graph_set_operand(graph, result, i, node_of[value_of(transfer, graph_operand(graph, result, i))]);
    vec_each (node, held)
        graph_release(graph, *node);
}

/* Says whether any rule has fired. */
static bool fill_in_totals(const Machine *machine)
{
    bool has_fired = false;
    for (uint32_t i = 0; i < machine->program->pass->members.count; i++) {
        const uint64_t *counts = machine->counts + term_counter(i, 0);
        machine->totals->members[i] =
            (RuleTotals){counts[COUNT_FIRED], counts[COUNT_UNMET], counts[COUNT_REFUSED], counts[COUNT_LOST]};
        has_fired |= counts[COUNT_FIRED] > 0;
    }
    return has_fired;
}

typedef struct SavedMember {
    uint64_t last_step;
    uint8_t lent_in_vain;
    bool warned;
} SavedMember;

/* What a run changes in the matcher, for the rules of its pass: an abandoned run must leave no trace. */
typedef struct Saved {
    Budget budget;
    Diags *diags;
    SavedMember *members;
} Saved;

static Saved save_matcher(const TermProgram *program)
{
    Matcher *matcher = program->matcher;
    const Budget *budget = matcher->budget;
    Saved saved = {*budget, matcher->diags, heap_new(program->heap, SavedMember, program->pass->members.count)};
    for (size_t i = 0; i < program->pass->members.count; i++) {
        uint32_t rule = term_rule(program, i)->def.index;
        saved.members[i] = (SavedMember){budget->last_step[rule], budget->lent_in_vain[rule], matcher->warned[rule]};
    }
    matcher->diags = diag_new(program->heap);
    matcher->has_asked_for_readers = false;
    return saved;
}

static void restore_matcher(const TermProgram *program, Saved saved)
{
    Matcher *matcher = program->matcher;
    Budget *budget = matcher->budget;
    *budget = saved.budget;
    matcher->diags = saved.diags;
    for (size_t i = 0; i < program->pass->members.count; i++) {
        uint32_t rule = term_rule(program, i)->def.index;
        budget->last_step[rule] = saved.members[i].last_step;
        budget->lent_in_vain[rule] = saved.members[i].lent_in_vain;
        matcher->warned[rule] = saved.members[i].warned;
    }
}

static void keep_diagnostics(Matcher *matcher, Diags *diags)
{
    vec_each (diagnostic, &matcher->diags->items)
        diag_add_rendered(diags, diagnostic->severity, writer_contents(&diagnostic->text));
    matcher->diags = diags;
}

static bool run_machine(TermProgram *program, PassTotals *totals)
{
    Heap *heap = program->heap;
    Budget *budget = program->matcher->budget;
    size_t members = program->pass->members.count, nodes = program->graph->node_count;
    Transfer transfer = {{program, budget, totals, .counts = heap_new(heap, uint64_t, COUNTER_COUNT * members + 1),
                          .earlier_counts = heap_new(heap, uint64_t, members)},
                         program->graph,
                         heap,
                         .slot_of = heap_new(heap, uint32_t, nodes),
                         .rewritten = heap_new(heap, bool, nodes)};
    Machine *machine = &transfer.machine;
    if (!find_symbols(&transfer))
        return false;
    Saved before = save_matcher(program);
    vec_reserve(heap, &machine->values, nodes);
    vec_reserve(heap, &transfer.originals, nodes);
    /* The normal forms of the nodes all stay, so a collection is not worth making before they have their room. */
    uint64_t room = MIN((uint64_t)WORDS_PER_NODE * nodes, UINT32_MAX / 4);
    term_collect(machine, 0, (uint32_t)room, true);
    machine->next_major += room;
    bool is_settled = normalise_all(&transfer);
    term_drop_tasks(machine, 0);
    /* Only the worklist knows which work comes from the size of the graph, and does not count. */
    if (machine->needs_worklist || program->matcher->has_asked_for_readers || budget->work > budget->max_work) {
        term_free_twins(machine);
        restore_matcher(program, before);
        return false;
    }
    term_refuel(machine);
    budget->spent = !is_settled;
    keep_diagnostics(program->matcher, before.diags);
    if (fill_in_totals(machine) && is_settled)
        write_back(&transfer);
    term_free_twins(machine);
    return true;
}

bool term_run(Matcher *matcher, const PassRequest *request, PassTotals *totals)
{
    Graph *graph = matcher->graph;
    if (graph->dialect || graph->is_ir || graph->regions.count > 1)
        return false;
    Heap *heap = heap_child(graph->heap);
    TensorVec tensors = {0};
    TermProgram program = {heap,
                           matcher,
                           graph,
                           matcher->pass,
                           &matcher->compiled->trees[matcher->pass->def.index],
                           matcher->options,
                           request->counts_misses,
                           request->may_run_again,
                           .needs_graph = heap_new(heap, uint8_t, matcher->pass->members.count),
                           .first_symbol = heap_new(heap, Symbol, graph->ops.ops.count),
                           .literals = {.heap = heap},
                           .scratch = {.heap = graph->heap}};
    program.call = (Call){.graph = graph, .arena = &program.scratch, .tensors = &tensors, .is_terse = true};
    arena_alloc(&program.scratch, 1, 1);
    bool has_run = term_suits_pass(&program);
    if (has_run) {
        term_start_symbols(&program);
        has_run = run_machine(&program, totals);
    }
    vm_forget_normal_forms(matcher);
    vec_free(graph->heap, &tensors);
    arena_free(&program.scratch);
    heap_close(heap);
    return has_run;
}
