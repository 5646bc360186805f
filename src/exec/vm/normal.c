/* `normal()`: innermost rewriting of drafts, on a stack of its own. Live nodes are copied, never changed. */
#include "exec/vm/vm.h"
#include "graph/postorder.h"

enum { LINEAR_SEARCH = 12 };

/* A node that may not be normal, and its normal form once that is known. Both are held. */
typedef struct Item {
    NodeId node, normal;
} Item;

/* Normalising one term: its items lie on the shared stack, operands first. */
typedef struct Job {
    size_t first, next; /* `next` is the item that is being worked on */
    IntMap index;       /* from a node to its item, if there are many */
    NodeId root;        /* that item on normal operands; held */
    Candidates untried;
    uint32_t cause; /* for the watch */
    bool is_trying; /* a rule's attempt is open, and the job above is for its `normal()` */
} Job;

struct Normaliser {
    Vec(Job) jobs;
    Vec(Item) items;
};

/* What has several outputs or effects is left as it is. */
static bool is_finished(Graph *graph, NodeId node)
{
    return graph_has(graph, node, NODE_NORMAL | NODE_SEVERAL | NODE_REGIONS) ||
           (graph_op(graph, node) < OP_FIRST && graph_op(graph, node) != OP_CONST) || !graph_is_pure(graph, node);
}

static void add_items(Matcher *matcher, NodeId term)
{
    Graph *graph = matcher->graph;
    size_t base = graph->walk.count;
    bool is_done = false;
    vec_push(matcher->heap, &graph->walk, term);
    for (NodeId node; (node = postorder_next(graph, base, &is_done));) {
        if (is_done) {
            vec_push(matcher->heap, &matcher->normaliser->items, (Item){graph_retain(graph, node), NO_NODE});
        } else if (!graph_has(graph, node, NODE_MARKED) && !is_finished(graph, node)) {
            postorder_open(graph, node);
            postorder_push_operands(graph, node);
        }
    }
}

/* Takes over a reference to the term. */
static void push_job(Matcher *matcher, NodeId term, uint32_t cause)
{
    Normaliser *state = matcher->normaliser;
    Job job = {.first = state->items.count, .next = state->items.count, .cause = cause};
    add_items(matcher, term);
    if (state->items.count == job.first) {
        vec_push(matcher->heap, &state->items, (Item){NO_NODE, term});
        job.next++;
    } else {
        graph_release(matcher->graph, term);
    }
    for (size_t i = job.next; i < state->items.count; i++) {
        matcher->graph->nodes[state->items.items[i].node].flags &= (uint8_t)~NODE_MARKED;
        if (state->items.count - job.first > LINEAR_SEARCH)
            *intmap_at(matcher->heap, &job.index, state->items.items[i].node) = (uint32_t)(i - job.first) + 1;
    }
    vec_push(matcher->heap, &state->jobs, job);
}

static void pop_job(Matcher *matcher)
{
    Normaliser *state = matcher->normaliser;
    Job *job = &vec_pop(&state->jobs);
    if (job->is_trying)
        matcher_end(matcher);
    graph_release(matcher->graph, job->root);
    intmap_free(matcher->heap, &job->index);
    while (state->items.count > job->first) {
        Item item = vec_pop(&state->items);
        graph_release(matcher->graph, item.node);
        graph_release(matcher->graph, item.normal);
    }
}

static NodeId normal_form_of(const Matcher *matcher, const Job *job, NodeId operand)
{
    const Item *items = matcher->normaliser->items.items;
    if (job->index.count) {
        uint32_t found = intmap_get(&job->index, operand);
        return found ? items[job->first + found - 1].normal : operand;
    }
    for (size_t i = job->first; i < job->next; i++)
        if (items[i].node == operand)
            return items[i].normal;
    return operand;
}

static void start_item(Matcher *matcher, Job *job)
{
    Graph *graph = matcher->graph;
    NodeId node = matcher->normaliser->items.items[job->next].node;
    IdVec *operands = &graph->walk;
    size_t base = operands->count;
    bool changed = false;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        vec_push(matcher->heap, operands, normal_form_of(matcher, job, graph_operand(graph, node, i)));
        changed |= vec_last(operands) != graph_operand(graph, node, i);
    }
    if (changed) {
        job->root = graph_draft_like(graph, node, operands->items + base, graph_arity(graph, node));
        graph_set_type(graph, job->root, graph_type(graph, node));
    } else {
        job->root = graph_retain(graph, node);
    }
    operands->count = base;
    job->untried = tree_lookup(&matcher->compiled->trees[matcher->pass->def.index], graph, job->root);
}

/* Takes over a reference to the normal form. */
static void finish_item(Matcher *matcher, Job *job, NodeId normal)
{
    graph_release(matcher->graph, job->root);
    job->root = NO_NODE;
    matcher->normaliser->items.items[job->next++].normal = normal;
}

/* Opens an attempt of the next rule that can apply to a term. */
static bool open_next(Matcher *matcher)
{
    for (;;) {
        Job *job = &vec_last(&matcher->normaliser->jobs);
        if (!job->untried.count)
            return false;
        uint32_t member = *job->untried.members++;
        job->untried.count--;
        const Rule *rule = matcher->pass->members.items[member].rule;
        if ((rule->native && !rule_has(rule, NATIVE_ON_TERMS)) ||
            !vm_open_on_draft(matcher, member, job->root, FOR_TERM))
            continue;
        vec_last(&matcher->normaliser->jobs).is_trying = true;
        return true;
    }
}

void matcher_watch_inside(Matcher *matcher, InnerWatch *watch, void *context)
{
    matcher->watch = watch;
    matcher->watch_context = context;
}

/* Tells of a step of the top job, and returns the cause of the job for its term. */
static uint32_t tell_watch(Matcher *matcher, const Rule *rule, NodeId term)
{
    const Job *job = &vec_last(&matcher->normaliser->jobs);
    InnerStep step = {rule, job->root, term, job->is_trying, job->cause};
    return matcher->watch ? matcher->watch(matcher->watch_context, matcher->graph, &step) : 0;
}

/* Runs the top job's attempt, and goes on with what it leads to. False if the whole normalisation must stop. */
static bool resume(Matcher *matcher, const char **error)
{
    const Rule *rule = vm_attempt(matcher)->rule;
    if (rule->native)
        vm_run_native(matcher);
    if (!rule->native && vm_run(matcher) == PAUSE_NORMAL) {
        NodeId term = graph_retain(matcher->graph, vm_attempt(matcher)->value.id);
        push_job(matcher, term, tell_watch(matcher, rule, term));
        return budget_step(matcher->budget, rule);
    }
    const Attempt *attempt = vm_attempt(matcher);
    if (attempt->outcome == OUTCOME_ERROR) {
        *error = arena_str(&matcher->graph->arena, str_of(attempt->reason)).data;
        return false;
    }
    NodeId result = NO_NODE;
    if (attempt->outcome == OUTCOME_READY)
        result = graph_retain(matcher->graph, attempt->plan.replacements[0].result);
    matcher_end(matcher);
    Job *job = &vec_last(&matcher->normaliser->jobs);
    job->is_trying = false;
    if (!result)
        return true;
    uint32_t cause = tell_watch(matcher, rule, result);
    if (job->next + 1 == matcher->normaliser->items.count)
        pop_job(matcher); /* nothing is left to do with the result but to hand it on */
    push_job(matcher, result, cause);
    return budget_step(matcher->budget, rule);
}

static NodeId run_jobs(Matcher *matcher, size_t base, const char **error)
{
    Normaliser *state = matcher->normaliser;
    for (;;) {
        Job *job = &vec_last(&state->jobs);
        if (job->next == state->items.count) {
            NodeId normal = graph_retain(matcher->graph, vec_last(&state->items).normal);
            pop_job(matcher);
            if (state->jobs.count == base)
                return normal;
            if (vec_last(&state->jobs).is_trying)
                vm_deliver(matcher, vm_hold(matcher, normal));
            else
                finish_item(matcher, &vec_last(&state->jobs), normal);
        } else if (!job->root) {
            start_item(matcher, job);
        } else if (job->is_trying || open_next(matcher)) {
            if (!resume(matcher, error))
                return NO_NODE;
        } else {
            job = &vec_last(&state->jobs);
            matcher->graph->nodes[job->root].flags |= NODE_NORMAL;
            matcher->has_normal_marks = true;
            finish_item(matcher, job, graph_retain(matcher->graph, job->root));
        }
    }
}

NodeId vm_normalise(Matcher *matcher, NodeId term, const char **error)
{
    if (!vm_may_nest(matcher)) {
        *error = "`normal` is called from a `where` or an operator's meaning too many times over";
        return NO_NODE;
    }
    assert(matcher->pass);
    if (!matcher->normaliser)
        matcher->normaliser = heap_new(matcher->heap, Normaliser, 1);
    size_t base = matcher->normaliser->jobs.count;
    matcher->nesting++;
    push_job(matcher, graph_retain(matcher->graph, term), 0);
    NodeId normal = run_jobs(matcher, base, error);
    while (matcher->normaliser->jobs.count > base)
        pop_job(matcher);
    matcher->nesting--;
    return normal;
}
