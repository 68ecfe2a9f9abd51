#include "mech/synth/synth.h"
#include "base/parallel.h"
#include "command/command.h"
#include "geo/nearby.h"
#include "mech/synth/probe.h"
#include "release/receipt.h"
#include "report/report.h"

typedef struct {
    int64_t count;
} synth_options;

enum { MOST_DRAWN = 12000, MOST_CHARTED = 20000 };

static const tv_option options[] = {
    {{"count", "N", NULL,
      "how many trips to make; by default about as many as the input has, up to a million"},
     TV_OPTION_INTEGER,
     offsetof(synth_options, count),
     1,
     TV_SYNTH_MOST_TRIPS},
    {0},
};

typedef struct {
    const size_t *trip_start;
    int64_t *numbers; /* for each point */
} numbering;

static tv_status number_points(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const numbering *work = data;
    for (size_t trip = begin; trip < end; trip++)
        for (size_t i = work->trip_start[trip], last = work->trip_start[trip + 1]; i < last; i++)
            work->numbers[i] = (int64_t)trip + 1;
    return TV_OK;
}

static tv_status add_sheets(tv_result *result, const tv_table *trips) {
    int64_t *number;
    TV_ALLOC(result->scope, number, trips->point_count);
    TV_TRY(tv_parallel(result->scope->ctx, trips->trip_count, 0, number_points,
                       &(numbering){trips->trip_start, number}));
    tv_sheet sheet =
        TV_SHEET(trips->point_count, {"trip", TV_COLUMN_INTEGER, number, .per_line = true},
                 {"time", TV_COLUMN_TIME, trips->time}, {"", TV_COLUMN_POSITION, trips->position});
    TV_TRY(tv_result_add_sheet(result, "trips.csv", sheet));
    return tv_result_add_sheet(result, "trips.geojson", sheet);
}

static tv_status make_receipt(const tv_request *request, const tv_session *session, const tv_synthesis *made,
                              json_t **receipt) {
    json_t *settings = json_pack("{ss}", "time_zone", request->read.tz ? request->read.tz : "UTC");
    TV_TRY(tv_json_own(request->scope, settings));
    json_t *results = json_pack(
        "{sI sI sI ss ss}", "trips", (json_int_t)made->trips.trip_count, "real_trips_estimated",
        (json_int_t)made->real_trips, "detail_m", (json_int_t)made->detail, "how_to_read",
        "Every trip is invented. Together they follow noisy measurements of where, when, how far and how "
        "fast the real trips went. "
        "The detail is the size of the smallest features that were measured where most travel is. Quiet "
        "places are coarser, and anything finer is a guess.",
        "dates",
        "No date was measured. Trips start in one stand-in week, from Monday 1 January 2001; only the local "
        "time of day, and weekday or weekend, mean anything.");
    TV_TRY(tv_json_own(request->scope, results));
    if (request->privacy.unit == TV_UNIT_PERSON)
        TV_JSON_SET(
            request->ctx, results, "weighting",
            json_string("People who made very many trips count no more than those who made a usual number."));
    return tv_receipt_of_session(request->scope, session, &made->location,
                                 &(tv_promise){"synth", .settings = settings, .results = results}, receipt);
}

/* Of the synthetic trips alone. */
static tv_status make_page_data(const tv_request *request, const tv_table *trips, json_t **data) {
    tv_context *ctx = request->ctx;
    *data = json_pack("{so s[] s[] s[]}", "paths",
                      tv_report_paths(ctx, trips->position, trips->trip_start,
                                      TV_MIN(trips->trip_count, (size_t)MOST_DRAWN)),
                      "hours", "metres", "seconds");
    TV_TRY(tv_json_own(request->scope, *data));
    for (size_t t = 0; t < TV_MIN(trips->trip_count, (size_t)MOST_CHARTED); t++) {
        tv_track trip = tv_table_trip(trips, t);
        int64_t start = tv_to_local(&request->read.zone, trip.time[0]);
        double metres = 0;
        for (size_t i = 1; i < trip.count; i++)
            metres += sqrt(tv_squared_distance(trip.position[i - 1], trip.position[i]));
        TV_JSON_PUSH(ctx, json_object_get(*data, "hours"), json_integer(tv_start_hour(start)));
        TV_JSON_PUSH(ctx, json_object_get(*data, "metres"), json_integer(lround(metres)));
        TV_JSON_PUSH(ctx, json_object_get(*data, "seconds"),
                     json_integer((trip.time[trip.count - 1] - trip.time[0]) / TV_SECOND));
    }
    return TV_OK;
}

static tv_status run(tv_request *request, tv_result *result) {
    TV_SCOPE(input, request->ctx);
    const synth_options *given = request->settings;
    tv_synth_settings settings = {request->region, &request->read.zone, (size_t)given->count};
    tv_session *session;
    tv_synthesis made;
    json_t *receipt, *data;
    TV_TRY(tv_request_open_session(input, request, "synth", TV_AS_TRIPS, &session));
    TV_TRY(tv_synthesize(result->scope, session, &settings, &made));
    TV_TRY(add_sheets(result, &made.trips));
    TV_TRY(make_receipt(request, session, &made, &receipt));
    TV_TRY(make_page_data(request, &made.trips, &data));
    tv_notice(request->ctx,
              "Made %zu synthetic trip%s, with detail down to about %.0f m where most travel is.",
              made.trips.trip_count, made.trips.trip_count == 1 ? "" : "s", made.detail);
    return tv_result_finish_release(result, receipt, "synth", data);
}

const tv_command tv_synth_command = {
    .info =
        {.name = "synth",
         .summary = "make synthetic trips that behave like the real ones",
         .arguments = "INPUT... -o DIR",
         .example = "trajveil synth trips.csv -o release --tz America/Los_Angeles",
         .details =
             "Measures streets, flows, lengths, hours and speeds with noise, and invents trips that match.\n"
             "Raw tracks are cut into trips first. The release is differentially private, and fit to "
             "publish."},
    .takes = TV_TAKES_INPUT | TV_TAKES_DATASET | TV_TAKES_PRIVACY,
    .output = TV_OUTPUT_FOLDER,
    .options = options,
    .settings_size = sizeof(synth_options),
    .run = run,
};
