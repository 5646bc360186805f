#include "base/diag.h"

#include <ctype.h>

#include "base/printable.h"

enum { MAX_DIAGNOSTICS = 100, CONTEXT_BYTES = 80 };

static bool continues_character(char c)
{
    return ((unsigned char)c & 0xC0) == 0x80;
}

void span_position(Span span, uint32_t *line, uint32_t *column)
{
    const char *text = span.source->text.data;
    *line = *column = 1;
    for (uint32_t i = 0; i < span.offset; i++) {
        *line += text[i] == '\n';
        *column = text[i] == '\n' ? 1 : *column + !continues_character(text[i]);
    }
}

Str span_text(Span span)
{
    return (Str){span.source->text.data + span.offset, span.length};
}

Span span_join(Span first, Span last)
{
    return (Span){first.source, first.offset, last.offset + last.length - first.offset};
}

/* What is not printable becomes a space, since an escape would move the text away from the carets. */
static void write_in_columns(Writer *out, Str text)
{
    for (size_t at = 0, length; at < text.length; at += MAX(length, 1)) {
        length = printable_length((Str){text.data + at, text.length - at});
        if (length)
            writer_bytes(out, text.data + at, length);
        else if (!continues_character(text.data[at]))
            writer_char(out, ' ');
    }
}

void span_quote(Writer *out, Span span, uint32_t line)
{
    Str text = span.source->text;
    size_t start = span.offset, end = span.offset;
    while (start > 0 && text.data[start - 1] != '\n' &&
           (span.offset - start < CONTEXT_BYTES || continues_character(text.data[start])))
        start--;
    while (end < text.length && text.data[end] != '\n' && text.data[end] != '\r' &&
           (end - span.offset < CONTEXT_BYTES || continues_character(text.data[end])))
        end++;
    writer_printf(out, "%5u | ", line);
    write_in_columns(out, (Str){text.data + start, end - start});
    writer_text(out, "\n      | ");
    for (size_t i = start; i < span.offset; i++)
        if (!continues_character(text.data[i]))
            writer_char(out, ' ');
    writer_char(out, '^');
    for (size_t i = span.offset + 1; i < MIN(end, (size_t)span.offset + span.length); i++)
        if (!continues_character(text.data[i]))
            writer_char(out, '^');
    writer_char(out, '\n');
}

static void render(Writer *out, Span span, const char *label, const char *format, va_list arguments)
{
    uint32_t line = 0, column = 0;
    if (span.source && span.source->text.data) {
        span_position(span, &line, &column);
        printable_printf(out, "%s:%u:%u: ", span.source->path, line, column);
    } else if (span.source) {
        printable_printf(out, "%s: ", span.source->path);
    }
    writer_printf(out, "%s: ", label);
    printable_vprintf(out, format, arguments);
    writer_char(out, '\n');
    if (line)
        span_quote(out, span, line);
}

static Str copy_text(Diags *diags, Str text)
{
    Writer copy = writer_to_memory(&diags->heap);
    writer_str(&copy, text);
    return writer_contents(&copy);
}

static void keep_part(Diags *diags, DiagPartKind kind, Span span, Str text)
{
    DiagPart part = {kind, .text = text};
    if (span.source)
        part.path = copy_text(diags, str_of(span.source->path)).data;
    if (span.source && span.source->text.data)
        part.span = span;
    vec_push(&diags->heap, &vec_last(&diags->items).parts, part);
}

/* It leaves `arguments` unread. */
static void keep_formatted(Diags *diags, DiagPartKind kind, Span span, const char *format, va_list arguments)
{
    if (!diags->keeps_parts || diags->dropping)
        return;
    Writer text = writer_to_memory(&diags->heap);
    va_list copy;
    va_copy(copy, arguments);
    printable_vprintf(&text, format, copy);
    va_end(copy);
    keep_part(diags, kind, span, writer_contents(&text));
}

/* Returns how many of that severity there now are. */
static size_t count_one(Diags *diags, Severity severity)
{
    if (severity == SEVERITY_ERROR)
        return ++diags->errors;
    return ++diags->warnings;
}

static void report(Diags *diags, Severity severity, Span span, const char *format, va_list arguments)
{
    diags->dropping = count_one(diags, severity) > MAX_DIAGNOSTICS;
    if (diags->dropping)
        return;
    Diagnostic made = {severity, writer_to_memory(&diags->heap), .span = span};
    va_list copy;
    va_copy(copy, arguments);
    render(&made.text, span, severity == SEVERITY_ERROR ? "error" : "warning", format, copy);
    va_end(copy);
    vec_each (earlier, &diags->items)
        diags->dropping |= str_starts_with(writer_contents(&earlier->text), writer_contents(&made.text));
    if (diags->dropping)
        writer_free(&made.text);
    else
        vec_push(&diags->heap, &diags->items, made);
    keep_formatted(diags, PART_HEADLINE, span, format, arguments);
}

void diag_add_rendered(Diags *diags, Severity severity, Str text)
{
    Diagnostic copy = {severity, .text = writer_to_memory(&diags->heap)};
    writer_str(&copy.text, text);
    vec_push(&diags->heap, &diags->items, copy);
    count_one(diags, severity);
    if (diags->keeps_parts)
        keep_part(diags, PART_HEADLINE, (Span){0}, copy_text(diags, text));
}

void diag_error(Diags *diags, Span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(diags, SEVERITY_ERROR, span, format, arguments);
    va_end(arguments);
}

void diag_warning(Diags *diags, Span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(diags, SEVERITY_WARNING, span, format, arguments);
    va_end(arguments);
}

void diag_note(Diags *diags, Span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep_formatted(diags, PART_NOTE, span, format, arguments);
    if (!diags->dropping)
        render(&vec_last(&diags->items).text, span, "note", format, arguments);
    va_end(arguments);
}

void diag_help(Diags *diags, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep_formatted(diags, PART_HELP, (Span){0}, format, arguments);
    if (!diags->dropping)
        render(&vec_last(&diags->items).text, (Span){0}, "help", format, arguments);
    va_end(arguments);
}

void diag_line(Diags *diags, const char *format, ...)
{
    if (diags->dropping)
        return;
    Writer *out = &vec_last(&diags->items).text;
    va_list arguments;
    va_start(arguments, format);
    keep_formatted(diags, PART_LINE, (Span){0}, format, arguments);
    writer_text(out, "    ");
    printable_vprintf(out, format, arguments);
    writer_char(out, '\n');
    va_end(arguments);
}

void diag_fix(Diags *diags, Span span, Str replacement)
{
    if (diags->keeps_parts && !diags->dropping)
        keep_part(diags, PART_FIX, span, copy_text(diags, replacement));
}

static bool is_word_at(Str text, size_t at)
{
    return at < text.length && (isalnum((unsigned char)text.data[at]) || text.data[at] == '_');
}

/* The first place where a word stands on its own in a span; no place if it does not. */
static Span find_word(Span span, Str word)
{
    for (size_t at = span.offset; span.source && at + word.length <= (size_t)span.offset + span.length; at++) {
        Str text = span.source->text;
        if (str_equal((Str){text.data + at, word.length}, word) && !(at && is_word_at(text, at - 1)) &&
            !is_word_at(text, at + word.length))
            return (Span){span.source, (uint32_t)at, (uint32_t)word.length};
    }
    return (Span){0};
}

/* A name with other characters than these can only replace one that is in quotes. */
static bool can_replace(Span wrong, Str name)
{
    for (size_t at = 0; at < name.length; at++)
        if (!is_word_at(name, at) && !strchr(".:", name.data[at]))
            return wrong.offset && strchr("\"`", span_text(wrong).data[-1]);
    return true;
}

bool diag_suggest(Diags *diags, const Suggestion *suggestion)
{
    if (!suggestion->best.length)
        return false;
    diag_help(diags, "did you mean `%.*s`?", STR_ARG(suggestion->best));
    if (diags->keeps_parts && !diags->dropping) {
        Span wrong = find_word(vec_last(&diags->items).parts.items[0].span, suggestion->wrong);
        if (wrong.source && can_replace(wrong, suggestion->best))
            diag_fix(diags, wrong, suggestion->best);
    }
    return true;
}

void diag_sort(Diags *diags, size_t first)
{
    Diagnostic *items = diags->items.items;
    for (size_t i = first; i < diags->items.count; i++) {
        Diagnostic moving = items[i];
        size_t to = first;
        while (to < i && (items[to].span.source != moving.span.source || items[to].span.offset <= moving.span.offset))
            to++;
        memmove(&items[to + 1], &items[to], (i - to) * sizeof *items);
        items[to] = moving;
    }
}

void diag_clear(Diags *diags)
{
    heap_close(&diags->heap);
    *diags = (Diags){.heap = diags->heap, .keeps_parts = diags->keeps_parts};
}

static void clear_deferred(void *diags)
{
    diag_clear(diags);
}

Diags *diag_new(Heap *heap)
{
    Diags *diags = heap_defer(heap, sizeof(Diags), clear_deferred);
    diags->heap.trap = heap->trap;
    return diags;
}
