#include "verify/tally.h"

#include <inttypes.h>

#include "base/printable.h"

enum { MAX_EXCUSES = 8 };

static const char *copy(VerifyTally *tally, const char *text)
{
    return arena_str(&tally->arena, str_of(text)).data;
}

void verify_tally_unchecked(VerifyTally *tally, const char *rule, const char *reason, uint64_t rewrites)
{
    size_t at = 0;
    while (at < tally->excuses.count &&
           (strcmp(tally->excuses.items[at].rule, rule) != 0 || strcmp(tally->excuses.items[at].reason, reason) != 0))
        at++;
    if (at == tally->excuses.count)
        vec_push(tally->arena.heap, &tally->excuses, (Excuse){copy(tally, rule), copy(tally, reason), 0});
    Excuse *excuses = tally->excuses.items, found = excuses[at];
    for (found.rewrites += rewrites; at && excuses[at - 1].rewrites < found.rewrites; at--)
        excuses[at] = excuses[at - 1];
    excuses[at] = found;
    tally->unchecked += rewrites;
}

void verify_tally_write(const VerifyTally *tally, Writer *out)
{
    uint64_t all = tally->checked + tally->unchecked + tally->needless, rest = tally->unchecked;
    writer_printf(out, "verified %" PRIu64 " of %" PRIu64 " rewrite%s", tally->checked, all, all == 1 ? "" : "s");
    if (tally->loosely)
        writer_printf(out, ", %" PRIu64 " of them to a declared tolerance", tally->loosely);
    writer_char(out, '\n');
    if (tally->needless)
        writer_printf(out, "  %" PRIu64 " with nothing to check: nodes are only dropped or moved\n", tally->needless);
    for (size_t i = 0; i < MIN(tally->excuses.count, MAX_EXCUSES); i++) {
        const Excuse *excuse = &tally->excuses.items[i];
        printable_printf(out, "  %" PRIu64 " not checked: %s (rule `%s`)", excuse->rewrites, excuse->reason,
                         excuse->rule);
        writer_char(out, '\n');
        rest -= excuse->rewrites;
    }
    if (rest)
        writer_printf(out, "  %" PRIu64 " not checked for other reasons\n", rest);
}
