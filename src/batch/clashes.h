/* Tasks that would get in each other's way. */
#ifndef BATCH_CLASHES_H
#define BATCH_CLASHES_H

#include "batch/tasks.h"

/* False, with an error, if two tasks have one output, or an output or the report would replace the input of another,
 * however their paths are spelt. In place, a link to another input loses its task, since it follows that input. */
bool clashes_settle(Tasks *tasks, Heap *heap, const TasksRequest *request, Diags *diags);

#endif
