/* Writing and reading the notes of annotated code. */
#include "compile/compiler.h"

void notes_open(Compiler *compiler, NoteKind kind, const Ir *ir, Reg reg)
{
    Notes *notes = compiler->compiled->notes;
    uint32_t start = (uint32_t)compiler->compiled->code.count;
    vec_push(compiler->heap, &notes->list, (Note){kind, ir, compiler->note, start, start, reg});
    compiler->note = (uint32_t)notes->list.count;
    if (kind == NOTE_VALUE)
        EMIT(compiler, I_NOTE, compiler->note - 1, NO_REG);
}

void notes_close(Compiler *compiler, Reg value)
{
    Note *note = &compiler->compiled->notes->list.items[compiler->note - 1];
    if (note->kind == NOTE_VALUE)
        EMIT(compiler, I_NOTE, compiler->note - 1, value);
    note->end = (uint32_t)compiler->compiled->code.count;
    compiler->note = note->parent;
}

/* How many notes start before a place. */
static size_t count_before(const Notes *notes, uint32_t place)
{
    size_t low = 0, high = notes->list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (notes->list.items[middle].start < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Note *notes_parent(const Notes *notes, const Note *note)
{
    return note->parent ? &notes->list.items[note->parent - 1] : NULL;
}

const Note *notes_at(const Notes *notes, uint32_t place)
{
    size_t count = count_before(notes, place + 1);
    const Note *note = count ? &notes->list.items[count - 1] : NULL;
    while (note && note->end <= place)
        note = notes_parent(notes, note);
    return note;
}

static bool is_demand(const Note *note)
{
    IrKind kind = note->ir->kind;
    if (note->kind != NOTE_PATTERN)
        return note->kind == NOTE_KEY || note->kind == NOTE_ROOT || note->kind == NOTE_GOAL;
    if (kind == PATTERN_BOTH || kind == PATTERN_EITHER || kind == PATTERN_NAMED || kind == PATTERN_TENSOR)
        return false;
    return note->start < note->end && (kind != PATTERN_NODE || note->ir->op);
}

/* Whether it is the side of a `|` that does not count: the other one than holds `place`, else the right. */
static bool is_bypassed(const Notes *notes, const Note *note, uint32_t place)
{
    const Note *either = notes_parent(notes, note);
    if (!either || either->kind != NOTE_PATTERN || either->ir->kind != PATTERN_EITHER || note->kind != NOTE_PATTERN)
        return false;
    return place < either->end ? note->end <= place : note != either + 1;
}

uint32_t notes_progress(const Notes *notes, uint32_t entry, uint32_t place)
{
    uint32_t progress = 0, resume = 0;
    for (size_t i = count_before(notes, entry), end = count_before(notes, place + 1); i < end; i++) {
        const Note *note = &notes->list.items[i];
        if (note->start >= resume && is_bypassed(notes, note, place))
            resume = note->end;
        progress += note->start >= resume && is_demand(note);
    }
    return progress;
}
