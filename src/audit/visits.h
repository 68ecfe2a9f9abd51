/* Who was at which place, where a place is a cell of a grid, or a cell in one slot of time. */
#pragma once

#include "audit/dataset.h"
#include "audit/grid.h"
#include "base/interner.h"

typedef struct {
    uint32_t place, times;
    uint32_t first, last; /* fixes */
} tv_visit;

typedef struct {
    const tv_visit *visits; /* by rising place */
    size_t count;
    uint32_t *sequence; /* the place of each fix; NULL where only some places are watched */
} tv_visitor;

/* The people of one place. */
typedef struct {
    uint32_t *people; /* rising */
    uint64_t *bits;   /* the same as a set, where they are many */
    size_t count;
} tv_crowd;

typedef struct {
    size_t people, places;
    tv_visitor *visitors;
    tv_crowd *crowds;
} tv_visits;

/* Numbers all places in the order of their keys, or knows only those that `watched` has numbered. */
tv_status tv_index_visits(tv_scope *scope, const tv_dataset *dataset, tv_resolution resolution,
                          const tv_interner *watched, tv_visits *visits);

/* With no times where the visitor never was there. */
tv_visit tv_visit_at(const tv_visitor *visitor, uint32_t place);

/* Who was at all of some places, and passes a further test, which may be NULL. */
typedef struct {
    const uint32_t *places;
    size_t place_count;
    bool (*test)(void *data, uint32_t person);
    void *data;
    size_t effort; /* grows by about one for each person or word looked at */
} tv_visitor_query;

/* Counts no further than `enough`. */
size_t tv_count_visitors(const tv_visits *visits, tv_visitor_query *query, size_t enough);
