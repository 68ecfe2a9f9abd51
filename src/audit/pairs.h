/* With two known places, all pairs can be counted at once, place by place. Where many people each visit a few
 * places, that is far quicker than a search for each subject. */
#pragma once

#include "audit/subject.h"

/* Whether counting is likely to be quicker than searching. */
bool tv_pairs_pay(const tv_visits *visits, tv_subjects subjects);

/* How many people fit a subject's most telling two facts of each kind. */
typedef struct {
    uint32_t distinct, with_repeats, in_order;
    uint32_t places[2]; /* that give `distinct` */
} tv_rarest_pair;

/* `pairs` has one for each subject. */
tv_status tv_find_rarest_pairs(tv_context *ctx, const tv_visits *visits, tv_subjects subjects,
                               tv_rarest_pair *pairs);

/* Lowers the counts of frequency, probability and proportion to their exact values, at a tolerance of 0. */
tv_status tv_count_weighed_pairs(tv_context *ctx, const tv_visits *visits, tv_subjects subjects);
/* Tries only a few likely pairs, and sets such a count to 1 where one fits nobody else. */
void tv_glance_at_weights(const tv_visits *visits, tv_subject *subject);

/* For each person, one more than their number among the subjects, or 0. For each place, whether one was
 * there.
 */
tv_status tv_mark_subjects(tv_scope *scope, const tv_visits *visits, tv_subjects subjects,
                           uint32_t **subject_after, bool **visited);
