/* The operators of ai.onnx.ml, as ONNX Runtime runs them. Most read a matrix with a row for each sample. */
#include "dialects/onnx/shape/rules.h"

/* 0 if it is not given. */
static int64_t list_length(OpContext *ctx, const char *name)
{
    Val list = ctx_attr(ctx, name);
    if (list.kind == VAL_LIST)
        return list.count;
    ctx_require(ctx, list.kind == VAL_NONE);
    return 0;
}

/* Of two lists of which a node has one. */
static Dim either_length(OpContext *ctx, const char *strings, const char *numbers)
{
    int64_t first = list_length(ctx, strings), second = list_length(ctx, numbers);
    if (first && second)
        return DIM_UNKNOWN;
    return first + second;
}

/* A vector is one sample. */
static Dim sample_count(const OpContext *ctx)
{
    if (type_rank(ctx->in[0]) == 1)
        return 1;
    return ctx_dim(ctx, 0, 0);
}

static bool with_last_axis(OpContext *ctx, int32_t kept, Dim size)
{
    if (kept < 0)
        return false;
    Dim *dims = ctx_shape(ctx, 0, kept + 1, NULL);
    for (int32_t i = 0; i < kept; i++)
        dims[i] = ctx->in[0]->dims[i];
    dims[kept] = size;
    return true;
}

/* Features */

bool shape_feature_extractor(OpContext *ctx)
{
    const Type *indices = ctx->in[1];
    Dim count = DIM_UNKNOWN;
    if (type_rank(indices) != RANK_UNKNOWN)
        count = ctx_product(ctx, indices->dims, indices->rank);
    if (type_rank(ctx->in[0]) == 1)
        return ctx_shape_of(ctx, 0, 1, count);
    return with_last_axis(ctx, type_rank(ctx->in[0]) - 1, count);
}

bool shape_feature_vectorizer(OpContext *ctx)
{
    Ints widths = ctx_attr_ints(ctx, "inputdimensions");
    Dim total = 0;
    for (int32_t i = 0; i < widths.count; i++)
        total = dim_add(ctx->dims, total, widths.items[i]);
    return widths.count && ctx_shape_of(ctx, 0, sample_count(ctx), total);
}

bool shape_one_hot_encoder(OpContext *ctx)
{
    return with_last_axis(ctx, type_rank(ctx->in[0]), either_length(ctx, "cats_strings", "cats_int64s"));
}

bool shape_category_mapper(OpContext *ctx)
{
    if (type_dtype(ctx->in[0]) == DTYPE_STRING)
        ctx->out[0].dtype = DTYPE_I64;
    else if (type_dtype(ctx->in[0]) == DTYPE_I64)
        ctx->out[0].dtype = DTYPE_STRING;
    return shape_same(ctx);
}

bool shape_label_encoder(OpContext *ctx)
{
    Val values = ctx_attr(ctx, "values_tensor");
    if (list_length(ctx, "classes_strings")) /* version 1 */
        return shape_category_mapper(ctx);
    if (values.kind == VAL_TENSOR)
        ctx->out[0].dtype = values.tensor->dtype;
    else if (list_length(ctx, "values_strings"))
        ctx->out[0].dtype = DTYPE_STRING;
    else if (list_length(ctx, "values_int64s"))
        ctx->out[0].dtype = DTYPE_I64;
    else if (list_length(ctx, "values_floats"))
        ctx->out[0].dtype = DTYPE_F32;
    return shape_same(ctx);
}

/* Maps */

bool shape_cast_map(OpContext *ctx)
{
    static const DType DTYPES[] = {DTYPE_F32, DTYPE_STRING, DTYPE_I64};
    ctx->out[0].dtype = DTYPES[ctx_choice(ctx, "cast_to", CHOICES("TO_FLOAT", "TO_STRING", "TO_INT64"))];
    Dim count = DIM_UNKNOWN;
    if (ctx_choice(ctx, "map_form", CHOICES("DENSE", "SPARSE")))
        count = dim_of(ctx_int(ctx, "max_map", 1));
    return ctx_shape_of(ctx, 0, 1, count);
}

bool shape_dict_vectorizer(OpContext *ctx)
{
    if (ctx->in[0]->kind == TYPE_MAP)
        ctx->out[0].dtype = type_dtype(ctx->in[0]->element);
    return ctx_shape_of(ctx, 0, 1, either_length(ctx, "string_vocabulary", "int64_vocabulary"));
}

static DType label_dtype(OpContext *ctx)
{
    if (list_length(ctx, "classlabels_strings"))
        return DTYPE_STRING;
    return DTYPE_I64;
}

bool shape_zip_map(OpContext *ctx)
{
    Type *map = arena_new(ctx->scratch, Type, 1);
    *map = (Type){TYPE_MAP, label_dtype(ctx), RANK_UNKNOWN,
                  .element = type_tensor(ctx->scratch, DTYPE_F32, RANK_UNKNOWN, NULL)};
    ctx->out[0] = (Type){TYPE_SEQUENCE, .rank = RANK_UNKNOWN, .element = map};
    return true;
}

/* Models */

static bool classify(OpContext *ctx, Dim scores)
{
    ctx->out[0].dtype = label_dtype(ctx);
    ctx_shape_of(ctx, 0, sample_count(ctx));
    return ctx_shape_of(ctx, 1, sample_count(ctx), scores);
}

/* Two classes may share one line, and still get a score each. */
bool shape_linear_classifier(OpContext *ctx)
{
    int64_t lines = list_length(ctx, "intercepts");
    Dim classes = either_length(ctx, "classlabels_strings", "classlabels_ints");
    if (lines == classes || (lines == 1 && classes == 2))
        return classify(ctx, classes);
    return classify(ctx, DIM_UNKNOWN);
}

/* Support vectors without probabilities give a score for each pair of classes, if there are several pairs. */
bool shape_svm_classifier(OpContext *ctx)
{
    Dim classes = either_length(ctx, "classlabels_strings", "classlabels_ints");
    Ints vectors = ctx_attr_ints(ctx, "vectors_per_class");
    bool has_vectors = false;
    for (int32_t i = 0; i < vectors.count; i++)
        has_vectors |= vectors.items[i] > 0;
    if (classes < 2)
        return classify(ctx, DIM_UNKNOWN);
    if (has_vectors && classes > 2 && !list_length(ctx, "prob_a"))
        return classify(ctx, classes * (classes - 1) / 2);
    return classify(ctx, classes);
}

bool shape_tree_classifier(OpContext *ctx)
{
    return classify(ctx, either_length(ctx, "classlabels_strings", "classlabels_int64s"));
}

bool shape_linear_regressor(OpContext *ctx)
{
    return ctx_shape_of(ctx, 0, sample_count(ctx), dim_of(ctx_int(ctx, "targets", 1)));
}

bool shape_svm_regressor(OpContext *ctx)
{
    return ctx_shape_of(ctx, 0, sample_count(ctx), 1);
}

bool shape_tree_regressor(OpContext *ctx)
{
    return ctx_shape_of(ctx, 0, sample_count(ctx), dim_of(ctx_int(ctx, "n_targets", DIM_UNKNOWN)));
}
