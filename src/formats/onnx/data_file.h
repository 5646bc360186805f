/* The file of external data that goes with a model: what it is called, and writing it. */
#ifndef FORMATS_ONNX_DATA_FILE_H
#define FORMATS_ONNX_DATA_FILE_H

#include "base/folder.h"
#include "formats/onnx/emitter.h"

typedef struct DataPlan {
    const char *path;     /* NULL if the model has no external data */
    bool is_there;        /* that file holds the data already */
    bool is_taken;        /* the model about to be replaced needs what it holds now */
    const char *spare;    /* a name for the data meanwhile; set if `is_taken` */
    Paths obsolete;       /* to be removed once the new model is there */
    FileInfo predecessor; /* whose mode and owner a new file takes, unless it is missing */
} DataPlan;

/* Whether the model was read with data from this file. */
bool data_is_input(const Emitter *emitter, const char *path);
/* For a model that has been encoded. The plan replaces no file that the rights do not name. */
DataPlan data_plan(const Emitter *emitter, const char *model_path, unsigned rights);
/* `path` is the plan's own or its spare. Returns 0 or an error of `file_commit`. */
int data_write(const Emitter *emitter, const DataPlan *plan, const char *path, bool is_precious);

#endif
