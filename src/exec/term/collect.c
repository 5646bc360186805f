/* Garbage collection, and equality. Since cells point only to older ones, marking is one walk down the heap, the
 * young can be collected without looking at the old, and sliding the survivors together keeps their order. */
#include "exec/term/machine.h"

enum { NURSERY_WORDS = 1 << 16, FORGETFUL_PAIRS = 256 };

static void mark(uint64_t *marks, uint32_t from, Cell cell)
{
    if (cell >= from)
        marks[(cell - from) / 64] |= UINT64_C(1) << (cell - from) % 64;
}

static void mark_reachable(const Machine *machine, uint64_t *marks, uint32_t from, size_t groups)
{
    const SymbolInfo *symbols = machine->program->symbols.items;
    while (groups--) {
        for (uint64_t left = marks[groups]; left;) {
            unsigned bit = 63 - (unsigned)__builtin_clzll(left);
            const Cell *cell = machine->cells + from + groups * 64 + bit;
            for (uint32_t i = symbols[cell[0]].arity; i > 0; i--)
                mark(marks, from, cell[i]);
            left = marks[groups] & ((UINT64_C(1) << bit) - 1);
        }
    }
}

static Cell moved(const Machine *machine, uint32_t from, Cell cell)
{
    return cell >= from ? machine->forward.items[cell - from] : cell;
}

static void slide(Machine *machine, const uint64_t *marks, uint32_t from, size_t groups)
{
    const SymbolInfo *symbols = machine->program->symbols.items;
    Cell *cells = machine->cells, top = from;
    for (size_t group = 0; group < groups; group++) {
        for (uint64_t left = marks[group]; left; left &= left - 1) {
            size_t offset = group * 64 + (unsigned)__builtin_ctzll(left);
            const Cell *cell = cells + from + offset;
            SymbolInfo info = symbols[cell[0]];
            machine->forward.items[offset] = top;
            cells[top] = cell[0];
            for (uint32_t i = 1; i < info.words; i++)
                cells[top + i] = info.arity ? moved(machine, from, cell[i]) : cell[i];
            top += info.words;
        }
    }
    machine->top = top;
}

static uint64_t *clear_marks(Machine *machine, size_t groups)
{
    vec_reserve(machine->program->heap, &machine->marks, groups);
    return memset(machine->marks.items, 0, groups * sizeof(uint64_t));
}

static void compact(Machine *machine, size_t live, uint32_t from, size_t first_value)
{
    Heap *heap = machine->program->heap;
    size_t groups = (machine->top - from) / 64 + 1;
    vec_reserve(heap, &machine->forward, (size_t)machine->top - from + 1);
    uint64_t *marks = clear_marks(machine, groups);
    for (size_t i = 0; i < live; i++)
        mark(marks, from, machine->stack.items[i]);
    for (size_t i = first_value; i < machine->values.count; i++)
        mark(marks, from, machine->values.items[i]);
    mark_reachable(machine, marks, from, groups);
    slide(machine, marks, from, groups);
    for (size_t i = 0; i < live; i++)
        machine->stack.items[i] = moved(machine, from, machine->stack.items[i]);
    for (size_t i = first_value; i < machine->values.count; i++)
        machine->values.items[i] = moved(machine, from, machine->values.items[i]);
}

void term_collect(Machine *machine, size_t live, uint32_t words, bool major)
{
    major |= machine->old > machine->next_major;
    if (major)
        compact(machine, live, 0, 0);
    else
        compact(machine, live, machine->old, machine->old_values);
    machine->old = machine->top;
    machine->old_values = machine->values.count;
    if (major)
        machine->next_major = 2 * (uint64_t)machine->top + (uint64_t)4 * NURSERY_WORDS;
    /* Each collection reads the whole stack, so a deep one gets a larger nursery. */
    uint64_t limit = (uint64_t)machine->top + words + MAX(NURSERY_WORDS, 4 * live);
    if (limit > UINT32_MAX / 2)
        heap_exhausted(machine->program->heap);
    machine->limit = (uint32_t)limit;
    if (limit + READ_AHEAD > machine->capacity)
        machine->cells =
            vec_grow(machine->program->heap, machine->cells, &machine->capacity, limit + READ_AHEAD, sizeof(Cell));
}

const uint64_t *term_reachable(Machine *machine, const IdVec *roots)
{
    size_t groups = machine->top / 64 + 1;
    uint64_t *marks = clear_marks(machine, groups);
    vec_each (root, roots)
        mark(marks, 0, *root);
    mark_reachable(machine, marks, 0, groups);
    return marks;
}

static bool leaves_equal(const Machine *machine, const Cell *a, const Cell *b, bool as_numbers)
{
    Graph *graph = machine->program->graph;
    const Tensor *left = graph_constant(graph, a[1]), *right = graph_constant(graph, b[1]);
    if (!left || !right)
        return a[1] == b[1];
    Val x = val_of_element(left, 0), y = val_of_element(right, 0);
    if (as_numbers && val_is_number(x) && val_is_number(y))
        return val_numbers_equal(x, y);
    return tensor_equal(left, right);
}

bool term_equal(Machine *machine, Cell a, Cell b, bool as_numbers)
{
    Heap *heap = machine->program->heap;
    const SymbolInfo *symbols = machine->program->symbols.items;
    const Cell *cells = machine->cells;
    IdVec *pairs = &machine->pairs;
    IntMap seen = {0};
    uint64_t compared = 0;
    bool equal = true;
    for (pairs->count = 0; (equal = cells[a] == cells[b]); compared++) {
        const SymbolInfo *info = &symbols[cells[a]];
        if (info->op < OP_FIRST && !(equal = leaves_equal(machine, cells + a, cells + b, as_numbers && !compared)))
            break;
        bool is_known =
            a == b || !info->arity ||
            (info->arity > 1 && compared > FORGETFUL_PAIRS && (*intmap_at(heap, &seen, (uint64_t)a << 32 | b))++);
        if (is_known && !pairs->count)
            break;
        if (is_known) {
            b = vec_pop(pairs);
            a = vec_pop(pairs);
            continue;
        }
        for (uint32_t i = info->arity; i > 1; i--) {
            vec_push(heap, pairs, cells[a + i]);
            vec_push(heap, pairs, cells[b + i]);
        }
        a = cells[a + 1];
        b = cells[b + 1];
    }
    intmap_free(heap, &seen);
    machine->budget->work += compared;
    return equal;
}
