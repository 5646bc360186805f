#include "dialects/onnx/schema/facts.h"

/* Names of operators and operands are given as lists, with spaces between them. */

#define CONVOLUTIONS "Conv ConvInteger ConvTranspose DeformConv QLinearConv"
#define WINDOWS CONVOLUTIONS " AveragePool LpPool MaxPool MaxUnpool"
#define MONOIDS "Add Mul And Or Xor BitwiseAnd BitwiseOr BitwiseXor Max Min Sum"

static const struct {
    const char *ops;
    uint32_t flags, traits;
} operators[] = {
    {MONOIDS, OP_COMMUTATIVE | OP_ASSOCIATIVE, TRAIT_BROADCASTS},
    {"Equal Mean", OP_COMMUTATIVE, TRAIT_BROADCASTS},
    {"Sub Div Mod Pow BitShift Greater GreaterOrEqual Less LessOrEqual PRelu StringConcat Where", 0, TRAIT_BROADCASTS},
    {"Max Mean Min Sum", 0, TRAIT_BROADCASTS_FROM_8},

    {"Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike", OP_IMPURE, 0},
    {"ai.onnx.preview.training::Gradient", OP_IMPURE, 0}, /* it depends on nodes that it names in attributes */
    {"BatchNormalization Dropout", OP_SOMETIMES_IMPURE, 0},
    /* Runtimes recognise quantised operators by these, and the weights would grow. */
    {"DequantizeLinear DequantizePacked Unpack", OP_NOFOLD, 0},
    {"Identity", OP_IDENTITY, 0},
    {CONVOLUTIONS " Gemm MatMul MatMulInteger QLinearMatMul", OP_PRODUCT, 0},

    {"Constant", 0, TRAIT_CONSTANT},
    {"Split", 0, TRAIT_SPLIT},
    {"Squeeze", 0, TRAIT_SQUEEZE},
    {"Pow", 0, TRAIT_POW},
    {"Loop", 0, TRAIT_LOOP},
    {"OneHot Unsqueeze", 0, TRAIT_ADDS_AXES},
    {"Gather LpNormalization OneHot Scatter TopK", 0, TRAIT_NEGATIVE_AXES},
    {"Conv ConvInteger ConvTranspose DeformConv", 0, TRAIT_WEIGHT_SECOND},
    {"QLinearConv", 0, TRAIT_WEIGHT_FOURTH},
};

/* NULL stands for every operator that has the operand in some version. */
static const struct {
    const char *key, *ops;
    DefaultRule rule;
} defaults[] = {
    {"perm", "Transpose", DEFAULT_REVERSED_AXES},
    {"dilations", WINDOWS, DEFAULT_WINDOW_ONES},
    {"strides", WINDOWS, DEFAULT_WINDOW_ONES},
    {"pads", WINDOWS, DEFAULT_WINDOW_PADS},
    {"output_padding", "ConvTranspose", DEFAULT_WINDOW_ZEROS},
    {"kernel_shape", CONVOLUTIONS, DEFAULT_KERNEL},
    {"axes", "Slice", DEFAULT_SLICE_AXES},
    {"steps", "Slice", DEFAULT_SLICE_STEPS},
    {"axes", "CenterCropPad Pad Resize", DEFAULT_ALL_AXES},
    {"constant_value", "Pad", DEFAULT_ZERO},
    {"value", "Pad", DEFAULT_ZERO},
    {"min", "Clip", DEFAULT_NONE},
    {"max", "Clip", DEFAULT_NONE},
    {"k", "Trilu", DEFAULT_ZERO},
    {"axis", "DFT", DEFAULT_LAST_SIGNAL_AXIS},
    {"num_outputs", "Split", DEFAULT_OUTPUT_COUNT},
    {"ratio", "Dropout", DEFAULT_HALF},
    {"training_mode", "BatchNormalization Dropout", DEFAULT_TRAINING},
    {"spatial", "BatchNormalization", DEFAULT_ONE},

    /* Not every newer default keeps the older behaviour: RoiAlign's and Resize's modes do not. */
    {"allowzero", NULL, DEFAULT_LATER},
    {"antialias", NULL, DEFAULT_LATER},
    {"axis", "DequantizeLinear QuantizeLinear", DEFAULT_LATER},
    {"batch_dims", NULL, DEFAULT_LATER},
    {"block_size", NULL, DEFAULT_LATER},
    {"ceil_mode", NULL, DEFAULT_LATER},
    {"count_include_pad", NULL, DEFAULT_LATER},
    {"keep_aspect_ratio_policy", NULL, DEFAULT_LATER},
    {"largest", NULL, DEFAULT_LATER},
    {"layout", NULL, DEFAULT_LATER},
    {"left_window_size", NULL, DEFAULT_LATER},
    {"linear_before_reset", NULL, DEFAULT_LATER},
    {"mode", "DepthToSpace SpaceToDepth", DEFAULT_LATER},
    {"noop_with_empty_axes", NULL, DEFAULT_LATER},
    {"output_dtype", NULL, DEFAULT_LATER},
    {"precision", NULL, DEFAULT_LATER},
    {"reduction", NULL, DEFAULT_LATER},
    {"right_window_size", NULL, DEFAULT_LATER},
    {"round_mode", NULL, DEFAULT_LATER},
    {"saturate", NULL, DEFAULT_LATER},
    {"select_last_index", NULL, DEFAULT_LATER},
    {"sorted", NULL, DEFAULT_LATER},
    {"start", "Shape", DEFAULT_LATER},
    {"storage_order", NULL, DEFAULT_LATER},
};

static const struct {
    const char *op, *old_name, *new_name;
} renamed[] = {
    {"BatchNormalization", "mean", "input_mean"},
    {"BatchNormalization", "var", "input_var"},
    {"Pad", "value", "constant_value"},
    {"TopK", "k", "K"},
};

static const struct {
    const char *ops, *key, *choices;
    int64_t since;
} late_choices[] = {
    {"Pad", "mode", "wrap", 19},
    {"ScatterElements ScatterND", "reduction", "max min", 18},
    {"Resize", "mode", "cubic", 11},
    {"Resize", "coordinate_transformation_mode", "half_pixel_symmetric", 19},
    {"GridSample", "mode", "linear cubic", 20},
};

bool facts_is_among(Str word, const char *list)
{
    for (const char *at = list; word.length && word.data[0] && (at = strchr(at, word.data[0])); at++)
        if ((at == list || at[-1] == ' ') && strcspn(at, " ") == word.length && memcmp(at, word.data, word.length) == 0)
            return true;
    return false;
}

void facts_describe(Op *op)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (facts_is_among(op->name, operators[i].ops)) {
            op->flags |= operators[i].flags;
            op->schema |= operators[i].traits;
        }
    }
}

DefaultRule facts_default(const Op *op, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (defaults[i].key[0] == key[0] && strcmp(defaults[i].key, key) == 0 &&
            (!defaults[i].ops || facts_is_among(op->name, defaults[i].ops)))
            return defaults[i].rule;
    return DEFAULT_SCHEMA;
}

const char *facts_other_name(const Op *op, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(renamed); i++) {
        if (!str_is(op->name, renamed[i].op))
            continue;
        if (strcmp(key, renamed[i].old_name) == 0)
            return renamed[i].new_name;
        if (strcmp(key, renamed[i].new_name) == 0)
            return renamed[i].old_name;
    }
    return NULL;
}

bool facts_is_axis(const Op *op, const char *key)
{
    /* Before opset 7, the `axis` of arithmetic says where broadcasting starts. */
    return (strcmp(key, "axis") == 0 || strcmp(key, "axes") == 0) && !(op->schema & TRAIT_BROADCASTS);
}

bool facts_is_vector(const Op *op, const char *key)
{
    if (str_is(op->name, "ConstantOfShape"))
        return true;
    return facts_is_among(str_of(key), "axes ends K pads repeats scales shape sizes starts steps") ||
           (op->schema & TRAIT_SPLIT && strcmp(key, "split") == 0);
}

bool facts_is_output_dtype(const char *key)
{
    return facts_is_among(str_of(key), "to dtype output_dtype output_datatype output_type");
}

Val facts_integer(const char *key, int64_t number)
{
    bool is_dtype =
        number > 0 && number < DTYPE_COUNT && strchr("dopst", key[0]) &&
        (facts_is_output_dtype(key) || facts_is_among(str_of(key), "precision softmax_precision stash_type"));
    return is_dtype ? val_dtype((DType)number) : val_int(number);
}

int64_t facts_choice_since(const Op *op, const char *key, Str choice)
{
    for (size_t i = 0; i < COUNT_OF(late_choices); i++)
        if (strcmp(key, late_choices[i].key) == 0 && facts_is_among(choice, late_choices[i].choices) &&
            facts_is_among(op->name, late_choices[i].ops))
            return late_choices[i].since;
    return 0;
}
