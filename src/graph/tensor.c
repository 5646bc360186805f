#include "graph/tensor.h"

#include <math.h>

#include "base/hash.h"

/* A counted tensor is one block: this, its dimensions, then its elements unless it borrows them from `base`. */
typedef struct Block {
    Tensor tensor;
    Tensor *base;
    int64_t dims[];
} Block;

bool tensor_measure(DType dtype, uint32_t rank, const int64_t *dims, size_t *count, size_t *size)
{
    int64_t elements = 1, bits;
    bool empty = false;
    for (uint32_t i = 0; i < rank; i++) {
        empty |= dims[i] == 0;
        if (dims[i] < 0 || MUL_OVERFLOWS(elements, MAX(dims[i], 1), &elements))
            return false;
    }
    if (empty)
        elements = 0;
    if (MUL_OVERFLOWS(elements, (int64_t)dtype_bits(dtype), &bits))
        return false;
    *count = (size_t)elements;
    *size = ((size_t)bits + 7) / 8;
    return true;
}

static Block *new_block(Heap *heap, DType dtype, uint32_t rank, const int64_t *dims, bool with_elements)
{
    size_t count, size;
    if (!tensor_measure(dtype, rank, dims, &count, &size))
        heap_exhausted(heap);
    size_t block_size = sizeof(Block) + rank * sizeof(int64_t);
    if (with_elements)
        block_size += size;
    Block *block = heap_alloc(heap, 1, block_size);
    for (uint32_t i = 0; i < rank; i++)
        block->dims[i] = dims[i];
    block->tensor = (Tensor){dtype, rank, block->dims, count, size, block->dims + rank, .refs = 1};
    return block;
}

Tensor *tensor_new(Heap *heap, DType dtype, uint32_t rank, const int64_t *dims)
{
    return &new_block(heap, dtype, rank, dims, true)->tensor;
}

Tensor *tensor_of_integer(Heap *heap, int64_t number)
{
    Block *block = heap_resize(heap, NULL, 1, sizeof(Block) + sizeof number);
    block->tensor = (Tensor){DTYPE_I64, 0, block->dims, 1, sizeof number, block->dims, .refs = 1};
    block->base = NULL;
    block->dims[0] = number;
    return &block->tensor;
}

Tensor *tensor_reshaped(Heap *heap, Tensor *tensor, uint32_t rank, const int64_t *dims)
{
    Block *block = new_block(heap, tensor->dtype, rank, dims, false);
    Tensor *owner = tensor;
    if (tensor->refs && ((Block *)tensor)->base)
        owner = ((Block *)tensor)->base;
    block->base = tensor_retain(owner);
    block->tensor.data = tensor->data;
    return &block->tensor;
}

Tensor *tensor_retain(Tensor *tensor)
{
    if (tensor->refs)
        tensor->refs++;
    return tensor;
}

void tensor_release(Heap *heap, Tensor *tensor)
{
    while (tensor && tensor->refs && --tensor->refs == 0) {
        Tensor *base = ((Block *)tensor)->base;
        heap_free(heap, tensor);
        tensor = base;
    }
}

#define LOAD(Type) (*(Type *)memcpy(&(Type){0}, (const char *)tensor->data + index * sizeof(Type), sizeof(Type)))
#define STORE(Type, number) memcpy((char *)tensor->data + index * sizeof(Type), &(Type){(Type)(number)}, sizeof(Type))

int64_t tensor_int(const Tensor *tensor, size_t index)
{
    switch (tensor->dtype) {
    case DTYPE_BOOL: return LOAD(uint8_t) != 0;
    case DTYPE_I8: return LOAD(int8_t);
    case DTYPE_U8: return LOAD(uint8_t);
    case DTYPE_I16: return LOAD(int16_t);
    case DTYPE_U16: return LOAD(uint16_t);
    case DTYPE_I32: return LOAD(int32_t);
    case DTYPE_U32: return LOAD(uint32_t);
    default: return LOAD(int64_t);
    }
}

double tensor_float(const Tensor *tensor, size_t index)
{
    switch (tensor->dtype) {
    case DTYPE_F16: return dtype_widen_f16(LOAD(uint16_t));
    case DTYPE_BF16: return dtype_widen_bf16(LOAD(uint16_t));
    case DTYPE_F32: return LOAD(float);
    case DTYPE_F64: return LOAD(double);
    case DTYPE_U64: return (double)LOAD(uint64_t);
    default: return (double)tensor_int(tensor, index);
    }
}

void tensor_set_int(Tensor *tensor, size_t index, int64_t number)
{
    if (tensor->dtype == DTYPE_BOOL)
        number = number != 0;
    else if (tensor->dtype >= DTYPE_ODD)
        number = dtype_wrap(tensor->dtype, (uint64_t)number);
    switch (dtype_bits(tensor->dtype)) {
    case 8: STORE(uint8_t, number); break;
    case 16: STORE(uint16_t, number); break;
    case 32: STORE(uint32_t, number); break;
    default: STORE(int64_t, number); break;
    }
}

void tensor_set_float(Tensor *tensor, size_t index, double number)
{
    switch (tensor->dtype) {
    case DTYPE_F16: STORE(uint16_t, dtype_narrow_f16(number)); break;
    case DTYPE_BF16: STORE(uint16_t, dtype_narrow_bf16(number)); break;
    case DTYPE_F32: STORE(float, number); break;
    default: STORE(double, number); break;
    }
}

Str tensor_string(const Tensor *tensor, size_t index)
{
    return LOAD(Str);
}

bool tensor_is_finite(const Tensor *tensor)
{
    unsigned bad = 0;
    if (tensor->dtype == DTYPE_F32) { /* the usual weights, in a loop that vectorises */
        for (size_t index = 0; index < tensor->count; index++)
            bad |= (LOAD(uint32_t) & 0x7F800000) == 0x7F800000;
    } else if (tensor->dtype == DTYPE_F16) {
        for (size_t index = 0; index < tensor->count; index++)
            bad |= (LOAD(uint16_t) & 0x7C00) == 0x7C00;
    } else {
        for (size_t index = 0; index < tensor->count; index++)
            bad |= !isfinite(tensor_float(tensor, index));
    }
    return !bad;
}

bool tensor_equal(const Tensor *a, const Tensor *b)
{
    if (a->dtype != b->dtype || a->rank != b->rank || a->size != b->size || (a->hash && b->hash && a->hash != b->hash))
        return false;
    if (a->rank && memcmp(a->dims, b->dims, a->rank * sizeof(int64_t)) != 0)
        return false;
    if (a->dtype != DTYPE_STRING)
        return a->data == b->data || !a->size || memcmp(a->data, b->data, a->size) == 0;
    for (size_t i = 0; i < a->count; i++)
        if (!str_equal(tensor_string(a, i), tensor_string(b, i)))
            return false;
    return true;
}

static uint64_t hash_elements(const Tensor *tensor)
{
    if (tensor->dtype != DTYPE_STRING)
        return hash_bytes(tensor->data, tensor->size);
    uint64_t hash = 0;
    for (size_t i = 0; i < tensor->count; i++)
        hash = hash_mix(hash, hash_bytes(tensor_string(tensor, i).data, tensor_string(tensor, i).length));
    return hash;
}

uint64_t tensor_hash(Tensor *tensor)
{
    if (!tensor->hash)
        tensor->hash = hash_elements(tensor) | 1;
    return tensor->hash;
}
