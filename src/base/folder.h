/* Finding files in folders. */
#ifndef BASE_FOLDER_H
#define BASE_FOLDER_H

#include "base/arena.h"
#include "base/diag.h"

typedef Vec(const char *) Paths;

typedef struct FolderSearch {
    bool (*is_wanted)(const char *path);
    const char *skipped; /* a folder to pass over, or NULL */
    Arena *arena;        /* for the paths; `found` grows in its heap */
    Diags *diags;
    Paths found;
} FolderSearch;

bool folder_exists(const char *path);
const char *folder_join(Arena *arena, const char *folder, const char *name);
/* Adds the paths of its entries, hidden ones too, in sorted order. Returns 0 or an errno. */
int folder_list(Arena *arena, const char *folder, Paths *entries);
/* Adds the files under a folder that are wanted, in sorted order. Hidden entries, devices and pipes
 * are passed over, and so, with a warning, are links to folders. False, with an error, if a folder cannot be read. */
bool folder_search(FolderSearch *search, const char *folder);

#endif
