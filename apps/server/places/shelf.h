/* A set of places, each already written as GeoJSON, and indexed by position and category. */
#pragma once

#include "base/interner.h"
#include "base/json.h"
#include "geo/point_index.h"
#include "geo/region.h"
#include "table/places.h"

enum { GW_MOST_FEATURES = 50000 };

typedef struct {
    tv_position position;
    uint32_t category;
    size_t end; /* of its text */
} gw_item;

typedef struct {
    tv_point_index index;
    uint32_t *items; /* for each point of the index */
    size_t count;
} gw_rack;

typedef struct {
    tv_scope *scope;
    tv_region box; /* where the places lie */
    TV_VECTOR(gw_item) items;
    tv_text text;
    tv_interner categories;
    gw_rack *racks; /* one for each category, and then one for all */
} gw_shelf;

typedef struct {
    tv_position position;
    tv_span id, name, category;
    const json_t *details; /* may be NULL */
} gw_place;

gw_shelf gw_shelf_new(tv_scope *scope, tv_region box);
tv_status gw_shelf_add(gw_shelf *shelf, const gw_place *place);
/* Keeps the first `count` places. */
void gw_shelf_truncate(gw_shelf *shelf, size_t count);
/* After this nothing is added, and any number of threads may search. */
tv_status gw_shelf_close(gw_shelf *shelf);
tv_status gw_shelf_of_places(tv_scope *scope, const tv_places *places, gw_shelf *shelf);
/* About how much memory it takes once closed. */
size_t gw_shelf_bytes(const gw_shelf *shelf);

typedef struct {
    size_t nearest;   /* 0 for all */
    double radius;    /* may be INFINITY */
    tv_span category; /* empty for any */
} gw_question;

typedef struct {
    const gw_shelf *shelf;
    uint32_t item, rank; /* the rank orders places at the same distance */
    double distance;
} gw_hit;

typedef TV_VECTOR(gw_hit) gw_hits;

/* Nearest first, from shelves that share no place. TV_REFUSED past GW_MOST_FEATURES. */
tv_status gw_search(tv_scope *scope, const gw_shelf *const *shelves, size_t count, tv_position centre,
                    const gw_question *question, gw_hits *hits);
/* GeoJSON features, with commas between. */
void gw_write_hits(tv_text *text, const gw_hits *hits);

/* With all 7 decimals. */
void gw_put_degrees(tv_text *text, int32_t e7);
void gw_put_integer(tv_text *text, int64_t value);
/* In quotes; what is not UTF-8 becomes U+FFFD. */
void gw_put_string(tv_text *text, tv_span string);
