/* Patterns for many values: runs, lists in any order, several roots and siblings. */
#include "compile/compiler.h"

/* The registers of a search for further roots. */
typedef struct Search {
    Reg taken; /* the list of the roots so far */
    Reg state;
} Search;

static void compile_reader(Compiler *compiler, const Ir *pattern, MatchInput reader, Search search)
{
    EMIT(compiler, I_DISTINCT, reader.value, search.taken, search.state);
    compile_closed_pattern(compiler, pattern, reader);
    EMIT(compiler, I_FOUND, reader.value, search.taken, search.state);
}

/* Matches the pattern of a run against each item of a list; every variable that it binds becomes a list. An item that
 * does not match fails the whole or, in a search, is left out. Returns the list of those that match. */
static Reg compile_each(Compiler *compiler, const Ir *run, MatchInput list, const Search *search)
{
    const Ir *pattern = ir_part(run, 0);
    size_t numbered = compiler->numbered.count;
    bool quiet = compiler->quiet;
    Reg rest = emit_registers(compiler, 4), item = rest + 1, guard = rest + 2, matching = rest + 3;
    note_begin(compiler, NOTE_EACH, pattern, list.value);
    EMIT(compiler, I_MOVE, rest, list.value);
    uint32_t to_start = EMIT(compiler, I_JUMP, 0);
    uint32_t loop = EMIT(compiler, I_NEXT, item, rest, 0);
    uint32_t mismatch = EMIT(compiler, I_GUARD, guard, 0);
    compiler->quiet = true;
    MatchInput matched = {item, list.context};
    if (search)
        compile_reader(compiler, pattern, matched, *search);
    else
        compile_closed_pattern(compiler, pattern, matched);
    compiler->quiet = quiet;
    EMIT(compiler, I_APPEND, matching, emit_item(item, false));
    vec_each (variable, &run->binds) {
        Reg *value = &emit_slot(compiler, *variable)->matched.value, all = emit_registers(compiler, 1);
        EMIT(compiler, I_APPEND, all, emit_item(*value, false));
        *value = all;
    }
    emit_land(compiler, mismatch, 2);
    EMIT(compiler, I_CUT, guard);
    EMIT(compiler, I_JUMP, loop);
    /* Only now is it known which lists there are, so they are started here, out of line. */
    emit_land(compiler, to_start, 1);
    EMIT(compiler, I_LIST, matching);
    vec_each (variable, &run->binds)
        EMIT(compiler, I_LIST, emit_slot(compiler, *variable)->matched.value);
    EMIT(compiler, I_JUMP, loop);
    emit_land(compiler, loop, 3);
    emit_forget(compiler, numbered);
    if (!search)
        EMIT(compiler, I_SAME, matching, list.value);
    note_end(compiler, NO_REG);
    return matching;
}

static void compile_run(Compiler *compiler, const Ir *run, MatchInput list)
{
    if (ir_is_variable_pattern(ir_part(run, 0)))
        compile_variable(compiler, ir_part(run, 0), list);
    else
        compile_each(compiler, run, list, NULL);
}

void compile_sequence(Compiler *compiler, IrList patterns, MatchInput list, bool any_order, Reg reader)
{
    /* Of the patterns that are yet to come: how many take one item, and how many any number. */
    uint32_t needed = 0;
    ir_each (pattern, patterns)
        needed += ir_takes_one(pattern);
    uint32_t loose = patterns.count - needed;
    bool exact = !loose;
    EMIT(compiler, I_LENGTH, list.value, needed, exact ? needed : ANY_COUNT);
    any_order &= ir_count(patterns, PATTERN_RUN) <= 1; /* runs on both sides of an item reach every place anyway */
    const Ir *others = NULL;
    ir_each (pattern, patterns) {
        if (any_order && pattern->kind == PATTERN_RUN) {
            others = pattern;
            continue;
        }
        loose -= !ir_takes_one(pattern);
        MatchInput item = {emit_registers(compiler, 2), list.context};
        if (pattern->kind == PATTERN_RUN)
            EMIT(compiler, loose ? I_RUN : I_LAST_RUN, item.value, list.value, needed);
        else if (any_order && ir_takes_one(pattern))
            EMIT(compiler, I_PICK, item.value, list.value, reader, others ? -needed : 0);
        else
            EMIT(compiler, I_TAKE, item.value, list.value,
                 pattern->kind == PATTERN_OPTIONAL || pattern->kind == PATTERN_LITERAL);
        if (pattern->kind == PATTERN_RUN)
            compile_run(compiler, pattern, item);
        else
            compile_pattern(compiler, pattern, item);
        needed -= ir_takes_one(pattern);
        list.value = item.value + 1;
    }
    if (others)
        compile_run(compiler, others, list);
    else if (!exact)
        EMIT(compiler, I_LENGTH, list.value, 0, 0);
}

/* Searches for a further root, or siblings, that are not in the list `taken`. Returns the one, or the list of them. */
static Reg compile_search(Compiler *compiler, const IrRoot *root, SearchKind kind, Reg taken)
{
    Reg candidates = emit_registers(compiler, 3), found = candidates + 2;
    Search search = {taken, candidates + 1};
    note_begin(compiler, NOTE_ROOT, &root->pattern, SELF);
    Reg anchor = emit_read(compiler, root->anchor);
    Reg other = root->other_anchor ? emit_read(compiler, root->other_anchor) : anchor;
    uint32_t start = EMIT(compiler, I_NEIGHBOURS, candidates, anchor, root->height, 0, kind, other);
    if (kind == SEARCH_ONE) {
        EMIT(compiler, I_EACH, found, candidates);
        compile_reader(compiler, &root->pattern, (MatchInput){found, NO_REG}, search);
    } else {
        found = compile_each(compiler, &root->pattern, (MatchInput){candidates, NO_REG}, &search);
        EMIT(compiler, I_LENGTH, found, kind == SEARCH_OWN_SIBLINGS ? 2 : 1, ANY_COUNT);
    }
    note_end(compiler, NO_REG);
    compiler->compiled->code.items[start + 4] = emit_dependencies(compiler, start, compiler->has_read_self);
    return found;
}

Reg compile_roots(Compiler *compiler, const RuleIR *rule)
{
    const IrRoot *roots = rule->roots.items;
    compile_closed_pattern(compiler, rule->pattern, (MatchInput){SELF, NO_REG});
    Reg found;
    if (roots->pattern.kind == PATTERN_RUN)
        found = compile_search(compiler, roots, SEARCH_OWN_SIBLINGS, emit_load(compiler, val_list(NULL, 0)));
    else
        found = EMIT_PURE(compiler, I_LIST, emit_item(SELF, false));
    for (uint32_t i = 1; i < rule->roots.count; i++) {
        bool is_run = roots[i].pattern.kind == PATTERN_RUN;
        Reg more = compile_search(compiler, &roots[i], is_run ? SEARCH_SIBLINGS : SEARCH_ONE, found);
        found = EMIT_PURE(compiler, I_LIST, emit_item(found, true), emit_item(more, is_run));
    }
    return found;
}
