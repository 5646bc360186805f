#ifndef BASE_BUILD_ID_H
#define BASE_BUILD_ID_H

#include "base/str.h"

/* The linker's digest of the program or the shared library that holds this code; empty if it left none. */
Str build_id(void);

#endif
