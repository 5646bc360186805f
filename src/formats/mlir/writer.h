/* What the files of the writer share. */
#ifndef FORMATS_MLIR_WRITER_H
#define FORMATS_MLIR_WRITER_H

#include "formats/mlir/tree.h"

/* How a value is read: `%name`, or `%name#index` if it is one of a group. */
typedef struct ValueName {
    const char *text;
    uint32_t length;
    uint32_t index; /* counted from 1; 0 if it is alone */
} ValueName;

typedef struct MlirWriter {
    Graph *graph;
    Writer *out;
    const MlirFile *file; /* an empty one for a graph that is from no such file */
    Arena arena;
    const char *fault; /* the first thing that MLIR cannot hold */
    uint32_t depth;
    IntMap commented; /* the operators whose comments have been written */

    ValueName *names;
    StrMap taken;    /* 1 for a name that the current region, or one around it, has */
    Vec(Str) claims; /* those names, the innermost last */
    uint64_t last_number;
    OpId *readers; /* of each constant, the first */

    /* How the file spells things, gathered when a new node is first written. */
    StrMap examples; /* from "OPERATOR KEY" to `entries`; also "OPERATOR ", and "DIALECT <properties>" if it has any */
    Vec(const MlirAttribute *) entries; /* from 1 */
} MlirWriter;

/* write_names.c */

void mlir_survey_names(MlirWriter *writer);
/* Names all values of a region. Returns what `mlir_release_names` needs at its end. */
size_t mlir_choose_names(MlirWriter *writer, RegionId id);
void mlir_release_names(MlirWriter *writer, size_t mark);
void mlir_write_use(MlirWriter *writer, NodeId value);
/* `%a, %b:2 = `, or nothing. */
void mlir_write_results(MlirWriter *writer, NodeId node);
/* 0 for an operator without results. */
uint32_t mlir_result_count(Graph *graph, NodeId node);
void mlir_write_label(MlirWriter *writer, BlockId block);

/* write_attributes.c: for a node that is not as it was read */

/* With the space before it, or nothing. */
void mlir_write_dictionary(MlirWriter *writer, NodeId node, bool of_properties);
bool mlir_is_property(MlirWriter *writer, const char *op, const char *key);

/* write_constant.c */

/* All from the operator's name up to the colon. */
void mlir_write_constant(MlirWriter *writer, NodeId constant);

/* spell.c */

PRINTF_LIKE(2) void mlir_refuse(MlirWriter *writer, const char *format, ...);
void mlir_spell_string(Writer *out, Str text);
void mlir_spell_dtype(MlirWriter *writer, DType dtype);
void mlir_spell_type(MlirWriter *writer, const Type *type);
/* A number of the dtype, without its type. */
void mlir_spell_number(MlirWriter *writer, Val number, DType dtype);
void mlir_spell_element(MlirWriter *writer, const Tensor *tensor, size_t index);
/* `dense<...> : KEYWORD<...>` */
void mlir_spell_dense(MlirWriter *writer, const Tensor *tensor, const char *keyword);

#endif
