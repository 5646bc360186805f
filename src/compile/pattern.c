/* Patterns for one value. */
#include "compile/compiler.h"

/* A chain's leaves lie at any depth; this is how far a second root is looked for above one. */
enum { CHAIN_DEPTH = 64, MAX_REGISTERS = 1 << 20, MAX_EXPANSIONS = 32 };

void compile_variable(Compiler *compiler, const Expr *name, Site site, bool is_tagged)
{
    if (str_is(name->name, "_"))
        return;
    Binding binding = {name->name, site.value, site.depth, site.is_input, is_tagged, .context = site.context};
    const Binding *earlier = scope_find(compiler, name->name, compiler->scope_start);
    if (!earlier && str_is(name->name, "self")) {
        compile_error(compiler, expr_head(name), "`self` cannot be bound", "it already names the root's value");
    } else if (!earlier) {
        scope_bind(compiler, binding);
    } else {
        binding.reg = earlier->reg;
        binding.is_input &= earlier->is_input;
        binding.is_tagged = earlier->is_tagged;
        EMIT(compiler, I_SAME, binding.reg, site.value);
        vec_push(compiler->heap, &compiler->repeats, binding);
        compiler->routine->reads |= READS_DEEP;
    }
}

static uint32_t count_positional(const Expr *term, bool *has_run, bool *has_optional)
{
    uint32_t count = 0;
    expr_each (argument, term->first) {
        *has_run |= argument->kind == EXPR_RUN;
        *has_optional |= argument->kind == EXPR_OPTIONAL;
        count += argument->kind != EXPR_KEY && argument->kind != EXPR_REST;
    }
    return count;
}

static void check_rest(Compiler *compiler, Deferred deferred)
{
    bool has_run = false, has_optional = false;
    uint32_t inputs = count_positional(deferred.term, &has_run, &has_optional);
    const Expr *rest = NULL;
    Reg others = emit_registers(compiler, 1);
    IdVec words = {0};
    uint32_t head[] = {others, deferred.node, has_run ? ANY_COUNT : inputs, compiler->quiet ? REST_QUIET : 0};
    for (size_t i = 0; i < COUNT_OF(head); i++)
        vec_push(compiler->heap, &words, head[i]);
    expr_each (argument, deferred.term->first) {
        if (argument->kind == EXPR_KEY)
            vec_push(compiler->heap, &words, emit_key(compiler, argument->name));
        if (argument->kind == EXPR_REST && rest)
            compile_error(compiler, argument->span, "`..` stands twice", "one takes all the other attributes");
        if (argument->kind == EXPR_REST) {
            rest = argument;
            words.items[3] |= argument->name.length ? REST_OPEN | REST_BINDS : REST_OPEN;
        }
    }
    note_begin(compiler, NOTE_REST, deferred.term, deferred.node);
    emit_words(compiler, I_REST, words.items, words.count);
    vec_free(compiler->heap, &words);
    if (rest && rest->name.length)
        compile_variable(compiler, rest, (Site){others, NO_REG, 0, false}, false);
    note_end(compiler, NO_REG);
}

void compile_closed_pattern(Compiler *compiler, const Expr *pattern, Site site)
{
    size_t start = compiler->deferred.count;
    compile_pattern(compiler, pattern, site);
    for (size_t i = start; i < compiler->deferred.count; i++)
        check_rest(compiler, compiler->deferred.items[i]);
    compiler->deferred.count = start;
}

void compile_optional(Compiler *compiler, const Expr *pattern, Site site)
{
    ScopeMark mark = scope_mark(compiler);
    size_t repeats = compiler->repeats.count;
    Reg first_own = compiler->routine->registers;
    uint32_t absent = EMIT(compiler, I_IF_NONE, site.value, 0);
    compile_closed_pattern(compiler, pattern, site);
    uint32_t done = EMIT(compiler, I_JUMP, 0);
    emit_land(compiler, absent, 2);
    for (size_t i = mark.variables; i < compiler->scope.count; i++)
        EMIT(compiler, I_MOVE, compiler->scope.items[i].reg, site.value);
    for (size_t i = repeats; i < compiler->repeats.count; i++)
        if (compiler->repeats.items[i].reg < first_own)
            EMIT(compiler, I_SAME, compiler->repeats.items[i].reg, site.value);
    emit_land(compiler, done, 1);
    scope_restore(compiler, (ScopeMark){compiler->scope.count, mark.numbered});
}

static void report_one_sided(Compiler *compiler, const Expr *side, Str name)
{
    diag_error(compiler->diags, side->span, "this alternative does not bind `%.*s`", STR_ARG(name));
    diag_help(compiler->diags, "both sides of `|` bind the same variables; write `_` for what is not needed");
}

/* Each side moves its variables into registers that both share. */
static void compile_either(Compiler *compiler, const Expr *either, Site site)
{
    ScopeMark mark = scope_mark(compiler);
    uint32_t choice = EMIT(compiler, I_CHOICE, 0);
    compile_closed_pattern(compiler, either->first, site);
    Vec(Binding) shared = {0};
    for (size_t i = mark.variables; i < compiler->scope.count; i++) {
        vec_push(compiler->heap, &shared, compiler->scope.items[i]);
        vec_last(&shared).reg = emit_registers(compiler, 1);
        EMIT(compiler, I_MOVE, vec_last(&shared).reg, compiler->scope.items[i].reg);
    }
    uint32_t done = EMIT(compiler, I_JUMP, 0);
    emit_land(compiler, choice, 1);
    scope_restore(compiler, mark);
    compile_closed_pattern(compiler, either->first->next, site);
    vec_each (left, &shared) {
        Binding *right = scope_find(compiler, left->name, mark.variables);
        if (!right) {
            report_one_sided(compiler, either->first->next, left->name);
            continue;
        }
        EMIT(compiler, I_MOVE, left->reg, right->reg);
        left->depth = MAX(left->depth, right->depth);
        left->context = NO_REG;
        right->reg = NO_REG;
    }
    for (size_t i = mark.variables; i < compiler->scope.count; i++) {
        if (compiler->scope.items[i].reg == NO_REG)
            continue;
        report_one_sided(compiler, either->first, compiler->scope.items[i].name);
        vec_push(compiler->heap, &shared, compiler->scope.items[i]);
    }
    emit_land(compiler, done, 1);
    scope_restore(compiler, mark);
    vec_each (binding, &shared)
        scope_bind(compiler, *binding);
    vec_free(compiler->heap, &shared);
}

static bool is_none(const Expr *pattern)
{
    return pattern->kind == EXPR_LITERAL && pattern->value.kind == VAL_NONE;
}

static void compile_key(Compiler *compiler, const Expr *term, const Expr *key, Reg node)
{
    for (const Expr *other = term->first; other != key; other = other->next)
        if (other->kind == EXPR_KEY && str_equal(other->name, key->name))
            compile_error(compiler, expr_head(key), "this attribute is matched twice",
                          "use `name @ pattern` to do both at once");
    DType meant = key->first->kind == EXPR_NAME ? dtype_known_as(key->first->name) : DTYPE_UNKNOWN;
    if (meant) {
        diag_error(compiler->diags, key->first->span, "`%.*s` is no dtype: it would be a variable, and match any value",
                   STR_ARG(key->first->name));
        diag_help(compiler->diags, "did you mean `%s`?", dtype_name(meant));
    }
    bool optional = key->first->kind == EXPR_OPTIONAL;
    Reg value = emit_registers(compiler, 2);
    note_begin(compiler, NOTE_KEY, key, node);
    EMIT(compiler, I_KEY, value, node, emit_key(compiler, key->name), optional || is_none(key->first));
    (optional ? compile_optional : compile_pattern)(compiler, optional ? key->first->first : key->first,
                                                    (Site){value, value + 1, 0, false});
    note_end(compiler, NO_REG);
    compiler->routine->reads |= READS_DEEP;
}

/* For `$f`, the machine asks the operator that it finds. */
static bool may_commute(const Compiler *compiler, const Expr *term)
{
    if (compiler->is_positional)
        return false;
    if (term->kind != EXPR_DYNAMIC)
        return compiler->program->ops.ops.items[term->op].flags & OP_COMMUTATIVE;
    expr_each (argument, term->first)
        if (is_none(argument))
            return false;
    return true;
}

static void compile_inputs(Compiler *compiler, const Expr *term, Site node)
{
    bool has_run = false, has_optional = false;
    uint32_t count = count_positional(term, &has_run, &has_optional), index = 0;
    bool commutes = may_commute(compiler, term) && !has_optional && count > 1;
    Site input = {emit_registers(compiler, 2), node.value, node.depth + 1, true};
    if (count == 1 && term->first->kind == EXPR_RUN && expr_is_name(term->first->first, "_"))
        return;
    if (has_run || (commutes && count > 2)) {
        EMIT(compiler, I_INPUTS, input.value, node.value);
        compile_sequence(compiler, term->first, input, commutes, node.value);
        return;
    }
    Reg pair = input.value;
    if (commutes)
        EMIT(compiler, I_SWAP, pair, node.value);
    expr_each (argument, term->first) {
        if (argument->kind == EXPR_KEY || argument->kind == EXPR_REST)
            continue;
        bool optional = argument->kind == EXPR_OPTIONAL;
        input.value = commutes ? pair + index : emit_registers(compiler, 1);
        if (!commutes)
            EMIT(compiler, optional || is_none(argument) ? I_OPTIONAL : I_OPERAND, input.value, node.value, index);
        (optional ? compile_optional : compile_pattern)(compiler, optional ? argument->first : argument, input);
        index++;
    }
}

static void compile_node(Compiler *compiler, const Expr *term, Site site)
{
    EMIT(compiler, I_NODE, site.value, term->kind == EXPR_DYNAMIC ? 0 : term->op);
    if (term->kind == EXPR_DYNAMIC) {
        Reg op =
            EMIT_PURE(compiler, I_BUILTIN, emit_builtin(compiler, builtin_find(str_of("operator"))), false, site.value);
        compile_variable(compiler, term, (Site){op, NO_REG, 0, false}, false);
    }
    bool was_positional = compiler->is_positional;
    compiler->is_positional |= term->kind == EXPR_TERM && compiler->program->ops.ops.items[term->op].flags & OP_MARKER;
    compile_inputs(compiler, term, site);
    compiler->is_positional = was_positional;
    expr_each (argument, term->first)
        if (argument->kind == EXPR_KEY)
            compile_key(compiler, term, argument, site.value);
    vec_push(compiler->heap, &compiler->deferred, (Deferred){term, site.value});
}

static void compile_chain(Compiler *compiler, const Expr *call, Site site)
{
    if (!builtin_check_count(call, 2, 2, compiler->diags))
        return;
    const Expr *op = call->first, *leaves = op->next;
    uint32_t flags = op->kind == EXPR_OPERATOR ? compiler->program->ops.ops.items[op->op].flags : 0;
    if (!(flags & OP_ASSOCIATIVE))
        compile_error(compiler, op->span, "a chain needs an associative operator",
                      "declare one as in `op Add(a, b) associative`");
    Reg list = emit_registers(compiler, 1);
    EMIT(compiler, I_CHAIN, list, site.value, op->op);
    Site inner = {list, list, site.depth + CHAIN_DEPTH, true};
    uint32_t depth = compiler->routine->depth;
    if (leaves->kind == EXPR_LIST)
        compile_sequence(compiler, leaves->first, inner, flags & OP_COMMUTATIVE, NO_REG);
    else
        compile_pattern(compiler, leaves, inner);
    compiler->routine->depth = MAX(depth, site.depth + 2); /* the confirming sweep finds the rest */
    compiler->routine->reads |= READS_USES | READS_DEEP;
}

static bool may_expand(Compiler *compiler, const Expr *call, const Def *def)
{
    vec_each (outer, &compiler->expanding) {
        if (*outer == def) {
            compile_error(compiler, expr_head(call), "a pattern cannot contain itself",
                          "use `chain`, or a recursive `fn` with `is`");
            return false;
        }
    }
    if (compiler->expanding.count < MAX_EXPANSIONS && compiler->routine->registers < MAX_REGISTERS)
        return true;
    compile_error(compiler, expr_head(call), "this pattern is too large once it is written out", "split the rule");
    return false;
}

/* The body binds the parameters, and then the arguments are matched against them. */
static void compile_named(Compiler *compiler, const Expr *call, const Def *def, Site site)
{
    size_t outer_start = compiler->scope_start, start = compiler->scope.count, repeats = compiler->repeats.count;
    const Module *module = compiler->module;
    compiler->scope_start = start;
    compiler->module = def->module;
    vec_push(compiler->heap, &compiler->expanding, def);
    compile_closed_pattern(compiler, def->decl->left, site);
    compile_clauses(compiler, def->decl->clauses);
    Vec(Binding) parameters = {0};
    expr_each (parameter, def->decl->parameters) {
        const Binding *bound = parameter->kind == EXPR_NAME ? scope_find(compiler, parameter->name, start) : NULL;
        if (!bound)
            compile_error(compiler, parameter->span, "the pattern does not bind this parameter",
                          "use it in the pattern, or remove it");
        vec_push(compiler->heap, &parameters, bound ? *bound : (Binding){0});
    }
    compiler->expanding.count--;
    compiler->module = module;
    compiler->scope.count = start;
    compiler->scope_start = outer_start;
    compiler->repeats.count = repeats;
    const Expr *argument = call->first;
    for (size_t i = 0; argument && i < parameters.count; i++, argument = argument->next) {
        const Binding *bound = &parameters.items[i];
        bool optional = argument->kind == EXPR_OPTIONAL;
        Site inner = {bound->reg, bound->context, bound->depth, bound->is_input};
        (optional ? compile_optional : compile_pattern)(compiler, optional ? argument->first : argument, inner);
    }
    vec_free(compiler->heap, &parameters);
}

/* After an error, the variables still count as bound, so that one mistake gets one message. */
static void bind_names_in(Compiler *compiler, const Expr *pattern, Site site)
{
    if (pattern->kind == EXPR_NAME || pattern->kind == EXPR_BIND || pattern->kind == EXPR_REST)
        compile_variable(compiler, pattern, site, false);
    expr_each (child, pattern->first)
        bind_names_in(compiler, child, site);
}

static void compile_call_pattern(Compiler *compiler, const Expr *call, Site site)
{
    bool is_defined = program_lookup(compiler->program, compiler->module, NAMES_CALLABLE, call->name);
    if (!is_defined && str_is(call->name, "chain")) {
        compile_chain(compiler, call, site);
    } else if (!is_defined && str_is(call->name, "tensor")) {
        Reg tensor = compile_expression(compiler, call);
        EMIT(compiler, I_SAME, tensor, site.value);
    } else {
        const Def *def = compile_find_callable(compiler, call, DECL_PATTERN);
        if (def && may_expand(compiler, call, def))
            compile_named(compiler, call, def, site);
        else
            bind_names_in(compiler, call, site);
    }
}

static void compile_literal(Compiler *compiler, const Expr *pattern, Site site)
{
    bool near = pattern->kind == EXPR_NEAR;
    const Expr *literal = near ? pattern->first : pattern;
    if (near && (literal->kind != EXPR_LITERAL || !val_is_number(literal->value)))
        compile_error(compiler, pattern->span, "`~` stands before a number", "write it as in `~1.41421`");
    else
        EMIT(compiler, I_LITERAL, site.value, emit_constant(compiler, literal->value), site.context, near);
    compiler->routine->reads |= READS_TYPES;
}

void compile_pattern(Compiler *compiler, const Expr *pattern, Site site)
{
    if (pattern->kind != EXPR_NAME)
        compiler->routine->depth = MAX(compiler->routine->depth, site.depth);
    note_begin(compiler, NOTE_PATTERN, pattern, site.value);
    switch (pattern->kind) {
    case EXPR_NAME: compile_variable(compiler, pattern, site, false); break;
    case EXPR_LITERAL:
    case EXPR_NEAR: compile_literal(compiler, pattern, site); break;
    case EXPR_OPERATOR:
    case EXPR_TERM:
    case EXPR_DYNAMIC: compile_node(compiler, pattern, site); break;
    case EXPR_CALL: compile_call_pattern(compiler, pattern, site); break;
    case EXPR_EITHER: compile_either(compiler, pattern, site); break;
    case EXPR_BIND:
        compile_variable(compiler, pattern, site, true);
        compile_pattern(compiler, pattern->first, site);
        break;
    case EXPR_CONST:
        EMIT(compiler, I_CONST, site.value);
        if (pattern->first->kind == EXPR_NAME)
            compile_variable(compiler, pattern->first, site, true);
        else
            compile_pattern(compiler, pattern->first, site);
        break;
    case EXPR_OUTPUT:
    case EXPR_LIST: {
        Reg inner = emit_registers(compiler, 1);
        if (pattern->kind == EXPR_OUTPUT) {
            uint32_t index = (uint32_t)MIN((uint64_t)pattern->value.integer, ANY_COUNT - 1);
            EMIT(compiler, I_OUTPUT, inner, site.value, pattern->value.kind == VAL_NONE ? ANY_COUNT : index);
            compile_pattern(compiler, pattern->first, (Site){inner, site.context, site.depth, true});
        } else {
            EMIT(compiler, I_AS_LIST, inner, site.value);
            compile_sequence(compiler, pattern->first, (Site){inner, site.context, site.depth, false}, false, NO_REG);
        }
        break;
    }
    default:
        compile_error(compiler, pattern->span, "this is not a pattern", "bind a variable here, and test it with `if`");
        bind_names_in(compiler, pattern, site);
        break;
    }
    note_end(compiler, NO_REG);
}
