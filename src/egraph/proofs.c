#include "egraph/proofs.h"

#include "base/map.h"

enum { SMALL_TERM = 40, MAX_SIZE = 1 << 20, MAX_STEPS = 100000 };

static TermId term_of(Proofs *proofs, uint32_t head, const TermId *args)
{
    EGraph *terms = proofs->terms;
    while (terms->heads.count <= head)
        egraph_add_head(terms, proofs->egraph->heads.items[terms->heads.count]);
    TermId term = egraph_add(terms, head, args);
    if (term < proofs->edges.count)
        return term;
    uint32_t size = 1;
    for (uint32_t i = 0; i < terms->nodes[term].arity; i++)
        size = MIN(size + proofs->edges.items[args[i]].size, MAX_SIZE);
    vec_push(terms->heap, &proofs->edges, (ProofEdge){.tree = term, .tree_size = 1, .size = size});
    return term;
}

static void note_node(Proofs *proofs, EId node)
{
    const EGraph *egraph = proofs->egraph;
    assert(node == proofs->term_of.count);
    proofs->args.count = 0;
    for (uint32_t i = 0; i < egraph->nodes[node].arity; i++)
        vec_push(egraph->heap, &proofs->args, proofs->term_of.items[egraph_args(egraph, node)[i]]);
    TermId term = term_of(proofs, egraph->nodes[node].head, proofs->args.items);
    vec_push(egraph->heap, &proofs->term_of, term);
}

static TermId tree_of(ProofEdge *edges, TermId term)
{
    while (edges[term].tree != term)
        term = edges[term].tree = edges[edges[term].tree].tree;
    return term;
}

/* Makes the term the root of its tree by turning the edges above it round, and hangs it under `next`. */
static void hang(ProofEdge *edges, TermId term, TermId next, uint32_t reason, bool is_reversed)
{
    while (term) {
        ProofEdge old = edges[term];
        edges[term].next = next;
        edges[term].reason = reason;
        edges[term].is_reversed = is_reversed;
        next = term;
        term = old.next;
        reason = old.reason;
        is_reversed = !old.is_reversed;
    }
}

void proofs_link(Proofs *proofs, TermId from, TermId to, uint32_t reason)
{
    ProofEdge *edges = proofs->edges.items;
    TermId small = tree_of(edges, from), large = tree_of(edges, to);
    if (small == large)
        return;
    if (edges[small].tree_size <= edges[large].tree_size) {
        hang(edges, from, to, reason, false);
    } else {
        hang(edges, to, from, reason, true);
        small = large;
        large = tree_of(edges, from);
    }
    edges[small].tree = large;
    edges[large].tree_size += edges[small].tree_size;
}

static void note_congruence(Proofs *proofs, EId a, EId b)
{
    proofs_link(proofs, proofs->term_of.items[a], proofs->term_of.items[b], BY_CONGRUENCE);
}

Proofs *proofs_start(EGraph *egraph)
{
    assert(egraph->count == 1);
    Proofs *proofs = egraph->proofs = heap_new(egraph->heap, Proofs, 1);
    *proofs = (Proofs){.egraph = egraph, .terms = egraph_new(egraph->heap)};
    vec_push(egraph->heap, &proofs->term_of, 0);
    vec_push(egraph->heap, &proofs->edges, (ProofEdge){0});
    egraph->note_node = note_node;
    egraph->note_congruence = note_congruence;
    return proofs;
}

TermId proofs_variant(Proofs *proofs, EId node, const TermId *args)
{
    TermId term = term_of(proofs, proofs->egraph->nodes[node].head, args);
    proofs_link(proofs, term, proofs->term_of.items[node], BY_CONGRUENCE);
    return term;
}

/* Explaining */

/* A term with a hole, on the way from one term to a congruent one: the operands before the hole are done. */
typedef struct Context {
    TermId from, to;
    uint32_t hole, outer;
} Context;

typedef struct Task {
    TermId from, to;
    uint32_t context; /* counted from 1 */
    bool is_edge;     /* the two are neighbours */
} Task;

typedef struct Explainer {
    Proofs *proofs;
    Heap *heap;
    bool is_small;
    Vec(Task) tasks;
    Vec(Context) contexts;
    IdVec path;
    IntMap seen; /* for small terms, from a whole term to the number of steps up to it; else the pairs so far */
    Chain chain;
} Explainer;

static void push_path(Explainer *explainer, Task task)
{
    ProofEdge *edges = explainer->proofs->edges.items;
    assert(tree_of(edges, task.from) == tree_of(edges, task.to));
    uint32_t mark = ++explainer->proofs->marks;
    for (TermId term = task.from; term; term = edges[term].next)
        edges[term].mark = mark;
    TermId top = task.to;
    for (; edges[top].mark != mark; top = edges[top].next)
        vec_push(explainer->heap, &explainer->tasks, (Task){edges[top].next, top, task.context, true});
    for (TermId term = task.from; term != top; term = edges[term].next)
        vec_push(explainer->heap, &explainer->path, term);
    while (explainer->path.count) {
        TermId term = vec_pop(&explainer->path);
        vec_push(explainer->heap, &explainer->tasks, (Task){term, edges[term].next, task.context, true});
    }
}

static void push_operands(Explainer *explainer, Task task)
{
    const EGraph *terms = explainer->proofs->terms;
    for (uint32_t i = terms->nodes[task.from].arity; i-- > 0;) {
        TermId from = egraph_args(terms, task.from)[i], to = egraph_args(terms, task.to)[i];
        if (from == to)
            continue;
        vec_push(explainer->heap, &explainer->contexts, (Context){task.from, task.to, i, task.context});
        vec_push(explainer->heap, &explainer->tasks, (Task){from, to, (uint32_t)explainer->contexts.count, false});
    }
}

static TermId fill(Explainer *explainer, uint32_t number, TermId term)
{
    Proofs *proofs = explainer->proofs;
    while (number) {
        Context context = explainer->contexts.items[number - 1];
        proofs->args.count = 0;
        for (uint32_t i = 0; i < proofs->terms->nodes[context.from].arity; i++)
            vec_push(explainer->heap, &proofs->args,
                     egraph_args(proofs->terms, i < context.hole ? context.to : context.from)[i]);
        proofs->args.items[context.hole] = term;
        term = term_of(proofs, proofs->terms->nodes[context.from].head, proofs->args.items);
        number = context.outer;
    }
    return term;
}

/* Steps that lead back to an earlier term are dropped. */
static void add_step(Explainer *explainer, ChainStep step, TermId start)
{
    Chain *chain = &explainer->chain;
    vec_push(explainer->heap, &chain->steps, step);
    if (!explainer->is_small)
        return;
    uint32_t *earlier = intmap_at(explainer->heap, &explainer->seen, step.whole);
    if (step.whole == start)
        chain->steps.count = 0;
    else if (*earlier && *earlier <= chain->steps.count && chain->steps.items[*earlier - 1].whole == step.whole)
        chain->steps.count = *earlier;
    else
        *earlier = (uint32_t)chain->steps.count;
}

static void follow_edge(Explainer *explainer, Task task, TermId start)
{
    const ProofEdge *edges = explainer->proofs->edges.items;
    bool goes_up = edges[task.from].next == task.to;
    ProofEdge edge = edges[goes_up ? task.from : task.to];
    if (edge.reason == BY_CONGRUENCE) {
        push_operands(explainer, task);
        return;
    }
    ChainStep step = {edge.reason, edge.is_reversed == goes_up, task.from, task.to, 0};
    if (explainer->is_small)
        step.whole = fill(explainer, task.context, task.to);
    add_step(explainer, step, start);
}

Chain proofs_explain(Proofs *proofs, TermId from, TermId to)
{
    Heap *heap = proofs->egraph->heap;
    Explainer explainer = {.proofs = proofs, .heap = heap};
    explainer.is_small = MAX(proofs->edges.items[from].size, proofs->edges.items[to].size) <= SMALL_TERM;
    vec_push(heap, &explainer.tasks, (Task){from, to, 0, false});
    for (size_t edges = 0;
         explainer.tasks.count && edges < MAX_STEPS + (explainer.is_small ? 0 : proofs->edges.count);) {
        Task task = vec_pop(&explainer.tasks);
        edges += task.is_edge;
        if (task.is_edge)
            follow_edge(&explainer, task, from);
        else if (explainer.is_small || !(*intmap_at(heap, &explainer.seen, (uint64_t)task.from << 32 | task.to))++)
            push_path(&explainer, task);
    }
    explainer.chain.is_cut = explainer.tasks.count > 0;
    vec_free(heap, &explainer.tasks);
    vec_free(heap, &explainer.contexts);
    vec_free(heap, &explainer.path);
    intmap_free(heap, &explainer.seen);
    return explainer.chain;
}
