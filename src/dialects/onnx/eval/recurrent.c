/* RNN, GRU and LSTM. */
#include "dialects/onnx/eval/kernels.h"

/* One direction of a network, and its state for one item of the batch. */
typedef struct Cell {
    CellKind kind;
    int64_t inputs, hidden;
    const double *w, *r, *input_bias, *state_bias, *peepholes;
    Function activations[3];
    bool resets_last;
    double *h, *c, *gates, *spare;
} Cell;

static void activate(const Cell *cell, int which, double *numbers)
{
    eval_map_reals(cell->activations[which], 0, 0, numbers, (size_t)cell->hidden);
}

static double state_term(const Cell *cell, const double *state, int64_t row)
{
    return eval_dot(cell->r + row * cell->hidden, state, cell->hidden) + cell->state_bias[row];
}

/* The gates are update, reset and candidate. */
static void step_gru(const Cell *cell)
{
    int64_t n = cell->hidden;
    double *update = cell->gates, *reset = update + n, *candidate = reset + n;
    activate(cell, 0, update);
    activate(cell, 0, reset);
    for (int64_t i = 0; i < n; i++)
        cell->spare[i] = cell->resets_last ? cell->h[i] : reset[i] * cell->h[i];
    for (int64_t i = 0; i < n; i++)
        candidate[i] += state_term(cell, cell->spare, 2 * n + i) * (cell->resets_last ? reset[i] : 1);
    activate(cell, 1, candidate);
    for (int64_t i = 0; i < n; i++)
        cell->h[i] = (1 - update[i]) * candidate[i] + update[i] * cell->h[i];
}

/* The gates are input, output, forget and candidate. */
static void step_lstm(const Cell *cell)
{
    int64_t n = cell->hidden;
    double *input = cell->gates, *output = input + n, *forget = output + n, *candidate = forget + n;
    for (int64_t i = 0; i < n; i++) {
        input[i] += cell->peepholes[i] * cell->c[i];
        forget[i] += cell->peepholes[2 * n + i] * cell->c[i];
    }
    activate(cell, 0, input);
    activate(cell, 0, forget);
    activate(cell, 1, candidate);
    for (int64_t i = 0; i < n; i++) {
        cell->h[i] = cell->c[i] = forget[i] * cell->c[i] + input[i] * candidate[i];
        output[i] += cell->peepholes[n + i] * cell->c[i];
    }
    activate(cell, 0, output);
    activate(cell, 2, cell->h);
    eval_combine_reals(FN_MUL, cell->h, output, (size_t)n);
}

static void step(const Cell *cell, const double *x)
{
    for (int64_t row = 0; row < cell->kind * cell->hidden; row++) {
        bool waits = cell->kind == CELL_GRU && row >= 2 * cell->hidden;
        cell->gates[row] = eval_dot(cell->w + row * cell->inputs, x, cell->inputs) + cell->input_bias[row] +
                           (waits ? 0 : state_term(cell, cell->h, row));
    }
    if (cell->kind == CELL_RNN) {
        activate(cell, 0, cell->gates);
        memcpy(cell->h, cell->gates, (size_t)cell->hidden * sizeof(double));
    } else if (cell->kind == CELL_GRU) {
        step_gru(cell);
    } else {
        step_lstm(cell);
    }
}

/* Only those without attributes of their own. */
static Function activation_named(OpContext *ctx, Str name)
{
    if (str_is(name, "Sigmoid"))
        return FN_SIGMOID;
    if (str_is(name, "Tanh"))
        return FN_TANH;
    ctx_require(ctx, str_is(name, "Relu"));
    return FN_RELU;
}

/* Those that the node names, or else the defaults. */
static void choose_activations(OpContext *ctx, Cell *cell, int64_t way)
{
    Val names = ctx_attr(ctx, "activations");
    int64_t count = cell->kind == CELL_RNN ? 1 : cell->kind - 1;
    for (int64_t i = 0; i < count; i++) {
        cell->activations[i] = i == 0 && cell->kind != CELL_RNN ? FN_SIGMOID : FN_TANH;
        int64_t at = way * count + i;
        if (names.kind == VAL_NONE ||
            !ctx_require(ctx, names.kind == VAL_LIST && at < names.count && names.items[at].kind == VAL_STRING))
            continue;
        cell->activations[i] = activation_named(ctx, val_text(names.items[at]));
    }
}

typedef struct Network {
    int64_t steps, batch, ways;
    bool batch_first, reversed;
    const double *x, *lengths;
    double *y, *h, *c;
} Network;

static void run_item(const Network *net, Cell *cell, int64_t way, int64_t item)
{
    int64_t state = net->batch_first ? item * net->ways + way : way * net->batch + item,
            length = (int64_t)net->lengths[item];
    assert(length >= 1 && length <= net->steps);
    cell->h = net->h + state * cell->hidden;
    cell->c = net->c + state * cell->hidden;
    for (int64_t i = 0; i < length; i++) {
        int64_t t = way || net->reversed ? length - 1 - i : i;
        int64_t token = t * net->batch + item, slot = t * net->ways * net->batch + state;
        if (net->batch_first) {
            token = item * net->steps + t;
            slot = token * net->ways + way;
        }
        step(cell, net->x + token * cell->inputs);
        memcpy(net->y + slot * cell->hidden, cell->h, (size_t)cell->hidden * sizeof(double));
    }
}

bool eval_recurrent(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    const Dim *y = ctx->out[0].dims;
    bool batch_first = ctx_flag(ctx, "layout", 0);
    Network net = {x->dims[batch_first], x->dims[!batch_first], y[1 + batch_first], batch_first,
                   .reversed = str_is(ctx_text(ctx, "direction", ""), "reverse")};
    Cell cell = {(CellKind)ctx->variant, x->dims[2], y[3], .resets_last = ctx_flag(ctx, "linear_before_reset", 0)};
    if (!x->count || !eval_all_finite(ctx) || ctx_attr(ctx, "clip").kind != VAL_NONE ||
        ctx_flag(ctx, "input_forget", 0) ||
        !eval_afford(ctx, (double)ctx->results[0]->count * cell.kind * ((double)cell.inputs + (double)cell.hidden)))
        return false;
    int64_t rows = cell.kind * cell.hidden, states = net.ways * net.batch * cell.hidden;
    const double *w = eval_reals_exactly(ctx, 1, net.ways * rows * cell.inputs);
    const double *r = eval_reals_exactly(ctx, 2, net.ways * rows * cell.hidden);
    const double *biases = eval_reals_exactly(ctx, 3, net.ways * 2 * rows),
                 *peepholes = eval_reals_exactly(ctx, 7, net.ways * 3 * cell.hidden);
    net.x = eval_reals(ctx, 0);
    net.lengths = eval_reals_or(ctx, 4, net.batch, (double)net.steps);
    net.h = eval_reals_exactly(ctx, 5, states);
    net.c = eval_reals_exactly(ctx, 6, states);
    net.y = eval_zeros(ctx, net.steps * states);
    cell.gates = eval_zeros(ctx, rows);
    cell.spare = eval_zeros(ctx, cell.hidden);
    for (int64_t way = 0; way < net.ways && !ctx->failed; way++) {
        cell.w = w + way * rows * cell.inputs;
        cell.r = r + way * rows * cell.hidden;
        cell.input_bias = biases + way * 2 * rows;
        cell.state_bias = cell.input_bias + rows;
        cell.peepholes = peepholes + way * 3 * cell.hidden;
        choose_activations(ctx, &cell, way);
        for (int64_t item = 0; item < net.batch; item++)
            if (ctx_require(ctx, net.lengths[item] >= 1 && net.lengths[item] <= (double)net.steps))
                run_item(&net, &cell, way, item);
    }
    return eval_store(ctx, 0, net.y) && eval_store(ctx, 1, net.h) && eval_store(ctx, 2, net.c);
}
