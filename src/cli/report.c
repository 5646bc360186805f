/* --report: the results of a run as JSON. */
#include <errno.h>

#include "base/file.h"
#include "cli/job.h"
#include "cli/json.h"

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* Rules of one name in different files add up. */
static json_t *describe_rule(const json_t *namesake, const RuleCounts *counts, bool timed)
{
    json_int_t fired = json_integer_value(json_object_get(namesake, "fired")) + (json_int_t)counts->fired;
    if (!timed)
        return json_pack("{sI}", "fired", fired);
    const json_t *seconds = json_object_get(namesake, "seconds");
    return json_pack("{sI s{sf sf}}", "fired", fired, "seconds", "match",
                     number_at(seconds, "match") + counts->match_seconds, "replace",
                     number_at(seconds, "replace") + counts->replace_seconds);
}

/* Every rule from a file, and the native ones that fired. */
static json_t *describe_rules(Cli *cli, const Program *program, const RuleCounts *counts)
{
    json_t *rules = json_object();
    for (size_t i = 0; counts && i < program->rules.count; i++) {
        const Rule *rule = program->rules.items[i];
        const char *name = rule->def.name.data;
        if (rule->native != NATIVE_NONE && !counts[i].fired)
            continue;
        json_t *entry = describe_rule(json_object_get(rules, name), &counts[i], cli_value(cli, "profile"));
        if (json_object_set_new(rules, name, entry) != 0) {
            json_decref(rules);
            return NULL;
        }
    }
    return rules;
}

static json_t *describe_job(Cli *cli, const Plan *plan, const Job *job)
{
    json_t *seconds = json_pack("{sf sf sf}", "read", job->read_seconds, "rewrite", job->rewrite_seconds, "write",
                                job->write_seconds);
    return json_pack("{so so sb so sI sI sI so so}", "input", cli_json_text(cli, job->input ? job->input : "-e"),
                     "output", cli_json_text(cli, job->error ? NULL : job->output), "ok", !job->error, "error",
                     cli_json_text(cli, job->error), "nodes_before", (json_int_t)job->nodes_before, "nodes_after",
                     (json_int_t)job->nodes_after, "rewrites", (json_int_t)job->rewrites, "seconds", seconds, "rules",
                     describe_rules(cli, plan->rules->program, job->counts));
}

static int write_json(Cli *cli, const Plan *plan, const Jobs *jobs, Writer *out)
{
    json_t *files = json_array();
    bool ok = true;
    vec_each (job, jobs)
        ok &= json_array_append_new(files, describe_job(cli, plan, job)) == 0;
    ok &= cli_json_write(json_pack("{so}", "files", files), out);
    return ok ? 0 : ENOMEM;
}

bool report_write(Cli *cli, const Plan *plan, const Jobs *jobs, const char *path)
{
    AtomicFile *file = NULL;
    int error = strcmp(path, "-") == 0 ? 0 : file_create(&cli->heap, path, &file);
    if (!error)
        error = write_json(cli, plan, jobs, file ? &file->writer : &cli->out);
    if (!error && file)
        error = file_commit(file);
    if (error)
        diag_error(cli->diags, SPAN_OF_FILE(path), "cannot write it: %s", strerror(error));
    return !error;
}
