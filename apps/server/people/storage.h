/* people.sqlite: people, groups and blocks as they lie on the disk. */
#pragma once

#include "server/people/people.h"

/* Zeroed is a vacant slot. */
typedef struct {
    gw_person_id id;
    uint64_t serial; /* random, so that a group cannot be traced to someone erased, nor pass to a newcomer */
    int64_t client, heard_at;
    tv_person person;
} gw_record;

typedef struct {
    uint32_t slot;
    gw_record record;
} gw_slot;

typedef struct {
    uint64_t serial, group; /* the serial is 0 for no group */
} gw_membership;

typedef struct {
    int64_t made_at;
    size_t seat_count, group_count;
    const gw_membership *seats; /* by slot */
    tv_group *groups;           /* with no members counted yet */
    uint64_t *words;            /* as stored; the seats and cells point into them */
} gw_grouping;

tv_status gw_storage_open(tv_scope *scope, const char *given_folder, tv_store *store);

/* Calls `take` for each slot in turn. */
tv_status gw_load_records(const tv_store *store, void (*take)(void *, const gw_record *), void *data);
/* All or none. */
tv_status gw_save_records(const tv_store *store, const gw_slot *slots, size_t count);

tv_status gw_load_grouping(const tv_store *store, gw_grouping **grouping);
tv_status gw_save_grouping(const tv_store *store, const tv_groups *groups, const uint64_t *serials,
                           size_t count, int64_t now, gw_grouping **grouping);
void gw_grouping_free(gw_grouping *grouping);

/* NULL where there are none yet. */
tv_status gw_load_blocks(tv_scope *scope, const tv_store *store, const tv_blocks **blocks);
/* Also dissolves the groups, whose bundles were made of the old blocks. The new ones count as unseen. */
tv_status gw_save_blocks(const tv_store *store, const tv_blocks *blocks);
/* Whether no gateway with a provider has run on the stored blocks. */
tv_status gw_blocks_are_unseen(const tv_store *store, bool *unseen);
tv_status gw_mark_blocks_seen(const tv_store *store);
