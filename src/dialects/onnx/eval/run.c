/* Runs an operator: its shape rule checks the node and sizes the results, then its kernel fills them in. */
#include "dialects/onnx/eval/operators.h"

/* Whatever the caller allows: more than this is more likely a mistake than a weight. */
#define MAX_RESULT_BYTES (UINT64_C(1) << 32)

static DType dtype_for(const OpContext *ctx, char letter)
{
    switch (letter) {
    case '?': return DTYPE_UNKNOWN;
    case 'b': return DTYPE_BOOL;
    case 'i': return DTYPE_I32;
    case 'l': return DTYPE_I64;
    case 'u': return DTYPE_U8;
    case 'f': return DTYPE_F32;
    case 's': return DTYPE_STRING;
    default: return type_dtype(ctx->in[letter - '0']);
    }
}

static void set_dtypes(const Operator *standard, OpContext *ctx)
{
    const char *letter = standard->dtypes;
    for (uint32_t i = 0; i < ctx->output_count; i++, letter += letter[1] != 0)
        ctx->out[i] = (Type){TYPE_TENSOR, dtype_for(ctx, *letter), .rank = RANK_UNKNOWN};
}

bool operator_shape(const Operator *standard, OpContext *ctx)
{
    ctx->variant = standard->variant;
    set_dtypes(standard, ctx);
    bool shaped = standard->rule(ctx) && !ctx->failed;
    if (ctx->has_unknown_attrs)
        set_dtypes(standard, ctx);
    return shaped;
}

/* Results whose size depends on the elements are left to the kernel. */
static bool make_results(const Operator *standard, OpContext *ctx)
{
    bool has_work = standard->follow == FOLLOW_OWN;
    for (uint32_t i = 0; i < ctx->output_count && standard->follow != FOLLOW_OWN; i++) {
        const Tensor *result = eval_allocate(ctx, i);
        has_work |= result && result->count;
    }
    return has_work;
}

bool operator_run(const Operator *standard, OpContext *ctx, size_t max_bytes)
{
    assert(standard->kernel);
    ctx->results = arena_new(ctx->scratch, Tensor *, MAX(ctx->output_count, FIXED_OUTPUTS));
    ctx->room = (size_t)MIN(max_bytes, MAX_RESULT_BYTES);
    for (uint32_t i = 0; i < standard->needs; i++)
        ctx_require(ctx, ctx->tensors[i]);
    if (!ctx->failed && make_results(standard, ctx) && !ctx->failed)
        ctx_require(ctx, standard->kernel(ctx));
    for (uint32_t i = 0; i < ctx->output_count; i++)
        ctx_require(ctx, ctx->results[i]);
    for (uint32_t i = 0; ctx->failed && i < ctx->output_count; i++)
        tensor_release(ctx->graph->heap, ctx->results[i]);
    return !ctx->failed;
}
