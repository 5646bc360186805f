#include "lang/arity.h"
#include "lang/constant.h"
#include "lang/resolve.h"
#include "lang/vocabulary.h"

typedef Vec(const Expr *) Terms;

typedef struct Resolver {
    Program *program;
    Module *module;
    Diags *diags;
    Terms *undeclared; /* each place at which an operator stands that nothing declares */
} Resolver;

static Op *op_at(const Resolver *resolver, OpId op)
{
    return &resolver->program->ops.ops.items[op];
}

static OpId intern(const Resolver *resolver, Str name, Span span)
{
    Program *program = resolver->program;
    OpId id = op_intern(&program->arena, &program->ops, name);
    if (!id)
        diag_error(resolver->diags, span, "there are more than %d operators", OP_LIMIT - OP_FIRST);
    else if (program->dialect && !(op_at(resolver, id)->flags & OP_IN_DIALECT))
        graph_describe_op(program->dialect, op_at(resolver, id));
    return id;
}

static uint32_t read_flags(const Resolver *resolver, const Decl *decl)
{
    uint32_t flags = OP_DECLARED;
    expr_each (word, decl->clauses) {
        Suggestion suggestion = {.wrong = word->name};
        uint32_t meaning = 0;
        for (const PropertyWord *known = PROPERTY_WORDS; known->name; known++) {
            if (str_is(word->name, known->name))
                meaning = known->flags;
            suggestion_offer(&suggestion, str_of(known->name));
        }
        flags |= meaning;
        if (meaning)
            continue;
        diag_error(resolver->diags, word->span, "`%.*s` is not a property of operators", STR_ARG(word->name));
        if (!diag_suggest(resolver->diags, &suggestion))
            diag_help(resolver->diags,
                      "they are commutative, associative, impure, effect, nofold, marker, branch, returns, isolated "
                      "and addressed");
    }
    return flags;
}

/* A default such as `tensor(i32[], 0)` is a number to rules, as it would be if a rule gave it. A writer of compiler IR
 * learns the attribute's type from it. */
static void keep_dtype_apart(Arena *arena, Attr *attr)
{
    if (attr->value.kind == VAL_TENSOR && attr->value.tensor->rank == 0)
        *attr = (Attr){attr->name, val_of_tensor(arena, attr->value.tensor), attr->value.tensor};
}

static Op read_declaration(const Resolver *resolver, const Decl *decl)
{
    Program *program = resolver->program;
    Op op = {.name = decl->name, .flags = read_flags(resolver, decl), .max_outputs = ANY_COUNT};
    op.signature = resolve_signature(program, resolver->module, decl, resolver->diags);
    bool has_result_key = op.signature && op.signature->has_result_key;
    Vec(Attr) defaults = {0};
    if (has_result_key)
        vec_push(program->heap, &defaults, (Attr){RESULT_TYPE_KEY, NONE, NULL});
    expr_each (parameter, decl->parameters) {
        bool wrapped = expr_unwrapped(parameter) != parameter;
        const Expr *name = expr_untyped(expr_unwrapped(parameter));
        if (parameter->kind == EXPR_KEY && has_result_key && str_is(parameter->name, RESULT_TYPE_KEY)) {
            diag_error(resolver->diags, parameter->span, "`%s` has this attribute already, for the type of its result",
                       decl->name.data);
        } else if (parameter->kind == EXPR_KEY) {
            Attr attr = {arena_str(&program->arena, parameter->name).data, NONE, NULL};
            constant_value(&(ConstantContext){&program->arena, resolver->diags, .ops = &program->ops}, parameter->first,
                           &attr.value);
            keep_dtype_apart(&program->arena, &attr);
            vec_push(program->heap, &defaults, attr);
        } else if (name->kind != EXPR_NAME || op.max_inputs == ANY_COUNT) {
            diag_error(resolver->diags, parameter->span, "this cannot be a parameter of an operator");
            diag_help(resolver->diags,
                      "write inputs as `a`, `b?` and, last, `rest...`, and attributes as `key=default`");
        } else if (parameter->kind == EXPR_RUN) {
            op.max_inputs = ANY_COUNT;
        } else {
            op.max_inputs++;
            if (!wrapped)
                op.min_inputs = op.max_inputs;
        }
    }
    op.defaults = defaults.items;
    op.default_count = (uint32_t)defaults.count;
    if (op.flags & (OP_COMMUTATIVE | OP_ASSOCIATIVE) && (op.max_inputs < 2 || op.min_inputs > 2)) {
        diag_error(resolver->diags, decl->span, "a commutative or associative operator takes two inputs");
        diag_help(resolver->diags, "declare it as `op %s(a, b)`", decl->name.data);
    }
    return op;
}

static void declare(const Resolver *resolver, const Decl *decl)
{
    Program *program = resolver->program;
    OpId id = intern(resolver, decl->name, decl->span);
    if (!id)
        return;
    Op op = read_declaration(resolver, decl), *old = op_at(resolver, id);
    const Decl *earlier = program_declaration(program, id) ? program_declaration(program, id)->decl : NULL;
    /* Files that are run one after the other may each declare what they use. */
    bool agrees = earlier && earlier->span.source != decl->span.source && old->flags == op.flags &&
                  old->min_inputs == op.min_inputs && old->max_inputs == op.max_inputs &&
                  old->default_count == op.default_count && resolve_signatures_agree(old->signature, op.signature);
    for (uint32_t i = 0; agrees && i < op.default_count; i++)
        agrees = strcmp(op.defaults[i].name, old->defaults[i].name) == 0 &&
                 val_same(op.defaults[i].value, old->defaults[i].value);
    if (agrees && decl->right && earlier->right)
        agrees = str_equal(span_text(decl->right->span), span_text(earlier->right->span));
    if (op.signature && program->dialect) {
        diag_error(resolver->diags, decl->span, "`%s` has types, which an operator beside `use %s` cannot have",
                   decl->name.data, program->dialect->name);
    } else if (old->flags & OP_IN_DIALECT && !decl->right) {
        old->flags |= op.flags & OP_PROPERTIES;
    } else if (earlier && !agrees && !(old->flags & OP_IN_DIALECT)) {
        diag_error(resolver->diags, decl->span, "the operator `%s` is declared twice", decl->name.data);
        diag_note(resolver->diags, earlier->span, "it is first declared here");
        diag_help(resolver->diags, "remove or rename one of them");
    } else if (old->flags & OP_IN_DIALECT) {
        diag_error(resolver->diags, decl->span, "`%s` already has a meaning in `%s`", decl->name.data,
                   program->dialect->name);
        diag_help(resolver->diags, "give yours a domain, as in `my::%s`", decl->name.data);
    } else if (!earlier || decl->right) {
        *old = op;
        program->ops.has_types |= op.signature != NULL;
        uint32_t id_of_def = program_define(program, DECL_OP, decl->name, decl, resolver->module)->id;
        *intmap_at(program->heap, &program->op_decls, id) = id_of_def + 1;
    }
}

static bool is_allowed_domain(const Program *program, Str domain)
{
    vec_each (used, &program->domains)
        if (domain.length && str_equal(used->name, domain))
            return true;
    return false;
}

static void suggest_declared(const Program *program, Suggestion *suggestion)
{
    vec_each (op, &program->ops.ops)
        if (op->flags & OP_DECLARED)
            suggestion_offer(suggestion, op->name);
}

/* Below the `use` lines that a file starts with. */
static uint32_t start_of_code(const Source *source)
{
    const char *text = source->text.data, *start = text;
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (strncmp(line, "use ", 4) == 0)
            start = end + 1;
        else if (!strchr("#\r\n", *line))
            break;
    }
    return (uint32_t)(start - text);
}

static void report_unknown(const Resolver *resolver, const Expr *term)
{
    const Program *program = resolver->program;
    Suggestion suggestion = {.wrong = term->name};
    if (program->dialect)
        program->dialect->suggest_op(program->dialect, &suggestion);
    suggest_declared(program, &suggestion);
    diag_error(resolver->diags, expr_head(term), "unknown operator `%.*s`", STR_ARG(term->name));
    Str domain = op_domain(term->name);
    if (domain.length && program->dialect) {
        diag_help(resolver->diags, "allow its domain with `use %.*s 1`", STR_ARG(domain));
        const char *line = arena_printf(&resolver->program->arena, "use %.*s 1\n", STR_ARG(domain));
        diag_fix(resolver->diags, (Span){term->span.source, start_of_code(term->span.source), 0}, str_of(line));
    } else if (!diag_suggest(resolver->diags, &suggestion)) {
        diag_help(resolver->diags, "declare it with `op`; a variable starts with a lower-case letter");
    }
}

static void check_key(const Resolver *resolver, const Op *op, const Expr *key)
{
    Suggestion suggestion = {.wrong = key->name};
    const char *name = arena_str(&resolver->program->arena, key->name).data;
    if (op->flags & OP_IN_DIALECT && resolver->program->dialect->has_operand(op, name, &suggestion))
        return;
    for (uint32_t i = 0; i < op->default_count; i++) {
        if (strcmp(op->defaults[i].name, name) == 0)
            return;
        suggestion_offer(&suggestion, str_of(op->defaults[i].name));
    }
    diag_error(resolver->diags, expr_head(key), "`%s` has no attribute `%s`", op->name.data, name);
    if (diag_suggest(resolver->diags, &suggestion))
        return;
    if (op->flags & OP_DECLARED)
        diag_help(resolver->diags, "add it, with a default, to the `op`");
    else
        diag_help(resolver->diags, "`..` in a pattern allows any attributes");
}

static void check_arguments(const Resolver *resolver, const Op *op, const Expr *term)
{
    uint32_t inputs = 0, keys = 0;
    bool has_run = false;
    expr_each (argument, term->first) {
        if (argument->kind == EXPR_KEY)
            check_key(resolver, op, argument);
        keys += argument->kind == EXPR_KEY && op->flags & OP_IN_DIALECT; /* it may name an input */
        has_run |= argument->kind == EXPR_RUN;
        inputs += argument->kind != EXPR_KEY && argument->kind != EXPR_REST && argument->kind != EXPR_RUN;
    }
    bool too_few = !has_run && inputs + keys < op->min_inputs;
    if (!too_few && inputs <= op->max_inputs)
        return;
    arity_report(resolver->diags, term->span, op->name, "input", op->min_inputs, op->max_inputs, inputs);
    if (too_few)
        diag_help(resolver->diags, "add the missing inputs; in a pattern, `_` matches any value");
    else
        diag_help(resolver->diags, "remove what is too much; attributes are written `key=value`");
}

static bool is_checked(const Resolver *resolver, const Op *op)
{
    if (resolver->module->is_spare)
        return false;
    return op->flags & OP_DECLARED || (resolver->module->is_strict && op->flags & OP_IN_DIALECT);
}

/* Where only a node can stand, a bare operator is one without inputs. */
static void check_bare(const Resolver *resolver, const Expr *nodes)
{
    expr_each (node, nodes)
        if (node->kind == EXPR_OPERATOR && is_checked(resolver, op_at(resolver, node->op)))
            check_arguments(resolver, op_at(resolver, node->op), node);
}

static void check_output(const Resolver *resolver, const Expr *output)
{
    const Op *op = op_at(resolver, output->first->op);
    if (!is_checked(resolver, op) || output->value.kind != VAL_INT || output->value.integer < op->max_outputs)
        return;
    diag_error(resolver->diags, output->span, "`%s` has no output %lld", op->name.data,
               (long long)output->value.integer);
    diag_help(resolver->diags, "it has at most %u, and they are counted from 0", op->max_outputs);
}

/* `x.shape` is more likely a mistake than an operator, so without parentheses it must be declared. */
static bool is_dotted_word(const Expr *expr)
{
    return expr->kind == EXPR_OPERATOR && str_equal(span_text(expr->span), expr->name) &&
           memchr(expr->name.data, '.', expr->name.length) && !op_domain(expr->name).length;
}

static void resolve_tree(const Resolver *resolver, Expr *expr)
{
    expr_each (child, expr->first)
        resolve_tree(resolver, child);
    if (expr->kind == EXPR_OUTPUT && expr->first->kind == EXPR_TERM)
        check_output(resolver, expr);
    if (expr->kind == EXPR_TERM)
        check_bare(resolver, expr->first);
    if (expr->kind != EXPR_TERM && expr->kind != EXPR_OPERATOR)
        return;
    expr->op = intern(resolver, expr->name, expr->span);
    const Op *op = op_at(resolver, expr->op);
    if (is_checked(resolver, op)) {
        if (expr->kind == EXPR_TERM)
            check_arguments(resolver, op, expr);
    } else if (is_dotted_word(expr) ||
               (resolver->module->is_strict && !is_allowed_domain(resolver->program, op_domain(expr->name)))) {
        if (!program_may_have_lost(resolver->module, expr->name))
            report_unknown(resolver, expr);
    } else if (!(op->flags & OP_IN_DIALECT) && resolver->program->op_decls.count && !resolver->module->is_builtin) {
        vec_push(resolver->program->heap, resolver->undeclared, expr);
    }
}

static void resolve_list(const Resolver *resolver, Expr *list)
{
    expr_each (expr, list) {
        if (expr->depth > MAX_RULE_DEPTH) {
            diag_error(resolver->diags, expr->span, "this is nested more than %d deep", MAX_RULE_DEPTH);
            *expr = (Expr){EXPR_LITERAL, .span = expr->span, .value = NONE, .next = expr->next};
        }
        resolve_tree(resolver, expr);
    }
}

/* The two sides of a test are graph text, which is read when the test runs. */
static void resolve_decls(const Resolver *resolver, const Decl *decls)
{
    expr_each (decl, decls) {
        resolve_list(resolver, decl->parameters);
        if (decl->kind == DECL_TEST || decl->kind == DECL_INTENDED || decl->kind == DECL_TYPE)
            continue;
        resolve_list(resolver, decl->left);
        resolve_list(resolver, decl->clauses);
        resolve_list(resolver, decl->right);
        if (decl->kind == DECL_RULE) {
            check_bare(resolver, decl->left);
            check_bare(resolver, decl->right);
        }
        resolve_decls(resolver, decl->body);
        resolve_decls(resolver, decl->otherwise);
    }
}

/* A slip of the fingers is rarely made twice, and among very short names all are near each other. */
static void warn_of_near_misses(const Resolver *resolver)
{
    enum { MIN_LENGTH = 3, MAX_SEARCHES = 100 };
    Heap *heap = resolver->program->heap;
    IntMap places = {0}; /* where each stands, counted from 1; UINT32_MAX if in several */
    vec_each (term, resolver->undeclared) {
        uint32_t *place = intmap_at(heap, &places, (*term)->op);
        *place = !*place || *place == (*term)->span.offset + 1 ? (*term)->span.offset + 1 : UINT32_MAX;
    }
    unsigned searches = 0;
    vec_each (term, resolver->undeclared) {
        Suggestion suggestion = {.wrong = (*term)->name};
        if (intmap_get(&places, (*term)->op) == UINT32_MAX || (*term)->name.length < MIN_LENGTH ||
            searches++ >= MAX_SEARCHES || program_may_have_lost(resolver->module, (*term)->name))
            continue;
        suggest_declared(resolver->program, &suggestion);
        if (suggestion.best.length < MIN_LENGTH || suggestion.distance > 1)
            continue;
        diag_warning(resolver->diags, expr_head(*term), "the operator `%.*s` is not declared", STR_ARG((*term)->name));
        diag_suggest(resolver->diags, &suggestion);
    }
    intmap_free(heap, &places);
}

void resolve_operators(Program *program, Module *module, Diags *diags)
{
    Terms undeclared = {0};
    Resolver resolver = {program, module, diags, &undeclared};
    expr_each (decl, module->decls)
        if (decl->kind == DECL_OP)
            declare(&resolver, decl);
    resolve_decls(&resolver, module->decls);
    warn_of_near_misses(&resolver);
    vec_free(program->heap, &undeclared);
}
