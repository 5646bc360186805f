/* Rule files and graph text. Patterns are parsed as expressions, and told apart when they are compiled, where an
 * error can say more than "unexpected token". Precedence is declared, not spelt out as a ladder of rules, so that
 * an operand costs one reduction: graph text runs to millions of them. */

%name grammar
%token_prefix TK_
%token_type {Token}
%default_type {Expr *}
%extra_context {Parser *p}
%stack_size 0
%start_symbol start

%include {
#include <stdlib.h>

#include "parser.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define YYNOERRORRECOVERY 1
}

%stack_overflow { heap_exhausted(p->arena->heap); }
%syntax_error {
    Expected expected = {0};
    for (int kind = 1; kind < YYNTOKEN && kind < (int)COUNT_OF(expected.kinds); kind++)
        expected.kinds[kind] = yy_find_shift_action((YYCODETYPE)kind, yypParser->yytos->stateno) != YY_ERROR_ACTION;
    parser_stuck(p, yymajor, TOKEN, &expected);
}

/* The scanner's kinds that the lexer turns into others. */
%token INTEGER FLOAT.

%right ELSE.
%left OR.
%left AND.
%right NOT.
%nonassoc COMPARE IN NOT_IN IS.
%left BAR.
%left PLUS MINUS.
%left TIMES.
%right AT CONST TILDE.
%left LBRACKET OUTPUT.

%token_class title NAME|OPERATOR.
%token_class domain NAME|DOMAIN|QUOTED.

start ::= START_RULES decls.
start ::= START_MEMBERS resumed decls.
start ::= START_GRAPH pieces.
start ::= START_EXPRESSION expr(E).                     { p->expr = E; }

/* Rule files */

/* The rest of a pass that had a syntax error. */
resumed ::= members RBRACE.                             { p->decls = tree_add_decl(p->decls, tree_end_pass(p)); }

decls ::= .
decls ::= decls decl(D).                                { p->decls = tree_add_decl(p->decls, D); }

%type decl {Decl *}
%type use {Decl *}
%type rule {Decl *}
%type test {Decl *}
decl(D) ::= use(D).
decl(D) ::= rule(D).
decl(D) ::= IMPORT STRING(N).                           { D = tree_decl(p, DECL_IMPORT, N, (Decl){0}); }
decl(D) ::= OP OPERATOR(N) parameters(P) result(R) flags(F) meaning(E).
    { D = tree_decl(p, DECL_OP, N, (Decl){.parameters = P, .left = R, .clauses = F.first, .right = E}); }
decl(D) ::= TYPE variables(L) EQUALS dtypes(T).         { D = tree_types(p, L, T); }
decl(D) ::= ANALYSIS NAME(N) LPAREN inputs(P) RPAREN claim(C) LBRACE cases(B) RBRACE.
    { D = tree_decl(p, DECL_ANALYSIS, N, (Decl){.parameters = P.first, .right = C, .body = B.first}); }
decl(D) ::= AXIOM title(N) COLON items(L) clauses(C) ARROW expr(R) guard(G).
    { D = tree_decl(p, DECL_AXIOM, N, (Decl){.left = L.first, .clauses = tree_add(C, G).first, .right = R}); }
decl(D) ::= OPTION NAME(N) EQUALS expr(E).              { D = tree_decl(p, DECL_OPTION, N, (Decl){.right = E}); }
decl(D) ::= OPTION NAME(N) EQUALS expr(E) TUNE expr(C). { D = tree_decl(p, DECL_OPTION, N, (Decl){.left = C, .right = E}); }
decl(D) ::= FN NAME(N) parameters(P) EQUALS expr(E).    { D = tree_decl(p, DECL_FN, N, (Decl){.parameters = P, .right = E}); }
decl(D) ::= PATTERN NAME(N) parameters(P) EQUALS expr(E) clauses(C).
    { D = tree_decl(p, DECL_PATTERN, N, (Decl){.parameters = P, .left = E, .clauses = C.first}); }
decl(D) ::= pass_head members RBRACE.                   { D = tree_end_pass(p); }
decl(D) ::= PIPELINE title(N) block(B).                 { D = tree_decl(p, DECL_PIPELINE, N, (Decl){.body = B.first}); }
decl(D) ::= test(D).
decl(D) ::= INTENDED items(L) COLON STRING(N).          { D = tree_decl(p, DECL_INTENDED, N, (Decl){.left = L.first}); }

test(D) ::= TEST STRING(N) parameters(P) COLON items(L) ARROW items(R).
    { D = tree_decl(p, DECL_TEST, N, (Decl){.parameters = P, .left = L.first, .right = R.first}); }

use(D) ::= USE domain(N).                               { D = tree_decl(p, DECL_USE, N, (Decl){0}); }
use(D) ::= USE domain(N) VERSION(V).
    { D = tree_decl(p, DECL_USE, N, (Decl){.right = tree_literal(p, V.span, V.value)}); }

rule(D) ::= RULE title(N) settings(P) COLON items(L) clauses(C) ARROW items(R) guard(G).
    { D = tree_decl(p, DECL_RULE, N, (Decl){.parameters = P.first, .left = L.first, .clauses = tree_add(C, G).first, .right = R.first}); }
rule(D) ::= RULE title(N) settings(P) COLON items(L) clauses(C) BOTH_WAYS items(R) guard(G).
    { D = tree_decl(p, DECL_EQUATION, N, (Decl){.parameters = P.first, .left = L.first, .clauses = tree_add(C, G).first, .right = R.first}); }

%type settings {Exprs}
%type columns {Exprs}
settings(S) ::= .                                       { S = NO_EXPRS; }
settings(S) ::= LPAREN arguments(A) RPAREN.             { S = A; }
settings(S) ::= settings(S) FOR columns(L) IN expr(E).  { S = tree_add(S, tree_sequence(p, EXPR_FOR, tree_add(L, E))); }
columns(L) ::= column(E).                               { L = tree_list(E, NULL); }
columns(L) ::= columns(L) COMMA column(E).              { L = tree_add(L, E); }
column(E) ::= title(N).                                 { E = tree_named(p, EXPR_NAME, N, N.span, NO_EXPRS); }

%type dtypes {Exprs}
dtypes(L) ::= dtype(E).                                 { L = tree_list(E, NULL); }
dtypes(L) ::= dtypes(L) BAR dtype(E).                   { L = tree_add(L, E); }
dtype(E) ::= label(E).
dtype(E) ::= label(A) REST label(B).                    { E = tree_infix(p, EXPR_SLICE, A, B); }
result(R) ::= .                                         { R = NULL; }
result(R) ::= RETURNS label(T) guard(G).                { R = tree_list(T, G).first; }

%type cases {Decls}
claim(C) ::= .                                          { C = NULL; }
claim(C) ::= COLON expr(E).                             { C = E; }
cases(L) ::= .                                          { L = NO_DECLS; }
cases(L) ::= cases(L) CASE(N) expr(E) clauses(C) ARROW expr(R) guard(G).
    { L = tree_add_decl(L, tree_decl(p, DECL_CASE, N, (Decl){.left = E, .clauses = tree_add(C, G).first, .right = R})); }

parameters(P) ::= .                                     { P = NULL; }
parameters(P) ::= LPAREN arguments(A) RPAREN.           { P = A.first; }
meaning(M) ::= .                                        { M = NULL; }
meaning(M) ::= EQUALS expr(E).                          { M = E; }
guard(G) ::= .                                          { G = NULL; }
guard(G) ::= IF expr(E).                                { G = E; }

%type flags {Exprs}
flags(L) ::= .                                          { L = NO_EXPRS; }
flags(L) ::= flags(L) NAME(N).                          { L = tree_add(L, tree_named(p, EXPR_NAME, N, N.span, NO_EXPRS)); }

%type clauses {Exprs}
clauses(L) ::= .                                        { L = NO_EXPRS; }
clauses(L) ::= clauses(L) IF expr(E).                   { L = tree_add(L, E); }
clauses(L) ::= clauses(L) LET NAME(N) EQUALS expr(E).   { L = tree_add(L, tree_named(p, EXPR_KEY, N, E->span, tree_list(E, NULL))); }

/* The parser keeps the pass and its members, so that they outlast a syntax error. */
pass_head ::= PASS title(N) parameters(P) LBRACE.       { p->pass = tree_decl(p, DECL_PASS, N, (Decl){.parameters = P}); }
members ::= .
members ::= members rule(D).                            { p->members = tree_add_decl(p->members, D); }
members ::= members test(D).                            { p->decls = tree_add_decl(p->decls, D); }
members ::= members title(N).
    { p->members = tree_add_decl(p->members, tree_decl(p, DECL_REFERENCE, N, (Decl){0})); }

%type block {Decls}
%type steps {Decls}
%type branch {Decl *}
block(B) ::= LBRACE steps(L) RBRACE.                    { B = L; }
steps(L) ::= .                                          { L = NO_DECLS; }
steps(L) ::= steps(L) title(N) parameters(P).
    { L = tree_add_decl(L, tree_decl(p, DECL_REFERENCE, N, (Decl){.parameters = P})); }
steps(L) ::= steps(L) title(N) block(B).                { L = tree_add_decl(L, tree_block(p, N, B)); }
steps(L) ::= steps(L) branch(D).                        { L = tree_add_decl(L, D); }
branch(D) ::= IF(N) expr(E) block(B).                   { D = tree_decl(p, DECL_BRANCH, N, (Decl){.right = E, .body = B.first}); }
branch(D) ::= IF(N) expr(E) block(B) ELSE block(C).
    { D = tree_decl(p, DECL_BRANCH, N, (Decl){.right = E, .body = B.first, .otherwise = C.first}); }
branch(D) ::= IF(N) expr(E) block(B) ELSE branch(C).
    { D = tree_decl(p, DECL_BRANCH, N, (Decl){.right = E, .body = B.first, .otherwise = C}); }

/* Graph text. The outermost graphs go to the sink a statement at a time. */

pieces ::= .
pieces ::= pieces NEWLINE.
pieces ::= pieces use(D).                               { parser_use(p, D); }
pieces ::= pieces term NEWLINE.
pieces ::= pieces top_statements outputs(O) RBRACE.     { parser_emit(p, p->sink->end, O); }
term ::= expr(E).                                       { parser_emit(p, p->sink->term, E); }
top_statements ::= TOP_GRAPH head(H) LBRACE.            { parser_emit(p, p->sink->begin, H); }
top_statements ::= top_statements PLAIN_STATEMENTS.     /* see plain.c */
top_statements ::= top_statements statement(S).         { parser_emit(p, p->sink->statement, S); }

head(H) ::= NAME|QUOTED(N) LPAREN inputs(A) RPAREN(Z).  { H = tree_named(p, EXPR_CALL, N, Z.span, A); }
head(H) ::= OPERATOR(N) LPAREN inputs(A) RPAREN(Z).     { H = tree_named(p, EXPR_TERM, N, Z.span, A); }
head(H) ::= LPAREN(N) inputs(A) RPAREN(Z).              { N.name.length = 0; H = tree_named(p, EXPR_CALL, N, Z.span, A); }

%type inputs {Exprs}
%type input_list {Exprs}
inputs(L) ::= .                                         { L = NO_EXPRS; }
inputs(L) ::= input_list(L) comma.
input_list(L) ::= input(E).                             { L = tree_list(E, NULL); }
input_list(L) ::= input_list(L) COMMA input(E).         { L = tree_add(L, E); }
input(E) ::= target(E).
input(E) ::= keyed(E).
input(E) ::= label(N) COLON expr(T) EQUALS expr(V).     { E = tree_sequence(p, EXPR_TYPED, tree_add(tree_list(N, T), V)); }

%type statements {Exprs}
%type targets {Exprs}
statements(L) ::= .                                     { L = NO_EXPRS; }
statements(L) ::= statements(L) statement(S).           { L = tree_add(L, S); }
statement(S) ::= targets(L) EQUALS expr(E).             { S = tree_sequence(p, EXPR_ASSIGN, tree_add(L, E)); }
statement(S) ::= BLOCK(N) COLON.                        { S = tree_named(p, EXPR_BLOCK, N, N.span, NO_EXPRS); }
statement(S) ::= BLOCK(N) LPAREN inputs(A) RPAREN COLON. { S = tree_named(p, EXPR_BLOCK, N, N.span, A); }
targets(L) ::= target(E).                               { L = tree_list(E, NULL); }
targets(L) ::= targets(L) COMMA target(E).              { L = tree_add(L, E); }
target(E) ::= label(E).
target(E) ::= label(N) COLON expr(T).                   { E = tree_infix(p, EXPR_TYPED, N, T); }
label(E) ::= NAME(N).                                   { E = tree_named(p, EXPR_NAME, N, N.span, NO_EXPRS); }
label(E) ::= OPERATOR(N).                               { E = tree_named(p, EXPR_OPERATOR, N, N.span, NO_EXPRS); }
label(E) ::= LITERAL(N).                                { E = tree_literal(p, N.span, N.value); }
label(E) ::= quoted(E).
quoted(E) ::= QUOTED(N).                                { E = tree_named(p, EXPR_NAME, N, N.span, NO_EXPRS); E->quoted = true; }

%type output_list {Exprs}
outputs(O) ::= RETURN(N).                               { O = tree_node(p, EXPR_LIST, N.span, NO_EXPRS); }
outputs(O) ::= RETURN output_list(L).                   { O = tree_sequence(p, EXPR_LIST, L); }
output_list(L) ::= typed(E).                            { L = tree_list(E, NULL); }
output_list(L) ::= output_list(L) COMMA typed(E).       { L = tree_add(L, E); }
typed(E) ::= expr(E).
typed(E) ::= expr(V) COLON expr(T).                     { E = tree_infix(p, EXPR_TYPED, V, T); }

/* Expressions, patterns and types */

expr(E) ::= LITERAL(N).                                 { E = tree_literal(p, N.span, N.value); }
expr(E) ::= STRING(N).                                  { E = tree_literal(p, N.span, val_string(N.name)); }
expr(E) ::= NAME(N).                                    { E = tree_named(p, EXPR_NAME, N, N.span, NO_EXPRS); }
expr(E) ::= quoted(E).
expr(E) ::= OPERATOR(N).                                { E = tree_named(p, EXPR_OPERATOR, N, N.span, NO_EXPRS); }
expr(E) ::= DOLLAR(N).                                  { E = tree_named(p, EXPR_DOLLAR, N, N.span, NO_EXPRS); }
expr(E) ::= BLOCK(N).                                   { E = tree_named(p, EXPR_BLOCK, N, N.span, NO_EXPRS); }
expr(E) ::= QUESTION(N).                                { E = tree_node(p, EXPR_QUESTION, N.span, NO_EXPRS); }
expr(E) ::= NAME(N) LPAREN arguments(A) RPAREN(Z).      { E = tree_named(p, EXPR_CALL, N, Z.span, A); }
expr(E) ::= NAME(N) LPAREN(A) loops(L) RPAREN(Z).
    { E = tree_named(p, EXPR_CALL, N, Z.span, tree_list(tree_node(p, EXPR_COMPREHENSION, span_join(A.span, Z.span), L), NULL)); }
expr(E) ::= OPERATOR(N) LPAREN arguments(A) RPAREN(Z).  { E = tree_named(p, EXPR_TERM, N, Z.span, A); }
expr(E) ::= DOLLAR(N) LPAREN arguments(A) RPAREN(Z).    { E = tree_named(p, EXPR_DYNAMIC, N, Z.span, A); }
expr(E) ::= LPAREN expr(A) RPAREN.                      { E = A; }
expr(E) ::= LBRACKET(N) RBRACKET(Z).                    { E = tree_node(p, EXPR_LIST, span_join(N.span, Z.span), NO_EXPRS); }
expr(E) ::= LBRACKET(N) items(L) comma RBRACKET(Z).     { E = tree_node(p, EXPR_LIST, span_join(N.span, Z.span), L); }
expr(E) ::= LBRACKET(N) loops(L) RBRACKET(Z).           { E = tree_node(p, EXPR_COMPREHENSION, span_join(N.span, Z.span), L); }
expr(E) ::= GRAPH(N) head(H) LBRACE statements(S) outputs(O) RBRACE(Z).
    { E = tree_graph(p, N, H, S, O, Z); }

expr(E) ::= expr(A) LBRACKET RBRACKET(Z).               { E = tree_postfix(p, EXPR_INDEX, A, Z); }
expr(E) ::= expr(A) LBRACKET items(L) RBRACKET(Z).
    { A->next = L.first; E = tree_postfix(p, EXPR_INDEX, A, Z); }
expr(E) ::= expr(A) LBRACKET bound(B) COLON bound(C) RBRACKET(Z).
    { E = tree_slice(p, A, B, C, NULL, Z); }
expr(E) ::= expr(A) LBRACKET bound(B) COLON bound(C) COLON bound(D) RBRACKET(Z).
    { E = tree_slice(p, A, B, C, D, Z); }
expr(E) ::= expr(A) OUTPUT(N).                          { E = tree_postfix(p, EXPR_OUTPUT, A, N); E->value = N.value; }
expr(E) ::= NAME(N) AT expr(A).                         { E = tree_named(p, EXPR_BIND, N, A->span, tree_list(A, NULL)); }
expr(E) ::= CONST(N) expr(A).                           { E = tree_prefix(p, EXPR_CONST, N, A); }
expr(E) ::= TILDE(N) expr(A).                           { E = tree_prefix(p, EXPR_NEAR, N, A); }
expr(E) ::= MINUS(N) expr(A). [TILDE]                   { E = tree_negate(p, N, A); }
expr(E) ::= expr(A) TIMES(N) expr(B).                   { E = tree_binary(p, N.binary, A, B); }
expr(E) ::= expr(A) PLUS expr(B).                       { E = tree_binary(p, BINARY_ADD, A, B); }
expr(E) ::= expr(A) MINUS expr(B).                      { E = tree_binary(p, BINARY_SUBTRACT, A, B); }
expr(E) ::= expr(A) BAR expr(B).                        { E = tree_infix(p, EXPR_EITHER, A, B); }
expr(E) ::= expr(A) COMPARE(N) expr(B).                 { E = tree_binary(p, N.binary, A, B); }
expr(E) ::= expr(A) IN expr(B).                         { E = tree_binary(p, BINARY_IN, A, B); }
expr(E) ::= expr(A) NOT_IN expr(B).
    { E = tree_sequence(p, EXPR_NOT, tree_list(tree_binary(p, BINARY_IN, A, B), NULL)); }
expr(E) ::= expr(A) IS expr(B).                         { E = tree_infix(p, EXPR_IS, A, B); }
expr(E) ::= NOT(N) expr(A).                             { E = tree_prefix(p, EXPR_NOT, N, A); }
expr(E) ::= expr(A) AND expr(B).                        { E = tree_infix(p, EXPR_AND, A, B); }
expr(E) ::= expr(A) OR expr(B).                         { E = tree_infix(p, EXPR_OR, A, B); }
expr(E) ::= IF(N) expr(A) THEN expr(B) ELSE expr(C). [ELSE]
    { E = tree_node(p, EXPR_IF, span_join(N.span, C->span), tree_add(tree_list(A, B), C)); }

bound(B) ::= .                                          { B = NULL; }
bound(B) ::= expr(B).
comma ::= .
comma ::= COMMA.

%type items {Exprs}
items(L) ::= item(E).                                   { L = tree_list(E, NULL); }
items(L) ::= items(L) COMMA item(E).                    { L = tree_add(L, E); }
item(E) ::= expr(E).
item(E) ::= run(E).
run(E) ::= expr(A) ELLIPSIS(Z).                         { E = tree_postfix(p, EXPR_RUN, A, Z); }

%type loops {Exprs}
%type binders {Exprs}
%type variables {Exprs}
loops(L) ::= item(E) loop(F).                           { L = tree_list(E, F); }
loops(L) ::= loops(L) loop(F).                          { L = tree_add(L, F); }
loops(L) ::= loops(L) IF expr(E).                       { L = tree_add(L, E); }
loop(F) ::= FOR binders(L) IN expr(E).                  { F = tree_sequence(p, EXPR_FOR, tree_add(L, E)); }
binders(L) ::= variables(L).
binders(B) ::= LPAREN variables(L) COMMA NAME(N) RPAREN.
    { B = tree_add(L, tree_named(p, EXPR_NAME, N, N.span, NO_EXPRS)); }
variables(L) ::= NAME(N).                               { L = tree_list(tree_named(p, EXPR_NAME, N, N.span, NO_EXPRS), NULL); }
variables(L) ::= variables(L) COMMA NAME(N).            { L = tree_add(L, tree_named(p, EXPR_NAME, N, N.span, NO_EXPRS)); }

%type arguments {Exprs}
%type argument_list {Exprs}
arguments(L) ::= .                                      { L = NO_EXPRS; }
arguments(L) ::= argument_list(L).
arguments(L) ::= argument_list(L) COMMA.
argument_list(L) ::= argument(E).                       { L = tree_list(E, NULL); }
argument_list(L) ::= argument_list(L) COMMA argument(E). { L = tree_add(L, E); }
argument(E) ::= expr(E).
argument(E) ::= run(E).
argument(E) ::= keyed(E).
argument(E) ::= expr(V) COLON expr(T).                  { E = tree_infix(p, EXPR_TYPED, V, T); }
argument(E) ::= expr(V) COLON expr(T) QUESTION(Z).      { E = tree_postfix(p, EXPR_OPTIONAL, tree_infix(p, EXPR_TYPED, V, T), Z); }
argument(E) ::= expr(V) COLON expr(T) ELLIPSIS(Z).      { E = tree_postfix(p, EXPR_RUN, tree_infix(p, EXPR_TYPED, V, T), Z); }
argument(E) ::= expr(A) QUESTION(Z).                    { E = tree_postfix(p, EXPR_OPTIONAL, A, Z); }
argument(E) ::= keyed(E) QUESTION(Z).                   { E->first = tree_postfix(p, EXPR_OPTIONAL, E->first, Z); E->depth++; }
argument(E) ::= REST(N).                                { N.name.length = 0; E = tree_named(p, EXPR_REST, N, N.span, NO_EXPRS); }
argument(E) ::= REST NAME(N).                           { E = tree_named(p, EXPR_REST, N, N.span, NO_EXPRS); }
keyed(E) ::= KEY(N) expr(V).                            { E = tree_named(p, EXPR_KEY, N, V->span, tree_list(V, NULL)); }
