/* A graph as JSON, with one node on a line. Every operand is a name or a label, and every constant is a node. */
#include "base/utf8.h"
#include "formats/json/encoder.h"
#include "formats/json/json_graph.h"
#include "formats/text/names.h"
#include "formats/text/spell.h"
#include "graph/blocks.h"
#include "graph/dialect.h"
#include "graph/ir.h"

typedef struct Encoder {
    Graph *graph;
    Writer *out;
    bool all_types;
    uint32_t *labels; /* the n of `#n` for each value; 0 if it goes by its name */
    uint32_t last_label;
    IntMap reserved; /* each n for which the graph has a name `#n` */
    uint32_t depth;
    Taken *taken;
} Encoder;

static void write_region(Encoder *encoder, RegionId id);

/* Layout */

static void new_line(Encoder *encoder)
{
    writer_char(encoder->out, '\n');
    for (uint32_t i = 0; i < encoder->depth; i++)
        writer_bytes(encoder->out, "  ", 2);
}

/* Starts an item of a list or an object that has one on each line. */
static void start_item(Encoder *encoder, size_t index)
{
    if (index > 0)
        writer_char(encoder->out, ',');
    new_line(encoder);
}

static void open_list(Encoder *encoder, const char *key)
{
    writer_printf(encoder->out, "\"%s\": [", key);
    encoder->depth++;
}

static void close_list(Encoder *encoder, size_t count)
{
    encoder->depth--;
    if (count)
        new_line(encoder);
    writer_char(encoder->out, ']');
}

static void end_member(Encoder *encoder)
{
    start_item(encoder, 1);
}

/* Names */

/* A name that looks like a label is told from one by being in Base64. */
static void write_name(Encoder *encoder, Str name)
{
    if (names_is_label(name))
        encode_bytes(encoder->out, name);
    else
        encode_text(encoder->out, name);
}

static void write_use(Encoder *encoder, NodeId value)
{
    value = graph_uncaptured(encoder->graph, value);
    if (!value) {
        writer_text(encoder->out, "null");
    } else if (encoder->labels[value]) {
        writer_text(encoder->out, "\"#");
        writer_int(encoder->out, encoder->labels[value]);
        writer_char(encoder->out, '"');
    } else {
        write_name(encoder, graph_name(encoder->graph, value));
    }
}

/* Notes a name that no label may have. */
static void reserve(Encoder *encoder, Str name)
{
    if (!names_is_label(name))
        return;
    uint32_t number = 0;
    for (size_t i = 1; i < name.length; i++)
        number = number * 10 + (uint32_t)(name.data[i] - '0');
    *intmap_at(encoder->graph->heap, &encoder->reserved, number) = 1;
}

static void reserve_names(Encoder *encoder, RegionId id)
{
    const Graph *graph = encoder->graph;
    const Region *region = graph_region(graph, id);
    vec_each (input, &region->inputs)
        reserve(encoder, graph_name(graph, *input));
    graph_each_node (node, graph, id)
        for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
            reserve(encoder, graph_name(graph, graph_output(graph, node, i)));
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++)
        reserve(encoder, region->outputs[i].name);
}

static uint32_t fresh_label(Encoder *encoder)
{
    while (intmap_get(&encoder->reserved, ++encoder->last_label))
        continue;
    return encoder->last_label;
}

static bool is_read_or_named(const Graph *graph, NodeId value)
{
    return graph->infos[value].name || graph->nodes[value].refs > graph_has(graph, value, NODE_PINNED);
}

/* What is written before and after a name that comes with more. */
static void open_description(Encoder *encoder, bool has_more)
{
    if (has_more)
        writer_text(encoder->out, "{\"name\": ");
}

static void close_description(Encoder *encoder, bool has_more, const Type *type)
{
    if (type) {
        writer_text(encoder->out, ", \"type\": ");
        encode_type(encoder->graph, encoder->out, type);
    }
    if (has_more)
        writer_char(encoder->out, '}');
}

static void write_definition(Encoder *encoder, NodeId value)
{
    Graph *graph = encoder->graph;
    const Type *type = spell_shown_type(graph, value, encoder->all_types);
    const Tensor *initial = graph_extra(graph, value)->initial;
    if (!names_claim(graph->heap, encoder->taken, graph_name(graph, value), value))
        encoder->labels[value] = fresh_label(encoder);
    open_description(encoder, type || initial);
    write_use(encoder, value);
    if (initial) {
        writer_text(encoder->out, ", \"default\": ");
        encode_tensor(graph, encoder->out, initial);
    }
    close_description(encoder, type || initial, type);
}

/* Maps are objects, unless a key is no JSON string. Then they are lists of pairs. */

static void open_entry(Writer *out, size_t index, Str key, bool is_object)
{
    spell_comma(out, index);
    if (!is_object)
        writer_char(out, '[');
    encode_text(out, key);
    writer_text(out, is_object ? ": " : ", ");
}

static void close_entry(Writer *out, bool is_object)
{
    if (!is_object)
        writer_char(out, ']');
}

static void write_attribute(Encoder *encoder, Val value)
{
    Writer *out = encoder->out;
    if (value.kind == VAL_REGION) {
        writer_text(out, "{\"graph\": ");
        write_region(encoder, value.id);
        writer_char(out, '}');
    } else if (value.kind == VAL_LIST && val_first(value).kind == VAL_REGION) {
        writer_char(out, '[');
        for (uint32_t i = 0; i < value.count; i++) {
            spell_comma(out, i);
            write_attribute(encoder, value.items[i]);
        }
        writer_char(out, ']');
    } else {
        encode_value(encoder->graph, out, value);
    }
}

static void write_attributes(Encoder *encoder, const Attr *attrs, uint32_t count)
{
    bool is_object = true;
    for (uint32_t i = 0; i < count; i++)
        is_object &= utf8_is_valid(str_of(attrs[i].name));
    writer_char(encoder->out, is_object ? '{' : '[');
    for (uint32_t i = 0; i < count; i++) {
        open_entry(encoder->out, i, str_of(attrs[i].name), is_object);
        write_attribute(encoder, attrs[i].value);
        close_entry(encoder->out, is_object);
    }
    writer_char(encoder->out, is_object ? '}' : ']');
}

static void write_domains(Encoder *encoder)
{
    bool is_object = true;
    size_t count = 0;
    vec_each (domain, &encoder->graph->domains) {
        is_object &= utf8_is_valid(domain->name);
        count += domain->name.length > 0;
    }
    if (!count)
        return;
    writer_printf(encoder->out, "\"domains\": %c", is_object ? '{' : '[');
    count = 0;
    vec_each (domain, &encoder->graph->domains) {
        if (!domain->name.length)
            continue;
        open_entry(encoder->out, count++, domain->name, is_object);
        writer_int(encoder->out, domain->version);
        close_entry(encoder->out, is_object);
    }
    writer_char(encoder->out, is_object ? '}' : ']');
    end_member(encoder);
}

/* Nodes */

static void write_operator(Encoder *encoder, NodeId node)
{
    const Graph *graph = encoder->graph;
    Writer *out = encoder->out;
    writer_text(out, "\"op\": ");
    encode_text(out, graph_op_of(graph, node)->name);
    writer_text(out, ", \"inputs\": [");
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        spell_comma(out, i);
        write_use(encoder, graph_operand(graph, node, i));
    }
    writer_char(out, ']');
    if (graph_has(graph, node, NODE_ATTRS)) {
        writer_text(out, ", \"attributes\": ");
        write_attributes(encoder, graph_extra(graph, node)->attrs, graph_extra(graph, node)->attr_count);
    }
}

static void write_targets(Encoder *encoder, NodeId node)
{
    Graph *graph = encoder->graph;
    uint32_t count = graph_output_count(graph, node);
    if (count == 1 && !is_read_or_named(graph, node) && !graph_extra(graph, node)->omitted &&
        !spell_shown_type(graph, node, encoder->all_types))
        return;
    for (uint32_t i = 0; i < count; i++) {
        NodeId value = graph_output(graph, node, i);
        spell_comma(encoder->out, i);
        if (graph_extra(graph, value)->omitted && !is_read_or_named(graph, value))
            writer_text(encoder->out, "null");
        else
            write_definition(encoder, value);
    }
}

static void write_node(Encoder *encoder, NodeId node)
{
    Graph *graph = encoder->graph;
    Writer *out = encoder->out;
    writer_char(out, '{');
    if (graph_op(graph, node) >= OP_FIRST) {
        write_operator(encoder, node);
    } else if (graph_constant(graph, node)) {
        writer_text(out, "\"const\": ");
        encode_tensor(graph, out, graph_constant(graph, node));
    } else {
        writer_text(out, "\"const\": " ELIDED);
    }
    writer_text(out, ", \"outputs\": [");
    write_targets(encoder, node);
    writer_text(out, "]}");
}

static void write_label(Encoder *encoder, BlockId block)
{
    size_t count = 0;
    writer_text(encoder->out, "{\"block\": ");
    encode_text(encoder->out, blocks_name(encoder->graph, block));
    writer_text(encoder->out, ", \"arguments\": [");
    blocks_each_argument (argument, encoder->graph, block) {
        spell_comma(encoder->out, count++);
        write_definition(encoder, argument);
    }
    writer_text(encoder->out, "]}");
}

/* The first block needs no label. */
static void write_nodes(Encoder *encoder, RegionId id)
{
    const Graph *graph = encoder->graph;
    const Region *region = graph_region(graph, id);
    size_t count = 0;
    open_list(encoder, "nodes");
    if (region->foreign && region->source) { /* its own versions of operators */
        start_item(encoder, count++);
        writer_text(encoder->out, "{\"const\": " ELIDED ", \"outputs\": []}");
    }
    graph_each_node (node, graph, id) {
        bool is_label = graph_op(graph, node) == OP_BLOCK;
        if (graph_op(graph, node) == OP_ARGUMENT || (is_label && node == region->first))
            continue;
        start_item(encoder, count++);
        if (is_label)
            write_label(encoder, blocks_named_by(graph, node));
        else
            write_node(encoder, node);
    }
    close_list(encoder, count);
}

/* Graphs */

static NodeId output_value(const Graph *graph, const Region *region, uint32_t index)
{
    return graph_uncaptured(graph, graph_operand(graph, region->result, index));
}

static void write_output(Encoder *encoder, const RegionOutput *output, NodeId value)
{
    Graph *graph = encoder->graph;
    bool is_named = names_claim(graph->heap, encoder->taken, output->name, value);
    bool is_alias = is_named && (encoder->labels[value] || !str_equal(output->name, graph_name(graph, value))) &&
                    names_write_alias_once(graph->heap, encoder->taken, output->name);
    open_description(encoder, is_alias || output->declared);
    if (is_named)
        write_name(encoder, output->name);
    else
        write_use(encoder, value);
    if (is_alias) {
        writer_text(encoder->out, ", \"value\": ");
        write_use(encoder, value);
    }
    close_description(encoder, is_alias || output->declared, output->declared);
}

static void write_header(Encoder *encoder)
{
    const Graph *graph = encoder->graph;
    writer_printf(encoder->out, "\"" JSON_GRAPH_KEY "\": %d", JSON_GRAPH_VERSION);
    end_member(encoder);
    if (!graph->dialect && !graph->is_ir)
        return;
    writer_text(encoder->out, "\"dialect\": ");
    encode_text(encoder->out, str_of(graph->is_ir ? IR_NAME : graph->dialect->name));
    end_member(encoder);
    if (graph->is_ir)
        return;
    if (graph_version(graph) > 0) {
        writer_text(encoder->out, "\"dialect_version\": ");
        writer_int(encoder->out, graph_version(graph));
        end_member(encoder);
    }
    write_domains(encoder);
}

static void write_head(Encoder *encoder, const Region *region)
{
    if (region->kind == REGION_FUNCTION) {
        writer_text(encoder->out, "\"op\": ");
        encode_text(encoder->out, encoder->graph->ops.ops.items[region->function].name);
        end_member(encoder);
        writer_text(encoder->out, "\"parameters\": ");
        write_attributes(encoder, region->parameters, region->parameter_count);
        end_member(encoder);
    } else if (region->name.length) {
        writer_text(encoder->out, "\"name\": ");
        encode_text(encoder->out, region->name);
        end_member(encoder);
    }
    open_list(encoder, "inputs");
    for (size_t i = 0; i < region->inputs.count; i++) {
        start_item(encoder, i);
        write_definition(encoder, region->inputs.items[i]);
    }
    close_list(encoder, region->inputs.count);
}

static void write_body(Encoder *encoder, RegionId id)
{
    Graph *graph = encoder->graph;
    const Region *region = graph_region(graph, id);
    uint32_t count = graph_arity(graph, region->result);
    Taken *outer = encoder->taken, taken = {.outer = outer};
    encoder->taken = &taken;
    write_head(encoder, region);
    end_member(encoder);
    for (uint32_t i = 0; i < count; i++)
        names_claim(graph->heap, &taken, region->outputs[i].name, output_value(graph, region, i));
    write_nodes(encoder, id);
    end_member(encoder);
    open_list(encoder, "outputs");
    for (uint32_t i = 0; i < count; i++) {
        start_item(encoder, i);
        write_output(encoder, &region->outputs[i], output_value(graph, region, i));
    }
    close_list(encoder, count);
    names_free(graph->heap, &taken.names);
    encoder->taken = outer;
}

static void write_functions(Encoder *encoder)
{
    size_t count = 0;
    for (RegionId id = 0; id < encoder->graph->regions.count; id++) {
        if (graph_region(encoder->graph, id)->kind != REGION_FUNCTION)
            continue;
        if (!count) {
            end_member(encoder);
            open_list(encoder, "functions");
        }
        start_item(encoder, count++);
        write_region(encoder, id);
    }
    if (count)
        close_list(encoder, count);
}

static void write_region(Encoder *encoder, RegionId id)
{
    writer_char(encoder->out, '{');
    encoder->depth++;
    new_line(encoder);
    if (id == MAIN_REGION)
        write_header(encoder);
    write_body(encoder, id);
    if (id == MAIN_REGION)
        write_functions(encoder);
    encoder->depth--;
    new_line(encoder);
    writer_char(encoder->out, '}');
}

void json_graph_write(Graph *graph, Writer *out, bool all_types)
{
    Encoder encoder = {graph, out, all_types, .labels = heap_new(graph->heap, uint32_t, graph->node_count)};
    for (RegionId id = 0; id < graph->regions.count; id++)
        if (graph_region(graph, id)->kind != REGION_FREED)
            reserve_names(&encoder, id);
    write_region(&encoder, MAIN_REGION);
    writer_char(out, '\n');
    heap_free(graph->heap, encoder.labels);
    intmap_free(graph->heap, &encoder.reserved);
}
