/* What ONNX's schemas say only in prose, or not at all. Kept by hand. */
#ifndef DIALECTS_ONNX_SCHEMA_FACTS_H
#define DIALECTS_ONNX_SCHEMA_FACTS_H

#include "dialects/onnx/schema/schema.h"

/* Bits of `Op.schema`. */
enum {
    TRAIT_BROADCASTS = 1 << 16,
    TRAIT_BROADCASTS_FROM_8 = 1 << 17, /* before, all inputs have one shape */
    TRAIT_CONSTANT = 1 << 18,
    TRAIT_SPLIT = 1 << 19,
    TRAIT_SQUEEZE = 1 << 20,
    TRAIT_POW = 1 << 21,
    TRAIT_LOOP = 1 << 22,          /* the first output of its body is not an output of the node */
    TRAIT_ADDS_AXES = 1 << 23,     /* its axes count in the output, which has one more for each of them */
    TRAIT_NEGATIVE_AXES = 1 << 24, /* it allows them before opset 11 too */
    TRAIT_WEIGHT_SECOND = 1 << 25, /* a convolution */
    TRAIT_WEIGHT_FOURTH = 1 << 26,
};

/* How to find the value of an operand that a node leaves out, or that its version lacks. */
typedef enum DefaultRule {
    DEFAULT_SCHEMA, /* the default of this version, or else `none` */
    DEFAULT_LATER,  /* the same, but older versions behave as the default of the first version that has it */
    DEFAULT_NONE,
    DEFAULT_ZERO,
    DEFAULT_ONE,
    DEFAULT_HALF,
    DEFAULT_LAST_SIGNAL_AXIS,
    DEFAULT_ALL_AXES,
    DEFAULT_REVERSED_AXES,
    DEFAULT_SLICE_AXES,
    DEFAULT_SLICE_STEPS,
    DEFAULT_WINDOW_ONES,
    DEFAULT_WINDOW_ZEROS,
    DEFAULT_WINDOW_PADS,
    DEFAULT_KERNEL,
    DEFAULT_OUTPUT_COUNT,
    DEFAULT_TRAINING,
} DefaultRule;

/* Whether a list, with spaces between its words, has the word. */
bool facts_is_among(Str word, const char *list);
/* Adds the operator's flags and traits. */
void facts_describe(Op *op);
DefaultRule facts_default(const Op *op, const char *key);
/* What other versions call the same operand, or NULL. */
const char *facts_other_name(const Op *op, const char *key);
bool facts_is_axis(const Op *op, const char *key);
/* An input that must have rank 1, so that a number stands for a list of one. */
bool facts_is_vector(const Op *op, const char *key);
/* An integer attribute as rules see it: a dtype, where it names one. */
Val facts_integer(const char *key, int64_t number);
/* Whether the attribute is the dtype of the first output. */
bool facts_is_output_dtype(const char *key);
/* The first opset in which a string attribute may have this value; 0 for all that have the attribute. */
int64_t facts_choice_since(const Op *op, const char *key, Str choice);

#endif
