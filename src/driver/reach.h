/* Which rules a run may try, whatever its graph. */
#ifndef DRIVER_REACH_H
#define DRIVER_REACH_H

#include "driver/settings.h"

/* A flag for each of the program's rules; the caller frees them. Both sides of an `if` count. */
bool *reach_rules(Heap *heap, const Settings *settings);

#endif
