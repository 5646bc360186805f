/* A type does not say what an input means, so this goes by the names that exporters use. */
#include "measure/generate.h"

#include <ctype.h>

#include "base/hash.h"

enum { USUAL_LENGTH = 16, USUAL_PAST = 8, USUAL_SIDE = 224, USUAL_SAMPLES = 16000, MAX_CHANNELS = 4, USUAL_LIMIT = 10 };
enum { MAX_INPUT_BYTES = 1 << 30 };

typedef enum Role { ROLE_DATA, ROLE_MASK, ROLE_CACHE, ROLE_LENGTH, ROLE_POSITIONS, ROLE_FACTOR } Role;

typedef struct Input {
    Str name;
    Role role;
    DType dtype;
    uint32_t rank;
    int64_t *sizes; /* negative until they are chosen */
    Str *symbols;
    int64_t limit; /* its integers are below this; 0 if nothing says so */
} Input;

typedef struct Generator {
    Arena *arena;
    Vec(Input) inputs;
    int64_t length, past; /* of the new tokens, and of the cache; negative until they are known */
} Generator;

/* Names */

/* `words` are in lower case, each followed by a space. */
static bool mentions(Str name, const char *words)
{
    for (size_t length; (length = strcspn(words, " ")); words += length + 1) {
        for (size_t start = 0; start + length <= name.length; start++) {
            size_t same = 0;
            while (same < length && tolower((unsigned char)name.data[start + same]) == words[same])
                same++;
            if (same == length)
                return true;
        }
    }
    return false;
}

static Role role_of(Str name, DType dtype, uint32_t rank)
{
    if (mentions(name, "mask "))
        return ROLE_MASK;
    if (dtype_is_integer(dtype) && mentions(name, "position "))
        return ROLE_POSITIONS;
    if (dtype_is_integer(dtype) && rank <= 1 && mentions(name, "len "))
        return ROLE_LENGTH;
    if (mentions(name, "past cache "))
        return ROLE_CACHE;
    if (dtype_is_float(dtype) && mentions(name, "scale speed temperature "))
        return ROLE_FACTOR;
    return ROLE_DATA;
}

/* What the graphs say */

static bool holds_integers(Graph *graph, NodeId value)
{
    const Type *type = graph_type(graph, value);
    return dtype_is_integer(type_dtype(type)) && !type->contents;
}

/* The rows of a table, or else its shortest axis; 0 if that is not known. */
static int64_t entries_of(const Type *type)
{
    int64_t fewest = 0;
    for (int32_t axis = 0; axis < type_rank(type) && (axis == 0 || type_rank(type) > 2); axis++)
        if (dim_is_number(type->dims[axis]) && type->dims[axis] > 1 && (!fewest || type->dims[axis] < fewest))
            fewest = type->dims[axis];
    return fewest;
}

/* Integers that become a node's second operand may be indices into its first. */
static void find_limit(Graph *graph, NodeId value, Input *input)
{
    bool *is_derived = heap_new(graph->heap, bool, graph->node_count);
    is_derived[value] = true;
    graph_each_node (node, graph, MAIN_REGION) {
        if (graph_op(graph, node) < OP_FIRST)
            continue;
        NodeId first = graph_operand(graph, node, 0);
        is_derived[node] = is_derived[first] && holds_integers(graph, node);
        if (!first || is_derived[first] || !is_derived[graph_operand(graph, node, 1)])
            continue;
        int64_t entries = entries_of(graph_type(graph, first));
        if (entries && (!input->limit || entries < input->limit))
            input->limit = entries;
    }
    heap_free(graph->heap, is_derived);
}

static Input *input_for(Generator *generator, Str name, const Type *type)
{
    vec_each (input, &generator->inputs)
        if (str_equal(input->name, name))
            return input;
    uint32_t rank = (uint32_t)type->rank;
    Input input = {arena_str(generator->arena, name),
                   role_of(name, type->dtype, rank),
                   type->dtype,
                   rank,
                   .sizes = arena_new(generator->arena, int64_t, rank),
                   .symbols = arena_new(generator->arena, Str, rank)};
    for (uint32_t axis = 0; axis < rank; axis++)
        input.sizes[axis] = -1;
    vec_push(generator->arena->heap, &generator->inputs, input);
    return &vec_last(&generator->inputs);
}

static bool add_input(Generator *generator, Graph *graph, const Terminal *terminal, Diags *diags)
{
    const Type *type = terminal->declared;
    if (type_rank(type) == RANK_UNKNOWN || !(dtype_is_numeric(type->dtype) || type->dtype == DTYPE_STRING)) {
        diag_error(diags, SPAN_OF_FILE(graph->path), "cannot generate the input `%.*s`, whose type is %s",
                   STR_ARG(terminal->name), values_type_text(generator->arena, graph, type));
        diag_help(diags, "give it a shape with `--input-shape`, or its elements with `--inputs-from FILE.npz`");
        return false;
    }
    Input *input = input_for(generator, terminal->name, type);
    for (uint32_t axis = 0; input->rank == (uint32_t)type->rank && axis < input->rank; axis++) {
        Dim dim = type->dims[axis];
        if (dim_is_number(dim) && input->sizes[axis] < 0)
            input->sizes[axis] = dim;
        if (!input->symbols[axis].length)
            input->symbols[axis] = dim_name(graph->dims, dim);
    }
    if (input->role == ROLE_DATA && input->rank >= 3 && mentions(input->symbols[input->rank - 2], "past cache "))
        input->role = ROLE_CACHE;
    if (dtype_is_integer(input->dtype))
        find_limit(graph, terminal->value, input);
    return true;
}

/* Sizes */

/* That of another axis of the same name, or a negative number. */
static int64_t size_of_symbol(const Generator *generator, Str symbol)
{
    vec_each (input, &generator->inputs)
        for (uint32_t axis = 0; symbol.length && axis < input->rank; axis++)
            if (input->sizes[axis] >= 0 && str_equal(input->symbols[axis], symbol))
                return input->sizes[axis];
    return -1;
}

static int64_t usual_size(const Generator *generator, const Input *input, uint32_t axis)
{
    Str symbol = input->symbols[axis];
    bool is_last = axis + 1 == input->rank, is_per_item = input->role == ROLE_LENGTH || input->role == ROLE_FACTOR;
    if (mentions(symbol, "batch ") || (axis == 0 && (!is_last || is_per_item) && !mentions(symbol, "seq len time ")))
        return 1;
    if (input->role == ROLE_CACHE)
        return USUAL_PAST;
    int64_t length = generator->length >= 0 ? generator->length : USUAL_LENGTH;
    if (input->role == ROLE_MASK && is_last && !mentions(input->name, "encoder "))
        return MAX(generator->past, 0) + length;
    if (input->role != ROLE_DATA)
        return length;
    if (mentions(symbol, "channel "))
        return 3;
    bool has_few_channels = input->rank == 4 && ((input->sizes[1] > 0 && input->sizes[1] <= MAX_CHANNELS) ||
                                                 (input->sizes[3] > 0 && input->sizes[3] <= MAX_CHANNELS));
    if (has_few_channels && (!symbol.length || mentions(symbol, "height width ") || symbol.length == 1))
        return USUAL_SIDE;
    if (dtype_is_float(input->dtype) && is_last && (mentions(symbol, "sample ") || mentions(input->name, "wav audio ")))
        return USUAL_SAMPLES;
    return USUAL_LENGTH;
}

static void choose_sizes(Generator *generator, Input *input)
{
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        if (input->sizes[axis] < 0)
            input->sizes[axis] = size_of_symbol(generator, input->symbols[axis]);
        if (input->sizes[axis] < 0)
            input->sizes[axis] = usual_size(generator, input, axis);
    }
    if (input->role == ROLE_DATA && input->rank >= 2 && generator->length < 0)
        generator->length = input->sizes[1];
    if (input->role == ROLE_CACHE && input->rank >= 3 && generator->past < 0)
        generator->past = input->sizes[input->rank - 2];
}

/* Elements */

static int64_t draw_integer(const Generator *generator, const Input *input, const Tensor *tensor, size_t index,
                            uint64_t random)
{
    int64_t past = MAX(generator->past, 0);
    switch (input->role) {
    case ROLE_MASK: return 1;
    case ROLE_POSITIONS: return past + (tensor->rank ? (int64_t)index % tensor->dims[tensor->rank - 1] : 0);
    case ROLE_LENGTH:
        if (mentions(input->name, "past "))
            return past;
        return (generator->length >= 0 ? generator->length : USUAL_LENGTH) + past;
    default: break;
    }
    if (input->dtype == DTYPE_BOOL)
        return input->role == ROLE_CACHE ? past > 0 : (int64_t)(random % 2);
    if (input->limit)
        return (int64_t)(random % (uint64_t)input->limit);
    if (dtype_bits(input->dtype) == 8)
        return (int64_t)(random % 256);
    return 1 + (int64_t)(random % (USUAL_LIMIT - 1));
}

/* A mask of more than two axes is added to scores. */
static double draw_float(const Input *input, uint64_t random)
{
    switch (input->role) {
    case ROLE_MASK: return input->rank <= 2;
    case ROLE_FACTOR: return 1;
    default: return (double)(random >> 11) * 0x1p-52 - 1;
    }
}

static Tensor *draw(const Generator *generator, const Input *input)
{
    static const char *const WORDS[] = {"a", "the", "cat", "sat"};
    Tensor *tensor = tensor_new(generator->arena->heap, input->dtype, input->rank, input->sizes);
    uint64_t seed = hash_bytes(input->name.data, input->name.length);
    for (size_t i = 0; i < tensor->count; i++) {
        uint64_t random = hash_bytes((uint64_t[]){seed, i}, 2 * sizeof seed);
        if (input->dtype == DTYPE_STRING)
            ((Str *)tensor->data)[i] = str_of(WORDS[random % COUNT_OF(WORDS)]);
        else if (dtype_is_float(input->dtype))
            tensor_set_float(tensor, i, draw_float(input, random));
        else
            tensor_set_int(tensor, i, draw_integer(generator, input, tensor, i, random));
    }
    return tensor;
}

bool generate_feed(Graph *const *graphs, size_t count, Arena *arena, Values *feed, Diags *diags)
{
    Generator generator = {arena, .length = -1, .past = -1};
    for (size_t i = 0; i < count; i++) {
        Terminals terminals = values_inputs(graphs[i]);
        vec_each (terminal, &terminals)
            if (!terminal->has_default && !add_input(&generator, graphs[i], terminal, diags))
                return false;
    }
    /* The sizes of masks and positions follow from the others. */
    vec_each (input, &generator.inputs)
        if (input->role == ROLE_DATA || input->role == ROLE_CACHE)
            choose_sizes(&generator, input);
    *feed = (Values){0};
    vec_each (input, &generator.inputs) {
        choose_sizes(&generator, input);
        size_t elements, bytes;
        if (!tensor_measure(input->dtype, input->rank, input->sizes, &elements, &bytes) || bytes > MAX_INPUT_BYTES) {
            diag_error(diags, (Span){0}, "the input `%s` would take more than 1 GiB", input->name.data);
            diag_help(diags, "choose smaller sizes with `--dim` or `--input-shape`");
            return false;
        }
        vec_push(arena->heap, feed, (NamedValue){input->name, datum_of(draw(&generator, input))});
    }
    return true;
}
