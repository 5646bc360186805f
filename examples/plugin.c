/* A plug-in for the regraft command: the dialect `pixels`, a function and a rule. plugin.rules uses them.
 *
 *     cc -shared -fPIC $(pkg-config --cflags regraft) plugin.c -o plugin.so
 *     regraft test --plugin plugin.so plugin.rules */
#include <regraft.h>
#include <stdlib.h>
#include <string.h>

static rg_value same_type(rg_context *c, const rg_value *inputs, size_t count, void *data)
{
    (void)count, (void)data;
    return rg_type_of(c, inputs[0]);
}

/* Computes Brighten, so that `fold` can fold it and `--verify` can check the rules. */
static rg_value brighten(rg_context *c, const rg_value *inputs, size_t count, void *data)
{
    (void)count, (void)data;
    const char *dtype = rg_dtype(c, inputs[0]);
    int64_t by;
    if (!dtype || strcmp(dtype, "u8") != 0 || !rg_to_int(c, rg_attribute(c, rg_self(c), "by"), &by) || by < 0 ||
        by > 255)
        return rg_decline(c, "it adds 0 to 255 to pixels of u8");
    size_t size;
    const uint8_t *pixels = rg_elements(c, inputs[0], &size);
    uint8_t *brighter = malloc(size + 1);
    if (!brighter)
        return rg_decline(c, "the image is too large");
    for (size_t i = 0; i < size; i++)
        brighter[i] = (uint8_t)(pixels[i] + by > 255 ? 255 : pixels[i] + by);
    rg_value result = rg_constant(c, rg_type_of(c, inputs[0]), brighter, size);
    free(brighter);
    return result;
}

/* saturate(300) is 255. */
static rg_value saturate(rg_context *c, const rg_value *arguments, size_t count, void *data)
{
    (void)count, (void)data;
    int64_t number;
    if (!rg_to_int(c, arguments[0], &number))
        return RG_UNKNOWN;
    return rg_int(c, number > 255 ? 255 : number);
}

/* Brighten(x, by=0) = x */
static rg_value drop_idle(rg_context *c, const rg_value *inputs, size_t count, void *data)
{
    (void)count, (void)data;
    int64_t by;
    return rg_to_int(c, rg_attribute(c, rg_self(c), "by"), &by) && by == 0 ? inputs[0] : RG_NONE;
}

static rg_status extend(rg_rules *rules, rg_log *log)
{
    static const char *const BRIGHTEN[] = {"Brighten", NULL};
    if (rg_rules_add_operator(rules, "pixels", "Brighten(image, by=0)", same_type, brighten, NULL, log) ||
        rg_rules_add_function(rules, "saturate", 1, 1, saturate, NULL, log) ||
        rg_rules_add_rule(rules, "drop_idle", BRIGHTEN, NULL, drop_idle, NULL, log))
        return RG_FAILED;
    return RG_OK;
}

RG_PLUGIN(extend);
