/* The public interface: functions, rules and passes in C. */
#include "session.h"

static int open_calls; /* a jump through a callback would leave it above 0 */

FUNCTION(is_even)
{
    int64_t number;
    return rg_to_int(c, in[0], &number) ? rg_bool(c, number % 2 == 0) : RG_UNKNOWN;
}

FUNCTION(wrapped)
{
    open_calls++;
    rg_value node = rg_node(c, data, in, count);
    open_calls--;
    return node;
}

FUNCTION(first)
{
    return rg_item(c, rg_list(c, in, count), 0);
}

FUNCTION(broken)
{
    rg_fail(c, "no luck");
    return in[0];
}

FUNCTION(has_two_inputs)
{
    return rg_bool(c, count == 2 && in[1]);
}

FUNCTION(renamed)
{
    return rg_node(c, "New", VALUES(in[0], rg_attributes(c, rg_self(c)), rg_named(c, "k", rg_int(c, 9))));
}

FUNCTION(cyclic)
{
    return rg_node(c, "New", VALUES(in[0], rg_self(c)));
}

FUNCTION(twice)
{
    rg_value again = rg_node(c, "Load", VALUES(rg_input(c, in[0], 0)));
    return rg_node(c, "Add", VALUES(in[0], again));
}

FUNCTION(removed)
{
    return rg_kind_of(c, in[0]) == RG_KIND_CONSTANT ? rg_list(c, VALUES(RG_NONE)) : rg_decline(c, "it is not constant");
}

FUNCTION(swapped)
{
    return rg_list(c, VALUES(in[1], in[0]));
}

/* Numbers each `Todo`. */
VISITOR(number_nodes)
{
    open_calls++;
    int64_t number = 0;
    for (rg_value node = rg_first(c, RG_MAIN); node; node = rg_next(c, node)) {
        if (!rg_is(c, node, "Todo"))
            continue;
        rg_value result = rg_node(c, "Todo", VALUES(rg_input(c, node, 0), rg_named(c, "n", rg_int(c, number))));
        number += !rg_replace(c, node, result);
    }
    open_calls--;
}

VISITOR(make_a_cycle)
{
    rg_value node = rg_first(c, RG_MAIN);
    assert_contains(rg_replace(c, node, rg_output(c, RG_MAIN, 0)), "cycle");
}

VISITOR(use_what_is_gone)
{
    rg_value node = rg_first(c, RG_MAIN);
    assert_null(rg_replace(c, node, rg_node(c, "New", NULL, 0)));
    rg_node(c, "Other", NULL, 0);
    assert_null(rg_operator(c, node));
}

static rg_status extend(Session *session)
{
    static const char *const F[] = {"F", NULL}, *const FG[] = {"F", "G", NULL}, *const STORE[] = {"Store", NULL};
    static const char *const MANY[] = {"A", "B", "C", "D", "E", "F", "G", "H", "I", "J", NULL};
    static const struct {
        const char *name, *const *operators;
        rg_function *predicate, *rewrite;
    } RULES[] = {
        {"drop_f", F, NULL, first},  {"drop_fg", FG, NULL, first}, {"drop_many", MANY, NULL, first},
        {"fail_f", F, NULL, broken}, {"rename", F, NULL, renamed}, {"drop_pairs", NULL, has_two_inputs, first},
        {"cyclic", F, NULL, cyclic}, {"twice", F, NULL, twice},    {"remove", STORE, NULL, removed},
        {"swap", F, NULL, swapped},  {"odd", F, first, first},
    };
    rg_rules *rules = session->rules;
    rg_log *log = session->log;
    rg_status status = rg_rules_add_function(rules, "is_even", 1, 1, is_even, NULL, log);
    status = status ? status : rg_rules_add_function(rules, "boxed", 0, SIZE_MAX, wrapped, "Box", log);
    status = status ? status : rg_rules_add_function(rules, "broken", 1, 1, broken, NULL, log);
    status = status ? status : rg_rules_add_pass(rules, "number", number_nodes, NULL, log);
    status = status ? status : rg_rules_add_pass(rules, "make_a_cycle", make_a_cycle, NULL, log);
    status = status ? status : rg_rules_add_pass(rules, "use_what_is_gone", use_what_is_gone, NULL, log);
    for (size_t i = 0; !status && i < sizeof RULES / sizeof *RULES; i++)
        status = rg_rules_add_rule(rules, RULES[i].name, RULES[i].operators, RULES[i].predicate, RULES[i].rewrite, NULL,
                                   log);
    return status;
}

static rg_status rewrite(Session *session, const char *rules, const char *text, const char *order)
{
    session->extend = extend;
    rg_status status = prepare(session, NULL, rules, text);
    status = status ? status : rg_settings_set(session->settings, "order", order, session->log);
    status = status ? status : rg_settings_set(session->settings, "status", "true", session->log);
    status = status ? status : rg_settings_set(session->settings, "check-each", "true", session->log);
    return status ? status : run(session);
}

/* In both orders. `in_table` is a part of the status table. */
static void assert_rewrites(const char *rules, const char *text, const char *expected, const char *in_table)
{
    for (int i = 0; i < 2; i++) {
        Session session = {.log = rg_log_new()};
        rg_table *table;
        if (rewrite(&session, rules, text, i ? "rule-first" : "node-first") != RG_OK)
            fail_msg("%s", rg_log_message(session.log, 0, NULL));
        assert_printed(&session, expected);
        assert_int_equal(rg_table_new(session.graph, &table, session.log), RG_OK);
        assert_contains(rg_table_text(table), in_table);
        rg_table_free(table);
        finish(&session);
    }
}

static void assert_fails(const char *rules, const char *text, rg_status status, const char *message)
{
    Session session = {.log = rg_log_new()};
    assert_int_equal(rewrite(&session, rules, text, "node-first"), status);
    assert_logged(&session, message);
    finish(&session);
}

TEST(functions_serve_conditions_and_results)
{
    assert_rewrites("rule r: F(n) if is_even(n) => boxed(n, n, n, n, 1)", "P(F(2), F(3), F(x))",
                    "P(Box(2, 2, 2, 2, 1), F(3), F(x))\n", "r ");
    assert_rewrites("rule r: F(x, ..rest) => boxed(x, rest)", "F(x, k=1)", "Box(x, k=1)\n", "r ");
    assert_rewrites("pipeline default { if is_even(2) { drop_f } }", "F(x)", "x\n", "drop_f");
    assert_fails("rule r: F(n) if is_even(n, n) => n", "x", RG_FAILED, "`is_even` takes 1 argument");
    assert_fails("rule r: F(n) if is_evn(n) => n", "x", RG_FAILED, "did you mean `is_even`?");
}

TEST(rules_are_for_an_operator_a_list_or_a_predicate)
{
    const char *text = "P(F(G(J(Z(x, y)))))";
    assert_rewrites("pass p { drop_f }", text, "P(G(J(Z(x, y))))\n", "drop_f");
    assert_rewrites("pass p { drop_fg }", text, "P(J(Z(x, y)))\n", "drop_fg");
    assert_rewrites("pipeline default { drop_many }", text, "P(Z(x, y))\n", "drop_many");
    assert_rewrites("pass p { drop_pairs }", text, "P(F(G(J(x))))\n", "drop_pairs");
}

TEST(rules_in_c_and_in_text_share_a_pass)
{
    assert_rewrites("pass p { drop_f rule h: H(x) => F(x) }", "P(H(x))", "P(x)\n", "drop_f");
    assert_rewrites("pass p { drop_f rule q: Q(x) if normal(F(x)) == x => Yes }", "Q(x)", "Yes\n", "drop_f");
    assert_rewrites("pass p(where=name(self) == \"none\") { drop_f }", "F(x)", "F(x)\n", "drop_f");
    assert_rewrites("pass p { rename }", "F(x, j=1, k=2)", "New(x, j=1, k=9)\n", "rename");
    assert_rewrites("pass p { swap }", "graph g(x, y) { a, b = F(x, y) return P(a, b) }",
                    "graph g(x, y) {\n  return P(y, x)\n}\n", "swap");
}

TEST(the_engine_checks_rules_in_c)
{
    assert_rewrites("pass p { drop_f }", "F(x, k=1)", "F(x, k=1)\n", "did not ask `F` for its attribute `k`");
    assert_rewrites("op F(x, k=1) pass p { drop_f }", "F(x, k=1)", "x\n", "drop_f");
    assert_rewrites("pass p { cyclic }", "F(x)", "F(x)\n", "cycle");
    assert_rewrites("op Load(p) impure pass p { twice }", "F(Load(p))", "F(Load(p))\n", "would be duplicated");
    const char *typed = "graph g(x: f32[2]) {\n  y: f32[3] = F(x)\n  return y\n}\n";
    assert_rewrites("pass p { drop_f }", typed, typed, "the type would change");
    assert_rewrites("op Store(v) effect pass p { remove }", "graph g(x) { _ = Store(1) _ = Store(x) return x }",
                    "graph g(x) {\n  _ = Store(x)\n  return x\n}\n", "it is not constant");
}

TEST(a_native_pass_replaces_nodes)
{
    assert_rewrites("pipeline default { number }", "Todo(F(Todo(x)))", "Todo(F(Todo(x, n=0)), n=1)\n", "number");
    assert_rewrites("pass p { number drop_f }", "Todo(F(x))", "Todo(x, n=0)\n", "number");
    assert_rewrites("pipeline default { repeat { number } }", "Todo(x)", "Todo(x, n=0)\n", "fixed point");
    assert_rewrites("pass p(where=false) { number }", "Todo(x)", "Todo(x)\n", "number");
    assert_rewrites("pipeline default { make_a_cycle }", "G(F(x))", "G(F(x))\n", "make_a_cycle");
}

TEST(a_callback_that_fails_ends_the_run)
{
    assert_fails("pass p { fail_f }", "F(x)", RG_FAILED, "the rule `fail_f` failed: no luck");
    assert_fails("rule r: F(x) => broken(x)", "F(x)", RG_FAILED, "the function `broken` failed: no luck");
    assert_fails("pipeline default { if broken(1) { drop_f } }", "F(x)", RG_FAILED, "no luck");
    assert_fails("pass p { odd }", "F(x)", RG_MISUSE, "not a boolean");
    assert_fails("pipeline default { use_what_is_gone }", "G(F(x))", RG_MISUSE, "a value that is gone");
    assert_fails("use onnx", "x", RG_FAILED, "the rule `drop_f` is for the unknown operator `F`");

    Session session = {.log = rg_log_new()};
    assert_int_equal(rewrite(&session, "pass p { fail_f drop_fg }", "G(F(G(x)))", "node-first"), RG_FAILED);
    assert_printed(&session, "G(F(x))\n");
    finish(&session);
}

TEST(a_wrong_addition_is_refused)
{
    static const char *const NO_OPERATORS[] = {NULL};
    Session session = {.log = rg_log_new()};
    rg_log *log = session.log;
    assert_int_equal(rg_rules_new(&session.rules, log), RG_OK);
    assert_int_equal(rg_rules_add_function(session.rules, "Upper", 0, 0, first, NULL, log), RG_MISUSE);
    assert_logged(&session, "cannot spell");
    assert_int_equal(rg_rules_add_function(session.rules, "eval", 0, 0, first, NULL, log), RG_MISUSE);
    assert_logged(&session, "exists already");
    assert_int_equal(rg_rules_add_pass(session.rules, "fold", number_nodes, NULL, log), RG_MISUSE);
    assert_logged(&session, "already a native");
    assert_int_equal(rg_rules_add_rule(session.rules, "r", NULL, NULL, NULL, NULL, log), RG_MISUSE);
    assert_logged(&session, "needs a callback");
    assert_int_equal(rg_rules_add_rule(session.rules, "r", NO_OPERATORS, NULL, first, NULL, log), RG_MISUSE);
    assert_logged(&session, "is empty");
    assert_int_equal(rg_rules_compile(session.rules, log), RG_OK);
    assert_int_equal(rg_rules_add_pass(session.rules, "late", number_nodes, NULL, log), RG_MISUSE);
    assert_logged(&session, "already been compiled");
    finish(&session);
}

/* Hardmax along an axis of size 1 is all ones. */
FUNCTION(lone_hardmax)
{
    rg_value shape = rg_shape(c, in[0]);
    int64_t size, axis, rank = (int64_t)rg_item_count(c, shape);
    if (!rank || !rg_to_int(c, rg_attribute(c, rg_self(c), "axis"), &axis) ||
        rg_attribute(c, rg_self(c), "no_such_thing"))
        return RG_NONE;
    return rg_to_int(c, rg_item(c, shape, (size_t)((axis + rank) % rank)), &size) && size == 1 ? rg_int(c, 1) : RG_NONE;
}

static rg_status extend_onnx(Session *session)
{
    static const char *const HARDMAX[] = {"Hardmax", NULL};
    return rg_rules_add_rule(session->rules, "lone_hardmax", HARDMAX, NULL, lone_hardmax, NULL, session->log);
}

TEST(a_rule_in_c_works_on_onnx)
{
    Session session = {.log = rg_log_new(), .extend = extend_onnx};
    rg_batch *batch;
    const char *model = "use onnx graph g(x: f32[2, 1]) { return Mul(Hardmax(x, axis=0), Hardmax(x)) }";
    assert_int_equal(prepare(&session, NULL, "import \"onnx\" pipeline default { lone_hardmax }", model), RG_OK);
    assert_int_equal(rg_settings_set(session.settings, "verify", "true", session.log), RG_OK);
    assert_int_equal(run(&session), RG_OK);
    assert_int_equal(rg_graph_fired(session.graph, "lone_hardmax"), 1);
    assert_int_equal(rg_graph_node_count(session.graph), 2);
    assert_int_equal(rg_batch_new(session.settings, &batch, session.log), RG_MISUSE);
    assert_logged(&session, "callbacks");
    finish(&session);
}

TEST(settings_can_name_a_rule_in_c)
{
    static const char *const CASES[][4] = {
        {"", "only", "drop_f", "G(x)\n"},
        {"", "pipeline", "drop_fg", "x\n"},
        {"pass p { drop_fg drop_f }", "disable", "drop_fg", "G(x)\n"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        Session session = {.log = rg_log_new(), .extend = extend};
        assert_int_equal(prepare(&session, NULL, CASES[i][0], "G(F(x))"), RG_OK);
        assert_int_equal(rg_settings_set(session.settings, CASES[i][1], CASES[i][2], session.log), RG_OK);
        assert_int_equal(run(&session), RG_OK);
        assert_printed(&session, CASES[i][3]);
        finish(&session);
    }
}

static rg_status use_every_kind(Session *session)
{
    rg_status status = rewrite(session, "pass p { number rename rule r: G(x) => boxed(x, 1) }",
                               "Todo(G(F(Todo(x), j=[1, 2])))", "node-first");
    assert_int_equal(open_calls, 0);
    return status;
}

TEST(any_allocation_may_fail)
{
    assert_survives_exhaustion(use_every_kind);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_serve_conditions_and_results),
        cmocka_unit_test(rules_are_for_an_operator_a_list_or_a_predicate),
        cmocka_unit_test(rules_in_c_and_in_text_share_a_pass),
        cmocka_unit_test(the_engine_checks_rules_in_c),
        cmocka_unit_test(a_native_pass_replaces_nodes),
        cmocka_unit_test(a_callback_that_fails_ends_the_run),
        cmocka_unit_test(a_wrong_addition_is_refused),
        cmocka_unit_test(a_rule_in_c_works_on_onnx),
        cmocka_unit_test(settings_can_name_a_rule_in_c),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
