/* Why a condition has its value: the parts that decided it, down into the functions that it calls. */
#include "debug/explain/finding.h"

enum { MAX_LINES = 12, MAX_LEVELS = 8 };

typedef struct Parts {
    Scribe scribe; /* writes `line` */
    const Notes *notes;
    const Evaluation *end;
    Writer line, *out;
    StrMap said;
    IntMap described; /* nodes */
    Arena lines;
    bool is_cut;
} Parts;

static void end_line(Parts *parts, uint32_t level)
{
    Str line = writer_contents(&parts->line);
    if (line.length && !strmap_get(&parts->said, line)) {
        parts->is_cut = parts->said.entries.count == MAX_LINES;
        if (!parts->is_cut) {
            *strmap_at(parts->lines.heap, &parts->said, arena_str(&parts->lines, line)) = true;
            finding_write_indented(parts->out, line, (int)(2 * level));
            writer_char(parts->out, '\n');
        }
    }
    parts->line.length = 0;
}

/* The part that follows `part` within `whole`; the first if it is `whole` itself. */
static const Evaluation *next_part(const Parts *parts, const Evaluation *whole, const Evaluation *part)
{
    for (part++; part < parts->end && part->depth > whole->depth; part++)
        if (part->depth == whole->depth + 1)
            return part;
    return NULL;
}

#define each_part(part, parts, whole) \
    for (const Evaluation *(part) = next_part(parts, whole, whole); part; (part) = next_part(parts, whole, part))

/* Whether its source spells its value. */
static bool is_evident(const Ir *ir)
{
    ir_each (part, ir->parts)
        if (!is_evident(part))
            return false;
    return ir->kind == IR_LITERAL || ir->kind == IR_OPERATOR || ir->kind == IR_LIST || ir->kind == IR_NEGATE;
}

static bool is_truth(Val value)
{
    return value.kind == VAL_BOOL || value.kind == VAL_UNKNOWN;
}

static bool has_truth(const Evaluation *part, bool truth)
{
    return part->is_done && part->value.kind == VAL_BOOL && part->value.integer == truth;
}

static void write_part(Parts *parts, const Evaluation *part, uint32_t level);

/* Of a list of truths, one item is enough to show why `all` or `any` came out as it did. */
static void write_decisive_item(Parts *parts, const Evaluation *list, bool neutral, uint32_t level)
{
    const Ir *ir = list->note->ir;
    const Evaluation *first = NULL;
    each_part(part, parts, list)
    {
        bool is_item = ir->kind == IR_LIST || part->note->ir->span.offset == ir_part(ir, 0)->span.offset;
        if (is_item && !first)
            first = part;
        if (is_item && !part->miss.kind && !has_truth(part, neutral)) {
            write_part(parts, part, level);
            return;
        }
    }
    write_part(parts, list, level);
    if (first)
        write_part(parts, first, level + 1);
}

/* Whether a part is the body of the function that `whole` calls, and no argument. */
static bool is_body(const Evaluation *part)
{
    return !part->note->parent;
}

static void write_readers(Parts *parts, const Evaluation *argument, uint32_t level)
{
    miss_write_source(&parts->line, argument->note->ir->span);
    writer_text(&parts->line, " has ");
    nodes_write_readers(&parts->scribe, argument->value.id);
    end_line(parts, level);
}

static bool matters(const Evaluation *whole, const Evaluation *part)
{
    IrKind kind = whole->note->ir->kind;
    if (!part->is_done)
        return true;
    if (kind == IR_COMPREHENSION)
        return whole->value.kind == VAL_UNKNOWN && part->value.kind == VAL_UNKNOWN;
    if (kind == IR_AND || kind == IR_OR)
        return whole->is_done && (has_truth(whole, kind == IR_AND) || !has_truth(part, kind == IR_AND));
    return !is_body(part) || is_truth(whole->value);
}

static void write_parts(Parts *parts, const Evaluation *whole, uint32_t level)
{
    const Ir *ir = whole->note->ir;
    each_part(part, parts, whole)
    {
        IrKind kind = part->note->ir->kind;
        bool is_argument = part->is_done && !is_body(part);
        if (is_argument && (ir_calls(ir, "all") || ir_calls(ir, "any")) &&
            (kind == IR_LIST || kind == IR_COMPREHENSION))
            write_decisive_item(parts, part, ir_calls(ir, "all"), level);
        else if (matters(whole, part))
            write_part(parts, part, level);
        if (is_argument && part->value.kind == VAL_NODE && (ir_calls(ir, "single_use") || ir_calls(ir, "uses")))
            write_readers(parts, part, level);
    }
}

/* These say nothing that their parts do not. */
static bool is_transparent(const Evaluation *part)
{
    IrKind kind = part->note->ir->kind;
    return !part->is_done || kind == IR_AND || kind == IR_OR || (kind == IR_IF && is_truth(part->value));
}

static void write_value(Parts *parts, Val value)
{
    const Graph *graph = parts->scribe.graph;
    bool has_label = value.kind == VAL_NODE && graph->links[value.id].serial && !graph_constant(graph, value.id);
    if (has_label && (*intmap_at(graph->heap, &parts->described, value.id))++)
        nodes_write_label(&parts->scribe, value.id);
    else
        nodes_write_value(&parts->scribe, value);
}

static void write_part(Parts *parts, const Evaluation *part, uint32_t level)
{
    if (parts->is_cut || part->depth > MAX_LEVELS * MAX_LEVELS || level > MAX_LEVELS)
        return;
    if (part->miss.kind) {
        miss_write_reason(&parts->scribe, parts->notes, &part->miss);
        end_line(parts, level);
    } else if (is_transparent(part)) {
        write_parts(parts, part, level);
    } else if (!is_evident(part->note->ir)) {
        miss_write_source(&parts->line, part->note->ir->span);
        writer_text(&parts->line, " is ");
        write_value(parts, part->value);
        end_line(parts, level);
        write_parts(parts, part, level + 1);
    }
}

/* The innermost expression that a fault has cut short. */
static const Evaluation *find_faulty(const Trial *trial)
{
    const Evaluation *faulty = trial->evaluations.items;
    vec_each (part, &trial->evaluations)
        if (!part->is_done)
            faulty = part;
    return faulty;
}

void parts_write(const Scribe *scribe, const Notes *notes, const Trial *trial)
{
    if (!trial->evaluations.count)
        return;
    Heap *heap = scribe->graph->heap;
    Parts parts = {*scribe,
                   notes,
                   trial->evaluations.items + trial->evaluations.count,
                   writer_to_memory(heap),
                   scribe->out,
                   .lines.heap = heap};
    parts.scribe.out = &parts.line;
    const Evaluation *top = find_faulty(trial);
    bool is_scrutinee = trial->miss.kind == MISS_GOAL && trial->miss.note->ir->kind == IR_IS;
    if (is_scrutinee)
        write_part(&parts, top, 0);
    else
        write_parts(&parts, top, 0);
    if (parts.is_cut)
        writer_text(scribe->out, "...\n");
    writer_free(&parts.line);
    strmap_free(heap, &parts.said);
    intmap_free(heap, &parts.described);
    arena_free(&parts.lines);
}
