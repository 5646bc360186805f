#include "driver/settings.h"

#include "lang/constant.h"
#include "lang/parse.h"

Settings *settings_new(Heap *heap, const Program *program)
{
    Settings *settings = heap_new(heap, Settings, 1);
    *settings =
        (Settings){program, {.heap = heap}, SETTING_AS_WRITTEN, SETTING_AS_WRITTEN, .max_rewrites = LIMIT_DEFAULT};
    settings->options = heap_new(heap, Val, program->options.count);
    for (size_t i = 0; i < program->options.count; i++)
        settings->options[i] = program->options.items[i]->initial;
    settings->disabled = heap_new(heap, bool, program->defs.count);
    settings->chosen = heap_new(heap, bool, program->defs.count);
    return settings;
}

static bool report_unknown(const Program *program, const char *what, unsigned kinds, Str name, Span place, Diags *diags)
{
    Suggestion suggestion = {.wrong = name};
    vec_each (def, &program->defs)
        if (kinds & 1U << (*def)->kind)
            suggestion_offer(&suggestion, (*def)->name);
    diag_error(diags, place, "there is no %s `%.*s`", what, STR_ARG(name));
    if (!diag_suggest(diags, &suggestion))
        diag_help(diags, "`regraft list` shows what the rules define");
    return false;
}

bool settings_set(Settings *settings, Str name, Val value, Span place, Diags *diags)
{
    bool found = false;
    vec_each (option, &settings->program->options) {
        if (!str_equal((*option)->def.name, name))
            continue;
        ValKind kind = (*option)->initial.kind;
        Val fitted = kind == VAL_FLOAT && value.kind == VAL_INT ? val_float(val_real(value)) : value;
        if (fitted.kind != kind && kind != VAL_NONE && (fitted.kind != VAL_NONE || kind == VAL_BOOL)) {
            diag_error(diags, place, "the option `%.*s` is %s, not %s", STR_ARG(name), val_kind_name(kind),
                       val_kind_name(value.kind));
            return false;
        }
        settings->options[(*option)->def.index] = fitted;
        found = true;
    }
    return found || report_unknown(settings->program, "option", 1U << DECL_OPTION, name, place, diags);
}

bool settings_set_text(Settings *settings, Str name, Str text, Diags *diags)
{
    const Option *option = NULL;
    vec_each (candidate, &settings->program->options)
        if (str_equal((*candidate)->def.name, name))
            option = *candidate;
    text = arena_str(&settings->arena, text);
    Val value = val_string(text);
    bool is_word = option && option->initial.kind == VAL_NONE && parse_is_plain_name(text);
    if (option && !is_word && (option->initial.kind != VAL_STRING || text.data[0] == '"')) {
        Source *source = arena_copy(&settings->arena, &(Source){"--set", text}, 1, sizeof(Source));
        const Expr *expr = parse_expression(&settings->arena, source, diags);
        if (!expr ||
            !constant_value(&(ConstantContext){&settings->arena, diags, NULL, &settings->program->ops}, expr, &value))
            return false;
    }
    return settings_set(settings, name, value, (Span){0}, diags);
}

static bool mark(const Program *program, bool *marks, Str name, Diags *diags)
{
    bool found = false;
    vec_each (def, &program->defs)
        if (((*def)->kind == DECL_RULE || (*def)->kind == DECL_PASS) && str_equal((*def)->name, name))
            found = marks[(*def)->id] = true;
    return found || report_unknown(program, "rule or pass", 1U << DECL_RULE | 1U << DECL_PASS, name, (Span){0}, diags);
}

bool settings_disable(Settings *settings, Str name, Diags *diags)
{
    return mark(settings->program, settings->disabled, name, diags);
}

bool settings_only(Settings *settings, Str name, Diags *diags)
{
    settings->has_chosen = true;
    return mark(settings->program, settings->chosen, name, diags);
}

bool settings_start_at(Settings *settings, const Module *module, Str name, Span place, Diags *diags)
{
    const Program *program = settings->program;
    const Def *def = NULL;
    for (size_t i = module ? 1 : program->roots.count; i-- > 0 && !def;) {
        const Module *root = module ? module : program->roots.items[i];
        def = program_lookup(program, root, NAMES_STEP, name);
        def = def ? def : program_lookup(program, root, NAMES_RULE, name);
    }
    if (!def)
        return report_unknown(program, "pipeline, pass or rule",
                              1U << DECL_RULE | 1U << DECL_PASS | 1U << DECL_PIPELINE, name, place, diags);
    Step *step = arena_new(&settings->arena, Step, 1);
    if (def->kind == DECL_PIPELINE) {
        *step = (Step){STEP_PIPELINE, .pipeline = (const Pipeline *)def};
    } else if (def->kind == DECL_PASS) {
        *step = (Step){STEP_PASS, .pass = (const Pass *)def};
    } else {
        /* A rule runs as the first pass that has it, with the other rules off. */
        vec_each (pass, &program->passes)
            vec_each (member, &(*pass)->members)
                if (&member->rule->def == def && !step->pass)
                    *step = (Step){STEP_PASS, .pass = *pass};
        settings->has_chosen = settings->chosen[def->id] = true;
    }
    settings->steps = step;
    return true;
}
