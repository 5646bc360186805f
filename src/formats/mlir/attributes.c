/* Attributes as values of the rule language. What that has no value for is `opaque`, with its text. */
#include <stdlib.h>

#include "formats/mlir/reader.h"

/* A longer tensor is data, such as the contents of a global, and not worth decoding. */
enum { MAX_NESTED_LISTS = 32, MAX_DECODED_ELEMENTS = 1024 };

static Val read_string(MlirReader *reader, Str quoted)
{
    Str text = mlir_unquoted(quoted);
    if (!memchr(text.data, '\\', text.length))
        return val_string(text);
    char *bytes = arena_take(&reader->graph->arena, text.length, 1);
    size_t length = 0;
    for (const char *c = text.data; c < text.data + text.length; c++) {
        static const char escapes[] = "nt\\\"", meanings[] = "\n\t\\\"";
        char digits[] = {c[1], c[2], '\0'}; /* the closing quote and a NUL follow */
        if (*c != '\\') {
            bytes[length++] = *c;
        } else if (strchr(escapes, c[1])) {
            bytes[length++] = meanings[strchr(escapes, *++c) - escapes];
        } else if (strspn(digits, "0123456789abcdefABCDEF") == 2) {
            bytes[length++] = (char)strtol(digits, NULL, 16);
            c += 2;
        } else {
            return NONE;
        }
    }
    return val_string((Str){bytes, length});
}

static Val read_number(MlirReader *reader, const MlirAttribute *attribute)
{
    if (!attribute->type.length)
        return mlir_scalar(reader, attribute->text,
                           memchr(attribute->text.data, '.', attribute->text.length) ? DTYPE_F64 : DTYPE_I64);
    const Type *type = mlir_type(reader, attribute->type);
    return type->spelling || type->rank ? NONE : mlir_scalar(reader, attribute->text, type->dtype);
}

static Val read_word(MlirReader *reader, const MlirAttribute *attribute)
{
    Str text = attribute->text;
    if (str_is(text, "true") || str_is(text, "false") || str_is(text, "unit"))
        return val_bool(text.data[0] != 'f');
    if (str_starts_with(text, str_of("array<")))
        return mlir_array(reader, text);
    if (!attribute->type.length) {
        const Type *type = mlir_type(reader, text);
        return type->spelling || type->rank ? (Val){VAL_TYPE, .type = type} : val_dtype(type->dtype);
    }
    const Type *type = mlir_shaped_type(reader, attribute->type);
    Tensor *tensor = type_count(type) <= MAX_DECODED_ELEMENTS ? mlir_tensor(reader, text, type) : NULL;
    return tensor ? (Val){VAL_TENSOR, .tensor = tensor} : NONE;
}

static Val read_nested(MlirReader *reader, const MlirAttribute *attribute, unsigned depth);

static Val read_list(MlirReader *reader, const MlirAttribute *list, unsigned depth)
{
    uint32_t count = 0;
    mlir_each (item, list->items)
        count++;
    Val *items = arena_take(&reader->graph->arena, count, sizeof(Val)), *next = items;
    mlir_each (item, list->items)
        *next++ = read_nested(reader, item, depth + 1);
    return val_list(items, count);
}

static Val read_nested(MlirReader *reader, const MlirAttribute *attribute, unsigned depth)
{
    Val value = NONE;
    if (attribute->form == FORM_UNIT)
        value = val_bool(true);
    else if (attribute->form == FORM_NUMBER)
        value = read_number(reader, attribute);
    else if (attribute->form == FORM_STRING && !attribute->type.length)
        value = read_string(reader, attribute->text);
    else if (attribute->form == FORM_WORD)
        value = read_word(reader, attribute);
    else if (attribute->form == FORM_LIST && depth < MAX_NESTED_LISTS)
        value = read_list(reader, attribute, depth);
    if (value.kind == VAL_NONE)
        return (Val){VAL_TYPE, .type = mlir_type(reader, attribute->text)};
    return value;
}

Val mlir_attribute(MlirReader *reader, const MlirAttribute *attribute)
{
    return read_nested(reader, attribute, 0);
}
