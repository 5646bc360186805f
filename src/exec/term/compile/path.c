/* The paths of a rule: where they fork, and where they go when they fail. */
#include "exec/term/compile/emitter.h"

/* Beyond these, the general machine takes over. */
enum { MAX_PATHS = 64, MAX_PATH_STEPS = 1000 };
/* What rules leave to later ones takes room in each frame. Beyond this, only normal forms are worth it. */
enum { MAX_SHARED_VALUES = 100 };

static void diverge(Emitter *emitter)
{
    if (!emitter->paths->has_diverged && !emitter->path.is_dead) {
        emitter->paths->has_diverged = true;
        emitter->paths->shared = checkpoint(emitter);
    }
}

static void arrive_at_fork(Emitter *emitter, Fork *fork)
{
    if (fork->unmet) {
        arrive(emitter, &fork->unmet);
        EMIT(emitter, T_MATCHED);
        emitter->paths->has_noted_match = true;
    }
    arrive(emitter, &fork->failed);
}

uint32_t path_fork(Emitter *emitter, uint32_t ways)
{
    Paths *paths = emitter->paths;
    Progress *path = &emitter->path;
    bool is_new = path->depth == paths->forks.count;
    if (is_new && ways > 1 && paths->count > MAX_PATHS)
        path_hand_over(emitter);
    if (path->is_dead || ways == 1)
        return 0;
    diverge(emitter);
    if (is_new)
        vec_push(emitter->heap, &paths->forks, (Fork){.ways = ways, .has_matched = path->has_matched});
    Fork *fork = &paths->forks.items[path->depth++];
    assert(fork->ways == ways);
    if (emitter->is_muted && path->depth == paths->forks.count) {
        emitter->is_muted = false;
        arrive_at_fork(emitter, fork);
    }
    fork->is_open = fork->taken + 1 < ways;
    return fork->taken;
}

void path_cut(Emitter *emitter, size_t depth)
{
    for (; depth < emitter->path.depth; depth++)
        emitter->paths->forks.items[depth].is_open = false;
}

Label *path_failure(Emitter *emitter)
{
    diverge(emitter);
    Fork *fork = &emitter->paths->end;
    for (size_t depth = 0; depth < emitter->path.depth; depth++)
        if (emitter->paths->forks.items[depth].is_open)
            fork = &emitter->paths->forks.items[depth];
    return counts_misses(emitter) && emitter->path.has_matched && !fork->has_matched ? &fork->unmet : &fork->failed;
}

Label *path_give_up(Emitter *emitter)
{
    diverge(emitter);
    return &emitter->paths->end.failed;
}

Label *path_general(Emitter *emitter)
{
    return &emitter->paths->general;
}

void path_end(Emitter *emitter)
{
    assert(emitter->path.is_dead || !emitter->is_muted); /* the path before has come further */
    emitter->path.is_dead = emitter->is_muted = true;
}

void path_fail(Emitter *emitter)
{
    go_to(emitter, path_failure(emitter));
    path_end(emitter);
}

void path_ask_general(Emitter *emitter)
{
    go_to(emitter, path_general(emitter));
    path_end(emitter);
}

ValueId path_hand_over(Emitter *emitter)
{
    Paths *paths = emitter->paths;
    if (emitter->path.is_dead)
        return NONE_VALUE;
    paths->must_avoid_normal |= paths->calls_normal;
    emit_try(emitter, paths->rivals.errand, paths->member, paths->member);
    go_to(emitter, path_give_up(emitter));
    path_end(emitter);
    return NONE_VALUE;
}

bool path_goes_on(Emitter *emitter)
{
    if (++emitter->path.steps > MAX_PATH_STEPS)
        path_hand_over(emitter);
    return !emitter->path.is_dead;
}

void path_enter_scope(Emitter *emitter, Scope *scope)
{
    *scope = (Scope){emitter->paths->member * (2 * MAX_PATH_STEPS + 2) + emitter->path.scopes++, emitter->path.scope};
    emitter->path.scope = scope;
}

/* Moves on to the next way of the last fork that has one which can be reached. */
static bool next_path(Paths *paths)
{
    for (; paths->forks.count; paths->forks.count--) {
        Fork *fork = &vec_last(&paths->forks);
        if (fork->failed || fork->unmet) {
            assert(fork->taken + 1 < fork->ways);
            fork->taken++;
            return true;
        }
    }
    return false;
}

/* For what only the general machine can decide: it takes over this rule and all that follow. */
static void compile_general(Emitter *emitter, Paths *paths)
{
    arrive(emitter, &paths->general);
    if (paths->calls_normal && paths->rivals.errand != FIND_LOSERS)
        EMIT(emitter, T_REPEAT);
    emit_try(emitter, paths->rivals.errand, paths->member, UINT32_MAX);
    if (paths->rivals.errand == FIND_LOSERS)
        go_to(emitter, paths->rivals.done);
    else
        emit_unchanged(emitter);
}

static void compile_end(Emitter *emitter, Paths *paths)
{
    uint32_t counter = term_counter(paths->member, COUNT_UNMET);
    if (paths->has_noted_match) {
        arrive_at_fork(emitter, &paths->end);
        EMIT(emitter, T_COUNT_MATCH, counter);
        return;
    }
    if (paths->end.unmet) {
        arrive(emitter, &paths->end.unmet);
        EMIT(emitter, T_COUNT, counter);
    }
    arrive(emitter, &paths->end.failed);
}

bool path_compile_all(Emitter *emitter, Paths *paths, void (*compile)(Emitter *))
{
    assert(!emitter->is_muted);
    Paths *outer_paths = emitter->paths;
    Progress outer_path = emitter->path;
    Checkpoint start = checkpoint(emitter);
    size_t stack = emitter->stack.count;
    emitter->paths = paths;
    paths->symbol_count = emitter->program->symbols.count;
    paths->start = paths->shared = start;
    do {
        go_back(emitter, start);
        emitter->path = (Progress){0};
        emitter->is_muted = paths->count++ > 0;
        Scope scope;
        path_enter_scope(emitter, &scope);
        compile(emitter);
        assert(emitter->path.is_dead);
        emitter->stack.count = stack;
    } while (next_path(paths));
    emitter->is_muted = false;
    vec_free(emitter->heap, &paths->forks);
    emitter->free = start.free;
    if (paths->general)
        compile_general(emitter, paths);
    go_back(emitter, paths->shared.values <= MAX_SHARED_VALUES || paths->calls_normal ? paths->shared : start);
    bool may_fail = paths->end.failed || paths->end.unmet;
    if (may_fail)
        compile_end(emitter, paths);
    emitter->paths = outer_paths;
    emitter->path = outer_path;
    return may_fail;
}
