#include "cli/job.h"

#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/printable.h"
#include "inspect/census.h"
#include "inspect/dump.h"
#include "inspect/status.h"

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Rules that nobody named are for ONNX, and would lend their dialect to any text. So text is first read without. */
static rg_status read_input(Cli *cli, const Plan *plan, const Job *job, rg_graph **graph)
{
    if (!plan->no_rules || (job->input && path_has_extension(job->input, ".onnx")))
        return cli_read_graph(cli, plan->rules, job->input, graph);
    rg_graph *plain;
    rg_status status = cli_read_graph(cli, plan->no_rules, job->input, &plain);
    if (status != RG_OK)
        return status;
    Source source = plain->source;
    if (plain->graph->dialect) {
        status = rg_graph_parse(plan->rules, source.path, source.text.data, source.text.length, graph, cli->log);
    } else {
        diag_error(cli->diags, SPAN_OF_FILE(source.path), "there are no rules to run on this text");
        diag_help(cli->diags, "name them with `-r FILE`, or start the text with `use onnx` for the built-in ones");
        status = plan->is_batch ? RG_FAILED : RG_MISUSE;
    }
    rg_graph_free(plain);
    if (status == RG_OK)
        (*graph)->handle.heap.trap = cli->heap.trap;
    return status;
}

static void observe(rg_graph *graph, Observer observer)
{
    Observer *kept = heap_new(&graph->handle.heap, Observer, 1);
    *kept = observer;
    kept->next = graph->observers;
    graph->observers = kept;
}

static Status *watch_status(Cli *cli, rg_graph *graph)
{
    graph->timed = cli_value(cli, "profile");
    if (!graph->timed && !cli_value(cli, "status"))
        return NULL;
    Status *status = status_new(&graph->handle.heap, graph->rules->program, graph->timed ? graph->counts : NULL);
    observe(graph, status_observer(status));
    return status;
}

static Dump *watch_dump(Cli *cli, const Plan *plan, const Job *job, rg_graph *graph)
{
    const char *folder = cli_value(cli, "dump-dir");
    if (!folder)
        return NULL;
    Dump *dump = arena_new(&cli->arena, Dump, 1);
    *dump = (Dump){.folder = plan->is_batch ? cli_join(cli, folder, job->name) : folder, .diags = cli->diags};
    observe(graph, dump_observer(dump));
    return dump;
}

static bool required_rules_fired(Cli *cli, const Plan *plan, const rg_graph *graph)
{
    bool all = true;
    vec_each (rule, &plan->required) {
        if (rg_graph_fired(graph, *rule))
            continue;
        diag_error(cli->diags, SPAN_OF_FILE(graph->source.path), "rule `%s` did not fire", *rule);
        if (!cli_value(cli, "status"))
            diag_help(cli->diags, "`--status` shows whether it matched, and what stopped it");
        all = false;
    }
    return all;
}

static void write_name(Cli *cli, const char *path)
{
    printable_write(&cli->err, str_of(path));
}

static bool has_summary(const Cli *cli, const Plan *plan, const rg_graph *graph)
{
    return (graph->is_onnx || plan->is_batch) && !cli_value(cli, "quiet");
}

static rg_status rewrite(Cli *cli, const Plan *plan, Job *job, rg_graph *graph)
{
    const Status *table = watch_status(cli, graph);
    const Dump *dump = watch_dump(cli, plan, job, graph);
    double start = now();
    rg_status status = rg_run(plan->settings, graph, cli->log);
    job->rewrite_seconds = now() - start;
    if (status == RG_NO_MEMORY)
        return status;
    job->nodes_after = rg_graph_node_count(graph);
    job->rewrites = rg_graph_fired(graph, NULL);
    if (cli_value(cli, "report"))
        job->counts = arena_copy(&cli->arena, graph->counts, plan->rules->program->rules.count, sizeof(RuleCounts));
    if (table && plan->is_batch) {
        write_name(cli, job->input);
        writer_text(&cli->err, ":\n");
    }
    if (table)
        status_write(table, &cli->err);
    if (table && (status != RG_OK || !job->output || has_summary(cli, plan, graph)))
        writer_char(&cli->err, '\n'); /* something follows */
    writer_flush(&cli->err);
    if (status == RG_OK && ((dump && dump->failed) || !required_rules_fired(cli, plan, graph)))
        return RG_FAILED;
    return status;
}

static rg_status write_output(Cli *cli, const Plan *plan, Job *job, rg_graph *graph)
{
    double start = now();
    const char *folder = job->name ? arena_str(&cli->arena, path_folder(str_of(job->output))).data : NULL;
    int error = folder ? file_make_folder(&cli->heap, folder) : 0;
    if (error) {
        diag_error(cli->diags, SPAN_OF_FILE(folder), "cannot make this folder: %s", strerror(error));
        return RG_FAILED;
    }
    rg_status status = cli_write_graph(cli, graph, job->output, plan->format, 0);
    job->write_seconds = now() - start;
    return status;
}

static void add_size(Grid *grid, double bytes)
{
    static const char *const UNITS[] = {"B", "kB", "MB", "GB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1000;
    grid_cell(grid, "%.*f %s", unit ? 1 : 0, bytes, UNITS[unit]);
}

static void write_changes(Cli *cli, const Job *job, const rg_graph *graph, const Census *before)
{
    Grid grid = {.arena.heap = &cli->heap};
    grid_row(&grid, "operator");
    grid_cell(&grid, "before");
    grid_cell(&grid, "after");
    census_add_changes(graph->graph, before, &grid);
    struct stat written;
    if (job->output && path_has_extension(job->output, ".onnx") && stat(job->output, &written) == 0) {
        grid_row(&grid, "file size");
        add_size(&grid, (double)graph->source.text.length);
        add_size(&grid, (double)written.st_size);
    }
    grid_finish(&grid, &cli->err);
}

/* Initializers that a caller may override are not constants, so nothing is folded into them. */
static void write_held_back(Cli *cli, const Graph *graph)
{
    size_t count = 0;
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs)
        count += graph_extra(graph, *input)->initial && graph->nodes[*input].refs > 1;
    if (count)
        writer_printf(
            &cli->err,
            "note: a caller may override %zu initializer%s, so no rule relies on %s; --freeze makes %s constant\n",
            count, count == 1 ? "" : "s", count == 1 ? "it" : "them", count == 1 ? "it" : "them");
}

/* A table for one model, and a line for each of a batch. */
static void write_summary(Cli *cli, const Plan *plan, const Job *job, const rg_graph *graph, const Census *before)
{
    if (plan->is_batch) {
        write_name(cli, job->input);
        writer_printf(&cli->err, ": %zu nodes to %zu, ", job->nodes_before, job->nodes_after);
    } else {
        write_changes(cli, job, graph, before);
    }
    writer_printf(&cli->err, "%llu rewrite%s in %.3f s\n", (unsigned long long)job->rewrites,
                  job->rewrites == 1 ? "" : "s", job->read_seconds + job->rewrite_seconds + job->write_seconds);
    write_held_back(cli, graph->graph);
}

static rg_status process(Cli *cli, const Plan *plan, Job *job, rg_graph *graph)
{
    bool summarised = has_summary(cli, plan, graph);
    Census before = summarised && !plan->is_batch ? census_take(graph->graph) : (Census){0};
    job->nodes_before = job->nodes_after = rg_graph_node_count(graph);
    rg_status status = rewrite(cli, plan, job, graph);
    if (status == RG_OK)
        status = write_output(cli, plan, job, graph);
    if (status == RG_OK && summarised) {
        cli_flush(cli);
        write_summary(cli, plan, job, graph, &before);
    }
    return status;
}

/* The headline of the log's first error. */
static const char *first_error(Cli *cli)
{
    rg_severity severity;
    const char *message;
    for (size_t i = 0; (message = rg_log_message(cli->log, i, &severity)); i++)
        if (severity == RG_ERROR)
            return arena_str(&cli->arena, (Str){message, strcspn(message, "\n")}).data;
    return "failed";
}

void job_run(Cli *cli, const Plan *plan, Job *job)
{
    double start = now();
    rg_graph *graph = NULL;
    rg_status status = read_input(cli, plan, job, &graph);
    job->read_seconds = now() - start;
    if (status == RG_OK)
        status = process(cli, plan, job, graph);
    rg_graph_free(graph);
    job->code = cli_exit_code(status);
    job->error = status == RG_OK ? NULL : first_error(cli);
    cli_flush(cli);
    if (job->error && plan->is_batch) {
        write_name(cli, job->input);
        writer_text(&cli->err, ": not written\n");
    }
}
