/* The facts of one node, from its class and the facts of its operands. */
#include "dialects/onnx/floats/classes.h"
#include "dialects/onnx/schema/named.h"
#include "graph/ranges.h"

#include <float.h>

/* A product with at least so many terms for each result is a layer. */
enum { MIN_LAYER_TERMS = 16 };
/* So many weights show whether they were trained. */
enum { MAX_SEEN_WEIGHTS = 4096 };
/* A sum of no more terms than this, such as the two parts of a complex number, averages no errors out. */
enum { MAX_FEW_TERMS = 4 };
/* Beyond this angle, the last digit of the angle shows in its sine. */
enum { MAX_SMALL_ANGLE = 64, MAX_SMALL_HALF_ANGLE = 4 };
/* A higher power brings the last digits of its base to the front. */
enum { MAX_SMALL_EXPONENT = 256 };

/* A channel whose scale is so much smaller than the largest one adds nothing to any result. */
#define DEAD_CHANNEL 0x1p-24

#define ZERO ((Interval){0, 0})
#define ONE ((Interval){1, 1})

typedef struct NodeView {
    Graph *graph;
    NodeId node;
    const FloatFacts *known;
    FloatFacts *facts;
} NodeView;

static NodeId operand(const NodeView *view, uint32_t index)
{
    return graph_operand(view->graph, view->node, index);
}

static Interval range_of(const NodeView *view, uint32_t index)
{
    return view->known[operand(view, index)].range;
}

/* A named operand that is a number, or `otherwise` if it is absent. */
static Interval named_range(const NodeView *view, const char *key, double otherwise)
{
    Arena scratch = {.heap = view->graph->heap};
    Operand named = named_operand(view->graph, &scratch, view->node, key);
    Interval range = RANGE_ALL;
    if (named.value.kind == VAL_NONE)
        range = (Interval){otherwise, otherwise};
    else if (val_is_number(named.value) && !isnan(val_real(named.value)))
        range = (Interval){val_real(named.value), val_real(named.value)};
    else if (named.input)
        range = range_of(view, named.input - 1);
    arena_free(&scratch);
    return range;
}

static Interval fold_operands(const NodeView *view, Interval (*combine)(Interval, Interval))
{
    Interval range = range_of(view, 0);
    for (uint32_t i = 1; i < graph_arity(view->graph, view->node); i++)
        range = combine(range, range_of(view, i));
    return range;
}

static Interval moved_range(const NodeView *view)
{
    Interval range = {INFINITY, -INFINITY};
    for (uint32_t i = 0; i < graph_arity(view->graph, view->node); i++)
        if (operand(view, i) && float_use(view->facts, i) == USE_MOVED)
            range = range_hull(range, range_of(view, i));
    return range.low <= range.high ? range : RANGE_ALL;
}

static void describe_gather(const NodeView *view)
{
    view->facts->range = range_of(view, 0);
    view->facts->is_embedding = view->known[operand(view, 0)].is_sampled && !view->known[operand(view, 1)].is_constant;
}

static void describe_fill(const NodeView *view)
{
    const Attr *attr = graph_attr(view->graph, view->node, "value");
    view->facts->is_constant = true;
    if (!attr)
        view->facts->range = ZERO;
    if (!attr || attr->value.kind != VAL_TENSOR)
        return;
    const Tensor *value = attr->value.tensor;
    if (value->count == 1 && dtype_is_numeric(value->dtype) && !isnan(tensor_float(value, 0)))
        view->facts->range = (Interval){tensor_float(value, 0), tensor_float(value, 0)};
}

/* Rounding to another float is a step too, but one in the last digits of the narrower of the two. */
static void describe_cast(const NodeView *view)
{
    DType from = type_dtype(graph_type(view->graph, operand(view, 0)));
    DType to = type_dtype(graph_type(view->graph, view->node));
    Interval range = range_of(view, 0);
    view->facts->range = range;
    view->facts->is_switch = !dtype_is_float(from) || view->known[operand(view, 0)].is_switch;
    if (to == DTYPE_F16 && range_smallest(range) < 0x1p-24)
        view->facts->range = range_hull(range, ZERO);
    if (to == DTYPE_STRING)
        view->facts->uses[0] = USE_BITS;
    else if (!dtype_is_float(to) && to != DTYPE_BOOL)
        view->facts->uses[0] = USE_STEPS;
    else if (from != to)
        view->facts->uses[0] = USE_THRESHOLD;
}

static void describe_addition(const NodeView *view, bool subtracts)
{
    Interval sum = range_of(view, 0);
    Interval terms = sum;
    for (uint32_t i = 1; i < graph_arity(view->graph, view->node); i++) {
        Interval term = subtracts ? range_negate(range_of(view, i)) : range_of(view, i);
        sum = range_add(sum, term);
        terms = range_hull(terms, term);
    }
    view->facts->range = sum;
    view->facts->slopes[0] = ONE;
    view->facts->slopes[1] = subtracts ? range_negate(ONE) : ONE;
    view->facts->is_switch =
        subtracts && range_of(view, 0).low == 1 && range_of(view, 0).high == 1 && view->known[operand(view, 1)].is_raw;
    view->facts->may_cancel = range_has_both_signs(terms);
}

/* What operand `index` makes of the other one, if it is a constant in that range. */
static Interval slope_of(const NodeView *view, uint32_t index, Interval factor)
{
    return view->known[operand(view, index)].is_constant ? factor : ZERO;
}

static void describe_multiplication(const NodeView *view, bool divides)
{
    Interval left = range_of(view, 0);
    Interval right = divides ? range_invert(range_of(view, 1)) : range_of(view, 1);
    if (!divides && operand(view, 0) == operand(view, 1))
        view->facts->range = range_power(left, (Interval){2, 2});
    else
        view->facts->range = range_multiply(left, right);
    view->facts->slopes[0] = slope_of(view, 1, right);
    view->facts->slopes[1] = divides ? ZERO : slope_of(view, 0, left);
}

/* For a factor that is an attribute, or that follows from several operands. */
static void note_gain(const NodeView *view, double gain)
{
    if (gain > MAX_GAIN)
        view->facts->uses[0] = USE_SINGULAR;
}

static double alpha_of(const NodeView *view)
{
    const Attr *alpha = graph_attr(view->graph, view->node, "alpha");
    return alpha && val_is_number(alpha->value) ? fabs(val_real(alpha->value)) : 1;
}

static void describe_power(const NodeView *view)
{
    Interval exponent = range_of(view, 1);
    view->facts->range = range_power(range_of(view, 0), exponent);
    if (exponent.low == exponent.high && fabs(exponent.low) < FLT_MAX)
        view->facts->power = (float)exponent.low;
    if (range_largest(exponent) > MAX_SMALL_EXPONENT)
        view->facts->uses[0] = USE_THRESHOLD;
    else if (exponent.low < 0)
        view->facts->uses[0] = view->known[operand(view, 0)].is_constant ? USE_SINGULAR : USE_DIVISOR;
    else if (exponent.low >= 1)
        view->facts->uses[0] = USE_FACTOR;
    if (view->known[operand(view, 1)].is_constant)
        view->facts->uses[1] = USE_NONE;
    else if (range_of(view, 0).low < 0) /* a negative number has only whole powers */
        view->facts->uses[1] = USE_THRESHOLD;
}

static void describe_wave(const NodeView *view)
{
    DType dtype = type_dtype(graph_type(view->graph, view->node));
    bool is_half = dtype == DTYPE_F16 || dtype == DTYPE_BF16;
    if (range_largest(range_of(view, 0)) > (is_half ? MAX_SMALL_HALF_ANGLE : MAX_SMALL_ANGLE))
        view->facts->uses[0] = USE_THRESHOLD;
}

/* How many elements of the first operand there are for each of the result, as far as sizes are numbers. */
static double pooled_terms(const NodeView *view)
{
    const Type *before = graph_type(view->graph, operand(view, 0));
    const Type *after = graph_type(view->graph, view->node);
    if (type_rank(before) < 0 || type_rank(after) < 0)
        return INFINITY;
    double terms = 1;
    int open_axes = 0;
    for (int32_t i = 0; i < before->rank; i++) {
        if (dim_is_number(before->dims[i]))
            terms *= (double)before->dims[i];
        else
            open_axes++;
    }
    for (int32_t i = 0; i < after->rank; i++) {
        if (dim_is_number(after->dims[i]))
            terms /= (double)MAX(after->dims[i], 1);
        else
            open_axes--;
    }
    return open_axes > 0 ? INFINITY : terms;
}

static void describe_pooling(const NodeView *view, Formula formula)
{
    Interval term = range_of(view, 0);
    if (pooled_terms(view) <= MAX_FEW_TERMS)
        view->facts->uses[0] = USE_SMOOTH;
    if (formula == FORMULA_LENGTH)
        return;
    view->facts->range = formula == FORMULA_MEAN ? range_hull(term, ZERO) : range_of_sum(term);
    view->facts->may_cancel = range_has_both_signs(term);
}

/* Weights that somebody chose, such as ones, halves or a diagonal, give exact sums. Trained ones have all their digits,
 * in more than a few of the terms of each result. */
static bool is_trained(const Tensor *weight, double terms)
{
    size_t found = 0, seen = 0;
    while (found < MIN_LAYER_TERMS && seen < MIN(weight->count, MAX_SEEN_WEIGHTS)) {
        double scaled = 64 * tensor_float(weight, seen++);
        found += scaled != rint(scaled);
    }
    return terms * (double)found > MAX_FEW_TERMS * (double)seen;
}

/* How many products each result adds up at least, away from the borders of an image. */
static double product_terms(const NodeView *view, const Tensor *weight)
{
    Str name = graph_op_of(view->graph, view->node)->name;
    if (str_is(name, "Conv"))
        return (double)weight->count / (double)weight->dims[0];
    if (str_is(name, "ConvTranspose"))
        return (double)weight->dims[0] / named_range(view, "group", 1).high;
    const Attr *flipped = graph_attr(view->graph, view->node, "transB");
    bool is_flipped = flipped && flipped->value.kind == VAL_INT && flipped->value.integer;
    return (double)weight->dims[weight->rank - (is_flipped ? 1 : 2)];
}

static bool is_layer(const NodeView *view)
{
    const Tensor *weight = graph_constant(view->graph, operand(view, 1));
    if (!weight || !dtype_is_float(weight->dtype) || weight->rank < 2 || weight->count == 0)
        return false;
    double terms = product_terms(view, weight);
    return terms >= MIN_LAYER_TERMS && is_trained(weight, terms);
}

/* Above level 1, the runtime may round the input to 16 bits, or quantise it. */
static void describe_packed_product(const NodeView *view)
{
    const Attr *level = graph_attr(view->graph, view->node, "accuracy_level");
    if (level && (level->value.kind != VAL_INT || level->value.integer > 1))
        view->facts->uses[0] = USE_STEPS;
}

static void describe_product(const NodeView *view)
{
    Interval term = range_multiply(range_of(view, 0), range_of(view, 1));
    if (operand(view, 2))
        term = range_hull(term, range_of(view, 2));
    if (graph_attr(view->graph, view->node, "alpha") || graph_attr(view->graph, view->node, "beta"))
        term = RANGE_ALL;
    view->facts->range = range_of_sum(term);
    view->facts->may_cancel = range_has_both_signs(term);
    view->facts->is_layer = is_layer(view);
    note_gain(view, alpha_of(view));
    const Attr *beta = graph_attr(view->graph, view->node, "beta");
    const FloatFacts *bias = &view->known[operand(view, 2)];
    if (beta && val_is_number(beta->value) && fabs(val_real(beta->value)) > 1 && bias->is_constant)
        view->facts->hidden_term = fabs(val_real(beta->value)) * bias->largest;
}

/* Runtimes multiply out the mean that a normalisation takes away. */
static void describe_centring(const NodeView *view)
{
    double size = view->known[operand(view, 0)].size;
    if (size > MAX_GAIN)
        view->facts->hidden_term = size;
}

/* A channel that died in training has a mean but no spread. It does not count, since its scale has all but vanished. */
static void describe_batch_norm(const NodeView *view)
{
    enum { SCALE, BIAS, MEAN, VARIANCE, COUNT };
    const Tensor *tensors[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        tensors[i] = graph_constant(view->graph, operand(view, i + 1));
        if (!tensors[i] || !dtype_is_float(tensors[i]->dtype) || tensors[i]->count != tensors[0]->count) {
            describe_centring(view);
            return;
        }
    }
    double epsilon = named_range(view, "epsilon", 0).low;
    size_t channels = tensors[SCALE]->count;
    double dead = DEAD_CHANNEL * fmax(view->known[operand(view, 1)].largest, view->known[operand(view, 2)].largest);
    double gains = 0;
    for (size_t i = 0; i < channels; i++) {
        double scale = fabs(tensor_float(tensors[SCALE], i));
        double gain = scale / sqrt(tensor_float(tensors[VARIANCE], i) + epsilon);
        double output = fmax(fmax(scale, fabs(tensor_float(tensors[BIAS], i))), dead);
        double shift = gain * fabs(tensor_float(tensors[MEAN], i));
        view->facts->hidden_term = fmax(view->facts->hidden_term, shift / output);
        gains += gain;
    }
    note_gain(view, gains / (double)channels);
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static void apply_formula(const NodeView *view, Formula formula)
{
    FloatFacts *facts = view->facts;
    Interval first = range_of(view, 0);
    switch (formula) {
    case FORMULA_FIXED: break;
    case FORMULA_MOVE: facts->range = moved_range(view); break;
    case FORMULA_REARRANGE:
        facts->range = first;
        facts->slopes[0] = ONE;
        facts->is_switch = view->known[operand(view, 0)].is_switch;
        break;
    case FORMULA_GATHER: describe_gather(view); break;
    case FORMULA_MAX_POOL:
        facts->range = first;
        if (graph_output_count(view->graph, view->node) > 1) /* the indices rank the input */
            facts->uses[0] = USE_THRESHOLD;
        break;
    case FORMULA_PAD:
        facts->range = range_hull(moved_range(view), ZERO);
        if (graph_attr(view->graph, view->node, "value"))
            facts->range = range_hull(facts->range, named_range(view, "value", 0));
        break;
    case FORMULA_FILL: describe_fill(view); break;
    case FORMULA_CAST: describe_cast(view); break;
    case FORMULA_NEG:
        facts->range = range_negate(first);
        facts->slopes[0] = range_negate(ONE);
        break;
    case FORMULA_ABS: facts->range = range_abs(first); break;
    case FORMULA_RELU: facts->range = range_max(first, ZERO); break;
    case FORMULA_SLOPE: note_gain(view, fmax(alpha_of(view), view->known[operand(view, 1)].largest)); break;
    case FORMULA_CLIP:
        facts->range =
            range_min(range_max(first, named_range(view, "min", -INFINITY)), named_range(view, "max", INFINITY));
        break;
    case FORMULA_MAX: facts->range = fold_operands(view, range_max); break;
    case FORMULA_MIN: facts->range = fold_operands(view, range_min); break;
    case FORMULA_ADD:
    case FORMULA_SUB: describe_addition(view, formula == FORMULA_SUB); break;
    case FORMULA_MUL:
    case FORMULA_DIV: describe_multiplication(view, formula == FORMULA_DIV); break;
    case FORMULA_RECIPROCAL: facts->range = range_invert(first); break;
    case FORMULA_POW: describe_power(view); break;
    case FORMULA_SQRT:
        facts->range = range_power(range_max(first, ZERO), (Interval){0.5, 0.5});
        facts->power = 0.5F;
        break;
    case FORMULA_EXP: facts->range = (Interval){exp(first.low), exp(first.high)}; break;
    case FORMULA_SIGMOID: facts->range = (Interval){sigmoid(first.low), sigmoid(first.high)}; break;
    case FORMULA_WAVE: describe_wave(view); break;
    case FORMULA_SUM:
    case FORMULA_MEAN:
    case FORMULA_LENGTH: describe_pooling(view, formula); break;
    case FORMULA_PRODUCT: describe_product(view); break;
    case FORMULA_PACKED_PRODUCT: describe_packed_product(view); break;
    case FORMULA_BATCH_NORM: describe_batch_norm(view); break;
    case FORMULA_CENTRING_NORM: describe_centring(view); break;
    }
}

static bool is_raw(const NodeView *view, Formula formula)
{
    if (formula == FORMULA_MUL)
        return view->known[operand(view, 0)].is_raw && view->known[operand(view, 1)].is_raw;
    if (formula == FORMULA_CAST)
        return view->known[operand(view, 0)].is_raw;
    bool moves = false;
    for (uint32_t i = 0; i < graph_arity(view->graph, view->node); i++) {
        const FloatFacts *moved = &view->known[operand(view, i)];
        if (!operand(view, i) || float_use(view->facts, i) != USE_MOVED)
            continue;
        if (!moved->is_raw && !moved->is_constant)
            return false;
        moves = true;
    }
    return moves;
}

FloatFacts onnx_float_facts(Graph *graph, NodeId node, uint32_t class_index, const FloatFacts *known)
{
    const FloatClass *row = &float_classes[class_index];
    FloatFacts facts = {.range = row->range.low < row->range.high ? row->range : RANGE_ALL,
                        .may_cancel = row->flags & MAY_CANCEL,
                        .normalises = row->flags & NORMALISES,
                        .is_widened = type_dtype(graph_type(graph, node)) == DTYPE_F16 && !(row->flags & NEVER_ROUNDS),
                        .is_exact = row->flags & (NEVER_ROUNDS | ROUNDS_EXACTLY)};
    assert(row->uses[0] != USE_AS_BEFORE);
    for (uint32_t i = 0; i < MAX_FLOAT_USES; i++)
        facts.uses[i] = row->uses[i] == USE_AS_BEFORE ? facts.uses[i - 1] : row->uses[i];
    NodeView view = {graph, node, known, &facts};
    facts.is_raw = is_raw(&view, row->formula);
    apply_formula(&view, row->formula);
    return facts;
}
