#include "driver/settings.h"

#include <ctype.h>

#include "graph/group.h"
#include "lang/constant.h"
#include "syntax/parse.h"

Settings *settings_new(Heap *heap, const Program *program)
{
    Settings *settings = heap_new(heap, Settings, 1);
    *settings =
        (Settings){program, {.heap = heap}, SETTING_AS_WRITTEN, SETTING_AS_WRITTEN, .max_rewrites = LIMIT_DEFAULT};
    settings->max_nodes = settings->max_rounds = LIMIT_DEFAULT;
    settings->options = heap_new(heap, Val, program->options.count);
    for (size_t i = 0; i < program->options.count; i++)
        settings->options[i] = program->options.items[i]->initial;
    settings->is_set = heap_new(heap, bool, program->options.count);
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
        program_help_with_names(program, diags);
    return false;
}

static bool is_operator_list(Val value)
{
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        if (value.items[i].kind != VAL_OP)
            return false;
    return value.kind == VAL_LIST;
}

bool settings_coerce(const Option *option, Val *value, Span place, Diags *diags)
{
    const char *name = option->def.name.data;
    if (option->initial.kind == VAL_FLOAT && value->kind == VAL_INT)
        *value = val_float(val_real(*value));
    if (!val_is_known(*value)) {
        diag_error(diags, place, "this gives the option `%s` no known value", name);
    } else if (option->def.index == OPTION_SUPPORTED && value->kind != VAL_NONE && !is_operator_list(*value)) {
        diag_error(diags, place, "the option `%s` is a list of operators, or `none`", name);
        diag_help(diags, "write it as `[Add, Mul]`");
    } else if (option->def.index == OPTION_BACKEND &&
               (value->kind != VAL_STRING || !group_is_backend_name(val_text(*value)))) {
        diag_error(diags, place, "the option `%s` is a name of letters, digits and `_`, such as \"npu\"", name);
    } else if (option->def.index == OPTION_CHECK_KERNELS && value->kind != VAL_NONE && value->kind != VAL_BOOL) {
        diag_error(diags, place, "the option `%s` is `true`, `false` or `none`", name);
    } else if (option->def.index == OPTION_MIN_GROUP && (value->kind != VAL_INT || value->integer < 1)) {
        diag_error(diags, place, "the option `%s` is a number of nodes, 1 or more", name);
    } else {
        return option_check_kind(option, *value, place, diags);
    }
    return false;
}

/* Numbers the operators in a list that the dialect has or leaves open, and reports the first that it does not. */
static bool intern_operators(Settings *settings, const Expr *list, Diags *diags)
{
    const Dialect *dialect = settings->program->dialect;
    expr_each (item, list->kind == EXPR_LIST ? list->first : list) {
        if (item->kind != EXPR_OPERATOR || op_find(&settings->ops, item->name))
            continue;
        Op op = {.name = arena_str(&settings->arena, item->name)};
        if (!dialect || op_domain(op.name).length || dialect->describe(dialect, &op)) {
            op_intern(&settings->arena, &settings->ops, op.name);
            continue;
        }
        Suggestion suggestion = {.wrong = op.name};
        dialect->suggest_op(dialect, &suggestion);
        diag_error(diags, item->span, "unknown operator `%s`", op.name.data);
        diag_suggest(diags, &suggestion);
        return false;
    }
    return true;
}

/* A constant, which may name operators that no rule does. */
static bool read_value(Settings *settings, const Expr *expr, Val *value, Diags *diags)
{
    if (!settings->ops.ops.count)
        op_table_init(settings->arena.heap, &settings->ops, &settings->program->ops);
    return intern_operators(settings, expr, diags) &&
           constant_value(&(ConstantContext){&settings->arena, diags, .ops = &settings->ops}, expr, value);
}

bool settings_set(Settings *settings, Str name, Val value, Span place, Diags *diags)
{
    bool found = false;
    vec_each (option, &settings->program->options) {
        if (!str_equal((*option)->def.name, name))
            continue;
        Val coerced = value;
        if (!settings_coerce(*option, &coerced, place, diags))
            return false;
        settings->options[(*option)->def.index] = coerced;
        settings->is_set[(*option)->def.index] = true;
        found = true;
    }
    return found || report_unknown(settings->program, "option", 1U << DECL_OPTION, name, place, diags);
}

/* Whether the option lists strings, and the text gives them without quotes: `[fc.0.weight, onnx::MatMul_7]`. */
static bool lists_bare_names(const Option *option, Str text)
{
    return option->initial.kind == VAL_LIST && option->initial.count && option->initial.items[0].kind == VAL_STRING &&
           !memchr(text.data, '"', text.length) && !str_is(text, "none");
}

/* The brackets may be left out. */
static Val read_bare_names(Arena *arena, Str text)
{
    if (str_starts_with(text, str_of("[")) && str_ends_with(text, str_of("]")))
        text = arena_str(arena, (Str){text.data + 1, text.length - 2});
    Val *names = arena_new(arena, Val, text.length);
    size_t count = 0;
    for (const char *at = text.data; *(at += strspn(at, ", ")); at += strcspn(at, ", "))
        names[count++] = val_string(arena_str(arena, (Str){at, strcspn(at, ", ")}));
    return val_list(names, count);
}

/* Such as `True` or `yes`, which would be taken for an operator or a variable. */
static bool is_other_truth(Str text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!isalpha((unsigned char)text.data[i]))
            return false;
    return !str_is(text, "true") && !str_is(text, "false");
}

bool settings_set_text(Settings *settings, Str name, Str text, Diags *diags)
{
    const Option *option = NULL;
    vec_each (candidate, &settings->program->options)
        if (str_equal((*candidate)->def.name, name))
            option = *candidate;
    text = arena_str(&settings->arena, text);
    if (option && lists_bare_names(option, text))
        return settings_set(settings, name, read_bare_names(&settings->arena, text), (Span){0}, diags);
    if (option && option->initial.kind == VAL_BOOL && is_other_truth(text)) {
        diag_error(diags, (Span){0}, "the option `%s` is `true` or `false`, not `%s`", option->def.name.data,
                   text.data);
        return false;
    }
    Val value = val_string(text);
    bool is_word = option && option->initial.kind == VAL_NONE && parse_is_plain_name(text);
    if (option && !is_word && (option->initial.kind != VAL_STRING || text.data[0] == '"')) {
        Source *source = arena_copy(&settings->arena, &(Source){"--set", text}, 1, sizeof(Source));
        const Expr *expr = parse_expression(&settings->arena, source, diags);
        if (!expr || !read_value(settings, expr, &value, diags))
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

static const Def *find_start(const Program *program, const Module *module, Str name)
{
    const Def *def = program_lookup(program, module, NAMES_STEP, name);
    if (!def)
        def = program_lookup(program, module, NAMES_RULE, name);
    return def;
}

/* It is plain that a file's default gives way to another of its pipelines, but not to one of another file or of the
 * built-in library. */
static void warn_of_dropped_files(const Program *program, const Def *start, Diags *diags)
{
    bool is_builtin = !start->module || start->module->is_builtin;
    vec_each (root, &program->roots) {
        bool is_its_own = find_start(program, *root, start->name) == start && ((*root)->is_builtin || !is_builtin);
        if (is_its_own || !(*root)->steps)
            continue;
        diag_warning(diags, SPAN_OF_FILE((*root)->source.path), "`%s` runs instead of what this file would run",
                     start->name.data);
        diag_help(diags, "to run both, name them in one `pipeline default { ... }`, and choose no other pipeline");
    }
}

bool settings_start_at(Settings *settings, const Module *module, Str name, Span place, Diags *diags)
{
    const Program *program = settings->program;
    const Def *def = NULL;
    for (size_t i = module ? 1 : program->roots.count; i-- > 0 && !def;)
        def = find_start(program, module ? module : program->roots.items[i], name);
    if (!def)
        return report_unknown(program, "pipeline, pass or rule",
                              1U << DECL_RULE | 1U << DECL_PASS | 1U << DECL_PIPELINE, name, place, diags);
    if (!module)
        warn_of_dropped_files(program, def, diags);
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

bool settings_may_saturate(const Settings *settings)
{
    if (settings->order != SETTING_AS_WRITTEN)
        return settings->order == ORDER_SATURATE;
    vec_each (pass, &settings->program->passes)
        if ((*pass)->order == ORDER_SATURATE)
            return true;
    return false;
}
