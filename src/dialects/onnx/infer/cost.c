/* The arithmetic that each operator does. A multiply-add is one step of an inner product. Any other
 * operation on one element is one flop, be it an exponential or a comparison, and moving elements is free. */
#include "dialects/onnx/infer/infer.h"
#include "dialects/onnx/infer/internal.h"
#include "dialects/onnx/shape/contrib.h"
#include "dialects/onnx/shape/geometry.h"

/* `ctx` has the node's inputs, and `result` is the type of its first output. */
typedef struct Job {
    OpContext ctx;
    const Type *result;
    int64_t factor;
    OpCost cost;
} Job;

typedef void CostRule(Job *job);

static Dim times(Job *job, Dim a, Dim b)
{
    if (a == 0 || b == 0)
        return 0;
    return dim_mul(job->ctx.dims, a, b);
}

static Dim plus(Job *job, Dim a, Dim b)
{
    return dim_add(job->ctx.dims, a, b);
}

/* The product of the dimensions from `first` on. */
static Dim size_from(Job *job, const Type *type, int32_t first)
{
    if (type_rank(type) < first)
        return DIM_UNKNOWN;
    return ctx_product(&job->ctx, type->dims + first, type->rank - first);
}

static Dim input_size(Job *job, uint32_t input)
{
    return size_from(job, job->ctx.in[input], 0);
}

static Dim result_size(Job *job)
{
    return size_from(job, job->result, 0);
}

static void add_bias(Job *job, uint32_t input)
{
    if (ctx_has(&job->ctx, input))
        job->cost.other_flops = result_size(job);
}

static void per_output(Job *job)
{
    job->cost.other_flops = times(job, result_size(job), job->factor);
}

static void per_input(Job *job)
{
    job->cost.other_flops = times(job, input_size(job, 0), job->factor);
}

static void cost_combination(Job *job)
{
    job->cost.other_flops = times(job, result_size(job), MAX(job->ctx.input_count, 1) - 1);
}

static void cost_matmul(Job *job)
{
    job->cost.multiply_adds = times(job, result_size(job), ctx_dim(&job->ctx, 0, -1));
}

static void cost_gemm(Job *job)
{
    job->cost.multiply_adds = times(job, result_size(job), ctx_dim(&job->ctx, 1, ctx_flag(&job->ctx, "transB", 0)));
    add_bias(job, 2);
}

/* The first factor may be transposed, unless it is a vector. */
static void cost_fused_matmul(Job *job)
{
    OpContext *ctx = &job->ctx;
    int32_t axis = -1;
    if (ctx_flag(ctx, "transA", false) && type_rank(ctx->in[0]) != 1)
        axis = ctx_flag(ctx, "transBatchA", false) ? 0 : -2;
    job->cost.multiply_adds = times(job, result_size(job), ctx_dim(ctx, 0, axis));
}

static void cost_einsum(Job *job)
{
    Einsum einsum;
    OpContext *ctx = &job->ctx;
    Dim steps = geometry_einsum(ctx, &einsum) ? ctx_product(ctx, einsum.sizes, EINSUM_LABELS) : DIM_UNKNOWN;
    if (ctx->input_count > 1)
        job->cost.multiply_adds = times(job, steps, ctx->input_count - 1);
    else if (!dim_same(steps, result_size(job)))
        job->cost.other_flops = steps;
}

/* The factor is the input that holds the bias. */
static void cost_conv(Job *job)
{
    const Type *weights = job->ctx.in[shape_second_factor(&job->ctx)];
    job->cost.multiply_adds = times(job, result_size(job), size_from(job, weights, 1));
    if (job->factor)
        add_bias(job, (uint32_t)job->factor);
}

static void cost_conv_transpose(Job *job)
{
    job->cost.multiply_adds = times(job, input_size(job, 0), size_from(job, job->ctx.in[1], 1));
    add_bias(job, 2);
}

static void cost_pool(Job *job)
{
    Ints kernel = ctx_attr_ints(&job->ctx, "kernel_shape");
    Dim window = kernel.count > 0 ? ctx_product(&job->ctx, kernel.items, kernel.count) : DIM_UNKNOWN;
    job->cost.other_flops = times(job, result_size(job), window);
}

/* Each axis that is interpolated multiplies the elements that an output weighs and adds. */
static void cost_resize(Job *job)
{
    OpContext *ctx = &job->ctx;
    Str mode = ctx_text(ctx, "mode", "nearest");
    if (str_is(mode, "nearest"))
        return;
    Dim taps = 1;
    for (int32_t axis = 0; axis < type_rank(job->result); axis++)
        if (!dim_same(ctx_dim(ctx, 0, axis), job->result->dims[axis]))
            taps = times(job, taps, str_is(mode, "cubic") ? 4 : 2);
    job->cost.other_flops = times(job, result_size(job), times(job, taps, 2));
}

/* Every step multiplies by both matrices, then adds a bias to each gate, activates it and combines it. */
static void cost_recurrent(Job *job)
{
    OpContext *ctx = &job->ctx;
    Dim steps = times(job, ctx_dim(ctx, 0, 0), ctx_dim(ctx, 0, 1));
    Dim gates = times(job, ctx_dim(ctx, 1, 0), ctx_dim(ctx, 1, 1));
    job->cost.multiply_adds = times(job, steps, plus(job, input_size(job, 1), input_size(job, 2)));
    job->cost.other_flops = times(job, steps, times(job, gates, 3));
}

/* The factor is what the softmax costs for each score. */
static void cost_attention(Job *job)
{
    Heads heads;
    if (type_rank(job->ctx.in[0]) == RANK_UNKNOWN || !geometry_attention(&job->ctx, &heads)) {
        job->cost.multiply_adds = DIM_UNKNOWN;
        return;
    }
    Dim scores = ctx_product(&job->ctx, (Dim[]){heads.batch, heads.query_heads, heads.queries, heads.keys}, 4);
    job->cost.multiply_adds = times(job, scores, plus(job, heads.key_size, heads.value_size));
    job->cost.other_flops = times(job, scores, job->factor);
}

/* Each element of the queries, and each of the result, meets every key. */
static void cost_multi_head_attention(Job *job)
{
    OpContext *ctx = &job->ctx;
    Dim keys = ctx_has(ctx, 2) ? ctx_dim(ctx, 1, -2) : DIM_UNKNOWN;
    if (ctx_has(ctx, MULTI_HEAD_PAST))
        keys = plus(job, keys, ctx_dim(ctx, MULTI_HEAD_PAST, 2));
    Dim scores = ctx_product(ctx, (Dim[]){ctx_dim(ctx, 0, 0), ctx_dim(ctx, 0, 1), keys}, 3);
    job->cost.multiply_adds = times(job, plus(job, input_size(job, 0), result_size(job)), keys);
    job->cost.other_flops = times(job, scores, times(job, dim_of(ctx_int(ctx, "num_heads", 0)), job->factor));
}

static void cost_if(Job *job)
{
    job->cost.takes_one_body = true;
}

/* The condition that a loop's body gives for the next iteration. */
static Dim next_condition(OpContext *ctx)
{
    Graph *graph = ctx->graph;
    Val body = ctx_attr(ctx, "body");
    if (body.kind != VAL_REGION)
        return DIM_UNKNOWN;
    NodeId condition = graph_operand(graph, graph_region(graph, body.id)->result, 0);
    if (!condition)
        return DIM_UNKNOWN;
    const Tensor *constant = graph_constant(graph, condition);
    if (constant)
        return ints_of(ctx->scratch, constant, 1).items[0];
    return infer_only_element(graph_type(graph, condition));
}

/* A loop that a condition may end has no known count: its limit is often just the largest integer. */
static void cost_loop(Job *job)
{
    OpContext *ctx = &job->ctx;
    job->cost.rounds = DIM_UNKNOWN;
    if (next_condition(ctx) == 1 && ctx_scalar(ctx, 1, 1) == 1)
        job->cost.rounds = dim_max(ctx->dims, ctx_scalar(ctx, 0, DIM_UNKNOWN), 0);
}

static void cost_scan(Job *job)
{
    OpContext *ctx = &job->ctx;
    Ints axes = ctx_attr_ints(ctx, "scan_input_axes");
    Dim axis = axes.count > 0 ? axes.items[axes.count - 1] : 0;
    bool is_plain = ctx->version >= 9 && ctx->input_count && axis >= -MAX_RANK && axis < MAX_RANK;
    job->cost.rounds = is_plain ? ctx_dim(ctx, ctx->input_count - 1, (int32_t)axis) : DIM_UNKNOWN;
}

static void cost_map(Job *job)
{
    job->cost.rounds = DIM_UNKNOWN;
}

/* Elementwise functions, reductions and what only moves elements are known by their kernels; these are the others. */
typedef struct CostRow {
    const char *names; /* each between spaces */
    CostRule *rule;
    int64_t factor;
} CostRow;

static const CostRow cost_rows[] = {
    {" MatMul MatMulInteger QLinearMatMul GroupedMatMul ", cost_matmul, 0},
    {" com.microsoft::DynamicQuantizeMatMul com.microsoft::MatMulIntegerToFloat com.microsoft::MatMulNBits "
     "com.microsoft::MatMulBnb4 ",
     cost_matmul, 0},
    {" com.microsoft::FusedMatMul com.microsoft::TransposeMatMul com.microsoft::QGemm ", cost_fused_matmul, 0},
    {" Gemm com.microsoft::FusedGemm ", cost_gemm, 0},
    {" Einsum ", cost_einsum, 0},
    {" Conv com.microsoft::FusedConv com.microsoft::NhwcConv com.microsoft.nchwc::Conv ", cost_conv, 2},
    {" DeformConv ", cost_conv, 3},
    {" QLinearConv ", cost_conv, 8},
    {" ConvInteger ", cost_conv, 0},
    {" ConvTranspose ", cost_conv_transpose, 0},
    {" MaxPool AveragePool LpPool ", cost_pool, 0},
    {" Resize Upsample ", cost_resize, 0},
    {" RNN GRU LSTM ", cost_recurrent, 0},
    {" Attention ", cost_attention, 5},
    {" com.microsoft::MultiHeadAttention ", cost_multi_head_attention, 5},
    {" Where com.microsoft::Gelu com.microsoft::QuickGelu ", per_output, 1},
    {" com.microsoft::BiasGelu com.microsoft::FastGelu ", per_output, 2},
    {" com.microsoft::SkipSimplifiedLayerNormalization ", per_output, 5},
    {" com.microsoft::SkipLayerNormalization ", per_output, 8},
    {" Clip GeGLU SwiGLU QuantizeLinear DequantizeLinear BatchNormalization ", per_output, 2},
    {" RotaryEmbedding com.microsoft::RotaryEmbedding LpNormalization ", per_output, 3},
    {" RMSNormalization SimplifiedLayerNormalization DynamicQuantizeLinear ", per_output, 4},
    {" Softmax LogSoftmax MeanVarianceNormalization ", per_output, 5},
    {" LayerNormalization InstanceNormalization GroupNormalization ", per_output, 7},
    {" GlobalMaxPool GlobalAveragePool GlobalLpPool ArgMax ArgMin Hardmax TopK NonZero ", per_input, 1},
    {" SoftmaxCrossEntropyLoss ", per_input, 5},
    {" NegativeLogLikelihoodLoss ", per_input, 1},
    {" If ", cost_if, 0},
    {" Loop ", cost_loop, 0},
    {" Scan ", cost_scan, 0},
    {" SequenceMap ", cost_map, 0},
    {" Constant ConstantOfShape Shape Size Range EyeLike OneHot Cast CastLike BitCast DepthToSpace SpaceToDepth Pad "
     "CenterCropPad Trilu Scatter ScatterElements ScatterND TensorScatter ReverseSequence Dropout Compress MaxUnpool "
     "SequenceEmpty SequenceConstruct SequenceInsert SequenceAt SequenceErase SequenceLength SplitToSequence "
     "ConcatFromSequence Optional OptionalHasElement OptionalGetElement ",
     per_output, 0},
};

static CostRow cost_row_of(const Operator *standard, Arena *scratch)
{
    if (!standard)
        return (CostRow){0};
    if (standard->kernel == eval_unary)
        return (CostRow){NULL, per_output, 1};
    if (standard->kernel == eval_binary)
        return (CostRow){NULL, cost_combination, 0};
    if (standard->kernel == eval_reduce || standard->kernel == eval_cumulate)
        return (CostRow){NULL, per_input, 1};
    if (standard->kernel == eval_reshape || standard->follow == FOLLOW_MOVE || standard->follow == FOLLOW_JOIN)
        return (CostRow){NULL, per_output, 0};
    const char *word = arena_printf(scratch, " %s ", standard->name);
    for (size_t i = 0; i < COUNT_OF(cost_rows); i++)
        if (strstr(cost_rows[i].names, word))
            return cost_rows[i];
    return (CostRow){0};
}

OpCost onnx_cost(Graph *graph, NodeId node)
{
    Inference *inference = inference_of(graph);
    ArenaMark mark = arena_mark(&inference->scratch);
    const Operator *standard = infer_meaning(inference, graph_op(graph, node)).standard;
    CostRow row = cost_row_of(standard, &inference->scratch);
    Job job = {.result = graph_type(graph, node), .factor = row.factor, .cost = {.rounds = 1}};
    if (row.rule) {
        infer_open_context(inference, &job.ctx, node);
        job.ctx.variant = standard->variant;
        job.cost.is_listed = true;
        job.cost.only_views = standard->kernel == eval_reshape || strcmp(standard->name, "Shape") == 0 ||
                              strcmp(standard->name, "Size") == 0;
        row.rule(&job);
        if (job.ctx.failed)
            job.cost.other_flops = DIM_UNKNOWN;
    }
    arena_rewind(&inference->scratch, mark);
    return job.cost;
}
