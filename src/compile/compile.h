/* Rules to bytecode and decision trees. The result is read-only, so threads can share it. */
#ifndef COMPILE_COMPILE_H
#define COMPILE_COMPILE_H

#include "lang/program.h"

typedef struct Compiled Compiled;

/* Call it once all files are loaded, also after errors, since it finds more: unbound variables, wrong calls, things
 * that are no patterns. It lives in the program's heap. NULL if `diags` then holds any error. */
const Compiled *compile_program(Program *program, Diags *diags);

/* Whether a name looks like a function but controls evaluation, as `eval` does. */
bool compile_is_form(Str name);

#endif
