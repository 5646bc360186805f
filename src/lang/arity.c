#include "lang/arity.h"

#include <assert.h>

void arity_report(Diags *diags, Span span, Str name, const char *noun, uint32_t min, uint32_t max, uint32_t count)
{
    assert(count < min || count > max);
    uint32_t bound = count < min ? min : max;
    const char *hedge = "";
    if (min != max)
        hedge = count < min ? "at least " : "at most ";
    diag_error(diags, span, "`%.*s` takes %s%u %s%s, not %u", STR_ARG(name), hedge, bound, noun, plural_s(bound),
               count);
}
