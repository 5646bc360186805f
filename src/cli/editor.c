/* The editor, by libedit. */
#include "cli/editor.h"

#include "os/terminal.h"
#include <histedit.h>
#include <locale.h>

enum { HISTORY_LINES = 1000, MAX_CHOICES = 40, LINE_WIDTH = 80 };

struct Editor {
    Cli *cli;
    volatile sig_atomic_t *interrupts;
    Debugger *debugger;
    EditLine *lines;
    History *history;
};

static size_t shared_length(Completions found)
{
    size_t length = found.choices[0].length;
    for (size_t i = 1; i < found.count; i++) {
        size_t same = 0;
        while (same < MIN(length, found.choices[i].length) &&
               found.choices[i].data[same] == found.choices[0].data[same])
            same++;
        length = same;
    }
    while (length && length < found.choices[0].length && (found.choices[0].data[length] & 0xC0) == 0x80)
        length--; /* not half a character */
    return length;
}

static void list_choices(Writer *out, Completions found)
{
    for (size_t i = 0, column = LINE_WIDTH; i < MIN(found.count, MAX_CHOICES); i++) {
        if (column + 2 + found.choices[i].length <= LINE_WIDTH) {
            writer_text(out, "  ");
            column += 2;
        } else {
            writer_char(out, '\n');
            column = 0;
        }
        writer_str(out, found.choices[i]);
        column += found.choices[i].length;
    }
    if (found.count > MAX_CHOICES)
        writer_printf(out, "\nand %zu more", found.count - MAX_CHOICES);
    writer_char(out, '\n');
    writer_flush(out);
}

static unsigned char complete(EditLine *lines, int key)
{
    (void)key;
    Editor *editor;
    el_get(lines, EL_CLIENTDATA, &editor);
    const LineInfo *line = el_line(lines);
    Completions found = debugger_complete(editor->debugger, (Str){line->buffer, (size_t)(line->cursor - line->buffer)});
    if (!found.count)
        return CC_ERROR;
    size_t shared = shared_length(found), typed = found.word.length;
    if (found.count > 1 && shared <= typed) {
        list_choices(&editor->cli->err, found);
        return CC_REDISPLAY;
    }
    el_insertstr(lines, arena_printf(&editor->cli->arena, "%.*s%s", (int)(shared - typed),
                                     found.choices[0].data + typed, found.count == 1 ? " " : ""));
    return CC_REFRESH;
}

/* False after Ctrl-C. */
static bool wait_for_key(EditLine *lines)
{
    Editor *editor;
    el_get(lines, EL_CLIENTDATA, &editor);
    KeyWait end;
    while ((end = os_wait_for_key(editor->interrupts)) == KEY_RESUMED)
        el_set(lines, EL_REFRESH);
    return end == KEY_READY;
}

static int read_key(EditLine *lines, wchar_t *key)
{
    if (!wait_for_key(lines))
        return -1;
    el_wset(lines, EL_GETCFN, EL_BUILTIN_GETCFN);
    int count = el_wgetc(lines, key);
    el_wset(lines, EL_GETCFN, read_key);
    return count;
}

static char *prompt_text(EditLine *lines)
{
    (void)lines;
    return EDITOR_PROMPT;
}

static void close_editor(void *context)
{
    Editor *editor = context;
    if (editor->lines)
        el_end(editor->lines);
    if (editor->history)
        history_end(editor->history);
}

Editor *editor_open(Cli *cli, volatile sig_atomic_t *interrupts)
{
    Editor *editor = heap_defer(&cli->heap, sizeof(Editor), close_editor);
    *editor = (Editor){cli, .interrupts = interrupts};
    setlocale(LC_CTYPE, "");
    editor->lines = el_init("regraft", stdin, os_is_terminal(OS_STDOUT) ? stdout : stderr, stderr);
    editor->history = history_init();
    if (!editor->lines || !editor->history)
        heap_exhausted(&editor->cli->heap);
    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    el_set(editor->lines, EL_CLIENTDATA, editor);
    el_set(editor->lines, EL_EDITOR, "emacs");
    el_set(editor->lines, EL_SIGNAL, 1);
    el_wset(editor->lines, EL_GETCFN, read_key);
    el_set(editor->lines, EL_PROMPT, prompt_text);
    el_set(editor->lines, EL_HIST, history, editor->history);
    el_set(editor->lines, EL_ADDFN, "complete", "Complete a command, a rule or a node", complete);
    el_set(editor->lines, EL_BIND, "^I", "complete", NULL);
    el_set(editor->lines, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor->lines, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(editor->lines, NULL);
    os_notice_resuming();
    return editor;
}

void editor_complete_with(Editor *editor, Debugger *debugger)
{
    editor->debugger = debugger;
}

bool editor_read(Editor *editor, Str *line)
{
    for (;; *editor->interrupts = 0) {
        int count;
        el_set(editor->lines, EL_PREP_TERM, 1); /* before the prompt shows, or what is typed at once is echoed twice */
        const char *text = el_gets(editor->lines, &count);
        HistEvent event;
        if (text && count > 1)
            history(editor->history, &event, H_ENTER, text);
        if (text) {
            *line = str_of(text);
            return true;
        }
        writer_char(&editor->cli->err, '\n');
        writer_flush(&editor->cli->err);
        if (!*editor->interrupts)
            return false;
    }
}
