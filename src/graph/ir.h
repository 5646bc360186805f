/* What is different in a graph that is compiler IR, as one from MLIR is:
 *
 * - An operator that nothing declares is an effect.
 * - A value has one exact type. Nothing infers types, so a new node must get its own as it is built.
 * - A nested graph reads outer values directly, without captures, so patterns see them.
 * - A region may have blocks; see blocks.h.
 * - The `source` of an attribute starts with its spelling, a Str. `1 : i32` and `1 : i64` are one number to rules, but
 *   nodes that differ so are not equal. */
#ifndef GRAPH_IR_H
#define GRAPH_IR_H

#include "graph/dialect.h"

/* What `use` calls it. */
#define IR_NAME "mlir"
/* The attribute that lists a node's nested graphs. */
#define REGIONS_KEY "regions"

enum { IR_UNDECLARED = OP_EFFECT | OP_IMPURE | OP_ISOLATED };

/* The attributes of a branch that only count its inputs. Rules do not see them, and the writer counts anew. */
static inline bool ir_counts_inputs(Str key)
{
    return str_is(key, "operandSegmentSizes") || str_is(key, "operand_segment_sizes") ||
           str_is(key, "case_operand_segments");
}

/* Call it before adding nodes. */
void ir_enable(Graph *graph);
/* A part of `graph_finish`: notes what the nodes show of their operators. */
void ir_learn_operators(Graph *graph);

/* Whether the nodes that were read show that the operator gives the type of its first input, also for one like this. */
bool ir_keeps_type(const Graph *graph, OpId op, const Type *type);
/* Whether a nested graph of the node reads an outer value. */
bool ir_reads_outside(Graph *graph, NodeId node);
/* A rewrite has attached it in place of `root`, whose location it takes. */
void ir_note_new_node(Graph *graph, NodeId node, NodeId root);

/* The operator to read a node as. That is `op`, unless the node does not fit its declaration: then it is another of the
 * same name, which no rule matches. `namesakes` remembers those. ANY_COUNT inputs fit nothing. It gives 0 if there
 * are too many operators. */
OpId ir_fitting_operator(Graph *graph, IntMap *namesakes, OpId id, const Type *const *inputs, uint32_t input_count,
                         const Type *result);

/* As `operand_build`, for an operator without a signature. */
NodeId ir_build(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why);

#endif
