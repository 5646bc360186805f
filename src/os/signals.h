/* Signals. A process has one set of them, so this is global state, and only for the program. */
#ifndef OS_SIGNALS_H
#define OS_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* From here on a limit on file size is an error of `os_write`, and reading a mapped file that has shrunk calls
 * `on_lost_mapping` on that thread. It holds no lock, and must leave by `longjmp` or end the program. */
void os_catch_faults(void (*on_lost_mapping)(void));

/* From here on the first Ctrl-C, or other request to end, is only noted. */
void os_catch_stop(void);
bool os_stop_was_asked(void);
/* If it was, dies of that request, as a shell expects. */
void os_obey_stop(void);

/* From here on each Ctrl-C adds 1 to the count that is returned, and breaks off `os_read`. The caller resets the
 * count. One that would exceed `limit` ends the program. */
volatile sig_atomic_t *os_count_interrupts(int limit);

/* While this is on, writing to a process that is gone is an error, and does not end the program. */
void os_survive_broken_pipes(bool on);

#endif
