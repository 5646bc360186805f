/* The search for a witness: a hill climb over its parameters, with a fixed seed. */
#include "check/conflicts/witness.h"

#include "base/hash.h"
#include "check/conflicts/hints.h"

enum { TRIES_PER_ATTEMPT = 4 }; /* most mutations give a witness that was seen before */
enum { MAX_WIDTHS = 8 };

typedef struct Search {
    const Plot *plot;
    Hints hints;
    WitnessOracle *oracle;
    void *context;
    Writer text;
    Witness witness;
    uint64_t random;
} Search;

static uint32_t roll(Search *search)
{
    search->random = hash_mix(search->random, 0x5851F42D4C957F2DU);
    return (uint32_t)(search->random >> 20);
}

static uint64_t write(Search *search, Parameters *parameters)
{
    search->witness = witness_write(search->plot, &search->hints, parameters, &search->text);
    return hash_mix(hash_bytes(search->text.data, search->text.length),
                    hash_bytes(search->witness.switches, search->witness.switch_count * sizeof(uint32_t)));
}

static void mutate(Search *search, Parameters *parameters)
{
    for (uint32_t turns = 1 + roll(search) % 3; turns && parameters->used; turns--) {
        uint64_t used = parameters->used;
        for (uint32_t skipped = roll(search) % bit_count(used); skipped; skipped--)
            used &= used - 1;
        parameters->values[lowest_bit(used)] = roll(search) % 8 ? roll(search) : 0;
    }
}

static int climb(Search *search, unsigned attempts, Parameters *best)
{
    IntMap seen = {0};
    int best_score = SCORE_UNREADABLE;
    for (unsigned tries = 0; tries < attempts * TRIES_PER_ATTEMPT && seen.count < attempts; tries++) {
        Parameters parameters = *best;
        if (tries == 1)
            parameters.values[PARAMETER_TYPED] = 1;
        else if (tries)
            mutate(search, &parameters);
        if ((*intmap_at(search->text.heap, &seen, write(search, &parameters) >> 1))++)
            continue;
        int score = search->oracle(search->context, &search->witness);
        if (score >= best_score || score == SCORE_HOPELESS) {
            *best = parameters;
            best_score = score;
        }
        if (score == SCORE_FOUND || score == SCORE_HOPELESS || !parameters.used)
            break;
    }
    intmap_free(search->text.heap, &seen);
    return best_score;
}

static int sweep_ends(Search *search, Parameters *parameters)
{
    IntMap seen = {0};
    int score = SCORE_UNREADABLE;
    write(search, parameters);
    uint32_t ends = END_COUNT * END_TAKERS, count = parameters->used >> PARAMETER_END & 1 ? MAX_WIDTHS * ends : 0;
    for (uint32_t i = 0; i < count && score != SCORE_FOUND; i++) {
        parameters->values[PARAMETER_DTYPE] = i / ends;
        parameters->values[PARAMETER_END] = 1 + i % ends;
        if (!(*intmap_at(search->text.heap, &seen, write(search, parameters) >> 1))++)
            score = search->oracle(search->context, &search->witness);
    }
    intmap_free(search->text.heap, &seen);
    return score;
}

static bool try_plainer(Search *search, Parameters *parameters, size_t index, uint32_t value)
{
    Parameters plainer = *parameters;
    plainer.values[index] = value;
    write(search, &plainer);
    bool is_found = search->oracle(search->context, &search->witness) == SCORE_FOUND;
    if (is_found)
        *parameters = plainer;
    return is_found;
}

static void simplify(Search *search, Parameters *parameters)
{
    bool was_last = true;
    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        if (parameters->values[i] && parameters->used >> i & 1)
            was_last =
                try_plainer(search, parameters, i, 0) || try_plainer(search, parameters, i, PARAMETER_NEXT_PLAINEST);
    write(search, parameters);
    if (!was_last)
        search->oracle(search->context, &search->witness);
}

static Search start_search(const Plot *plot, WitnessOracle *oracle, void *context, Heap *heap)
{
    Search search = {plot, .oracle = oracle, .context = context, .text = writer_to_memory(heap)};
    const Program *program = plot->unifiers[0]->space->program;
    for (uint32_t i = 0; i < plot->count; i++) {
        hints_add(heap, &search.hints, plot->unifiers[i]->rule);
        if (!program->dialect)
            hints_add_widths(heap, &search.hints, program, plot->unifiers[i]->rule);
    }
    return search;
}

static bool end_search(Search *search, int score, Parameters *parameters, Arena *arena, Witness *found)
{
    if (score == SCORE_FOUND) {
        simplify(search, parameters);
        *found = search->witness;
        found->source.text = arena_str(arena, found->source.text);
    }
    writer_free(&search->text);
    hints_free(arena->heap, &search->hints);
    return score == SCORE_FOUND;
}

bool witness_search(const Plot *plot, unsigned attempts, WitnessOracle *oracle, void *context, Arena *arena,
                    Witness *found)
{
    Search search = start_search(plot, oracle, context, arena->heap);
    Parameters parameters = {.used = 0};
    return end_search(&search, climb(&search, attempts, &parameters), &parameters, arena, found);
}

bool witness_search_ends(const Plot *plot, WitnessOracle *oracle, void *context, Arena *arena, Witness *found)
{
    if (plot->unifiers[0]->space->program->dialect)
        return false;
    Search search = start_search(plot, oracle, context, arena->heap);
    Parameters parameters = {.used = 0};
    return end_search(&search, sweep_ends(&search, &parameters), &parameters, arena, found);
}

const char *witness_text(const Witness *witness, const Program *program, Arena *arena)
{
    Writer out = writer_to_memory(arena->heap);
    for (const char *at = witness->source.text.data; *at; at++)
        if (*at == '\n')
            writer_text(&out, ", ");
        else
            writer_char(&out, *at);
    for (uint32_t i = 0; i < witness->switch_count; i++) {
        const Option *option = program->options.items[witness->switches[i]];
        writer_printf(&out, "%s %s=%s", i ? "," : " with", option->def.name.data,
                      option->initial.integer ? "false" : "true");
    }
    return writer_take(&out, arena).data;
}
