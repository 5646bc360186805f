/* What the scanner, the grammar and the loop between them share. */
#ifndef FORMATS_MLIR_PARSER_H
#define FORMATS_MLIR_PARSER_H

#include "formats/mlir/tree.h"

enum { MLIR_END = 0, MLIR_MAX_BRACKETS = 1000 };

/* The token after `*cursor`, which moves past it. The text ends in a NUL. A name takes with it what follows in angle
 * brackets, so `tensor<2xf32>` is one token; and so is `loc(...)`. */
int mlir_scan(const char **cursor, Str *text);

typedef struct MlirToken {
    Str text;
    const char *gap; /* where the token before it ends */
} MlirToken;

typedef struct MlirParser {
    Arena *arena;
    const Source *source;
    Diags *diags;
    MlirFile *file;
    Vec(Str) definitions; /* since the last operator */
    bool has_failed;
} MlirParser;

#define MLIR_LIST(Item)     \
    struct {                \
        Item *first, *last; \
    }

typedef MLIR_LIST(MlirName) MlirNames;
typedef MLIR_LIST(MlirArgument) MlirArguments;
typedef MLIR_LIST(MlirAttribute) MlirAttributes;
typedef MLIR_LIST(MlirOp) MlirOps;
typedef MLIR_LIST(MlirBlock) MlirBlocks;
typedef MLIR_LIST(MlirRegion) MlirRegions;

typedef struct MlirDictionary {
    Str text;
    MlirAttributes entries;
} MlirDictionary;

typedef struct MlirSignature {
    Str text;
    MlirName *inputs, *results;
} MlirSignature;

static inline Str mlir_join(Str first, Str last)
{
    return (Str){first.data, (size_t)(last.data + last.length - first.data)};
}

/* The grammar's actions (tree.c) */

/* What stands before the token, if that holds a comment. */
Str mlir_comments_before(MlirToken token);
/* `number` may be empty. */
MlirName *mlir_new_name(MlirParser *parser, Str token, Str number, uint32_t otherwise);
MlirAttribute *mlir_new_attribute(MlirParser *parser, MlirForm form, Str text);
void mlir_set_dictionaries(MlirOp *op, MlirDictionary properties, MlirDictionary attributes);
void mlir_define(MlirParser *parser, MlirToken name, MlirAttribute *value);
void mlir_note_top_op(MlirParser *parser, const MlirOp *op);
void mlir_refuse_custom(MlirParser *parser, MlirToken name);
/* `expects` says for each kind of token whether it could stand here. */
void mlir_refuse_token(MlirParser *parser, int kind, MlirToken token, const bool *expects);

/* What lemon generates. */
void *mlir_grammarAlloc(void *(*allocate)(size_t), MlirParser *parser);
void mlir_grammar(void *engine, int kind, MlirToken token);
void mlir_grammarFree(void *engine, void (*release)(void *));

#endif
