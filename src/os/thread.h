/* Threads, and waiting for each other. The types only reserve room for the system's own. */
#ifndef OS_THREAD_H
#define OS_THREAD_H

#include <stdbool.h>
#include <stddef.h>

typedef union Mutex {
    max_align_t alignment;
    char bytes[64];
} Mutex;

typedef union Condvar {
    max_align_t alignment;
    char bytes[64];
} Condvar;

/* Set the first two. It must not move while it runs. */
typedef struct Thread {
    void (*run)(void *context);
    void *context;
    max_align_t handle;
} Thread;

/* How many this process may run on; at least 1. */
size_t os_core_count(void);
bool os_thread_start(Thread *thread, size_t stack_bytes);
void os_thread_join(Thread *thread);

/* Neither needs to be freed. */
void os_mutex_init(Mutex *mutex);
void os_condvar_init(Condvar *condvar);

void os_mutex_lock(Mutex *mutex);
void os_mutex_unlock(Mutex *mutex);
/* Both may wake for no reason. `deadline` is a time of `os_clock`; false once it has passed. */
void os_condvar_wait(Condvar *condvar, Mutex *mutex);
bool os_condvar_wait_until(Condvar *condvar, Mutex *mutex, double deadline);
void os_condvar_wake_one(Condvar *condvar);
void os_condvar_wake_all(Condvar *condvar);

#endif
