/* Only a jump, a move too fast for a road, can raise doubt. The fixes on one side of it are dropped if they
 * are few, and either the track comes back sooner than a return flight could, or no flight could make the
 * jump. */
#include "stay/strays.h"

#include "base/calendar.h"
#include "geo/nearby.h"

enum {
    FIX_ERROR_METRES = 200,
    ROAD_SPEED = 55,    /* metres a second */
    FLIGHT_SPEED = 400, /* an airliner in the jet stream */
    RETURN_FLIGHT_SPEED = 200,
    LONGEST_RUN = 32, /* of strays */
};
static const int64_t TURNAROUND = 2 * TV_HOUR;

static double metres(tv_track track, size_t a, size_t b) {
    return sqrt(tv_squared_distance(track.position[a], track.position[b]));
}

static double reach(int64_t duration, double speed) {
    return FIX_ERROR_METRES + (double)duration * (speed / TV_SECOND);
}

/* For the speed of a road or more. */
static inline bool is_faster(tv_track track, size_t from, size_t to, double speed) {
    return tv_may_be_a_jump(track, from, to) && !tv_within(track.position[from], track.position[to],
                                                           reach(track.time[to] - track.time[from], speed));
}

bool tv_is_impossible_move(tv_track track, size_t from, size_t to) {
    return is_faster(track, from, to, FLIGHT_SPEED);
}

/* The first point from `begin` on, which is above 0, that is reached by a jump. */
static size_t next_jump(tv_track track, size_t begin) {
    while (begin < track.count && !is_faster(track, begin - 1, begin, ROAD_SPEED)) begin++;
    return begin;
}

/* How many points from `begin` on agree with each other, counted to just past the longest run of strays. */
static size_t agreeing_run(tv_track track, size_t begin, double speed) {
    size_t end = begin + 1;
    while (end < track.count && end - begin <= LONGEST_RUN && !is_faster(track, end - 1, end, speed)) end++;
    return end - begin;
}

/* In what follows, the points below `kept` are those kept so far, and the jump leads from the last of them to
 * the point `next`. */

/* How many points from `next` on are a detour from which the track comes straight back. */
static size_t detour_ahead(tv_track track, size_t kept, size_t next) {
    size_t last = kept - 1;
    bool impossible = tv_is_impossible_move(track, last, next);
    bool flying = kept > 1 && is_faster(track, last - 1, last, ROAD_SPEED);
    if (flying && !impossible) return 0;
    double out = metres(track, last, next);
    for (size_t back = next + 1; back < track.count && back - next <= LONGEST_RUN; back++) {
        double home = metres(track, back - 1, back);
        if (2 * metres(track, last, back) >= fmin(out, home)) continue;
        int64_t away = track.time[back] - track.time[last];
        double most = fmax(reach(away, ROAD_SPEED), reach(away - TURNAROUND, RETURN_FLIGHT_SPEED));
        bool outnumbered = back - next < kept + agreeing_run(track, back, ROAD_SPEED);
        return outnumbered && (impossible || out + home > most) ? back - next : 0;
    }
    return 0;
}

/* How many of the last kept points are a detour, entered unseen during a silence or at the track's start. */
static size_t detour_behind(tv_track track, size_t kept, size_t next) {
    double home = metres(track, kept - 1, next);
    size_t ahead = agreeing_run(track, next, FLIGHT_SPEED);
    for (size_t run = 1; run < kept && run <= LONGEST_RUN; run++) {
        size_t before = kept - run - 1;
        if (2 * metres(track, before, next) < fmin(home, metres(track, before, before + 1)))
            return run < kept - run + ahead ? run : 0;
    }
    return kept < ahead ? kept : 0;
}

/* How many points from `next` on are strays that end the track. */
static size_t stray_tail(tv_track track, size_t kept, size_t next) {
    size_t left = track.count - next;
    return left <= LONGEST_RUN && left < kept ? left : 0;
}

size_t tv_drop_strays(int64_t *time, tv_position *position, size_t count) {
    tv_track track = {time, position, count};
    size_t kept = 0;
    for (size_t next = 0; next < count;) {
        if (kept && is_faster(track, kept - 1, next, ROAD_SPEED)) {
            size_t ahead = detour_ahead(track, kept, next), behind = 0;
            if (!ahead && tv_is_impossible_move(track, kept - 1, next)) {
                behind = detour_behind(track, kept, next);
                if (!behind) ahead = stray_tail(track, kept, next);
            }
            next += ahead, kept -= behind;
            if (ahead || behind) continue;
        }
        size_t run = next_jump(track, next + 1) - next;
        if (kept != next) {
            memmove(time + kept, time + next, run * sizeof *time);
            memmove(position + kept, position + next, run * sizeof *position);
        }
        kept += run, next += run;
    }
    return kept;
}

tv_status tv_without_strays(tv_scope *scope, tv_track track, tv_track *clean) {
    *clean = track;
    if (next_jump(track, 1) >= track.count) return TV_OK;
    int64_t *time = tv_resize(scope, NULL, track.count, sizeof *time);
    tv_position *position = tv_resize(scope, NULL, track.count, sizeof *position);
    if (!time || !position) return TV_FAILED;
    memcpy(time, track.time, track.count * sizeof *time);
    memcpy(position, track.position, track.count * sizeof *position);
    *clean = (tv_track){time, position, tv_drop_strays(time, position, track.count)};
    return TV_OK;
}
