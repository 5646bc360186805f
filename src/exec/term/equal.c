/* Whether two terms are equal. */
#include "exec/term/machine.h"

/* After this many pairs, a comparison asks for digests. From then on it remembers the pairs that it has seen, so shared
 * subterms are compared once. */
enum { FORGETFUL_PAIRS = 256 };

static bool leaves_equal(const Machine *machine, const Cell *a, const Cell *b, bool as_numbers)
{
    Val x = load_val(a + 2), y = load_val(b + 2);
    if (a[0] == SYMBOL_INPUT)
        return a[1] == b[1];
    if (a[0] == SYMBOL_ATTRIBUTE)
        return val_same(x, y);
    if (as_numbers && x.kind == VAL_INT && y.kind == VAL_INT)
        return x.integer == y.integer;
    if (as_numbers && val_is_number(x) && val_is_number(y))
        return val_numbers_equal(x, y);
    if (leaf_node(a) && leaf_node(b))
        return tensor_equal(graph_constant(machine->program->graph, a[1]),
                            graph_constant(machine->program->graph, b[1]));
    if (a[1] != b[1] || x.kind != y.kind)
        return false;
    return x.kind == VAL_STRING ? str_equal(val_text(x), val_text(y)) : x.integer == y.integer;
}

/* Attributes may differ in their order, or in whether a default is spelt out. */
static Answer compare_symbols(const TermProgram *program, Symbol a, Symbol b)
{
    if (symbol_op(a) != symbol_op(b))
        return ANSWER_NO;
    const SymbolInfo *left = symbol_info(program, a), *right = symbol_info(program, b);
    if (left->arity != right->arity)
        return ANSWER_NO;
    return a == b && !left->is_foreign ? ANSWER_YES : ANSWER_ASK_GENERAL;
}

static Answer compare_terms(Machine *machine, Cell a, Cell b)
{
    const TermProgram *program = machine->program;
    const Cell *cells = machine->cells;
    IdVec *pairs = &machine->pairs;
    IntMap seen = {0};
    uint64_t compared = 0;
    Answer answer = ANSWER_YES;
    const Cell left = a, right = b;
    for (pairs->count = 0;; compared++) {
        if (compared == FORGETFUL_PAIRS && term_digest(machine, left) != term_digest(machine, right)) {
            answer = ANSWER_NO;
            break;
        }
        uint32_t fields = 0;
        if (a != b) {
            answer = compare_symbols(program, cells[a], cells[b]);
            if (answer == ANSWER_YES && is_leaf(cells[a]))
                answer = (Answer)leaves_equal(machine, cells + a, cells + b, false);
            if (answer != ANSWER_YES)
                break;
            fields = symbol_info(program, cells[a])->fields;
        }
        if (fields > 1 && compared > FORGETFUL_PAIRS && (*intmap_at(program->heap, &seen, (uint64_t)a << 32 | b))++)
            fields = 0;
        for (uint32_t i = fields; i > 1; i--) {
            vec_push(program->heap, pairs, cells[a + i]);
            vec_push(program->heap, pairs, cells[b + i]);
        }
        if (fields) {
            a = cells[a + 1];
            b = cells[b + 1];
        } else if (pairs->count) {
            b = vec_pop(pairs);
            a = vec_pop(pairs);
        } else {
            break;
        }
    }
    intmap_free(program->heap, &seen);
    machine->budget->work += compared;
    return answer;
}

Answer term_equal(Machine *machine, Cell a, Cell b, bool as_numbers)
{
    const Cell *left = machine->cells + a, *right = machine->cells + b;
    if (left[0] == SYMBOL_CONST && right[0] == SYMBOL_CONST)
        return (Answer)leaves_equal(machine, left, right, as_numbers);
    const uint32_t *digests = machine->digests.items;
    if (MAX(a, b) < machine->digested && digests[a] && digests[b] && digests[a] != digests[b])
        return ANSWER_NO;
    return compare_terms(machine, a, b);
}
