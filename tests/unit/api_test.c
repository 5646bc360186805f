/* The public interface. The linker sends calloc and realloc here, so that memory can run out at any point. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "regraft.h"

static long allocations_left = -1; /* negative: no limit */
static bool has_failed;

static bool fails(void)
{
    bool is_out = allocations_left == 0;
    allocations_left -= allocations_left > 0;
    has_failed |= is_out;
    return is_out;
}

void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_realloc(void *block, size_t size) __asm__("__wrap_realloc");

void *failing_calloc(size_t count, size_t size)
{
    return fails() ? NULL : real_calloc(count, size);
}

void *failing_realloc(void *block, size_t size)
{
    return fails() ? NULL : real_realloc(block, size);
}

typedef struct Session {
    rg_log *log;
    rg_rules *rules;
    rg_settings *settings;
    rg_graph *graph;
} Session;

static const char RULES[] = "rule neg_neg: Neg(Neg(x)) => x";
static const char MODEL[] = "use onnx graph g(x: f32[N, 2]) { return Relu(Neg(Neg(Identity(x)))) }";

static rg_status prepare(Session *session, const char *set, const char *rules, const char *text)
{
    rg_log *log = session->log;
    rg_status status = rg_rules_new(&session->rules, log);
    if (set && !status)
        status = rg_rules_load(session->rules, set, log);
    status = status ? status : rg_rules_parse(session->rules, "my.rules", rules, strlen(rules), log);
    status = status ? status : rg_rules_compile(session->rules, log);
    status = status ? status : rg_settings_new(session->rules, &session->settings, log);
    return status ? status : rg_graph_parse(session->rules, "text", text, strlen(text), &session->graph, log);
}

static void finish(Session *session)
{
    rg_graph_free(session->graph);
    rg_settings_free(session->settings);
    rg_rules_free(session->rules);
    rg_log_free(session->log);
}

static void assert_logged(const Session *session, const char *part)
{
    rg_severity severity = RG_WARNING;
    const char *message = rg_log_message(session->log, 0, &severity);
    assert_true(message && strstr(message, part));
    assert_int_equal(severity, RG_ERROR);
    assert_null(rg_log_message(session->log, rg_log_count(session->log), NULL));
    rg_log_clear(session->log);
}

static void a_run_is_counted(void **state)
{
    (void)state;
    Session session = {.log = rg_log_new()};
    const char *text;
    size_t size;
    assert_int_equal(prepare(&session, NULL, RULES, "Abs(Neg(Neg(x)))"), RG_OK);
    assert_int_equal(rg_graph_node_count(session.graph), 3);
    for (int run = 0; run < 2; run++) {
        assert_int_equal(rg_run(session.settings, session.graph, session.log), RG_OK);
        assert_int_equal(rg_graph_print(session.graph, RG_FORMAT_AUTO, 0, &text, &size, session.log), RG_OK);
        assert_string_equal(text, "Abs(x)\n");
        assert_int_equal(size, 7);
    }
    assert_int_equal(rg_graph_node_count(session.graph), 1);
    assert_int_equal(rg_graph_fired(session.graph, "neg_neg"), 1);
    assert_int_equal(rg_graph_fired(session.graph, "other"), 0);
    assert_int_equal(rg_log_count(session.log), 0);
    finish(&session);
}

static void misuse_is_an_error(void **state)
{
    (void)state;
    Session session = {.log = rg_log_new()}, other = {.log = rg_log_new()};
    const char *text;
    assert_int_equal(prepare(&session, NULL, RULES, "x"), RG_OK);
    assert_int_equal(prepare(&other, NULL, RULES, "x"), RG_OK);
    assert_int_equal(rg_rules_load(session.rules, "onnx", session.log), RG_MISUSE);
    assert_logged(&session, "already been compiled");
    assert_int_equal(rg_settings_set(session.settings, "ordre", "rule-first", session.log), RG_MISUSE);
    assert_logged(&session, "did you mean `order`?");
    assert_int_equal(rg_run(other.settings, session.graph, session.log), RG_MISUSE);
    assert_logged(&session, "different rules");
    assert_int_equal(rg_graph_print(session.graph, (rg_format)7, 0, &text, NULL, session.log), RG_MISUSE);
    assert_logged(&session, "no format 7");
    finish(&session);
    finish(&other);
}

static void broken_rules_never_compile(void **state)
{
    (void)state;
    Session session = {.log = rg_log_new()};
    assert_int_equal(prepare(&session, NULL, "rule broken: =>", "x"), RG_FAILED);
    assert_logged(&session, "my.rules:1:");
    assert_int_equal(rg_rules_compile(session.rules, session.log), RG_FAILED);
    assert_logged(&session, "had mistakes");
    assert_int_equal(rg_settings_new(session.rules, &session.settings, session.log), RG_MISUSE);
    assert_null(session.settings);
    rg_rules_free(session.rules);
    /* The errors that the log still holds are not those of the next rules. */
    assert_int_equal(prepare(&session, NULL, RULES, "x"), RG_OK);
    assert_int_equal(rg_run(session.settings, session.graph, session.log), RG_OK);
    finish(&session);
}

static rg_status optimise_a_model(Session *session)
{
    const char *bytes;
    size_t size;
    rg_log *log = session->log;
    rg_status status = prepare(session, NULL, "use onnx pass p { fold rule a: Neg(Neg(Identity(x))) => x }", MODEL);
    status = status ? status : rg_settings_set(session->settings, "dim", "N=3", log);
    status = status ? status : rg_run(session->settings, session->graph, log);
    status = status ? status : rg_graph_print(session->graph, RG_FORMAT_GRAPH, 0, &bytes, &size, log);
    status = status ? status : rg_graph_print(session->graph, RG_FORMAT_ONNX, 0, &bytes, &size, log);
    rg_graph *copy = NULL;
    status = status ? status : rg_graph_parse(session->rules, "copy", bytes, size, &copy, log);
    if (copy)
        assert_int_equal(rg_graph_node_count(copy), 1);
    rg_graph_free(copy);
    return status;
}

/* LeakSanitizer, in the build that has it, sees to it that nothing is left behind. */
static void any_allocation_may_fail(void **state)
{
    (void)state;
    for (long failing = 0;; failing++) {
        Session session = {.log = rg_log_new()};
        allocations_left = failing;
        has_failed = false;
        rg_status status = optimise_a_model(&session);
        allocations_left = -1;
        assert_int_equal(status, has_failed ? RG_NO_MEMORY : RG_OK);
        if (has_failed)
            assert_logged(&session, "out of memory");
        finish(&session);
        if (!has_failed) {
            assert_true(failing > 20);
            return;
        }
    }
}

static void a_graph_that_ran_out_of_memory_says_so_again(void **state)
{
    (void)state;
    Session session = {.log = rg_log_new()};
    assert_int_equal(prepare(&session, "onnx", RULES, MODEL), RG_OK);
    allocations_left = 0;
    assert_int_equal(rg_run(session.settings, session.graph, session.log), RG_NO_MEMORY);
    allocations_left = -1;
    assert_int_equal(rg_run(session.settings, session.graph, session.log), RG_NO_MEMORY);
    assert_int_equal(rg_graph_node_count(session.graph), 0);
    finish(&session);
}

/* The steps of a batch with one task, each only if those before it went well. */
static rg_status drive_batch(const Session *session, const char *input, const char *output)
{
    rg_log *log = session->log;
    rg_batch *batch;
    rg_worker *worker = NULL;
    rg_bytes *recipe = NULL, *task = NULL, *outcome = NULL;
    rg_table *table = NULL;
    const char *entry = NULL, *totals;
    size_t count;
    rg_status status = rg_batch_new(session->settings, &batch, log);
    status = status ? status : rg_batch_set(batch, "input", input, log);
    status = status ? status : rg_batch_set(batch, "output", output, log);
    status = status ? status : rg_batch_set(batch, "status", "true", log);
    status = status ? status : rg_batch_plan(batch, &count, log);
    status = status ? status : rg_batch_recipe(batch, &recipe, log);
    status = status ? status : rg_batch_task(batch, 0, &task, log);
    status = status ? status : rg_worker_new(rg_bytes_data(recipe), rg_bytes_size(recipe), &worker, log);
    status = status ? status : rg_worker_run(worker, rg_bytes_data(task), rg_bytes_size(task), &outcome, log);
    status = status ? status : rg_batch_add(batch, rg_bytes_data(outcome), rg_bytes_size(outcome), &entry, log);
    if (!status)
        assert_non_null(strstr(entry, "\"neg_neg\": {\"fired\": 1}"));
    status = status ? status : rg_batch_finish(batch, &totals, &table, log);
    if (!status)
        assert_int_equal(rg_table_cell(table, 0, RG_COLUMN_FIRED), 1);
    rg_table_free(table);
    rg_bytes_free(outcome);
    rg_bytes_free(task);
    rg_bytes_free(recipe);
    rg_worker_free(worker);
    rg_batch_free(batch);
    return status;
}

static void any_allocation_of_a_batch_may_fail(void **state)
{
    (void)state;
    char folder[] = "batch-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    Session session = {.log = rg_log_new()};
    assert_int_equal(prepare(&session, NULL, RULES, "Neg(Neg(x))"), RG_OK);
    assert_int_equal(rg_graph_save(session.graph, "a.graph", RG_FORMAT_AUTO, 0, session.log), RG_OK);
    has_failed = true;
    for (long failing = 0; has_failed; failing++) {
        has_failed = false;
        allocations_left = failing;
        rg_status status = drive_batch(&session, "a.graph", "out");
        allocations_left = -1;
        assert_int_equal(status, has_failed ? RG_NO_MEMORY : RG_OK);
        rg_log_clear(session.log);
    }
    finish(&session);
    assert_int_equal(unlink("a.graph") | unlink("out/a.graph") | chdir(".."), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_is_counted),
        cmocka_unit_test(misuse_is_an_error),
        cmocka_unit_test(broken_rules_never_compile),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(any_allocation_of_a_batch_may_fail),
        cmocka_unit_test(a_graph_that_ran_out_of_memory_says_so_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
