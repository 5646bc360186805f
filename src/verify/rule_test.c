#include "verify/rule_test.h"

#include "driver/run.h"
#include "formats/text/text.h"
#include "lang/constant.h"
#include "lang/vocabulary.h"
#include "verify/expected.h"

enum { MAX_SHOWN_LINES = 40, MAX_TERM_NODES = 200 };
/* In a longer test, the sanity of the graph is checked only after each pass, since each check walks all of it. */
enum { MAX_CHECKED_REWRITES = 2000 };

typedef struct TestRun {
    const Program *program;
    const Compiled *compiled;
    const Module *module;
    const Decl *test;
    Verifier *verifier;
    Diags *diags;
    Heap heap;
    Arena arena;
    Diags said; /* by the run, which may be meant to fail */
    Settings *settings;
    TextSide side;
    Graph *graph;
    RuleCounts *counts;
    SaturationTotals saturation;
    bool must_verify; /* the test asks for it in so many words */
} TestRun;

/* Settings */

static bool apply_setting(TestRun *run, const Expr *key)
{
    if (key->kind != EXPR_KEY) {
        diag_error(run->diags, key->span, "a setting is written `NAME=VALUE`");
        return false;
    }
    const Expr *given = key->first;
    TestSetting which = vocabulary_find(TEST_SETTINGS, key->name);
    if (which == TEST_PASS || which == TEST_PIPELINE) {
        if (given->kind == EXPR_NAME)
            return settings_start_at(run->settings, run->module, given->name, given->span, run->diags);
        diag_error(run->diags, given->span, "the name of a %.*s must stand here", STR_ARG(key->name));
        return false;
    }
    Val value;
    if (!constant_value(&(ConstantContext){&run->arena, run->diags, .ops = &run->program->ops}, given, &value))
        return false;
    if (which == TEST_VERIFY && value.kind == VAL_BOOL) {
        run->settings->verify = run->must_verify = value.integer;
        return true;
    }
    if (which == TEST_TRUST_SHAPES && value.kind == VAL_BOOL) {
        run->settings->shapes.trust = value.integer;
        return true;
    }
    if (which != TEST_OPSET)
        return settings_set(run->settings, key->name, value, expr_head(key), run->diags);
    if (!run->program->dialect)
        diag_error(run->diags, expr_head(key), "`opset` needs a dialect, such as `use onnx`");
    else if (value.kind != VAL_INT || value.integer < 1)
        diag_error(run->diags, given->span, "an opset is a positive integer");
    else
        run->side.version = value.integer;
    return run->side.version != 0;
}

static bool apply_settings(TestRun *run)
{
    run->settings = settings_new(&run->heap, run->program);
    run->settings->steps = run->module->steps;
    run->settings->verify = true;
    run->settings->shapes.trust = true; /* the types in a test are its premises */
    expr_each (key, run->test->parameters)
        if (!apply_setting(run, key))
            return false;
    return true;
}

/* Reporting */

/* Adds lines to the last diagnostic: the first after `label`, the others below it. */
static void show_lines(TestRun *run, const char *label, Str text)
{
    for (int shown = 0; text.length && !run->diags->dropping; shown++) {
        Writer *out = &vec_last(&run->diags->items).text;
        const char *end = memchr(text.data, '\n', text.length);
        size_t length = end ? (size_t)(end - text.data) + 1 : text.length;
        writer_printf(out, "%10s ", label);
        if (shown == MAX_SHOWN_LINES) {
            writer_text(out, "...\n");
            return;
        }
        writer_bytes(out, text.data, length);
        text = (Str){text.data + length, text.length - length};
        label = "";
    }
}

static void show_graph(TestRun *run, const char *label, Graph *graph)
{
    Writer text = writer_to_memory(&run->heap);
    if (graph->is_terms && !text_terms_obstacle(graph) && text_terms_size(graph) <= MAX_TERM_NODES)
        text_write_terms(graph, &text, run->diags);
    else
        text_write_graph(graph, &text, (TextOptions){.elide = true});
    Str shown = writer_contents(&text);
    const char *body = graph->dialect ? strstr(shown.data, "\n\ngraph ") : NULL;
    if (body)
        shown = str_of(body + 2);
    show_lines(run, label, shown);
}

static void show_errors(TestRun *run)
{
    vec_each (item, &run->said.items)
        if (item->severity == SEVERITY_ERROR)
            show_lines(run, "got:", writer_contents(&item->text));
}

/* Returns whether any rule fired. */
static bool list_fired(const TestRun *run, Writer *out)
{
    vec_each (rule, &run->program->rules) {
        uint64_t fired = run->counts[(*rule)->def.index].fired;
        if (fired)
            writer_printf(out, "%s%s", out->length ? ", " : "", (*rule)->def.name.data);
        if (fired > 1)
            writer_printf(out, " (%llu times)", (unsigned long long)fired);
    }
    bool any = out->length > 0;
    writer_text(out, any ? "\n" : "nothing\n");
    return any;
}

static bool fail(TestRun *run, const char *how)
{
    diag_error(run->diags, run->test->span, "the test \"%s\" failed: %s", run->test->name.data, how);
    return false;
}

/* Running */

static Graph *read_side(TestRun *run, TextSide side)
{
    Graph *graph = graph_new(&run->heap, &run->program->ops);
    return text_read_side(graph, &side, run->program, run->diags) ? graph : NULL;
}

/* A run on a copy, without the checks of each rewrite: they cost too much to wait for the limit with them. */
static RunEnd rehearse(TestRun *run)
{
    Settings settings = *run->settings;
    settings.check_each = false;
    Graph *copy = graph_new(&run->heap, &run->program->ops);
    if (!text_read_side(copy, &run->side, run->program, &run->said))
        return RUN_FAILED;
    return run_program(&(RunRequest){run->compiled, &settings, .counts = run->counts}, copy, &run->said);
}

static RunEnd rewrite(TestRun *run)
{
    run->counts = heap_new(&run->heap, RuleCounts, run->program->rules.count);
    if (rehearse(run) == RUN_UNSETTLED)
        return RUN_UNSETTLED;
    uint64_t rewrites = 0;
    for (size_t i = 0; i < run->program->rules.count; i++) {
        rewrites += run->counts[i].fired;
        run->counts[i] = (RuleCounts){0};
    }
    diag_clear(&run->said);
    run->settings->check_each = rewrites <= MAX_CHECKED_REWRITES;
    RunRequest request = {run->compiled, run->settings, .counts = run->counts, .saturation = &run->saturation};
    VerifyPolicy policy = {run->must_verify, .has_premises = true, .advice = run->diags};
    if (run->verifier && run->settings->verify)
        return verify_run(run->verifier, &request, run->graph, policy, &run->said);
    return run_program(&request, run->graph, &run->said);
}

/* Only headlines count: the rest quotes rules. */
static bool has_said(TestRun *run, Str part)
{
    const char *wanted = arena_str(&run->arena, part).data;
    vec_each (item, &run->said.items) {
        const char *text = writer_contents(&item->text).data;
        const char *message = strstr(text, "error: ");
        if (item->severity != SEVERITY_ERROR || !message)
            continue;
        const char *found = strstr(message + strlen("error: "), wanted);
        if (found && found < strchr(text, '\n'))
            return true;
    }
    return false;
}

static bool expect_error(TestRun *run, const Expr *call)
{
    if (call->count != 1 || call->first->kind != EXPR_LITERAL || call->first->value.kind != VAL_STRING) {
        diag_error(run->diags, call->span, "`error` takes one string: a part of the message");
        return false;
    }
    RunEnd end = rewrite(run);
    if (end != RUN_DONE && has_said(run, val_text(call->first->value)))
        return true;
    fail(run, end == RUN_DONE ? "the run ended without an error" : "the run stopped with another error");
    Writer text = writer_to_memory(&run->heap);
    text_write_value(NULL, NULL, &text, call->first->value);
    show_lines(run, "expected:", str_of(arena_printf(&run->arena, "error(%s)\n", writer_contents(&text).data)));
    if (end == RUN_DONE)
        show_graph(run, "got:", run->graph);
    show_errors(run);
    return false;
}

static bool expect_graph(TestRun *run, bool is_unchanged)
{
    IntMap vague = {0};
    TextSide side = {run->test->right, run->side.version, run->side.strict, run->graph, &vague};
    Graph *expected = read_side(run, is_unchanged ? run->side : side);
    if (!expected)
        return false;
    RunEnd end = rewrite(run);
    if (end == RUN_STOPPED) {
        fail(run, "one of its rewrites is wrong");
        show_errors(run);
        return false;
    }
    bool is_done = end == RUN_DONE;
    Writer fired = writer_to_memory(&run->heap);
    bool has_fired = list_fired(run, &fired);
    const char *difference;
    if (!is_done)
        difference = "the run stopped";
    else if (has_fired && is_unchanged && !run->saturation.e_graphs)
        difference = "a rule fired";
    else
        difference = compare_graphs(expected, run->graph, &vague, &run->arena);
    if (!difference)
        return true;
    fail(run, difference);
    show_graph(run, "expected:", expected);
    if (is_done)
        show_graph(run, "got:", run->graph);
    show_errors(run);
    show_lines(run, "fired:", writer_contents(&fired));
    if (is_done && !has_fired)
        diag_help(run->diags, "`regraft explain -r FILE -e 'LEFT SIDE' --rule NAME` says why a rule does not fire");
    return false;
}

static bool run_test(TestRun *run)
{
    const Expr *right = run->test->right;
    run->side = (TextSide){run->test->left, .strict = run->module->is_strict};
    if (!apply_settings(run))
        return false;
    run->graph = read_side(run, run->side);
    if (!run->graph)
        return false;
    if (!right->next && right->kind == EXPR_CALL && str_is(right->name, "error"))
        return expect_error(run, right);
    return expect_graph(run, !right->next && expr_is_name(right, "unchanged"));
}

static bool run_trapped(TestRun *run, jmp_buf *trap)
{
    run->heap.trap = run->said.heap.trap = trap;
    if (setjmp(*trap))
        return fail(run, "it ran out of memory");
    return run_test(run);
}

bool rule_test_run(const Program *program, const Compiled *compiled, const Module *module, const Decl *test,
                   Verifier *verifier, Diags *diags)
{
    jmp_buf trap;
    TestRun run = {program, compiled, module, test, verifier, diags, .arena = {.heap = &run.heap}};
    bool passed = run_trapped(&run, &trap);
    diag_clear(&run.said);
    heap_close(&run.heap);
    return passed;
}

void rule_test_check(const Program *program, const Module *module, const Decl *test, Heap *heap, Diags *diags)
{
    TestRun run = {program, NULL, module, test, NULL, diags, .heap.trap = heap->trap, .arena = {.heap = &run.heap}};
    apply_settings(&run);
    heap_close(&run.heap);
}
