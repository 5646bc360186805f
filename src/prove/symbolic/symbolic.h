/* Runs the rule IR on a graph of which nothing is known yet.
 *
 * The graph grows as the rule looks at it. Whatever has few answers (an operator, a type, an alternative, whether a
 * value is constant) is a *choice*, and the rule is run once for each *path*, which is a series of choices. Numbers
 * stay symbolic, as terms. Every real match must be on some path. A path may also admit matches that are not real,
 * since a counterexample is replayed in the engine before it counts. */
#ifndef PROVE_SYMBOLIC_SYMBOLIC_H
#define PROVE_SYMBOLIC_SYMBOLIC_H

#include "ir/ir.h"
#include "prove/smt/smt.h"
#include "verify/words.h"

/* An integer, in as many bits as it may need. */
typedef struct Exact {
    Term bits;
    bool is_signed;
    Term is_truncated; /* the engine has only its low bits; see lang/builtin/wide.h */
} Exact;

/* A double. */
typedef struct Real {
    Term number;
    DType stored; /* see Val */
    Term is_stored;
} Real;

typedef enum SymKind {
    SYM_PLAIN, /* a Val, but no list and no node */
    SYM_TRUTH,
    SYM_INTEGER,
    SYM_REAL,
    SYM_LIST,
    SYM_VERTEX,
    SYM_OPERATOR, /* that of a vertex, which may not be chosen yet */
    SYM_OPAQUE,   /* what cannot be translated; as a condition, it may go either way */
} SymKind;

typedef struct Vertex Vertex;

/* A symbolic Val. */
typedef struct Sym {
    SymKind kind;
    Term unknown; /* where this holds it is unknown, which to a meaning is poison */
    DType dtype;  /* of the constant that it is, in a meaning */
    union {
        Val plain;
        Term truth;
        Exact integer;
        Real real;
        Vertex *vertex;
        struct {
            const char *obstacle;
            Term identity;      /* or NEVER; see uninterpreted.c */
            OpId undeclared_by; /* it is attributes, none of which this operator declares; or 0 */
        };
        struct {
            const struct Sym *items;
            uint32_t count;
        };
    };
} Sym;

#define SYM_UNKNOWN ((Sym){SYM_PLAIN, ALWAYS, .plain = UNKNOWN})

typedef enum VertexKind {
    VERTEX_ANY,
    VERTEX_CONSTANT,
    VERTEX_NOT_CONSTANT,
    VERTEX_OPERATION,
} VertexKind;

/* What a constant of a dialect is, of which a proof follows one element. */
typedef enum Form { FORM_ANY, FORM_UNIFORM, FORM_MIXED /* its elements differ */ } Form;

/* The variables that a vertex may have. */
typedef enum Role { ROLE_VALUE, ROLE_POISON, ROLE_HAS_AXES, ROLE_LACKS_DTYPE, ROLE_SIZE, ROLE_TYPE, ROLE_COUNT } Role;

typedef struct Exclusion {
    OpId op;
    const struct Exclusion *next;
} Exclusion;

/* A value of the graph, or one that the rule builds. */
struct Vertex {
    uint32_t number;
    Str name;     /* of the first variable that was bound to it */
    Vertex *same; /* what it has turned out to be */
    VertexKind kind;
    bool is_new;
    bool is_bare; /* an untyped operator reads it */

    OpId op; /* 0 while it may be any but the excluded */
    const Exclusion *excluded;
    bool must_commute, has_inputs;
    bool is_open;    /* `_...` has let further inputs pass */
    Vertex **inputs; /* NULL for an absent one */
    uint32_t arity;
    const Sym **attributes; /* as the operator's defaults; NULL until they are asked for */

    DType dtype;
    TypeChoice types;
    bool has_types;

    Form form;
    bool has_value;
    Sym value;
    Term undefined; /* computing it, or what it reads */
    Term variable;  /* of a leaf */
};

/* What the prover knows of an operator. For one of a dialect, that comes from the meanings of its elements. */
typedef struct Meaning {
    const Op *op;
    const Def *def; /* NULL if it has none */
    bool is_of_dialect;
} Meaning;

typedef struct Choice {
    uint32_t taken, count;
} Choice;

typedef Vec(Choice) Choices;

typedef struct Fact {
    Vertex *vertex;
    const Analysis *analysis;
    Sym value;
} Fact;

/* Where a literal stands in a pattern, on which depends what it matches; see `vm_match_literal`. */
typedef struct Context {
    Vertex *reader;   /* or NULL */
    bool is_argument; /* of a named pattern, which may have any reader or none */
} Context;

/* A constant that is to match a literal, once it has a type. */
typedef struct Pending {
    Vertex *vertex;
    Val literal;
    Context context;
} Pending;

/* An attribute that may have any value. */
typedef struct FreeAttribute {
    Vertex *vertex;
    const char *name;
    Term variable;
    DType dtype;
} FreeAttribute;

/* What a path must answer alike each time that it is asked. Comments say about what. */
typedef enum Question {
    ASKS_SAME,    /* two vertices */
    ASKS_CLOSED,  /* a vertex: has it only the attributes that its operator declares? */
    ASKS_FIRST,   /* a vertex: is it the first output of its node? */
    ASKS_LITERAL, /* a constant that has no type with its reader, and a literal */
    ASKS_SYMBOL,  /* a vertex, and the identity of a name */
    ASKS_EQUAL,   /* an identity, and a literal */
    ASKS_UNKNOWN, /* the same: can they not be compared? */
    ASKS_FULL,    /* the same: is it a tensor that is full of the literal? */
} Question;

/* One call. */
typedef struct Frame {
    Sym *variables;
    Term guard; /* what has led to the current expression */
    bool wrapping, follows_ieee, is_meaning;
    uint32_t depth;
    uint32_t first_vertex; /* those before were made before the current branch */
} Frame;

/* Where an attempt ends early. A meaning is undefined after a fault, and poison after a refusal. */
typedef struct Failures {
    Term fault, refusal;
} Failures;

/* A match of an axiom. */
typedef struct Instance {
    const Def *axiom;
    Sym *variables;
    Term applies; /* the patterns match, and the clauses hold */
} Instance;

/* Making a vertex takes a step, so their numbers are below this too. */
enum { MAX_PATH_STEPS = 20000 };

/* All that starts anew with each path. */
typedef struct Path {
    uint32_t next_choice, next_key, steps;
    Vertex *root;
    Term assumed;
    Term beyond; /* a number is out of the range that is translated */
    Frame frame;
    Failures failures;
    const Def *axiom; /* that is being read, or NULL */
    unsigned size;    /* the bits of its leaves */
} Path;

typedef struct Explorer {
    const Program *program;
    const Program *elements; /* the meanings of the dialect's operators, or NULL */
    const Val *options;
    const Analysis *proving; /* or NULL */
    Heap *heap;
    Arena arena; /* for one path */
    Smt smt;
    bool has_poison;
    double max_bits; /* as in a Prover */
    DType bare_dtype;
    IntRange bare_range;

    Choices choices;
    Path path;
    Vec(Vertex *) vertices; /* from here to `answers`, all is the path's too */
    Vec(FreeAttribute) free_attributes;
    Vec(Pending) pending;
    Vec(Fact) facts;
    Vec(Instance) instances;
    Vec(Val) literals; /* that questions were about */
    IntMap implied;    /* from a part of what the path has assumed to its truth, plus one */
    IntMap answers;    /* from a question to its answer, plus one */
    TensorVec tensors;
    jmp_buf escape;

    /* What the paths have met. */
    const char *obstacle;      /* it ends the exploration */
    const char *approximation; /* the first thing that was let go either way */
    const char *refusal;       /* of a new node */
    bool has_bare_values, has_dtype[DTYPE_LIMIT];
    bool *uses_analysis, *uses_axiom, *uses_option;
} Explorer;

/* explore.c */

/* Both leave the path: because it has no match, or because the rule cannot be translated. */
_Noreturn void explore_abandon(Explorer *explorer);
PRINTF_LIKE(2) _Noreturn void explore_unsupported(Explorer *explorer, const char *format, ...);
uint32_t explore_choose(Explorer *explorer, uint32_t count);
void explore_assume(Explorer *explorer, Term condition);
/* Chooses whether the condition holds. */
bool explore_decide(Explorer *explorer, Term condition);
/* Where the path keeps an answer, which is 0 until there is one. The place lasts until the next question. */
uint32_t *explore_answer(Explorer *explorer, Question question, uint32_t a, uint32_t b);
/* Chooses yes or no, unless the path has an answer or it `must` be yes. */
bool explore_ask(Explorer *explorer, Question question, uint32_t a, uint32_t b, bool must);
/* The same without a choice: the answer is a variable, or ALWAYS. */
Term explore_ask_term(Explorer *explorer, Question question, uint32_t a, uint32_t b, bool must);
void explore_step(Explorer *explorer);
Term explore_variable(Explorer *explorer, unsigned width);
/* Failures now count only where the condition holds. Returns the old guard, which the caller puts back. */
Term explore_guard(Explorer *explorer, Term condition);
/* Both give unknown. */
Sym explore_fault(Explorer *explorer, Term condition);
Sym explore_refuse(Explorer *explorer, Term condition);
/* The text lasts as long as the heap. */
PRINTF_LIKE(2) const char *explore_text(Explorer *explorer, const char *format, ...);
/* Notes why the path may admit what is not real. */
void explore_approximate(Explorer *explorer, const char *obstacle);
Sym explore_opaque(Explorer *explorer, const char *obstacle);
/* A frame for the call of a routine, in which the caller then sets the arguments. Returns the old one. */
Frame explore_enter(Explorer *explorer, const RuleIR *routine);

typedef struct Suspended {
    Frame frame;
    Failures failures;
} Suspended;

/* What runs between these two is an attempt of its own. The second says where that has failed. */
Suspended explore_suspend(Explorer *explorer);
Failures explore_resume(Explorer *explorer, Suspended outer);

/* integers.c */

Exact exact_of(Smt *smt, Val integer);
Exact exact_of_truth(Smt *smt, Term truth);
Term exact_resize(Smt *smt, Exact a, unsigned width);
/* `op` is one from SMT_ADD to SMT_BIT_XOR, SMT_DIVIDE or SMT_REMAINDER. */
Exact exact_apply(Smt *smt, SmtOp op, Exact a, Exact b);
Exact exact_not(Smt *smt, Exact a);
/* The count must not be negative. From `limit` on, the result is truncated. */
Exact exact_shift_left(Smt *smt, Exact a, Exact count, unsigned limit);
Exact exact_shift_right(Smt *smt, Exact a, Exact count);
Exact exact_if(Smt *smt, Term condition, Exact a, Exact b);
Term exact_less(Smt *smt, Exact a, Exact b);
Term exact_equal(Smt *smt, Exact a, Exact b);
Term exact_is_negative(Smt *smt, Exact a);
Exact exact_wrap(Smt *smt, Exact a, unsigned width, bool is_signed);
Term exact_fits(Smt *smt, Exact a, unsigned width, bool is_signed);
/* These take the bits of a word. */
Exact exact_count_ones(Smt *smt, Term word);
Exact exact_count_zeros(Smt *smt, Term word, bool from_top);
Exact exact_rotate(Smt *smt, Term word, Exact count, bool is_left);

/* values.c */

Sym sym_of(Explorer *explorer, Val value);
Sym sym_truth(Term truth);
Sym sym_integer(Exact integer);
Sym sym_real(Term number);
Sym sym_vertex(Vertex *vertex);
Sym sym_list(const Sym *items, uint32_t count);
Sym sym_or_unknown(Explorer *explorer, Sym value, Term unknown);
/* False if it, or an item, is symbolic. Its own `unknown` is left to the caller. */
bool sym_to_val(Explorer *explorer, Sym value, Val *plain);
bool sym_is_truth(Sym value);
bool sym_is_integer(Sym value); /* or a truth */
bool sym_is_real(Sym value);
bool sym_is_none(Sym value);
/* It, and all its items. */
Term sym_is_known(Explorer *explorer, Sym value);
Exact sym_as_integer(Explorer *explorer, Sym value);
Real sym_as_real(Explorer *explorer, Sym value);
/* As `call_scalar` and `call_truth`. The second gives a SYM_TRUTH. */
Sym sym_scalar(Explorer *explorer, Sym value);
Sym sym_as_truth(Explorer *explorer, Sym value);
Term sym_holds(Explorer *explorer, Sym value);
/* `a` where the condition holds, else `b`. It makes a choice if no value stands for both. */
Sym sym_if(Explorer *explorer, Term condition, Sym a, Sym b);
/* The element of a dtype that has the bits of a term. */
Sym sym_element(Explorer *explorer, Term bits, DType dtype);
/* A number as an element. Integers wrap, and floats round. */
Sym sym_convert(Explorer *explorer, Sym number, DType dtype);
/* Whether two scalars are the same, bit for bit but for NaN. */
Term sym_identical(Explorer *explorer, Sym a, Sym b);

/* operators.c */

/* What the engine's own function makes of plain arguments. */
typedef Val PlainFunction(Call *call, const void *context);
/* False if an argument is symbolic. */
bool sym_run_plain(Explorer *explorer, PlainFunction *function, const void *context, Sym arguments, Sym *result);
Sym sym_binary(Explorer *explorer, Binary binary, Sym a, Sym b);
Sym sym_negate(Explorer *explorer, Sym a);
/* Of three values. `b` counts only where `a` does not decide. */
Sym sym_connect(Explorer *explorer, bool is_or, Sym a, Sym b);
/* An integer as the engine takes it from `a` and `b`: see `integers_result`. */
Sym sym_integer_result(Explorer *explorer, Exact result, Exact a, Exact b);
/* An integer of which all bits are needed. */
Exact sym_as_whole(Explorer *explorer, Sym value);

/* uninterpreted.c */

enum { IDENTITY_BITS = 32 };

/* The same number for the same literal, from 1. */
uint32_t literal_number(Explorer *explorer, Val literal);
Sym sym_uninterpreted(Explorer *explorer, const char *obstacle);
/* `a == b` for an opaque `a`. */
Sym sym_opaque_equal(Explorer *explorer, Sym a, Sym b);

/* builtins.c */

Sym sym_call(Explorer *explorer, const Builtin *builtin, Sym arguments);

/* expressions.c */

Sym sym_evaluate(Explorer *explorer, const Ir *ir);
Sym sym_evaluate_list(Explorer *explorer, IrList items);
/* The arguments are the routine's first variables, and the dtypes of `types` its last parameters. */
Sym sym_run(Explorer *explorer, const RuleIR *routine, Sym arguments, const TypeChoice *types);

/* patterns.c */

/* Keeps to the paths on which the root matches, and the clauses hold. */
void match_rule(Explorer *explorer, const RuleIR *rule);
/* Adds an instance for each way in which the patterns of an axiom may match these vertices. */
void match_axiom(Explorer *explorer, const Def *axiom, Vertex *const *vertices);
void match_pending(Explorer *explorer, Pending pending);
/* The truth of a condition that binds variables. */
Sym match_condition(Explorer *explorer, const Ir *condition);

/* vertices.c */

Meaning meaning_of(const Explorer *explorer, OpId op);
/* Says that the operator has none. */
const char *meaning_is_lacking(Explorer *explorer, OpId id);
/* The place of a named operand among the attributes or the inputs, or ANY_COUNT. */
uint32_t meaning_attribute(Meaning meaning, Str name);
uint32_t meaning_input(Meaning meaning, Str name);
Vertex *vertex_new(Explorer *explorer, VertexKind kind);
Vertex *vertex_find(Vertex *vertex);
/* Whether its operator has a meaning, and all its inputs are known. */
bool vertex_is_computed(const Explorer *explorer, const Vertex *vertex);
/* Each makes a choice if it is not known yet, unless it `must` be so. */
bool vertex_is_constant(Explorer *explorer, Vertex *vertex, bool must);
bool vertex_has_operator(Explorer *explorer, Vertex *vertex, OpId op, bool must);
bool vertex_is_same(Explorer *explorer, Vertex *a, Vertex *b, bool must);
Term vertex_variable(Explorer *explorer, const Vertex *vertex, Role role, unsigned width);
/* These two are of a constant, and never true without a dialect. */
bool vertex_is_mixed(Explorer *explorer, Vertex *vertex);
Term vertex_has_axes(Explorer *explorer, Vertex *vertex);
/* All are absent at first. */
void vertex_make_inputs(Explorer *explorer, Vertex *vertex, uint32_t arity);
Sym vertex_attribute(Explorer *explorer, Vertex *vertex, uint32_t index);
void vertex_set_attribute(Explorer *explorer, Vertex *vertex, uint32_t index, Sym value);

/* types.c */

/* Unknown for a value that only untyped operators read. */
DType vertex_dtype(Explorer *explorer, Vertex *vertex);
/* Whether the dtype is wider than `max_bits`, although the variable has a choice that is not. */
bool types_is_left_out(const Explorer *explorer, const TypeVariable *variable, DType dtype);
/* Chooses the types of all that has matched. */
void types_choose(Explorer *explorer);
/* As `signature_settle`. One that `may_stay_open` waits for its place. False after a refusal. */
bool types_settle(Explorer *explorer, Vertex *vertex, DType wanted, bool may_stay_open);

/* build.c */

Sym sym_build(Explorer *explorer, const Ir *build);
/* A value as an input or a result; NULL after a refusal, and for `none`. A number has no dtype until it is settled. */
Vertex *vertex_of(Explorer *explorer, Sym value);
Sym sym_eval(Explorer *explorer, Sym term);

/* meanings.c */

/* Also sets its `undefined`. A value that is not constant is asked for only once the rule has run. */
Sym vertex_value(Explorer *explorer, Vertex *vertex);

/* axioms.c */

/* The first comes before any value is computed, since patterns look into vertices; the second after. */
void axioms_match(Explorer *explorer);
Term axioms_hold(Explorer *explorer);

/* facts.c */

Sym fact_of(Explorer *explorer, const Analysis *analysis, Sym value);
/* What the cases of the analysis make of a vertex. */
Fact fact_by_cases(Explorer *explorer, const Analysis *analysis, Vertex *vertex);
/* Where the vertex has no value, or the claim cannot be computed, it is neither true nor false. */
Term fact_claim_is(Explorer *explorer, Fact fact, bool wanted);

#endif
