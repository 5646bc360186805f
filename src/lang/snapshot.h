/* All that a program was loaded from, as bytes, so that it can be loaded again where its files are not. */
#ifndef LANG_SNAPSHOT_H
#define LANG_SNAPSHOT_H

#include "lang/program.h"

/* `out` is an empty memory writer. */
Str snapshot_take(const Program *program, Writer *out);
/* Repeats the loads without looking at any file, and reports what is wrong. */
void snapshot_load(Program *program, Str snapshot, Diags *diags);

#endif
