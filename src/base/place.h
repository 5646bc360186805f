/* A place is an entry of a folder, which is what a rename replaces. It is spelt as an absolute path in which all but
 * the last part is free of links, `.` and `..`, so it has one spelling even if its folder has yet to be made. */
#ifndef BASE_PLACE_H
#define BASE_PLACE_H

#include "base/folder.h"
#include "base/map.h"

/* Start one as `(Places){.arena = arena}`. What it returns lasts as long as the arena. */
typedef struct Places {
    Arena *arena;
    StrMap folders; /* as they are spelt, to an index in `resolved`, counted from 1 */
    Paths resolved;
} Places;

const char *place_of(Places *places, const char *path);
/* Resolves the last part too, and ends in a slash. An empty folder is the current one. */
const char *place_of_folder(Places *places, Str folder);
/* Equal for places that the system does not tell apart, as by their case. `place` is a place or the start of one. */
Str place_key(Places *places, Str place);
/* The place that a link points to, which may be a link again; NULL for what is no link. */
const char *place_follow(Places *places, const char *place);

#endif
