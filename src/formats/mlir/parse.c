/* Feeds tokens to the grammar. */
#include <stdlib.h>

#include "base/file.h"
#include "formats/mlir/grammar.h"
#include "formats/mlir/mlir.h"
#include "formats/mlir/parser.h"

enum { MAX_SNIFFED = 200 };

static void free_engine(void *engine)
{
    mlir_grammarFree(*(void **)engine, free);
    *(void **)engine = NULL;
}

static void feed(MlirParser *parser, void *engine)
{
    Str text = parser->source->text;
    const char *cursor = text.data;
    int depth = 0;
    for (int kind = MLIR_INVALID; kind != MLIR_END && !parser->has_failed;) {
        MlirToken token = {.gap = cursor};
        kind = mlir_scan(&cursor, &token.text);
        depth += kind == MLIR_LPAREN || kind == MLIR_LBRACKET || kind == MLIR_LBRACE;
        depth -= kind == MLIR_RPAREN || kind == MLIR_RBRACKET || kind == MLIR_RBRACE;
        if (depth > MLIR_MAX_BRACKETS)
            kind = MLIR_UNCLOSED;
        if (kind == MLIR_END && cursor < text.data + text.length)
            kind = MLIR_INVALID;
        mlir_grammar(engine, kind, token);
    }
}

MlirFile *mlir_parse(Arena *arena, const Source *source, Diags *diags)
{
    MlirParser parser = {arena, source, diags, .file = arena_new(arena, MlirFile, 1)};
    parser.file->text = parser.file->tail = source->text;
    void **engine = heap_defer(arena->heap, sizeof(void *), free_engine);
    *engine = mlir_grammarAlloc(malloc, &parser);
    if (!*engine)
        heap_exhausted(arena->heap);
    feed(&parser, *engine);
    free_engine(engine);
    vec_free(arena->heap, &parser.definitions);
    return parser.has_failed ? NULL : parser.file;
}

/* Graph text cannot start as a module or a generic operator does. Aliases and comments may stand above those.
 * `start` need not end in a NUL. */
bool mlir_is_module(const char *path, Str start)
{
    static const char *const openings[] = {"module {", "module @", "module attributes", "func.func ", "{-#"};
    if (path_has_extension(path, ".mlir") || path_has_extension(path, ".graph"))
        return path_has_extension(path, ".mlir");
    while (start.length && start.data[0] && strchr("#!/\n\r\t ", start.data[0])) {
        const char *end = strchr("#!/", start.data[0]) ? memchr(start.data, '\n', start.length) : start.data;
        if (!end)
            return false;
        start = mlir_join((Str){end + 1, 0}, start);
    }
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (str_starts_with(start, str_of(openings[i])))
            return true;
    char line[MAX_SNIFFED + 1] = {0};
    for (size_t i = 0; i < MIN(start.length, MAX_SNIFFED); i++)
        line[i] = start.data[i];
    const char *cursor = line;
    int first = mlir_scan(&cursor, &(Str){0}), second = mlir_scan(&cursor, &(Str){0});
    return first == MLIR_VALUE || (first == MLIR_STRING && second == MLIR_LPAREN);
}
