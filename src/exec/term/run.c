/* From a graph to the term machine, node by node, and back. */
#include "exec/term/machine.h"
#include "graph/uses.h"

typedef struct Transfer {
    Machine machine;
    Graph *graph;
    Heap *heap;
    IdVec originals;   /* the inputs, then the graph's nodes in order: one for each of the machine's values */
    uint32_t *slot_of; /* for each node, its index among them */
    bool *rewritten;   /* for each of them */
    IntMap others;     /* from an operator and a number of inputs that the rules do not have, to a symbol */
} Transfer;

static Symbol symbol_for(Transfer *transfer, NodeId node)
{
    TermProgram *program = transfer->machine.program;
    const Graph *graph = transfer->graph;
    OpId op = graph_op(graph, node);
    if (op == OP_CONST)
        return term_constant_symbol(program, graph_constant(graph, node));
    if (op < OP_FIRST)
        return SYMBOL_INPUT;
    Symbol *symbol = &program->symbol_of[op];
    if (*symbol && program->symbols.items[*symbol].arity != graph_arity(graph, node))
        symbol = intmap_at(transfer->heap, &transfer->others, (uint64_t)op << 32 | graph_arity(graph, node));
    if (!*symbol)
        *symbol = term_add_symbol(program, op, graph_arity(graph, node));
    return *symbol;
}

static bool normalise(Transfer *transfer, NodeId node)
{
    Machine *machine = &transfer->machine;
    Graph *graph = transfer->graph;
    Symbol symbol = symbol_for(transfer, node);
    SymbolInfo info = machine->program->symbols.items[symbol];
    bool is_read = graph->nodes[node].refs > graph_has(graph, node, NODE_PINNED),
         has_rules = info.entry != NO_ENTRY && is_read;
    if (!has_rules && machine->top + info.words > machine->limit)
        term_collect(machine, 0, info.words, false);
    Cell result = machine->top, *operands = has_rules ? machine->stack.items : machine->cells + result + 1;
    for (uint32_t i = 0; i < info.arity; i++)
        operands[i] = machine->values.items[transfer->slot_of[graph_operands(graph, node)[i]]];
    if (has_rules) {
        uint64_t fired = term_steps(machine, machine->fuel) - machine->condition_steps;
        if (!term_execute(machine, info.entry))
            return false;
        result = machine->stack.items[0];
        transfer->rewritten[machine->values.count] =
            term_steps(machine, machine->fuel) - machine->condition_steps != fired;
    } else {
        machine->cells[result] = symbol;
        machine->top += info.words;
        if (info.op < OP_FIRST)
            operands[0] = node;
    }
    transfer->slot_of[node] = (uint32_t)machine->values.count;
    machine->values.items[machine->values.count++] = result;
    vec_push(transfer->heap, &transfer->originals, node);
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
    const SymbolInfo *info = &transfer->machine.program->symbols.items[cell[0]];
    IdVec *operands = &transfer->machine.pairs;
    operands->count = 0;
    for (uint32_t i = 1; i <= info->arity; i++)
        vec_push(transfer->heap, operands, node_of[cell[i]]);
    NodeId node;
    if (info->op == OP_CONST)
        node = graph_draft_constant(graph, tensor_retain(graph_constant(graph, cell[1])));
    else
        node = graph_draft(graph, info->op, operands->items, info->arity);
    graph_attach(graph, MAIN_REGION, node, original);
    graph->infos[node].rule = SOME_RULE;
    graph->infos[node].origin = graph->infos[original].origin;
    vec_push(transfer->heap, held, node);
    return node;
}

static Cell value_of(const Transfer *transfer, NodeId node)
{
    return transfer->machine.values.items[transfer->slot_of[node]];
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
        for (; next <= value; next += machine->program->symbols.items[machine->cells[next]].words) {
            if (!is_needed(needed, next))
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

static void run_machine(TermProgram *program, Budget *budget, uint64_t *fired)
{
    Heap *heap = program->heap;
    size_t members = program->pass->members.count, nodes = program->graph->node_count;
    Transfer transfer = {{program, budget, .counts = heap_new(heap, uint64_t, 2 * members),
                          .earlier_counts = heap_new(heap, uint64_t, members)},
                         program->graph,
                         heap,
                         .slot_of = heap_new(heap, uint32_t, nodes),
                         .rewritten = heap_new(heap, bool, nodes)};
    Machine *machine = &transfer.machine;
    vec_reserve(heap, &machine->values, nodes);
    vec_reserve(heap, &machine->stack, (size_t)program->frame + READ_AHEAD);
    term_collect(machine, 0, 0, true);
    bool settled = normalise_all(&transfer), changed = false;
    term_refuel(machine);
    budget->spent |= !settled;
    for (size_t i = 0; i < members; i++)
        changed |= (fired[i] = machine->counts[i]) > 0;
    if (settled && changed)
        write_back(&transfer);
}

bool term_run(const Compiled *compiled, const Pass *pass, const bool *enabled, Graph *graph, Budget *budget,
              uint64_t *fired, uint64_t *lost)
{
    if (graph->dialect)
        return false;
    Heap *heap = heap_child(graph->heap);
    TermProgram program = {
        heap, compiled->program, pass, enabled, graph, lost, .symbol_of = heap_new(heap, Symbol, graph->ops.ops.count)};
    bool is_plain = term_rules_are_plain(&program) && term_graph_is_plain(graph);
    if (is_plain) {
        term_compile(&program, &compiled->trees[pass->def.index]);
        run_machine(&program, budget, fired);
    }
    vec_each (literal, &program.literals)
        graph_release(graph, *literal);
    heap_close(heap);
    return is_plain;
}
