/* Integers, floats and tensors of those are the engine's own types. */
#include "formats/mlir/reader.h"

enum { MAX_RANK = 64, MAX_DIGITS = 18 };

static Str after(Str text, size_t length)
{
    return (Str){text.data + length, text.length - length};
}

static Str trimmed(Str text)
{
    while (text.length && strchr(" \t\r\n", text.data[0]))
        text = after(text, 1);
    while (text.length && strchr(" \t\r\n", text.data[text.length - 1]))
        text.length--;
    return text;
}

static Str unaliased(const MlirReader *reader, Str text)
{
    uint32_t alias = text.length && text.data[0] == '!' ? strmap_get(&reader->aliases, text) : 0;
    return alias ? reader->alias_texts.items[alias] : text;
}

DType mlir_dtype(Str text)
{
    if (str_starts_with(text, str_of("ui")) && text.length <= strlen("ui64")) {
        DType twin = dtype_of_any_width(after(text, 1));
        return twin ? dtype_integer(dtype_width(twin), false) : DTYPE_UNKNOWN;
    }
    if (str_starts_with(text, str_of("i")))
        return dtype_of_any_width(text);
    return dtype_is_float(dtype_named(text)) ? dtype_named(text) : DTYPE_UNKNOWN;
}

/* Takes `4x` or `?x` from the text. */
static bool take_dim(Str *text, Dim *dim)
{
    size_t length = 0;
    for (*dim = 0; length < MIN(text->length, MAX_DIGITS) && text->data[length] >= '0' && text->data[length] <= '9';)
        *dim = *dim * 10 + (text->data[length++] - '0');
    if (str_starts_with(*text, str_of("?"))) {
        *dim = DIM_UNKNOWN;
        length = 1;
    }
    Str rest = trimmed(after(*text, length));
    if (!length || !str_starts_with(rest, str_of("x")))
        return false;
    *text = trimmed(after(rest, 1));
    return true;
}

/* NULL unless the text is `KEYWORD<DIMENSIONS x DTYPE>`. */
static Type *parse_shaped(MlirReader *reader, Str text, const char *keyword)
{
    if (!str_starts_with(text, str_of(keyword)))
        return NULL;
    Str inside = trimmed(after(text, strlen(keyword)));
    if (!str_starts_with(inside, str_of("<")) || !str_ends_with(inside, str_of(">")))
        return NULL;
    inside = trimmed((Str){inside.data + 1, inside.length - 2});
    Dim dims[MAX_RANK] = {0};
    int32_t rank = 0;
    while (rank < MAX_RANK && take_dim(&inside, &dims[rank]))
        rank++;
    if (!rank && str_starts_with(inside, str_of("*x"))) {
        rank = RANK_UNKNOWN;
        inside = after(inside, 2);
    }
    DType dtype = mlir_dtype(unaliased(reader, inside));
    return dtype ? type_tensor(&reader->graph->arena, dtype, rank, dims) : NULL;
}

static const Type *parse_type(MlirReader *reader, Str text)
{
    Graph *graph = reader->graph;
    Str meant = unaliased(reader, text);
    if (mlir_dtype(meant))
        return graph_scalar_type(graph, mlir_dtype(meant));
    Type *tensor = parse_shaped(reader, meant, "tensor");
    if (!tensor)
        return type_opaque(&graph->arena, meant);
    if (tensor->rank <= 0) /* it is no scalar */
        tensor->spelling = arena_str(&graph->arena, meant).data;
    return tensor;
}

const Type *mlir_type(MlirReader *reader, Str text)
{
    uint32_t *index = strmap_at(reader->graph->heap, &reader->type_index, text);
    if (!*index) {
        const Type *type = parse_type(reader, text);
        *index = (uint32_t)reader->types.count;
        vec_push(reader->graph->heap, &reader->types, type);
    }
    return reader->types.items[*index];
}

const Type *mlir_shaped_type(MlirReader *reader, Str text)
{
    const Type *vector = parse_shaped(reader, unaliased(reader, text), "vector");
    return vector ? vector : mlir_type(reader, text);
}
