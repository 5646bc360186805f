/* Whether two results have the same value, as far as samples of integers and Booleans show. */
#include "base/hash.h"
#include "check/conflicts/checker.h"

enum { MAX_OPERANDS = 16, SMALL = 8, UNTYPED_MASK = 127 };

/* Small numbers, the ends of the type, and any others. An untyped input must be a word at whatever width is meant. */
static int64_t pick_number(Str name, uint32_t sample, DType dtype, bool is_untyped)
{
    uint64_t dice = hash_mix(hash_mix(hash_bytes(name.data, name.length), sample), 0x5851F42D4C957F2DU);
    if (dtype == DTYPE_BOOL)
        return (int64_t)(dice >> 32 & 1);
    uint64_t sign = UINT64_C(1) << (dtype_width(dtype) - 1), any = hash_mix(dice, sample);
    uint64_t numbers[] = {0, 1, UINT64_MAX, sign, sign - 1, any % SMALL, any % SMALL, any, any, any};
    uint64_t number = numbers[(dice >> 32) % COUNT_OF(numbers)];
    return (int64_t)(is_untyped ? number & UNTYPED_MASK : number);
}

static bool is_whole_number(DType dtype)
{
    return dtype == DTYPE_BOOL || dtype_is_integer(dtype);
}

typedef struct Sample {
    Checker *checker;
    Matcher *matcher;
    DType untyped;
    uint32_t number;
    Tensor **computed; /* for each node; NULL is poison */
    Values *values;
} Sample;

static Tensor *value_of(const Sample *sample, NodeId value)
{
    Graph *graph = sample->checker->graph;
    if (graph_constant(graph, value))
        return graph_constant(graph, value);
    if (graph_op(graph, value) != OP_INPUT)
        return sample->computed[value];
    DType own = type_dtype(graph_type(graph, value)), dtype = own ? own : sample->untyped;
    sample->values->has_untyped_input |= !own;
    sample->values->are_known &= is_whole_number(dtype);
    if (!is_whole_number(dtype))
        return NULL;
    Tensor *tensor = tensor_new(graph->heap, dtype, 0, NULL);
    tensor_set_int(tensor, 0, pick_number(graph_name(graph, value), sample->number, dtype, !own));
    return tensor;
}

static bool has_meaning(const Checker *checker, NodeId node)
{
    const Def *def = program_declaration(checker->program, graph_op(checker->graph, node));
    for (uint32_t i = 0; i < graph_arity(checker->graph, node); i++)
        if (!graph_operand(checker->graph, node, i))
            return false;
    return def && def->ir && def->ir->results.count && graph_arity(checker->graph, node) <= MAX_OPERANDS &&
           graph_output_count(checker->graph, node) == 1 && graph_is_pure(checker->graph, node);
}

/* False if the graph is undefined, or cannot be computed. */
static bool compute_nodes(const Sample *sample)
{
    Graph *graph = sample->checker->graph;
    graph_each_node (node, graph, MAIN_REGION) {
        if (graph_op(graph, node) < OP_FIRST)
            continue;
        Tensor *inputs[MAX_OPERANDS];
        for (uint32_t i = 0; i < graph_arity(graph, node); i++)
            inputs[i] = value_of(sample, graph_operand(graph, node, i));
        MeaningEnd end = matcher_meaning(sample->matcher, node, inputs, &sample->computed[node]);
        sample->values->are_known &= end != MEANING_TOO_LONG && (end != MEANING_DONE || sample->computed[node]);
        if (end == MEANING_UNDEFINED || !sample->values->are_known)
            return false;
    }
    return true;
}

static void hash_outputs(const Sample *sample)
{
    Graph *graph = sample->checker->graph;
    Values *values = sample->values;
    NodeId result = graph_region(graph, MAIN_REGION)->result;
    for (uint32_t i = 0; i < graph_arity(graph, result); i++) {
        const Tensor *tensor = value_of(sample, graph_operand(graph, result, i));
        if (!tensor)
            return;
        values->are_known &= is_whole_number(tensor->dtype);
        for (size_t j = 0; values->are_known && j < tensor->count; j++)
            values->hashes[sample->number] = hash_mix(values->hashes[sample->number], (uint64_t)tensor_int(tensor, j));
    }
    values->defined |= UINT64_C(1) << sample->number;
}

Values values_compute(Checker *checker, DType untyped)
{
    Graph *graph = checker->graph;
    Values values = {.are_known = !graph->dialect};
    graph_each_node (node, graph, MAIN_REGION)
        values.are_known &= graph_op(graph, node) < OP_FIRST || has_meaning(checker, node);
    if (!values.are_known)
        return values;
    Tensor **computed = heap_new(checker->sandbox, Tensor *, graph->node_count);
    Sample sample = {checker, sandbox_matcher(checker), untyped, 0, computed, &values};
    for (; sample.number < SAMPLE_COUNT && values.are_known; sample.number++)
        if (compute_nodes(&sample))
            hash_outputs(&sample);
    matcher_free(sample.matcher);
    return values;
}

Grade values_compare(const Values *term, const Values *a, const Values *b)
{
    if (!term->are_known)
        return GRADE_APART;
    if (!term->defined) /* a meaning may also have failed on the dtype that was guessed */
        return term->has_untyped_input ? GRADE_APART : GRADE_UNDEFINED;
    if (!a->are_known || !b->are_known)
        return GRADE_APART;
    if ((a->defined ^ b->defined) & term->defined)
        return GRADE_WRONG;
    for (uint32_t i = 0; i < SAMPLE_COUNT; i++)
        if ((term->defined & a->defined) >> i & 1 && a->hashes[i] != b->hashes[i])
            return GRADE_WRONG;
    return term->defined & ~a->defined ? GRADE_APART : GRADE_EQUAL;
}
