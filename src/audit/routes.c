#include "audit/routes.h"

#include "audit/cells.h"
#include "audit/share.h"
#include "base/sort.h"
#include "io/instant.h"

enum { ROUTE, COUNT, TIME, LAT };
enum { MOST_PEOPLE = 5000, MOST_DAYS = 30 };

static bool parse_clock(tv_span text, int64_t *time) {
    char instant[] = "1970-01-01T00:00:00Z";
    if (text.size != strlen("07:30") || text.bytes[2] != ':') return false;
    memcpy(strchr(instant, 'T') + 1, text.bytes, text.size);
    return tv_parse_instant(tv_span_of(instant), NULL, time);
}

static tv_status add_row(tv_context *ctx, const tv_records *rows, size_t row, tv_span *route,
                         tv_routes *routes) {
    tv_table *table = &routes->table;
    tv_span name = tv_cell_at(rows, row, ROUTE), text = tv_cell_at(rows, row, TIME);
    int64_t *time = &table->time[table->point_count];
    routes->typical_day = parse_clock(text, time);
    if (!routes->typical_day && !tv_parse_instant(text, NULL, time))
        return tv_bad_cell(ctx, rows, row, TIME, "a time");
    TV_TRY(tv_position_in(ctx, rows, row, LAT, &table->position[table->point_count]));
    bool goes_on = table->person_count && tv_spans_equal(name, *route);
    if (goes_on && routes->typical_day && *time < time[-1]) *time += TV_DAY;
    if (!goes_on || *time <= time[-1]) {
        TV_TRY(tv_number_at(ctx, rows, row, COUNT, &routes->counts[table->person_count]));
        table->person_start[table->person_count++] = table->point_count;
    }
    *route = name;
    table->person_start[table->person_count] = ++table->point_count;
    return TV_OK;
}

tv_status tv_load_routes(tv_scope *scope, const char *path, tv_routes *routes) {
    TV_SCOPE(scratch, scope->ctx);
    tv_records rows;
    TV_TRY(tv_load_cells(scratch, path, &rows));
    *routes = (tv_routes){.table.people_unknown = true};
    tv_table *table = &routes->table;
    TV_ALLOC(scope, table->time, rows.lines.count);
    TV_ALLOC(scope, table->position, rows.lines.count);
    TV_ALLOC(scope, table->person_start, rows.lines.count + 1);
    TV_ALLOC(scope, routes->counts, rows.lines.count);
    tv_span route = tv_span_of("");
    for (size_t row = 0; row < rows.lines.count; row++)
        if (tv_cell_at(&rows, row, LAT).size) TV_TRY(add_row(scope->ctx, &rows, row, &route, routes));
    /* Each route is one trip, so that nothing cuts it. */
    table->trip_count = table->person_count, table->trip_start = table->person_start;
    TV_ALLOC(scope, table->person_trips, table->person_count + 1);
    TV_ALLOC(scope, table->trip_id, table->trip_count);
    for (size_t i = 0; i <= table->person_count; i++) table->person_trips[i] = i;
    return TV_OK;
}

static void add_step(tv_use *use, tv_position from, tv_position to, int64_t end, double weight) {
    tv_sketch step = {{from, [TV_SKETCH_POINTS - 1] = to}, end};
    tv_use_add(use, &step, weight);
}

typedef struct {
    TV_VECTOR(int64_t) times;
    const tv_zone *zone; /* NULL for one stretch of time */
} timetable;

static int64_t instant_of(const timetable *table, int64_t day, int64_t time) {
    return table->zone ? tv_from_local(table->zone, day * TV_DAY + time) : time;
}

static void add_day(tv_use *real, tv_track track, const timetable *table, int64_t day) {
    tv_position from = TV_NOWHERE, to;
    for (size_t i = 0; i < table->times.count; i++) {
        int64_t time = instant_of(table, day, table->times.items[i]);
        if (!tv_position_at(track, tv_fixes_before(track, time), time, &to)) continue;
        if (tv_is_nowhere(from)) from = to;
        add_step(real, from, to, time, 1);
        from = to;
    }
}

static tv_status list_times(tv_scope *scope, const tv_table *routes, timetable *table) {
    tv_pair *order;
    TV_ALLOC(scope, order, routes->point_count);
    for (size_t i = 0; i < routes->point_count; i++)
        order[i] = (tv_pair){tv_key_of_integer(routes->time[i]), i};
    TV_TRY(tv_sort_pairs(scope->ctx, order, routes->point_count));
    for (size_t i = 0; i < routes->point_count; i++)
        if (!i || order[i].key != order[i - 1].key)
            TV_PUSH(scope, table->times, routes->time[order[i].value]);
    return TV_OK;
}

tv_status tv_use_of_routes(tv_context *ctx, const tv_routes *routes, const tv_dataset *input,
                           const tv_zone *zone, tv_use *real, tv_use *released) {
    TV_SCOPE(scope, ctx);
    timetable table = {.zone = routes->typical_day ? zone : NULL};
    TV_TRY(list_times(scope, &routes->table, &table));
    int64_t some_day = tv_day_of(input->table.time[0]);
    for (size_t route = 0; route < routes->table.person_count; route++) {
        tv_track track = tv_table_person(&routes->table, route);
        for (size_t i = 0; i < track.count; i++)
            add_step(released, track.position[i - !!i], track.position[i],
                     instant_of(&table, some_day, track.time[i]), fmax(routes->counts[route], 0));
    }
    size_t *people;
    TV_ALLOC(scope, people, MOST_PEOPLE);
    for (size_t i = 0, count = tv_draw_sample(input->people, MOST_PEOPLE, people); i < count; i++) {
        tv_track track = input->tracks[people[i]];
        int64_t first = tv_day_of(track.time[0]) - 1,
                last = table.zone ? tv_day_of(track.time[track.count - 1]) + 1 : first;
        for (int64_t day = first; day <= last; day += (last - first) / MOST_DAYS + 1)
            add_day(real, track, &table, day);
    }
    return TV_OK;
}
