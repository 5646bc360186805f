#include "analysis/numerics.h"

#include "analysis/cancellation.h"
#include "analysis/magnitudes.h"
#include "graph/dialect.h"
#include "graph/uses.h"

/* A nested graph or a local function. Its outputs may come back as its inputs, and either may reach the outputs of a
 * node that runs it, so all of those share one sensitivity. */
typedef struct Body {
    Sensitivity sensitivity;
    IdVec callers; /* some may have died since, and their ids be in use again */
} Body;

struct Numerics {
    Graph *graph;
    Vec(FloatFacts) facts;          /* by node id */
    Vec(Sensitivity) sensitivities; /* by node id */
    Vec(Sensitivity) of_outputs;    /* by node id: of all its outputs together */
    IdVec scanned;                  /* by node id: the serial of the constant whose facts stand there */
    Vec(Body) bodies;               /* by region */
    IntMap functions;               /* from an operator to the region that defines it */
    IntMap classes;                 /* from an operator to the dialect's class for it, counted from 1 */
    IdVec pending;                  /* nodes whose operands may have become more sensitive */
};

Numerics *numerics_new(Graph *graph)
{
    Numerics *numerics = heap_new(graph->heap, Numerics, 1);
    numerics->graph = graph;
    return numerics;
}

static void forget_bodies(Numerics *numerics)
{
    vec_each (body, &numerics->bodies)
        vec_free(numerics->graph->heap, &body->callers);
    numerics->bodies.count = 0;
    intmap_free(numerics->graph->heap, &numerics->functions);
}

void numerics_free(Numerics *numerics)
{
    Heap *heap = numerics->graph->heap;
    forget_bodies(numerics);
    vec_free(heap, &numerics->facts);
    vec_free(heap, &numerics->sensitivities);
    vec_free(heap, &numerics->of_outputs);
    vec_free(heap, &numerics->scanned);
    vec_free(heap, &numerics->bodies);
    vec_free(heap, &numerics->pending);
    intmap_free(heap, &numerics->classes);
    heap_free(heap, numerics);
}

static void make_room(Numerics *numerics)
{
    Graph *graph = numerics->graph;
    while (numerics->facts.count < graph->node_count) {
        vec_push(graph->heap, &numerics->facts, FACTS_UNKNOWN);
        vec_push(graph->heap, &numerics->sensitivities, (Sensitivity){0});
        vec_push(graph->heap, &numerics->of_outputs, (Sensitivity){0});
        vec_push(graph->heap, &numerics->scanned, 0);
    }
    while (numerics->bodies.count < graph->regions.count)
        vec_push(graph->heap, &numerics->bodies, (Body){0});
}

/* Forward: facts */

static Interval range_of_dtype(DType dtype)
{
    if (dtype == DTYPE_BOOL)
        return (Interval){0, 1};
    if (dtype_class(dtype) == CLASS_UNSIGNED)
        return (Interval){0, ldexp(1, (int)dtype_width(dtype))};
    return RANGE_ALL;
}

static void set_facts(Numerics *numerics, NodeId value, FloatFacts facts)
{
    if (!may_hold_floats(numerics->graph, value) && !graph_constant(numerics->graph, value)) {
        facts.range = range_of_dtype(type_dtype(graph_type(numerics->graph, value)));
        facts.is_raw = true;
    }
    numerics->facts.items[value] = facts;
    numerics->scanned.items[value] = 0;
}

/* A node that `fold` has not reached yet, or that spreads a constant over a shape, is as good as a constant. */
static void note_constant(const Numerics *numerics, NodeId node, FloatFacts *facts)
{
    double largest = 0;
    bool has_data = facts->is_constant;
    for (uint32_t i = 0; i < graph_arity(numerics->graph, node); i++) {
        NodeId operand = graph_operand(numerics->graph, node, i);
        if (!operand || float_use(facts, i) == USE_NONE)
            continue;
        if (!numerics->facts.items[operand].is_constant)
            return;
        has_data = true;
        largest = fmax(largest, numerics->facts.items[operand].largest);
    }
    if (facts->is_embedding)
        return;
    facts->is_constant = has_data;
    facts->smallest = range_smallest(facts->range);
    facts->largest = isfinite(range_largest(facts->range)) ? range_largest(facts->range) : largest;
}

/* A sample will do for weights, but each element of a term or a factor has a result to itself. */
static void complete_operands(Numerics *numerics, NodeId node, const FloatFacts *facts)
{
    Graph *graph = numerics->graph;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId operand = graph_operand(graph, node, i);
        FloatUse use = float_use(facts, i);
        if (!numerics->facts.items[operand].is_sampled ||
            (use != USE_ADDEND && use != USE_FACTOR && use != USE_DIVISOR))
            continue;
        FloatFacts *of_constant = &numerics->facts.items[graph_uncaptured(graph, operand)];
        magnitude_complete(graph_constant(graph, operand), of_constant);
        numerics->facts.items[operand] = *of_constant;
    }
}

static void describe_operator(Numerics *numerics, NodeId node)
{
    Graph *graph = numerics->graph;
    uint32_t *index = intmap_at(graph->heap, &numerics->classes, graph_op(graph, node));
    if (!*index)
        *index = graph->dialect->float_class(graph_op_of(graph, node)) + 1;
    FloatFacts facts = graph->dialect->float_facts(graph, node, *index - 1, numerics->facts.items);
    complete_operands(numerics, node, &facts);
    if (!graph_has(graph, node, NODE_REGIONS))
        note_constant(numerics, node, &facts);
    set_facts(numerics, node, facts);
    FloatFacts *first = &numerics->facts.items[node];
    first->size = magnitude_of_result(graph, node, numerics->facts.items);
    first->cancels = cancellation_is_likely(graph, node, numerics->facts.items);
    facts.size = first->size;
    if (float_use(&facts, 0) != USE_MOVED)
        facts = FACTS_UNKNOWN;
    for (uint32_t i = 1; i < graph_output_count(graph, node); i++)
        set_facts(numerics, graph_output(graph, node, i), facts);
}

static void describe(Numerics *numerics, NodeId node)
{
    Graph *graph = numerics->graph;
    OpId op = graph_op(graph, node);
    uint32_t serial = graph_has(graph, node, NODE_ATTACHED) ? graph->links[node].serial : 0;
    if (op >= OP_FIRST) {
        describe_operator(numerics, node);
    } else if (op == OP_CAPTURE) {
        set_facts(numerics, node, numerics->facts.items[graph_operand(graph, node, 0)]);
    } else if (op != OP_CONST) {
        FloatFacts facts = FACTS_UNKNOWN;
        facts.is_raw = op == OP_INPUT;
        set_facts(numerics, node, facts);
    } else if (!serial || numerics->scanned.items[node] != serial) {
        set_facts(numerics, node, magnitude_of_constant(graph_constant(graph, node)));
        numerics->scanned.items[node] = serial;
    }
}

void numerics_describe_draft(Numerics *numerics, NodeId draft)
{
    assert(!graph_has(numerics->graph, draft, NODE_ATTACHED));
    make_room(numerics);
    describe(numerics, draft);
}

void numerics_describe_constant(Numerics *numerics, NodeId constant)
{
    make_room(numerics);
    describe(numerics, constant);
    numerics->sensitivities.items[constant] = (Sensitivity){0};
}

void numerics_assume(Numerics *numerics, NodeId draft, const FloatFacts *facts, Sensitivity asked)
{
    numerics->facts.items[draft] = *facts;
    numerics->sensitivities.items[draft] = asked;
}

static bool enter_region(Graph *graph, RegionId id, void *context);

/* Describes a node that is in the graph, and all that is nested in it. Nothing is asked of its values yet. */
static void enter_node(Numerics *numerics, NodeId node)
{
    Graph *graph = numerics->graph;
    describe(numerics, node);
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        numerics->sensitivities.items[graph_output(graph, node, i)] = (Sensitivity){0};
    numerics->of_outputs.items[node] = (Sensitivity){0};
    if (graph_op(graph, node) < OP_FIRST)
        return;
    vec_push(graph->heap, &numerics->pending, node);
    RegionId function = intmap_get(&numerics->functions, graph_op(graph, node));
    if (function)
        vec_push(graph->heap, &numerics->bodies.items[function].callers, node);
    graph_each_nested(graph, node, enter_region, numerics);
}

static bool enter_region(Graph *graph, RegionId id, void *context)
{
    Numerics *numerics = context;
    const Region *region = graph_region(graph, id);
    if (region->kind == REGION_NESTED) {
        Body *body = &numerics->bodies.items[id];
        body->sensitivity = (Sensitivity){0};
        body->callers.count = 0;
        vec_push(graph->heap, &body->callers, region->owner);
    }
    vec_each (input, &region->inputs)
        enter_node(numerics, *input);
    vec_each (capture, &region->captures)
        enter_node(numerics, *capture);
    graph_each_node (node, graph, id)
        enter_node(numerics, node);
    vec_push(graph->heap, &numerics->pending, region->result);
    return true;
}

/* Backward: sensitivity */

static void raise_body(Numerics *numerics, RegionId id, Sensitivity more)
{
    Graph *graph = numerics->graph;
    Body *body = &numerics->bodies.items[id];
    if (id == MAIN_REGION || !sensitivity_raise(&body->sensitivity, more))
        return;
    vec_push(graph->heap, &numerics->pending, graph_region(graph, id)->result);
    vec_each (caller, &body->callers)
        vec_push(graph->heap, &numerics->pending, *caller);
}

static void raise_value(Numerics *numerics, NodeId value, Sensitivity more)
{
    Graph *graph = numerics->graph;
    value = graph_uncaptured(graph, value);
    if (graph_op(graph, value) == OP_CONST || !may_hold_floats(graph, value))
        return;
    more = sensitivity_within(more, numerics->facts.items[value].range);
    if (!sensitivity_raise(&numerics->sensitivities.items[value], more))
        return;
    if (graph_op(graph, value) == OP_INPUT)
        raise_body(numerics, graph->infos[value].region, more);
    else if (sensitivity_raise(&numerics->of_outputs.items[graph_producer(graph, value)], more))
        vec_push(graph->heap, &numerics->pending, graph_producer(graph, value));
}

typedef struct Caller {
    Numerics *numerics;
    Sensitivity sensitivity;
} Caller;

static bool share_with_body(Graph *graph, RegionId id, void *context)
{
    (void)graph;
    Caller *call = context;
    raise_body(call->numerics, id, call->sensitivity);
    sensitivity_raise(&call->sensitivity, call->numerics->bodies.items[id].sensitivity);
    return true;
}

static void raise_operands(Numerics *numerics, NodeId node)
{
    Graph *graph = numerics->graph;
    Caller call = {numerics, numerics->of_outputs.items[node]};
    RegionId function = intmap_get(&numerics->functions, graph_op(graph, node));
    if (function)
        share_with_body(graph, function, &call);
    graph_each_nested(graph, node, share_with_body, &call);
    /* Finding what is asked walks all operands, so those that are used alike share the answer. */
    Sensitivity asked = call.sensitivity;
    FloatUse last_use = USE_AS_BEFORE;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId operand = graph_operand(graph, node, i);
        if (!operand || graph_constant(graph, operand))
            continue;
        FloatUse use = float_use(&numerics->facts.items[node], i);
        if (!function && use != last_use)
            asked = sensitivity_of_operand(graph, node, i, call.sensitivity, numerics->facts.items);
        last_use = use;
        raise_value(numerics, operand, asked);
    }
}

static void raise_outputs(Numerics *numerics, NodeId result)
{
    Graph *graph = numerics->graph;
    Sensitivity asked = SENSITIVITY_OF_OUTPUT;
    sensitivity_raise(&asked, numerics->bodies.items[graph->infos[result].region].sensitivity);
    for (uint32_t i = 0; i < graph_arity(graph, result); i++)
        raise_value(numerics, graph_operand(graph, result, i), asked);
}

static void settle(Numerics *numerics)
{
    Graph *graph = numerics->graph;
    while (numerics->pending.count) {
        NodeId node = vec_pop(&numerics->pending);
        if (!graph_has(graph, node, NODE_ATTACHED))
            continue;
        if (graph_op(graph, node) == OP_RETURN)
            raise_outputs(numerics, node);
        else if (graph_op(graph, node) >= OP_FIRST)
            raise_operands(numerics, node);
    }
}

void numerics_analyse(Numerics *numerics)
{
    Graph *graph = numerics->graph;
    assert(graph->dialect && graph->dialect->float_facts);
    forget_bodies(numerics);
    make_room(numerics);
    for (RegionId id = 0; id < graph->regions.count; id++)
        if (graph_region(graph, id)->kind == REGION_FUNCTION)
            *intmap_at(graph->heap, &numerics->functions, graph_region(graph, id)->function) = id;
    for (RegionId id = 0; id < graph->regions.count; id++)
        if (id == MAIN_REGION || graph_region(graph, id)->kind == REGION_FUNCTION)
            enter_region(graph, id, numerics);
    settle(numerics);
}

void numerics_add_node(Numerics *numerics, NodeId node)
{
    assert(graph_has(numerics->graph, node, NODE_ATTACHED));
    make_room(numerics);
    enter_node(numerics, node);
}

void numerics_replace(Numerics *numerics, NodeId from, NodeId to)
{
    raise_value(numerics, to, numerics_sensitivity(numerics, from));
    settle(numerics);
}

/* A node whose operands are asked for nothing but what its one output passes on. */
static bool is_plain(const Numerics *numerics, NodeId node)
{
    const Graph *graph = numerics->graph;
    return graph_has(graph, node, NODE_ATTACHED) && graph_op(graph, node) >= OP_FIRST &&
           !graph_has(graph, node, NODE_REGIONS | NODE_SEVERAL) && graph_arity(graph, node) < WIDE_NODE &&
           !intmap_get(&numerics->functions, graph_op(graph, node));
}

/* Says whether the value's readers ask less than was known. */
static bool ask_again(Numerics *numerics, NodeId value)
{
    Graph *graph = numerics->graph;
    Sensitivity known = numerics->sensitivities.items[value], asked = {0};
    if ((known.accuracy <= ACCURACY_NORMWISE && !known.sign_reader) || !is_plain(numerics, value) ||
        graph_use_count(graph, value) >= WIDE_NODE)
        return false;
    const FloatFacts *facts = numerics->facts.items;
    graph_each_use (use, graph, value) {
        NodeId reader = graph_user(graph, use);
        if (!is_plain(numerics, reader))
            return false;
        Sensitivity more = numerics->of_outputs.items[reader];
        more = sensitivity_of_operand(graph, reader, graph_use_index(graph, use), more, facts);
        sensitivity_raise(&asked, sensitivity_within(more, facts[value].range));
    }
    Sensitivity both = asked;
    if (!sensitivity_raise(&both, known) || sensitivity_raise(&known, asked))
        return false;
    numerics->sensitivities.items[value] = numerics->of_outputs.items[value] = asked;
    return true;
}

void numerics_relax(Numerics *numerics, NodeId value, IdVec *relaxed)
{
    Graph *graph = numerics->graph;
    settle(numerics);
    size_t next = relaxed->count;
    if (graph_has(graph, value, NODE_ATTACHED) && ask_again(numerics, value))
        vec_push(graph->heap, relaxed, value);
    for (; next < relaxed->count; next++) {
        for (uint32_t i = 0; i < graph_arity(graph, relaxed->items[next]); i++) {
            NodeId operand = graph_operand(graph, relaxed->items[next], i);
            if (operand && ask_again(numerics, operand))
                vec_push(graph->heap, relaxed, operand);
        }
    }
}

const FloatFacts *numerics_facts(const Numerics *numerics)
{
    return numerics->facts.items;
}

Sensitivity numerics_sensitivity(const Numerics *numerics, NodeId value)
{
    assert(value < numerics->sensitivities.count);
    return numerics->sensitivities.items[value];
}
