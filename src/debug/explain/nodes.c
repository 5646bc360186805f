#include "debug/explain/nodes.h"

#include "formats/text/spell.h"
#include "observe/abbreviate.h"

enum { LINE_NODES = 10, LINE_ROOM = 64, LONGEST_LINE = 140, SIDE_ROOM = 100, MAX_READERS = 6, MAX_ITEMS = 16 };

static void add_values(Graph *graph, IdVec *values, NodeId node)
{
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        vec_push(graph->heap, values, graph_output(graph, node, i));
}

IdVec nodes_all(Graph *graph)
{
    IdVec values = {0};
    for (RegionId id = 0; id < graph->regions.count; id++) {
        const Region *region = graph_region(graph, id);
        if (region->kind == REGION_NESTED && !graph_has(graph, region->owner, NODE_ATTACHED))
            continue; /* it belongs to a draft */
        vec_each (input, &region->inputs)
            add_values(graph, &values, *input);
        graph_each_node (node, graph, id)
            if (graph_op(graph, node) != OP_BLOCK)
                add_values(graph, &values, node);
    }
    return values;
}

static bool offer(Str wanted, Str name, Suggestion *suggestion)
{
    if (suggestion && name.length)
        suggestion_offer(suggestion, name);
    return name.length && str_equal(wanted, name);
}

static NodeId find_output(const Graph *graph, Str name, Suggestion *suggestion)
{
    const Region *region = graph_region(graph, MAIN_REGION);
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++)
        if (offer(name, region->outputs[i].name, suggestion))
            return graph_operand(graph, region->result, i);
    return NO_NODE;
}

/* `%"x"` is the same as `x`, so a quoted name is compared with each name in quotes. A number still finds a value that
 * has since been given a name. */
static bool is_spelt(Graph *graph, Arena *scratch, NodeId value, Str spelt)
{
    if (!str_starts_with(spelt, str_of("%\""))) {
        if (graph->is_ir && str_equal(graph_name(graph, value), (Str){spelt.data + 1, spelt.length - 1}))
            return spelt.length > 1;
        if (memchr(spelt.data, '.', spelt.length))
            return str_equal(preview_label(scratch, graph, value), spelt);
        return graph->links[value].serial == nodes_serial_of(graph, spelt);
    }
    Writer quoted = writer_to_memory(graph->heap);
    spell_quoted_name(&quoted, graph_name(graph, value));
    bool is_equal = graph_name(graph, value).length && str_equal(writer_contents(&quoted), spelt);
    writer_free(&quoted);
    return is_equal;
}

static NodeId find_among(Graph *graph, const IdVec *values, Str name, Suggestion *suggestion)
{
    vec_each (value, values)
        if (offer(name, graph_name(graph, *value), suggestion))
            return *value;
    NodeId found = find_output(graph, name, suggestion);
    Arena scratch = {.heap = graph->heap};
    vec_each (value, values)
        if (!found && (offer(name, graph_extra(graph, *value)->node_name, suggestion) ||
                       (str_starts_with(name, str_of("%")) && is_spelt(graph, &scratch, *value, name))))
            found = *value;
    arena_free(&scratch);
    return found;
}

NodeId nodes_find(Graph *graph, Str name, Suggestion *suggestion)
{
    IdVec values = nodes_all(graph);
    NodeId found = find_among(graph, &values, name, NULL);
    if (!found && suggestion)
        find_among(graph, &values, name, suggestion);
    vec_free(graph->heap, &values);
    return found;
}

uint32_t nodes_serial_of(const Graph *graph, Str label)
{
    enum { MAX_DIGITS = 9 };
    uint32_t serial = 0;
    Str prefix = str_of(preview_serial_prefix(graph));
    for (size_t i = prefix.length; i < label.length && str_starts_with(label, prefix) && label.data[i] != '.'; i++) {
        if (i > MAX_DIGITS || label.data[i] < '0' || label.data[i] > '9')
            return 0;
        serial = serial * 10 + (uint32_t)(label.data[i] - '0');
    }
    return serial;
}

NodeId nodes_with_serial(const Graph *graph, uint32_t serial)
{
    for (NodeId value = 1; value < graph->node_count; value++)
        if (graph->links[value].serial == serial)
            return value;
    return NO_NODE;
}

void nodes_report_unknown(const Suggestion *suggestion, const char *when, Diags *diags)
{
    diag_error(diags, (Span){0}, "there is no node `%.*s`%s", STR_ARG(suggestion->wrong), when);
    if (!diag_suggest(diags, suggestion))
        diag_help(diags, "give the name of a value or of a node, or a label such as `%%12`");
}

static void exclude_leaves(Graph *graph, IntMap *is_matched, Val value)
{
    if (value.kind == VAL_NODE)
        *intmap_at(graph->heap, is_matched, graph_producer(graph, graph_uncaptured(graph, value.id))) = false;
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        exclude_leaves(graph, is_matched, value.items[i]);
}

static IntMap opened_by(Graph *graph, const Matcher *matcher)
{
    IntMap is_matched = {0};
    vec_each (node, &matcher_read_set(matcher)->opened)
        *intmap_at(graph->heap, &is_matched, *node) = true;
    const RuleVariable *variable;
    Val value;
    for (uint32_t i = 0; matcher_binding(matcher, i, &variable, &value); i++)
        if (variable->is_leaf)
            exclude_leaves(graph, &is_matched, value);
    return is_matched;
}

uint32_t nodes_of_step(Graph *graph, const Event *step, IdVec *sources)
{
    sources->count = 0;
    if (!step->node)
        return 0;
    uint32_t root_count;
    const Replacement *replacements = matcher_replacements(step->matcher, &root_count);
    IntMap is_matched = opened_by(graph, step->matcher), is_listed = {0};
    for (uint32_t i = 0; i < root_count; i++) {
        vec_push(graph->heap, sources, replacements[i].root);
        *intmap_at(graph->heap, &is_listed, replacements[i].root) = true;
    }
    for (size_t next = 0; next < sources->count && !rule_has(step->rule, NATIVE_MERGES); next++) {
        NodeId node = graph_producer(graph, sources->items[next]);
        for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
            NodeId operand = graph_uncaptured(graph, graph_operand(graph, node, i));
            bool counts = graph_constant(graph, operand) || intmap_get(&is_matched, graph_producer(graph, operand));
            if (operand && counts && !(*intmap_at(graph->heap, &is_listed, operand))++)
                vec_push(graph->heap, sources, operand);
        }
    }
    intmap_free(graph->heap, &is_matched);
    intmap_free(graph->heap, &is_listed);
    return root_count;
}

static ValuePrinter value_printer_of(const Scribe *scribe)
{
    return (ValuePrinter){scribe->graph, &scribe->graph->ops, scribe->out, .elide = true};
}

void nodes_write_label(const Scribe *scribe, NodeId value)
{
    ArenaMark mark = arena_mark(scribe->scratch);
    writer_str(scribe->out, preview_label(scribe->scratch, scribe->graph, value));
    arena_rewind(scribe->scratch, mark);
}

static void write_definition(const Scribe *scribe, const Preview *preview, const Tensor *tensor, size_t room)
{
    ValuePrinter value_printer = value_printer_of(scribe);
    if (tensor && spell_is_natural(scribe->graph, tensor))
        spell_elements(&value_printer, tensor);
    else if (tensor)
        spell_tensor(&value_printer, tensor);
    else if (preview->is_operator)
        abbreviate_write(scribe->out, preview, room, 1);
}

/* The label is never shortened, since it may be typed in. With a type, the rest may go on a second line. */
static void write_line(const Scribe *scribe, NodeId value, bool with_type, size_t room)
{
    Graph *graph = scribe->graph;
    ArenaMark mark = arena_mark(scribe->scratch);
    const Preview *preview = preview_term(scribe->scratch, graph, value, 1, LINE_NODES);
    const Tensor *tensor = graph_constant(graph, value);
    bool has_label = preview->label.length && (!tensor || graph_name(graph, graph_uncaptured(graph, value)).length);
    Writer left = writer_to_memory(graph->heap), right = writer_to_memory(graph->heap);
    if (has_label)
        writer_str(&left, preview->label);
    if (has_label && !tensor && with_type && spell_says_something(graph_type(graph, value))) {
        writer_text(&left, ": ");
        spell_type(&left, graph->dims, graph_type(graph, value));
    }
    Scribe aside = *scribe;
    aside.out = &right;
    write_definition(&aside, preview, tensor, room);
    writer_str(scribe->out, writer_contents(&left));
    if (left.length && right.length)
        writer_text(scribe->out, with_type && left.length + right.length > LONGEST_LINE ? "\n    = " : " = ");
    writer_str(scribe->out, writer_contents(&right));
    if (graph_op(graph, graph_uncaptured(graph, value)) == OP_INPUT)
        writer_text(scribe->out, ", an input");
    Str block = with_type ? preview_block(scribe->scratch, graph, value) : (Str){0};
    if (block.length && !tensor)
        writer_printf(scribe->out, graph_op(graph, value) == OP_ARGUMENT ? ", an argument of %s" : ", in %s",
                      block.data);
    writer_free(&left);
    writer_free(&right);
    arena_rewind(scribe->scratch, mark);
}

void nodes_write_line(const Scribe *scribe, NodeId value, bool with_type)
{
    write_line(scribe, value, with_type, LINE_ROOM);
}

void nodes_write_whole_line(const Scribe *scribe, NodeId value)
{
    write_line(scribe, value, true, SIZE_MAX);
}

static void write_reader(const Scribe *scribe, NodeId user)
{
    const Graph *graph = scribe->graph;
    if (graph_op(graph, user) == OP_RETURN) {
        writer_text(scribe->out, "an output of the graph");
        return;
    }
    if (graph_op(graph, user) == OP_CAPTURE) {
        writer_text(scribe->out, "a nested graph of ");
        user = graph_region_of(graph, user)->owner;
    }
    nodes_write_label(scribe, user);
    writer_text(scribe->out, " (");
    spell_operator(scribe->out, graph_op_of(graph, user)->name);
    writer_char(scribe->out, ')');
}

void nodes_write_readers(const Scribe *scribe, NodeId value)
{
    Graph *graph = scribe->graph;
    IdVec users = {0};
    for (NodeId seen = value, capture = NO_NODE; seen; capture = seen, seen = graph_operand(graph, seen, 0)) {
        graph_each_use (use, graph, seen)
            if (graph_user(graph, use) != capture)
                vec_push(graph->heap, &users, graph_user(graph, use));
        if (graph_op(graph, seen) != OP_CAPTURE)
            break;
    }
    writer_printf(scribe->out, "%zu reader%s", users.count, plural_s(users.count));
    for (size_t i = 0; i < MIN(users.count, MAX_READERS); i++) {
        writer_text(scribe->out, i ? ", " : ": ");
        write_reader(scribe, users.items[users.count - 1 - i]);
    }
    if (users.count > MAX_READERS)
        writer_text(scribe->out, ", ...");
    vec_free(graph->heap, &users);
}

void nodes_write_value(const Scribe *scribe, Val value)
{
    ValuePrinter value_printer = value_printer_of(scribe);
    if (value.kind == VAL_NODE) {
        nodes_write_line(scribe, value.id, true);
    } else if (value.kind == VAL_LIST && value.count > MAX_ITEMS) {
        spell_value(&value_printer, val_list(value.items, MAX_ITEMS));
        writer_printf(scribe->out, " and %u more item%s", value.count - MAX_ITEMS, plural_s(value.count - MAX_ITEMS));
    } else {
        spell_value(&value_printer, value);
    }
}

void nodes_write_rewrite(const Scribe *scribe, const Matcher *matcher, const Rule *rule)
{
    ArenaMark mark = arena_mark(scribe->scratch);
    RewritePreview rewrite = preview_rewrite(scribe->scratch, scribe->graph, matcher, rule);
    Writer sides = writer_to_memory(scribe->graph->heap);
    abbreviate_write(&sides, rewrite.before, SIDE_ROOM, 2);
    size_t middle = sides.length;
    abbreviate_write(&sides, rewrite.after, SIDE_ROOM, 2);
    Str text = writer_contents(&sides);
    writer_printf(scribe->out, "%.*s%s=> %s", (int)middle, text.data, sides.length > SIDE_ROOM ? "\n    " : " ",
                  text.data + middle);
    writer_free(&sides);
    arena_rewind(scribe->scratch, mark);
}
