/* Writes a term as graph text, and fills each hole as its parameters say. */
#include "check/conflicts/hints.h"
#include "check/conflicts/typing.h"
#include "check/conflicts/witness.h"
#include "formats/text/spell.h"
#include "lang/builtin/builtin.h"
#include "syntax/parse.h"

enum { MAX_RANK = 6, MAX_DIM = 1 << 20, MAX_ELEMENTS = 4096, MAX_HOLES = 64, MAX_TEXT = 4096, PARAMETERS_PER_HOLE = 3 };
enum {
    PARAMETER_RANK = PARAMETER_DTYPE + 1,
    PARAMETER_READER,
    PARAMETER_SWITCH,
    PARAMETER_DIM = PARAMETER_SWITCH + MAX_SWITCHES,
    PARAMETER_HOLE = PARAMETER_DIM + MAX_RANK
};

typedef struct Scribe {
    const Program *program;
    const Hints *hints;
    Parameters *parameters;
    Writer *out;
    Term *holes[MAX_HOLES]; /* in the order of writing */
    uint32_t hole_count;
    bool is_typed;
    Typing typing;
} Scribe;

static uint32_t parameter(const Scribe *scribe, uint32_t index)
{
    scribe->parameters->used |= UINT64_C(1) << index;
    return scribe->parameters->values[index];
}

static uint32_t hole_parameter(const Scribe *scribe, uint32_t hole, uint32_t which)
{
    return parameter(scribe, PARAMETER_HOLE + (hole * PARAMETERS_PER_HOLE + which) % (PARAMETER_END - PARAMETER_HOLE));
}

static uint32_t number_of(Scribe *scribe, Term *hole)
{
    for (uint32_t i = 0; i < scribe->hole_count; i++)
        if (scribe->holes[i] == hole)
            return i;
    scribe->hole_count += scribe->hole_count < MAX_HOLES;
    scribe->holes[scribe->hole_count - 1] = hole;
    return scribe->hole_count - 1;
}

/* Two times in three a hint of one of the kinds, if there is one. */
static bool pick_hint(const Scribe *scribe, uint32_t dice, unsigned kinds, Val *hint)
{
    uint32_t count = 0;
    vec_each (value, &scribe->hints->values)
        count += kinds >> value->kind & 1;
    if (!count || dice % 3 == 0)
        return false;
    uint32_t skipped = dice / 3 % count;
    vec_each (value, &scribe->hints->values) {
        if (kinds >> value->kind & 1 && skipped-- == 0) {
            *hint = *value;
            return true;
        }
    }
    return false;
}

static int64_t pick_size(const Scribe *scribe, uint32_t dice, int64_t min, int64_t max)
{
    Val hint;
    if (pick_hint(scribe, dice, 1U << VAL_INT, &hint) && hint.integer >= min && hint.integer <= max)
        return hint.integer;
    return dice ? min + dice / 3 % (5 - min) : 2;
}

static DType pick_dtype(const Scribe *scribe, uint32_t dice)
{
    static const DType USUAL[] = {DTYPE_F32, DTYPE_I64, DTYPE_F32, DTYPE_BOOL};
    Val hint;
    if (pick_hint(scribe, dice, 1U << VAL_DTYPE, &hint))
        return (DType)hint.integer;
    return USUAL[dice / 3 % COUNT_OF(USUAL)];
}

static uint32_t common_rank(const Scribe *scribe)
{
    return (uint32_t)pick_size(scribe, parameter(scribe, PARAMETER_RANK), 0, MAX_RANK);
}

/* All values have the last axes of one shape, so that they broadcast. Returns the number of elements. */
static double write_type(const Scribe *scribe, DType dtype, uint32_t rank)
{
    double count = 1;
    writer_printf(scribe->out, "%s[", dtype_name(dtype));
    for (uint32_t axis = rank; axis-- > 0;) {
        int64_t size = pick_size(scribe, parameter(scribe, PARAMETER_DIM + axis), 1, MAX_DIM);
        writer_printf(scribe->out, "%lld%s", (long long)size, axis ? ", " : "");
        count *= (double)size;
    }
    writer_char(scribe->out, ']');
    return count;
}

static void write_value(const Scribe *scribe, Val value)
{
    spell_value(&(ValuePrinter){NULL, &scribe->program->ops, scribe->out, .elide = false}, value);
}

/* The width at whose ends a constant may stand, or 0. */
static uint32_t width_of(const Scribe *scribe, DType dtype)
{
    const IdVec *widths = &scribe->hints->widths;
    if (dtype)
        return dtype_is_integer(dtype) ? dtype_width(dtype) : 0;
    return widths->count ? widths->items[parameter(scribe, PARAMETER_DTYPE) % widths->count] : 0;
}

/* `earlier` constants stand before this one. */
static bool write_end(const Scribe *scribe, DType dtype, uint32_t earlier)
{
    uint32_t width = width_of(scribe, dtype), dice = width ? parameter(scribe, PARAMETER_END) : 0;
    uint32_t taker = (dice - 1) / END_COUNT % END_TAKERS;
    if (!dice || (taker && taker != earlier + 1))
        return false;
    int64_t greatest = (int64_t)((UINT64_C(1) << (width - 1)) - 1), least = -greatest - 1;
    int64_t ends[END_COUNT] = {least, greatest, -1, 0, least, -1};
    if (!dtype && width < 64) { /* a typed constant wraps to these by itself */
        ends[END_COUNT - 2] = greatest + 1;
        ends[END_COUNT - 1] = 2 * greatest + 1;
    }
    writer_int(scribe->out, ends[(dice - 1) % END_COUNT]);
    return true;
}

static void write_number(const Scribe *scribe, uint32_t hole, bool is_float)
{
    static const int64_t PRIMES[] = {2, 3, 5, 7, 11, 13};
    uint32_t dice = hole_parameter(scribe, hole, 0), earlier = 0;
    for (uint32_t i = 0; i < hole; i++)
        earlier += scribe->holes[i]->is_constant;
    DType dtype = typing_dtype(&scribe->typing, scribe->holes[hole]);
    if (!is_float && write_end(scribe, dtype, earlier))
        return;
    Val number = val_int(dice ? dice / 3 % 5 : PRIMES[earlier % COUNT_OF(PRIMES)]);
    pick_hint(scribe, dice, 1U << VAL_INT | 1U << VAL_FLOAT | 1U << VAL_BOOL, &number);
    if (dtype == DTYPE_BOOL)
        number = val_bool(dice % 2);
    if ((is_float || dtype_is_float(dtype)) && number.kind == VAL_INT)
        number = val_float(val_real(number));
    write_value(scribe, number);
}

/* Orders of axes, sizes of windows, and what the conditions list. */
static void write_list(const Scribe *scribe, uint32_t dice)
{
    enum { REVERSED, RISING, ROTATED, ONES, TWOS, ONE_AXIS, FORMS };
    if (scribe->hints->lists.count && dice % 2) {
        const Ir *list = scribe->hints->lists.items[dice / 2 % scribe->hints->lists.count];
        ir_each (item, list->parts) {
            writer_text(scribe->out, item == list->parts.items ? "[" : ", ");
            write_value(scribe, item->value);
        }
        writer_char(scribe->out, ']');
        return;
    }
    uint32_t form = dice / 2 % FORMS, rank = MAX(common_rank(scribe), 1);
    for (uint32_t i = 0; i < (form == ONE_AXIS ? 1 : rank); i++) {
        uint32_t items[FORMS] = {rank - 1 - i, i, (i + 1) % rank, 1, 2, dice / 2 / FORMS % rank};
        writer_printf(scribe->out, "%s%u", i ? ", " : "[", items[form]);
    }
    writer_char(scribe->out, ']');
}

static void write_constant(const Scribe *scribe, uint32_t hole)
{
    enum { SCALAR, FULL, VECTOR, LIST, FORMS };
    uint32_t dice = hole_parameter(scribe, hole, 1), form = dice % FORMS;
    DType dtype = scribe->is_typed ? pick_dtype(scribe, parameter(scribe, PARAMETER_DTYPE)) : DTYPE_F32;
    size_t start = scribe->out->length;
    if (form == LIST && scribe->program->dialect) {
        write_list(scribe, dice / FORMS);
        return;
    }
    if (form != SCALAR && scribe->is_typed && !typing_dtype(&scribe->typing, scribe->holes[hole])) {
        writer_text(scribe->out, "tensor(");
        if (write_type(scribe, dtype, form == VECTOR ? 1 : common_rank(scribe)) <= MAX_ELEMENTS) {
            writer_text(scribe->out, ", ");
            write_number(scribe, hole, false);
            writer_char(scribe->out, ')');
            return;
        }
        scribe->out->length = start;
    }
    write_number(scribe, hole, scribe->program->dialect && dtype_is_float(dtype));
}

static void write_input(const Scribe *scribe, uint32_t hole, bool is_first)
{
    Str name = scribe->holes[hole]->name;
    bool is_taken = !name.length || !parse_is_plain_name(name);
    for (uint32_t i = 0; i < hole; i++)
        is_taken |= str_equal(scribe->holes[i]->name, name);
    if (is_taken)
        writer_printf(scribe->out, "v_%u", hole + 1);
    else
        writer_str(scribe->out, name);
    DType demanded = typing_dtype(&scribe->typing, scribe->holes[hole]);
    if (is_first && demanded)
        writer_printf(scribe->out, ": %s", dtype_name(demanded));
    if (!is_first || !scribe->is_typed || demanded)
        return;
    uint32_t dtype = hole_parameter(scribe, hole, 0), rank = hole_parameter(scribe, hole, 1);
    writer_text(scribe->out, ": ");
    uint32_t dtype_dice = dtype % 4 == 1 ? dtype / 4 : parameter(scribe, PARAMETER_DTYPE);
    uint32_t rank_dice = rank % 2 ? rank / 2 : parameter(scribe, PARAMETER_RANK);
    write_type(scribe, pick_dtype(scribe, dtype_dice), (uint32_t)pick_size(scribe, rank_dice, 0, MAX_RANK));
}

static void write_attribute(const Scribe *scribe, uint32_t hole)
{
    enum { INTEGER, LIST, OTHER_LIST, FLOAT, DTYPE, HINT, FORMS };
    uint32_t dice = hole_parameter(scribe, hole, 1);
    Val hint;
    if (dice % FORMS == LIST || dice % FORMS == OTHER_LIST)
        write_list(scribe, dice / FORMS);
    else if (dice % FORMS == DTYPE)
        write_value(scribe, val_dtype(pick_dtype(scribe, dice / FORMS)));
    else if (dice % FORMS >= FLOAT &&
             pick_hint(scribe, dice / FORMS, 1U << VAL_STRING | 1U << VAL_FLOAT | 1U << VAL_INT, &hint))
        write_value(scribe, hint);
    else if (dice && dice / FORMS % 2 && dice % FORMS != FLOAT)
        writer_int(scribe->out, dice / FORMS / 2 % 2);
    else
        write_number(scribe, hole, dice % FORMS == FLOAT);
}

/* For `$f`: what a condition names, else any operator of the rules. */
static const Op *pick_operator(Scribe *scribe, Term *node)
{
    const OpTable *table = &scribe->program->ops;
    uint32_t dice = hole_parameter(scribe, number_of(scribe, term_find(node->head)), 0);
    Val hint;
    if (pick_hint(scribe, dice * 3 + 1, 1U << VAL_OP, &hint) && dice % 4 != 3)
        return &table->ops.items[hint.id];
    for (size_t i = 0, count = table->ops.count - OP_FIRST; i < count; i++) {
        const Op *op = &table->ops.items[OP_FIRST + (dice + i) % count];
        if (!(op->flags & (OP_IN_DIALECT | OP_DECLARED)) ||
            (op->min_inputs <= node->count && node->count <= op->max_inputs))
            return op;
    }
    return NULL;
}

typedef enum Role { ROLE_INPUT, ROLE_ATTRIBUTE, ROLE_ITEM } Role;

static void write_term(Scribe *scribe, Term *term, Role role);

static bool is_constant(const Term *term)
{
    return term->kind == TERM_LITERAL || (term->kind == TERM_HOLE && term->is_constant);
}

/* A constant says its dtype, unless it is sure to get it from an input beside it. */
static void write_constant_dtype(const Scribe *scribe, const Signature *signature, const Term *node, uint32_t index)
{
    const Term *item = term_find(node->items[index]);
    DType dtype = typing_dtype(&scribe->typing, item);
    if (!dtype || !is_constant(item) || (item->kind == TERM_LITERAL && item->literal->kind == PATTERN_TENSOR))
        return;
    for (uint32_t i = 0; i < node->count; i++)
        if (signature_place(signature, i) == signature_place(signature, index) &&
            (i < index || !is_constant(term_find(node->items[i]))))
            return;
    writer_printf(scribe->out, ": %s", dtype_name(dtype));
}

static void write_node(Scribe *scribe, Term *node)
{
    const Term *head = term_find(node->head);
    const Op *op =
        head->kind == TERM_OPERATOR ? &scribe->program->ops.ops.items[head->op] : pick_operator(scribe, node);
    spell_operator(scribe->out, op ? op->name : str_of("F"));
    const char *separator = "(";
    for (uint32_t i = 0; i < term_arity(node); i++, separator = ", ") {
        writer_text(scribe->out, separator);
        write_term(scribe, node->items[i], ROLE_INPUT);
        if (op && op->signature)
            write_constant_dtype(scribe, op->signature, node, i);
    }
    for (const TermKey *key = node->keys; key; key = key->next) {
        Term *value = term_find(key->value);
        bool has_default = op && op->flags & (OP_IN_DIALECT | OP_DECLARED);
        if (value->kind == TERM_ABSENT ||
            (value->kind == TERM_HOLE && has_default && !hole_parameter(scribe, number_of(scribe, value), 1)))
            continue;
        writer_printf(scribe->out, "%s%.*s=", separator, STR_ARG(key->name));
        write_term(scribe, value, ROLE_ATTRIBUTE);
        separator = ", ";
    }
    if (*separator == ',')
        writer_char(scribe->out, ')');
    if (node->output)
        writer_printf(scribe->out, ".%u", node->output);
    DType dtype = typing_dtype(&scribe->typing, node);
    if (dtype && op && op->signature && op->signature->has_result_key && !term_key(node, str_of(RESULT_TYPE_KEY)))
        writer_printf(scribe->out, ": %s", dtype_name(dtype));
}

/* In a family, the source has only the name of the table's column. */
static void write_literal(const Scribe *scribe, const Ir *literal)
{
    if (literal->kind == PATTERN_NEAR || (literal->kind == PATTERN_TENSOR && ir_is_literal(ir_part(literal, 0))))
        literal = ir_part(literal, 0);
    if (ir_is_literal(literal))
        write_value(scribe, literal->value);
    else
        writer_str(scribe->out, span_text(literal->span));
}

static void write_hole(Scribe *scribe, Term *term, Role role)
{
    uint32_t earlier = scribe->hole_count, hole = number_of(scribe, term);
    if (role == ROLE_ITEM)
        write_number(scribe, hole, false);
    else if (role == ROLE_ATTRIBUTE)
        write_attribute(scribe, hole);
    else if (term->is_constant ||
             (scribe->hints->values.count && term->name.length && hole_parameter(scribe, hole, 2) % 4 == 1))
        write_constant(scribe, hole);
    else
        write_input(scribe, hole, hole == earlier);
}

static void write_term(Scribe *scribe, Term *term, Role role)
{
    term = term_find(term);
    if (scribe->out->length > MAX_TEXT)
        return; /* it will not parse */
    switch (term->kind) {
    case TERM_HOLE: write_hole(scribe, term, role); break;
    case TERM_ABSENT: writer_text(scribe->out, "none"); break;
    case TERM_NODE: write_node(scribe, term); break;
    case TERM_OPERATOR: write_value(scribe, val_id(VAL_OP, term->op)); break;
    case TERM_LITERAL: write_literal(scribe, term->literal); break;
    case TERM_LIST:
        writer_char(scribe->out, '[');
        for (uint32_t i = 0; i < term->count; i++) {
            if (i > 0)
                writer_text(scribe->out, ", ");
            write_term(scribe, term->items[i], ROLE_ITEM);
        }
        writer_char(scribe->out, ']');
        break;
    }
}

/* For conditions that want a value to have a second use, it is made an output too. */
static void write_reader(Scribe *scribe, Term *root)
{
    uint32_t dice = parameter(scribe, PARAMETER_READER);
    Positions positions = term_positions(scribe->out->heap, root);
    Term *read = positions.items[dice / 4 % positions.count].node;
    if (dice % 4 == 3 && read->kind == TERM_NODE && read->count)
        read = read->items[dice / 4 / positions.count % read->count];
    if (dice % 2) {
        writer_char(scribe->out, '\n');
        write_term(scribe, read, ROLE_INPUT);
    }
    vec_free(scribe->out->heap, &positions);
}

static void choose_types(Scribe *scribe, const Plot *plot)
{
    Typing *typing = &scribe->typing;
    for (uint32_t i = 0; i < plot->count; i++)
        for (uint32_t root = MIN(i, 1); root < plot->unifiers[i]->root_count; root++)
            typing_add(typing, plot->unifiers[0]->space, plot->unifiers[i]->roots[root]);
    if (typing->node_count)
        typing_choose(typing, parameter(scribe, PARAMETER_DTYPE));
}

Witness witness_write(const Plot *plot, const Hints *hints, Parameters *parameters, Writer *out)
{
    const Program *program = plot->unifiers[0]->space->program;
    Scribe scribe = {program, hints, parameters, .out = out};
    parameters->used = out->length = 0;
    if (!program->dialect)
        choose_types(&scribe, plot);
    scribe.is_typed = (program->dialect || hints->reads & READS_TYPES) && parameter(&scribe, PARAMETER_TYPED);
    for (uint32_t i = 0; i < plot->count; i++) {
        for (uint32_t root = MIN(i, 1); root < plot->unifiers[i]->root_count; root++) {
            if (out->length)
                writer_char(out, '\n');
            write_term(&scribe, plot->unifiers[i]->roots[root], ROLE_INPUT);
        }
    }
    if (hints->reads & READS_USES)
        write_reader(&scribe, plot->unifiers[0]->term);
    Witness witness = {{"witness", writer_contents(out)}, .is_typed = scribe.is_typed};
    for (uint32_t i = 0; i < MIN(hints->switches.count, MAX_SWITCHES); i++)
        if (parameter(&scribe, PARAMETER_SWITCH + i) % 2)
            witness.switches[witness.switch_count++] = hints->switches.items[i];
    return witness;
}
