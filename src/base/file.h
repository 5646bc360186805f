/* Mapped input, and output that appears by rename. Functions return 0 or an errno. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/arena.h"
#include "base/writer.h"

/* The file's bytes, until the heap closes. What cannot be mapped, such as a pipe, is read. */
int file_map(Heap *heap, const char *path, Str *contents);
/* The same, but read into the heap and followed by a NUL, as the lexer needs. */
int file_read(Heap *heap, const char *path, Str *contents);

/* Write to `writer`, then commit or abandon. Closing the heap abandons. */
typedef struct AtomicFile {
    Writer writer;
    char *path;
    char *temporary; /* NULL once closed, and for a device or a pipe, which is written directly */
} AtomicFile;

int file_create(Heap *heap, const char *path, AtomicFile **created);
int file_commit(AtomicFile *file);
void file_abandon(AtomicFile *file);

/* Creates a folder and its parents. */
int file_make_folder(Heap *heap, const char *path);

Str path_folder(Str path);                                        /* with its last slash; empty if there is none */
Str path_base(Str path);                                          /* what follows the last slash */
Str path_stem(Str path);                                          /* the base without its last extension */
bool path_has_extension(const char *path, const char *extension); /* ".onnx", in any case */

#endif
