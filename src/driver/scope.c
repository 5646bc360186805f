/* What the settings of a step change while it runs. */
#include "driver/driver.h"

/* What is known to fire nowhere may fire under other settings. */
static void forget_idleness(Driver *driver)
{
    memset(driver->idle_at, 0, driver->program->rules.count * sizeof *driver->idle_at);
}

/* Operators that only the settings name have no number in the graph yet. */
static Val with_graph_ops(Driver *driver, Val value)
{
    if (value.kind == VAL_OP && value.id >= driver->program->ops.ops.count)
        return val_id(VAL_OP, graph_intern_op(driver->graph, driver->settings->ops.ops.items[value.id].name));
    if (value.kind != VAL_LIST)
        return value;
    Val *items = arena_new(&driver->graph->arena, Val, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        items[i] = with_graph_ops(driver, value.items[i]);
    return val_list(items, value.count);
}

void scope_start(Driver *driver)
{
    const Program *program = driver->program;
    Arena *arena = &driver->graph->arena;
    driver->disabled = arena_copy(arena, driver->settings->disabled, program->defs.count, sizeof(bool));
    driver->options = arena_new(arena, Val, program->options.count);
    for (size_t i = 0; i < program->options.count; i++)
        driver->options[i] = with_graph_ops(driver, driver->settings->options[i]);
}

/* Computes the options that the step sets, all from the values that they had before it. */
static bool compute_options(Driver *driver, const Step *step, Val *options)
{
    for (const StepSetting *setting = step->settings; setting; setting = setting->next) {
        if (setting->kind != SETS_OPTION || (setting->is_default && driver->settings->is_set[setting->target->index]))
            continue;
        Val *value = &options[setting->target->index];
        *value = matcher_compute(driver->matcher, setting->expression);
        if (!settings_coerce((const Option *)setting->target, value, setting->span, driver->diags))
            return false;
    }
    return true;
}

/* Keys are numbered from 1, as they come. */
static uint32_t number_of(Heap *heap, IntMap *numbers, uint64_t key)
{
    uint32_t *number = intmap_at(heap, numbers, key);
    if (!*number)
        *number = (uint32_t)numbers->count;
    return *number;
}

static bool are_same_options(const Driver *driver, const Val *options)
{
    for (size_t i = 0; i < driver->program->options.count; i++)
        if (!val_identical(options[i], driver->options[i]))
            return false;
    return true;
}

/* A step keeps its number within one outer scope, for as long as it computes the same options. */
static uint32_t number_scope(Driver *driver, const Step *step)
{
    Heap *heap = driver->graph->heap;
    uint64_t step_number = number_of(heap, &driver->step_numbers, (uintptr_t)step);
    uint32_t *number = intmap_at(heap, &driver->scope_numbers, step_number << 32 | driver->scope_number);
    if (!*number || !are_same_options(driver, driver->scope_options.items[*number - 1])) {
        const Val *options =
            arena_copy(&driver->graph->arena, driver->options, driver->program->options.count, sizeof(Val));
        vec_push(heap, &driver->scope_options, options);
        *number = (uint32_t)driver->scope_options.count;
    }
    return *number;
}

static void enter(Driver *driver, const Step *step, Scope *scope)
{
    Heap *heap = driver->graph->heap;
    *scope = (Scope){step, driver->scope};
    driver->scope = scope;
    driver->scope_number = number_scope(driver, step);
    for (const StepSetting *setting = step->settings; setting; setting = setting->next) {
        if (setting->kind == SETS_WHERE)
            vec_push(heap, &driver->wheres, setting->expression);
        if (setting->kind == SETS_NONE)
            driver->disabled[setting->target->id] = true;
    }
}

void scope_run(Driver *driver, const Step *step, void (*run)(Driver *, const Step *))
{
    Heap *heap = driver->graph->heap;
    size_t option_bytes = driver->program->options.count * sizeof(Val), def_count = driver->program->defs.count;
    Val *outer = heap_new(heap, Val, 2 * driver->program->options.count),
        *inner = outer + driver->program->options.count;
    bool *disabled = memcpy(heap_new(heap, bool, def_count), driver->disabled, def_count);
    size_t wheres = driver->wheres.count;
    uint32_t scope_number = driver->scope_number;
    memcpy(outer, driver->options, option_bytes);
    memcpy(inner, driver->options, option_bytes);
    if (compute_options(driver, step, inner)) {
        Scope scope;
        memcpy(driver->options, inner, option_bytes);
        enter(driver, step, &scope);
        forget_idleness(driver);
        run(driver, step);
        forget_idleness(driver);
        driver->scope = scope.outer;
    } else {
        driver->end = RUN_FAILED;
    }
    driver->wheres.count = wheres;
    driver->scope_number = scope_number;
    memcpy(driver->options, outer, option_bytes);
    memcpy(driver->disabled, disabled, def_count);
    heap_free(heap, outer);
    heap_free(heap, disabled);
}

const Step *scope_stand_in(const Scope **scope, const Def *def)
{
    for (const Scope *at = *scope; at; at = at->outer) {
        for (const StepSetting *setting = at->step->settings; setting; setting = setting->next) {
            if (setting->kind == SETS_STEP && setting->target == def) {
                *scope = at->outer;
                return setting->stand_in;
            }
        }
    }
    return NULL;
}

bool scope_admits(Driver *driver, NodeId value)
{
    vec_each (where, &driver->wheres)
        if (!matcher_holds(driver->matcher, *where, value))
            return false;
    return true;
}
