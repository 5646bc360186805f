#include "os/library.h"

#include <assert.h>
#include <dlfcn.h>
#include <string.h>

#ifdef __APPLE__
/* Its loader checks the length itself. */
bool os_library_is_truncated(const char *bytes, size_t size)
{
    (void)bytes, (void)size;
    return false;
}
#else
#include <link.h>

bool os_library_is_truncated(const char *bytes, size_t size)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (header.e_phentsize != sizeof segment) /* it is for another machine, as the loader will say */
        return false;
    if (header.e_phoff > size || header.e_phnum > (size - header.e_phoff) / sizeof segment)
        return true;
    for (size_t i = 0; i < header.e_phnum; i++) {
        memcpy(&segment, bytes + header.e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
            return true;
    }
    return false;
}
#endif

SharedLibrary *os_library_open(const char *path, const char **why)
{
    assert(strchr(path, '/'));
    SharedLibrary *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library)
        return library;
    *why = dlerror();
    size_t length = strlen(path);
    if (strncmp(*why, path, length) == 0 && strncmp(*why + length, ": ", 2) == 0)
        *why += length + 2;
    return NULL;
}

const void *os_library_find(SharedLibrary *library, const char *name)
{
    return dlsym(library, name);
}
