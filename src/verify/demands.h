/* What the contract for floating point asks of one rewrite, from the analysis that the engine uses too. */
#ifndef VERIFY_DEMANDS_H
#define VERIFY_DEMANDS_H

#include "verify/slice.h"

/* Tells each old node how it rounds, and each root how sensitive its readers are. Does nothing unless the dialect
 * describes floats. */
void demands_note(Slice *slice);

#endif
