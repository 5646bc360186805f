/* The operators of ONNX, as a dialect. */
#ifndef DIALECTS_ONNX_ONNX_H
#define DIALECTS_ONNX_ONNX_H

#include "graph/dialect.h"

extern const Dialect onnx_dialect;

#endif
