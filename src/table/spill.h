/* More rows than memory holds. Each thread sorts what it has gathered and writes it to disk as a run; the
 * runs are then merged, a range of persons at a time. */
#pragma once

#include "table/rows.h"

typedef struct tv_spill tv_spill;

/* One after another, the batches are the table that all the rows would give. None is empty. */
typedef struct {
    size_t count;
    const tv_spill *spill; /* NULL where all is in memory, as the one batch */
    tv_table whole;
    bool names_nobody; /* no column, folder or file says whose the rows are */
} tv_batches;

tv_status tv_batch_at(tv_scope *scope, const tv_batches *batches, size_t index, tv_table *table);

/* It touches no disk before its first rows. */
tv_status tv_spill_new(tv_scope *scope, size_t memory, tv_spill **spill);
/* Whether one thread's rows have used up their part of the memory. */
bool tv_spill_is_due(const tv_spill *spill, const tv_rows *rows);
/* Leaves the rows empty. Safe from any thread. */
tv_status tv_spill_rows(tv_spill *spill, tv_rows *rows);

/* Corrects times on their way back from disk. */
typedef void (*tv_time_mender)(const void *data, int64_t *times, size_t count);

/* After the last rows: divides the persons into batches that fit the memory. `mend` may be NULL. */
tv_status tv_spill_divide(tv_spill *spill, tv_time_mender mend, const void *data, tv_batches *batches);
