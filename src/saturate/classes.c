/* What is known of each class: its constant, its type, the facts of analyses, and how sensitive its readers are. */
#include <math.h>

#include "analysis/magnitudes.h"
#include "saturate/state.h"

/* Two ways to compute one constant may round differently. */
#define CONSTANT_TOLERANCE 1e-3

/* It lasts until the next call. */
static ClassData *edit(Saturation *saturation, EId id)
{
    EState *state = &saturation->egraph->states[egraph_find(saturation->egraph, id)];
    if (!state->data) {
        state->data = (uint32_t)saturation->data.count;
        vec_push(saturation->heap, &saturation->data, (ClassData){.tolerated = ACCURACY_EXACT});
    }
    return &saturation->data.items[state->data];
}

/* Rules are tried again on the class and on its readers. */
static void note_news(Saturation *saturation, EId id)
{
    edit(saturation, id)->tick = ++saturation->ticks;
    egraph_touch(saturation->egraph, id);
    saturation->has_learnt = true;
}

/* Constants and types */

static bool are_close(Val a, Val b, double scale)
{
    if (a.kind != VAL_FLOAT && b.kind != VAL_FLOAT)
        return val_same(a, b);
    if (!val_is_number(a) || !val_is_number(b))
        return false;
    return val_same(a, b) || fabs(val_real(a) - val_real(b)) <= CONSTANT_TOLERANCE * scale;
}

static bool contradict(const Tensor *a, const Tensor *b)
{
    if (a->count != b->count)
        return true;
    double scale = 0;
    for (size_t i = 0; dtype_is_float(a->dtype) && i < a->count; i++)
        if (isfinite(tensor_float(a, i)))
            scale = fmax(scale, fabs(tensor_float(a, i)));
    if (a->dtype == DTYPE_F16 || a->dtype == DTYPE_BF16)
        scale *= 16;
    for (size_t i = 0; i < a->count; i++)
        if (!are_close(val_of_element(a, i), val_of_element(b, i), scale))
            return true;
    return false;
}

static bool is_approximate(const Saturation *saturation)
{
    const Pass *pass = saturation->request->pass;
    bool found = pass->tolerance > 0;
    vec_each (member, &pass->members) {
        found |= member->rule->tolerance > 0;
        for (const Via *via = member->via; via; via = via->next)
            found |= via->pass->tolerance > 0;
    }
    return found;
}

/* Whether constants that contradict each other are no sign of a wrong rule: regrouped terms may cancel. */
static bool is_excused(const Saturation *saturation, const Tensor *tensor, bool has_regrouped)
{
    return (has_regrouped && dtype_is_float(tensor->dtype)) || is_approximate(saturation);
}

static bool was_loaded(const Saturation *saturation, EId node)
{
    return node && node < saturation->names.count;
}

/* The earlier one stands for both, which the readers of a constant of the graph have not agreed to. No rule merges two
 * of those, but congruence can. */
static void note_two_constants(Saturation *saturation, EId earlier, EId later)
{
    const Tensor *a = head_of(saturation, earlier)->tensor, *b = head_of(saturation, later)->tensor;
    if (contradict(a, b) && !is_excused(saturation, a, saturation->has_regrouped)) {
        saturation->clash[0] = earlier;
        saturation->clash[1] = later;
    } else if (was_loaded(saturation, later) && saturation->numerics && !saturation->is_exact_only) {
        saturation->has_betrayed_floats = true;
    }
}

static bool add_constant(Saturation *saturation, ClassData *data, EId node)
{
    EId known = data->constant;
    if (!node || known == node)
        return false;
    if (known && !saturation->clash[0])
        note_two_constants(saturation, MIN(known, node), MAX(known, node));
    if (!known || node < known)
        data->constant = node;
    return !known;
}

static bool add_type(Saturation *saturation, ClassData *data, const Type *type)
{
    Graph *graph = saturation->graph;
    const Type *known = data->type;
    if (type && type != known)
        data->type = type_merge(&graph->arena, graph->dims, known, type);
    return data->type != known;
}

void classes_note_type(Saturation *saturation, EId id, const Type *type)
{
    if (type && add_type(saturation, edit(saturation, id), type))
        note_news(saturation, id);
}

void classes_note_constant(Saturation *saturation, EId node)
{
    if (!add_constant(saturation, edit(saturation, node), node))
        return;
    note_news(saturation, node);
    NodeId mirror = mirror_of_constant(saturation, saturation->egraph->nodes[node].head);
    classes_note_type(saturation, node, graph_type(saturation->graph, mirror));
}

/* Facts */

static bool wants_view(const Saturation *saturation, const ClassData *data, const Val *view)
{
    for (uint32_t i = 0; i < data->view_count; i++) {
        uint32_t same = 0;
        while (same < saturation->analyses && matcher_same_facts(data->views[i][same], view[same]))
            same++;
        if (same == saturation->analyses)
            return false;
    }
    return data->view_count < MAX_VIEWS;
}

static bool add_view(Saturation *saturation, ClassData *data, const Val *view)
{
    if (!wants_view(saturation, data, view))
        return false;
    if (!data->views)
        data->views = (const Val **)arena_alloc(&saturation->arena, MAX_VIEWS, sizeof *data->views);
    data->views[data->view_count++] = view;
    return true;
}

static void note_facts(Saturation *saturation, EId id, NodeId value)
{
    ArenaMark mark = arena_mark(&saturation->arena);
    Val *view = arena_new(&saturation->arena, Val, saturation->analyses);
    for (uint32_t i = 0; i < saturation->analyses; i++)
        view[i] = matcher_fact(saturation->matcher, saturation->request->compiled->program->analyses.items[i], value);
    if (add_view(saturation, edit(saturation, id), view))
        note_news(saturation, id);
    else
        arena_rewind(&saturation->arena, mark);
}

/* Floats */

static bool add_demand(Saturation *saturation, ClassData *data, Sensitivity more)
{
    bool has_risen = sensitivity_raise(&data->asked, more);
    if (has_risen)
        data->tick = ++saturation->ticks;
    if (data->asked.accuracy > data->tolerated || (data->asked.sign_reader && data->needs_unsigned_zeros))
        saturation->has_betrayed_floats = true;
    return has_risen;
}

static void note_floats(Saturation *saturation, EId id, NodeId value)
{
    ClassData *data = edit(saturation, id);
    if (!data->floats)
        data->floats =
            arena_copy(&saturation->arena, &numerics_facts(saturation->numerics)[value], 1, sizeof(FloatFacts));
}

static bool regroups(const Rule *rule)
{
    return rule->floats == FLOATS_REGROUPS || rule->floats == FLOATS_APPROXIMATES;
}

/* What the rule does to the root of the match. */
static FloatChange change_of(const Saturation *saturation, const Rule *rule)
{
    FloatChange change = matcher_float_change(saturation->matcher, rule);
    NodeId root = saturation->sides.parts.items[saturation->sides.root].node;
    if (change == FLOATS_EVALUATES)
        return numerics_facts(saturation->numerics)[root].is_exact ? FLOATS_EXACT : change;
    return may_hold_floats(saturation->graph, root) ? change : FLOATS_EXACT;
}

void classes_note_rounding(Saturation *saturation, const Rule *rule)
{
    static const Accuracy KEPT[] = {[FLOATS_FLIPS_ZEROS] = ACCURACY_EXACT,
                                    [FLOATS_REGROUPS] = ACCURACY_NORMWISE,
                                    [FLOATS_APPROXIMATES] = ACCURACY_ABSOLUTE,
                                    [FLOATS_EVALUATES] = ACCURACY_RELATIVE};
    FloatChange change = change_of(saturation, rule);
    saturation->has_regrouped |= regroups(rule);
    if (change == FLOATS_EXACT)
        return;
    ClassData *data = edit(saturation, saturation->sides.parts.items[saturation->sides.root].id);
    data->tolerated = MIN(data->tolerated, MAX(KEPT[change], data->asked.accuracy));
    data->needs_unsigned_zeros |= !data->asked.sign_reader && change != FLOATS_EVALUATES;
}

static void pass_demands_down(Saturation *saturation, EId node, NodeId mirror)
{
    Graph *graph = saturation->graph;
    const FloatFacts *facts = numerics_facts(saturation->numerics);
    for (uint32_t i = 0; i < graph_arity(graph, mirror); i++) {
        NodeId operand = graph_operand(graph, mirror, i);
        if (!operand || graph_constant(graph, operand) || !may_hold_floats(graph, operand))
            continue;
        Sensitivity asked = sensitivity_of_operand(graph, mirror, i, data_of(saturation, node)->asked, facts);
        add_demand(saturation, edit(saturation, egraph_args(saturation->egraph, node)[i]),
                   sensitivity_within(asked, facts[operand].range));
    }
}

/* The whole */

static const Tensor *constant_of(const Saturation *saturation, const Part *part)
{
    EId constant = data_of(saturation, part->id)->constant;
    return saturation->heads.items[constant ? saturation->egraph->nodes[constant].head : part->head].tensor;
}

/* A constant is one class for all its readers, so they must not get another because the root would not mind. New ones
 * that differ by rounding do merge, or each order of a computation would have its own. */
static bool stay_apart(const Saturation *saturation, const Rule *rule, const Part *before, const Part *after)
{
    const Tensor *a = constant_of(saturation, before), *b = constant_of(saturation, after);
    if (!a || !b)
        return false;
    if (contradict(a, b))
        return is_excused(saturation, a, saturation->has_regrouped || regroups(rule));
    return was_loaded(saturation, data_of(saturation, before->id)->constant) &&
           was_loaded(saturation, data_of(saturation, after->id)->constant);
}

/* A draft may lack the type that its class has, so the engine's check has not seen that. */
const char *classes_refuse_merge(const Saturation *saturation, const Rule *rule, uint32_t result)
{
    const Part *before = &saturation->sides.parts.items[saturation->sides.root];
    const Part *after = &saturation->sides.parts.items[result];
    const Type *old_type = data_of(saturation, before->id)->type, *new_type = data_of(saturation, after->id)->type;
    if (old_type && new_type && type_conflicts(saturation->graph->dims, old_type, new_type))
        return "the result is in a class of another type";
    if (saturation->is_exact_only && change_of(saturation, rule) != FLOATS_EXACT)
        return "the search has started again with exact rewrites only";
    if (stay_apart(saturation, rule, before, after))
        return "the class has another constant already";
    return NULL;
}

/* Adds all that `other` knows, and says whether a rule could tell. */
static bool absorb(Saturation *saturation, ClassData *data, const ClassData *other)
{
    bool has_learnt = add_constant(saturation, data, other->constant);
    has_learnt |= add_type(saturation, data, other->type);
    for (uint32_t i = 0; i < other->view_count; i++)
        has_learnt |= add_view(saturation, data, other->views[i]);
    if (!data->floats || (other->floats && other->floats->cancels))
        data->floats = other->floats;
    data->tolerated = MIN(data->tolerated, other->tolerated);
    data->needs_unsigned_zeros |= other->needs_unsigned_zeros;
    add_demand(saturation, data, other->asked);
    data->tick = MAX(data->tick, other->tick);
    return has_learnt;
}

static uint32_t merge_data(void *context, EId kept, EId gone)
{
    Saturation *saturation = context;
    edit(saturation, kept);
    ClassData *other = edit(saturation, gone), *data = edit(saturation, kept);
    bool has_learnt = absorb(saturation, data, other);
    if (absorb(saturation, other, data) || has_learnt)
        note_news(saturation, kept);
    data->tick = MAX(data->tick, other->tick);
    return saturation->egraph->states[kept].data;
}

void classes_start(Saturation *saturation)
{
    saturation->egraph->merge_data = merge_data;
    saturation->egraph->context = saturation;
    saturation->ticks = 1;
    saturation->numerics = matcher_numerics(saturation->matcher);
    vec_push(saturation->heap, &saturation->data, (ClassData){0});
}

void classes_note_loaded(Saturation *saturation, EId id, NodeId value)
{
    Graph *graph = saturation->graph;
    if (graph_constant(graph, value)) {
        classes_note_constant(saturation, id);
        return;
    }
    classes_note_type(saturation, id, graph_type(graph, value));
    if (saturation->analyses)
        note_facts(saturation, id, value);
    if (saturation->numerics) {
        note_floats(saturation, id, value);
        add_demand(saturation, edit(saturation, id),
                   numerics_sensitivity(saturation->numerics, graph_uncaptured(graph, value)));
    }
}

static bool is_stale(const Saturation *saturation, EId node)
{
    const EGraph *egraph = saturation->egraph;
    if (egraph->states[node].is_dead || head_of(saturation, node)->op < OP_FIRST)
        return false;
    uint32_t tick = MAX(data_of(saturation, node)->tick, 1);
    for (uint32_t i = 0; i < egraph->nodes[node].arity; i++)
        tick = MAX(tick, data_of(saturation, egraph_args(egraph, node)[i])->tick);
    return tick > saturation->refreshed.items[node];
}

static void refresh(Saturation *saturation, EId node)
{
    sides_node(saturation, node);
    uint32_t combinations = 0;
    do {
        NodeId mirror = mirror_open(saturation, MIRROR_TO_LEARN);
        classes_note_type(saturation, node, graph_type(saturation->graph, mirror));
        if (saturation->analyses)
            note_facts(saturation, node, mirror);
        if (saturation->numerics) {
            note_floats(saturation, node, mirror);
            pass_demands_down(saturation, node, mirror);
        }
        mirror_close(saturation);
    } while (mirror_next_views(saturation, MIRROR_TO_LEARN, &combinations));
    saturation->refreshed.items[node] = saturation->ticks;
}

/* Types and facts go up and demands go down, so the sweeps go each way in turn. */
void classes_refresh(Saturation *saturation)
{
    if (!saturation->graph->dialect && !saturation->analyses)
        return;
    uint32_t count = saturation->egraph->count;
    while (saturation->refreshed.count < count)
        vec_push(saturation->heap, &saturation->refreshed, 0);
    bool goes_up = true;
    for (uint32_t ticks = 0; ticks != saturation->ticks; goes_up = !goes_up) {
        ticks = saturation->ticks;
        for (uint32_t i = 1; i < count; i++) {
            EId node = goes_up ? i : count - i;
            if (is_stale(saturation, node))
                refresh(saturation, node);
        }
    }
}
