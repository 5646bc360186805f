/* From the syntax of rules to the rule IR. */
#ifndef IR_LOWER_H
#define IR_LOWER_H

#include "ir/ir.h"

/* Gives each rule, function, named pattern, operator and condition of the program its `ir`. Call it once all files are
 * loaded, also after errors, since it finds all that are left: unbound variables, wrong calls, things that are no
 * patterns. False if `diags` then holds any error; the IR may then have IR_INVALID nodes, and lack parts. */
bool ir_lower(Program *program, Diags *diags);

/* Whether a name looks like a function but controls evaluation, as `eval` does. */
bool ir_is_form(Str name);

#endif
