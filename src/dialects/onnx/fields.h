/* The field numbers of onnx.proto. */
#ifndef DIALECTS_ONNX_FIELDS_H
#define DIALECTS_ONNX_FIELDS_H

#include "graph/dtype.h"

enum {
    MODEL_IR_VERSION = 1,
    MODEL_PRODUCER = 2,
    MODEL_PRODUCER_VERSION = 3,
    MODEL_DOC = 6,
    MODEL_GRAPH = 7,
    MODEL_OPSET = 8,
    MODEL_METADATA = 14,
    MODEL_TRAINING = 20,
    MODEL_FUNCTION = 25,
};
enum { OPSET_DOMAIN = 1, OPSET_VERSION = 2 };
enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { TRAINING_INITIALIZATION = 1, TRAINING_ALGORITHM = 2, TRAINING_INITIAL_BINDING = 3, TRAINING_UPDATE_BINDING = 4 };
enum { ANNOTATION_TENSOR = 1, ANNOTATION_PARAMETER = 2 };

enum {
    GRAPH_NODE = 1,
    GRAPH_NAME = 2,
    GRAPH_INITIALIZER = 5,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    GRAPH_VALUE_INFO = 13,
    GRAPH_ANNOTATION = 14,
    GRAPH_SPARSE_INITIALIZER = 15,
};

enum {
    FUNCTION_NAME = 1,
    FUNCTION_INPUT = 4,
    FUNCTION_OUTPUT = 5,
    FUNCTION_PARAMETER = 6,
    FUNCTION_NODE = 7,
    FUNCTION_OPSET = 9,
    FUNCTION_DOMAIN = 10,
    FUNCTION_DEFAULT = 11,
    FUNCTION_VALUE_INFO = 12,
    FUNCTION_OVERLOAD = 13,
};

/* Of NodeProto. */
enum {
    CALL_INPUT = 1,
    CALL_OUTPUT = 2,
    CALL_NAME = 3,
    CALL_OP_TYPE = 4,
    CALL_ATTRIBUTE = 5,
    CALL_DOC = 6,
    CALL_DOMAIN = 7,
    CALL_OVERLOAD = 8,
    CALL_METADATA = 9,
};

enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_DOC = 13, ATTRIBUTE_KIND = 20, ATTRIBUTE_REFERENCE = 21 };

/* The field that holds an attribute's value, by AttrKind. */
static inline uint32_t fields_of_attribute(unsigned kind)
{
    static const uint8_t numbers[] = {0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 22, 23, 14, 15};
    return numbers[kind];
}

enum {
    TENSOR_DIMS = 1,
    TENSOR_DTYPE = 2,
    TENSOR_SEGMENT = 3,
    TENSOR_FLOATS = 4,
    TENSOR_INT32S = 5,
    TENSOR_STRINGS = 6,
    TENSOR_INT64S = 7,
    TENSOR_NAME = 8,
    TENSOR_RAW = 9,
    TENSOR_DOUBLES = 10,
    TENSOR_UINT64S = 11,
    TENSOR_EXTERNAL = 13,
    TENSOR_LOCATION = 14,
};
enum { LOCATION_EXTERNAL = 1 };
enum { SPARSE_VALUES = 1, SPARSE_INDICES = 2 };

enum { VALUE_NAME = 1, VALUE_TYPE = 2 };

/* The field of TypeProto, by TypeKind. */
static inline uint32_t fields_of_type(unsigned kind)
{
    static const uint8_t numbers[] = {1, 4, 9, 5, 8, 7};
    return numbers[kind];
}

enum { SHAPED_DTYPE = 1, SHAPED_SHAPE = 2, CONTAINER_ELEMENT = 1, MAP_KEY = 1, MAP_ELEMENT = 2 };
enum { SHAPE_DIM = 1, DIM_VALUE = 1, DIM_PARAM = 2 };

#endif
