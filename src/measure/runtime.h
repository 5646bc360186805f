/* ONNX Runtime and NumPy, in a Python process. A function that fails reports why. */
#ifndef MEASURE_RUNTIME_H
#define MEASURE_RUNTIME_H

#include "measure/values.h"
#include "os/process.h"

typedef struct Runtime {
    const char *python;
    const char *version; /* of ONNX Runtime; NULL if it is not there */
    Coprocess process;
    Writer requests;
    bool is_running; /* false if there is no Python, and once it has died or the program is asked to stop */
} Runtime;

/* It ends when the heap closes. `folder` is private, and `threads` is 0 for the runtime's own choice. It is no error
 * if Python or ONNX Runtime is missing. */
Runtime *runtime_start(Heap *heap, const char *folder, size_t threads);
/* Adds to the last error how to get ONNX Runtime. */
void runtime_help_to_install(const Runtime *runtime, Diags *diags);

/* The arrays of an .npz file. Like all results, they live in the arena and its heap. */
bool runtime_read(Runtime *runtime, const char *path, Arena *arena, Values *arrays, Diags *diags);

/* These need ONNX Runtime. A model is loaded when its path is first named, and `label` is what messages call it. */

/* Feeds are numbered from 0. */
bool runtime_add_feed(Runtime *runtime, const Values *feed, Diags *diags);
/* The outputs are in the model's order. */
bool runtime_run(Runtime *runtime, const char *path, const char *label, size_t feed, Arena *arena, Values *outputs,
                 Diags *diags);
/* Of all feeds together. */
bool runtime_time(Runtime *runtime, const char *path, const char *label, double *seconds, Diags *diags);
void runtime_unload(Runtime *runtime, const char *path);

#endif
