/* Garbage collection. Since cells point only to older ones, marking is one walk down the heap, the
 * young can be collected without looking at the old, and sliding the survivors together keeps their order. */
#include "exec/term/machine.h"

enum { NURSERY_WORDS = 1 << 16 };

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
            unsigned bit = highest_bit(left);
            const Cell *cell = machine->cells + from + groups * 64 + bit;
            /* Upwards, so that reading a field need not wait for their number. */
            for (uint32_t i = 1; i <= symbols[cell[0] >> SYMBOL_SHIFT].fields; i++)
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
            size_t offset = group * 64 + lowest_bit(left);
            const Cell *cell = cells + from + offset;
            uint32_t fields = symbols[cell[0] >> SYMBOL_SHIFT].fields, words = symbols[cell[0] >> SYMBOL_SHIFT].words;
            machine->forward.items[offset] = top;
            cells[top] = cell[0];
            for (uint32_t i = 1; i < words; i++)
                cells[top + i] = fields ? moved(machine, from, cell[i]) : cell[i];
            top += words;
        }
    }
    machine->top = top;
}

static uint64_t *clear_marks(Machine *machine, size_t groups)
{
    vec_reserve(machine->program->heap, &machine->marks, groups);
    return memset(machine->marks.items, 0, groups * sizeof(uint64_t));
}

/* A twin dies with its cell. */
static void move_twins(Machine *machine, const uint64_t *marks, uint32_t from)
{
    Twins *twins = &machine->twins;
    size_t first = from ? twins->old : 0, kept = first;
    for (size_t i = first; i < twins->nodes.count; i++)
        twins->twin_of.items[term_cell_of_twin(machine, twins->nodes.items[i])] = NO_NODE;
    for (size_t i = first; i < twins->nodes.count; i++) {
        NodeId node = twins->nodes.items[i];
        Cell cell = term_cell_of_twin(machine, node);
        if (cell >= from && !(marks[(cell - from) / 64] >> (cell - from) % 64 & 1)) {
            twins->cell_of.items[node] = 0;
            graph_release(machine->program->graph, node);
            continue;
        }
        cell = moved(machine, from, cell);
        twins->twin_of.items[cell] = twins->nodes.items[kept++] = node;
        twins->cell_of.items[node] = cell + 1;
    }
    twins->old = twins->nodes.count = kept;
}

static inline void add_root(Machine *machine, uint32_t from, Cell *word)
{
    if (*word >= from && *word < RETURN_TAG)
        vec_push(machine->program->heap, &machine->roots, word);
}

/* Lists the words outside the cells that point to a cell from `from` on. */
static void find_roots(Machine *machine, uint32_t from, size_t live)
{
    machine->roots.count = 0;
    Cell *stack = machine->stack.items;
    for (size_t i = 0; i < live; i++) {
        while (i < live && stack[i] != NO_CELL)
            add_root(machine, from, &stack[i++]);
        i += VAL_WORDS;
    }
    for (size_t i = from ? machine->old_values : 0; i < machine->values.count; i++)
        add_root(machine, from, &machine->values.items[i]);
    vec_each (part, &machine->parts)
        add_root(machine, from, &part->cell);
}

static void compact(Machine *machine, size_t live, uint32_t from)
{
    size_t groups = (machine->top - from) / 64 + 1;
    vec_reserve(machine->program->heap, &machine->forward, (size_t)machine->top - from + 1);
    uint64_t *marks = clear_marks(machine, groups);
    find_roots(machine, from, live);
    vec_each (root, &machine->roots)
        mark(marks, from, **root);
    mark_reachable(machine, marks, from, groups);
    slide(machine, marks, from, groups);
    vec_each (root, &machine->roots)
        **root = moved(machine, from, **root);
    move_twins(machine, marks, from);
    term_forget_digests(machine, from);
}

static void reserve(Machine *machine, uint64_t end)
{
    if (end > UINT32_MAX / 2)
        heap_exhausted(machine->program->heap);
    if (end + READ_AHEAD > machine->capacity)
        machine->cells =
            vec_grow(machine->program->heap, machine->cells, &machine->capacity, end + READ_AHEAD, sizeof(Cell));
}

void term_collect(Machine *machine, size_t live, uint32_t words, bool major)
{
    major |= machine->old > machine->next_major;
    compact(machine, live, major ? 0 : machine->old);
    machine->old = machine->top;
    machine->old_values = machine->values.count;
    if (major)
        machine->next_major = 2 * (uint64_t)machine->top + (uint64_t)4 * NURSERY_WORDS;
    /* Each collection reads the whole stack, so a deep one gets a larger nursery. */
    uint64_t limit = (uint64_t)machine->top + words + NURSERY_WORDS + 4 * (live + machine->parts.count);
    reserve(machine, limit);
    machine->limit = (uint32_t)limit;
}

void term_collect_scalars(Machine *machine, size_t live)
{
    TermProgram *program = machine->program;
    Arena old = program->scratch;
    program->scratch = (Arena){.heap = old.heap};
    program->scratch_items = 0;
    arena_alloc(&program->scratch, 1, 1); /* so that no operation has to fetch the first chunk */
    for (Cell *word = machine->stack.items; word < machine->stack.items + live; word++) {
        if (*word == NO_CELL) {
            store_val(word + 1, term_copy_scalar(program, load_val(word + 1)));
            word += VAL_WORDS;
        }
    }
    arena_free(&old);
    machine->max_scratch_items = 2 * program->scratch_items + MAX(NURSERY_WORDS, live);
}

Cell term_allocate(Machine *machine, uint32_t words)
{
    reserve(machine, (uint64_t)machine->top + words);
    machine->top += words;
    return machine->top - words;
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
