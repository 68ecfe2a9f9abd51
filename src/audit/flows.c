/* A flow that one person makes alone tells of that person, if the table gives its true count. */
#include "audit/flows.h"

#include <glib.h>

#include "audit/cells.h"
#include "io/columns.h"
#include "io/inputs.h"
#include "io/zones.h"

enum { ORIGIN, DESTINATION, HABIT_TRIPS = 30 };

typedef struct {
    uint32_t person; /* TV_NONE where several make it */
    double made, listed;
} flow;

typedef struct {
    tv_scope *scope;
    tv_zones zones;
    tv_interner pairs;
    TV_VECTOR(flow) flows; /* that someone made */
} census;

static void add_flow(tv_use *use, const tv_zones *zones, const uint32_t ends[2], double count) {
    tv_sketch between = {
        {zones->labels.items[ends[0]].centre, [TV_SKETCH_POINTS - 1] = zones->labels.items[ends[1]].centre},
        TV_NO_TIME};
    tv_use_add(use, &between, count);
}

static tv_status count_trips(census *work, const tv_sketches *trips, tv_use *real) {
    for (size_t i = 0; i < trips->count; i++) {
        const tv_sketch *trip = &trips->items[i];
        uint32_t number, ends[] = {tv_zone_at(work->zones.index, trip->at[0]),
                                   tv_zone_at(work->zones.index, trip->at[TV_SKETCH_POINTS - 1])};
        if (ends[0] == TV_NONE || ends[1] == TV_NONE) continue;
        TV_TRY(tv_intern(&work->pairs, ends, sizeof ends, &number));
        if (number == work->flows.count) TV_PUSH(work->scope, work->flows, (flow){trip->person});
        flow *same = &work->flows.items[number];
        same->made++;
        if (same->person != trip->person) same->person = TV_NONE;
        add_flow(real, &work->zones, ends, 1);
    }
    return TV_OK;
}

/* Periods are added up. */
static tv_status read_counts(census *work, const char *path, tv_use *released) {
    tv_context *ctx = work->scope->ctx;
    tv_records rows;
    tv_interner ids = tv_interner_new(work->scope);
    TV_TRY(g_str_has_suffix(path, ".parquet")
               ? tv_read_records(work->scope, &(tv_read_settings){0}, path, &rows)
               : tv_load_cells(work->scope, path, &rows));
    size_t count_column = DESTINATION + 1;
    while (count_column < rows.column_count && !tv_name_is_among(rows.names[count_column], "count "))
        count_column++;
    if (count_column >= rows.column_count) return tv_fail(ctx, TV_FAILED, "%s has no column 'count'", path);
    for (size_t z = 0; z < work->zones.labels.count; z++)
        TV_TRY(tv_intern(&ids, work->zones.labels.items[z].id.bytes, work->zones.labels.items[z].id.size,
                         &(uint32_t){0}));
    for (size_t row = 0; row < rows.lines.count; row++) {
        uint32_t ends[2];
        double count;
        TV_TRY(tv_id_at(&ids, &rows, row, ORIGIN, "a zone of zones.geojson", &ends[0]));
        TV_TRY(tv_id_at(&ids, &rows, row, DESTINATION, "a zone of zones.geojson", &ends[1]));
        TV_TRY(tv_number_at(ctx, &rows, row, count_column, &count));
        uint32_t number = tv_interner_find(&work->pairs, ends, sizeof ends);
        if (number != TV_NONE) work->flows.items[number].listed += count;
        add_flow(released, &work->zones, ends, fmax(count, 0));
    }
    return TV_OK;
}

tv_status tv_attack_flows(tv_evidence *evidence, const char *path, double epsilon, tv_use *real,
                          tv_use *released) {
    TV_SCOPE(scope, evidence->scope->ctx);
    census work = {scope, .pairs = tv_interner_new(scope)};
    const char *slash = strrchr(path, '/');
    const char *zones = tv_format(scope, "%.*szones.geojson", slash ? (int)(slash + 1 - path) : 0, path);
    if (!zones) return TV_FAILED;
    TV_TRY(tv_read_zones(scope, zones, NULL, &work.zones));
    TV_TRY(count_trips(&work, &evidence->input->trips, real));
    TV_TRY(read_counts(&work, path, released));
    tv_share exact = {0}, habits = {0};
    for (size_t i = 0; i < work.flows.count; i++) {
        flow one = work.flows.items[i];
        if (one.person == TV_NONE) continue;
        tv_share_count(&exact, one.listed == one.made);
        if (one.made >= HABIT_TRIPS) tv_share_count(&habits, fabs(one.listed - one.made) <= one.made / 10);
    }
    /* Discrete Laplace noise is zero with a chance of tanh(epsilon / 2). */
    TV_TRY(tv_note_finding(
        evidence, tv_finding_by_chance(TV_FOUND_LONE_FLOWS, exact, fmax(tanh(epsilon / 2), 0.5), 0.2)));
    return tv_note_finding(evidence, (tv_finding){TV_FOUND_LONE_HABITS, habits, 0, habits.hits > 0});
}
