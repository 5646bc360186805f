#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/json_tree.h"
#include "base/printable.h"
#include "engine/handles.h"
#include "graph/sanity.h"

/* Many mutated rules loop, and the default limit would spend the whole campaign on them. */
#define MAX_REWRITES "300"

static void require(const Session *session, bool holds, const char *promise)
{
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\n", promise);
    for (size_t i = 0; i < rg_log_count(session->log); i++)
        fputs(rg_log_message(session->log, i, NULL), stderr);
    abort();
}

static bool is_printable(Str text)
{
    for (size_t at = 0, length; at < text.length; at += length) {
        length = text.data[at] == '\n' ? 1 : printable_length((Str){text.data + at, text.length - at});
        if (!length)
            return false;
    }
    return true;
}

/* Checks what a call left in the log, and clears it. */
static bool succeeded(const Session *session, rg_status status)
{
    bool has_error = false;
    for (size_t i = 0; i < rg_log_count(session->log); i++) {
        rg_severity severity;
        require(session, is_printable(str_of(rg_log_message(session->log, i, &severity))), "messages are text");
        has_error |= severity == RG_ERROR;
    }
    require(session, status != RG_NO_MEMORY, "a size is checked before it is allocated");
    require(session, has_error == (status != RG_OK), "a failure, and nothing else, comes with an error");
    rg_log_clear(session->log);
    return status == RG_OK;
}

Session fuzz_open(const char *set, const char *text, size_t size)
{
    Session session = {.log = rg_log_new()};
    rg_rules_new(&session.rules, session.log);
    if (set)
        require(&session, rg_rules_load(session.rules, set, session.log) == RG_OK, "a built-in set loads");
    succeeded(&session, rg_rules_parse(session.rules, "fuzz.rules", text, size, session.log));
    if (succeeded(&session, rg_rules_compile(session.rules, session.log))) {
        rg_settings_new(session.rules, &session.settings, session.log);
        rg_settings_set(session.settings, "max-rewrites", MAX_REWRITES, session.log);
    }
    return session;
}

void fuzz_close(Session *session)
{
    rg_settings_free(session->settings);
    rg_rules_free(session->rules);
    rg_log_free(session->log);
}

static void check_text(const Session *session, rg_graph *graph, rg_format format)
{
    Str text;
    if (succeeded(session,
                  rg_graph_print(graph, format, RG_ELIDE | RG_ALL_TYPES, &text.data, &text.length, session->log)))
        require(session, is_printable(text), "a printed graph is text");
}

static void check_reading_back(const Session *session, rg_graph *graph, rg_format format, const char *name)
{
    Str bytes;
    rg_graph *copy;
    if (!succeeded(session, rg_graph_print(graph, format, 0, &bytes.data, &bytes.length, session->log)))
        return;
    rg_status status = rg_graph_parse(session->rules, name, bytes.data, bytes.length, &copy, session->log);
    require(session, status == RG_OK, "what was written can be read");
    succeeded(session, status);
    rg_graph_free(copy);
}

/* Only its syntax, since a model may have parts that JSON has no form for. */
static void check_json(const Session *session, rg_graph *graph)
{
    Source source = {.path = "copy.json"};
    if (!succeeded(session,
                   rg_graph_print(graph, RG_FORMAT_JSON, 0, &source.text.data, &source.text.length, session->log)))
        return;
    Heap heap = {0};
    require(session, json_parse(&heap, &source, diag_new(&heap)), "a graph is written as valid JSON");
    heap_close(&heap);
}

static void check_sanity(const Session *session, const rg_graph *graph)
{
    const char *fault = sanity_check(graph->graph);
    require(session, !fault, fault);
}

void fuzz_graph(const Session *session, const char *name, const void *bytes, size_t size)
{
    rg_graph *graph;
    if (!succeeded(session, rg_graph_parse(session->rules, name, bytes, size, &graph, session->log)))
        return;
    check_sanity(session, graph);
    succeeded(session, rg_run(session->settings, graph, session->log));
    check_sanity(session, graph);
    check_text(session, graph, RG_FORMAT_GRAPH);
    check_text(session, graph, RG_FORMAT_DOT);
    check_json(session, graph);
    check_reading_back(session, graph, RG_FORMAT_ONNX, "copy.onnx");
    check_reading_back(session, graph, RG_FORMAT_MLIR, "copy.mlir");
    rg_graph_free(graph);
}
