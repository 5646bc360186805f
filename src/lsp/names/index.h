/* Every occurrence of a name in some files, and what it means there. The loader and the rule IR say what that is. */
#ifndef LSP_NAMES_INDEX_H
#define LSP_NAMES_INDEX_H

#include "lang/program.h"

typedef enum SymbolKind {
    SYMBOL_UNKNOWN, /* a name that stands for nothing, or a word such as `self` */
    SYMBOL_FILE,    /* the string of an `import` */
    SYMBOL_RULE,
    SYMBOL_PASS,
    SYMBOL_PIPELINE,
    SYMBOL_FUNCTION,
    SYMBOL_PATTERN,
    SYMBOL_ANALYSIS,
    SYMBOL_AXIOM,
    SYMBOL_OPTION,
    SYMBOL_TYPE,
    SYMBOL_OPERATOR, /* a local function of graph text too */
    SYMBOL_ATTRIBUTE,
    SYMBOL_VARIABLE,
    SYMBOL_VALUE, /* of graph text */
    SYMBOL_BLOCK,
} SymbolKind;

typedef struct Symbol {
    SymbolKind kind;
    Str name;
    Span definition; /* it has no source if no file defines it, and no length if a whole file does */
    Str owner;       /* the operator of an attribute; for a value or a block, what tells its graph from others */
} Symbol;

typedef struct Occurrence {
    Span span;    /* what a new name replaces: with its quotes, without a `$` or `^`, and of `zero_Add` the family's */
    uint32_t end; /* of the whole token */
    uint32_t symbol;
} Occurrence;

/* Start one with `index_new`. It lives as long as its heap, and points into the program and the sources. */
typedef struct Index {
    Arena arena;
    const Program *program; /* lowered; NULL for graph text */
    bool has_onnx;          /* operators that nothing declares are ONNX's */
    int64_t opset;          /* 0 if no file names one */
    Vec(Symbol) symbols;
    Vec(Occurrence) occurrences; /* file by file, in the order of the text */
    StrMap keys;                 /* to symbols, counted from 1 */
} Index;

Index *index_new(Heap *heap, const Program *program);
/* index_rules.c */
void index_add_module(Index *index, const Module *module);
/* index_graph.c. False after a syntax error; what stands before it is in the index. */
bool index_add_graph_text(Index *index, const Source *source);

/* The one that holds this offset or ends there; or NULL. */
const Occurrence *index_find(const Index *index, const Source *source, uint32_t offset);
/* "rule", "operator": for messages. */
const char *symbol_kind_name(SymbolKind kind);

static inline const Symbol *index_symbol(const Index *index, const Occurrence *occurrence)
{
    return &index->symbols.items[occurrence->symbol];
}

static inline bool index_defines(const Index *index, const Occurrence *occurrence)
{
    Span definition = index_symbol(index, occurrence)->definition;
    return definition.source == occurrence->span.source && definition.offset == occurrence->span.offset;
}

/* For the files that fill it. The first four find a symbol, or else make it. */

/* The one that the token at `place` defines. */
uint32_t index_defined_at(Index *index, SymbolKind kind, Str name, Span place);
/* One that is known by its name alone. */
uint32_t index_named(Index *index, SymbolKind kind, Str name, Str owner);
uint32_t index_operator(Index *index, Str name);
uint32_t index_attribute(Index *index, Str op, Str name);
/* The token at `place` is an occurrence. */
void index_note(Index *index, uint32_t symbol, Span place);
/* The name in the token at `place`. */
Span index_name_span(Span place);
/* Puts the occurrences from `first` on, which are of one file, in order. */
void index_sort(Index *index, size_t first);
/* index_graph.c: the two sides of a test. */
void index_add_test(Index *index, const Decl *test);

#endif
