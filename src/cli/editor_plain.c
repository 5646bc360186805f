/* The editor of a build without libedit: only what the terminal does by itself. */

#include "cli/editor.h"

enum { LONGEST_LINE = 4096 }; /* that a terminal hands over */

struct Editor {
    Cli *cli;
    volatile sig_atomic_t *interrupts;
    char line[LONGEST_LINE + 1];
};

Editor *editor_open(Cli *cli, volatile sig_atomic_t *interrupts)
{
    Editor *editor = heap_new(&cli->heap, Editor, 1);
    editor->cli = cli;
    editor->interrupts = interrupts;
    writer_text(&cli->err, "this regraft was built without libedit, so Tab completes nothing\n");
    return editor;
}

void editor_complete_with(Editor *editor, Debugger *debugger)
{
    (void)editor, (void)debugger;
}

bool editor_read(Editor *editor, Str *line)
{
    Writer *err = &editor->cli->err;
    for (;; *editor->interrupts = 0) {
        writer_text(err, EDITOR_PROMPT);
        writer_flush(err);
        size_t length;
        if (os_read(OS_STDIN, editor->line, LONGEST_LINE, &length) == 0 && length) {
            editor->line[length] = '\0';
            *line = str_of(editor->line);
            return true;
        }
        writer_char(err, '\n');
        writer_flush(err);
        if (!*editor->interrupts)
            return false;
    }
}
