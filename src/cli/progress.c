#include "cli/progress.h"

#include "os/clock.h"
#include "os/terminal.h"

enum { BAR_WIDTH = 24, USUAL_COLUMNS = 80, MAX_COLUMNS = 200 };

Progress progress_start(Writer *out, size_t total)
{
    return (Progress){os_terminal_has_colour(out->descriptor) ? out : NULL, total, .start = os_clock()};
}

/* The last column stays free, since some terminals wrap on reaching it. */
static size_t usable_columns(int descriptor)
{
    size_t columns = os_terminal_columns(descriptor);
    if (!columns)
        columns = USUAL_COLUMNS;
    return MIN(columns, MAX_COLUMNS) - 1;
}

static void write_bar(Writer *line, size_t done, size_t total)
{
    writer_char(line, '[');
    for (size_t i = 0; i < BAR_WIDTH; i++)
        writer_char(line, i < done * BAR_WIDTH / total ? '#' : '.');
    writer_printf(line, "] %zu/%zu", done, total);
}

static void write_estimate(Writer *line, const Progress *progress, size_t done)
{
    double elapsed = os_clock() - progress->start;
    if (!done || elapsed < 1)
        return;
    unsigned long left = (unsigned long)(elapsed / (double)done * (double)(progress->total - done)) + 1;
    writer_printf(line, ", %lu:%02lu left", left / 60, left % 60);
}

/* The end of it, in ASCII, so that its width is known. */
static void write_name(Writer *line, const char *name, size_t columns)
{
    size_t length = strlen(name), room = columns > line->length + 2 ? columns - line->length - 2 : 0;
    writer_text(line, "  ");
    for (const char *c = name + length - MIN(length, room); *c; c++)
        writer_char(line, (char)(*c >= ' ' && *c <= '~' ? *c : '?'));
}

void progress_draw(Progress *progress, size_t done, size_t failed, const char *current)
{
    if (!progress->out)
        return;
    size_t columns = usable_columns(progress->out->descriptor);
    Writer line = writer_to_memory(progress->out->heap);
    write_bar(&line, done, progress->total);
    if (failed)
        writer_printf(&line, ", %zu failed", failed);
    write_estimate(&line, progress, done);
    write_name(&line, current, columns);
    writer_printf(progress->out, "\r%.*s\033[K", (int)MIN(line.length, columns), line.data);
    writer_free(&line);
    progress->is_shown = true;
}

void progress_erase(Progress *progress)
{
    if (progress->is_shown)
        writer_text(progress->out, "\r\033[K");
    progress->is_shown = false;
}
