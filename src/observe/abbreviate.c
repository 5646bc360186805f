#include "observe/abbreviate.h"

#include "base/printable.h"

enum {
    MAX_LABEL_BYTES = 36,
    MAX_LIST_BYTES = 32,
    MAX_ATTR_BYTES = 40,
    MAX_DEPTH = 8,
    STEP_ROOM = 110,
    STEP_INDENT = 10,
};

/* A long quoted name keeps its end. */
static void write_label(Writer *out, Str label)
{
    const char *end = label.data + label.length, *cut = NULL;
    if (label.length > MAX_LABEL_BYTES && str_starts_with(label, str_of("%\"")))
        for (const char *at = end - 2; at > label.data + 2 && (!cut || end - at <= MAX_LABEL_BYTES - 5); at--)
            if (*at == '/' || *at == '.')
                cut = at;
    if (cut)
        writer_printf(out, "%%\"...%.*s", (int)(end - cut - (*cut == '.')), cut + (*cut == '.'));
    else
        writer_str(out, label);
}

/* Keeps the whole items, at that depth of brackets, that fit. */
static void write_items(Writer *out, Str text, size_t room, int depth, const char *rest)
{
    size_t cut = 0;
    for (size_t at = 0; at < text.length && text.length > room && (at < room || !cut); at++) {
        depth += (text.data[at] == ']') - (text.data[at] == '[');
        if (text.data[at] == ',' && !depth)
            cut = at;
    }
    if (cut)
        writer_printf(out, "%.*s%s", (int)cut, text.data, rest);
    else
        writer_str(out, text);
}

/* A long constant goes by its name if it has one. */
static void write_head(Writer *out, const Preview *preview)
{
    bool is_named = preview->label.length && (preview->label.data[0] != '%' || preview->label.data[1] == '"');
    if (preview->is_operator || !str_starts_with(preview->head, str_of("[")))
        write_label(out, preview->head);
    else if (is_named && preview->head.length > MAX_LIST_BYTES)
        write_label(out, preview->label);
    else
        write_items(out, preview->head, MAX_LIST_BYTES, 1, ", ...]");
}

static void write_output(Writer *out, const Preview *preview)
{
    if (preview->output)
        writer_printf(out, ".%u", preview->output);
}

/* What follows the operands. */
static void write_tail(Writer *out, const Preview *preview)
{
    if (preview->operands && preview->attrs.length)
        writer_text(out, ", ");
    write_items(out, preview->attrs, MAX_ATTR_BYTES, 0, ", ...");
    writer_char(out, ')');
}

static void write_short(Writer *out, const Preview *preview, uint32_t depth)
{
    write_head(out, preview);
    if (!depth && (preview->operands || preview->attrs.length)) {
        writer_text(out, "(...)");
    } else if (preview->operands || preview->attrs.length) {
        writer_char(out, '(');
        for (const Preview *operand = preview->operands; operand; operand = operand->next) {
            write_short(out, operand, depth - 1);
            if (operand->next)
                writer_text(out, ", ");
        }
        write_tail(out, preview);
    }
    write_output(out, preview);
}

/* With those that follow it. Of these, it leaves out what would end beyond `room`. */
static void write_roots(Writer *text, const Preview *preview, uint32_t depth, size_t room)
{
    for (text->length = 0; preview; preview = preview->next) {
        size_t start = text->length;
        write_short(text, preview, depth);
        if (start && text->length > room) {
            text->length = start;
            writer_text(text, "...");
            return;
        }
        if (preview->next)
            writer_text(text, ", ");
    }
}

/* Fills `text`, and says whether that fits. */
static bool shorten(Writer *text, const Preview *preview, size_t room, uint32_t min_depth)
{
    preview_write(text, preview);
    for (uint32_t depth = MAX_DEPTH; text->length > room && depth >= min_depth; depth--)
        write_roots(text, preview, depth, SIZE_MAX);
    return text->length <= room;
}

void abbreviate_write(Writer *out, const Preview *preview, size_t room, uint32_t min_depth)
{
    Writer text = writer_to_memory(out->heap);
    if (!shorten(&text, preview, room, min_depth))
        write_roots(&text, preview, min_depth, room);
    writer_str(out, writer_contents(&text));
    writer_free(&text);
}

const char *abbreviate_text(Arena *arena, const Preview *preview)
{
    Writer text = writer_to_memory(arena->heap);
    shorten(&text, preview, STEP_ROOM, MAX_DEPTH);
    return writer_take(&text, arena).data;
}

/* A line for each of a list, and lines of their own for the operands of what is too long still. */
static void write_tree(Writer *out, Writer *line, const Preview *preview, uint32_t depth, int indent)
{
    for (; preview; preview = preview->next) {
        line->length = 0;
        write_short(line, preview, depth);
        if (line->length + (size_t)indent <= STEP_INDENT + STEP_ROOM || !depth || !preview->operands) {
            writer_str(out, writer_contents(line));
        } else {
            write_head(out, preview);
            writer_printf(out, "(\n%*s", indent + 2, "");
            write_tree(out, line, preview->operands, depth - 1, indent + 2);
            write_tail(out, preview);
            write_output(out, preview);
        }
        if (preview->next)
            writer_printf(out, ",\n%*s", indent, "");
    }
}

static void write_side(Writer *out, const char *label, const Preview *preview)
{
    Writer line = writer_to_memory(out->heap);
    writer_printf(out, "  %-*s", STEP_INDENT - 2, label);
    if (shorten(&line, preview, STEP_ROOM, MAX_DEPTH))
        writer_str(out, writer_contents(&line));
    else
        write_tree(out, &line, preview, MAX_DEPTH, STEP_INDENT);
    writer_char(out, '\n');
    writer_free(&line);
}

static void write_source(Writer *out, Str text)
{
    for (const char *at = text.data, *end = at + text.length; at < end;) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        size_t length = (size_t)((line_end ? line_end : end) - at);
        writer_text(out, at == text.data ? "  rule " : "  ");
        printable_write(out, (Str){at, length - (length && at[length - 1] == '\r')});
        writer_char(out, '\n');
        at += length + 1;
    }
}

void abbreviate_write_step(Writer *out, const RewritePreview *rewrite)
{
    if (rewrite->rule->def.decl)
        write_source(out, span_text(preview_rule_span(rewrite->rule)));
    for (uint32_t i = 0; i < rewrite->binding_count; i++)
        writer_printf(out, "  %-*s%.*s = %.*s\n", STEP_INDENT - 2, i ? "" : "with", STR_ARG(rewrite->bindings[i].name),
                      STR_ARG(rewrite->bindings[i].value));
    if (!rewrite->before)
        return;
    write_side(out, "before", rewrite->before);
    write_side(out, "after", rewrite->after);
}
