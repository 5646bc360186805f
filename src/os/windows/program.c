/* What the running program was given. Those of `main` and `getenv` are in a code page, which lacks most characters. */
#include "os/process.h"

#include "os/windows/system.h"

#include <fcntl.h>
#include <io.h>

#include "os/signals.h"

/* The C library's own parser, which no header declares. */
int __wgetmainargs(int *count, wchar_t ***words, wchar_t ***environment, int expands_wildcards, int *new_mode);

/* The C library of Windows, unlike that of Wine, would expand these too, and a flag's value would become inputs. */
static bool has_quoted_wildcard(const wchar_t *line)
{
    bool is_quoted = false, is_escaped = false;
    for (const wchar_t *at = line; *at; at++) {
        if (is_quoted && (*at == '*' || *at == '?'))
            return true;
        if (*at == '"' && !is_escaped)
            is_quoted = !is_quoted;
        is_escaped = *at == '\\' && !is_escaped;
    }
    return false;
}

/* The shells of Windows leave wildcards to the program. What this allocates lasts until the program ends. */
char **os_start_program(char **words)
{
    _setmode(OS_STDIN, _O_BINARY);
    os_survive_broken_pipes(false);
    int count = 0, new_mode = 0;
    wchar_t **wide, **environment;
    __wgetmainargs(&count, &wide, &environment, !has_quoted_wildcard(GetCommandLineW()), &new_mode);
    words = calloc((size_t)count + 1, sizeof *words);
    for (int i = 0; words && i < count; i++)
        if (!(words[i] = windows_narrow_copy(wide[i])))
            return NULL;
    return words;
}

const char *os_environment(const char *name)
{
    wchar_t wide_name[MAX_PATH];
    const wchar_t *value = windows_widen(name, wide_name, MAX_PATH) == 0 ? _wgetenv(wide_name) : NULL;
    return value ? windows_narrow_copy(value) : NULL;
}

int os_program_path(PathBuffer *path)
{
    WidePath wide;
    int error = windows_check(GetModuleFileNameW(NULL, wide.text, WIDE_PATH_CAPACITY));
    return error ? error : windows_spell_path(wide.text, path);
}
