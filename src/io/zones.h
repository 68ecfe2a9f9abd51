/* Zones as GeoJSON. */
#pragma once

#include "geo/zones.h"

/* Reads polygons, has GEOS check them, and indexes them. Zones are named by the property `id_property`, or
 * where that is NULL by their id. Features with one name are one zone. */
tv_status tv_read_zones(tv_scope *scope, const char *path, const char *id_property, tv_zones *zones);

/* Appends the zones with their ids and nothing else. `wanted` has a flag for each, or is NULL for all. */
tv_status tv_write_zones(tv_text *text, const tv_zones *zones, const bool *wanted);
