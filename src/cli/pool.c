#include "cli/pool.h"

#include "cli/signals.h"
#include "os/clock.h"
#include "os/thread.h"
#include <assert.h>

/* Threads run at most this many tasks ahead of a slow one, so waiting outcomes take bounded memory. */
enum { MAX_WAITING = 2048, STACK_BYTES = 8 << 20 };

#define TICK_SECONDS 0.08

typedef struct Slot {
    JobOutcome outcome;
    bool is_ready;
} Slot;

/* The lock is held only to count: never during a job, and never while anything is allocated. */
struct Pool {
    const JobConfig *config;
    const Tasks *tasks;
    Slot *slots; /* a ring */
    size_t slot_count;
    Thread *threads;
    size_t thread_count;

    Mutex lock;
    Condvar has_room, has_news;
    size_t begun, finished, popped;
    bool is_stopping;
};

static Slot *slot_of(const Pool *pool, size_t task)
{
    return &pool->slots[task % pool->slot_count];
}

/* Waking the caller for every file would take a core from the threads when files are small. */
static bool is_worth_waking(const Pool *pool)
{
    bool is_urgent = pool->finished == pool->tasks->list.count || pool->finished - pool->popped >= MAX_WAITING / 4;
    return is_urgent && slot_of(pool, pool->popped)->is_ready;
}

static void work(void *context)
{
    Pool *pool = context;
    os_mutex_lock(&pool->lock);
    while (!pool->is_stopping && pool->begun < pool->tasks->list.count) {
        if (pool->begun - pool->popped == pool->slot_count) {
            os_condvar_wait(&pool->has_room, &pool->lock);
            continue;
        }
        size_t task = pool->begun++;
        Slot *slot = slot_of(pool, task);
        os_mutex_unlock(&pool->lock);
        signals_run_job(&(Job){pool->config, &pool->tasks->list.items[task], .outcome = &slot->outcome});
        os_mutex_lock(&pool->lock);
        slot->is_ready = true;
        pool->finished++;
        if (pool->is_stopping || is_worth_waking(pool))
            os_condvar_wake_one(&pool->has_news);
    }
    os_mutex_unlock(&pool->lock);
}

bool pool_stop(Pool *pool, double seconds)
{
    double deadline = os_clock() + seconds;
    os_mutex_lock(&pool->lock);
    pool->is_stopping = true;
    os_condvar_wake_all(&pool->has_room);
    for (bool in_time = true; in_time && pool->finished < pool->begun;)
        in_time = os_condvar_wait_until(&pool->has_news, &pool->lock, deadline);
    bool is_quiet = pool->finished == pool->begun;
    os_mutex_unlock(&pool->lock);
    return is_quiet;
}

static void close_pool(void *data)
{
    Pool *pool = data;
    pool_stop(pool, 0);
    for (size_t i = 0; i < pool->thread_count; i++)
        os_thread_join(&pool->threads[i]);
    for (size_t i = 0; i < pool->slot_count; i++)
        outcome_free(&pool->slots[i].outcome);
}

Pool *pool_start(Heap *heap, const JobConfig *config, const Tasks *tasks, size_t threads)
{
    size_t slot_count = MIN(tasks->list.count, MAX_WAITING);
    Slot *slots = heap_new(heap, Slot, slot_count);
    Thread *handles = heap_new(heap, Thread, threads);
    Pool *pool = heap_defer(heap, sizeof(Pool), close_pool);
    *pool = (Pool){config, tasks, slots, slot_count, .threads = handles};
    os_mutex_init(&pool->lock);
    os_condvar_init(&pool->has_room);
    os_condvar_init(&pool->has_news);
    for (; pool->thread_count < MIN(threads, slot_count); pool->thread_count++) {
        handles[pool->thread_count] = (Thread){work, .context = pool};
        if (!os_thread_start(&handles[pool->thread_count], STACK_BYTES))
            break;
    }
    return pool->thread_count ? pool : NULL;
}

const JobOutcome *pool_peek(Pool *pool)
{
    os_mutex_lock(&pool->lock);
    const Slot *slot = slot_of(pool, pool->popped);
    bool is_ready = slot->is_ready;
    os_mutex_unlock(&pool->lock);
    return is_ready ? &slot->outcome : NULL;
}

void pool_pop(Pool *pool)
{
    Slot *slot = slot_of(pool, pool->popped);
    outcome_free(&slot->outcome);
    os_mutex_lock(&pool->lock);
    assert(slot->is_ready);
    slot->is_ready = false;
    pool->popped++;
    os_condvar_wake_one(&pool->has_room);
    os_mutex_unlock(&pool->lock);
}

void pool_wait(Pool *pool)
{
    double deadline = os_clock() + TICK_SECONDS;
    os_mutex_lock(&pool->lock);
    if (!is_worth_waking(pool))
        os_condvar_wait_until(&pool->has_news, &pool->lock, deadline);
    os_mutex_unlock(&pool->lock);
}

size_t pool_finished(Pool *pool)
{
    os_mutex_lock(&pool->lock);
    size_t finished = pool->finished;
    os_mutex_unlock(&pool->lock);
    return finished;
}
