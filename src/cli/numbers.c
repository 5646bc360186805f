/* Flags that take a number. */
#include <math.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/pool.h"
#include "os/thread.h"

ExitCode cli_read_number(Cli *cli, const char *flag, double *number)
{
    const char *text = cli_value(cli, flag);
    if (!text)
        return EXIT_DONE;
    char *end;
    *number = strtod(text, &end);
    if (*end || !isfinite(*number) || *number < 0)
        return cli_usage(cli, "`--%s` takes a number, 0 or more, not `%s`", flag, text);
    return EXIT_DONE;
}

ExitCode cli_read_jobs(Cli *cli, size_t *threads)
{
    const char *value = cli_value(cli, "jobs");
    if (!value) {
        size_t cores = os_core_count();
        *threads = MIN(cores, POOL_MAX_THREADS);
        return EXIT_DONE;
    }
    char *end;
    *threads = strtoul(value, &end, 10);
    if (*value < '1' || *value > '9' || *end || *threads > POOL_MAX_THREADS)
        return cli_usage(cli, "`--jobs` takes a number from 1 to %d, not `%s`", POOL_MAX_THREADS, value);
    return EXIT_DONE;
}
