/* regraft: rewrite graphs with rules.
 *
 * Load and compile rules, make settings for them, read a graph, run, and write the graph. Each object must outlive
 * those that were made from it. The library keeps no global state, never prints and never exits.
 *
 * Threads may share compiled rules, and settings that nobody changes. A graph or a log serves one thread at a time.
 * No pointer may be NULL unless a comment says so; every `_free` accepts NULL. Strings are UTF-8, and are copied. */
#ifndef REGRAFT_H
#define REGRAFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define RG_API __attribute__((visibility("default")))
#else
#define RG_API
#endif

typedef struct rg_log rg_log;
typedef struct rg_rules rg_rules;
typedef struct rg_settings rg_settings;
typedef struct rg_graph rg_graph;
typedef struct rg_table rg_table;
typedef struct rg_bytes rg_bytes;
typedef struct rg_batch rg_batch;
typedef struct rg_worker rg_worker;

/* Whatever is not RG_OK comes with an error in the log. */
typedef enum rg_status {
    RG_OK = 0,
    RG_FAILED = 1,    /* a file cannot be read or written, holds a mistake, or a rule said `error(...)` */
    RG_MISUSE = 2,    /* a wrong argument, or a call out of turn */
    RG_UNSETTLED = 3, /* the rules reached no fixed point */
    RG_NO_MEMORY = 4  /* the object that the call was working on is now empty, and can only be freed */
} rg_status;

RG_API const char *rg_version(void);

/* The log collects errors and warnings, ready to print: each has one or more lines, and ends in a newline. */

typedef enum rg_severity { RG_WARNING = 0, RG_ERROR = 1 } rg_severity;

RG_API rg_log *rg_log_new(void); /* NULL if memory runs out */
RG_API size_t rg_log_count(const rg_log *log);
/* NULL past the last. The text lasts until the log is next given to a function that changes it. `severity` may be
 * NULL. */
RG_API const char *rg_log_message(const rg_log *log, size_t index, rg_severity *severity);
RG_API void rg_log_clear(rg_log *log);
RG_API void rg_log_free(rg_log *log);

/* Rules: load any number of files, then compile once. A run applies the files in the order of loading. */

RG_API rg_status rg_rules_new(rg_rules **rules, rg_log *log);
/* Later imports are also looked for in this folder. */
RG_API rg_status rg_rules_include(rg_rules *rules, const char *folder, rg_log *log);
/* `name` is a built-in set such as "onnx", or else a file. */
RG_API rg_status rg_rules_load(rg_rules *rules, const char *name, rg_log *log);
/* `name` stands for the text in messages. */
RG_API rg_status rg_rules_parse(rg_rules *rules, const char *name, const char *text, size_t size, rg_log *log);
/* After a load has failed this fails too, but may first report further mistakes. */
RG_API rg_status rg_rules_compile(rg_rules *rules, rg_log *log);
RG_API void rg_rules_free(rg_rules *rules);

/* Settings say how compiled rules are run. Keys and values are spelt as the flags of `regraft run` are, without dashes
 * in front:
 *
 *   order           node-first, rule-first       pipeline, disable, only   NAME
 *   walk            forward, backward            set                       OPTION=VALUE
 *   max-rewrites    N                            input-shape               NAME=1,3,224,224
 *   discard-shapes  all, outputs                 dim                       NAME=1
 *   opset           N
 *   once, freeze, check-each, no-inference, verify, status, profile   true, false */

RG_API rg_status rg_settings_new(const rg_rules *rules, rg_settings **settings, rg_log *log);
RG_API rg_status rg_settings_set(rg_settings *settings, const char *key, const char *value, rg_log *log);
RG_API void rg_settings_free(rg_settings *settings);

/* Graphs. Each is read for the compiled rules that may run on it; to only convert one, compile no files at all. */

typedef enum rg_format {
    RG_FORMAT_AUTO = 0, /* by the path's extension if there is one to go by, else as the graph was read */
    RG_FORMAT_TEXT = 1, /* bare terms if it was read as such and still is, else graph text */
    RG_FORMAT_GRAPH = 2,
    RG_FORMAT_TERM = 3,
    RG_FORMAT_DOT = 4,
    RG_FORMAT_ONNX = 5
} rg_format;

/* Flags for graph text. */
enum {
    RG_ELIDE = 1,    /* leave long tensors out, so that the text is only for reading */
    RG_ALL_TYPES = 2 /* show every known type, not only the declared ones */
};

/* All take ONNX or graph text, and set `*graph` to NULL unless they succeed. The first maps a model and its external
 * data, so those files must not be changed in place while the graph lives: one that shrinks raises SIGBUS. The other
 * two copy everything. `name` stands in for the path of the bytes. */
RG_API rg_status rg_graph_read(const rg_rules *rules, const char *path, rg_graph **graph, rg_log *log);
RG_API rg_status rg_graph_read_unmapped(const rg_rules *rules, const char *path, rg_graph **graph, rg_log *log);
RG_API rg_status rg_graph_parse(const rg_rules *rules, const char *name, const void *bytes, size_t size,
                                rg_graph **graph, rg_log *log);

/* After RG_FAILED or RG_UNSETTLED the graph is whole, and holds the rewrites made until then. */
RG_API rg_status rg_run(const rg_settings *settings, rg_graph *graph, rg_log *log);

/* Operators, those in nested graphs and local functions included; not inputs or constants. */
RG_API size_t rg_graph_node_count(const rg_graph *graph);
/* How often rules of that name have fired in all runs on the graph; for NULL, all rules. */
RG_API uint64_t rg_graph_fired(const rg_graph *graph, const char *rule);

/* The file appears by rename, or not at all. It may be the file that the graph was read from. */
RG_API rg_status rg_graph_save(rg_graph *graph, const char *path, rg_format format, unsigned flags, rg_log *log);
RG_API rg_status rg_graph_write(rg_graph *graph, int descriptor, rg_format format, unsigned flags, rg_log *log);
/* The bytes are followed by a NUL, and last until the graph is printed again or freed. `size` may be NULL. */
RG_API rg_status rg_graph_print(rg_graph *graph, rg_format format, unsigned flags, const char **bytes, size_t *size,
                                rg_log *log);
RG_API void rg_graph_free(rg_graph *graph);

/* The status table has a row for each enabled rule of each pass that ran. */

typedef enum rg_column {
    RG_COLUMN_FIRED = 0,
    RG_COLUMN_CONDITION = 1, /* nodes at which the pattern matched, but a condition did not hold */
    RG_COLUMN_REFUSED = 2,   /* nodes at which one of the engine's checks stopped it */
    RG_COLUMN_LOST = 3       /* nodes at which another rule came first */
} rg_column;

/* What the runs on the graph with the setting `status` or `profile` have counted. It needs no other object to live. */
RG_API rg_status rg_table_new(const rg_graph *graph, rg_table **table, rg_log *log);
/* As `regraft run --status` prints it, with rounds and reasons. */
RG_API const char *rg_table_text(const rg_table *table);
RG_API size_t rg_table_row_count(const rg_table *table);
/* NULL, or 0, past the last row. */
RG_API const char *rg_table_pass(const rg_table *table, size_t row);
RG_API const char *rg_table_rule(const rg_table *table, size_t row);
RG_API uint64_t rg_table_cell(const rg_table *table, size_t row, rg_column column);
RG_API void rg_table_free(rg_table *table);

/* Bytes for another process, which must have the same release of the library. Their layout is no promise. They are
 * checked for damage, not for malice, so take them only from whom you trust. */

RG_API const void *rg_bytes_data(const rg_bytes *bytes);
RG_API size_t rg_bytes_size(const rg_bytes *bytes);
RG_API void rg_bytes_free(rg_bytes *bytes);

/* Every text that compiled rules were loaded from, imports included; not what was registered from C. Unpacking repeats
 * those loads, and reads no file. */
RG_API rg_status rg_rules_pack(const rg_rules *rules, rg_bytes **packed, rg_log *log);
RG_API rg_status rg_rules_unpack(rg_rules *rules, const void *packed, size_t size, rg_log *log);

/* A batch is `regraft run` in steps that any executor can drive: set its keys and plan it, give the recipe to each
 * worker and each task to any of them, add the outcomes in the order of the tasks, and finish. Workers must see the
 * inputs and outputs under the same absolute paths. No file is mapped. The keys are flags of `run`:
 *
 *   input, require-fired              one more each time      to                                  graph, term, dot,
 * onnx output, report, trace, dump-dir   PATH                    in-place, resume, status, profile   true, false
 *   implied   true if the user named no rules: graph text must then name its dialect itself */

RG_API rg_status rg_batch_new(const rg_settings *settings, rg_batch **batch, rg_log *log);
RG_API rg_status rg_batch_set(rg_batch *batch, const char *key, const char *value, rg_log *log);
RG_API rg_status rg_batch_plan(rg_batch *batch, size_t *task_count, rg_log *log);
RG_API rg_status rg_batch_recipe(const rg_batch *batch, rg_bytes **recipe, rg_log *log);
RG_API rg_status rg_batch_task(const rg_batch *batch, size_t index, rg_bytes **task, rg_log *log);
/* RG_OK also if the file failed; its messages go to the log. A NULL outcome says that its workers died. `entry` is the
 * file's JSON object in the report. Like `totals`, the report's other keys, it lasts until the batch next changes. */
RG_API rg_status rg_batch_add(rg_batch *batch, const void *outcome, size_t size, const char **entry, rg_log *log);
/* Only now does the report appear. The table is added up over the files, and is the caller's to free. */
RG_API rg_status rg_batch_finish(rg_batch *batch, const char **totals, rg_table **table, rg_log *log);
/* For one input, instead of all between setting and finishing. Unless `input` is NULL, the key of that name only names
 * these bytes; external data is not looked for if the name is in angle brackets. `entry` is NULL if no job began. */
RG_API rg_status rg_batch_run_one(rg_batch *batch, const void *input, size_t size, const char **entry, rg_log *log);
/* What that has made, if it had no output to write; else NULL. It lasts as long as the batch. */
RG_API const void *rg_batch_result(const rg_batch *batch, size_t *size);
RG_API void rg_batch_free(rg_batch *batch);

/* A worker compiles the recipe's rules, and threads may share it. A task may be repeated, even one that writes in
 * place. A file that fails has an outcome too. */
RG_API rg_status rg_worker_new(const void *recipe, size_t size, rg_worker **worker, rg_log *log);
RG_API rg_status rg_worker_run(const rg_worker *worker, const void *task, size_t size, rg_bytes **outcome, rg_log *log);
RG_API void rg_worker_free(rg_worker *worker);

#ifdef __cplusplus
}
#endif

#endif
