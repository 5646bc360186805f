/* What happens to a graph before the first pass. */
#include "analysis/refine.h"
#include "driver/driver.h"
#include "graph/ports.h"
#include "graph/stale.h"
#include "graph/uses.h"

static bool has_fixed_sizes(const Settings *settings)
{
    return settings->input_shapes.count || settings->fixed_dims.count;
}

/* No rewrite relies on an input that is declared a scalar being one, but the declared shapes already do. So they may
 * take the sizes that follow from it. */
static void infer_types(Driver *driver)
{
    Graph *graph = driver->graph;
    ShapePolicy policy = driver->settings->shapes;
    graph->dialect->infer_all(graph, policy, driver->diags);
    if (!has_fixed_sizes(driver->settings) || policy.trust || policy.skip_inference || !refine_assume_scalars(graph))
        return;
    stale_fix_sizes(graph);
    graph->dialect->infer_all(graph, policy, NULL);
}

/* Sizes that do not belong together would give a model that no runtime loads. */
static bool check_fixed_sizes(Driver *driver)
{
    Graph *graph = driver->graph;
    if (!has_fixed_sizes(driver->settings) || driver->settings->shapes.skip_inference || !graph->dialect ||
        !graph->dialect->is_impossible)
        return true;
    return resize_check_nodes(graph, driver->diags);
}

/* A shape that cannot be checked did no harm in the input, but might once the nodes around it have changed. */
void prepare_remove_stale(Driver *driver)
{
    Graph *graph = driver->graph;
    ShapePolicy policy = driver->settings->shapes;
    if (!graph->dialect)
        return;
    bool is_at_risk = driver_progress(driver) && graph->dialect->runtime && !policy.trust && !policy.skip_inference;
    stale_remove(graph, policy.discard == DISCARD_ALL || (is_at_risk && stale_could_hide(graph)));
    if (has_fixed_sizes(driver->settings))
        stale_fix_sizes(graph);
}

static bool has_cut(const Settings *settings)
{
    return settings->inputs.count || settings->outputs.count;
}

/* The new inputs and outputs need types, so all that can be known is inferred first. */
static bool cut(Driver *driver)
{
    Graph *graph = driver->graph;
    graph_track(graph);
    if (graph->dialect && graph->dialect->infer_all && !driver->settings->shapes.skip_inference)
        refine_fully(graph, driver->settings->shapes);
    return cut_graph(graph, &driver->settings->inputs, &driver->settings->outputs, driver->diags);
}

/* ONNX's checker, for one, wants each input and output to have a rank. */
static void warn_of_missing_ranks(Driver *driver)
{
    Graph *graph = driver->graph;
    const Region *region = graph_region(graph, MAIN_REGION);
    vec_each (input, &region->inputs) {
        const Type *type = graph_extra(graph, *input)->declared;
        if (!type_dtype(type) || type->rank != RANK_UNKNOWN)
            continue;
        diag_warning(driver->diags, SPAN_OF_FILE(graph->path), "the rank of the input `%.*s` is not known",
                     STR_ARG(graph_name(graph, *input)));
        diag_help(driver->diags, "some tools need it: give it with `--input-shape`");
    }
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++)
        if (type_dtype(region->outputs[i].declared) && region->outputs[i].declared->rank == RANK_UNKNOWN)
            diag_warning(driver->diags, SPAN_OF_FILE(graph->path), "the rank of the output `%.*s` is not known",
                         STR_ARG(lookup_output_name(graph, i)));
}

/* Renaming comes last, so every setting goes by the names in the file. */
static RunEnd change_interface(Driver *driver)
{
    const Settings *settings = driver->settings;
    if (driver->graph->is_ir && (has_cut(settings) || has_fixed_sizes(settings) || settings->renamings.count)) {
        diag_error(driver->diags, SPAN_OF_FILE(driver->graph->path),
                   "the inputs and outputs of compiler IR cannot be cut, renamed or resized");
        return RUN_MISUSED;
    }
    RunEnd end = sizes_apply(driver, BEFORE_CUT);
    if (end == RUN_DONE && has_cut(settings)) {
        if (!cut(driver))
            return RUN_MISUSED;
        end = sizes_apply(driver, AFTER_CUT);
        if (end == RUN_DONE && graph_region(driver->graph, MAIN_REGION)->source)
            warn_of_missing_ranks(driver);
    }
    if (end == RUN_DONE && settings->renamings.count &&
        !rename_values(driver->graph, settings->renamings.items, settings->renamings.count, driver->diags))
        return RUN_MISUSED;
    return end;
}

RunEnd prepare_graph(Driver *driver)
{
    const Settings *settings = driver->settings;
    Graph *graph = driver->graph;
    if (settings->prelude && !graph->dialect) {
        diag_error(driver->diags, SPAN_OF_FILE(graph->path), "this text names no dialect, so it has no opset to raise");
        diag_help(driver->diags, "start it with the opset that it has, as in `use onnx 13`");
        return RUN_FAILED;
    }
    if (settings->postlude && !graph->dialect) {
        diag_error(driver->diags, SPAN_OF_FILE(graph->path), "this text names no dialect, so it cannot be converted");
        diag_help(driver->diags, "start it with `use onnx`");
        return RUN_FAILED;
    }
    if (settings->data_place != DATA_AS_READ)
        graph->data_place = settings->data_place;
    vec_each (domain, &driver->program->domains)
        if (domain->name.length && !graph_domain_version(graph, domain->name))
            graph_set_domain(graph, domain->name, domain->version);
    RunEnd end = change_interface(driver);
    if (end != RUN_DONE)
        return end;
    if (settings->freeze) {
        graph_track(graph);
        ports_freeze(graph, false);
    }
    if (graph->dialect && graph->dialect->infer_all)
        infer_types(driver);
    prepare_remove_stale(driver);
    if (!check_fixed_sizes(driver))
        return RUN_FAILED;
    return RUN_DONE;
}

RunEnd run_prepare(const Settings *settings, Graph *graph, Diags *diags)
{
    Driver driver = {.settings = settings, .program = settings->program, .graph = graph, .diags = diags};
    RunEnd end = prepare_graph(&driver);
    return run_report_callback(graph, diags) ? RUN_FAILED : end;
}

bool run_report_callback(Graph *graph, Diags *diags)
{
    const char *failure = graph->host.failure;
    if (failure)
        diag_error(diags, SPAN_OF_FILE(graph->path), "%s", failure);
    graph->host.failure = NULL;
    return failure;
}
