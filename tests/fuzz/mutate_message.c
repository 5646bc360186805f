/* Mutates one field of a protobuf message and mends the lengths around it. Plain mutations of bytes hardly ever make a
 * number or a list longer, since the model is then damaged. */
#include <stdlib.h>

#include "dialects/onnx/wire.h"
#include "formats/onnx/encoder.h"

enum { MAX_GROWTH = 16, MAX_DEPTH = 12 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max, unsigned seed);

typedef struct Mutator {
    Heap heap;
    Encoder out;
    unsigned seed;
} Mutator;

static size_t below(Mutator *mutator, size_t end)
{
    return (size_t)rand_r(&mutator->seed) % end;
}

/* Small, or next to a power of two. */
static int64_t edge(Mutator *mutator)
{
    static const unsigned POWERS[] = {8, 16, 20, 24, 30, 31, 32, 33, 48, 61, 62, 63};
    uint64_t size = below(mutator, 2) ? below(mutator, 6)
                                      : (UINT64_C(1) << POWERS[below(mutator, COUNT_OF(POWERS))]) - below(mutator, 2);
    return (int64_t)(below(mutator, 4) ? size : -size);
}

/* 0 if the bytes are no message. */
static size_t count_fields(Str bytes)
{
    size_t count = 0;
    Field field;
    Wire wire = wire_of(bytes);
    while (wire_next(&wire, &field))
        count++;
    return wire.fault ? 0 : count;
}

static Str mutated_bytes(Mutator *mutator, Str bytes)
{
    char *copy = memcpy(heap_new(&mutator->heap, char, bytes.length + MAX_GROWTH), bytes.data, bytes.length);
    if (!bytes.length || bytes.length % sizeof(int64_t) || !below(mutator, 4))
        return (Str){copy, LLVMFuzzerMutate((uint8_t *)copy, bytes.length, bytes.length + MAX_GROWTH)};
    int64_t element = edge(mutator);
    memcpy(copy + below(mutator, bytes.length / sizeof element) * sizeof element, &element, sizeof element);
    return (Str){copy, bytes.length};
}

static void mutate_message(Mutator *mutator, Str message, unsigned depth);

static void mutate_field(Mutator *mutator, const Field *field, unsigned depth)
{
    Encoder *out = &mutator->out;
    if (!below(mutator, 12)) {
        for (size_t copies = below(mutator, 2) * 2; copies > 0; copies--)
            encoder_copy_except(out, field->whole, 0);
    } else if (field->type == WIRE_VARINT) {
        encoder_integer(out, field->number, edge(mutator));
    } else if (field->type == WIRE_FIXED32) {
        encoder_float(out, field->number, (float)edge(mutator) / (float)below(mutator, 3));
    } else if (count_fields(field->bytes) && depth < MAX_DEPTH) {
        OpenMessage inner = encoder_open(out, field->number);
        mutate_message(mutator, field->bytes, depth + 1);
        encoder_close(out, inner);
    } else {
        encoder_bytes(out, field->number, mutated_bytes(mutator, field->bytes));
    }
}

/* A long message is likelier than a number, and that than a name. */
static size_t weight(const Field *field)
{
    return field->type == WIRE_BYTES && !count_fields(field->bytes) ? 2 : MAX(field->whole.length, 6);
}

static void mutate_message(Mutator *mutator, Str message, unsigned depth)
{
    size_t total = 0;
    Field field;
    for (Wire wire = wire_of(message); wire_next(&wire, &field);)
        total += weight(&field);
    size_t chosen = below(mutator, MAX(total, 1)), passed = 0;
    for (Wire wire = wire_of(message); wire_next(&wire, &field); passed += weight(&field)) {
        if (chosen >= passed && chosen < passed + weight(&field))
            mutate_field(mutator, &field, depth);
        else
            encoder_copy_except(&mutator->out, field.whole, 0);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max, unsigned seed)
{
    Mutator mutator = {.out.buffer = writer_to_memory(&mutator.heap), .seed = seed};
    Str message = {(const char *)data, size};
    if (!below(&mutator, 5) || !count_fields(message))
        return LLVMFuzzerMutate(data, size, max);
    Writer mutated = writer_to_memory(&mutator.heap);
    mutate_message(&mutator, message, 0);
    encoder_write(&mutator.out, &mutated);
    if (mutated.length && mutated.length <= max) {
        size = mutated.length;
        memcpy(data, mutated.data, size);
    }
    heap_close(&mutator.heap);
    return size;
}
