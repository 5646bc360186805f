/* regraft: rewrite graphs with rules.
 *
 * Load and compile rules, make settings for them, read or build a graph, run, and write or walk the graph. The library
 * keeps no global state, never prints and never exits.
 *
 * Ownership. What a function hands out through a pointer to a pointer is the caller's, to give to its `_free`, and is
 * NULL after a failure. Rules must outlive their settings and graphs. Strings are UTF-8. The library copies strings and
 * arrays, and owns those that it returns. A `data` pointer is only passed on, and must last as long as its callback may
 * be called. No other pointer may be NULL unless a comment says so; every `_free` accepts NULL.
 *
 * Threads may share compiled rules, and settings and tables that nobody changes. A graph or a log serves one thread at
 * a time. A callback runs on the thread that caused it, so those of shared rules may run on several at once.
 *
 * Later releases may add functions, and values to enums. */
#ifndef REGRAFT_H
#define REGRAFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined _WIN32
#define RG_API __declspec(dllexport)
#elif defined __GNUC__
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
    RG_FAILED = 1,    /* a file cannot be read or written, holds a mistake, or a rule or a callback said so */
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
/* Adds an error of your own, and returns RG_FAILED. */
RG_API rg_status rg_log_error(rg_log *log, const char *message);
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
 *   order           node-first, rule-first,      pipeline, disable, only   NAME
 *                   saturate                     max-nodes, max-rounds     N
 *   cost            nodes, tree, flops, work, FN max-seconds               S
 *   walk            forward, backward            set                       OPTION=VALUE
 *   max-rewrites    N                            input-shape               NAME=1,3,224,224
 *   discard-shapes  all, outputs                 dim                       NAME=1
 *   opset           N                            inputs, outputs           NAME,NAME
 *   dtype           f16, f32                     rename                    OLD=NEW
 *   external-data   yes, no: where the graph's weights go when it is saved after the run
 *   once, freeze, trust-shapes, check-each, no-inference, verify, status, profile   true, false */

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
    RG_FORMAT_ONNX = 5,
    RG_FORMAT_MLIR = 6,
    RG_FORMAT_JSON = 7
} rg_format;

/* For a name that `--to` takes, such as "dot"; else RG_FORMAT_AUTO. */
RG_API rg_format rg_format_named(const char *name);

/* Flags for graph text. */
enum {
    RG_ELIDE = 1,    /* leave long tensors out, so that the text is only for reading */
    RG_ALL_TYPES = 2 /* show every known type, not only the declared ones */
};

/* All take ONNX, MLIR, JSON or graph text, and set `*graph` to NULL unless they succeed. The first maps a model and its
 * external data, so those files must not be changed in place while the graph lives: one that shrinks raises SIGBUS. The
 * other two copy everything. `name` stands in for the path of the bytes. */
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

/* The file appears by rename, or not at all. It may be the file that the graph was read from. RG_MISUSE if it is a
 * rule file or a model's external data, or if the format is left to an extension that names none, such as `.png`. */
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

/* A batch is `regraft run` in steps that any executor can drive: set its keys and plan it, give the config to each
 * worker and each task to any of them, add the outcomes in the order of the tasks, and finish. Workers must see the
 * inputs and outputs under the same absolute paths. No file is mapped. The keys are flags of `run`:
 *
 *   input, require-fired                one more each time
 *   output, report, trace, dump-dir     PATH
 *   to                                  graph, term, dot, onnx, mlir, json
 *   in-place, resume, status, profile   true, false
 *   implied                             true if the user named no rules: graph text must then name its dialect
 *
 * Callbacks cannot travel, so rules that have any make only a local batch. */

RG_API rg_status rg_batch_new(const rg_settings *settings, rg_batch **batch, rg_log *log);
/* It takes rules with callbacks too, but those only for `rg_batch_run_one`, and without `resume`. */
RG_API rg_status rg_batch_new_local(const rg_settings *settings, rg_batch **batch, rg_log *log);
RG_API rg_status rg_batch_set(rg_batch *batch, const char *key, const char *value, rg_log *log);
RG_API rg_status rg_batch_plan(rg_batch *batch, size_t *task_count, rg_log *log);
/* The config: the rules, settings and keys, as bytes for `rg_worker_new`. */
RG_API rg_status rg_batch_recipe(const rg_batch *batch, rg_bytes **config, rg_log *log);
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

/* A worker compiles the config's rules, and threads may share it. A task may be repeated, even one that writes in
 * place. A file that fails has an outcome too. */
RG_API rg_status rg_worker_new(const void *config, size_t size, rg_worker **worker, rg_log *log);
RG_API rg_status rg_worker_run(const rg_worker *worker, const void *task, size_t size, rg_bytes **outcome, rg_log *log);
RG_API void rg_worker_free(rg_worker *worker);
/* Callbacks build, read and rewrite graphs through a context, which lasts until they return.
 *
 * A value is whatever an expression of a rule can be: a number, a list, a type, a value of the graph. It needs no
 * freeing, and lasts as long as its context. Two handles of one value of the graph are equal; other handles need not
 * be. A node stands for its first output.
 *
 * No function that takes a context needs checking. After a misuse, after `rg_fail`, and when memory has run out, all of
 * them do nothing and return zero (`rg_replace`, a reason), and the call that caused the callback ends with the status
 * and a message. A callback must return: no `longjmp`, no exception. It may not use or free the rules, the graph or the
 * log of that call. */

typedef struct rg_context rg_context;
typedef uint64_t rg_value;

#define RG_NONE UINT64_C(0)    /* `none`, such as an absent input */
#define RG_UNKNOWN UINT64_C(1) /* a fact that is not known */
#define RG_MAIN UINT64_C(2)    /* the main graph */

typedef void rg_visitor(rg_context *context, void *data);
typedef rg_value rg_function(rg_context *context, const rg_value *arguments, size_t count, void *data);

/* The node that a rule, an operator's callback or an event is about; else RG_NONE. */
RG_API rg_value rg_self(rg_context *context);
/* Ends the run, the building or the walk with RG_FAILED. */
RG_API void rg_fail(rg_context *context, const char *message);
/* RG_OK until the context has failed. `message` may be NULL; else it gets the reason, or NULL. */
RG_API rg_status rg_context_status(rg_context *context, const char **message);
/* Gives up only this try, or this node, for a reason that the status table shows. It returns RG_NONE. */
RG_API rg_value rg_decline(rg_context *context, const char *reason);

/* Making values. */

RG_API rg_value rg_bool(rg_context *context, int truth);
RG_API rg_value rg_int(rg_context *context, int64_t number);
RG_API rg_value rg_uint(rg_context *context, uint64_t number);
RG_API rg_value rg_float(rg_context *context, double number);
RG_API rg_value rg_string(rg_context *context, const char *text);
/* A string that may hold NULs. */
RG_API rg_value rg_text(rg_context *context, const char *bytes, size_t size);
/* An operator as a value, as `$f` binds it. */
RG_API rg_value rg_op(rg_context *context, const char *name);
/* Here and below, an array may be NULL if its count is 0. */
RG_API rg_value rg_list(rg_context *context, const rg_value *items, size_t count);
/* `dtype` is spelt as in rules, "f32"; NULL if unknown. `shape` is a list of integers, symbols, names of symbols and
 * RG_UNKNOWN, empty for a scalar. With RG_UNKNOWN for the list, the result is the dtype alone. */
RG_API rg_value rg_type(rg_context *context, const char *dtype, rg_value shape);
/* A constant of numbers, row-major and little-endian. `size`, in bytes, must be that of the type. */
RG_API rg_value rg_constant(rg_context *context, rg_value type, const void *elements, size_t size);
/* An attribute, for `rg_node`. */
RG_API rg_value rg_named(rg_context *context, const char *name, rg_value value);
/* `op(arguments)`, as a rule would write it: values of the graph, constants, numbers and RG_NONE are the inputs, and
 * of two attributes with one name the later wins. Only while building, and in functions, rules and passes. There it is
 * RG_UNKNOWN if the engine refuses the node, and joins the graph only if a rewrite uses it. */
RG_API rg_value rg_node(rg_context *context, const char *op, const rg_value *arguments, size_t count);
RG_API rg_value rg_node_with_outputs(rg_context *context, const char *op, const rg_value *arguments, size_t count,
                                     size_t outputs);
/* A built-in function of the rule language, such as "uses", "users" or "rank". */
RG_API rg_value rg_call(rg_context *context, const char *function, const rg_value *arguments, size_t count);

/* Reading values. Asking a value for what it does not have is no misuse, and gives zero: 0, NULL or RG_NONE. */

typedef enum rg_kind {
    RG_KIND_NONE = 0,
    RG_KIND_UNKNOWN = 1,
    RG_KIND_BOOL = 2,
    RG_KIND_INT = 3,
    RG_KIND_FLOAT = 4,
    RG_KIND_STRING = 5,
    RG_KIND_LIST = 6,
    RG_KIND_SYMBOL = 7, /* a dimension that is no number */
    RG_KIND_TYPE = 8,
    RG_KIND_ATTRIBUTES = 9,
    RG_KIND_OPERATOR = 10,
    RG_KIND_CONSTANT = 11,
    RG_KIND_INPUT = 12, /* of a graph; to a rule, also what a nested graph reads from outside */
    RG_KIND_NODE = 13,  /* or a further output of one */
    RG_KIND_GRAPH = 14,
    RG_KIND_UINT = 15,    /* an integer from 2^63 up */
    RG_KIND_BLOCK = 16,   /* as `successors` lists it; `rg_call` of "arguments" gives its arguments */
    RG_KIND_ARGUMENT = 17 /* of a block: a value of the graph */
} rg_kind;

RG_API rg_kind rg_kind_of(rg_context *context, rg_value value);
/* These say whether it is such a number, and only then store it. A scalar constant counts as its number, a boolean as
 * an integer, and an integer as a float. */
RG_API int rg_to_int(rg_context *context, rg_value value, int64_t *number);
RG_API int rg_to_uint(rg_context *context, rg_value value, uint64_t *number);
RG_API int rg_to_float(rg_context *context, rg_value value, double *number);
/* Also the text of a type or an attribute that compiler IR has only as such, like `!llvm.ptr`. Its kind is
 * RG_KIND_TYPE, and `rg_call` of "opaque" makes one. */
RG_API const char *rg_to_string(rg_context *context, rg_value value);
/* The same, with the number of its bytes. `size` may be NULL. */
RG_API const char *rg_to_text(rg_context *context, rg_value value, size_t *size);
/* Of a type or a symbol, as messages show it: `sequence(f32[2])`, `2*N+1`. */
RG_API const char *rg_spelling(rg_context *context, rg_value value);
/* A constant's numbers, as `rg_constant` takes them. They may be unaligned. `size` may be NULL. */
RG_API const void *rg_elements(rg_context *context, rg_value constant, size_t *size);
/* Of a list, or of a set of attributes, whose items are sets of one. */
RG_API size_t rg_item_count(rg_context *context, rg_value list);
RG_API rg_value rg_item(rg_context *context, rg_value list, size_t index);
/* Of a value of the graph, a graph, a block, a symbol, an operator, or a single attribute. */
RG_API const char *rg_name(rg_context *context, rg_value value);
/* Of a value of the graph, a constant or a type. What is not known is NULL for the first, RG_UNKNOWN for the others. */
RG_API const char *rg_dtype(rg_context *context, rg_value value);
RG_API rg_value rg_shape(rg_context *context, rg_value value);
RG_API rg_value rg_type_of(rg_context *context, rg_value value);

RG_API const char *rg_operator(rg_context *context, rg_value node);
/* Whether it is a node of that operator. */
RG_API int rg_is(rg_context *context, rg_value node, const char *op);
/* Its effective value, the default included. It also looks into a set of attributes. */
RG_API rg_value rg_attribute(rg_context *context, rg_value node, const char *name);
/* The set of those that it stores, as `..attrs` binds them. */
RG_API rg_value rg_attributes(rg_context *context, rg_value node);
/* Of a node or a graph. */
RG_API size_t rg_input_count(rg_context *context, rg_value owner);
RG_API rg_value rg_input(rg_context *context, rg_value owner, size_t index);
RG_API size_t rg_output_count(rg_context *context, rg_value owner);
RG_API rg_value rg_output(rg_context *context, rg_value owner, size_t index);
/* The nodes and constants of RG_MAIN or of a nested graph, each before its users. RG_NONE follows the last. In a
 * graph that has blocks, each block comes too, and then its arguments, before its nodes. */
RG_API rg_value rg_first(rg_context *context, rg_value graph);
RG_API rg_value rg_next(rg_context *context, rg_value node);

/* Building and walking. A graph that is built is in the dialect that the rules use, if any. */

RG_API rg_status rg_graph_build(const rg_rules *rules, const char *name, rg_visitor *build, void *data,
                                rg_graph **graph, rg_log *log);
/* Only while building. `type` may be RG_UNKNOWN. The second gives a node or a constant a name, which may be NULL, and a
 * type, and returns it as a value of the graph. */
RG_API rg_value rg_add_input(rg_context *context, const char *name, rg_value type);
RG_API rg_value rg_declare(rg_context *context, rg_value value, const char *name, rg_value type);
RG_API void rg_add_output(rg_context *context, rg_value value);

RG_API rg_status rg_graph_walk(rg_graph *graph, rg_visitor *walk, void *data, rg_log *log);
/* A walk without a callback. The context is the graph's, and lasts until that is next run, walked, viewed or freed, or
 * runs out of memory. Only `rg_context_status` tells of a failure in it. */
RG_API rg_status rg_graph_view(rg_graph *graph, rg_context **context, rg_log *log);

/* Extending the language. Add each of these before loading the rules that name it. The engine decides when and how
 * often to call them, so but for a pass, the answer must depend on nothing but the arguments and the graph. */

/* A function for conditions and results, of `min` to `max` arguments. */
RG_API rg_status rg_rules_add_function(rg_rules *rules, const char *name, size_t min, size_t max, rg_function *function,
                                       void *data, rg_log *log);

/* A rule, which runs where a pass or a pipeline names it. It is tried on the nodes of `operators`, an array that ends
 * with NULL, for which `predicate` gives true; either may be NULL for all. Both callbacks are given the node's inputs.
 * `rewrite` returns what replaces the node, or a list with an item for each output, or RG_NONE to leave it. A list of
 * one RG_NONE removes an effect.
 *
 * The engine checks the result as that of any rule. As with a pattern, it refuses it if the node, or one whose inputs
 * were read, has an attribute that is not at its default and was not asked for. */
RG_API rg_status rg_rules_add_rule(rg_rules *rules, const char *name, const char *const *operators,
                                   rg_function *predicate, rg_function *rewrite, void *data, rg_log *log);

/* A native pass is called once each time that it runs, and changes the graph with `rg_replace`. Like any pass, it is
 * not run again while the graph is as it left it. */
RG_API rg_status rg_rules_add_pass(rg_rules *rules, const char *name, rg_visitor *pass, void *data, rg_log *log);
/* Takes a result as a rule returns it, and makes the same checks but that of attributes. Returns NULL, or else why
 * nothing was changed. That text lasts until the next call, and every call ends the life of all values and strings but
 * the values that are still in the graph. `rg_next` still takes `node`, and skips the new nodes. */
RG_API const char *rg_replace(rg_context *context, rg_value node, rg_value result);

/* Adds an operator to the dialect that `use NAME` selects, which its first operator creates. `signature` is what would
 * follow `op` in a rule file, without a meaning: "Shl(a, by=1)", "Add(a, b) commutative".
 *
 * `infer` is given the node's inputs, and returns its type, or RG_UNKNOWN; it declines a node that cannot run.
 * `evaluate` is given a constant for each input, and returns a constant or a number, or declines. For several outputs
 * each returns a list. Either may be NULL. A number as an input takes the dtype of the node's first typed input. */
RG_API rg_status rg_rules_add_operator(rg_rules *rules, const char *dialect, const char *signature, rg_function *infer,
                                       rg_function *evaluate, void *data, rg_log *log);

/* Watching a run. */

typedef enum rg_event_kind {
    RG_EVENT_PASS_BEGIN = 0,
    RG_EVENT_PASS_END = 1,
    RG_EVENT_ROUND = 2,     /* one begins */
    RG_EVENT_FIRED = 3,     /* the node is about to be replaced; a native pass has no node, and has acted already */
    RG_EVENT_CONDITION = 4, /* these three are what the status table counts */
    RG_EVENT_REFUSED = 5,
    RG_EVENT_LOST = 6
} rg_event_kind;

/* Only the library makes one, so later releases may add members at the end. */
typedef struct rg_event {
    rg_event_kind kind;
    const char *pass;
    const char *rule;   /* or NULL */
    const char *reason; /* why it did not fire, or the rule that it lost to; or NULL */
    uint64_t round;     /* of this run of the pass, from 1 */
    uint64_t count;     /* how many firings it stands for */
} rg_event;

typedef void rg_watcher(rg_context *context, const rg_event *event, void *data);

/* For later runs on the graph. It may read the graph, and stop the run with `rg_fail`. NULL ends the watching. */
RG_API void rg_graph_watch(rg_graph *graph, rg_watcher *watcher, void *data);

/* A plug-in is a shared library for `regraft COMMAND --plugin FILE`. It is not linked with this library, since the
 * program provides these functions. `RG_PLUGIN(my_function);` names its entry point, which may add to the rules and
 * load some, but not compile them. That is called for each set of rules that the program makes, before any file is
 * loaded into it, so it may be called several times. */

/* It changes only if a plug-in has to be built again. */
#define RG_PLUGIN_INTERFACE 1

typedef struct rg_plugin {
    int interface_version;
    const char *(*version)(void); /* `rg_version`, which shows whose functions it calls */
    rg_status (*extend)(rg_rules *rules, rg_log *log);
} rg_plugin;

#ifdef __cplusplus
}
#define RG_EXTERN extern "C"
#else
#define RG_EXTERN extern
#endif

#define RG_PLUGIN(extend)                            \
    RG_EXTERN RG_API const rg_plugin regraft_plugin; \
    const rg_plugin regraft_plugin = {RG_PLUGIN_INTERFACE, rg_version, extend}

#endif
