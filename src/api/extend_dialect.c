/* Dialects whose operators are signatures with callbacks. */
#include "api/context.h"
#include "api/extend.h"
#include "graph/operand.h"

typedef struct Meaning {
    Op op;
    rg_function *infer, *evaluate;
    void *data;
} Meaning;

typedef struct HostDialect {
    Dialect dialect;
    Program *signatures;   /* reads them; NULL before the first, and after a wrong one */
    Vec(Meaning) meanings; /* an operator's `schema` is its place here, counted from 1 */
    StrMap places;
} HostDialect;

static bool describe(const Dialect *dialect, Op *op)
{
    const HostDialect *host = (const HostDialect *)dialect;
    uint32_t place = strmap_get(&host->places, op->name);
    if (!place)
        return false;
    *op = host->meanings.items[place - 1].op;
    op->flags &= ~(uint32_t)OP_DECLARED;
    op->schema = place;
    return true;
}

static void suggest_op(const Dialect *dialect, Suggestion *suggestion)
{
    strmap_suggest(&((const HostDialect *)dialect)->places, suggestion);
}

static bool has_operand(const Op *op, const char *key, Suggestion *suggestion)
{
    for (uint32_t i = 0; i < op->default_count; i++) {
        if (strcmp(op->defaults[i].name, key) == 0)
            return true;
        if (suggestion)
            suggestion_offer(suggestion, str_of(op->defaults[i].name));
    }
    return false;
}

/* All zero for an operator that the dialect lacks. */
static Meaning meaning_of(const Graph *graph, NodeId node)
{
    const Op *op = graph_op_of(graph, node);
    if (op->flags & OP_IN_DIALECT)
        return ((const HostDialect *)graph->dialect)->meanings.items[op->schema - 1];
    return (Meaning){0};
}

static DType first_dtype(Graph *graph, const NodeSpec *spec)
{
    DType dtype = DTYPE_UNKNOWN;
    for (const Val *input = spec->inputs; !dtype && input < spec->inputs + spec->input_count; input++) {
        if (input->kind == VAL_NODE)
            dtype = type_dtype(graph_type(graph, input->id));
        else if (input->kind == VAL_TENSOR)
            dtype = input->tensor->dtype;
    }
    return dtype;
}

static NodeId build(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why)
{
    const Op *op = &graph->ops.ops.items[spec->op];
    if (spec->input_count < op->min_inputs || spec->input_count > op->max_inputs) {
        *why = arena_printf(scratch, "`%s` cannot take %u input%s", op->name.data, spec->input_count,
                            plural_s(spec->input_count));
        return NO_NODE;
    }
    DType dtype = first_dtype(graph, spec);
    Val *inputs = arena_copy(scratch, spec->inputs, spec->input_count, sizeof(Val));
    bool fits = true;
    for (uint32_t i = 0; dtype && i < spec->input_count; i++) {
        if (inputs[i].kind == VAL_INT || inputs[i].kind == VAL_FLOAT) {
            inputs[i] = val_node(operand_to_node(graph, inputs[i], dtype));
            fits &= inputs[i].kind == VAL_NODE;
        }
    }
    NodeSpec typed = *spec;
    typed.inputs = inputs;
    NodeId draft = fits ? operand_build_plain(graph, scratch, &typed, why) : NO_NODE;
    if (!fits)
        *why = arena_printf(scratch, "a number does not fit in %s", dtype_name(dtype));
    for (uint32_t i = 0; i < spec->input_count; i++)
        if (inputs[i].kind == VAL_NODE && spec->inputs[i].kind != VAL_NODE)
            graph_release(graph, inputs[i].id);
    return draft;
}

static void open_for(rg_context *context, Graph *graph, NodeId node, const char *what)
{
    *context =
        (rg_context){ROLE_READER, graph, .self = node, .what = what, .name = graph_op_of(graph, node)->name.data};
    context_open(context);
}

/* A callback's answer as an item for each output, or NULL if it gave none. */
static const Val *for_each_output(rg_context *context, const Val *answer)
{
    uint32_t count = graph_output_count(context->graph, context->self);
    if (answer->kind == VAL_NONE || answer->kind == VAL_UNKNOWN || context->call->fault)
        return NULL;
    if (answer->kind == VAL_LIST && answer->count >= count)
        return answer->items;
    if (answer->kind != VAL_LIST && count == 1)
        return answer;
    context_misuse(context, "a node with %u outputs needs a list of as many results", count);
    return NULL;
}

static bool learn_type(rg_context *context, NodeId value, Val given)
{
    Graph *graph = context->graph;
    if (given.kind != VAL_TYPE && given.kind != VAL_DTYPE) {
        if (given.kind != VAL_UNKNOWN)
            context_misuse(context, "it gave %s, not a type", val_kind_name(given.kind));
        return false;
    }
    const Type *known = graph_type(graph, value), *type = context_type(context, given);
    if (known && type_conflicts(graph->dims, known, type))
        call_fail(context->call, "its type contradicts the one that is declared");
    const Type *merged = type_merge(context->call->arena, graph->dims, known, type);
    if (merged != known)
        graph_set_type(graph, value, type_copy(&graph->arena, merged));
    return merged != known;
}

typedef struct Inferred {
    bool has_learnt, is_impossible;
} Inferred;

/* With `diags`, it warns of a node that cannot run. */
static Inferred ask_for_types(Graph *graph, NodeId node, Diags *diags)
{
    Meaning meaning = meaning_of(graph, node);
    Inferred inferred = {0};
    if (!meaning.infer)
        return inferred;
    rg_context context;
    open_for(&context, graph, node, "inferring");
    Val answer = context_call_on_inputs(&context, meaning.infer, meaning.data);
    const Val *types = for_each_output(&context, &answer);
    for (uint32_t i = 0; types && i < graph_output_count(graph, node); i++)
        inferred.has_learnt |= learn_type(&context, graph_output(graph, node, i), types[i]);
    inferred.is_impossible = context.call->fault;
    if (diags && context.call->fault)
        diag_warning(diags, SPAN_OF_FILE(graph->path), "a `%s` node cannot run: %s", context.name, context.call->fault);
    context_close(&context);
    return inferred;
}

static bool infer_node(Graph *graph, NodeId node)
{
    return ask_for_types(graph, node, NULL).has_learnt;
}

static bool is_impossible(Graph *graph, NodeId node)
{
    return ask_for_types(graph, node, NULL).is_impossible;
}

static void keep_declared_dtype(Graph *graph, NodeId value)
{
    const Type *type = graph_extra(graph, value)->declared;
    graph_set_type(graph, value, type_forget(&graph->arena, graph->dims, type, FORGET_SHAPE));
}

static void keep_declared_type(Graph *graph, NodeId value)
{
    graph_set_type(graph, value, graph_extra(graph, value)->declared);
}

/* The program that defines the operators also says what its declarations mean, so they are always trusted. */
static void infer_all(Graph *graph, ShapePolicy policy, Diags *diags)
{
    for (RegionId region = 0; !policy.skip_inference && region < graph->regions.count; region++) {
        graph_each_node (node, graph, region) {
            for (uint32_t i = 0; policy.discard && i < graph_output_count(graph, node); i++)
                keep_declared_dtype(graph, graph_output(graph, node, i));
            /* What was inferred when the node was built is stale if an input has been given another shape since. */
            for (uint32_t i = 0;
                 !policy.discard && meaning_of(graph, node).infer && i < graph_output_count(graph, node); i++)
                keep_declared_type(graph, graph_output(graph, node, i));
            ask_for_types(graph, node, diags);
        }
    }
}

/* A new reference, or NULL. A number gets the dtype of the value, or else that of the first input. */
static Tensor *tensor_for(rg_context *context, NodeId value, Val given, const Tensor *first_input)
{
    Graph *graph = context->graph;
    Tensor *tensor = call_tensor(context->call, given);
    if (tensor)
        return tensor_retain(tensor);
    if (!val_is_number(given)) {
        context_misuse(context, "it gave %s, not a constant or a number", val_kind_name(given.kind));
        return NULL;
    }
    DType dtype = type_dtype(graph_type(graph, value));
    if (!dtype && first_input && given.kind != VAL_BOOL)
        dtype = first_input->dtype;
    return val_to_tensor(&graph->arena, given, dtype, DTYPE_F32);
}

static bool take_outputs(rg_context *context, const Val *results, const Tensor *first_input, Tensor **outputs,
                         size_t max_bytes)
{
    Graph *graph = context->graph;
    uint32_t count = graph_output_count(graph, context->self), taken = 0;
    size_t bytes = 0;
    while (taken < count && (outputs[taken] = tensor_for(context, graph_output(graph, context->self, taken),
                                                         results[taken], first_input)))
        bytes += outputs[taken++]->size;
    bool is_whole = taken == count && bytes <= max_bytes;
    while (!is_whole && taken) {
        tensor_release(graph->heap, outputs[--taken]);
        outputs[taken] = NULL;
    }
    return is_whole;
}

static bool evaluate_node(Graph *graph, NodeId node, Tensor *const *inputs, Tensor **outputs, size_t max_bytes)
{
    Meaning meaning = meaning_of(graph, node);
    if (!meaning.evaluate)
        return false;
    rg_context context;
    open_for(&context, graph, node, "evaluating");
    uint32_t count = graph_arity(graph, node);
    Val *arguments = arena_new(context.call->arena, Val, count);
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = inputs[i] ? (Val){VAL_TENSOR, .tensor = inputs[i]} : NONE;
    Val answer = context_call(&context, meaning.evaluate, meaning.data, arguments, count);
    const Val *results = for_each_output(&context, &answer);
    bool is_done = results && take_outputs(&context, results, count ? inputs[0] : NULL, outputs, max_bytes);
    context_close(&context);
    return is_done;
}

static bool is_pure(Graph *graph, NodeId node)
{
    return (graph_op_of(graph, node)->flags & (OP_IN_DIALECT | OP_IMPURE)) == OP_IN_DIALECT;
}

static const char *implies_nothing(Graph *graph, Arena *scratch, NodeId node)
{
    (void)graph, (void)scratch, (void)node;
    return NULL;
}

static bool may_broadcast(Graph *graph, NodeId node)
{
    (void)graph, (void)node;
    return true;
}

static bool holds_any_dtype(Graph *graph, DType dtype)
{
    (void)graph, (void)dtype;
    return true;
}

static OpCost has_no_cost(Graph *graph, NodeId node)
{
    (void)graph, (void)node;
    return (OpCost){.rounds = 1};
}

static bool is_no_call(Graph *graph, NodeId node, bool (*visit)(Graph *, RegionId, void *), void *context)
{
    (void)graph, (void)node, (void)visit, (void)context;
    return false;
}

static const Dialect TEMPLATE = {
    .default_version = 1,
    .describe = describe,
    .suggest_op = suggest_op,
    .has_operand = has_operand,
    .operand = operand_get_plain,
    .at_default = operand_at_default_plain,
    .implied = implies_nothing,
    .broadcasts = may_broadcast,
    .is_pure = is_pure,
    .build = build,
    .infer_all = infer_all,
    .infer = infer_node,
    .is_impossible = is_impossible,
    .evaluate = evaluate_node,
    .function_holds = holds_any_dtype,
    .cost = has_no_cost,
    .enter_call = is_no_call,
};

/* NULL for a built-in one. */
static HostDialect *find_or_add(rg_rules *rules, const char *name)
{
    Program *program = rules->program;
    for (const Dialect *const *known = program->dialects; *known; known++)
        if (strcmp((*known)->name, name) == 0)
            return (*known)->describe == describe ? (HostDialect *)*known : NULL;
    HostDialect *host = heap_new(program->heap, HostDialect, 1);
    host->dialect = TEMPLATE;
    host->dialect.name = arena_str(&program->arena, str_of(name)).data;
    vec_last(&rules->dialects) = &host->dialect;
    vec_push(program->heap, &rules->dialects, NULL);
    program->dialects = rules->dialects.items;
    return host;
}

static bool read_signature(const HostDialect *host, Program *reader, const char *signature, Op *op, Diags *diags)
{
    size_t errors = diags->errors;
    Str text = str_of(arena_printf(&reader->arena, "op %s", signature));
    const Decl *decl = program_load_text(reader, host->dialect.name, text, diags)->decls;
    if (diags->errors > errors)
        return false;
    if (!decl || decl->next || decl->right)
        return extend_refuse(diags, "a signature declares one operator, and gives it no meaning");
    if (strmap_get(&host->places, decl->name)) {
        diag_error(diags, decl->span, "the operator `%s` is declared twice", decl->name.data);
        return false;
    }
    *op = reader->ops.ops.items[op_find(&reader->ops, decl->name)];
    return true;
}

static bool add_operator(rg_rules *rules, const char *dialect, const char *signature, Meaning *meaning, Diags *diags)
{
    Heap *heap = &rules->handle.heap;
    if (!extend_check_name(dialect, diags))
        return false;
    HostDialect *host = find_or_add(rules, dialect);
    if (!host)
        return extend_refuse(diags, "a built-in dialect takes no operators");
    if (!signature)
        return extend_refuse(diags, "an operator needs a signature");
    Program *reader = host->signatures ? host->signatures : program_new(heap, NULL);
    host->signatures = read_signature(host, reader, signature, &meaning->op, diags) ? reader : NULL;
    if (!host->signatures)
        return false;
    vec_push(heap, &host->meanings, *meaning);
    *strmap_at(heap, &host->places, meaning->op.name) = (uint32_t)host->meanings.count;
    return true;
}

rg_status rg_rules_add_operator(rg_rules *rules, const char *dialect, const char *signature, rg_function *infer,
                                rg_function *evaluate, void *data, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    Meaning meaning = {.infer = infer, evaluate, data};
    return extend_leave(&guard, rules, add_operator(rules, dialect, signature, &meaning, &log->diags));
}
