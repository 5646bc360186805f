#include "prove/smt/solver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/clock.h"

#define SECONDS_FOR_A_VALUE 10.0

static const SolverProgram PROGRAMS[] = {{"bitwuzla", NULL}, {"z3", "-in"}};

static bool start(Solver *solver)
{
    int error = os_coprocess_start(&solver->process, solver->program->name, solver->program->argument);
    if (error)
        snprintf(solver->reply, sizeof solver->reply, "%s", strerror(error));
    solver->is_running = !error;
    return !error;
}

void solver_stop(Solver *solver)
{
    if (!solver->is_running)
        return;
    os_coprocess_terminate(&solver->process);
    os_coprocess_finish(&solver->process);
    solver->is_running = false;
}

const SolverProgram *solver_find(void)
{
    for (size_t i = 0; i < COUNT_OF(PROGRAMS); i++) {
        Solver solver = {.program = &PROGRAMS[i]};
        bool exists = start(&solver);
        solver_stop(&solver);
        if (exists)
            return &PROGRAMS[i];
    }
    return NULL;
}

static Answer give_up(Solver *solver, Answer answer, const char *reason)
{
    if (reason)
        snprintf(solver->reply, sizeof solver->reply, "%s", reason);
    solver_stop(solver);
    return answer;
}

/* A reply is a word or a list, and ends with a line. Gives a yes once it has one. */
static Answer read_reply(Solver *solver, double seconds)
{
    double deadline = os_clock() + seconds;
    size_t length = 0;
    for (int depth = 0;;) {
        double left = deadline - os_clock();
        if (left <= 0 || (solver->is_cancelled && *solver->is_cancelled))
            return give_up(solver, ANSWER_TIMEOUT, NULL);
        if (!os_coprocess_has_output(&solver->process, (int)MIN(left * 1000 + 1, 100)))
            continue;
        size_t count = 0, room = sizeof solver->reply - 1 - length;
        int error = os_read(solver->process.descriptor, solver->reply + length, room, &count);
        if (error != EINTR && (error || !count))
            return give_up(solver, ANSWER_FAILED, length ? NULL : "it has ended without an answer");
        for (; count; count--, length++)
            depth += (solver->reply[length] == '(') - (solver->reply[length] == ')');
        solver->reply[length] = '\0';
        if (length && depth <= 0 && solver->reply[length - 1] == '\n')
            return ANSWER_YES;
    }
}

static Answer ask(Solver *solver, Str question, double seconds)
{
    if (os_write(solver->process.descriptor, question.data, question.length))
        return give_up(solver, ANSWER_FAILED, "it has ended without an answer");
    return read_reply(solver, seconds);
}

static bool has_replied(const Solver *solver, const char *word)
{
    const char *end = solver->reply + strlen(word);
    return strncmp(solver->reply, word, strlen(word)) == 0 && strcmp(end + (*end == '\r'), "\n") == 0;
}

Answer solver_check(Solver *solver, Str query, double seconds)
{
    static const char RESET[] = "(reset)\n";
    if (solver->is_cancelled && *solver->is_cancelled)
        return ANSWER_TIMEOUT;
    if (solver->is_running && os_write(solver->process.descriptor, RESET, strlen(RESET)))
        solver_stop(solver);
    if (!solver->is_running && !start(solver))
        return ANSWER_FAILED;
    Answer answer = ask(solver, query, seconds);
    if (answer != ANSWER_YES || has_replied(solver, "sat"))
        return answer;
    return has_replied(solver, "unsat") ? ANSWER_NO : give_up(solver, ANSWER_FAILED, NULL);
}

bool solver_value(Solver *solver, Term variable, uint64_t *bits)
{
    char question[64];
    snprintf(question, sizeof question, "(get-value (v%u))\n", variable);
    if (!solver->is_running || ask(solver, str_of(question), SECONDS_FOR_A_VALUE) != ANSWER_YES)
        return false;
    const char *digits = strchr(solver->reply, '#');
    *bits = strstr(solver->reply, " true)") != NULL;
    if (digits && digits[1])
        *bits = strtoull(digits + 2, NULL, digits[1] == 'x' ? 16 : 2);
    return digits || *bits || strstr(solver->reply, " false)");
}
