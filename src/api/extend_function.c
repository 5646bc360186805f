/* Functions that are written in C. */
#include "api/context.h"
#include "api/extend.h"
#include "exec/vm/vm.h"
#include "ir/lower.h"

typedef struct Function {
    Builtin builtin;
    rg_function *run;
    void *data;
} Function;

/* Only the machine calls such a function, so the call is a matcher's. */
static Val run_function(Call *call)
{
    const Function *function = (const Function *)call->callee;
    Matcher *matcher = (Matcher *)((char *)call - offsetof(Matcher, call));
    rg_context context = {ROLE_FUNCTION,  matcher->graph,
                          matcher,        vm_attempt(matcher)->self,
                          "the function", .name = function->builtin.name};
    context_open(&context);
    Val result = context_call(&context, function->run, function->data, call->args, call->count);
    context_close(&context);
    if (context_has_failed(&context))
        return call_fail(call, "a callback failed");
    return result;
}

static bool add_function(Program *program, Function given, Diags *diags)
{
    const char *name = given.builtin.name;
    if (!extend_check_name(name, diags))
        return false;
    bool is_taken = ir_is_form(str_of(name));
    vec_each (function, &program->host_functions)
        is_taken |= strcmp((*function)->name, name) == 0;
    const char *fault = NULL;
    if (is_taken)
        fault = "exists already";
    else if (!given.run)
        fault = "needs a callback";
    else if (given.builtin.min > given.builtin.max)
        fault = "needs more arguments than it takes";
    if (fault) {
        diag_error(diags, (Span){0}, "the function `%s` %s", name, fault);
        return false;
    }
    Function *function = arena_copy(&program->arena, &given, 1, sizeof given);
    function->builtin.name = arena_str(&program->arena, str_of(name)).data;
    vec_push(program->heap, &program->host_functions, &function->builtin);
    return true;
}

rg_status rg_rules_add_function(rg_rules *rules, const char *name, size_t min, size_t max, rg_function *function,
                                void *data, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    Builtin builtin = {name, run_function, (uint32_t)MIN(min, ANY_COUNT), (uint32_t)MIN(max, ANY_COUNT),
                       READS_TYPES | READS_USES | READS_GRAPH | READS_NESTED | BY_HOST};
    return extend_leave(&guard, rules, add_function(rules->program, (Function){builtin, function, data}, &log->diags));
}
