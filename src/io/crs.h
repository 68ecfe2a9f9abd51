/* Other coordinate systems, through PROJ, which is loaded only when one is named. */
#pragma once

#include "base/scope.h"

/* Also true of the datums of North America, Europe and Australia that lie within 2 m of it. */
static inline bool tv_srid_is_wgs_84(unsigned long srid) {
    return srid == 4326 || srid == 4979 || srid == 4269 || srid == 4258 || srid == 4283;
}
/* The same for a code such as "EPSG:4326". */
bool tv_code_is_wgs_84(const char *code);

typedef struct tv_crs tv_crs; /* for one thread at a time */

/* `name` is anything that PROJ takes, such as "EPSG:25832". `file` is the one that declares it, or NULL for
 * --crs. */
tv_status tv_crs_open(tv_scope *scope, const char *file, const char *name, tv_crs **crs);
bool tv_crs_is_projected(const tv_crs *crs);
/* From easting and northing to longitude and latitude, whatever order the system itself prefers. */
bool tv_crs_to_degrees(tv_crs *crs, double *x, double *y);
