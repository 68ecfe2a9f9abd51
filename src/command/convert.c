#include "command/command.h"

/* For each point, the number of the group that holds it. */
static tv_status label_points(tv_scope *scope, const size_t *starts, size_t groups, tv_column *column) {
    uint32_t *labels = tv_resize(scope, NULL, starts[groups], sizeof *labels);
    if (!labels) return TV_FAILED;
    for (size_t group = 0; group < groups; group++)
        for (size_t i = starts[group]; i < starts[group + 1]; i++) labels[i] = (uint32_t)group;
    column->values = labels;
    return TV_OK;
}

static tv_status make_sheet(tv_scope *scope, const tv_request *request, const tv_table *table,
                            tv_sheet *made) {
    (void)request;
    tv_sheet sheet = {table->point_count};
    /* A user column would pass trips off as people to whatever reads the output. */
    if (!table->people_unknown) {
        tv_column *user = &sheet.columns[sheet.column_count++];
        *user = (tv_column){"user", TV_COLUMN_LABEL, .labels = table->person_id, .per_line = true};
        TV_TRY(label_points(scope, table->person_start, table->person_count, user));
    }
    if (table->trip_start) {
        tv_column *trip = &sheet.columns[sheet.column_count++];
        *trip = (tv_column){"trip", TV_COLUMN_LABEL, .labels = table->trip_id, .per_line = true};
        TV_TRY(label_points(scope, table->trip_start, table->trip_count, trip));
    }
    sheet.columns[sheet.column_count++] = (tv_column){"time", TV_COLUMN_TIME, table->time};
    sheet.columns[sheet.column_count++] = (tv_column){"", TV_COLUMN_POSITION, table->position};
    *made = sheet;
    return TV_OK;
}

static tv_status run(tv_request *request, tv_result *result) {
    tv_sheet sheet;
    TV_TRY(tv_request_read_sheet(request, make_sheet, &sheet));
    return tv_result_add_sheet(result, "points.csv", sheet);
}

const tv_command tv_convert_command = {
    .info = {.name = "convert",
             .summary = "write clean, ordered points",
             .arguments = "INPUT... -o FILE",
             .example = "trajveil convert export.csv.gz -o points.csv",
             .details =
                 "Writes user, trip (where the input has trips), time, lat and lon, in order of person\n"
                 "and time, without repeats and bad rows. The output is as private as the input."},
    .takes = TV_TAKES_INPUT | TV_TAKES_MEMORY,
    .output = TV_OUTPUT_SHEET,
    .run = run,
};
