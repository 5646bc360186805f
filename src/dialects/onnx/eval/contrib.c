#include "dialects/onnx/eval/contrib.h"

#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/runtime/runtime.h"
#include "dialects/onnx/shape/contrib.h"

/* Runs a standard operator, with the node's attributes, on these inputs. The caller releases the results. */
static Tensor **run_on(OpContext *ctx, const char *name, Tensor *const *inputs, uint32_t count, uint32_t output_count)
{
    const Operator *standard = operator_named(name);
    OpContext part;
    contrib_open_part(&part, ctx, count);
    part.steps_left = ctx->steps_left;
    part.output_count = output_count;
    for (uint32_t i = 0; i < count; i++)
        if (inputs[i])
            ctx_set_input(&part, i, type_of_tensor(ctx->scratch, inputs[i]), inputs[i]);
    if (!operator_shape(standard, &part) || !operator_run(standard, &part, ctx->room))
        return NULL;
    return part.results;
}

/* The same on the node's first inputs, for its own result. */
static bool run_standard(OpContext *ctx, const char *name, uint32_t input_count)
{
    Tensor **results = run_on(ctx, name, ctx->tensors, MIN(ctx->input_count, input_count), 1);
    if (results)
        ctx->results[0] = results[0];
    return results;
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

/* `factors` are those of MatMulInteger. The scale of the second is one number, or one for each column. */
static bool scaled_product(OpContext *ctx, Tensor *const factors[4], const Tensor *a_scale, uint32_t b_scale,
                           uint32_t bias)
{
    if (dtype_bits(factors[0]->dtype) != 8 || dtype_bits(factors[1]->dtype) != 8 || a_scale->count != 1 ||
        !ctx->tensors[b_scale] || ctx->tensors[b_scale]->rank > 1 || factors[1]->rank < 2)
        return false;
    Tensor **sums = run_on(ctx, "MatMulInteger", factors, 4, 1);
    if (!sums)
        return false;
    int64_t columns = eval_last_dim(sums[0]);
    assert(columns > 0 || !sums[0]->count);
    double *reals = eval_zeros(ctx, (int64_t)sums[0]->count);
    const double *scales = eval_reals_or(ctx, b_scale, columns, 1), *biases = eval_reals_exactly(ctx, bias, columns);
    for (size_t i = 0; i < sums[0]->count;)
        for (int64_t column = 0; column < columns; column++, i++)
            reals[i] = (double)tensor_int(sums[0], i) * tensor_float(a_scale, 0) * scales[column] + biases[column];
    tensor_release(ctx->graph->heap, sums[0]);
    return eval_store(ctx, 0, reals);
}

/* The inputs are the two factors, their scales, their zero points, and a bias. */
bool eval_integer_matmul(OpContext *ctx)
{
    Tensor *const *in = ctx->tensors;
    return scaled_product(ctx, (Tensor *[]){in[0], in[1], in[4], in[5]}, in[2], 3, 6);
}

/* The inputs are floats, a quantised factor with its scale and zero point, and a bias. */
bool eval_dynamic_matmul(OpContext *ctx)
{
    Tensor *const *in = ctx->tensors;
    Tensor **quantized = run_on(ctx, "DynamicQuantizeLinear", in, 1, 3);
    if (!quantized)
        return false;
    bool is_done = scaled_product(ctx, (Tensor *[]){quantized[0], in[1], quantized[2], in[3]}, quantized[1], 2, 4);
    for (uint32_t i = 0; i < 3; i++)
        tensor_release(ctx->graph->heap, quantized[i]);
    return is_done;
}

/* Norms */

/* The inputs are x, the shortcut, the scale, a shift if it centres, and a bias for x. The outputs after the first are
 * the moments of the sum, and the sum itself. */
bool eval_skip_norm(OpContext *ctx)
{
    bool centres = ctx->variant == FN_MEAN;
    const Tensor *x = ctx->tensors[0];
    if (x->rank < 2 || x->rank > 3 || !x->count)
        return false;
    int64_t length = x->dims[x->rank - 1], rows = (int64_t)x->count / length;
    double *reals = eval_reals(ctx, 0), epsilon = ctx_real(ctx, "epsilon", 1e-12F);
    double *means = eval_zeros(ctx, rows), *factors = eval_zeros(ctx, rows);
    const double *scales = eval_reals_exactly(ctx, 2, length);
    add_input(ctx, 1, reals, x);
    add_input(ctx, centres ? 4 : 3, reals, x);
    eval_store(ctx, 3, reals);
    for (int64_t i = 0; i < rows; i++) {
        Moments moments = eval_standardize(reals + i * length, length, centres, epsilon);
        means[i] = moments.mean;
        factors[i] = moments.inverse_deviation;
    }
    for (size_t i = 0; i < x->count; i++)
        reals[i] *= scales[i % (size_t)length];
    if (centres)
        add_input(ctx, 3, reals, x);
    return eval_store(ctx, 0, reals) && eval_store(ctx, 1, means) && eval_store(ctx, 2, factors);
}

bool contrib_accepts(const OpContext *ctx)
{
    DType dtype = ctx->out[0].dtype;
    for (uint32_t i = 0; i < ctx->input_count; i++)
        if (ctx->tensors[i] && ctx->tensors[i]->dtype != dtype && !dtype_is_integer(ctx->tensors[i]->dtype))
            return false;
    return dtype_is_float(dtype) && !runtime_lacks_attribute(ctx->graph, ctx->node);
}
