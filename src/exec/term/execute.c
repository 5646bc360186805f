/* The term machine's loop. */
#include "exec/term/machine.h"

enum { FUEL_CHUNK = 10000 };

bool term_refuel(Machine *machine)
{
    Budget *budget = machine->budget;
    const Pass *pass = machine->program->pass;
    size_t members = pass->members.count;
    budget->steps += machine->granted - machine->fuel;
    for (size_t i = 0; i < members; i++) {
        uint64_t total = machine->counts[i] + machine->counts[members + i];
        if (total != machine->earlier_counts[i])
            budget->last_step[pass->members.items[i].rule->def.index] = budget->steps;
        machine->earlier_counts[i] = total;
    }
    /* The last grant is the window in which the rules that never settle show. */
    uint64_t left = budget->work > budget->max_work ? 0 : budget->max_steps - budget->steps;
    uint64_t window = budget_window(budget->max_steps);
    machine->fuel = machine->granted = left > window ? MIN(left - window, FUEL_CHUNK) : left;
    return left > 0;
}

/* Makes room for a frame at this height, and for one more call. */
static void grow_stacks(Machine *machine, size_t height, size_t calls)
{
    Heap *heap = machine->program->heap;
    vec_reserve(heap, &machine->stack, height + 2 * machine->program->frame + 2 * READ_AHEAD);
    vec_reserve(heap, &machine->returns, calls + 2);
}

/* Jumping straight from one instruction to the next gives each its own branch to predict. */
#define JUMP(address)                      \
    do {                                   \
        goto *handlers[*(pc = (address))]; \
    } while (0)
#define NEXT(words) JUMP(pc + (words))
#define GO_TO(target) JUMP(code + (target))

#define LOAD_STACKS(height, calls)                                                 \
    do {                                                                           \
        grow_stacks(machine, height, calls);                                       \
        frame = machine->stack.items + (height);                                   \
        frame_limit = machine->stack.items + machine->stack.capacity - frame_size; \
        back = machine->returns.items + (calls);                                   \
        back_limit = machine->returns.items + machine->returns.capacity;           \
    } while (0)

#define BURN_FUEL()                    \
    do {                               \
        if (UNLIKELY(!fuel)) {         \
            machine->fuel = 0;         \
            if (!term_refuel(machine)) \
                return false;          \
            fuel = machine->fuel;      \
        }                              \
        fuel--;                        \
    } while (0)

#define FIRE(member)      \
    do {                  \
        BURN_FUEL();      \
        counts[member]++; \
    } while (0)

/* A new cell in register pc[1], of the symbol pc[2]; `made` points at it. */
#define ALLOCATE(words)                                                                          \
    do {                                                                                         \
        if (UNLIKELY(top + (words) > machine->limit)) {                                          \
            machine->top = top;                                                                  \
            term_collect(machine, (size_t)(frame - machine->stack.items) + pc[1], words, false); \
            cells = machine->cells;                                                              \
            top = machine->top;                                                                  \
        }                                                                                        \
        made = cells + top;                                                                      \
        made[0] = pc[2];                                                                         \
        frame[pc[1]] = top;                                                                      \
        top += (words);                                                                          \
    } while (0)

/* The arguments are in place. The instruction's last word is where the new frame starts. */
#define CALL(words)                                                                                                  \
    do {                                                                                                             \
        *back++ = (uint32_t)(pc - code) + (words);                                                                   \
        frame += pc[(words)-1];                                                                                      \
        if (UNLIKELY(frame >= frame_limit || back == back_limit)) {                                                  \
            size_t height = (size_t)(frame - machine->stack.items), calls = (size_t)(back - machine->returns.items); \
            LOAD_STACKS(height, calls);                                                                              \
        }                                                                                                            \
        GO_TO(pc[1]);                                                                                                \
    } while (0)

#define RETURN(value)        \
    do {                     \
        frame[0] = (value);  \
        pc = code + *--back; \
        frame -= pc[-1];     \
        NEXT(0);             \
    } while (0)

bool term_execute(Machine *machine, uint32_t entry)
{
    static const void *const handlers[] = {
        [T_SWITCH] = &&by_symbol,
        [T_CHECK] = &&check,
        [T_LOAD] = &&load,
        [T_IF_SAME] = &&if_same,
        [T_JUMP] = &&jump,
        [T_LEAF] = &&leaf,
        [T_MAKE0] = &&make0,
        [T_MAKE1] = &&make1,
        [T_MAKE2] = &&make2,
        [T_MAKE] = &&make,
        [T_CALL1] = &&call1,
        [T_CALL2] = &&call2,
        [T_CALL3] = &&call3,
        [T_CALL] = &&call,
        [T_ENTER_CONDITION] = &&enter_condition,
        [T_LEAVE_CONDITION] = &&leave_condition,
        [T_OPEN_RACE] = &&open_race,
        [T_MATCHES] = &&matches,
        [T_FIRE] = &&fire,
        [T_RETURN] = &&give_back,
        [T_FIRE_RETURN] = &&fire_return,
        [T_TAIL1] = &&tail1,
        [T_TAIL2] = &&tail2,
        [T_TAIL3] = &&tail3,
        [T_TAIL] = &&tail,
        [T_HALT] = &&halt,
    };
    const uint32_t *const code = machine->program->code.items, *pc;
    const size_t frame_size = machine->program->frame + READ_AHEAD, members = machine->program->pass->members.count;
    Cell *cells = machine->cells, *made, *frame, *frame_limit, top = machine->top, a, b, c;
    uint32_t *back, *back_limit, count;
    uint64_t *counts = machine->counts, fuel = machine->fuel;
    size_t conditions = 0;
    LOAD_STACKS(0, 0);
    *back++ = HALT_ADDRESS;
    GO_TO(entry);

by_symbol:
    made = cells + frame[pc[1]];
    frame[pc[2]] = made[1];
    frame[pc[2] + 1] = made[2];
    a = made[0] - pc[3];
    GO_TO(a < pc[4] ? pc[6 + a] : pc[5]);
check:
    made = cells + frame[pc[1]];
    if (made[0] != pc[3])
        GO_TO(pc[4]);
    frame[pc[2]] = made[1];
    frame[pc[2] + 1] = made[2];
    NEXT(5);
load:
    frame[pc[1]] = cells[frame[pc[2]] + 1 + pc[3]];
    NEXT(4);
if_same:
    a = cells[frame[pc[1]]] == cells[frame[pc[2]]] && term_equal(machine, frame[pc[1]], frame[pc[2]], pc[3]);
    if (UNLIKELY(machine->budget->work > machine->budget->max_work)) {
        machine->granted -= fuel;
        fuel = 0;
    }
    GO_TO(pc[a ? 4 : 5]);
jump:
    GO_TO(pc[1]);

leaf:
    ALLOCATE(LEAF_WORDS);
    made[1] = pc[3];
    NEXT(4);
make0:
    ALLOCATE(1);
    NEXT(3);
make1:
    ALLOCATE(2);
    made[1] = frame[pc[3]];
    NEXT(4);
make2:
    ALLOCATE(3);
    made[1] = frame[pc[3]];
    made[2] = frame[pc[4]];
    NEXT(5);
make:
    count = machine->program->symbols.items[pc[2]].arity;
    ALLOCATE(count + 1);
    for (uint32_t i = 0; i < count; i++)
        made[1 + i] = frame[pc[3 + i]];
    NEXT(3 + count);

call1:
    frame[pc[3]] = frame[pc[2]];
    CALL(4);
call2:
    frame[pc[4]] = frame[pc[2]];
    frame[pc[4] + 1] = frame[pc[3]];
    CALL(5);
call3:
    frame[pc[5]] = frame[pc[2]];
    frame[pc[5] + 1] = frame[pc[3]];
    frame[pc[5] + 2] = frame[pc[4]];
    CALL(6);
call:
    count = pc[2];
    for (uint32_t i = 0; i < count; i++)
        frame[pc[3 + count] + i] = frame[pc[3 + i]];
    CALL(4 + count);

enter_condition:
    if (conditions++) /* conditions that only ever ask further conditions must run out of fuel too */
        FIRE(pc[1]);
    else
        machine->condition_steps -= term_steps(machine, fuel);
    counts = machine->counts + members;
    NEXT(2);
leave_condition:
    if (!--conditions) {
        counts = machine->counts;
        machine->condition_steps += term_steps(machine, fuel);
    }
    NEXT(1);
open_race:
    machine->has_winner = false;
    NEXT(1);
matches:
    machine->program->lost[pc[1]] += machine->has_winner;
    machine->has_winner = true;
    NEXT(2);
fire:
    FIRE(pc[1]);
    NEXT(2);
give_back:
    RETURN(frame[pc[1]]);
fire_return:
    FIRE(pc[1]);
    RETURN(frame[pc[2]]);

tail1:
    frame[0] = frame[pc[3]];
    if (pc[1] != NO_MEMBER)
        FIRE(pc[1]);
    GO_TO(pc[2]);
tail2:
    a = frame[pc[3]];
    frame[1] = frame[pc[4]];
    frame[0] = a;
    if (pc[1] != NO_MEMBER)
        FIRE(pc[1]);
    GO_TO(pc[2]);
tail3:
    a = frame[pc[3]];
    b = frame[pc[4]];
    c = frame[pc[5]];
    frame[0] = a;
    frame[1] = b;
    frame[2] = c;
    if (pc[1] != NO_MEMBER)
        FIRE(pc[1]);
    GO_TO(pc[2]);
tail:
    for (uint32_t i = 0; i < pc[4]; i++)
        frame[pc[3] + i] = frame[pc[5 + i]];
    for (uint32_t i = 0; i < pc[4]; i++)
        frame[i] = frame[pc[3] + i];
    if (pc[1] != NO_MEMBER)
        FIRE(pc[1]);
    GO_TO(pc[2]);

halt:
    machine->top = top;
    machine->fuel = fuel;
    return true;
}
