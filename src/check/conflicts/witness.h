/* A witness is a term with its holes filled, as graph text. Unification says what shape it has. Whether rules really
 * fire on it is for the engine to say, so the types, constants and attributes are searched for. */
#ifndef CHECK_CONFLICTS_WITNESS_H
#define CHECK_CONFLICTS_WITNESS_H

#include "check/conflicts/unify.h"

enum { PARAMETER_COUNT = 64, MAX_WITNESSED = 8, MAX_SWITCHES = 4 };

/* The rules that have been unified with one term. The roots of the first are its outputs. */
typedef struct Plot {
    const Unifier *unifiers[MAX_WITNESSED];
    uint32_t count;
} Plot;

typedef struct Witness {
    Source source;                                 /* an output on each line */
    uint32_t switches[MAX_SWITCHES], switch_count; /* the boolean options that are not at their default */
    bool is_typed;
} Witness;

/* Scores between these two say how near a witness came: the search climbs towards higher ones. */
enum { SCORE_HOPELESS = -2, SCORE_UNREADABLE = -1, SCORE_FOUND = 100 };

typedef int WitnessOracle(void *context, const Witness *witness);

/* Offers the oracle up to that many witnesses, the plainest first. If it finds one, that is made as plain as it can be,
 * and is the last that the oracle has seen. Its text is in `arena`. */
bool witness_search(const Plot *plot, unsigned attempts, WitnessOracle *oracle, void *context, Arena *arena,
                    Witness *found);

/* The same, with constants at the ends of their types, or of the widths to which the rules wrap numbers. */
bool witness_search_ends(const Plot *plot, WitnessOracle *oracle, void *context, Arena *arena, Witness *found);

/* "F(x), G(x) with fast_math=true" */
const char *witness_text(const Witness *witness, const Program *program, Arena *arena);

/* For the files that implement this. */

/* Each free decision in a witness has a parameter, and 0 is the plainest choice. */
typedef struct Parameters {
    uint32_t values[PARAMETER_COUNT];
    uint64_t used; /* a bit for each that the last witness depended on */
} Parameters;

enum { PARAMETER_TYPED, PARAMETER_DTYPE, PARAMETER_END = PARAMETER_COUNT - 1 };
/* PARAMETER_END, from 1, picks an end and who gets it: all constants, or one of the first few. */
enum { END_COUNT = 6, END_TAKERS = 4 };
enum { PARAMETER_NEXT_PLAINEST = 18 }; /* as a value; it makes an attribute 1 */

struct Hints;
/* The text lasts as long as `out` is left alone. */
Witness witness_write(const Plot *plot, const struct Hints *hints, Parameters *parameters, Writer *out);

#endif
