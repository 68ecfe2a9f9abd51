#include "base/parallel.h"
#include "command/command.h"

/* Longitudes are bounded twice, from -180 to 180 and from 0 to 360, and the narrower box is shown. */
typedef struct {
    int64_t first, last;
    int32_t south, north, west, east;
    uint32_t turned_west, turned_east;
} extent;

static const extent nothing = {INT64_MAX, INT64_MIN, INT32_MAX,  INT32_MIN,
                               INT32_MAX, INT32_MIN, UINT32_MAX, 0};

enum { POINTS_PER_BATCH = 1 << 18 };

typedef struct {
    const tv_table *table;
    extent *of_worker;
} survey;

static inline extent joined(extent a, extent b) {
    return (extent){TV_MIN(a.first, b.first),
                    TV_MAX(a.last, b.last),
                    TV_MIN(a.south, b.south),
                    TV_MAX(a.north, b.north),
                    TV_MIN(a.west, b.west),
                    TV_MAX(a.east, b.east),
                    TV_MIN(a.turned_west, b.turned_west),
                    TV_MAX(a.turned_east, b.turned_east)};
}

TV_VECTORISED static tv_status measure(void *data, size_t begin, size_t end, int worker) {
    const survey *work = data;
    const int64_t *time = work->table->time;
    const tv_position *position = work->table->position;
    extent all = work->of_worker[worker];
    for (size_t i = begin; i < end; i++) {
        int32_t lat = position[i].lat, lon = position[i].lon;
        all = joined(all, (extent){time[i], time[i], lat, lat, lon, lon, (uint32_t)lon, (uint32_t)lon});
    }
    work->of_worker[worker] = all;
    return TV_OK;
}

static tv_status extent_of(tv_scope *scope, const tv_table *table, extent *all) {
    survey work = {table};
    TV_ALLOC(scope, work.of_worker, (size_t)scope->ctx->threads);
    for (int w = 0; w < scope->ctx->threads; w++) work.of_worker[w] = nothing;
    TV_TRY(tv_parallel(scope->ctx, table->point_count, POINTS_PER_BATCH, measure, &work));
    *all = nothing;
    for (int w = 0; w < scope->ctx->threads; w++) *all = joined(*all, work.of_worker[w]);
    return TV_OK;
}

static tv_region box_of(const extent *all) {
    tv_region plain = {all->west, all->south, all->east, all->north};
    tv_region turned = {(int32_t)all->turned_west, all->south, (int32_t)all->turned_east, all->north};
    /* A box across the antimeridian surprises, so it is shown only where it is far smaller. */
    bool crosses = tv_region_eastward(&turned, turned.east) < tv_region_eastward(&plain, plain.east) / 2;
    return crosses ? turned : plain;
}

static json_t *time_json(int64_t time) {
    char text[TV_TIME_TEXT];
    return json_stringn(text, tv_write_time(text, time));
}

static json_t *phrases_json(const char *const *phrases, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; list && i < count; i++)
        if (json_array_append_new(list, tv_json_text(tv_span_of(phrases[i]))) != 0)
            return json_decref(list), NULL;
    return list;
}

static json_t *figures_json(const tv_table *table, const tv_read_summary *summary, const extent *all) {
    tv_region box = box_of(all);
    return json_pack("{sb sI sb so sI sI sI sI so so so so so}", "private", true, "people",
                     (json_int_t)table->person_count, "people_known", !table->people_unknown, "trips",
                     table->trip_start ? json_integer((json_int_t)table->trip_count) : json_null(), "points",
                     (json_int_t)table->point_count, "repeats", (json_int_t)summary->repeats, "skipped",
                     (json_int_t)summary->skipped, "bad_rows", (json_int_t)summary->bad_rows, "first_time",
                     time_json(all->first), "last_time", time_json(all->last), "bbox", tv_region_json(&box),
                     "person_rules", phrases_json(summary->person_rules.items, summary->person_rules.count),
                     "read_as", phrases_json(summary->layouts.items, summary->layouts.count));
}

static void describe_phrases(tv_text *text, const char *label, const char *const *phrases, size_t count) {
    for (size_t i = 0; i < count; i++) tv_text_printf(text, "%-13s%s\n", i ? "" : label, phrases[i]);
}

static void describe(tv_text *text, const tv_table *table, const tv_read_summary *summary,
                     const extent *all) {
    char first[TV_TIME_TEXT + 1] = {0}, last[TV_TIME_TEXT + 1] = {0};
    tv_write_time(first, all->first);
    tv_write_time(last, all->last);
    tv_region box = box_of(all);
    tv_text_put(text, "PRIVATE: these are true figures, with no noise. Do not publish them.\n\n");
    describe_phrases(text, "Read as", summary->layouts.items, summary->layouts.count);
    describe_phrases(text, "One person", summary->person_rules.items, summary->person_rules.count);
    if (table->people_unknown)
        tv_text_put(text, "People       unknown; name their column with --columns user=NAME\n");
    else
        tv_text_printf(text, "People       %zu\n", table->person_count);
    if (table->trip_start) tv_text_printf(text, "Trips        %zu\n", table->trip_count);
    tv_text_printf(text, "Points       %zu\n", table->point_count);
    tv_text_printf(text, "Repeats      %zu, collapsed into another row\n", summary->repeats);
    tv_text_printf(text, "Skipped      %zu, of which %zu bad\n", summary->skipped, summary->bad_rows);
    tv_text_printf(text, "Time         %s to %s\n", first, last);
    tv_text_printf(text, "Box W,S,E,N  %.6f,%.6f,%.6f,%.6f\n", tv_degrees(box.west), tv_degrees(box.south),
                   tv_degrees(box.east), tv_degrees(box.north));
}

static tv_status run(tv_request *request, tv_result *result) {
    TV_SCOPE(scratch, request->ctx);
    tv_table table;
    tv_read_summary summary;
    extent all;
    TV_TRY(tv_read_table(scratch, &request->read, &request->inputs, &table, &summary));
    TV_TRY(extent_of(scratch, &table, &all));
    describe(&result->text, &table, &summary, &all);
    result->json = figures_json(&table, &summary, &all);
    return tv_json_own(request->scope, result->json);
}

const tv_command tv_inspect_command = {
    .info = {.name = "inspect",
             .summary = "say how the input was understood",
             .arguments = "INPUT... [--json]",
             .example = "trajveil inspect points.csv",
             .details = "Shows the columns that were used, who counts as one person, and how many rows were\n"
                        "kept. Check this before a release: its guarantee holds for the people shown here.\n"
                        "The figures are true ones, so they are private. No budget is spent."},
    .takes = TV_TAKES_INPUT | TV_TAKES_JSON,
    .run = run,
};
