/* The rule parser and the compiler. What follows a NUL is graph text, on which the rules then run. */
#include <string.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *nul = size ? memchr(data, '\0', size) : NULL;
    size_t rules_size = nul ? (size_t)(nul - data) : size;
    Session session = fuzz_open(NULL, (const char *)data, rules_size);
    if (session.settings && nul)
        fuzz_graph(&session, "fuzz.graph", nul + 1, size - rules_size - 1);
    fuzz_close(&session);
    return 0;
}
