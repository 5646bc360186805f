#include "api/extend.h"

rg_status extend_leave(Guard *guard, rg_rules *rules, bool is_added)
{
    rules->has_callbacks |= is_added;
    return guard_leave(guard, is_added ? RG_OK : RG_MISUSE);
}

bool extend_refuse(Diags *diags, const char *message)
{
    diag_error(diags, (Span){0}, "%s", message);
    return false;
}

bool extend_check_name(const char *name, Diags *diags)
{
    static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    if (name && *name >= 'a' && *name <= 'z' && !name[strspn(name, LETTERS)])
        return true;
    diag_error(diags, (Span){0}, "rules cannot spell the name `%s`", name ? name : "");
    diag_help(diags, "start it with a lower-case letter, and go on with letters, digits and `_`");
    return false;
}

bool extend_add_native(Program *program, const char *name, Native *native, Diags *diags)
{
    if (!extend_check_name(name, diags))
        return false;
    if (program_lookup(program, &(Module){0}, NAMES_STEP, str_of(name))) {
        diag_error(diags, (Span){0}, "there is already a native rule or pass `%s`", name);
        return false;
    }
    native->name = arena_str(&program->arena, str_of(name)).data;
    native->traits |= NATIVE_FROM_HOST;
    program_add_native(program, native);
    return true;
}
