/* What `compare` can tell of two graphs without computing them. */
#ifndef CLI_SIDE_BY_SIDE_H
#define CLI_SIDE_BY_SIDE_H

#include "base/table.h"
#include "cli/cli.h"

/* One model may fix a size that the other leaves open. Inputs that have a default do not count. */
typedef struct InterfaceMatch {
    const char *difference; /* the first one in the names, or in the types of the inputs, or NULL */
    bool takes_same_feed;   /* the inputs of one are among those of the other */
} InterfaceMatch;

InterfaceMatch side_by_side_match(Cli *cli, Graph *const graphs[2]);

/* Each table follows an empty line. For the first, the types have been inferred. */
void side_by_side_write_costs(Cli *cli, Graph *const graphs[2]);
void side_by_side_write_interfaces(Cli *cli, Graph *const graphs[2]);

#endif
