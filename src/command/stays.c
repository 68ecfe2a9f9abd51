#include "stay/stays.h"
#include "command/command.h"

static const tv_option options[] = {
    {{"radius", "DISTANCE", "100m", "how far one may move within a stay"},
     TV_OPTION_DISTANCE,
     offsetof(tv_stay_rules, radius),
     1,
     1e5},
    {{"min-stay", "DURATION", "10m", "the shortest stop that counts"},
     TV_OPTION_DURATION,
     offsetof(tv_stay_rules, min_stay),
     TV_SECOND,
     3650 * TV_DAY},
    {{"max-gap", "DURATION", "24h", "a longer time without a fix ends a stay"},
     TV_OPTION_DURATION,
     offsetof(tv_stay_rules, max_gap),
     TV_SECOND,
     3650 * TV_DAY},
    {0},
};

static tv_status make_sheet(tv_scope *scope, const tv_request *request, const tv_table *table,
                            tv_sheet *sheet) {
    TV_SCOPE(scratch, request->ctx);
    tv_table_stays stays;
    TV_TRY(tv_find_table_stays(scratch, table, *(const tv_stay_rules *)request->settings, &stays));
    uint32_t *user;
    int64_t *place, *start, *end;
    tv_position *position;
    TV_ALLOC(scope, user, stays.count);
    TV_ALLOC(scope, place, stays.count);
    TV_ALLOC(scope, start, stays.count);
    TV_ALLOC(scope, end, stays.count);
    TV_ALLOC(scope, position, stays.count);
    for (size_t person = 0; person < table->person_count; person++)
        for (size_t i = stays.person_start[person]; i < stays.person_start[person + 1]; i++) {
            const tv_stay *stay = &stays.items[i];
            user[i] = (uint32_t)person, place[i] = stay->place + 1;
            start[i] = stay->start, end[i] = stay->end, position[i] = stay->position;
        }
    *sheet = TV_SHEET(stays.count, {"user", TV_COLUMN_LABEL, user, table->person_id},
                      {"place", TV_COLUMN_INTEGER, place}, {"start", TV_COLUMN_TIME, start},
                      {"end", TV_COLUMN_TIME, end}, {"", TV_COLUMN_POSITION, position});
    return TV_OK;
}

static tv_status run(tv_request *request, tv_result *result) {
    const tv_stay_rules *rules = request->settings;
    tv_sheet sheet;
    TV_TRY(tv_request_read_sheet(request, make_sheet, &sheet));
    if (sheet.part_count)
        tv_notice(request->ctx, "Stays are true positions and ids, so keep them private.");
    else if (sheet.row_count)
        tv_notice(request->ctx, "Found %zu stay%s. These are true positions and ids, so keep them private.",
                  sheet.row_count, sheet.row_count == 1 ? "" : "s");
    else
        tv_notice(
            request->ctx,
            "Found no stays: nobody has fixes within %g m over %g minutes. A wider --radius or a shorter "
            "--min-stay finds more.",
            rules->radius, (double)rules->min_stay / TV_MINUTE);
    return tv_result_add_sheet(result, "stays.csv", sheet);
}

const tv_command tv_stays_command = {
    .info = {.name = "stays",
             .summary = "find where people stopped",
             .arguments = "INPUT... -o FILE",
             .example = "trajveil stays points.csv -o stays.csv --radius 100m --min-stay 10m",
             .details =
                 "Drops stray fixes, finds each person's stops, and numbers the places that they return to.\n"
                 "The result holds true ids and positions. To hand places to someone else, use mask."},
    .takes = TV_TAKES_INPUT | TV_TAKES_MEMORY,
    .output = TV_OUTPUT_SHEET,
    .options = options,
    .settings_size = sizeof(tv_stay_rules),
    .run = run,
};
