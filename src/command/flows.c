#include "command/command.h"
#include "command/flows_release.h"
#include "io/zones.h"

static const double USUAL_CELL_METRES = 1000;

typedef struct {
    const char *zones, *zones_query, *zone_id, *by;
    double cell;
} flows_options;

#define AT(field) offsetof(flows_options, field)

static const tv_option options[] = {
    {{"zones", "FILE", NULL,
      "public polygons, as a file or postgresql://...; trips that start or end outside are left out"},
     TV_OPTION_TEXT,
     AT(zones)},
    {{"zones-query", "SQL", NULL, "what to read where --zones is a database"},
     TV_OPTION_TEXT,
     AT(zones_query)},
    {{"zone-id", "PROPERTY", NULL, "the property that names a zone; else its id, or else its name"},
     TV_OPTION_TEXT,
     AT(zone_id)},
    {{"cell", "DISTANCE", NULL, "the side of square cells, in place of --zones; 1km unless given"},
     TV_OPTION_DISTANCE,
     AT(cell),
     50,
     1e6},
    {{"by", "hour,weekday,month", NULL, "split the counts by any of these, in the zone of --tz"},
     TV_OPTION_TEXT,
     AT(by)},
    {0},
};

/* Makes the zones, unless the region has yet to be found. */
static tv_status prepare(const tv_request *request, tv_flows_release *release, tv_zones *zones) {
    const flows_options *given = request->settings;
    if (given->zones && given->cell > 0)
        return tv_fail(request->ctx, TV_BAD_USAGE, "give --zones or --cell, not both");
    if ((given->zone_id || given->zones_query) && !given->zones)
        return tv_fail(request->ctx, TV_BAD_USAGE, "--zone-id and --zones-query need --zones");
    *release = (tv_flows_release){.settings = {zones, request->region, .clock = &request->read.zone},
                                  .tz = request->read.tz};
    TV_TRY(tv_periods_parse(request->ctx, given->by, &release->settings.periods));
    if (given->zones)
        return tv_read_zones_from(request->scope, &request->read,
                                  (tv_zone_source){given->zones, given->zones_query, given->zone_id}, zones);
    release->cell_metres = given->cell > 0 ? given->cell : USUAL_CELL_METRES;
    return request->region
               ? tv_grid_zones(request->scope, *request->region, release->cell_metres, false, zones)
               : TV_OK;
}

static tv_status run(tv_request *request, tv_result *result) {
    TV_SCOPE(scratch, request->ctx);
    tv_flows_release release;
    tv_zones zones = {0};
    tv_session *session;
    tv_location found;
    TV_TRY(prepare(request, &release, &zones));
    TV_TRY(tv_request_open_session(scratch, request, "flows", TV_AS_TRIPS, &session));
    release.session = session;
    if (!zones.index) {
        TV_TRY(tv_locate(request->ctx, session, NULL, &found));
        TV_TRY(tv_grid_zones(request->scope, found.region, release.cell_metres, true, &zones));
        found.region = zones.index->region;
        release.settings.found = &found;
    }
    TV_TRY(tv_measure_flows(scratch, session, &release.settings, &release.flows));
    tv_text_printf(&result->text, "Released %zu row%s over %zu zone%s. The noise on a count is about %.*f.\n",
                   release.flows.rows.count, release.flows.rows.count == 1 ? "" : "s", zones.labels.count,
                   zones.labels.count == 1 ? "" : "s", release.flows.deviation < 10, release.flows.deviation);
    if (release.settings.periods.count && !request->read.tz)
        tv_notice(request->ctx,
                  "Periods are in UTC. For local time give --tz, such as --tz America/Chicago.");
    return tv_add_flows_release(result, &release);
}

const tv_command tv_flows_command = {
    .info =
        {.name = "flows",
         .summary = "publish how many trips went from each zone to each other",
         .arguments = "INPUT... -o DIR [--zones FILE | --cell 1km] [--by hour,weekday,month]",
         .example =
             "trajveil flows trips.csv -o table --zones districts.geojson --by hour --tz Europe/Lisbon",
         .details =
             "Writes a differentially private origin-destination table, with an interval for each count.\n"
             "The input may be tracks, trips, or one row for each trip with its start and end."},
    .takes = TV_TAKES_INPUT | TV_TAKES_DATASET | TV_TAKES_PRIVACY,
    .output = TV_OUTPUT_FOLDER,
    .without_positions = true,
    .options = options,
    .settings_size = sizeof(flows_options),
    .run = run,
};
