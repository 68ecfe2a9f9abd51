#include "io/crs.h"

#include <math.h>
#include <proj.h>
#include <stdlib.h>

#include "io/library.h"
#include "io/words.h"

#define FUNCTIONS(X)                                                                                         \
    X(proj_context_create)                                                                                   \
    X(proj_context_destroy)                                                                                  \
    X(proj_context_set_enable_network)                                                                       \
    X(proj_log_func)                                                                                         \
    X(proj_create_crs_to_crs)                                                                                \
    X(proj_normalize_for_visualization)                                                                      \
    X(proj_get_source_crs)                                                                                   \
    X(proj_get_type)                                                                                         \
    X(proj_trans)                                                                                            \
    X(proj_destroy)
TV_DECLARE_LIBRARY(proj_library, FUNCTIONS);

struct tv_crs {
    proj_library call;
    PJ_CONTEXT *context;
    PJ *as_defined, *east_first;
};

static void close_crs(void *handle) {
    tv_crs *crs = handle;
    crs->call.proj_destroy(crs->east_first);
    crs->call.proj_destroy(crs->as_defined);
    crs->call.proj_context_destroy(crs->context);
}

static void stay_silent(void *data, int level, const char *message) {
    (void)data, (void)level, (void)message;
}

tv_status tv_crs_open(tv_scope *scope, const char *file, const char *name, tv_crs **opened) {
    static const char *const files[] = {"libproj.so.25", "libproj.so.22", "libproj.so", NULL};
    tv_crs *crs;
    TV_ALLOC(scope, crs, 1);
    TV_TRY(tv_load_library(
        scope->ctx, files, proj_library_names, &crs->call,
        "Other coordinate systems need the PROJ library. On Debian or Ubuntu: apt install proj-bin"));
    crs->context = crs->call.proj_context_create();
    if (!crs->context) return tv_out_of_memory(scope->ctx);
    TV_TRY(tv_defer(scope, close_crs, crs));
    crs->call.proj_log_func(crs->context, NULL, stay_silent);
    /* Fetching a datum grid would tell its server where the data lies. */
    crs->call.proj_context_set_enable_network(crs->context, 0);
    crs->as_defined = crs->call.proj_create_crs_to_crs(crs->context, name, "EPSG:4326", NULL);
    if (crs->as_defined)
        crs->east_first = crs->call.proj_normalize_for_visualization(crs->context, crs->as_defined);
    if (!crs->east_first && file)
        return tv_fail(scope->ctx, TV_FAILED,
                       "%s: its coordinate system is not known to PROJ: %.80s. Convert the file to WGS 84, "
                       "or for points name their system with --crs",
                       file, name);
    if (!crs->east_first)
        return tv_fail(scope->ctx, TV_BAD_USAGE,
                       "--crs: '%.80s' is not a coordinate system that PROJ knows, such as EPSG:25832", name);
    *opened = crs;
    return TV_OK;
}

bool tv_code_is_wgs_84(const char *code) {
    static const char EPSG[] = "EPSG:";
    return tv_starts_with(tv_span_of(code), EPSG)
               ? tv_srid_is_wgs_84(strtoul(code + strlen(EPSG), NULL, 10))
               : tv_word_index(tv_span_of(code), "ogc:crs84 ogc:crs84h ") >= 0;
}

bool tv_crs_is_projected(const tv_crs *crs) {
    PJ *source = crs->call.proj_get_source_crs(crs->context, crs->as_defined);
    bool is_projected = source && crs->call.proj_get_type(source) == PJ_TYPE_PROJECTED_CRS;
    crs->call.proj_destroy(source);
    return is_projected;
}

bool tv_crs_to_degrees(tv_crs *crs, double *x, double *y) {
    PJ_COORD degrees = crs->call.proj_trans(crs->east_first, PJ_FWD, (PJ_COORD){{*x, *y, 0, HUGE_VAL}});
    if (!isfinite(degrees.xy.x) || !isfinite(degrees.xy.y)) return false;
    *x = degrees.xy.x;
    *y = degrees.xy.y;
    return true;
}
