/* Only the largest cells are matched. A block of smaller cells takes one part of each cell of a larger block,
 * the busiest with the busiest, so two blocks either nest or do not meet. */
#include "mech/partners/blocks.h"

#include <sodium.h>

#include "base/interner.h"
#include "base/sort.h"
#include "mech/partners/matching.h"

enum { FORMAT = 1, DIGEST_SIZE = 16 };

typedef struct {
    tv_quad tile;
    uint32_t next[TV_TILE_CELLS]; /* round the block, as tile * TV_TILE_CELLS + cell */
    /* Each cell's parts: the busiest quarter first, and within each quarter the busiest part first. */
    uint8_t parts[TV_TILE_CELLS][TV_CELL_PARTS];
    uint64_t by_id; /* record i names the tile that comes i-th by id */
} tile_record;

struct tv_blocks {
    uint8_t digest[DIGEST_SIZE]; /* of all that follows */
    uint32_t format, k;
    uint64_t tile_count;
    tile_record tiles[]; /* the first is the pattern for every tile that was not surveyed */
};

static size_t size_with(size_t tile_count) {
    return sizeof(tv_blocks) + tile_count * sizeof(tile_record);
}

tv_span tv_blocks_bytes(const tv_blocks *blocks) {
    return (tv_span){(const char *)blocks, size_with(blocks->tile_count)};
}

int tv_blocks_k(const tv_blocks *blocks) {
    return (int)blocks->k;
}

static void digest_of(tv_span bytes, uint8_t digest[DIGEST_SIZE]) {
    crypto_generichash(digest, DIGEST_SIZE, (const uint8_t *)bytes.bytes + DIGEST_SIZE,
                       bytes.size - DIGEST_SIZE, NULL, 0);
}

tv_status tv_blocks_load(tv_scope *scope, tv_span bytes, const tv_blocks **blocks) {
    uint8_t digest[DIGEST_SIZE];
    if (bytes.size >= size_with(1)) digest_of(bytes, digest);
    if (bytes.size < size_with(1) || memcmp(digest, bytes.bytes, DIGEST_SIZE) != 0)
        return tv_fail(scope->ctx, TV_FAILED,
                       "the stored blocks are damaged; restore the state folder from a backup");
    *blocks = (const tv_blocks *)tv_copy_text(scope, bytes.bytes, bytes.size);
    if (!*blocks) return TV_FAILED;
    if ((*blocks)->format != FORMAT)
        return tv_fail(scope->ctx, TV_FAILED, "the stored blocks are of another version of trajveil");
    return TV_OK;
}

/* 0 for a tile that was not surveyed. */
static uint32_t record_of(const tv_blocks *blocks, tv_quad tile) {
    for (size_t low = 1, high = blocks->tile_count; low < high;) {
        size_t middle = (low + high) / 2, record = blocks->tiles[middle].by_id;
        if (blocks->tiles[record].tile == tile) return (uint32_t)record;
        if (blocks->tiles[record].tile < tile)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

size_t tv_block_of(const tv_blocks *blocks, tv_quad cell, tv_quad cells[TV_MOST_BLOCK_CELLS]) {
    int size = tv_quad_size(cell), finer_bits = 2 * size;
    tv_quad tile = tv_quad_enlarged(cell, TV_TILE_SIZE);
    uint32_t record = record_of(blocks, tile), index = tv_index_in_tile(cell), rank = 0;
    while ((uint32_t)blocks->tiles[record].parts[index][rank] >> finer_bits != tv_part_in_cell(cell)) rank++;
    size_t count = 0;
    uint32_t first = record * TV_TILE_CELLS + index, at = first;
    do {
        const tile_record *holder = &blocks->tiles[at / TV_TILE_CELLS];
        index = at % TV_TILE_CELLS;
        tv_quad mate = tv_part_of_cell(tv_cell_of_tile(record ? holder->tile : tile, index), size,
                                       holder->parts[index][rank] >> finer_bits);
        size_t place = count++;
        for (; place && cells[place - 1] > mate; place--) cells[place] = cells[place - 1];
        cells[place] = mate;
        at = holder->next[index];
    } while (at != first);
    return count;
}

/* How many of four weights come before one of them. */
static int rank_among_four(const float *weights, int which) {
    int rank = 0;
    for (int i = 0; i < 4; i++)
        rank += weights[i] > weights[which] || (weights[i] == weights[which] && i < which);
    return rank;
}

static void order_parts(const float *weights, uint8_t *parts) {
    _Static_assert(TV_CELL_PARTS == 4 * 4, "a largest cell is halved twice");
    float quarters[4] = {0};
    for (int part = 0; part < TV_CELL_PARTS; part++) quarters[part / 4] += weights[part];
    for (int part = 0; part < TV_CELL_PARTS; part++)
        parts[4 * rank_among_four(quarters, part / 4) +
              rank_among_four(weights + part - part % 4, part % 4)] = (uint8_t)part;
}

static tv_status append_tiles(tv_context *ctx, const tv_survey *survey, const tv_tile_weights *tiles,
                              size_t count, tv_blocks *blocks) {
    TV_SCOPE(scratch, ctx);
    uint32_t *next, offset = (uint32_t)blocks->tile_count * TV_TILE_CELLS;
    TV_ALLOC(scratch, next, count * TV_TILE_CELLS);
    TV_TRY(tv_match_cells(ctx, survey, tiles, count, next));
    for (size_t t = 0; t < count; t++) {
        tile_record *record = &blocks->tiles[blocks->tile_count++];
        record->tile = tiles[t].tile;
        for (size_t i = 0; i < TV_TILE_CELLS; i++) {
            record->next[i] = offset + next[t * TV_TILE_CELLS + i];
            order_parts(tiles[t].parts[i], record->parts[i]);
        }
    }
    return TV_OK;
}

static tv_status seal(tv_scope *scratch, tv_blocks *blocks) {
    tv_pair *order;
    TV_ALLOC(scratch, order, blocks->tile_count);
    for (size_t i = 1; i < blocks->tile_count; i++) order[i] = (tv_pair){blocks->tiles[i].tile, i};
    TV_TRY(tv_sort_pairs(scratch->ctx, order, blocks->tile_count));
    for (size_t i = 0; i < blocks->tile_count; i++) blocks->tiles[i].by_id = order[i].value;
    digest_of(tv_blocks_bytes(blocks), blocks->digest);
    return TV_OK;
}

tv_status tv_blocks_build(tv_scope *scope, const tv_survey *survey, const tv_blocks **blocks) {
    tv_context *ctx = scope->ctx;
    if (survey->k < TV_LEAST_K || survey->k > TV_MOST_K)
        return tv_fail(ctx, TV_BAD_USAGE, "k must be from %d to %d", TV_LEAST_K, TV_MOST_K);
    TV_SCOPE(scratch, ctx);
    tv_surveyed_tiles tiles;
    TV_TRY(tv_survey_tiles(scratch, survey, &tiles));
    const tv_blocks *earlier = survey->earlier;
    size_t fresh = 0;
    for (size_t t = 0; t < tiles.count; t++)
        if (!earlier || !record_of(earlier, tiles.items[t].tile)) tiles.items[fresh++] = tiles.items[t];

    tv_blocks *made = tv_alloc(scope, 1, size_with(fresh + (earlier ? earlier->tile_count : 1)));
    if (!made) return TV_FAILED;
    if (earlier) {
        memcpy(made, earlier, size_with(earlier->tile_count));
    } else {
        *made = (tv_blocks){.format = FORMAT, .k = (uint32_t)survey->k};
        TV_TRY(append_tiles(ctx, survey, &(tv_tile_weights){tv_quad_at((tv_position){0}, TV_TILE_SIZE)}, 1,
                            made));
    }
    TV_TRY(append_tiles(ctx, survey, tiles.items, fresh, made));
    *blocks = made;
    return seal(scratch, made);
}

static void append_pattern(tv_blocks *blocks, tv_quad tile) {
    uint32_t offset = (uint32_t)blocks->tile_count * TV_TILE_CELLS;
    tile_record *record = &blocks->tiles[blocks->tile_count++];
    *record = blocks->tiles[0];
    record->tile = tile;
    for (size_t i = 0; i < TV_TILE_CELLS; i++) record->next[i] += offset;
}

tv_status tv_blocks_pin(tv_scope *scope, const tv_quad *cells, size_t count, const tv_blocks **blocks) {
    TV_SCOPE(scratch, scope->ctx);
    tv_interner unsurveyed = tv_interner_new(scratch);
    for (size_t i = 0; i < count; i++) {
        tv_quad tile = tv_quad_enlarged(cells[i], TV_TILE_SIZE);
        if (!record_of(*blocks, tile)) TV_TRY(tv_intern(&unsurveyed, &tile, sizeof tile, &(uint32_t){0}));
    }
    tv_blocks *made = tv_alloc(scope, 1, size_with((*blocks)->tile_count + unsurveyed.count));
    if (!made) return TV_FAILED;
    memcpy(made, *blocks, size_with((*blocks)->tile_count));
    for (size_t i = 0; i < unsurveyed.count; i++) {
        tv_quad tile;
        memcpy(&tile, tv_interner_key(&unsurveyed, i).bytes, sizeof tile);
        append_pattern(made, tile);
    }
    *blocks = made;
    return seal(scratch, made);
}
