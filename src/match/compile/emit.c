/* Instructions, registers, constants and the scope. */
#include "match/compile/compiler.h"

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
    if (builtin->flags & BY_HOST) /* it may have the name of a built-in one */
        return emit_constant(compiler, (Val){VAL_OPAQUE, .opaque = builtin});
    uint32_t *known = strmap_at(compiler->heap, &compiler->builtins, str_of(builtin->name));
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
    return count ? (words[0] * 31 + words[count - 1]) << OPCODE_BITS | opcode : opcode;
}

Reg emit_value(Compiler *compiler, Opcode opcode, const uint32_t *words, size_t count, bool is_pure)
{
    uint32_t head = opcode | (uint32_t)(count + 2) << OPCODE_BITS, key = digest(opcode, words, count);
    for (size_t i = is_pure ? compiler->numbered.count : 0; i-- > 0;) {
        if (compiler->numbered.items[i].digest != key)
            continue;
        const uint32_t *earlier = compiler->compiled->code.items + compiler->numbered.items[i].at;
        if (earlier[0] == head && (!count || memcmp(earlier + 2, words, count * sizeof *words) == 0))
            return earlier[1];
    }
    uint32_t at = add_instruction(compiler, opcode, 1, words, count);
    if (is_pure)
        vec_push(compiler->heap, &compiler->numbered, (Numbered){at, NO_REG, key});
    return compiler->compiled->code.items[at + 1] = emit_registers(compiler, 1);
}

Reg emit_load(Compiler *compiler, Val value)
{
    const Compiled *compiled = compiler->compiled;
    vec_each (numbered, &compiler->numbered) {
        const uint32_t *earlier = compiled->code.items + numbered->at;
        if ((uint8_t)numbered->digest == I_LOAD && compiled->constants.items[earlier[2]].kind == value.kind &&
            val_same(compiled->constants.items[earlier[2]], value))
            return earlier[1];
    }
    return emit_value(compiler, I_LOAD, &(uint32_t){emit_constant(compiler, value)}, 1, true);
}

void emit_land(Compiler *compiler, uint32_t at, uint32_t word)
{
    compiler->compiled->code.items[at + word] = (uint32_t)compiler->compiled->code.count;
}

Numbered *emit_find_numbered(Compiler *compiler, Reg reg)
{
    vec_each (numbered, &compiler->numbered)
        if (compiler->compiled->code.items[numbered->at + 1] == reg)
            return numbered;
    return NULL;
}

ScopeMark scope_mark(const Compiler *compiler)
{
    return (ScopeMark){compiler->scope.count, compiler->numbered.count};
}

void scope_restore(Compiler *compiler, ScopeMark mark)
{
    compiler->scope.count = mark.variables;
    compiler->numbered.count = mark.numbered;
    /* Normal forms that conditional code computed are not there on the other path. */
    if (!(compiler->routine->reads & READS_NORMAL))
        return;
    vec_each (numbered, &compiler->numbered)
        if (numbered->normal != NO_REG && !emit_find_numbered(compiler, numbered->normal))
            numbered->normal = NO_REG;
}

Binding *scope_find(Compiler *compiler, Str name, size_t start)
{
    for (size_t i = compiler->scope.count; i-- > start;) {
        if (str_equal(compiler->scope.items[i].name, name)) {
            compiler->scope.items[i].read_at = compiler->compiled->code.count;
            return &compiler->scope.items[i];
        }
    }
    return NULL;
}

void scope_bind(Compiler *compiler, Binding binding)
{
    vec_push(compiler->heap, &compiler->scope, binding);
}

Reg compile_error(Compiler *compiler, Span span, const char *message, const char *help)
{
    diag_error(compiler->diags, span, "%s", message);
    diag_help(compiler->diags, "%s", help);
    return emit_registers(compiler, 1);
}
