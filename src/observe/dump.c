#include "observe/dump.h"

#include "base/file.h"
#include "formats/text/text.h"

/* Rules that loop would otherwise fill the disk. */
enum { MAX_FILES = 10000, NUMBER_DIGITS = 4 };

static int write_file(Graph *graph, const char *path)
{
    AtomicFile *file;
    int error = file_create_expendable(graph->heap, path, &file);
    if (error)
        return error;
    text_write_graph(graph, &file->writer, (TextOptions){.elide = true, .all_types = true});
    return file_commit(file);
}

bool dump_may_write(Str name)
{
    size_t digits = 0;
    while (digits < name.length && name.data[digits] >= '0' && name.data[digits] <= '9')
        digits++;
    return digits == NUMBER_DIGITS && str_ends_with(name, str_of(".graph")) && name.data[digits] == '-';
}

/* NNNN-STAGE.graph, or NNNN-STAGE-RULE.graph. */
static void add_file(Dump *dump, Graph *graph, const char *stage, const Rule *rule)
{
    if (dump->failed || dump->files >= MAX_FILES)
        return;
    Writer name = writer_to_memory(graph->heap);
    writer_printf(&name, "%s/%0*u-%s", dump->folder, NUMBER_DIGITS, dump->files, stage);
    if (rule)
        writer_printf(&name, "-%s", rule->def.name.data);
    writer_text(&name, ".graph");
    const char *path = writer_contents(&name).data;
    int error = dump->files ? 0 : file_make_folder(graph->heap, dump->folder);
    if (!error)
        error = write_file(graph, path);
    dump->failed = !file_check_written(error, path, dump->diags);
    if (!dump->failed && ++dump->files == MAX_FILES)
        diag_warning(dump->diags, SPAN_OF_FILE(dump->folder), "only the first %d graphs are dumped", MAX_FILES);
    writer_free(&name);
}

static void notify(void *context, Graph *graph, const Event *event)
{
    Dump *dump = context;
    if (event->kind == EVENT_PASS_BEGIN && dump->files == 0)
        add_file(dump, graph, "input", NULL);
    else if (event->kind == EVENT_PASS_END)
        add_file(dump, graph, event->pass->def.name.data, NULL);
    else if (event->kind == EVENT_SWEEP_END)
        add_file(dump, graph, event->pass->def.name.data, event->rule);
}

Observer dump_observer(Dump *dump)
{
    return (Observer){.notify = notify, .context = dump, .detailed = true};
}
