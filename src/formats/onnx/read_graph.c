/* The first pass over a graph or a function: its inputs and initializers are built, and every name is resolved. */
#include "formats/onnx/reader.h"

static bool holds_separator(Str text)
{
    return text.length && memchr(text.data, ':', text.length);
}

/* "Name", "domain::Name", and for an overload "domain::Name:overload". */
static Str op_name(Reader *reader, Str domain, Str type, Str overload)
{
    if (!domain.length && !overload.length && !holds_separator(type))
        return type;
    reader->text.length = 0;
    writer_str(&reader->text, domain);
    writer_text(&reader->text, "::");
    writer_str(&reader->text, type);
    if (overload.length)
        writer_char(&reader->text, ':');
    writer_str(&reader->text, overload);
    return writer_contents(&reader->text);
}

OpId read_op(Reader *reader, Str domain, Str type, Str overload)
{
    if (!type.length)
        read_fail(reader, "a node or a function has no operator name");
    OpId op = graph_intern_op(reader->graph, op_name(reader, source_domain(domain), type, overload));
    if (!op)
        read_fail(reader, "the model has more than %d different operators", OP_LIMIT - OP_FIRST);
    while (reader->model->ops.count <= op)
        vec_push(reader->heap, &reader->model->ops, (OpSource){0});
    OpSource *source = &reader->model->ops.items[op];
    if (!source->type.length)
        *source = (OpSource){.domain = source_domain(domain), .type = type, .overload = overload};
    if (op < OP_FIRST || !str_equal(source->type, type) || !str_equal(source->overload, overload))
        read_fail(reader, "the operator name `%s` is ambiguous", read_shown(reader, type));
    return op;
}

uint32_t read_lookup(const Scope *scope, Str name)
{
    uint32_t found = 0;
    for (; scope && !found && name.length; scope = scope->parent)
        found = strmap_get(&scope->names, name);
    return found;
}

static uint32_t define(Reader *reader, Scope *scope, Str name, uint32_t step, NodeId value)
{
    if (!name.length)
        read_fail(reader, "an input or an initializer has no name");
    uint32_t *place = strmap_at(reader->heap, &scope->names, name);
    if (*place)
        read_fail(reader, "the value `%s` is defined twice", read_shown(reader, name));
    *place = (uint32_t)reader->definitions.count;
    vec_push(reader->heap, &reader->definitions, (Definition){name, scope, step, value});
    reader->has_shadows = reader->has_shadows || read_lookup(scope->parent, name);
    if (value)
        graph_set_name(reader->graph, value, name);
    return *place;
}

/* A value of an outer graph must come before the node there that holds this one. */
static uint32_t resolve(Reader *reader, Scope *scope, Str name)
{
    uint32_t found = read_lookup(scope, name);
    if (!found)
        read_fail(reader, "the value `%s` is used but never defined", read_shown(reader, name));
    Scope *owner = reader->definitions.items[found].scope;
    if (owner != scope)
        vec_push(reader->heap, &owner->needs, found);
    return found;
}

/* Inputs and initializers */

typedef Vec(TensorSource *) Initializers;

static void attach_stored(Reader *reader, NodeId value, const TensorSource *stored)
{
    NodeSource *source = arena_new(reader->arena, NodeSource, 1);
    source->stored = stored;
    graph_edit_extra(reader->graph, value)->source = source;
}

static void add_initializer(Reader *reader, Scope *scope, const TensorSource *stored)
{
    Graph *graph = reader->graph;
    if (stored->tensor && (scope->parent || !strmap_get(&reader->trained, stored->name))) {
        define(reader, scope, stored->name, 0,
               graph_append(graph, scope->region, graph_draft_constant(graph, stored->tensor)));
        return;
    }
    NodeId opaque = graph_append(graph, scope->region, graph_draft(graph, OP_OPAQUE, NULL, 0));
    define(reader, scope, stored->name, 0, opaque);
    attach_stored(reader, opaque, stored);
}

static void add_input(Reader *reader, Scope *scope, ValueSource *source, TensorSource *initial)
{
    if (initial && initial->is_input)
        read_fail(reader, "the value `%s` is defined twice", read_shown(reader, source->name));
    if (initial)
        initial->is_input = true;
    source->is_initializer = initial && source_lists_initializers(reader->model->ir_version);
    if (source->is_initializer)
        return;
    NodeId input = graph_add_input(reader->graph, scope->region);
    define(reader, scope, source->name, 0, input);
    if (initial && initial->tensor)
        graph_edit_extra(reader->graph, input)->initial = initial->tensor;
    else if (initial)
        attach_stored(reader, input, initial);
}

static void add_inputs(Reader *reader, Scope *scope, const Initializers *initializers)
{
    StrMap places = {0};
    for (uint32_t i = 0; i < initializers->count; i++) {
        TensorSource *stored = initializers->items[i];
        stored->home = scope->source;
        stored->order = i;
        uint32_t *place = strmap_at(reader->heap, &places, stored->name);
        if (*place)
            read_fail(reader, "the initializer `%s` is defined twice", read_shown(reader, stored->name));
        *place = i + 1;
    }
    for (uint32_t i = 0; i < scope->source->input_count; i++) {
        uint32_t place = strmap_get(&places, scope->source->inputs[i].name);
        assert(place <= initializers->count);
        add_input(reader, scope, &scope->source->inputs[i], place ? initializers->items[place - 1] : NULL);
    }
    vec_each (stored, initializers)
        if (!(*stored)->is_input || source_lists_initializers(reader->model->ir_version))
            add_initializer(reader, scope, *stored);
    strmap_free(reader->heap, &places);
}

/* Nodes */

static void declare_step(Reader *reader, Scope *scope, Str message)
{
    NodeSource *source = arena_new(reader->arena, NodeSource, 1);
    Step step = {.source = source, .first_output = (uint32_t)scope->outputs.count};
    Str domain = {0}, type = {0}, overload = {0};
    source->bytes = message;
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        source->has_more |= field.number > CALL_ATTRIBUTE;
        switch (field.number) {
        case CALL_OUTPUT: {
            Str name = read_bytes(reader, &field);
            uint32_t output = 0;
            if (name.length)
                output = define(reader, scope, name, (uint32_t)scope->steps.count + 1, NO_NODE);
            vec_push(reader->heap, &scope->outputs, output);
            source->output_count++;
            break;
        }
        case CALL_NAME: source->name = read_bytes(reader, &field); break;
        case CALL_OP_TYPE: type = read_bytes(reader, &field); break;
        case CALL_DOMAIN: domain = read_bytes(reader, &field); break;
        case CALL_OVERLOAD: overload = read_bytes(reader, &field); break;
        case CALL_ATTRIBUTE: step.attr_count++; break;
        default: break;
        }
    }
    step.op = read_op(reader, domain, type, overload);
    vec_push(reader->heap, &scope->steps, step);
}

static void resolve_step(Reader *reader, Scope *scope, Step *step)
{
    Field field;
    scope->reading = step;
    step->first_need = (uint32_t)scope->needs.count;
    for (Wire wire = wire_of(step->source->bytes); read_next(reader, &wire, &field);) {
        if (field.number == CALL_INPUT) {
            uint32_t input = read_bytes(reader, &field).length ? resolve(reader, scope, field.bytes) : 0;
            vec_push(reader->heap, &scope->needs, input);
            step->input_count++;
        }
    }
    if (step->attr_count)
        step->attrs = arena_new(reader->arena, Attr, step->attr_count);
    uint32_t count = 0;
    for (Wire wire = wire_of(step->source->bytes); count < step->attr_count && read_next(reader, &wire, &field);)
        if (field.number == CALL_ATTRIBUTE)
            step->attrs[count++] = read_attr(reader, scope, read_bytes(reader, &field));
    read_require_distinct(reader, step->attrs, count, reader->model->ops.items[step->op].type);
    step->need_count = (uint32_t)scope->needs.count - step->first_need;
}

/* A graph or a function as a whole */

typedef enum Part {
    PART_OTHER,
    PART_NODE,
    PART_INPUT,
    PART_OUTPUT,
    PART_INFO,
    PART_DENSE,
    PART_SPARSE,
    PART_COUNT
} Part;

static Part part_of(const Scope *scope, uint32_t number)
{
    static const uint8_t of_graph[16] = {
        [GRAPH_NODE] = PART_NODE,       [GRAPH_INPUT] = PART_INPUT,       [GRAPH_OUTPUT] = PART_OUTPUT,
        [GRAPH_VALUE_INFO] = PART_INFO, [GRAPH_INITIALIZER] = PART_DENSE, [GRAPH_SPARSE_INITIALIZER] = PART_SPARSE};
    static const uint8_t of_function[16] = {[FUNCTION_NODE] = PART_NODE,
                                            [FUNCTION_INPUT] = PART_INPUT,
                                            [FUNCTION_OUTPUT] = PART_OUTPUT,
                                            [FUNCTION_VALUE_INFO] = PART_INFO};
    if (number >= COUNT_OF(of_graph))
        return PART_OTHER;
    if (scope->is_function)
        return (Part)of_function[number];
    return (Part)of_graph[number];
}

/* A function's inputs and outputs are bare names. */
static ValueSource read_port(Reader *reader, const Scope *scope, Str bytes)
{
    if (scope->is_function)
        return (ValueSource){.name = bytes};
    return read_value_info(reader, bytes);
}

static void make_room(Reader *reader, Scope *scope)
{
    RegionSource *source = scope->source;
    size_t counts[PART_COUNT] = {0};
    Field field;
    for (Wire wire = wire_of(source->bytes); read_next(reader, &wire, &field);) {
        counts[part_of(scope, field.number)]++;
        if (field.number == GRAPH_NAME && !scope->is_function)
            graph_region(reader->graph, scope->region)->name = read_bytes(reader, &field);
    }
    source->inputs = arena_new(reader->arena, ValueSource, counts[PART_INPUT]);
    source->infos = arena_new(reader->arena, ValueSource, counts[PART_INFO]);
    scope->result_sources = arena_new(reader->arena, ValueSource, counts[PART_OUTPUT]);
    vec_reserve(reader->heap, &scope->steps, counts[PART_NODE]);
}

static void declare_parts(Reader *reader, Scope *scope)
{
    RegionSource *source = scope->source;
    Initializers initializers = {0};
    Field field;
    for (Wire wire = wire_of(source->bytes); read_next(reader, &wire, &field);) {
        Part part = part_of(scope, field.number);
        if (part == PART_OTHER)
            continue;
        Str bytes = read_bytes(reader, &field);
        switch (part) {
        case PART_NODE: declare_step(reader, scope, bytes); break;
        case PART_INPUT: source->inputs[source->input_count++] = read_port(reader, scope, bytes); break;
        case PART_OUTPUT: scope->result_sources[source->output_count++] = read_port(reader, scope, bytes); break;
        case PART_INFO: source->infos[source->info_count++] = read_value_info(reader, bytes); break;
        case PART_DENSE: vec_push(reader->heap, &initializers, read_tensor(reader, bytes)); break;
        case PART_SPARSE: vec_push(reader->heap, &initializers, read_sparse(reader, bytes)); break;
        default: break;
        }
    }
    add_inputs(reader, scope, &initializers);
    vec_free(reader->heap, &initializers);
}

Scope *read_scope(Reader *reader, Str message, RegionKind kind, Scope *parent)
{
    Scope *scope = heap_new(reader->heap, Scope, 1);
    *scope = (Scope){.parent = parent, .is_function = kind == REGION_FUNCTION};
    assert((parent != NULL) == (kind == REGION_NESTED));
    RegionId around = MAIN_REGION;
    if (parent) {
        around = parent->region;
        scope->depth = parent->depth + 1;
        scope->next_nested = parent->reading->nested;
        parent->reading->nested = scope;
    }
    if (scope->depth >= MAX_NESTING)
        read_fail(reader, "graphs are nested more than %d deep", MAX_NESTING);
    scope->region = graph_add_region(reader->graph, kind, around);
    scope->source = arena_new(reader->arena, RegionSource, 1);
    scope->source->bytes = message;
    graph_region(reader->graph, scope->region)->source = scope->source;
    make_room(reader, scope);
    declare_parts(reader, scope);
    vec_each (step, &scope->steps)
        resolve_step(reader, scope, step);
    for (uint32_t i = 0; i < scope->source->output_count; i++) {
        uint32_t result = resolve(reader, scope, scope->result_sources[i].name);
        vec_push(reader->heap, &scope->results, result);
    }
    return scope;
}
