/* Terminals. */
#ifndef OS_TERMINAL_H
#define OS_TERMINAL_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

bool os_is_terminal(int descriptor);
/* Whether it is a terminal that understands escape codes, and the user has not asked for plain text. */
bool os_terminal_has_colour(int descriptor);
/* 0 if it is unknown. */
size_t os_terminal_columns(int descriptor);

typedef enum KeyWait { KEY_READY, KEY_INTERRUPTED, KEY_RESUMED } KeyWait;

/* Waits until standard input can be read, `*interrupts` is not 0, or the program goes on after being suspended.
 * Unlike a plain read, it does not sleep through a Ctrl-C that came just before. */
KeyWait os_wait_for_key(const volatile sig_atomic_t *interrupts);
/* Call it once before, or KEY_RESUMED is never reported. */
void os_notice_resuming(void);

#endif
