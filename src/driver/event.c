/* Telling the observers, and asking the controller. */
#include "driver/driver.h"

static Event complete(const PassRun *run, Event event)
{
    event.pass = run->pass;
    event.enabled = run->enabled;
    event.is_left_out = run->driver->is_left_out;
    event.options = run->driver->options;
    event.wheres = &run->driver->wheres;
    event.order = run->order;
    event.round = run->round;
    event.rounds_behind = MAX(run->last_round, run->round) - run->round;
    event.step = run->driver->changes;
    event.matcher = run->driver->matcher;
    return event;
}

bool driver_allows(const PassRun *run, Event step)
{
    Driver *driver = run->driver;
    if (!driver_goes_on(driver))
        return false;
    const Controller *controller = driver->request->controller;
    if (!controller)
        return true;
    Event event = complete(run, step);
    Verdict verdict = controller->decide(controller->context, driver->graph, &event);
    if (verdict == VERDICT_STOP)
        driver->end = RUN_STOPPED;
    return verdict == VERDICT_FIRE;
}

bool driver_may_fire(const PassRun *run, const Rule *rule, NodeId value)
{
    if (!run->driver->request->controller)
        return driver_goes_on(run->driver);
    return driver_allows(run, (Event){EVENT_FIRED, .rule = rule, .node = value, .count = 1});
}

void driver_emit(const PassRun *run, Event event)
{
    if (!run->driver->request->observers)
        return;
    event = complete(run, event);
    bool is_detail = event.kind != EVENT_PASS_BEGIN && event.kind != EVENT_PASS_END;
    for (const Observer *observer = run->driver->request->observers; observer; observer = observer->next)
        if (observer->detailed || !is_detail)
            observer->notify(observer->context, run->driver->graph, &event);
}
