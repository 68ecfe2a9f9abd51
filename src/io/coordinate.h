/* Positions from text, and from well-known binary. */
#pragma once

#include "base/text.h"

/* Empty, or one of the ways in which programs write "no value". */
bool tv_is_missing(tv_span text);
/* A decimal with a point or a comma, perhaps with a compass letter or in degrees, minutes and seconds. */
bool tv_parse_coordinate(tv_span text, double *value);

/* A walk along a point or a line in WKT, in WKB (hex or raw), or as a list such as [[x,y],[x,y]]. */
typedef struct {
    const char *at, *end;
    enum { TV_AS_TEXT, TV_AS_HEX, TV_AS_BYTES } spelling;
    bool is_line, is_list, big_endian, damaged;
    uint32_t srid;                    /* 0 where none is named */
    uint32_t points_left, dimensions; /* of WKB */
} tv_geometry;

/* False for other shapes, and for what is no geometry. */
bool tv_geometry_open(tv_span text, tv_geometry *geometry);
/* False at the end, which is a sound one unless `damaged` is set. An empty point has no vertex. */
bool tv_geometry_next(tv_geometry *geometry, double *x, double *y);

/* ---- The first steps of tv_geometry_open(), for shapes that have parts ---- */

/* Finds the spelling, and passes over the SRID before a text. */
bool tv_geometry_start(tv_span text, tv_geometry *geometry);
/* Takes the header of WKB, and gives its type from 1, without the dimensions; or 0. */
uint32_t tv_take_wkb_type(tv_geometry *geometry);
uint32_t tv_take_wkb_count(tv_geometry *geometry);
