/* What the files of the debugger share. A *position* is the number of steps that have been taken. */
#ifndef DEBUG_DEBUGGER_SESSION_H
#define DEBUG_DEBUGGER_SESSION_H

#include "debug/debugger/debugger.h"
#include "debug/explain/examine.h"

#define NO_POSITION UINT64_MAX

typedef enum EditKind { EDIT_DISABLE, EDIT_ENABLE, EDIT_APPLY } EditKind;

/* How the user has made the run differ from a plain one. Rules go by name, so that edits outlast a `reload`. */
typedef struct Edit {
    EditKind kind;
    uint64_t position;
    Str name;
    uint32_t serial; /* of the node that a rule is applied to */
    bool has_fired;  /* that rule, in the main run */
} Edit;

/* A step of a rule of the whole graph. The driver asks before it knows whether such a rule does anything. */
typedef struct WholeStep {
    uint64_t position;
    const Rule *rule;
    const Pass *pass;
} WholeStep;

typedef struct DebugRun DebugRun;
typedef void StepWatch(DebugRun *run, Graph *graph, const Event *step);

/* One run from the input, with the edits. */
struct DebugRun {
    Debugger *debugger;
    Verdict (*on_step)(DebugRun *run, Graph *graph, const Event *step); /* not for steps that the edits rule out */
    Replay replay;
    StepWatch *watch; /* of `debug_run_retrace`, with its context */
    void *context;
    Heap *heap;
    Diags *diags;
    Replayed result;
    uint64_t position, pass_position; /* now, and when the running pass began */

    bool *is_off; /* for each of the program's `defs` */
    bool has_switches;
    size_t next_edit;
    ManualStep manual_step;
    Edit *applying;
    const Val *options;
    Examiner *examiner;
};

typedef enum BreakKind { BREAK_RULE, BREAK_PASS, BREAK_NODE, BREAK_CONFLICT } BreakKind;

typedef struct Breakpoint {
    BreakKind kind;
    uint32_t number;
    Str name;        /* empty for a node that has none */
    uint32_t serial; /* of such a node */
} Breakpoint;

/* Where the main run is to stop. */
typedef struct Goal {
    uint64_t target;
    uint64_t shown_from, breaks_from; /* the first positions whose steps are printed, and heed breakpoints */
    const Breakpoint *hit;            /* what has led there */
} Goal;

typedef enum Move { MOVE_NONE, MOVE_ONWARD, MOVE_AGAIN, MOVE_QUIT } Move;

enum { MAX_ARGUMENTS = 2 };

struct Debugger {
    Heap *heap;
    Arena arena, scratch; /* the second lasts for one command */
    const Console *console;
    Writer *out;
    Diags *diags;
    Replay replay;
    const Compiled *annotated; /* once it is needed */
    Vec(Edit) edits;           /* by position */
    Vec(WholeStep) whole_steps;
    Vec(Breakpoint) breakpoints;
    uint32_t last_breakpoint, last_heeded; /* numbers: the second is what the first was on coming to the position */

    Goal goal;
    Move move;
    WholeStep guess; /* one that was let fire, in case it does nothing */
    bool guess_stops;
    size_t warnings_shown;
    SessionEnd end;
    Writer repeated; /* the command of an empty line */

    /* Where the prompt stands */
    DebugRun *run;
    Graph *graph;
    const Event *next; /* NULL at the end of the run */
    uint64_t position;
};

static inline const Program *debugger_program(const Debugger *debugger)
{
    return debugger->replay.compiled->program;
}

/* The files, each of which calls only those before it. */

/* arguments.c */

/* Each of these three reports what it cannot find or read. An empty name is the node of the next step. */
const Rule *arguments_find_rule(Debugger *debugger, Str name);
NodeId arguments_find_node(Debugger *debugger, Str name);
bool arguments_read_number(Debugger *debugger, Str word, uint64_t *number);
/* `kinds` has a bit for each DeclKind. `suggestion` may be NULL. */
const Def *arguments_find_def(const Debugger *debugger, unsigned kinds, Str name, Suggestion *suggestion);

/* output.c */

/* Adds the diagnostics of a run, from the `first` on, to the console's. */
void output_diagnostics(Debugger *debugger, const Diags *diags, size_t first);
/* `step 3: fold in pass tidy`, without a newline. */
void output_heading(const Debugger *debugger, uint64_t position, const Rule *rule, const Pass *pass);
/* The heading and the node, as one line. */
void output_step_line(const Debugger *debugger, Graph *graph, const Event *step);
/* The rule, its bindings, and the term before and after. */
void output_rewrite(Debugger *debugger, Graph *graph, const Event *step);
/* One line on the position and what comes next. */
void output_position(const Debugger *debugger);

/* run.c */

/* Fill in the first three members before. `observers` may be NULL. */
void debug_run_start(DebugRun *run, const Observer *observers);
void debug_run_close(DebugRun *run);
/* Has the main run start again, and stop at a position. */
void debug_run_again(Debugger *debugger, uint64_t position);
/* A run beside the main one, up to its position. `watch` sees each step, and may be NULL. False, with an error and
 * closed, if it was interrupted. */
bool debug_run_retrace(Debugger *debugger, DebugRun *run, StepWatch *watch, void *context, const Observer *observers);
/* A run that ends before its first step. */
void debug_run_to_start(Debugger *debugger, DebugRun *run);
/* False for what may turn out to be none. */
bool debug_run_is_step(const Debugger *debugger, const Event *step);
/* Whether `disable` keeps the rule from firing in the pass, which may be NULL. */
bool debug_run_is_off(const DebugRun *run, const Pass *pass, const Rule *rule);
/* Begun; the caller ends it. */
Examiner *debug_run_examiner(DebugRun *run, Graph *graph, const Event *moment);

/* breakpoints.c */

const Breakpoint *breakpoints_hit(DebugRun *run, Graph *graph, const Event *step);
void breakpoints_write_hit(Debugger *debugger, const Breakpoint *breakpoint);
void breakpoints_write(const Debugger *debugger);

/* edits.c */

/* Makes edits of what the settings disable. */
void edits_start(Debugger *debugger);
/* Before going back: forgets what was applied from there on, and lets later switches hold from there. */
void edits_rewind(Debugger *debugger, uint64_t position);
/* Forgets, with a warning, what the main run could not apply. */
void edits_drop_failed(Debugger *debugger);
void edits_write(const Debugger *debugger);

/* travel.c */

/* Says where the goal has led. */
void travel_announce(Debugger *debugger);

/* commands.c */

void commands_obey(Debugger *debugger, Str line);

/* The commands. An argument that is left out is empty, and the others are followed by a NUL. A command that fails
 * leaves an error in the console's `diags`, and changes nothing. */
typedef void Handler(Debugger *debugger, const Str *arguments);

Handler travel_step, travel_back, travel_goto, travel_continue, travel_reverse, travel_reload, travel_quit;
Handler breakpoints_add, breakpoints_delete;
Handler edits_apply, edits_disable, edits_enable;
Handler queries_show, queries_matches, queries_why, queries_origin, queries_status, queries_save;

#endif
