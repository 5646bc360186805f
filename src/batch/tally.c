#include "batch/tally.h"

static void name_rules(Tally *tally, Heap *heap, const Program *program)
{
    StrMap numbers = {0};
    tally->name_of_rule = heap_new(heap, uint32_t, program->rules.count);
    for (size_t i = 0; i < program->rules.count; i++) {
        const Rule *rule = program->rules.items[i];
        uint32_t *number = strmap_at(heap, &numbers, rule->def.name);
        if (!*number) {
            vec_push(heap, &tally->rules, (NamedCounts){rule->def.name, .is_native = true});
            *number = (uint32_t)tally->rules.count;
        }
        tally->name_of_rule[i] = *number - 1;
        tally->rules.items[*number - 1].is_native &= rule->native || rule->def.module->is_spare;
    }
    strmap_free(heap, &numbers);
}

Tally *tally_new(Heap *heap, const JobConfig *config)
{
    Tally *tally = heap_new(heap, Tally, 1);
    tally->config = config;
    name_rules(tally, heap, config->rules->program);
    if (config->wants_status)
        tally->status = status_new(heap, config->rules->program, NULL);
    return tally;
}

static void add_counts(RuleCounts *sum, const RuleCounts *counts)
{
    sum->fired += counts->fired;
    sum->match_seconds += counts->match_seconds;
    sum->replace_seconds += counts->replace_seconds;
}

void tally_add(Tally *tally, const JobOutcome *outcome)
{
    if (outcome->status != RG_OK)
        tally->failed++;
    else if (outcome->is_skipped)
        tally->skipped++;
    else
        tally->written++;
    vec_each (rule, &tally->rules)
        rule->latest = (RuleCounts){0};
    vec_each (use, &outcome->rules) {
        NamedCounts *rule = &tally->rules.items[tally->name_of_rule[use->rule]];
        add_counts(&rule->latest, &use->counts);
        add_counts(&rule->total, &use->counts);
    }
    if (outcome->table.length)
        status_add(tally->status, outcome->table);
}
