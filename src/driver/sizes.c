/* Giving the inputs the shapes and sizes that the settings ask for. */
#include "driver/driver.h"
#include "graph/uses.h"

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

/* A shape may change the sizes of a tensor but not its rank, nor those of a default. */
static bool fits(const Graph *graph, NodeId input, const Type *type)
{
    const Type *old = graph_extra(graph, input)->declared;
    const Tensor *initial = graph_extra(graph, input)->initial;
    if ((old && old->kind != TYPE_TENSOR) || (type_rank(old) != RANK_UNKNOWN && old->rank != type->rank))
        return false;
    for (int32_t axis = 0; initial && axis < MIN(type->rank, (int32_t)initial->rank); axis++)
        if (dim_is_number(type->dims[axis]) && type->dims[axis] != initial->dims[axis])
            return false;
    return true;
}

/* What the shapes have changed. */
typedef struct Changes {
    SizedSymbols symbols;
    ResizedAxes resized;
    bool has_new_names; /* for axes that were symbolic before */
} Changes;

static void note_changes(Graph *graph, NodeId input, const Type *type, Changes *changes)
{
    const Type *old = graph_extra(graph, input)->declared;
    for (int32_t axis = 0; axis < type_rank(old); axis++) {
        Dim from = old->dims[axis], to = type->dims[axis];
        if (dim_is_number(from) && from >= 0 && from != to)
            vec_push(graph->heap, &changes->resized, (ResizedAxis){input, axis, from});
        else if (!dim_is_number(to) && from != to)
            changes->has_new_names = true;
        if (!dim_is_number(from) && from != DIM_UNKNOWN)
            note_size(graph->heap, &changes->symbols, from, to);
    }
}

static RunEnd fix_shape(Driver *driver, const InputShape *shape, Changes *changes)
{
    Graph *graph = driver->graph;
    NodeId input = find_input(driver, shape->input);
    if (!input)
        return RUN_MISUSED;
    const Type *old = graph_extra(graph, input)->declared;
    Type *type = type_tensor(&graph->arena, type_dtype(old), (int32_t)shape->rank, NULL);
    for (uint32_t i = 0; i < shape->rank; i++) {
        ((Dim *)type->dims)[i] = shape->axes[i].size;
        if (shape->axes[i].name.length)
            ((Dim *)type->dims)[i] = dim_named(graph->dims, shape->axes[i].name);
    }
    if (fits(graph, input, type)) {
        note_changes(graph, input, type, changes);
        declare(graph, input, type);
        return RUN_DONE;
    }
    Writer text = writer_to_memory(graph->heap);
    type_write(&text, graph->dims, old);
    diag_error(driver->diags, SPAN_OF_FILE(graph->path), "the shape given for `%.*s` does not fit its type, %s",
               STR_ARG(graph_name(graph, input)), writer_contents(&text).data);
    writer_free(&text);
    return RUN_FAILED;
}

/* An earlier shape or size may have left none of it in the inputs, and must then agree. */
static RunEnd fix_dim(Driver *driver, const FixedDim *dim, SizedSymbols *symbols)
{
    Graph *graph = driver->graph;
    Dim symbol = dim_named(graph->dims, dim->name);
    if (fix_symbol(driver, symbol, dim->size)) {
        note_size(graph->heap, symbols, symbol, dim->size);
        return RUN_DONE;
    }
    vec_each (known, symbols) {
        if (known->symbol != symbol)
            continue;
        if (known->size == dim->size)
            return RUN_DONE;
        diag_error(driver->diags, SPAN_OF_FILE(graph->path),
                   "the dimension `%.*s` cannot be %lld, since it has also been given another size", STR_ARG(dim->name),
                   (long long)dim->size);
        return RUN_FAILED;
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
    return RUN_MISUSED;
}

/* A shape is for the inputs that a cut makes if it names one of them, or none. */
static SizeStage stage_of(const Settings *settings, const InputShape *shape)
{
    if (cut_lists(&settings->inputs, shape->input) || (settings->inputs.count && !shape->input.length))
        return AFTER_CUT;
    return BEFORE_CUT;
}

/* A `--dim` may be for a symbol that only such a shape brings in. */
static SizeStage stage_of_dim(const Settings *settings, const FixedDim *dim)
{
    vec_each (shape, &settings->input_shapes)
        for (uint32_t i = 0; stage_of(settings, shape) == AFTER_CUT && i < shape->rank; i++)
            if (str_equal(shape->axes[i].name, dim->name))
                return AFTER_CUT;
    return BEFORE_CUT;
}

/* A symbol that the shapes give one size is fixed in the other inputs too. */
static RunEnd declare_sizes(Driver *driver, SizeStage stage, Changes *changes)
{
    const Settings *settings = driver->settings;
    RunEnd end = RUN_DONE;
    vec_each (shape, &settings->input_shapes)
        if (end == RUN_DONE && stage_of(settings, shape) == stage)
            end = fix_shape(driver, shape, changes);
    vec_each (sized, &changes->symbols)
        if (end == RUN_DONE && dim_is_number(sized->size))
            fix_symbol(driver, sized->symbol, sized->size);
    vec_each (dim, &settings->fixed_dims)
        if (end == RUN_DONE && stage_of_dim(settings, dim) == stage)
            end = fix_dim(driver, dim, &changes->symbols);
    return end;
}

RunEnd sizes_apply(Driver *driver, SizeStage stage)
{
    Graph *graph = driver->graph;
    Changes changes = {0};
    RunEnd end = declare_sizes(driver, stage, &changes);
    if (end == RUN_DONE && (changes.resized.count || changes.has_new_names)) {
        graph_track(graph);
        resize_graph(graph, &changes.resized, driver->diags);
        if (!resize_check(graph, &changes.resized, driver->diags))
            end = RUN_FAILED;
    }
    vec_free(graph->heap, &changes.symbols);
    vec_free(graph->heap, &changes.resized);
    return end;
}
