/* Folders. An `int` that is returned is 0 or an errno. */
#ifndef OS_FOLDER_H
#define OS_FOLDER_H

#include "os/file.h"

typedef struct Listing Listing;

/* `*listing` is NULL after a failure. */
int os_list_folder(const char *path, Listing **listing);
/* In any order, without `.` and `..`. `*name` lasts until the next call, and is NULL after the last. */
int os_next_entry(Listing *listing, const char **name);
/* Takes NULL too, and leaves it so. */
void os_close_listing(Listing **listing);

int os_current_folder(PathBuffer *path);
/* It is no error if the name is taken. */
int os_make_folder(const char *path);
/* Waits until its entries are on the disk, where this user and the file system can tell. */
int os_sync_folder(const char *path);

/* Where temporary files belong. */
const char *os_temporary_folder(void);
/* Makes one that only this user can enter. `path` ends in XXXXXX, which is replaced. */
int os_make_private_folder(char *path);
/* Both remove all that they can. Links are removed, never followed. */
void os_empty_folder(const char *path);
void os_remove_folder(const char *path);

#endif
