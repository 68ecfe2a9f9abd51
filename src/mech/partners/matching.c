/* The busiest free cell picks the k - 1 free cells that are most like it and nearest, until none is left. One
 * that would still stand out picks up to k - 1 more. */
#include "mech/partners/matching.h"

#include "base/interner.h"
#include "base/sort.h"
#include "noise/sample.h"

enum { JITTER_METRES = 150, REACH_TILES = 2, MOST_AROUND = (2 * REACH_TILES + 1) * (2 * REACH_TILES + 1) };
/* An empty cell next door is as poor a match for a busy one as an equally busy cell this far away. */
static const double worth_metres = 30000;
/* A block is busy enough at this share of k times its busiest cell. A cell far quieter than that one would
 * hide nobody. */
static const float enough_share = 0.9F, least_useful_share = 0.1F;

typedef struct {
    tv_xyz at; /* moved by the key, so that blocks differ from one gateway to the next */
    float weight;
    uint32_t block; /* the cell that picked it, or TV_NONE while it is free */
    uint32_t size;  /* of the block that it picked */
} site;

typedef struct {
    size_t count;
    uint32_t tiles[MOST_AROUND];
} surroundings;

typedef struct {
    uint32_t k;
    size_t site_count;
    site *sites;
    surroundings *around; /* of each tile */
    uint32_t *next;
} matcher;

static void place_sites(site *sites, const tv_tile_weights *weights, const uint8_t *key) {
    tv_entropy entropy;
    tv_entropy_keyed(&entropy, key, &weights->tile, sizeof weights->tile);
    for (uint32_t i = 0; i < TV_TILE_CELLS; i++) {
        tv_plane plane = tv_plane_at(tv_quad_centre(tv_cell_of_tile(weights->tile, i)));
        double east = (double)tv_discrete_laplace(&entropy, JITTER_METRES);
        tv_xy moved = {east, (double)tv_discrete_laplace(&entropy, JITTER_METRES)};
        sites[i] = (site){tv_xyz_of(tv_unproject(&plane, moved)), weights->cells[i], TV_NONE};
    }
}

static surroundings surroundings_of(const tv_interner *numbers, tv_quad tile) {
    tv_region box = tv_quad_box(tile);
    tv_position centre = tv_quad_centre(tile);
    surroundings around = {0};
    for (int north = -REACH_TILES; north <= REACH_TILES; north++)
        for (int east = -REACH_TILES; east <= REACH_TILES; east++) {
            tv_position there =
                tv_position_of_degrees(tv_degrees(centre.lat) + north * tv_degrees(box.north - box.south),
                                       tv_degrees(centre.lon) + east * tv_degrees(box.east - box.west));
            tv_quad other = tv_quad_at(there, TV_TILE_SIZE);
            uint32_t number = tv_interner_find(numbers, &other, sizeof other);
            for (size_t i = 0; i < around.count; i++)
                if (around.tiles[i] == number) number = TV_NONE;
            if (number != TV_NONE) around.tiles[around.count++] = number;
        }
    return around;
}

static double mismatch(const site *a, const site *b) {
    double x = a->at.x - b->at.x, y = a->at.y - b->at.y, z = a->at.z - b->at.z;
    float more = fmaxf(a->weight, b->weight), less = fminf(a->weight, b->weight);
    return sqrt(x * x + y * y + z * z) / worth_metres + (more > 0 ? 1 - less / more : 0);
}

static void join(matcher *m, uint32_t cell, uint32_t block) {
    m->sites[cell].block = block;
    m->sites[block].size++;
    m->next[cell] = m->next[block];
    m->next[block] = cell;
}

/* Leaves the cell free if too few others are. */
static void pick_block(matcher *m, uint32_t seed) {
    const surroundings *around = &m->around[seed / TV_TILE_CELLS];
    struct {
        double cost;
        uint32_t cell;
    } best[2 * TV_MOST_K];
    uint32_t found = 0;
    for (size_t i = 0; i < around->count * TV_TILE_CELLS; i++) {
        uint32_t cell = around->tiles[i / TV_TILE_CELLS] * TV_TILE_CELLS + i % TV_TILE_CELLS, at = found;
        if (cell == seed || m->sites[cell].block != TV_NONE) continue;
        double cost = mismatch(&m->sites[seed], &m->sites[cell]);
        for (; at && best[at - 1].cost > cost; at--) best[at] = best[at - 1];
        best[at].cost = cost;
        best[at].cell = cell;
        found += found < 2 * m->k - 2;
    }
    if (found < m->k - 1) return;
    join(m, seed, seed);
    float busiest = m->sites[seed].weight, wanting = (enough_share * (float)m->k - 1) * busiest;
    for (uint32_t i = 0; i < found; i++) {
        float weight = m->sites[best[i].cell].weight;
        if (i >= m->k - 1 && (wanting <= 0 || weight < least_useful_share * busiest)) break;
        join(m, best[i].cell, seed);
        wanting -= weight;
    }
}

static bool has_room(const matcher *m, uint32_t cell) {
    return m->sites[cell].block != TV_NONE && m->sites[m->sites[cell].block].size < 3 * m->k - 2;
}

/* Fewer than k cells of any tile are left over, and each block has room for that many. If
 * other tiles have taken that room, there is some elsewhere. */
static void adopt(matcher *m, uint32_t orphan) {
    const surroundings *around = &m->around[orphan / TV_TILE_CELLS];
    uint32_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i < around->count * TV_TILE_CELLS; i++) {
        uint32_t cell = around->tiles[i / TV_TILE_CELLS] * TV_TILE_CELLS + i % TV_TILE_CELLS;
        double cost = mismatch(&m->sites[orphan], &m->sites[cell]);
        if (cost < least && has_room(m, cell)) least = cost, best = cell;
    }
    while (!has_room(m, best)) best++;
    join(m, orphan, m->sites[best].block);
}

/* Without counts the cells of a block are not equally busy, and a guess at the busiest is often right. More
 * cells make up for that, as far as a bundle has room for the blocks of k people. */
static uint32_t fewest_cells(int k, const tv_tile_weights *tiles, size_t tile_count) {
    for (size_t t = 0; t < tile_count; t++)
        if (tiles[t].counted) return (uint32_t)k;
    return (uint32_t)TV_MAX(k, TV_MIN(2 * k, TV_MOST_BUNDLE_CELLS / k));
}

tv_status tv_match_cells(tv_context *ctx, const tv_survey *survey, const tv_tile_weights *tiles,
                         size_t tile_count, uint32_t *next) {
    TV_SCOPE(scratch, ctx);
    matcher m = {fewest_cells(survey->k, tiles, tile_count), tile_count * TV_TILE_CELLS, .next = next};
    tv_interner numbers = tv_interner_new(scratch);
    tv_pair *order;
    TV_ALLOC(scratch, m.sites, m.site_count);
    TV_ALLOC(scratch, m.around, tile_count);
    TV_ALLOC(scratch, order, m.site_count);
    for (size_t t = 0; t < tile_count; t++) {
        TV_TRY(tv_intern(&numbers, &tiles[t].tile, sizeof tiles[t].tile, &(uint32_t){0}));
        place_sites(m.sites + t * TV_TILE_CELLS, &tiles[t], survey->key);
    }
    for (size_t t = 0; t < tile_count; t++) m.around[t] = surroundings_of(&numbers, tiles[t].tile);
    for (uint32_t cell = 0; cell < m.site_count; cell++) {
        order[cell] = (tv_pair){~tv_key_of_double(m.sites[cell].weight), cell};
        next[cell] = cell;
    }
    TV_TRY(tv_sort_pairs(ctx, order, m.site_count));
    for (size_t i = 0; i < m.site_count; i++)
        if (m.sites[order[i].value].block == TV_NONE) pick_block(&m, (uint32_t)order[i].value);
    for (uint32_t cell = 0; cell < m.site_count; cell++)
        if (m.sites[cell].block == TV_NONE) adopt(&m, cell);
    return TV_OK;
}
