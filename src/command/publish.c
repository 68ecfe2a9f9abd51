#include "command/publish.h"
#include "io/instant.h"

typedef struct {
    const char *from, *to;
    int64_t every, max_gap, max_days;
} publish_options;

static const tv_option options[] = {
    {{"from", "TIME", NULL, "first timestamp: 07:00 for a typical day, or a date and time (00:00)"},
     TV_OPTION_TEXT,
     offsetof(publish_options, from)},
    {{"to", "TIME", NULL, "last timestamp, of the same kind (the end of the day)"},
     TV_OPTION_TEXT,
     offsetof(publish_options, to)},
    {{"every", "DURATION", "1h", "time between timestamps"},
     TV_OPTION_DURATION,
     offsetof(publish_options, every),
     TV_SECOND,
     366 * TV_DAY},
    {{"max-gap", "DURATION", NULL,
      "longest gap that is crossed in a straight line (1h, or --every if longer)"},
     TV_OPTION_DURATION,
     offsetof(publish_options, max_gap),
     TV_SECOND,
     366 * TV_DAY},
    {{"max-days", "N", NULL, "days of each person in a typical day (up to 14, by the noisy size)"},
     TV_OPTION_INTEGER,
     offsetof(publish_options, max_days),
     1,
     1000},
    {0},
};

typedef struct {
    bool is_clock;
    int64_t time;
} moment;

/* H:MM or HH:MM, up to 24:00, and perhaps :00 after it. */
static bool parse_clock(const char *text, int64_t *time) {
    static const char digits[] = "0123456789";
    size_t length = strspn(text, digits);
    if (length < 1 || length > 2 || text[length] != ':') return false;
    const char *minutes = text + length + 1;
    if (strspn(minutes, digits) != 2 || *minutes > '5' || (minutes[2] && strcmp(minutes + 2, ":00") != 0))
        return false;
    int64_t hour = length == 1 ? text[0] - '0' : (text[0] - '0') * 10 + text[1] - '0';
    *time = hour * TV_HOUR + ((minutes[0] - '0') * 10 + minutes[1] - '0') * TV_MINUTE;
    return *time <= TV_DAY;
}

/* A short number would pass for seconds since 1970, but was surely meant as an hour or a year. */
static tv_status parse_moment(const tv_request *request, const char *option, const char *text,
                              moment *parsed) {
    parsed->is_clock = !text || parse_clock(text, &parsed->time);
    if (parsed->is_clock ||
        (strlen(text) >= 8 && tv_parse_instant(tv_span_of(text), &request->read.zone, &parsed->time)))
        return TV_OK;
    return tv_fail(
        request->ctx, TV_BAD_USAGE,
        "--%s '%s' is neither a time of day, such as 07:00, nor a date and time, such as 2026-03-02T07:00",
        option, text);
}

static tv_status plan_timetable(const tv_request *request, const publish_options *given,
                                tv_timetable *times) {
    tv_context *ctx = request->ctx;
    moment from = {0}, to = {.time = TV_DAY};
    TV_TRY(parse_moment(request, "from", given->from, &from));
    TV_TRY(parse_moment(request, "to", given->to, &to));
    if (from.is_clock != to.is_clock)
        return tv_fail(
            ctx, TV_BAD_USAGE,
            "one stretch of time needs a date in both --from and --to; a typical day has one in neither");
    int64_t span = to.time - from.time;
    if (from.is_clock) {
        if (given->every % TV_MINUTE)
            return tv_fail(ctx, TV_BAD_USAGE, "--every must be whole minutes for a typical day");
        /* A night runs over midnight, and a whole day stops short of where it began. */
        if (span < 0) span += TV_DAY;
        if (span == TV_DAY || (!given->to && span > 0)) span--;
        from.time %= TV_DAY;
    } else if (span < 0) {
        return tv_fail(ctx, TV_BAD_USAGE, "--to lies before --from");
    } else if (given->max_days) {
        return tv_fail(ctx, TV_BAD_USAGE, "--max-days is for a typical day, not for one stretch of time");
    }
    *times = (tv_timetable){from.is_clock, from.time, given->every, (size_t)(span / given->every) + 1};
    if (times->count < 2)
        return tv_fail(ctx, TV_BAD_USAGE,
                       "a route needs two timestamps, and this gives one; shorten --every, or move --to");
    if (times->count > TV_MOST_TIMESTAMPS)
        return tv_fail(ctx, TV_BAD_USAGE, "this gives %zu timestamps, and the limit is %d; lengthen --every",
                       times->count, TV_MOST_TIMESTAMPS);
    return TV_OK;
}

tv_status tv_publish_settings_of(const tv_request *request, tv_publish_settings *settings) {
    const publish_options *given = request->settings;
    *settings = (tv_publish_settings){.zone = &request->read.zone,
                                      .region = request->region,
                                      .max_gap = given->max_gap,
                                      .most_days = (size_t)given->max_days};
    return plan_timetable(request, given, &settings->times);
}

static tv_status run(tv_request *request, tv_result *result) {
    TV_SCOPE(data, request->ctx);
    tv_publish_settings settings;
    TV_TRY(tv_publish_settings_of(request, &settings));
    tv_session *session;
    tv_publication publication;
    json_t *receipt;
    TV_TRY(tv_request_open_session(data, request, "publish", TV_AS_TRACKS, &session));
    TV_TRY(tv_publish(request->scope, session, &settings, &publication));
    TV_TRY(tv_publication_receipt(result->scope, session, &publication, request->read.tz, &receipt));
    tv_scope_release(data);
    return tv_release_publication(result, &publication, receipt);
}

const tv_command tv_publish_command = {
    .info =
        {.name = "publish",
         .summary = "release common routes with counts, under differential privacy",
         .arguments = "INPUT... -o DIR",
         .example = "trajveil publish points.csv -o release --from 07:00 --to 09:00 --every 10m",
         .details =
             "Writes routes.csv, routes.geojson, receipt.json and report.html, all fit for open release.\n"
             "With no options it folds all days into a typical one, hour by hour, in the zone of --tz."},
    .takes = TV_TAKES_INPUT | TV_TAKES_DATASET | TV_TAKES_PRIVACY,
    .output = TV_OUTPUT_FOLDER,
    .options = options,
    .settings_size = sizeof(publish_options),
    .run = run,
};
