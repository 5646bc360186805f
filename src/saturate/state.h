/* What the files of saturation share.
 *
 * A node that rules may not see into, such as an effect, is *fixed*: one e-node with a head of its own holds what it
 * reads, and one more stands for each output. An impure one also holds the impure one before it. So any choice of
 * e-nodes without a cycle keeps their order. */
#ifndef SATURATE_STATE_H
#define SATURATE_STATE_H

#include "analysis/numerics.h"
#include "egraph/ematch.h"
#include "egraph/extract.h"
#include "graph/dialect.h"
#include "graph/uses.h"
#include "saturate/inspect.h"

/* How many different facts of the analyses a class keeps. */
enum { MAX_VIEWS = 8 };

/* What is known of the value of a class. */
typedef struct ClassData {
    const Type *type;
    EId constant;
    uint32_t tick; /* when it last learnt something */
    /* Each has a fact for every analysis, which some term of the class has. */
    const Val **views;
    uint32_t view_count;
    const FloatFacts *floats;
    Sensitivity asked; /* by all its readers */
    /* What the inexact rules that have fired here took the readers to ask at most. */
    Accuracy tolerated;
    bool needs_unsigned_zeros;
} ClassData;

/* Of a place in a query. */
typedef struct PlaceInfo {
    uint32_t parent;
    uint32_t same_as; /* the opened place whose variable it repeats, counted from 1 */
    bool is_opened;
} PlaceInfo;

/* One way to match a rule: a choice for each of its alternatives. */
typedef struct Variant {
    EQuery query;
    const PlaceInfo *places;
} Variant;

/* A new e-node of a plain result. Its operands are *registers*: the places of the query, and then these. */
typedef struct Build {
    uint32_t head, arity;
    const uint32_t *operands;
    bool is_constant;
} Build;

typedef struct ActiveRule {
    const Rule *rule;
    IdVec wheres; /* to ask of each root */
    Vec(Variant) variants;
    Vec(Val) literals; /* what each ESTEP_TEST asks for; `none` for any constant */
    uint32_t height;   /* how far below the root its deepest operator lies */
    bool reads_facts;
    /* A plain rule has only operators, variables and integers. An exact match of it needs no try. */
    bool is_plain;
    /* One with conditions or types may still have such a pattern and result. It needs a try only if that is new. */
    bool has_plain_sides;
    Vec(Build) builds;
    uint32_t result; /* a register */
    /* Scheduling */
    uint32_t since, bans, rests_until;
    Growth growth;
} ActiveRule;

/* One node of the term of a match, or of its result. Operands come first, and part 0 is an omitted one. */
typedef struct Part {
    uint32_t head;  /* 0 if it is any term of the class */
    uint32_t first; /* of its operands' parts, in `operands` */
    EId id;         /* 0 for a part of the result that is not in the e-graph yet */
    NodeId node;    /* that mirrors it, or the draft that it was made from */
    uint32_t view;
    TermId term;
} Part;

/* The term of one match, and that of its result. */
typedef struct Sides {
    Vec(Part) parts;
    IdVec operands;
    uint32_t root;  /* the last part of the match */
    IdVec of_place; /* these three may be stale */
    IdVec of_class;
    IntMap of_node;
    IdVec stack;
    IdVec readers; /* that stand for those outside the mirror */
} Sides;

/* The part of a region that is saturated by itself. In compiler IR a pure node may trap, and so must not be computed
 * ahead of an effect: there a stretch lies between two effects of one block. Elsewhere it is the whole region. */
typedef struct Stretch {
    RegionId region;
    NodeId first, end;
} Stretch;

/* A value of the graph, and the e-node that it was loaded as. */
typedef struct Loaded {
    NodeId value;
    EId id;
    EId fixed;       /* the e-node that holds what it reads, for the first output of a fixed node */
    bool is_outside; /* the stretch, so it stays as it is */
} Loaded;

struct Saturation {
    const SaturationRequest *request;
    SaturationWatch watch;
    Graph *graph;
    Matcher *matcher;
    Heap *heap; /* closed when this stretch is done */
    Arena arena;
    Stretch stretch;
    uint32_t serial;   /* the graph's latest when it started */
    RegionId workshop; /* holds the mirrors */

    EGraph *egraph;
    EIndex index;
    Vec(Head) heads;
    IntMap head_index;
    Vec(ActiveRule) rules;
    bool is_exact_only; /* no merge may change a float */

    Vec(Loaded) loaded; /* operands first */
    IntMap loaded_at;   /* from a value to its place there, counted from 1 */
    IdVec names;        /* for each e-node that was loaded, a value that it was loaded from */
    IdVec root_values, roots;
    uint32_t fixed_count;

    Vec(ClassData) data; /* from 1 */
    IdVec refreshed;     /* for each e-node, the tick at which it last was */
    uint32_t ticks;
    Numerics *numerics;       /* or NULL */
    uint32_t analyses;        /* 0 unless a rule reads one */
    bool has_learnt;          /* something of a class, in this round */
    EId clash[2];             /* two different constants in one class */
    bool has_regrouped;       /* floats, so two ways to compute a constant may differ by any amount */
    bool has_betrayed_floats; /* a class has got a reader that an inexact rule did not reckon with */

    Sides sides;
    IdVec registers, args;
    uint64_t max_nodes, max_rounds;
    uint64_t max_operands;                       /* so that wide e-nodes do not take much more memory than others */
    uint64_t constant_bytes, max_constant_bytes; /* the same for large constants */
    uint64_t computed_bytes;                     /* of the constants in all results, new or not */
    double multiplications, max_multiplications; /* of rules that compute constants */
    double deadline;
    uint32_t round;
    SaturationEnd end;
    bool has_failed;
    uint64_t merges;

    double *weights;
    EId *choice; /* NULL if the graph stays as it is */
    bool *is_used;
    IdVec needed;  /* the classes of the choice, operands first */
    TermId *terms; /* for each of those, once a proof has been asked for */
};

static inline const Head *head_of(const Saturation *saturation, EId node)
{
    return &saturation->heads.items[saturation->egraph->nodes[node].head];
}

/* All zero if nothing is known. */
static inline const ClassData *data_of(const Saturation *saturation, EId id)
{
    return &saturation->data.items[saturation->egraph->states[egraph_find(saturation->egraph, id)].data];
}

/* heads.c */

uint32_t heads_of_operator(Saturation *saturation, OpId op, uint32_t arity);
/* Of a constant, or of a pure node with one output. It may be a draft. */
uint32_t heads_of_node(Saturation *saturation, NodeId node);
/* One that equals no other. */
uint32_t heads_add(Saturation *saturation, Head head, EHead shape);
/* A draft, without a type unless the head has one. */
NodeId heads_draft(Saturation *saturation, uint32_t number, const NodeId *operands);
void heads_release(Saturation *saturation);

/* support.c */

/* What keeps a rule from having a meaning on classes, or no `text`. */
typedef struct Obstacle {
    const char *text;
    Span span;
} Obstacle;

Obstacle support_of_rule(Arena *arena, const SaturationRequest *request, const Member *member);
/* Of a `where` or a cost, whose own node it may look into. */
Obstacle support_of_function(Arena *arena, const Program *program, const RuleIR *function);
bool support_reads_facts(Heap *heap, const Program *program, const RuleIR *rule);

/* query.c */

bool query_opens_nodes(const Ir *pattern);
/* Fills in how the rule is matched and, if it is plain, built. `saturation` is NULL to ask only for the obstacle. */
Obstacle query_compile(Saturation *saturation, Heap *heap, ActiveRule *active);

/* load.c */

void load_stretch(Saturation *saturation);
/* What a node reads, also from inside its nested graphs. */
void load_push_reads(Saturation *saturation, NodeId node, IdVec *values);

/* classes.c */

void classes_start(Saturation *saturation);
/* Takes in what is known of a value of the graph. */
void classes_note_loaded(Saturation *saturation, EId id, NodeId value);
void classes_note_constant(Saturation *saturation, EId node);
void classes_note_type(Saturation *saturation, EId id, const Type *type);
/* Why the rule must not merge this part of the result into the root, or NULL. */
const char *classes_refuse_merge(const Saturation *saturation, const Rule *rule, uint32_t result);
/* The rule has fired at the root of the match. */
void classes_note_rounding(Saturation *saturation, const Rule *rule);
/* Spreads types, facts and what readers ask, until nothing more is learnt. */
void classes_refresh(Saturation *saturation);

/* sides.c */

void sides_match(Saturation *saturation, const Variant *variant, const EPlace *places);
/* One e-node over its operands' classes. */
void sides_node(Saturation *saturation, EId node);
/* These add a result, in place of any earlier one, and return its part. The second gives 0 and a reason if it cannot.
 */
uint32_t sides_plain_result(Saturation *saturation, const ActiveRule *active);
uint32_t sides_result(Saturation *saturation, NodeId result, const char **why);
/* A hash of both sides as the mirror shows them, which no other e-graph gives; never 0. */
uint64_t sides_shape(const Saturation *saturation, const Rule *rule, uint32_t result);

/* mirror.c */

typedef enum MirrorUse {
    MIRROR_TO_ASK,
    MIRROR_TO_LEARN, /* of the root, its type is inferred again, and its facts are not given */
} MirrorUse;

/* Of the left side, the match. Returns its root. */
NodeId mirror_open(Saturation *saturation, MirrorUse use);
void mirror_close(Saturation *saturation);
/* Goes on to the next combination of the parts' views. False after the last, or once `*count` is too high. */
bool mirror_next_views(Saturation *saturation, MirrorUse use, uint32_t *count);
NodeId mirror_of_constant(Saturation *saturation, uint32_t head);

/* apply.c: returns the size of both sides if it took a try of the general machine, and else 0. */
uint32_t apply_match(Saturation *saturation, ActiveRule *active, const Variant *variant, const EPlace *places,
                     bool is_exact);

/* rounds.c */
void rounds_run(Saturation *saturation);

static inline bool rounds_go_on(const Saturation *saturation)
{
    return saturation->end == SATURATED && !saturation->has_failed && !saturation->clash[0] &&
           !saturation->has_betrayed_floats;
}

/* cost.c: sets `choice` if there is one that costs less than the graph does. */
void cost_choose(Saturation *saturation);

/* write.c: puts the choice into the graph, and says whether that has replaced a value. */
bool write_choice(Saturation *saturation);

#endif
