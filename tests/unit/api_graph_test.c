/* The public interface: building a graph, walking it and watching a run. */
#include "session.h"

static const char OPS[] = "op Scale(x, by=1, mode=\"plain\")  op Store(x) effect  rule one: Scale(x, by=1) => x";

VISITOR(build_sample)
{
    const float weights[] = {1.5F, 2.5F};
    rg_value x = rg_add_input(c, "x", rg_type(c, "f32", rg_list(c, VALUES(rg_string(c, "N"), rg_int(c, 2)))));
    rg_value w = rg_constant(c, rg_type(c, "f32", rg_list(c, VALUES(rg_int(c, 2)))), weights, sizeof weights);
    rg_value scaled = rg_node(c, "Scale", VALUES(x, rg_named(c, "by", rg_float(c, 0.5))));
    rg_value axes = rg_named(c, "axes", rg_list(c, VALUES(rg_int(c, 0), rg_int(c, 1))));
    rg_value split = rg_node_with_outputs(c, "Split", VALUES(scaled, rg_declare(c, w, "w", RG_UNKNOWN), axes), 2);
    rg_node(c, "Store", VALUES(rg_node(c, "Scale", VALUES(split))));
    rg_add_output(c, rg_declare(c, rg_output(c, split, 1), "y", rg_type_of(c, x)));
}

static rg_status build(Session *session, const char *rules, rg_visitor *visitor, void *data)
{
    rg_status status = prepare(session, NULL, rules, NULL);
    return status ? status : rg_graph_build(session->rules, "main", visitor, data, &session->graph, session->log);
}

VISITOR(check_sample)
{
    double by = 0;
    float second = 0;
    size_t size = 0;
    rg_value y = rg_output(c, RG_MAIN, 0), split = rg_output(c, y, 0), scaled = rg_input(c, y, 0);
    assert_int_equal(rg_output_count(c, RG_MAIN), 1);
    assert_int_equal(rg_output_count(c, split), 2);
    assert_string_equal(rg_name(c, y), "y");
    assert_string_equal(rg_operator(c, y), "Split");
    assert_int_equal(rg_input(c, scaled, 0), rg_input(c, RG_MAIN, 0));
    assert_int_equal(rg_kind_of(c, rg_input(c, scaled, 0)), RG_KIND_INPUT);
    assert_int_equal(rg_input(c, scaled, 1), RG_NONE);
    assert_true(rg_to_float(c, rg_attribute(c, scaled, "by"), &by) && by == 0.5);
    assert_string_equal(rg_to_string(c, rg_attribute(c, scaled, "mode")), "plain");
    assert_string_equal(rg_name(c, rg_item(c, rg_attributes(c, split), 0)), "axes");
    assert_int_equal(rg_item_count(c, rg_attribute(c, rg_attributes(c, split), "axes")), 2);
    assert_string_equal(rg_dtype(c, y), "f32");
    assert_string_equal(rg_name(c, rg_item(c, rg_shape(c, y), 0)), "N");
    assert_int_equal(rg_shape(c, split), RG_UNKNOWN);
    memcpy(&second, (const char *)rg_elements(c, rg_input(c, split, 1), &size) + sizeof second, sizeof second);
    assert_true(size == 2 * sizeof second && second == 2.5F);
    assert_true(rg_is(c, rg_item(c, rg_call(c, "users", VALUES(split)), 0), "Store"));
    for (rg_value node = rg_first(c, RG_MAIN); node; node = rg_next(c, node))
        ++*(int *)data;
}

TEST(a_graph_is_built_rewritten_and_walked)
{
    Session session = {.log = rg_log_new()};
    int nodes = 0;
    assert_int_equal(build(&session, OPS, build_sample, NULL), RG_OK);
    assert_int_equal(run(&session), RG_OK);
    assert_printed(&session, "graph main(x: f32[N, 2]) {\n"
                             "  v1 = Scale(x, by=0.5)\n"
                             "  w = tensor(f32[2], [1.5, 2.5])\n"
                             "  v2, y: f32[N, 2] = Split(v1, w, axes=[0, 1])\n"
                             "  _ = Store(v2)\n"
                             "  return y: f32[N, 2]\n"
                             "}\n");
    assert_int_equal(rg_graph_walk(session.graph, check_sample, &nodes, session.log), RG_OK);
    assert_int_equal(nodes, 4);
    finish(&session);
}

VISITOR(build_model)
{
    rg_value x = rg_add_input(c, "x", rg_type(c, "f16", rg_list(c, VALUES(rg_int(c, 2)))));
    rg_value same = rg_node(c, "Mul", VALUES(x, rg_float(c, 1)));
    rg_add_output(c, rg_node(c, "Cast", VALUES(same, rg_named(c, "to", rg_type(c, "f32", RG_UNKNOWN)))));
}

TEST(a_built_graph_can_be_an_onnx_model)
{
    Session session = {.log = rg_log_new()};
    const char *bytes;
    size_t size;
    rg_graph *built;
    assert_int_equal(prepare(&session, "onnx", "", NULL), RG_OK);
    assert_int_equal(rg_graph_build(session.rules, "main", build_model, NULL, &built, session.log), RG_OK);
    assert_int_equal(rg_run(session.settings, built, session.log), RG_OK);
    assert_int_equal(rg_graph_print(built, RG_FORMAT_ONNX, 0, &bytes, &size, session.log), RG_OK);
    assert_int_equal(rg_graph_parse(session.rules, "copy", bytes, size, &session.graph, session.log), RG_OK);
    assert_int_equal(rg_graph_node_count(session.graph), 1);
    rg_graph_free(built);
    finish(&session);
}

VISITOR(check_nested)
{
    rg_value body = rg_attribute(c, rg_output(c, RG_MAIN, 0), "body");
    assert_int_equal(rg_kind_of(c, body), RG_KIND_GRAPH);
    assert_int_equal(rg_first(c, body), rg_output(c, body, 0));
    assert_int_equal(rg_input(c, rg_first(c, body), 0), rg_input(c, body, 0));
    assert_int_equal(rg_input(c, rg_first(c, body), 1), rg_input(c, RG_MAIN, 0));
}

TEST(a_walk_enters_nested_graphs)
{
    Session session = {.log = rg_log_new()};
    assert_int_equal(prepare(&session, NULL, "", "graph g(x) { return Map(body=graph b(i) { return Add(i, x) }) }"),
                     RG_OK);
    assert_int_equal(rg_graph_walk(session.graph, check_nested, NULL, session.log), RG_OK);
    finish(&session);
}

static const char *const MISUSES[] = {"cannot take 2 inputs",    "has no attribute `bye`", "two values are named `x`",
                                      "no dtype `float`",        "needs 4 bytes",          "never was one",
                                      "needs an array",          "a fixed shape",          "needs a native pass",
                                      "no built-in function",    "cannot build this `F`",  "another type than it has",
                                      "the main graph cannot be"};

VISITOR(build_wrongly)
{
    rg_value scalar = rg_type(c, "i32", rg_list(c, NULL, 0)), x = rg_add_input(c, "x", scalar);
    switch (*(size_t *)data) {
    case 0: rg_node(c, "Scale", VALUES(x, x)); break;
    case 1: rg_node(c, "Scale", VALUES(x, rg_named(c, "bye", rg_int(c, 1)))); break;
    case 2: rg_add_input(c, "x", RG_UNKNOWN); break;
    case 3: rg_type(c, "float", RG_UNKNOWN); break;
    case 4: rg_constant(c, scalar, "", 1); break;
    case 5: rg_add_output(c, x + 100); break;
    case 6: rg_node(c, "F", NULL, 1); break;
    case 7: rg_constant(c, rg_type(c, "i32", RG_UNKNOWN), "", 0); break;
    case 8: rg_replace(c, x, x); break;
    case 9: rg_call(c, "rank", NULL, 0); break;
    case 10: rg_node(c, "F", VALUES(scalar)); break;
    case 11: rg_declare(c, x, NULL, rg_type(c, "f32", RG_UNKNOWN)); break;
    default: rg_node(c, "F", VALUES(rg_named(c, "body", RG_MAIN))); break;
    }
    assert_int_equal(rg_int(c, 1), RG_NONE);
}

TEST(a_misuse_while_building_gives_no_graph)
{
    for (size_t i = 0; i < sizeof MISUSES / sizeof *MISUSES; i++) {
        Session session = {.log = rg_log_new()};
        assert_int_equal(build(&session, OPS, build_wrongly, &i), RG_MISUSE);
        assert_null(session.graph);
        assert_logged(&session, MISUSES[i]);
        finish(&session);
    }
}

VISITOR(walk_wrongly)
{
    Session *session = data;
    assert_int_equal(run(session), RG_MISUSE);
    assert_logged(session, "only through its context");
    rg_node(c, "F", NULL, 0);
}

TEST(a_walk_changes_nothing)
{
    Session session = {.log = rg_log_new()};
    assert_int_equal(prepare(&session, NULL, OPS, "Scale(x)"), RG_OK);
    assert_int_equal(rg_graph_walk(session.graph, walk_wrongly, &session, session.log), RG_MISUSE);
    assert_logged(&session, "the walk failed: `rg_node` needs");
    assert_int_equal(run(&session), RG_OK);
    assert_printed(&session, "x\n");
    finish(&session);
}

enum { DIARY_SIZE = 400 };

static void note_event(rg_context *c, const rg_event *event, void *diary)
{
    static const char *const WORDS[] = {"begin", "end", "round", "fired", "condition", "refused", "lost"};
    const char *op = rg_operator(c, rg_self(c));
    size_t used = strlen(diary);
    if (event->kind != RG_EVENT_ROUND)
        snprintf((char *)diary + used, DIARY_SIZE - used, "%s %s %s; ", WORDS[event->kind],
                 event->rule ? event->rule : event->pass, op ? op : "-");
}

TEST(events_show_both_orders)
{
    static const char *const CASES[][2] = {
        {"node-first", "begin p -; lost c G; fired b G; fired a F; end p -; "},
        {"rule-first", "begin p -; fired a F; lost c G; fired b G; end p -; "},
    };
    for (size_t i = 0; i < 2; i++) {
        Session session = {.log = rg_log_new()};
        char diary[DIARY_SIZE] = "";
        const char *rules = "pass p { rule a: F(x) => A(x)  rule b: G(x) => B(x)  rule c: G(x) => x }";
        assert_int_equal(prepare(&session, NULL, rules, "F(G(x))"), RG_OK);
        assert_int_equal(rg_settings_set(session.settings, "order", CASES[i][0], session.log), RG_OK);
        rg_graph_watch(session.graph, note_event, diary);
        assert_int_equal(run(&session), RG_OK);
        assert_string_equal(diary, CASES[i][1]);
        assert_printed(&session, "A(B(x))\n");
        finish(&session);
    }
}

static void stop_at_a_firing(rg_context *c, const rg_event *event, void *data UNUSED)
{
    if (event->kind == RG_EVENT_FIRED)
        rg_fail(c, "enough");
}

TEST(a_watcher_can_stop_the_run)
{
    Session session = {.log = rg_log_new()};
    assert_int_equal(prepare(&session, NULL, OPS, "Scale(Scale(x))"), RG_OK);
    rg_graph_watch(session.graph, stop_at_a_firing, NULL);
    assert_int_equal(run(&session), RG_FAILED);
    assert_logged(&session, "the watcher failed: enough");
    assert_printed(&session, "Scale(x)\n");
    rg_graph_watch(session.graph, NULL, NULL);
    assert_int_equal(run(&session), RG_OK);
    assert_printed(&session, "x\n");
    finish(&session);
}

TEST(a_built_graph_may_never_settle)
{
    Session session = {.log = rg_log_new()};
    assert_int_equal(build(&session, "rule a: Store(x) => Keep(x)  rule up: Scale(x, by=n) => Scale(x, by=n + 1)",
                           build_sample, NULL),
                     RG_OK);
    assert_int_equal(rg_settings_set(session.settings, "max-rewrites", "50", session.log), RG_OK);
    assert_int_equal(run(&session), RG_UNSETTLED);
    assert_logged(&session, "`up`");
    finish(&session);
}

VISITOR(build_and_count_returns)
{
    ++*(int *)data;
    build_sample(c, NULL);
    --*(int *)data;
}

static rg_status build_and_watch(Session *session)
{
    int open_calls = 0;
    char diary[DIARY_SIZE] = "";
    rg_status status = build(session, OPS, build_and_count_returns, &open_calls);
    assert_int_equal(open_calls, 0);
    if (!status)
        rg_graph_watch(session->graph, note_event, diary);
    return status ? status : run(session);
}

TEST(any_allocation_may_fail)
{
    assert_survives_exhaustion(build_and_watch);
}

static rg_status view_and_run(Session *session)
{
    rg_context *c;
    rg_status status = prepare(session, NULL, "rule r: F(x) => x", "F(x: f32[N])");
    if (status || (status = rg_graph_view(session->graph, &c, session->log)))
        return status;
    const char *spelling = rg_spelling(c, rg_type_of(c, rg_input(c, rg_output(c, RG_MAIN, 0), 0)));
    if (rg_context_status(c, NULL) == RG_OK)
        assert_string_equal(spelling, "f32[N]");
    return run(session);
}

TEST(a_view_needs_no_callback)
{
    assert_survives_exhaustion(view_and_run);
}

TEST(a_failure_in_a_view_ends_with_it)
{
    Session session = {.log = rg_log_new()};
    rg_context *c;
    const char *message;
    assert_int_equal(prepare(&session, NULL, "rule r: F(x) => x", "F(x)"), RG_OK);
    assert_int_equal(rg_graph_view(session.graph, &c, session.log), RG_OK);
    assert_int_equal(rg_node(c, "G", NULL, 0), RG_NONE);
    assert_int_equal(rg_context_status(c, &message), RG_MISUSE);
    assert_contains(message, "builds or rewrites");
    assert_int_equal(run(&session), RG_OK);
    assert_int_equal(rg_graph_fired(session.graph, "r"), 1);
    finish(&session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_is_built_rewritten_and_walked),
        cmocka_unit_test(a_built_graph_can_be_an_onnx_model),
        cmocka_unit_test(a_walk_enters_nested_graphs),
        cmocka_unit_test(a_misuse_while_building_gives_no_graph),
        cmocka_unit_test(a_walk_changes_nothing),
        cmocka_unit_test(events_show_both_orders),
        cmocka_unit_test(a_watcher_can_stop_the_run),
        cmocka_unit_test(a_built_graph_may_never_settle),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(a_view_needs_no_callback),
        cmocka_unit_test(a_failure_in_a_view_ends_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
