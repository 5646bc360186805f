/* Terms that a rule builds. All that could stop the rule is checked first, and they are made only once it has fired. */
#include "exec/term/compile/emitter.h"

/* Splices could make symbols without end. */
enum { MAX_SPLICED_INPUTS = 16, MAX_BUILT_KEYS = 16 };

static void require_storable(Emitter *emitter, ValueId scalar)
{
    if (find_fact(emitter, FACT_STORABLE, scalar, NULL))
        return;
    require_test(emitter, (Operation){.kind = IS_STORABLE}, scalar, scalar);
    add_fact(emitter, (Fact){FACT_STORABLE, .value = scalar});
}

/* It takes its fields, from `first` on, off the stack. */
static ValueId add_build(Emitter *emitter, Symbol symbol, size_t first)
{
    unsigned foreign = emitter->paths->rivals.errand == FIND_LOSERS ? OP_IN_DIALECT : OP_IMPURE | OP_IN_DIALECT;
    if (symbol == NO_SYMBOL || op_of(emitter, symbol_op(symbol))->flags & foreign)
        path_hand_over(emitter);
    ValueId build = intern_value(emitter, (Value){VALUE_BUILD, .symbol = symbol}, first);
    return emitter->path.is_dead ? NONE_VALUE : build;
}

static void check_input_count(Emitter *emitter, OpId op, size_t count)
{
    const Op *declared = op_of(emitter, op);
    if (declared->flags & OP_DECLARED && (count < declared->min_inputs || count > declared->max_inputs))
        path_hand_over(emitter);
}

ValueId to_input(Emitter *emitter, ValueId value)
{
    ValueKind kind = kind_of(emitter, value);
    if (kind == VALUE_TERM || kind == VALUE_BUILD || kind == VALUE_TYPED)
        return value;
    if (!is_literal_of(emitter, value, VAL_OP)) {
        value = to_scalar(emitter, value);
        if (value_of(emitter, value)->may_hold_node && value_of(emitter, value)->operation.kind != DO_LIST)
            path_hand_over(emitter);
        require_storable(emitter, value);
        return value;
    }
    OpId op = value_of(emitter, value)->literal.id;
    check_input_count(emitter, op, 0);
    Symbol symbol = term_symbol(emitter->program, op, 0, NULL, 0);
    return share_build(emitter, add_build(emitter, symbol, emitter->stack.count), NULL);
}

static ValueId to_attribute(Emitter *emitter, ValueId value)
{
    value = to_scalar(emitter, value);
    if (kind_of(emitter, value) == VALUE_TERM || kind_of(emitter, value) == VALUE_SCALAR)
        require_test(emitter, (Operation){.kind = IS_ATTRIBUTE}, value, value);
    else if (kind_of(emitter, value) == VALUE_LITERAL && !val_is_known(value_of(emitter, value)->literal))
        path_hand_over(emitter);
    return value;
}

typedef struct Keys {
    const char *names[MAX_BUILT_KEYS];
    bool is_none[MAX_BUILT_KEYS];
    uint32_t count;
} Keys;

/* The first value for a key wins, even if it is `none`. */
static void push_attribute(Emitter *emitter, Keys *keys, const char *name, ValueId value)
{
    for (uint32_t i = 0; i < keys->count; i++)
        if (strcmp(keys->names[i], name) == 0)
            return;
    if (keys->count == MAX_BUILT_KEYS) {
        path_hand_over(emitter);
        return;
    }
    value = to_attribute(emitter, value);
    keys->is_none[keys->count] = is_literal_of(emitter, value, VAL_NONE);
    if (!keys->is_none[keys->count])
        push(emitter, value);
    keys->names[keys->count++] = name;
}

static Symbol push_attributes(Emitter *emitter, const Ir *term, OpId op, uint32_t arity)
{
    Keys keys = {0};
    ir_each (attribute, ir_attributes(term))
        if (attribute->kind == IR_KEY)
            push_attribute(emitter, &keys, arena_str(&emitter->program->literals, attribute->name).data,
                           evaluate(emitter, ir_part(attribute, 0)));
    ir_each (attribute, ir_attributes(term)) {
        ValueId copied = attribute->kind == IR_REST ? evaluate(emitter, ir_part(attribute, 0)) : NONE_VALUE;
        if (kind_of(emitter, copied) != VALUE_ATTRIBUTES && copied != NONE_VALUE)
            path_hand_over(emitter);
        for (uint32_t i = 0; !emitter->path.is_dead && i < value_of(emitter, copied)->count; i += 2)
            push_attribute(emitter, &keys, value_of(emitter, part_of(emitter, copied, i))->literal.text,
                           part_of(emitter, copied, i + 1));
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < keys.count; i++)
        if (!keys.is_none[i])
            keys.names[count++] = keys.names[i];
    return emitter->path.is_dead ? NO_SYMBOL : term_symbol(emitter->program, op, arity, keys.names, count);
}

static ValueId normalise_build(Emitter *emitter, const Ir *term);

/* With `is_normalised`, each input that is written as a term is normalised at once. */
static ValueId spell_build(Emitter *emitter, const Ir *term, bool is_normalised)
{
    OpId op = term->op;
    if (!op) {
        ValueId named = evaluate(emitter, ir_operator(term));
        if (!is_literal_of(emitter, named, VAL_OP))
            return path_hand_over(emitter);
        op = value_of(emitter, named)->literal.id;
    }
    size_t first = emitter->stack.count;
    ir_each (input, ir_inputs(term)) {
        if (is_normalised && input->kind == IR_BUILD) {
            ValueId normal = normalise_build(emitter, input);
            push(emitter, normal);
        } else {
            push_item(emitter, input);
        }
    }
    check_input_count(emitter, op, emitter->stack.count - first);
    while (emitter->stack.count > first && is_literal_of(emitter, vec_last(&emitter->stack), VAL_NONE))
        emitter->stack.count--;
    uint32_t arity = (uint32_t)(emitter->stack.count - first);
    if (arity > MAX(term->input_count, MAX_SPLICED_INPUTS))
        path_hand_over(emitter);
    for (size_t i = first; i < first + arity; i++) {
        ValueId input = to_input(emitter, emitter->stack.items[i]);
        emitter->stack.items[i] = input;
        if (is_normalised && kind_of(emitter, input) == VALUE_BUILD)
            path_hand_over(emitter);
    }
    Symbol symbol = push_attributes(emitter, term, op, arity);
    return add_build(emitter, symbol, first);
}

static Reg make(Emitter *emitter, ValueId id, Symbol leaf);

/* Returns where their registers start on the stack. */
static size_t make_fields(Emitter *emitter, ValueId build)
{
    size_t first = emitter->stack.count;
    uint32_t arity = symbol_info(emitter->program, value_of(emitter, build)->symbol)->arity;
    for (uint32_t i = 0; i < value_of(emitter, build)->count; i++) {
        Reg field = make(emitter, part_of(emitter, build, i), i < arity ? SYMBOL_CONST : SYMBOL_ATTRIBUTE);
        push(emitter, field);
    }
    return first;
}

/* `leaf` is what a scalar becomes. */
static Reg make(Emitter *emitter, ValueId id, Symbol leaf)
{
    Value value = *value_of(emitter, id);
    if (value.kind == (leaf == SYMBOL_CONST ? VALUE_TERM : VALUE_ATTRIBUTE))
        return value.reg;
    if (value.kind != VALUE_BUILD) {
        Reg reg = take_registers(emitter, 1);
        EMIT(emitter, value.kind == VALUE_TYPED ? T_TYPED_LEAF : T_LEAF, reg, leaf, source_of(emitter, id));
        return reg;
    }
    const Fact *made = find_fact(emitter, FACT_MADE, id, NULL);
    if (made)
        return made->object;
    size_t first = make_fields(emitter, id);
    Reg reg;
    if (symbol_info(emitter->program, value.symbol)->has_rules)
        reg = emit_call(emitter, value.symbol, emitter->mode, first);
    else
        reg = emit_make(emitter, value.symbol, first);
    add_fact(emitter, (Fact){FACT_MADE, id, .object = reg});
    return reg;
}

static bool is_in_scope(const Emitter *emitter, uint32_t id)
{
    const Scope *scope = emitter->path.scope;
    while (scope && scope->id != id)
        scope = scope->outer;
    return scope;
}

static bool is_of_earlier_rule(const Emitter *emitter, const Fact *fact)
{
    return (size_t)(fact - emitter->facts.items) < emitter->paths->start.facts;
}

/* With `of_any_rule`, also one that an earlier rule has left. */
static const Fact *find_normal_form(const Emitter *emitter, ValueId build, bool of_any_rule)
{
    const Fact *fact = NULL;
    while ((fact = find_fact(emitter, FACT_NORMAL, build, fact)))
        if (is_of_earlier_rule(emitter, fact) ? of_any_rule : is_in_scope(emitter, fact->word))
            break;
    return fact;
}

static Reg emit_normal_form(Emitter *emitter, ValueId build)
{
    Paths *paths = emitter->paths;
    Symbol symbol = value_of(emitter, build)->symbol;
    size_t first = make_fields(emitter, build);
    if (!symbol_info(emitter->program, symbol)->has_rules)
        return emit_make(emitter, symbol, first);
    paths->calls_normal = true;
    if (paths->rivals.errand == FIND_LOSERS) {
        EMIT(emitter, T_PROBE, paths->member, 0);
        link_word(emitter, 1, path_give_up(emitter));
    }
    /* Conditions that only ever ask further conditions must run out of fuel too. */
    if (paths->rivals.errand == FIRE_IN_CONDITION)
        emit_fire(emitter, term_counter(paths->member, COUNT_IN_CONDITION));
    Reg normal = emit_call(emitter, symbol, IN_CONDITION, first);
    if (paths->rivals.errand == FIND_LOSERS)
        EMIT(emitter, T_END_PROBE);
    return normal;
}

static ValueId normalise_build(Emitter *emitter, const Ir *term)
{
    ValueId build = path_goes_on(emitter) ? spell_build(emitter, term, true) : NONE_VALUE;
    if (!emitter->path.is_dead && op_of(emitter, symbol_op(value_of(emitter, build)->symbol))->flags & OP_IMPURE)
        path_hand_over(emitter);
    const Fact *spelt = find_fact(emitter, FACT_SHARED, build, NULL);
    if (spelt && spelt->word == emitter->paths->member)
        path_hand_over(emitter); /* where no rule changes it, the term and its normal form are one node */
    if (emitter->path.is_dead)
        return NONE_VALUE;
    const Fact *known = find_normal_form(emitter, build, true);
    ValueId normal;
    if (!known)
        normal = add_value(emitter, (Value){VALUE_TERM, .reg = emit_normal_form(emitter, build)});
    else if (is_of_earlier_rule(emitter, known))
        normal = known->object;
    else
        normal = reuse_build(emitter, known, term);
    add_fact(emitter, (Fact){FACT_NORMAL, build, normal, emitter->path.scope->id, term});
    return normal;
}

ValueId evaluate_normal(Emitter *emitter, const Ir *term)
{
    if (emitter->paths->avoids_normal)
        return path_hand_over(emitter);
    if (term->kind == IR_BUILD)
        return normalise_build(emitter, term);
    ValueId value = evaluate(emitter, term);
    return kind_of(emitter, value) == VALUE_TERM ? value : path_hand_over(emitter);
}

ValueId evaluate_build(Emitter *emitter, const Ir *term)
{
    ValueId build = spell_build(emitter, term, false);
    const Fact *known = find_normal_form(emitter, build, false);
    if (!known)
        return share_build(emitter, build, term);
    if (!emitter->path.in_result || emitter->path.inlined)
        return path_hand_over(emitter); /* only a result takes the normal form; the term may or may not be that node */
    return reuse_build(emitter, known, term);
}

void emit_result(Emitter *emitter, ValueId result)
{
    uint32_t counter =
        term_counter(emitter->paths->member, emitter->mode == IN_GRAPH ? COUNT_FIRED : COUNT_IN_CONDITION);
    Value value = *value_of(emitter, result);
    if (value.kind != VALUE_BUILD) {
        Reg reg = make(emitter, result, SYMBOL_CONST);
        EMIT(emitter, T_RETURN, counter, reg);
        end_block(emitter);
        return;
    }
    emit_fire(emitter, counter);
    size_t first = make_fields(emitter, result);
    if (symbol_info(emitter->program, value.symbol)->has_rules)
        emit_tail_call(emitter, value.symbol, first);
    else
        emit_return(emitter, value.symbol, first);
}
