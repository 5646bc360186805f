/* Writing a graph to a file, in two steps, so that a run can be refused before it starts. */
#ifndef ENGINE_WRITE_H
#define ENGINE_WRITE_H

#include "base/file.h"
#include "engine/footprint.h"
#include "engine/handles.h"

typedef struct SavePlan {
    const char *path;
    rg_format format;
    unsigned flags;
    unsigned data_rights; /* from `footprint_data_rights` */
    const FileSeal *seal; /* may be NULL */
    bool is_temporary;    /* so what its format drops is no loss */
} SavePlan;

/* For a graph whose only output this is. It sets the rights, or says with RG_MISUSE why the path cannot be written. */
rg_status api_plan_save(const rg_graph *graph, Heap *heap, Replacing replacing, SavePlan *plan, Diags *diags);
rg_status api_save(rg_graph *graph, const SavePlan *plan, rg_log *log);

#endif
