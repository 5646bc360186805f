/* What stands behind a callback's context and its values. */
#ifndef API_CONTEXT_H
#define API_CONTEXT_H

#include "exec/matcher.h"
#include "regraft.h"

typedef enum Role { ROLE_READER, ROLE_BUILDER, ROLE_FUNCTION, ROLE_RULE, ROLE_PASS } Role;

/* An attribute that a rule has asked for. Without a name, all of them. */
typedef struct AskedAttr {
    NodeId node;
    const char *name;
} AskedAttr;

struct rg_context {
    /* Whoever starts a callback sets these. */
    Role role;
    Graph *graph;
    Matcher *matcher; /* from ROLE_FUNCTION on */
    NodeId self;
    const char *what, *name; /* "the rule", "my_rule": for messages */
    void *task;              /* the role's own state */

    Call *call; /* the matcher's, or `own_call`: it has the arena for values, and the fault */
    Call own_call;
    Arena own_arena;
    TensorVec own_tensors;
    Vec(Val) values; /* behind the handles, but for those of attached nodes */
    uint32_t epoch;
    IdVec entered; /* a rule has read the inputs of these nodes */
    Vec(AskedAttr) asked;
    rg_value replaced, resumed; /* a pass's last root, and what followed it */

    jmp_buf *outer_trap, *outer_diags_trap;
    bool exhausted;
};

/* A callback runs between `context_open` and `context_return`. The second sets the traps back, and jumps to them if
 * memory has run out. Values last until `context_close`. */
void context_open(rg_context *context);
void context_return(rg_context *context);
void context_close(rg_context *context);
/* Both call and return. The first gives unknown after a failure. */
Val context_call(rg_context *context, rg_function *function, void *data, const Val *arguments, uint32_t count);
void context_visit(rg_context *context, rg_visitor *visitor, void *data);
/* The same as `context_call`, on the inputs of `self`. */
Val context_call_on_inputs(rg_context *context, rg_function *function, void *data);
/* Makes every handle stale but those of attached nodes. */
void context_forget(rg_context *context);

/* Starts each function that a callback can call. It returns `otherwise` if the context is spent or memory runs out, so
 * that no jump crosses the callback's frames. The trap is left dangling: nothing allocates until it is set again. */
#define CONTEXT_GUARD(context, otherwise) \
    jmp_buf trap;                         \
    if (!context_enter(context, &trap))   \
        return otherwise;                 \
    if (setjmp(trap)) {                   \
        (context)->exhausted = true;      \
        return otherwise;                 \
    }                                     \
    (void)0

bool context_enter(rg_context *context, jmp_buf *trap);
/* Fails the callback, and returns RG_NONE. */
PRINTF_LIKE(2) rg_value context_misuse(rg_context *context, const char *format, ...);

static inline bool context_has_failed(const rg_context *context)
{
    return context->graph->host.failure;
}

/* Says whether it holds and the callback may go on. If it does not hold, that is a misuse. */
static inline bool context_require(rg_context *context, bool holds, const char *function, const char *what)
{
    if (!holds)
        context_misuse(context, "`%s` needs %s", function, what);
    return holds && !context_has_failed(context);
}

/* RG_NONE once the callback has failed. */
rg_value context_handle(rg_context *context, Val value);
/* What is no live handle is a misuse, and gives `none`. */
Val context_value(rg_context *context, rg_value handle);
/* The same for one that may end up in a node, as the main graph must not. */
Val context_operand(rg_context *context, rg_value handle);
/* A list of those; `none` after a misuse. */
Val context_values(rg_context *context, const char *function, const rg_value *handles, size_t count);

/* NULL unless the value has a type, or is one. */
const Type *context_type(rg_context *context, Val value);
/* A copy in the form that `..attrs` binds. `source` is the node that has them all, or NO_NODE. */
Val context_attribute_set(rg_context *context, const Attr *attrs, uint32_t count, NodeId source);

/* Tells the engine's checks that the callback has looked into a node, as a pattern would. */
void context_note_opened(rg_context *context, NodeId node);

/* Logs and clears a callback's failure, if there was one, and then gives its status; else `status`. */
rg_status context_report(Graph *graph, rg_status status, Diags *diags);

#endif
