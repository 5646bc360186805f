/* Calls the entry points of plug-ins. */
#include "engine/engine.h"
#include "os/thread.h"

/* An error in the log counts, even if the entry point has overlooked it. */
static bool extend(rg_rules *rules, const Plugin *plugin, rg_log *log)
{
    Diags *diags = &log->diags;
    size_t errors = diags->errors;
    os_mutex_lock(plugin->lock);
    rg_status status = plugin->description->extend(rules, log);
    os_mutex_unlock(plugin->lock);
    if (status != RG_OK || diags->errors > errors || rules->handle.exhausted)
        diag_error(diags, SPAN_OF_FILE(plugin->path), "the entry point of this plug-in failed");
    else if (rules->is_sealed)
        diag_error(diags, SPAN_OF_FILE(plugin->path), "a plug-in must leave it to the program to compile rules");
    else
        return true;
    return false;
}

bool engine_extend(rg_rules *rules, const Plugins *plugins, rg_log *log)
{
    vec_each (plugin, plugins)
        if (!extend(rules, plugin, log))
            return false;
    rules->plugins = *plugins;
    return true;
}
