#include "verify/counterexample.h"

#include <inttypes.h>

#include "formats/text/spell.h"
#include "observe/preview.h"

enum { MAX_SHOWN = 12, MAX_ITEMS_SHOWN = 4 };

/* Simplifying */

static Tensor *filled_with(Heap *heap, const Tensor *tensor, size_t element)
{
    Tensor *filled = tensor_new(heap, tensor->dtype, tensor->rank, tensor->dims);
    size_t width = tensor->size / tensor->count;
    for (size_t i = 0; i < tensor->count; i++)
        memcpy((char *)filled->data + i * width, (const char *)tensor->data + element * width, width);
    return filled;
}

static const Tensor *side_of(const Trial *trial, uint32_t part, Difference difference)
{
    return datum_item(&trial->values[part], difference.item);
}

/* A trial in which each input is one number throughout. */
static Trial simplified(const Search *search)
{
    Trial trial = trial_copy(&search->trial);
    const Slice *slice = trial.slice;
    const Tensor *result =
        side_of(&search->trial, slice->roots.items[search->difference.root].before, search->difference);
    for (size_t i = 1; i < slice->parts.count; i++) {
        Tensor *input = trial.values[i].tensor;
        const Type *type = graph_type(slice->graph, slice->parts.items[i].value);
        if (!input || !input->count || !dtype_is_numeric(input->dtype) || (type && type->contents))
            continue;
        trial.values[i].tensor =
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

static void write_bytes(Writer *out, const Tensor *tensor)
{
    writer_text(out, "the bytes");
    for (size_t i = 0; i < MIN(tensor->size, MAX_SHOWN); i++)
        writer_printf(out, " %02x", ((const uint8_t *)tensor->data)[i]);
    if (tensor->size > MAX_SHOWN)
        writer_text(out, " ...");
}

static void write_tensor(Writer *out, const Tensor *tensor)
{
    if (dtype_class(tensor->dtype) == CLASS_OPAQUE) {
        write_bytes(out, tensor);
        return;
    }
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

static void write_typed(Writer *out, const Tensor *tensor)
{
    write_type(out, tensor);
    writer_text(out, " = ");
    write_tensor(out, tensor);
}

/* A sequence has a line for each of its first items. */
static void write_datum(Writer *out, const Datum *datum)
{
    if (datum->tensor)
        write_typed(out, datum->tensor);
    else if (datum->kind == DATUM_POISON)
        writer_text(out, "poison");
    else if (datum->kind == DATUM_NOTHING)
        writer_text(out, "an empty optional");
    else
        writer_printf(out, "a sequence of %zu", datum->items.count);
    for (size_t i = 0; i < MIN(datum->items.count, MAX_ITEMS_SHOWN); i++) {
        writer_printf(out, "\n%12s", "");
        write_typed(out, datum->items.items[i]);
    }
    if (datum->items.count > MAX_ITEMS_SHOWN)
        writer_printf(out, "\n%12s...", "");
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
        const Tensor *tensor = trial->values[i].tensor;
        if (trial->values[i].kind == DATUM_POISON) {
            writer_text(out, " = poison");
        } else if (slice->graph->dialect || !tensor || tensor->rank) {
            writer_text(out, ": ");
            write_datum(out, &trial->values[i]);
        } else {
            writer_text(out, " = ");
            write_tensor(out, tensor);
        }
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

static void write_side(Writer *out, const char *label, const Datum *datum, Difference difference)
{
    writer_printf(out, "  %-8s", label);
    if (difference.kind == DIFFERENCE_KIND || difference.kind == DIFFERENCE_BROKEN) {
        write_datum(out, datum);
        writer_char(out, '\n');
        return;
    }
    const Tensor *tensor = datum_item(datum, difference.item);
    if (difference.kind == DIFFERENCE_TYPE) {
        write_typed(out, tensor);
    } else if (is_uniform(tensor)) {
        write_tensor(out, tensor);
    } else {
        write_element(out, tensor, difference.element);
        write_index(out, tensor, difference.element);
    }
    if (datum->kind == DATUM_SEQUENCE)
        writer_printf(out, ", in item %zu", difference.item);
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
    write_side(out, "was", &trial->values[sides.before], difference);
    if (difference.kind == DIFFERENCE_BROKEN) {
        writer_printf(out, "  is now  %s the new ", trial->has_no_behaviour ? "undefined, at" : "an error:");
        spell_operator(out, graph_op_of(slice->graph, trial->stuck)->name);
        writer_text(out, trial->has_no_behaviour ? "\n" : " cannot be computed\n");
        return;
    }
    write_side(out, "is now", &trial->values[sides.after], difference);
    if (difference.kind == DIFFERENCE_UNSTABLE)
        writer_printf(out, "          give or take %.2g, since it is now a difference of much larger terms\n",
                      difference.error);
    if (difference.kind == DIFFERENCE_TAIL)
        writer_printf(out, "          give or take %.2g, since runtimes compute the new operator no closer\n",
                      difference.error);
}

/* Names the operator that reads the root, if the difference might not matter without it. */
static bool write_reader(Writer *out, const Trial *trial, Difference difference)
{
    Sides sides = trial->slice->roots.items[difference.root];
    const Tensor *before = side_of(trial, sides.before, difference), *after = side_of(trial, sides.after, difference);
    if (!dtype_is_float(before->dtype))
        return false;
    OpId reader = sides.sensitivity.accuracy > ACCURACY_NORMWISE ? sides.sensitivity.reader : 0;
    if (difference.kind == DIFFERENCE_ELEMENT &&
        tensor_float(before, difference.element) == tensor_float(after, difference.element))
        reader = sides.sensitivity.sign_reader;
    if (!reader)
        return false;
    writer_text(out, "  seen by ");
    spell_operator(out, trial->slice->graph->ops.ops.items[reader].name);
    writer_char(out, '\n');
    return true;
}

const Analysis *counterexample_write_claim(Writer *out, const Search *search, const Program *program)
{
    Slice *slice = search->trial.slice;
    for (size_t i = 1; slice->matcher && i < slice->parts.count; i++) {
        const Part *part = &slice->parts.items[i];
        Tensor *contents = search->trial.values[i].tensor;
        vec_each (analysis, &program->analyses) {
            if (part->is_new || !contents || !matcher_claim_fails(slice->matcher, *analysis, part->value, contents))
                continue;
            writer_printf(out, "  claim   %s(%.*s) = ", (*analysis)->def.name.data,
                          STR_ARG(name_of(slice, part->value)));
            spell_value(&(ValuePrinter){slice->graph, &slice->graph->ops, .out = out},
                        matcher_fact(slice->matcher, *analysis, part->value));
            writer_text(out, " is false of ");
            write_tensor(out, contents);
            writer_char(out, '\n');
            return *analysis;
        }
    }
    return NULL;
}

bool counterexample_write(Writer *out, const Search *search)
{
    if (search->difference.kind != DIFFERENCE_ELEMENT && search->difference.kind != DIFFERENCE_TAIL) {
        write_trial(out, &search->trial, search->difference);
        return false;
    }
    Trial simple = simplified(search);
    Difference difference = {0};
    if (trial_compute(&simple, (Shake){SHAKE_NONE}) == TRIAL_DONE)
        difference = difference_find(&simple, search->leniency);
    const Trial *shown = &simple;
    if (difference.kind != search->difference.kind) {
        shown = &search->trial;
        difference = search->difference;
    }
    write_trial(out, shown, difference);
    bool has_reader = write_reader(out, shown, difference);
    trial_free(&simple);
    return has_reader;
}
