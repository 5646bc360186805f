/* Terms that may turn out to be the same: a result and its root, or two that one rule builds. */
#include "exec/term/compile/emitter.h"

static bool lies_within(const Emitter *emitter, ValueId inner, ValueId outer)
{
    while (inner != NONE_VALUE && inner != outer)
        inner = value_of(emitter, inner)->parent;
    return inner == outer;
}

/* Whether the value holds the term, as far as a look at its upper levels shows. */
static bool holds_term(const Emitter *emitter, ValueId value, ValueId term, uint32_t levels)
{
    if (kind_of(emitter, value) != VALUE_BUILD)
        return kind_of(emitter, value) == VALUE_TERM && lies_within(emitter, term, value);
    for (uint32_t i = 0; levels && i < value_of(emitter, value)->count; i++)
        if (holds_term(emitter, part_of(emitter, value, i), term, levels - 1))
            return true;
    return false;
}

static bool may_be_same(const Emitter *emitter, ValueId value, ValueId term)
{
    const Fact *known = find_fact(emitter, FACT_SYMBOL, term, NULL);
    if (value == term)
        return true;
    if (holds_term(emitter, value, term, 3))
        return false;
    if (kind_of(emitter, value) == VALUE_TERM)
        return !lies_within(emitter, value, term);
    if (kind_of(emitter, value) != VALUE_BUILD)
        return !known || known->word == SYMBOL_CONST;
    if (!known)
        return true;
    const SymbolInfo *built = symbol_info(emitter->program, value_of(emitter, value)->symbol);
    const SymbolInfo *found = symbol_info(emitter->program, known->word);
    if (symbol_op(built->symbol) != symbol_op(found->symbol) || built->arity != found->arity)
        return false;
    for (uint32_t i = 0; i < built->arity; i++)
        if (!may_be_same(emitter, part_of(emitter, value, i), known->object + i))
            return false;
    return built->fields == found->fields || op_of(emitter, symbol_op(built->symbol))->default_count;
}

/* Fails only if they differ. */
static void require_same(Emitter *emitter, ValueId value, ValueId term)
{
    if (value == term || !path_goes_on(emitter))
        return;
    if (kind_of(emitter, value) == VALUE_TERM) {
        require_equal_terms(emitter, value, term, false, true);
        return;
    }
    if (kind_of(emitter, value) != VALUE_BUILD) {
        require_constant(emitter, term);
        require_test(emitter, (Operation){.kind = IS_LIKE}, value, term);
        return;
    }
    SymbolInfo built = *symbol_info(emitter->program, value_of(emitter, value)->symbol);
    if (!find_fact(emitter, FACT_SYMBOL, term, NULL))
        emit_check(emitter, term, built.symbol, path_failure(emitter), path_general(emitter));
    Fact known = *find_fact(emitter, FACT_SYMBOL, term, NULL);
    SymbolInfo found = *symbol_info(emitter->program, known.word);
    if (symbol_op(found.symbol) != symbol_op(built.symbol) || found.arity != built.arity) {
        path_fail(emitter);
        return;
    }
    for (uint32_t i = built.arity; i < built.fields; i++)
        for (uint32_t j = found.arity; j < found.fields; j++)
            if (strcmp(built.keys[i - built.arity], found.keys[j - found.arity]) == 0)
                require_test(emitter, (Operation){.kind = IS_SAME}, part_of(emitter, value, i), known.object + j);
    for (uint32_t i = 0; i < built.arity; i++)
        require_same(emitter, part_of(emitter, value, i), known.object + i);
}

void guard_change(Emitter *emitter, ValueId result)
{
    if (kind_of(emitter, result) != VALUE_BUILD || !may_be_same(emitter, result, ROOT_VALUE) ||
        path_fork(emitter, 2) == 1)
        return;
    require_same(emitter, result, ROOT_VALUE);
    path_ask_general(emitter);
}

/* An input that is a scalar becomes a constant of its own, which counts by its contents. */
static bool is_node(const Emitter *emitter, ValueId build, uint32_t index)
{
    ValueKind kind = kind_of(emitter, part_of(emitter, build, index));
    return index < symbol_info(emitter->program, value_of(emitter, build)->symbol)->arity &&
           (kind == VALUE_TERM || kind == VALUE_BUILD);
}

static bool may_be_identical(const Emitter *emitter, ValueId a, ValueId b)
{
    if (value_of(emitter, a)->symbol != value_of(emitter, b)->symbol)
        return false;
    for (uint32_t i = 0; i < value_of(emitter, a)->count; i++) {
        ValueId x = part_of(emitter, a, i), y = part_of(emitter, b, i);
        if (x == y || (!is_node(emitter, a, i) && !is_node(emitter, b, i)))
            continue;
        if (kind_of(emitter, x) != VALUE_TERM || kind_of(emitter, y) != VALUE_TERM || lies_within(emitter, x, y) ||
            lies_within(emitter, y, x))
            return false;
    }
    return true;
}

/* Whether they may have the same attributes, but not in the same order. */
static bool may_differ_in_order(const Emitter *emitter, ValueId a, ValueId b)
{
    const SymbolInfo *left = symbol_info(emitter->program, value_of(emitter, a)->symbol);
    const SymbolInfo *right = symbol_info(emitter->program, value_of(emitter, b)->symbol);
    return left != right && symbol_op(left->symbol) == symbol_op(right->symbol) && left->arity == right->arity &&
           left->fields == right->fields && left->fields > left->arity + 1;
}

static void require_identical(Emitter *emitter, ValueId a, ValueId b)
{
    for (uint32_t i = 0; i < value_of(emitter, a)->count; i++) {
        ValueId x = part_of(emitter, a, i), y = part_of(emitter, b, i);
        if (x != y && is_node(emitter, a, i)) {
            EMIT(emitter, T_IF_IDENTICAL, value_of(emitter, x)->reg, value_of(emitter, y)->reg, 0);
            link_word(emitter, 1, path_failure(emitter));
        } else if (x != y) {
            if (kind_of(emitter, x) == VALUE_TYPED || kind_of(emitter, y) == VALUE_TYPED)
                path_hand_over(emitter);
            require_test(emitter, (Operation){.kind = IS_IDENTICAL}, x, y);
        }
    }
}

/* Forks: whether a build that a fact is about is identical to this one. */
static bool turns_out_identical(Emitter *emitter, Fact earlier, ValueId build)
{
    size_t depth = emitter->path.depth;
    bool is_build = earlier.kind == FACT_NORMAL || (earlier.kind == FACT_SHARED && earlier.value == earlier.object);
    if (is_build && may_differ_in_order(emitter, earlier.value, build))
        path_hand_over(emitter);
    if (!is_build || !may_be_identical(emitter, earlier.value, build) || path_fork(emitter, 2) == 1)
        return false;
    require_identical(emitter, earlier.value, build);
    path_cut(emitter, depth);
    return true;
}

ValueId reuse_build(Emitter *emitter, const Fact *earlier, const Ir *term)
{
    if (term && earlier->term && ir_are_alike(earlier->term, term))
        return earlier->object;
    return path_hand_over(emitter);
}

/* As exec/vm/sharing.c does. */
ValueId share_build(Emitter *emitter, ValueId build, const Ir *term)
{
    uint32_t member = emitter->paths->member;
    const RuleIR *rule = term_rule(emitter->program, member)->def.ir;
    const Fact *known = find_fact(emitter, FACT_SHARED, build, NULL);
    bool may_repeat = !emitter->path.is_dead && rule && rule->reads & MAY_REPEAT;
    if (known && known->word == member)
        return may_repeat ? known->object : reuse_build(emitter, known, term);
    ValueId shared = build;
    for (size_t i = emitter->paths->start.facts; may_repeat && i < emitter->facts.count && shared == build; i++) {
        Fact earlier = emitter->facts.items[i];
        if (!turns_out_identical(emitter, earlier, build))
            continue;
        if (earlier.kind == FACT_NORMAL) {
            path_ask_general(emitter);
            break;
        }
        shared = earlier.value;
    }
    add_fact(emitter, (Fact){FACT_SHARED, build, shared, member, term});
    return shared;
}
