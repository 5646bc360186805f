/* The file of external data that goes with a model: what it is called, and writing it. */
#ifndef ONNX_IO_DATA_FILE_H
#define ONNX_IO_DATA_FILE_H

#include "onnx/io/emitter.h"

typedef struct DataPlan {
    const char *path;  /* NULL if the model has no external data */
    bool is_there;     /* that file holds the data already */
    bool is_taken;     /* the model about to be replaced needs what it holds now */
    const char *spare; /* a name for the data meanwhile, to be removed at the end; set if `is_taken`, and maybe else */
} DataPlan;

const char *data_usual_path(Graph *graph, const char *model_path);
/* Whether the model was read with data from this file. */
bool data_is_input(const Emitter *emitter, const char *path);
/* For a model that has been encoded. The plan spares every file that the input depends on. In place it spares all,
 * since other models in that folder may share them. */
DataPlan data_plan(const Emitter *emitter, const char *model_path, bool in_place);
/* Returns 0 or an error of `file_commit`. */
int data_write(const Emitter *emitter, const char *path, bool is_precious);

#endif
