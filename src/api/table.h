#ifndef API_TABLE_H
#define API_TABLE_H

#include "engine/handles.h"
#include "observe/status.h"

/* A copy of what has been counted, which needs neither the status nor its rules. `counted` may be NULL. */
rg_status api_table_new(const Status *counted, rg_table **table, rg_log *log);

#endif
