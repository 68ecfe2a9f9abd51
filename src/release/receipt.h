/* receipt.json: what a release promises. Every receipt has this shape:
 *
 *   notice         first, in words: fit for open release, or still personal data
 *   personal_data  true or false
 *   mechanism, version, unit
 *   guarantee      its figures, and `text`, one plain paragraph
 *   not_protected  sentences
 *   settings       public settings
 *   results        noisy or public figures, and sentences on how to read the table
 *   files          the names in the folder */
#pragma once

#include "tally/locate.h"

typedef struct {
    const char *mechanism, *unit;
    bool personal_data;
    const char *guarantee_text;
    const char *const *not_protected; /* ends with NULL */
    /* Objects, which may be NULL. The receipt takes its own references. */
    json_t *guarantee_figures, *settings, *results;
} tv_promise;

tv_status tv_receipt_new(tv_scope *scope, const tv_promise *promise, json_t **receipt);

/* For differential privacy: fills in the unit, the guarantee, the spending, the region, and the limits that
 * all such releases share. The promise gives the mechanism, settings, results and any further limits.
 * `location` may be NULL. */
tv_status tv_receipt_of_session(tv_scope *scope, const tv_session *session, const tv_location *location,
                                const tv_promise *promise, json_t **receipt);
