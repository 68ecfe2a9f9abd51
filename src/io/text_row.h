/* From a row of text fields to points: one fix, the two ends of a trip, or a line. CSV uses it, and so can
 * any other source of named columns. */
#pragma once

#include "io/columns.h"
#include "io/intake.h"

/* Tells the intake how the columns were taken. `format` is such as "CSV"; `names` is NULL where there are
 * none. Trips with no person column may be anyone's, so a loose source of them loses its person: pass a copy,
 * and open the sinks on that. */
tv_status tv_describe_columns(tv_source *source, tv_context *ctx, const char *format, const tv_span *names,
                              const tv_columns *columns);

typedef struct {
    const tv_span *fields; /* bare: without quotes and padding */
    size_t count;
    size_t line;
} tv_text_row;

enum { TV_ROW_ID_BYTES = 96 };
/* A row that is a trip and has no id goes by its place in the input. */
tv_span tv_trip_id_of_row(const tv_source *source, size_t line, char room[TV_ROW_ID_BYTES]);

/* "SET-TRIP", or the trip's own id where it has no set. Gives false where that is too long. */
bool tv_trip_id_in_set(tv_span set, tv_span *trip, char room[TV_ROW_ID_BYTES]);

enum { TV_DATED_CLOCK_BYTES = 32 };
/* A time of a typical day falls on the date that our writers give it. Any other comes back as it is. */
tv_span tv_dated_time(const tv_columns *columns, tv_span time, char room[TV_DATED_CLOCK_BYTES]);

/* Adds, skips or rejects the row. */
tv_status tv_sink_add_row(tv_sink *sink, const tv_columns *columns, tv_text_row row);
