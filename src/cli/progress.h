/* A bar on the last line of a terminal. Anywhere else these do nothing. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "base/writer.h"

typedef struct Progress {
    Writer *out; /* NULL: there is no bar */
    size_t total;
    double start;
    bool is_shown;
} Progress;

Progress progress_start(Writer *out, size_t total);
/* `current` is the file that the messages are waiting for. */
void progress_draw(Progress *progress, size_t done, size_t failed, const char *current);
/* Before anything else is printed. */
void progress_erase(Progress *progress);

#endif
