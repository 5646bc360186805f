/* Passes that are written in C. */
#include "analysis/refine.h"
#include "api/context.h"
#include "api/extend.h"
#include "exec/native.h"
#include "exec/vm/vm.h"

typedef struct Callbacks {
    Native native;
    rg_visitor *pass;
    void *data;
} Callbacks;

/* A pass always has an attempt open, which holds its drafts and becomes that of its next rewrite. */
typedef struct PassTask {
    const Rule *rule;
    const NodeFilter *filter;
    Change change;
    Writer refusal;
    uint64_t count;
} PassTask;

static void open_attempt(Matcher *matcher, const Rule *rule)
{
    vm_open(matcher, rule, &matcher->compiled->rules[rule->def.index], &NONE, 1);
}

static bool plan_replacement(rg_context *context, Val root, Val result)
{
    Matcher *matcher = context->matcher;
    const PassTask *task = context->task;
    if (matcher->call.fault)
        return false;
    if (graph_region(context->graph, graph_outermost(context->graph, context->graph->infos[root.id].region))->foreign ||
        !task->filter->admits(task->filter->context, root.id)) {
        vm_refuse(matcher, "the pass does not apply to the node");
        return false;
    }
    vm_attempt(matcher)->self = root.id;
    context_note_opened(context, graph_producer(context->graph, root.id));
    if (!vm_propose(matcher, val_list(&root, 1), result.kind == VAL_LIST ? result : val_list(&result, 1)))
        return false;
    if (!context_has_failed(context) && budget_step(matcher->budget, task->rule))
        return true;
    vm_refuse(matcher, "the run is ending");
    return false;
}

/* A node's outputs may be replaced one by one. */
static void note_successor(rg_context *context, NodeId node)
{
    rg_value handle = context_handle(context, val_node(node));
    if (handle != context->replaced)
        context->resumed = context_handle(context, val_node(context->graph->infos[node].next));
    context->replaced = handle;
}

static const char *replace(rg_context *context, Val root, Val result)
{
    Matcher *matcher = context->matcher;
    PassTask *task = context->task;
    bool is_ready = plan_replacement(context, root, result);
    if (is_ready) {
        note_successor(context, graph_producer(context->graph, root.id));
        matcher_commit(matcher, &task->change);
        task->change.built.count = task->change.rewired.count = task->change.retyped.count = 0;
        task->count++;
    } else {
        task->refusal.length = 0;
        writer_text(&task->refusal, matcher->call.fault ? matcher->call.fault : "the result does not fit");
        vm_settle_fault(matcher);
    }
    matcher_end(matcher);
    open_attempt(matcher, task->rule);
    context_forget(context);
    return is_ready ? NULL : writer_contents(&task->refusal).data;
}

static const char SPENT[] = "the callback has failed";

const char *rg_replace(rg_context *context, rg_value node, rg_value result)
{
    CONTEXT_GUARD(context, SPENT);
    Val root = context_value(context, node), value = context_value(context, result);
    bool is_attached = root.kind == VAL_NODE && graph_has(context->graph, root.id, NODE_ATTACHED);
    if (!context_require(context, context->role == ROLE_PASS, __func__, "a native pass") ||
        !context_require(context, is_attached, __func__, "a value of the graph"))
        return SPENT;
    return replace(context, root, value);
}

static uint64_t run_pass(const PassContext *pass)
{
    Matcher *matcher = pass->matcher;
    const Rule *rule = pass->rule;
    const Callbacks *callbacks = (const Callbacks *)rule->native;
    PassTask task = {rule, &pass->filter, .refusal = writer_to_memory(matcher->heap)};
    rg_context context = {ROLE_PASS, matcher->graph, matcher, NO_NODE, "the pass", rule->def.name.data, .task = &task};
    bool was_terse = matcher->call.is_terse;
    matcher->call.is_terse = false;
    open_attempt(matcher, rule);
    context_open(&context);
    context_visit(&context, callbacks->pass, callbacks->data);
    context_close(&context);
    vm_settle_fault(matcher);
    matcher_end(matcher);
    matcher->call.is_terse = was_terse;
    change_free(matcher->heap, &task.change);
    writer_free(&task.refusal);
    if (task.count)
        refine_infer_again(matcher->graph);
    return task.count;
}

rg_status rg_rules_add_pass(rg_rules *rules, const char *name, rg_visitor *pass, void *data, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    Callbacks *callbacks = arena_new(&rules->program->arena, Callbacks, 1);
    *callbacks = (Callbacks){{.run = run_pass, .traits = NATIVE_CHANGES_RESULTS}, pass, data};
    bool is_added = (pass || extend_refuse(&log->diags, "a pass needs a callback")) &&
                    extend_add_native(rules->program, name, &callbacks->native, &log->diags);
    return extend_leave(&guard, rules, is_added);
}
