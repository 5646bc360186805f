#include "os/thread.h"

#include "os/windows/system.h"

#include <process.h>

#include "os/clock.h"

_Static_assert(sizeof(SRWLOCK) <= sizeof(Mutex) && sizeof(CONDITION_VARIABLE) <= sizeof(Condvar) &&
                   sizeof(HANDLE) <= sizeof(max_align_t),
               "the system's types fit");

size_t os_core_count(void)
{
    DWORD_PTR allowed, all;
    if (!GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) || allowed == all)
        return max(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
    size_t count = 0;
    for (; allowed; allowed &= allowed - 1)
        count++;
    return max(count, 1);
}

static unsigned WINAPI run(void *data)
{
    const Thread *thread = data;
    thread->run(thread->context);
    return 0;
}

bool os_thread_start(Thread *thread, size_t stack_bytes)
{
    uintptr_t handle =
        _beginthreadex(NULL, (unsigned)stack_bytes, run, thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    memcpy(&thread->handle, &handle, sizeof handle);
    return handle;
}

void os_thread_join(Thread *thread)
{
    HANDLE handle;
    memcpy(&handle, &thread->handle, sizeof handle);
    WaitForSingleObject(handle, INFINITE);
    CloseHandle(handle);
}

void os_mutex_init(Mutex *mutex)
{
    InitializeSRWLock((void *)mutex);
}

void os_condvar_init(Condvar *condvar)
{
    InitializeConditionVariable((void *)condvar);
}

void os_mutex_lock(Mutex *mutex)
{
    AcquireSRWLockExclusive((void *)mutex);
}

void os_mutex_unlock(Mutex *mutex)
{
    ReleaseSRWLockExclusive((void *)mutex);
}

void os_condvar_wait(Condvar *condvar, Mutex *mutex)
{
    SleepConditionVariableSRW((void *)condvar, (void *)mutex, INFINITE, 0);
}

bool os_condvar_wait_until(Condvar *condvar, Mutex *mutex, double deadline)
{
    double milliseconds = (deadline - os_clock()) * 1000;
    return milliseconds > 0 &&
           SleepConditionVariableSRW((void *)condvar, (void *)mutex, (DWORD)min(milliseconds + 1, INFINITE - 1), 0);
}

void os_condvar_wake_one(Condvar *condvar)
{
    WakeConditionVariable((void *)condvar);
}

void os_condvar_wake_all(Condvar *condvar)
{
    WakeAllConditionVariable((void *)condvar);
}
