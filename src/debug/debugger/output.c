/* How steps, the position and the diagnostics of a run are shown. */
#include "base/printable.h"
#include "debug/debugger/session.h"
#include "observe/abbreviate.h"
#include "observe/preview.h"

void output_diagnostics(Debugger *debugger, const Diags *diags, size_t first)
{
    Diags *to = debugger->diags;
    for (size_t i = 0; i < diags->items.count; i++) {
        Diagnostic *original = &diags->items.items[i];
        bool is_old = i < first && original->severity != SEVERITY_ERROR;
        vec_each (known, &to->items)
            is_old |= str_equal(writer_contents(&known->text), writer_contents(&original->text));
        if (is_old)
            continue;
        Diagnostic copy = {original->severity, .text = writer_to_memory(&to->heap)};
        writer_str(&copy.text, writer_contents(&original->text));
        vec_push(&to->heap, &to->items, copy);
        if (copy.severity == SEVERITY_ERROR)
            to->errors++;
        else
            to->warnings++;
    }
}

void output_heading(const Debugger *debugger, uint64_t position, const Rule *rule, const Pass *pass)
{
    printable_printf(debugger->out, "step %llu: %s in pass %s", (unsigned long long)position + 1, rule->def.name.data,
                     pass->def.name.data);
    if (rule_is_whole(rule))
        writer_text(debugger->out, ", on the whole graph");
}

void output_step_line(const Debugger *debugger, Graph *graph, const Event *step)
{
    output_heading(debugger, step->step, step->rule, step->pass);
    if (step->node) {
        Arena scratch = {.heap = debugger->heap};
        writer_text(debugger->out, ", at ");
        nodes_write_label(&(Scribe){graph, &scratch, debugger->out}, step->node);
        arena_free(&scratch);
    }
    writer_char(debugger->out, '\n');
}

void output_rewrite(Debugger *debugger, Graph *graph, const Event *step)
{
    ArenaMark mark = arena_mark(&debugger->scratch);
    if (step->rule->def.decl) {
        writer_text(debugger->out, "  ");
        preview_write_place(debugger->out, step->rule);
        writer_char(debugger->out, '\n');
    }
    RewritePreview rewrite = preview_rewrite(&debugger->scratch, graph, step->matcher, step->rule);
    abbreviate_write_step(debugger->out, &rewrite);
    arena_rewind(&debugger->scratch, mark);
}

void output_position(const Debugger *debugger)
{
    static const char *const ENDS[] = {[RUN_DONE] = "has ended",
                                       [RUN_FAILED] = "has failed",
                                       [RUN_MISUSED] = "has failed",
                                       [RUN_UNSETTLED] = "has given up"};
    if (debugger->next) {
        writer_text(debugger->out, "next is ");
        output_step_line(debugger, debugger->graph, debugger->next);
        return;
    }
    assert(debugger->run->result.end != RUN_STOPPED);
    size_t nodes = debugger->graph->operator_count;
    writer_printf(debugger->out, "the run %s after %llu step%s, with %zu node%s\n", ENDS[debugger->run->result.end],
                  (unsigned long long)debugger->position, plural_s(debugger->position), nodes, plural_s(nodes));
}
