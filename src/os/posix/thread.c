#define _GNU_SOURCE /* NOLINT: for sched_getaffinity */
#include "os/thread.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "os/clock.h"

_Static_assert(sizeof(pthread_mutex_t) <= sizeof(Mutex) && sizeof(pthread_cond_t) <= sizeof(Condvar) &&
                   sizeof(pthread_t) <= sizeof(max_align_t),
               "the system's types fit");

size_t os_core_count(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 1 ? (size_t)cores : 1;
}

static pthread_t *handle_of(Thread *thread)
{
    return (void *)&thread->handle;
}

static void *run(void *data)
{
    const Thread *thread = data;
    thread->run(thread->context);
    return NULL;
}

bool os_thread_start(Thread *thread, size_t stack_bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    int error = pthread_create(handle_of(thread), &attributes, run, thread);
    pthread_attr_destroy(&attributes);
    return !error;
}

void os_thread_join(Thread *thread)
{
    pthread_join(*handle_of(thread), NULL);
}

void os_mutex_init(Mutex *mutex)
{
    pthread_mutex_init((void *)mutex, NULL);
}

void os_condvar_init(Condvar *condvar)
{
    pthread_cond_init((void *)condvar, NULL);
}

void os_mutex_lock(Mutex *mutex)
{
    pthread_mutex_lock((void *)mutex);
}

void os_mutex_unlock(Mutex *mutex)
{
    pthread_mutex_unlock((void *)mutex);
}

void os_condvar_wait(Condvar *condvar, Mutex *mutex)
{
    pthread_cond_wait((void *)condvar, (void *)mutex);
}

bool os_condvar_wait_until(Condvar *condvar, Mutex *mutex, double deadline)
{
    double seconds = deadline - os_clock();
    if (seconds <= 0)
        return false;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long long nanoseconds = now.tv_nsec + (long long)(seconds * 1e9);
    struct timespec end = {now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    return pthread_cond_timedwait((void *)condvar, (void *)mutex, &end) == 0;
}

void os_condvar_wake_one(Condvar *condvar)
{
    pthread_cond_signal((void *)condvar);
}

void os_condvar_wake_all(Condvar *condvar)
{
    pthread_cond_broadcast((void *)condvar);
}
