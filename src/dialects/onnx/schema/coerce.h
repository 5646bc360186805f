/* Values of the rule language in the forms that ONNX stores. */
#ifndef DIALECTS_ONNX_SCHEMA_COERCE_H
#define DIALECTS_ONNX_SCHEMA_COERCE_H

#include "dialects/onnx/schema/schema.h"

/* The tensor that a value is, or that its node holds as a constant; else NULL. */
Tensor *coerce_tensor_in(const Graph *graph, Val value);

/* The value as an attribute of that kind, in `scratch` but for tensors; unknown if it is none. */
Val coerce_attr(Graph *graph, Arena *scratch, Val value, AttrKind kind, const char *key);
/* The kind that a value suggests by itself; ATTR_UNDEFINED if it can be no attribute. */
AttrKind coerce_kind_of(Val value);
/* The dtype that a literal would have by itself. */
DType coerce_dtype_of(Val literal);
/* A new reference to what one attribute of `Constant` stands for; NULL if that is no dense tensor. */
Tensor *coerce_constant(Graph *graph, const Attr *attr);

#endif
