/* Where readers put their rows. One intake serves all the inputs of a job; each thread that reads borrows a
 * sink from it:
 *
 *     tv_sink *sink;
 *     TV_TRY(tv_sink_open(scratch, source, &sink));
 *     for each fix: tv_sink_add(), tv_sink_skip() or tv_sink_reject()
 *
 * Rows may come in any order, from any number of sinks at once. */
#pragma once

#include "io/crs.h"
#include "io/instant.h"
#include "io/read.h"
#include "table/rows.h"

typedef struct tv_intake tv_intake;

/* One file, entry of an archive, or query. */
typedef struct {
    tv_intake *intake;
    const tv_read_settings *settings;
    const char *name; /* for messages; copied where it is kept */
    size_t order;     /* bad rows are shown by this, then by line */
    /* Whose the rows without a person id are, and that rule in words, such as "each subfolder". Where
     * `person` is empty nobody knows, and the table will say so. */
    tv_span person;
    const char *person_rule;
    bool loose;       /* `person` is only assumed: the file lies in nobody's folder */
    bool alone;       /* the only input that the user named */
    bool found;       /* in a folder or an archive, and not named by the user */
    size_t entry;     /* tells apart the files of one archive, which share its `order`; else 0 */
    const char *path; /* where the file can be opened again, or NULL */
    const char *crs;  /* the code that the file declares, as "EPSG:3857" and never as its own free text; or
                         NULL. --crs overrules it */
} tv_source;

typedef struct {
    const tv_source *source;
    tv_rows *rows;
    tv_crs *crs;         /* NULL for WGS 84 */
    tv_time_rules times; /* from the settings; a reader may change them for its source */
    struct tv_account *account;
    bool in_parts;
} tv_sink;

tv_status tv_intake_new(tv_scope *scratch, const tv_read_settings *settings, tv_intake **intake);
/* Judges the bad rows, tells the operator of them, and builds the table in `scope`. */
tv_status tv_intake_finish(tv_scope *scope, tv_intake *intake, tv_table *table, tv_read_summary *summary);
/* Before the first row. With a spill, the intake is finished as batches. */
void tv_intake_spill_to(tv_intake *intake, tv_spill *spill);
tv_status tv_intake_finish_batches(tv_scope *scope, tv_intake *intake, tv_batches *batches);
/* Leaves the judging of bad rows to tv_judge_parts(). */
tv_status tv_intake_finish_part(tv_scope *scope, tv_intake *intake, tv_table *table, tv_row_counts *counts);

/* For `inspect`: how a source was read ("GPX track points"), and who is one person in it ("each value of the
 * column 'uid'"; NULL for the source's own rule). Call it once for each source. Safe from any thread. */
tv_status tv_source_describe(const tv_source *source, const char *layout, const char *person_rule);
/* The source holds no tracks, for the cause given ("it holds waypoints, but no track"). One that was found is
 * named to the operator and passed over; one that the user named is an error. A reader returns the result,
 * and must have added no rows. */
tv_status tv_source_pass_over(const tv_source *source, const char *format, ...) TV_PRINTF(2);
/* The person column has a name that row numbers have too. If it holds those, it is no person column. */
void tv_source_doubt_person(const tv_source *source);
/* Another file was joined on to such a source here, so row numbers may start again. */
void tv_source_doubt_again(const tv_source *source);
/* With --strict, a bad row has been seen, so there is no need to read on. */
bool tv_source_is_doomed(const tv_source *source);

/* Lends something that is slow to start until `scope` ends, and keeps it for the next source. Where none is
 * free, `start` makes one in the scope that it is given. */
typedef tv_status (*tv_starter)(tv_scope *scope, void **made);
tv_status tv_source_borrow(tv_scope *scope, const tv_source *source, tv_starter start, void **lent);

/* The sink goes back to the intake when `scope` ends. */
tv_status tv_sink_open(tv_scope *scope, const tv_source *source, tv_sink **sink);

/* An empty `person` is the source's; a format that has person ids rejects a row that lacks one instead. An
 * empty `trip` is no trip. Trip ids need only differ within one person. */
tv_status tv_sink_add(tv_sink *sink, tv_span person, tv_span trip, int64_t time, tv_position position);
/* Many checked rows at once. Labels come from tv_label_of() with `sink->rows->long_ids`, for ids of at most
 * TV_LONGEST_ID bytes. A NULL `person` is the source's. */
tv_status tv_sink_add_batch(tv_sink *sink, tv_row_batch batch);
/* Says that the coming rows are the source's part number `part`, where threads share one source. Parts that
 * are in order of time then need no sorting. Labels last until the next part. */
tv_status tv_sink_continue_at(tv_sink *sink, size_t part);
/* Counts a row that has no position, or a fix that has no time. */
void tv_sink_skip(tv_sink *sink);
/* Counts a bad row. `line` starts at 1, and is 0 where there is no such thing. */
void tv_sink_reject(tv_sink *sink, size_t line, const char *format, ...) TV_PRINTF(3);

/* How many rows this sink has rejected, in all its sources. */
size_t tv_sink_rejected(const tv_sink *sink);

/* These two reject the row, with the cause, where they give false. */

/* Any time that the CSV reader takes. A date such as 01/02/2024 gives a stand-in that is settled once all
 * rows are in: add it to the sink as it is. */
bool tv_sink_time(tv_sink *sink, size_t line, tv_span text, int64_t *time);
/* From longitude and latitude, or from the easting and northing of --crs. */
bool tv_sink_position(tv_sink *sink, size_t line, double x, double y, tv_position *position);

/* The same with no checks, for degrees that lie within 90 and 180. */
static inline int32_t tv_e7_of(double degrees) {
    /* Finer digits are cut off, so that rounding to 6 decimals later is the only rounding. A binary
     * fraction that falls just short, as in 0.12345699999, counts as the decimal that it stands for. */
    return (int32_t)(degrees * TV_E7 + copysign(1.005e-4, degrees));
}

/* For printing a value of the input in a message, with "%.*s". */
#define TV_SHOWN(span) (int)TV_MIN((span).size, (size_t)60), (span).bytes
