/* The check that a rewrite brings in no operator that the option `supported` lacks. */
#include "match/rewrite/plan.h"

/* How many of the nodes that die with a root are searched for an operator. */
enum { MOST_DYING = 64 };
/* How deep a new term of constants may be. */
enum { MOST_FOLDED = 4 };

/* What a plan's results are made of. */
typedef struct Makeup {
    IdVec drafts; /* operators only */
    IntMap seen;  /* those, and the nodes that they read */
} Makeup;

static void reach(Matcher *matcher, Makeup *makeup, NodeId value)
{
    Graph *graph = matcher->graph;
    NodeId node = graph_producer(graph, value);
    if (!(*intmap_at(matcher->heap, &makeup->seen, node))++ && graph_op(graph, node) >= OP_FIRST &&
        !graph_has(graph, node, NODE_ATTACHED))
        vec_push(matcher->heap, &makeup->drafts, node);
}

/* A preview's root is a draft, whose inputs are the concern of the attempt that made them. */
static Makeup find_makeup(Matcher *matcher, const Plan *plan)
{
    Graph *graph = matcher->graph;
    Makeup makeup = {0};
    NodeId self = graph_producer(graph, vm_attempt(matcher)->self);
    for (uint32_t i = 0; vm_attempt(matcher)->is_preview && i < graph_arity(graph, self); i++)
        *intmap_at(matcher->heap, &makeup.seen, graph_producer(graph, graph_operand(graph, self, i))) = 1;
    for (uint32_t i = 0; i < plan->replacement_count; i++)
        reach(matcher, &makeup, plan->replacements[i].result);
    for (size_t next = 0; next < makeup.drafts.count; next++)
        for (uint32_t i = 0; i < graph_arity(graph, makeup.drafts.items[next]); i++)
            reach(matcher, &makeup, graph_operand(graph, makeup.drafts.items[next], i));
    return makeup;
}

static bool is_free_of(Graph *graph, RegionId region, void *op)
{
    graph_each_node (node, graph, region)
        if (graph_op(graph, node) == *(OpId *)op || !graph_each_nested(graph, node, is_free_of, op))
            return false;
    return true;
}

/* Whether the node is of that operator, or has one in a nested graph or in the function that it calls. */
static bool contains(Matcher *matcher, NodeId node, OpId op)
{
    Graph *graph = matcher->graph;
    RegionId body = intmap_get(&matcher->functions, graph_op(graph, node));
    return graph_op(graph, node) == op || !graph_each_nested(graph, node, is_free_of, &op) ||
           (body && !is_free_of(graph, body, &op));
}

/* Whether the rewrite also takes away a node of that operator, so that it brings in nothing new. */
static bool removes(Matcher *matcher, const Plan *plan, const Makeup *makeup, OpId op)
{
    Graph *graph = matcher->graph;
    NodeId dying[MOST_DYING];
    uint32_t count = 0;
    for (; count < MIN(plan->replacement_count, MOST_DYING); count++)
        dying[count] = graph_producer(graph, plan->replacements[count].root);
    for (uint32_t next = 0; next < count; next++) {
        if (contains(matcher, dying[next], op))
            return true;
        for (uint32_t i = 0; i < graph_arity(graph, dying[next]) && count < MOST_DYING; i++) {
            NodeId input = graph_operand(graph, dying[next], i), node = graph_producer(graph, input);
            if (graph_op(graph, node) >= OP_FIRST && graph_use_count(graph, input) == 1 &&
                !intmap_get(&makeup->seen, node))
                dying[count++] = node;
        }
    }
    return false;
}

static bool is_being_replaced(const Matcher *matcher, OpId op)
{
    vec_each (attempt, &matcher->attempts)
        if (attempt->rule && graph_op(matcher->graph, graph_producer(matcher->graph, attempt->self)) == op)
            return true;
    return false;
}

/* Whether a rule of this pass would go on to replace the draft, and pass this check in turn. */
static bool can_lower(Matcher *matcher, NodeId draft)
{
    if (is_being_replaced(matcher, graph_op(matcher->graph, draft)) || matcher->attempts.count > MOST_VM_NESTING)
        return false;
    Candidates candidates = tree_lookup(&matcher->compiled->trees[matcher->pass->def.index], matcher->graph, draft);
    bool is_ready = false;
    for (uint32_t i = 0; i < candidates.count && !is_ready; i++) {
        const Rule *rule = matcher->pass->members.items[candidates.members[i]].rule;
        const Routine *routine = &matcher->compiled->rules[rule->def.index];
        if (rule->native || routine->reads & READS_ROOTS || !matcher_applies(matcher, candidates.members[i], draft))
            continue;
        Val self = val_node(draft);
        vm_open(matcher, rule, routine, &self, 1);
        vm_attempt(matcher)->in_normal = vm_attempt(matcher)->is_preview = true;
        vm_finish(matcher);
        is_ready = vm_attempt(matcher)->outcome == OUTCOME_READY;
        matcher_end(matcher);
    }
    return is_ready;
}

/* Whether `fold` can take the draft away. */
static bool is_of_constants(Graph *graph, NodeId node, unsigned reach)
{
    if (!node || graph_constant(graph, node))
        return true;
    if (!reach || graph_has(graph, node, NODE_ATTACHED) || graph_op(graph, node) < OP_FIRST ||
        graph_op_of(graph, node)->flags & OP_NOFOLD || !graph_is_pure(graph, node))
        return false;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        if (!is_of_constants(graph, graph_operand(graph, node, i), reach - 1))
            return false;
    return true;
}

static bool may_build(Matcher *matcher, const Plan *plan, const Makeup *makeup, NodeId draft)
{
    Graph *graph = matcher->graph;
    OpId op = graph_op(graph, draft), root = graph_op(graph, graph_producer(graph, plan->replacements[0].root));
    return call_supports(&matcher->call, op) ||
           (!vm_attempt(matcher)->is_preview && removes(matcher, plan, makeup, op)) ||
           (!call_supports(&matcher->call, root) &&
            (is_of_constants(graph, draft, MOST_FOLDED) || can_lower(matcher, draft)));
}

bool plan_is_supported(Matcher *matcher, const Plan *plan)
{
    const Attempt *attempt = vm_attempt(matcher);
    if (matcher->options[OPTION_SUPPORTED].kind != VAL_LIST || (attempt->in_normal && !attempt->is_preview))
        return true;
    Makeup makeup = find_makeup(matcher, plan);
    NodeId lacking = NO_NODE;
    for (size_t i = 0; i < makeup.drafts.count && !lacking; i++)
        if (!may_build(matcher, plan, &makeup, makeup.drafts.items[i]))
            lacking = makeup.drafts.items[i];
    vec_free(matcher->heap, &makeup.drafts);
    intmap_free(matcher->heap, &makeup.seen);
    if (lacking)
        vm_refuse(matcher, "the back end lacks `%s`", graph_op_of(matcher->graph, lacking)->name.data);
    return !lacking;
}
