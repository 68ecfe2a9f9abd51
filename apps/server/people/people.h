/* What the gateway knows of each person, and their groups. Questions are answered from memory and never wait
 * for the disk. For any number of threads. */
#pragma once

#include "mech/partners/groups.h"
#include "server/access/roster.h"

/* A keyed hash of the client and, for a service, of its name for the user. */
typedef struct {
    uint64_t words[2];
} gw_person_id;

typedef struct gw_people gw_people;

typedef struct {
    int64_t most_people;
    int64_t kept_for; /* after a person's last report */
} gw_people_limits;

tv_status gw_people_open(tv_scope *scope, const char *given_folder, gw_people_limits limits,
                         gw_people **people);
/* Before any other thread runs: the store, in which to settle the blocks, and then the groups that fit them.
 */
const tv_store *gw_people_store(gw_people *people);
tv_status gw_people_load_groups(gw_people *people);

gw_person_id gw_person_id_of(const gw_people *people, const gw_enrolment *client, tv_span user);

/* These return once the change is on the disk; callers at the same time share one commit. TV_REFUSED means
 * that there is no room for a further person. */
tv_status gw_people_report(tv_context *ctx, gw_people *people, gw_person_id id, int64_t client,
                           tv_track track);
tv_status gw_people_erase(tv_context *ctx, gw_people *people, gw_person_id id);
/* Erases those who have long been silent, and those of revoked clients. */
tv_status gw_people_sweep(tv_context *ctx, gw_people *people, gw_clients *clients);

/* The new groups are on the disk before any question uses them. For one thread at a time. */
tv_status gw_people_regroup(tv_context *ctx, gw_people *people, const tv_blocks *blocks);

void gw_people_bundle(gw_people *people, const tv_blocks *blocks, gw_person_id id, tv_position asker,
                      tv_bundle *bundle);

typedef struct {
    tv_person person;    /* zeroed for someone unknown */
    uint32_t group_size; /* 0 with no group */
    int cell_size;
} gw_standing;

void gw_people_standing(gw_people *people, gw_person_id id, gw_standing *standing);

typedef struct {
    size_t people, groups;
    int64_t regrouped_at;
} gw_census;

gw_census gw_people_census(gw_people *people);
