#include "api/bytes.h"

#include "api/guard.h"

struct rg_bytes {
    Handle handle;
    Str contents;
};

typedef struct Author {
    rg_status (*fill)(const void *context, Writer *out, Diags *diags);
    const void *context;
} Author;

static rg_status start(void *object, const void *context, rg_log *log)
{
    rg_bytes *bytes = object;
    const Author *author = context;
    Writer out = writer_to_memory(&bytes->handle.heap);
    rg_status status = author->fill(author->context, &out, &log->diags);
    bytes->contents = writer_contents(&out);
    return status;
}

rg_status api_bytes_new(rg_status (*fill)(const void *context, Writer *out, Diags *diags), const void *context,
                        rg_bytes **bytes, rg_log *log)
{
    rg_status status;
    *bytes = handle_new(sizeof(rg_bytes), start, &(Author){fill, context}, log, &status);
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
