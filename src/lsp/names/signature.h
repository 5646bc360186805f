/* What a function, a pattern or an operator takes. */
#ifndef LSP_NAMES_SIGNATURE_H
#define LSP_NAMES_SIGNATURE_H

#include "dialects/onnx/schema/schema.h"
#include "lsp/names/focus.h"
#include "lsp/names/outline.h"

typedef struct Parameter {
    Str name;
    Str text; /* with its type or its default */
    bool is_attribute, is_run;
} Parameter;

typedef struct Callee {
    Str name;
    Vec(Parameter) parameters;
    Str comment;
    const SchemaOp *onnx; /* or NULL */
} Callee;

/* The one whose name stands at a place of its declaration. */
Callee callee_declared_at(Arena *arena, Span name);
Callee callee_of_onnx(Arena *arena, const Index *index, const SchemaOp *op);
/* False if there is none. Of several forms, it gives the first with more than `inputs` parameters. */
bool callee_of_builtin(Arena *arena, Str name, uint32_t inputs, Callee *callee);
/* Any of those, as the focus's document sees it. */
bool callee_find(Arena *arena, const Focus *focus, Str name, uint32_t inputs, Callee *callee);

/* `Conv(X, W, B?, group=1)`. `starts` may be NULL; else it receives the offset of each parameter in that text. */
Str callee_label(Arena *arena, const Callee *callee, size_t *starts);

/* ONNX's operator of this name, if the index has ONNX's; else NULL. */
const SchemaOp *callee_onnx_op(const Index *index, Str name);
/* At the opset that the files name, or else the newest. */
const Schema *callee_onnx_schema(const Index *index, const SchemaOp *op);
/* Empty if it has none. */
Str callee_onnx_default(Arena *arena, const SchemaAttr *attr);

#endif
