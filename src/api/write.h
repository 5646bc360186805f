#ifndef API_WRITE_H
#define API_WRITE_H

#include "api/handles.h"
#include "base/file.h"

/* `rg_graph_save`, with a seal, which may be NULL. */
rg_status api_save(rg_graph *graph, const char *path, rg_format format, unsigned flags, const FileSeal *seal,
                   rg_log *log);

#endif
