/* Searching expressions, and the functions that they call. */
#include "ir/ir.h"

typedef struct Search {
    Heap *heap;
    bool (*is_wanted)(const Ir *ir);
    bool *is_seen;          /* for each callable */
    Vec(const Def *) calls; /* that are yet to be searched */
} Search;

static const Ir *search_list(Search *search, IrList list)
{
    ir_each (ir, list) {
        if (ir->kind == IR_CALL && !search->is_seen[ir->def->index]) {
            search->is_seen[ir->def->index] = true;
            vec_push(search->heap, &search->calls, ir->def);
        }
        const Ir *found = search->is_wanted(ir) ? ir : search_list(search, ir->parts);
        if (found)
            return found;
    }
    return NULL;
}

const Ir *ir_search(Heap *heap, const Program *program, IrList list, bool (*is_wanted)(const Ir *ir))
{
    Search search = {heap, is_wanted, .is_seen = heap_new(heap, bool, program->callables.count)};
    const Ir *found = search_list(&search, list);
    while (search.calls.count && !found)
        found = search_list(&search, vec_pop(&search.calls)->ir->results);
    vec_free(heap, &search.calls);
    heap_free(heap, search.is_seen);
    return found;
}

const Ir *ir_search_rule(Heap *heap, const Program *program, const RuleIR *rule, bool (*is_wanted)(const Ir *ir))
{
    const Ir *found = ir_search(heap, program, (IrList){rule->pattern, 1}, is_wanted);
    if (!found)
        found = ir_search(heap, program, rule->clauses, is_wanted);
    return found ? found : ir_search(heap, program, rule->results, is_wanted);
}
