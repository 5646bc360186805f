#include "inspect/explain/brief.h"

enum {
    MOST_LABEL_BYTES = 36,
    MOST_LIST_BYTES = 32,
    MOST_ATTR_BYTES = 40,
    MOST_DEPTH = 8,
    STEP_ROOM = 110,
    STEP_DEPTH = 5
};

/* A long quoted name keeps its end. */
static void write_label(Writer *out, Str label)
{
    const char *end = label.data + label.length, *cut = NULL;
    if (label.length > MOST_LABEL_BYTES && str_starts_with(label, str_of("%\"")))
        for (const char *at = end - 2; at > label.data + 2 && (!cut || end - at <= MOST_LABEL_BYTES - 5); at--)
            cut = *at == '/' || *at == '.' ? at : cut;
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
        cut = text.data[at] == ',' && !depth ? at : cut;
    }
    writer_str(out, cut ? (Str){text.data, cut} : text);
    writer_text(out, cut ? rest : "");
}

/* A long constant goes by its name if it has one. */
static void write_head(Writer *out, const Sketch *sketch)
{
    bool is_named = sketch->label.length && (sketch->label.data[0] != '%' || sketch->label.data[1] == '"');
    if (sketch->is_operator || !str_starts_with(sketch->head, str_of("[")))
        write_label(out, sketch->head);
    else if (is_named && sketch->head.length > MOST_LIST_BYTES)
        write_label(out, sketch->label);
    else
        write_items(out, sketch->head, MOST_LIST_BYTES, 1, ", ...]");
}

static void write_short(Writer *out, const Sketch *sketch, uint32_t depth)
{
    for (; sketch; sketch = sketch->next) {
        write_head(out, sketch);
        if (!depth && (sketch->operands || sketch->attrs.length)) {
            writer_text(out, "(...)");
        } else if (sketch->operands || sketch->attrs.length) {
            writer_char(out, '(');
            write_short(out, sketch->operands, depth - 1);
            writer_text(out, sketch->operands && sketch->attrs.length ? ", " : "");
            write_items(out, sketch->attrs, MOST_ATTR_BYTES, 0, ", ...");
            writer_char(out, ')');
        }
        if (sketch->output)
            writer_printf(out, ".%u", sketch->output);
        writer_text(out, sketch->next ? ", " : "");
    }
}

void brief_write(Heap *heap, Writer *out, const Sketch *sketch, size_t room, uint32_t least_depth)
{
    Writer text = writer_to_memory(heap);
    sketch_write(&text, sketch);
    for (uint32_t depth = MOST_DEPTH; text.length > room && depth >= least_depth; depth--) {
        text.length = 0;
        write_short(&text, sketch, depth);
    }
    writer_str(out, writer_contents(&text));
    writer_free(&text);
}

void brief_write_step(Heap *heap, Writer *out, const RewriteSketch *rewrite)
{
    RewriteSketch text_and_bindings = *rewrite;
    text_and_bindings.before = NULL;
    sketch_write_rewrite(out, &text_and_bindings);
    if (!rewrite->before)
        return;
    writer_text(out, "  before  ");
    brief_write(heap, out, rewrite->before, STEP_ROOM, STEP_DEPTH);
    writer_text(out, "\n  after   ");
    brief_write(heap, out, rewrite->after, STEP_ROOM, STEP_DEPTH);
    writer_char(out, '\n');
}
