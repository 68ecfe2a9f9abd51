/* The four ways in which two stretches of travel can be alike: time, space, meaning and enclosed area. */
#pragma once

#include "geo/polyline.h"
#include "mech/decoy/ground.h"

enum { TV_PASSAGE_POINTS = 8 };

/* In hours of the day. The end is not before the beginning, and may lie past midnight. */
typedef struct {
    double begin, end;
} tv_hours;

/* The distinct kinds of place along a way. */
typedef struct {
    uint16_t items[TV_PASSAGE_POINTS];
    size_t count;
} tv_kinds_passed;

/* What the filters see of a piece or of a whole route. */
typedef struct {
    tv_xy points[TV_PASSAGE_POINTS]; /* evenly spaced */
    double length;
    tv_hours hours;
} tv_passage;

typedef struct {
    double min_overlap, min_common, min_meaning; /* from 0 to 1 */
    double match;                                /* metres within which two points are common */
    double max_width;                            /* enclosed area over length, in metres */
} tv_thresholds;

/* Writes the indices of the points at which the line, simplified by `tolerance`, turns back along either
 * axis. `turns` has room for all the points. Gives their number. */
size_t tv_turning_points(tv_line line, double tolerance, size_t *turns);

/* The hours that both cover, over those that either covers. */
double tv_time_overlap(tv_hours a, tv_hours b);
/* The longest common subsequence, as a share of the shorter line. `b` has at most TV_PASSAGE_POINTS. */
double tv_common_share(tv_line a, tv_line b, double match);
/* The mean, over the kinds of both, of the similarity to the most alike kind of the other. */
double tv_meaning_similarity(const tv_kinds *kinds, const tv_kinds_passed *a, const tv_kinds_passed *b);
/* In square metres: the sum of the triangles that fill the strip between the lines. */
double tv_enclosed_area(tv_line a, tv_line b);

/* The filters, set to one model. */
typedef struct {
    const tv_thresholds *thresholds;
    const tv_ground *ground;
    const tv_plane *plane;
    tv_passage model;
    tv_kinds_passed kinds;
} tv_filters;

tv_filters tv_filters_for(const tv_thresholds *thresholds, const tv_ground *ground, const tv_plane *plane,
                          tv_passage model);

/* How many steps of loosening it takes for `other` to pass as like the model; 0 where it passes as it is. The
 * order is fixed: time is halved and then dropped, meaning is halved and then dropped, space is halved, the
 * area is doubled, space is dropped, and from there on the area is doubled at each step. */
int tv_loosening_needed(const tv_filters *filters, const tv_passage *other);
