#include "verify/counterexample.h"

#include <inttypes.h>

#include "formats/text/spell.h"
#include "observe/preview.h"

enum { MAX_SHOWN = 12 };

/* Simplifying */

static Tensor *filled_with(Heap *heap, const Tensor *tensor, size_t element)
{
    Tensor *filled = tensor_new(heap, tensor->dtype, tensor->rank, tensor->dims);
    size_t width = tensor->size / tensor->count;
    for (size_t i = 0; i < tensor->count; i++)
        memcpy((char *)filled->data + i * width, (const char *)tensor->data + element * width, width);
    return filled;
}

/* A trial in which each input is one number throughout. */
static Trial simplified(const Search *search)
{
    Trial trial = trial_copy(&search->trial);
    const Slice *slice = trial.slice;
    const Tensor *result = search->trial.values[slice->roots.items[search->difference.root].before];
    for (size_t i = 1; i < slice->parts.count; i++) {
        Tensor *input = trial.values[i];
        const Type *type = graph_type(slice->graph, slice->parts.items[i].value);
        if (!input || !input->count || (type && type->contents))
            continue;
        trial.values[i] =
            filled_with(slice->graph->heap, input, shake_element_behind(input, result, search->difference.element));
        tensor_release(slice->graph->heap, input);
    }
    return trial;
}

/* Writing */

static void write_element(Writer *out, const Tensor *tensor, size_t at)
{
    if (tensor->dtype == DTYPE_U64)
        writer_printf(out, "%" PRIu64, (uint64_t)tensor_int(tensor, at));
    else
        spell_value(&(ValuePrinter){.out = out}, val_of_element(tensor, at));
}

static void write_type(Writer *out, const Tensor *tensor)
{
    spell_type(out, NULL, &(Type){TYPE_TENSOR, tensor->dtype, (int32_t)tensor->rank, .dims = tensor->dims});
}

static bool is_uniform(const Tensor *tensor)
{
    if (!tensor->size)
        return false;
    size_t width = tensor->size / tensor->count;
    return width && memcmp(tensor->data, (const char *)tensor->data + width, tensor->size - width) == 0;
}

static void write_tensor(Writer *out, const Tensor *tensor)
{
    if (tensor->rank && is_uniform(tensor))
        writer_text(out, "all ");
    if (is_uniform(tensor)) {
        write_element(out, tensor, 0);
        return;
    }
    writer_char(out, '[');
    for (size_t i = 0; i < MIN(tensor->count, MAX_SHOWN); i++) {
        if (i > 0)
            writer_text(out, ", ");
        write_element(out, tensor, i);
    }
    writer_text(out, tensor->count > MAX_SHOWN ? ", ...]" : "]");
}

/* The rule's variable for a value, else its label. */
static Str name_of(Slice *slice, NodeId value)
{
    const RuleVariable *variable;
    Val bound;
    for (uint32_t i = 0; slice->matcher && matcher_binding(slice->matcher, i, &variable, &bound); i++)
        if (bound.kind == VAL_NODE && graph_uncaptured(slice->graph, bound.id) == value)
            return variable->name;
    return preview_label(&slice->arena, slice->graph, value);
}

static void write_inputs(Writer *out, const Trial *trial)
{
    Slice *slice = trial->slice;
    const char *label = "given";
    vec_each (binding, &trial->sizes) {
        Str symbol = dim_name(slice->graph->dims, binding->symbol);
        if (!symbol.length)
            continue;
        writer_printf(out, "  %-8s", label);
        spell_name(out, symbol);
        writer_printf(out, " = %" PRId64 "\n", binding->size);
        label = "";
    }
    for (size_t i = 1; i < slice->parts.count; i++) {
        if (slice->parts.items[i].kind != PART_INPUT)
            continue;
        Str name = name_of(slice, slice->parts.items[i].value);
        writer_printf(out, "  %-8s%.*s", label, STR_ARG(name));
        if (slice->graph->dialect || trial->values[i]->rank) {
            writer_text(out, ": ");
            write_type(out, trial->values[i]);
        }
        writer_text(out, " = ");
        write_tensor(out, trial->values[i]);
        writer_char(out, '\n');
        label = "";
    }
}

static void write_index(Writer *out, const Tensor *tensor, size_t element)
{
    size_t stride = tensor->count;
    for (uint32_t i = 0; i < tensor->rank; i++) {
        stride /= (size_t)tensor->dims[i];
        assert(stride); /* it has that element */
        writer_printf(out, "%s%zu", i ? ", " : " at [", element / stride % (size_t)tensor->dims[i]);
    }
    if (tensor->rank)
        writer_text(out, "]");
}

static void write_side(Writer *out, const char *label, const Tensor *tensor, Difference difference)
{
    writer_printf(out, "  %-8s", label);
    bool is_one_element = difference.kind == DIFFERENCE_ELEMENT || difference.kind == DIFFERENCE_UNSTABLE;
    if (!is_one_element) {
        write_type(out, tensor);
        writer_text(out, " = ");
    }
    if (!is_one_element || is_uniform(tensor)) {
        write_tensor(out, tensor);
    } else {
        write_element(out, tensor, difference.element);
        write_index(out, tensor, difference.element);
    }
    writer_char(out, '\n');
}

static void write_trial(Writer *out, const Trial *trial, Difference difference)
{
    Slice *slice = trial->slice;
    Sides sides = slice->roots.items[difference.root];
    Str root = name_of(slice, slice->parts.items[sides.before].value);
    write_inputs(out, trial);
    if (slice->roots.count > 1 && difference.kind != DIFFERENCE_BROKEN)
        writer_printf(out, "  root    %.*s\n", STR_ARG(root));
    write_side(out, "was", trial->values[sides.before], difference);
    if (difference.kind != DIFFERENCE_BROKEN) {
        write_side(out, "is now", trial->values[sides.after], difference);
        if (difference.kind == DIFFERENCE_UNSTABLE)
            writer_printf(out, "          give or take %.2g, since it is now a difference of much larger terms\n",
                          difference.error);
        return;
    }
    writer_text(out, "  is now  an error: the new ");
    spell_operator(out, graph_op_of(slice->graph, trial->stuck)->name);
    writer_text(out, " cannot be computed\n");
}

/* Names the operator that reads the root, if the difference might not matter without it. */
static bool write_reader(Writer *out, const Trial *trial, Difference difference)
{
    Sides sides = trial->slice->roots.items[difference.root];
    const Tensor *before = trial->values[sides.before], *after = trial->values[sides.after];
    if (!dtype_is_float(before->dtype))
        return false;
    OpId reader = sides.sensitivity.accuracy > ACCURACY_NORMWISE ? sides.sensitivity.reader : 0;
    if (tensor_float(before, difference.element) == tensor_float(after, difference.element))
        reader = sides.sensitivity.sign_reader;
    if (!reader)
        return false;
    writer_text(out, "  seen by ");
    spell_operator(out, trial->slice->graph->ops.ops.items[reader].name);
    writer_char(out, '\n');
    return true;
}

bool counterexample_write(Writer *out, const Search *search)
{
    if (search->difference.kind != DIFFERENCE_ELEMENT) {
        write_trial(out, &search->trial, search->difference);
        return false;
    }
    Trial simple = simplified(search);
    Difference difference = {0};
    if (trial_compute(&simple, (Shake){SHAKE_NONE}) == TRIAL_DONE)
        difference = difference_find(&simple, search->leniency);
    const Trial *shown = &simple;
    if (!difference.kind) {
        shown = &search->trial;
        difference = search->difference;
    }
    write_trial(out, shown, difference);
    bool has_reader = write_reader(out, shown, difference);
    trial_free(&simple);
    return has_reader;
}
