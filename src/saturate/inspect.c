/* What others may ask of an e-graph. */
#include "saturate/state.h"

void saturation_add(SaturationTotals *totals, const SaturationTotals *more)
{
    totals->e_graphs += more->e_graphs;
    totals->e_nodes += more->e_nodes;
    totals->e_classes += more->e_classes;
    totals->rounds = MAX(totals->rounds, more->rounds);
    if (more->end > totals->end) {
        totals->end = more->end;
        totals->limit = more->limit;
    }
}

const char *saturation_limit_name(SaturationEnd end)
{
    static const char *const NAMES[] = {
        [STOPPED_AT_ROUNDS] = "max-rounds",  [STOPPED_AT_MATCHES] = "max-nodes", [STOPPED_AT_CONSTANTS] = "max-nodes",
        [STOPPED_AT_PRODUCTS] = "max-nodes", [STOPPED_AT_NODES] = "max-nodes",   [STOPPED_AT_SECONDS] = "max-seconds"};
    return NAMES[end];
}

void saturation_write_end(const SaturationTotals *totals, Writer *out)
{
    const char *plural = totals->limit == 1 ? "" : "s";
    switch (totals->end) {
    case SATURATED: writer_text(out, "saturated"); break;
    case STOPPED_BY_WATCH: writer_text(out, "stopped"); break;
    case STOPPED_AT_ROUNDS:
        writer_printf(out, "stopped at the limit of %.0f round%s (--max-rounds)", totals->limit, plural);
        break;
    case STOPPED_AT_MATCHES:
        writer_printf(out, "stopped at too many matches for the limit of %.0f e-node%s (--max-nodes)", totals->limit,
                      plural);
        break;
    case STOPPED_AT_CONSTANTS:
        writer_printf(out, "stopped at too many bytes of constants for the limit of %.0f e-node%s (--max-nodes)",
                      totals->limit, plural);
        break;
    case STOPPED_AT_PRODUCTS:
        writer_printf(out, "stopped at too many products of constants for the limit of %.0f e-node%s (--max-nodes)",
                      totals->limit, plural);
        break;
    case STOPPED_AT_NODES:
        writer_printf(out, "stopped at the limit of %.0f e-node%s (--max-nodes)", totals->limit, plural);
        break;
    case STOPPED_AT_SECONDS:
        writer_printf(out, "stopped at the limit of %g second%s (--max-seconds)", totals->limit, plural);
        break;
    }
}

EGraph *saturation_egraph(const Saturation *saturation)
{
    return saturation->egraph;
}

const Head *saturation_head(const Saturation *saturation, uint32_t head)
{
    return &saturation->heads.items[head];
}

SaturationTotals saturation_totals(const Saturation *saturation)
{
    const EGraph *egraph = saturation->egraph;
    SaturationTotals totals = {1,
                               egraph->node_count - saturation->fixed_count,
                               egraph->class_count - saturation->fixed_count,
                               saturation->round,
                               saturation->end,
                               (double)saturation->max_nodes};
    if (totals.end == STOPPED_AT_ROUNDS)
        totals.limit = (double)saturation->max_rounds;
    if (totals.end == STOPPED_AT_SECONDS)
        totals.limit = saturation->request->max_seconds;
    if (saturation->has_failed && totals.end == SATURATED)
        totals.end = STOPPED_BY_WATCH;
    return totals;
}

bool saturation_uses(const Saturation *saturation, EId node)
{
    return saturation->is_used[node];
}

const IdVec *saturation_roots(const Saturation *saturation)
{
    return &saturation->root_values;
}

static TermId term_of_choice(Saturation *saturation, EId leader)
{
    const EGraph *egraph = saturation->egraph;
    if (!saturation->terms) {
        saturation->terms = heap_new(saturation->heap, TermId, egraph->count);
        vec_each (needed, &saturation->needed) {
            EId node = saturation->choice[*needed];
            saturation->args.count = 0;
            for (uint32_t i = 0; i < egraph->nodes[node].arity; i++)
                vec_push(saturation->heap, &saturation->args, saturation->terms[egraph_args(egraph, node)[i]]);
            saturation->terms[*needed] = proofs_variant(egraph->proofs, node, saturation->args.items);
        }
    }
    return saturation->terms[leader];
}

Derivation saturation_derive(Saturation *saturation, NodeId value)
{
    Proofs *proofs = saturation->egraph->proofs;
    uint32_t at = intmap_get(&saturation->loaded_at, value);
    if (!at)
        return (Derivation){0};
    const Loaded *loaded = &saturation->loaded.items[at - 1];
    EId id = loaded->fixed ? loaded->fixed : loaded->id;
    Derivation derivation = {.from = proofs->term_of.items[id]};
    derivation.to =
        saturation->choice ? term_of_choice(saturation, egraph_find(saturation->egraph, id)) : derivation.from;
    if (derivation.to)
        derivation.chain = proofs_explain(proofs, derivation.from, derivation.to);
    return derivation;
}
