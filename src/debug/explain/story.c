#include "debug/explain/story.h"

#include <stdlib.h>

#include "base/printable.h"

enum { MAX_LISTED = 12 };

/* A step. It has built the values whose serials lie above `serials`, up to those of the next step. */
typedef struct Chapter {
    const Rule *rule;
    const Pass *pass;
    Str rewrite;
    uint32_t serials, first_source;
    bool concerns_subject; /* it replaced the subject, or put it in another's place */
} Chapter;

struct Story {
    Arena arena, scratch;
    Writer text;
    Suggestion name;
    uint32_t awaited; /* the serial that the name stands for, if it is a label */
    bool has_begun;
    Ticket subject;
    NodeId heir;  /* a draft of the last step */
    Str first;    /* the subject when it was first seen */
    size_t ended; /* the number of the step that removed it */
    Vec(Chapter) chapters;
    IdVec sources, found; /* the serials that each chapter has worked on; the values of one */
    uint32_t input_serials;
    Str *inputs; /* for each of those, once a chapter has worked on it */
};

Story *story_new(Heap *heap, Str name)
{
    Story *story = heap_new(heap, Story, 1);
    *story = (Story){{.heap = heap}, {.heap = heap}, writer_to_memory(heap), .name.wrong = name};
    story->awaited = nodes_serial_of(name);
    return story;
}

static Str take_text(Story *story)
{
    Str text = arena_str(&story->arena, writer_contents(&story->text));
    story->text.length = 0;
    return text;
}

static Str line_of(Story *story, Graph *graph, NodeId value, bool with_type)
{
    nodes_write_line(&(Scribe){graph, &story->scratch, &story->text}, value, with_type);
    return take_text(story);
}

static void look_for_subject(Story *story, Graph *graph)
{
    bool has_come = story->awaited && story->awaited <= graph->serials;
    if (story->has_begun && !has_come)
        return;
    NodeId value = nodes_find(graph, story->name.wrong, story->has_begun ? NULL : &story->name);
    story->name.best = arena_str(&story->arena, story->name.best);
    story->awaited = has_come ? 0 : story->awaited;
    if (value) {
        story->subject = queue_ticket(graph, value);
        story->first = story->chapters.count ? (Str){0} : line_of(story, graph, value, true);
    }
}

NodeId story_catch_up(Story *story, Graph *graph)
{
    graph_track(graph);
    if (!story->has_begun) {
        story->input_serials = graph->serials;
        story->inputs = heap_new(story->arena.heap, Str, (size_t)graph->serials + 1);
    }
    if (!story->subject.serial)
        look_for_subject(story, graph);
    story->has_begun = true;
    if (story->heir && graph->links[story->heir].serial)
        story->subject = queue_ticket(graph, story->heir);
    story->heir = NO_NODE;
    if (nodes_is_there(graph, story->subject))
        return story->subject.node;
    story->ended = story->subject.serial && !story->ended ? story->chapters.count : story->ended;
    return NO_NODE;
}

static void follow_subject(Story *story, Graph *graph, const Event *step, Chapter *chapter)
{
    uint32_t count;
    const Replacement *replacements = matcher_replacements(step->matcher, &count);
    for (const Replacement *next = replacements; next < replacements + count; next++) {
        bool is_replaced = next->root == story->subject.node;
        OpId op = graph_op(graph, next->result);
        chapter->concerns_subject |= is_replaced;
        if (is_replaced && !graph_name(graph, next->result).length && op != OP_INPUT && op != OP_CAPTURE)
            story->heir = next->result;
    }
}

void story_note_step(Story *story, Graph *graph, const Event *step)
{
    Heap *heap = story->arena.heap;
    Chapter chapter = {step->rule, step->pass, .serials = graph->serials,
                       .first_source = (uint32_t)story->sources.count};
    bool has_subject = story_catch_up(story, graph);
    if (story->ended)
        return;
    nodes_of_step(graph, step, &story->found);
    vec_each (source, &story->found) {
        uint32_t serial = graph->links[*source].serial;
        vec_push(heap, &story->sources, serial);
        if (serial <= story->input_serials && !story->inputs[serial].length)
            story->inputs[serial] = line_of(story, graph, *source, false);
    }
    if (step->node)
        nodes_write_rewrite(&(Scribe){graph, &story->scratch, &story->text}, step->matcher, step->rule);
    if (step->node && has_subject)
        follow_subject(story, graph, step, &chapter);
    chapter.rewrite = take_text(story);
    story->chapters.count = step->step; /* a rule of the whole graph may have done nothing */
    vec_push(heap, &story->chapters, chapter);
}

bool story_check(const Story *story, Diags *diags)
{
    if (!story->subject.serial)
        nodes_report_unknown(&story->name, "", diags);
    return story->subject.serial;
}

/* The chapter that has built a value which is not of the input. */
static size_t builder_of(const Story *story, uint32_t serial)
{
    size_t low = 0, high = story->chapters.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(story->chapters.items[middle].serials < serial ? &low : &high) = middle;
    }
    return low;
}

typedef struct Lineage {
    bool *has_chapter, *has_input;
    size_t chapter_count, input_count;
} Lineage;

static void add_ancestor(const Story *story, Lineage *lineage, uint32_t serial)
{
    if (serial > story->input_serials)
        lineage->has_chapter[builder_of(story, serial)] = true;
    else if (story->inputs[serial].length)
        lineage->has_input[serial] = true;
}

/* A chapter works only on what earlier ones have built, so one pass from the end finds all. */
static Lineage trace(const Story *story, Heap *heap)
{
    Lineage lineage = {heap_new(heap, bool, story->chapters.count + 1),
                       .has_input = heap_new(heap, bool, (size_t)story->input_serials + 1)};
    if (story->subject.serial > story->input_serials)
        add_ancestor(story, &lineage, story->subject.serial);
    for (size_t i = story->chapters.count, end = story->sources.count; i-- > 0;) {
        const Chapter *chapter = &story->chapters.items[i];
        lineage.has_chapter[i] |= chapter->concerns_subject && i + 1 != story->ended;
        lineage.chapter_count += lineage.has_chapter[i];
        for (size_t source = chapter->first_source; lineage.has_chapter[i] && source < end; source++)
            add_ancestor(story, &lineage, story->sources.items[source]);
        end = chapter->first_source;
    }
    for (uint32_t serial = 1; serial <= story->input_serials; serial++)
        lineage.input_count += lineage.has_input[serial];
    return lineage;
}

static void write_chapter(const Story *story, size_t index, Writer *out)
{
    const Chapter *chapter = &story->chapters.items[index];
    printable_printf(out, "  step %zu, %s in %s", index + 1, chapter->rule->def.name.data,
                     chapter->pass->def.name.data);
    writer_printf(out, "%s%.*s\n", chapter->rewrite.length ? ": " : "", STR_ARG(chapter->rewrite));
}

/* Of a long list, the last entries are shown: they are the nearest to the subject. */
static size_t write_heading(const char *end, size_t count, bool all, Writer *out)
{
    size_t skipped = all || count <= MAX_LISTED ? 0 : count - MAX_LISTED;
    writer_text(out, end);
    if (skipped)
        writer_printf(out, "  ... %zu earlier ones\n", skipped);
    return skipped;
}

static void write_lineage(const Story *story, const Lineage *lineage, bool all, Writer *out)
{
    writer_printf(out, "made by %zu rewrite%s", lineage->chapter_count, lineage->chapter_count == 1 ? "" : "s");
    size_t skipped = write_heading(":\n", lineage->chapter_count, all, out);
    for (size_t i = 0, seen = 0; i < story->chapters.count; i++)
        if (lineage->has_chapter[i] && seen++ >= skipped)
            write_chapter(story, i, out);
    if (!lineage->input_count)
        return;
    writer_printf(out, "from %zu node%s", lineage->input_count, lineage->input_count == 1 ? "" : "s");
    skipped = write_heading(" of the input:\n", lineage->input_count, all, out);
    for (size_t serial = 1, seen = 0; serial <= story->input_serials; serial++)
        if (lineage->has_input[serial] && seen++ >= skipped)
            writer_printf(out, "  %.*s\n", STR_ARG(story->inputs[serial]));
}

void story_write(const Story *story, Graph *graph, const char *now, bool all, Writer *out)
{
    Heap *heap = story->arena.heap;
    Arena scratch = {.heap = heap};
    Lineage lineage = trace(story, heap);
    if (story->first.length)
        writer_printf(out, "in the input: %.*s\n", STR_ARG(story->first));
    if (!story->ended) {
        writer_printf(out, "%s: ", now);
        nodes_write_line(&(Scribe){graph, &scratch, out}, story->subject.node, true);
        writer_text(out, lineage.chapter_count ? "\n" : "\nno rewrite has replaced it\n");
    }
    if (lineage.chapter_count)
        write_lineage(story, &lineage, all, out);
    if (story->ended) {
        bool is_replaced = story->chapters.items[story->ended - 1].concerns_subject;
        writer_text(out, is_replaced ? "replaced by:\n" : "removed by:\n");
        write_chapter(story, story->ended - 1, out);
    }
    heap_free(heap, lineage.has_chapter);
    heap_free(heap, lineage.has_input);
    arena_free(&scratch);
}
