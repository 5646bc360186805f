#include "cli/prompt.h"

#include <stdio.h>

#include "base/printable.h"
#include "cli/editor.h"
#include "os/signals.h"
#include "os/terminal.h"

/* The debugger looks between steps. One try that never ends cannot be left, so insisting ends the program. */
enum { UNHEEDED_INTERRUPTS = 3 };

struct Prompt {
    Cli *cli;
    Editor *editor; /* NULL for a pipe */
    Writer piped;
    volatile sig_atomic_t *interrupts;
};

Prompt *prompt_open(Cli *cli)
{
    Prompt *prompt = heap_new(&cli->heap, Prompt, 1);
    *prompt = (Prompt){cli, NULL, writer_to_memory(&cli->heap), os_count_interrupts(UNHEEDED_INTERRUPTS)};
    if (os_is_terminal(OS_STDIN))
        prompt->editor = editor_open(cli, prompt->interrupts);
    return prompt;
}

volatile sig_atomic_t *prompt_interrupted(const Prompt *prompt)
{
    return prompt->interrupts;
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
    int next;
    prompt->piped.length = 0;
    while ((next = getchar()) != EOF && next != '\n')
        writer_char(&prompt->piped, (char)next);
    *line = writer_contents(&prompt->piped);
    if (next == EOF && !line->length)
        return false;
    while (str_ends_with(*line, str_of("\r")))
        line->length--;
    Writer *out = &prompt->cli->out;
    if (line->length) {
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
