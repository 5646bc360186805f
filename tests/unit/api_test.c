/* The public interface: rules, settings, runs and their table. */
#include "session.h"

#include <stdlib.h>
#include <unistd.h>

#include "os/folder.h"

static const char RULES[] = "rule neg_neg: Neg(Neg(x)) => x";
static const char MODEL[] = "use onnx graph g(x: f32[N, 2]) { return Relu(Neg(Neg(Identity(x)))) }";

TEST(a_run_is_counted)
{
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

TEST(misuse_is_an_error)
{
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
    assert_int_equal(rg_graph_print(session.graph, (rg_format)99, 0, &text, NULL, session.log), RG_MISUSE);
    assert_logged(&session, "no format 99");
    finish(&session);
    finish(&other);
}

TEST(broken_rules_never_compile)
{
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

TEST(any_allocation_may_fail)
{
    assert_survives_exhaustion(optimise_a_model);
}

TEST(the_table_has_rows_and_text)
{
    Session session = {.log = rg_log_new()};
    rg_table *table;
    const char *rules = "pass p { rule a: F(x) => G(x)  rule b: F(x) => x  rule c: G(x) => x if false }";
    assert_int_equal(prepare(&session, NULL, rules, "F(F(x))"), RG_OK);
    assert_int_equal(rg_table_new(session.graph, &table, session.log), RG_MISUSE);
    assert_logged(&session, "the setting `status`");
    assert_int_equal(rg_settings_set(session.settings, "profile", "true", session.log), RG_OK);
    assert_int_equal(run(&session), RG_OK);
    assert_int_equal(rg_table_new(session.graph, &table, session.log), RG_OK);
    finish(&session);
    assert_int_equal(rg_table_row_count(table), 3);
    assert_string_equal(rg_table_pass(table, 1), "p");
    assert_string_equal(rg_table_rule(table, 1), "b");
    assert_null(rg_table_rule(table, 3));
    assert_int_equal(rg_table_cell(table, 0, RG_COLUMN_FIRED), 2);
    assert_int_equal(rg_table_cell(table, 1, RG_COLUMN_LOST), 2);
    assert_int_equal(rg_table_cell(table, 2, RG_COLUMN_CONDITION), 2);
    assert_contains(rg_table_text(table), "match ms");
    rg_table_free(table);
}

TEST(packed_rules_run_only_what_was_loaded)
{
    Session session = {.log = rg_log_new()}, copy = {.log = rg_log_new()};
    rg_bytes *packed;
    assert_int_equal(prepare(&session, NULL, "use onnx", NULL), RG_OK);
    assert_int_equal(rg_rules_pack(session.rules, &packed, session.log), RG_OK);
    assert_int_equal(rg_rules_new(&copy.rules, copy.log), RG_OK);
    assert_int_equal(rg_rules_unpack(copy.rules, rg_bytes_data(packed), rg_bytes_size(packed), copy.log), RG_OK);
    assert_int_equal(rg_rules_compile(copy.rules, copy.log), RG_OK);
    assert_int_equal(rg_settings_new(copy.rules, &copy.settings, copy.log), RG_OK);
    assert_int_equal(rg_settings_set(copy.settings, "pipeline", "raise", copy.log), RG_MISUSE);
    rg_bytes_free(packed);
    finish(&session);
    finish(&copy);
}

TEST(the_opset_is_raised_with_any_rules)
{
    const char *const rules[] = {"use onnx", RULES, "op Flatten(a, b, c)\nop Add(a, b) = a + b"};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        Session session = {.log = rg_log_new()};
        const char *text;
        assert_int_equal(
            prepare(&session, NULL, rules[i], "use onnx 12 graph g(x: f32[2, 3, 4]) { return Softmax(x) }"), RG_OK);
        assert_int_equal(run(&session), RG_OK);
        assert_int_equal(rg_graph_fired(session.graph, NULL), 0);
        assert_int_equal(rg_settings_set(session.settings, "opset", "13", session.log), RG_OK);
        assert_int_equal(run(&session), RG_OK);
        assert_int_equal(rg_graph_print(session.graph, RG_FORMAT_GRAPH, 0, &text, NULL, session.log), RG_OK);
        assert_contains(text, "use onnx 13");
        assert_contains(text, "Flatten");
        finish(&session);
    }
}

TEST(a_graph_that_ran_out_of_memory_says_so_again)
{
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
    rg_bytes *config = NULL, *task = NULL, *outcome = NULL;
    rg_table *table = NULL;
    const char *entry = NULL, *totals;
    size_t count;
    rg_status status = rg_batch_new(session->settings, &batch, log);
    status = status ? status : rg_batch_set(batch, "input", input, log);
    status = status ? status : rg_batch_set(batch, "output", output, log);
    status = status ? status : rg_batch_set(batch, "status", "true", log);
    status = status ? status : rg_batch_plan(batch, &count, log);
    status = status ? status : rg_batch_recipe(batch, &config, log);
    status = status ? status : rg_batch_task(batch, 0, &task, log);
    status = status ? status : rg_worker_new(rg_bytes_data(config), rg_bytes_size(config), &worker, log);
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
    rg_bytes_free(config);
    rg_worker_free(worker);
    rg_batch_free(batch);
    return status;
}

TEST(any_allocation_of_a_batch_may_fail)
{
    char folder[] = "batch-XXXXXX";
    assert_int_equal(os_make_private_folder(folder), 0);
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

TEST(saving_spares_the_rules_and_promises_no_other_format)
{
    char folder[] = "save-XXXXXX";
    assert_int_equal(os_make_private_folder(folder), 0);
    assert_int_equal(chdir(folder), 0);
    FILE *file = fopen("my.rules", "w");
    assert_true(file && fputs(RULES, file) >= 0 && fclose(file) == 0);
    Session session = {.log = rg_log_new()};
    assert_int_equal(prepare(&session, "my.rules", "", "Neg(Neg(x))"), RG_OK);
    rg_log_clear(session.log);
    assert_int_equal(rg_graph_save(session.graph, "./my.rules", RG_FORMAT_GRAPH, 0, session.log), RG_MISUSE);
    assert_logged(&session, "a rule file");
    assert_int_equal(rg_graph_save(session.graph, "a.png", RG_FORMAT_AUTO, 0, session.log), RG_MISUSE);
    assert_logged(&session, "no `.png` files");
    finish(&session);
    assert_int_equal(unlink("my.rules") | chdir(".."), 0);
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_is_counted),
        cmocka_unit_test(misuse_is_an_error),
        cmocka_unit_test(broken_rules_never_compile),
        cmocka_unit_test(the_table_has_rows_and_text),
        cmocka_unit_test(packed_rules_run_only_what_was_loaded),
        cmocka_unit_test(the_opset_is_raised_with_any_rules),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(any_allocation_of_a_batch_may_fail),
        cmocka_unit_test(saving_spares_the_rules_and_promises_no_other_format),
        cmocka_unit_test(a_graph_that_ran_out_of_memory_says_so_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
