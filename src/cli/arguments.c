/* Flags: `--name VALUE`, `--name=VALUE`, `-r VALUE` and `-rVALUE`, anywhere before `--`. */
#include "cli/cli.h"

enum { HELP_COLUMN = 30 };

static const Flag HELP = {.name = "help", 'h', NULL, "show this help"};

/* The command's flags, then --help, then NULL. */
static const Flag *next_flag(const Cli *cli, const Flag *flag)
{
    if (flag == &HELP)
        return NULL;
    flag = flag ? flag + 1 : cli->command->flags;
    return flag->name ? flag : &HELP;
}

/* Other tools spell their flags with `_` too. NULL if it is none of theirs. */
static const char *advice_for(Cli *cli, Str name)
{
    char *dashed = arena_printf(&cli->arena, "%.*s", STR_ARG(name));
    for (char *at = dashed; (at = strchr(at, '_'));)
        *at = '-';
    for (const ForeignFlag *flag = cli->command->foreign_flags; flag && flag->name; flag++)
        if (strcmp(flag->name, dashed) == 0)
            return flag->advice;
    return NULL;
}

static void report_unknown(Cli *cli, Str spelt)
{
    Suggestion suggestion = {.wrong = spelt};
    while (suggestion.wrong.length && suggestion.wrong.data[0] == '-')
        suggestion.wrong = (Str){suggestion.wrong.data + 1, suggestion.wrong.length - 1};
    const char *meant = NULL;
    for (const Flag *flag = NULL; (flag = next_flag(cli, flag));) {
        suggestion_offer(&suggestion, str_of(flag->name));
        if (suggestion.wrong.length > 1 && str_starts_with(str_of(flag->name), suggestion.wrong))
            meant = flag->name;
    }
    if (!meant)
        meant = suggestion.best.data;
    diag_error(cli->diags, (Span){0}, "`%s` has no flag `%.*s`", cli->command->name, STR_ARG(spelt));
    const char *advice = advice_for(cli, suggestion.wrong);
    if (advice)
        diag_help(cli->diags, "%s", advice);
    else if (meant)
        diag_help(cli->diags, "did you mean `--%s`?", meant);
    else
        diag_help(cli->diags, "`regraft %s --help` lists its flags", cli->command->name);
}

/* Sets `*attached` to a value within the word, if it has one. */
static const Flag *find_flag(Cli *cli, const char *word, const char **attached)
{
    Str spelt = {word, strcspn(word, "=")};
    for (const Flag *flag = NULL; (flag = next_flag(cli, flag));) {
        if (word[1] == '-' && str_is((Str){word + 2, spelt.length - 2}, flag->name)) {
            if (word[spelt.length])
                *attached = word + spelt.length + 1;
            return flag;
        }
        if (word[1] == flag->letter && (flag->value || !word[2])) {
            if (word[2])
                *attached = word + 2 + (word[2] == '=');
            return flag;
        }
    }
    report_unknown(cli, spelt);
    return NULL;
}

/* Such a word is not taken as a value: in `-o $UNSET --status`, the value is missing. */
static bool looks_like_flag(const Cli *cli, const char *word)
{
    if (word[0] != '-' || !word[1])
        return false;
    for (const Flag *flag = NULL; (flag = next_flag(cli, flag));)
        if (word[1] == flag->letter && !word[2])
            return true;
    return word[1] == '-';
}

/* Returns how many words it took: 0 after an error. */
static size_t parse_flag(Cli *cli, char **words)
{
    const char *attached = NULL;
    const Flag *flag = find_flag(cli, words[0], &attached);
    if (!flag)
        return 0;
    if (attached && !flag->value) {
        cli_usage(cli, "`--%s` takes no value", flag->name);
        return 0;
    }
    bool takes_next = flag->value && !attached;
    const char *value = attached ? attached : "true";
    if (takes_next)
        value = words[1];
    if (!value || !*value || (takes_next && looks_like_flag(cli, value))) {
        cli_usage(cli, "`%s` needs a value: %s", words[0], flag->value);
        return 0;
    }
    vec_push(&cli->heap, &cli->arguments, (Argument){flag, value});
    return 1U + takes_next;
}

bool cli_parse(Cli *cli, char **words)
{
    bool flags_ended = false;
    for (size_t taken = 1; *words; words += taken) {
        taken = 1;
        if (flags_ended || (*words)[0] != '-' || !(*words)[1])
            vec_push(&cli->heap, &cli->operands, *words);
        else if (strcmp(*words, "--") == 0)
            flags_ended = true;
        else
            taken = parse_flag(cli, words);
        if (!taken)
            return false;
    }
    return true;
}

const char *cli_value(const Cli *cli, const char *flag)
{
    const char *value = NULL;
    vec_each (argument, &cli->arguments)
        if (strcmp(argument->flag->name, flag) == 0)
            value = argument->value;
    return value;
}

Paths cli_values(Cli *cli, const char *flag)
{
    Paths values = {0};
    vec_each (argument, &cli->arguments)
        if (strcmp(argument->flag->name, flag) == 0)
            vec_push(&cli->heap, &values, argument->value);
    return values;
}

void cli_write_help(Cli *cli)
{
    const Command *command = cli->command;
    writer_printf(&cli->out, "regraft %s: %s\n\nusage: regraft %s [FLAG...] %s\n\n", command->name, command->summary,
                  command->name, command->operands);
    for (const Flag *flag = NULL; (flag = next_flag(cli, flag));) {
        const char *letter = flag->letter ? arena_printf(&cli->arena, "-%c,", flag->letter) : "";
        const char *spelt =
            arena_printf(&cli->arena, "  %-4s--%s %s", letter, flag->name, flag->value ? flag->value : "");
        writer_printf(&cli->out, "%-*s %s\n", HELP_COLUMN, spelt, flag->help);
    }
    writer_printf(&cli->out, "\nexamples:\n%s", command->examples);
}
