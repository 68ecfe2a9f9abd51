/* A source for more points than memory holds: tables of whole persons that wait on disk between passes. */
#pragma once

#include "tally/source.h"

typedef struct tv_shelf tv_shelf;

tv_status tv_shelf_new(tv_scope *scope, tv_shelf **shelf);
tv_status tv_shelf_add(tv_shelf *shelf, const tv_table *table);
tv_sum_source tv_shelf_source(const tv_shelf *shelf);

/* One pass over a table that tv_pack_people() made. */
tv_status tv_sum_packed(tv_context *ctx, tv_span packed, const tv_query *query, tv_unit_kind unit,
                        tv_norm norm, tv_sums *sums);
