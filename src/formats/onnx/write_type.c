/* TypeProto and ValueInfoProto. */
#include "formats/onnx/emitter.h"
#include "graph/dim_value.h"

static void emit_dim(Emitter *emitter, Dim dim)
{
    OpenMessage message = encoder_open(&emitter->out, SHAPE_DIM);
    if (dim_is_number(dim)) {
        encoder_integer(&emitter->out, DIM_VALUE, dim);
    } else if (!dim_is_anonymous(emitter->graph->dims, dim)) {
        OpenMessage name = encoder_open(&emitter->out, DIM_PARAM);
        dim_write(&emitter->out.buffer, emitter->graph->dims, dim);
        encoder_close(&emitter->out, name);
    }
    encoder_close(&emitter->out, message);
}

void emit_type(Emitter *emitter, uint32_t field, const Type *type)
{
    Encoder *out = &emitter->out;
    OpenMessage message = encoder_open(out, field), inner = encoder_open(out, fields_of_type(type->kind));
    bool is_shaped = type->kind == TYPE_TENSOR || type->kind == TYPE_SPARSE;
    if (type->dtype && (is_shaped || type->kind == TYPE_MAP))
        encoder_integer(out, SHAPED_DTYPE, type->dtype);
    if (is_shaped && type->rank != RANK_UNKNOWN) {
        OpenMessage shape = encoder_open(out, SHAPED_SHAPE);
        for (int32_t i = 0; i < type->rank; i++)
            emit_dim(emitter, dim_as_named(emitter->graph->dims, type->dims[i]));
        encoder_close(out, shape);
    } else if (!is_shaped && type->element) {
        emit_type(emitter, type->kind == TYPE_MAP ? MAP_ELEMENT : CONTAINER_ELEMENT, type->element);
    }
    encoder_close(out, inner);
    encoder_close(out, message);
}

void emit_value_info(Emitter *emitter, uint32_t field, const ValueSource *source, Str name, const Type *type)
{
    Encoder *out = &emitter->out;
    bool keeps_type = source && source->type == type;
    if (keeps_type && str_equal(source->name, name)) {
        encoder_bytes(out, field, source->bytes);
        return;
    }
    OpenMessage message = encoder_open(out, field);
    encoder_bytes(out, VALUE_NAME, name);
    if (type && !keeps_type)
        emit_type(emitter, VALUE_TYPE, type);
    if (keeps_type)
        encoder_copy_except(out, source->bytes, FIELD_BIT(VALUE_NAME));
    else if (source)
        encoder_copy_except(out, source->bytes, FIELD_BIT(VALUE_NAME) | FIELD_BIT(VALUE_TYPE));
    encoder_close(out, message);
}
