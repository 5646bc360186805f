/* The attributes of new nodes. A rule gives only `1` or `[1, 2]`, where MLIR wants `1 : i32` or `array<i64: 1, 2>`. So
 * they are spelt as the file spells that attribute of that operator, or else by the dtype of its declared default. */
#include <math.h>

#include "base/hash.h"
#include "formats/mlir/writer.h"
#include "graph/blocks.h"
#include "graph/ir.h"
#include "graph/signature.h"

/* Examples */

static Str example_key(MlirWriter *writer, Str op, Str key)
{
    return str_of(arena_printf(&writer->arena, "%.*s %.*s", STR_ARG(op), STR_ARG(key)));
}

static void add_example(MlirWriter *writer, Str op, Str key, const MlirAttribute *entry)
{
    ArenaMark mark = arena_mark(&writer->arena);
    Str both = example_key(writer, op, key);
    if (strmap_get(&writer->examples, both)) {
        arena_rewind(&writer->arena, mark);
        return;
    }
    *strmap_at(writer->graph->heap, &writer->examples, both) = (uint32_t)writer->entries.count;
    vec_push(writer->graph->heap, &writer->entries, entry);
}

/* `shapes` has the names and keys that have been seen together, which spares most operators the work. */
static void gather_examples(MlirWriter *writer, const MlirRegion *region, IntMap *shapes)
{
    mlir_each (block, region->blocks) {
        mlir_each (op, block->ops) {
            uint64_t shape = strmap_hash(op->name);
            mlir_each (entry, op->entries)
                shape = hash_mix(shape, strmap_hash(entry->key));
            if (!(*intmap_at(writer->graph->heap, shapes, shape >> 1))++) {
                add_example(writer, op->name, (Str){0}, NULL);
                if (op->properties.length)
                    add_example(writer, mlir_dialect_of(op->name), str_of(MLIR_PROPERTIES_KEY), NULL);
                if (op->properties.length)
                    add_example(writer, (Str){0}, str_of(MLIR_PROPERTIES_KEY), NULL);
                mlir_each (entry, op->entries)
                    add_example(writer, op->name, mlir_unquoted(entry->key), entry);
            }
            mlir_each (nested, op->regions)
                gather_examples(writer, nested, shapes);
        }
    }
}

static uint32_t find_example(MlirWriter *writer, Str op, const char *key)
{
    if (!writer->entries.count) {
        IntMap shapes = {0};
        vec_push(writer->graph->heap, &writer->entries, NULL);
        gather_examples(writer, &writer->file->top, &shapes);
        intmap_free(writer->graph->heap, &shapes);
    }
    ArenaMark mark = arena_mark(&writer->arena);
    uint32_t found = strmap_get(&writer->examples, example_key(writer, op, str_of(key)));
    arena_rewind(&writer->arena, mark);
    return found;
}

static const MlirAttribute *example_of(MlirWriter *writer, Str op, const char *key)
{
    uint32_t found = find_example(writer, op, key);
    return writer->entries.items[found];
}

/* MLIR reads most properties from the other dictionary too, and older versions have only that. */
static bool is_property(MlirWriter *writer, Str op, const char *key, const MlirAttribute *example)
{
    if (example)
        return example->is_property;
    if (!writer->file->top.blocks)
        return !strchr(key, '.');
    return !strchr(key, '.') && find_example(writer, mlir_dialect_of(op), MLIR_PROPERTIES_KEY);
}

bool mlir_is_property(MlirWriter *writer, const char *op, const char *key)
{
    return is_property(writer, str_of(op), key, example_of(writer, str_of(op), key));
}

/* Values */

/* What is known of how to spell a value. Any of these may be missing. */
typedef struct Model {
    const MlirAttribute *example;
    const Attr *declared;
    DType dtype;
} Model;

static DType own_dtype(Val value)
{
    Val first = val_first(val_as_list(&value));
    return val_natural_dtype(value, first.kind == VAL_FLOAT && first.count ? (DType)first.count : DTYPE_F64);
}

/* Of the `i32` in `1 : i32`, `array<i32: 1>` or `dense<1> : tensor<2xi32>`; else of the default, or of the value. */
static DType modelled_dtype(Model model, Val value)
{
    Str text = model.example ? model.example->type : (Str){0};
    if (model.example && str_starts_with(model.example->text, str_of("array<"))) {
        text.data = model.example->text.data + strlen("array<");
        text.length = strcspn(text.data, ":> ");
    } else if (str_ends_with(text, str_of(">"))) {
        const char *end = text.data + text.length - 1, *start = end;
        while (start > text.data && start[-1] != '<' && (start[-1] != 'x' || start == end))
            start--;
        text = (Str){start, (size_t)(end - start)};
    }
    if (mlir_dtype(text))
        return mlir_dtype(text);
    return model.dtype ? model.dtype : own_dtype(value);
}

/* A float that was read keeps its value: it is not made an integer, or rounded to a narrower example. */
static bool is_changed_by(Val value, DType dtype)
{
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        if (is_changed_by(value.items[i], dtype))
            return true;
    return value.kind == VAL_FLOAT && value.count &&
           (!dtype_is_float(dtype) || (dtype_round(dtype, value.real) != value.real && !isnan(value.real)));
}

static DType element_dtype(Model model, Val value)
{
    DType dtype = modelled_dtype(model, value);
    return is_changed_by(value, dtype) ? own_dtype(value) : dtype;
}

static void write_value(MlirWriter *writer, Val value, Model model);

static bool holds_only_numbers(Val list)
{
    for (uint32_t i = 0; i < list.count; i++)
        if (!val_is_number(list.items[i]))
            return false;
    return true;
}

static void write_dense(MlirWriter *writer, const Tensor *tensor, Model model)
{
    bool is_vector = model.example && str_starts_with(model.example->type, str_of("vector"));
    mlir_spell_dense(writer, tensor, is_vector ? "vector" : "tensor");
}

static void write_list(MlirWriter *writer, Val list, Model model)
{
    Writer *out = writer->out;
    DType dtype = element_dtype(model, list);
    if (model.example && str_starts_with(model.example->text, str_of("dense<"))) {
        Tensor *tensor = val_to_tensor(&writer->arena, list, dtype, DTYPE_F64);
        if (tensor)
            write_dense(writer, tensor, model);
        else
            mlir_refuse(writer, "an attribute does not fit in %s", dtype_name(dtype));
        tensor_release(writer->graph->heap, tensor);
        return;
    }
    bool is_array = holds_only_numbers(list) && !(model.example && model.example->form == FORM_LIST);
    writer_text(out, is_array ? "array<" : "[");
    if (is_array)
        mlir_spell_dtype(writer, dtype);
    for (uint32_t i = 0; i < list.count; i++) {
        if (i || is_array)
            writer_text(out, i ? ", " : ": ");
        if (is_array)
            mlir_spell_number(writer, list.items[i], dtype);
        else
            write_value(writer, list.items[i], (Model){.example = model.example ? model.example->items : NULL});
    }
    writer_char(out, is_array ? '>' : ']');
}

static void write_number(MlirWriter *writer, Val number, Model model)
{
    DType dtype = element_dtype(model, number);
    mlir_spell_number(writer, number, dtype);
    if (dtype == DTYPE_BOOL || dtype == dtype_integer(1, true))
        return;
    writer_text(writer->out, " : ");
    if (model.example && model.example->form == FORM_NUMBER && model.example->type.length &&
        !is_changed_by(number, modelled_dtype(model, number)))
        writer_str(writer->out, model.example->type);
    else
        mlir_spell_dtype(writer, dtype);
}

/* A string is the text itself where the attribute is known to be opaque. */
static bool is_quoted(Model model)
{
    if (model.example)
        return model.example->form != FORM_OTHER;
    return !model.declared || model.declared->value.kind != VAL_TYPE;
}

static void write_value(MlirWriter *writer, Val value, Model model)
{
    if (val_is_number(value))
        write_number(writer, value, model);
    else if (value.kind == VAL_STRING && is_quoted(model))
        mlir_spell_string(writer->out, val_text(value));
    else if (value.kind == VAL_STRING)
        writer_str(writer->out, val_text(value));
    else if (value.kind == VAL_LIST)
        write_list(writer, value, model);
    else if (value.kind == VAL_TENSOR)
        write_dense(writer, value.tensor, model);
    else if (value.kind == VAL_DTYPE)
        mlir_spell_dtype(writer, (DType)value.integer);
    else if (value.kind == VAL_TYPE)
        mlir_spell_type(writer, value.type);
    else
        mlir_refuse(writer, "an attribute cannot be %s", val_kind_name(value.kind));
}

/* Dictionaries */

typedef struct Dictionary {
    MlirWriter *writer;
    const Op *op;
    const MlirOp *replaced; /* or NULL */
    bool of_properties, is_open;
} Dictionary;

/* False if the entry belongs in the other one. */
static bool start_entry(Dictionary *dictionary, const char *key, const MlirAttribute *example)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789$.";
    Writer *out = dictionary->writer->out;
    if (is_property(dictionary->writer, dictionary->op->name, key, example) != dictionary->of_properties)
        return false;
    if (dictionary->is_open)
        writer_text(out, ", ");
    else
        writer_text(out, dictionary->of_properties ? " <{" : " {");
    dictionary->is_open = true;
    if (example)
        writer_str(out, example->key);
    else if (key[0] > '9' && !key[strspn(key, letters)])
        writer_text(out, key);
    else
        mlir_spell_string(out, str_of(key));
    return true;
}

/* A flag that is either there or not. Only a default such as `tensor(bool[], false)` says otherwise. */
static bool is_unit(Val value, Model model)
{
    if (value.kind != VAL_BOOL || model.example)
        return value.kind == VAL_BOOL && model.example->form == FORM_UNIT;
    return model.declared && !model.declared->source && model.declared->value.kind == VAL_BOOL &&
           !model.declared->value.integer;
}

/* One attribute may have several types in a file, as the bounds of a clamp have. */
static const MlirAttribute *nearest_example(const Dictionary *dictionary, const char *key)
{
    if (dictionary->replaced && str_equal(dictionary->replaced->name, dictionary->op->name))
        mlir_each (entry, dictionary->replaced->entries)
            if (str_is(mlir_unquoted(entry->key), key))
                return entry;
    return example_of(dictionary->writer, dictionary->op->name, key);
}

static void write_entry(Dictionary *dictionary, const Attr *attr)
{
    MlirWriter *writer = dictionary->writer;
    const MlirAttribute *source = attr->source;
    Model model = {.example = source ? source : nearest_example(dictionary, attr->name)};
    for (uint32_t i = 0; i < dictionary->op->default_count; i++)
        if (strcmp(dictionary->op->defaults[i].name, attr->name) == 0)
            model.declared = &dictionary->op->defaults[i];
    if (model.declared && model.declared->source)
        model.dtype = ((const Tensor *)model.declared->source)->dtype;
    if (ir_counts_inputs(str_of(attr->name)) || strcmp(attr->name, "resultSegmentSizes") == 0)
        model.dtype = DTYPE_I32;
    bool is_flag = is_unit(attr->value, model);
    if ((is_flag && !attr->value.integer) || !start_entry(dictionary, attr->name, model.example) || is_flag)
        return;
    writer_text(writer->out, " = ");
    if (source)
        writer_str(writer->out, source->text);
    else
        write_value(writer, attr->value, model);
}

/* The engine's own attributes are written in other places. */
static bool is_entry(Graph *graph, NodeId node, const Attr *attr)
{
    ValKind first = val_first(val_as_list(&attr->value)).kind;
    const Signature *signature = signature_of(graph, node);
    if (graph_op_of(graph, node)->flags & OP_BRANCH && ir_counts_inputs(str_of(attr->name)))
        return false;
    if (attr->source)
        return true;
    return first != VAL_BLOCK && first != VAL_REGION && strcmp(attr->name, MLIR_PROPERTIES_KEY) != 0 &&
           !(signature && signature->has_result_key && strcmp(attr->name, RESULT_TYPE_KEY) == 0);
}

/* MLIR may have no default of its own. Where the file has the operator without the attribute, it has. */
static void write_defaults(Dictionary *dictionary, NodeId node)
{
    MlirWriter *writer = dictionary->writer;
    const Op *op = dictionary->op;
    for (const Attr *attr = op->defaults; attr && attr < op->defaults + op->default_count; attr++)
        if (attr->value.kind != VAL_NONE && !graph_attr(writer->graph, node, attr->name) &&
            (example_of(writer, op->name, attr->name) ||
             (val_is_number(attr->value) && !find_example(writer, op->name, ""))))
            write_entry(dictionary, &(Attr){attr->name, attr->value, NULL});
}

/* The sizes of the groups of inputs, from group `first` on: each own input, then the arguments of each successor. The
 * last of the `count` takes all that are left. */
static void write_segments(Dictionary *dictionary, NodeId branch, const char *key, uint32_t first, uint32_t count)
{
    Graph *graph = dictionary->writer->graph;
    Writer *out = dictionary->writer->out;
    Val successors = blocks_successors(graph, branch);
    uint32_t own = blocks_own_inputs(graph, branch), left = graph_arity(graph, branch);
    if (!start_entry(dictionary, key, example_of(dictionary->writer, dictionary->op->name, key)))
        return;
    writer_text(out, " = array<i32");
    for (uint32_t group = 0; group < first + count; group++) {
        uint32_t size = group < own;
        if (group >= own && group - own < successors.count)
            size = blocks_at(graph, successors.items[group - own].id)->argument_count;
        if (group >= first)
            writer_printf(out, "%s%u", group > first ? ", " : ": ", group + 1 < first + count ? size : left);
        left -= size;
    }
    writer_char(out, '>');
}

/* A switch has a group for its default and one for all cases, and counts those again one by one. Before MLIR had
 * properties, it had another name for the attribute. */
static void write_input_counts(Dictionary *dictionary, NodeId branch)
{
    MlirWriter *writer = dictionary->writer;
    Str name = dictionary->op->name;
    uint32_t own = blocks_own_inputs(writer->graph, branch),
             successors = blocks_successors(writer->graph, branch).count;
    bool is_switch =
        example_of(writer, name, "case_operand_segments") || graph_attr(writer->graph, branch, "case_values");
    bool is_old = writer->file->top.blocks && !find_example(writer, (Str){0}, MLIR_PROPERTIES_KEY) &&
                  !example_of(writer, name, "operandSegmentSizes");
    const char *key =
        is_old || example_of(writer, name, "operand_segment_sizes") ? "operand_segment_sizes" : "operandSegmentSizes";
    if (is_switch)
        write_segments(dictionary, branch, "case_operand_segments", own + 1, successors - 1);
    if (example_of(writer, name, key) || (!find_example(writer, name, "") && (is_switch || successors > 1)))
        write_segments(dictionary, branch, key, 0, own + (is_switch ? 2 : successors));
}

void mlir_write_dictionary(MlirWriter *writer, NodeId node, bool of_properties)
{
    Graph *graph = writer->graph;
    const NodeExtra *extra = graph_extra(graph, node);
    const Attr *whole = graph_attr(graph, node, MLIR_PROPERTIES_KEY);
    if (of_properties && whole) {
        writer_char(writer->out, ' ');
        write_value(writer, whole->value, (Model){0});
        return;
    }
    Dictionary dictionary = {writer, graph_op_of(graph, node), extra->metadata, of_properties, false};
    for (uint32_t i = 0; i < extra->attr_count; i++)
        if (is_entry(graph, node, &extra->attrs[i]))
            write_entry(&dictionary, &extra->attrs[i]);
    write_defaults(&dictionary, node);
    if (dictionary.op->flags & OP_BRANCH && blocks_successors(graph, node).count)
        write_input_counts(&dictionary, node);
    if (dictionary.is_open)
        writer_text(writer->out, of_properties ? "}>" : "}");
}
