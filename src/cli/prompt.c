#include "cli/prompt.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/printable.h"
#include "cli/editor.h"

enum { UNHEEDED_INTERRUPTS = 3 };

struct Prompt {
    Cli *cli;
    Editor *editor; /* NULL for a pipe */
    char *piped;
    size_t piped_capacity;
};

static volatile sig_atomic_t interrupts;

/* The debugger looks between steps. One try that never ends cannot be left, so insisting ends the program. */
static void on_interrupt(int number)
{
    if (++interrupts > UNHEEDED_INTERRUPTS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

volatile sig_atomic_t *prompt_interrupted(void)
{
    return &interrupts;
}

static void close_prompt(void *context)
{
    Prompt *prompt = context;
    free(prompt->piped);
}

Prompt *prompt_open(Cli *cli)
{
    Prompt *prompt = heap_defer(&cli->heap, sizeof(Prompt), close_prompt);
    prompt->cli = cli;
    if (isatty(STDIN_FILENO))
        prompt->editor = editor_open(cli, &interrupts);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    return prompt;
}

void prompt_complete_with(Prompt *prompt, Debugger *debugger)
{
    if (prompt->editor)
        editor_complete_with(prompt->editor, debugger);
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
        writer_text(out, EDITOR_PROMPT);
        printable_write(out, *line);
        writer_char(out, '\n');
    }
    return !writer_flush(out);
}

bool prompt_read(Prompt *prompt, Str *line)
{
    return prompt->editor ? editor_read(prompt->editor, line) : read_piped(prompt, line);
}
