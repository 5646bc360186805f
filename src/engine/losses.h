/* What an input holds and the written file would not. Each `format` is settled. */
#ifndef ENGINE_LOSSES_H
#define ENGINE_LOSSES_H

#include "base/file.h"
#include "engine/handles.h"

/* Says what graph text drops of a model. Text that is only for reading, or a picture, needs no warning. */
void losses_warn(const rg_graph *graph, const char *path, rg_format format, unsigned flags, Diags *diags);
/* False, with an error, if the input must not be replaced by this format of it. */
bool losses_allow_replacing(const rg_graph *graph, const char *path, rg_format format, Diags *diags);
/* Starts the text that replaces an input with that input's comments. */
void losses_keep_comments(const rg_graph *graph, AtomicFile *file, Diags *diags);

#endif
