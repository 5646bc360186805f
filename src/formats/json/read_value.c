/* Numbers, types, tensors and the values of attributes. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/base64.h"
#include "formats/json/decoder.h"
#include "os/text.h"

enum { MAX_DEPTH = 200 };

/* The caller leaves by lowering `depth` again. */
static bool enter(Decoder *decoder, const Json *json)
{
    return ++decoder->depth <= MAX_DEPTH ||
           decoder_fail(decoder, json, "this is nested too deeply: the limit is %d", MAX_DEPTH);
}

/* Numbers */

static bool parse_integer(const char *text, Val *value)
{
    errno = 0;
    if (text[0] == '-')
        *value = val_int(strtoll(text, NULL, 10));
    else
        *value = val_unsigned(strtoull(text, NULL, 10));
    return errno == 0;
}

/* A number, or a string that holds one. Some languages write large floats without a point, and negative zero as `-0`.
 */
static bool read_number(Decoder *decoder, const Json *json, bool is_float, Val *value)
{
    *value = NONE;
    if (json->kind != JSON_STRING && !decoder_expect(decoder, json, JSON_NUMBER))
        return false;
    Str text = span_text(json_span(decoder->source, json));
    if (json->kind == JSON_STRING && !json_is_number(text))
        return decoder_fail(decoder, json, "this string holds no number, `NaN`, `Infinity` or `-Infinity`");
    ArenaMark mark = arena_mark(&decoder->scratch);
    const char *digits = arena_str(&decoder->scratch, text).data;
    bool is_whole = strspn(digits, "-0123456789") == text.length && !str_is(text, "-0"), fits;
    if (is_whole && !is_float) {
        fits = parse_integer(digits, value);
    } else {
        *value = val_float(0);
        if (!os_read_double(digits, &value->real))
            heap_exhausted(decoder->graph->heap);
        fits = !isinf(value->real) || strchr(digits, 'I');
    }
    arena_rewind(&decoder->scratch, mark);
    return fits || decoder_fail(decoder, json, "this number does not fit in 64 bits");
}

bool decoder_integer(Decoder *decoder, const Json *json, int64_t least, int64_t *integer)
{
    Val value = NONE;
    if (json->kind == JSON_NUMBER && !read_number(decoder, json, false, &value))
        return false;
    if (value.kind == VAL_FLOAT && value.real == trunc(value.real) && fabs(value.real) < 0x1p53)
        value = val_int((int64_t)value.real);
    *integer = value.integer;
    return (value.kind == VAL_INT && value.integer >= least) ||
           decoder_fail(decoder, json, "an integer of at least %" PRId64 " must stand here", least);
}

/* Types */

/* Unknown if it is absent. A dialect has no integers of odd widths. */
static bool read_dtype(Decoder *decoder, const Json *json, DType *dtype)
{
    *dtype = DTYPE_UNKNOWN;
    if (!json)
        return true;
    if (!decoder_expect(decoder, json, JSON_STRING))
        return false;
    Suggestion suggestion = {.wrong = json_string(&decoder->scratch, decoder->source, json)};
    *dtype = dtype_known_as(suggestion.wrong);
    if (!*dtype && !decoder->graph->dialect)
        *dtype = dtype_of_any_width(suggestion.wrong);
    if (*dtype)
        return true;
    for (DType known = DTYPE_F32; known < DTYPE_COUNT; known++)
        suggestion_offer(&suggestion, str_of(dtype_name(known)));
    decoder_fail(decoder, json, "there is no dtype `%.*s`", STR_ARG(suggestion.wrong));
    diag_suggest(decoder->diags, &suggestion);
    return false;
}

static bool read_dim(Decoder *decoder, const Json *json, Dim *dim)
{
    Str name;
    *dim = DIM_UNKNOWN;
    if (json->kind == JSON_NULL)
        return true;
    if (!decoder_is_text(decoder, json)) {
        bool is_size = decoder_integer(decoder, json, 0, dim);
        if (!is_size)
            diag_help(decoder->diags, "a dimension is a size, a name, or null if it is unknown");
        return is_size;
    }
    if (!decoder_name(decoder, json, &name))
        return false;
    *dim = dim_named(decoder->graph->dims, name);
    return true;
}

static bool read_shape(Decoder *decoder, const Json *shape, Type *type)
{
    if (!shape || !decoder_expect(decoder, shape, JSON_LIST))
        return !shape;
    Dim *dims = arena_new(&decoder->graph->arena, Dim, shape->count);
    type->dims = dims;
    type->rank = (int32_t)shape->count;
    json_each (dim, shape)
        if (!read_dim(decoder, dim, dims++))
            return false;
    return true;
}

/* An empty text is a type of which nothing more is known. */
static bool read_spelling(Decoder *decoder, const Json *json, Type *type)
{
    Str text;
    if (!decoder_text(decoder, json, &text))
        return false;
    if (memchr(text.data, 0, text.length))
        return decoder_fail(decoder, json, "what is opaque cannot hold a NUL");
    if (text.length)
        type->spelling = arena_str(&decoder->graph->arena, text).data;
    return true;
}

static TypeKind kind_of_type(Decoder *decoder, const Json *json)
{
    for (TypeKind kind = TYPE_SEQUENCE; kind <= TYPE_OPAQUE; kind++)
        if (decoder_member(decoder, json, TYPE_KIND_NAMES[kind]))
            return kind;
    return TYPE_TENSOR;
}

static bool read_tensor_type(Decoder *decoder, const Json *json, Type *type)
{
    const Json *dtype, *shape;
    if (!decoder_fields(decoder, json, "a tensor's type",
                        (JsonField[]){{"dtype", &dtype, false}, {"shape", &shape, false}, {0}})) {
        if (json->kind != JSON_OBJECT)
            diag_help(decoder->diags, "write it like `{\"dtype\": \"f32\", \"shape\": [\"N\", 8]}`");
        return false;
    }
    return read_dtype(decoder, dtype, &type->dtype) && read_shape(decoder, shape, type);
}

static bool read_sole_field(Decoder *decoder, const Json *json, const char *key, const Json **value)
{
    return decoder_fields(decoder, json, "this type", (JsonField[]){{key, value, true}, {0}});
}

static bool fill_type(Decoder *decoder, const Json *json, Type *type)
{
    const Json *inner, *keys;
    switch (type->kind) {
    case TYPE_TENSOR: return read_tensor_type(decoder, json, type);
    case TYPE_SPARSE: return read_sole_field(decoder, json, "sparse", &inner) && read_tensor_type(decoder, inner, type);
    case TYPE_OPAQUE: return read_sole_field(decoder, json, "opaque", &inner) && read_spelling(decoder, inner, type);
    case TYPE_SEQUENCE:
        return read_sole_field(decoder, json, "sequence", &inner) && decoder_type(decoder, inner, &type->element);
    case TYPE_OPTIONAL:
        return read_sole_field(decoder, json, "optional", &inner) && decoder_type(decoder, inner, &type->element);
    default:
        return decoder_fields(decoder, json, "a map's type",
                              (JsonField[]){{"map", &inner, true}, {"keys", &keys, false}, {0}}) &&
               read_dtype(decoder, keys, &type->dtype) && decoder_type(decoder, inner, &type->element);
    }
}

bool decoder_type(Decoder *decoder, const Json *json, const Type **type)
{
    Type *made = type_tensor(&decoder->graph->arena, DTYPE_UNKNOWN, RANK_UNKNOWN, NULL);
    made->kind = kind_of_type(decoder, json);
    *type = made;
    bool is_read = enter(decoder, json) && fill_type(decoder, json, made);
    decoder->depth--;
    return is_read;
}

/* Tensors */

static bool read_element(Decoder *decoder, const Json *json, Tensor *tensor, size_t index)
{
    Val value = val_bool(json->kind == JSON_TRUE);
    if (tensor->dtype == DTYPE_STRING)
        return decoder_text(decoder, json, (Str *)tensor->data + index);
    if (json->kind != JSON_TRUE && json->kind != JSON_FALSE &&
        !read_number(decoder, json, dtype_is_float(tensor->dtype), &value))
        return false;
    bool is_rounded = !dtype_is_float(tensor->dtype) && value.kind == VAL_FLOAT && fabs(value.real) >= 0x1p53;
    if (is_rounded)
        return decoder_fail(decoder, json, "an integer as large as this must be written in full");
    return val_store(tensor, index, value) ||
           decoder_fail(decoder, json, "this does not fit in %s", dtype_name(tensor->dtype));
}

/* The shape that lists within lists have, going by the first of each. */
static Type shape_of_lists(Decoder *decoder, const Json *data)
{
    int32_t rank = 0;
    while (data[rank].kind == JSON_LIST && data[rank++].count)
        continue;
    Dim *dims = arena_new(&decoder->scratch, Dim, (size_t)rank);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = data[i].count;
    return (Type){.rank = rank, .dims = dims};
}

static bool read_rows(Decoder *decoder, const Json *json, const Type *layout, int32_t axis, Tensor *tensor,
                      size_t *next)
{
    if (axis == layout->rank)
        return read_element(decoder, json, tensor, (*next)++);
    if (json->kind != JSON_LIST || json->count != layout->dims[axis])
        return decoder_fail(decoder, json, "a list of %" PRId64 " must stand here, like the first", layout->dims[axis]);
    json_each (item, json)
        if (!read_rows(decoder, item, layout, axis + 1, tensor, next))
            return false;
    return true;
}

/* The graph's heap owns it, as it does a tensor of graph text. */
static Tensor *new_tensor(Decoder *decoder, const Type *type)
{
    Tensor *tensor = tensor_new(decoder->graph->heap, type->dtype, (uint32_t)type->rank, type->dims);
    tensor->refs = 0;
    return tensor;
}

static bool measure(Decoder *decoder, const Json *place, const Type *type, size_t *count, size_t *size)
{
    return tensor_measure(type->dtype, (uint32_t)type->rank, type->dims, count, size) ||
           decoder_fail(decoder, place, "the shape of a tensor needs a size for each dimension, and must not overflow");
}

static bool read_data(Decoder *decoder, const Json *data, Type type, Val *value)
{
    Type layout = shape_of_lists(decoder, data);
    size_t count, size, next = 0;
    if (type.rank == RANK_UNKNOWN) {
        type.rank = layout.rank;
        type.dims = layout.dims;
    }
    if (dtype_class(type.dtype) == CLASS_OPAQUE)
        return decoder_fail(decoder, data, "elements of %s are given in `base64`", dtype_name(type.dtype));
    if (!measure(decoder, data, &type, &count, &size))
        return false;
    if (type_count(&layout) != (int64_t)count)
        return decoder_fail(decoder, data, "the shape needs %zu element%s", count, plural_s(count));
    bool has_own_shape = layout.rank > 1 && count;
    if (count > data->size || (has_own_shape && (layout.rank != type.rank ||
                                                 memcmp(layout.dims, type.dims, (size_t)type.rank * sizeof(Dim)) != 0)))
        return decoder_fail(decoder, data, "these lists do not have the tensor's shape");
    *value = (Val){VAL_TENSOR, .tensor = new_tensor(decoder, &type)};
    return read_rows(decoder, data, &layout, 0, value->tensor, &next);
}

static bool read_bytes(Decoder *decoder, const Json *encoded, const Type *type, Val *value)
{
    size_t count, size;
    if (type->dtype == DTYPE_STRING || (type->dtype >= DTYPE_ODD && dtype_width(type->dtype) != 64))
        return decoder_fail(decoder, encoded, "elements of %s are given in `data`", dtype_name(type->dtype));
    if (type->rank == RANK_UNKNOWN)
        return decoder_fail(decoder, encoded, "a tensor in `base64` needs a `shape`");
    if (!decoder_expect(decoder, encoded, JSON_STRING) || !measure(decoder, encoded, type, &count, &size))
        return false;
    Str digits = json_string(&decoder->scratch, decoder->source, encoded);
    if (base64_size(digits) != size)
        return decoder_fail(decoder, encoded, "the tensor has %zu byte%s, not %zu", size, plural_s(size),
                            base64_size(digits));
    *value = (Val){VAL_TENSOR, .tensor = new_tensor(decoder, type)};
    char *bytes = value->tensor->data;
    if (!base64_decode(digits, bytes))
        return decoder_fail(decoder, encoded, "this is not Base64 with padding");
    for (size_t i = 0; type->dtype == DTYPE_BOOL && i < size; i++)
        bytes[i] = (char)(bytes[i] != 0);
    return true;
}

static bool read_tensor(Decoder *decoder, const Json *json, Val *value)
{
    const Json *dtype, *shape, *data, *encoded;
    const JsonField fields[] = {
        {"dtype", &dtype, true}, {"shape", &shape, false}, {"data", &data, false}, {"base64", &encoded, false}, {0}};
    Type type = {.rank = RANK_UNKNOWN};
    if (!decoder_fields(decoder, json, "a tensor", fields) || !read_dtype(decoder, dtype, &type.dtype) ||
        !read_shape(decoder, shape, &type))
        return false;
    if (data && !encoded)
        return read_data(decoder, data, type, value);
    if (encoded && !data)
        return read_bytes(decoder, encoded, &type, value);
    return decoder_fail(decoder, json, "a tensor has either `data` or `base64`");
}

/* Values */

static bool read_operator(Decoder *decoder, const Json *json, Val *value)
{
    Str name;
    if (!decoder_name(decoder, json, &name))
        return false;
    *value = val_id(VAL_OP, graph_intern_op(decoder->graph, name));
    return value->id || decoder_fail(decoder, json, "there are too many different operators");
}

/* An object whose one key says what it is. */
static bool read_tagged(Decoder *decoder, const Json *json, Val *value)
{
    const Json *number, *dtype, *type, *opaque, *op, *misplaced;
    const JsonField fields[] = {{"number", &number, false},
                                {"dtype", &dtype, false},
                                {"type", &type, false},
                                {"opaque", &opaque, false},
                                {"op", &op, false},
                                {"graph", &misplaced, false},
                                {"block", &misplaced, false},
                                {"parameter", &misplaced, false},
                                {0}};
    if (decoder_member(decoder, json, "elided"))
        return decoder_fail(decoder, json,
                            "this was left out when the graph was written, since JSON has no form for it");
    if (!decoder_fields(decoder, json, "a value", fields))
        return false;
    if (misplaced)
        return decoder_fail(decoder, json, "this can only be an attribute of a node");
    *value = (Val){.kind = VAL_TYPE};
    if (json->count != 1 || !(number || dtype || type || opaque || op))
        return decoder_fail(decoder, json, "a value that is an object has one key, unless it is a tensor");
    if (number)
        return read_number(decoder, number, false, value);
    if (op)
        return read_operator(decoder, op, value);
    if (type || opaque)
        return decoder_type(decoder, type ? type : json, &value->type);
    DType element;
    bool is_read = read_dtype(decoder, dtype, &element);
    *value = val_dtype(element);
    return is_read;
}

static bool read_list(Decoder *decoder, const Json *json, Val *value)
{
    Val *items = arena_new(&decoder->graph->arena, Val, json->count);
    *value = val_list(items, json->count);
    bool is_read = enter(decoder, json);
    json_each (item, json)
        is_read = is_read && decoder_value(decoder, item, items++);
    decoder->depth--;
    return is_read;
}

static bool is_tensor(Decoder *decoder, const Json *json)
{
    return decoder_member(decoder, json, "data") || decoder_member(decoder, json, "base64") ||
           (json->count > 1 && decoder_member(decoder, json, "dtype"));
}

bool decoder_value(Decoder *decoder, const Json *json, Val *value)
{
    if (decoder_is_text(decoder, json)) {
        Str text;
        bool is_read = decoder_text(decoder, json, &text);
        *value = val_string(text);
        return is_read;
    }
    switch (json->kind) {
    case JSON_NULL: *value = NONE; return true;
    case JSON_NUMBER: return read_number(decoder, json, false, value);
    case JSON_LIST: return read_list(decoder, json, value);
    case JSON_OBJECT:
        if (is_tensor(decoder, json))
            return read_tensor(decoder, json, value);
        return read_tagged(decoder, json, value);
    default: *value = val_bool(json->kind == JSON_TRUE); return true;
    }
}
