/* An image: compiled rules as they lay in memory during the build, with each pointer made relative. It is only
 * for running on graphs of its dialect. Of each RuleIR it has just the span, and of the syntax tree no expressions:
 * its rules cannot be analysed, explained or added to. */
#ifndef ENGINE_IMAGE_H
#define ENGINE_IMAGE_H

#include "engine/engine.h"

/* What a word is relative to. The areas of `image_areas` follow these. */
enum { BASE_NONE, BASE_COPY, BASE_IMAGE, BASE_FIRST_AREA, MAX_BASES = UINT8_MAX + 1 };

typedef struct Image {
    const char *name;       /* of the built-in set */
    const uintptr_t *words; /* the first is a pointer to the Compiled */
    const uint8_t *bases;   /* for each word that is copied */
    size_t count;           /* of those; the words after them hold no pointer, and are read in place */
} Image;

/* Fills in, from BASE_FIRST_AREA on, the constant tables and texts that an image points to without holding them. */
void image_areas(const void *areas[MAX_BASES]);

/* Makes sealed rules of a zeroed handle. */
void image_load(rg_rules *rules, const Image *image);

#endif
