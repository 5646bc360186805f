#include "os/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int os_list_folder(const char *path, Listing **listing)
{
    *listing = (Listing *)opendir(path);
    return *listing ? 0 : errno;
}

int os_next_entry(Listing *listing, const char **name)
{
    do {
        errno = 0;
        const struct dirent *entry = readdir((DIR *)listing);
        *name = NULL;
        if (!entry)
            return errno;
        *name = entry->d_name;
    } while (strcmp(*name, ".") == 0 || strcmp(*name, "..") == 0);
    return 0;
}

void os_close_listing(Listing **listing)
{
    if (*listing)
        closedir((DIR *)*listing);
    *listing = NULL;
}

int os_current_folder(PathBuffer *path)
{
    return getcwd(path->text, sizeof path->text) ? 0 : errno;
}

int os_make_folder(const char *path)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return 0;
    return errno;
}

int os_sync_folder(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0 && errno == EACCES) /* it may be written but not read */
        return 0;
    if (descriptor < 0)
        return errno;
    int error = os_sync(descriptor);
    close(descriptor);
    return error;
}

const char *os_temporary_folder(void)
{
    const char *given = getenv("TMPDIR");
    return given && *given ? given : "/tmp";
}

int os_make_private_folder(char *path)
{
    return mkdtemp(path) ? 0 : errno;
}

/* Recursive, as folders nest. */
static void empty(int parent, const char *folder)
{
    int descriptor = openat(parent, folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return;
    Listing *listing = (Listing *)fdopendir(descriptor);
    if (!listing) {
        close(descriptor);
        return;
    }
    for (const char *name; os_next_entry(listing, &name) == 0 && name;) {
        if (unlinkat(descriptor, name, 0) == 0)
            continue;
        empty(descriptor, name);
        unlinkat(descriptor, name, AT_REMOVEDIR);
    }
    os_close_listing(&listing);
}

void os_empty_folder(const char *path)
{
    empty(AT_FDCWD, path);
}

void os_remove_folder(const char *path)
{
    os_empty_folder(path);
    rmdir(path);
}
