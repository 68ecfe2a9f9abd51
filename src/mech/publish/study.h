/* What the steps of one release share. All of it is public or noisy. */
#pragma once

#include "mech/publish/days.h"
#include "tally/locate.h"

typedef struct {
    double people, deviation;        /* present at some timestamp */
    double complete;                 /* those present at all; equal to `people` where no absence stands out */
    double mean_present;             /* timestamps in a day */
    double most_present, most_moves; /* what few days exceed */
    /* For sampling, the people are worth this many who differ; 0 where they are too few to ask. */
    double independent;
} tv_census;

/* With this many, the model's form is its main error, and a larger sample tells it no more. */
enum { TV_AMPLE_PEOPLE = 150000 };

typedef struct {
    tv_scope *scope;
    tv_session *session;
    tv_location location;
    tv_day_rules rules;
    tv_census census;
    double budget; /* the share of which the steps after the census take their parts */
} tv_study;

static inline double tv_square(double value) {
    return value * value;
}
/* Combines an estimate with an independent one, by inverse variance. */
static inline void tv_revise(double *value, double *deviation, double other, double other_deviation) {
    double trust = tv_square(*deviation) / (tv_square(*deviation) + tv_square(other_deviation));
    *value += trust * (other - *value);
    *deviation *= sqrt(1 - trust);
}
static inline bool tv_is_gaussian(const tv_study *study) {
    return tv_session_norm(study->session) == TV_L2;
}
/* The noise that a part of the budget buys for a bound of 1, in people. */
static inline double tv_study_deviation(const tv_study *study, double part) {
    return tv_session_deviation(study->session, part * study->budget) * (double)study->rules.one_in;
}
/* Restates what a sample of the units answered as if all had. */
static inline void tv_scale_up(tv_noisy *noisy, uint64_t one_in) {
    for (size_t i = 0; i < noisy->count; i++) noisy->values[i] *= (double)one_in;
    noisy->deviation *= (double)one_in;
}
static inline bool tv_has_absences(const tv_census *census) {
    return census->complete < census->people;
}

/* Counts those who are present, and how much their days hold. Refuses where they are too few. */
tv_status tv_take_census(tv_study *study);
/* Plan: a tv_day_rules. */
extern const tv_tally tv_publish_census_tally;
