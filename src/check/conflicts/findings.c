/* Keeps what the checks find, and reports it: the worst first, each family once, and in short if there is much. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/printable.h"
#include "check/conflicts/checker.h"

enum { MAX_IN_FULL = 3, MAX_SHOWN = 10, MAX_NOTES = 5 };

static bool is_of_module(const Program *program, Span span)
{
    vec_each (module, &program->modules)
        if (span.source == &(*module)->source)
            return true;
    return false;
}

/* The text of a witness will be gone, so a place in one is dropped. */
static void keep_parts(Checker *checker, const Diagnostic *warning, Conflict *conflict)
{
    DiagPart *parts = arena_new(&checker->arena, DiagPart, warning->parts.count);
    conflict->parts = parts;
    vec_each (part, &warning->parts) {
        DiagPart *copy = &parts[conflict->part_count++];
        *copy = (DiagPart){part->kind, .text = arena_str(&checker->arena, part->text)};
        if (is_of_module(checker->program, part->span))
            copy->span = part->span;
    }
}

static Conflict with_warning(Checker *checker, Conflict conflict)
{
    if (checker->diags->items.count) {
        conflict.text = arena_str(&checker->arena, writer_contents(&checker->diags->items.items[0].text));
        keep_parts(checker, &checker->diags->items.items[0], &conflict);
    }
    diag_clear(checker->diags);
    return conflict;
}

void findings_add(Checker *checker, Conflict conflict)
{
    vec_push(checker->heap, &checker->conflicts, with_warning(checker, conflict));
}

void findings_set_pair(Checker *checker, Conflict conflict)
{
    uint32_t *place = intmap_at(checker->heap, &checker->pairs, checker_pair_key(conflict.first, conflict.second));
    if (!*place) {
        vec_push(checker->heap, &checker->conflicts, conflict);
        *place = (uint32_t)checker->conflicts.count;
    }
    checker->conflicts.items[*place - 1] = with_warning(checker, conflict);
}

Grade findings_grade(const Checker *checker, const Rule *a, const Rule *b)
{
    uint32_t place = intmap_get(&checker->pairs, checker_pair_key(a, b));
    return place ? checker->conflicts.items[place - 1].grade : GRADE_NONE;
}

static int compare_conflicts(const void *left, const void *right)
{
    const Conflict *a = left, *b = right;
    uint64_t x[] = {a->is_note, a->grade, b->gap, a->second->def.index, a->first->def.index};
    uint64_t y[] = {b->is_note, b->grade, a->gap, b->second->def.index, b->first->def.index};
    for (size_t i = 0; i < COUNT_OF(x); i++)
        if (x[i] != y[i])
            return x[i] < y[i] ? -1 : 1;
    return 0;
}

/* The members of a family have its place in the source. */
static uint64_t family_of(const Rule *rule)
{
    if (!rule->def.decl)
        return rule->def.index;
    return hash_mix((uintptr_t)rule->def.module, rule->def.decl->span.offset);
}

/* Keeps only those that may be shown, and of each pair of families the first. */
static void merge_families(Checker *checker)
{
    IntMap places = {0};
    uint32_t kept = 0;
    vec_each (conflict, &checker->conflicts) {
        if (conflict->grade >= GRADE_JOINS)
            continue;
        uint64_t a = family_of(conflict->first), b = family_of(conflict->second);
        uint32_t *place =
            intmap_at(checker->heap, &places, hash_mix(hash_mix(MIN(a, b), MAX(a, b)), conflict->grade) >> 1);
        if (*place && !checker->is_thorough) {
            checker->conflicts.items[*place - 1].alike++;
        } else {
            checker->conflicts.items[kept++] = *conflict;
            *place = kept;
        }
    }
    checker->conflicts.count = kept;
    intmap_free(checker->heap, &places);
}

static void write_headline(Writer *out, const Conflict *conflict, Str line)
{
    const char *severity = strstr(line.data, "warning: ");
    if (conflict->is_note && severity) {
        writer_printf(out, "%.*snote: ", (int)(severity - line.data), line.data);
        const char *rest = severity + strlen("warning: ");
        line = (Str){rest, line.length - (size_t)(rest - line.data)};
    }
    writer_str(out, line);
    if (conflict->alike)
        writer_printf(out, " (and %u more of the same families)", conflict->alike);
    writer_char(out, '\n');
}

static void write_conflict(Writer *out, const Conflict *conflict, bool in_full)
{
    Str line = {conflict->text.data, strcspn(conflict->text.data, "\n")};
    write_headline(out, conflict, line);
    if (in_full)
        writer_text(out, line.data + line.length + 1);
    else if (conflict->gist)
        printable_line(out, "    %s", conflict->gist);
}

static size_t count_members(const Conflict *conflicts, size_t count)
{
    size_t members = count;
    for (size_t i = 0; i < count; i++)
        members += conflicts[i].alike;
    return members;
}

/* A list of short ones is one diagnostic, since a log holds only so many. */
static void report_warnings(Checker *checker, size_t count, Diags *diags)
{
    const Conflict *conflicts = checker->conflicts.items;
    size_t shown = checker->is_thorough ? count : MIN(count, MAX_SHOWN);
    Writer text = writer_to_memory(checker->heap);
    for (size_t i = 0; i < shown; i++) {
        write_conflict(&text, &conflicts[i], count <= MAX_IN_FULL);
        if (count <= MAX_IN_FULL || i + 1 == shown) {
            diag_add_rendered(diags, SEVERITY_WARNING, writer_contents(&text));
            text.length = 0;
        }
    }
    if (shown < count)
        diag_note(diags, (Span){0}, "not shown: %zu more; --all lists them",
                  count_members(conflicts + shown, count - shown));
    if (count > MAX_IN_FULL)
        diag_help(diags, "if two rules or families are meant to compete, write: intended a, b: \"why\"");
    writer_free(&text);
}

static void report_parts(const Conflict *conflict, Diags *diags)
{
    for (const DiagPart *part = conflict->parts; part < conflict->parts + conflict->part_count; part++) {
        switch (part->kind) {
        case PART_HEADLINE: diag_warning(diags, part->span, "%s", part->text.data); break;
        case PART_NOTE: diag_note(diags, part->span, "%s", part->text.data); break;
        case PART_HELP: diag_help(diags, "%s", part->text.data); break;
        case PART_LINE: diag_line(diags, "%s", part->text.data); break;
        case PART_FIX: diag_fix(diags, part->span, part->text); break;
        }
    }
}

static void write_counts(Writer *out, const char *path, const size_t *counts, Grade first, Grade end, const char *what)
{
    static const char *const OUTCOMES[GRADE_NONE] = {
        [GRADE_WRONG] = "with different values",
        [GRADE_APART] = "with results that never meet",
        [GRADE_LARGER] = "won by the worse rule",
        [GRADE_MISSED] = "with a smaller result missed",
        [GRADE_EQUAL] = "equal in value",
        [GRADE_UNDEFINED] = "on undefined terms",
        [GRADE_JOINS] = "harmless",
        [GRADE_MARKED] = "intended",
        [GRADE_UNDECIDED] = "with no term found for both rules",
        [GRADE_UNEXAMINED] = "not examined for their long conditions (--all tries them)",
    };
    size_t before = 0;
    for (Grade grade = first; grade < end; grade++) {
        if (!counts[grade] || !OUTCOMES[grade])
            continue;
        if (before++)
            writer_text(out, ", ");
        else
            printable_printf(out, "%s: %s: ", path, what);
        writer_printf(out, "%zu %s", counts[grade], OUTCOMES[grade]);
    }
    if (before)
        writer_char(out, '\n');
}

/* The conflicts from `first` on are no warnings. They get the room that the warnings leave. */
static void write_summary(Checker *checker, Writer *out, size_t first, const size_t *counts)
{
    const char *path = checker->program->roots.items[0]->source.path;
    size_t count = checker->conflicts.count, end = MAX(first, MIN(count, MAX_NOTES));
    size_t total = 0;
    for (Grade grade = 0; grade < GRADE_NONE; grade++)
        total += counts[grade];
    if (checker->is_thorough)
        end = count;
    for (size_t i = first; i < end; i++)
        write_conflict(out, &checker->conflicts.items[i], false);
    if (end < count)
        printable_line(out, "%s: not shown: %zu more that matter less; --all lists them", path,
                       count_members(checker->conflicts.items + end, count - end));
    write_counts(out, path, counts, GRADE_WRONG, GRADE_UNDECIDED, "overlaps");
    if (counts[GRADE_UNDECIDED] < total || checker->is_thorough)
        write_counts(out, path, counts, GRADE_UNDECIDED, GRADE_NONE, "possible overlaps");
}

void findings_report(Checker *checker, CheckRequest request, Diags *diags)
{
    if (!checker->conflicts.count)
        return;
    size_t counts[GRADE_NONE] = {0}, warnings = 0;
    vec_each (conflict, &checker->conflicts)
        counts[conflict->grade]++;
    qsort(checker->conflicts.items, checker->conflicts.count, sizeof(Conflict), compare_conflicts);
    merge_families(checker);
    if (request.notes) {
        vec_each (conflict, &checker->conflicts)
            report_parts(conflict, conflict->is_note ? request.notes : diags);
        return;
    }
    vec_each (conflict, &checker->conflicts)
        warnings += !conflict->is_note;
    report_warnings(checker, warnings, diags);
    if (!request.is_quiet || warnings < checker->conflicts.count || counts[GRADE_UNEXAMINED])
        write_summary(checker, request.summary, warnings, counts);
}
