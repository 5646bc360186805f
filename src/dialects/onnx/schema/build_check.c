/* Holds what a rule has built against the schema of this version. */
#include "dialects/onnx/schema/build.h"

bool build_refuse(Builder *builder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *builder->why = arena_vprintf(builder->scratch, format, arguments);
    va_end(arguments);
    return false;
}

static bool check_counts(Builder *builder, NodeId draft)
{
    const Schema *schema = builder->schema;
    const char *name = builder->op->name.data;
    uint32_t inputs = builder->input_count, outputs = graph_output_count(builder->graph, draft);
    if (inputs && !schema_port(schema->inputs, inputs - 1))
        return build_refuse(builder, "`%s` cannot take %u input%s at opset %d", name, inputs, plural_s(inputs),
                            (int)builder->version);
    if (!schema_port(schema->outputs, outputs - 1))
        return build_refuse(builder, "`%s` cannot give %u output%s at opset %d", name, outputs, plural_s(outputs),
                            (int)builder->version);
    for (uint32_t i = 0; i < MAX(inputs, schema->min_inputs); i++) {
        const SchemaPort *port = schema_port(schema->inputs, i);
        if (port->form != PORT_OPTIONAL && !graph_operand(builder->graph, draft, i))
            return build_refuse(builder, "`%s` needs `%s` at opset %d", name, port->name, (int)builder->version);
    }
    return true;
}

static bool refuse_dtype(Builder *builder, const char *operand, DType dtype)
{
    return build_refuse(builder, "`%s` of `%s` cannot be %s at opset %d", operand, builder->op->name.data,
                        dtype ? dtype_name(dtype) : "of this type", (int)builder->version);
}

static bool check_types(Builder *builder, NodeId draft)
{
    DType bound[SCHEMA_MAX_VARIABLES] = {0};
    for (uint32_t i = 0; i < builder->input_count; i++) {
        NodeId input = graph_operand(builder->graph, draft, i);
        const SchemaPort *port = schema_port(builder->schema->inputs, i);
        assert(port); /* the inputs have been counted */
        const Type *type = input ? graph_type(builder->graph, input) : NULL;
        DType dtype = type_dtype(type), *shared = &bound[port->variable];
        if (!schema_allows(schema_types(builder->schema, port), type))
            return refuse_dtype(builder, port->name, dtype);
        if (!dtype || port->form == PORT_MIXED)
            continue;
        if (*shared && *shared != dtype)
            return build_refuse(builder, "`%s` cannot mix %s and %s", builder->op->name.data, dtype_name(*shared),
                                dtype_name(dtype));
        *shared = dtype;
    }
    return true;
}

static bool check_attr(Builder *builder, const Attr *attr)
{
    Val value = attr->value;
    if (value.kind == VAL_STRING && facts_choice_since(builder->op, attr->name, val_text(value)) > builder->version)
        return build_refuse(builder, "`%s` cannot be \"%.*s\" at opset %d", attr->name, STR_ARG(val_text(value)),
                            (int)builder->version);
    DType dtype = value.kind == VAL_TENSOR ? value.tensor->dtype : DTYPE_UNKNOWN;
    if (value.kind == VAL_DTYPE && facts_is_output_dtype(attr->name))
        dtype = (DType)value.integer;
    TypeSet results = schema_types(builder->schema, schema_port(builder->schema->outputs, 0));
    if (dtype && (uint32_t)results && !schema_allows_dtype(results, dtype))
        return refuse_dtype(builder, attr->name, dtype);
    return true;
}

static bool check_attrs(Builder *builder, NodeId draft)
{
    const SchemaAttr *forms = &schema_attrs[builder->schema->attrs.first];
    for (uint32_t i = 0; i < builder->schema->attrs.count; i++)
        if (forms[i].need == NEED_REQUIRED && !graph_attr(builder->graph, draft, forms[i].name))
            return build_refuse(builder, "`%s` needs `%s`", builder->op->name.data, forms[i].name);
    for (uint32_t i = 0; i < builder->attr_count; i++)
        if (!check_attr(builder, &builder->attrs[i]))
            return false;
    return true;
}

static bool same_shape(const Type *a, const Type *b)
{
    if (type_rank(a) == RANK_UNKNOWN || type_rank(a) != type_rank(b))
        return false;
    for (int32_t i = 0; i < a->rank; i++)
        if (!dim_same(a->dims[i], b->dims[i]))
            return false;
    return true;
}

static bool check_broadcasting(Builder *builder, NodeId draft)
{
    Graph *graph = builder->graph;
    bool on_request = builder->version < 7 && schema_attr_named(builder->schema, "broadcast");
    bool never = builder->version < 8 && builder->op->schema & TRAIT_BROADCASTS_FROM_8;
    if (!never && (!on_request || graph_attr(graph, draft, "broadcast")))
        return true;
    NodeId first = graph_operand(graph, draft, 0);
    for (uint32_t i = 1; i < builder->input_count; i++) {
        NodeId other = graph_operand(graph, draft, i);
        if (other != first && !same_shape(graph_type(graph, first), graph_type(graph, other)))
            return build_refuse(builder, "`%s` does not broadcast at opset %d", builder->op->name.data,
                                (int)builder->version);
    }
    return true;
}

/* Before `num_outputs`, parts without stated sizes had to be equal. */
static bool check_split(Builder *builder, NodeId draft)
{
    Graph *graph = builder->graph;
    if (schema_attr_named(builder->schema, "num_outputs") || builder->input_count > 1 ||
        graph_attr(graph, draft, "split"))
        return true;
    Operand axis = named_operand(graph, builder->scratch, draft, "axis");
    if (axis.value.kind != VAL_INT || axis.value.integer < -axis.axis_rank || axis.value.integer >= axis.axis_rank)
        return true;
    const Type *type = graph_type(graph, graph_operand(graph, draft, 0));
    Dim size = type->dims[(axis.value.integer + axis.axis_rank) % axis.axis_rank];
    if (dim_is_number(size) && size % graph_output_count(graph, draft))
        return build_refuse(builder, "opset %d splits only into equal parts", (int)builder->version);
    return true;
}

bool build_check(Builder *builder, NodeId draft)
{
    uint32_t traits = builder->op->schema;
    if (builder->schema->deprecated)
        return build_refuse(builder, "`%s` is withdrawn at opset %d", builder->op->name.data, (int)builder->version);
    if (traits & TRAIT_SQUEEZE && named_length(builder->graph, draft, "axes") == 0)
        return build_refuse(builder, "runtimes disagree on what empty `axes` squeeze");
    return check_counts(builder, draft) && check_types(builder, draft) && check_attrs(builder, draft) &&
           check_broadcasting(builder, draft) && (!(traits & TRAIT_SPLIT) || check_split(builder, draft));
}
