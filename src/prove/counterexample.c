/* A solver's model as graph text, and what the engine makes of that. */
#include <math.h>

#include "driver/run.h"
#include "exec/matcher.h"
#include "formats/text/text.h"
#include "graph/uses.h"
#include "prove/proof.h"

enum { MAX_STEPS = 1 << 16, MAX_WORK = 1 << 24, MAX_TEXT_BYTES = 1 << 16, MAX_RESULT_BYTES = 1 << 16 };

typedef struct Input {
    const Vertex *vertex;
    const char *name;
    Tensor *contents; /* NULL for poison */
} Input;

typedef struct Result {
    MeaningEnd end; /* MEANING_TOO_LONG for whatever cannot be computed */
    Tensor *contents;
} Result;

typedef struct Example {
    Proof *proof;
    Heap *heap;
    Arena arena;
    bool has_constant_leaves; /* an analysis knows more of those than of inputs */
    Writer text;
    Vec(Input) inputs;
    Graph *graph;
    Matcher *matcher;
    Vec(Result) results;
    IntMap computed; /* from a node to its result, counted from 1 */
} Example;

/* The text */

static Tensor *element_of(Example *example, Term variable, DType dtype, bool is_signed)
{
    uint64_t bits = proof_value(example->proof, variable);
    Tensor *tensor = tensor_new(example->heap, dtype, 0, NULL);
    uint32_t word = (uint32_t)bits;
    uint16_t half = (uint16_t)bits;
    if (!dtype_is_float(dtype))
        tensor_set_int(tensor, 0,
                       dtype_wrap(dtype_integer(smt_width(&example->proof->explorer.smt, variable), is_signed), bits));
    else if (tensor->size == sizeof half)
        memcpy(tensor->data, &half, sizeof half);
    else
        memcpy(tensor->data, tensor->size == sizeof word ? (void *)&word : (void *)&bits, tensor->size);
    return tensor;
}

static Tensor *contents_of(Example *example, const Vertex *leaf)
{
    const Proof *proof = example->proof;
    DType dtype = leaf->dtype ? leaf->dtype : proof->explorer.bare_dtype;
    if (leaf->value.unknown && proof_value(proof, leaf->value.unknown))
        return NULL;
    if (leaf->variable)
        return element_of(example, leaf->variable, dtype,
                          leaf->value.kind == SYM_INTEGER && leaf->value.integer.is_signed);
    Val plain = leaf->has_value ? leaf->value.plain : val_int(0);
    vec_each (pending, &proof->explorer.pending)
        if (vertex_find(pending->vertex) == leaf)
            plain = pending->literal;
    Tensor *tensor = val_to_tensor(&example->arena, plain, leaf->dtype, DTYPE_F64);
    return tensor ? tensor : tensor_new(example->heap, DTYPE_I64, 0, NULL);
}

static void write_value(Example *example, Writer *out, Val value)
{
    text_write_value(NULL, &example->proof->explorer.program->ops, out, value);
}

static void write_constant(Example *example, const Vertex *leaf, const Tensor *contents)
{
    bool has_dialect = example->proof->explorer.program->dialect;
    if (leaf->dtype && has_dialect)
        writer_printf(&example->text, "tensor(%s[], ", dtype_name(leaf->dtype));
    write_value(example, &example->text, val_of_element(contents, 0));
    if (leaf->dtype && has_dialect)
        writer_char(&example->text, ')');
    else if (leaf->dtype && leaf->dtype != DTYPE_BOOL)
        writer_printf(&example->text, ": %s", dtype_name(leaf->dtype));
}

static const Input *find_input(const Example *example, const Vertex *vertex, Str name)
{
    vec_each (input, &example->inputs)
        if (input->vertex == vertex || str_is(name, input->name))
            return input;
    return NULL;
}

static void write_leaf(Example *example, const Vertex *leaf)
{
    const Input *earlier = find_input(example, leaf, (Str){0});
    Tensor *contents = contents_of(example, leaf);
    if (earlier) {
        writer_text(&example->text, earlier->name);
    } else if (leaf->kind == VERTEX_CONSTANT ||
               (example->has_constant_leaves && leaf->kind == VERTEX_ANY && contents)) {
        write_constant(example, leaf, contents);
    } else {
        const char *name = leaf->name.length ? arena_str(&example->arena, leaf->name).data : "v";
        for (unsigned number = 2; find_input(example, NULL, str_of(name)); number++)
            name = arena_printf(&example->arena, "v%u", number);
        vec_push(example->heap, &example->inputs, (Input){leaf, name, contents});
        writer_text(&example->text, name);
        if (leaf->dtype)
            writer_printf(&example->text, ": %s%s", dtype_name(leaf->dtype),
                          example->proof->explorer.program->dialect ? "[]" : "");
    }
}

static Val list_of(Example *example, Sym list)
{
    Val *items = arena_new(&example->arena, Val, list.count);
    for (uint32_t i = 0; i < list.count; i++)
        items[i] = list.items[i].kind == SYM_INTEGER
                       ? val_int((int64_t)proof_value(example->proof, list.items[i].integer.bits))
                       : list.items[i].plain;
    return val_list(items, list.count);
}

static Val attribute_of(Example *example, Vertex *vertex, const Attr *standard, const Sym *given)
{
    vec_each (attribute, &example->proof->explorer.free_attributes)
        if (vertex_find(attribute->vertex) == vertex && attribute->name == standard->name)
            return val_of_element(element_of(example, attribute->variable, attribute->dtype, true), 0);
    if (given && given->kind == SYM_LIST)
        return list_of(example, *given);
    return given && given->kind == SYM_PLAIN ? given->plain : standard->value;
}

static void write_term(Example *example, Vertex *vertex)
{
    Writer *out = &example->text;
    vertex = vertex_find(vertex);
    if (!vertex || out->length > MAX_TEXT_BYTES) {
        writer_text(out, "none");
        return;
    }
    if (!vertex->op || !vertex->has_inputs) {
        write_leaf(example, vertex);
        return;
    }
    const Op *op = meaning_of(&example->proof->explorer, vertex->op).op;
    const char *separator = "(";
    write_value(example, out, val_id(VAL_OP, vertex->op));
    for (uint32_t i = 0; i < vertex->arity; i++, separator = ", ") {
        writer_text(out, separator);
        write_term(example, vertex->inputs[i]);
    }
    for (uint32_t i = 0; i < op->default_count; i++) {
        Val value = attribute_of(example, vertex, &op->defaults[i], vertex->attributes ? vertex->attributes[i] : NULL);
        if (i == 0 && op->signature && op->signature->has_result_key)
            value = val_dtype(vertex->dtype);
        if (val_same(value, op->defaults[i].value))
            continue;
        writer_printf(out, "%s%s=", separator, op->defaults[i].name);
        write_value(example, out, value);
        separator = ", ";
    }
    writer_text(out, *separator == '(' ? "" : ")");
}

static const char *describe_guesses(Example *example)
{
    Explorer *explorer = &example->proof->explorer;
    Writer out = writer_to_memory(explorer->heap);
    vec_each (each, &explorer->vertices) {
        const Vertex *vertex = *each;
        if (vertex->same || !vertex->op || !vertex->variable)
            continue;
        const Tensor *contents = contents_of(example, vertex);
        writer_printf(&out, "%s `%s` gives ", out.length ? " and" : " if",
                      meaning_of(explorer, vertex->op).op->name.data);
        if (contents)
            write_value(example, &out, val_of_element(contents, 0));
        else
            writer_text(&out, "poison");
    }
    return writer_contents(&out).data;
}

/* The engine */

static Result compute(Example *example, NodeId node);

static Result compute_operation(Example *example, NodeId node)
{
    Graph *graph = example->graph;
    uint32_t flags = graph_op_of(graph, node)->flags;
    Tensor **inputs = arena_alloc(&example->arena, graph_arity(graph, node), sizeof(void *));
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        Result input = graph_operand(graph, node, i) ? compute(example, graph_operand(graph, node, i)) : (Result){0};
        if (input.end >= MEANING_UNDEFINED || (input.end == MEANING_POISON && !(flags & OP_DECLARED)))
            return input;
        inputs[i] = input.contents;
    }
    Result result = {.end = MEANING_TOO_LONG};
    if (flags & OP_DECLARED)
        result.end = matcher_meaning(example->matcher, node, inputs, &result.contents);
    else if (flags & OP_IN_DIALECT && graph_output_count(graph, node) == 1 &&
             graph->dialect->evaluate(graph, node, inputs, &result.contents, MAX_RESULT_BYTES))
        result.end = MEANING_DONE;
    return result;
}

static Result compute(Example *example, NodeId node)
{
    Graph *graph = example->graph;
    if (graph_constant(graph, node))
        return (Result){MEANING_DONE, graph_constant(graph, node)};
    if (graph_op(graph, node) == OP_INPUT) {
        const Input *input = find_input(example, NULL, graph_name(graph, node));
        return (Result){input && input->contents ? MEANING_DONE : MEANING_POISON, input ? input->contents : NULL};
    }
    if (!intmap_get(&example->computed, node)) {
        Result result = compute_operation(example, node);
        vec_push(example->heap, &example->results, result);
        *intmap_at(example->heap, &example->computed, node) = (uint32_t)example->results.count;
    }
    return example->results.items[intmap_get(&example->computed, node) - 1];
}

static bool are_same(const Rule *rule, const Tensor *before, const Tensor *after)
{
    Val a = val_of_element(before, 0), b = val_of_element(after, 0);
    if (a.kind != VAL_FLOAT || b.kind != VAL_FLOAT)
        return val_numbers_equal(a, b);
    if (isnan(a.real) || isnan(b.real))
        return isnan(a.real) && isnan(b.real);
    return a.real == b.real && (rule->floats == FLOATS_FLIPS_ZEROS || !signbit(a.real) == !signbit(b.real));
}

static bool is_refined(const Rule *rule, Result before, Result after)
{
    if (before.end >= MEANING_UNDEFINED || after.end == MEANING_TOO_LONG)
        return true;
    if (before.end == MEANING_POISON)
        return after.end != MEANING_UNDEFINED;
    return after.end == MEANING_DONE && are_same(rule, before.contents, after.contents);
}

static void write_result(Example *example, Writer *out, Result result)
{
    if (result.end == MEANING_DONE)
        write_value(example, out, val_of_element(result.contents, 0));
    else
        writer_text(out, result.end == MEANING_POISON ? "poison" : "undefined");
}

static Writer start_reason(Example *example, Result value)
{
    Writer out = writer_to_memory(example->proof->explorer.heap);
    vec_each (input, &example->inputs) {
        writer_printf(&out, "%s%s = ", out.length ? ", " : "for ", input->name);
        write_result(example, &out, (Result){input->contents ? MEANING_DONE : MEANING_POISON, input->contents});
    }
    writer_printf(&out, "%s%s is ", out.length ? ", " : "", writer_contents(&example->text).data);
    write_result(example, &out, value);
    return out;
}

static const char *test_for(Example *example, const Rule *rule)
{
    const Explorer *explorer = &example->proof->explorer;
    Writer out = writer_to_memory(explorer->heap);
    writer_text(&out, "test ");
    write_value(example, &out,
                val_string(str_of(arena_printf(&example->arena, "%s is wrong here", rule->def.name.data))));
    writer_printf(&out, "(pass=%s", rule->def.name.data);
    vec_each (option, &explorer->program->options) {
        uint32_t index = (*option)->def.index;
        if (!explorer->uses_option[index] || !example->proof->prover->settings->is_set[index])
            continue;
        writer_printf(&out, ", %s=", (*option)->def.name.data);
        write_value(example, &out, explorer->options[index]);
    }
    writer_printf(&out, "): %s => unchanged", writer_contents(&example->text).data);
    return writer_contents(&out).data;
}

static bool refutes_rule(Example *example, const Rule *rule, NodeId root)
{
    if (matcher_try(example->matcher, rule, root) != OUTCOME_READY)
        return false;
    uint32_t count;
    const Replacement *replacements = matcher_replacements(example->matcher, &count);
    if (count != 1 || !replacements->result)
        return false;
    NodeId result = replacements->result;
    Result before = compute(example, root), after = compute(example, result);
    if (is_refined(rule, before, after))
        return false;
    Writer reason = start_reason(example, before);
    writer_text(&reason, ", but the rule makes it ");
    write_result(example, &reason, after);
    example->proof->verdict.reason = writer_contents(&reason).data;
    example->proof->verdict.test = test_for(example, rule);
    return true;
}

static bool refutes_analysis(Example *example, const Analysis *analysis, NodeId root)
{
    Result value = compute(example, root);
    if (value.end != MEANING_DONE || !matcher_claim_fails(example->matcher, analysis, root, value.contents))
        return false;
    Writer reason = start_reason(example, value);
    writer_text(&reason, ", for which the claim of its fact ");
    write_value(example, &reason, matcher_fact(example->matcher, analysis, root));
    writer_text(&reason, " is false");
    example->proof->verdict.reason = writer_contents(&reason).data;
    return true;
}

static bool replay(Example *example)
{
    const Prover *prover = example->proof->prover;
    const Program *program = prover->compiled->program;
    const Def *theorem = example->proof->theorem;
    Diags *unheard = diag_new(example->heap);
    write_term(example, example->proof->explorer.path.root);
    if (!example->has_constant_leaves)
        example->proof->term = explore_text(&example->proof->explorer, "%s", writer_contents(&example->text).data);
    example->proof->guesses = describe_guesses(example);
    const Vertex *top = vertex_find(example->proof->explorer.path.root);
    bool is_leaf = !top->op || !top->has_inputs; /* which can have a type only as an input of something */
    Source source = {"counterexample", str_of(arena_printf(&example->arena, is_leaf ? "Example(%s)" : "%s",
                                                           writer_contents(&example->text).data))};
    Settings settings = *prover->settings;
    settings.shapes.trust = true; /* as in a test */
    Graph *graph = example->graph = graph_new(example->heap, &program->ops);
    if (!text_read(graph, &source, program, unheard) || run_prepare(&settings, graph, unheard) != RUN_DONE)
        return false;
    graph_track(graph);
    Budget budget = {.max_steps = MAX_STEPS,
                     .max_work = MAX_WORK,
                     .last_step = heap_new(example->heap, uint64_t, program->rules.count)};
    example->matcher = matcher_new(prover->compiled, graph, prover->settings->options, &budget, unheard);
    NodeId root = graph_operand(graph, graph_region(graph, MAIN_REGION)->result, 0);
    if (is_leaf)
        root = graph_operand(graph, root, 0);
    if (theorem->kind == DECL_RULE)
        return refutes_rule(example, (const Rule *)theorem, root);
    return refutes_analysis(example, (const Analysis *)theorem, root);
}

bool proof_replay(Proof *proof)
{
    bool is_real = false;
    for (int constants = 0; constants <= (proof->explorer.facts.count > 0) && !is_real; constants++) {
        Heap *heap = heap_child(proof->explorer.heap);
        is_real = replay(&(Example){proof, heap, {.heap = heap}, constants, .text = writer_to_memory(heap)});
        heap_close(heap);
    }
    if (is_real)
        proof->verdict.kind = VERDICT_REFUTED;
    return is_real;
}
