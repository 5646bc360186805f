/* All that a run reads and all that it will write, checked against each other and against the disk before anything is
 * written. Add the files, check once, and then ask. Nothing here changes the disk. */
#ifndef ENGINE_FOOTPRINT_H
#define ENGINE_FOOTPRINT_H

#include "engine/handles.h"

typedef struct Footprint Footprint;

/* Which inputs an output may take the place of. */
typedef enum Replacing {
    REPLACE_NO_INPUT,
    REPLACE_OWN_INPUT,
    REPLACE_IN_PLACE /* its own, also where other inputs are links to that */
} Replacing;

/* It lasts until the heap closes, and starts with the files that the rules came from. Paths are not copied. */
Footprint *footprint_new(Heap *heap, const rg_rules *rules, Replacing replacing);

/* An input and its output have the same `job`. A model's external data is found here: in `bytes` if they have data,
 * else in the file. */
void footprint_add_input(Footprint *footprint, size_t job, const char *path, Str bytes);
/* With the names of its external data in that format; in every format, for RG_FORMAT_AUTO. `input` is for messages. */
void footprint_add_output(Footprint *footprint, size_t job, const char *path, const char *input, rg_format id);
void footprint_add_report(Footprint *footprint, const char *path);
void footprint_add_trace(Footprint *footprint, const char *path);
void footprint_add_dumps(Footprint *footprint, const char *folder);

/* False, with an error, if a file would be lost. */
bool footprint_check(Footprint *footprint, Diags *diags);

/* The DATA_* rights that `write_with_data` needs for an output, whose format is given as it was above. */
unsigned footprint_data_rights(Footprint *footprint, const char *output, rg_format id);
/* Whether an input is a link that leads to an output. */
bool footprint_leads_to_output(Footprint *footprint, const char *input);
/* Whether a file is the external data of an input. */
bool footprint_is_input_data(Footprint *footprint, const char *path);

#endif
