/* From the values that a rule gives to a proposal for rewrite/. */
#include "exec/vm/vm.h"
#include "lang/builtin/integers.h"

/* A back end that lists its operators is not the dialect's usual runtime, unless it says so. */
bool vm_checks_kernels(const Matcher *matcher)
{
    const Dialect *dialect = matcher->graph->dialect;
    Val asked = matcher->options[OPTION_CHECK_KERNELS];
    if (!dialect || !dialect->kernel)
        return false;
    if (asked.kind == VAL_BOOL)
        return asked.integer;
    return matcher->options[OPTION_SUPPORTED].kind != VAL_LIST;
}

static bool describes_floats(const Graph *graph)
{
    return graph->dialect && graph->dialect->float_facts;
}

/* As far as the checks are concerned. */
FloatChange matcher_float_change(const Matcher *matcher, const Rule *rule)
{
    if (rule->floats == FLOATS_EXACT || !describes_floats(matcher->graph) || is_true(matcher->options[rule->fast_math]))
        return FLOATS_EXACT;
    return rule->floats;
}

void matcher_analyse_floats(Matcher *matcher)
{
    matcher->checks_floats = matcher->rewriter.has_numerics = false;
    vec_each (member, &matcher->pass->members)
        matcher->checks_floats |= matcher_float_change(matcher, member->rule) != FLOATS_EXACT;
}

void matcher_relax_floats(Matcher *matcher, const IdVec *released, IdVec *relaxed)
{
    for (size_t i = 0; matcher->checks_floats && matcher->rewriter.has_numerics && i < released->count; i++)
        numerics_relax(matcher->rewriter.numerics, released->items[i], relaxed);
}

Numerics *matcher_numerics(Matcher *matcher)
{
    return describes_floats(matcher->graph) ? rewriter_numerics(&matcher->rewriter) : NULL;
}

/* A number stands for a tensor of the root's type. */
static NodeId fill_like(Matcher *matcher, NodeId root, Val number)
{
    Graph *graph = matcher->graph;
    const Type *type = graph_type(graph, root);
    size_t count, size;
    if (!type_dtype(type) || type_count(type) < 0) {
        if (!graph->dialect && type_rank(type) <= 0)
            return vm_to_node(matcher, number, type_dtype(type));
        vm_refuse(matcher, "the result is a number, but the type and shape of the value are not known");
        return NO_NODE;
    }
    if (!tensor_measure(type->dtype, (uint32_t)type->rank, type->dims, &count, &size) ||
        (count > 1 && size > vm_fold_limit(matcher))) {
        vm_refuse(matcher, "the result is a number, but a constant of that shape would bloat the file");
        return NO_NODE;
    }
    Tensor *tensor = tensor_new(matcher->heap, type->dtype, (uint32_t)type->rank, type->dims);
    NodeId constant = vm_hold(matcher, graph_draft_constant(graph, tensor)).id;
    for (size_t i = 0; i < count; i++) {
        if (!val_store(tensor, i, number)) {
            vm_refuse(matcher, "the result does not fit in %s", dtype_name(type->dtype));
            return NO_NODE;
        }
    }
    return constant;
}

static NodeId result_node(Matcher *matcher, NodeId root, Val result)
{
    DType dtype = type_dtype(graph_type(matcher->graph, root));
    if (is_integer_value(result) && dtype_is_integer(dtype) &&
        (signature_of(matcher->graph, root) ||
         (matcher->graph->is_ir && result.kind != VAL_WIDE && signature_literal_fits(result, dtype))))
        result = val_wrapped(integers_low_bits(result), dtype);
    if (val_is_number(result))
        return fill_like(matcher, root, result);
    if (result.kind == VAL_LIST && !dtype && matcher->graph->dialect) {
        vm_refuse(matcher, "the result is a list, but the dtype of the value is not known");
        return NO_NODE;
    }
    return vm_to_node(matcher, result, dtype);
}

/* Several results for one root stand for all the outputs of its node. */
static bool pair_up(Matcher *matcher, Val *roots, Val *results)
{
    Graph *graph = matcher->graph;
    if (results->count == 1 && results->items[0].kind == VAL_LIST) {
        Val inner = results->items[0];
        if (roots->count > 1 || (inner.count && inner.items[0].kind == VAL_NODE &&
                                 inner.count == graph_output_count(graph, roots->items[0].id) &&
                                 graph_has(graph, roots->items[0].id, NODE_SEVERAL)))
            *results = inner;
    }
    if (roots->count == results->count)
        return true;
    NodeId node = graph_producer(graph, roots->items[0].id);
    if (roots->count > 1 || results->count != graph_output_count(graph, node) ||
        vm_attempt(matcher)->purpose == FOR_TERM) {
        vm_refuse(matcher, "the numbers of results and values differ: %u and %u", results->count,
                  roots->count > 1 ? roots->count : graph_output_count(graph, node));
        return false;
    }
    Val *outputs = arena_new(&matcher->scratch, Val, results->count);
    for (uint32_t i = 0; i < results->count; i++)
        outputs[i] = val_node(graph_output(graph, node, i));
    *roots = val_list(outputs, results->count);
    return true;
}

/* A root that nothing reads is left alone, unless it is an effect, which `none` removes. */
static void add_replacement(Matcher *matcher, Proposal *proposal, NodeId root, Val value)
{
    Graph *graph = matcher->graph;
    bool is_read = proposal->purpose != FOR_GRAPH || graph_use_count(graph, root);
    if (!is_read && !(graph_has(graph, root, NODE_PINNED) && graph_is_effect(graph, root)))
        return;
    NodeId result = NO_NODE;
    if (is_read || value.kind != VAL_NONE)
        result = result_node(matcher, root, value);
    proposal->replacements[proposal->replacement_count++] = (Replacement){root, result};
}

/* A rule that asks which effect comes before or after answers for their order itself. */
static bool is_only_inspected(Matcher *matcher, NodeId node, const Proposal *proposal)
{
    if (!(matcher->compiled->rules[vm_attempt(matcher)->rule->def.index].reads & READS_ORDER))
        return false;
    for (uint32_t i = 0; i < proposal->replacement_count; i++)
        if (graph_producer(matcher->graph, proposal->replacements[i].root) == node)
            return false;
    return graph_is_effect(matcher->graph, node);
}

/* Leaves distinct nodes of the graph in the list of impure nodes, from `start` on. */
static void tidy_matched(Matcher *matcher, size_t start, const Proposal *proposal)
{
    Graph *graph = matcher->graph;
    IdVec *matched = &matcher->impure;
    size_t count = start;
    for (size_t i = start; i < matched->count; i++) {
        NodeId node = matched->items[i];
        if (graph_has(graph, node, NODE_ATTACHED) && !graph_has(graph, node, NODE_MARKED) &&
            !is_only_inspected(matcher, node, proposal)) {
            graph->nodes[node].flags |= NODE_MARKED;
            matched->items[count++] = node;
        }
    }
    matched->count = count;
    for (size_t i = start; i < count; i++)
        graph->nodes[matched->items[i]].flags &= (uint8_t)~NODE_MARKED;
}

/* What the checks on effects need to know of the attempt. */
static void add_impure_nodes(Matcher *matcher, Proposal *proposal)
{
    const Attempt *attempt = vm_attempt(matcher);
    tidy_matched(matcher, attempt->start.impure, proposal);
    proposal->matched = matcher->impure.items + attempt->start.impure;
    proposal->matched_count = matcher->impure.count - attempt->start.impure;
}

bool vm_propose(Matcher *matcher, Val roots, Val results)
{
    if (results.kind != VAL_LIST) {
        vm_refuse(matcher, "the result is not known");
        return false;
    }
    if (!pair_up(matcher, &roots, &results))
        return false;
    Attempt *attempt = vm_attempt(matcher);
    assert(attempt->rule && attempt->outcome < OUTCOME_READY);
    Proposal proposal = {.purpose = attempt->purpose,
                         .floats = matcher_float_change(matcher, attempt->rule),
                         .replacements = arena_new(&matcher->scratch, Replacement, roots.count),
                         .copies = &matcher->copies};
    for (uint32_t i = 0; i < roots.count && !matcher->call.fault; i++)
        add_replacement(matcher, &proposal, roots.items[i].id, results.items[i]);
    if (matcher->call.fault)
        return false;
    if (matcher->impure.count > attempt->start.impure)
        add_impure_nodes(matcher, &proposal);
    proposal.draft_count = matcher->held.count - attempt->start.held;
    if (proposal.draft_count)
        proposal.drafts = matcher->held.items + attempt->start.held;
    Plan plan;
    const char *refusal = plan_rewrite(&matcher->rewriter, &proposal, &plan);
    if (!refusal && proposal.purpose != FOR_TERM && matcher->options[OPTION_SUPPORTED].kind == VAL_LIST)
        refusal = vm_check_supported(matcher, &plan);
    if (!refusal && proposal.purpose == FOR_GRAPH)
        refusal = plan_check_runnable(&matcher->rewriter, &plan, vm_checks_kernels(matcher));
    if (refusal) {
        vm_refuse(matcher, "%s", refusal);
        return false;
    }
    attempt = vm_attempt(matcher); /* previews may have moved it */
    attempt->plan = plan;
    attempt->outcome = OUTCOME_READY;
    attempt->reason = NULL;
    return true;
}
