/* Mapped input, and output that appears by rename. Functions return 0 or an errno. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <errno.h>

#include "base/arena.h"
#include "base/diag.h"
#include "base/writer.h"
#include "os/file.h"

/* The file's bytes, until the heap closes. What is small, or cannot be mapped, is read. */
int file_map(Heap *heap, const char *path, Str *contents);
/* The same, but only a regular file: no link, device or pipe. */
int file_map_regular(Heap *heap, const char *path, Str *contents);
/* The same, but read into the heap and followed by a NUL, as the lexer needs. */
int file_read(Heap *heap, const char *path, Str *contents);

/* Whether a file has been written to since this heap mapped it. */
bool file_mapped_has_changed(const Heap *heap);

/* Write to `writer`, then commit or abandon. Closing the heap abandons. */
typedef struct AtomicFile {
    Writer writer;
    char *path;
    char *temporary;     /* its name so far, if it has one */
    bool is_direct;      /* a device or a pipe, which cannot be replaced */
    bool is_precious;    /* it is synced before it gets its name, and its folder after: set if it replaces a file */
    bool is_published;   /* it has its name, even if the commit then failed */
    int mode;            /* of the file that it replaces, or -1 */
    bool *is_folder_due; /* may be NULL; else it is set instead of syncing the folder, which is left to the caller */
} AtomicFile;

/* A last word on a file that is complete, but not yet committed. `data_path` is its external data, or NULL. */
typedef struct FileSeal {
    int (*apply)(void *context, AtomicFile *file, const char *data_path);
    void *context;
} FileSeal;

enum { FILE_INPUT_CHANGED = ECANCELED };

int file_create(Heap *heap, const char *path, AtomicFile **created);
/* The same for a file that a power cut may spoil, such as a dump: it is never synced. */
int file_create_expendable(Heap *heap, const char *path, AtomicFile **created);
/* Gives it another file's mode, and its owner as far as this user may. `file_create` does so for what it replaces. */
void file_inherit(AtomicFile *file, FileAccess old);
/* Fails with FILE_INPUT_CHANGED if `file_mapped_has_changed`, since the contents may then be a mixture. */
int file_commit(AtomicFile *file);
/* `seal` may be NULL. A device or a pipe is not sealed. */
int file_seal_and_commit(AtomicFile *file, const FileSeal *seal, const char *data_path);
void file_abandon(AtomicFile *file);
/* What has been written, which must be all. */
int file_read_back(AtomicFile *file, Str *contents);
/* `strerror`, for what writing a file returns. */
const char *file_error(int error);
/* Reports such an error, and says whether there was none. */
bool file_check_written(int error, const char *path, Diags *diags);

/* A note is a little text that stays with a file: an extended attribute, or else a hidden file beside it. Only the
 * first goes when its file does, so a note must say which contents it is about. It is read with a NUL after it. */
int file_set_note(AtomicFile *file, Str note);
int file_note(Heap *heap, const char *path, Str *note);
/* A hidden name beside `path` that is the same each time, however long the file's own name is. */
char *file_companion(Heap *heap, const char *path, const char *kind, unsigned number);
bool file_is_companion(const char *path);

/* A link exists even if it leads nowhere. */
bool file_exists(const char *path);
/* Whether writing `output` takes the place of `input`, or of the file that it is a link to. */
bool file_would_replace(const char *output, const char *input);
/* The regular file that a descriptor is open on; NULL if there is none, or the system does not tell. */
const char *file_of_descriptor(Arena *arena, int descriptor);

/* Creates a folder and its parents. */
int file_make_folder(Heap *heap, const char *path);

/* It starts at a root or a drive, so it cannot be put after a folder. */
bool path_is_rooted(const char *path);
char *path_copy(Heap *heap, const char *path);
/* Nothing lies above it. */
bool path_is_root(Str path);
/* A name can be put right after it, as after `out/`. */
bool path_names_folder(const char *path);
Str path_folder(Str path);                                        /* with its last slash; empty if there is none */
Str path_base(Str path);                                          /* what follows the last slash */
Str path_stem(Str path);                                          /* the base without its last extension */
bool path_has_extension(const char *path, const char *extension); /* ".onnx", in any case */
bool path_has_any_extension(const char *path, const char *const *extensions); /* the list ends with NULL */
/* What follows the stem: empty, or a dot and more. */
const char *path_extension(const char *path);
/* What `name` means in the folder of `path`. */
const char *path_beside(Arena *arena, const char *path, Str name);
/* It still means the same file after a change of the current folder. No link is resolved. */
const char *path_absolute(Arena *arena, const char *path);

#endif
