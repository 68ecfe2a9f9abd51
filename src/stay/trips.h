/* Trips: what lies between stays and gaps. */
#pragma once

#include "table/table.h"

/* Leaves a table that has trips of at least two points, with no stray fixes. Trips that the input names are
 * kept as they are, each cleaned by its own points alone; raw tracks, and persons whose every row has an
 * empty trip id, are cut at stays and gaps, and their trips, which begin and end at the middle of the stays
 * that bound them, are numbered within each person. A person's result depends on that person's points alone,
 * and a person left with no trip is dropped. The table is changed in place, and may end up empty. */
tv_status tv_cut_into_trips(tv_scope *scope, tv_table *table);
