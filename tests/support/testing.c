#include "support/testing.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

void test_failed(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

void *test_array(tv_scope *scope, size_t count, size_t size) {
    void *memory = tv_alloc(scope, count, size);
    require(memory, "out of memory");
    return memory;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *test_folder(tv_scope *scope) {
    char *path = tv_format(scope, "%s/trajveil-test-XXXXXX", P_tmpdir);
    require(path && mkdtemp(path) && tv_defer(scope, remove_folder, path) == TV_OK, "no temporary folder");
    return path;
}

static tv_span id_of(tv_scope *scope, int number) {
    const char *id = tv_format(scope, "%d", number);
    require(id, "out of memory");
    return tv_span_of(id);
}

tv_table test_table(tv_scope *scope, const test_row *rows, size_t count, bool with_trips) {
    tv_table table = {
        .point_count = count,
        .time = test_array(scope, count, sizeof(int64_t)),
        .position = test_array(scope, count, sizeof(tv_position)),
        .person_start = test_array(scope, count + 1, sizeof(size_t)),
        .person_id = test_array(scope, count, sizeof(tv_span)),
        .trip_start = test_array(scope, count + 1, sizeof(size_t)),
        .person_trips = test_array(scope, count + 1, sizeof(size_t)),
        .trip_id = test_array(scope, count, sizeof(tv_span)),
    };
    for (size_t i = 0; i < count; i++) {
        table.time[i] = rows[i].time;
        table.position[i] = rows[i].position;
        bool new_person = !i || rows[i].person != rows[i - 1].person;
        if (new_person) {
            table.person_id[table.person_count] = id_of(scope, rows[i].person);
            table.person_trips[table.person_count] = table.trip_count;
            table.person_start[table.person_count++] = i;
        }
        if (with_trips && (new_person || rows[i].trip != rows[i - 1].trip)) {
            table.trip_id[table.trip_count] = id_of(scope, rows[i].trip);
            table.trip_start[table.trip_count++] = i;
        }
    }
    table.person_start[table.person_count] = table.trip_start[table.trip_count] = count;
    table.person_trips[table.person_count] = table.trip_count;
    if (!with_trips) table.trip_start = table.person_trips = NULL, table.trip_id = NULL;
    return table;
}
