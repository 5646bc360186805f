/* Errors and warnings as values. Each is rendered when it is made, so it outlives the text that it quotes. */
#ifndef BASE_DIAG_H
#define BASE_DIAG_H

#include "base/vec.h"
#include "base/writer.h"

typedef struct Source {
    const char *path;
    Str text; /* followed by a NUL; no data for a binary file */
} Source;

typedef struct Span {
    const Source *source; /* NULL: no place at all */
    uint32_t offset, length;
} Span;

typedef enum Severity { SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef enum DiagPartKind { PART_HEADLINE, PART_NOTE, PART_HELP, PART_LINE, PART_FIX } DiagPartKind;

/* A piece of a diagnostic, as an editor needs it. The text of a fix is what replaces its place. */
typedef struct DiagPart {
    DiagPartKind kind;
    Str text;
    const char *path; /* NULL: no place at all */
    Span span;        /* without a source unless it is in a text, which must still be there when this is read */
} DiagPart;

typedef struct Diagnostic {
    Severity severity;
    Writer text;         /* the headline, the quoted line, then notes and help; ends in a newline */
    Span span;           /* for ordering only: the source may be gone */
    Vec(DiagPart) parts; /* if the list keeps them; the first is the headline */
} Diagnostic;

/* Zero is an empty list. */
typedef struct Diags {
    Heap heap;
    Vec(Diagnostic) items;
    size_t errors, warnings;
    bool dropping; /* the last one repeated another or was one too many, so its notes are dropped too */
    bool keeps_parts;
} Diags;

PRINTF_LIKE(3) void diag_error(Diags *diags, Span span, const char *format, ...);
PRINTF_LIKE(3) void diag_warning(Diags *diags, Span span, const char *format, ...);
/* These three add to the last error or warning. `diag_suggest` says whether there was anything to suggest. */
PRINTF_LIKE(3) void diag_note(Diags *diags, Span span, const char *format, ...);
PRINTF_LIKE(2) void diag_help(Diags *diags, const char *format, ...);
bool diag_suggest(Diags *diags, const Suggestion *suggestion);
/* The edit that the last help describes, for an editor to make. */
void diag_fix(Diags *diags, Span span, Str replacement);
/* An indented line below the last note. */
PRINTF_LIKE(2) void diag_line(Diags *diags, const char *format, ...);

/* One that was made in another list. */
void diag_add_rendered(Diags *diags, Severity severity, Str text);

/* Puts the diagnostics from `first` on in the order of their places within each file. */
void diag_sort(Diags *diags, size_t first);
void diag_clear(Diags *diags);
/* An empty list that is cleared when the heap closes. */
Diags *diag_new(Heap *heap);

/* Both count from 1; columns count characters. */
void span_position(Span span, uint32_t *line, uint32_t *column);
/* The span's first line, whose number is `line`, cut to what is near it, and carets below. */
void span_quote(Writer *out, Span span, uint32_t line);
Str span_text(Span span);
Span span_join(Span first, Span last);

/* A whole file as the place: `diag_error(diags, SPAN_OF_FILE(path), ...)` prints "PATH: error: ...". */
#define SPAN_OF_FILE(file) ((Span){.source = &(Source){.path = (file)}})

#endif
