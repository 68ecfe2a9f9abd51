/* Zones from any list that holds polygons, and to GeoJSON. */
#pragma once

#include "geo/zones.h"
#include "io/records.h"

typedef struct {
    const char *path;  /* or the address of a database */
    const char *query; /* for a database */
    const char *id;    /* the column that names a zone; NULL for "id", or else "name" */
} tv_zone_source;

/* Reads polygons, has GEOS check them, and indexes them. Rows with one name are one zone. */
tv_status tv_read_zones_from(tv_scope *scope, const tv_read_settings *settings, tv_zone_source source,
                             tv_zones *zones);
/* The same from a file, with no options for reading it. */
tv_status tv_read_zones(tv_scope *scope, const char *path, const char *id, tv_zones *zones);

/* Appends the zones with their ids and nothing else. `wanted` has a flag for each, or is NULL for all. */
tv_status tv_write_zones(tv_text *text, const tv_zones *zones, const bool *wanted);
