#include "driver/replay.h"

Replayed replay_request(const Replay *replay, Heap *heap, RunRequest request, Diags *diags)
{
    const Program *program = replay->compiled->program;
    Graph *graph = graph_new(heap, &program->ops);
    if (!replay->read(replay->context, graph, diags))
        return (Replayed){.end = RUN_FAILED};
    request.compiled = replay->compiled;
    if (!request.settings)
        request.settings = replay->settings;
    request.counts = heap_new(heap, RuleCounts, program->rules.count);
    return (Replayed){graph, run_program(&request, graph, diags), request.counts};
}

Replayed replay_run(const Replay *replay, Heap *heap, const Observer *observers, const Controller *controller,
                    Diags *diags)
{
    return replay_request(replay, heap, (RunRequest){.observers = observers, .controller = controller}, diags);
}

static Verdict stop_at(void *steps, Graph *graph, const Event *event)
{
    (void)graph;
    return event->step < *(const uint64_t *)steps ? VERDICT_FIRE : VERDICT_STOP;
}

Replayed replay_steps(const Replay *replay, Heap *heap, uint64_t steps, Diags *diags)
{
    return replay_run(replay, heap, NULL, &(Controller){stop_at, &steps}, diags);
}
