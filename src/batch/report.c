#include "batch/report.h"

#include <inttypes.h>

#include "base/json.h"

bool report_create(Arena *arena, const char *path, const Task *first, AtomicFile **file, Diags *diags)
{
    if (first->name)
        file_make_folder(arena->heap, arena_str(arena, path_folder(str_of(path))).data);
    return file_check_written(file_create(arena->heap, path, file), path, diags);
}

/* Not "%f", whose decimal point is the locale's. */
static void write_seconds(Writer *out, const char *before, double seconds)
{
    uint64_t nanoseconds = (uint64_t)(MAX(seconds, 0.0) * 1e9);
    writer_printf(out, "%s%" PRIu64 ".%09" PRIu64, before, nanoseconds / 1000000000, nanoseconds % 1000000000);
}

static void write_rule(Writer *out, const NamedCounts *rule, bool is_timed)
{
    json_write_string(out, rule->name);
    writer_text(out, ": {\"fired\": ");
    writer_int(out, (int64_t)rule->latest.fired);
    if (is_timed) {
        write_seconds(out, ", \"seconds\": {\"match\": ", rule->latest.match_seconds);
        write_seconds(out, ", \"replace\": ", rule->latest.replace_seconds);
        writer_char(out, '}');
    }
    writer_char(out, '}');
}

/* Every rule from a file, and the native ones that fired. */
static void write_rules(Writer *out, const Totals *totals)
{
    const char *separator = "\n        ";
    vec_each (rule, &totals->rules) {
        if (rule->is_native && !rule->latest.fired)
            continue;
        writer_text(out, separator);
        write_rule(out, rule, totals->config->is_timed);
        separator = ",\n        ";
    }
    writer_text(out, "\n      ");
}

static void write_key(Writer *out, const char *key)
{
    writer_printf(out, ",\n      \"%s\": ", key);
}

static void write_flag(Writer *out, const char *key, bool flag)
{
    write_key(out, key);
    writer_text(out, flag ? "true" : "false");
}

static void write_count(Writer *out, const char *key, uint64_t count)
{
    write_key(out, key);
    writer_int(out, (int64_t)count);
}

static void write_saturation(Writer *out, const SaturationTotals *totals)
{
    write_key(out, "saturation");
    writer_printf(out,
                  "{\"e_nodes\": %" PRIu64 ", \"e_classes\": %" PRIu64 ", \"iterations\": %" PRIu64
                  ", \"saturated\": %s, \"limit\": ",
                  totals->e_nodes, totals->e_classes, totals->rounds, totals->end == SATURATED ? "true" : "false");
    json_write_text(out, saturation_limit_name(totals->end));
    writer_char(out, '}');
}

void report_write_entry(Writer *out, const Totals *totals, const Task *task, const JobOutcome *outcome)
{
    bool ok = outcome->status == RG_OK;
    writer_text(out, "    {\n      \"input\": ");
    json_write_text(out, task->input);
    write_key(out, "output");
    json_write_text(out, ok ? task->output : NULL);
    write_flag(out, "ok", ok);
    write_flag(out, "skipped", outcome->is_skipped);
    write_key(out, "error");
    if (ok)
        writer_text(out, "null");
    else
        json_write_string(out, outcome_error(outcome));
    write_count(out, "nodes_before", outcome->nodes_before);
    write_count(out, "nodes_after", outcome->nodes_after);
    write_count(out, "rewrites", outcome_rewrites(outcome));
    if (outcome->saturation.e_graphs)
        write_saturation(out, &outcome->saturation);
    write_key(out, "seconds");
    write_seconds(out, "{\"read\": ", outcome->read_seconds);
    write_seconds(out, ", \"rewrite\": ", outcome->rewrite_seconds);
    write_seconds(out, ", \"write\": ", outcome->write_seconds);
    writer_text(out, "},\n      \"rules\": {");
    if (outcome->is_counted)
        write_rules(out, totals);
    writer_text(out, "}\n    }");
}

void report_add(Writer *out, const Totals *totals, const Task *task, const JobOutcome *outcome)
{
    writer_text(out, totals_count(totals) == 1 ? "{\n  \"files\": [\n" : ",\n");
    report_write_entry(out, totals, task, outcome);
}

void report_write_totals(Writer *out, const Totals *totals)
{
    writer_printf(out, "  \"written\": %zu,\n  \"skipped\": %zu,\n  \"failed\": %zu,\n  \"never_fired\": [",
                  totals->written, totals->skipped, totals->failed);
    const char *separator = "";
    vec_each (rule, &totals->rules) {
        if (!totals_never_fired(rule))
            continue;
        writer_text(out, separator);
        json_write_string(out, rule->name);
        separator = ", ";
    }
    writer_text(out, "]\n}\n");
}

void report_finish(Writer *out, const Totals *totals)
{
    writer_text(out, "\n  ],\n");
    report_write_totals(out, totals);
}
