#include "formats/text/spell.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/printable.h"
#include "formats/text/text.h"
#include "graph/blocks.h"
#include "graph/ir.h"
#include "syntax/parse.h"

bool spell_is_word(Str name)
{
    return parse_is_plain_name(name) || (parse_is_plain_operator(name) && !memchr(name.data, ':', name.length));
}

void spell_quoted_name(Writer *out, Str name)
{
    writer_char(out, '%');
    printable_quote(out, name, '"');
}

void spell_name(Writer *out, Str name)
{
    if (spell_is_word(name))
        writer_str(out, name);
    else
        spell_quoted_name(out, name);
}

void spell_operator(Writer *out, Str name)
{
    if (parse_is_plain_operator(name))
        writer_str(out, name);
    else
        printable_quote(out, name, '`');
}

void spell_domain(Writer *out, Str name)
{
    bool is_plain = true;
    for (size_t start = 0, end = 0; end <= name.length; end++) {
        if (end == name.length || name.data[end] == '.') {
            is_plain &= parse_is_plain_name((Str){name.data + start, end - start});
            start = end + 1;
        }
    }
    if (is_plain)
        writer_str(out, name);
    else
        spell_quoted_name(out, name);
}

void spell_uses(Writer *out, const Graph *graph)
{
    writer_printf(out, "use %s", graph->is_ir ? IR_NAME : graph->dialect->name);
    if (graph_version(graph) > 0) {
        writer_char(out, ' ');
        writer_int(out, graph_version(graph));
    }
    vec_each (domain, &graph->domains) {
        if (domain->name.length && graph->dialect) {
            writer_text(out, "\nuse ");
            spell_domain(out, domain->name);
            writer_char(out, ' ');
            writer_int(out, domain->version);
        }
    }
    writer_char(out, '\n');
}

void spell_key(Writer *out, const char *key)
{
    static const char letters[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (key[0] > '9' && !key[strspn(key, letters)])
        writer_text(out, key);
    else
        spell_name(out, str_of(key));
}

/* The fewest digits that give the number back once it is rounded to the dtype, as printf writes them. */
static void shortest_digits(char *text, size_t size, double number, DType dtype)
{
    /* Any decimal of up to `safe` digits survives a round trip, so if a shorter one fits, "%g" finds it there. */
    int safe = dtype == DTYPE_F32 ? 6 : 15;
    if (dtype == DTYPE_F16 || dtype == DTYPE_BF16 || fabs(number) < 1e-37)
        safe = 1;
    for (int digits = safe; digits <= 17; digits++) {
        snprintf(text, size, "%.*g", digits, number);
        if (dtype_round(dtype, strtod(text, NULL)) == number)
            break;
    }
    if (strchr(text, '+') && fabs(number) < 1e9)
        snprintf(text, size, "%.0f", strtod(text, NULL));
}

static void spell_float(Writer *out, double number, DType dtype)
{
    if (isnan(number)) {
        writer_text(out, "nan");
        return;
    }
    if (isinf(number)) {
        writer_text(out, number < 0 ? "-inf" : "inf");
        return;
    }
    char text[40];
    shortest_digits(text, sizeof text, number, dtype);
    size_t whole = strspn(text, "-0123456789"), point = strcspn(text + whole, "e0123456789");
    const char *fraction = text + whole + point, *exponent = strchr(text, 'e');
    writer_bytes(out, text, whole);
    if (point) /* whatever the locale made of it */
        writer_char(out, '.');
    writer_bytes(out, fraction, strcspn(fraction, "e"));
    if (exponent) {
        writer_char(out, 'e');
        writer_int(out, strtol(exponent + 1, NULL, 10));
    } else if (!point) {
        writer_text(out, ".0");
    }
}

static void spell_dim(Writer *out, const DimTable *dims, Dim dim)
{
    if (dim_is_number(dim) || dim_is_anonymous(dims, dim) || spell_is_word(dim_name(dims, dim))) {
        dim_write(out, dims, dim);
        return;
    }
    Writer formula = writer_to_memory(out->heap);
    dim_write(&formula, dims, dim);
    printable_quote(out, writer_contents(&formula), '"');
    writer_free(&formula);
}

bool spell_says_something(const Type *type)
{
    return type && (type->kind != TYPE_TENSOR || type->dtype || type->rank != RANK_UNKNOWN);
}

const Type *spell_shown_type(Graph *graph, NodeId value, bool all_types)
{
    if (graph_op(graph, value) == OP_CONST)
        return NULL;
    const Type *type = graph_extra(graph, value)->declared;
    if ((all_types || graph->is_ir) && graph_type(graph, value))
        type = graph_type(graph, value);
    return spell_says_something(type) ? type : NULL;
}

void spell_type(Writer *out, const DimTable *dims, const Type *type)
{
    type_write_with(out, dims, type, spell_dim);
}

/* Whether each element is a number or a string of the language. */
static bool has_elements(const Tensor *tensor)
{
    return dtype_class(tensor->dtype) != CLASS_OPAQUE;
}

bool spell_has_literal(const Tensor *tensor)
{
    return tensor->rank <= 1 && tensor->count && tensor->count <= SHORT_TENSOR && has_elements(tensor);
}

bool spell_is_natural(const Graph *graph, const Tensor *tensor)
{
    DType dtype = tensor->dtype, real = graph && graph->dialect ? DTYPE_F32 : DTYPE_F64;
    if (dtype == DTYPE_U64 && !tensor->rank)
        return val_of_element(tensor, 0).kind == VAL_UINT;
    return (dtype == DTYPE_I64 || dtype == real || dtype == DTYPE_BOOL || dtype == DTYPE_STRING) &&
           spell_has_literal(tensor);
}

void spell_elements(const ValuePrinter *value_printer, const Tensor *tensor)
{
    if (tensor->rank == 0) {
        spell_value(value_printer, val_of_element(tensor, 0));
        return;
    }
    writer_char(value_printer->out, '[');
    for (size_t i = 0; i < tensor->count; i++) {
        spell_comma(value_printer->out, i);
        spell_value(value_printer, val_of_element(tensor, i));
    }
    writer_char(value_printer->out, ']');
}

void spell_tensor(const ValuePrinter *value_printer, const Tensor *tensor)
{
    Writer *out = value_printer->out;
    bool elided = value_printer->elide && tensor->count > SHORT_TENSOR;
    if (elided && value_printer->has_elided)
        *value_printer->has_elided = true;
    writer_text(out, elided ? "elided(" : "tensor(");
    spell_type(out, NULL, &(Type){TYPE_TENSOR, tensor->dtype, (int32_t)tensor->rank, .dims = tensor->dims});
    if (!elided && has_elements(tensor)) {
        writer_text(out, ", ");
        spell_elements(value_printer, tensor);
    } else if (!elided) {
        writer_text(out, ", \"");
        for (size_t i = 0; i < tensor->size; i++)
            printable_escape(out, ((const char *)tensor->data)[i]);
        writer_char(out, '"');
    }
    writer_char(out, ')');
}

/* A glimpse, for messages: graph text writes nodes in its own way. */
static void spell_node(const ValuePrinter *value_printer, NodeId value)
{
    Graph *graph = value_printer->graph;
    value = graph_uncaptured(graph, value);
    const Tensor *tensor = graph_constant(graph, value);
    NodeId node = graph_producer(graph, value);
    if (graph_op(graph, value) == OP_BLOCK) {
        spell_value(value_printer, val_id(VAL_BLOCK, blocks_named_by(graph, value)));
    } else if (graph_name(graph, value).length) {
        spell_name(value_printer->out, graph_name(graph, value));
    } else if (tensor && spell_is_natural(graph, tensor)) {
        spell_elements(value_printer, tensor);
    } else if (tensor) {
        spell_tensor(value_printer, tensor);
    } else {
        spell_operator(value_printer->out, graph_op_of(graph, node)->name);
        if (graph_arity(graph, node))
            writer_text(value_printer->out, "(...)");
        if (node != value)
            writer_printf(value_printer->out, ".%u", graph_output_index(graph, value));
    }
}

static void spell_list(const ValuePrinter *value_printer, Val list)
{
    writer_char(value_printer->out, '[');
    for (uint32_t i = 0; i < list.count; i++) {
        spell_comma(value_printer->out, i);
        spell_value(value_printer, list.items[i]);
    }
    writer_char(value_printer->out, ']');
}

static void spell_attrs(const ValuePrinter *value_printer, Val attrs)
{
    writer_char(value_printer->out, '(');
    for (uint32_t i = 0; i < attrs.count; i++) {
        spell_comma(value_printer->out, i);
        spell_key(value_printer->out, attrs.attrs[i].name);
        writer_char(value_printer->out, '=');
        spell_value(value_printer, attrs.attrs[i].value);
    }
    writer_char(value_printer->out, ')');
}

void spell_value(const ValuePrinter *value_printer, Val value)
{
    Writer *out = value_printer->out;
    const Graph *graph = value_printer->graph;
    if (!graph && (value.kind == VAL_DIM || value.kind == VAL_NODE || value.kind == VAL_BLOCK))
        value = UNKNOWN;
    switch (value.kind) {
    case VAL_NONE: writer_text(out, "none"); break;
    case VAL_UNKNOWN: writer_text(out, "unknown"); break;
    case VAL_BOOL: writer_text(out, value.integer ? "true" : "false"); break;
    case VAL_INT: writer_int(out, value.integer); break;
    case VAL_UINT: writer_printf(out, "%llu", (unsigned long long)value.integer); break;
    case VAL_WIDE: writer_text(out, val_kind_name(VAL_WIDE)); break;
    case VAL_FLOAT: spell_float(out, value.real, (DType)value.count); break;
    case VAL_STRING: printable_quote(out, val_text(value), '"'); break;
    case VAL_DTYPE: writer_text(out, dtype_name((DType)value.integer)); break;
    case VAL_LIST: spell_list(value_printer, value); break;
    case VAL_ATTRS: spell_attrs(value_printer, value); break;
    case VAL_DIM: spell_dim(out, graph->dims, value.integer); break;
    case VAL_TYPE: spell_type(out, graph ? graph->dims : NULL, value.type); break;
    case VAL_TENSOR: spell_tensor(value_printer, value.tensor); break;
    case VAL_OP: spell_operator(out, value_printer->ops->ops.items[value.id].name); break;
    case VAL_NODE: spell_node(value_printer, value.id); break;
    case VAL_REGION: writer_text(out, "graph"); break;
    case VAL_BLOCK: writer_printf(out, "^%.*s", STR_ARG(blocks_name(graph, value.id))); break;
    case VAL_PARAMETER: writer_printf(out, "$%.*s", STR_ARG(val_text(value))); break;
    case VAL_OPAQUE: writer_text(out, "elided()"); break;
    }
}

void text_write_value(Graph *graph, const OpTable *ops, Writer *out, Val value)
{
    spell_value(&(ValuePrinter){graph, graph ? &graph->ops : ops, out, .elide = true}, value);
}
