/* The public interface: a dialect of one's own. */
#include "session.h"

FUNCTION(same_type)
{
    const char *first = rg_dtype(c, in[0]), *last = rg_dtype(c, in[count - 1]);
    return first && last && strcmp(first, last) != 0 ? rg_decline(c, "the dtypes differ") : rg_type_of(c, in[0]);
}

FUNCTION(widened)
{
    return rg_type(c, "i64", rg_shape(c, in[0]));
}

FUNCTION(two_types)
{
    return rg_list(c, VALUES(rg_type_of(c, in[0]), rg_type_of(c, in[0])));
}

FUNCTION(add)
{
    int64_t a, b;
    return rg_to_int(c, in[0], &a) && rg_to_int(c, in[1], &b) ? rg_int(c, (int64_t)((uint64_t)a + b)) : RG_NONE;
}

FUNCTION(shift)
{
    int64_t a, by;
    if (!rg_to_int(c, in[0], &a) || !rg_to_int(c, rg_attribute(c, rg_self(c), "by"), &by))
        return RG_NONE;
    return rg_int(c, (int64_t)((uint64_t)a << by));
}

FUNCTION(divide)
{
    int64_t a, b;
    if (!rg_to_int(c, in[0], &a) || !rg_to_int(c, in[1], &b) || !b || (a == INT64_MIN && b == -1))
        return rg_decline(c, "no divisor");
    return rg_list(c, VALUES(rg_int(c, a / b), rg_int(c, a % b)));
}

FUNCTION(no_type)
{
    return rg_list(c, in, count);
}

static rg_status add_dialect(Session *session)
{
    static const struct {
        const char *signature;
        rg_function *infer, *evaluate;
    } OPERATORS[] = {
        {"Add(a, b) commutative", same_type, add}, {"Shl(a, by=1)", same_type, shift}, {"Widen(a)", widened, NULL},
        {"DivMod(a, b)", two_types, divide},       {"Load(p) impure", NULL, shift},    {"Odd(a)", no_type, NULL},
    };
    rg_status status = RG_OK;
    for (size_t i = 0; !status && i < sizeof OPERATORS / sizeof *OPERATORS; i++)
        status = rg_rules_add_operator(session->rules, "toy", OPERATORS[i].signature, OPERATORS[i].infer,
                                       OPERATORS[i].evaluate, NULL, session->log);
    return status;
}

static rg_status rewrite(Session *session, const char *rules, const char *result)
{
    char text[200];
    snprintf(text, sizeof text, "graph g(x: i32[]) { return %s }", result);
    session->extend = add_dialect;
    rg_status status = prepare(session, NULL, rules, text);
    status = status ? status : rg_settings_set(session->settings, "verify", "true", session->log);
    return status ? status : run(session);
}

static void assert_rewrites(const char *rules, const char *result, const char *expected)
{
    Session session = {.log = rg_log_new()};
    const char *text;
    if (rewrite(&session, rules, result) != RG_OK)
        fail_msg("%s", rg_log_message(session.log, 0, NULL));
    assert_int_equal(rg_graph_print(session.graph, RG_FORMAT_GRAPH, 0, &text, NULL, session.log), RG_OK);
    assert_contains(text, "use toy");
    assert_contains(text, expected);
    finish(&session);
}

static void assert_fails(const char *rules, const char *result, rg_status status, const char *message)
{
    Session session = {.log = rg_log_new()};
    assert_int_equal(rewrite(&session, rules, result), status);
    assert_logged(&session, message);
    finish(&session);
}

TEST(rules_know_its_operators)
{
    assert_rewrites("use toy rule r: Add(x, 0) => x", "Widen(Add(0, x))", "return Widen(x)");
    assert_rewrites("use toy rule r: Shl(x, by=1) => Add(x, x)", "Shl(x)", "return Add(x, x)");
    assert_fails("use toy rule r: Ad(x, 0) => x", "x", RG_FAILED, "did you mean `Add`?");
    assert_fails("use toy rule r: Shl(x, bye=0) => x", "x", RG_FAILED, "did you mean `by`?");
    assert_fails("use toy", "Add(x)", RG_FAILED, "`Add`");
    assert_fails("use toy use onnx", "x", RG_FAILED, "already in use");
}

TEST(types_are_inferred_and_kept)
{
    assert_rewrites("use toy rule r: Shl(a) if dtype(a) == i64 => Add(a, a)", "Shl(Widen(Shl(x)))", "Widen(Shl(x))");
    assert_rewrites("use toy rule r: Shl(a) if dtype(a) == i64 => Add(a, a)", "Shl(Widen(x))", "return Add(");
    assert_rewrites("use toy rule r: Widen(a) => a", "Widen(x)", "return Widen(x)");
    assert_rewrites("use toy rule r: Shl(a) => Add(a, Widen(a))", "Shl(x)", "return Shl(x)");
    assert_fails("use toy", "Odd(x)", RG_MISUSE, "inferring `Odd` failed: it gave a graph value, not a type");
}

TEST(constants_are_evaluated)
{
    assert_rewrites("use toy pass p { fold }", "Add(Widen(x), Shl(Add(1, 2), by=2))", "Add(Widen(x), 12)");
    assert_rewrites("use toy pass p { fold }", "Add(Widen(x), DivMod(7, 4).1)", "Add(Widen(x), 3)");
    assert_rewrites("use toy pass p { fold }", "DivMod(7, 0).1", "DivMod(7, 0)");
    assert_rewrites("use toy pass p { fold }", "Load(1)", "Load(1)");
    assert_rewrites("use toy rule r: Add(Add(x, const a), const b) => Add(x, eval(Add(a, b)))", "Add(Add(x, 1), 2)",
                    "return Add(x, tensor(i32[], 3))");
    assert_fails("use toy rule wrong: Shl(x) => x", "Shl(x)", RG_FAILED, "`wrong`");
}

TEST(the_native_passes_run_on_it)
{
    assert_rewrites("use toy pipeline default { cse dce order_nodes inline_functions }", "Add(Shl(x), Shl(x))",
                    "= Shl(x)");
}

TEST(a_wrong_operator_is_refused)
{
    static const char *const CASES[][3] = {
        {"toy", "Add(a, b)", "declared twice"},  {"toy", "Neg(", "error"},
        {"toy", "Neg(a) = -a", "no meaning"},    {"toy", "Neg(a) pure", "not a property"},
        {"onnx", "Mine(a)", "built-in dialect"}, {"my toy", "Neg(a)", "cannot spell"},
    };
    Session session = {.log = rg_log_new()};
    assert_int_equal(rg_rules_new(&session.rules, session.log), RG_OK);
    assert_int_equal(add_dialect(&session), RG_OK);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        assert_int_equal(rg_rules_add_operator(session.rules, CASES[i][0], CASES[i][1], NULL, NULL, NULL, session.log),
                         RG_MISUSE);
        assert_logged(&session, CASES[i][2]);
    }
    assert_int_equal(rg_rules_add_operator(session.rules, "toy", "Neg(a, b)", NULL, NULL, NULL, session.log), RG_OK);
    finish(&session);
}

static rg_status fold_in_the_dialect(Session *session)
{
    session->extend = add_dialect;
    rg_status status = prepare(session, NULL, "use toy pass p { fold rule r: Shl(a) => Add(a, a) }",
                               "graph g(x: i32[]) { return Shl(Add(Widen(x), Add(1, 2))) }");
    return status ? status : run(session);
}

TEST(any_allocation_may_fail)
{
    assert_survives_exhaustion(fold_in_the_dialect);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_know_its_operators),    cmocka_unit_test(types_are_inferred_and_kept),
        cmocka_unit_test(constants_are_evaluated),     cmocka_unit_test(the_native_passes_run_on_it),
        cmocka_unit_test(a_wrong_operator_is_refused), cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
