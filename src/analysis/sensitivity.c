#include "analysis/sensitivity.h"

#include "analysis/magnitudes.h"

/* For numbers of at least this size, a small absolute error is a small relative one. */
#define FAR_FROM_ZERO 0x1p-4

bool sensitivity_raise(Sensitivity *sensitivity, Sensitivity more)
{
    bool is_raised = false;
    if (more.accuracy > sensitivity->accuracy) {
        sensitivity->accuracy = more.accuracy;
        sensitivity->reader = more.reader;
        is_raised = true;
    }
    if (more.sign_reader && !sensitivity->sign_reader) {
        sensitivity->sign_reader = more.sign_reader;
        is_raised = true;
    }
    return is_raised;
}

Sensitivity sensitivity_within(Sensitivity sensitivity, Interval range)
{
    if (!range_has_zero(range))
        sensitivity.sign_reader = 0;
    if (range_smallest(range) >= FAR_FROM_ZERO && sensitivity.accuracy <= ACCURACY_RELATIVE)
        sensitivity.accuracy = ACCURACY_ABSOLUTE;
    return sensitivity;
}

static double largest_operand(const Graph *graph, NodeId node, FloatUse use, const FloatFacts *facts)
{
    double size = 0;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        const FloatFacts *operand = &facts[graph_operand(graph, node, i)];
        if (!operand->is_constant && float_use(&facts[node], i) == use)
            size = fmax(size, operand->size);
    }
    return size;
}

/* What the node itself asks of the operand, whatever reads it. */
static Accuracy own_accuracy(Graph *graph, NodeId node, FloatUse use, const FloatFacts *facts)
{
    /* These keep the absolute error of an operand, which is large if the operand is. */
    bool keeps_error = use == USE_EXPONENT || (use == USE_ADDEND && facts[node].may_cancel);
    if (keeps_error && largest_operand(graph, node, use, facts) > MAX_GAIN)
        return ACCURACY_TIES;
    if (use == USE_MOVED || use == USE_EXPONENT)
        return ACCURACY_ABSOLUTE;
    if (use == USE_STEPS || use == USE_BITS)
        return ACCURACY_EXACT;
    /* Adding a large constant rounds, and taking one away leaves only the last digits. */
    double max_ratio = magnitude_max_ratio(type_dtype(graph_type(graph, node)));
    if (use == USE_THRESHOLD || facts[node].cancels || magnitude_of_addend(graph, node, facts) > max_ratio)
        return ACCURACY_TIES;
    if (use == USE_DIVISOR || use == USE_SINGULAR || (use != USE_ADDEND && facts[node].size > MAX_GAIN) ||
        (use == USE_FACTOR && magnitude_of_factor(graph, node, facts) > MAX_GAIN))
        return ACCURACY_RELATIVE;
    return use == USE_ADDEND ? ACCURACY_ABSOLUTE : ACCURACY_NORMWISE;
}

/* What the node passes on to the operand, of the accuracy that is asked of its result. */
static Accuracy passed_accuracy(const FloatFacts *node, FloatUse use, Accuracy asked)
{
    if (use == USE_EXPONENT && asked <= ACCURACY_RELATIVE && !node->may_cancel)
        return ACCURACY_ABSOLUTE;
    if (asked == ACCURACY_RELATIVE && node->may_cancel)
        asked = ACCURACY_TIES;
    if (asked == ACCURACY_RELATIVE && use == USE_POOLED)
        return ACCURACY_NORMWISE;
    if (asked == ACCURACY_TIES && node->is_layer)
        return ACCURACY_NORMWISE;
    if (use == USE_EXPONENT && asked == ACCURACY_NORMWISE)
        return ACCURACY_ABSOLUTE;
    return asked;
}

Sensitivity sensitivity_of_operand(Graph *graph, NodeId node, uint32_t operand, Sensitivity result,
                                   const FloatFacts *facts)
{
    OpId op = graph_op(graph, node);
    FloatUse use = float_use(&facts[node], operand);
    assert(op >= OP_FIRST && use != USE_AS_BEFORE);
    if (use == USE_NONE)
        return (Sensitivity){0};
    Sensitivity asked = {own_accuracy(graph, node, use, facts), .reader = op};
    if (use == USE_DIVISOR || use == USE_BITS)
        asked.sign_reader = op;
    result.accuracy = passed_accuracy(&facts[node], use, result.accuracy);
    if (use == USE_EXPONENT || use == USE_POOLED || facts[node].is_layer)
        result.sign_reader = 0;
    sensitivity_raise(&asked, result);
    return asked;
}
