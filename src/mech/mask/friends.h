/* Who is whose friend. */
#pragma once

#include "mech/mask/people.h"

/* For each person, their distinct friends in rising order. */
typedef struct {
    size_t *start;
    uint32_t *friends;
} tv_friend_graph;

/* Refuses a list that names nobody who is known: friends would then draw apart, and for good. */
tv_status tv_friend_graph_of(tv_scope *scope, const tv_visits *visits, const tv_people *people,
                             const tv_friend_list *list, tv_friend_graph *graph, tv_friend_counts *counts);
