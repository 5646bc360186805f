#include "cli/prompt.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/select.h>
#include <unistd.h>

#include "base/printable.h"

#define PROMPT "(regraft) "

enum { HISTORY_LINES = 1000, MOST_CHOICES = 40, LINE_WIDTH = 80, UNHEEDED_INTERRUPTS = 3 };

struct Prompt {
    Cli *cli;
    Debugger *debugger;
    EditLine *editor; /* NULL for a pipe */
    History *history;
    char *piped;
    size_t piped_capacity;
};

static volatile sig_atomic_t interrupts, was_suspended;

/* The debugger looks between steps. One try that never ends cannot be left, so insisting ends the program. */
static void on_interrupt(int number)
{
    if (++interrupts > UNHEEDED_INTERRUPTS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void on_continue(int number)
{
    (void)number;
    was_suspended = true;
}

volatile sig_atomic_t *prompt_interrupted(void)
{
    return &interrupts;
}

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
    for (size_t i = 0, column = LINE_WIDTH; i < MIN(found.count, MOST_CHOICES); i++) {
        bool fits = column + found.choices[i].length + 2 <= LINE_WIDTH;
        column = (fits ? column + 2 : 0) + found.choices[i].length;
        writer_printf(out, "%s%.*s", fits ? "  " : "\n", STR_ARG(found.choices[i]));
    }
    if (found.count > MOST_CHOICES)
        writer_printf(out, "\nand %zu more", found.count - MOST_CHOICES);
    writer_char(out, '\n');
    writer_flush(out);
}

static unsigned char complete(EditLine *editor, int key)
{
    (void)key;
    Prompt *prompt;
    el_get(editor, EL_CLIENTDATA, &prompt);
    const LineInfo *line = el_line(editor);
    Completions found = debugger_complete(prompt->debugger, (Str){line->buffer, (size_t)(line->cursor - line->buffer)});
    if (!found.count)
        return CC_ERROR;
    size_t shared = shared_length(found), typed = found.word.length;
    if (found.count > 1 && shared <= typed) {
        list_choices(&prompt->cli->err, found);
        return CC_REDISPLAY;
    }
    el_insertstr(editor, arena_printf(&prompt->cli->arena, "%.*s%s", (int)(shared - typed),
                                      found.choices[0].data + typed, found.count == 1 ? " " : ""));
    return CC_REFRESH;
}

/* False after Ctrl-C, also if that came just before the wait, which a plain `read` would sleep through. */
static bool wait_for_key(EditLine *editor)
{
    sigset_t interrupt, usual;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, &usual);
    was_suspended = false;
    for (bool is_ready = false; !is_ready && !interrupts; was_suspended = false) {
        fd_set input;
        FD_ZERO(&input);
        FD_SET(STDIN_FILENO, &input);
        is_ready = pselect(STDIN_FILENO + 1, &input, NULL, NULL, NULL, &usual) >= 0 || errno != EINTR;
        if (was_suspended)
            el_set(editor, EL_REFRESH);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return !interrupts;
}

static int read_key(EditLine *editor, wchar_t *key)
{
    if (!wait_for_key(editor))
        return -1;
    el_wset(editor, EL_GETCFN, EL_BUILTIN_GETCFN);
    int count = el_wgetc(editor, key);
    el_wset(editor, EL_GETCFN, read_key);
    return count;
}

static char *prompt_text(EditLine *editor)
{
    (void)editor;
    return PROMPT;
}

static void open_editor(Prompt *prompt)
{
    setlocale(LC_CTYPE, "");
    prompt->editor = el_init("regraft", stdin, isatty(STDOUT_FILENO) ? stdout : stderr, stderr);
    prompt->history = history_init();
    if (!prompt->editor || !prompt->history)
        heap_exhausted(&prompt->cli->heap);
    HistEvent event;
    history(prompt->history, &event, H_SETSIZE, HISTORY_LINES);
    history(prompt->history, &event, H_SETUNIQUE, 1);
    el_set(prompt->editor, EL_CLIENTDATA, prompt);
    el_set(prompt->editor, EL_EDITOR, "emacs");
    el_set(prompt->editor, EL_SIGNAL, 1);
    el_wset(prompt->editor, EL_GETCFN, read_key);
    el_set(prompt->editor, EL_PROMPT, prompt_text);
    el_set(prompt->editor, EL_HIST, history, prompt->history);
    el_set(prompt->editor, EL_ADDFN, "complete", "Complete a command, a rule or a node", complete);
    el_set(prompt->editor, EL_BIND, "^I", "complete", NULL);
    el_set(prompt->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(prompt->editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(prompt->editor, NULL);
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_continue, .sa_flags = SA_RESTART}, NULL);
}

static void close_prompt(void *context)
{
    Prompt *prompt = context;
    if (prompt->editor)
        el_end(prompt->editor);
    if (prompt->history)
        history_end(prompt->history);
    free(prompt->piped);
}

Prompt *prompt_open(Cli *cli)
{
    Prompt *prompt = heap_defer(&cli->heap, sizeof(Prompt), close_prompt);
    prompt->cli = cli;
    if (isatty(STDIN_FILENO))
        open_editor(prompt);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    return prompt;
}

void prompt_complete_with(Prompt *prompt, Debugger *debugger)
{
    prompt->debugger = debugger;
}

bool prompt_is_interactive(const Prompt *prompt)
{
    return prompt->editor;
}

static bool read_piped(Prompt *prompt, Str *line)
{
    ssize_t length = getline(&prompt->piped, &prompt->piped_capacity, stdin);
    if (length < 0)
        return false;
    while (length && (prompt->piped[length - 1] == '\n' || prompt->piped[length - 1] == '\r'))
        length--;
    *line = (Str){prompt->piped, (size_t)length};
    Writer *out = &prompt->cli->out;
    if (length) {
        writer_text(out, PROMPT);
        printable_write(out, *line);
        writer_char(out, '\n');
    }
    return !writer_flush(out);
}

/* Ctrl-C drops the line. */
static bool read_edited(Prompt *prompt, Str *line)
{
    for (;; interrupts = 0) {
        int count;
        el_set(prompt->editor, EL_PREP_TERM, 1); /* before the prompt shows, or what is typed at once is echoed twice */
        const char *text = el_gets(prompt->editor, &count);
        HistEvent event;
        if (text && count > 1)
            history(prompt->history, &event, H_ENTER, text);
        if (text) {
            *line = str_of(text);
            return true;
        }
        writer_char(&prompt->cli->err, '\n');
        writer_flush(&prompt->cli->err);
        if (!interrupts)
            return false;
    }
}

bool prompt_read(Prompt *prompt, Str *line)
{
    return prompt->editor ? read_edited(prompt, line) : read_piped(prompt, line);
}
