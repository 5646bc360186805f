#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr */
#include "base/build_id.h"

#include <link.h>

typedef ElfW(Phdr) Segment;
typedef ElfW(Nhdr) Note;

static const char OWNER[] = "GNU";

static bool holds(const struct dl_phdr_info *object, const void *address)
{
    for (const Segment *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && (uintptr_t)address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    return false;
}

static size_t padded(size_t size, const Segment *segment)
{
    size_t unit = segment->p_align == 8 ? 8 : 4;
    return (size + unit - 1) / unit * unit;
}

static Str id_among_notes(const struct dl_phdr_info *object, const Segment *segment)
{
    const char *notes = (const char *)(object->dlpi_addr + segment->p_vaddr); /* NOLINT(performance-no-int-to-ptr) */
    for (size_t at = 0; at + sizeof(Note) <= segment->p_memsz;) {
        const Note *note = (const Note *)(notes + at);
        at += padded(sizeof *note + note->n_namesz, segment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof OWNER && !memcmp(note + 1, OWNER, sizeof OWNER))
            return (Str){notes + at, note->n_descsz};
        at += padded(note->n_descsz, segment);
    }
    return (Str){0};
}

static int look_in(struct dl_phdr_info *object, size_t size, void *found)
{
    (void)size;
    Str *id = found;
    if (!holds(object, OWNER))
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum && !id->length; i++)
        if (object->dlpi_phdr[i].p_type == PT_NOTE)
            *id = id_among_notes(object, &object->dlpi_phdr[i]);
    return 1;
}

Str build_id(void)
{
    Str id = {0};
    dl_iterate_phdr(look_in, &id);
    return id;
}
