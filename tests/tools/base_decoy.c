/* The base method as it is usually described, for the attackers to catch: the real trip goes out as it is,
 * among dummies that are pieced together around it from other people's trips.
 *
 *     base_decoy INPUT... --history INPUT -o DIR --answers FILE [-k 5] */
#include "base/rng.h"
#include "base/sort.h"
#include "geo/point_index.h"
#include "mech/decoy/filters.h"
#include "mech/decoy/trace.h"
#include "release/receipt.h"
#include "stay/trips.h"
#include "support/base_main.h"

enum { NEAR_STARTS = 256, SAME_ENDS = 24, CANDIDATES = 4, MOST_PIECES = 8 };

typedef struct {
    tv_paths history;
    const char *answers;
    int64_t k;
} base_settings;

typedef struct {
    tv_scope *scope;
    int64_t k;
    tv_table trips, history;
    tv_point_index starts;
    tv_rng rng;
    TV_VECTOR(int64_t) set, member, time, answer_set, answer_member;
    TV_VECTOR(tv_position) position;
    TV_VECTOR(uint32_t) user, trip;
} base_run;

/* A trip, cut into pieces at the spots `cuts`. */
typedef struct {
    tv_trace trace;
    double hour, cuts[MOST_PIECES + 1];
} cut_trip;

static void trace_trip(tv_track trip, const tv_plane *plane, cut_trip *cut) {
    tv_trace_of(trip, plane, 0.1, &cut->trace);
    cut->hour = (double)tv_time_of_day(trip.time[0]) / TV_HOUR;
}

static double slope(tv_xy a, tv_xy b) {
    return (b.y - a.y) / (b.x - a.x + 1e-9);
}

static size_t cut_by_slopes(cut_trip *real) {
    const tv_xy *at = real->trace.points;
    size_t pieces = 0;
    real->cuts[0] = 0;
    for (size_t i = 1; i + 1 < real->trace.count && pieces + 1 < MOST_PIECES; i++)
        if (fabs(slope(at[i - 1], at[i]) - slope(at[i], at[i + 1])) > fabs(slope(at[i - 1], at[i])))
            real->cuts[++pieces] = (double)i;
    real->cuts[++pieces] = (double)(real->trace.count - 1);
    return pieces;
}

static tv_passage piece_of(const cut_trip *trip, size_t piece) {
    tv_xy points[TV_TRACE_POINTS + 2];
    tv_line line = {points, tv_trace_cut(&trip->trace, trip->cuts[piece], trip->cuts[piece + 1], points)};
    tv_passage passage = {.length = tv_line_length(line), .hours = {trip->hour - 3, trip->hour + 3}};
    tv_line_resample(line, TV_PASSAGE_POINTS, passage.points);
    return passage;
}

static tv_status find_same_ends(const base_run *run, tv_track trip, tv_pair *found, size_t *count) {
    tv_neighbour near[NEAR_STARTS];
    *count = tv_points_nearest(&run->starts, trip.position[0], INFINITY, NEAR_STARTS, near);
    for (size_t i = 0; i < *count; i++) {
        tv_track other = tv_table_trip(&run->history, near[i].index);
        double off =
            near[i].distance + tv_distance(other.position[other.count - 1], trip.position[trip.count - 1]);
        found[i] = (tv_pair){(uint64_t)off, near[i].index};
    }
    TV_TRY(tv_sort_pairs(run->scope->ctx, found, *count));
    *count = TV_MIN(*count, SAME_ENDS);
    return TV_OK;
}

static tv_status add_piece(base_run *run, const tv_plane *plane, const cut_trip *trip, size_t piece,
                           int64_t member, int64_t *time) {
    for (size_t i = piece ? (size_t)trip->cuts[piece] + 1 : 0; (double)i <= trip->cuts[piece + 1]; i++) {
        if (i) *time += TV_SECOND * llround(trip->trace.seconds[i] - trip->trace.seconds[i - 1]);
        TV_PUSH(run->scope, run->set, (int64_t)run->answer_set.count);
        TV_PUSH(run->scope, run->member, member);
        TV_PUSH(run->scope, run->time, *time);
        TV_PUSH(run->scope, run->position, tv_unproject(plane, trip->trace.points[i]));
    }
    return TV_OK;
}

static tv_status hide(base_run *run, tv_track trip) {
    static const tv_thresholds thresholds = {0.25, 0.6, 0.6, 50, 50};
    static const tv_ground no_places;
    tv_plane plane = tv_plane_at(trip.position[0]);
    cut_trip real, past[SAME_ENDS];
    tv_pair found[NEAR_STARTS], alike[MOST_PIECES][SAME_ENDS];
    trace_trip(trip, &plane, &real);
    size_t pieces = cut_by_slopes(&real), count;
    TV_TRY(find_same_ends(run, trip, found, &count));
    for (size_t i = 0; i < count; i++) {
        trace_trip(tv_table_trip(&run->history, found[i].value), &plane, &past[i]);
        past[i].cuts[0] = 0, past[i].cuts[pieces] = (double)(past[i].trace.count - 1);
        for (size_t p = 1; p < pieces; p++)
            past[i].cuts[p] = tv_line_closest(tv_trace_line(&past[i].trace), past[i].cuts[p - 1],
                                              real.trace.points[(size_t)real.cuts[p]]);
    }
    for (size_t p = 0; p < pieces; p++) {
        tv_filters filters = tv_filters_for(&thresholds, &no_places, &plane, piece_of(&real, p));
        for (size_t i = 0; i < count; i++) {
            tv_passage other = piece_of(&past[i], p);
            alike[p][i] = (tv_pair){(uint64_t)tv_loosening_needed(&filters, &other), i};
        }
        TV_TRY(tv_sort_pairs(run->scope->ctx, alike[p], count));
    }
    int64_t real_member = 1 + (int64_t)tv_rng_below(&run->rng, (uint64_t)run->k);
    TV_PUSH(run->scope, run->answer_set, (int64_t)run->answer_set.count + 1);
    TV_PUSH(run->scope, run->answer_member, real_member);
    for (int64_t member = 1; member <= run->k; member++) {
        int64_t time = trip.time[0];
        for (size_t p = 0; p < pieces; p++) {
            const cut_trip *dummy = &past[alike[p][tv_rng_below(&run->rng, TV_MIN(count, CANDIDATES))].value];
            TV_TRY(add_piece(run, &plane, member == real_member ? &real : dummy, p, member, &time));
        }
    }
    return TV_OK;
}

static tv_status write_release(const base_run *run, const char *answers, tv_result *result) {
    TV_TRY(tv_result_add_sheet(result, "sets.csv",
                               TV_SHEET(run->set.count, {"set", TV_COLUMN_INTEGER, run->set.items},
                                        {"member", TV_COLUMN_INTEGER, run->member.items},
                                        {"time", TV_COLUMN_TIME, run->time.items},
                                        {"", TV_COLUMN_POSITION, run->position.items})));
    TV_TRY(tv_result_add_private_sheet(
        result, answers,
        TV_SHEET(run->user.count, {"set", TV_COLUMN_INTEGER, run->answer_set.items},
                 {"member", TV_COLUMN_INTEGER, run->answer_member.items},
                 {"user", TV_COLUMN_LABEL, run->user.items, run->trips.person_id},
                 {"trip", TV_COLUMN_LABEL, run->trip.items, run->trips.trip_id})));
    json_t *receipt,
        *claim = json_pack("{sI sf}", "k", (json_int_t)run->k, "typical_chance", 1 / (double)run->k);
    TV_TRY(tv_json_own(run->scope, claim));
    TV_TRY(tv_receipt_new(run->scope,
                          &(tv_promise){"decoy", "trip", true, "None: this is the base method.", NULL, claim},
                          &receipt));
    tv_text text = tv_text_new(run->scope);
    TV_TRY(tv_json_write(&text, receipt, true));
    return tv_result_add_bytes(result, "receipt.json", (tv_span){text.bytes, text.size});
}

static tv_status run_base(tv_request *request, tv_result *result) {
    const base_settings *settings = request->settings;
    base_run run = {request->scope, settings->k, .rng = tv_rng_new(1, 0)};
    TV_TRY(tv_request_read(run.scope, request, &run.trips));
    TV_TRY(tv_read_table(run.scope, &request->read, &settings->history, &run.history, NULL));
    TV_TRY(tv_cut_into_trips(run.scope, &run.trips));
    TV_TRY(tv_cut_into_trips(run.scope, &run.history));
    if (!run.history.trip_count) return tv_fail(request->ctx, TV_FAILED, "the history has no trips");
    tv_position *starts;
    TV_ALLOC(run.scope, starts, run.history.trip_count);
    for (size_t i = 0; i < run.history.trip_count; i++)
        starts[i] = tv_table_trip(&run.history, i).position[0];
    TV_TRY(tv_point_index_build(run.scope, starts, sizeof *starts, run.history.trip_count, &run.starts));
    for (uint32_t user = 0; user < run.trips.person_count; user++)
        for (size_t trip = run.trips.person_trips[user]; trip < run.trips.person_trips[user + 1]; trip++) {
            TV_PUSH(run.scope, run.user, user);
            TV_PUSH(run.scope, run.trip, (uint32_t)trip);
            TV_TRY(hide(&run, tv_table_trip(&run.trips, trip)));
        }
    return write_release(&run, settings->answers, result);
}

int main(int argc, char **argv) {
    static const tv_option options[] = {
        {{"history", "INPUT", NULL, "past trips", 0, true},
         TV_OPTION_PATHS,
         offsetof(base_settings, history)},
        {{"answers", "FILE", NULL, "the real members", 0, true},
         TV_OPTION_TEXT,
         offsetof(base_settings, answers)},
        {{"k", "N", "5", "members of a set", 'k'}, TV_OPTION_INTEGER, offsetof(base_settings, k), 2, 100},
        {0},
    };
    return base_release_main("base_decoy", options, sizeof(base_settings), run_base, argc, argv);
}
