#include "command/flows_release.h"

#include "base/sort.h"
#include "io/zones.h"
#include "release/receipt.h"
#include "report/report.h"

/* A larger grid is written only as far as rows name its cells. The report holds the largest rows. */
enum { MOST_IDLE_CELLS = 20000, ROWS_IN_REPORT = 50000 };

static const tv_span WEEKDAYS[] = {{"Mon", 3}, {"Tue", 3}, {"Wed", 3}, {"Thu", 3},
                                   {"Fri", 3}, {"Sat", 3}, {"Sun", 3}};

static tv_status add_period_column(tv_scope *scope, const tv_flows_release *release, size_t which,
                                   tv_sheet *sheet) {
    const tv_periods *periods = &release->settings.periods;
    const tv_flow *rows = release->flows.rows.items;
    tv_period_kind kind = periods->kinds[which];
    tv_column *column = &sheet->columns[sheet->column_count++];
    if (kind == TV_BY_WEEKDAY) {
        uint32_t *days;
        TV_ALLOC(scope, days, sheet->row_count);
        for (size_t i = 0; i < sheet->row_count; i++)
            days[i] = tv_period_part(periods, rows[i].period, which);
        *column = (tv_column){tv_period_name(kind), TV_COLUMN_LABEL, days, WEEKDAYS};
        return TV_OK;
    }
    int64_t *numbers;
    TV_ALLOC(scope, numbers, sheet->row_count);
    for (size_t i = 0; i < sheet->row_count; i++)
        numbers[i] = tv_period_part(periods, rows[i].period, which) + (kind == TV_BY_MONTH);
    *column = (tv_column){tv_period_name(kind), TV_COLUMN_INTEGER, numbers};
    return TV_OK;
}

static tv_status add_sheet(tv_result *result, const tv_flows_release *release) {
    const tv_zones *zones = release->settings.zones;
    size_t rows = release->flows.rows.count;
    tv_span *ids;
    uint32_t *origin, *destination;
    int64_t *count, *low, *high;
    TV_ALLOC(result->scope, ids, zones->labels.count);
    TV_ALLOC(result->scope, origin, rows);
    TV_ALLOC(result->scope, destination, rows);
    TV_ALLOC(result->scope, count, rows);
    TV_ALLOC(result->scope, low, rows);
    TV_ALLOC(result->scope, high, rows);
    for (size_t zone = 0; zone < zones->labels.count; zone++) ids[zone] = zones->labels.items[zone].id;
    for (size_t i = 0; i < rows; i++) {
        const tv_flow *flow = &release->flows.rows.items[i];
        origin[i] = flow->origin, destination[i] = flow->destination;
        count[i] = flow->count, low[i] = flow->low, high[i] = flow->high;
    }
    tv_sheet sheet = TV_SHEET(rows, {"origin", TV_COLUMN_LABEL, origin, ids},
                              {"destination", TV_COLUMN_LABEL, destination, ids});
    for (size_t which = 0; which < release->settings.periods.count; which++)
        TV_TRY(add_period_column(result->scope, release, which, &sheet));
    sheet.columns[sheet.column_count++] = (tv_column){"count", TV_COLUMN_INTEGER, count};
    sheet.columns[sheet.column_count++] = (tv_column){"low", TV_COLUMN_INTEGER, low};
    sheet.columns[sheet.column_count++] = (tv_column){"high", TV_COLUMN_INTEGER, high};
    return tv_result_add_sheet(result, "flows.csv", sheet);
}

static json_t *settings_of(const tv_flows_release *release) {
    const tv_flows_settings *settings = &release->settings;
    json_t *by = json_array();
    for (size_t i = 0; i < settings->periods.count; i++)
        json_array_append_new(by, json_string(tv_period_name(settings->periods.kinds[i])));
    return json_pack("{sI so* so ss so ss}", "zones", (json_int_t)settings->zones->labels.count, "cell_m",
                     release->cell_metres > 0 ? json_real(release->cell_metres) : NULL, "by", by, "tz",
                     release->tz ? release->tz : "UTC", "region",
                     tv_region_json(settings->within ? settings->within : &settings->zones->index->region),
                     "region_source", settings->within || release->cell_metres > 0 ? "given" : "the zones");
}

static json_t *absent_rows_text(const tv_flows_release *release) {
    const tv_flows *flows = &release->flows;
    return json_sprintf(
        "An absent row does not mean that nobody made that trip: its count could not be told from zero, or "
        "from the noise. Rows are chosen from noisy figures alone, and a listed row may have had no trip. "
        "The true count of an absent row is seldom above %.0f%s.",
        ceil(4 * flows->deviation),
        flows->paired_zones < release->settings.zones->labels.count || release->settings.periods.count
            ? ", though it can be several times that in zones, pairs or periods that were "
              "too quiet to be measured"
            : "");
}

static json_t *clipping_text(const tv_flows_release *release) {
    const tv_flows *flows = &release->flows;
    if (tv_session_privacy(release->session).unit == TV_UNIT_TRIP) return NULL;
    return json_sprintf(
        "Each person's counts were scaled down to %s of at most %g. That cut off about %.0f%% of all trips, "
        "and the counts were scaled up to match. The intervals allow for this, but not for the full weight "
        "of a few people who travel far more than all others.",
        tv_session_norm(release->session) == TV_L1 ? "a sum" : "a root sum of squares", flows->bound,
        100 * (1 - flows->kept));
}

static json_t *results_of(const tv_flows_release *release) {
    const tv_flows *flows = &release->flows;
    json_int_t listed = 0;
    for (size_t i = 0; i < flows->rows.count; i++) listed += flows->rows.items[i].count;
    return json_pack("{sI sI sf ss ss so so*}", "rows", (json_int_t)flows->rows.count, "trips_listed", listed,
                     "noise_deviation", round(100 * flows->deviation) / 100, "counting",
                     "A trip counts if it starts and ends in a zone, in the period of its start. A position "
                     "on a border, or in zones that overlap, belongs to one zone only: the first of given "
                     "zones, or the cell to its north and east.",
                     "intervals",
                     "A count is an estimate from its own noisy measurement and from noisy totals of zones, "
                     "distances and periods. Where it is small beside the noise it rests mostly on those "
                     "totals. At least 9 in 10 true counts lie from low to high.",
                     "absent_rows", absent_rows_text(release), "clipping", clipping_text(release));
}

/* The report's zones are the wanted ones, and `numbers` gets each one's place among them. */
static tv_status add_report_zones(tv_context *ctx, const tv_zones *zones, const bool *wanted,
                                  uint32_t *numbers, json_t *list) {
    for (size_t r = 0; r < zones->rings.count; r++) {
        const tv_ring *ring = &zones->rings.items[r];
        const tv_zone_label *label = &zones->labels.items[ring->zone];
        if (!wanted[ring->zone]) continue;
        if (!r || ring[-1].zone != ring->zone) {
            numbers[ring->zone] = (uint32_t)json_array_size(list);
            TV_JSON_PUSH(ctx, list,
                         json_pack("{so s[ff] s[]}", "id", tv_json_text(label->id), "centre",
                                   tv_degrees(label->centre.lat), tv_degrees(label->centre.lon), "rings"));
        }
        TV_JSON_PUSH(ctx, json_object_get(json_array_get(list, numbers[ring->zone]), "rings"),
                     tv_report_path(ctx, zones->points.items + ring->begin, ring->end - ring->begin));
    }
    return TV_OK;
}

/* A count that enough rows reach, so that millions of small ones need no sorting. */
static int64_t least_in_report(const tv_flows *flows) {
    size_t rows_with[256] = {0}, least = TV_COUNT(rows_with) - 1;
    for (size_t i = 0; i < flows->rows.count; i++)
        rows_with[TV_MIN((size_t)flows->rows.items[i].count, least)]++;
    for (size_t rows = rows_with[least]; least && rows < ROWS_IN_REPORT;) rows += rows_with[--least];
    return (int64_t)least;
}

/* Six numbers for each row, largest count first. */
static tv_status add_report_rows(tv_scope *scratch, const tv_flows *flows, const uint32_t *numbers,
                                 json_t *list) {
    TV_VECTOR(tv_pair) order = {0};
    int64_t least = least_in_report(flows);
    for (size_t i = 0; i < flows->rows.count; i++)
        if (flows->rows.items[i].count >= least)
            TV_PUSH(scratch, order, (tv_pair){~(uint64_t)flows->rows.items[i].count, i});
    TV_TRY(tv_sort_pairs(scratch->ctx, order.items, order.count));
    for (size_t i = 0; i < TV_MIN(order.count, (size_t)ROWS_IN_REPORT); i++) {
        const tv_flow *f = &flows->rows.items[order.items[i].value];
        const json_int_t cells[] = {
            numbers[f->origin], numbers[f->destination], f->period, f->count, f->low, f->high};
        for (size_t c = 0; c < TV_COUNT(cells); c++) TV_JSON_PUSH(scratch->ctx, list, json_integer(cells[c]));
    }
    return TV_OK;
}

static tv_status add_zones_file(tv_result *result, const tv_flows_release *release, const bool *named) {
    const tv_zones *zones = release->settings.zones;
    tv_text text = tv_text_new(result->scope);
    TV_TRY(tv_write_zones(&text, zones,
                          release->cell_metres > 0 && zones->labels.count > MOST_IDLE_CELLS ? named : NULL));
    return tv_result_add_bytes(result, "zones.geojson", (tv_span){text.bytes, text.size});
}

tv_status tv_add_flows_release(tv_result *result, const tv_flows_release *release) {
    TV_SCOPE(scratch, result->scope->ctx);
    const tv_zones *zones = release->settings.zones;
    const tv_flows *flows = &release->flows;
    bool *shown;
    uint32_t *numbers;
    TV_ALLOC(scratch, shown, zones->labels.count);
    TV_ALLOC(scratch, numbers, zones->labels.count);
    memset(shown, release->cell_metres == 0, zones->labels.count);
    for (const tv_flow *f = flows->rows.items; f < flows->rows.items + flows->rows.count; f++)
        shown[f->origin] = shown[f->destination] = true;
    TV_TRY(add_sheet(result, release));
    TV_TRY(add_zones_file(result, release, shown));

    json_t *receipt, *data = json_pack("{s[] s[]}", "zones", "rows");
    TV_TRY(tv_json_own(scratch, data));
    TV_TRY(add_report_zones(scratch->ctx, zones, shown, numbers, json_object_get(data, "zones")));
    TV_TRY(add_report_rows(scratch, flows, numbers, json_object_get(data, "rows")));
    tv_promise promise = {.mechanism = "flows"};
    TV_TRY(tv_json_own(scratch, promise.settings = settings_of(release)));
    TV_TRY(tv_json_own(scratch, promise.results = results_of(release)));
    TV_TRY(tv_receipt_of_session(scratch, release->session, release->settings.found, &promise, &receipt));
    return tv_result_finish_release(result, receipt, "flows", data);
}
