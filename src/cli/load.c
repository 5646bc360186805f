/* Rules and graphs in and out, as the flags say. */

#include "api/guard.h"
#include "base/file.h"
#include "cli/plugins.h"
#include "engine/image.h"
#include "os/memory.h"
#include "os/terminal.h"

/* About what a small model takes with an image, and with a back end that has to be compiled. */
enum { SMALL_RUN_BYTES = 1 << 20, BACK_END_BYTES = 8 << 20 };

/* From tools/compile_rules.c or no_image.c. They end with a zero entry. */
extern const Image built_images[];

static rg_status load_image(void *rules, const void *image, rg_log *log)
{
    (void)log;
    os_warm_heap(SMALL_RUN_BYTES);
    image_load(rules, image);
    return RG_OK;
}

/* NULL if the rules have to be compiled. Saturation reads the trees of the rule IR, which an image leaves out. */
static const Image *find_image(Cli *cli, const Paths *files)
{
    const char *order = cli_value(cli, "order");
    if (cli_value(cli, "cost") || (order && strcmp(order, program_order_name(ORDER_SATURATE)) == 0))
        return NULL;
    if (!cli->command->only_runs_rules || files->count != 1 || cli_value(cli, "opset") || cli_value(cli, "dtype") ||
        cli_value(cli, "include"))
        return NULL;
    for (const Image *image = built_images; image->name; image++)
        if (strcmp(files->items[0], image->name) == 0 && !program_is_hidden(image->name))
            return image;
    return NULL;
}

/* As `rg_rules_compile`, which cannot know whether the opset or the dtype will change. */
static rg_status compile(Cli *cli, rg_rules *rules)
{
    GUARD(guard, &rules->handle, cli->log);
    if (cli_value(cli, "opset"))
        engine_load_version_rules(rules, cli->diags);
    if (cli_value(cli, "dtype"))
        engine_load_dtype_rules(rules, cli->diags);
    return guard_finish(&guard, engine_compile(rules, cli->diags));
}

bool cli_rules_are_implied(const Cli *cli)
{
    return !cli_value(cli, "rules") && !cli->plugins_load_rules;
}

/* Ready for files, with -I and perhaps the plug-ins; NULL after an error. */
static rg_rules *new_rules(Cli *cli, bool with_plugins)
{
    rg_rules *rules;
    if (rg_rules_new(&rules, cli->log) != RG_OK)
        return NULL;
    rules->program->wants_library_tests = cli->command->runs_tests;
    Paths folders = cli_values(cli, "include");
    vec_each (folder, &folders)
        rg_rules_include(rules, *folder, cli->log);
    if (!with_plugins || engine_extend(rules, &cli->plugins, cli->log))
        return rules;
    rg_rules_free(rules);
    return NULL;
}

bool cli_load_plugins(Cli *cli)
{
    if (!cli_value(cli, "plugin"))
        return true;
    if (!plugins_open(cli))
        return false;
    cli_flush(cli);
    rg_rules *trial = new_rules(cli, true);
    if (!trial)
        return false;
    cli->plugins_load_rules = trial->program->roots.count;
    rg_rules_free(trial);
    rg_log_clear(cli->log); /* the command will get the same warnings */
    return true;
}

static rg_rules *compile_files(Cli *cli, const Paths *files, bool with_plugins)
{
    const Image *image = find_image(cli, files);
    if (image && !with_plugins)
        return handle_new(sizeof(rg_rules), load_image, image, cli->log, &(rg_status){RG_OK});
    os_prefer_huge_heap(BACK_END_BYTES);
    rg_rules *rules = new_rules(cli, with_plugins);
    if (!rules)
        return NULL;
    size_t first = cli->diags->items.count;
    /* A failure in these makes the compilation fail, which may have more to report. */
    vec_each (file, files)
        rg_rules_load(rules, *file, cli->log);
    rg_status status = compile(cli, rules);
    diag_sort(cli->diags, first);
    if (status == RG_OK)
        return rules;
    rg_rules_free(rules);
    return NULL;
}

rg_rules *cli_compile(Cli *cli, const Paths *files)
{
    return compile_files(cli, files, cli->plugins.count);
}

static void free_rules(void *rules)
{
    rg_rules_free(*(rg_rules **)rules);
}

const rg_rules *cli_rules(Cli *cli, const Paths *files)
{
    rg_rules **rules = heap_defer(&cli->heap, sizeof(rg_rules *), free_rules);
    *rules = cli_compile(cli, files);
    return *rules;
}

const rg_rules *cli_builtin_rules(Cli *cli, const char *name)
{
    rg_rules **rules = heap_defer(&cli->heap, sizeof(rg_rules *), free_rules);
    *rules = compile_files(cli, &(Paths){.items = &name, .count = 1}, false);
    return *rules;
}

static void free_settings(void *settings)
{
    rg_settings_free(*(rg_settings **)settings);
}

rg_settings *cli_new_settings(Cli *cli, const rg_rules *rules)
{
    rg_settings **settings = heap_defer(&cli->heap, sizeof(rg_settings *), free_settings);
    return rg_settings_new(rules, settings, cli->log) == RG_OK ? *settings : NULL;
}

ExitCode cli_apply_settings(Cli *cli, rg_settings *settings)
{
    ExitCode code = EXIT_DONE;
    vec_each (argument, &cli->arguments) {
        if (argument->flag->is_setting) {
            rg_status status = rg_settings_set(settings, argument->flag->name, argument->value, cli->log);
            code = MAX(code, cli_exit_code(status));
        }
    }
    vec_each (argument, &cli->arguments)
        if (code == EXIT_DONE && argument->flag->needs_saturation && !settings_may_saturate(settings->settings))
            diag_warning(cli->diags, (Span){0}, "--%s does nothing, since no pass saturates; add `--order saturate`",
                         argument->flag->name);
    return code;
}

ExitCode cli_settings(Cli *cli, const rg_rules *rules, const rg_settings **result)
{
    rg_settings *settings = cli_new_settings(cli, rules);
    *result = settings;
    return settings ? cli_apply_settings(cli, settings) : EXIT_FAILED;
}

Str cli_expression(Cli *cli)
{
    Paths lines = cli_values(cli, "expression");
    Writer text = writer_to_memory(&cli->heap);
    vec_each (line, &lines)
        writer_printf(&text, "%s%s", line == lines.items ? "" : "\n", *line);
    return writer_contents(&text);
}

static OpenRequest request_of(Cli *cli, const rg_rules *rules, const char *path)
{
    if (!path)
        return (OpenRequest){rules, "-e", .text = cli_expression(cli)};
    if (strcmp(path, "-") == 0)
        path = OS_STDIN_PATH;
    return (OpenRequest){rules, .path = path};
}

rg_graph *cli_read_graph(Cli *cli, const rg_rules *rules, const char *path)
{
    OpenRequest request = request_of(cli, rules, path);
    rg_graph *graph;
    engine_open(&cli->heap, &request, &graph, cli->diags);
    return graph;
}

ExitCode cli_read_operand(Cli *cli, const rg_rules *rules, bool are_implied, rg_graph **graph)
{
    OpenRequest request = request_of(cli, rules, cli->operands.count ? cli->operands.items[0] : NULL);
    request.rules_are_implied = are_implied;
    return cli_exit_code(engine_open(&cli->heap, &request, graph, cli->diags));
}

/* The file that the graph goes to by way of standard output, or NULL. */
static const char *redirection(Cli *cli)
{
    const char *output = cli_value(cli, "output");
    bool is_printed = !output || strcmp(output, "-") == 0 || strcmp(output, OS_STDOUT_PATH) == 0;
    if (!is_printed || cli_value(cli, "in-place") || cli_value(cli, "stats"))
        return NULL;
    return file_of_descriptor(&cli->arena, OS_STDOUT);
}

unsigned cli_stream_flags(Cli *cli)
{
    bool is_full = cli_value(cli, "full");
    bool is_file = os_descriptor_info(OS_STDOUT).kind == FILE_REGULAR;
    if (!is_file && is_full)
        return 0;
    if (!is_file)
        return RG_ELIDE;
    const char *path = file_of_descriptor(&cli->arena, OS_STDOUT);
    if (is_full || cli_value(cli, "to") || (path && format_of_path(path)->id != RG_FORMAT_AUTO))
        return WRITE_DECLARATIONS;
    return RG_ELIDE | WRITE_WARNS_OF_ELISION;
}

ExitCode cli_format(Cli *cli, rg_format *format)
{
    const char *name = cli_value(cli, "to"), *path = NULL;
    const Format *chosen = format_by_id(RG_FORMAT_AUTO);
    if (name) {
        chosen = format_by_name(name);
        if (chosen->id == RG_FORMAT_AUTO)
            return cli_usage(cli, "`--to` takes " FORMAT_NAMES ", not `%s`", name);
    } else if ((path = redirection(cli))) {
        if (!format_check_redirection(path, cli->diags))
            return EXIT_USAGE;
        chosen = format_of_path(path);
    }
    *format = chosen->id;
    const char *messages = file_of_descriptor(&cli->arena, OS_STDERR);
    if (chosen->is_binary && path && messages && strcmp(path, messages) == 0)
        return cli_usage(cli, "a model is binary, so it cannot share a file with the messages: name one with -o");
    if (chosen->is_binary && !cli_value(cli, "output") && os_is_terminal(OS_STDOUT))
        return cli_usage(cli, "a model is binary, so it is not printed on a terminal: name a file with -o");
    return EXIT_DONE;
}

rg_status cli_write_graph(Cli *cli, rg_graph *graph, const char *path, rg_format format, unsigned flags)
{
    if (path && strcmp(path, "-") != 0)
        return rg_graph_save(graph, path, format, flags, cli->log);
    flags |= cli_stream_flags(cli);
    return rg_graph_write(graph, OS_STDOUT, format == RG_FORMAT_AUTO ? RG_FORMAT_TEXT : format, flags, cli->log);
}
