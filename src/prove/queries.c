/* Putting cases to the solver. */
#include <ctype.h>
#include <math.h>

#include "base/file.h"
#include "base/folder.h"
#include "prove/proof.h"

/* A leaf with no more values than this is tried with each. That covers shift counts and powers of two. */
enum { MAX_SPLITS = 66, MAX_NAME_BYTES = 100 };

/* For a query whose answer only helps. */
#define QUICK_SECONDS 0.3

static void keep_query(Proof *proof, Str query)
{
    Heap *heap = heap_child(proof->explorer.heap);
    Arena arena = {.heap = heap};
    char *name = arena_printf(&arena, "%.*s-%u", MAX_NAME_BYTES, proof->theorem->name.data, proof->theorem->id);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-')
            *c = '_';
    const char *path =
        folder_join(&arena, proof->prover->query_folder, arena_printf(&arena, "%s-%u.smt2", name, proof->queries));
    AtomicFile *file;
    int error = file_create_expendable(heap, path, &file);
    if (!error) {
        writer_str(&file->writer, query);
        error = file_commit(file);
    }
    if (error)
        proof->verdict.failure = explore_text(&proof->explorer, "cannot write %s: %s", path, file_error(error));
    heap_close(heap);
}

static Answer read_model(Proof *proof, const Terms *variables)
{
    proof->model.count = 0;
    vec_each (variable, variables) {
        Assignment assignment = {.variable = *variable};
        if (!solver_value(proof->solver, *variable, &assignment.bits))
            return ANSWER_FAILED;
        vec_push(proof->explorer.heap, &proof->model, assignment);
    }
    return ANSWER_YES;
}

Answer proof_ask(Proof *proof, Term formula, double seconds)
{
    Heap *heap = proof->explorer.heap;
    if (formula == NEVER)
        return ANSWER_NO;
    Terms variables = {0};
    Writer query = writer_to_memory(heap);
    smt_write_query(&proof->explorer.smt, formula, &query, &variables);
    proof->queries++;
    if (proof->prover->query_folder)
        keep_query(proof, writer_contents(&query));
    Answer answer = solver_check(proof->solver, writer_contents(&query), MIN(seconds, proof->prover->seconds));
    if (answer == ANSWER_YES)
        answer = read_model(proof, &variables);
    writer_free(&query);
    vec_free(heap, &variables);
    return answer;
}

uint64_t proof_value(const Proof *proof, Term variable)
{
    vec_each (assignment, &proof->model)
        if (assignment->variable == variable)
            return assignment->bits;
    return 0;
}

static Term has_bits(Smt *smt, Term variable, uint64_t bits)
{
    return smt_equal(smt, variable, smt_bits(smt, bits, smt_width(smt, variable)));
}

/* Splitting */

/* A condition for each value that the variable has where the case matters, and then one for all others. None if it has
 * many. */
static Terms split_on(Proof *proof, const Case *wanted, Term variable)
{
    Smt *smt = &proof->explorer.smt;
    Terms parts = {0};
    Term others = ALWAYS;
    for (;;) {
        Answer answer = proof_ask(proof, smt_and(smt, wanted->has_value, others), QUICK_SECONDS);
        if (answer == ANSWER_NO)
            break;
        if (answer != ANSWER_YES || parts.count == MAX_SPLITS) {
            vec_free(smt->heap, &parts);
            return parts;
        }
        vec_push(smt->heap, &parts, has_bits(smt, variable, proof_value(proof, variable)));
        others = smt_and(smt, others, smt_not(smt, vec_last(&parts)));
    }
    vec_push(smt->heap, &parts, others);
    return parts;
}

/* The same for the count of the first shift or rotation that has a variable one. */
static Terms split_on_shift(Smt *smt, Term formula)
{
    Terms terms = smt_terms_of(smt, formula), parts = {0};
    for (size_t i = 0; i < terms.count && !parts.count; i++) {
        SmtTerm shift = smt_at(smt, terms.items[i]);
        Term count = shift.parts[1], others = ALWAYS;
        if (shift.op < SMT_SHIFT_LEFT || shift.op > SMT_SHIFT_SIGNED || smt_at(smt, count).op == SMT_CONSTANT)
            continue;
        if (smt_at(smt, count).op == SMT_ZERO_EXTEND)
            count = smt_at(smt, count).parts[0];
        for (unsigned by = 0;
             by < MIN(shift.width, 64) && (smt_width(smt, count) > 6 || !(by >> smt_width(smt, count))); by++) {
            vec_push(smt->heap, &parts, has_bits(smt, count, by));
            others = smt_and(smt, others, smt_not(smt, vec_last(&parts)));
        }
        vec_push(smt->heap, &parts, others);
    }
    vec_free(smt->heap, &terms);
    return parts;
}

/* Constants come first. */
static Terms split(Proof *proof, const Case *wanted)
{
    Terms parts = {0};
    cases_revisit(&proof->explorer, proof->theorem, wanted);
    size_t count = proof->explorer.vertices.count;
    for (size_t turn = 0; turn < 2 * count && !parts.count && !proof->splits_on_shifts; turn++) {
        size_t place = (proof->first_split + turn) % (2 * count);
        const Vertex *vertex = proof->explorer.vertices.items[place % count];
        if (!vertex->variable || vertex->same || !dtype_is_integer(vertex->dtype ? vertex->dtype : DTYPE_I64) ||
            (vertex->kind == VERTEX_CONSTANT) != (place < count))
            continue;
        parts = split_on(proof, wanted, vertex->variable);
        if (parts.count)
            proof->first_split = place;
    }
    if (parts.count)
        return parts;
    parts = split_on_shift(&proof->explorer.smt, wanted->fails);
    proof->splits_on_shifts = parts.count > 0;
    return parts;
}

/* A product or a quotient of two wide variables is too hard for a solver, but with a constant it is often easy. */
Answer proof_solve(Proof *proof, const Case *wanted, double seconds)
{
    Smt *smt = &proof->explorer.smt;
    if (wanted->fails == NEVER)
        return ANSWER_NO;
    if (proof->tactic == TACTIC_WHOLE)
        return proof_ask(proof, wanted->fails, seconds);
    Answer answer = proof->tactic == TACTIC_SPLIT ? ANSWER_TIMEOUT : proof_ask(proof, wanted->fails, QUICK_SECONDS);
    if (answer != ANSWER_TIMEOUT)
        return answer;
    Terms parts = split(proof, wanted);
    proof->tactic = parts.count ? TACTIC_SPLIT : TACTIC_WHOLE;
    if (!parts.count)
        vec_push(smt->heap, &parts, ALWAYS);
    answer = ANSWER_NO;
    for (size_t i = 0; i < parts.count && answer == ANSWER_NO; i++)
        answer = proof_ask(proof, smt_and(smt, wanted->fails, parts.items[i]), seconds);
    vec_free(smt->heap, &parts);
    return answer;
}

/* Shrinking */

static bool try_adding(Proof *proof, Term *formula, Term condition)
{
    Term both = smt_and(&proof->explorer.smt, *formula, condition);
    if (proof_ask(proof, both, QUICK_SECONDS) != ANSWER_YES)
        return false;
    *formula = both;
    return true;
}

static void shrink_float(Proof *proof, Term *formula, const Vertex *leaf)
{
    static const double NUMBERS[] = {0.0, 1, -1, 2, -0.0, 0.5, 3, INFINITY, -INFINITY, NAN};
    Smt *smt = &proof->explorer.smt;
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
        if (try_adding(proof, formula,
                       smt_test_floats(smt, SMT_EQUAL, leaf->value.real.number, smt_float(smt, NUMBERS[i], DTYPE_F64))))
            return;
}

/* The fewest bits; and of those, a number that is not negative. */
static void shrink_bits(Proof *proof, Term *formula, Term variable)
{
    Smt *smt = &proof->explorer.smt;
    if (try_adding(proof, formula, has_bits(smt, variable, 0)))
        return;
    for (unsigned bits = 1; bits < smt_width(smt, variable); bits += (bits + 3) / 4)
        if (try_adding(proof, formula, exact_fits(smt, (Exact){.bits = variable}, bits, false)) ||
            try_adding(proof, formula, exact_fits(smt, (Exact){variable, .is_signed = true}, bits, true)))
            return;
}

void proof_shrink(Proof *proof, const Case *wanted)
{
    Explorer *explorer = &proof->explorer;
    Term formula = wanted->fails;
    try_adding(proof, &formula, wanted->has_value);
    vec_each (vertex, &explorer->vertices)
        if ((*vertex)->variable && (*vertex)->value.unknown)
            try_adding(proof, &formula, smt_not(&explorer->smt, (*vertex)->value.unknown));
    vec_each (vertex, &explorer->vertices) {
        if (!(*vertex)->variable || (*vertex)->same)
            continue;
        if ((*vertex)->value.kind == SYM_REAL)
            shrink_float(proof, &formula, *vertex);
        else
            shrink_bits(proof, &formula, (*vertex)->variable);
    }
    vec_each (attribute, &explorer->free_attributes)
        shrink_bits(proof, &formula, attribute->variable);
}
