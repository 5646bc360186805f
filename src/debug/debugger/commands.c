/* The table of commands, and how a line is read and completed. */
#include "base/printable.h"
#include "debug/debugger/session.h"
#include "observe/preview.h"

/* What an argument may name. */
enum { TAKES_RULE = 1 << DECL_RULE, TAKES_PASS = 1 << DECL_PASS, TAKES_NODE = 1 << 20, TAKES_COMMAND = 1 << 21 };
enum { TAKES_CONFLICT = 1 << 22, TAKES_OTHER = 1 << 23, TAKES_NAME = TAKES_RULE | TAKES_PASS | TAKES_NODE };

typedef struct Verb {
    const char *name, *usage, *help;
    Handler *obey;
    uint32_t needed;
    unsigned takes[MAX_ARGUMENTS];
} Verb;

static Handler help;

/* An abbreviation means the first that it fits. */
static const Verb VERBS[] = {
    {"step", "[N]", "take the next step, or N, and show each", travel_step, 0, {TAKES_OTHER}},
    {"back", "[N]", "undo the last step, or N", travel_back, 0, {TAKES_OTHER}},
    {"goto", "N", "go to just after step N; 0 is the start", travel_goto, 1, {TAKES_OTHER}},
    {"continue", "", "run to the next breakpoint, or to the end", travel_continue, 0, {0}},
    {"reverse", "", "run back to the last breakpoint, or to the start", travel_reverse, 0, {0}},
    {"break",
     "[WHAT]",
     "stop at a RULE, a PASS, a NODE or a `conflict`; or list breakpoints",
     breakpoints_add,
     0,
     {TAKES_NAME | TAKES_CONFLICT, TAKES_NAME}},
    {"delete", "[N]", "remove breakpoint N, or all", breakpoints_delete, 0, {TAKES_OTHER}},
    {"show", "[NODE]", "a node with its type, facts, inputs and readers", queries_show, 0, {TAKES_NODE}},
    {"matches", "[NODE]", "the rules that match the node, and which one wins", queries_matches, 0, {TAKES_NODE}},
    {"why", "RULE [NODE]", "why the rule matches the node, or does not", queries_why, 1, {TAKES_RULE, TAKES_NODE}},
    {"origin", "[NODE]", "the rewrites and original nodes that the node comes from", queries_origin, 0, {TAKES_NODE}},
    {"apply", "RULE [NODE]", "apply the rule to the node as the next step", edits_apply, 1, {TAKES_RULE, TAKES_NODE}},
    {"disable", "RULE|PASS", "keep it from firing from this step on", edits_disable, 1, {TAKES_RULE | TAKES_PASS}},
    {"enable", "RULE|PASS", "let it fire again", edits_enable, 1, {TAKES_RULE | TAKES_PASS}},
    {"reload", "", "read the rule files again, and return to this step", travel_reload, 0, {0}},
    {"status", "", "what each rule has done so far, the changes and the breakpoints", queries_status, 0, {0}},
    {"save", "FILE", "write the graph as it is now", queries_save, 1, {TAKES_OTHER}},
    {"help", "[COMMAND]", "list the commands", help, 0, {TAKES_COMMAND}},
    {"quit", "", "leave; so does Ctrl-D", travel_quit, 0, {0}},
};

static const Verb *find_verb(Str word)
{
    for (size_t i = 0; i < COUNT_OF(VERBS); i++)
        if (word.length && str_starts_with(str_of(VERBS[i].name), word))
            return &VERBS[i];
    return NULL;
}

static void report_unknown_verb(Debugger *debugger, Str word)
{
    Suggestion suggestion = {.wrong = word};
    for (size_t i = 0; i < COUNT_OF(VERBS); i++)
        suggestion_offer(&suggestion, str_of(VERBS[i].name));
    diag_error(debugger->diags, (Span){0}, "there is no command `%.*s`", STR_ARG(word));
    if (!diag_suggest(debugger->diags, &suggestion))
        diag_help(debugger->diags, "`help` lists the commands");
}

static void help(Debugger *debugger, const Str *arguments)
{
    const Verb *only = find_verb(arguments[0]);
    if (arguments[0].length && !only) {
        report_unknown_verb(debugger, arguments[0]);
        return;
    }
    for (const Verb *verb = VERBS; verb < VERBS + COUNT_OF(VERBS); verb++)
        if (!only || verb == only)
            writer_printf(debugger->out, "%-17s  %s\n",
                          arena_printf(&debugger->scratch, "%s %s", verb->name, verb->usage), verb->help);
    if (!only)
        writer_text(debugger->out, "\nA NODE is a value's name, a node's, or a label such as %12; by default, that of "
                                   "the next step.\nCommands may be abbreviated. Tab completes, and Ctrl-C stops a "
                                   "command.\n");
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Takes the next word off the line, as it is typed. Blanks within `"` belong to it. */
static Str take_word(Str *line)
{
    const char *at = line->data, *end = at + line->length;
    while (at < end && is_blank(*at))
        at++;
    const char *start = at;
    for (bool is_quoted = false; at < end && (is_quoted || !is_blank(*at)); at++) {
        is_quoted ^= *at == '"';
        at += is_quoted && *at == '\\' && at + 1 < end;
    }
    *line = (Str){at, (size_t)(end - at)};
    return (Str){start, (size_t)(at - start)};
}

static Str unquote(Debugger *debugger, Str word)
{
    if (word.length > 2 && word.data[0] == '"' && word.data[word.length - 1] == '"')
        word = (Str){word.data + 1, word.length - 2};
    return arena_str(&debugger->scratch, word);
}

static bool read_arguments(Debugger *debugger, const Verb *verb, Str line, Str *arguments)
{
    uint32_t count = 0;
    for (; count < MAX_ARGUMENTS && verb->takes[count]; count++)
        arguments[count] = unquote(debugger, take_word(&line));
    if (!take_word(&line).length && (!verb->needed || arguments[verb->needed - 1].length))
        return true;
    diag_error(debugger->diags, (Span){0}, "`%s` takes %s", verb->name, count ? verb->usage : "no arguments");
    return false;
}

void commands_obey(Debugger *debugger, Str line)
{
    arena_free(&debugger->scratch);
    Str rest = line;
    if (!take_word(&rest).length && debugger->console->is_interactive)
        line = arena_str(&debugger->scratch, writer_contents(&debugger->repeated));
    rest = line;
    Str word = take_word(&rest), arguments[MAX_ARGUMENTS] = {0};
    const Verb *verb = find_verb(word);
    debugger->repeated.length = 0;
    if (verb && (verb->obey == travel_step || verb->obey == travel_back))
        writer_str(&debugger->repeated, line);
    if (verb && read_arguments(debugger, verb, rest, arguments))
        verb->obey(debugger, arguments);
    else if (!verb && word.length && word.data[0] != '#')
        report_unknown_verb(debugger, word);
}

typedef struct Completer {
    Debugger *debugger;
    Str word;
    StrMap choices;
} Completer;

static void offer(Completer *completer, Str choice)
{
    if (choice.length && str_starts_with(choice, completer->word))
        strmap_at(completer->debugger->heap, &completer->choices, choice);
}

/* Whether a name is one word as it stands, and harmless to print. */
static bool is_bare(Str name)
{
    for (size_t at = 0, length; at < name.length; at += length) {
        length = printable_length((Str){name.data + at, name.length - at});
        if (!length || name.data[at] == ' ' || name.data[at] == '"')
            return false;
    }
    return name.length;
}

static void offer_nodes(Completer *completer)
{
    Graph *graph = completer->debugger->graph;
    IdVec values = nodes_all(graph);
    bool wants_label = str_starts_with(completer->word, str_of("%"));
    vec_each (value, &values) {
        Str name = graph_name(graph, *value);
        if (wants_label || !is_bare(name))
            name = preview_label(&completer->debugger->scratch, graph, *value);
        offer(completer, name);
    }
    size_t by_value = completer->choices.entries.count;
    vec_each (value, &values)
        if (!by_value && is_bare(graph_extra(graph, *value)->node_name))
            offer(completer, graph_extra(graph, *value)->node_name);
    vec_free(graph->heap, &values);
}

/* What the last word of a line may name. */
static unsigned read_so_far(Str line, Str *word)
{
    *word = take_word(&line);
    const Verb *verb = find_verb(*word);
    unsigned takes = TAKES_COMMAND;
    for (uint32_t i = 0; line.length; i++) {
        *word = take_word(&line);
        takes = verb && i < MAX_ARGUMENTS ? verb->takes[i] : 0;
    }
    return takes;
}

Completions debugger_complete(Debugger *debugger, Str line)
{
    Completer completer = {.debugger = debugger};
    arena_free(&debugger->scratch);
    unsigned takes = read_so_far(line, &completer.word);
    for (size_t i = 0; takes & TAKES_COMMAND && i < COUNT_OF(VERBS); i++)
        offer(&completer, str_of(VERBS[i].name));
    if (takes & TAKES_CONFLICT)
        offer(&completer, str_of("conflict"));
    vec_each (def, &debugger_program(debugger)->defs)
        if (takes & 1U << (*def)->kind && is_bare((*def)->name))
            offer(&completer, (*def)->name);
    if (takes & TAKES_NODE)
        offer_nodes(&completer);
    size_t count = completer.choices.entries.count;
    Str *choices = arena_new(&debugger->scratch, Str, count);
    for (size_t i = 0; i < count; i++)
        choices[i] = (Str){completer.choices.entries.items[i].key, completer.choices.entries.items[i].length};
    strmap_free(debugger->heap, &completer.choices);
    return (Completions){completer.word, choices, count};
}
