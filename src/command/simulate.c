#include "simulate/simulate.h"

#include <stdlib.h>

#include "command/command.h"

enum { MOST_PERSON_DAYS = 5000000, MOST_LATITUDE = 85 };

typedef struct {
    int64_t people, days, seed;
    const char *centre;
} simulate_settings;

static const tv_option options[] = {
    {{"people", "N", "20000", "how many people live there"},
     TV_OPTION_INTEGER,
     offsetof(simulate_settings, people),
     1,
     MOST_PERSON_DAYS},
    {{"days", "N", "2", "how many days are recorded, from a Monday on"},
     TV_OPTION_INTEGER,
     offsetof(simulate_settings, days),
     1,
     3660},
    {{"seed", "N", "1", "the same seed gives the same files"},
     TV_OPTION_INTEGER,
     offsetof(simulate_settings, seed),
     0,
     1e15},
    {{"centre", "LAT,LON", "50.25,0", "where the city lies; its days follow the sun there"},
     TV_OPTION_TEXT,
     offsetof(simulate_settings, centre)},
    {0},
};

static tv_status parse_centre(tv_context *ctx, const char *text, tv_position *centre) {
    char *comma, *end = NULL;
    double lat = strtod(text, &comma), lon = *comma == ',' ? strtod(comma + 1, &end) : NAN;
    if (!(fabs(lat) <= MOST_LATITUDE && fabs(lon) <= 180) || comma == text || end == comma + 1 || *end)
        return tv_fail(ctx, TV_BAD_USAGE,
                       "--centre takes LAT,LON in degrees, such as 35.68,139.77, with a latitude between -%d "
                       "and %d; got '%s'",
                       MOST_LATITUDE, MOST_LATITUDE, text);
    *centre = tv_position_of_degrees(lat, lon);
    return TV_OK;
}

static tv_status run(tv_request *request, tv_result *result) {
    const simulate_settings *settings = request->settings;
    tv_simulation simulation = {(size_t)settings->people, (int)settings->days, (uint64_t)settings->seed};
    TV_TRY(parse_centre(request->ctx, settings->centre, &simulation.centre));
    if (settings->people * settings->days > MOST_PERSON_DAYS)
        return tv_fail(request->ctx, TV_BAD_USAGE,
                       "--people times --days can be at most %d; lower one of them", MOST_PERSON_DAYS);
    tv_simulated city;
    TV_TRY(tv_simulate(request->scope, &simulation, &city));
    TV_TRY(tv_result_add_sheet(result, "points.csv", city.points));
    TV_TRY(tv_result_add_sheet(result, "friends.csv", city.friends));
    TV_TRY(tv_result_add_sheet(result, "places.csv", city.places));
    TV_TRY(tv_result_add_bytes(result, "zones.geojson", city.zones));
    TV_TRY(tv_result_add_sheet(result, "homes.csv", city.homes));
    tv_text_printf(&result->text, "Simulated %zu %s for %d day%s: %zu points.\n", simulation.people,
                   simulation.people == 1 ? "person" : "people", simulation.days,
                   simulation.days == 1 ? "" : "s", city.points.row_count);
    return TV_OK;
}

const tv_command tv_simulate_command = {
    .info =
        {.name = "simulate",
         .summary = "invent a city to try things on",
         .arguments = "-o DIR [--people N --days N --seed N]",
         .example = "trajveil simulate -o city --people 5000 --days 7",
         .details =
             "Writes points.csv, friends.csv, places.csv and zones.geojson, and everyone's true home and\n"
             "workplace in homes.csv. A person has about 80 points a day."},
    .output = TV_OUTPUT_FOLDER,
    .options = options,
    .settings_size = sizeof(simulate_settings),
    .run = run,
};
