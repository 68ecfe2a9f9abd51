#include "audit/twins.h"

#include "io/read.h"

typedef struct {
    tv_table table; /* empty where the file cannot be read as points */
    tv_row_counts rows;
} reading;

static tv_status try_reading(tv_scope *scope, const char *path, reading *found) {
    tv_scope *owner;
    TV_TRY(tv_scope_on_trial(scope, &owner));
    *found = (reading){0};
    if (tv_read_part(owner, &(tv_read_settings){0}, &(tv_paths){&path, 1}, &found->table, &found->rows) !=
        TV_OK)
        *found = (reading){0};
    return tv_check_cancelled(scope->ctx);
}

static bool same_groups(const size_t *a, const tv_span *a_ids, const size_t *b, const tv_span *b_ids,
                        size_t count) {
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i] || !tv_spans_equal(a_ids[i], b_ids[i])) return false;
    return true;
}

static bool same_tables(const tv_table *a, const tv_table *b) {
    return a->point_count == b->point_count && a->person_count == b->person_count &&
           a->trip_count == b->trip_count &&
           memcmp(a->time, b->time, a->point_count * sizeof *a->time) == 0 &&
           memcmp(a->position, b->position, a->point_count * sizeof *a->position) == 0 &&
           same_groups(a->person_start, a->person_id, b->person_start, b->person_id, a->person_count) &&
           same_groups(a->trip_start, a->trip_id, b->trip_start, b->trip_id, a->trip_count);
}

tv_status tv_is_twin(tv_context *ctx, const char *path, const char *table_path, bool *is_twin) {
    TV_SCOPE(scope, ctx);
    reading copy, original;
    TV_TRY(try_reading(scope, path, &copy));
    TV_TRY(try_reading(scope, table_path, &original));
    *is_twin =
        copy.table.point_count && same_tables(&copy.table, &original.table) &&
        copy.rows.good <= original.rows.good &&
        copy.rows.without_position + copy.rows.bad <= original.rows.without_position + original.rows.bad;
    return TV_OK;
}

tv_status tv_file_has_points(tv_context *ctx, const char *path, bool *holds) {
    TV_SCOPE(scope, ctx);
    reading found;
    TV_TRY(try_reading(scope, path, &found));
    *holds = found.table.point_count > 0;
    return TV_OK;
}
