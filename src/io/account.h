/* The inside of an intake, which intake.c fills and intake_finish.c judges. */
#pragma once

#include "io/intake.h"
#include "io/remarks.h"

/* What one sink has gathered. It outlives the sink, and serves the next. */
typedef struct tv_account {
    tv_intake *intake;
    tv_rows *rows;
    tv_crs *crs;
    const char *declared_name; /* of the last system that a source named for itself */
    tv_crs *declared_crs;
    bool in_use;
    size_t skipped, spilled, continuing; /* the last of spilled rows, until all are added up */
    size_t counting_up;                  /* rows that are later than the one before, with the next id */
    bool has_somebody, has_nobody;       /* as of the last tv_survey_account() */
    tv_remarks bad, unsettled;
    bool shows[TV_MONTH_FIRST + 1];
} tv_account;

struct tv_intake {
    tv_scope *scope;
    const tv_read_settings *settings;
    tv_time_rules times;
    tv_spill *spill; /* NULL where all rows stay in memory */
    pthread_mutex_t lock;
    TV_VECTOR(tv_account *) accounts;
    struct tv_loan *loans;
    tv_interner layouts, person_rules;
    tv_remarks passed_over;
    size_t names; /* of sources that were described */
    char first_name[200];
    atomic_size_t doubted_sources, doubted_loose_sources, doubted_parts;
    atomic_bool doomed, person_assumed;
};

void tv_survey_account(tv_account *account);
tv_status tv_check_everyone_is_known(tv_context *ctx, const tv_account *account);
tv_status tv_spill_account(tv_account *account);
