#include "measure/values.h"

#include "rewrite/surgery.h"

const Datum *values_find(const Values *values, Str name)
{
    vec_each (value, values)
        if (str_equal(value->name, name))
            return &value->datum;
    return NULL;
}

Terminals values_inputs(Graph *graph)
{
    Terminals inputs = {0};
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs) {
        const NodeExtra *extra = graph_extra(graph, *input);
        vec_push(graph->heap, &inputs,
                 (Terminal){graph_name(graph, *input), *input, extra->declared, extra->initial != NULL});
    }
    return inputs;
}

Terminals values_outputs(Graph *graph)
{
    const Region *region = graph_region(graph, MAIN_REGION);
    Terminals outputs = {0};
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++) {
        Terminal output = {lookup_output_name(graph, i), graph_operand(graph, region->result, i),
                           .declared = region->outputs[i].declared};
        if (!output.name.length)
            output.name = str_of(arena_printf(&graph->arena, "#%u", i));
        vec_push(graph->heap, &outputs, output);
    }
    return outputs;
}

const Terminal *values_terminal(const Terminals *terminals, Str name)
{
    vec_each (terminal, terminals)
        if (str_equal(terminal->name, name))
            return terminal;
    return NULL;
}

const char *values_type_text(Arena *arena, const Graph *graph, const Type *type)
{
    Writer text = writer_to_memory(arena->heap);
    type_write(&text, graph->dims, type);
    return writer_take(&text, arena).data;
}

const char *values_tensor_text(Arena *arena, const Tensor *tensor)
{
    Writer text = writer_to_memory(arena->heap);
    writer_printf(&text, "%s[", dtype_name(tensor->dtype));
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        writer_printf(&text, "%s%lld", axis ? ", " : "", (long long)tensor->dims[axis]);
    writer_char(&text, ']');
    return writer_take(&text, arena).data;
}
