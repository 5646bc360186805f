#define _GNU_SOURCE /* NOLINT: for sched_getaffinity */
#include "cli/pool.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "cli/signals.h"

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
    pthread_t *threads;
    size_t thread_count;

    pthread_mutex_t lock;
    pthread_cond_t has_room, has_news;
    size_t begun, finished, popped;
    bool is_stopping;
};

size_t pool_cores(void)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = CPU_COUNT(&allowed);
#endif
    return (size_t)MIN(MAX(cores, 1), POOL_MAX_THREADS);
}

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

static void *work(void *context)
{
    Pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_stopping && pool->begun < pool->tasks->list.count) {
        if (pool->begun - pool->popped == pool->slot_count) {
            pthread_cond_wait(&pool->has_room, &pool->lock);
            continue;
        }
        size_t task = pool->begun++;
        Slot *slot = slot_of(pool, task);
        pthread_mutex_unlock(&pool->lock);
        signals_run_job(&(Job){pool->config, &pool->tasks->list.items[task], .outcome = &slot->outcome});
        pthread_mutex_lock(&pool->lock);
        slot->is_ready = true;
        pool->finished++;
        if (pool->is_stopping || is_worth_waking(pool))
            pthread_cond_signal(&pool->has_news);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static struct timespec deadline_in(double seconds)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long long nanoseconds = time.tv_nsec + (long long)(seconds * 1e9);
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

bool pool_stop(Pool *pool, double seconds)
{
    struct timespec deadline = deadline_in(seconds);
    pthread_mutex_lock(&pool->lock);
    pool->is_stopping = true;
    pthread_cond_broadcast(&pool->has_room);
    for (int late = 0; !late && pool->finished < pool->begun;)
        late = pthread_cond_timedwait(&pool->has_news, &pool->lock, &deadline);
    bool is_quiet = pool->finished == pool->begun;
    pthread_mutex_unlock(&pool->lock);
    return is_quiet;
}

static void close_pool(void *data)
{
    Pool *pool = data;
    pool_stop(pool, 0);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    for (size_t i = 0; i < pool->slot_count; i++)
        outcome_free(&pool->slots[i].outcome);
}

Pool *pool_start(Heap *heap, const JobConfig *config, const Tasks *tasks, size_t threads)
{
    size_t slot_count = MIN(tasks->list.count, MAX_WAITING);
    Slot *slots = heap_new(heap, Slot, slot_count);
    pthread_t *handles = heap_new(heap, pthread_t, threads);
    Pool *pool = heap_defer(heap, sizeof(Pool), close_pool);
    *pool = (Pool){config,
                   tasks,
                   slots,
                   slot_count,
                   handles,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .has_room = PTHREAD_COND_INITIALIZER,
                   .has_news = PTHREAD_COND_INITIALIZER};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (pool->thread_count < MIN(threads, slot_count) &&
           pthread_create(&handles[pool->thread_count], &attributes, work, pool) == 0)
        pool->thread_count++;
    pthread_attr_destroy(&attributes);
    return pool->thread_count ? pool : NULL;
}

const JobOutcome *pool_peek(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    const Slot *slot = slot_of(pool, pool->popped);
    bool is_ready = slot->is_ready;
    pthread_mutex_unlock(&pool->lock);
    return is_ready ? &slot->outcome : NULL;
}

void pool_pop(Pool *pool)
{
    Slot *slot = slot_of(pool, pool->popped);
    outcome_free(&slot->outcome);
    pthread_mutex_lock(&pool->lock);
    slot->is_ready = false;
    pool->popped++;
    pthread_cond_signal(&pool->has_room);
    pthread_mutex_unlock(&pool->lock);
}

void pool_wait(Pool *pool)
{
    struct timespec deadline = deadline_in(TICK_SECONDS);
    pthread_mutex_lock(&pool->lock);
    if (!is_worth_waking(pool))
        pthread_cond_timedwait(&pool->has_news, &pool->lock, &deadline);
    pthread_mutex_unlock(&pool->lock);
}

size_t pool_finished(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    size_t finished = pool->finished;
    pthread_mutex_unlock(&pool->lock);
    return finished;
}
