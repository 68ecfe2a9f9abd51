/* GEOS, loaded when first needed: linking it and the C++ library would slow the start of every command. */
#pragma once

#include "base/text.h"

typedef struct tv_geos tv_geos;

/* For one thread, until the scope ends. */
tv_status tv_geos_open(tv_scope *scope, tv_geos **geos);

typedef struct {
    char fault[128]; /* empty for a valid polygon */
    double x, y;     /* of the fault, or else of a point well inside */
    double area;
} tv_polygon_check;

/* Of a polygon with closed rings, as well-known binary. */
tv_status tv_check_polygon(const tv_geos *geos, tv_span wkb, tv_polygon_check *check);
