#include "verify/search.h"

/* Effort is counted in elements, not in time, so that the verdict is the same on every machine. */
enum {
    MAX_ELEMENTS = 1 << 24,         /* in the inputs of a trial */
    MAX_RESIZED_ELEMENTS = 1 << 14, /* in those of one that only tries other sizes */
    HEAVY_ELEMENTS = 1 << 18,       /* in all its values: only the first flavours are tried */
    HEAVY_FLAVOURS = 3,
    ELEMENTS_PER_FLAVOUR = 256,
    MAX_DRAWS = 64,
    MIN_RARE_DRAWS = 8,    /* of a flavour that makes its choice once for each input */
    MAX_WORK = 1 << 23,    /* in nested graphs and functions, for all the trials that look for a footing */
    WORK_FACTOR = 4,       /* a later trial may do so many times the work of that, */
    SPARE_WORK = 1 << 14,  /* and this much more */
    MAX_SWITCHES = 4,      /* so many are tried in every combination */
    MAX_NAMED_SIZES = 8,   /* so many of the rewrite's integers are tried as sizes, */
    MAX_NAMED_SIZE = 4096, /* if they are no larger than this */
    USUAL_SIZINGS = 3,     /* the others are for inputs that fit none of these, and may not be large */
};

static const Sizing SIZINGS[] = {{2, .are_distinct = true},
                                 {.size = 3},
                                 {.size = 1},
                                 {.size = 2},
                                 {.size = 4},
                                 {.size = 8},
                                 {.size = 32},
                                 {.size = 64},
                                 {.size = 600}};
static const int32_t RANKS[] = {2, 1, 3, 4, 0, 5};

typedef struct Survey {
    size_t inputs;
    bool lacks_dtype, lacks_rank, has_floats;
    int64_t sizes[MAX_NAMED_SIZES];
    uint32_t size_count;
} Survey;

static void survey_sizes(Survey *survey, const Tensor *constant)
{
    if (!constant || !dtype_is_integer(constant->dtype) || constant->count > MAX_NAMED_SIZES)
        return;
    for (size_t i = 0; i < constant->count && survey->size_count < MAX_NAMED_SIZES; i++) {
        int64_t size = tensor_int(constant, i);
        bool is_new = size > 1 && size <= MAX_NAMED_SIZE;
        for (uint32_t j = 0; j < survey->size_count; j++)
            is_new &= survey->sizes[j] != size;
        if (is_new)
            survey->sizes[survey->size_count++] = size;
    }
}

static bool survey_nested(Graph *graph, RegionId region, void *survey)
{
    graph_each_node (node, graph, region) {
        survey_sizes(survey, graph_constant(graph, node));
        graph_each_nested(graph, node, survey_nested, survey);
    }
    return true;
}

static void survey_numbers(Palette *palette, Graph *graph, const Part *part, Survey *survey)
{
    if (part->kind == PART_CONSTANT) {
        Tensor *constant = graph_constant(graph, part->value);
        samples_add_landmark(palette, (Val){VAL_TENSOR, .tensor = constant});
        survey->has_floats |= dtype_is_float(constant->dtype);
        survey_sizes(survey, constant);
    } else if (part->kind == PART_NODE) {
        graph_each_nested(graph, part->value, survey_nested, survey);
        const NodeExtra *extra = graph_extra(graph, part->value);
        for (uint32_t i = 0; i < extra->attr_count; i++)
            samples_add_landmark(palette, extra->attrs[i].value);
    }
}

static Survey survey_of(Search *search, Slice *slice)
{
    Survey survey = {0};
    vec_each (part, &slice->parts) {
        survey_numbers(&search->palette, slice->graph, part, &survey);
        if (part->kind != PART_INPUT)
            continue;
        const Type *type = graph_type(slice->graph, part->value);
        survey.inputs++;
        if (type && type->kind == TYPE_OPTIONAL)
            type = type->element;
        if (type && type->kind == TYPE_SEQUENCE)
            type = type->element;
        survey.lacks_dtype |= !type_dtype(type);
        survey.lacks_rank |= type_rank(type) == RANK_UNKNOWN;
        if (type && (type->kind != TYPE_TENSOR || (type->dtype && !samples_can_fill(type->dtype))))
            search->obstacle = "an input is not a tensor of numbers";
    }
    return survey;
}

static bool has_empty_input(const Trial *trial)
{
    for (size_t i = 1; i < trial->slice->parts.count; i++)
        if (trial->slice->parts.items[i].kind == PART_INPUT && !datum_elements(&trial->values[i]))
            return true;
    return false;
}

static TrialEnd attempt(Search *search, Setup setup)
{
    assert(!search->difference.kind);
    setup.seed = samples_random(&search->seed);
    TrialEnd end = trial_run(&search->trial, setup);
    Slice *slice = search->trial.slice;
    if (end == TRIAL_UNDEFINED && !search->gap)
        search->gap = arena_printf(&slice->arena, "`%s` has no meaning that regraft can compute",
                                   graph_op_of(slice->graph, search->trial.stuck)->name.data);
    if (end == TRIAL_INVALID && search->guesses_types && !search->trial.has_no_behaviour)
        return TRIAL_BROKEN;
    if (end == TRIAL_INVALID && search->precedes_raise && has_empty_input(&search->trial)) {
        search->gap = "it fails on an empty tensor before the opset is raised";
        return TRIAL_UNFIT;
    }
    if (end == TRIAL_INVALID)
        search->difference = (Difference){.kind = DIFFERENCE_BROKEN};
    if (end != TRIAL_DONE)
        return end;
    search->compared++;
    search->difference = difference_find(&search->trial, search->leniency);
    if (slice->is_ieee && !search->difference.kind && !search->changes_digits)
        search->changes_digits = difference_in_digits(&search->trial);
    vec_each (branch, &search->trial.coverage)
        coverage_add(slice->graph->heap, &search->coverage, *branch);
    return end;
}

/* Once the new side is known to be computable, failing on harmless inputs is its fault, not the evaluator's. */
static TrialEnd attempt_again(Search *search, Setup setup)
{
    TrialEnd end = attempt(search, setup);
    if (end == TRIAL_BROKEN && setup.flavour <= FLAVOUR_ROUND)
        search->difference = (Difference){.kind = DIFFERENCE_BROKEN};
    return end;
}

static void note_obstacle(Search *search, TrialEnd end)
{
    Slice *slice = search->trial.slice;
    if (search->obstacle && end != TRIAL_BROKEN && end != TRIAL_TOO_LONG)
        return;
    if (end == TRIAL_TOO_LONG)
        search->obstacle = "it takes too long to compute";
    else if (search->trial.stuck)
        search->obstacle =
            arena_printf(&slice->arena, "%s`%s` could not be computed", end == TRIAL_BROKEN ? "the new " : "",
                         graph_op_of(slice->graph, search->trial.stuck)->name.data);
    else if (end == TRIAL_TOO_LARGE)
        search->obstacle = "the inputs are too large";
    else
        search->obstacle = "no valid inputs were found";
}

/* Finds a rank, sizes and a plain flavour with which both sides can be computed, or the new one is invalid. */
static bool find_footing(Search *search, Setup *setup, const Survey *survey)
{
    size_t ranks = survey->lacks_rank && search->trial.slice->graph->dialect ? COUNT_OF(RANKS) : 0;
    for (size_t sizing = 0; sizing < COUNT_OF(SIZINGS); sizing++) {
        for (size_t turn = 0; turn < MAX(ranks, 1) * PLAIN_FLAVOURS; turn++) {
            setup->sizing = SIZINGS[sizing];
            setup->rank = ranks ? RANKS[turn / PLAIN_FLAVOURS] : 0;
            setup->flavour = (Flavour)(turn % PLAIN_FLAVOURS);
            if (search->trial.switches)
                setup->switches_off = samples_random(&search->seed);
            setup->max_elements = sizing < USUAL_SIZINGS ? MAX_ELEMENTS : HEAVY_ELEMENTS;
            TrialEnd end = attempt(search, *setup);
            if (end == TRIAL_DONE || end == TRIAL_INVALID)
                return true;
            note_obstacle(search, end);
            if (end == TRIAL_TOO_LONG || end == TRIAL_UNDEFINED)
                return false;
            setup->max_work -= search->trial.work;
        }
        if (!search->trial.sizes.count)
            break;
    }
    return false;
}

typedef struct Weight {
    size_t elements, min_input;
    bool reduces;
} Weight;

static Weight weigh(const Trial *trial)
{
    const Slice *slice = trial->slice;
    Weight weight = {trial->work, .min_input = SIZE_MAX};
    for (size_t i = 1; i < slice->parts.count; i++) {
        const Part *part = &slice->parts.items[i];
        size_t count = datum_elements(&trial->values[i]);
        weight.elements += count;
        if (part->kind == PART_INPUT)
            weight.min_input = MIN(weight.min_input, count);
        if (part->kind == PART_NODE && graph_operand(slice->graph, part->value, 0))
            weight.reduces |= count < datum_elements(&trial->values[part->operands[0]]);
    }
    return weight;
}

/* How many trials of a flavour a thorough search makes, as far as it can afford them. */
static size_t draws_of(const Search *search, Flavour flavour, Weight weight)
{
    size_t draws = ELEMENTS_PER_FLAVOUR / MAX(weight.min_input, 1);
    if (flavour != FLAVOUR_COMBINED)
        draws = MIN(draws, MAX_DRAWS);
    if (flavour == FLAVOUR_AT_CONSTANT)
        draws = MAX(draws, 2 * (size_t)search->palette.landmark_count);
    if (flavour == FLAVOUR_SCALED)
        draws = MAX(draws, MIN_RARE_DRAWS);
    size_t affordable = HEAVY_ELEMENTS / (flavour == FLAVOUR_AT_CONSTANT ? 4 : 16) / MAX(weight.elements, 1);
    return MIN(draws, affordable);
}

static void try_flavours(Search *search, Setup setup, Weight weight)
{
    static const Flavour ORDER[] = {FLAVOUR_ROUND,  FLAVOUR_NOT_FINITE, FLAVOUR_COMBINED, FLAVOUR_AT_CONSTANT,
                                    FLAVOUR_HUGE,   FLAVOUR_LARGE,      FLAVOUR_FLAT,     FLAVOUR_TINY,
                                    FLAVOUR_SCALED, FLAVOUR_ORDINARY,   FLAVOUR_POSITIVE, FLAVOUR_INDICES};
    size_t flavours = weight.elements > HEAVY_ELEMENTS ? HEAVY_FLAVOURS : COUNT_OF(ORDER);
    for (size_t i = 0; i < flavours; i++) {
        setup.flavour = ORDER[i];
        size_t draws = search->is_thorough ? draws_of(search, setup.flavour, weight) : 0;
        if ((int)setup.flavour >= PLAIN_FLAVOURS) /* the footing was a plain one */
            draws = MAX(draws, 1);
        bool needs_landmarks = setup.flavour == FLAVOUR_COMBINED || setup.flavour == FLAVOUR_AT_CONSTANT;
        if (setup.flavour >= search->flavours || (needs_landmarks && !search->palette.landmark_count))
            continue;
        uint32_t first_turn = (uint32_t)samples_random(&search->seed) % (2 * MAX_LANDMARKS);
        for (uint32_t turn = 0; turn < draws && !search->difference.kind; turn++) {
            setup.turn = first_turn + turn;
            if (search->trial.switches)
                setup.switches_off = samples_random(&search->seed);
            attempt_again(search, setup);
        }
    }
}

/* For inputs whose rank is unknown. */
static void try_ranks(Search *search, Setup setup)
{
    setup.max_elements = MAX_RESIZED_ELEMENTS;
    for (size_t i = 0; i < COUNT_OF(RANKS) && !search->difference.kind; i++) {
        setup.rank = RANKS[i];
        attempt(search, setup);
    }
}

/* A size of 1 broadcasts, so each of the first symbols has it in turn, and in every company. Each is also 0, at
 * which the evaluator refuses much that runtimes differ on: so there only an invalid node counts as a failure. */
static void try_sizes(Search *search, Setup setup, size_t symbols, bool is_heavy)
{
    setup.max_elements = MAX_RESIZED_ELEMENTS;
    for (size_t i = 0; i < COUNT_OF(SIZINGS) && symbols && !search->difference.kind; i++) {
        setup.sizing = SIZINGS[i];
        if ((search->is_thorough && !is_heavy) || setup.sizing.size == 1)
            attempt_again(search, setup);
    }
    if (is_heavy)
        return;
    unsigned all_ones = (1U << MIN(symbols, SIZING_PERIOD)) - 1;
    for (unsigned ones = 1; ones < all_ones && !search->difference.kind; ones++) {
        setup.sizing = (Sizing){3, .ones = ones};
        attempt_again(search, setup);
    }
    for (size_t i = 0; i < MIN(symbols, SIZING_PERIOD) && !search->difference.kind; i++) {
        setup.sizing = (Sizing){3, .ones = 1U << i, .is_empty = true};
        attempt(search, setup);
    }
}

/* A condition may compare a size with a constant. So the symbols that are not 1 have that size, and the next. False
 * once there is no point in going on. */
static bool try_named_sizes(Search *search, Setup *setup, const Survey *survey)
{
    setup->max_elements = MAX_RESIZED_ELEMENTS;
    for (uint32_t i = 0; i < 2 * survey->size_count && !search->difference.kind; i++) {
        setup->sizing.size = survey->sizes[i / 2] + i % 2;
        if (attempt(search, *setup) == TRIAL_TOO_LONG)
            return false;
        setup->max_work -= MIN(search->trial.work, setup->max_work);
    }
    return !search->difference.kind && coverage_first_skipped(&search->coverage);
}

/* While a nested graph has not run: the named sizes for all symbols and for each alone, with all the switches. */
static void try_entering(Search *search, Setup setup, size_t symbols, uint32_t switches, const Survey *survey)
{
    size_t alone = symbols > 1 ? MIN(symbols, SIZING_PERIOD) : 0;
    setup.max_work = MAX_WORK;
    for (setup.switches_off = 0; setup.switches_off < UINT64_C(1) << MIN(switches, MAX_SWITCHES);
         setup.switches_off++) {
        for (size_t turn = 0; turn <= alone; turn++) {
            setup.sizing = (Sizing){0};
            if (turn > 0)
                setup.sizing.ones = ~(1U << (turn - 1));
            if (!try_named_sizes(search, &setup, survey))
                return;
        }
    }
}

/* Each branch is taken, however few samples are drawn. Another branch may be far more work than the footing's. */
static void try_switches(Search *search, Setup setup, uint32_t switches)
{
    const Trial *trial = &search->trial;
    uint64_t footing = setup.switches_off, combinations = UINT64_C(1) << MIN(switches, MAX_SWITCHES);
    setup.max_work = MAX_WORK;
    for (uint64_t flipped = 1; flipped < combinations && !search->difference.kind && !search->gap; flipped++) {
        setup.switches_off = footing ^ flipped;
        TrialEnd end = attempt_again(search, setup);
        if (end == TRIAL_TOO_LONG)
            search->gap = "it takes too long to compute";
        else if (end == TRIAL_UNFIT && graph_has(trial->slice->graph, trial->stuck, NODE_REGIONS))
            search->gap = "a branch could not be computed";
        else
            setup.max_work -= MIN(trial->work, setup.max_work);
    }
}

static void try_points(Search *search, DType dtype)
{
    Points points = points_of(search->trial.slice, &search->palette, dtype, search->is_thorough, search->seed);
    Setup setup = {dtype, .sizing = SIZINGS[0], .max_elements = MAX_RESIZED_ELEMENTS, .max_work = MAX_WORK,
                   .points = points.of_parts};
    while (!search->difference.kind && points_next(&points))
        if (attempt(search, setup) != TRIAL_DONE && search->trial.is_too_slow)
            return;
}

static bool try_dtype(Search *search, DType dtype, const Survey *survey)
{
    const Slice *slice = search->trial.slice;
    Setup setup = {.dtype = dtype, .max_work = MAX_WORK};
    if (!find_footing(search, &setup, survey)) {
        try_points(search, dtype);
        return false;
    }
    if (!survey->inputs || search->difference.kind)
        return true;
    Weight weight = weigh(&search->trial);
    size_t symbols = search->trial.sizes.count;
    /* An operator that sums may do so in a wider type than the nodes that it replaces. */
    search->palette.spares_products |= weight.reduces;
    search->palette.spares_squares = !slice->has_demands || slice_loosest(slice) >= ROUNDING_FUNCTION;
    setup.max_work = WORK_FACTOR * search->trial.work + SPARE_WORK;
    uint32_t switches = search->trial.switches;
    try_switches(search, setup, switches);
    try_flavours(search, setup, weight);
    try_points(search, dtype);
    try_sizes(search, setup, symbols, weight.elements > HEAVY_ELEMENTS);
    bool is_affordable = search->is_thorough && weight.elements <= HEAVY_ELEMENTS;
    if (symbols && coverage_first_skipped(&search->coverage)) {
        try_entering(search, setup, symbols, switches, survey);
    } else if (symbols && is_affordable) {
        Setup named = setup;
        named.sizing = (Sizing){0};
        try_named_sizes(search, &named, survey);
    }
    if (survey->lacks_rank && slice->graph->dialect)
        try_ranks(search, setup);
    return true;
}

static DType first_dtype(const Slice *slice, const Survey *survey, IntRange word)
{
    if (slice->graph->dialect)
        return DTYPE_F32;
    if (survey->has_floats)
        return DTYPE_F64;
    return word.min == 0 && word.max > INT64_MAX ? DTYPE_U64 : DTYPE_I64;
}

void search_run(Search *search, const Program *program, Slice *slice)
{
    assert(!slice->obstacle);
    search->palette.word = words_of(program, slice);
    search->trial = (Trial){slice, .palette = &search->palette};
    Survey survey = survey_of(search, slice);
    if (search->obstacle)
        return;
    search->guesses_types = survey.lacks_dtype || survey.lacks_rank;
    Graph *graph = slice->graph;
    /* A dialect's rule must hold for every dtype that its operators take. A rule file's own operators have one. */
    DType dtypes[] = {first_dtype(slice, &survey, search->palette.word), DTYPE_BOOL, DTYPE_I64};
    for (size_t i = 0; i < COUNT_OF(dtypes) && !search->difference.kind; i++) {
        bool fits = try_dtype(search, dtypes[i], &survey);
        if (!survey.lacks_dtype || (fits && !graph->dialect))
            break;
    }
    RegionId skipped = coverage_first_skipped(&search->coverage);
    vec_free(graph->heap, &search->coverage);
    if (skipped && !search->gap)
        search->gap = arena_printf(&slice->arena, "no sample input entered a nested graph of `%s`",
                                   graph_op_of(graph, graph_region(graph, skipped)->owner)->name.data);
}
