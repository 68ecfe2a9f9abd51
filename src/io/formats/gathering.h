/* Makes records of features that each have names of their own. */
#pragma once

#include "base/interner.h"
#include "io/records.h"

typedef struct {
    size_t row;
    uint32_t name;
    bool is_number;
    tv_span value;
} tv_gathered_cell;

typedef struct {
    tv_scope *scope;
    tv_interner names;
    TV_VECTOR(tv_gathered_cell) cells;
    TV_VECTOR(size_t) lines;
    tv_shapes shapes;
    const char *crs;
    bool has_features; /* of GeoJSON */
} tv_gathering;

static inline tv_gathering tv_gathering_new(tv_scope *scope) {
    return (tv_gathering){scope, tv_interner_new(scope)};
}
/* Copies a value into the coming row. Of two with one name, the later counts. */
tv_status tv_gather(tv_gathering *gathering, tv_span name, tv_span value);
tv_status tv_gather_number(tv_gathering *gathering, tv_span name, tv_span value);
/* Adds to the coming row's shape. */
tv_status tv_gather_vertex(tv_gathering *gathering, tv_part_kind begins, tv_span x, tv_span y);
/* The same as columns. */
tv_status tv_gather_position(tv_gathering *gathering, tv_span lon, tv_span lat);
tv_status tv_gather_end_row(tv_gathering *gathering, size_t line);
/* The records may be empty. */
tv_status tv_gathering_finish(tv_gathering *gathering, const char *source, tv_records *records);
