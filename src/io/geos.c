#include "io/geos.h"

#include <stdio.h>

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

#include "io/library.h"

#define FUNCTIONS(each)                                                                                      \
    each(GEOS_init_r) each(GEOS_finish_r) each(GEOSGeomFromWKB_buf_r) each(GEOSisValidDetail_r)              \
        each(GEOSArea_r) each(GEOSPointOnSurface_r) each(GEOSGeomGetX_r) each(GEOSGeomGetY_r)                \
            each(GEOSGeom_destroy_r) each(GEOSFree_r)

TV_DECLARE_LIBRARY(geos_library, FUNCTIONS);

struct tv_geos {
    tv_context *ctx;
    GEOSContextHandle_t handle;
    geos_library call;
};

static void finish(void *data) {
    const tv_geos *geos = data;
    geos->call.GEOS_finish_r(geos->handle);
}

tv_status tv_geos_open(tv_scope *scope, tv_geos **geos) {
    TV_ALLOC(scope, *geos, 1);
    TV_TRY(tv_load_library(scope->ctx, (const char *[]){"libgeos_c.so.1", NULL}, geos_library_names,
                           &(*geos)->call,
                           "zones need the GEOS library; on Debian or Ubuntu, install libgeos-dev"));
    (*geos)->ctx = scope->ctx;
    (*geos)->handle = (*geos)->call.GEOS_init_r();
    return (*geos)->handle ? tv_defer(scope, finish, *geos) : tv_out_of_memory(scope->ctx);
}

tv_status tv_check_polygon(const tv_geos *geos, tv_span wkb, tv_polygon_check *check) {
    GEOSContextHandle_t handle = geos->handle;
    GEOSGeometry *spot = NULL,
                 *polygon = geos->call.GEOSGeomFromWKB_buf_r(handle, (const uint8_t *)wkb.bytes, wkb.size);
    char *fault = NULL;
    *check = (tv_polygon_check){0};
    /* Shapefiles draw a hole that touches the edge as one ring that touches itself. */
    if (polygon && geos->call.GEOSisValidDetail_r(
                       handle, polygon, GEOSVALID_ALLOW_SELFTOUCHING_RING_FORMING_HOLE, &fault, &spot) == 1)
        spot = geos->call.GEOSPointOnSurface_r(handle, polygon);
    if (fault) snprintf(check->fault, sizeof check->fault, "%s", fault);
    bool checked = spot && geos->call.GEOSGeomGetX_r(handle, spot, &check->x) &&
                   geos->call.GEOSGeomGetY_r(handle, spot, &check->y) &&
                   geos->call.GEOSArea_r(handle, polygon, &check->area);
    geos->call.GEOSFree_r(handle, fault);
    geos->call.GEOSGeom_destroy_r(handle, spot);
    geos->call.GEOSGeom_destroy_r(handle, polygon);
    return checked ? TV_OK : tv_fail(geos->ctx, TV_FAILED, "GEOS could not check a polygon");
}
