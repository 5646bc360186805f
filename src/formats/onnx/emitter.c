#include "formats/onnx/emitter.h"

void emit_fail(Emitter *emitter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!emitter->error)
        emitter->error = arena_vprintf(&emitter->arena, format, arguments);
    va_end(arguments);
}

void emit_free(Emitter *emitter)
{
    encoder_free(&emitter->out);
    vec_free(emitter->heap, &emitter->pieces);
    vec_free(emitter->heap, &emitter->model_ops.ops);
    vec_free(emitter->heap, &emitter->function_ops.ops);
    strmap_free(emitter->heap, &emitter->parameter_numbers);
    arena_free(&emitter->arena);
}
