/* What the commands share: their arguments, their output, and loading rules and graphs. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/folder.h"
#include "engine/engine.h"
#include "os/file.h"
#include "os/thread.h"

typedef enum ExitCode { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_UNSETTLED } ExitCode;

typedef struct Flag {
    const char *name; /* without dashes */
    char letter;
    const char *value; /* what it is called in the help; NULL for a switch */
    const char *help;
    bool is_setting; /* handed to `rg_settings_set` as it is */
    bool needs_saturation;
} Flag;

/* A flag of another tool, and what to do instead. */
typedef struct ForeignFlag {
    const char *name, *advice;
} ForeignFlag;

typedef struct Cli Cli;

typedef struct Command {
    const char *name, *operands, *summary, *examples;
    const Flag *flags;                /* ends with a zero entry */
    const ForeignFlag *foreign_flags; /* the same; may be NULL */
    bool runs_tests;                  /* so the built-in rules are loaded with theirs */
    bool only_runs_rules;             /* so it needs nothing that an image lacks */
    ExitCode (*run)(Cli *cli);
} Command;

typedef struct Argument {
    const Flag *flag;
    const char *value; /* "true" for a switch */
} Argument;

struct Cli {
    Heap heap;
    Arena arena;
    Writer out, err;
    rg_log *log;
    Diags *diags; /* the log's */
    bool colour;  /* on standard error */
    const Command *command;
    Vec(Argument) arguments;
    Paths operands;
    Plugins plugins;
    Mutex plugin_lock;
    bool plugins_load_rules;
};

extern const Command RUN_COMMAND, TEST_COMMAND, CHECK_COMMAND, PROVE_COMMAND, SHOW_COMMAND, LIST_COMMAND;
extern const Command EXPLAIN_COMMAND, DEBUG_COMMAND, BISECT_COMMAND, FMT_COMMAND, COMPARE_COMMAND, TUNE_COMMAND;
extern const Command LSP_COMMAND;

/* The flags that several commands have. */
#define FLAG_RULES .name = "rules", 'r', "FILE", "a rule file, or a built-in set such as `onnx`; repeatable"
#define FLAG_INCLUDE .name = "include", 'I', "DIR", "also search this folder for imported rule files; repeatable"
#define FLAG_PLUGIN \
    .name = "plugin", 0, "FILE", "load operators, functions and rules from this shared library; repeatable"
#define FLAG_EXPRESSION .name = "expression", 'e', "TEXT", "read this graph text instead of a file; each -e adds a line"
#define FLAG_TO .name = "to", 0, "FORMAT", "the format to write: " FORMAT_NAMES
#define FLAG_INPUT_SHAPE \
    .name = "input-shape", 0, "NAME=1,3,8", "give an input a shape, of numbers or names; repeatable", true
#define FLAG_TRUST_SHAPES \
    .name = "trust-shapes", 0, NULL, "trust declared shapes, and that axes of one name have one size", true
#define FLAG_DIM .name = "dim", 0, "NAME=SIZE", "give a symbolic dimension a fixed size; repeatable", true
#define FLAG_FULL .name = "full", 0, NULL, "print long tensors, as -o, `> NAME.graph` and `> NAME.txt` do"
#define FLAG_EXTERNAL_DATA \
    .name = "external-data", 0, "yes|no", "write the weights to a file beside the model, or into it", true
/* clang-format off */
#define FLAGS_OF_SURGERY \
    {.name = "inputs", 0, "A,B", "cut the graph so that these values are its inputs; `...` is the present ones", true}, \
    {.name = "outputs", 0, "C,D", "the same for its outputs", true}, \
    {.name = "rename", 0, "OLD=NEW", "rename an input, an output or another value; repeatable", true}, \
    {.name = "dtype", 0, "f16|f32", "convert weights and arithmetic, but not inputs and outputs", true}
/* All that decide which rewrites a run makes. */
#define FLAGS_OF_SETTINGS \
    {.name = "order", 0, "ORDER", "node-first, rule-first or saturate, the order for every pass", true}, \
    {.name = "walk", 0, "DIRECTION", "forward or backward, the direction in which every pass visits the nodes", true}, \
    {.name = "once", 0, NULL, "sweep the graph once in each pass, instead of until nothing changes", true}, \
    {.name = "pipeline", 0, "NAME", "run this pipeline instead of the default one", true}, \
    {.name = "set", 0, "OPTION=VALUE", "set an option that a rule file declares; repeatable", true}, \
    {.name = "disable", 0, "NAME", "skip this pass or rule; repeatable", true}, \
    {.name = "only", 0, "NAME", "run only this pass or rule, and what it requires; repeatable", true}, \
    {.name = "max-rewrites", 0, "N", "give up after N rewrites; 0 for no limit", true}, \
    {.name = "cost", 0, "COST", "what saturation minimises: nodes, tree, flops, work or the name of an fn", true, true}, \
    {.name = "max-nodes", 0, "N", "stop saturating at N e-nodes; 0 for no limit", true, true}, \
    {.name = "max-rounds", 0, "N", "stop saturating after N rounds; 0 for no limit", true, true}, \
    {.name = "max-seconds", 0, "S", "stop saturating after S seconds in a pass", true, true}, \
    {FLAG_INPUT_SHAPE}, \
    {FLAG_DIM}, \
    FLAGS_OF_SURGERY, \
    {.name = "opset", 0, "N", "upgrade the model to opset N before running the rules", true}, \
    {.name = "freeze", 0, NULL, "treat initializers as constants even if they are also inputs", true}, \
    {FLAG_TRUST_SHAPES}, \
    {.name = "discard-shapes", 0, "WHICH", "all or outputs, the declared shapes to ignore", true}, \
    {.name = "no-inference", 0, NULL, "skip type and shape inference", true}
/* clang-format on */

/* arguments.c */

/* Reads what follows the command's name. `--help` is a flag of every command. */
bool cli_parse(Cli *cli, char **words);
/* The value of the flag's last occurrence, or NULL. */
const char *cli_value(const Cli *cli, const char *flag);
Paths cli_values(Cli *cli, const char *flag);
void cli_write_help(Cli *cli);

/* numbers.c */

/* One that is 0 or more. Without the flag, `*number` stays as it is. */
ExitCode cli_read_number(Cli *cli, const char *flag, double *number);
/* `--jobs`, or else one for each core. */
ExitCode cli_read_jobs(Cli *cli, size_t *threads);

/* messages.c */

void cli_write_log(Cli *cli, const rg_log *log);
/* Prints what the log holds and clears it. */
void cli_flush(Cli *cli);
/* Logs an error with a pointer to the help, and returns EXIT_USAGE. */
PRINTF_LIKE(2) ExitCode cli_usage(Cli *cli, const char *format, ...);
ExitCode cli_exit_code(rg_status status);

/* files.c */

bool cli_names_rules(const char *path);
/* The rule files that -r and the operands name, folders searched. */
ExitCode cli_rule_files(Cli *cli, Paths *files);

/* load.c: what these return is freed with the Cli unless a comment says otherwise. */

/* Before all else: opens those of --plugin, and tries their entry points. False after an error. */
bool cli_load_plugins(Cli *cli);
/* Whether neither -r nor a plug-in gives any, so that the command's usual ones run. */
bool cli_rules_are_implied(const Cli *cli);
/* Compiles the files as one program, with -I and --plugin; NULL after an error. The caller frees it. */
rg_rules *cli_compile(Cli *cli, const Paths *files);
const rg_rules *cli_rules(Cli *cli, const Paths *files);
/* A set that the command itself needs, so no plug-in adds to it. */
const rg_rules *cli_builtin_rules(Cli *cli, const char *name);
/* The defaults; NULL after an error. */
rg_settings *cli_new_settings(Cli *cli, const rg_rules *rules);
/* Sets what the flags that are settings say. */
ExitCode cli_apply_settings(Cli *cli, rg_settings *settings);
/* Both of these. */
ExitCode cli_settings(Cli *cli, const rg_rules *rules, const rg_settings **result);
/* The lines of -e, joined. */
Str cli_expression(Cli *cli);
/* Reads -e if `path` is NULL, and standard input if it is `-`. NULL after an error. */
rg_graph *cli_read_graph(Cli *cli, const rg_rules *rules, const char *path);
/* The only operand, or else -e. Rules that are implied are only for a graph that names its dialect. */
ExitCode cli_read_operand(Cli *cli, const rg_rules *rules, bool are_implied, rg_graph **graph);
/* What --to says, or the name of the file that standard output is redirected to; else RG_FORMAT_AUTO. */
ExitCode cli_format(Cli *cli, rg_format *format);
/* For a graph that goes to standard output. */
unsigned cli_stream_flags(Cli *cli);
/* To the file or, for NULL, to standard output. */
rg_status cli_write_graph(Cli *cli, rg_graph *graph, const char *path, rg_format format, unsigned flags);

/* stats.c: the graph's types have been inferred. */
void cli_write_stats(Cli *cli, Graph *graph);

#endif
