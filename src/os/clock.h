/* Time. */
#ifndef OS_CLOCK_H
#define OS_CLOCK_H

/* Seconds since some fixed moment. It never runs backwards. */
double os_clock(void);

#endif
