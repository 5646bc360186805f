/* regraft tune. From the bottom up: candidates.c makes models and checks them, race.c times two against each other,
 * report.c prints, search.c decides what to try, and command.c reads the flags. */
#ifndef CLI_TUNE_TUNER_H
#define CLI_TUNE_TUNER_H

#include "cli/harness_setup.h"
#include "cli/oracle.h"
#include "cli/progress.h"
#include "measure/ratio.h"

/* A smaller gain does not count, however certain it is. */
#define WORTHWHILE_RATIO 0.99

/* How a model is made from the input. */
typedef struct CandidateConfig {
    const rg_rules *rules; /* NULL: it is left unchanged */
    bool takes_flags;      /* the settings on the command line apply */
    Paths assignments;     /* as for `--set` */
} CandidateConfig;

typedef struct Candidate {
    size_t number; /* the original is 0 */
    CandidateConfig config;
    uint64_t digest;
    Model model;
    const char *folder;    /* of its files, until they are removed */
    const char *rejection; /* why it cannot be used, or NULL */
    bool changes_results;  /* is the reason */
} Candidate;

typedef enum RaceEnd { RACE_FASTER, RACE_TIED, RACE_SLOWER, RACE_REJECTED } RaceEnd;

typedef struct Race {
    Candidate *challenger, *holder;
    RaceEnd end;
    Ratio ratio;
    double times[2]; /* the medians, in that order */
} Race;

typedef struct Tuner {
    Cli *cli;
    const rg_rules *rules;
    const rg_graph *input;
    Harness harness;
    bool checks_results;
    Oracle *oracle;    /* `--measure`, or NULL */
    bool reads_number; /* the command prints its measurement; else it is timed */
    double seconds;    /* after which a race takes no more pairs than it has to */
    Vec(Values) expected;
    Vec(Candidate *) candidates;
    Vec(Race) races;
    size_t repeats;  /* choices that gave a model that was there already */
    bool is_partial; /* not every combination has been tried */
    Progress progress;
} Tuner;

/* A function that is false or NULL has reported an error, or the program has been asked to stop. */

/* candidates.c */

/* Registers the input, and computes what the others must give. */
Candidate *candidate_original(Tuner *tuner, Model model);
/* An earlier one, if that is the same model. Otherwise a new one, which is saved and checked, or rejected. */
Candidate *candidate_make(Tuner *tuner, CandidateConfig config, const char *label);
/* Gives it the first line of the first error as its rejection. False if nothing more can be tried. */
bool candidate_reject(Tuner *tuner, Candidate *candidate, const Diags *diags);
void candidate_remove_files(Candidate *candidate);
bool candidate_save(Tuner *tuner, const Candidate *candidate, const SavePlan *plan);

/* race.c */

/* A rough time of the original, which shows that it can be measured. */
bool race_time_original(Tuner *tuner, double *time);
bool race_run(Tuner *tuner, Race *race);

/* report.c */

void report_start(Tuner *tuner, double time);
/* `race` is NULL for one that has had none. */
void report_row(Tuner *tuner, const Candidate *candidate, const Race *race);
void report_progress(Tuner *tuner, size_t done, size_t total, const char *what);
/* `race` is the winner's against the original; NULL if that is the winner. */
void report_end(Tuner *tuner, const Race *race);

/* search.c */

/* Finds the fastest, after the original has been registered. `*race` is as for `report_end`. */
bool search_fastest(Tuner *tuner, const rg_settings *given, const Race **race);

#endif
