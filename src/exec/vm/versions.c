/* Which rules the version of the dialect holds back by a condition on `opset()`. terms.c notes those that it holds back
 * by what they build. */
#include "exec/vm/vm.h"
#include "graph/dialect.h"

bool matcher_has_read_version(const Matcher *matcher)
{
    return matcher->call.has_read_version;
}

/* Whether the rule's conditions would hold at that version. What it builds is still held to the real one; where only
 * that stands in the way, `*to_build` becomes the version that it takes. */
static bool holds_at(Matcher *matcher, const Rule *rule, NodeId value, int64_t version, uint32_t *to_build)
{
    uint32_t last_held_back = matcher->last_held_back;
    matcher->call.assumed_version = version;
    bool is_ready = matcher_try(matcher, rule, value) == OUTCOME_READY;
    matcher_end(matcher);
    matcher->call.assumed_version = 0;
    matcher->last_held_back = last_held_back;
    uint32_t *noted = intmap_at(matcher->heap, &matcher->needed_versions, rule->def.index);
    *to_build = *noted;
    *noted = 0;
    return is_ready || *to_build;
}

void matcher_try_newer_versions(Matcher *matcher, const Rule *rule, NodeId value)
{
    const Dialect *dialect = matcher->graph->dialect;
    int64_t version = graph_version(matcher->graph);
    int64_t newest = dialect && dialect->newest_version ? dialect->newest_version() : 0;
    uint32_t to_build;
    if (!version || version >= newest || intmap_get(&matcher->needed_versions, rule->def.index) ||
        !holds_at(matcher, rule, value, newest, &to_build))
        return;
    do
        version++;
    while (!holds_at(matcher, rule, value, version, &to_build) && version < newest);
    *intmap_at(matcher->heap, &matcher->needed_versions, rule->def.index) = MAX((uint32_t)version, to_build);
}

int64_t matcher_needed_version(const Matcher *matcher, const Rule *rule)
{
    int64_t needed = intmap_get(&matcher->needed_versions, rule->def.index);
    return needed && needed > graph_version(matcher->graph) ? needed : 0;
}
