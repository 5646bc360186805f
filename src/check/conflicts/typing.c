#include "check/conflicts/typing.h"

enum { MAX_WAYS = 64, MAX_STEPS = 512 };

void typing_add(Typing *typing, const TermSpace *space, Term *term)
{
    Positions positions = term_positions(space->arena.heap, term);
    vec_each (position, &positions) {
        const Term *node = term_find(position->node);
        const Op *op = node->kind == TERM_NODE ? term_op(space, node) : NULL;
        if (op && op->signature && typing->node_count < MAX_TYPED_NODES) {
            typing->nodes[typing->node_count].term = node;
            typing->nodes[typing->node_count++].signature = op->signature;
        }
    }
    vec_free(space->arena.heap, &positions);
}

DType typing_dtype(const Typing *typing, const Term *term)
{
    for (uint32_t i = 0; i < typing->value_count; i++)
        if (typing->values[i].term == term)
            return typing->values[i].dtype;
    return DTYPE_UNKNOWN;
}

static bool assign(Typing *typing, const Term *term, const TypeChoice *choice, uint8_t variable)
{
    if (variable == UNTYPED)
        return true;
    DType dtype = choice->dtypes[variable], known = typing_dtype(typing, term);
    if (term->kind == TERM_LITERAL && ir_is_literal(term->literal) &&
        !signature_literal_fits(term->literal->value, dtype))
        return false;
    if (known)
        return known == dtype || term->kind == TERM_LITERAL;
    if (typing->value_count == MAX_TYPED_VALUES)
        return false;
    typing->values[typing->value_count].term = term;
    typing->values[typing->value_count++].dtype = dtype;
    return true;
}

static bool assign_node(Typing *typing, const Term *node, const Signature *signature, const TypeChoice *choice)
{
    for (uint32_t i = 0; i < term_arity(node); i++)
        if (!assign(typing, term_find(node->items[i]), choice, signature_place(signature, i)))
            return false;
    return assign(typing, node, choice, signature->result);
}

static bool choose_from(Typing *typing, uint32_t index, uint32_t dice)
{
    if (index == typing->node_count)
        return true;
    const Term *node = typing->nodes[index].term;
    const Signature *signature = typing->nodes[index].signature;
    TypeChoice given = {0}, ways[MAX_WAYS];
    if (!signature_bind(signature, &given, signature->result, typing_dtype(typing, node)))
        return false;
    uint32_t count = 0, cursor = 0, assigned = typing->value_count;
    while (count < MAX_WAYS && signature_next_choice(signature, &given, &cursor, &ways[count]))
        count++;
    for (uint32_t i = 0; i < count && typing->steps++ < MAX_STEPS; i++) {
        const TypeChoice *way = &ways[count - 1 - (dice % count + i) % count];
        if (assign_node(typing, node, signature, way) && choose_from(typing, index + 1, dice / count))
            return true;
        typing->value_count = assigned;
    }
    return false;
}

void typing_choose(Typing *typing, uint32_t dice)
{
    choose_from(typing, 0, dice);
}
