/* Sketches that fit on a line. On a real model names, constants and attributes are long, so what does not fit is
 * shortened, and then drawn less deep. `...` stands for what is left out. */
#ifndef INSPECT_EXPLAIN_BRIEF_H
#define INSPECT_EXPLAIN_BRIEF_H

#include "inspect/sketch.h"

/* With those that follow it, in `room` bytes if `least_depth` operators allow that. */
void brief_write(Heap *heap, Writer *out, const Sketch *sketch, size_t room, uint32_t least_depth);
/* As `sketch_write_rewrite`. */
void brief_write_step(Heap *heap, Writer *out, const RewriteSketch *rewrite);

#endif
