#include "base/str.h"

#include "base/heap.h"

enum { LONGEST_SUGGESTION = 63 };

bool str_starts_with(Str text, Str prefix)
{
    return text.length >= prefix.length && str_equal((Str){text.data, prefix.length}, prefix);
}

bool str_ends_with(Str text, Str suffix)
{
    return suffix.length == 0 || (text.length >= suffix.length &&
                                  str_equal((Str){text.data + text.length - suffix.length, suffix.length}, suffix));
}

static bool same_letter(char a, char b)
{
    return a == b || ((a | 0x20) == (b | 0x20) && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static size_t edit_distance(Str a, Str b)
{
    unsigned char cost[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1];
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            size_t best = i + j;
            if (i && j) {
                best = cost[i - 1][j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]);
                best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1U);
            }
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a.length][b.length];
}

static bool lacks_folder(Str name, Str path)
{
    return path.length > name.length && str_ends_with(path, name) && path.data[path.length - name.length - 1] == '/';
}

void suggestion_offer(Suggestion *suggestion, Str candidate)
{
    Str wrong = suggestion->wrong;
    if (wrong.length > LONGEST_SUGGESTION || candidate.length > LONGEST_SUGGESTION || str_equal(wrong, candidate))
        return;
    size_t distance = edit_distance(wrong, candidate);
    bool is_start = MIN(wrong.length, candidate.length) >= 4 && str_starts_with(candidate, wrong);
    bool near = distance <= (wrong.length + 2) / 3 || is_start || lacks_folder(wrong, candidate);
    if (near && (!suggestion->best.length || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
