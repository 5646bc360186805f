#include "prove/schedule.h"

#include "os/clock.h"
#include "os/thread.h"

/* Terms nest as deep as a path is long, and some walks over them recurse. */
enum { STACK_BYTES = 64 << 20 };

#define TICK_SECONDS 0.1

typedef struct Task {
    Heap heap; /* for the verdict */
    ProofResult verdict;
    bool is_done;
} Task;

struct Schedule {
    Heap *heap;
    const Prover *prover;
    const SolverProgram *solver;
    const Theorems *theorems;
    size_t analysis_count;
    Task *tasks;
    Thread *threads;
    size_t thread_count;

    Mutex lock;
    Condvar has_news;
    size_t begun, finished;
};

static const char *kept_text(Heap *heap, const char *text)
{
    return text ? memcpy(heap_new(heap, char, strlen(text) + 1), text, strlen(text) + 1) : NULL;
}

static bool *kept_flags(Heap *heap, const bool *flags, size_t count)
{
    return memcpy(heap_new(heap, bool, count), flags, count);
}

static void prove_trapped(const Schedule *schedule, size_t index, Solver *solver, Heap *work, jmp_buf *trap)
{
    Task *task = &schedule->tasks[index];
    const Program *program = schedule->prover->compiled->program;
    task->heap.trap = work->trap = trap;
    if (setjmp(*trap)) {
        solver_stop(solver);
        task->verdict = (ProofResult){VERDICT_UNKNOWN, .reason = "there is not enough memory"};
        return;
    }
    ProofResult verdict = prove(schedule->prover, schedule->theorems->items[index], solver, work);
    task->verdict = (ProofResult){verdict.kind,
                                  kept_text(&task->heap, verdict.reason),
                                  kept_text(&task->heap, verdict.test),
                                  kept_flags(&task->heap, verdict.rests_on, program->analyses.count),
                                  kept_flags(&task->heap, verdict.assumes, program->axioms.count),
                                  kept_text(&task->heap, verdict.failure)};
}

static void work(void *context)
{
    Schedule *schedule = context;
    Solver solver = {.program = schedule->solver, .is_cancelled = schedule->prover->is_cancelled};
    os_mutex_lock(&schedule->lock);
    while (schedule->begun < schedule->theorems->count) {
        size_t index = schedule->begun++;
        os_mutex_unlock(&schedule->lock);
        Heap heap = {0};
        jmp_buf trap;
        prove_trapped(schedule, index, &solver, &heap, &trap);
        heap_close(&heap);
        os_mutex_lock(&schedule->lock);
        schedule->tasks[index].is_done = true;
        schedule->finished++;
        os_condvar_wake_one(&schedule->has_news);
    }
    os_mutex_unlock(&schedule->lock);
    solver_stop(&solver);
}

static void close_schedule(void *data)
{
    Schedule *schedule = data;
    os_mutex_lock(&schedule->lock);
    schedule->begun = schedule->theorems->count;
    os_mutex_unlock(&schedule->lock);
    for (size_t i = 0; i < schedule->thread_count; i++)
        os_thread_join(&schedule->threads[i]);
    for (size_t i = 0; i < schedule->theorems->count; i++)
        heap_close(&schedule->tasks[i].heap);
}

Schedule *schedule_start(Heap *heap, const Prover *prover, const SolverProgram *solver, const Theorems *theorems,
                         size_t threads)
{
    Task *tasks = heap_new(heap, Task, theorems->count);
    Thread *handles = heap_new(heap, Thread, threads);
    Schedule *schedule = heap_defer(heap, sizeof(Schedule), close_schedule);
    *schedule = (Schedule){heap, prover, solver, theorems, .tasks = tasks, .threads = handles};
    vec_each (theorem, theorems)
        schedule->analysis_count += (*theorem)->kind == DECL_ANALYSIS;
    os_mutex_init(&schedule->lock);
    os_condvar_init(&schedule->has_news);
    for (; schedule->thread_count < MIN(threads, theorems->count); schedule->thread_count++) {
        handles[schedule->thread_count] = (Thread){work, .context = schedule};
        if (!os_thread_start(&handles[schedule->thread_count], STACK_BYTES))
            break;
    }
    return schedule->thread_count || !theorems->count ? schedule : NULL;
}

/* Returns whether the verdict has changed. */
static bool withdraw_if_unfounded(Schedule *schedule, ProofResult *verdict)
{
    for (size_t i = 0; i < schedule->analysis_count && verdict->kind == VERDICT_PROVED; i++) {
        const Analysis *analysis = (const Analysis *)schedule->theorems->items[i];
        if (!verdict->rests_on[analysis->number] || schedule->tasks[i].verdict.kind == VERDICT_PROVED)
            continue;
        Writer reason = writer_to_memory(schedule->heap);
        writer_printf(&reason, "it rests on the analysis `%s`, which is not proved", analysis->def.name.data);
        verdict->kind = VERDICT_UNKNOWN;
        verdict->reason = writer_contents(&reason).data;
        return true;
    }
    return false;
}

/* Adds the axioms of the analyses that it rests on. Returns whether one was new. */
static bool inherit_axioms(const Schedule *schedule, ProofResult *verdict)
{
    bool has_changed = false;
    for (size_t i = 0; i < schedule->analysis_count && verdict->kind == VERDICT_PROVED; i++) {
        if (!verdict->rests_on[((const Analysis *)schedule->theorems->items[i])->number])
            continue;
        for (size_t axiom = 0; axiom < schedule->prover->compiled->program->axioms.count; axiom++) {
            has_changed |= schedule->tasks[i].verdict.assumes[axiom] && !verdict->assumes[axiom];
            verdict->assumes[axiom] |= schedule->tasks[i].verdict.assumes[axiom];
        }
    }
    return has_changed;
}

static void name_axioms(const Schedule *schedule, ProofResult *verdict)
{
    const char *separator = ", assuming ";
    Writer reason = writer_to_memory(schedule->heap);
    writer_text(&reason, verdict->reason);
    vec_each (axiom, &schedule->prover->compiled->program->axioms) {
        if (!verdict->assumes[(*axiom)->index])
            continue;
        writer_printf(&reason, "%s%s", separator, (*axiom)->name.data);
        separator = ", ";
    }
    verdict->reason = writer_contents(&reason).data;
}

static bool is_ready(const Schedule *schedule, size_t index)
{
    for (size_t i = 0; i < schedule->analysis_count; i++)
        if (!schedule->tasks[i].is_done)
            return false;
    return schedule->tasks[index].is_done;
}

const ProofResult *schedule_await(Schedule *schedule, size_t index)
{
    double deadline = os_clock() + TICK_SECONDS;
    os_mutex_lock(&schedule->lock);
    while (!is_ready(schedule, index) && os_condvar_wait_until(&schedule->has_news, &schedule->lock, deadline))
        continue;
    bool is_there = is_ready(schedule, index);
    os_mutex_unlock(&schedule->lock);
    if (!is_there)
        return NULL;
    for (bool has_changed = index == 0; has_changed;) {
        has_changed = false;
        for (size_t i = 0; i < schedule->analysis_count; i++) {
            has_changed |= withdraw_if_unfounded(schedule, &schedule->tasks[i].verdict);
            has_changed |= inherit_axioms(schedule, &schedule->tasks[i].verdict);
        }
    }
    ProofResult *verdict = &schedule->tasks[index].verdict;
    withdraw_if_unfounded(schedule, verdict);
    inherit_axioms(schedule, verdict);
    if (verdict->kind == VERDICT_PROVED)
        name_axioms(schedule, verdict);
    return verdict;
}

size_t schedule_finished(Schedule *schedule)
{
    os_mutex_lock(&schedule->lock);
    size_t finished = schedule->finished;
    os_mutex_unlock(&schedule->lock);
    return finished;
}
