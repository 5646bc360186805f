/* Previews for a terminal. On a real model names, constants and attributes are long, so what does not fit is
 * shortened, and then drawn less deep. `...` stands for what is left out. */
#ifndef OBSERVE_ABBREVIATE_H
#define OBSERVE_ABBREVIATE_H

#include "observe/preview.h"

/* With those that follow it, in `room` bytes if `min_depth` operators of the first allow that. */
void abbreviate_write(Writer *out, const Preview *preview, size_t room, uint32_t min_depth);
/* For a line of a table in which terms are compared, so it keeps much depth. */
const char *abbreviate_text(Arena *arena, const Preview *preview);
/* Indented lines: the rule's source, its bindings, before and after. */
void abbreviate_write_step(Writer *out, const RewritePreview *rewrite);

#endif
