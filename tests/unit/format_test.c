/* Formatting changes no syntax tree and no comment, and a second time nothing at all: for each rule file in the
 * repository, as it is and in scrambled layouts. The arguments are the repository, and how many layouts to try. */
#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/file.h"
#include "base/folder.h"
#include "syntax/format.h"
#include "syntax/parse.h"

static const char *root = ".";
static long layouts = 6;

static bool same_exprs(const Expr *a, const Expr *b)
{
    for (; a && b; a = a->next, b = b->next) {
        bool has_value = a->kind == EXPR_LITERAL || a->kind == EXPR_OUTPUT;
        if (a->kind != b->kind || a->binary != b->binary || !same_exprs(a->first, b->first) ||
            !(has_value ? val_same(a->value, b->value) : str_equal(a->name, b->name)))
            return false;
    }
    return !a && !b;
}

static bool same_decls(const Decl *a, const Decl *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (a->kind != b->kind || !str_equal(a->name, b->name) || !same_exprs(a->parameters, b->parameters) ||
            !same_exprs(a->left, b->left) || !same_exprs(a->clauses, b->clauses) || !same_exprs(a->right, b->right) ||
            !same_decls(a->body, b->body) || !same_decls(a->otherwise, b->otherwise))
            return false;
    return !a && !b;
}

static bool same_trees(Heap *heap, Str a, Str b)
{
    Arena arena = {.heap = heap};
    Diags *diags = diag_new(heap);
    Source first = {"a", a}, second = {"b", b};
    return same_decls(parse_rules(&arena, &first, diags), parse_rules(&arena, &second, diags)) && !diags->errors;
}

/* A comment, something quoted, or else one byte. This shares no code with the scanner. */
static Str chunk_at(const char *start)
{
    if (*start == '#')
        return (Str){start, strcspn(start, "\n")};
    const char *end = start + 1;
    if (*start == '"' || *start == '`') {
        while (*end != *start)
            end += 1 + (*end == '\\');
        end++;
    }
    return (Str){start, (size_t)(end - start)};
}

/* Each comment, after the number of bytes of code before it. */
static const char *comments_of(Heap *heap, Str text)
{
    Writer out = writer_to_memory(heap);
    size_t code = 0;
    for (Str chunk = {text.data, 0}; *(chunk = chunk_at(chunk.data + chunk.length)).data;) {
        if (*chunk.data == '#')
            writer_printf(&out, "%zu %.*s\n", code, STR_ARG(chunk));
        else if (!isspace((unsigned char)*chunk.data))
            code += chunk.length;
    }
    return writer_contents(&out).data;
}

static unsigned draw(unsigned *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return *seed >> 16;
}

static void write_gap(Writer *out, unsigned *seed, long layout)
{
    static const char *const GAPS[] = {" ", "   ", "\t", "\n", "\n\n\n      ", " # beside\n", "\n\n# above\n  #\n\n"};
    size_t kinds = layout % 3 == 0 ? 3 : layout % 3 == 1 ? 5 : COUNT_OF(GAPS);
    bool is_sparse = layout % 6 >= 3;
    writer_text(out, GAPS[is_sparse && draw(seed) % 8 ? 0 : draw(seed) % kinds]);
}

/* Puts another gap for each that there is, and one beside each bracket and comma. A third of the layouts have no
 * line ends but those of comments, and a third have more comments. */
static Str scrambled(Heap *heap, Str text, long layout)
{
    Writer out = writer_to_memory(heap);
    unsigned seed = (unsigned)layout;
    for (Str chunk = {text.data, 0}; *(chunk = chunk_at(chunk.data + chunk.length)).data;) {
        if (strchr(" \n()[]{},", *chunk.data) && !(*chunk.data == ' ' && chunk.data[1] == ' '))
            write_gap(&out, &seed, layout);
        if (!strchr(" \n", *chunk.data))
            writer_str(&out, chunk);
        if (strchr("([{", *chunk.data))
            write_gap(&out, &seed, layout);
        if (*chunk.data == '#')
            writer_char(&out, '\n');
    }
    return writer_contents(&out);
}

static Str formatted(Heap *heap, const char *path, Str text)
{
    Diags *diags = diag_new(heap);
    Str result;
    if (!format_rules(heap, path, text, diags, &result))
        fail_msg("%s", writer_contents(&diags->items.items[0].text).data);
    return result;
}

static void expect_same_text(const char *path, long layout, const char *once, const char *twice)
{
    size_t at = 0;
    while (once[at] && once[at] == twice[at])
        at++;
    if (once[at] == twice[at])
        return;
    at -= MIN(at, 300);
    fail_msg("%s, layout %ld:\n%.600s\n--- became ---\n%.600s", path, layout, once + at, twice + at);
}

static void try_layout(const char *path, Str original, long layout)
{
    Heap heap = {0};
    Str text = layout < 0 ? original : scrambled(&heap, original, layout);
    Str once = formatted(&heap, path, text);
    if (!same_trees(&heap, original, once))
        fail_msg("%s, layout %ld: the tree has changed", path, layout);
    expect_same_text(path, layout, comments_of(&heap, text), comments_of(&heap, once));
    expect_same_text(path, layout, once.data, formatted(&heap, path, once).data);
    heap_close(&heap);
}

static bool names_rules(const char *path)
{
    return path_has_extension(path, ".rules");
}

static void every_rule_file_keeps_its_meaning(void **state)
{
    (void)state;
    Heap heap = {0};
    Arena arena = {.heap = &heap};
    FolderSearch search = {names_rules, folder_join(&arena, root, "build"), &arena, .diags = diag_new(&heap)};
    assert_true(folder_search(&search, root));
    assert_true(search.found.count > 50);
    vec_each (path, &search.found) {
        Str text;
        assert_int_equal(file_read(&heap, *path, &text), 0);
        for (long layout = -1; layout < layouts; layout++)
            try_layout(*path, text, layout);
    }
    heap_close(&heap);
}

static void a_change_would_be_noticed(void **state)
{
    (void)state;
    Heap heap = {0};
    Str rule = str_of("pass p { rule r: F(x) if x > 1 => G(x, \"#\") } # why");
    assert_true(same_trees(&heap, rule, str_of("pass p{rule r:F(x)if x>1=>G(x,\"#\")}")));
    assert_false(same_trees(&heap, rule, str_of("pass p { rule r: F(x) if x < 1 => G(x, \"#\") }")));
    assert_false(same_trees(&heap, rule, str_of("pass p { rule r: F(x) if x > 2 => G(x, \"#\") }")));
    assert_false(same_trees(&heap, rule, str_of("pass p { rule r: F(x) if x > 1 => G(y, \"#\") }")));
    assert_string_equal(comments_of(&heap, rule), "32 # why\n");
    heap_close(&heap);
}

int main(int count, char **words)
{
    root = count > 1 ? words[1] : root;
    layouts = count > 2 ? strtol(words[2], NULL, 10) : layouts;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rule_file_keeps_its_meaning),
        cmocka_unit_test(a_change_would_be_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
