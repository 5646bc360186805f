/* Cutting the main graph at new inputs and outputs. */
#include "graph/stale.h"
#include "graph/uses.h"
#include "rewrite/surgery.h"

#define PRESENT_PORTS "..."

/* An input or an output that the graph is to have. */
typedef struct Port {
    Str name;
    NodeId value;
    DType dtype;      /* that was asked for, if any */
    const Type *type; /* to declare */
    bool is_implied;  /* by `...`, or as a weight */
    uint32_t output;  /* if it is implied by a present output, which may have no name: that one, counted from 1 */
} Port;

typedef Vec(Port) Ports;

typedef struct Cut {
    Graph *graph;
    Diags *diags;
    StrMap index;
    StrMap present_outputs; /* by name, counted from 1 */
    Ports inputs, outputs;
    StrMap places; /* of the ports in the list that is being read, likewise */
} Cut;

/* Reading the lists */

/* Takes the next item off a list. */
static Str next_item(Str *list)
{
    const char *comma = memchr(list->data, ',', list->length);
    Str item = *list;
    *list = (Str){0};
    if (comma) {
        *list = (Str){comma + 1, item.length - (size_t)(comma + 1 - item.data)};
        item.length = (size_t)(comma - item.data);
    }
    return item;
}

/* Takes `:f16` off an item. */
static DType take_dtype(Str *item)
{
    size_t start = item->length;
    while (start && item->data[start - 1] != ':')
        start--;
    Str suffix = {item->data + start, item->length - start};
    DType dtype = dtype_known_as(suffix);
    if (!start || !dtype)
        return DTYPE_UNKNOWN;
    item->length = start - 1;
    return dtype;
}

bool cut_lists(const PortLists *lists, Str name)
{
    vec_each (list, lists) {
        if (str_equal(*list, name))
            return true;
        for (Str rest = *list; rest.length;) {
            Str item = next_item(&rest);
            take_dtype(&item);
            if (str_equal(item, name))
                return true;
        }
    }
    return false;
}

/* A port that is named twice keeps its first place. */
static void add_port(Cut *cut, Ports *ports, Port port)
{
    uint32_t *place = strmap_at(cut->graph->heap, &cut->places, port.name);
    Port *known = *place ? &ports->items[*place - 1] : NULL;
    if (!known || known->value != port.value || (known->is_implied && port.is_implied)) {
        vec_push(cut->graph->heap, ports, port);
        if (!known)
            *place = (uint32_t)ports->count;
    } else if (!port.is_implied) {
        *known = port;
    }
}

/* A reader of files adds outputs that only keep a value alive. */
static bool is_hidden(const Region *region, uint32_t output)
{
    return region->source && !region->outputs[output].source && !region->outputs[output].declared;
}

static void add_present(Cut *cut, Ports *ports)
{
    Graph *graph = cut->graph;
    const Region *region = graph_region(graph, MAIN_REGION);
    if (ports == &cut->inputs) {
        vec_each (input, &region->inputs)
            add_port(cut, ports, (Port){graph_name(graph, *input), *input, .is_implied = true});
        return;
    }
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++)
        if (!is_hidden(region, i))
            add_port(cut, ports,
                     (Port){lookup_output_name(graph, i), graph_operand(graph, region->result, i), .is_implied = true,
                            .output = i + 1});
}

/* A name may itself hold a comma or a colon, so the whole text is tried first. */
static bool read_list(Cut *cut, Str list, Ports *ports)
{
    while (list.length) {
        Port port = {.name = list};
        if (strmap_get(&cut->index, list))
            list = (Str){0};
        else
            port.name = next_item(&list);
        if (str_is(port.name, PRESENT_PORTS)) {
            add_present(cut, ports);
            continue;
        }
        if (!strmap_get(&cut->index, port.name))
            port.dtype = take_dtype(&port.name);
        port.value = strmap_get(&cut->index, port.name);
        if (!port.value) {
            lookup_report_missing(cut->graph, &cut->index, port.name, cut->diags);
            return false;
        }
        port.name = arena_str(&cut->graph->arena, port.name);
        add_port(cut, ports, port);
    }
    return true;
}

static bool read_lists(Cut *cut, const PortLists *lists, Ports *ports)
{
    strmap_free(cut->graph->heap, &cut->places);
    if (!lists->count)
        add_present(cut, ports);
    vec_each (list, lists)
        if (!read_list(cut, *list, ports))
            return false;
    return true;
}

/* Types */

static void index_present_outputs(Cut *cut)
{
    Graph *graph = cut->graph;
    const Region *region = graph_region(graph, MAIN_REGION);
    for (uint32_t i = graph_arity(graph, region->result); i-- > 0;)
        if (!is_hidden(region, i))
            *strmap_at(graph->heap, &cut->present_outputs, lookup_output_name(graph, i)) = i + 1;
}

/* NULL if the port is none of the present outputs. */
static const RegionOutput *present_output(const Cut *cut, const Port *port)
{
    const Region *region = graph_region(cut->graph, MAIN_REGION);
    uint32_t place = port->output;
    if (!place)
        place = strmap_get(&cut->present_outputs, port->name);
    if (!place || graph_operand(cut->graph, region->result, place - 1) != port->value)
        return NULL;
    return &region->outputs[place - 1];
}

/* A runtime enforces the sizes of an input, so of an inner value's declaration only the rank is taken. */
static const Type *type_of_value(const Cut *cut, const Port *port)
{
    Graph *graph = cut->graph;
    const Type *declared = graph_extra(graph, port->value)->declared;
    if (graph_op(graph, port->value) == OP_INPUT)
        return declared;
    const RegionOutput *output = present_output(cut, port);
    if (output && output->declared)
        declared = output->declared;
    const Type *type = stale_declarable(graph, graph_type(graph, port->value));
    if (type_rank(type) == RANK_UNKNOWN && type_rank(declared) != RANK_UNKNOWN)
        return type_tensor(&graph->arena, declared->dtype, declared->rank, NULL);
    return type;
}

static bool is_converted(Graph *graph, const Port *port)
{
    DType own = type_dtype(graph_type(graph, port->value));
    return port->dtype && own && own != port->dtype;
}

static bool choose_type(Cut *cut, Port *port, const Type *type)
{
    Graph *graph = cut->graph;
    bool is_tensor = !type || type->kind == TYPE_TENSOR;
    if (port->dtype && (!is_tensor || (is_converted(graph, port) && !(graph->dialect && graph->dialect->convert)))) {
        diag_error(cut->diags, SPAN_OF_FILE(graph->path), "`%.*s` cannot be converted to %s", STR_ARG(port->name),
                   dtype_name(port->dtype));
        return false;
    }
    port->type = type;
    if (port->dtype && type)
        port->type = type_tensor(&graph->arena, port->dtype, type->rank, type->dims);
    else if (port->dtype)
        port->type = type_tensor(&graph->arena, port->dtype, RANK_UNKNOWN, NULL);
    bool needs_type = graph_region(graph, MAIN_REGION)->source && !port->is_implied;
    if (needs_type && is_tensor && !type_dtype(port->type)) {
        diag_error(cut->diags, SPAN_OF_FILE(graph->path), "the dtype of `%.*s` is not known", STR_ARG(port->name));
        diag_help(cut->diags, "give it after the name, as in `%.*s:f32`", STR_ARG(port->name));
        return false;
    }
    return true;
}

static bool choose_types(Cut *cut)
{
    vec_each (port, &cut->inputs)
        if (!choose_type(cut, port, type_of_value(cut, port)))
            return false;
    vec_each (port, &cut->outputs) {
        const RegionOutput *output = present_output(cut, port);
        const Type *type = type_of_value(cut, port);
        bool is_input = graph_op(cut->graph, port->value) == OP_INPUT;
        if (is_input && is_converted(cut->graph, port) && str_equal(port->name, graph_name(cut->graph, port->value))) {
            diag_error(cut->diags, SPAN_OF_FILE(cut->graph->path),
                       "`%.*s` is an input, so it cannot be an output of another dtype", STR_ARG(port->name));
            return false;
        }
        if (output && (output->declared || !port->dtype))
            type = output->declared;
        if (!choose_type(cut, port, type))
            return false;
    }
    return true;
}

/* Changing the graph */

/* The caller owns a reference to the new node. */
static NodeId add_conversion(Graph *graph, NodeId value, DType dtype, NodeId before)
{
    NodeId node = graph->dialect->convert(graph, value, dtype);
    graph_attach(graph, MAIN_REGION, node, before);
    return node;
}

static void set_outputs(Cut *cut)
{
    Graph *graph = cut->graph;
    Region *region = graph_region(graph, MAIN_REGION);
    uint32_t count = (uint32_t)cut->outputs.count;
    NodeId old_result = region->result, *values = arena_new(&graph->arena, NodeId, count);
    RegionOutput *outputs = arena_new(&graph->arena, RegionOutput, count);
    for (uint32_t i = 0; i < count; i++) {
        const Port *port = &cut->outputs.items[i];
        const RegionOutput *present = present_output(cut, port);
        outputs[i] = (RegionOutput){port->name, .declared = port->type};
        if (present)
            outputs[i].source = present->source;
        if (is_converted(graph, port))
            values[i] = add_conversion(graph, port->value, port->dtype, NO_NODE);
        else
            values[i] = graph_retain(graph, port->value);
    }
    graph_set_outputs(graph, MAIN_REGION, values, count);
    region->outputs = outputs;
    for (uint32_t i = 0; i < count; i++)
        graph_release(graph, values[i]);
    graph_unpin(graph, old_result);
}

/* Puts a new input in the place of the port's value, and holds that instead. */
static void replace_by_input(Graph *graph, Port *port)
{
    NodeId old = port->value, input = graph_add_input(graph, MAIN_REGION), successor;
    graph_set_name(graph, input, port->name);
    graph_set_type(graph, input, port->type);
    graph_edit_extra(graph, input)->declared = port->type;
    if (is_converted(graph, port))
        successor =
            add_conversion(graph, input, type_dtype(graph_type(graph, old)), graph_region(graph, MAIN_REGION)->first);
    else
        successor = graph_retain(graph, input);
    graph_set_name(graph, old, (Str){0}); /* its node may stay for another of its outputs */
    graph_replace(graph, old, successor);
    graph_release(graph, successor);
    graph_release(graph, old);
    port->value = graph_retain(graph, input);
}

static void remove_unread(Graph *graph)
{
    IdVec pinned = {0};
    graph_each_node (node, graph, MAIN_REGION)
        if (graph_has(graph, node, NODE_PINNED) && !graph_is_effect(graph, node))
            vec_push(graph->heap, &pinned, node);
    vec_each (node, &pinned)
        graph_unpin(graph, *node);
    vec_free(graph->heap, &pinned);
}

/* The listed inputs come first. Any other stays only if it is read, and is then missing unless it has a default. */
static bool set_inputs(Cut *cut)
{
    Graph *graph = cut->graph;
    IdVec *inputs = &graph_region(graph, MAIN_REGION)->inputs, all = *inputs;
    *inputs = (IdVec){0};
    IntMap kept = {0};
    vec_each (port, &cut->inputs) {
        bool is_read = graph_use_count(graph, port->value);
        if (!is_read && !port->is_implied)
            diag_warning(cut->diags, SPAN_OF_FILE(graph->path), "no output depends on the input `%.*s`",
                         STR_ARG(port->name));
        if ((is_read || !port->is_implied) && !(*intmap_at(graph->heap, &kept, port->value))++)
            vec_push(graph->heap, inputs, port->value);
        graph_release(graph, port->value);
    }
    Writer missing = writer_to_memory(graph->heap);
    size_t missing_count = 0;
    vec_each (input, &all) {
        if (intmap_get(&kept, *input))
            continue;
        if (!graph_use_count(graph, *input)) {
            graph_unpin(graph, *input);
            continue;
        }
        vec_push(graph->heap, inputs, *input);
        if (graph_extra(graph, *input)->initial)
            continue;
        if (missing_count++)
            writer_text(&missing, ", ");
        writer_printf(&missing, "`%.*s`", STR_ARG(graph_name(graph, *input)));
    }
    if (missing_count) {
        diag_error(cut->diags, SPAN_OF_FILE(graph->path), "the outputs also depend on %s, which `--inputs` lacks",
                   writer_contents(&missing).data);
        diag_help(cut->diags, "add what is missing, or add `" PRESENT_PORTS "` for all the old inputs that are needed");
    }
    writer_free(&missing);
    intmap_free(graph->heap, &kept);
    vec_free(graph->heap, &all);
    return !missing_count;
}

static bool apply(Cut *cut)
{
    Graph *graph = cut->graph;
    graph->has_lost_names = true;
    vec_each (port, &cut->inputs)
        graph_retain(graph, port->value);
    set_outputs(cut);
    vec_each (port, &cut->inputs)
        if (graph_op(graph, port->value) != OP_INPUT || port->dtype)
            replace_by_input(graph, port);
    remove_unread(graph);
    return set_inputs(cut);
}

bool cut_graph(Graph *graph, const PortLists *inputs, const PortLists *outputs, Diags *diags)
{
    assert(graph->links);
    Cut cut = {graph, diags, .index = lookup_index(graph)};
    index_present_outputs(&cut);
    bool ok = read_lists(&cut, inputs, &cut.inputs) && read_lists(&cut, outputs, &cut.outputs) && choose_types(&cut) &&
              apply(&cut);
    strmap_free(graph->heap, &cut.index);
    strmap_free(graph->heap, &cut.present_outputs);
    strmap_free(graph->heap, &cut.places);
    vec_free(graph->heap, &cut.inputs);
    vec_free(graph->heap, &cut.outputs);
    return ok;
}
