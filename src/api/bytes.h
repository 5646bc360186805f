#ifndef API_BYTES_H
#define API_BYTES_H

#include "engine/handles.h"

/* Calls `fill` with an empty memory writer, under a guard. `*bytes` is what it wrote, or NULL unless it says RG_OK. */
rg_status api_bytes_new(rg_status (*fill)(const void *context, Writer *out, Diags *diags), const void *context,
                        rg_bytes **bytes, rg_log *log);

#endif
