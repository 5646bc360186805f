/* Rules that the general machine tries for the term machine. It looks at twins of the cells, and what it builds, as a
 * result or for a `normal()`, is normalised here again, part by part. */
#include "exec/term/machine.h"
#include "exec/vm/vm.h"
#include "graph/postorder.h"

/* Each number of inputs has code of its own, so nodes that grow without end are left to the worklist. */
enum { MAX_BUILT_INPUTS = 256 };

static Task *newest_task(const Machine *machine)
{
    return &vec_last(&machine->tasks);
}

static Request abandon(Machine *machine)
{
    machine->needs_worklist = true;
    return (Request){.action = ACTION_STOP};
}

static void drop_parts(Machine *machine, size_t kept)
{
    while (machine->parts.count > kept) {
        NodeId draft = vec_pop(&machine->parts).draft;
        machine->part_of.items[draft] = 0;
        graph_release(machine->program->graph, draft);
    }
}

void term_drop_tasks(Machine *machine, size_t kept)
{
    while (machine->tasks.count > kept) {
        Task task = vec_pop(&machine->tasks);
        if (task.is_trying)
            matcher_end(machine->program->matcher);
        drop_parts(machine, task.base);
        graph_release(machine->program->graph, task.root);
    }
}

static Request finish_task(Machine *machine, Request request)
{
    term_drop_tasks(machine, machine->tasks.count - 1);
    return request;
}

/* Terms */

static void add_part(Machine *machine, NodeId draft, Cell cell)
{
    Heap *heap = machine->program->heap;
    vec_push(heap, &machine->parts, (Part){graph_retain(machine->program->graph, draft), cell});
    *table_at(heap, &machine->part_of, draft) = (uint32_t)machine->parts.count;
}

/* Lists the drafts of a term, operands first. The last part is the term. The twins in it are listed too, by their
 * cells, which nothing else may hold. */
static void start_term(Machine *machine, NodeId term)
{
    Graph *graph = machine->program->graph;
    Task *task = newest_task(machine);
    task->first = task->next = machine->parts.count;
    size_t base = graph->walk.count;
    bool is_done = false;
    vec_push(graph->heap, &graph->walk, term);
    for (NodeId node; (node = postorder_next(graph, base, &is_done));) {
        if (is_done) {
            graph->nodes[node].flags &= (uint8_t)~NODE_MARKED;
            add_part(machine, node, NO_CELL);
        } else if (term_cell_of_twin(machine, node) != NO_CELL) {
            add_part(machine, NO_NODE, term_cell_of_twin(machine, node));
        } else if (!*table_at(machine->program->heap, &machine->part_of, node)) {
            postorder_open(graph, node);
            postorder_push_operands(graph, node);
        }
    }
}

/* Puts the fields of a draft in the machine's. NO_SYMBOL if it is no term, or is the one that is being replaced. */
static Symbol gather_fields(Machine *machine, NodeId draft)
{
    TermProgram *program = machine->program;
    Graph *graph = program->graph;
    if (graph_op(graph, draft) < OP_FIRST || draft == newest_task(machine)->root ||
        graph_arity(graph, draft) > MAX_BUILT_INPUTS)
        return NO_SYMBOL;
    Symbol symbol = term_symbol_of_node(program, draft);
    if (symbol == NO_SYMBOL || symbol_info(program, symbol)->is_foreign)
        return NO_SYMBOL;
    machine->fields.count = 0;
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++) {
        NodeId operand = graph_operand(graph, draft, i);
        Cell cell = term_cell_of_twin(machine, operand);
        if (cell == NO_CELL)
            cell = machine->parts.items[machine->part_of.items[operand] - 1].cell;
        vec_push(program->heap, &machine->fields, cell);
    }
    term_add_attributes(machine, draft);
    return symbol;
}

/* Works on the task's term until a part needs a call. ACTION_GO_ON once all are normal. */
static Request normalise_parts(Machine *machine)
{
    TermProgram *program = machine->program;
    Task *task = newest_task(machine);
    for (; task->next < machine->parts.count; task->next++) {
        Part *part = &machine->parts.items[task->next];
        if (!part->draft)
            continue;
        machine->budget->work += plan_work_of_node(program->graph, part->draft);
        if (graph_op(program->graph, part->draft) == OP_CONST) {
            part->cell = term_leaf(machine, part->draft);
            continue;
        }
        Symbol symbol = gather_fields(machine, part->draft);
        if (symbol == NO_SYMBOL)
            return abandon(machine);
        /* A `where` or a meaning may have normalised it already. */
        if (!symbol_info(program, symbol)->has_rules || graph_has(program->graph, part->draft, NODE_NORMAL)) {
            part->cell = term_make(machine, symbol);
            continue;
        }
        uint32_t entry = term_entry(program, symbol, task->is_trying ? IN_CONDITION : (Mode)task->errand);
        if (!task->is_trying && task->next + 1 == machine->parts.count)
            return finish_task(machine, (Request){ACTION_TAIL_CALL, entry});
        return (Request){ACTION_CALL, entry};
    }
    return (Request){.action = ACTION_GO_ON};
}

/* Tries */

static bool passes(const Machine *machine, const Prefilter *prefilter, Symbol symbol, const Cell *fields)
{
    uint32_t arity = symbol_info(machine->program, symbol)->arity;
    for (; prefilter; prefilter = prefilter->alternative) {
        bool is_met = prefilter_has(prefilter, symbol_op(symbol));
        for (const Prefilter *need = prefilter->needs; need && is_met && arity <= PREFILTER_MAX_OPERANDS;
             need = need->next_need) {
            is_met = false;
            for (uint32_t i = 0; i < arity && !is_met; i++)
                is_met = passes(machine, need, machine->cells[fields[i]], machine->cells + fields[i] + 1);
        }
        if (is_met)
            return true;
    }
    return false;
}

bool term_passes_prefilter(const Machine *machine, uint32_t member, Symbol symbol, const Cell *fields)
{
    const Prefilter *prefilter =
        machine->program->matcher->compiled->prefilters[term_rule(machine->program, member)->def.index];
    return !prefilter || passes(machine, prefilter, symbol, fields);
}

/* Takes the next member that is to be tried, and opens its attempt. */
static bool open_next(Machine *machine, uint32_t last_member)
{
    TermProgram *program = machine->program;
    Matcher *matcher = program->matcher;
    Task *task = newest_task(machine);
    while (!machine->needs_worklist && task->untried.count && *task->untried.members <= last_member) {
        task->member = *task->untried.members++;
        task->untried.count--;
        const Rule *rule = term_rule(program, task->member);
        if (!term_may_try(program, task->member, graph_op(program->graph, task->root)))
            continue;
        /* A rule with several roots needs the graph, but is not tried inside `normal()`. */
        if (term_needs_graph(program, task->member)) {
            bool is_skipped =
                task->errand == FIRE_IN_CONDITION && matcher->compiled->rules[rule->def.index].reads & READS_ROOTS;
            machine->needs_worklist |=
                !is_skipped && compiled_may_fire(matcher->compiled, rule, program->graph, task->root);
            continue;
        }
        if (!vm_open_on_draft(matcher, task->member, task->root, FOR_TERM))
            continue;
        vm_attempt(matcher)->in_sweep = rule->native && task->errand == FIRE_IN_GRAPH;
        return true;
    }
    return false;
}

/* Tries the remaining rules, only to count those that would have fired. */
static void count_losers(Machine *machine, uint32_t last_member)
{
    Matcher *matcher = machine->program->matcher;
    const Task *task = newest_task(machine);
    while (open_next(machine, last_member)) {
        const Rule *rule = vm_attempt(matcher)->rule;
        Budget budget = budget_lend(machine->budget);
        uint32_t refs = matcher->graph->nodes[task->root].refs;
        if (!rule->native && budget_may_lend(machine->budget, rule))
            vm_finish(matcher);
        if (vm_attempt(matcher)->outcome >= OUTCOME_READY) {
            machine->counts[term_counter(task->member, COUNT_LOST)]++;
            /* Only the worklist refuses a result that reads its root. */
            machine->needs_worklist |= matcher->graph->nodes[task->root].refs > refs;
        }
        matcher_end(matcher);
        budget_take_back(machine->budget, budget, rule);
    }
}

static void count_miss(Machine *machine, uint32_t member, const Attempt *attempt)
{
    Counter counter = attempt->outcome == OUTCOME_REFUSED ? COUNT_REFUSED : COUNT_UNMET;
    machine->has_missed = true;
    if (attempt->reason)
        totals_add_reason(machine->totals, member, attempt->outcome, attempt->reason);
    else
        machine->counts[term_counter(member, counter)]++;
}

/* Ends the task's attempt, which is done. If the rule fires, its result becomes the task's term. */
static void conclude_try(Machine *machine)
{
    TermProgram *program = machine->program;
    Task *task = newest_task(machine);
    const Attempt *attempt = vm_attempt(program->matcher);
    bool is_counted = program->counts_misses && task->errand == FIRE_IN_GRAPH;
    NodeId result = NO_NODE;
    /* The worklist says where an error is, and gives up on a rule that takes too long. */
    machine->needs_worklist |= attempt->outcome == OUTCOME_ERROR || program->matcher->call.work > attempt->last_work;
    machine->needs_worklist |= program->matcher->has_asked_for_readers;
    if (attempt->outcome == OUTCOME_READY)
        result = graph_retain(program->graph, attempt->plan.replacements[0].result);
    else if (is_counted && (attempt->outcome == OUTCOME_CONDITION || attempt->outcome == OUTCOME_REFUSED))
        count_miss(machine, task->member, attempt);
    matcher_end(program->matcher);
    task->is_trying = false;
    drop_parts(machine, task->base);
    task->first = task->next = task->base;
    if (result && budget_step(machine->budget, term_rule(program, task->member))) {
        machine->counts[term_counter(task->member, task->errand == FIRE_IN_GRAPH ? COUNT_FIRED : COUNT_IN_CONDITION)]++;
        if (is_counted)
            count_losers(machine, UINT32_MAX);
        machine->has_missed &= !is_counted;
        start_term(machine, result);
    }
    graph_release(program->graph, result);
}

static void run_try(Machine *machine)
{
    Matcher *matcher = machine->program->matcher;
    const Rule *rule = vm_attempt(matcher)->rule;
    if (rule->native)
        vm_run_native(matcher);
    if (rule->native || vm_run(matcher) == PAUSE_DONE) {
        conclude_try(machine);
        return;
    }
    if (newest_task(machine)->errand == FIRE_IN_CONDITION)
        budget_step(machine->budget, rule);
    start_term(machine, vm_attempt(matcher)->value.id);
}

/* Gives the attempt the normal form that it has asked for. The cell stays among the parts, and so its twin lives. */
static void deliver(Machine *machine, Cell normal)
{
    Task *task = newest_task(machine);
    for (size_t i = task->first; i < machine->parts.count; i++)
        if (machine->parts.items[i].draft)
            term_offer_twin(machine, machine->parts.items[i].cell, machine->parts.items[i].draft);
    drop_parts(machine, task->first);
    add_part(machine, NO_NODE, normal);
    task->first = task->next = machine->parts.count;
    NodeId twin = term_twin(machine, normal);
    assert(twin); /* it is made of twins, and of new cells */
    vm_deliver(machine->program->matcher, val_node(twin));
}

static Request advance(Machine *machine)
{
    while (!machine->needs_worklist && !machine->budget->spent) {
        Request request = normalise_parts(machine);
        if (request.action != ACTION_GO_ON)
            return request;
        Task *task = newest_task(machine);
        bool has_term = task->first < machine->parts.count;
        if (has_term && !task->is_trying) {
            machine->fields.count = 0;
            vec_push(machine->program->heap, &machine->fields, vec_last(&machine->parts).cell);
            return finish_task(machine, (Request){.action = ACTION_RETURN});
        }
        if (has_term)
            deliver(machine, vec_last(&machine->parts).cell);
        else
            task->is_trying = open_next(machine, task->last_member);
        if (task->is_trying)
            run_try(machine);
        else if (!machine->needs_worklist)
            return finish_task(machine, (Request){.action = ACTION_GO_ON});
    }
    return (Request){.action = ACTION_STOP};
}

Request term_start_task(Machine *machine, const uint32_t *at, const Cell *frame)
{
    TermProgram *program = machine->program;
    Symbol symbol = at[1];
    for (uint32_t i = 0; i < symbol_info(program, symbol)->arity; i++)
        if (!term_twin(machine, frame[i]))
            return abandon(machine);
    size_t parts = machine->parts.count;
    Task task = {(Errand)at[2],        term_draft(machine, symbol, frame, machine->twins.twin_of.items, false),
                 .last_member = at[4], .base = parts,
                 .first = parts,       .next = parts};
    task.untried = tree_lookup(program->tree, program->graph, task.root);
    for (; task.untried.count && *task.untried.members < at[3]; task.untried.count--)
        task.untried.members++;
    vec_push(program->heap, &machine->tasks, task);
    if (task.errand == FIRE_IN_GRAPH)
        machine->has_matched = false;
    if (task.errand != FIND_LOSERS)
        return advance(machine);
    count_losers(machine, task.last_member);
    return finish_task(machine, (Request){.action = machine->needs_worklist ? ACTION_STOP : ACTION_GO_ON});
}

Request term_resume_task(Machine *machine, Cell returned)
{
    machine->parts.items[newest_task(machine)->next++].cell = returned;
    return advance(machine);
}
