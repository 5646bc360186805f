/* From cases to a verdict. */
#include <inttypes.h>

#include "formats/text/text.h"
#include "prove/proof.h"

/* After a case that is not settled, the others are only searched for a counterexample, and not for long. */
enum { MAX_TIMEOUTS = 3, MAX_UNREAL = 8, SEARCH_SHARE = 10 };

static void conclude(Proof *proof, VerdictKind kind, const char *reason)
{
    if (proof->verdict.kind != VERDICT_PROVED)
        return;
    proof->verdict.kind = kind;
    proof->verdict.reason = reason;
}

static bool is_approximate(const Program *program, const Rule *rule)
{
    vec_each (pass, &program->passes)
        if ((*pass)->tolerance > 0 && pass_has_rule(*pass, rule))
            return true;
    return rule->tolerance > 0;
}

static const char *obstacle_of(const Program *program, const Rule *rule)
{
    const RuleIR *ir = rule->def.ir;
    if (is_approximate(program, rule))
        return "it declares that it is approximate";
    if (rule->floats > FLOATS_FLIPS_ZEROS)
        return "it declares that it changes how floats are rounded";
    if (ir->roots.count != 1 || ir->roots.items->pattern.kind == PATTERN_RUN || ir->results.count != 1)
        return "rules with several roots or results are not translated";
    return NULL;
}

/* Setting out */

static bool is_poison(const Ir *ir)
{
    return ir_calls(ir, "poison");
}

/* It is poison for a NaN. */
static bool is_extreme(const Ir *ir)
{
    return ir_calls(ir, "min") || ir_calls(ir, "max");
}

static bool has_float_types(const Program *program)
{
    vec_each (op, &program->ops.ops)
        for (uint32_t i = 0; op->signature && i < op->signature->variable_count; i++)
            for (uint32_t j = 0; j < op->signature->variables[i].count; j++)
                if (dtype_is_float(op->signature->variables[i].dtypes[j]))
                    return true;
    return false;
}

static bool is_float_literal(const Ir *ir)
{
    return ir_is_literal(ir) && ir->value.kind == VAL_FLOAT;
}

static bool some_meaning_has(Heap *heap, const Program *program, bool (*is_wanted)(const Ir *ir))
{
    vec_each (def, &program->callables)
        if ((*def)->kind == DECL_OP && ir_search(heap, program, (*def)->ir->results, is_wanted))
            return true;
    return false;
}

static void set_out(Proof *proof, Heap *heap)
{
    const Program *program = proof->prover->compiled->program;
    Explorer *explorer = &proof->explorer;
    *explorer = (Explorer){program, proof->prover->elements, proof->prover->settings->options, .heap = heap};
    if (proof->theorem->kind == DECL_ANALYSIS)
        explorer->proving = (const Analysis *)proof->theorem;
    explorer->max_bits = proof->prover->max_bits;
    explorer->arena.heap = heap;
    explorer->smt = smt_new(heap);
    explorer->bare_range = words_of_program(program);
    explorer->bare_dtype = explorer->bare_range.max > INT64_MAX ? DTYPE_U64 : DTYPE_I64;
    if (some_meaning_has(heap, program, is_float_literal) ||
        (!explorer->proving && ir_search_rule(heap, program, proof->theorem->ir, is_float_literal)))
        explorer->bare_dtype = DTYPE_F64;
    bool has_floats = explorer->bare_dtype == DTYPE_F64 || has_float_types(program);
    explorer->has_poison =
        some_meaning_has(heap, program, is_poison) || (has_floats && some_meaning_has(heap, program, is_extreme));
    proof->verdict.rests_on = explorer->uses_analysis = heap_new(heap, bool, program->analyses.count);
    proof->verdict.assumes = explorer->uses_axiom = heap_new(heap, bool, program->axioms.count);
    explorer->uses_option = heap_new(heap, bool, program->options.count);
}

/* Reasons */

static const char *types_of(Proof *proof, const Case *wanted)
{
    Writer text = writer_to_memory(proof->explorer.heap);
    bool is_listed[DTYPE_LIMIT] = {true};
    cases_revisit(&proof->explorer, proof->theorem, wanted);
    vec_each (vertex, &proof->explorer.vertices) {
        DType dtype = (*vertex)->dtype;
        if (!is_listed[dtype] && dtype != DTYPE_BOOL)
            writer_printf(&text, "%s%s", text.length ? ", " : " for ", dtype_name(dtype));
        is_listed[dtype] = true;
    }
    return writer_contents(&text).data;
}

static const char *describe_silence(Proof *proof, Answer answer, const Case *wanted)
{
    const Solver *solver = proof->solver;
    if (answer == ANSWER_TIMEOUT)
        return explore_text(&proof->explorer, "%s has no answer in %g s%s; try `--timeout` or `--bits`",
                            solver->program->name, proof->prover->seconds, types_of(proof, wanted));
    return explore_text(&proof->explorer, "%s has failed%s: %.*s", solver->program->name, types_of(proof, wanted),
                        (int)strcspn(solver->reply, "\n"), solver->reply);
}

static void write_dtypes(const Explorer *explorer, Writer *out)
{
    enum { MAX_LISTED = 5 };
    unsigned count = 0, listed = 0;
    for (DType dtype = DTYPE_UNKNOWN + 1; dtype < DTYPE_LIMIT; dtype++)
        count += explorer->has_dtype[dtype];
    if (count > MAX_LISTED)
        writer_printf(out, " for %u types", count);
    for (unsigned width = 1; width <= 64 && count <= MAX_LISTED; width++)
        for (DType dtype = DTYPE_UNKNOWN + 1; dtype < DTYPE_LIMIT; dtype++)
            if (explorer->has_dtype[dtype] && dtype_width(dtype) == width)
                writer_printf(out, "%s%s", listed++ ? ", " : " for ", dtype_name(dtype));
}

/* What the verdict covers. */
static void write_premises(Proof *proof, Writer *out)
{
    const Explorer *explorer = &proof->explorer;
    write_dtypes(explorer, out);
    if (explorer->has_bare_values && dtype_is_integer(explorer->bare_dtype))
        writer_printf(out, " for inputs from %" PRId64 " to %" PRIu64, explorer->bare_range.min,
                      explorer->bare_range.max);
    else if (explorer->has_bare_values)
        writer_printf(out, " for inputs of %s", dtype_name(explorer->bare_dtype));
    vec_each (option, &explorer->program->options) {
        if (!explorer->uses_option[(*option)->def.index])
            continue;
        writer_printf(out, ", with %s=", (*option)->def.name.data);
        text_write_value(NULL, &explorer->program->ops, out, explorer->options[(*option)->def.index]);
    }
}

/* Those of the path at whose end the explorer stands. */
static const char *axioms_of_path(Explorer *explorer)
{
    Writer names = writer_to_memory(explorer->heap);
    vec_each (axiom, &explorer->program->axioms) {
        bool is_assumed = false;
        vec_each (instance, &explorer->instances)
            is_assumed |= instance->axiom == *axiom;
        if (is_assumed)
            writer_printf(&names, "%s%s", names.length ? ", " : "", (*axiom)->name.data);
    }
    return writer_contents(&names).data;
}

static const char *describe_doubt(Proof *proof)
{
    Explorer *explorer = &proof->explorer;
    if (explorer->facts.count)
        return explore_text(
            explorer, "for %s it does not follow from what the analyses claim, but no graph was found that refutes it",
            proof->term);
    return explore_text(explorer, "the solver doubts it for %s, but the engine does not confirm it", proof->term);
}

/* Solving */

/* For a counterexample that the engine has not confirmed. */
static void doubt(Proof *proof)
{
    Explorer *explorer = &proof->explorer;
    if (explorer->instances.count)
        conclude(proof, VERDICT_UNKNOWN,
                 explore_text(explorer, "it does not follow from %s: it may be wrong for %s%s",
                              axioms_of_path(explorer), proof->term, proof->guesses));
    else if (explorer->approximation && *proof->guesses)
        conclude(proof, VERDICT_UNSUPPORTED,
                 explore_text(explorer, "%s, so it may be wrong for %s%s", explorer->approximation, proof->term,
                              proof->guesses));
    else if (explorer->approximation)
        conclude(proof, VERDICT_UNSUPPORTED, explorer->approximation);
    else
        conclude(proof, VERDICT_UNKNOWN, describe_doubt(proof));
}

static bool is_counterexample(Proof *proof, const Case *wanted)
{
    cases_revisit(&proof->explorer, proof->theorem, wanted);
    bool is_real = proof_replay(proof);
    proof_shrink(proof, wanted);
    return proof_replay(proof) || is_real;
}

static void search_cases(Proof *proof, const Cases *cases)
{
    unsigned timeouts = 0, unreal = 0;
    vec_each (each, cases) {
        double seconds = proof->prover->seconds / (proof->verdict.kind == VERDICT_PROVED ? 1 : SEARCH_SHARE);
        Answer answer = proof_solve(proof, each, seconds);
        if (answer == ANSWER_NO)
            continue;
        if (answer == ANSWER_YES && is_counterexample(proof, each))
            return;
        if (answer != ANSWER_YES)
            conclude(proof, VERDICT_UNKNOWN, describe_silence(proof, answer, each));
        else
            doubt(proof);
        timeouts += answer != ANSWER_YES;
        unreal += answer == ANSWER_YES;
        if (timeouts == MAX_TIMEOUTS || unreal == MAX_UNREAL)
            return;
    }
}

/* `defined` asks for a match that has a value. */
static Answer can_fire(Proof *proof, const Cases *cases, bool defined)
{
    vec_each (each, cases) {
        Term fires = defined ? each->has_value : each->fires;
        Answer answer = fires == ALWAYS ? ANSWER_YES : proof_ask(proof, fires, proof->prover->seconds);
        if (answer > ANSWER_YES)
            conclude(proof, VERDICT_UNKNOWN, describe_silence(proof, answer, each));
        if (answer != ANSWER_NO)
            return answer;
    }
    return ANSWER_NO;
}

/* Anything follows from axioms that cannot hold, also if that is so for just one type. */
static void check_axioms(Proof *proof, const Cases *cases)
{
    double seconds = proof->prover->seconds;
    vec_each (each, cases) {
        if (each->has_value == each->has_value_alone || proof->verdict.kind != VERDICT_PROVED ||
            proof_ask(proof, each->has_value, seconds) == ANSWER_YES)
            continue;
        Answer answer = proof_ask(proof, each->has_value_alone, seconds);
        if (answer == ANSWER_NO)
            continue;
        const char *types = types_of(proof, each);
        conclude(proof, VERDICT_UNKNOWN,
                 explore_text(&proof->explorer, "no value was found%s that fits %s", types,
                              axioms_of_path(&proof->explorer)));
    }
}

static bool find_cases(Proof *proof, Cases *cases)
{
    Explorer *explorer = &proof->explorer;
    bool is_complete = cases_find(explorer, proof->theorem, cases);
    /* Untyped meanings that fail on every number may be for booleans. */
    if (!is_complete || !explorer->has_bare_values || can_fire(proof, cases, true) != ANSWER_NO)
        return is_complete;
    DType numbers = explorer->bare_dtype;
    Cases others = {0};
    explorer->bare_dtype = DTYPE_BOOL;
    if (cases_find(explorer, proof->theorem, &others) && can_fire(proof, &others, true) == ANSWER_YES)
        *cases = others;
    else
        explorer->bare_dtype = numbers;
    explorer->obstacle = NULL;
    return true;
}

static void decide(Proof *proof)
{
    Explorer *explorer = &proof->explorer;
    Cases cases = {0};
    bool is_complete = find_cases(proof, &cases);
    if (explorer->obstacle) {
        conclude(proof, VERDICT_UNSUPPORTED, explorer->obstacle);
        return;
    }
    if (!is_complete)
        conclude(proof, VERDICT_UNKNOWN, explore_text(explorer, "it has more than %d cases", MAX_PATHS));
    search_cases(proof, &cases);
    check_axioms(proof, &cases);
    if (proof->verdict.kind != VERDICT_PROVED)
        return;
    Writer reason = writer_to_memory(explorer->heap);
    if (can_fire(proof, &cases, true) == ANSWER_YES) {
        writer_text(&reason, "it holds");
    } else if (can_fire(proof, &cases, false) == ANSWER_YES) {
        writer_text(&reason, "what it replaces is always poison or undefined");
    } else {
        writer_text(&reason,
                    explorer->proving ? "it never gives a fact for which its claim can be computed" : "it never fires");
        write_premises(proof, &reason);
        if (explorer->max_bits < PROVER_BITS)
            writer_printf(&reason, ", within %g bits", explorer->max_bits);
        if (explorer->refusal)
            writer_printf(&reason, "; %s", explorer->refusal);
        conclude(proof, VERDICT_UNKNOWN, writer_contents(&reason).data);
        return;
    }
    write_premises(proof, &reason);
    conclude(proof, VERDICT_PROVED, writer_contents(&reason).data);
}

const char *const VERDICT_NAMES[VERDICT_KINDS] = {"proved", "refuted", "unknown", "unsupported"};

ProofResult prove(const Prover *prover, const Def *theorem, Solver *solver, Heap *heap)
{
    Proof proof = {prover, theorem, .solver = solver};
    set_out(&proof, heap);
    const char *obstacle =
        theorem->kind == DECL_RULE ? obstacle_of(proof.explorer.program, (const Rule *)theorem) : NULL;
    if (obstacle)
        conclude(&proof, VERDICT_UNSUPPORTED, obstacle);
    else
        decide(&proof);
    return proof.verdict;
}
