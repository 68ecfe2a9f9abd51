/* The hour, weekday and month of a trip, in any order, as one number. */
#pragma once

#include "base/calendar.h"

typedef enum { TV_BY_HOUR, TV_BY_WEEKDAY, TV_BY_MONTH, TV_PERIOD_KINDS } tv_period_kind;

/* Zeroed is one period that holds all time. */
typedef struct {
    size_t count;
    tv_period_kind kinds[TV_PERIOD_KINDS];
} tv_periods;

/* From a list such as "weekday,hour". NULL is none. */
tv_status tv_periods_parse(tv_context *ctx, const char *text, tv_periods *periods);
const char *tv_period_name(tv_period_kind kind);
uint32_t tv_period_count(const tv_periods *periods);
uint32_t tv_period_at(const tv_periods *periods, int64_t local_time);
/* The value of kinds[which], from 0: midnight, Monday or January. */
uint32_t tv_period_part(const tv_periods *periods, uint32_t period, size_t which);
