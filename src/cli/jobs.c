/* Which inputs a run has, and where each goes. */
#include "base/file.h"
#include "cli/job.h"

static const char *extension_for(rg_format format)
{
    return format == RG_FORMAT_ONNX ? ".onnx" : format == RG_FORMAT_DOT ? ".dot" : ".graph";
}

static Job job_into_folder(Cli *cli, const Plan *plan, const char *input, const char *name)
{
    const char *renamed = name;
    if (plan->format != RG_FORMAT_AUTO)
        renamed = arena_printf(&cli->arena, "%.*s%.*s%s", STR_ARG(path_folder(str_of(name))),
                               STR_ARG(path_stem(str_of(name))), extension_for(plan->format));
    return (Job){.input = input, .output = cli_join(cli, cli_value(cli, "output"), renamed), .name = name};
}

static bool add_folder(Cli *cli, const Plan *plan, const char *folder, Jobs *jobs)
{
    static const char *const EXTENSIONS[] = {".onnx", ".graph", NULL};
    Paths found = {0};
    bool ok = cli_find_files(cli, folder, EXTENSIONS, cli_value(cli, "output"), &found);
    if (ok && !found.count)
        diag_error(cli->diags, SPAN_OF_FILE(folder), "it holds no .onnx or .graph file");
    size_t prefix = strlen(cli_join(cli, folder, ""));
    vec_each (path, &found)
        vec_push(&cli->heap, jobs, job_into_folder(cli, plan, *path, *path + prefix));
    return ok && found.count;
}

static bool outputs_differ(Cli *cli, const Jobs *jobs)
{
    StrMap taken = {0};
    for (uint32_t i = 0; i < jobs->count; i++) {
        const Job *job = &jobs->items[i];
        uint32_t *first = strmap_at(&cli->heap, &taken, str_of(job->output));
        if (*first) {
            diag_error(cli->diags, (Span){0}, "`%s` and `%s` would both be written to `%s`",
                       jobs->items[*first - 1].input, job->input, job->output);
            diag_help(cli->diags, "name a folder that holds both, so that its layout is mirrored, or run them apart");
            return false;
        }
        *first = i + 1;
    }
    return true;
}

static ExitCode collect_batch(Cli *cli, const Plan *plan, Jobs *jobs)
{
    const char *output = cli_value(cli, "output");
    if (!output)
        return cli_usage(cli, "several inputs, or a folder of them, need `-o FOLDER`");
    bool names_a_file = path_has_extension(output, ".onnx") || path_has_extension(output, ".graph") ||
                        path_has_extension(output, ".dot") || strcmp(output, "-") == 0;
    if (names_a_file && !cli_is_folder(output))
        return cli_usage(cli, "several inputs, or a folder of them, are written to a folder, not to `%s`", output);
    ExitCode code = EXIT_DONE;
    vec_each (path, &cli->operands) {
        if (strcmp(*path, "-") == 0)
            return cli_usage(cli, "standard input has no name to be written under in a folder");
        if (!cli_is_folder(*path))
            vec_push(&cli->heap, jobs, job_into_folder(cli, plan, *path, path_base(str_of(*path)).data));
        else if (!add_folder(cli, plan, *path, jobs))
            code = EXIT_FAILED;
    }
    return outputs_differ(cli, jobs) ? code : EXIT_USAGE;
}

/* After EXIT_FAILED the jobs that were found can still be done. */
ExitCode jobs_collect(Cli *cli, Plan *plan, Jobs *jobs)
{
    const char *input = cli->operands.count ? cli->operands.items[0] : NULL, *output = cli_value(cli, "output");
    bool has_text = cli_value(cli, "expression");
    if (!input && !has_text)
        return cli_usage(cli, "`run` needs an input: a file, a folder or -e");
    if (input && has_text)
        return cli_usage(cli, "`run` takes files or -e, not both");
    bool into_folder = output && (cli_is_folder(output) || str_ends_with(str_of(output), str_of("/")));
    if (has_text && into_folder)
        return cli_usage(cli, "-e has no name to be written under in a folder");
    plan->is_batch = input && (cli->operands.count > 1 || cli_is_folder(input));
    if (plan->is_batch || into_folder)
        return collect_batch(cli, plan, jobs);
    vec_push(&cli->heap, jobs, (Job){.input = input, .output = output && strcmp(output, "-") != 0 ? output : NULL});
    return EXIT_DONE;
}
