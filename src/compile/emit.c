/* Instructions, registers, constants and variables. */
#include "base/hash.h"
#include "compile/compiler.h"

enum { UNINDEXED_ITEMS = 64 };

static void index_truncate(Heap *heap, StackIndex *index, size_t count)
{
    while (index->entries.count && index->entries.count + UNINDEXED_ITEMS > count) {
        IndexEntry gone = vec_pop(&index->entries);
        *intmap_at(heap, &index->newest, gone.hash) = gone.previous;
    }
}

/* Before an item is pushed on a stack that has `count`. */
static void index_add(Heap *heap, StackIndex *index, size_t count, uint32_t hash)
{
    index_truncate(heap, index, count);
    if (count < UNINDEXED_ITEMS)
        return;
    uint32_t *newest = intmap_at(heap, &index->newest, hash);
    vec_push(heap, &index->entries, (IndexEntry){hash, *newest});
    *newest = (uint32_t)count + 1;
}

/* These two go down the places, counted from 1, of the items that may have a hash. They end with 0. */
static size_t index_first(Heap *heap, StackIndex *index, size_t count, uint32_t hash)
{
    if (count <= UNINDEXED_ITEMS)
        return count;
    index_truncate(heap, index, count);
    return MAX(intmap_get(&index->newest, hash), UNINDEXED_ITEMS);
}

static size_t index_next(const StackIndex *index, size_t place)
{
    if (place <= UNINDEXED_ITEMS)
        return place - 1;
    return MAX(index->entries.items[place - 1 - UNINDEXED_ITEMS].previous, UNINDEXED_ITEMS);
}

Reg emit_registers(Compiler *compiler, uint32_t count)
{
    compiler->routine->registers += count;
    return compiler->routine->registers - count;
}

uint32_t emit_constant(Compiler *compiler, Val value)
{
    vec_push(compiler->heap, &compiler->compiled->constants, value);
    return (uint32_t)compiler->compiled->constants.count - 1;
}

uint32_t emit_key(Compiler *compiler, Str name)
{
    uint32_t *known = strmap_at(compiler->heap, &compiler->keys, name);
    if (!*known) {
        char *text = memcpy(heap_new(compiler->heap, char, name.length + 1), name.data, name.length);
        *known = emit_constant(compiler, val_string((Str){text, name.length})) + 1;
    }
    return *known - 1;
}

uint32_t emit_builtin(Compiler *compiler, const Builtin *builtin)
{
    uint32_t *known = intmap_at(compiler->heap, &compiler->builtins, (uintptr_t)builtin);
    if (!*known)
        *known = emit_constant(compiler, (Val){VAL_OPAQUE, .opaque = builtin}) + 1;
    return *known - 1;
}

/* Adds an instruction that ends with `words`, and leaves `skipped` words before them to be filled in. */
static uint32_t add_instruction(Compiler *compiler, Opcode opcode, size_t skipped, const uint32_t *words, size_t count)
{
    IdVec *code = &compiler->compiled->code;
    size_t at = code->count, length = 1 + skipped + count;
    if (length >> (32 - OPCODE_BITS) || at > UINT32_MAX / 2)
        heap_exhausted(compiler->heap);
    vec_reserve(compiler->heap, code, at + length);
    code->count += length;
    code->items[at] = opcode | (uint32_t)length << OPCODE_BITS;
    if (count)
        memcpy(code->items + at + 1 + skipped, words, count * sizeof *words);
    return (uint32_t)at;
}

uint32_t emit_words(Compiler *compiler, Opcode opcode, const uint32_t *words, size_t count)
{
    return add_instruction(compiler, opcode, 0, words, count);
}

static uint32_t digest(Opcode opcode, const uint32_t *words, size_t count)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = hash * 8191 + words[i];
    return hash << OPCODE_BITS | opcode;
}

static void add_numbered(Compiler *compiler, uint32_t at, uint32_t key)
{
    index_add(compiler->heap, &compiler->numbered_index, compiler->numbered.count, key);
    vec_push(compiler->heap, &compiler->numbered, (Numbered){at, NO_REG, key});
}

Reg emit_value(Compiler *compiler, Opcode opcode, const uint32_t *words, size_t count, bool is_pure)
{
    uint32_t head = opcode | (uint32_t)(count + 2) << OPCODE_BITS, key = digest(opcode, words, count);
    StackIndex *index = &compiler->numbered_index;
    size_t place = is_pure ? index_first(compiler->heap, index, compiler->numbered.count, key) : 0;
    for (; place; place = index_next(index, place)) {
        if (compiler->numbered.items[place - 1].digest != key)
            continue;
        const uint32_t *earlier = compiler->compiled->code.items + compiler->numbered.items[place - 1].at;
        if (earlier[0] == head && (!count || memcmp(earlier + 2, words, count * sizeof *words) == 0))
            return earlier[1];
    }
    uint32_t at = add_instruction(compiler, opcode, 1, words, count);
    if (is_pure)
        add_numbered(compiler, at, key);
    return compiler->compiled->code.items[at + 1] = emit_registers(compiler, 1);
}

size_t emit_push(Compiler *compiler, uint32_t word)
{
    vec_push(compiler->heap, &compiler->words, word);
    return compiler->words.count - 1;
}

Reg emit_pushed(Compiler *compiler, Opcode opcode, size_t start, bool is_pure)
{
    size_t count = compiler->words.count - start;
    compiler->words.count = start;
    return emit_value(compiler, opcode, count ? compiler->words.items + start : NULL, count, is_pure);
}

static uint32_t digest_of_load(Val value)
{
    uint64_t hash = value.kind;
    if (value.kind == VAL_STRING)
        hash = hash_bytes(value.text, value.count);
    else if (value.kind == VAL_OP)
        hash = value.id;
    else if (val_is_number(value))
        hash = hash_mix(hash, (uint64_t)value.integer);
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        hash = hash_mix(hash, digest_of_load(value.items[i]));
    return (uint32_t)hash << OPCODE_BITS | I_LOAD;
}

uint32_t emit_shared_constant(Compiler *compiler, Val value)
{
    uint32_t *known = intmap_at(compiler->heap, &compiler->shared, digest_of_load(value));
    if (!*known || !val_identical(compiler->compiled->constants.items[*known - 1], value))
        *known = emit_constant(compiler, value) + 1;
    return *known - 1;
}

Reg emit_load(Compiler *compiler, Val value)
{
    const Compiled *compiled = compiler->compiled;
    uint32_t key = digest_of_load(value);
    StackIndex *index = &compiler->numbered_index;
    size_t place = index_first(compiler->heap, index, compiler->numbered.count, key);
    for (; place; place = index_next(index, place)) {
        if (compiler->numbered.items[place - 1].digest != key)
            continue;
        const uint32_t *earlier = compiled->code.items + compiler->numbered.items[place - 1].at;
        if (val_identical(compiled->constants.items[earlier[2]], value))
            return earlier[1];
    }
    Reg loaded = emit_registers(compiler, 1);
    add_numbered(compiler, EMIT(compiler, I_LOAD, loaded, emit_constant(compiler, value)), key);
    return loaded;
}

void emit_land(Compiler *compiler, uint32_t at, uint32_t word)
{
    assert(word > 0 && word < compiler->compiled->code.items[at] >> OPCODE_BITS);
    compiler->compiled->code.items[at + word] = (uint32_t)compiler->compiled->code.count;
}

/* Their registers rise. */
Numbered *emit_find_numbered(Compiler *compiler, Reg reg)
{
    for (size_t low = 0, high = compiler->numbered.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        Reg found = compiler->compiled->code.items[compiler->numbered.items[middle].at + 1];
        if (found == reg)
            return &compiler->numbered.items[middle];
        if (found < reg)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

void emit_forget(Compiler *compiler, size_t count)
{
    assert(count <= compiler->numbered.count);
    compiler->numbered.count = count;
    /* Normal forms that conditional code computed are not there on the other path. */
    if (!(compiler->routine->reads & READS_NORMAL))
        return;
    vec_each (numbered, &compiler->numbered)
        if (numbered->normal != NO_REG && !emit_find_numbered(compiler, numbered->normal))
            numbered->normal = NO_REG;
}

void emit_bind(Compiler *compiler, const IrVariable *variable, MatchInput matched)
{
    assert(matched.value < compiler->routine->registers);
    *emit_slot(compiler, variable) = (Slot){matched, .bound_at = compiler->compiled->code.count};
}

Reg emit_read(Compiler *compiler, const IrVariable *variable)
{
    Slot *slot = emit_slot(compiler, variable);
    assert(slot->matched.value != NO_REG);
    slot->read_at = compiler->compiled->code.count;
    return slot->matched.value;
}

uint32_t emit_dependencies(Compiler *compiler, uint32_t at, bool with_self)
{
    Val *registers = heap_new(compiler->heap, Val, compiler->slots.count + 1);
    size_t count = 0;
    vec_each (slot, &compiler->slots)
        if (slot->bound_at <= at && slot->read_at > at)
            registers[count++] = val_int(slot->matched.value);
    if (with_self)
        registers[count++] = val_int(SELF);
    return emit_constant(compiler, val_list(registers, count));
}
