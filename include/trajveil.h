/* trajveil: share and use GPS trajectories without exposing anyone.
 *
 * Every command of the `trajveil` program is a job here, with the same options:
 *
 *     tv_job *job;
 *     tv_job_new("publish", &job);
 *     tv_job_add_input(job, "points.csv");
 *     tv_job_set(job, "epsilon", "0.5");
 *     tv_job_set(job, "output", "release");
 *     if (tv_job_run(job) != TV_OK) puts(tv_job_error(job));
 *     tv_job_free(job);
 *
 * The library never exits, prints or keeps global state. One job belongs to one thread at a time; separate
 * jobs may run at once. Strings that a job returns live until it is freed. */
#ifndef TRAJVEIL_H
#define TRAJVEIL_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TV_API __attribute__((visibility("default")))

/* The first four are the program's exit codes. */
typedef enum {
    TV_OK = 0,
    TV_FAILED = 1,    /* bad input, or a failure such as a full disk */
    TV_BAD_USAGE = 2, /* an unknown option, or a value that it cannot take */
    TV_REFUSED = 3,   /* a privacy verdict: budget spent, too few people, a leak found */
    TV_CANCELLED = 4,
} tv_status;

TV_API const char *tv_version(void);

/* ---- Commands and their options ---- */

typedef struct {
    const char *name;
    const char *summary;
    const char *arguments; /* as in a usage line: "INPUT... -o DIR" */
    const char *example;
    const char *details;
} tv_command_info;

typedef struct {
    const char *name;     /* without dashes */
    const char *value;    /* what it takes, such as "FILE"; NULL for a flag */
    const char *fallback; /* the default, or NULL */
    const char *help;
    char letter; /* the short form, or 0 */
    bool required;
} tv_option_info;

/* NULL past the last one. */
TV_API const tv_command_info *tv_command_at(size_t index);

/* ---- Jobs ---- */

typedef struct tv_job tv_job;

/* Any member may be NULL. Calls never overlap, but may come from a worker thread. What they are told can be
 * private: it is for the operator. */
typedef struct {
    void (*notice)(void *data, const char *message);
    void (*progress)(void *data, const char *step, double fraction);
    void *data;
} tv_observer;

/* TV_BAD_USAGE for an unknown command. */
TV_API tv_status tv_job_new(const char *command, tv_job **job);
TV_API void tv_job_free(tv_job *job);

TV_API const tv_command_info *tv_job_command(const tv_job *job);
/* NULL past the last one. */
TV_API const tv_option_info *tv_job_option_at(const tv_job *job, size_t index);

/* Values are spelled as on the command line ("200m", "07:00"); a flag takes "true" or "false". */
TV_API tv_status tv_job_set(tv_job *job, const char *option, const char *value);
/* A file, a folder, or "-" for standard input. */
TV_API tv_status tv_job_add_input(tv_job *job, const char *path);
TV_API void tv_job_observe(tv_job *job, tv_observer observer);

/* Runs the job, once. With the option "output" it also saves the result, and checks that place before any
 * budget is spent. A job on which a call has failed does not run. */
TV_API tv_status tv_job_run(tv_job *job);
/* Makes a running job return TV_CANCELLED soon. Safe from any thread and from a signal handler. */
TV_API void tv_job_cancel(tv_job *job);
/* Why the last call failed, and what to do; empty after success. */
TV_API const char *tv_job_error(const tv_job *job);

/* ---- Results of a job that has run ---- */

/* The receipt of a release, or the figures of any other command, as JSON; NULL where there are none. */
TV_API const char *tv_job_json(const tv_job *job);
/* The outcome in words, or the JSON if the option "json" is set. */
TV_API const char *tv_job_text(const tv_job *job);
/* The report as a page that needs no network; NULL where there is none. */
TV_API const char *tv_job_report(const tv_job *job);
/* Saves the result whole or not at all. It costs no further budget, and may be tried again. */
TV_API tv_status tv_job_save(tv_job *job, const char *path, bool force);

/* ---- Tables in memory, through the Arrow C interfaces ---- */

struct ArrowArrayStream;
struct ArrowSchema;
struct ArrowArray;

/* A table in place of a file: an input where `option` is NULL, or the value of an option such as "history".
 * The job takes the stream over, even if the call fails, and releases it once it has run. */
TV_API tv_status tv_job_add_table(tv_job *job, const char *option, struct ArrowArrayStream *stream);
/* For each name of an input's columns, what the job would read from it ("user", "time"...), or NULL. */
TV_API tv_status tv_job_find_columns(tv_job *job, const char *const *names, size_t count, const char **roles);

/* The result's tables, the main one first, such as "routes.csv". NULL past the last one. */
TV_API const char *tv_job_table_name(const tv_job *job, size_t index);
/* A copy of a table as a record batch, which the caller releases. It may outlive the job. */
TV_API tv_status tv_job_export_table(tv_job *job, size_t index, struct ArrowSchema *schema,
                                     struct ArrowArray *array);

/* ---- Clusters, for publish, synth and flows ----
 *
 * Workers keep the points in shards, and answer questions with true sums. The driver's job charges the
 * ledger, asks, and adds the noise. The guarantee needs every person to be whole in one shard, and every
 * shard to be counted once. All machines run the same build, and trust each other. */

typedef struct {
    const void *bytes;
    size_t size;
} tv_bytes;

typedef struct {
    size_t good, without_position, bad;
    bool people_unknown; /* there was no person column */
} tv_row_counts;

/* Both are called on the thread that runs the driver's job. */
typedef struct {
    /* Has tv_job_pack() make all shards, and gives the total of their counts. */
    tv_status (*load)(void *data, bool as_trips, tv_row_counts *counts);
    /* Has tv_job_answer() add up all shards. The sums must last until the next call. */
    tv_status (*ask)(void *data, tv_bytes question, tv_bytes *sums);
    void *data;
} tv_cluster;

/* On the driver, in place of inputs. */
TV_API tv_status tv_job_use_cluster(tv_job *job, tv_cluster cluster);
/* On a worker, in place of tv_job_run(): reads the job's inputs into a shard. */
TV_API tv_status tv_job_pack(tv_job *job, bool as_trips, tv_bytes *shard, tv_row_counts *counts);
/* Adds up the answer of one shard, which may be empty, and `count` earlier answers. The total lasts until the
 * next call, in which it may be one of the earlier ones. */
TV_API tv_status tv_job_answer(tv_job *job, tv_bytes question, tv_bytes shard, const tv_bytes *earlier,
                               size_t count, tv_bytes *total);

#ifdef __cplusplus
}
#endif
#endif
