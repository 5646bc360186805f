/* From the rule IR to queries. A query finds the e-nodes for the operators of a pattern, and turns away what plainly
 * cannot match. All else, such as attributes and runs, is left to a try on the mirror of those e-nodes. */
#include "saturate/state.h"

enum { MAX_VARIANTS = 256, MAX_PLACES = 4096 };

#define NO_PLACE UINT32_MAX

typedef struct QueryCompiler {
    Saturation *saturation;
    Heap *heap;
    ActiveRule *active;
    Obstacle obstacle;
    /* The way taken at each alternative, in the order in which they are met. */
    Vec(bool) turns;
    size_t next_turn;
    /* Of the variant at hand */
    Vec(EStep) steps;
    Vec(PlaceInfo) places;
    uint32_t *place_of; /* for each variable */
    bool is_plain, compares_root;
} QueryCompiler;

bool query_opens_nodes(const Ir *pattern)
{
    if (pattern->kind == PATTERN_NODE || pattern->kind == PATTERN_CHAIN || pattern->kind == PATTERN_OUTPUT)
        return true;
    ir_each (part, pattern->parts)
        if (query_opens_nodes(part))
            return true;
    return false;
}

static void object(QueryCompiler *compiler, const Ir *ir, const char *text)
{
    if (!compiler->obstacle.text)
        compiler->obstacle = (Obstacle){text, ir->span};
}

static bool take_turn(QueryCompiler *compiler)
{
    if (compiler->next_turn == compiler->turns.count)
        vec_push(compiler->heap, &compiler->turns, false);
    return compiler->turns.items[compiler->next_turn++];
}

static bool go_to_next_variant(QueryCompiler *compiler)
{
    while (compiler->turns.count && vec_last(&compiler->turns))
        compiler->turns.count--;
    if (compiler->turns.count)
        vec_last(&compiler->turns) = true;
    return compiler->turns.count;
}

static uint32_t add_place(QueryCompiler *compiler, uint32_t parent)
{
    vec_push(compiler->heap, &compiler->places, (PlaceInfo){.parent = parent});
    return (uint32_t)compiler->places.count - 1;
}

static void add_step(QueryCompiler *compiler, EStep step)
{
    vec_push(compiler->heap, &compiler->steps, step);
}

static void open_any(QueryCompiler *compiler, OpId low, OpId high)
{
    compiler->places.items[0].is_opened = true;
    add_step(compiler, (EStep){ESTEP_OPEN, .low_op = low, .high_op = high});
}

static void compile_pattern(QueryCompiler *compiler, const Ir *pattern, uint32_t place);

static void test_constant(QueryCompiler *compiler, Val literal, uint32_t place)
{
    if (place == NO_PLACE)
        return;
    if (!compiler->steps.count) {
        open_any(compiler, OP_CONST, OP_CONST);
        compiler->is_plain = false;
    }
    add_step(compiler, (EStep){ESTEP_TEST, place, .other = (uint32_t)compiler->active->literals.count});
    vec_push(compiler->heap, &compiler->active->literals, literal);
}

static void compile_variable(QueryCompiler *compiler, const Ir *pattern, uint32_t place)
{
    uint32_t *first = &compiler->place_of[pattern->variable->number];
    if (pattern->kind == PATTERN_BIND) {
        *first = place;
    } else if (*first != NO_PLACE && place != NO_PLACE && *first != place) {
        add_step(compiler, (EStep){ESTEP_SAME, place, .other = *first});
        compiler->compares_root |= !*first;
    }
}

/* Operands have places of their own up to the first run. Past that, or in any order, only patterns with operators are
 * looked for, among all operands. */
static void compile_node(QueryCompiler *compiler, const Ir *pattern, uint32_t place)
{
    if (place == NO_PLACE || compiler->places.items[place].is_opened) {
        object(
            compiler, pattern,
            "this pattern is not for one input of a node that the rule has matched, so its class has no one operator");
        return;
    }
    IrList inputs = ir_inputs(pattern);
    uint32_t required = 0, leading = 0;
    bool has_structure = false;
    ir_each (input, inputs) {
        required += ir_takes_one(input) && !ir_is_none(input);
        has_structure |= input->kind != PATTERN_BIND && input->kind != PATTERN_ANY;
    }
    while (leading < inputs.count && inputs.items[leading].kind != PATTERN_RUN)
        leading++;
    bool swaps = pattern->commutes && inputs.count == 2 && required == 2;
    if (pattern->commutes && !swaps)
        leading = 0;
    compiler->is_plain &=
        pattern->op && required == inputs.count && leading == inputs.count && !pattern->attribute_count;
    EStep open = {ESTEP_OPEN, place, (uint32_t)compiler->places.count, OP_FIRST, OP_LIMIT, required, .count = leading};
    if (pattern->op)
        open.low_op = open.high_op = pattern->op;
    if (pattern->op && compiler->saturation && required == leading && leading == inputs.count)
        open.head = heads_of_operator(compiler->saturation, pattern->op, leading);
    /* A try finds both orders of two variables by itself. */
    open.swaps = swaps && (has_structure || compiler->active->has_plain_sides ||
                           compiler->active->rule->def.ir->reads & READS_DEEP);
    compiler->places.items[place].is_opened = true;
    add_step(compiler, open);
    uint32_t height = 0;
    for (uint32_t above = place; above; above = compiler->places.items[above].parent)
        height++;
    compiler->active->height = MAX(compiler->active->height, height);
    for (uint32_t i = 0; i < leading; i++)
        add_place(compiler, place);
    for (uint32_t i = 0; i < inputs.count; i++) {
        const Ir *input = &inputs.items[i];
        uint32_t own = i < leading ? open.other + i : NO_PLACE;
        if (own == NO_PLACE && input->kind != PATTERN_RUN && query_opens_nodes(input)) {
            own = add_place(compiler, place);
            add_step(compiler, (EStep){ESTEP_PICK, own, .other = place});
        }
        compile_pattern(compiler, input, own);
    }
}

static void compile_guard(QueryCompiler *compiler, const Ir *clause)
{
    if (clause->kind == IR_AND) {
        compile_guard(compiler, ir_part(clause, 0));
        compile_guard(compiler, ir_part(clause, 1));
    } else if (clause->kind == IR_IS) {
        const Ir *scrutinee = ir_part(clause, 0);
        uint32_t place = scrutinee->kind == IR_SELF ? 0 : NO_PLACE;
        if (scrutinee->kind == IR_VARIABLE)
            place = compiler->place_of[scrutinee->variable->number];
        compile_pattern(compiler, ir_part(clause, 1), place);
    }
}

static void compile_named(QueryCompiler *compiler, const Ir *named, uint32_t place)
{
    compile_pattern(compiler, ir_part(named, 0), place);
    ir_each (clause, ir_clauses(named))
        compile_guard(compiler, clause);
    ir_each (argument, ir_arguments(named))
        compile_pattern(compiler, ir_part(argument, 0), compiler->place_of[argument->variable->number]);
}

static void compile_pattern(QueryCompiler *compiler, const Ir *pattern, uint32_t place)
{
    switch (pattern->kind) {
    case PATTERN_ANY: return;
    case PATTERN_BIND:
    case PATTERN_SAME: compile_variable(compiler, pattern, place); return;
    case PATTERN_NODE: compile_node(compiler, pattern, place); return;
    case PATTERN_BOTH:
        compile_pattern(compiler, ir_part(pattern, 1), place);
        compile_pattern(compiler, ir_part(pattern, 0), place);
        return;
    case PATTERN_CONST:
        test_constant(compiler, NONE, place);
        compile_pattern(compiler, ir_part(pattern, 0), place);
        return;
    case PATTERN_LITERAL:
        compiler->is_plain &= pattern->value.kind == VAL_INT;
        if (!ir_is_none(pattern))
            test_constant(compiler, pattern->value, place);
        return;
    case PATTERN_NEAR:
    case PATTERN_TENSOR: test_constant(compiler, NONE, place); break;
    case PATTERN_NAMED: compile_named(compiler, pattern, place); break;
    case PATTERN_EITHER:
        if (query_opens_nodes(pattern))
            compile_pattern(compiler, ir_part(pattern, take_turn(compiler)), place);
        break;
    case PATTERN_OPTIONAL:
        if (query_opens_nodes(pattern) && take_turn(compiler))
            compile_pattern(compiler, ir_part(pattern, 0), place);
        break;
    default:
        if (query_opens_nodes(pattern))
            object(compiler, pattern, "a run or a list of patterns with operators is not matched on classes");
    }
    compiler->is_plain = false;
}

/* Where a variable stands twice, both places must have one mirror. */
static void note_aliases(QueryCompiler *compiler)
{
    PlaceInfo *places = compiler->places.items;
    for (int pass = 0; pass < 2; pass++) {
        vec_each (step, &compiler->steps) {
            if (step->kind != ESTEP_SAME)
                continue;
            PlaceInfo *first = &places[step->other], *again = &places[step->place];
            if (again->is_opened && !first->is_opened)
                first->same_as = step->place + 1;
            else if (!again->is_opened)
                again->same_as = first->is_opened ? step->other + 1 : first->same_as;
            compiler->is_plain &= !first->is_opened && !again->is_opened;
        }
    }
}

static void finish_variant(QueryCompiler *compiler)
{
    note_aliases(compiler);
    size_t last = compiler->steps.count;
    while (compiler->steps.items[--last].kind != ESTEP_OPEN) {
    }
    compiler->steps.items[last].is_last = true;
    add_step(compiler, (EStep){.kind = ESTEP_DONE});
    EQuery query = {compiler->steps.items, (uint32_t)compiler->places.count, compiler->compares_root};
    vec_push(compiler->heap, &compiler->active->variants, (Variant){query, compiler->places.items});
}

static void compile_variant(QueryCompiler *compiler, const RuleIR *rule)
{
    compiler->steps.items = NULL;
    compiler->places.items = NULL;
    compiler->steps.count = compiler->steps.capacity = compiler->places.count = compiler->places.capacity = 0;
    compiler->next_turn = 0;
    compiler->compares_root = false;
    memset(compiler->place_of, 0xFF, rule->variable_count * sizeof *compiler->place_of);
    compile_pattern(compiler, rule->pattern, add_place(compiler, NO_PLACE));
    ir_each (clause, rule->clauses)
        compile_guard(compiler, clause);
    if (!compiler->steps.count) {
        open_any(compiler, OP_INPUT, OP_LIMIT);
        compiler->is_plain = false;
    }
    finish_variant(compiler);
}

/* Plain results */

static uint32_t add_build(QueryCompiler *compiler, Build build)
{
    vec_push(compiler->heap, &compiler->active->builds, build);
    return (uint32_t)(compiler->places.count + compiler->active->builds.count - 1);
}

static uint32_t compile_integer(QueryCompiler *compiler, int64_t number)
{
    Graph *graph = compiler->saturation->graph;
    NodeId constant = graph_draft_constant(graph, tensor_of_integer(graph->heap, number));
    uint32_t head = heads_of_node(compiler->saturation, constant);
    graph_release(graph, constant);
    return add_build(compiler, (Build){head, .is_constant = true});
}

/* Its register, or NO_PLACE if it is not plain. */
static uint32_t compile_result(QueryCompiler *compiler, const Ir *ir)
{
    if (ir->kind == IR_VARIABLE)
        return compiler->place_of[ir->variable->number];
    if (ir->kind == IR_LITERAL && ir->value.kind == VAL_INT)
        return compile_integer(compiler, ir->value.integer);
    if (ir->kind != IR_BUILD || !ir->op || ir->attribute_count)
        return NO_PLACE;
    const Op *op = &compiler->saturation->graph->ops.ops.items[ir->op];
    if (op->flags & OP_DECLARED && (ir->input_count < op->min_inputs || ir->input_count > op->max_inputs))
        return NO_PLACE;
    uint32_t *operands = heap_new(compiler->heap, uint32_t, ir->input_count);
    for (uint32_t i = 0; i < ir->input_count; i++)
        if ((operands[i] = compile_result(compiler, ir_part(ir, i))) == NO_PLACE)
            return NO_PLACE;
    return add_build(compiler, (Build){heads_of_operator(compiler->saturation, ir->op, ir->input_count),
                                       ir->input_count, operands, false});
}

/* The caller says in `is_plain` and `has_plain_sides` whether those can hold in this graph. */
Obstacle query_compile(Saturation *saturation, Heap *heap, ActiveRule *active)
{
    const RuleIR *rule = active->rule->def.ir;
    QueryCompiler compiler = {saturation, heap, active, .is_plain = active->has_plain_sides};
    if (!rule) {
        add_place(&compiler, NO_PLACE);
        open_any(&compiler, OP_FIRST, OP_LIMIT);
        finish_variant(&compiler);
        active->is_plain = active->has_plain_sides = false;
        return compiler.obstacle;
    }
    compiler.place_of = heap_new(heap, uint32_t, rule->variable_count);
    do {
        compile_variant(&compiler, rule);
        if (active->variants.count > MAX_VARIANTS || compiler.places.count > MAX_PLACES)
            object(&compiler, rule->pattern, "this pattern is too large once its alternatives are written out");
    } while (!compiler.obstacle.text && go_to_next_variant(&compiler));
    active->has_plain_sides = compiler.is_plain && rule->results.count == 1;
    if (active->has_plain_sides)
        active->result = compile_result(&compiler, rule->results.items);
    active->has_plain_sides &= active->result != NO_PLACE;
    active->is_plain &= active->has_plain_sides && !rule->clauses.count;
    return compiler.obstacle;
}
