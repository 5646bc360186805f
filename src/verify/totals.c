#include "verify/totals.h"

#include <inttypes.h>

#include "base/printable.h"

enum { MAX_EXCUSES = 8 };

static const char *copy(VerifyTotals *totals, const char *text)
{
    return arena_str(&totals->arena, str_of(text)).data;
}

void verify_totals_unchecked(VerifyTotals *totals, const char *rule, const char *reason, uint64_t rewrites)
{
    size_t at = 0;
    while (at < totals->excuses.count &&
           (strcmp(totals->excuses.items[at].rule, rule) != 0 || strcmp(totals->excuses.items[at].reason, reason) != 0))
        at++;
    if (at == totals->excuses.count)
        vec_push(totals->arena.heap, &totals->excuses, (Excuse){copy(totals, rule), copy(totals, reason), 0});
    Excuse *excuses = totals->excuses.items, found = excuses[at];
    for (found.rewrites += rewrites; at && excuses[at - 1].rewrites < found.rewrites; at--)
        excuses[at] = excuses[at - 1];
    excuses[at] = found;
    totals->unchecked += rewrites;
}

void verify_totals_write(const VerifyTotals *totals, Writer *out)
{
    uint64_t all = totals->checked + totals->unchecked + totals->changed + totals->needless, rest = totals->unchecked;
    writer_printf(out, "verified %" PRIu64 " of %" PRIu64 " rewrite%s", totals->checked, all, plural_s(all));
    if (totals->loosely)
        writer_printf(out, ", %" PRIu64 " of them to a declared tolerance", totals->loosely);
    if (totals->trusts_shapes && totals->checked)
        writer_text(out, ", assuming that the declared shapes hold");
    writer_char(out, '\n');
    if (totals->changed)
        writer_printf(out, "  %" PRIu64 " changed a result, as `fast_math` allows\n", totals->changed);
    if (totals->needless)
        writer_printf(out, "  %" PRIu64 " with nothing to check: nodes are only dropped or moved\n", totals->needless);
    for (size_t i = 0; i < MIN(totals->excuses.count, MAX_EXCUSES); i++) {
        const Excuse *excuse = &totals->excuses.items[i];
        printable_line(out, "  %" PRIu64 " not checked: %s (rule `%s`)", excuse->rewrites, excuse->reason,
                       excuse->rule);
        rest -= excuse->rewrites;
    }
    if (rest)
        writer_printf(out, "  %" PRIu64 " not checked for other reasons\n", rest);
}
