/* What the fuzz targets share. A target aborts if the library breaks a promise; the sanitizers see to the rest. */
#ifndef FUZZ_H
#define FUZZ_H

#include "regraft.h"

/* Each target defines this, for libFuzzer or for replay.c. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct Session {
    rg_log *log;
    rg_rules *rules;
    rg_settings *settings; /* NULL if the rules have mistakes */
} Session;

/* With the built-in `set` unless that is NULL, and then the rules in `text`. */
Session fuzz_open(const char *set, const char *text, size_t size);
void fuzz_close(Session *session);

/* Reads a graph, runs the rules on it, and writes it in each format. `name` decides how it is read. */
void fuzz_graph(const Session *session, const char *name, const void *bytes, size_t size);

#endif
