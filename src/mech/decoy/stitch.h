/* Stitching: for each piece of the central trip, a like piece by somebody, joined where the two ways meet. */
#pragma once

#include "mech/decoy/donors.h"

enum { TV_DRAFT_POINTS = TV_MOST_PIECES * (TV_TRACE_POINTS + 2) };

typedef struct {
    size_t count;
    tv_xy points[TV_DRAFT_POINTS];
    uint8_t piece[TV_DRAFT_POINTS]; /* of the segment that ends at each point */
    size_t donor[TV_MOST_PIECES];
    double speed[TV_MOST_PIECES]; /* typical of the piece, in metres a second */
    double widest_seam;           /* in metres */
} tv_draft;

/* The pool must be lined up. Gives false where some piece has no donor. */
bool tv_stitch(tv_pool *pool, tv_draft *draft);
