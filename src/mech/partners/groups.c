/* People in a crowded block, one that holds k or more, group among themselves. The others group with their
 * like from blocks nearby. Either way, what is left of an old group stays together. */
#include "mech/partners/groups.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "geo/point_index.h"

enum {
    REACH_METRES = 10000, /* to join a group; staying in it allows twice that */
    CHOICE = 4,           /* a new group is picked from this many times k people */
    PATTERN_SIDE = 32,
    TEAMS_PER_BATCH = 4096,
};

typedef struct {
    const tv_candidate *candidate;
    /* Of the block's middle cell. Partners picked by their own cells would show those as the ones of the
     * bundle that lie close together. */
    tv_position position;
    tv_quad block; /* by that cell */
    uint32_t block_cells;
    uint32_t team, teammate; /* the next one; each may be TV_NONE */
    bool crowded;
} member;

/* A group that is being put together. */
typedef struct {
    uint64_t id;
    uint32_t first, size, cell_count;
} team;

typedef struct {
    tv_scope *scratch;
    const tv_blocks *blocks;
    size_t k, count, team_count;
    member *members; /* by block */
    team *teams;
    uint64_t last_id;
} grouping;

/* How many cells the member would add to a team's bundle. */
static uint32_t added_cells(const grouping *g, const team *t, const member *m) {
    for (uint32_t i = t->first; i != TV_NONE; i = g->members[i].teammate)
        if (g->members[i].block == m->block) return 0;
    return m->block_cells;
}

static void join_if_room(grouping *g, team *t, size_t who) {
    member *m = &g->members[who];
    uint32_t cell_count = t->cell_count + added_cells(g, t, m);
    if (cell_count > TV_MOST_BUNDLE_CELLS) return;
    m->team = (uint32_t)(t - g->teams);
    m->teammate = t->first;
    *t = (team){t->id, (uint32_t)who, t->size + 1, cell_count};
}

/* Makes a team of up to `most` of the listed members, if k of them fit. An id of 0 asks for a new one. */
static bool found_team(grouping *g, uint64_t id, const tv_pair *listed, size_t count, size_t most) {
    if (count < g->k) return false;
    team *t = &g->teams[g->team_count];
    *t = (team){id, TV_NONE};
    for (size_t i = 0; i < count && t->size < most; i++) join_if_room(g, t, listed[i].value);
    if (t->size < g->k) {
        for (uint32_t i = t->first; i != TV_NONE; i = g->members[i].teammate) g->members[i].team = TV_NONE;
        return false;
    }
    if (!id) t->id = ++g->last_id;
    g->team_count++;
    return true;
}

static size_t block_end(const grouping *g, size_t begin) {
    size_t end = begin;
    while (end < g->count && g->members[end].block == g->members[begin].block) end++;
    return end;
}

static size_t run_end(const tv_pair *pairs, size_t begin, size_t count) {
    size_t end = begin;
    while (end < count && pairs[end].key == pairs[begin].key) end++;
    return end;
}

/* A largest cell, and its block. */
typedef struct {
    tv_quad cell, middle;
    uint8_t block_cells;
} location;

/* Many people are in few cells, so the last look-up for each spot of a repeating pattern is kept. */
static location locate(const tv_blocks *blocks, tv_quad cell, location recent[PATTERN_SIDE][PATTERN_SIDE]) {
    cell = tv_quad_enlarged(cell, TV_LARGEST_SIZE);
    location *known = &recent[tv_quad_row(cell) % PATTERN_SIDE][tv_quad_column(cell) % PATTERN_SIDE];
    if (known->cell == cell) return *known;
    tv_quad cells[TV_MOST_BLOCK_CELLS];
    size_t count = tv_block_of(blocks, cell, cells);
    return *known = (location){cell, cells[count / 2], (uint8_t)count};
}

static tv_status gather(grouping *g, const tv_candidate *candidates, size_t count, int64_t now,
                        tv_pair *order) {
    location recent[PATTERN_SIDE][PATTERN_SIDE] = {0};
    uint8_t *block_cells;
    TV_ALLOC(g->scratch, block_cells, count);
    for (size_t i = 0; i < count; i++) {
        const tv_presence *presence = &candidates[i].presence;
        g->last_id = TV_MAX(g->last_id, candidates[i].group);
        if (!presence->cell || presence->time < now - TV_PRESENCE_LASTS) continue;
        location at = locate(g->blocks, presence->cell, recent);
        block_cells[i] = at.block_cells;
        order[g->count++] = (tv_pair){at.middle, i};
    }
    TV_TRY(tv_sort_pairs(g->scratch->ctx, order, g->count));
    TV_ALLOC(g->scratch, g->members, g->count);
    TV_ALLOC(g->scratch, g->teams, g->count / g->k + 1);
    for (size_t begin = 0, end; begin < g->count; begin = end) {
        end = run_end(order, begin, g->count);
        tv_position middle = tv_quad_centre(order[begin].key);
        for (size_t i = begin; i < end; i++) {
            g->members[i] = (member){&candidates[order[i].value], middle,  order[i].key,
                                     block_cells[order[i].value], TV_NONE, TV_NONE,
                                     end - begin >= g->k};
        }
    }
    return TV_OK;
}

/* `old` lists one group's members by block, and `spare` has room for as many. A group that has grown to 2k
 * lets the rest go, who can then form another. */
static void keep_group(grouping *g, const tv_pair *old, size_t count, tv_pair *spare) {
    for (size_t i = 0; i < count; i++) spare[i] = (tv_pair){g->members[old[i].value].block, old[i].value};
    for (size_t begin = 0, end; begin < count; begin = end) {
        end = run_end(spare, begin, count);
        if (found_team(g, old->key, spare + begin, end - begin, 2 * g->k - 1)) return;
    }
    for (size_t anchor = 0; anchor + g->k <= count; anchor++) {
        tv_position centre = g->members[old[anchor].value].position;
        size_t near = 0;
        for (size_t i = 0; i < count; i++) {
            const member *m = &g->members[old[i].value];
            if (!m->crowded && tv_distance(centre, m->position) <= 2 * REACH_METRES) spare[near++] = old[i];
        }
        if (found_team(g, old->key, spare, near, 2 * g->k - 1)) return;
    }
}

static tv_status keep_old_groups(grouping *g, tv_pair *order) {
    tv_pair *spare;
    TV_ALLOC(g->scratch, spare, g->count);
    for (size_t i = 0; i < g->count; i++) order[i] = (tv_pair){g->members[i].candidate->group, i};
    TV_TRY(tv_sort_pairs(g->scratch->ctx, order, g->count));
    for (size_t begin = 0, end; begin < g->count; begin = end) {
        end = run_end(order, begin, g->count);
        if (order[begin].key) keep_group(g, order + begin, end - begin, spare);
    }
    return TV_OK;
}

/* A key that ranks partners: the seed, then those in its block, then its old partners, then by divergence. */
static uint64_t unlikeness(const member *seed, const member *other) {
    if (seed == other) return 0;
    const tv_candidate *a = seed->candidate, *b = other->candidate;
    double divergence = tv_profile_divergence(a->presence.profile, b->presence.profile);
    return tv_key_of_double(2 * (seed->block != other->block) + (!a->group || a->group != b->group) +
                            divergence);
}

/* Of the listed members, the seed and the k - 1 most like it. Reorders the list. */
static tv_status team_up(grouping *g, const member *seed, tv_pair *choice, size_t count) {
    if (count < g->k) return TV_OK;
    for (size_t i = 0; i < count; i++) choice[i].key = unlikeness(seed, &g->members[choice[i].value]);
    TV_TRY(tv_sort_pairs(g->scratch->ctx, choice, count));
    found_team(g, 0, choice, count, g->k);
    return TV_OK;
}

/* Old partners wait next to each other, and strangers by the peak of their profile. */
static uint64_t place_in_queue(const tv_candidate *candidate) {
    uint64_t peak = 0;
    for (uint64_t bin = 1; bin < TV_PROFILE_BINS; bin++)
        if (candidate->presence.profile[bin] > candidate->presence.profile[peak]) peak = bin;
    return candidate->group ? candidate->group : peak - TV_PROFILE_BINS;
}

static void join_smallest_team(grouping *g, size_t begin, size_t end, size_t who) {
    team *smallest = NULL;
    for (size_t i = begin; i < end; i++) {
        team *t = g->members[i].team == TV_NONE ? NULL : &g->teams[g->members[i].team];
        if (t && (!smallest || t->size < smallest->size)) smallest = t;
    }
    if (smallest) join_if_room(g, smallest, who);
}

static tv_status group_crowd(grouping *g, size_t begin, size_t end, tv_pair *queue) {
    size_t waiting = 0, at = 0;
    for (size_t i = begin; i < end; i++)
        if (g->members[i].team == TV_NONE)
            queue[waiting++] = (tv_pair){place_in_queue(g->members[i].candidate), i};
    TV_TRY(tv_sort_pairs(g->scratch->ctx, queue, waiting));
    /* One block always fits a bundle, so each round takes the k that it sorted to the front. */
    for (; at + g->k <= waiting; at += g->k)
        TV_TRY(team_up(g, &g->members[queue[at].value], queue + at, TV_MIN(waiting - at, CHOICE * g->k)));
    for (; at < waiting; at++) join_smallest_team(g, begin, end, queue[at].value);
    return TV_OK;
}

/* Those in blocks that are not crowded. */
typedef struct {
    tv_point_index index;
    uint32_t *who;
} scattered;

static size_t neighbours_of(const grouping *g, const scattered *s, const member *m, tv_pair *listed) {
    tv_neighbour found[CHOICE * TV_MOST_K];
    size_t count = tv_points_nearest(&s->index, m->position, REACH_METRES, CHOICE * g->k, found);
    for (size_t i = 0; i < count; i++) listed[i].value = s->who[found[i].index];
    return count;
}

static tv_status team_up_nearby(grouping *g, const scattered *s, const member *seed) {
    tv_pair choice[CHOICE * TV_MOST_K];
    size_t count = neighbours_of(g, s, seed, choice), unattached = 0;
    for (size_t i = 0; i < count; i++)
        if (g->members[choice[i].value].team == TV_NONE) choice[unattached++] = choice[i];
    return team_up(g, seed, choice, unattached);
}

/* Prefers a team whose bundle need not grow, and never lets one pass 2k - 1 members. */
static void join_nearby_team(grouping *g, const scattered *s, size_t who) {
    tv_pair near[CHOICE * TV_MOST_K];
    member *m = &g->members[who];
    size_t count = neighbours_of(g, s, m, near);
    for (int may_grow = 0; may_grow < 2; may_grow++)
        for (size_t i = 0; i < count && m->team == TV_NONE; i++) {
            uint32_t theirs = g->members[near[i].value].team;
            if (theirs == TV_NONE || g->teams[theirs].size >= 2 * g->k - 1) continue;
            if (may_grow || !added_cells(g, &g->teams[theirs], m)) join_if_room(g, &g->teams[theirs], who);
        }
}

static tv_status group_scattered(grouping *g) {
    scattered s;
    tv_position *positions;
    size_t count = 0;
    TV_ALLOC(g->scratch, s.who, g->count);
    TV_ALLOC(g->scratch, positions, g->count);
    for (uint32_t i = 0; i < g->count; i++)
        if (!g->members[i].crowded) positions[count] = g->members[i].position, s.who[count++] = i;
    TV_TRY(tv_point_index_build(g->scratch, positions, sizeof *positions, count, &s.index));
    for (size_t i = 0; i < count; i++)
        if (g->members[s.who[i]].team == TV_NONE) TV_TRY(team_up_nearby(g, &s, &g->members[s.who[i]]));
    for (size_t i = 0; i < count; i++)
        if (g->members[s.who[i]].team == TV_NONE) join_nearby_team(g, &s, s.who[i]);
    return TV_OK;
}

static int compare_cells(const void *a, const void *b) {
    return (*(const tv_quad *)a > *(const tv_quad *)b) - (*(const tv_quad *)a < *(const tv_quad *)b);
}

/* The blocks of all members at one size, or 0 cells if they are too many. */
static size_t cells_at_size(const grouping *g, const team *t, int size, tv_quad *cells) {
    size_t count = 0, blocks = 0;
    for (uint32_t i = t->first; i != TV_NONE; i = g->members[i].teammate) {
        tv_quad own = tv_quad_enlarged(g->members[i].candidate->presence.cell, size);
        size_t at = 0;
        while (at < count && cells[at] != own) at++;
        if (at == count) count += tv_block_of(g->blocks, own, cells + count), blocks++;
        if (count > TV_MOST_BUNDLE_CELLS) return 0;
    }
    if (blocks > 1) qsort(cells, count, sizeof *cells, compare_cells);
    return count;
}

typedef struct {
    tv_scope *scope;
    const grouping *g;
    tv_group *groups;
} freezing;

static size_t bundle_of(const grouping *g, const team *t, tv_quad *cells) {
    int size = 0;
    for (uint32_t i = t->first; i != TV_NONE; i = g->members[i].teammate)
        size = TV_MAX(size, g->members[i].candidate->presence.size);
    size_t count;
    while (!(count = cells_at_size(g, t, size, cells))) size++;
    return count;
}

/* The bundles of a batch lie in one array, which moves while it grows. */
static tv_status freeze(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const freezing *work = data;
    TV_VECTOR(tv_quad) cells = {0};
    for (size_t i = begin; i < end; i++) {
        const team *t = &work->g->teams[i];
        TV_RESERVE(work->scope, cells, cells.count + TV_MOST_BUNDLE_CELLS + TV_MOST_BLOCK_CELLS);
        work->groups[i] =
            (tv_group){t->id, t->size, (uint32_t)bundle_of(work->g, t, cells.items + cells.count)};
        cells.count += work->groups[i].cell_count;
    }
    for (size_t i = begin, at = 0; i < end; at += work->groups[i++].cell_count)
        work->groups[i].cells = cells.items + at;
    return TV_OK;
}

tv_status tv_regroup(tv_scope *scope, const tv_blocks *blocks, const tv_candidate *candidates, size_t count,
                     int64_t now, tv_groups *groups) {
    TV_SCOPE(scratch, scope->ctx);
    grouping g = {scratch, blocks, (size_t)tv_blocks_k(blocks)};
    tv_pair *order;
    TV_ALLOC(scratch, order, count);
    TV_TRY(gather(&g, candidates, count, now, order));
    TV_TRY(keep_old_groups(&g, order));
    for (size_t begin = 0, end; begin < g.count; begin = end) {
        end = block_end(&g, begin);
        if (g.members[begin].crowded) TV_TRY(group_crowd(&g, begin, end, order));
    }
    TV_TRY(group_scattered(&g));

    *groups = (tv_groups){g.team_count};
    TV_ALLOC(scope, groups->items, g.team_count);
    TV_ALLOC(scope, groups->group_of, count);
    for (size_t i = 0; i < count; i++) groups->group_of[i] = TV_NONE;
    for (size_t i = 0; i < g.count; i++)
        groups->group_of[g.members[i].candidate - candidates] = g.members[i].team;
    return tv_parallel(scope->ctx, g.team_count, TEAMS_PER_BATCH, freeze,
                       &(freezing){scope, &g, groups->items});
}
