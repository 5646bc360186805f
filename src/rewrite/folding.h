/* Where a folded constant may differ from what a runtime would have computed. */
#ifndef REWRITE_FOLDING_H
#define REWRITE_FOLDING_H

#include "rewrite/rewrite.h"

/* Whether the root's readers could tell the constant from a runtime's result. The floats must have been analysed. */
bool folding_would_show(Rewriter *rewriter, Replacement replacement);

#endif
