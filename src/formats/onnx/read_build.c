/* The second pass: nodes are built in the order of the file, except that each comes after what it needs. */
#include "dialects/onnx/schema/coerce.h"
#include "dialects/onnx/schema/facts.h"
#include "formats/onnx/reader.h"

/* The values of these definitions as the scope sees them, in `ids`. */
static const NodeId *values_of(Reader *reader, const Scope *scope, const IdVec *list, uint32_t first, uint32_t count)
{
    vec_reserve(reader->heap, &reader->ids, (size_t)count + 1);
    for (uint32_t i = 0; i < count; i++)
        reader->ids.items[i] =
            graph_capture(reader->graph, scope->region, reader->definitions.items[list->items[first + i]].value);
    return reader->ids.items;
}

static NodeId draft_constant(Reader *reader, const Scope *scope, const Step *step)
{
    Graph *graph = reader->graph;
    if (!(graph->ops.ops.items[step->op].schema & TRAIT_CONSTANT) || step->attr_count != 1 || step->input_count ||
        step->source->output_count != 1 || !scope->outputs.items[step->first_output])
        return NO_NODE;
    Tensor *tensor = coerce_constant(graph, step->attrs);
    if (!tensor)
        return NO_NODE;
    step->source->constant = step->attrs;
    return graph_draft_constant(graph, tensor);
}

/* Optional outputs that are left out at the end do not count. */
static uint32_t output_count(Reader *reader, const Scope *scope, const Step *step)
{
    uint32_t count = step->source->output_count;
    for (; count > 1 && !scope->outputs.items[step->first_output + count - 1]; count--) {
        const Schema *schema = schema_of(reader->graph, step->op);
        if (!schema)
            break;
        const SchemaPort *port = schema_port(schema->outputs, count - 1);
        if (!port || port->form != PORT_OPTIONAL)
            break;
    }
    return count;
}

static NodeId draft_operator(Reader *reader, const Scope *scope, const Step *step)
{
    for (Scope *nested = step->nested, *next; nested; nested = next) {
        next = nested->next_nested;
        read_build(reader, nested);
    }
    const NodeId *operands = values_of(reader, scope, &scope->needs, step->first_need, step->input_count);
    NodeId draft = graph_draft(reader->graph, step->op, operands, step->input_count);
    graph_set_output_count(reader->graph, draft, output_count(reader, scope, step));
    if (step->attr_count)
        graph_set_attrs(reader->graph, draft, step->attrs, step->attr_count);
    return draft;
}

static void build_step(Reader *reader, const Scope *scope, const Step *step)
{
    Graph *graph = reader->graph;
    NodeId node = draft_constant(reader, scope, step);
    assert(step->needs_met == step->need_count);
    if (!node)
        node = draft_operator(reader, scope, step);
    node = graph_append(graph, scope->region, node);
    NodeExtra *extra = graph_edit_extra(graph, node);
    extra->source = extra->metadata = step->source;
    extra->node_name = step->source->name;
    step->source->node = node;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        uint32_t output = i < step->source->output_count ? scope->outputs.items[step->first_output + i] : 0;
        if (output) {
            reader->definitions.items[output].value = value;
            graph_set_name(graph, value, reader->definitions.items[output].name);
        } else {
            graph_edit_extra(graph, value)->omitted = true;
        }
    }
}

/* The next node of this scope that the step is waiting for, counted from 1; else 0. */
static uint32_t next_need(Reader *reader, const Scope *scope, Step *step)
{
    while (step->needs_met < step->need_count) {
        const Definition *need = &reader->definitions.items[scope->needs.items[step->first_need + step->needs_met++]];
        if (need->value || need->scope != scope)
            continue;
        if (scope->steps.items[need->step - 1].state == STEP_VISITED)
            read_fail(reader, "the graph has a cycle through the value `%s`", read_shown(reader, need->name));
        return need->step;
    }
    return 0;
}

static void build_steps(Reader *reader, Scope *scope)
{
    IdVec waiting = {0};
    for (uint32_t first = 0; first < scope->steps.count; first++) {
        if (scope->steps.items[first].state == STEP_WAITING)
            vec_push(reader->heap, &waiting, first);
        while (waiting.count) {
            Step *step = &scope->steps.items[vec_last(&waiting)];
            step->state = STEP_VISITED;
            uint32_t need = next_need(reader, scope, step);
            if (need) {
                vec_push(reader->heap, &waiting, need - 1);
                reader->is_reordered = true;
            } else {
                build_step(reader, scope, step);
                step->state = STEP_BUILT;
                waiting.count--;
            }
        }
    }
    vec_free(reader->heap, &waiting);
}

static void give_type(Graph *graph, NodeId value, const Type *type)
{
    if (graph_op(graph, value) != OP_CONST && graph_op(graph, value) != OP_CAPTURE && !graph->infos[value].type)
        graph_set_type(graph, value, type);
}

/* What a nested graph says of an outer value holds only there, so it is not passed on. */
static void describe_values(Reader *reader, const Scope *scope, ValueSource *sources, uint32_t count)
{
    for (ValueSource *source = sources; source < sources + count; source++) {
        NodeId value = reader->definitions.items[strmap_get(&scope->names, source->name)].value;
        source->is_capture = !value && read_lookup(scope->parent, source->name);
        if (!value)
            continue;
        NodeExtra *extra = graph_edit_extra(reader->graph, value);
        if (!extra->value_source) {
            extra->value_source = source;
            extra->declared = source->type;
            give_type(reader->graph, value, source->type);
        }
        source->first = extra->value_source;
    }
}

static void build_results(Reader *reader, const Scope *scope)
{
    Graph *graph = reader->graph;
    uint32_t count = (uint32_t)scope->results.count;
    const NodeId *values = values_of(reader, scope, &scope->results, 0, count);
    graph_set_outputs(graph, scope->region, values, count);
    for (uint32_t i = 0; i < count; i++) {
        RegionOutput *output = &graph_region(graph, scope->region)->outputs[i];
        output->name = reader->definitions.items[scope->results.items[i]].name;
        if (i < scope->source->output_count) {
            scope->result_sources[i].is_capture = graph_op(graph, values[i]) == OP_CAPTURE;
            output->source = &scope->result_sources[i];
            output->declared = scope->result_sources[i].type;
            give_type(graph, values[i], output->declared);
        }
    }
}

void read_build(Reader *reader, Scope *scope)
{
    build_steps(reader, scope);
    if (!scope->is_function)
        describe_values(reader, scope, scope->source->inputs, scope->source->input_count);
    describe_values(reader, scope, scope->source->infos, scope->source->info_count);
    build_results(reader, scope);
    strmap_free(reader->heap, &scope->names);
    vec_free(reader->heap, &scope->steps);
    vec_free(reader->heap, &scope->outputs);
    vec_free(reader->heap, &scope->needs);
    vec_free(reader->heap, &scope->results);
    heap_free(reader->heap, scope);
}
