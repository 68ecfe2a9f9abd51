/* A command joins the layers: it reads, calls one mechanism or analysis, and fills a result. */
#pragma once

#include "io/read.h"
#include "release/result.h"
#include "tally/locate.h"

typedef enum {
    TV_OUTPUT_NONE,
    TV_OUTPUT_FOLDER,        /* all parts */
    TV_OUTPUT_SHEET,         /* the first part, in the format of the path's extension */
    TV_OUTPUT_OPTIONAL_PAGE, /* the report, as a private file */
} tv_output_kind;

/* Groups of shared options. */
enum {
    TV_TAKES_INPUT = 1,   /* INPUT... and the options for reading */
    TV_TAKES_DATASET = 2, /* --dataset */
    TV_TAKES_PRIVACY = 4, /* --epsilon, --delta, --unit, --region */
    TV_TAKES_JSON = 8,
    TV_TAKES_WORDS = 16,  /* arguments that are not inputs; they too arrive in `inputs` */
    TV_TAKES_MEMORY = 32, /* --memory, which TV_TAKES_PRIVACY brings too */
};

typedef struct {
    tv_context *ctx;
    tv_scope *scope; /* lives as long as the result */
    tv_paths inputs;
    tv_cluster cluster; /* zeroed, unless it stands in for the inputs */
    tv_read_settings read;
    const char *output; /* NULL where the result stays in memory */
    bool force, json, quiet;
    bool charged; /* the ledger holds this release */
    int64_t threads, memory;
    const char *state, *dataset, *write;
    tv_privacy privacy;
    const char *region_text;
    const tv_region *region;  /* NULL where not given */
    const tv_option *options; /* the command's own, which fill `settings`; may be NULL */
    void *settings;
} tv_request;

typedef struct {
    tv_command_info info;
    unsigned takes;
    tv_output_kind output;
    bool without_positions;   /* in the main table of its release */
    const tv_option *options; /* may be NULL */
    size_t settings_size;
    tv_status (*run)(tv_request *request, tv_result *result);
} tv_command;

/* A job for a command that the library does not list, such as the gateway's. */
tv_status tv_job_of(const tv_command *command, tv_job **job);

/* Reads the request's inputs. */
tv_status tv_request_read(tv_scope *scope, const tv_request *request, tv_table *table);
/* Makes a sheet of one batch of whole persons, in `scope`. */
typedef tv_status (*tv_sheet_maker)(tv_scope *scope, const tv_request *request, const tv_table *table,
                                    tv_sheet *sheet);
/* Reads the inputs into a sheet, which comes in parts if it is for a file and exceeds --memory. */
tv_status tv_request_read_sheet(const tv_request *request, tv_sheet_maker make, tv_sheet *sheet);
/* Refuses a table that does not say who is who. */
tv_status tv_require_people(const tv_request *request, const tv_table *table);
/* Before any work: refuses a private file that would lie in the release, replace an input, or cannot be
 * written. */
tv_status tv_check_private_path(const tv_request *request, const char *option, const char *path);

/* Refuses an output that is an input, or cannot be written. */
tv_status tv_check_output_file(const tv_request *request, const char *option, const char *path);
/* Refuses a folder that would hold an input, a file that an option names, or the state. */
tv_status tv_check_release_path(const tv_request *request, const tv_result *result, const char *path);

typedef enum { TV_AS_TRACKS, TV_AS_TRIPS } tv_view;

/* Reads the input, charges the ledger, and opens the door. Check everything else first, since a failure after
 * this is charged. The data lives in `scope`. */
tv_status tv_request_open_session(tv_scope *scope, tv_request *request, const char *mechanism, tv_view view,
                                  tv_session **session);
