/* pack_rules FILE: writes the packed syntax tree of a rule file to standard output, for embed_rules.py. */
#include <stdio.h>
#include <unistd.h>

#include "syntax/pack.h"
#include "syntax/parse.h"

static bool pack_file(Heap *heap, const char *path, Diags *diags)
{
    Source source;
    int error = parse_load_source(heap, path, &source);
    if (error) {
        diag_error(diags, SPAN_OF_FILE(path), "cannot read it: %s", strerror(error));
        return false;
    }
    Writer out = writer_to_descriptor(heap, STDOUT_FILENO);
    pack_decls(&out, parse_rules(&(Arena){.heap = heap}, &source, diags));
    return !writer_flush(&out) && !diags->errors;
}

int main(int count, char **words)
{
    Heap heap = {0};
    Diags diags = {0};
    bool packed = count == 2 && pack_file(&heap, words[1], &diags);
    vec_each (diagnostic, &diags.items)
        fputs(writer_contents(&diagnostic->text).data, stderr);
    diag_clear(&diags);
    heap_close(&heap);
    return !packed;
}
