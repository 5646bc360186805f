/* The error for a call or a term with too few or too many arguments. */
#ifndef LANG_ARITY_H
#define LANG_ARITY_H

#include "base/diag.h"

/* "`name` takes at least 2 inputs, not 1", where `noun` is "input". `count` must lie outside the two bounds. */
void arity_report(Diags *diags, Span span, Str name, const char *noun, uint32_t min, uint32_t max, uint32_t count);

#endif
