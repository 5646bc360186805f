/* Rule files, loaded with their imports, and with every name of a rule, pass, pipeline and operator resolved. */
#ifndef LANG_PROGRAM_H
#define LANG_PROGRAM_H

#include "graph/signature.h"
#include "syntax/ast.h"

typedef enum Order { ORDER_NODE_FIRST, ORDER_RULE_FIRST, ORDER_SATURATE } Order;
typedef enum Walk { WALK_FORWARD, WALK_BACKWARD } Walk;

struct Matcher;
struct PassContext;

/* What others must know of a native rule, since they cannot read it. */
typedef enum NativeTrait {
    NATIVE_FROM_HOST = 1 << 0,       /* a program that embeds the engine has added it */
    NATIVE_ON_TERMS = 1 << 1,        /* `normal()` uses it too */
    NATIVE_ON_CALLS = 1 << 2,        /* it fires only at calls of local functions */
    NATIVE_EVALUATES = 1 << 3,       /* it replaces a node by the constants that the node computes */
    NATIVE_MERGES = 1 << 4,          /* it replaces a node by an equal one of the graph */
    NATIVE_RAISES = 1 << 5,          /* it raises the version of the dialect */
    NATIVE_CHANGES_RESULTS = 1 << 6, /* it works on the whole graph, which may compute something else afterwards */
    NATIVE_ON_IR = 1 << 7,           /* it works on the whole graph, and knows the blocks and effects of compiler IR */
} NativeTrait;

/* A rule that is written in C. It has either `propose` or `run`. */
typedef struct Native {
    const char *name;
    /* Answers the open try with a value, or a list for all outputs of the node; unknown if it has nothing to propose.
     * The same checks follow as for any rule. */
    Val (*propose)(struct Matcher *matcher, NodeId node);
    /* Works on the graph as a whole, and returns how often it fired. */
    uint64_t (*run)(const struct PassContext *context);
    unsigned traits;
    IdVec ops; /* that it is tried on; none for all */
    /* Optional, and cheap: false only if `propose` would have nothing. */
    bool (*may_propose)(struct Matcher *matcher, NodeId node);
} Native;

/* The options that every program has. */
enum {
    OPTION_FOLD_LIMIT,    /* by how many bytes folding one node may grow the file */
    OPTION_SUPPORTED,     /* the operators that rules may bring in, or `none` for all */
    OPTION_BACKEND,       /* whose the groups are that `gather_groups` makes */
    OPTION_MIN_GROUP,     /* and how many nodes they have at least */
    OPTION_TARGET_OPSET,  /* what `raise_opset` raises the graph to, or 0 */
    OPTION_FAST_MATH,     /* lifts the checks on floats */
    OPTION_CHECK_KERNELS, /* whether new nodes must run in the usual runtime; `none`: unless `supported` is a list */
    BUILTIN_OPTION_COUNT
};

typedef enum Namespace { NAMES_RULE, NAMES_STEP, NAMES_CALLABLE, NAMES_OPTION, NAMES_AXIOM, NAMESPACE_COUNT } Namespace;

typedef struct Module Module;
typedef struct Pass Pass;
typedef struct Pipeline Pipeline;
typedef struct RuleIR RuleIR; /* see ir/ir.h */

/* How far a pass or a pipeline leads, through all that it names. */
typedef struct Reach {
    uint32_t depth, steps;
} Reach;

/* What everything with a name starts with. */
typedef struct Def {
    DeclKind kind;
    Str name;             /* followed by a NUL */
    const Decl *decl;     /* NULL for what is native, and for the pass of a file's loose rules */
    const Module *module; /* NULL for what is native */
    uint32_t index;       /* in the program's list of its kind */
    uint32_t id;          /* in its `defs` */
    const RuleIR *ir;     /* once it is lowered, of what is callable and of a rule that is not native */
} Def;

typedef struct Rule {
    Def def;
    const Native *native; /* NULL for a rule of a file */
    /* From `approximate=`: by what share of its size a result may change. 0 if it is exact, infinite for `true`. */
    double tolerance;
    FloatChange floats;
    uint32_t fast_math; /* the option of that name that its file sees */
} Rule;

static inline bool rule_has(const Rule *rule, NativeTrait trait)
{
    return rule->native && rule->native->traits & trait;
}

/* Whether it works on the graph as a whole, and not node by node. */
static inline bool rule_is_whole(const Rule *rule)
{
    return rule->native && rule->native->run;
}

/* The passes through which a rule came into a pass, outermost first: each can be disabled, and may have a `where`. */
typedef struct Via {
    const Pass *pass;
    const struct Via *next;
} Via;

typedef struct Member {
    const Rule *rule;
    const Via *via;
} Member;

typedef enum StepKind { STEP_PASS, STEP_PIPELINE, STEP_REPEAT, STEP_BRANCH } StepKind;

typedef enum StepSettingKind { SETS_OPTION, SETS_WHERE, SETS_STEP, SETS_NONE } StepSettingKind;

/* One of the settings in `compile(quantize=true, where=..., before=my_pass, gelu=none)`. */
typedef struct StepSetting {
    StepSettingKind kind;
    Span span;
    const Def *target;           /* the option; what is replaced; what is left out */
    uint32_t expression;         /* of an option or a `where`: index into the program's conditions */
    bool is_default;             /* it stands in a `default` pipeline, so `--set` wins over it */
    const struct Step *stand_in; /* what runs instead */
    const struct StepSetting *next;
} StepSetting;

typedef struct Step {
    StepKind kind;
    const Decl *decl;
    const Pass *pass;
    const Pipeline *pipeline;
    uint32_t condition; /* index into the program's conditions */
    const StepSetting *settings;
    struct Step *body, *otherwise, *next;
} Step;

typedef enum CostKind { COST_NODES, COST_TREE, COST_FLOPS, COST_WORK, COST_FUNCTION } CostKind;

/* What saturation minimises. */
typedef struct Cost {
    CostKind kind;
    const Def *function;
} Cost;

struct Pass {
    Def def;
    Vec(Member) members; /* in order of priority */
    Order order;
    Walk walk;
    Cost cost;
    int64_t max_nodes, max_rounds; /* for saturation: 0 for the default, negative for none */
    bool once, gathers_errors;
    double tolerance; /* as a rule's, for all its members */
    uint32_t where;   /* index into the program's conditions, counted from 1 */
    Vec(const Pass *) required;
    Reach reach;
    uint8_t state; /* while it is resolved */
};

static inline bool pass_has_rule(const Pass *pass, const Rule *rule)
{
    vec_each (member, &pass->members)
        if (member->rule == rule)
            return true;
    return false;
}

struct Pipeline {
    Def def;
    Step *steps;
    Reach reach;
    uint8_t state;
};

enum { MAX_FACT_ITEMS = 8 };

typedef struct Analysis {
    Def def;          /* a function of the value, and then of the variables of the signature */
    const Def *claim; /* or NULL; the fact comes after the value */
    uint32_t number;  /* in the program's list */
    /* Its result is the type of the value. The fact has `item_count` places in it, or 0 if it has no type. */
    const Signature *signature;
    uint8_t places[MAX_FACT_ITEMS];
    uint32_t item_count;
    bool is_list;
    Val start; /* the first guess in a cycle */
} Analysis;

typedef struct Option {
    Def def;
    Val initial;
    Val choices; /* the list after `tune`, if it has one */
} Option;

/* Whether the option can hold a value of this kind; if not, it reports that. */
bool option_check_kind(const Option *option, Val value, Span place, Diags *diags);

/* A `where`, an `if` in a pipeline, or the value that a step gives an option. */
typedef struct Condition {
    const Expr *expr;
    const Module *module;
    bool has_self;
    const RuleIR *ir; /* once it is lowered */
} Condition;

/* Two rules that are meant to compete. */
typedef struct Suppression {
    const Rule *first, *second; /* no second, for `_`: the first is meant to win any node */
    const Module *module;       /* `_` stands for the rules that this sees */
    Str reason;                 /* followed by a NUL */
} Suppression;

typedef struct Import {
    const Decl *decl;
    const Module *module;
} Import;

struct Module {
    Source source;
    Str name; /* the file's, without folder and extension */
    const char *identity;
    bool is_builtin, is_strict /* it, or an import, says `use` */, is_loading, is_broken;
    bool lacks_import; /* it, or an import, has one that could not be loaded */
    bool is_spare;     /* see `program_load_spare` */
    Decl *decls;
    Vec(Import) imports;
    Vec(const Module *) visible; /* itself, then its imports and theirs */
    StrMap names[NAMESPACE_COUNT];
    StrMap apparent_names; /* after a syntax error, those that its lines seem to declare */
    Vec(TypeVariable) types;
    Step *steps; /* what `-r` runs: its default pipeline, else its own passes */
};

/* A file of the built-in library. The path is relative to rules/, and the text is followed by a NUL. */
typedef struct BuiltinFile {
    const char *path;
    Str text;
    const char *packed; /* its syntax tree */
} BuiltinFile;

/* A file that was read, under one of its paths. */
typedef struct RuleFile {
    Source source;
    const char *identity, *absolute_path;
} RuleFile;

/* A call of `program_load` or, if the text has data, of `program_load_text`. */
typedef struct Load {
    const char *name;
    Str text;
    size_t include_count; /* at that time */
} Load;

/* The files that an editor holds, which win over the disk. `find` gives the decoded text for a path, or NULL. */
typedef struct Buffers {
    const Source *(*find)(void *context, const char *path);
    void *context;
} Buffers;

typedef struct Program {
    Heap *heap;
    Arena arena;
    /* Set these before loading. Both arrays end with a zero entry. */
    const Dialect *const *dialects;
    const BuiltinFile *library;
    Vec(const char *) include_folders;
    bool wants_library_tests; /* its packed trees have none, so then its text is parsed */
    const Buffers *buffers;   /* may be NULL */

    /* What a snapshot holds. While one is loaded, `files` stands in for the disk. */
    Vec(RuleFile) files;
    Vec(Load) loads;
    bool reads_no_files;
    bool is_loading_spare;

    const Dialect *dialect; /* what some file uses, or NULL */
    bool uses_ir;           /* some file says `use mlir` */
    Vec(Domain) domains;    /* from `use`; the dialect's own only if a version was given */
    OpTable ops;
    Vec(Module *) modules;
    Vec(const Module *) roots; /* in the order that they run */
    Vec(Def *) defs;
    Vec(Rule *) rules;
    Vec(Pass *) passes;
    Vec(Pipeline *) pipelines;
    Vec(Option *) options;
    Vec(Def *) callables; /* functions, named patterns, the meanings of operators, analyses and their claims */
    Vec(const Analysis *) analyses;
    Vec(Def *) axioms; /* only proofs read them */
    Vec(Condition) conditions;
    Vec(Suppression) suppressions;
    IntMap op_decls; /* an operator to its declaration in `defs`, counted from 1 */
    /* What is written in C, which every module sees. */
    Vec(const struct Builtin *) host_functions;
    Vec(const Def *) native_passes;
} Program;

/* Lives until the heap closes. `natives` ends with a zero entry, or is NULL. */
Program *program_new(Heap *heap, const Native *natives);

/* Each adds a root and its imports, and reports what is wrong; NULL if it cannot be read. Variables are checked
 * when the program is lowered. `name` is a built-in set ("onnx" is onnx.rules there), or else a file. */
const Module *program_load(Program *program, const char *name, Diags *diags);
const Module *program_load_text(Program *program, const char *path, Str text, Diags *diags);
/* Whether `program_load` may take a file in place of this built-in set. */
bool program_is_hidden(const char *set);
/* Adds a built-in set that only a setting can ask for, unless it is there already. It is no root, and a snapshot
 * leaves it out. Its `use` is ignored and its operators are not checked, so it changes nothing for the other files. */
const Module *program_load_spare(Program *program, const char *name, Diags *diags);

/* Adds the rule in a pass of its own name, which other passes may include. It must outlive the program. */
void program_add_native(Program *program, const Native *native);
/* The version that `use` has given a domain. `program` may be NULL. */
int64_t program_version(const Program *program, Str domain, int64_t otherwise);

/* As a command line spells it. */
const char *program_order_name(Order order);
/* A function of one node that the module sees or, for NULL, the last root that has one; else a built-in cost. False,
 * with an error, if there is neither. */
bool program_find_cost(const Program *program, const Module *module, Str name, Span place, Cost *cost, Diags *diags);

/* The declaration of an operator; NULL if it has none. */
const Def *program_declaration(const Program *program, OpId op);
/* What a name means in a module; NULL if nothing. A Def is the first member of a Rule, Pass, Pipeline or Option. */
const Def *program_lookup(const Program *program, const Module *module, Namespace space, Str name);
/* Whether a name that is unknown may only have been lost to a syntax error or a missing import. */
bool program_may_have_lost(const Module *module, Str name);
void program_suggest(const Program *program, const Module *module, Namespace space, Suggestion *suggestion);
/* Adds to the last message the command that lists what the rules define, unless they were all given as text. */
void program_help_with_names(const Program *program, Diags *diags);
/* What marks the two rules as intended, in either order, or `a` as a winner over all; or NULL. */
const Suppression *program_suppression(const Program *program, const Rule *a, const Rule *b);

#endif
