/* The budget, of which the loop holds a small grant at a time. */
#include "exec/term/machine.h"
#include "exec/vm/vm.h"

enum { FUEL_CHUNK = 10000 };

void term_settle(Machine *machine)
{
    machine->budget->steps += machine->granted - machine->fuel;
    machine->granted = machine->fuel;
}

static void note_last_steps(Machine *machine)
{
    for (uint32_t i = 0; i < machine->program->pass->members.count; i++) {
        uint64_t total = machine->counts[term_counter(i, COUNT_FIRED)];
        total += machine->counts[term_counter(i, COUNT_IN_CONDITION)];
        if (total != machine->earlier_counts[i])
            machine->budget->last_step[term_rule(machine->program, i)->def.index] = machine->budget->steps;
        machine->earlier_counts[i] = total;
    }
}

static uint64_t steps_left(const Budget *budget)
{
    return budget->work > budget->max_work ? 0 : budget->max_steps - budget->steps;
}

bool term_refuel(Machine *machine)
{
    term_settle(machine);
    if (!machine->probe.address)
        note_last_steps(machine);
    /* The last grant is the window in which the rules that never settle show. */
    uint64_t left = steps_left(machine->budget), window = budget_window(machine->budget->max_steps);
    machine->fuel = machine->granted = left > window ? MIN(left - window, FUEL_CHUNK) : left;
    return left > 0;
}

void term_limit_fuel(Machine *machine)
{
    term_settle(machine);
    machine->fuel = machine->granted = MIN(machine->fuel, steps_left(machine->budget));
}

void term_start_probe(Machine *machine, ProbeState place)
{
    assert(!machine->probe.address && place.address);
    term_settle(machine);
    machine->probe = place;
    machine->probe.budget = budget_lend(machine->budget);
    machine->probe.fuel = machine->fuel;
    machine->probe.tasks = machine->tasks.count;
    machine->fuel = machine->granted = steps_left(machine->budget);
}

void term_end_probe(Machine *machine)
{
    term_drop_tasks(machine, machine->probe.tasks);
    budget_take_back(machine->budget, machine->probe.budget, machine->probe.rule);
    machine->fuel = machine->granted = machine->probe.fuel;
    machine->probe.address = 0;
}
