/* The term machine's loop. */
#include "exec/term/machine.h"
#include "lang/builtin/integers.h"

/* A `normal()` that calls its own rule would take twice as long at each level. */
enum { MAX_REPEATS = 1000 };

static const Val NO_SCALAR = {.kind = VAL_UNKNOWN};

static inline const uint32_t *find_scalar(const Val *constants, const Cell *cells, const Cell *frame, uint32_t source)
{
    uint32_t index = source >> SOURCE_BITS;
    if (source & FROM_CONSTANT)
        return (const uint32_t *)(constants + index);
    if (source & FROM_SCALAR)
        return frame + index + 1;
    return is_leaf(cells[frame[index]]) ? cells + frame[index] + 2 : (const uint32_t *)&NO_SCALAR;
}

static bool compute(Machine *machine, const uint32_t *at, Cell *frame)
{
    TermProgram *program = machine->program;
    Val arguments[MAX_OPERATION_ARGUMENTS], result;
    for (uint32_t i = 0; i < at[4]; i++)
        arguments[i] = load_val(find_scalar(program->constants.items, machine->cells, frame, at[5 + i]));
    if (!term_compute(program, &program->operations.items[at[2]], arguments, at[4], &result))
        return false;
    frame[at[1]] = NO_CELL;
    store_val(frame + at[1] + 1, result);
    return true;
}

static uint32_t look_up(const TermProgram *program, const uint32_t *at, Val constant)
{
    const TreeNode *node = &program->tree->nodes.items[at[2]];
    int64_t key;
    if (constant.kind == VAL_TENSOR ? !tree_constant_key(constant.tensor, &key) : !tree_scalar_key(constant, &key))
        return at[3];
    uint32_t found = tree_find_case(program->tree, node, key);
    return found < node->count ? at[4 + found] : at[3];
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

#define LOAD_STACKS(height, calls)                                                                  \
    do {                                                                                            \
        grow_stacks(machine, height, calls);                                                        \
        frame = machine->stack.items + (height);                                                    \
        frame_limit = machine->stack.items + machine->stack.capacity - program->frame - READ_AHEAD; \
        back = machine->returns.items + (calls);                                                    \
        back_limit = machine->returns.items + machine->returns.capacity;                            \
    } while (0)

#define FIRE(counter)                  \
    do {                               \
        if (UNLIKELY(!fuel)) {         \
            machine->fuel = 0;         \
            if (!term_refuel(machine)) \
                goto stop;             \
            fuel = machine->fuel;      \
        }                              \
        fuel--;                        \
        counts[counter]++;             \
    } while (0)

/* After an instruction that may have done much work. */
#define CHECK_WORK()                                                       \
    do {                                                                   \
        if (UNLIKELY(machine->budget->work > machine->budget->max_work)) { \
            machine->fuel = fuel;                                          \
            goto stop;                                                     \
        }                                                                  \
    } while (0)

#define SCALAR(word) load_val(find_scalar(program->constants.items, cells, frame, pc[word]))
#define HEIGHT() ((size_t)(frame - machine->stack.items))
#define CALLS() ((size_t)(back - machine->returns.items))

/* A new cell in register pc[1], of the symbol pc[2]; `made` points at it. */
#define ALLOCATE(words)                                            \
    do {                                                           \
        if (UNLIKELY(top + (words) > machine->limit)) {            \
            machine->top = top;                                    \
            term_collect(machine, HEIGHT() + pc[1], words, false); \
            cells = machine->cells;                                \
            top = machine->top;                                    \
        }                                                          \
        made = cells + top;                                        \
        made[0] = pc[2];                                           \
        frame[pc[1]] = top;                                        \
        top += (words);                                            \
    } while (0)

/* The arguments are in place. The instruction's last word is where the new frame starts. */
#define CALL(words)                                                 \
    do {                                                            \
        *back++ = (uint32_t)(pc - code) + (words);                  \
        frame += pc[(words)-1];                                     \
        if (UNLIKELY(frame >= frame_limit || back == back_limit)) { \
            height = HEIGHT();                                      \
            calls = CALLS();                                        \
            LOAD_STACKS(height, calls);                             \
        }                                                           \
        GO_TO(pc[1]);                                               \
    } while (0)

#define RETURN(value)        \
    do {                     \
        frame[0] = (value);  \
        pc = code + *--back; \
        frame -= pc[-1];     \
        NEXT(0);             \
    } while (0)

Cell term_execute(Machine *machine, uint32_t entry)
{
    static const void *const handlers[] = {
        [T_CHECK] = &&check,
        [T_SWITCH] = &&by_operator,
        [T_LOOKUP] = &&by_integer,
        [T_UNPACK] = &&unpack,
        [T_JUMP] = &&jump,
        [T_IF_IDENTICAL] = &&if_identical,
        [T_IF_NATURAL] = &&if_natural,
        [T_IF_EQUAL] = &&if_equal,
        [T_TEST] = &&test,
        [T_ARITHMETIC] = &&arithmetic,
        [T_COMPUTE] = &&operation,
        [T_LEAF] = &&leaf,
        [T_MAKE0] = &&make0,
        [T_MAKE1] = &&make1,
        [T_MAKE2] = &&make2,
        [T_MAKE] = &&make,
        [T_CALL1] = &&call1,
        [T_CALL2] = &&call2,
        [T_CALL3] = &&call3,
        [T_CALL] = &&call,
        [T_FIRE] = &&fire,
        [T_RETURN] = &&give_back,
        [T_FIRE_RETURN] = &&fire_return,
        [T_TAIL1] = &&tail1,
        [T_TAIL2] = &&tail2,
        [T_TAIL3] = &&tail3,
        [T_TAIL] = &&tail,
        [T_TRY] = &&try_general,
        [T_RESUME] = &&resume,
        [T_REPEAT] = &&repeat,
        [T_COUNT] = &&tally,
        [T_MATCHED] = &&matched,
        [T_COUNT_MATCH] = &&tally_match,
        [T_PROBE] = &&probe,
        [T_END_PROBE] = &&end_probe,
        [T_HALT] = &&halt,
    };
    TermProgram *const program = machine->program;
    const uint32_t *code = program->code.items, *pc;
    Cell *cells = machine->cells, *made, *frame, *frame_limit, top = machine->top, a, b, c;
    uint32_t *back, *back_limit, count;
    uint64_t *const counts = machine->counts, fuel = machine->fuel;
    size_t height, calls;
    Val left, right;
    Answer answer;
    Request request;
    LOAD_STACKS(0, 0);
    *back++ = HALT_ADDRESS;
    for (size_t i = 0; i < machine->fields.count; i++)
        frame[i] = machine->fields.items[i];
    GO_TO(entry);

by_operator:
    a = symbol_op(cells[frame[pc[1]]]) - pc[2];
    if (a >= pc[3])
        GO_TO(pc[4]);
    pc = code + pc[5 + a];
    if (*pc != T_CHECK)
        NEXT(0);
check:
    made = cells + frame[pc[1]];
    if (made[0] != pc[3]) {
        if (UNLIKELY(symbol_op(made[0]) == symbol_op(pc[3])))
            GO_TO(pc[5]);
        GO_TO(pc[4]);
    }
    frame[pc[2]] = made[1];
    frame[pc[2] + 1] = made[2];
    NEXT(6);
by_integer:
    GO_TO(look_up(program, pc, load_val(cells + frame[pc[1]] + 2)));
unpack:
    for (uint32_t i = 0; i < pc[3]; i++)
        frame[pc[2] + i] = cells[frame[pc[1]] + 3 + i];
    NEXT(4);
jump:
    GO_TO(pc[1]);

if_identical:
    if (frame[pc[1]] != frame[pc[2]])
        GO_TO(pc[3]);
    NEXT(4);
if_natural:
    if (cells[frame[pc[1]] + 1])
        GO_TO(pc[2]);
    NEXT(3);
if_equal:
    if (symbol_op(cells[frame[pc[1]]]) != symbol_op(cells[frame[pc[2]]]))
        GO_TO(pc[5]);
    answer = term_equal(machine, frame[pc[1]], frame[pc[2]], pc[3]);
    CHECK_WORK();
    if (answer == ANSWER_ASK_GENERAL)
        GO_TO(pc[6]);
    GO_TO(pc[answer == ANSWER_YES ? 4 : 5]);
test:
    left = SCALAR(3);
    right = SCALAR(4);
    if (left.kind == VAL_INT && right.kind == VAL_INT && pc[1]) {
        if (pc[1] >> (1 + (left.integer > right.integer) - (left.integer < right.integer)) & 1)
            NEXT(7);
        GO_TO(pc[5]);
    }
    answer = term_test(program, &program->operations.items[pc[2]], left, right);
    if (answer == ANSWER_YES)
        NEXT(7);
    GO_TO(pc[answer == ANSWER_NO ? 5 : 6]);
arithmetic:
    left = SCALAR(5);
    right = SCALAR(6);
    if (left.kind == VAL_INT && right.kind == VAL_INT &&
        integers_narrow(program->operations.items[pc[2]].binary, left.integer, right.integer, &left.integer)) {
        frame[pc[1]] = NO_CELL;
        store_val(frame + pc[1] + 1, left);
        NEXT(7);
    }
operation:
    if (!compute(machine, pc, frame))
        GO_TO(pc[3]);
    CHECK_WORK();
    NEXT(5 + pc[4]);

leaf:
    ALLOCATE(LEAF_WORDS);
    left = SCALAR(3);
    if (left.kind == VAL_FLOAT && pc[2] == SYMBOL_CONST)
        left.count = DTYPE_F64;
    made[1] = NO_NODE;
    store_val(made + 2, left);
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
    count = symbol_info(program, pc[2])->fields;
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
    if (pc[1] != NO_COUNTER)
        FIRE(pc[1]);
    GO_TO(pc[2]);
tail2:
    a = frame[pc[3]];
    frame[1] = frame[pc[4]];
    frame[0] = a;
    if (pc[1] != NO_COUNTER)
        FIRE(pc[1]);
    GO_TO(pc[2]);
tail3:
    a = frame[pc[3]];
    b = frame[pc[4]];
    c = frame[pc[5]];
    frame[0] = a;
    frame[1] = b;
    frame[2] = c;
    if (pc[1] != NO_COUNTER)
        FIRE(pc[1]);
    GO_TO(pc[2]);
tail:
    for (uint32_t i = 0; i < pc[4]; i++)
        frame[pc[3] + i] = frame[pc[5 + i]];
    for (uint32_t i = 0; i < pc[4]; i++)
        frame[i] = frame[pc[3] + i];
    if (pc[1] != NO_COUNTER)
        FIRE(pc[1]);
    GO_TO(pc[2]);

try_general:
    machine->top = top;
    machine->fuel = fuel;
    term_settle(machine);
    if (top > machine->limit)
        term_collect(machine, HEIGHT() + pc[5], 0, false);
    a = (uint32_t)(pc - code) + 6;
    request = term_start_task(machine, pc, frame);
    goto serve;
resume:
    machine->top = top;
    machine->fuel = fuel;
    term_settle(machine);
    a = (uint32_t)(pc - code);
    request = term_resume_task(machine, frame[pc[-1]]);
serve: /* `a` is the address of the T_RESUME. More code may have been compiled, with larger frames. */
    top = machine->top;
    if (request.action == ACTION_STOP)
        goto stop;
    term_limit_fuel(machine);
    fuel = machine->fuel;
    cells = machine->cells;
    code = program->code.items;
    if (request.action == ACTION_CALL) {
        *back++ = a;
        frame += code[a - 1];
    }
    height = HEIGHT();
    calls = CALLS();
    LOAD_STACKS(height, calls);
    if (request.action == ACTION_GO_ON)
        GO_TO(a + 1);
    if (request.action == ACTION_RETURN)
        RETURN(machine->fields.items[0]);
    for (size_t i = 0; i < machine->fields.count; i++)
        frame[i] = machine->fields.items[i];
    GO_TO(request.entry);
repeat:
    machine->needs_worklist = ++machine->repeats > MAX_REPEATS;
    if (machine->needs_worklist)
        return NO_CELL;
    NEXT(1);

tally:
    counts[pc[1]]++;
    NEXT(2);
matched:
    machine->has_matched = true;
    NEXT(1);
tally_match:
    counts[pc[1]] += machine->has_matched;
    machine->has_matched = false;
    NEXT(2);
probe:
    if (!budget_may_lend(machine->budget, term_rule(program, pc[1])))
        GO_TO(pc[2]);
    machine->fuel = fuel;
    term_start_probe(machine,
                     (ProbeState){term_rule(program, pc[1]), .height = HEIGHT(), .calls = CALLS(), .escape = pc[2]});
    fuel = machine->fuel;
    NEXT(3);
end_probe:
    term_end_probe(machine);
    fuel = machine->fuel;
    NEXT(1);

stop: /* The fuel is the machine's. */
    if (!machine->probe.escape || machine->needs_worklist)
        return NO_CELL;
    cells = machine->cells;
    code = program->code.items;
    machine->budget->spent = true;
    a = machine->probe.escape;
    LOAD_STACKS(machine->probe.height, machine->probe.calls);
    term_end_probe(machine);
    fuel = machine->fuel;
    GO_TO(a);
halt:
    machine->top = top;
    machine->fuel = fuel;
    return frame[0];
}
