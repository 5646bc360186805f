#include "base/file.h"
#include "base/hash.h"
#include "cli/tune/tuner.h"
#include "os/folder.h"
#include "os/signals.h"

/* Making */

static const rg_settings *settings_of(Cli *cli, const CandidateConfig *config)
{
    rg_settings *settings = cli_new_settings(cli, config->rules);
    bool is_set = settings && (!config->takes_flags || cli_apply_settings(cli, settings) == EXIT_DONE);
    vec_each (assignment, &config->assignments)
        is_set = is_set && rg_settings_set(settings, "set", *assignment, cli->log) == RG_OK;
    return is_set ? settings : NULL;
}

/* The graph lives until the heap closes. If only the rules fail, it is NULL, and `diags` says why. */
static bool apply_config(Tuner *tuner, const CandidateConfig *config, Heap *heap, rg_graph **graph, Diags *diags)
{
    Cli *cli = tuner->cli;
    const rg_settings *settings = config->rules ? settings_of(cli, config) : NULL;
    if (config->rules && !settings)
        return false;
    OpenRequest request = {config->rules ? config->rules : tuner->rules, .path = tuner->input->source.path};
    if (engine_open(heap, &request, graph, diags) == RG_OK && settings &&
        engine_run(*graph, settings, (RunHooks){0}, diags) != RUN_DONE)
        *graph = NULL;
    return !os_stop_was_asked();
}

/* Cheaper than writing the model, which most choices leave as it was. */
static uint64_t digest_of(const rg_graph *handle, Diags *diags)
{
    Graph *graph = handle->graph;
    Writer text = writer_to_memory(graph->heap);
    engine_print(handle, &text, RG_FORMAT_TEXT, RG_ELIDE, diags);
    uint64_t digest = hash_bytes(writer_contents(&text).data, text.length);
    for (RegionId region = 0; region < graph->regions.count; region++) {
        if (graph_region(graph, region)->kind == REGION_FREED)
            continue;
        graph_each_node (node, graph, region)
            if (graph_op(graph, node) == OP_CONST)
                digest = hash_mix(digest, tensor_hash(graph_constant(graph, node)));
    }
    return digest;
}

static Candidate *add_candidate(Tuner *tuner, CandidateConfig config, const char *label, uint64_t digest)
{
    Candidate *candidate = arena_new(&tuner->cli->arena, Candidate, 1);
    *candidate = (Candidate){tuner->candidates.count, config, digest, .model.label = label};
    vec_push(&tuner->cli->heap, &tuner->candidates, candidate);
    return candidate;
}

/* A command gets the input's format, and the runtime a model. */
static bool save_files(Tuner *tuner, Candidate *candidate, const rg_graph *graph)
{
    Cli *cli = tuner->cli;
    const Format *format = tuner->oracle ? tuner->input->format : format_by_id(RG_FORMAT_ONNX);
    candidate->folder = arena_printf(&cli->arena, "%s/%zu", tuner->harness.folder, candidate->number);
    candidate->model.path = arena_printf(&cli->arena, "%s/model%s", candidate->folder, format->extension);
    candidate->model.is_onnx = format->id == RG_FORMAT_ONNX;
    SavePlan plan = {candidate->model.path, format->id, .data_rights = DATA_MAY_WRITE_USUAL, .is_temporary = true};
    return file_check_written(file_make_folder(&cli->heap, candidate->folder), candidate->folder, cli->diags) &&
           engine_save(graph, &plan, cli->diags);
}

void candidate_remove_files(Candidate *candidate)
{
    if (candidate->folder)
        os_remove_folder(candidate->folder);
    candidate->folder = NULL;
}

bool candidate_save(Tuner *tuner, const Candidate *candidate, const SavePlan *plan)
{
    Cli *cli = tuner->cli;
    rg_graph *graph;
    return apply_config(tuner, &candidate->config, &cli->heap, &graph, cli->diags) && graph &&
           engine_save(graph, plan, cli->diags);
}

/* Checking */

bool candidate_reject(Tuner *tuner, Candidate *candidate, const Diags *diags)
{
    static const char MARK[] = "error: ";
    Cli *cli = tuner->cli;
    candidate->rejection = "it fails";
    for (size_t i = diags->items.count; i-- > 0;) {
        const char *error = strstr(writer_contents(&diags->items.items[i].text).data, MARK);
        if (diags->items.items[i].severity != SEVERITY_ERROR || !error)
            continue;
        error += strlen(MARK);
        candidate->rejection = arena_printf(&cli->arena, "%.*s", (int)strcspn(error, "\n"), error);
    }
    const Runtime *runtime = tuner->harness.runtime;
    bool is_lost = runtime->version && !runtime->is_running;
    if (is_lost && !os_stop_was_asked())
        diag_error(cli->diags, (Span){0}, "with %s: %s", candidate->model.label, candidate->rejection);
    return !is_lost && !os_stop_was_asked();
}

static const char *first_difference(Tuner *tuner, const Values *expected, const Values *outputs)
{
    Arena *arena = &tuner->cli->arena;
    vec_each (wanted, expected) {
        const Datum *got = values_find(outputs, wanted->name);
        if (!got)
            return arena_printf(arena, "it lacks the output `%.*s`", STR_ARG(wanted->name));
        Mismatch mismatch = mismatch_find(arena, &wanted->datum, got, tuner->harness.tolerance);
        if (mismatch_matters(&mismatch))
            return arena_printf(arena, "`%.*s` differs: %s", STR_ARG(wanted->name), mismatch_text(arena, &mismatch));
    }
    return NULL;
}

static bool check_results(Tuner *tuner, Candidate *candidate, Heap *heap, Diags *diags)
{
    for (size_t feed = 0; feed < tuner->expected.count && !candidate->rejection; feed++) {
        Values outputs;
        if (!harness_run(&tuner->harness, candidate->model, feed, heap, &outputs, diags))
            return candidate_reject(tuner, candidate, diags);
        candidate->rejection = first_difference(tuner, &tuner->expected.items[feed], &outputs);
        candidate->changes_results = candidate->rejection != NULL;
    }
    return true;
}

static Candidate *make_in(Tuner *tuner, CandidateConfig config, const char *label, Heap *heap)
{
    Diags *diags = diag_new(heap);
    rg_graph *graph;
    if (!apply_config(tuner, &config, heap, &graph, diags))
        return NULL;
    if (!graph) {
        Candidate *failed = add_candidate(tuner, config, label, 0);
        return candidate_reject(tuner, failed, diags) ? failed : NULL;
    }
    uint64_t digest = digest_of(graph, diags);
    vec_each (earlier, &tuner->candidates) {
        if ((*earlier)->digest == digest) {
            tuner->repeats++;
            return *earlier;
        }
    }
    Candidate *candidate = add_candidate(tuner, config, label, digest);
    if (!save_files(tuner, candidate, graph) || !check_results(tuner, candidate, heap, diags))
        return NULL;
    if (candidate->rejection || tuner->oracle)
        harness_unload(&tuner->harness, candidate->model);
    return candidate;
}

Candidate *candidate_make(Tuner *tuner, CandidateConfig config, const char *label)
{
    Heap *heap = heap_child(&tuner->cli->heap);
    Candidate *candidate = make_in(tuner, config, label, heap);
    heap_close(heap);
    return candidate;
}

/* The original */

static bool compute_expected(Tuner *tuner, Model model, size_t feed)
{
    Cli *cli = tuner->cli;
    Values outputs;
    bool is_stable;
    if (!harness_run(&tuner->harness, model, feed, &cli->heap, &outputs, cli->diags) ||
        !harness_run_again(&tuner->harness, model, feed, &outputs, &is_stable, cli->diags)) {
        harness_help_with_feeds(cli, &tuner->harness);
        if (cli->diags->errors && tuner->oracle)
            diag_help(cli->diags, "`--no-check` leaves checking the results to the command of `--measure`");
        return false;
    }
    harness_warn_of_nans(cli, model, &outputs);
    vec_push(&cli->heap, &tuner->expected, outputs);
    if (!is_stable) {
        diag_error(cli->diags, SPAN_OF_FILE(model.label), "two runs give different outputs, so none can be checked");
        diag_help(cli->diags, "give inputs that turn its randomness off with `--inputs-from`, or pass `--no-check`");
    }
    return is_stable;
}

Candidate *candidate_original(Tuner *tuner, Model model)
{
    Cli *cli = tuner->cli;
    Candidate *original = add_candidate(tuner, (CandidateConfig){0}, NULL, digest_of(tuner->input, cli->diags));
    original->model = model;
    /* A command may change the file that it gets, or write beside it. */
    if ((tuner->oracle || !model.is_onnx) && !save_files(tuner, original, tuner->input))
        return NULL;
    for (size_t feed = 0; tuner->checks_results && feed < tuner->harness.feeds.count; feed++)
        if (!compute_expected(tuner, original->model, feed))
            return NULL;
    return original;
}
