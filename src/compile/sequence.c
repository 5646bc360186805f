/* Patterns for many values: runs, lists in any order, several roots and siblings. */
#include "compile/compiler.h"

/* The registers of a search for further roots. */
typedef struct Search {
    Reg taken; /* the list of the roots so far */
    Reg state;
} Search;

static void compile_reader(Compiler *compiler, const Expr *pattern, Site reader, Search search)
{
    EMIT(compiler, I_DISTINCT, reader.value, search.taken, search.state);
    compile_closed_pattern(compiler, pattern, reader);
    EMIT(compiler, I_FOUND, reader.value, search.taken, search.state);
}

/* Matches `pattern` against each item of a list; every variable that it binds becomes a list. An item that does not
 * match fails the whole or, in a search, is left out. Returns the list of those that match. */
static Reg compile_each(Compiler *compiler, const Expr *pattern, Site list, const Search *search)
{
    ScopeMark mark = scope_mark(compiler);
    bool quiet = compiler->quiet;
    Reg rest = emit_registers(compiler, 4), item = rest + 1, guard = rest + 2, matching = rest + 3;
    note_begin(compiler, NOTE_EACH, pattern, list.value);
    EMIT(compiler, I_MOVE, rest, list.value);
    uint32_t to_start = EMIT(compiler, I_JUMP, 0);
    uint32_t loop = EMIT(compiler, I_NEXT, item, rest, 0);
    uint32_t mismatch = EMIT(compiler, I_GUARD, guard, 0);
    compiler->quiet = true;
    Site site = {item, list.context, list.depth, list.is_input};
    if (search)
        compile_reader(compiler, pattern, site, *search);
    else
        compile_closed_pattern(compiler, pattern, site);
    compiler->quiet = quiet;
    EMIT(compiler, I_APPEND, matching, emit_item(item, false));
    for (size_t i = mark.variables; i < compiler->scope.count; i++) {
        Binding *binding = &compiler->scope.items[i];
        Reg all = emit_registers(compiler, 1);
        EMIT(compiler, I_APPEND, all, emit_item(binding->reg, false));
        binding->reg = all;
    }
    emit_land(compiler, mismatch, 2);
    EMIT(compiler, I_CUT, guard);
    EMIT(compiler, I_JUMP, loop);
    /* Only now is it known which lists there are, so they are started here, out of line. */
    emit_land(compiler, to_start, 1);
    EMIT(compiler, I_LIST, matching);
    for (size_t i = mark.variables; i < compiler->scope.count; i++)
        EMIT(compiler, I_LIST, compiler->scope.items[i].reg);
    EMIT(compiler, I_JUMP, loop);
    emit_land(compiler, loop, 3);
    scope_restore(compiler, (ScopeMark){compiler->scope.count, mark.numbered});
    if (!search)
        EMIT(compiler, I_SAME, matching, list.value);
    note_end(compiler, NO_REG);
    return matching;
}

static void compile_run(Compiler *compiler, const Expr *run, Site list)
{
    if (run->first->kind == EXPR_NAME)
        compile_variable(compiler, run->first, list, false);
    else
        compile_each(compiler, run->first, list, NULL);
}

static bool is_positional(const Expr *pattern)
{
    return pattern->kind != EXPR_KEY && pattern->kind != EXPR_REST;
}

/* How many items the patterns need; `*exact` is cleared if they may take more. */
static uint32_t count_needed(const Expr *patterns, uint32_t *runs, bool *exact)
{
    uint32_t needed = 0;
    expr_each (pattern, patterns) {
        *runs += pattern->kind == EXPR_RUN;
        *exact &= pattern->kind != EXPR_RUN && pattern->kind != EXPR_OPTIONAL;
        needed += is_positional(pattern) && pattern->kind != EXPR_RUN && pattern->kind != EXPR_OPTIONAL;
    }
    return needed;
}

void compile_sequence(Compiler *compiler, const Expr *patterns, Site list, bool any_order, Reg reader)
{
    uint32_t runs = 0;
    bool exact = true;
    uint32_t needed = count_needed(patterns, &runs, &exact);
    EMIT(compiler, I_LENGTH, list.value, needed, exact ? needed : ANY_COUNT);
    any_order &= runs <= 1; /* runs on both sides of an item reach every place anyway */
    const Expr *others = NULL;
    expr_each (pattern, patterns) {
        if (any_order && pattern->kind == EXPR_RUN)
            others = pattern;
        if (!is_positional(pattern) || pattern == others)
            continue;
        Site item = list;
        item.value = emit_registers(compiler, 2);
        if (pattern->kind == EXPR_RUN) {
            bool is_last = true;
            uint32_t after = count_needed(pattern->next, &runs, &is_last);
            EMIT(compiler, is_last ? I_LAST_RUN : I_RUN, item.value, list.value, after);
            compile_run(compiler, pattern, item);
        } else if (pattern->kind == EXPR_OPTIONAL) {
            EMIT(compiler, I_TAKE, item.value, list.value, true);
            compile_optional(compiler, pattern->first, item);
        } else if (any_order) {
            uint32_t place = others ? -count_needed(pattern, &runs, &exact) : 0;
            EMIT(compiler, I_PICK, item.value, list.value, reader, place);
            compile_pattern(compiler, pattern, item);
        } else {
            EMIT(compiler, I_TAKE, item.value, list.value, pattern->kind == EXPR_LITERAL);
            compile_pattern(compiler, pattern, item);
        }
        list.value = item.value + 1;
    }
    if (others)
        compile_run(compiler, others, list);
    else if (!exact)
        EMIT(compiler, I_LENGTH, list.value, 0, 0);
}

/* Points the I_NEIGHBOURS at `search` to a value that the root shares with what was matched before it. A constant
 * is the last choice, since it may have very many readers. */
static void aim_search(Compiler *compiler, const Expr *root, uint32_t search, size_t repeats)
{
    uint32_t *words = compiler->compiled->code.items + search;
    const Binding *best = NULL;
    for (size_t i = repeats; i < compiler->repeats.count; i++) {
        const Binding *shared = &compiler->repeats.items[i];
        if (!shared->is_input || shared->reg >= words[1])
            continue;
        if (!best || (best->is_tagged && !shared->is_tagged) ||
            (best->reg == shared->reg && shared->depth > best->depth))
            best = shared;
    }
    if (!best) {
        compile_error(compiler, root->span, "this root shares no value with those before it",
                      "roots are found through a variable that stands for an input of each");
        return;
    }
    words[2] = best->reg;
    words[3] = best->depth;
}

/* Tells the I_NEIGHBOURS at `search` which of the earlier variables its pattern has read. The siblings of the first
 * root lead to one outcome if all of them are the same. */
static void list_dependencies(Compiler *compiler, uint32_t search, size_t variables)
{
    uint32_t *words = compiler->compiled->code.items + search;
    Val *registers = heap_new(compiler->heap, Val, variables + 1);
    size_t count = 0;
    for (size_t i = 0; i < variables; i++)
        if (words[5] == SEARCH_OWN_SIBLINGS || compiler->scope.items[i].read_at > search)
            registers[count++] = val_int(compiler->scope.items[i].reg);
    if (compiler->routine->reads & READS_SELF)
        registers[count++] = val_int(compiler->self);
    words[4] = emit_constant(compiler, val_list(registers, count));
}

/* Variables are shared among siblings, except those bound by `@` or `const`, which become lists. */
static void bind_shared(Compiler *compiler, const Expr *pattern)
{
    size_t kept = compiler->scope.count;
    compile_closed_pattern(compiler, pattern, (Site){compiler->self, NO_REG, 0, true});
    size_t end = compiler->scope.count;
    compiler->scope.count = kept;
    for (size_t i = kept; i < end; i++)
        if (!compiler->scope.items[i].is_tagged)
            scope_bind(compiler, compiler->scope.items[i]);
}

/* Adds a further root, or siblings, to the list `found`, which may be NO_REG for siblings. */
static Reg compile_further(Compiler *compiler, const Expr *root, Reg found)
{
    compiler->routine->reads |= READS_ROOTS | READS_USES;
    size_t repeats = compiler->repeats.count, variables = compiler->scope.count;
    Reg taken = found == NO_REG ? emit_load(compiler, val_list(NULL, 0)) : found;
    Reg candidates = emit_registers(compiler, 3), more = candidates + 2;
    Search search = {taken, candidates + 1};
    SearchKind kind = found == NO_REG ? SEARCH_OWN_SIBLINGS : root->kind == EXPR_RUN ? SEARCH_SIBLINGS : SEARCH_ONE;
    note_begin(compiler, NOTE_ROOT, root, compiler->self);
    uint32_t start = EMIT(compiler, I_NEIGHBOURS, candidates, 0, 0, 0, kind);
    if (root->kind == EXPR_RUN) {
        more = compile_each(compiler, root->first, (Site){candidates, NO_REG, 0, true}, &search);
        EMIT(compiler, I_LENGTH, more, found == NO_REG ? 2 : 1, ANY_COUNT);
    } else {
        EMIT(compiler, I_EACH, more, candidates);
        compile_reader(compiler, root, (Site){more, NO_REG, 0, true}, search);
    }
    note_end(compiler, NO_REG);
    aim_search(compiler, root, start, repeats);
    list_dependencies(compiler, start, variables);
    return found == NO_REG
               ? more
               : EMIT_PURE(compiler, I_LIST, emit_item(found, true), emit_item(more, root->kind == EXPR_RUN));
}

Reg compile_roots(Compiler *compiler, const Expr *roots)
{
    Reg found;
    if (roots->kind == EXPR_RUN) {
        bind_shared(compiler, roots->first);
        found = compile_further(compiler, roots, NO_REG);
    } else {
        compile_closed_pattern(compiler, roots, (Site){compiler->self, NO_REG, 0, true});
        found = EMIT_PURE(compiler, I_LIST, emit_item(compiler->self, false));
    }
    expr_each (root, roots->next)
        found = compile_further(compiler, root, found);
    return found;
}
