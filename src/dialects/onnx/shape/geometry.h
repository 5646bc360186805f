/* What the attributes and operands of an operator say about where its elements come from. Shape rules and kernels
 * both read it from here. Each function needs the rank of the first input, and sets `failed` if it gives false. */
#ifndef DIALECTS_ONNX_SHAPE_GEOMETRY_H
#define DIALECTS_ONNX_SHAPE_GEOMETRY_H

#include "dialects/onnx/shape/context.h"

/* For each axis of the output, the axis of the input. */
bool geometry_permutation(OpContext *ctx, int32_t order[MAX_RANK]);
/* One bit for each axis that a reduction removes. */
uint32_t geometry_reduced_axes(OpContext *ctx);

/* `start` is right only where the length is a number other than 0. */
typedef struct Stretch {
    Dim start, length;
    int64_t step;
} Stretch;

bool geometry_slice(OpContext *ctx, Stretch spans[MAX_RANK]);

/* Negative amounts cut. */
typedef struct Padding {
    Dim before, after;
} Padding;

bool geometry_pad(OpContext *ctx, Padding pads[MAX_RANK]);

typedef enum WindowKind { WINDOW_CONV, WINDOW_POOL, WINDOW_TRANSPOSED } WindowKind;

/* A kernel that slides over one axis of `size` elements and stops at `places`. A transposed one slides over the
 * output. Automatic padding is worked out only where the size is a number. */
typedef struct WindowAxis {
    Dim size, places, kernel;
    int64_t stride, dilation, before, after;
} WindowAxis;

typedef struct Window {
    int32_t rank;
    WindowAxis axes[MAX_RANK];
} Window;

/* `sizes` are the input's spatial dimensions. `kernel` stands in for the attribute `kernel_shape`, and may be NULL. */
bool geometry_window(OpContext *ctx, WindowKind kind, int32_t rank, const Dim *sizes, const Dim *kernel,
                     Window *window);

/* The scales are right only where all sizes are numbers. */
typedef struct Scaling {
    Dim length;
    double scale;
    int32_t place; /* among the axes that the node names, or -1 */
} Scaling;

bool geometry_resize(OpContext *ctx, Scaling axes[MAX_RANK]);
/* How many axes the node names; all, if it names none. */
int32_t geometry_resized_axes(OpContext *ctx);

/* An equation of Einsum. Labels are letters, then one for each axis under an ellipsis, counted from the right. */
enum { EINSUM_LETTERS = 52, EINSUM_LABELS = EINSUM_LETTERS + MAX_RANK, EINSUM_INPUTS = 8 };

typedef struct Einsum {
    uint8_t labels[EINSUM_INPUTS + 1][MAX_RANK]; /* of each input, then of the output */
    int32_t output_rank;
    Dim sizes[EINSUM_LABELS]; /* 1 for a label that is not used */
} Einsum;

bool geometry_einsum(OpContext *ctx, Einsum *einsum);

/* Pack and Unpack: `group` digits of a radix make a code of `width` bits. */
typedef struct Packing {
    int64_t radix, group, width;
    int32_t axis;
} Packing;

bool geometry_packing(OpContext *ctx, Packing *packing);

/* The axis and the length of a DFT. */
bool geometry_dft(OpContext *ctx, int32_t *axis, Dim *length);

/* The sizes of an Attention or LinearAttention node. `keys` counts the past ones too. */
typedef struct Heads {
    Dim batch, queries, keys, query_heads, key_heads, value_heads, key_size, value_size;
} Heads;

bool geometry_attention(OpContext *ctx, Heads *heads);
bool geometry_linear_attention(OpContext *ctx, Heads *heads);

#endif
