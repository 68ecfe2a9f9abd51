/* People who fit one choice of someone's places tend to fit the next. Laid out side by side, they show at a
 * glance that a choice is no rarer than the best so far, with no search among everyone. */
#pragma once

#include "audit/visits.h"

enum { TV_MOST_WITNESSES = 512 };

typedef struct {
    const tv_visits *visits;
    const tv_visitor *own;
    size_t count, room;
    uint32_t people[TV_MOST_WITNESSES];
    /* By own visit and then by witness: one more than their first and last fix there, or 0. */
    uint32_t *first, *last;
} tv_witnesses;

tv_status tv_witnesses_new(tv_scope *scope, const tv_visits *visits, size_t person, tv_witnesses *witnesses);
/* Does nothing if the person is there already, or there is no room. */
void tv_add_witness(tv_witnesses *witnesses, uint32_t person);
/* How many were surely at the places of these own visits, and with `in_order`, in this order. */
size_t tv_count_witnesses(const tv_witnesses *witnesses, const uint32_t *visits, size_t count, bool in_order);
