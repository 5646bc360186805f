/* What docs/language.md says of the built-in functions. The build generates the table. */
#ifndef LSP_NAMES_MANUAL_H
#define LSP_NAMES_MANUAL_H

typedef struct ManualEntry {
    const char *name;
    const char *parameters;    /* with their parentheses; empty if the manual gives none */
    const char *row, *meaning; /* the functions that are described together, and what they give */
} ManualEntry;

/* Ends with a zero entry. A function with several forms has an entry for each. */
extern const ManualEntry manual_functions[];

#endif
