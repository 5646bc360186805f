#include "dialects/onnx/eval/contrib.h"

#include <math.h>

#include "dialects/onnx/eval/elements.h"

/* Runs a standard operator, with the node's attributes, on the first inputs of `ctx`. */
static bool run_standard(OpContext *ctx, const char *name, uint32_t input_count)
{
    const Operator *standard = operator_named(name);
    OpContext part = *ctx;
    part.input_count = MIN(ctx->input_count, input_count);
    part.output_count = 1;
    if (!operator_shape(standard, &part) || !operator_run(standard, &part, ctx->room))
        return false;
    ctx->results[0] = part.results[0];
    return true;
}

static bool allocate_like_input(OpContext *ctx)
{
    ctx->out[0] = *ctx->in[0];
    return eval_allocate(ctx, 0);
}

static double *result_reals(OpContext *ctx)
{
    const Tensor *result = ctx->results[0];
    double *reals = eval_zeros(ctx, (int64_t)result->count);
    for (size_t i = 0; i < result->count; i++)
        reals[i] = tensor_float(result, i);
    return reals;
}

/* Adds an input, if it is given, whose shape is the end of that of `like`. */
static void add_input(OpContext *ctx, uint32_t input, double *reals, const Tensor *like)
{
    const Tensor *addend = ctx->tensors[input];
    if (!addend || !ctx_require(ctx, addend->rank > 0 && addend->rank <= like->rank))
        return;
    for (uint32_t back = 1; back <= addend->rank; back++) {
        int64_t size = addend->dims[addend->rank - back];
        ctx_require(ctx, size == like->dims[like->rank - back] || (size == 1 && back == like->rank));
    }
    const double *terms = eval_reals(ctx, input);
    for (size_t i = 0; i < like->count && !ctx->failed; i++)
        reals[i] += terms[i % addend->count];
}

/* Activations */

bool eval_gelu(OpContext *ctx)
{
    if (!allocate_like_input(ctx))
        return false;
    double *reals = eval_reals(ctx, 0), alpha = ctx_real(ctx, "alpha", 1.702F);
    add_input(ctx, 1, reals, ctx->tensors[0]);
    return eval_map_reals((Function)ctx->variant, alpha, 0, reals, ctx->tensors[0]->count) && eval_store(ctx, 0, reals);
}

/* Applies the attribute `activation` to `reals`, and stores them. */
static bool activate(OpContext *ctx, double *reals, double alpha, double beta)
{
    static const Function FUNCTIONS[] = {FN_NONE, FN_RELU, FN_SIGMOID, FN_TANH, FN_LEAKY_RELU, FN_HARD_SIGMOID, FN_MIN};
    int choice =
        ctx_choice(ctx, "activation", CHOICES("", "Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid", "Clip"));
    if (ctx->failed)
        return false;
    size_t count = ctx->results[0]->count;
    bool clips = FUNCTIONS[choice] == FN_MIN;
    for (size_t i = 0; i < count && clips; i++)
        if (!isnan(reals[i]))
            reals[i] = fmin(fmax(reals[i], alpha), beta);
    eval_map_reals(FUNCTIONS[choice], alpha, beta, reals, count);
    return eval_store(ctx, 0, reals);
}

/* Products */

static double activation_parameter(OpContext *ctx, uint32_t index)
{
    Val list = ctx_attr(ctx, "activation_params");
    bool is_given = list.kind == VAL_LIST && index < list.count && val_is_number(list.items[index]);
    return is_given ? val_real(list.items[index]) : NAN;
}

bool eval_fused_conv(OpContext *ctx)
{
    if (!run_standard(ctx, "Conv", 3))
        return false;
    const Tensor *shortcut = ctx->tensors[3];
    double *reals = result_reals(ctx);
    ctx_require(ctx, !shortcut || shortcut->count == ctx->results[0]->count);
    add_input(ctx, 3, reals, ctx->results[0]);
    return activate(ctx, reals, activation_parameter(ctx, 0), activation_parameter(ctx, 1));
}

bool eval_fused_gemm(OpContext *ctx)
{
    return run_standard(ctx, "Gemm", 3) && activate(ctx, result_reals(ctx), ctx_real(ctx, "activation_alpha", NAN),
                                                    ctx_real(ctx, "activation_beta", NAN));
}

/* Swaps the last two axes of an input. */
static void transpose_input(OpContext *ctx, uint32_t input)
{
    const Tensor *from = ctx->tensors[input];
    if (from->rank < 2)
        return;
    size_t rows = (size_t)from->dims[from->rank - 2], columns = (size_t)from->dims[from->rank - 1];
    int64_t *dims = arena_copy(ctx->scratch, from->dims, from->rank, sizeof *dims);
    dims[from->rank - 2] = (int64_t)columns;
    dims[from->rank - 1] = (int64_t)rows;
    Tensor *to = arena_new(ctx->scratch, Tensor, 1);
    *to = (Tensor){from->dtype, from->rank, dims,
                   from->count, from->size, .data = arena_alloc(ctx->scratch, from->size, 1)};
    for (size_t i = 0; i < from->count; i++) {
        size_t start = i - i % (rows * columns), row = i / columns % rows, column = i % columns;
        elements_copy(to, (int64_t)(start + column * rows + row), from, (int64_t)i, 1);
    }
    ctx_set_input(ctx, input, type_of_tensor(ctx->scratch, to), to);
}

bool eval_fused_matmul(OpContext *ctx)
{
    if (ctx_flag(ctx, "transA", false))
        transpose_input(ctx, 0);
    if (ctx_flag(ctx, "transB", false))
        transpose_input(ctx, 1);
    if (ctx_flag(ctx, "transBatchA", false) || ctx_flag(ctx, "transBatchB", false) || !run_standard(ctx, "MatMul", 2))
        return false;
    double *reals = result_reals(ctx), alpha = ctx_real(ctx, "alpha", 1);
    for (size_t i = 0; i < ctx->results[0]->count; i++)
        reals[i] *= alpha;
    return eval_store(ctx, 0, reals);
}

/* Norms */

static void normalise_row(double *row, int64_t length, bool centres, double epsilon)
{
    double mean = 0;
    for (int64_t i = 0; i < length && centres; i++)
        mean += row[i];
    for (int64_t i = 0; i < length; i++)
        row[i] -= mean / (double)length;
    double deviation = sqrt(eval_dot(row, row, length) / (double)length + epsilon);
    for (int64_t i = 0; i < length; i++)
        row[i] /= deviation;
}

/* The inputs are x, the shortcut, the scale, a shift if it centres, and a bias for x. */
bool eval_skip_norm(OpContext *ctx)
{
    bool centres = ctx->variant == FN_MEAN;
    const Tensor *x = ctx->tensors[0];
    if (x->rank < 2 || x->rank > 3 || !allocate_like_input(ctx))
        return false;
    int64_t length = x->dims[x->rank - 1];
    double *reals = eval_reals(ctx, 0), epsilon = ctx_real(ctx, "epsilon", 1e-12F);
    const double *scales = eval_reals_exactly(ctx, 2, length);
    add_input(ctx, 1, reals, x);
    add_input(ctx, centres ? 4 : 3, reals, x);
    for (size_t start = 0; start < x->count; start += (size_t)length)
        normalise_row(reals + start, length, centres, epsilon);
    for (size_t i = 0; i < x->count; i++)
        reals[i] *= scales[i % (size_t)length];
    if (centres)
        add_input(ctx, 3, reals, x);
    return eval_store(ctx, 0, reals);
}

bool contrib_prepare(const Operator *fused, OpContext *ctx)
{
    ctx->variant = fused->variant;
    if (!ctx->tensors[0] || !dtype_is_float(ctx->tensors[0]->dtype) || ctx->output_count != 1)
        return false;
    for (uint32_t i = 1; i < ctx->input_count; i++) {
        const Tensor *input = ctx->tensors[i];
        if (input && input->dtype != ctx->tensors[0]->dtype && input->dtype != DTYPE_I32)
            return false;
    }
    return true;
}
