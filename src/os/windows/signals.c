/* Windows calls the handlers of Ctrl-C on a thread of their own. One that returns FALSE lets the program die. */
#include "os/signals.h"

#include "os/windows/system.h"

#include <stdatomic.h>

enum { EXIT_BROKEN_PIPE = 141 }; /* as a POSIX shell reports it */

static void (*lost_mapping_handler)(void);
static atomic_bool stop_was_asked;
static volatile sig_atomic_t interrupts, interrupt_limit;

/* The thread goes on as if it had called the handler, since a `longjmp` must not leave the dispatch of an exception. */
static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception)
{
    enum { ALIGNMENT = 16, CALL_BYTES = 40 }; /* room for four arguments, and the return address */
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_IN_PAGE_ERROR)
        return EXCEPTION_CONTINUE_SEARCH;
    CONTEXT *registers = exception->ContextRecord;
    registers->Rsp -= registers->Rsp % ALIGNMENT + CALL_BYTES;
    registers->Rip = (DWORD64)lost_mapping_handler;
    return EXCEPTION_CONTINUE_EXECUTION;
}

void os_catch_faults(void (*on_lost_mapping)(void))
{
    lost_mapping_handler = on_lost_mapping;
    AddVectoredExceptionHandler(TRUE, on_exception);
}

/* When the window is closed, the program ends as soon as this returns, and otherwise after some seconds. */
static BOOL WINAPI on_stop(DWORD event)
{
    if (atomic_exchange(&stop_was_asked, true))
        return FALSE;
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

void os_catch_stop(void)
{
    static atomic_bool is_caught;
    if (!atomic_exchange(&is_caught, true))
        SetConsoleCtrlHandler(on_stop, TRUE);
}

bool os_stop_was_asked(void)
{
    return stop_was_asked;
}

void os_obey_stop(void)
{
    if (stop_was_asked)
        ExitProcess(STATUS_CONTROL_C_EXIT);
}

static BOOL WINAPI on_interrupt(DWORD event)
{
    return event == CTRL_C_EVENT && ++interrupts <= interrupt_limit;
}

volatile sig_atomic_t *os_count_interrupts(int limit)
{
    interrupt_limit = limit;
    SetConsoleCtrlHandler(on_interrupt, TRUE);
    return &interrupts;
}

static void end_quietly(void)
{
    ExitProcess(EXIT_BROKEN_PIPE);
}

void os_survive_broken_pipes(bool on)
{
    windows_on_broken_pipe = on ? NULL : end_quietly;
}
