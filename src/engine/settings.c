/* Settings by name, with values as they are typed. */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "engine/engine.h"

typedef struct Request {
    rg_settings *handle;
    Settings *settings;
    const char *key, *value;
    Diags *diags;
} Request;

static bool expected(const Request *request, const char *what)
{
    diag_error(request->diags, (Span){0}, "`%s` takes %s, not `%s`", request->key, what, request->value);
    return false;
}

/* Stores 0 for the first word and 1 for the second. */
static bool read_choice(const Request *request, const char *first, const char *second, int *choice)
{
    bool is_second = strcmp(request->value, second) == 0;
    if (!is_second && strcmp(request->value, first) != 0)
        return expected(request, arena_printf(&request->settings->arena, "`%s` or `%s`", first, second));
    *choice = is_second;
    return true;
}

static bool read_switch(const Request *request, bool *on)
{
    int choice = *on;
    bool ok = read_choice(request, "false", "true", &choice);
    *on = choice;
    return ok;
}

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *read_count(const char *text, int64_t *count)
{
    if (*text < '0' || *text > '9')
        return NULL;
    char *end;
    errno = 0;
    *count = strtoll(text, &end, 10);
    return errno ? NULL : end;
}

static bool is_count(const char *text, int64_t *count)
{
    const char *end = read_count(text, count);
    return end && !*end;
}

/* What stands before `sign`, which points into the value. */
static Str name_before(const Request *request, const char *sign)
{
    return arena_str(&request->settings->arena, (Str){request->value, (size_t)(sign - request->value)});
}

static bool set_order(const Request *request)
{
    for (Order order = 0; order <= ORDER_SATURATE; order++) {
        if (strcmp(request->value, program_order_name(order)) == 0) {
            request->settings->order = (int)order;
            return true;
        }
    }
    return expected(request, "`node-first`, `rule-first` or `saturate`");
}

static bool set_walk(const Request *request)
{
    _Static_assert(WALK_FORWARD == 0 && WALK_BACKWARD == 1, "the order of the words");
    return read_choice(request, "forward", "backward", &request->settings->walk);
}

static bool set_once(const Request *request)
{
    return read_switch(request, &request->settings->once);
}

static bool set_freeze(const Request *request)
{
    return read_switch(request, &request->settings->freeze);
}

static bool set_check_each(const Request *request)
{
    return read_switch(request, &request->settings->check_each);
}

static bool set_verify(const Request *request)
{
    return read_switch(request, &request->settings->verify);
}

static bool set_status(const Request *request)
{
    return read_switch(request, &request->handle->wants_status);
}

static bool set_profile(const Request *request)
{
    return read_switch(request, &request->handle->wants_times);
}

static bool set_no_inference(const Request *request)
{
    return read_switch(request, &request->settings->shapes.skip_inference);
}

static bool set_trust_shapes(const Request *request)
{
    return read_switch(request, &request->settings->shapes.trust);
}

static bool set_discard_shapes(const Request *request)
{
    int only_outputs;
    if (!read_choice(request, "all", "outputs", &only_outputs))
        return false;
    request->settings->shapes.discard = only_outputs ? DISCARD_OUTPUTS : DISCARD_ALL;
    return true;
}

static bool read_limit(const Request *request, int64_t *limit)
{
    int64_t count;
    if (!is_count(request->value, &count))
        return expected(request, "a whole number, 0 for no limit");
    *limit = count;
    return true;
}

static bool set_max_rewrites(const Request *request)
{
    return read_limit(request, &request->settings->max_rewrites);
}

static bool set_max_nodes(const Request *request)
{
    return read_limit(request, &request->settings->max_nodes);
}

static bool set_max_rounds(const Request *request)
{
    return read_limit(request, &request->settings->max_rounds);
}

/* Not `strtod`, whose decimal point is the locale's. */
static bool set_max_seconds(const Request *request)
{
    int64_t whole = 0;
    const char *rest = request->value[0] == '.' ? request->value : read_count(request->value, &whole);
    double seconds = (double)whole, unit = 1;
    if (rest && rest[0] == '.' && rest[1])
        for (rest++; isdigit((unsigned char)*rest); rest++)
            seconds += (*rest - '0') * (unit /= 10);
    if (!rest || *rest)
        return expected(request, "a number such as `2.5`, 0 for no limit");
    request->settings->max_seconds = seconds;
    return true;
}

static bool set_cost(const Request *request)
{
    Settings *settings = request->settings;
    bool is_found =
        program_find_cost(settings->program, NULL, str_of(request->value), (Span){0}, &settings->cost, request->diags);
    settings->has_cost |= is_found;
    return is_found;
}

static bool set_opset(const Request *request)
{
    Settings *settings = request->settings;
    const rg_rules *rules = request->handle->rules;
    const Dialect *dialect = engine_dialect(rules);
    if (!dialect->version_rules) {
        diag_error(request->diags, (Span){0}, "the setting `opset` is not for rules that say `use %s`", dialect->name);
        return false;
    }
    assert(rules->version_steps);
    int64_t version, newest = dialect->newest_version();
    if (!is_count(request->value, &version) || version < 1 || version > newest)
        return expected(request, arena_printf(&settings->arena, "a version from 1 to %lld", (long long)newest));
    settings->prelude = rules->version_steps;
    return settings_set(settings, str_of("target_opset"), val_int(version), (Span){0}, request->diags);
}

static bool set_pipeline(const Request *request)
{
    return settings_start_at(request->settings, NULL, str_of(request->value), (Span){0}, request->diags);
}

static bool set_disable(const Request *request)
{
    return settings_disable(request->settings, str_of(request->value), request->diags);
}

static bool set_only(const Request *request)
{
    return settings_only(request->settings, str_of(request->value), request->diags);
}

static bool set_option(const Request *request)
{
    const char *sign = strchr(request->value, '=');
    if (!sign || sign == request->value)
        return expected(request, "OPTION=VALUE");
    Str value = arena_str(&request->settings->arena, str_of(sign + 1));
    return settings_set_text(request->settings, name_before(request, sign), value, request->diags);
}

/* Names may hold an `=` or a `:`, so a value is split at the last of either. NULL if there is none. */
static const char *last_sign(const char *value)
{
    const char *sign = NULL;
    for (const char *at = value; (at = strpbrk(at, "=:")); at++)
        sign = at;
    return sign;
}

static bool set_dim(const Request *request)
{
    const char *sign = last_sign(request->value);
    FixedDim dim;
    if (!sign || sign == request->value || !is_count(sign + 1, &dim.size))
        return expected(request, "a name and a size, such as `batch=1`");
    dim.name = name_before(request, sign);
    vec_push(request->settings->arena.heap, &request->settings->fixed_dims, dim);
    return true;
}

/* A number, a name, or `?` or `-1` for any size. Returns what follows, or NULL. */
static const char *read_axis(Arena *arena, const char *text, AxisSize *axis)
{
    axis->size = DIM_UNKNOWN;
    if (*text == '?')
        return text + 1;
    if (text[0] == '-' && text[1] == '1')
        return text + 2;
    if (!isalpha((unsigned char)*text) && *text != '_')
        return read_count(text, &axis->size);
    axis->name = arena_str(arena, (Str){text, strcspn(text, ", ]")});
    return text + axis->name.length;
}

/* `1,3,8`, `1x3x8` or `[1, 3, 8]`. */
static bool read_sizes(Arena *arena, const char *text, AxisSize *axes, uint32_t *count)
{
    const char *end = "";
    if (*text == '[') {
        text++;
        end = "]";
    }
    while (strcmp(text, end) != 0) {
        if (*count && *text != ',' && *text != 'x')
            return false;
        if (*count)
            text += 1 + strspn(text + 1, " ");
        text = read_axis(arena, text, &axes[(*count)++]);
        if (!text)
            return false;
    }
    return true;
}

/* Sizes without a name are for the only input. */
static bool set_input_shape(const Request *request)
{
    const char *sign = last_sign(request->value);
    Arena *arena = &request->settings->arena;
    AxisSize *axes = arena_new(arena, AxisSize, strlen(request->value) + 1);
    InputShape shape = {.axes = axes};
    if (!*request->value || sign == request->value ||
        !read_sizes(arena, sign ? sign + 1 : request->value, axes, &shape.rank) ||
        (!sign && str_is(axes[0].name, request->value))) {
        expected(request, "a name and sizes, such as `image=1,3,224,224`");
        diag_help(request->diags, "to fix only some axes, use `--dim NAME=SIZE`");
        return false;
    }
    if (sign)
        shape.input = name_before(request, sign);
    vec_push(request->settings->arena.heap, &request->settings->input_shapes, shape);
    return true;
}

static bool add_ports(const Request *request, PortLists *lists)
{
    if (!*request->value)
        return expected(request, "names of values, such as `a,b`");
    vec_push(request->settings->arena.heap, lists, arena_str(&request->settings->arena, str_of(request->value)));
    return true;
}

static bool set_inputs(const Request *request)
{
    return add_ports(request, &request->settings->inputs);
}

static bool set_outputs(const Request *request)
{
    return add_ports(request, &request->settings->outputs);
}

static bool set_rename(const Request *request)
{
    const char *sign = strrchr(request->value, '=');
    if (!sign || sign == request->value || !sign[1])
        return expected(request, "OLD=NEW");
    Renaming renaming = {name_before(request, sign), arena_str(&request->settings->arena, str_of(sign + 1))};
    vec_push(request->settings->arena.heap, &request->settings->renamings, renaming);
    return true;
}

static bool set_external_data(const Request *request)
{
    int is_external;
    if (!read_choice(request, "no", "yes", &is_external))
        return false;
    request->settings->data_place = DATA_INLINE;
    if (is_external)
        request->settings->data_place = DATA_EXTERNAL;
    return true;
}

static bool set_dtype(const Request *request)
{
    const rg_rules *rules = request->handle->rules;
    const Dialect *dialect = engine_dialect(rules);
    if (!dialect->dtype_rules) {
        diag_error(request->diags, (Span){0}, "the setting `dtype` is not for rules that say `use %s`", dialect->name);
        return false;
    }
    assert(rules->dtype_steps);
    DType dtype = dtype_known_as(str_of(request->value));
    if (dtype != DTYPE_F16 && dtype != DTYPE_F32)
        return expected(request, "`f16` or `f32`");
    request->settings->postlude = rules->dtype_steps;
    return settings_set(request->settings, str_of("target_dtype"), val_id(VAL_DTYPE, dtype), (Span){0}, request->diags);
}

static const struct {
    const char *key;
    bool (*set)(const Request *request);
} SETTERS[] = {
    {"order", set_order},
    {"walk", set_walk},
    {"once", set_once},
    {"pipeline", set_pipeline},
    {"set", set_option},
    {"disable", set_disable},
    {"only", set_only},
    {"max-rewrites", set_max_rewrites},
    {"max-nodes", set_max_nodes},
    {"max-rounds", set_max_rounds},
    {"max-seconds", set_max_seconds},
    {"cost", set_cost},
    {"input-shape", set_input_shape},
    {"dim", set_dim},
    {"inputs", set_inputs},
    {"outputs", set_outputs},
    {"rename", set_rename},
    {"dtype", set_dtype},
    {"external-data", set_external_data},
    {"freeze", set_freeze},
    {"opset", set_opset},
    {"check-each", set_check_each},
    {"verify", set_verify},
    {"status", set_status},
    {"profile", set_profile},
    {"trust-shapes", set_trust_shapes},
    {"discard-shapes", set_discard_shapes},
    {"no-inference", set_no_inference},
};

static bool set(const Request *request)
{
    Suggestion suggestion = {.wrong = str_of(request->key)};
    for (size_t i = 0; i < COUNT_OF(SETTERS); i++) {
        if (strcmp(SETTERS[i].key, request->key) == 0)
            return SETTERS[i].set(request);
        suggestion_offer(&suggestion, str_of(SETTERS[i].key));
    }
    diag_error(request->diags, (Span){0}, "there is no setting `%s`", request->key);
    diag_suggest(request->diags, &suggestion);
    return false;
}

bool engine_set(rg_settings *settings, const char *key, const char *value, Diags *diags)
{
    if (!set(&(Request){settings, settings->settings, key, value, diags}))
        return false;
    Arena *arena = &settings->settings->arena;
    SettingText text = {arena_str(arena, str_of(key)).data, arena_str(arena, str_of(value)).data};
    vec_push(&settings->handle.heap, &settings->given, text);
    return true;
}
