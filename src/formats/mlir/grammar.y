/* MLIR's generic form. The insides of types and of a dialect's attributes are left to whoever understands them. */

%name mlir_grammar
%token_prefix MLIR_
%token_type {MlirToken}
%default_type {Str}
%extra_context {MlirParser *p}
%stack_size 0

%include {
#include <stdlib.h>

#include "formats/mlir/parser.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define YYNOERRORRECOVERY 1

#define NOTHING ((Str){0})
#define NEW(Type, ...) ((Type *)arena_copy(p->arena, &(Type){__VA_ARGS__}, 1, sizeof(Type)))
#define CLEAR(list) ((list).first = (list).last = NULL)
#define START(list, item) ((list).first = (list).last = (item))
#define ADD(list, item) ((list).last = *((list).last ? &(list).last->next : &(list).first) = (item))
#define BARE(token) ((Str){(token).text.data + 1, (token).text.length - 1})
}

%stack_overflow { heap_exhausted(p->arena->heap); }
%syntax_error {
    bool expects[YYNTOKEN] = {0};
    for (int kind = 1; kind < YYNTOKEN; kind++)
        expects[kind] = yy_find_shift_action((YYCODETYPE)kind, yypParser->yytos->stateno) != YY_ERROR_ACTION;
    mlir_refuse_token(p, yymajor, TOKEN, expects);
}

%token INVALID UNCLOSED.

file ::= top(L).                                { p->file->top.blocks = NEW(MlirBlock, .ops = L.first); }

%type top {MlirOps}
top(L) ::= .                                    { CLEAR(L); }
top(L) ::= top(L) op(O).                        { ADD(L, O); mlir_note_top_op(p, O); }
top(L) ::= top(L) HASH|BANG(N) EQUALS attribute(A). { mlir_define(p, N, A); (void)L; }
top(L) ::= top(L) RESOURCES(N).                 { mlir_define(p, N, NULL); (void)L; }

/* Operators */

%type op {MlirOp *}
%type head {MlirOp *}
op(O) ::= head(O) LPAREN operands(I) RPAREN successors(S) properties(P) regions(R) attributes(A) COLON function(F) location(L).
{
    O->operands = I.first;
    O->successors = S.first;
    O->regions = R.first;
    O->signature = F.text;
    O->input_types = F.inputs;
    O->result_types = F.results;
    O->location = L;
    mlir_set_dictionaries(O, P, A);
}
head(O) ::= STRING(N).                          { O = NEW(MlirOp, .gap = mlir_comments_before(N), .name = mlir_unquoted(N.text)); }
head(O) ::= results(O) EQUALS STRING(N).        { O->name = mlir_unquoted(N.text); O->operands = NULL; }
op(O) ::= WORD(N).                              { O = NEW(MlirOp, 0); mlir_refuse_custom(p, N); }
op(O) ::= results(O) EQUALS WORD(N).            { mlir_refuse_custom(p, N); (void)O; }

/* Until the name is read, `operands` is the last result. */
%type results {MlirOp *}
results(O) ::= VALUE(N) count(C).
    { O = NEW(MlirOp, .gap = mlir_comments_before(N)); O->operands = O->results = mlir_new_name(p, N.text, C, 1); }
results(O) ::= results(O) COMMA VALUE(N) count(C).
    { O->operands = O->operands->next = mlir_new_name(p, N.text, C, 1); }
count(C) ::= .                                  { C = NOTHING; }
count(C) ::= COLON NUMBER(N).                   { C = N.text; }

%type operands {MlirNames}
%type operand_list {MlirNames}
%type operand {MlirName *}
operands(L) ::= .                               { CLEAR(L); }
operands(L) ::= operand_list(L).
operand_list(L) ::= operand(V).                 { START(L, V); }
operand_list(L) ::= operand_list(L) COMMA operand(V). { ADD(L, V); }
operand(V) ::= VALUE(N).                        { V = mlir_new_name(p, N.text, NOTHING, 0); }
operand(V) ::= VALUE(N) HASH(I).                { V = mlir_new_name(p, N.text, BARE(I), 0); }

%type successors {MlirNames}
%type successor_list {MlirNames}
successors(L) ::= .                             { CLEAR(L); }
successors(L) ::= LBRACKET successor_list(S) RBRACKET. { L = S; }
successor_list(L) ::= LABEL(N).                 { START(L, mlir_new_name(p, N.text, NOTHING, 0)); }
successor_list(L) ::= successor_list(L) COMMA LABEL(N). { ADD(L, mlir_new_name(p, N.text, NOTHING, 0)); }

location(L) ::= .                               { L = NOTHING; }
location(L) ::= LOCATION(N).                    { L = N.text; }

/* Regions and blocks */

%type regions {MlirRegions}
%type region_list {MlirRegions}
%type region {MlirRegion *}
regions(L) ::= .                                { CLEAR(L); }
regions(L) ::= LPAREN region_list(R) RPAREN.    { L = R; }
region_list(L) ::= region(R).                   { START(L, R); }
region_list(L) ::= region_list(L) COMMA region(R). { ADD(L, R); }
region(R) ::= LBRACE(A) ops(O) blocks(B) RBRACE(Z).
{
    R = NEW(MlirRegion, .blocks = B.first, .opening = A.text, .gap = mlir_comments_before(Z));
    if (O.first)
        R->blocks = NEW(MlirBlock, .ops = O.first, .next = B.first);
}

%type ops {MlirOps}
ops(L) ::= .                                    { CLEAR(L); }
ops(L) ::= ops(L) op(O).                        { ADD(L, O); }

%type blocks {MlirBlocks}
blocks(L) ::= .                                 { CLEAR(L); }
blocks(L) ::= blocks(L) LABEL(N) arguments(A) COLON ops(O).
    { ADD(L, NEW(MlirBlock, .gap = mlir_comments_before(N), .name = BARE(N), .arguments = A.first, .ops = O.first)); }

%type arguments {MlirArguments}
%type argument_list {MlirArguments}
%type argument {MlirArgument *}
arguments(L) ::= .                              { CLEAR(L); }
arguments(L) ::= LPAREN RPAREN.                 { CLEAR(L); }
arguments(L) ::= LPAREN argument_list(A) RPAREN. { L = A; }
argument_list(L) ::= argument(A).               { START(L, A); }
argument_list(L) ::= argument_list(L) COMMA argument(A). { ADD(L, A); }
argument(A) ::= VALUE(N) COLON type(T) location(L). { A = NEW(MlirArgument, .name = BARE(N), .type = T, .location = L); }

/* Types */

%type function {MlirSignature}
function(F) ::= LPAREN(A) types(I) RPAREN ARROW WORD|BANG(R).
    { F = (MlirSignature){mlir_join(A.text, R.text), I.first, NEW(MlirName, .text = R.text)}; }
function(F) ::= LPAREN(A) types(I) RPAREN ARROW LPAREN types(R) RPAREN(Z).
    { F = (MlirSignature){mlir_join(A.text, Z.text), I.first, R.first}; }

%type types {MlirNames}
%type type_list {MlirNames}
types(L) ::= .                                  { CLEAR(L); }
types(L) ::= type_list(L).
type_list(L) ::= type(T).                       { START(L, NEW(MlirName, .text = T)); }
type_list(L) ::= type_list(L) COMMA type(T).    { ADD(L, NEW(MlirName, .text = T)); }
type(T) ::= WORD|BANG(N).                       { T = N.text; }
type(T) ::= function(F).                        { T = F.text; }

/* Attributes */

%type properties {MlirDictionary}
%type attributes {MlirDictionary}
%type dictionary {MlirDictionary}
properties(D) ::= .                             { D = (MlirDictionary){0}; }
properties(D) ::= LESS(A) dictionary(E) GREATER(Z). { D = (MlirDictionary){mlir_join(A.text, Z.text), E.entries}; }
properties(D) ::= LESS(A) plain_attribute GREATER(Z). { D = (MlirDictionary){.text = mlir_join(A.text, Z.text)}; }
attributes(D) ::= .                             { D = (MlirDictionary){0}; }
attributes(D) ::= dictionary(D).
dictionary(D) ::= LBRACE(A) RBRACE(Z).          { D = (MlirDictionary){.text = mlir_join(A.text, Z.text)}; }
dictionary(D) ::= LBRACE(A) entries(L) RBRACE(Z). { D = (MlirDictionary){mlir_join(A.text, Z.text), L}; }

%type entries {MlirAttributes}
%type items {MlirAttributes}
%type entry {MlirAttribute *}
entries(L) ::= entry(E).                        { START(L, E); }
entries(L) ::= entries(L) COMMA entry(E).       { ADD(L, E); }
entry(E) ::= WORD|STRING(K).                    { E = mlir_new_attribute(p, FORM_UNIT, NOTHING); E->key = K.text; }
entry(E) ::= WORD|STRING(K) EQUALS attribute(A). { E = A; E->key = K.text; }
items(L) ::= attribute(A).                      { START(L, A); }
items(L) ::= items(L) COMMA attribute(A).       { ADD(L, A); }

%type attribute {MlirAttribute *}
%type plain_attribute {MlirAttribute *}
%type atom {MlirAttribute *}
attribute(A) ::= plain_attribute(A).
attribute(A) ::= dictionary(D).                 { A = mlir_new_attribute(p, FORM_OTHER, D.text); }
plain_attribute(A) ::= atom(A).
plain_attribute(A) ::= atom(A) COLON type(T).   { A->type = T; A->text = mlir_join(A->text, T); }
plain_attribute(A) ::= SYMBOL|LOCATION(N).      { A = mlir_new_attribute(p, FORM_OTHER, N.text); }
plain_attribute(A) ::= function(F).             { A = mlir_new_attribute(p, FORM_OTHER, F.text); }
plain_attribute(A) ::= LBRACKET(N) RBRACKET(Z). { A = mlir_new_attribute(p, FORM_LIST, mlir_join(N.text, Z.text)); }
plain_attribute(A) ::= LBRACKET(N) items(L) RBRACKET(Z).
    { A = mlir_new_attribute(p, FORM_LIST, mlir_join(N.text, Z.text)); A->items = L.first; }
atom(A) ::= NUMBER(N).                          { A = mlir_new_attribute(p, FORM_NUMBER, N.text); }
atom(A) ::= STRING(N).                          { A = mlir_new_attribute(p, FORM_STRING, N.text); }
atom(A) ::= WORD|BANG(N).                       { A = mlir_new_attribute(p, FORM_WORD, N.text); }
atom(A) ::= HASH(N).                            { A = mlir_new_attribute(p, FORM_OTHER, N.text); }
