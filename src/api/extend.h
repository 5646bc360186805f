/* What the functions that add to the language share. */
#ifndef API_EXTEND_H
#define API_EXTEND_H

#include "api/guard.h"

/* Leaves the guard, with RG_MISUSE unless something was added. */
rg_status extend_leave(Guard *guard, rg_rules *rules, bool is_added);

/* Each reports what is wrong, and then returns false. The first does nothing else. */
bool extend_refuse(Diags *diags, const char *message);
/* Whether rules could spell it, as the name of a function, a rule, a pass or a dialect. */
bool extend_check_name(const char *name, Diags *diags);
bool extend_add_native(Program *program, const char *name, Native *native, Diags *diags);

#endif
