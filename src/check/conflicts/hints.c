#include "check/conflicts/hints.h"

enum { MAX_VALUES = 96, MAX_DEPTH = 200 };

typedef struct Gatherer {
    Heap *heap;
    Hints *hints;
    unsigned depth;
} Gatherer;

static void add_one(const Gatherer *gatherer, Val value)
{
    vec_each (known, &gatherer->hints->values)
        if (known->kind == value.kind && (value.kind == VAL_OP ? known->id == value.id : val_same(*known, value)))
            return;
    if (gatherer->hints->values.count < MAX_VALUES)
        vec_push(gatherer->heap, &gatherer->hints->values, value);
}

static void add_value(const Gatherer *gatherer, Val value)
{
    if (value.kind == VAL_NONE)
        return;
    add_one(gatherer, value);
    for (int step = 1; step >= -1; step -= 2) {
        if (value.kind == VAL_INT && value.integer > INT64_MIN && value.integer < INT64_MAX)
            add_one(gatherer, val_int(value.integer + step));
        if (value.kind == VAL_FLOAT)
            add_one(gatherer, val_float(value.real != 0 ? value.real * (1 + step / 16.0) : step));
    }
}

static bool is_literal_list(const Ir *ir)
{
    ir_each (item, ir->parts)
        if (!ir_is_literal(item) || !val_is_number(item->value))
            return false;
    return (ir->kind == IR_LIST || ir->kind == PATTERN_LIST) && ir->parts.count;
}

static void gather(Gatherer *gatherer, IrList list, bool is_pattern);

static void gather_rule(Gatherer *gatherer, const RuleIR *rule)
{
    gather(gatherer, (IrList){rule->pattern, rule->pattern != NULL}, true);
    gather(gatherer, rule->clauses, false);
    gather(gatherer, rule->results, false);
}

/* Of a function, a named pattern or an option. */
static void gather_definition(Gatherer *gatherer, const Def *def)
{
    if ((*intmap_at(gatherer->heap, &gatherer->hints->seen, def->id))++)
        return;
    if (def->kind != DECL_OPTION)
        gather_rule(gatherer, def->ir);
    else if (((const Option *)def)->initial.kind == VAL_BOOL)
        vec_push(gatherer->heap, &gatherer->hints->switches, def->index);
    else if (val_is_number(((const Option *)def)->initial))
        add_value(gatherer, ((const Option *)def)->initial);
}

static void gather_value(Gatherer *gatherer, const Ir *ir)
{
    gatherer->hints->size++;
    if (ir_is_literal(ir))
        add_value(gatherer, ir->value);
    else if (ir->kind == IR_OPERATOR || ir->kind == PATTERN_CHAIN)
        add_one(gatherer, val_id(VAL_OP, ir->op));
    else if (is_literal_list(ir))
        vec_push(gatherer->heap, &gatherer->hints->lists, ir);
    else if (ir->kind == IR_OPTION)
        gather_definition(gatherer, ir->def);
}

/* What a pattern says itself is in the witness already. */
static void gather(Gatherer *gatherer, IrList list, bool is_pattern)
{
    if (gatherer->depth == MAX_DEPTH)
        return;
    gatherer->depth++;
    ir_each (ir, list) {
        if (!is_pattern)
            gather_value(gatherer, ir);
        if (ir->kind == IR_BUILTIN)
            gatherer->hints->reads |= ir->builtin->flags;
        else if (ir->kind == IR_CALL || ir->kind == PATTERN_NAMED)
            gather_definition(gatherer, ir->def);
        gather(gatherer, ir_written_parts(ir), is_pattern);
    }
    gatherer->depth--;
}

void hints_add(Heap *heap, Hints *hints, const Rule *rule)
{
    Gatherer gatherer = {heap, .hints = hints};
    const RuleIR *ir = rule->def.ir;
    gather(&gatherer, ir->clauses, false);
    vec_each (root, &ir->roots)
        gather(&gatherer, (IrList){&root->pattern, 1}, true);
}

static void add_width(const Gatherer *gatherer, const Ir *bits)
{
    int64_t width = ir_is_literal(bits) && bits->value.kind == VAL_INT ? bits->value.integer : 64;
    vec_each (known, &gatherer->hints->widths)
        if (*known == width)
            return;
    if (width >= 1 && width <= 64)
        vec_push(gatherer->heap, &gatherer->hints->widths, (uint32_t)width);
}

static void gather_widths(Gatherer *gatherer, const Program *program, IrList list)
{
    if (gatherer->depth == MAX_DEPTH)
        return;
    gatherer->depth++;
    ir_each (ir, list) {
        if (ir_calls(ir, "wrap") || ir_calls(ir, "signed"))
            add_width(gatherer, ir_part(ir, 0));
        const Def *def = ir->kind == IR_CALL ? ir->def : NULL;
        if (ir->kind == IR_BUILD && ir->op)
            def = program_declaration(program, ir->op);
        if (def && def->ir && !(*intmap_at(gatherer->heap, &gatherer->hints->searched, def->id))++)
            gather_widths(gatherer, program, def->ir->results);
        gather_widths(gatherer, program, ir->parts);
    }
    gatherer->depth--;
}

void hints_add_widths(Heap *heap, Hints *hints, const Program *program, const Rule *rule)
{
    Gatherer gatherer = {heap, .hints = hints};
    gather_widths(&gatherer, program, rule->def.ir->clauses);
    gather_widths(&gatherer, program, rule->def.ir->results);
}

void hints_free(Heap *heap, Hints *hints)
{
    vec_free(heap, &hints->values);
    vec_free(heap, &hints->lists);
    vec_free(heap, &hints->switches);
    vec_free(heap, &hints->widths);
    intmap_free(heap, &hints->searched);
    intmap_free(heap, &hints->seen);
}
