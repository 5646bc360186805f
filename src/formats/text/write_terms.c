/* A graph as bare terms. */
#include "formats/text/printer.h"

/* The impure nodes that a term holds, by their places in the list; zero if it holds none. */
typedef struct Impurity {
    uint32_t first, last;
    uint32_t reads;
} Impurity;

static const char repeats[] = "an impure node has several readers", drops[] = "an effect has no reader",
                  reorders[] = "they would put its effects in another order";

static bool is_impure(Graph *graph, NodeId node)
{
    return graph_op_of(graph, node)->flags & (OP_IMPURE | OP_SOMETIMES_IMPURE) && !graph_is_pure(graph, node);
}

/* Gathers the impure nodes of the operands, which the terms would hold in this order. */
static const char *gather(Graph *graph, Impurity *impurities, NodeId node, bool is_ordered)
{
    Impurity *whole = &impurities[node];
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        Impurity *part = &impurities[graph_producer(graph, graph_operand(graph, node, i))];
        if (!part->first)
            continue;
        if (part->reads++)
            return repeats;
        if (is_ordered && part->first < whole->last)
            return reorders;
        if (!whole->first)
            whole->first = part->first;
        whole->last = part->last;
    }
    return NULL;
}

static const char *impure_obstacle(Graph *graph, bool has_effects)
{
    Impurity *impurities = heap_new(graph->heap, Impurity, graph->node_count);
    const char *obstacle = NULL;
    uint32_t place = 0;
    graph_each_node (node, graph, MAIN_REGION) {
        if (!obstacle)
            obstacle = gather(graph, impurities, node, has_effects);
        if (is_impure(graph, node)) {
            impurities[node].last = ++place;
            if (!impurities[node].first)
                impurities[node].first = place;
        }
    }
    if (!obstacle)
        obstacle = gather(graph, impurities, graph_region(graph, MAIN_REGION)->result, has_effects);
    graph_each_node (node, graph, MAIN_REGION)
        if (has_effects && !obstacle && impurities[node].first && !impurities[node].reads)
            obstacle = drops;
    heap_free(graph->heap, impurities);
    return obstacle;
}

static bool calls_function(const Graph *graph)
{
    IntMap functions = {0};
    bool calls = false;
    vec_each (region, &graph->regions)
        if ((*region)->kind == REGION_FUNCTION)
            *intmap_at(graph->heap, &functions, (*region)->function) = 1;
    for (NodeId node = 1; functions.count && node < graph->node_count && !calls; node++)
        calls = intmap_get(&functions, graph_op(graph, node));
    intmap_free(graph->heap, &functions);
    return calls;
}

static uint32_t written_size(const Graph *graph, const uint32_t *sizes, NodeId node)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        size += (uint64_t)sizes[graph_producer(graph, graph_operand(graph, node, i))] + 1;
    return (uint32_t)MIN(size, UINT32_MAX);
}

uint32_t text_terms_size(const Graph *graph)
{
    uint32_t *sizes = heap_new(graph->heap, uint32_t, graph->node_count);
    graph_each_node (node, graph, MAIN_REGION)
        sizes[node] = written_size(graph, sizes, node);
    uint32_t size = written_size(graph, sizes, graph_region(graph, MAIN_REGION)->result);
    heap_free(graph->heap, sizes);
    return size;
}

const char *text_terms_obstacle(Graph *graph)
{
    bool has_impure = false, has_effects = false;
    vec_each (region, &graph->regions)
        if ((*region)->kind == REGION_NESTED)
            return "it has nested graphs";
    if (calls_function(graph))
        return "it calls a local function";
    if (text_terms_size(graph) > INT32_MAX)
        return "with its shared values written out, it has more than 2147483647 nodes";
    for (NodeId node = 1; node < graph->node_count; node++) {
        has_impure = has_impure || is_impure(graph, node);
        has_effects = has_effects || graph_op_of(graph, node)->flags & OP_EFFECT;
    }
    return has_impure ? impure_obstacle(graph, has_effects) : NULL;
}

/* Numbers in unary notation make most of a large normal form, and a tower is written without visiting its nodes. */
static Tower *find_towers(const Graph *graph)
{
    Tower *towers = heap_new(graph->heap, Tower, graph->node_count);
    graph_each_node (node, graph, MAIN_REGION) {
        NodeId operand = graph_operand(graph, node, 0);
        if (graph_arity(graph, node) != 1 || !operand || graph_has(graph, node, NODE_ATTRS) ||
            graph_constant(graph, operand))
            continue;
        if (towers[operand].length && graph_op(graph, operand) == graph_op(graph, node))
            towers[node] = (Tower){towers[operand].length + 1, towers[operand].base};
        else
            towers[node] = (Tower){1, operand};
    }
    return towers;
}

static void write_outputs(Printer *printer)
{
    const Graph *graph = printer->value_printer.graph;
    const Region *region = graph_region(graph, MAIN_REGION);
    printer->towers = find_towers(graph);
    vec_each (input, &region->inputs)
        print_note_name(printer, graph_name(graph, *input));
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++) {
        print_use(printer, graph_operand(graph, region->result, i));
        writer_char(printer->value_printer.out, '\n');
    }
}

bool text_write_terms(Graph *graph, Writer *out, Diags *diags)
{
    const char *obstacle = text_terms_obstacle(graph);
    if (obstacle) {
        diag_error(diags, graph->path ? SPAN_OF_FILE(graph->path) : (Span){0},
                   "bare terms cannot describe this graph: %s", obstacle);
        diag_help(diags, "write it with `--to graph`");
        return false;
    }
    Printer printer = print_open(graph, out, false);
    write_outputs(&printer);
    print_close(&printer);
    return true;
}

/* With `use` lines and types */

static const Type *declared_type(const Graph *graph, NodeId value)
{
    const Type *type = graph_extra(graph, value)->declared;
    if (!spell_says_something(type))
        return NULL;
    return type;
}

bool text_terms_hold_types(const Graph *graph)
{
    graph_each_node (node, graph, MAIN_REGION)
        for (uint32_t i = 0; graph_op(graph, node) >= OP_FIRST && i < graph_output_count(graph, node); i++)
            if (declared_type(graph, graph_output(graph, node, i)))
                return false;
    NodeId result = graph_region(graph, MAIN_REGION)->result;
    for (uint32_t i = 0; i < graph_arity(graph, result); i++) {
        NodeId output = graph_operand(graph, result, i);
        if (graph_op(graph, output) == OP_INPUT && declared_type(graph, output))
            return false;
    }
    return true;
}

void text_write_declared_terms(Graph *graph, Writer *out)
{
    const Region *region = graph_region(graph, MAIN_REGION);
    bool declares = graph->has_use;
    vec_each (input, &region->inputs)
        declares = declares || declared_type(graph, *input);
    Printer printer = print_open(graph, out, false);
    if (declares) {
        printer.unsaid = heap_new(graph->heap, const Type *, graph->node_count);
        vec_each (input, &region->inputs)
            printer.unsaid[*input] = declared_type(graph, *input);
    }
    if (declares && (graph->dialect || graph->is_ir))
        spell_uses(out, graph);
    write_outputs(&printer);
    print_close(&printer);
}
