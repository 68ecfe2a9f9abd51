#include "io/read.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/interner.h"
#include "base/sort.h"
#include "io/instant.h"

enum { MOST_FIELDS = 32, LONGEST_LINE = 4096 };

typedef struct {
    gzFile file;
    char line[LONGEST_LINE];
    tv_span fields[MOST_FIELDS];
    int count;
} records;

bool tv_parse_instant(tv_span text, const tv_zone *zone, int64_t *time) {
    char copy[64] = {0}, *at;
    memcpy(copy, text.bytes, TV_MIN(text.size, sizeof copy - 1));
    int64_t first = strtoll(copy, &at, 10);
    if (at == copy) return false;
    if (!*at) return *time = first < 100000000000 ? first * 1000 : first, true;
    if (*at != '-') return false;
    tv_date date = {(int)first, (int)strtol(at + 1, &at, 10), 0};
    if (*at != '-') return false;
    date.day = (int)strtol(at + 1, &at, 10);
    *time = tv_day_of_date(date) * TV_DAY;
    if (*at) *time += strtol(at + 1, &at, 10) * TV_HOUR;
    if (*at == ':') *time += strtol(at + 1, &at, 10) * TV_MINUTE;
    if (*at == ':') *time += strtol(at + 1, &at, 10) * TV_SECOND;
    if (*at == '.') *time += llround(strtod(at, &at) * 1000);
    if (!*at) *time = tv_from_local(zone, *time);
    if (*at == '+' || *at == '-') {
        int sign = *at == '+' ? 1 : -1;
        *time -= sign * strtol(at + 1, &at, 10) * TV_HOUR;
        if (*at == ':') *time -= sign * strtol(at + 1, &at, 10) * TV_MINUTE;
    }
    return !*at || *at == 'Z';
}

static bool next_record(records *in) {
    if (!gzgets(in->file, in->line, LONGEST_LINE)) return false;
    in->line[strcspn(in->line, "\r\n")] = 0;
    in->count = 0;
    for (char *at = in->line; in->count < MOST_FIELDS; at++) {
        char *begin = at, *out = at;
        for (bool quoted = false; *at && (quoted || *at != ','); at++) {
            if (*at == '"') quoted = !quoted;
            if (*at != '"') *out++ = *at;
        }
        in->fields[in->count++] = (tv_span){begin, (size_t)(out - begin)};
        bool last = !*at;
        *out = 0;
        if (last) break;
    }
    return true;
}

static void close_file(void *file) {
    gzclose(file);
}

static tv_status open_records(tv_scope *scope, const char *path, records *in) {
    in->file = strcmp(path, "-") == 0 ? gzdopen(0, "r") : gzopen(path, "r");
    if (!in->file) return tv_fail(scope->ctx, TV_FAILED, "%s: cannot open", path);
    TV_TRY(tv_defer(scope, close_file, in->file));
    return next_record(in) ? TV_OK : tv_fail(scope->ctx, TV_FAILED, "%s: the file is empty", path);
}

static int column(const records *in, const char *name) {
    for (int i = 0; i < in->count; i++)
        if (strcmp(in->fields[i].bytes, name) == 0) return i;
    return -1;
}

static tv_span field(const records *in, int at) {
    return at >= 0 && at < in->count ? in->fields[at] : tv_span_of("");
}

static tv_span kept(tv_scope *scope, tv_span text) {
    return (tv_span){tv_copy_text(scope, text.bytes, text.size), text.size};
}

static tv_position position_at(const records *in, int lat, int lon) {
    return tv_position_of_degrees(strtod(field(in, lat).bytes, NULL), strtod(field(in, lon).bytes, NULL));
}

typedef struct {
    int64_t time, start;
    tv_position position;
    uint32_t person, trip;
} row;

static int by_place_in_table(const void *left, const void *right) {
    const row *a = left, *b = right;
    if (a->person != b->person) return a->person < b->person ? -1 : 1;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    if (a->trip != b->trip) return a->trip < b->trip ? -1 : 1;
    return (a->time > b->time) - (a->time < b->time);
}

tv_status tv_read_table(tv_scope *scope, const tv_read_settings *settings, const tv_paths *paths,
                        tv_table *table, tv_read_summary *summary) {
    TV_SCOPE(scratch, scope->ctx);
    TV_VECTOR(row) rows = {0};
    TV_VECTOR(int64_t) starts = {0};
    tv_interner people = tv_interner_new(scope), trips = tv_interner_new(scope);
    tv_text key = tv_text_new(scratch);
    tv_read_summary found = {0};
    bool has_trips = false;
    *table = (tv_table){0};
    for (size_t p = 0; p < paths->count; p++) {
        records in;
        TV_TRY(open_records(scratch, paths->items[p], &in));
        int user = column(&in, "user"), trip = column(&in, "trip"), time = column(&in, "time"),
            lat = column(&in, "lat"), lon = column(&in, "lon");
        if (time < 0 || lat < 0 || lon < 0)
            return tv_fail(scope->ctx, TV_FAILED, "%s: no time, lat and lon columns", paths->items[p]);
        has_trips |= trip >= 0;
        table->people_unknown |= user < 0;
        if (user < 0) user = trip;
        while (next_record(&in)) {
            row made = {.position = position_at(&in, lat, lon)};
            if (!field(&in, lat).size || !tv_parse_instant(field(&in, time), &settings->zone, &made.time)) {
                found.skipped++;
                continue;
            }
            TV_TRY(tv_intern(&people, field(&in, user).bytes, field(&in, user).size, &made.person));
            key.size = 0;
            tv_text_append(&key, &made.person, sizeof made.person);
            tv_text_append(&key, field(&in, trip).bytes, field(&in, trip).size);
            TV_TRY(tv_intern(&trips, key.bytes, key.size, &made.trip));
            if (made.trip == starts.count) TV_PUSH(scratch, starts, made.time);
            starts.items[made.trip] = TV_MIN(starts.items[made.trip], made.time);
            TV_PUSH(scratch, rows, made);
        }
    }
    if (!rows.count) return tv_fail(scope->ctx, TV_FAILED, "the input holds no points");
    for (size_t i = 0; i < rows.count; i++) rows.items[i].start = starts.items[rows.items[i].trip];
    qsort(rows.items, rows.count, sizeof(row), by_place_in_table);
    TV_ALLOC(scope, table->time, rows.count);
    TV_ALLOC(scope, table->position, rows.count);
    TV_ALLOC(scope, table->person_start, people.count + 1);
    TV_ALLOC(scope, table->person_id, people.count);
    if (has_trips) {
        TV_ALLOC(scope, table->trip_start, trips.count + 1);
        TV_ALLOC(scope, table->person_trips, people.count + 1);
        TV_ALLOC(scope, table->trip_id, trips.count);
    }
    for (size_t i = 0; i < rows.count; i++) {
        const row *at = &rows.items[i];
        if (i && by_place_in_table(at - 1, at) == 0) continue;
        if (!i || at[-1].person != at->person) {
            if (has_trips) table->person_trips[table->person_count] = table->trip_count;
            table->person_id[table->person_count] = tv_interner_key(&people, at->person);
            table->person_start[table->person_count++] = table->point_count;
        }
        if (has_trips && (!i || at[-1].trip != at->trip)) {
            tv_span id = tv_interner_key(&trips, at->trip);
            table->trip_id[table->trip_count] = (tv_span){id.bytes + 4, id.size - 4};
            table->trip_start[table->trip_count++] = table->point_count;
        }
        table->time[table->point_count] = at->time;
        table->position[table->point_count++] = at->position;
    }
    table->person_start[table->person_count] = table->point_count;
    if (has_trips) table->person_trips[table->person_count] = table->trip_count;
    if (has_trips) table->trip_start[table->trip_count] = table->point_count;
    found.repeats = rows.count - table->point_count;
    if (summary) *summary = found;
    return TV_OK;
}

tv_status tv_read_places(tv_scope *scope, const tv_read_settings *settings, const char *path,
                         tv_places *places) {
    (void)settings;
    records in;
    TV_VECTOR(tv_place) items = {0};
    tv_interner categories = tv_interner_new(scope);
    TV_TRY(open_records(scope, path, &in));
    int id = column(&in, "id"), name = column(&in, "name"), category = column(&in, "category"),
        lat = column(&in, "lat"), lon = column(&in, "lon");
    while (next_record(&in)) {
        tv_place place = {position_at(&in, lat, lon), kept(scope, field(&in, id)),
                          kept(scope, field(&in, name))};
        TV_TRY(
            tv_intern(&categories, field(&in, category).bytes, field(&in, category).size, &place.category));
        TV_PUSH(scope, items, place);
    }
    *places = (tv_places){items.count, categories.count, items.items};
    TV_ALLOC(scope, places->categories, categories.count);
    for (size_t i = 0; i < categories.count; i++) places->categories[i] = tv_interner_key(&categories, i);
    return TV_OK;
}

tv_status tv_read_id_pairs(tv_scope *scope, const tv_read_settings *settings, const char *path,
                           tv_id_pairs *pairs) {
    (void)settings;
    records in;
    *pairs = (tv_id_pairs){0};
    TV_TRY(open_records(scope, path, &in));
    while (next_record(&in))
        TV_PUSH(scope, *pairs, (tv_id_pair){kept(scope, field(&in, 0)), kept(scope, field(&in, 1))});
    return TV_OK;
}
