#include "engine/image.h"

#include "compile/code.h"
#include "dialects/onnx/onnx.h"
#include "passes/builtin.h"

void image_areas(const void *areas[MAX_BASES])
{
    const void **next = areas + BASE_FIRST_AREA;
    *next++ = &onnx_dialect;
    *next++ = builtin_rules;
    for (size_t i = 0; i < BUILTIN_FAMILY_COUNT; i++)
        *next++ = builtin_families[i];
    for (const BuiltinFile *file = engine_library; file->path && next < areas + MAX_BASES; file++)
        *next++ = file->text.data;
}

void image_load(rg_rules *rules, const Image *image)
{
    Heap *heap = &rules->handle.heap;
    uintptr_t *words = heap_resize(heap, NULL, image->count, sizeof *words);
    const void *bases[MAX_BASES] = {[BASE_COPY] = words, [BASE_IMAGE] = image->words};
    image_areas(bases);
    for (size_t i = 0, count = image->count; i < count; i++)
        words[i] = image->words[i] + (uintptr_t)bases[image->bases[i]];
    rules->compiled = *(const Compiled **)words;
    rules->program = (Program *)rules->compiled->program;
    rules->program->heap = rules->program->arena.heap = heap;
    rules->is_sealed = true;
    engine_link_program(rules);
}
