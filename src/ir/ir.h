/* The rule IR: what rules, functions and conditions mean, with nothing left to look up.
 *
 * Lowering (ir/lower.h) makes a RuleIR for each definition, as `def->ir`. From then on it is read-only, and lives as
 * long as the program. Whatever compiles, analyses or explains rules reads this and not the syntax tree, so what a name
 * or a commutative operator means is decided in one place.
 *
 * A RuleIR is a few trees of `Ir` nodes. A PATTERN_ node tests a value, and an IR_ node computes one. Each has all its
 * children in `parts`, so a walk needs cases only for the kinds that it cares about.
 *
 * Variables have no scopes left: two that share a name are two IrVariables. A pattern binds a variable where it first
 * meets it, and compares it wherever it meets it again. "First" follows the order of matching, which is left to right,
 * except that
 *   - a node's `$f` comes first, then its inputs, then its attributes;
 *   - where items may come in any order, their run comes after the others;
 *   - `..name` comes at the end of the root, named pattern, `is`, alternative, optional or run that holds it.
 * A reader that matches in another order treats PATTERN_BIND and PATTERN_SAME alike, and unifies. */
#ifndef IR_IR_H
#define IR_IR_H

#include "lang/builtin/builtin.h"
#include "lang/program.h"

/* Comments give the spelling, the fields that the kind uses, and after a semicolon its parts. */
typedef enum IrKind {
    IR_INVALID, /* lowering has reported an error here */

    PATTERN_ANY,      /* _ */
    PATTERN_BIND,     /* x: `variable` */
    PATTERN_SAME,     /* x again: the value equals `variable` */
    PATTERN_BOTH,     /* x @ p; one of the three above, and p */
    PATTERN_LITERAL,  /* `value` */
    PATTERN_NEAR,     /* ~1.5: `value`; the IR_LITERAL */
    PATTERN_TENSOR,   /* tensor(...); the expression that the value equals */
    PATTERN_CONST,    /* const p; p */
    PATTERN_NODE,     /* Add(a, b): `op`, `commutes`; see ir_inputs, ir_attributes and ir_operator */
    PATTERN_KEY,      /* name=p: `name`; p */
    PATTERN_REST,     /* ..name; the variable, if there is a name */
    PATTERN_OUTPUT,   /* p.1: `index`, ANY_COUNT for p._; p */
    PATTERN_LIST,     /* [items]; the items */
    PATTERN_CHAIN,    /* chain(Add, p): `op`, `commutes`; p, which matches the list of leaves */
    PATTERN_EITHER,   /* p | q: each side binds all of `binds`; p, q */
    PATTERN_OPTIONAL, /* p?: `binds` are `none` if the value is absent; p */
    PATTERN_RUN,      /* p...: `binds` become lists; p, or but for siblings a variable for the whole run */
    PATTERN_NAMED,    /* a named pattern, written out: `def`; its body, ir_clauses, ir_arguments */
    PATTERN_ARGUMENT, /* `variable` is the parameter; what its value must match */

    IR_LITERAL,       /* `value` */
    IR_OPERATOR,      /* Relu as a value: `op`. Where a graph value is wanted, it is an IR_BUILD. */
    IR_VARIABLE,      /* `variable` */
    IR_SELF,          /* the first root's value */
    IR_OPTION,        /* `def` */
    IR_BUILD,         /* Add(a, b): `op`, `is_pure`; see ir_inputs, ir_attributes and ir_operator */
    IR_KEY,           /* name=value: `name`; the value */
    IR_REST,          /* ..name; the attributes */
    IR_SELECT,        /* node.1: `index`; the node */
    IR_SPLICE,        /* xs... among items; the list */
    IR_LIST,          /* [items]; the items */
    IR_COMPREHENSION, /* ; the element, then each IR_FOR and condition */
    IR_FOR,           /* ; the list, then a PATTERN_BIND or PATTERN_ANY for each variable */
    IR_NEGATE,        /* ; the operand */
    IR_BINARY,        /* `binary`; left, right */
    IR_NOT,           /* ; the operand */
    IR_AND,           /* ; left, right */
    IR_OR,            /* ; left, right */
    IR_IS,            /* ; the value, the pattern */
    IR_IF,            /* ; condition, then, else */
    IR_INDEX,         /* list[index]; both */
    IR_TYPE,          /* f32[n, 8]; the dtype, then the dimensions */
    IR_SLICE,         /* ; list, start, end, step */
    IR_LET,           /* a clause: `variable`; its value */

    /* Those from here on are written as calls, and their parts are the arguments. */
    IR_CALL,    /* `def` */
    IR_BUILTIN, /* `builtin` */
    IR_FACT,    /* `def`, an Analysis */
    IR_NORMAL,
    IR_EVAL,
    IR_CHAIN, /* the third argument, if any, is the value of `like=` */
    IR_INLINE,
    IR_ERROR,
    IR_OUTPUTS, /* all the results of `=> outputs(node)...`: a new node gets an output for each root */
} IrKind;

typedef struct IrVariable {
    Str name;
    Span span;       /* where it is first bound */
    uint32_t number; /* from 0 in its RuleIR */
    bool is_leaf;    /* it stands for an input that its pattern does not look into */
} IrVariable;

typedef struct IrVariables {
    const IrVariable *const *items;
    uint32_t count;
} IrVariables;

typedef struct Ir Ir;

typedef struct IrList {
    const Ir *items;
    uint32_t count;
} IrList;

struct Ir {
    IrKind kind;
    bool is_false; /* a conjunct of a clause, which is false whatever has matched */
    Span span;
    IrList parts;
    union {
        Val value;
        const IrVariable *variable;
        IrVariables binds;
        const Builtin *builtin;
        Str name;
        Binary binary;
        uint32_t index;
        struct {
            const Def *def;
            uint32_t argument_count;
        };
        struct {
            OpId op; /* 0 for `$f` */
            uint32_t input_count, attribute_count;
            bool commutes; /* the inputs match in any order; for `$f`, if the operator that is found is commutative */
            bool is_pure;  /* two nodes that are built alike may be one */
        };
    };
};

/* A RuleIR's `reads` has these, beside READS_TYPES, READS_USES, READS_ORDER and READS_NESTED of the built-in functions.
 */
enum {
    READS_DEEP = 1 << 8, /* it may look further down than its pattern reaches */
    READS_NORMAL = 1 << 9,
    READS_ROOTS = 1 << 10, /* it has several */
    MAY_REPEAT = 1 << 11,  /* it may build a term twice, though the two are not spelt alike on one path */
    READS_SELF = 1 << 12,
    HAS_TYPED_OPERATORS = 1 << 13, /* it is, or may meet, one: so its integers do not overflow */
};

typedef struct IrRoot {
    Ir pattern; /* a PATTERN_RUN for siblings */
    /* Any root but the node at hand is found among the readers of `anchor`, up to `height` nodes above it. */
    const IrVariable *anchor;
    const IrVariable *other_anchor; /* no further below the root, for where `anchor` has many readers; or NULL */
    uint32_t height;
} IrRoot;

/* A rule. A function, an operator's meaning and a condition have no pattern and one result; an operator without a
 * meaning has none. A named pattern has only its pattern and clauses, and each use has a copy of its own. An axiom has
 * roots without anchors, clauses, and its claim as the result. */
struct RuleIR {
    Span span; /* from its name to its last clause or result; of a condition, the expression */
    /* Of a function or an operator. Parameter i is variable i: a PATTERN_BIND, for an operator perhaps within a
     * PATTERN_OPTIONAL, PATTERN_RUN or PATTERN_KEY. The variables of a signature come last. */
    IrList parameters;
    /* What the node at hand must match. It is the first root or, if that is a run, one sibling, which binds what all of
     * them share. */
    const Ir *pattern;
    struct {
        const IrRoot *items;
        uint32_t count;
    } roots;
    IrList clauses; /* conditions and IR_LETs, in order */
    IrList results;
    uint32_t variable_count;
    IrVariables visible; /* to a rule's results */

    /* Facts */
    uint32_t depth; /* of the pattern: 0 if only the root's operator counts */
    unsigned reads;
    bool has_self;
    bool names_impure; /* it has a `$f`, or an operator that may be impure */
};

#define ir_each(item, list)                                                                                          \
    for (const Ir *(item) = (list).items, *item##_end = (item) ? (item) + (list).count : NULL; (item) != item##_end; \
         (item)++)

static inline const Ir *ir_part(const Ir *ir, uint32_t index)
{
    assert(index < ir->parts.count);
    return &ir->parts.items[index];
}

/* All but the first `count`. */
static inline IrList ir_skip(IrList list, uint32_t count)
{
    assert(count <= list.count);
    if (count == list.count)
        return (IrList){0};
    return (IrList){list.items + count, list.count - count};
}

/* These three divide the parts of a PATTERN_NODE or an IR_BUILD. */
static inline IrList ir_inputs(const Ir *node)
{
    return (IrList){node->parts.items, node->input_count};
}

static inline IrList ir_attributes(const Ir *node)
{
    return (IrList){ir_skip(node->parts, node->input_count).items, node->attribute_count};
}

/* The `f` of `$f`, or NULL. */
static inline const Ir *ir_operator(const Ir *node)
{
    return ir_skip(node->parts, node->input_count + node->attribute_count).items;
}

/* These two, and the body before them, divide the parts of a PATTERN_NAMED. */
static inline IrList ir_clauses(const Ir *named)
{
    return (IrList){named->parts.items + 1, named->parts.count - 1 - named->argument_count};
}

static inline IrList ir_arguments(const Ir *named)
{
    return ir_skip(named->parts, named->parts.count - named->argument_count);
}

/* The parts that stand in the source at this place: all but what a named pattern has brought. */
static inline IrList ir_written_parts(const Ir *ir)
{
    return ir->kind == PATTERN_NAMED ? ir_arguments(ir) : ir->parts;
}

/* Just the name that a node starts with, which is its operator's or its key's. */
static inline Span ir_head(const Ir *ir, Str name)
{
    return (Span){ir->span.source, ir->span.offset, MIN(ir->span.length, (uint32_t)name.length)};
}

static inline bool ir_is_variable_pattern(const Ir *ir)
{
    return ir->kind == PATTERN_ANY || ir->kind == PATTERN_BIND || ir->kind == PATTERN_SAME;
}

/* Whether it binds, compares or reads a variable. */
static inline bool ir_is_variable(const Ir *ir)
{
    return ir->kind == PATTERN_BIND || ir->kind == PATTERN_SAME || ir->kind == IR_VARIABLE;
}

static inline bool ir_names(const Ir *ir, const IrVariable *variable)
{
    return ir_is_variable(ir) && ir->variable == variable;
}

static inline bool ir_is_literal(const Ir *ir)
{
    return ir->kind == PATTERN_LITERAL || ir->kind == IR_LITERAL;
}

static inline bool ir_is_none(const Ir *ir)
{
    return ir_is_literal(ir) && ir->value.kind == VAL_NONE;
}

/* Whether a pattern for an input, an item or an attribute also matches where there is none. */
static inline bool ir_may_be_absent(const Ir *pattern)
{
    return pattern->kind == PATTERN_OPTIONAL || ir_is_none(pattern);
}

/* Whether a pattern among inputs or items stands for exactly one. */
static inline bool ir_takes_one(const Ir *pattern)
{
    return pattern->kind != PATTERN_RUN && pattern->kind != PATTERN_OPTIONAL;
}

static inline bool ir_is_comparison(const Ir *ir)
{
    return ir->kind == IR_BINARY && ir->binary >= BINARY_EQUAL;
}

/* Whether a condition binds variables for what follows it. */
static inline bool ir_binds(const Ir *condition)
{
    return condition->kind == IR_IS ||
           (condition->kind == IR_AND && (ir_binds(ir_part(condition, 0)) || ir_binds(ir_part(condition, 1))));
}

static inline bool ir_calls(const Ir *ir, const char *builtin)
{
    return ir->kind == IR_BUILTIN && strcmp(ir->builtin->name, builtin) == 0;
}

static inline uint32_t ir_count(IrList list, IrKind kind)
{
    uint32_t count = 0;
    ir_each (item, list)
        count += item->kind == kind;
    return count;
}

/* The first node that is wanted, in the list or in the functions that it calls; or NULL. */
const Ir *ir_search(Heap *heap, const Program *program, IrList list, bool (*is_wanted)(const Ir *ir));
/* The same for a rule's first root, its clauses and its results. */
const Ir *ir_search_rule(Heap *heap, const Program *program, const RuleIR *rule, bool (*is_wanted)(const Ir *ir));

/* Whether two expressions of a rule are spelt alike, and hold no branch, loop or call of a function. A try computes
 * such expressions once, so the terms that they build are one node. */
bool ir_are_alike(const Ir *a, const Ir *b);

#endif
