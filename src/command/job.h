/* The inside of the public job. */
#pragma once

#include <locale.h>

#include "command/shared_options.h"

struct tv_job {
    tv_context ctx;
    tv_scope scope;
    tv_scope streams; /* the tables given as inputs, until the job has run */
    const tv_command *command;
    tv_option_group groups[TV_MOST_OPTION_GROUPS];
    size_t group_count;
    tv_request request;
    tv_region region;
    tv_result result;
    tv_text json;
    tv_text product;        /* a worker's shard or sums */
    locale_t plain_locale;  /* numbers have a point, whatever the host program has set */
    tv_status setup_status; /* a job that lost an option must not run without it */
    bool started, has_result;
};

/* Settles the request and does `work`, which a job may do once. */
tv_status tv_job_start(tv_job *job, tv_status (*work)(tv_job *job, void *data), void *data);

/* Every tally that a cluster may be asked for; ends with NULL. */
extern const tv_tally *const tv_tallies[];
