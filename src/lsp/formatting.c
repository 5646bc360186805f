#include "lsp/formatting.h"

#include "syntax/format.h"

/* The bytes of the whole lines that both start with. */
static size_t common_start(Str a, Str b)
{
    size_t common = 0;
    for (size_t i = 0; i < a.length && i < b.length && a.data[i] == b.data[i]; i++)
        if (a.data[i] == '\n')
            common = i + 1;
    return common;
}

/* The same for their ends, within `room` bytes. */
static size_t common_end(Str a, Str b, size_t room)
{
    size_t common = 0;
    for (size_t i = 1; i <= room && a.data[a.length - i] == b.data[b.length - i]; i++)
        if (a.data[a.length - i] == '\n')
            common = i - 1;
    return common;
}

/* There is no edit for graph text, or after a syntax error, which the diagnostics show. */
void formatting_format(Request *request)
{
    const Document *document = request_document(request);
    if (!document || document->is_graph)
        return;
    Str old = {document->lines.text.data + document->mark, document->source.text.length}, new;
    if (!format_rules(request->heap, document->source.path, old, diag_new(request->heap), &new))
        return;
    writer_char(&request->result, '[');
    if (!str_equal(old, new)) {
        size_t start = common_start(old, new), end = common_end(old, new, MIN(old.length, new.length) - start);
        Span span = {&document->source, (uint32_t)start, (uint32_t)(old.length - end - start)};
        request_write_edit(request, &request->result, span, (Str){new.data + start, new.length - end - start});
    }
    writer_char(&request->result, ']');
}
