/* What the tests of the public header share. The linker sends calloc and realloc to session.c, so that memory can run
 * out at any point. */
#ifndef UNIT_SESSION_H
#define UNIT_SESSION_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "regraft.h"

/* An array of values and its count, as two arguments. */
#define VALUES(...) (rg_value[]){__VA_ARGS__}, sizeof((rg_value[]){__VA_ARGS__}) / sizeof(rg_value)
#define FUNCTION(name) static rg_value name(rg_context *c, const rg_value *in, size_t count UNUSED, void *data UNUSED)
#define VISITOR(name) static void name(rg_context *c, void *data UNUSED)
#define TEST(name) static void name(void **state UNUSED)
#define UNUSED __attribute__((unused))

extern long allocations_left; /* negative: no limit */
extern bool has_failed;       /* an allocation has */

typedef struct Session {
    rg_log *log;
    rg_status (*extend)(struct Session *session); /* if set, it is called before any rules are loaded */
    rg_rules *rules;
    rg_settings *settings;
    rg_graph *graph;
} Session;

/* `set` names built-in rules, and `text` is a graph. Either may be NULL. */
rg_status prepare(Session *session, const char *set, const char *rules, const char *text);
rg_status run(Session *session);
void finish(Session *session);

/* The first message is an error with this in it. The log is cleared. */
void assert_logged(const Session *session, const char *part);
void assert_printed(const Session *session, const char *expected);
void assert_contains(const char *text, const char *part);
/* Runs the job with each of its allocations failing in turn. */
void assert_survives_exhaustion(rg_status (*job)(Session *session));

#endif
