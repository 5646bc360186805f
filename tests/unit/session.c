#include "session.h"

long allocations_left = -1;
bool has_failed;

static bool fails(void)
{
    bool is_out = allocations_left == 0;
    allocations_left -= allocations_left > 0;
    has_failed |= is_out;
    return is_out;
}

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_realloc(void *block, size_t size) __asm__("__wrap_realloc");

void *failing_malloc(size_t size)
{
    return fails() ? NULL : real_malloc(size);
}

void *failing_calloc(size_t count, size_t size)
{
    return fails() ? NULL : real_calloc(count, size);
}

void *failing_realloc(void *block, size_t size)
{
    return fails() ? NULL : real_realloc(block, size);
}

rg_status prepare(Session *session, const char *set, const char *rules, const char *text)
{
    rg_log *log = session->log;
    rg_status status = rg_rules_new(&session->rules, log);
    if (session->extend && !status)
        status = session->extend(session);
    if (set && !status)
        status = rg_rules_load(session->rules, set, log);
    status = status ? status : rg_rules_parse(session->rules, "my.rules", rules, strlen(rules), log);
    status = status ? status : rg_rules_compile(session->rules, log);
    status = status ? status : rg_settings_new(session->rules, &session->settings, log);
    return status || !text ? status : rg_graph_parse(session->rules, "text", text, strlen(text), &session->graph, log);
}

void finish(Session *session)
{
    rg_graph_free(session->graph);
    rg_settings_free(session->settings);
    rg_rules_free(session->rules);
    rg_log_free(session->log);
}

void assert_logged(const Session *session, const char *part)
{
    rg_severity severity = RG_WARNING;
    const char *message = rg_log_message(session->log, 0, &severity);
    assert_contains(message, part);
    assert_int_equal(severity, RG_ERROR);
    assert_null(rg_log_message(session->log, rg_log_count(session->log), NULL));
    rg_log_clear(session->log);
}

/* LeakSanitizer, in the build that has it, sees to it that nothing is left behind. */
void assert_survives_exhaustion(rg_status (*job)(Session *session))
{
    for (long failing = 0;; failing++) {
        Session session = {.log = rg_log_new()};
        allocations_left = failing;
        has_failed = false;
        rg_status status = job(&session);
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

rg_status run(Session *session)
{
    return rg_run(session->settings, session->graph, session->log);
}

void assert_printed(const Session *session, const char *expected)
{
    const char *text;
    assert_int_equal(rg_graph_print(session->graph, RG_FORMAT_TEXT, 0, &text, NULL, session->log), RG_OK);
    assert_string_equal(text, expected);
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("`%s` is not in: %s", part, text ? text : "nothing");
}
