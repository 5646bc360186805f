/* Computing the facts of analyses, on demand and without recursion.
 *
 * A fact is computed after those of the value's operands. If its cases ask for another that is missing, the run is
 * thrown away, and repeated once that is there. If they ask for one that is itself being computed, as round a loop,
 * they get a guess. That fact is then the *head* of a cycle, and is computed again until it equals its guess. */
#include "graph/facts.h"

#include "exec/vm/vm.h"
#include "lang/builtin/integers.h"

/* Of one head, for one question. Two masks of 64 bits may lose one bit in each, and an inner loop starts anew for each
 * round of the outer one. After that the guess is unknown. */
enum { MAX_ROUNDS = 1000 };
/* `--verify` computes the nodes that a fact rests on, if they are no more than this. */
enum { MAX_OPENED = 256 };

#define NO_HEAD UINT32_MAX

typedef struct Task {
    NodeId value;
    uint32_t analysis;
    uint32_t first_guessed; /* where its own start in the solver's list */
    bool is_started, is_head;
} Task;

struct FactSolver {
    Vec(Task) tasks;
    Vec(size_t) guessed; /* the keys of finished facts that rest on a guess */
    IntMap heads;        /* from such a key to the first task on whose guess it rests, counted from 1 */
    IntMap rounds;       /* of each head */
    uint32_t head;       /* the same for the current run, from 0 */
    size_t held;         /* how many drafts the matcher held before the runs */
    bool is_running, has_warned;
};

static const Analysis *analysis_at(const Matcher *matcher, uint32_t number)
{
    return matcher->compiled->program->analyses.items[number];
}

static Facts *current_facts(const Matcher *matcher)
{
    const Compiled *compiled = matcher->compiled;
    bool is_new = !matcher->graph->facts;
    Facts *facts = facts_of(matcher->graph, (uint32_t)compiled->program->analyses.count);
    for (size_t i = 0; is_new && i < compiled->program->callables.count; i++)
        facts->look_inside |= compiled->callables[i].reads & READS_NESTED;
    return facts;
}

/* A copy of numbers and strings, or of lists of them, that outlasts the attempt. */
static Val lasting(Call *call, Arena *arena, Val value)
{
    value = call_scalar(call, value);
    if (value.kind == VAL_WIDE)
        value.opaque = arena_copy(arena, value.opaque, 1, sizeof(Wide));
    else if (value.kind == VAL_STRING)
        value = val_copy(arena, value);
    else if (value.kind == VAL_NODE || value.kind == VAL_TENSOR || value.kind == VAL_TYPE || value.kind == VAL_ATTRS)
        value = UNKNOWN;
    if (value.kind != VAL_LIST)
        return value;
    Val *items = arena_new(arena, Val, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        items[i] = lasting(call, arena, value.items[i]);
    return val_list(items, value.count);
}

static Val typed_item(Call *call, Val item, DType dtype)
{
    item = call_scalar(call, item);
    if (dtype_is_integer(dtype) && is_integer_value(item))
        return val_wrapped(integers_low_bits(item), dtype);
    if (dtype_is_float(dtype) && val_is_number(item))
        return val_stored_float(dtype_round(dtype, val_real_for(item, dtype)), dtype);
    if (item.kind == VAL_UNKNOWN || (dtype == DTYPE_BOOL && item.kind == VAL_BOOL))
        return item;
    return call_misuse(call, dtype == DTYPE_BOOL ? "a boolean" : "a number", item);
}

/* A fact as its analysis has declared it. */
static Val typed(Matcher *matcher, const Analysis *analysis, const TypeChoice *choice, Val fact)
{
    Call *call = &matcher->call;
    Arena *arena = &current_facts(matcher)->arena;
    if (!analysis->item_count || fact.kind == VAL_UNKNOWN)
        return lasting(call, arena, fact);
    if (!analysis->is_list)
        return typed_item(call, fact, choice->dtypes[analysis->places[0]]);
    if (fact.kind != VAL_LIST || fact.count != analysis->item_count)
        return call_misuse(call, arena_printf(call->arena, "a list of %u items", analysis->item_count), fact);
    Val *items = arena_new(arena, Val, fact.count);
    for (uint32_t i = 0; i < fact.count; i++)
        items[i] = typed_item(call, fact.items[i], choice->dtypes[analysis->places[i]]);
    return val_list(items, fact.count);
}

/* False for a value of a type that the analysis is not for. */
static bool choose_types(Graph *graph, const Analysis *analysis, NodeId value, TypeChoice *choice)
{
    const Signature *signature = analysis->signature;
    DType dtype = type_dtype(graph_type(graph, value));
    for (uint32_t i = 0; i < signature->variable_count; i++)
        choice->dtypes[i] = i == signature->result ? DTYPE_UNKNOWN : signature->variables[i].dtypes[0];
    return signature->result == UNTYPED || (dtype && signature_bind(signature, choice, signature->result, dtype));
}

/* Opens an attempt of the analysis or of its claim, whose first arguments are given, and runs it. */
static Val run_routine(Matcher *matcher, const Def *def, const Analysis *analysis, const TypeChoice *choice,
                       const Val *first, uint32_t count)
{
    Val arguments[2 + MAX_TYPE_VARIABLES];
    memcpy(arguments, first, count * sizeof *first);
    for (uint32_t i = 0; i < analysis->signature->variable_count; i++)
        arguments[count++] = val_dtype(choice->dtypes[i]);
    vm_open(matcher, NULL, &matcher->compiled->callables[def->index], arguments, count);
    vm_finish(matcher);
    return vm_attempt(matcher)->value;
}

static Val run_cases(Matcher *matcher, const Analysis *analysis, NodeId value)
{
    TypeChoice choice;
    if (!choose_types(matcher->graph, analysis, value, &choice))
        return UNKNOWN;
    Val argument = val_node(value);
    Val fact = typed(matcher, analysis, &choice, run_routine(matcher, &analysis->def, analysis, &choice, &argument, 1));
    if (matcher->call.fault) {
        vm_settle_fault(matcher);
        fact = UNKNOWN;
    }
    if (vm_attempt(matcher)->misuse && !matcher->fact_solver->has_warned) {
        matcher->fact_solver->has_warned = true;
        diag_warning(matcher->diags, analysis->def.decl->span, "`%s` gives no fact: %s", analysis->def.name.data,
                     vm_attempt(matcher)->misuse);
    }
    matcher_end(matcher);
    return fact;
}

/* Tasks */

static void request(Matcher *matcher, const Facts *facts, NodeId value, uint32_t analysis)
{
    if (value && facts->states[facts_key(facts, value, analysis)] == FACT_ABSENT)
        vec_push(matcher->heap, &matcher->fact_solver->tasks, (Task){.value = value, .analysis = analysis});
}

/* While it is open, a fact's place holds the index of its task. */
static void start(Matcher *matcher, Facts *facts, uint32_t index)
{
    FactSolver *solver = matcher->fact_solver;
    Task *task = &solver->tasks.items[index];
    NodeId value = task->value;
    uint32_t analysis = task->analysis;
    task->is_started = true;
    task->first_guessed = (uint32_t)solver->guessed.count;
    facts->states[facts_key(facts, value, analysis)] = FACT_OPEN;
    facts->values[facts_key(facts, value, analysis)] = val_int(index);
    for (uint32_t i = graph_arity(matcher->graph, value); i-- > 0;)
        request(matcher, facts, graph_operand(matcher->graph, value, i), analysis);
}

static void set_guess(Matcher *matcher, Facts *facts, uint32_t index, Val guess)
{
    Task *task = &matcher->fact_solver->tasks.items[index];
    size_t key = facts_key(facts, task->value, task->analysis);
    task->is_head = true;
    facts->values[key] = guess;
    *intmap_at(matcher->heap, &matcher->fact_solver->heads, key) = index + 1;
}

/* Such a node is gone before its fact could be computed. */
static bool is_built_by_run(const Matcher *matcher, NodeId value)
{
    for (size_t i = matcher->fact_solver->held; i < matcher->held.count; i++)
        if (matcher->held.items[i] == graph_producer(matcher->graph, value))
            return true;
    return false;
}

/* What a run gets when it asks for a fact. */
static Val look_up(Matcher *matcher, NodeId value, uint32_t number)
{
    FactSolver *solver = matcher->fact_solver;
    Facts *facts = current_facts(matcher);
    size_t key = facts_key(facts, value, number);
    if (is_built_by_run(matcher, value))
        return call_fail(&matcher->call, "an analysis has no facts of the terms that it builds");
    if (facts->states[key] == FACT_ABSENT) {
        request(matcher, facts, value, number);
        return UNKNOWN;
    }
    if (facts->states[key] == FACT_OPEN && !intmap_get(&solver->heads, key)) {
        const Analysis *analysis = analysis_at(matcher, number);
        TypeChoice choice;
        Val guess = UNKNOWN;
        if (intmap_get(&solver->rounds, key) < MAX_ROUNDS && choose_types(matcher->graph, analysis, value, &choice))
            guess = typed(matcher, analysis, &choice, analysis->start);
        set_guess(matcher, facts, (uint32_t)facts->values[key].integer, guess);
    }
    if (solver->guessed.count || facts->states[key] == FACT_OPEN)
        solver->head = MIN(solver->head, intmap_get(&solver->heads, key) - 1);
    return facts->values[key];
}

bool matcher_same_facts(Val a, Val b)
{
    if (a.kind == VAL_WIDE && b.kind == VAL_WIDE)
        return memcmp(integers_widen(a).limbs, integers_widen(b).limbs, sizeof(Wide){0}.limbs) == 0;
    if (a.kind != VAL_LIST || b.kind != VAL_LIST)
        return a.kind == b.kind && (a.kind == VAL_UNKNOWN || val_same(a, b));
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++)
        if (!matcher_same_facts(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

static void guess_again(Matcher *matcher, Facts *facts, uint32_t index, Val fact)
{
    FactSolver *solver = matcher->fact_solver;
    Task *task = &solver->tasks.items[index];
    while (solver->guessed.count > task->first_guessed) {
        size_t key = vec_pop(&solver->guessed);
        facts->states[key] = FACT_ABSENT;
        *intmap_at(matcher->heap, &solver->heads, key) = 0;
    }
    uint32_t rounds = ++*intmap_at(matcher->heap, &solver->rounds, facts_key(facts, task->value, task->analysis));
    set_guess(matcher, facts, index, rounds < MAX_ROUNDS ? fact : UNKNOWN);
    task = &solver->tasks.items[index];
    for (uint32_t i = 0, analysis = task->analysis, value = task->value; i < graph_arity(matcher->graph, value); i++)
        request(matcher, facts, graph_operand(matcher->graph, value, i), analysis);
}

/* What rested on this task's guess now rests on whatever the task does. */
static void finish(Matcher *matcher, Facts *facts, uint32_t index, Val fact)
{
    FactSolver *solver = matcher->fact_solver;
    Task task = vec_pop(&solver->tasks);
    size_t key = facts_key(facts, task.value, task.analysis), kept = task.first_guessed;
    uint32_t head = solver->head < index ? solver->head + 1 : 0;
    facts->states[key] = FACT_DONE;
    facts->values[key] = fact;
    for (size_t i = task.first_guessed; task.is_head && i < solver->guessed.count; i++) {
        uint32_t *rests_on = intmap_at(matcher->heap, &solver->heads, solver->guessed.items[i]);
        if (*rests_on > index)
            *rests_on = head;
        if (*rests_on)
            solver->guessed.items[kept++] = solver->guessed.items[i];
    }
    if (task.is_head)
        solver->guessed.count = kept;
    if (head || task.is_head)
        *intmap_at(matcher->heap, &solver->heads, key) = head;
    if (head)
        vec_push(matcher->heap, &solver->guessed, key);
}

static void advance(Matcher *matcher)
{
    FactSolver *solver = matcher->fact_solver;
    Facts *facts = current_facts(matcher);
    uint32_t index = (uint32_t)solver->tasks.count - 1;
    Task task = solver->tasks.items[index];
    size_t key = facts_key(facts, task.value, task.analysis);
    if (!task.is_started && facts->states[key] != FACT_ABSENT) {
        solver->tasks.count--;
        return;
    }
    if (!task.is_started)
        start(matcher, facts, index);
    if (solver->tasks.count > index + 1)
        return;
    solver->head = NO_HEAD;
    facts->has_guesses = solver->guessed.count > 0;
    Val fact = run_cases(matcher, analysis_at(matcher, task.analysis), task.value);
    if (solver->tasks.count > index + 1)
        return;
    if (solver->tasks.items[index].is_head && intmap_get(&solver->rounds, key) < MAX_ROUNDS &&
        !matcher_same_facts(fact, facts->values[key]))
        guess_again(matcher, facts, index, fact);
    else
        finish(matcher, facts, index, fact);
}

/* The try that asks pays nothing for this, since any later one might have asked first. */
static void solve(Matcher *matcher, NodeId value, uint32_t analysis)
{
    FactSolver *solver = matcher->fact_solver;
    Call call = matcher->call;
    struct Probe *probe = matcher->probe;
    matcher->call.read_set = NULL;
    matcher->probe = NULL;
    solver->is_running = true;
    solver->held = matcher->held.count;
    request(matcher, current_facts(matcher), value, analysis);
    while (solver->tasks.count)
        advance(matcher);
    assert(!solver->guessed.count);
    solver->is_running = current_facts(matcher)->has_guesses = false;
    intmap_free(matcher->heap, &solver->heads);
    intmap_free(matcher->heap, &solver->rounds);
    matcher->probe = probe;
    matcher->call = call;
}

static void note_cone(Matcher *matcher, NodeId value)
{
    Graph *graph = matcher->graph;
    IdVec cone = {0};
    IntMap seen = {0};
    vec_push(matcher->heap, &cone, value);
    for (size_t next = 0; next < cone.count && next < MAX_OPENED; next++) {
        NodeId node = graph_producer(graph, graph_uncaptured(graph, cone.items[next]));
        call_note_opened(&matcher->call, node);
        matcher->call.read_set->is_partial |=
            (graph_op(graph, node) == OP_INPUT || graph_op(graph, node) == OP_OPAQUE) && graph->infos[node].region;
        for (uint32_t i = 0; i < graph_arity(graph, node); i++)
            if (graph_operand(graph, node, i) && !(*intmap_at(matcher->heap, &seen, graph_operand(graph, node, i)))++)
                vec_push(matcher->heap, &cone, graph_operand(graph, node, i));
    }
    matcher->call.read_set->is_partial |= cone.count > MAX_OPENED;
    vec_free(matcher->heap, &cone);
    intmap_free(matcher->heap, &seen);
}

Val vm_fact(Matcher *matcher, uint32_t analysis, Val value)
{
    if (!call_node(&matcher->call, &value))
        return UNKNOWN;
    if (!matcher->fact_solver)
        matcher->fact_solver = heap_new(matcher->heap, FactSolver, 1);
    NodeId node = graph_uncaptured(matcher->graph, value.id);
    if (matcher->fact_solver->is_running)
        return look_up(matcher, node, analysis);
    if (UNLIKELY(matcher->call.read_set))
        note_cone(matcher, node);
    Facts *facts = current_facts(matcher);
    if (facts->states[facts_key(facts, node, analysis)] == FACT_ABSENT)
        solve(matcher, node, analysis);
    return facts->values[facts_key(facts, node, analysis)];
}

Val matcher_fact(Matcher *matcher, const Analysis *analysis, NodeId value)
{
    return vm_fact(matcher, analysis->number, val_node(value));
}

bool matcher_claim_fails(Matcher *matcher, const Analysis *analysis, NodeId value, Tensor *contents)
{
    TypeChoice choice;
    if (!analysis->claim || !choose_types(matcher->graph, analysis, value, &choice))
        return false;
    Call call = matcher->call;
    matcher->call.read_set = NULL;
    Val arguments[] = {{VAL_TENSOR, .tensor = contents}, matcher_fact(matcher, analysis, value)};
    Val truth = run_routine(matcher, analysis->claim, analysis, &choice, arguments, 2);
    bool fails = is_false(call_scalar(&matcher->call, truth));
    matcher_end(matcher);
    matcher->call = call;
    return fails;
}
