/* Terms that a rule builds, and calls. */
#include "compile/compiler.h"

static Reg compile_value(Compiler *compiler, const Expr *expr, bool normalise);

static Reg normal_form(Compiler *compiler, Reg term)
{
    Reg normal = EMIT_PURE(compiler, I_NORMAL, term);
    Numbered *numbered = emit_find_numbered(compiler, term);
    if (numbered)
        numbered->normal = normal;
    return normal;
}

/* Without a dialect, the rules cannot know that the graph's dialect holds an operator impure. */
static Reg emit_term(Compiler *compiler, Opcode opcode, const IdVec *words, bool is_pure)
{
    size_t end = compiler->compiled->code.count;
    Reg term = emit_value(compiler, opcode, words->items, words->count, is_pure);
    if (compiler->compiled->code.count == end && opcode != I_BUILTIN && !compiler->program->dialect)
        EMIT(compiler, I_SHARE, term);
    return term;
}

bool compile_may_be_impure(const Program *program, OpId op)
{
    uint32_t flags = program->ops.ops.items[op].flags;
    return flags & (OP_IMPURE | OP_SOMETIMES_IMPURE) || (program->dialect && !(flags & (OP_DECLARED | OP_IN_DIALECT)));
}

static void compile_named_operands(Compiler *compiler, const Expr *term, IdVec *words)
{
    expr_each (argument, term->first) {
        if (argument->kind == EXPR_REST && !argument->name.length) {
            compile_error(compiler, argument->span, "`..` in a result needs a name",
                          "bind the attributes with `..attrs` in the pattern");
        } else if (argument->kind == EXPR_KEY || argument->kind == EXPR_REST) {
            for (const Expr *other = term->first; other != argument; other = other->next)
                if (other->kind == EXPR_KEY && argument->kind == EXPR_KEY && str_equal(other->name, argument->name))
                    compile_error(compiler, expr_head(argument), "this attribute is given twice", "remove one of them");
            Expr name = {EXPR_NAME, .span = argument->span, .name = argument->name};
            Reg value = compile_expression(compiler, argument->kind == EXPR_KEY ? argument->first : &name);
            vec_push(compiler->heap, words, argument->kind == EXPR_KEY ? emit_key(compiler, argument->name) : NO_KEY);
            vec_push(compiler->heap, words, value);
        }
    }
}

/* Under `normal`, each subterm is normalised as soon as it is built. That is what innermost rewriting does anyway,
 * and the result can then use the normal form of any subterm that it shares with a condition. */
static Reg compile_build(Compiler *compiler, const Expr *term, bool normalise)
{
    bool is_dynamic = term->kind == EXPR_DYNAMIC;
    Reg op =
        is_dynamic ? compile_expression(compiler, &(Expr){EXPR_NAME, .span = expr_head(term), .name = term->name}) : 0;
    IdVec words = {0};
    uint32_t head[] = {is_dynamic ? 0 : term->op, op, 0};
    for (size_t i = 0; i < COUNT_OF(head); i++)
        vec_push(compiler->heap, &words, head[i]);
    expr_each (argument, term->first) {
        if (argument->kind == EXPR_KEY || argument->kind == EXPR_REST)
            continue;
        bool spliced = argument->kind == EXPR_RUN;
        Reg input =
            spliced ? compile_expression(compiler, argument->first) : compile_value(compiler, argument, normalise);
        vec_push(compiler->heap, &words, emit_item(input, spliced));
        words.items[2]++;
    }
    compile_named_operands(compiler, term, &words);
    bool is_pure = !is_dynamic && !compile_may_be_impure(compiler->program, term->op);
    bool is_impure = !is_dynamic && compiler->program->ops.ops.items[term->op].flags & OP_IMPURE;
    if (!is_impure && (!is_pure || compiler->branches || compiler->self == NO_REG))
        compiler->routine->reads |= MAY_REPEAT;
    Reg built = emit_term(compiler, I_BUILD, &words, is_pure);
    vec_free(compiler->heap, &words);
    const Numbered *numbered = compiler->in_result ? emit_find_numbered(compiler, built) : NULL;
    return normalise ? normal_form(compiler, built) : numbered && numbered->normal != NO_REG ? numbered->normal : built;
}

static bool is_node(const Expr *expr)
{
    return expr->kind == EXPR_TERM || expr->kind == EXPR_OPERATOR || expr->kind == EXPR_DYNAMIC;
}

static Reg compile_value(Compiler *compiler, const Expr *expr, bool normalise)
{
    if (is_node(expr))
        return compile_build(compiler, expr, normalise);
    if (expr->kind != EXPR_OUTPUT)
        return compile_expression(compiler, expr);
    if (expr->value.kind == VAL_NONE)
        return compile_error(compiler, expr->span, "`._` stands only in a pattern", "name the output, as in `.1`");
    if ((uint64_t)expr->value.integer > UINT16_MAX)
        return compile_error(compiler, expr->span, "no node has that many outputs", "outputs are counted from 0");
    return EMIT_PURE(compiler, I_SELECT, compile_value(compiler, expr->first, false), (uint32_t)expr->value.integer);
}

Reg compile_term(Compiler *compiler, const Expr *expr)
{
    return compile_value(compiler, expr, false);
}

static Reg compile_normal(Compiler *compiler, const Expr *call)
{
    compiler->routine->reads |= READS_NORMAL | READS_DEEP;
    Reg term = compile_value(compiler, call->first, true);
    return is_node(call->first) ? term : normal_form(compiler, term);
}

static Reg compile_eval(Compiler *compiler, const Expr *call)
{
    return EMIT_PURE(compiler, I_EVAL, compile_term(compiler, call->first));
}

static Reg compile_tree(Compiler *compiler, const Expr *call)
{
    const Expr *like = call->count > 2 ? expr_child(call, 2) : NULL;
    if (like && (like->kind != EXPR_KEY || !str_is(like->name, "like")))
        return compile_error(compiler, like->span, "`chain` has no such argument", "write `like=value`");
    Reg op = compile_expression(compiler, call->first), leaves = compile_expression(compiler, call->first->next);
    compiler->routine->reads |= like ? READS_USES : 0;
    Reg model = like ? compile_expression(compiler, like->first) : emit_load(compiler, NONE);
    return emit_value(compiler, I_BUILD_TREE, (uint32_t[]){op, leaves, model}, 3, true);
}

static Reg compile_inline(Compiler *compiler, const Expr *call)
{
    compiler->routine->reads |= READS_USES;
    Reg graph = compile_expression(compiler, call->first),
        arguments = compile_list(compiler, call->first->next, compile_term);
    return emit_value(compiler, I_INLINE, (uint32_t[]){graph, arguments}, 2, false);
}

static Reg compile_stop(Compiler *compiler, const Expr *call)
{
    return emit_value(compiler, I_ERROR, &(Reg){compile_expression(compiler, call->first)}, 1, false);
}

/* The built-in functions that do not simply take values. */
static const struct {
    const char *name;
    Reg (*compile)(Compiler *, const Expr *);
    uint32_t least, most;
} forms[] = {
    {"chain", compile_tree, 2, 3},    {"error", compile_stop, 1, 1},
    {"eval", compile_eval, 1, 1},     {"inline", compile_inline, 1, ANY_COUNT},
    {"normal", compile_normal, 1, 1},
};

bool compile_is_form(Str name)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (str_is(name, forms[i].name))
            return true;
    return false;
}

/* In the user's files the host's come first, so that a new built-in function breaks no program. */
static const Builtin *find_function(const Compiler *compiler, Str name)
{
    vec_each (function, &compiler->program->host_functions)
        if (!(compiler->module && compiler->module->is_builtin) && str_is(name, (*function)->name))
            return *function;
    return builtin_find(name);
}

const Def *compile_find_callable(Compiler *compiler, const Expr *call, DeclKind kind)
{
    const Def *def = program_lookup(compiler->program, compiler->module, NAMES_CALLABLE, call->name);
    if (def && def->kind == kind) {
        uint32_t count = 0;
        expr_each (parameter, def->decl->parameters)
            count++;
        return builtin_check_count(call, count, count, compiler->diags) ? def : NULL;
    }
    if (kind == DECL_PATTERN && (def || find_function(compiler, call->name))) {
        compile_error(compiler, expr_head(call), "a function cannot stand in a pattern",
                      "bind a variable here, and test it with `if`");
    } else if (def) {
        compile_error(compiler, expr_head(call), "a pattern cannot be called", "match it with `value is PATTERN`");
    } else if (!compiler->module->is_broken) {
        Suggestion suggestion = {.wrong = call->name};
        program_suggest(compiler->program, compiler->module, NAMES_CALLABLE, &suggestion);
        for (size_t i = 0; i < COUNT_OF(forms); i++)
            suggestion_offer(&suggestion, str_of(forms[i].name));
        if (kind == DECL_FN)
            builtin_suggest(&suggestion);
        vec_each (function, &compiler->program->host_functions)
            suggestion_offer(&suggestion, str_of((*function)->name));
        if (compiler->program->dialect)
            compiler->program->dialect->suggest_op(compiler->program->dialect, &suggestion);
        diag_error(compiler->diags, expr_head(call), "unknown %s `%.*s`", kind == DECL_FN ? "function" : "pattern",
                   STR_ARG(call->name));
        if (!diag_suggest(compiler->diags, &suggestion))
            diag_help(compiler->diags, "an operator starts with an upper-case letter, or goes in backticks");
    }
    return NULL;
}

static Reg emit_call(Compiler *compiler, const Expr *call, Opcode opcode, uint32_t callee, unsigned flags)
{
    bool wrapping = compiler->wrapping;
    IdVec words = {0};
    vec_push(compiler->heap, &words, callee);
    vec_push(compiler->heap, &words, wrapping);
    expr_each (argument, call->first) {
        compiler->wrapping = wrapping || (flags & WRAPS && !argument->next);
        Reg value = compile_expression(compiler, argument);
        vec_push(compiler->heap, &words, value);
    }
    compiler->wrapping = wrapping;
    bool is_pure = opcode == I_BUILTIN ? !(flags & BY_HOST) : !compiler->functions_are_impure;
    Reg result = emit_term(compiler, opcode, &words, is_pure);
    vec_free(compiler->heap, &words);
    return result;
}

Reg compile_call(Compiler *compiler, const Expr *call)
{
    bool is_defined = program_lookup(compiler->program, compiler->module, NAMES_CALLABLE, call->name);
    for (size_t i = 0; i < COUNT_OF(forms) && !is_defined; i++)
        if (str_is(call->name, forms[i].name))
            return builtin_check_count(call, forms[i].least, forms[i].most, compiler->diags)
                       ? forms[i].compile(compiler, call)
                       : emit_registers(compiler, 1);
    const Builtin *builtin = is_defined ? NULL : find_function(compiler, call->name);
    if (builtin) {
        builtin_check_count(call, builtin->least, builtin->most, compiler->diags);
        compiler->routine->reads |= builtin->flags & (READS_TYPES | READS_USES);
        compiler->routine->reads |= builtin->flags & BY_HOST ? READS_DEEP : 0;
        return emit_call(compiler, call, I_BUILTIN, emit_builtin(compiler, builtin), builtin->flags);
    }
    const Def *def = compile_find_callable(compiler, call, DECL_FN);
    compiler->routine->reads |= compiler->function_reads | READS_DEEP;
    return emit_call(compiler, call, I_CALL, def ? def->index : 0, 0);
}
