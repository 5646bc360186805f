/* The inside of a probe, in which the machine notes how far a try gets. */
#ifndef EXEC_VM_MISSES_H
#define EXEC_VM_MISSES_H

#include "exec/probe.h"
#include "exec/vm/vm.h"

struct Probe {
    Matcher *matcher;
    const Notes *notes;
    Budget budget;
    Diags *diags;       /* what the run has said already, or would never say */
    IdVec normal_forms; /* the run's marks, which are set aside since they are for its pass */
    uint32_t serials;   /* the graph's count, which a copy of a nested graph would advance */
    bool is_trying;
    Trial trial;
    Outcome reached;     /* by the trial's miss */
    Miss item_miss;      /* the last within a run of items */
    Evaluations current; /* of the outermost expression that was begun last */
    IdVec open;          /* places in `current`, counted from 1; 0 for what was cut off */
};

#endif
