/* Numbered files of graph text: the graph before the first pass, after each pass, and after each sweep of a rule
 * that fired in rule-first order. */
#ifndef OBSERVE_DUMP_H
#define OBSERVE_DUMP_H

#include "driver/event.h"

/* Set the first two, and leave the rest zero. */
typedef struct Dump {
    const char *folder; /* made if it is missing */
    Diags *diags;
    uint32_t files;
    bool failed; /* a file could not be written: that was reported, and no more are tried */
} Dump;

Observer dump_observer(Dump *dump);
/* Whether a file's name has the form of a dump's. */
bool dump_may_write(Str name);

#endif
