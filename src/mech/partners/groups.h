/* Groups of people, and the bundles of cells that stand for them upstream. See GUARANTEE.md. */
#pragma once

#include "base/calendar.h"
#include "base/interner.h"
#include "mech/partners/blocks.h"
#include "mech/partners/person.h"

/* Someone unheard of for longer than this is no one's partner. */
#define TV_PRESENCE_LASTS TV_DAY

typedef struct {
    uint64_t id; /* never 0, and the same for as long as the group lasts */
    uint32_t member_count, cell_count;
    const tv_quad *cells; /* the frozen bundle: whole blocks, of one size, sorted */
} tv_group;

/* A person at the time of a scheduled update. */
typedef struct {
    tv_presence presence;
    uint64_t group; /* the id of their group until now, or 0 */
} tv_candidate;

typedef struct {
    size_t count;
    tv_group *items;
    uint32_t *group_of; /* for each candidate, an index into `items`, or TV_NONE */
} tv_groups;

/* The next groups. It reads nothing but its arguments, and the same arguments give the same groups. New
 * groups get ids above all of the candidates'. A candidate with no cell, or last seen more than
 * TV_PRESENCE_LASTS before `now`, gets no group. */
tv_status tv_regroup(tv_scope *scope, const tv_blocks *blocks, const tv_candidate *candidates, size_t count,
                     int64_t now, tv_groups *groups);

/* Everything that a question may depend on, when it goes upstream. */
typedef struct {
    size_t cell_count;
    tv_quad cells[TV_MOST_BUNDLE_CELLS]; /* at least k, of one size, sorted */
    /* These two are for the asker alone. */
    size_t own_cell;      /* index of the cell that holds the asker */
    size_t real_partners; /* other members of the group; 0 where the bundle is just the asker's block */
} tv_bundle;

/* The group's bundle if the asker is in one of its cells, and else the block around the asker, at the largest
 * size whoever asks. `group` may be NULL. Allocates nothing. */
void tv_bundle_for(const tv_blocks *blocks, const tv_group *group, tv_position asker, tv_bundle *bundle);
