/* The native rules that come with the engine. */
#ifndef PASSES_BUILTIN_H
#define PASSES_BUILTIN_H

#include "lang/program.h"

/* For `program_new`. */
extern const Native builtin_rules[];

#endif
