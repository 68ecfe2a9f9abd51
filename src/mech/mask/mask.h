/* mask: moves each visited place, so that neither repeats nor friends average the noise away. See
 * GUARANTEE.md. */
#pragma once

#include "mech/mask/visits.h"
#include "table/places.h"

/* A visit this close to the first one at a place of the same person is to that place. */
enum { TV_SAME_PLACE_METRES = 140 };
#define TV_SHARED_BY_ALL SIZE_MAX

typedef struct {
    size_t count;
    const tv_span *ids; /* two for each pair */
} tv_friend_list;

/* Pairs of the list: those that count, and those ignored. */
typedef struct {
    size_t used, repeated, unknown, own;
    size_t respelled; /* ids, which the input writes in another way */
} tv_friend_counts;

typedef struct {
    double epsilon, radius;
    size_t shared_by;
    const tv_friend_list *friends;  /* NULL: everyone counts as a friend */
    const tv_places *public_places; /* may be NULL */
    const char *state;
} tv_mask_settings;

/* What may be handed over: one row for each visit, by pseudonym and then time. */
typedef struct {
    size_t count, person_count, place_count;
    tv_span *pseudonyms;
    uint32_t *user; /* into `pseudonyms` */
    int64_t *place; /* from 1 within each person, in order of first visit */
    int64_t *time, *end;
    tv_position *position;
    /* The narrowest scale, in metres, at which a run drew for one of these places; 0 if none was narrower
     * than this run's. */
    double narrower_scale;
} tv_masked_visits;

/* What must not be. */
typedef struct {
    uint32_t *visit, *person; /* for each row: which of the true visits it is, and whose */
    bool *shared;
    size_t shared_places, remembered_places;
    size_t respelled_people;
    size_t wider_places; /* remembered with more noise than this run asks for */
    tv_friend_counts friends;
} tv_mask_secrets;

/* Refuses settings whose noise is too wide to draw. */
tv_status tv_mask_check(tv_context *ctx, const tv_mask_settings *settings);

/* There must be at least one visit. All draws are in the state folder, durably, by the time this returns. */
tv_status tv_mask(tv_scope *scope, const tv_visits *visits, const tv_mask_settings *settings,
                  tv_masked_visits *masked, tv_mask_secrets *secrets);
