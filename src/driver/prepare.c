/* What happens to a graph before the first pass. */
#include "analysis/refine.h"
#include "driver/driver.h"
#include "graph/ports.h"
#include "graph/stale.h"
#include "graph/uses.h"

enum { MAX_SHOWN_INPUTS = 8 };

static void declare(Graph *graph, NodeId input, const Type *type)
{
    graph_edit_extra(graph, input)->declared = type;
    graph_set_type(graph, input, type);
}

/* Puts a size for a symbol in one declared type, and counts where it stood. */
static const Type *substitute(Graph *graph, const Type *type, Dim symbol, int64_t size, size_t *count)
{
    for (int32_t axis = 0; type && axis < type_rank(type); axis++) {
        if (type->dims[axis] != symbol)
            continue;
        Type *fixed = type_tensor(&graph->arena, type->dtype, type->rank, type->dims);
        ((Dim *)fixed->dims)[axis] = size;
        type = fixed;
        ++*count;
    }
    return type;
}

/* Returns how often the inputs had the symbol. Elsewhere an axis of that name may have another size, as a value that
 * grows in a loop does, so it is left to inference unless declarations are trusted. */
static size_t fix_symbol(Driver *driver, Dim symbol, int64_t size)
{
    Graph *graph = driver->graph;
    bool is_trusted = driver->settings->shapes.trust;
    size_t in_inputs = 0, elsewhere = 0;
    for (NodeId value = 1; value < graph->node_count; value++) {
        bool is_input = graph_op(graph, value) == OP_INPUT && graph->infos[value].region == MAIN_REGION;
        if (graph_op(graph, value) == OP_ABSENT || !(is_input || is_trusted))
            continue;
        const Type *declared = graph_extra(graph, value)->declared;
        const Type *fixed = substitute(graph, declared, symbol, size, is_input ? &in_inputs : &elsewhere);
        if (fixed != declared)
            declare(graph, value, fixed);
    }
    vec_each (region, &graph->regions)
        for (uint32_t i = 0; is_trusted && i < graph_arity(graph, (*region)->result); i++)
            (*region)->outputs[i].declared =
                substitute(graph, (*region)->outputs[i].declared, symbol, size, &elsewhere);
    return in_inputs;
}

/* An input with a default is a weight, and does not count. */
static NodeId find_only_input(Driver *driver)
{
    const Graph *graph = driver->graph;
    NodeId found = NO_NODE;
    size_t count = 0;
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs) {
        if (graph_extra(graph, *input)->initial)
            continue;
        found = *input;
        count++;
    }
    if (count == 1)
        return found;
    diag_error(driver->diags, SPAN_OF_FILE(graph->path), "there are %zu inputs, so a shape needs a name", count);
    diag_help(driver->diags, "write it as `NAME=1,3,224,224`; `regraft show` prints the names");
    return NO_NODE;
}

static NodeId find_input(Driver *driver, Str name)
{
    if (!name.length)
        return find_only_input(driver);
    Graph *graph = driver->graph;
    Suggestion suggestion = {.wrong = name};
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs) {
        if (str_equal(graph_name(graph, *input), name))
            return *input;
        suggestion_offer(&suggestion, graph_name(graph, *input));
    }
    diag_error(driver->diags, SPAN_OF_FILE(graph->path), "there is no input `%.*s`", STR_ARG(name));
    if (!diag_suggest(driver->diags, &suggestion))
        diag_help(driver->diags, "`regraft show` prints the inputs with their dimensions");
    return NO_NODE;
}

/* The sizes that have been given where the inputs had symbols. */
typedef struct SizedSymbol {
    Dim symbol, size; /* the size is unknown if the axes of that name got different ones */
} SizedSymbol;

typedef Vec(SizedSymbol) SizedSymbols;

static void note_size(Heap *heap, SizedSymbols *symbols, Dim symbol, Dim size)
{
    vec_each (known, symbols) {
        if (known->symbol != symbol)
            continue;
        if (known->size != size)
            known->size = DIM_UNKNOWN;
        return;
    }
    vec_push(heap, symbols, (SizedSymbol){symbol, size});
}

static bool fix_shape(Driver *driver, const InputShape *shape, SizedSymbols *symbols)
{
    Graph *graph = driver->graph;
    NodeId input = find_input(driver, shape->input);
    if (!input)
        return false;
    const Type *old = graph_extra(graph, input)->declared;
    bool fits = (!old || old->kind == TYPE_TENSOR) &&
                (type_rank(old) == RANK_UNKNOWN || type_rank(old) == (int32_t)shape->rank);
    for (int32_t axis = 0; fits && axis < type_rank(old); axis++) {
        Dim dim = old->dims[axis];
        fits = !dim_is_number(dim) || dim < 0 || dim == shape->dims[axis];
        if (!dim_is_number(dim) && dim != DIM_UNKNOWN)
            note_size(graph->heap, symbols, dim, shape->dims[axis]);
    }
    if (fits) {
        declare(graph, input, type_tensor(&graph->arena, type_dtype(old), (int32_t)shape->rank, shape->dims));
        return true;
    }
    Writer text = writer_to_memory(graph->heap);
    type_write(&text, graph->dims, old);
    diag_error(driver->diags, SPAN_OF_FILE(graph->path), "the shape given for `%.*s` does not fit its type, %s",
               STR_ARG(graph_name(graph, input)), writer_contents(&text).data);
    writer_free(&text);
    return false;
}

/* An earlier shape or size may have left none of it in the inputs, and must then agree. */
static bool fix_dim(Driver *driver, const FixedDim *dim, SizedSymbols *symbols)
{
    Graph *graph = driver->graph;
    Dim symbol = dim_named(graph->dims, dim->name);
    if (fix_symbol(driver, symbol, dim->size)) {
        note_size(graph->heap, symbols, symbol, dim->size);
        return true;
    }
    vec_each (known, symbols) {
        if (known->symbol != symbol)
            continue;
        if (known->size != dim->size)
            diag_error(driver->diags, SPAN_OF_FILE(graph->path),
                       "the dimension `%.*s` cannot be %lld, since it has also been given another size",
                       STR_ARG(dim->name), (long long)dim->size);
        return known->size == dim->size;
    }
    diag_error(driver->diags, SPAN_OF_FILE(graph->path), "no input has a dimension `%.*s`", STR_ARG(dim->name));
    Suggestion suggestion = {.wrong = dim->name};
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs) {
        const Type *type = graph_extra(graph, *input)->declared;
        for (int32_t axis = 0; axis < type_rank(type); axis++)
            suggestion_offer(&suggestion, dim_name(graph->dims, type->dims[axis]));
    }
    if (memchr(dim->name.data, ',', dim->name.length))
        diag_help(driver->diags, "give each dimension a flag of its own: `--dim batch=1 --dim length=8`");
    else if (!diag_suggest(driver->diags, &suggestion))
        diag_help(driver->diags, "`regraft show` prints the inputs with their dimensions");
    return false;
}

/* A symbol that the shapes give one size is fixed in the other inputs too. */
static bool fix_sizes(Driver *driver)
{
    SizedSymbols symbols = {0};
    bool fit = true;
    vec_each (shape, &driver->settings->input_shapes)
        fit = fit && fix_shape(driver, shape, &symbols);
    vec_each (sized, &symbols)
        if (fit && sized->size != DIM_UNKNOWN)
            fix_symbol(driver, sized->symbol, sized->size);
    vec_each (dim, &driver->settings->fixed_dims)
        fit = fit && fix_dim(driver, dim, &symbols);
    vec_free(driver->graph->heap, &symbols);
    return fit;
}

static bool has_fixed_sizes(const Settings *settings)
{
    return settings->input_shapes.count || settings->fixed_dims.count;
}

/* No rewrite relies on an input that is declared a scalar being one, but the declared shapes already do. So they may
 * take the sizes that follow from it. */
static void infer_types(Driver *driver)
{
    Graph *graph = driver->graph;
    ShapePolicy policy = driver->settings->shapes;
    graph->dialect->infer_all(graph, policy, driver->diags);
    if (!has_fixed_sizes(driver->settings) || policy.trust || policy.skip_inference || !refine_assume_scalars(graph))
        return;
    stale_fix_sizes(graph);
    graph->dialect->infer_all(graph, policy, NULL);
}

/* Sizes that do not belong together would give a model that no runtime loads. */
static bool check_fixed_sizes(Driver *driver)
{
    Graph *graph = driver->graph;
    if (!has_fixed_sizes(driver->settings) || driver->settings->shapes.skip_inference || !graph->dialect ||
        !graph->dialect->is_impossible)
        return true;
    graph_each_node (node, graph, MAIN_REGION) {
        bool is_read = graph->nodes[node].refs > graph_has(graph, node, NODE_PINNED);
        if (graph_op(graph, node) < OP_FIRST || !is_read || type_rank(graph_type(graph, node)) != RANK_UNKNOWN ||
            !graph->dialect->is_impossible(graph, node))
            continue;
        diag_error(driver->diags, SPAN_OF_FILE(graph->path),
                   "with the sizes given, the %s that computes `%.*s` cannot run", graph_op_of(graph, node)->name.data,
                   STR_ARG(graph_name(graph, node)));
        Writer types = writer_to_memory(graph->heap);
        for (uint32_t i = 0; i < MIN(graph_arity(graph, node), MAX_SHOWN_INPUTS); i++) {
            writer_text(&types, i ? ", " : "");
            type_write(&types, graph->dims, graph_type(graph, graph_operand(graph, node, i)));
        }
        diag_note(driver->diags, (Span){0}, "its inputs are %s", writer_contents(&types).data);
        writer_free(&types);
        return false;
    }
    return true;
}

/* A shape that cannot be checked did no harm in the input, but might once the nodes around it have changed. */
void prepare_remove_stale(Driver *driver)
{
    Graph *graph = driver->graph;
    ShapePolicy policy = driver->settings->shapes;
    if (!graph->dialect)
        return;
    bool is_at_risk = driver->changes && graph->dialect->runtime && !policy.trust && !policy.skip_inference;
    stale_remove(graph, policy.discard == DISCARD_ALL || (is_at_risk && stale_could_hide(graph)));
    if (has_fixed_sizes(driver->settings))
        stale_fix_sizes(graph);
}

bool prepare_graph(Driver *driver)
{
    const Settings *settings = driver->settings;
    Graph *graph = driver->graph;
    if (settings->prelude && !graph->dialect) {
        diag_error(driver->diags, SPAN_OF_FILE(graph->path), "this text names no dialect, so it has no opset to raise");
        diag_help(driver->diags, "start it with the opset that it has, as in `use onnx 13`");
        return false;
    }
    vec_each (domain, &driver->program->domains)
        if (domain->name.length && !graph_domain_version(graph, domain->name))
            graph_set_domain(graph, domain->name, domain->version);
    if (!fix_sizes(driver))
        return false;
    if (settings->freeze) {
        graph_track(graph);
        ports_freeze(graph, false);
    }
    if (graph->dialect && graph->dialect->infer_all)
        infer_types(driver);
    prepare_remove_stale(driver);
    return check_fixed_sizes(driver);
}

bool run_prepare(const Settings *settings, Graph *graph, Diags *diags)
{
    return prepare_graph(&(Driver){.settings = settings, .program = settings->program, .graph = graph, .diags = diags});
}
