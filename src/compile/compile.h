/* Rules to bytecode and decision trees. The result is read-only, so threads can share it. */
#ifndef COMPILE_COMPILE_H
#define COMPILE_COMPILE_H

#include "lang/program.h"

typedef struct Compiled Compiled;

/* Lowers the program, as `ir_lower` says, and compiles it. The result lives in the program's heap. NULL if `diags` then
 * holds any error. */
const Compiled *compile_program(Program *program, Diags *diags);

#endif
