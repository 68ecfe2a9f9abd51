/* The fast way through CSV: one column of many rows at a time, for the commonest spellings only. A row with
 * any other is marked, and is then read by the general rules, which give the same values. */
#pragma once

#include "io/instant.h"
#include "table/labels.h"

enum { TV_CSV_BATCH = 256 };

/* Fields of text that may be read 25 bytes past their start; for labels, 8. */
typedef struct {
    const char *bytes;
    size_t count;
    bool may_hold_quotes;
    int32_t begin[TV_CSV_BATCH], size[TV_CSV_BATCH];
} tv_csv_column;

/* Each sets `unusual[i]` where it leaves field i, and never clears it. */

/* -12.345 or -12,345, up to `limit` degrees, in units of 1e-7. */
void tv_scan_degrees(const tv_csv_column *column, int limit, int32_t *e7, uint8_t *unusual);
/* ISO 8601 with seconds; whole epoch seconds or milliseconds. */
void tv_scan_times(const tv_csv_column *column, const tv_time_rules *rules, int64_t *time, uint8_t *unusual);
tv_status tv_scan_labels(const tv_csv_column *column, tv_interner *long_ids, tv_label *labels,
                         uint8_t *unusual);
