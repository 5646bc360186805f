#include "api/bytes.h"

#include "api/guard.h"

struct rg_bytes {
    Handle handle;
    Str contents;
};

static rg_status start(rg_bytes *bytes, rg_status (*fill)(const void *, Writer *, Diags *), const void *context,
                       rg_log *log)
{
    GUARD(guard, &bytes->handle, log);
    Writer out = writer_to_memory(&bytes->handle.heap);
    rg_status status = fill(context, &out, &log->diags);
    bytes->contents = writer_contents(&out);
    return guard_leave(&guard, status);
}

rg_status api_bytes_new(rg_status (*fill)(const void *context, Writer *out, Diags *diags), const void *context,
                        rg_bytes **bytes, rg_log *log)
{
    *bytes = handle_new(sizeof(rg_bytes), log);
    rg_status status = *bytes ? start(*bytes, fill, context, log) : RG_NO_MEMORY;
    if (status != RG_OK) {
        rg_bytes_free(*bytes);
        *bytes = NULL;
    }
    return status;
}

const void *rg_bytes_data(const rg_bytes *bytes)
{
    return bytes->contents.data;
}

size_t rg_bytes_size(const rg_bytes *bytes)
{
    return bytes->contents.length;
}

void rg_bytes_free(rg_bytes *bytes)
{
    handle_free(bytes);
}
