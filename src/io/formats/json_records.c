/* GeoJSON features, or any other JSON objects, as the rows of a list. */
#include "io/coordinate.h"
#include "io/formats/dialect.h"
#include "io/formats/gathering.h"
#include "io/formats/readers.h"

static tv_status gather_vertex(tv_gathering *gathering, tv_part_kind begins, tv_value position) {
    tv_span x, y;
    tv_pair_of(position, &x, &y);
    bool is_nowhere =
        tv_kind_of(tv_first_in(position)) == TV_SCALAR && (tv_is_missing(x) || tv_is_missing(y));
    if (begins == TV_POINT && is_nowhere) return TV_OK;
    return tv_gather_vertex(gathering, begins, x, y);
}

/* `levels` of arrays lie around each position. A ring with none gets one that cannot be read. */
static tv_status gather_parts(tv_gathering *gathering, tv_part_kind kind, int levels, tv_value array) {
    tv_value first = tv_first_in(array);
    if (!first.node) return kind >= TV_OUTLINE && levels == 1 ? gather_vertex(gathering, kind, first) : TV_OK;
    if (!levels) return gather_vertex(gathering, kind, array);
    for (tv_value part = first; part.node; part = tv_next_in(array, part)) {
        bool is_later = part.node != first.node;
        if (levels == 1)
            TV_TRY(gather_vertex(gathering, is_later && kind != TV_POINT ? TV_CONTINUES : kind, part));
        else
            TV_TRY(gather_parts(gathering, is_later && levels == 2 && kind == TV_OUTLINE ? TV_HOLE : kind,
                                levels - 1, part));
    }
    return TV_OK;
}

static tv_status gather_geometry(tv_gathering *gathering, tv_value geometry) {
    static const struct {
        const char *name;
        tv_part_kind kind;
        int levels;
    } types[] = {{"point ", TV_POINT, 0},     {"multipoint ", TV_POINT, 1},
                 {"linestring ", TV_LINE, 1}, {"multilinestring ", TV_LINE, 2},
                 {"polygon ", TV_OUTLINE, 2}, {"multipolygon ", TV_OUTLINE, 3}};
    tv_value coordinates = tv_member(geometry, "coordinates"), parts = tv_member(geometry, "geometries");
    for (size_t i = 0; i < TV_COUNT(types); i++)
        if (tv_has_type(geometry, types[i].name))
            return gather_parts(gathering, types[i].kind, types[i].levels, coordinates);
    for (tv_value part = tv_first_in(parts); part.node; part = tv_next_in(parts, part))
        TV_TRY(gather_geometry(gathering, part));
    return gather_parts(gathering, TV_POINT, 0, coordinates);
}

static tv_status gather_member(tv_gathering *gathering, tv_value member) {
    return member.node && member.node->is_number
               ? tv_gather_number(gathering, tv_key_of(member), tv_text_of(member))
               : tv_gather(gathering, tv_key_of(member), tv_text_of(member));
}

static bool is_feature(const tv_item *item) {
    return tv_has_type(item->value, "feature ") ||
           (tv_word_index(tv_key_of(item->branch), "features ") >= 0 &&
            tv_member(item->value, "properties").node);
}

static bool is_envelope(const tv_item *item) {
    for (tv_value member = tv_first_in(item->value); member.node; member = tv_next_in(item->value, member))
        if (!item->depth && tv_kind_of(member) == TV_ARRAY) return true;
    return false;
}

static tv_status gather_item(void *data, const tv_item *item) {
    tv_gathering *gathering = data;
    tv_value values = item->value;
    bool feature = is_feature(item);
    /* Other objects before or after features, such as a service's links, are no rows. */
    bool is_first_feature = feature && !gathering->has_features;
    if (is_first_feature) *gathering = tv_gathering_new(gathering->scope);
    gathering->has_features |= feature;
    if (!gathering->crs && (is_first_feature || !item->depth))
        TV_TRY(tv_declared_crs(gathering->scope, item, &gathering->crs));
    if (!feature && (gathering->has_features || is_envelope(item))) return TV_OK;
    if (feature) {
        TV_TRY(gather_member(gathering, tv_member(values, "id")));
        values = tv_member(values, "properties");
    }
    for (tv_value member = tv_first_in(values); member.node; member = tv_next_in(values, member))
        TV_TRY(gather_member(gathering, member));
    TV_TRY(gather_geometry(gathering, tv_member(item->value, "geometry")));
    return tv_gather_end_row(gathering, item->line);
}

tv_status tv_read_json_records(tv_scope *scope, tv_stream *stream, tv_records *records) {
    tv_gathering gathering = tv_gathering_new(scope);
    TV_TRY(tv_read_items(stream, gather_item, &gathering));
    return tv_gathering_finish(&gathering, stream->name, records);
}
