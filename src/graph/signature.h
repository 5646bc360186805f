/* Typed operators: what they take and give, and building their nodes.
 *
 * Each typed place of an operator belongs to one variable, and a fixed dtype is a variable with one choice. If no
 * operand has the result's variable, a node holds its dtype as the attribute `to`. So every node says its own type.
 *
 * A new node such as `Zext(x)` or `Add(1, 2)` gets its type from the place where it is used. Until then it is *open*:
 * a draft without a dtype, whose literals have none either. Settling it fills those in. */
#ifndef GRAPH_SIGNATURE_H
#define GRAPH_SIGNATURE_H

#include "graph/dialect.h"

enum { MAX_TYPE_VARIABLES = 8, UNTYPED = UINT8_MAX };

#define RESULT_TYPE_KEY "to"

typedef struct TypeVariable {
    Str name; /* empty for a fixed dtype */
    const DType *dtypes;
    uint32_t count;
} TypeVariable;

typedef struct Signature {
    TypeVariable variables[MAX_TYPE_VARIABLES];
    uint32_t variable_count;
    const uint8_t *operands; /* the variable of each, or UNTYPED; the last is also that of any further ones */
    uint32_t operand_count;
    uint8_t result;
    bool has_result_key;
    const bool *allows; /* for each choice of all variables, the first changing slowest; NULL if it allows all */
} Signature;

/* A dtype for each variable, or DTYPE_UNKNOWN. */
typedef struct TypeChoice {
    DType dtypes[MAX_TYPE_VARIABLES];
} TypeChoice;

/* NULL for a node that is not of a typed operator. Those of a dialect's graph never are. */
static inline const Signature *signature_of(const Graph *graph, NodeId node)
{
    return graph->dialect ? NULL : graph_op_of(graph, node)->signature;
}

static inline uint8_t signature_place(const Signature *signature, uint32_t operand)
{
    return signature->operand_count ? signature->operands[MIN(operand, signature->operand_count - 1)] : UNTYPED;
}

bool type_variable_has(const TypeVariable *variable, DType dtype);
/* False if the variable has another dtype already, or cannot have this one. UNTYPED and DTYPE_UNKNOWN always fit. */
bool signature_bind(const Signature *signature, TypeChoice *choice, uint8_t variable, DType dtype);
/* Goes through the allowed choices that agree with `given`, from the last. Start `*cursor` at 0. */
bool signature_next_choice(const Signature *signature, const TypeChoice *given, uint32_t *cursor, TypeChoice *choice);
/* Fills in the variables on which all those agree. False if there is none. */
bool signature_narrow(const Signature *signature, TypeChoice *choice);
/* Of a node that is not open. */
TypeChoice signature_choice_of(Graph *graph, NodeId node);

/* Whether a literal stands for an element of the dtype, if a negative one may also stand for its two's complement. */
bool signature_literal_fits(Val literal, DType dtype);
/* A constant draft, or NO_NODE if the number is of another kind. Integers wrap. */
NodeId signature_constant(Graph *graph, Val number, DType dtype);

/* As `operand_build`, for a typed operator. A lenient spec may guess dtypes, and gives them to values that have none.
 */
NodeId signature_build(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why);
bool signature_is_open(Graph *graph, NodeId node);
/* Settles a node if it is open. `wanted` may be unknown. Returns why it cannot, or NULL. */
const char *signature_settle(Graph *graph, Arena *scratch, NodeId node, DType wanted, bool is_lenient);
/* Whether a reader that sees a literal as this operand gives it the dtype that it has. */
bool signature_implies_dtype(Graph *graph, NodeId node, uint32_t operand);

#endif
