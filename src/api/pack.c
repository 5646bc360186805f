/* Rules that travel. */
#include "api/bytes.h"
#include "api/guard.h"
#include "lang/snapshot.h"

static rg_status pack(const void *program, Writer *out, Diags *diags)
{
    (void)diags;
    snapshot_take(program, out);
    return RG_OK;
}

rg_status rg_rules_pack(const rg_rules *rules, rg_bytes **packed, rg_log *log)
{
    *packed = NULL;
    if (!rules->compiled)
        return guard_misuse(log, "only rules that have been compiled can be packed");
    return api_bytes_new(pack, rules->program, packed, log);
}

rg_status rg_rules_unpack(rg_rules *rules, const void *packed, size_t size, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    size_t errors = log->diags.errors;
    snapshot_load(rules->program, (Str){packed, size}, &log->diags);
    bool failed = log->diags.errors > errors;
    rules->has_errors |= failed;
    return guard_finish(&guard, !failed);
}
