/* Where each row of a list lies, in degrees. */
#pragma once

#include "io/columns.h"
#include "io/records.h"

/* A row's shape is the one that its format gave, or else that of the `columns` for geometry or for lat and
 * lon. The coordinate system is the one that the file declares. `points_crs`, the value of --crs or NULL,
 * stands in only for coordinates that cannot be degrees, since public lists mostly are in degrees. */
tv_status tv_shapes_of_records(tv_scope *scope, const tv_records *records, const tv_columns *columns,
                               const char *points_crs, tv_shapes *shapes);
