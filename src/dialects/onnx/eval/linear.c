/* Products of matrices and tensors. They are summed in doubles. */
#include <math.h>

#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/quantize.h"
#include "dialects/onnx/eval/walk.h"
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

/* Element (i, j) is at[i * row + j * column]. */
typedef struct Matrix {
    const double *at;
    int64_t row, column;
} Matrix;

/* A row-major matrix, which is stored as its transpose if `transposed`. */
static Matrix matrix_at(const double *at, int64_t rows, int64_t columns, bool transposed)
{
    if (transposed)
        return (Matrix){at, 1, rows};
    return (Matrix){at, columns, 1};
}

/* A vector is one row. */
static int64_t row_count(const Tensor *tensor)
{
    return tensor->rank > 1 ? tensor->dims[tensor->rank - 2] : 1;
}

/* Adds the product of an m * k and a k * n matrix to `sums`. */
static void add_product(double *sums, Matrix a, Matrix b, int64_t m, int64_t k, int64_t n)
{
    for (int64_t i = 0; i < m; i++, sums += n) {
        for (int64_t p = 0; p < k && b.column == 1; p++) {
            double factor = a.at[i * a.row + p * a.column];
            for (int64_t j = 0; j < n; j++)
                sums[j] += factor * b.at[p * b.row + j];
        }
        for (int64_t j = 0; j < n && b.column != 1; j++) {
            double sum = 0;
            for (int64_t p = 0; p < k; p++)
                sum += a.at[i * a.row + p * a.column] * b.at[p * b.row + j * b.column];
            sums[j] += sum;
        }
    }
}

/* Whether the dtypes agree and, for integers, no sum of so many products can leave the range where doubles are exact.
 */
static bool sums_are_exact(const OpContext *ctx, double terms)
{
    if (!eval_same_dtypes(ctx, ctx->input_count) || !dtype_is_numeric(ctx->tensors[0]->dtype))
        return false;
    for (uint32_t i = 0; i < ctx->input_count && dtype_is_exact(ctx->tensors[0]->dtype); i++) {
        double largest = 1;
        for (size_t j = 0; ctx->tensors[i] && j < ctx->tensors[i]->count; j++)
            largest = fmax(largest, fabs(tensor_float(ctx->tensors[i], j)));
        terms *= largest;
    }
    return terms < 0x1p52;
}

static Tensor batches_of(const Tensor *tensor, uint32_t matrix_rank)
{
    return (Tensor){.rank = tensor->rank - MIN(tensor->rank, matrix_rank), .dims = tensor->dims};
}

bool eval_matmul(OpContext *ctx)
{
    const Tensor *a = ctx->tensors[0], *b = ctx->tensors[shape_second_factor(ctx)], *y = ctx->results[0];
    assert(a->rank > 0 && b->rank > 0 && y->count > 0);
    int64_t k = a->dims[a->rank - 1], m = row_count(a), n = 1;
    int32_t column_axis = -1;
    if (b->rank > 1) {
        column_axis = (int32_t)b->rank - 1;
        n = b->dims[column_axis];
    }
    Tensor batches[] = {batches_of(y, (a->rank > 1) + (b->rank > 1)), batches_of(a, 2), batches_of(b, 2)};
    Walk walk;
    if (!eval_afford(ctx, (double)y->count * (double)k) ||
        (ctx->variant == PRODUCT_PLAIN && !sums_are_exact(ctx, (double)k)) ||
        !walk_broadcast(&walk, 3, (const Tensor *[]){&batches[0], &batches[1], &batches[2]}))
        return false;
    double *left = quantize_factor(ctx, 0, -1), *right = quantize_factor(ctx, 1, column_axis);
    double *sums = eval_zeros(ctx, (int64_t)y->count);
    while (walk_next(&walk))
        for (int64_t i = 0; i < walk.length; i++)
            add_product(sums + (walk.at[0] + i) * m * n, (Matrix){left + (walk.at[1] + i * walk.step[1]) * m * k, k, 1},
                        (Matrix){right + (walk.at[2] + i * walk.step[2]) * k * n, n, 1}, m, k, n);
    return quantize_store_product(ctx, sums, (Lanes){(int64_t)y->count / n, n, 1});
}

bool eval_gemm(OpContext *ctx)
{
    const Tensor *y = ctx->results[0], *c = ctx->tensors[2];
    bool flip_a = ctx_flag(ctx, "transA", 0) && y->rank > 1, flip_b = ctx_flag(ctx, "transB", 0);
    double alpha = ctx_real(ctx, "alpha", 1), beta = ctx_real(ctx, "beta", 1);
    int64_t m = row_count(y), n = y->dims[y->rank - 1], k = ctx_dim(ctx, 0, -1 - flip_a);
    Walk walk;
    if (!eval_afford(ctx, (double)y->count * (double)k) || !sums_are_exact(ctx, (double)k + 1) ||
        (dtype_is_exact(y->dtype) && (alpha != 1 || beta != 1)) ||
        !walk_broadcast(&walk, c ? 2 : 1, (const Tensor *[]){y, c}))
        return false;
    double *sums = eval_zeros(ctx, (int64_t)y->count), *a = eval_reals(ctx, 0), *bias = eval_reals(ctx, 2);
    Matrix b = matrix_at(eval_reals(ctx, 1), k, n, flip_b);
    for (int64_t row = 0; row * n < (int64_t)y->count; row += m)
        add_product(sums + row * n, matrix_at(a + row * k, m, k, flip_a), b, m, k, n);
    while (walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            double *sum = &sums[walk.at[0] + i];
            *sum *= alpha;
            if (bias && beta != 0)
                *sum += beta * bias[walk.at[1] + i * walk.step[1]];
        }
    }
    return eval_store(ctx, 0, sums);
}

bool eval_grouped_matmul(OpContext *ctx)
{
    const Tensor *y = ctx->results[0];
    int64_t k = ctx->tensors[0]->dims[1], choices = y->dims[1], n = y->dims[2], *groups = eval_ints(ctx, 2);
    bool flip = ctx_flag(ctx, "transB", 0);
    if (!dtype_is_float(y->dtype) || !eval_afford(ctx, (double)y->count * (double)k))
        return false;
    double *rows = eval_reals(ctx, 0), *weights = eval_reals(ctx, 1), *bias = eval_reals(ctx, 3);
    double *sums = eval_zeros(ctx, (int64_t)y->count);
    for (int64_t i = 0; i < y->dims[0] * choices; i++) {
        if (groups[i] < 0 || groups[i] >= ctx->tensors[1]->dims[0])
            return false;
        if (bias)
            memcpy(sums + i * n, bias + groups[i] * n, (size_t)n * sizeof *bias);
        add_product(sums + i * n, (Matrix){rows + i / choices * k, k, 1},
                    matrix_at(weights + groups[i] * k * n, k, n, flip), 1, k, n);
    }
    return eval_store(ctx, 0, sums);
}

/* A walk over every label, through the inputs and then the result. */
static bool start_einsum(OpContext *ctx, const Einsum *einsum, Walk *walk)
{
    int64_t strides[EINSUM_LABELS][WALK_TENSORS] = {{0}}, own[MAX_RANK];
    double steps = 1;
    for (uint32_t k = 0; k <= ctx->input_count; k++) {
        const Tensor *tensor = k < ctx->input_count ? ctx->tensors[k] : ctx->results[0];
        walk_strides(tensor, own);
        for (uint32_t i = 0; i < tensor->rank; i++)
            strides[einsum->labels[k][i]][k] += own[i];
    }
    for (int label = 0; label < EINSUM_LABELS; label++)
        steps *= (double)MAX(einsum->sizes[label], 1);
    if (!eval_afford(ctx, steps * ctx->input_count) || !sums_are_exact(ctx, steps))
        return false;
    walk_start(walk, (int)ctx->input_count + 1);
    for (int label = 0; label < EINSUM_LABELS; label++)
        walk_add(walk, einsum->sizes[label], strides[label]);
    return true;
}

bool eval_einsum(OpContext *ctx)
{
    Einsum einsum;
    Walk walk;
    /* Whether an infinity leads to NaN depends on the order in which a runtime sums. */
    if (!eval_all_finite(ctx) || !geometry_einsum(ctx, &einsum) || !start_einsum(ctx, &einsum, &walk))
        return false;
    uint32_t count = ctx->input_count;
    double *inputs[EINSUM_INPUTS], *sums = eval_zeros(ctx, (int64_t)ctx->results[0]->count);
    for (uint32_t k = 0; k < count; k++)
        inputs[k] = eval_reals(ctx, k);
    while (walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            double product = 1;
            for (uint32_t k = 0; k < count; k++)
                product *= inputs[k][walk.at[k] + i * walk.step[k]];
            sums[walk.at[count] + i * walk.step[count]] += product;
        }
    }
    return eval_store(ctx, 0, sums);
}

/* By elimination with partial pivoting, in place. */
static double determinant(double *a, int64_t n)
{
    double product = 1;
    for (int64_t column = 0; column < n && product != 0; column++) {
        int64_t pivot = column;
        for (int64_t row = column + 1; row < n; row++)
            if (fabs(a[row * n + column]) > fabs(a[pivot * n + column]))
                pivot = row;
        for (int64_t j = column; j < n && pivot != column; j++) {
            double other = a[pivot * n + j];
            a[pivot * n + j] = -a[column * n + j];
            a[column * n + j] = other;
        }
        product *= a[column * n + column];
        for (int64_t row = column + 1; row < n && product != 0; row++)
            for (int64_t j = n - 1; j > column; j--)
                a[row * n + j] -= a[row * n + column] / a[column * n + column] * a[column * n + j];
    }
    return product;
}

bool eval_det(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    int64_t n = x->dims[x->rank - 1], count = (int64_t)ctx->results[0]->count;
    if (!eval_all_finite(ctx) || !eval_afford(ctx, (double)x->count * (double)n))
        return false;
    double *matrices = eval_reals(ctx, 0), *results = eval_zeros(ctx, count);
    for (int64_t i = 0; i < count; i++)
        results[i] = determinant(matrices + i * n * n, n);
    return eval_store(ctx, 0, results);
}
