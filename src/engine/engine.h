/* Loading rules, and reading, running and writing a graph: all that the C API, a batch and the program share. Each
 * function is false or NULL after an error. If memory runs out it jumps, so the caller sets the traps of the handle's
 * heap and of the diagnostics. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "engine/footprint.h"
#include "engine/handles.h"

/* log.c: as the `rg_log_` functions. */

size_t log_count(const rg_log *log);
const char *log_message(const rg_log *log, size_t index, rg_severity *severity);
void log_clear(rg_log *log);

/* rules.c */

/* The built-in set that is run if no rules are named. */
#define ENGINE_DEFAULT_RULES "onnx"
#define ENGINE_RUNTIME_RULES "backends/onnxruntime"

/* The files of rules/, which the build generates. Ends with a zero entry. */
extern const BuiltinFile engine_library[];

/* Gives the handle's program the built-in dialects and rule files. */
void engine_link_program(rg_rules *rules);
/* Gives a zeroed handle an empty program, with the built-in dialects and rules. */
void engine_start_rules(rg_rules *rules);
/* The same for a handle that takes its trap from `parent` and closes with it. */
rg_rules *engine_new_rules(Heap *parent);
/* Without `text`, the name says where to find it. */
bool engine_load_rules(rg_rules *rules, const char *name, const Str *text, Diags *diags);
/* After all other rules: adds those that the setting `opset` runs. They change nothing else, so a caller that knows
 * the settings can save their time. */
void engine_load_version_rules(rg_rules *rules, Diags *diags);
/* The same for the setting `dtype`. */
void engine_load_dtype_rules(rg_rules *rules, Diags *diags);
/* Seals them, whether or not it succeeds. */
bool engine_compile(rg_rules *rules, Diags *diags);
/* The meanings of the operators of the program's dialect, for proofs. NULL also if it has none. */
const Program *engine_element_rules(Heap *heap, const Program *program, Diags *diags);
/* The one that the rules use, or else that of ENGINE_DEFAULT_RULES. */
const Dialect *engine_dialect(const rg_rules *rules);

/* plugins.c, for the program alone */

/* Lets each plug-in add to rules that hold nothing yet. After an error they may be sealed, or exhausted. */
bool engine_extend(rg_rules *rules, const Plugins *plugins, rg_log *log);

/* settings.c */

bool engine_set(rg_settings *settings, const char *key, const char *value, Diags *diags);

/* read.c */

/* Gives a zeroed handle an empty graph. The rules have been compiled. */
void engine_start_graph(rg_graph *graph, const rg_rules *rules, const char *path);
/* Fills it from a copy of `*given`, or else from the file at its path. */
bool engine_read(rg_graph *graph, const Str *given, Diags *diags);

typedef struct OpenRequest {
    const rg_rules *rules;
    const char *path;
    Str text;               /* if it has no data, the file is read */
    bool rules_are_implied; /* nobody named them, so text that names no dialect is RG_MISUSE */
} OpenRequest;

/* Starts and reads a graph that takes its trap from `parent` and closes with it at the latest. */
rg_status engine_open(Heap *parent, const OpenRequest *request, rg_graph **result, Diags *diags);
/* Takes NULL too. */
void engine_close(rg_graph *graph);
/* Runs on fresh copies of the graph as it was read. Both must outlive the replay. */
Replay engine_replay(rg_graph *graph, const rg_settings *settings);

/* run.c */

/* What follows a run, beside what its settings ask for. Zero is nothing. */
typedef struct RunHooks {
    const Observer *observers;
    const Controller *controller;
    bool is_timed;
} RunHooks;

RunEnd engine_run(rg_graph *graph, const rg_settings *settings, RunHooks hooks, Diags *diags);
rg_status engine_status(RunEnd end);
/* How often the rules of that name have fired on the graph; all rules, for NULL. */
uint64_t engine_fired(const rg_graph *graph, const char *rule);

/* write.c */

typedef struct SavePlan {
    const char *path;
    rg_format format;
    unsigned flags;
    unsigned data_rights; /* from `footprint_data_rights` */
    const FileSeal *seal; /* may be NULL */
    bool is_temporary;    /* so what its format drops is no loss */
    bool *is_folder_due;  /* may be NULL; see AtomicFile */
} SavePlan;

/* What RG_FORMAT_AUTO means for this graph and path, which may be empty. */
const Format *engine_output_format(const rg_graph *graph, const char *path, rg_format format);
/* For a graph whose only output this is: sets the rights, or refuses the path. It writes nothing, so it can come
 * before a run. */
bool engine_plan_save(const rg_graph *graph, Heap *heap, Replacing replacing, SavePlan *plan, Diags *diags);
bool engine_save(const rg_graph *graph, const SavePlan *plan, Diags *diags);
bool engine_write(const rg_graph *graph, int descriptor, rg_format format, unsigned flags, Diags *diags);
bool engine_print(const rg_graph *graph, Writer *out, rg_format format, unsigned flags, Diags *diags);

#endif
