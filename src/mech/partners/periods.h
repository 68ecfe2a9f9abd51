/* A track in periods of one length, counted from 1970. */
#pragma once

#include "base/calendar.h"
#include "table/table.h"

/* The first fix after `begin` that lies in another period. */
static inline size_t tv_period_end(tv_track track, size_t begin, int64_t length) {
    int64_t start = tv_floor_divide(track.time[begin], length) * length;
    while (begin < track.count && (uint64_t)(track.time[begin] - start) < (uint64_t)length) begin++;
    return begin;
}

static inline size_t tv_count_periods(tv_track track, int64_t length) {
    size_t count = 0;
    for (size_t i = 0; i < track.count; i = tv_period_end(track, i, length)) count++;
    return count;
}
