#include "analysis/magnitudes.h"

#include <float.h>

/* Weights are not read to the end: once this many elements have shown both signs, the range is unknown. */
enum { MIN_SCANNED = 256 };
/* Trained weights have channels that died. Numbers below this do not show what the others are like. */
#define DEAD_WEIGHT 0x1p-10
enum { MAX_F16 = 65504 };
/* Masks are filled with this, or with less. */
enum { MASK_FILL = -10000 };

bool may_hold_floats(Graph *graph, NodeId value)
{
    DType dtype = type_dtype(graph_type(graph, value));
    return value != NO_NODE && (dtype == DTYPE_UNKNOWN || dtype_is_float(dtype));
}

double magnitude_max_ratio(DType dtype)
{
    return dtype == DTYPE_F16 || dtype == DTYPE_BF16 ? 16 : 256;
}

bool magnitude_is_extreme(DType dtype, double factor)
{
    double limit = dtype == DTYPE_F16 ? 0x1p10 : 0x1p24;
    return factor != 0 && !(factor <= limit && factor >= 1 / limit);
}

/* Without a call for the usual weights. */
static inline double element_at(const Tensor *tensor, size_t index)
{
    if (tensor->dtype != DTYPE_F32)
        return tensor_float(tensor, index);
    float element;
    memcpy(&element, (const char *)tensor->data + index * sizeof element, sizeof element);
    return element;
}

FloatFacts magnitude_of_constant(const Tensor *tensor)
{
    FloatFacts facts = {.range = RANGE_ALL, .size = 1, .is_constant = true};
    bool is_worth_reading =
        dtype_is_float(tensor->dtype) || (dtype_is_numeric(tensor->dtype) && tensor->count <= MIN_SCANNED);
    if (!is_worth_reading || tensor->count == 0)
        return facts;
    Interval seen = {INFINITY, -INFINITY};
    size_t count = 0;
    double total = 0;
    facts.smallest = INFINITY;
    while (count < tensor->count && (count < MIN_SCANNED || seen.low > -DEAD_WEIGHT || seen.high < DEAD_WEIGHT)) {
        double element = element_at(tensor, count++);
        if (isnan(element)) {
            facts.smallest = 0;
            facts.largest = INFINITY;
            return facts;
        }
        seen.low = MIN(seen.low, element);
        seen.high = MAX(seen.high, element);
        facts.smallest = MIN(facts.smallest, fabs(element));
        total += fabs(element);
    }
    facts.size = total / (double)count;
    facts.largest = range_largest(seen);
    facts.is_sampled = count < tensor->count;
    if (!facts.is_sampled)
        facts.range = seen;
    return facts;
}

void magnitude_complete(const Tensor *tensor, FloatFacts *facts)
{
    for (size_t i = MIN_SCANNED; facts->is_sampled && i < tensor->count; i++) {
        double size = fabs(element_at(tensor, i));
        facts->smallest = MIN(size, facts->smallest);
        facts->largest = isnan(size) ? INFINITY : MAX(size, facts->largest);
    }
    facts->is_sampled = false;
}

static double min_normal(DType dtype)
{
    if (dtype == DTYPE_F16)
        return 0x1p-14;
    return dtype == DTYPE_F64 ? DBL_MIN : FLT_MIN;
}

/* The slice is `run` elements from `first` on, and as many again after each `stride`. */
static bool is_flushed(const Tensor *tensor, size_t first, size_t run, size_t stride)
{
    double limit = min_normal(tensor->dtype);
    for (size_t start = first; start < tensor->count; start += stride)
        for (size_t i = start; i < start + run; i++)
            if (fabs(element_at(tensor, i)) >= limit)
                return false;
    return true;
}

size_t magnitude_count_flushed(const Tensor *tensor)
{
    assert(dtype_is_float(tensor->dtype));
    if (tensor->count <= 1)
        return tensor->count == 1 && is_flushed(tensor, 0, 1, 1);
    size_t flushed = 0;
    size_t stride = tensor->count;
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        size_t run = stride / (size_t)tensor->dims[axis];
        for (size_t first = 0; run < stride && first < stride; first += run)
            flushed += is_flushed(tensor, first, run, stride);
        stride = run;
    }
    return flushed;
}

/* A mask leaves an element as it is, or wipes it out. Neither rounds. */
static bool is_mask(Interval range)
{
    return range.high == 0 && (range.low <= -0x1p32 || range.low == -MAX_F16);
}

double magnitude_of_addend(const Graph *graph, NodeId node, const FloatFacts *facts)
{
    double size = facts[node].hidden_term;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        const FloatFacts *operand = &facts[graph_operand(graph, node, i)];
        if (operand->is_constant && float_use(&facts[node], i) == USE_ADDEND && !is_mask(operand->range))
            size = fmax(size, operand->largest);
    }
    return size;
}

double magnitude_of_factor(const Graph *graph, NodeId node, const FloatFacts *facts)
{
    double size = 1;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        const FloatFacts *operand = &facts[graph_operand(graph, node, i)];
        FloatUse use = float_use(&facts[node], i);
        if (operand->is_constant && (use == USE_FACTOR || use == USE_WEIGHT))
            size *= operand->largest;
        else if (operand->is_constant && use == USE_DIVISOR)
            size /= operand->smallest;
    }
    return size;
}

/* Whether a constant operand is there to wipe elements out, which are then not looked at again. */
static bool is_mask_fill(const Graph *graph, NodeId node, uint32_t index, const FloatFacts *facts)
{
    Interval range = facts[graph_operand(graph, node, index)].range;
    FloatUse use = float_use(&facts[node], index);
    if (use == USE_ADDEND)
        return is_mask(range);
    if (range.high > 0 || range.low > MASK_FILL)
        return false;
    return use == USE_MOVED || (use == USE_FACTOR && facts[graph_operand(graph, node, !index)].is_switch);
}

static double size_of_operand(const Graph *graph, NodeId node, uint32_t index, const FloatFacts *facts)
{
    const FloatFacts *operand = &facts[graph_operand(graph, node, index)];
    FloatUse use = float_use(&facts[node], index);
    if (index == 0 && (facts[node].is_layer || facts[node].normalises))
        return 1;
    if (index == 0 && facts[node].power != 0)
        return pow(operand->size, fabsf(facts[node].power));
    if (!operand->is_constant)
        return operand->size;
    if (use == USE_DIVISOR)
        return operand->smallest;
    /* Trained weights have outliers, which meet inputs that are nearly zero. */
    if (use == USE_WEIGHT)
        return operand->size;
    return is_mask_fill(graph, node, index, facts) ? 0 : operand->largest;
}

double magnitude_of_result(const Graph *graph, NodeId node, const FloatFacts *facts)
{
    const FloatFacts *own = &facts[node];
    double largest = range_largest(own->range);
    double product = 1;
    double term = 0; /* the largest operand that is added or passed on */
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        if (!graph_operand(graph, node, i))
            continue;
        FloatUse use = float_use(own, i);
        double size = size_of_operand(graph, node, i, facts);
        bool is_argument = i == 0 && (use == USE_SMOOTH || use == USE_POOLED || use == USE_SINGULAR);
        if (use == USE_ADDEND || use == USE_MOVED)
            term = fmax(term, size);
        else if (use == USE_DIVISOR)
            product /= size;
        else if (use == USE_FACTOR || use == USE_WEIGHT || is_argument)
            product *= size;
        else if (use == USE_EXPONENT && isfinite(largest))
            product = largest;
    }
    if (own->is_layer)
        product = fmax(product, 1);
    /* The first operand may only pick among the others. */
    FloatUse main_use = float_use(own, float_use(own, 0) == USE_NONE ? 1 : 0);
    double size = main_use == USE_ADDEND || main_use == USE_MOVED ? term : fmax(product, term);
    return fmax(fmin(size, largest), range_smallest(own->range));
}
