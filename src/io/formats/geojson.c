/* GeoJSON (RFC 7946 and 8142), and OGC Moving Features JSON, which builds on it. */
#include "io/coordinate.h"
#include "io/crs.h"
#include "io/formats/dialect.h"
#include "io/words.h"

/* Where programs keep one time for each vertex. */
#define TIME_LISTS "datetimes times coordtimes timestamps "
/* A fourth coordinate that is no smaller is a time, as kepler.gl has it, and not a measure along the line. */
#define FIRST_EPOCH 1e9

static tv_status claims(tv_json_reading *in, const tv_item *item, bool *claimed) {
    (void)in;
    tv_value feature = item->value;
    /* Google's export lists saved and reviewed places with a date, on which nobody need have been there. */
    *claimed = (tv_has_type(feature, "feature ") || tv_member(feature, "temporalGeometry").node ||
                tv_kind_of(tv_member(feature, "geometry")) == TV_OBJECT) &&
               !tv_either_member(tv_member(feature, "properties"), "google_maps_url", "Google Maps URL").node;
    return TV_OK;
}

tv_status tv_declared_crs(tv_scope *scope, const tv_item *item, const char **code) {
    tv_value crs = tv_member(item->value, "crs");
    if (!crs.node) crs = tv_member(item->top, "crs");
    tv_span name = tv_member_text(tv_member(crs, "properties"), "name"),
            number = tv_span_after(name, name.size);
    while (number.size < name.size && tv_is_digit(number.bytes[-1])) number.bytes--, number.size++;
    *code = NULL;
    if (!memmem(name.bytes, name.size, "EPSG", 4)) return TV_OK;
    *code = tv_format(scope, "EPSG:%.*s", TV_SHOWN(number));
    if (!*code) return TV_FAILED;
    if (tv_code_is_wgs_84(*code)) *code = NULL;
    return TV_OK;
}

static tv_status begin(tv_json_reading *in, const tv_source *given, const tv_item *item) {
    tv_source source = *given;
    TV_TRY(tv_declared_crs(in->properties.scope, item, &source.crs));
    return tv_fixes_open_as_told(in->properties.scope, &source, "GeoJSON", &in->fixes);
}

static tv_status list_positions(tv_json_reading *in, tv_value coordinates) {
    tv_value first = tv_first_in(coordinates);
    if (tv_kind_of(first) == TV_SCALAR) TV_PUSH(in->properties.scope, in->positions, coordinates);
    if (tv_kind_of(first) != TV_ARRAY) return TV_OK;
    for (tv_value part = first; part.node; part = tv_next_in(coordinates, part))
        TV_TRY(list_positions(in, part));
    return TV_OK;
}

static tv_status list_times(tv_json_reading *in, tv_value times) {
    if (tv_kind_of(times) == TV_SCALAR) TV_PUSH(in->properties.scope, in->times, times);
    for (tv_value part = tv_first_in(times); part.node; part = tv_next_in(times, part))
        TV_TRY(list_times(in, part));
    return TV_OK;
}

static tv_status list_geometry(tv_json_reading *in, tv_value geometry) {
    tv_value parts = tv_either_member(geometry, "geometries", "prisms");
    for (tv_value part = tv_first_in(parts); part.node; part = tv_next_in(parts, part))
        TV_TRY(list_geometry(in, part));
    if (!tv_has_type(geometry, "point linestring multilinestring multipoint movingpoint ")) return TV_OK;
    TV_TRY(list_positions(in, tv_member(geometry, "coordinates")));
    return list_times(in, tv_member(geometry, "datetimes"));
}

static tv_value time_list(const tv_json_reading *in, tv_value properties) {
    tv_value found = {0};
    int index = 0;
    for (tv_value member = tv_first_in(properties); member.node; member = tv_next_in(properties, member)) {
        bool has_role = index++ == in->properties.columns.at[TV_ROLE_TIME];
        if (tv_kind_of(member) == TV_ARRAY && has_role) return member;
        if (tv_kind_of(member) == TV_ARRAY && tv_name_is_among(tv_key_of(member), TIME_LISTS)) found = member;
    }
    return found.node ? found
                      : tv_either_member(tv_member(properties, "coordinateProperties"), "times", "time");
}

static tv_status list_fourth_coordinates(tv_json_reading *in) {
    for (size_t i = 0; i < in->positions.count; i++) {
        tv_value position = in->positions.items[i], value = tv_first_in(position);
        for (int skipped = 0; skipped < 3; skipped++) value = tv_next_in(position, value);
        double number;
        if (!tv_parse_coordinate(tv_text_of(value), &number) || number < FIRST_EPOCH)
            return in->times.count = 0, TV_OK;
        TV_PUSH(in->properties.scope, in->times, value);
    }
    return TV_OK;
}

static tv_status add_timed_line(tv_json_reading *in) {
    if (in->times.count != in->positions.count)
        return tv_fixes_reject(&in->fixes, in->positions.count, "a line has not as many times as positions"),
               TV_OK;
    for (size_t i = 0; i < in->positions.count; i++) {
        tv_span lon, lat;
        tv_pair_of(in->positions.items[i], &lon, &lat);
        char room[TV_DATED_CLOCK_BYTES];
        tv_span time = tv_dated_time(&in->properties.columns, tv_text_of(in->times.items[i]), room);
        TV_TRY(tv_fixes_add_text(&in->fixes, time, lon, lat));
    }
    return TV_OK;
}

static tv_status add_stepped_line(tv_json_reading *in) {
    int64_t time, step = in->fixes.source.settings->step;
    if (!tv_fixes_time(&in->fixes, tv_property(&in->properties, TV_ROLE_TIME), &time)) return TV_OK;
    if (tv_is_unsettled(time))
        return tv_fixes_reject(&in->fixes, 1, "say with --time-format how its date reads"), TV_OK;
    for (size_t i = 0; i < in->positions.count; i++, time += step) {
        tv_span lon, lat;
        double x, y;
        tv_pair_of(in->positions.items[i], &lon, &lat);
        if (tv_fixes_numbers(&in->fixes, lon, lat, &x, &y)) TV_TRY(tv_fixes_add(&in->fixes, time, x, y));
    }
    return TV_OK;
}

static tv_status take_without_geometry(tv_json_reading *in, tv_value geometry) {
    const tv_columns *columns = &in->properties.columns;
    if (tv_kind_of(geometry) == TV_OBJECT || !tv_has_position(columns) || !tv_has_role(columns, TV_ROLE_TIME))
        return in->fixes.skipped++, TV_OK;
    return tv_properties_add_record(&in->properties, &in->fixes);
}

static tv_status take(tv_json_reading *in, const tv_item *item) {
    tv_value feature = item->value, properties = tv_member(feature, "properties"),
             id = tv_member(feature, "id");
    tv_value geometry = tv_either_member(feature, "temporalGeometry", "geometry");
    bool moving = tv_member(feature, "temporalGeometry").node || tv_member(properties, "datetimes").node;
    if (moving) in->fixes.format = "Moving Features JSON";
    TV_TRY(tv_list_members(in, properties));
    /* In plain GeoJSON, a feature's own id mostly numbers the features. */
    bool id_chosen = in->properties.chosen && strstr(in->properties.chosen, "=id");
    if (id.node && (moving || id_chosen) && !tv_member(properties, "id").node)
        TV_TRY(tv_properties_add(&in->properties, tv_key_of(id), tv_text_of(id)));
    TV_TRY(tv_properties_recognise(&in->properties));

    in->positions.count = in->times.count = 0;
    TV_TRY(list_geometry(in, geometry));
    if (!in->positions.count) return take_without_geometry(in, geometry);
    if (!in->times.count) TV_TRY(list_times(in, time_list(in, properties)));
    bool has_start = tv_property(&in->properties, TV_ROLE_TIME).size;
    if (!in->times.count && !(has_start && in->positions.count == 1)) TV_TRY(list_fourth_coordinates(in));
    if (!in->times.count && tv_has_type(geometry, "point ")) {
        tv_span lon, lat;
        tv_pair_of(in->positions.items[0], &lon, &lat);
        return tv_properties_add_point(&in->properties, &in->fixes, lon, lat);
    }
    if (!in->times.count && !(has_start && in->fixes.source.settings->step))
        return in->fixes.skipped += in->positions.count, TV_OK;
    bool accepted;
    TV_TRY(tv_properties_identify(&in->properties, &in->fixes, in->positions.count,
                                  !tv_has_type(geometry, "point ") || moving, &accepted));
    if (!accepted) return TV_OK;
    return in->times.count ? add_timed_line(in) : add_stepped_line(in);
}

const tv_json_dialect tv_geojson_dialect = {
    claims, begin, take,
    "no point or line in it has times. Name their property with --columns time=NAME; a line with one time "
    "needs --step"};
