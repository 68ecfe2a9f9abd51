/* Where true sums come from. They are integers, and add up over any split of the data by person, so a source
 * can be threads, batches or a cluster. Only the session may look at them. */
#pragma once

#include "tally/query.h"

/* A statistic's bound is this many ticks, the integers in which sums are kept. */
#define TV_TICKS (INT64_C(1) << 24)
/* Every unit is kept to this part of its bound, which leaves room for rounding. */
#define TV_DOOR_MARGIN (1 - 0x1p-20)

typedef struct {
    TV_VECTOR(int64_t) ticks; /* for each cell, or for each key */
    tv_interner keys;
} tv_sums;

/* Empty sums, one for each statistic of the query. */
tv_status tv_sums_new(tv_scope *scope, const tv_query *query, tv_sums **sums);
tv_status tv_sums_add_key(tv_sums *sums, const void *key, size_t size, int64_t ticks);
/* Adds one statistic's sums to another's. */
tv_status tv_sums_merge(tv_sums *into, const tv_sums *from);
/* Puts numbers of keys into the order of memcmp(). */
void tv_sums_sort_by_key(const tv_sums *sums, size_t *numbers, size_t count);

typedef enum { TV_UNIT_PERSON, TV_UNIT_TRIP } tv_unit_kind;

typedef struct {
    /* Adds every unit's bounded weights to `sums`. */
    tv_status (*sum)(tv_context *ctx, const void *data, const tv_query *query, tv_unit_kind unit,
                     tv_norm norm, tv_sums *sums);
    const void *data;
} tv_sum_source;

/* By trip, the table must have trips. */
tv_sum_source tv_table_source(const tv_table *table);
tv_sum_source tv_cluster_source(const tv_cluster *cluster);
