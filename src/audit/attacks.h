/* Attacks on a release by someone who holds the input. None of them knows how the release was made. A record
 * is what the release's table holds as one person. */
#pragma once

#include "audit/dataset.h"
#include "audit/finding.h"
#include "base/interner.h"

typedef struct {
    tv_scope *scope; /* of the findings */
    const tv_dataset *input;
    const char *file; /* that is being attacked */
    tv_findings findings;
} tv_evidence;

/* A finding with no trials is dropped. */
static inline tv_status tv_note_finding(tv_evidence *evidence, tv_finding finding) {
    finding.file = evidence->file;
    if (finding.found.trials) TV_PUSH(evidence->scope, evidence->findings, finding);
    return TV_OK;
}

/* Ids of the input, other than serial numbers. */
tv_status tv_attack_ids(tv_evidence *evidence, const tv_dataset *release);
/* Runs of fixes with the same positions and the same gaps in time. */
tv_status tv_attack_copies(tv_evidence *evidence, const tv_dataset *release);
/* Single positions that equal a fix. */
tv_status tv_attack_positions(tv_evidence *evidence, const tv_dataset *release);
/* Single fixes with the very time of one nearby. */
tv_status tv_attack_fixes(tv_evidence *evidence, const tv_dataset *release);
/* Trips of the same shape, at any time. */
tv_status tv_attack_shapes(tv_evidence *evidence, const tv_dataset *release);
tv_status tv_attack_homes(tv_evidence *evidence, const tv_dataset *release);

/* What a mask promises: noise that falls off by e over `scale` metres, and then a move of at most `snap`. */
typedef struct {
    double scale, snap;
    bool one_centre; /* for all who share a place */
} tv_mask_promise;

/* The largest share of places that such a mask leaves within this distance of the truth. */
static inline double tv_mask_chance(const tv_mask_promise *promise, double metres) {
    double scales = (metres + promise->snap) / promise->scale;
    return 1 - (1 + scales) * exp(-scales);
}

/* Records that are where one person is, when that person is. `mask` may be NULL. */
tv_status tv_attack_by_linking(tv_evidence *evidence, const tv_dataset *release, const tv_mask_promise *mask);

/* Positions that lie where only one person goes. Tracks follow roads, and so meet a lone traveller by chance;
 * in them it looks only for people who are alone wherever they go. */
tv_status tv_attack_lone_people(tv_evidence *evidence, const tv_dataset *release, bool are_tracks);

/* One row of a masked release, and the truth behind it. */
typedef struct {
    uint32_t person;
    tv_position shown, truth;
    bool shared;
} tv_masked_visit;

/* Each person's visits are together. */
tv_status tv_attack_mask(tv_evidence *evidence, const tv_masked_visit *visits, size_t count,
                         const tv_mask_promise *promise);

/* A set of decoys or partners: a person of `sets`, whose members are that person's trips. */
typedef struct {
    uint32_t set, person; /* the latter of the input */
    size_t member;        /* the real one, as a trip */
} tv_answer;

typedef struct {
    const tv_table *sets;
    const double *sizes; /* of each member that is a region, in metres; NULL for decoys */
    size_t k;
    double chance; /* of a right guess, as promised; 0 where it is 1 over the size of the set */
} tv_set_promise;

tv_status tv_attack_set_sizes(tv_evidence *evidence, const tv_set_promise *promise);
tv_status tv_attack_sets(tv_evidence *evidence, const tv_set_promise *promise, const tv_answer *answers,
                         size_t count);
