/* The formatter of rule files, which grammar/format/ implements. */
#ifndef SYNTAX_FORMAT_H
#define SYNTAX_FORMAT_H

#include "base/diag.h"

/* Gives the bytes of a file in the standard layout, with the encoding and the line ends that they had. Both `saved` and
 * the result are followed by a NUL. False after an error. What it allocates stays until the heap closes. */
bool format_rules(Heap *heap, const char *path, Str saved, Diags *diags, Str *formatted);

#endif
