/* The term machine's loop. */

/* A vector load of words that have just been stored one by one must wait for them. */
#ifndef __clang__
#pragma GCC optimize("no-tree-vectorize")
#endif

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

static Val scalar_type(DType dtype, Type *room)
{
    *room = (Type){TYPE_TENSOR, .dtype = dtype};
    return (Val){VAL_TYPE, .type = room};
}

/* Without a dialect, only leaves and foreign nodes have types. `scalar` is room for one. */
static Val type_of_term(const Machine *machine, const Cell *term, Type *scalar)
{
    if (symbol_info(machine->program, term[0])->is_foreign)
        return UNKNOWN;
    if (!is_leaf(term[0]))
        return (Val){VAL_TYPE, .type = NULL};
    if (leaf_node(term))
        return (Val){VAL_TYPE, .type = graph_type(machine->program->graph, leaf_node(term))};
    return scalar_type(leaf_dtype(term), scalar);
}

static bool compute(Machine *machine, const uint32_t *at, Cell *frame)
{
    TermProgram *program = machine->program;
    const Operation *operation = &program->operations.items[at[2]];
    Type scalar;
    Val arguments[MAX_OPERATION_ARGUMENTS], result;
    if (program->scratch_items > machine->max_scratch_items)
        term_collect_scalars(machine, (size_t)(frame - machine->stack.items) + at[1]);
    uint32_t count = at[4];
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = load_val(find_scalar(program->constants.items, machine->cells, frame, at[5 + i]));
    if (operation->kind == DO_TYPE_BUILTIN) {
        assert(count > 0);
        if (at[5] & FROM_SCALAR)
            arguments[0] = scalar_type((DType)arguments[0].count, &scalar);
        else
            arguments[0] = type_of_term(machine, machine->cells + frame[at[5] >> SOURCE_BITS], &scalar);
    }
    if (!term_compute(program, operation, arguments, count, &result))
        return false;
    frame[at[1]] = NO_CELL;
    store_val(frame + at[1] + 1, result);
    return true;
}

/* The word of a T_LOOKUP to jump by. */
static uint32_t look_up(const TermProgram *program, const uint32_t *at, Val constant)
{
    const TreeNode *node = &program->tree->nodes.items[at[2]];
    int64_t key;
    if (constant.kind == VAL_TENSOR ? !tree_constant_key(constant.tensor, &key) : !tree_scalar_key(constant, &key))
        return 3;
    uint32_t found = tree_find_case(program->tree, node, key);
    return found < node->count ? 4 + found : 3;
}

/* Makes room for a frame at this height, and for the arguments of its calls. */
static Cell *load_frame(Machine *machine, size_t height)
{
    size_t size = machine->program->frame + READ_AHEAD;
    vec_reserve(machine->program->heap, &machine->stack, height + 2 * size);
    machine->frame_limit = machine->stack.items + machine->stack.capacity - size;
    return machine->stack.items + height;
}

static void place_fields(const Machine *machine, Cell *frame)
{
    for (size_t i = 0; i < machine->fields.count; i++)
        frame[i] = machine->fields.items[i];
}

/* Jumping straight from one instruction to the next gives each its own branch to predict. */
#define JUMP(address)                      \
    do {                                   \
        goto *handlers[*(pc = (address))]; \
    } while (0)
#define NEXT(words) JUMP(pc + (words))
#define GO_TO(word) JUMP(pc + (word) + (int32_t)pc[word])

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
#define ADDRESS() ((uint32_t)(pc - program->code.items))

/* A new cell of the symbol pc[2], in `a`; `made` points at it. The first free register is pc[1]. */
#define ALLOCATE(words)                                            \
    do {                                                           \
        if (UNLIKELY(top + (words) > machine->limit)) {            \
            machine->top = top;                                    \
            term_collect(machine, HEIGHT() + pc[1], words, false); \
            cells = machine->cells;                                \
            top = machine->top;                                    \
        }                                                          \
        a = top;                                                   \
        made = cells + top;                                        \
        made[0] = pc[2];                                           \
        top += (words);                                            \
    } while (0)

/* The first two fields of `made`, for a T_CHECK. */
#define UNPACK()                      \
    do {                              \
        Cell *fields = frame + pc[2]; \
        fields[0] = made[1];          \
        fields[1] = made[2];          \
    } while (0)

#define FIRE_IF_ASKED()          \
    do {                         \
        if (pc[1] != NO_COUNTER) \
            FIRE(pc[1]);         \
    } while (0)

/* The arguments are in place. The instruction's last word is where the new frame starts. */
#define CALL(words)                                   \
    do {                                              \
        FIRE_IF_ASKED();                              \
        frame += pc[(words)-1];                       \
        frame[-1] = RETURN_TAG + ADDRESS() + (words); \
        if (UNLIKELY(frame >= machine->frame_limit))  \
            frame = load_frame(machine, HEIGHT());    \
        GO_TO(2);                                     \
    } while (0)

#define RETURN(value)                                        \
    do {                                                     \
        b = (value);                                         \
        pc = program->code.items + (frame[-1] - RETURN_TAG); \
        frame[-1] = b;                                       \
        frame -= pc[-1];                                     \
        NEXT(0);                                             \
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
        [T_TYPED_LEAF] = &&typed_leaf,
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
        [T_RETURN0] = &&return0,
        [T_RETURN1] = &&return1,
        [T_RETURN2] = &&return2,
        [T_TAIL1] = &&tail1,
        [T_TAIL2] = &&tail2,
        [T_TAIL3] = &&tail3,
        [T_TAIL] = &&tail,
        [T_TRY] = &&try_general,
        [T_RESUME] = &&resume,
        [T_IF_TRIED] = &&if_tried,
        [T_REPEAT] = &&repeat,
        [T_COUNT] = &&count_outcome,
        [T_MATCHED] = &&matched,
        [T_COUNT_MATCH] = &&count_match,
        [T_SETTLE_MISSES] = &&settle_misses,
        [T_PROBE] = &&probe,
        [T_END_PROBE] = &&end_probe,
        [T_HALT] = &&halt,
    };
    TermProgram *const program = machine->program;
    const uint32_t *pc;
    Cell *cells = machine->cells, *made, *frame = load_frame(machine, 1), top = machine->top, a, b, c;
    uint32_t count;
    uint64_t *const counts = machine->counts, fuel = machine->fuel;
    Val left, right;
    Answer answer;
    Request request;
    frame[-1] = RETURN_TAG + HALT_ADDRESS;
    place_fields(machine, frame);
    JUMP(program->code.items + entry);

by_operator:
    a = symbol_op(cells[frame[pc[1]]]) - pc[2];
    if (a >= pc[3])
        GO_TO(4);
    pc += 5 + (size_t)a;
    pc += (int32_t)pc[0];
    if (pc[0] != T_CHECK || cells[frame[pc[1]]] != pc[3])
        NEXT(0);
    made = cells + frame[pc[1]];
    UNPACK();
    NEXT(6);
check:
    made = cells + frame[pc[1]];
    if (made[0] == pc[3]) {
        UNPACK();
        NEXT(6);
    }
    if (UNLIKELY(symbol_op(made[0]) == symbol_op(pc[3])))
        GO_TO(5);
    GO_TO(4);
by_integer:
    a = look_up(program, pc, load_val(cells + frame[pc[1]] + 2));
    GO_TO(a);
unpack:
    for (uint32_t i = 0; i < pc[3]; i++)
        frame[pc[2] + i] = cells[frame[pc[1]] + 3 + i];
    NEXT(4);
jump:
    GO_TO(1);

if_identical:
    if (frame[pc[1]] != frame[pc[2]])
        GO_TO(3);
    NEXT(4);
if_natural:
    if (cells[frame[pc[1]] + 1])
        GO_TO(2);
    NEXT(3);
if_equal:
    if (symbol_op(cells[frame[pc[1]]]) != symbol_op(cells[frame[pc[2]]]))
        GO_TO(5);
    answer = term_equal(machine, frame[pc[1]], frame[pc[2]], pc[3]);
    CHECK_WORK();
    if (answer == ANSWER_ASK_GENERAL)
        GO_TO(6);
    if (answer == ANSWER_YES)
        GO_TO(4);
    GO_TO(5);
test:
    left = SCALAR(3);
    right = SCALAR(4);
    if (left.kind == VAL_INT && right.kind == VAL_INT && pc[1]) {
        if (pc[1] >> (1 + (left.integer > right.integer) - (left.integer < right.integer)) & 1)
            NEXT(7);
        GO_TO(5);
    }
    answer = term_test(program, &program->operations.items[pc[2]], left, right);
    if (answer == ANSWER_YES)
        NEXT(7);
    if (answer == ANSWER_NO)
        GO_TO(5);
    GO_TO(6);
arithmetic:
    left = SCALAR(5);
    right = SCALAR(6);
    if (left.kind == VAL_INT && right.kind == VAL_INT &&
        integers_narrow(program->operations.items[pc[2]].binary, left.integer, right.integer, &left.integer)) {
        frame[pc[1]] = NO_CELL;
        store_val(frame + pc[1] + 1, val_int(left.integer));
        NEXT(7);
    }
operation:
    if (!compute(machine, pc, frame))
        GO_TO(3);
    CHECK_WORK();
    NEXT(5 + pc[4]);

leaf:
    ALLOCATE(LEAF_WORDS);
    left = SCALAR(3);
    if (UNLIKELY(left.kind == VAL_STRING || left.kind == VAL_LIST)) {
        machine->top = a;
        frame[pc[1]] = term_keep_scalar(machine, pc[2], left, pc[3] & FROM_SCALAR);
        top = machine->top;
        cells = machine->cells;
        CHECK_WORK();
        NEXT(4);
    }
    if (left.kind == VAL_FLOAT && pc[2] == SYMBOL_CONST)
        left.count = DTYPE_F64;
    made[1] = NO_NODE;
    store_val(made + 2, left);
    frame[pc[1]] = a;
    NEXT(4);
typed_leaf:
    ALLOCATE(LEAF_WORDS);
    left = SCALAR(3);
    made[1] = leaf_word(left, (DType)left.count);
    if (left.kind != VAL_FLOAT)
        left.count = 0;
    store_val(made + 2, left);
    frame[pc[1]] = a;
    NEXT(4);
make0:
    ALLOCATE(1);
    frame[pc[1]] = a;
    NEXT(3);
make1:
    ALLOCATE(2);
    made[1] = frame[pc[3]];
    frame[pc[1]] = a;
    NEXT(4);
make2:
    ALLOCATE(3);
    made[1] = frame[pc[3]];
    made[2] = frame[pc[4]];
    frame[pc[1]] = a;
    NEXT(5);
make:
    count = symbol_info(program, pc[2])->fields;
    ALLOCATE(count + 1);
    for (uint32_t i = 0; i < count; i++)
        made[1 + i] = frame[pc[3 + i]];
    frame[pc[1]] = a;
    NEXT(3 + count);
return0:
    ALLOCATE(1);
    RETURN(a);
return1:
    ALLOCATE(2);
    made[1] = frame[pc[3]];
    RETURN(a);
return2:
    ALLOCATE(3);
    made[1] = frame[pc[3]];
    made[2] = frame[pc[4]];
    RETURN(a);

call1:
    frame[pc[4]] = frame[pc[3]];
    CALL(5);
call2:
    made = frame + pc[5];
    made[0] = frame[pc[3]];
    made[1] = frame[pc[4]];
    CALL(6);
call3:
    made = frame + pc[6];
    made[0] = frame[pc[3]];
    made[1] = frame[pc[4]];
    made[2] = frame[pc[5]];
    CALL(7);
call:
    count = pc[3];
    for (uint32_t i = 0; i < count; i++)
        frame[pc[4 + count] + i] = frame[pc[4 + i]];
    CALL(5 + count);

fire:
    FIRE(pc[1]);
    NEXT(2);
give_back:
    FIRE_IF_ASKED();
    RETURN(frame[pc[2]]);

tail1:
    frame[0] = frame[pc[3]];
    FIRE_IF_ASKED();
    GO_TO(2);
tail2:
    a = frame[pc[3]];
    frame[1] = frame[pc[4]];
    frame[0] = a;
    FIRE_IF_ASKED();
    GO_TO(2);
tail3:
    a = frame[pc[3]];
    b = frame[pc[4]];
    c = frame[pc[5]];
    frame[0] = a;
    frame[1] = b;
    frame[2] = c;
    FIRE_IF_ASKED();
    GO_TO(2);
tail:
    for (uint32_t i = 0; i < pc[4]; i++)
        frame[pc[3] + i] = frame[pc[5 + i]];
    for (uint32_t i = 0; i < pc[4]; i++)
        frame[i] = frame[pc[3] + i];
    FIRE_IF_ASKED();
    GO_TO(2);

try_general:
    machine->top = top;
    machine->fuel = fuel;
    term_settle(machine);
    if (top > machine->limit)
        term_collect(machine, HEIGHT() + pc[5] - 1, 0, false);
    a = ADDRESS() + 6;
    request = term_start_task(machine, pc, frame);
    goto serve;
resume:
    machine->top = top;
    machine->fuel = fuel;
    term_settle(machine);
    a = ADDRESS();
    request = term_resume_task(machine, frame[pc[-1] - 1]);
serve: /* `a` is the address of the T_RESUME. More code may have been compiled, with larger frames. */
    top = machine->top;
    cells = machine->cells;
    if (request.action == ACTION_STOP)
        goto stop;
    term_limit_fuel(machine);
    fuel = machine->fuel;
    pc = program->code.items + a;
    if (request.action == ACTION_CALL) {
        frame += pc[-1];
        frame[-1] = RETURN_TAG + a;
    }
    frame = load_frame(machine, HEIGHT());
    if (request.action == ACTION_GO_ON)
        NEXT(1);
    if (request.action == ACTION_RETURN)
        RETURN(machine->fields.items[0]);
    place_fields(machine, frame);
    JUMP(program->code.items + request.entry);
if_tried:
    if (!term_passes_prefilter(machine, pc[1], pc[2], frame))
        GO_TO(3);
    NEXT(4);
repeat:
    machine->needs_worklist = ++machine->repeats > MAX_REPEATS;
    if (machine->needs_worklist)
        return NO_CELL;
    NEXT(1);

count_outcome:
    counts[pc[1]]++;
    machine->has_missed = true;
    NEXT(2);
matched:
    machine->has_matched = true;
    NEXT(1);
count_match:
    counts[pc[1]] += machine->has_matched;
    machine->has_missed |= machine->has_matched;
    machine->has_matched = false;
    NEXT(2);
settle_misses:
    machine->needs_worklist = pc[1] && machine->has_missed;
    if (machine->needs_worklist)
        return NO_CELL;
    machine->has_missed = false;
    NEXT(2);
probe:
    if (!budget_may_lend(machine->budget, term_rule(program, pc[1])))
        GO_TO(2);
    machine->fuel = fuel;
    term_start_probe(machine, (ProbeState){term_rule(program, pc[1]), .height = HEIGHT(), .address = ADDRESS()});
    fuel = machine->fuel;
    NEXT(3);
end_probe:
    term_end_probe(machine);
    fuel = machine->fuel;
    NEXT(1);

stop: /* The fuel is the machine's. */
    if (!machine->probe.address || machine->needs_worklist)
        return NO_CELL;
    machine->budget->spent = true;
    frame = load_frame(machine, machine->probe.height);
    pc = program->code.items + machine->probe.address;
    term_end_probe(machine);
    fuel = machine->fuel;
    GO_TO(2);
halt:
    machine->top = top;
    machine->fuel = fuel;
    return machine->stack.items[0];
}
