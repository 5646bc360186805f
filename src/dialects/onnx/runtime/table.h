/* What ONNX Runtime's CPU provider can run. A *kernel* is one combination of types that an operator takes. */
#ifndef DIALECTS_ONNX_RUNTIME_TABLE_H
#define DIALECTS_ONNX_RUNTIME_TABLE_H

#include "dialects/onnx/schema/schema.h"

/* The types that some inputs and outputs, each given by a bit, may have. */
typedef struct RuntimeConstraint {
    uint16_t inputs, outputs;
    TypeSet types;
} RuntimeConstraint;

/* The kernels of an operator, from one version of its domain until its next row. */
typedef struct RuntimeOp {
    char name[52];
    uint8_t since;
    SchemaRun kernels;
} RuntimeOp;

/* Those of one of the runtime's own operators, with spaces between them. */
typedef struct RuntimeAttributes {
    const char *op, *names;
} RuntimeAttributes;

extern const int64_t runtime_newest_opset;
extern const RuntimeConstraint runtime_constraints[];
extern const SchemaRun runtime_kernels[];            /* of constraints */
extern const RuntimeOp runtime_ops[];                /* sorted by name, then oldest first */
extern const RuntimeAttributes runtime_attributes[]; /* sorted by operator */
extern const size_t runtime_op_count, runtime_attributes_count;

#endif
