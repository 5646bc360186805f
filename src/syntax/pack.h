/* Syntax trees as bytes. The build packs those of the built-in library, so that no start has to parse it. The bytes
 * never leave the program that made them, so they have no version and are not checked. */
#ifndef SYNTAX_PACK_H
#define SYNTAX_PACK_H

#include "syntax/ast.h"

/* Freshly parsed declarations, without the tests. */
void pack_decls(Writer *out, const Decl *decls);
/* The trees point into the bytes and the source. */
Decl *pack_unpack(Arena *arena, const Source *source, const char *bytes);

#endif
