/* The answer of a survey. */
#include <stdlib.h>

#include "base/printable.h"
#include "debug/explain/survey.h"
#include "observe/preview.h"

enum { MAX_GROUPS = 8, MAX_EXAMPLES = 2, MAX_RULES = 5 };

/* Findings with the same reason, in the order in which they were first made. */
typedef struct Group {
    const Finding *nearest;
    Vec(const Finding *) members;
} Group;

typedef Vec(Group) Groups;

static int compare_groups(const void *first, const void *second)
{
    const Group *a = first, *b = second;
    int order = finding_compare(a->nearest, b->nearest);
    if (order)
        return order;
    if (a->members.count != b->members.count)
        return a->members.count > b->members.count ? -1 : 1;
    return (a->nearest > b->nearest) - (a->nearest < b->nearest);
}

static bool has_fired(const Survey *survey, const Rule *rule)
{
    vec_each (inquiry, &survey->inquiries)
        if (inquiry->rule == rule)
            return inquiry->fired;
    return false;
}

static bool is_wanted(const Survey *survey, const Finding *finding, const Rule *rule)
{
    if (rule)
        return finding->rule == rule && (finding->kind != FINDING_FAR || survey->provenance);
    return finding_stands_out(finding) && !has_fired(survey, finding->rule);
}

static const char *group_key(Arena *arena, const Finding *finding, bool by_reason)
{
    if (by_reason)
        return arena_printf(arena, "%u %.*s", finding->span.offset, STR_ARG(finding->reason));
    return arena_printf(arena, "%u", finding->rule->def.index);
}

/* With a rule, its findings by their reason; without, all findings by their rule. Nearest first. */
static Groups gather(Survey *survey, const Rule *rule)
{
    Groups groups = {0};
    StrMap index = {0};
    vec_each (entry, &survey->entries) {
        const Finding *finding = &entry->finding;
        if (entry->is_void || !is_wanted(survey, finding, rule))
            continue;
        uint32_t *place = strmap_at(survey->heap, &index, str_of(group_key(&survey->arena, finding, rule)));
        if (!*place) {
            vec_push(survey->heap, &groups, (Group){.nearest = finding});
            *place = (uint32_t)groups.count;
        }
        assert(groups.items);
        Group *group = &groups.items[*place - 1];
        if (finding_compare(finding, group->nearest) < 0)
            group->nearest = finding;
        vec_push(survey->heap, &group->members, finding);
    }
    if (groups.count)
        qsort(groups.items, groups.count, sizeof(Group), compare_groups);
    return groups;
}

static size_t shown_of(const Survey *survey, size_t count, size_t limit)
{
    return survey->question.all ? count : MIN(count, limit);
}

static void write_group(const Survey *survey, const Group *group, Writer *out)
{
    size_t count = group->members.count, shown = shown_of(survey, count, MAX_EXAMPLES);
    writer_char(out, '\n');
    if (!survey->provenance)
        writer_printf(out, "%zu node%s: ", count, plural_s(count));
    printable_write(out, group->nearest->reason);
    writer_char(out, '\n');
    finding_write_source(out, group->nearest);
    for (size_t i = 0; i < shown; i++)
        finding_write_instance(out, group->members.items[i]);
    if (shown < count)
        writer_printf(out, "  and %zu more\n", count - shown);
}

static bool is_disabled(const Settings *settings, const Rule *rule, const Pass *home)
{
    return settings->disabled[rule->def.id] || (home && settings->disabled[home->def.id]);
}

static void write_why_not_run(const Survey *survey, const Rule *rule, Writer *out)
{
    const Pass *home = examiner_home(survey->annotated->program, rule);
    if (is_disabled(survey->settings, rule, home))
        writer_text(out, "never ran: it is disabled");
    else if (survey->settings->has_chosen)
        writer_text(out, "never ran: --only leaves it out");
    else if (home)
        printable_printf(out, "never ran: the run did not reach its pass `%s`", home->def.name.data);
    else
        writer_text(out, "never ran: it is in no pass");
}

static void write_headline(const Survey *survey, const Inquiry *inquiry, Writer *out)
{
    printable_printf(out, "rule %s (", inquiry->rule->def.name.data);
    preview_write_place(out, inquiry->rule);
    writer_text(out, ") ");
    const char *there = survey->provenance ? " there" : "";
    if (inquiry->fired)
        writer_printf(out, "fired%s %llu time%s, %sat step %llu", there, (unsigned long long)inquiry->fired,
                      plural_s(inquiry->fired), inquiry->fired > 1 ? "first " : "",
                      (unsigned long long)inquiry->first_step);
    else if (inquiry->last_pass)
        writer_printf(out, "did not fire%s", there);
    else
        write_why_not_run(survey, inquiry->rule, out);
    writer_char(out, '\n');
}

static void write_rule(Survey *survey, const Inquiry *inquiry, Writer *out)
{
    Groups groups = gather(survey, inquiry->rule);
    write_headline(survey, inquiry, out);
    if (rule_is_whole(inquiry->rule))
        writer_text(out, "it works on the graph as a whole, so it has no near misses\n");
    else if (!groups.count && !survey->provenance)
        writer_printf(out, "no %snode matches the root of its pattern\n", inquiry->fired ? "other " : "");
    size_t shown = shown_of(survey, groups.count, MAX_GROUPS);
    bool is_cut = shown < groups.count;
    for (size_t i = 0; i < shown; i++) {
        write_group(survey, &groups.items[i], out);
        is_cut |= !survey->question.all && groups.items[i].members.count > MAX_EXAMPLES;
    }
    if (shown < groups.count)
        writer_printf(out, "\nand %zu more reason%s\n", groups.count - shown, plural_s(groups.count - shown));
    if (is_cut)
        writer_text(out, "\nuse --all to see every node, or --node NAME to see one\n");
}

void survey_write_nearest(Survey *survey, const Inquiry *inquiry, Writer *out)
{
    Groups groups = gather(survey, inquiry->rule);
    if (!inquiry->last_pass)
        write_why_not_run(survey, inquiry->rule, out);
    else if (groups.count)
        printable_write(out, groups.items[0].nearest->reason);
    else
        writer_text(out, "no node matches the root of its pattern");
}

static void write_rules_near(Survey *survey, Writer *out)
{
    Groups groups = gather(survey, NULL);
    size_t shown = shown_of(survey, groups.count, MAX_RULES);
    if (!groups.count) {
        writer_text(out, "\nno rule came near without firing\n");
        return;
    }
    writer_printf(out, "\n%zu rule%s came near without firing%s\n", groups.count, plural_s(groups.count),
                  groups.count > 1 ? ", nearest first" : "");
    for (size_t i = 0; i < shown; i++) {
        const Finding *finding = groups.items[i].nearest;
        writer_char(out, '\n');
        printable_line(out, "%s: %.*s", finding->rule->def.name.data, STR_ARG(finding->reason));
        finding_write_source(out, finding);
        finding_write_instance(out, finding);
    }
    if (shown < groups.count)
        writer_printf(out, "\nand %zu more: use --all to see them, or --rule NAME to see one\n", groups.count - shown);
}

void survey_write(Survey *survey, Graph *graph, Writer *out)
{
    if (survey->provenance)
        provenance_write(survey->provenance, graph, "at the end", survey->question.all, out);
    if (!survey->question.rule.length && !survey->question.rules) {
        write_rules_near(survey, out);
        return;
    }
    vec_each (inquiry, &survey->inquiries) {
        if (survey->provenance || inquiry != survey->inquiries.items)
            writer_text(out, "\n");
        write_rule(survey, inquiry, out);
    }
}
