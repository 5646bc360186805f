/* What a path has found out about the structure of the graph. */
#include "prove/symbolic/symbolic.h"

Meaning meaning_of(const Explorer *explorer, OpId op)
{
    static const Op ANY_OPERATOR = {.max_inputs = ANY_COUNT};
    if (!op)
        return (Meaning){.op = &ANY_OPERATOR};
    const Program *program = explorer->program;
    Meaning meaning = {.op = &program->ops.ops.items[op]};
    if (meaning.op->flags & OP_IMPURE)
        return meaning;
    if (!(meaning.op->flags & OP_DECLARED) && explorer->elements &&
        op_find(&explorer->elements->ops, meaning.op->name)) {
        program = explorer->elements;
        op = op_find(&program->ops, meaning.op->name);
        meaning = (Meaning){&program->ops.ops.items[op], .is_of_dialect = true};
    }
    const Def *def = program_declaration(program, op);
    if (def && def->ir->results.count)
        meaning.def = def;
    return meaning;
}

const char *meaning_is_lacking(Explorer *explorer, OpId id)
{
    const Op *op = &explorer->program->ops.ops.items[id];
    if (op->flags & OP_IN_DIALECT)
        return explore_text(explorer, "`%s` has no meaning on one element, as a proof needs (`--verify` can test it)",
                            op->name.data);
    return explore_text(explorer, "`%s` has no meaning", op->name.data);
}

uint32_t meaning_attribute(Meaning meaning, Str name)
{
    for (uint32_t i = 0; i < meaning.op->default_count; i++)
        if (str_is(name, meaning.op->defaults[i].name))
            return i;
    return ANY_COUNT;
}

/* Only a dialect's inputs have names, and only its optional ones are named here. */
uint32_t meaning_input(Meaning meaning, Str name)
{
    for (uint32_t i = 0; meaning.is_of_dialect && meaning.def && i < meaning.def->ir->parameters.count; i++) {
        const Ir *parameter = &meaning.def->ir->parameters.items[i];
        if (parameter->kind == PATTERN_OPTIONAL && str_equal(ir_part(parameter, 0)->variable->name, name))
            return i;
    }
    return ANY_COUNT;
}

Vertex *vertex_new(Explorer *explorer, VertexKind kind)
{
    explore_step(explorer);
    Vertex *vertex = arena_new(&explorer->arena, Vertex, 1);
    *vertex = (Vertex){(uint32_t)explorer->vertices.count, .kind = kind};
    vec_push(explorer->heap, &explorer->vertices, vertex);
    return vertex;
}

Vertex *vertex_find(Vertex *vertex)
{
    while (vertex && vertex->same)
        vertex = vertex->same;
    return vertex;
}

bool vertex_is_computed(const Explorer *explorer, const Vertex *vertex)
{
    return meaning_of(explorer, vertex->op).def && vertex->has_inputs && !vertex->is_open;
}

Term vertex_variable(Explorer *explorer, const Vertex *vertex, Role role, unsigned width)
{
    return smt_variable(&explorer->smt, (uint64_t)vertex->number * ROLE_COUNT + role, width);
}

bool vertex_is_mixed(Explorer *explorer, Vertex *vertex)
{
    vertex = vertex_find(vertex);
    if (!explorer->program->dialect || vertex->form)
        return vertex->form == FORM_MIXED;
    vertex->form = explore_choose(explorer, 2) ? FORM_MIXED : FORM_UNIFORM;
    if (vertex->form == FORM_UNIFORM)
        return false;
    Term size = vertex_variable(explorer, vertex, ROLE_SIZE, 63);
    explore_approximate(explorer, "it may be wrong for a constant whose elements differ, which is not replayed");
    explore_assume(explorer, vertex_has_axes(explorer, vertex));
    explore_assume(explorer, smt_not(&explorer->smt, smt_equal(&explorer->smt, size, smt_bits(&explorer->smt, 1, 63))));
    return true;
}

Term vertex_has_axes(Explorer *explorer, Vertex *vertex)
{
    return explorer->program->dialect ? vertex_variable(explorer, vertex_find(vertex), ROLE_HAS_AXES, 0) : NEVER;
}

bool vertex_is_constant(Explorer *explorer, Vertex *vertex, bool must)
{
    vertex = vertex_find(vertex);
    if (vertex->kind == VERTEX_ANY)
        vertex->kind = must || explore_choose(explorer, 2) ? VERTEX_CONSTANT : VERTEX_NOT_CONSTANT;
    return vertex->kind == VERTEX_CONSTANT;
}

static bool may_have(Explorer *explorer, const Vertex *vertex, OpId op)
{
    const Op *own = &explorer->program->ops.ops.items[op];
    for (const Exclusion *exclusion = vertex->excluded; exclusion; exclusion = exclusion->next)
        if (exclusion->op == op)
            return false;
    if (vertex->has_inputs && (vertex->arity < own->min_inputs || vertex->arity > own->max_inputs))
        return false;
    return vertex->kind != VERTEX_CONSTANT && (!vertex->must_commute || own->flags & OP_COMMUTATIVE);
}

bool vertex_has_operator(Explorer *explorer, Vertex *vertex, OpId op, bool must)
{
    vertex = vertex_find(vertex);
    if (vertex->op || !may_have(explorer, vertex, op))
        return vertex->op == op;
    if (!must && explore_choose(explorer, 2)) {
        vertex->excluded = arena_copy(&explorer->arena, &(Exclusion){op, vertex->excluded}, 1, sizeof(Exclusion));
        return false;
    }
    if (vertex->has_value)
        explore_unsupported(explorer, "it looks into a value after computing it");
    vertex->kind = VERTEX_OPERATION;
    vertex->op = op;
    return true;
}

void vertex_make_inputs(Explorer *explorer, Vertex *vertex, uint32_t arity)
{
    assert(!vertex->has_inputs);
    vertex->inputs = arena_alloc(&explorer->arena, arity, sizeof(void *));
    vertex->arity = arity;
    vertex->has_inputs = true;
    vertex->has_types = false;
}

static bool reads(Explorer *explorer, const Vertex *vertex, const Vertex *other)
{
    explore_step(explorer);
    for (uint32_t i = 0; i < vertex->arity; i++) {
        const Vertex *input = vertex_find(vertex->inputs[i]);
        if (input && (input == other || reads(explorer, input, other)))
            return true;
    }
    return false;
}

static bool unify(Explorer *explorer, Vertex *a, Vertex *b);

/* Attributes that both have stay apart, which only admits more. */
static bool unify_operations(Explorer *explorer, Vertex *kept, Vertex *other)
{
    kept->must_commute |= other->must_commute;
    if (other->op && !vertex_has_operator(explorer, kept, other->op, true))
        return false;
    if (kept->op && !may_have(explorer, other, kept->op))
        return false;
    if (!kept->attributes)
        kept->attributes = other->attributes;
    kept->has_types = false;
    if (!kept->has_inputs) {
        kept->has_inputs = other->has_inputs;
        kept->inputs = other->inputs;
        kept->arity = other->arity;
        kept->is_open = other->is_open;
        return true;
    }
    if (other->has_inputs && (kept->is_open || other->is_open))
        explore_unsupported(explorer, "comparing nodes with any number of inputs is not translated");
    for (uint32_t i = 0; other->has_inputs && i < MAX(kept->arity, other->arity); i++)
        if (!unify(explorer, i < kept->arity ? kept->inputs[i] : NULL, i < other->arity ? other->inputs[i] : NULL))
            return false;
    return true;
}

/* False leaves them half merged, so the path must end. */
static bool unify(Explorer *explorer, Vertex *a, Vertex *b)
{
    a = vertex_find(a);
    b = vertex_find(b);
    if (a == b || !a || !b)
        return a == b;
    Vertex *kept = a->number < b->number ? a : b, *other = kept == a ? b : a;
    if ((a->dtype && b->dtype && a->dtype != b->dtype) || reads(explorer, a, b) || reads(explorer, b, a))
        return false;
    if (a->kind && b->kind && (a->kind == VERTEX_CONSTANT) != (b->kind == VERTEX_CONSTANT))
        return false;
    if (a->has_value && b->has_value)
        explore_assume(explorer, sym_identical(explorer, a->value, b->value));
    if (!kept->has_value && other->has_value) {
        kept->has_value = true;
        kept->value = other->value;
        kept->undefined = other->undefined;
        kept->variable = other->variable;
    }
    other->same = kept;
    kept->kind = MAX(a->kind, b->kind);
    kept->dtype = MAX(a->dtype, b->dtype);
    kept->is_bare |= other->is_bare;
    if (!kept->name.length)
        kept->name = other->name;
    return unify_operations(explorer, kept, other);
}

bool vertex_is_same(Explorer *explorer, Vertex *a, Vertex *b, bool must)
{
    a = vertex_find(a);
    b = vertex_find(b);
    if (a == b)
        return true;
    if (a->is_new || b->is_new)
        explore_unsupported(explorer, "comparing a new node with another is not translated");
    if (explore_ask(explorer, ASKS_SAME, MIN(a->number, b->number), MAX(a->number, b->number), must)) {
        if (!unify(explorer, a, b))
            explore_abandon(explorer);
        return true;
    }
    if (a->kind == VERTEX_CONSTANT && b->kind == VERTEX_CONSTANT && !explorer->program->dialect) {
        DType dtype = vertex_dtype(explorer, a);
        Sym first = vertex_value(explorer, a), second = vertex_value(explorer, b);
        if (dtype_is_integer(dtype) && dtype == vertex_dtype(explorer, b))
            explore_assume(explorer, smt_not(&explorer->smt, sym_identical(explorer, first, second)));
    }
    return false;
}

void vertex_set_attribute(Explorer *explorer, Vertex *vertex, uint32_t index, Sym value)
{
    Meaning meaning = meaning_of(explorer, vertex->op);
    if (!vertex->attributes)
        vertex->attributes = arena_alloc(&explorer->arena, meaning.op->default_count, sizeof(void *));
    if (meaning.is_of_dialect && meaning.op->defaults[index].value.kind == VAL_FLOAT)
        value = sym_convert(explorer, value, DTYPE_F32);
    value.dtype = DTYPE_UNKNOWN;
    vertex->attributes[index] = arena_copy(&explorer->arena, &value, 1, sizeof value);
}

/* One that is free is of the kind of its default. */
static Sym free_attribute(Explorer *explorer, Vertex *vertex, Meaning meaning, const Attr *standard)
{
    if (standard->value.kind != VAL_INT && standard->value.kind != VAL_FLOAT && standard->value.kind != VAL_BOOL)
        return sym_uninterpreted(explorer,
                                 arena_printf(&explorer->arena,
                                              "the attribute `%s` is not translated, since its default is no number",
                                              standard->name));
    DType dtype = val_natural_dtype(standard->value, meaning.is_of_dialect ? DTYPE_F32 : DTYPE_F64);
    Term variable = explore_variable(explorer, dtype == DTYPE_BOOL ? 1 : dtype_width(dtype));
    vec_push(explorer->heap, &explorer->free_attributes, (FreeAttribute){vertex, standard->name, variable, dtype});
    return sym_element(explorer, variable, dtype);
}

Sym vertex_attribute(Explorer *explorer, Vertex *vertex, uint32_t index)
{
    Meaning meaning = meaning_of(explorer, vertex->op);
    assert(index < meaning.op->default_count && meaning.op->defaults);
    const Attr *standard = &meaning.op->defaults[index];
    if (index == 0 && meaning.op->signature && meaning.op->signature->has_result_key)
        return sym_of(explorer, val_dtype(vertex_dtype(explorer, vertex)));
    if (!vertex->attributes || !vertex->attributes[index])
        vertex_set_attribute(explorer, vertex, index,
                             vertex->is_new ? sym_of(explorer, standard->value)
                                            : free_attribute(explorer, vertex, meaning, standard));
    return *vertex->attributes[index];
}
