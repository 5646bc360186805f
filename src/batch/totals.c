#include "batch/totals.h"

#include "driver/reach.h"
#include "os/folder.h"

static void name_rules(Totals *totals, Heap *heap, const Program *program)
{
    StrMap numbers = {0};
    bool *may_run = reach_rules(heap, totals->config->settings->settings);
    totals->name_of_rule = heap_new(heap, uint32_t, program->rules.count);
    vec_reserve(heap, &totals->rules, program->rules.count);
    for (size_t i = 0; i < program->rules.count; i++) {
        const Rule *rule = program->rules.items[i];
        uint32_t *number = strmap_at(heap, &numbers, rule->def.name);
        if (!*number) {
            vec_push(heap, &totals->rules, (NamedCounts){rule->def.name, .is_native = true});
            *number = (uint32_t)totals->rules.count;
        }
        totals->name_of_rule[i] = *number - 1;
        totals->rules.items[*number - 1].is_native &= rule->native || rule->def.module->is_spare;
        totals->rules.items[*number - 1].may_run |= may_run[i];
    }
    heap_free(heap, may_run);
    strmap_free(heap, &numbers);
}

Totals *totals_new(Heap *heap, const JobConfig *config)
{
    Totals *totals = heap_new(heap, Totals, 1);
    totals->config = config;
    totals->arena.heap = heap;
    name_rules(totals, heap, config->rules->program);
    if (config->wants_status)
        totals->status = status_new(heap, config->rules->program, NULL);
    return totals;
}

static void add_counts(RuleCounts *sum, const RuleCounts *counts)
{
    sum->fired += counts->fired;
    sum->match_seconds += counts->match_seconds;
    sum->replace_seconds += counts->replace_seconds;
}

static void note_due_folder(Totals *totals, Str folder)
{
    if (!strmap_get(&totals->due_folders, folder))
        *strmap_at(totals->arena.heap, &totals->due_folders, arena_str(&totals->arena, folder)) = 1;
}

void totals_add(Totals *totals, const Task *task, const JobOutcome *outcome)
{
    if (outcome->is_folder_due)
        note_due_folder(totals, path_folder(str_of(task->output)));
    if (outcome->status != RG_OK)
        totals->failed++;
    else if (outcome->is_skipped)
        totals->skipped++;
    else
        totals->written++;
    vec_each (rule, &totals->rules)
        rule->latest = (RuleCounts){0};
    vec_each (use, &outcome->rules) {
        NamedCounts *rule = &totals->rules.items[totals->name_of_rule[use->rule]];
        add_counts(&rule->latest, &use->counts);
        add_counts(&rule->total, &use->counts);
    }
    if (outcome->table.length)
        status_add(totals->status, outcome->table);
}

bool totals_sync_folders(Totals *totals, Diags *diags)
{
    bool ok = true;
    vec_each (entry, &totals->due_folders.entries) {
        const char *folder = ".";
        if (entry->length)
            folder = entry->key;
        ok &= file_check_written(os_sync_folder(folder), folder, diags);
    }
    return ok;
}
