#include "cli/outline.h"

#include "base/printable.h"
#include "formats/text/text.h"
#include "ir/ir.h"

static void write_steps(const Program *program, const Step *steps, int depth, Writer *out);

/* As it was written, on one line. */
static void write_source(Span span, Writer *out)
{
    Str text = span_text(span);
    for (size_t start = 0, end = 0; end <= text.length; end++) {
        if (end < text.length && (unsigned char)text.data[end] > ' ')
            continue;
        if (end > start)
            printable_printf(out, "%s%.*s", start ? " " : "", (int)(end - start), text.data + start);
        start = end + 1;
    }
}

static void write_condition(const Program *program, uint32_t index, Writer *out)
{
    write_source(program->conditions.items[index].ir->span, out);
}

static void write_settings(const Step *step, Writer *out)
{
    const char *separator = "(";
    expr_each (setting, step->decl->parameters) {
        writer_printf(out, "%s%.*s=", separator, STR_ARG(setting->name));
        write_source(setting->first->span, out);
        separator = ", ";
    }
    writer_char(out, ')');
}

static void write_step(const Program *program, const Step *step, int depth, Writer *out)
{
    writer_printf(out, "%*s", 2 * depth, "");
    switch (step->kind) {
    case STEP_PASS: printable_write(out, step->pass->def.name); break;
    case STEP_PIPELINE: writer_str(out, step->pipeline->def.name); break;
    case STEP_REPEAT: writer_text(out, "repeat"); break;
    case STEP_BRANCH:
        writer_text(out, "if ");
        write_condition(program, step->condition, out);
        break;
    }
    if (step->settings)
        write_settings(step, out);
    writer_char(out, '\n');
    write_steps(program, step->body, depth + 1, out);
    if (step->otherwise) {
        writer_printf(out, "%*selse\n", 2 * depth, "");
        write_steps(program, step->otherwise, depth + 1, out);
    }
}

static void write_steps(const Program *program, const Step *steps, int depth, Writer *out)
{
    for (const Step *step = steps; step; step = step->next)
        write_step(program, step, depth, out);
}

/* Ends a heading with where the thing is defined. */
static void write_place(const Def *def, Writer *out)
{
    uint32_t line, column;
    if (def->decl) {
        span_position(def->decl->span, &line, &column);
        printable_printf(out, "  # %s:%u", def->module->source.path, line);
    } else {
        printable_printf(out, "  # %s", def->module ? def->module->source.path : "built in");
    }
    writer_char(out, '\n');
}

static void write_pass(const Program *program, const Pass *pass, Writer *out)
{
    printable_printf(out, "pass %s", pass->def.name.data);
    if (pass->order != ORDER_NODE_FIRST)
        writer_printf(out, ", %s", program_order_name(pass->order));
    if (pass->walk == WALK_BACKWARD)
        writer_text(out, ", backward");
    if (pass->once)
        writer_text(out, ", once");
    vec_each (required, &pass->required)
        writer_printf(out, ", requires %s", (*required)->def.name.data);
    if (pass->where) {
        writer_text(out, ", where ");
        write_condition(program, pass->where - 1, out);
    }
    if (!pass->def.module && rule_has(pass->members.items[0].rule, NATIVE_FROM_HOST))
        writer_text(out, "  # from a plug-in\n");
    else
        write_place(&pass->def, out);
    vec_each (member, &pass->members)
        if (pass->def.module)
            writer_printf(out, "  %s\n", member->rule->def.name.data);
}

void outline_write(const Program *program, Writer *out)
{
    vec_each (pipeline, &program->pipelines) {
        writer_printf(out, "pipeline %s", (*pipeline)->def.name.data);
        write_place(&(*pipeline)->def, out);
        write_steps(program, (*pipeline)->steps, 1, out);
    }
    vec_each (pass, &program->passes)
        if ((*pass)->def.decl || (*pass)->members.count)
            write_pass(program, *pass, out);
    vec_each (option, &program->options) {
        writer_printf(out, "option %s = ", (*option)->def.name.data);
        text_write_value(NULL, &program->ops, out, (*option)->initial);
        if ((*option)->choices.kind == VAL_LIST) {
            writer_text(out, " tune ");
            text_write_value(NULL, &program->ops, out, (*option)->choices);
        }
        write_place(&(*option)->def, out);
    }
}
