/* Extraction where a class is paid for once: three first guesses, each improved, and then a search. */
#include <string.h>

#include "egraph/extract.h"

/* Each way to start is good where the others are not, so all are improved. The earlier one wins a tie. */
EId *extract_shared(const Extractor *extractor, const EId *start)
{
    const EGraph *egraph = extractor->egraph;
    EId *best = heap_new(egraph->heap, EId, egraph->count),
        *others[] = {extract_greedy(extractor), extract_tree(extractor)};
    memcpy(best, others[0], egraph->count * sizeof *best);
    IdVec needed = extract_needed(extractor, start);
    vec_each (leader, &needed)
        best[*leader] = start[*leader];
    vec_free(egraph->heap, &needed);
    extract_improve(extractor, best);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        extract_improve(extractor, others[i]);
        if (extract_is_cheaper(extract_shared_cost(extractor, others[i]), extract_shared_cost(extractor, best)))
            memcpy(best, others[i], egraph->count * sizeof *best);
        heap_free(egraph->heap, others[i]);
    }
    extract_search(extractor, best);
    return best;
}
