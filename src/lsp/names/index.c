#include "lsp/names/index.h"

#include <stdlib.h>

#include "syntax/lexeme.h"

Index *index_new(Heap *heap, const Program *program)
{
    Index *index = heap_new(heap, Index, 1);
    *index = (Index){
        {.heap = heap}, program, .has_onnx = !program || program->dialect, program_version(program, str_of(""), 0)};
    return index;
}

const char *symbol_kind_name(SymbolKind kind)
{
    static const char *const NAMES[] = {"name",      "file",     "rule",  "pass",   "pipeline", "function",
                                        "pattern",   "analysis", "axiom", "option", "type",     "operator",
                                        "attribute", "variable", "value", "block"};
    return NAMES[kind];
}

Span index_name_span(Span place)
{
    Lexeme token = lexeme_at(place.source->text, place.offset);
    uint32_t start = token.offset + (token.kind == LEXEME_SIGIL);
    return (Span){place.source, start, token.end - start};
}

static uint32_t intern(Index *index, Str key, Symbol symbol)
{
    uint32_t known = strmap_get(&index->keys, key);
    if (known)
        return known - 1;
    vec_push(index->arena.heap, &index->symbols, symbol);
    *strmap_at(index->arena.heap, &index->keys, arena_str(&index->arena, key)) = (uint32_t)index->symbols.count;
    return (uint32_t)index->symbols.count - 1;
}

uint32_t index_defined_at(Index *index, SymbolKind kind, Str name, Span place)
{
    uint64_t key[] = {0, (uintptr_t)place.source, place.offset}; /* no key of a name starts with a NUL */
    return intern(index, (Str){(const char *)key, sizeof key},
                  (Symbol){kind, name, .definition = index_name_span(place)});
}

uint32_t index_named(Index *index, SymbolKind kind, Str name, Str owner)
{
    Writer key = writer_to_memory(index->arena.heap);
    writer_char(&key, (char)(kind + 1));
    writer_varint(&key, owner.length);
    writer_str(&key, owner);
    writer_str(&key, name);
    uint32_t symbol = intern(index, writer_contents(&key), (Symbol){kind, name, .owner = owner});
    writer_free(&key);
    return symbol;
}

static const Decl *declaration_of(const Index *index, Str op)
{
    const Def *def = index->program ? program_declaration(index->program, op_find(&index->program->ops, op)) : NULL;
    return def ? def->decl : NULL;
}

uint32_t index_operator(Index *index, Str name)
{
    const Decl *decl = declaration_of(index, name);
    if (decl)
        return index_defined_at(index, SYMBOL_OPERATOR, name, decl->span);
    return index_named(index, SYMBOL_OPERATOR, name, (Str){0});
}

uint32_t index_attribute(Index *index, Str op, Str name)
{
    const Decl *decl = declaration_of(index, op);
    expr_each (parameter, decl ? decl->parameters : NULL) {
        if (parameter->kind != EXPR_KEY || !str_equal(parameter->name, name))
            continue;
        uint32_t symbol = index_defined_at(index, SYMBOL_ATTRIBUTE, name, parameter->span);
        index->symbols.items[symbol].owner = op;
        return symbol;
    }
    return index_named(index, SYMBOL_ATTRIBUTE, name, op);
}

void index_note(Index *index, uint32_t symbol, Span place)
{
    Span span = index_name_span(place);
    vec_push(index->arena.heap, &index->occurrences, (Occurrence){span, span.offset + span.length, symbol});
}

static int compare_places(const void *a, const void *b)
{
    const Occurrence *first = a, *second = b;
    if (first->span.offset != second->span.offset)
        return first->span.offset < second->span.offset ? -1 : 1;
    return (first->symbol > second->symbol) - (first->symbol < second->symbol);
}

void index_sort(Index *index, size_t first)
{
    if (first == index->occurrences.count)
        return;
    Occurrence *items = index->occurrences.items;
    qsort(items + first, index->occurrences.count - first, sizeof *items, compare_places);
    size_t count = first + 1;
    for (size_t i = count; i < index->occurrences.count; i++)
        if (compare_places(&items[i], &items[count - 1]) != 0) /* `type s, t = ...` has its right side twice */
            items[count++] = items[i];
    index->occurrences.count = count;
}

const Occurrence *index_find(const Index *index, const Source *source, uint32_t offset)
{
    const Occurrence *found = NULL;
    vec_each (occurrence, &index->occurrences) {
        uint32_t start = occurrence->span.offset;
        if (occurrence->span.source != source || offset > occurrence->end)
            continue;
        start -= start && strchr("$^", source->text.data[start - 1]);
        if (start <= offset && (!found || found->end == offset))
            found = occurrence;
    }
    return found;
}
