/* What is plain about conditions without running them: the same test twice, its opposite, and bounds on one number. */
#ifndef CHECK_CONFLICTS_FACTS_H
#define CHECK_CONFLICTS_FACTS_H

#include "check/conflicts/term.h"

/* Whether two of the space's facts, one of them from `first` on, cannot both hold. `pair` receives them. */
bool facts_clash(const TermSpace *space, size_t first, const Ir *pair[2]);
/* Whether each fact from `first` on follows from one before that. */
bool facts_follow(const TermSpace *space, size_t first);

#endif
