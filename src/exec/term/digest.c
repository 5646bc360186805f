/* Digests, which tell deep terms apart without a walk through both. Each is computed when it is first needed, and is
 * forgotten when its cell moves. Attributes and dtypes are left out, so equal terms always have the same. */
#include "base/hash.h"
#include "exec/term/machine.h"

static uint32_t digest_of_leaf(const Cell *leaf)
{
    Val value = load_val(leaf + 2);
    if (leaf[0] == SYMBOL_INPUT)
        return (uint32_t)hash_mix(SYMBOL_INPUT, leaf[1]);
    if (value.kind == VAL_STRING)
        return (uint32_t)hash_bytes(value.text, value.count);
    return (uint32_t)hash_mix(SYMBOL_CONST, val_is_number(value) ? (uint64_t)value.integer : 0);
}

uint32_t term_digest(Machine *machine, Cell term)
{
    Heap *heap = machine->program->heap;
    IdVec *pending = &machine->undigested;
    table_at(heap, &machine->digests, term);
    machine->digested = MAX(machine->digested, term + 1);
    uint32_t *digests = machine->digests.items;
    vec_push(heap, pending, term);
    while (pending->count) {
        size_t waiting = pending->count;
        Cell next = vec_last(pending);
        const Cell *cell = machine->cells + next;
        uint64_t digest = is_leaf(cell[0]) ? digest_of_leaf(cell) : symbol_op(cell[0]);
        for (uint32_t i = 1; !digests[next] && i <= symbol_info(machine->program, cell[0])->arity; i++) {
            if (!digests[cell[i]])
                vec_push(heap, pending, cell[i]);
            digest = hash_mix(digest, digests[cell[i]]);
        }
        if (pending->count > waiting)
            continue;
        if (!digests[next])
            digests[next] = (uint32_t)digest | 1;
        pending->count--;
    }
    return digests[term];
}

void term_forget_digests(Machine *machine, Cell from)
{
    if (machine->digested > from)
        memset(machine->digests.items + from, 0, (machine->digested - from) * sizeof(uint32_t));
    machine->digested = MIN(machine->digested, from);
}
