/* The kinds of JSON that hold tracks. The first item that one of them claims decides a file's kind, so the
 * order of keys and the envelope around the items do not matter. */
#pragma once

#include "io/formats/items.h"
#include "io/formats/properties.h"
#include "io/words.h"

typedef struct {
    tv_fixes fixes;           /* opened by the dialect's `begin` */
    tv_properties properties; /* these three are for the dialect's own use */
    TV_VECTOR(tv_value) positions, times;
    tv_text id;
} tv_json_reading;

typedef struct {
    tv_status (*claims)(tv_json_reading *in, const tv_item *item, bool *claimed);
    /* Before the first item that it claims. */
    tv_status (*begin)(tv_json_reading *in, const tv_source *source, const tv_item *item);
    tv_status (*take)(tv_json_reading *in, const tv_item *item);
    const char *cause; /* why a file of this kind gives no fix */
} tv_json_dialect;

extern const tv_json_dialect tv_geojson_dialect, tv_google_dialect, tv_owntracks_dialect, tv_mds_dialect,
    tv_plain_json_dialect;

/* Makes an object's members the reading's properties. They are not yet recognised. */
tv_status tv_list_members(tv_json_reading *in, tv_value object);

static inline bool tv_has_type(tv_value object, const char *types) {
    return tv_word_index(tv_member_text(object, "type"), types) >= 0;
}
/* From GeoJSON's `crs` of 2008, which GDAL still writes: "urn:ogc:def:crs:EPSG::3857". NULL for WGS 84. */
tv_status tv_declared_crs(tv_scope *scope, const tv_item *item, const char **code);
