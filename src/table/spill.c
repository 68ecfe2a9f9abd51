#include "table/spill.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/spool.h"
#include "table/packed.h"

/* What a row and a track cost while a table is built and then cut into trips. */
enum { ROW_BYTES = 40, TRACK_BYTES = 128 };
/* Left for the readers' buffers and for the mechanism. */
#define MOST_RESERVED ((size_t)256 << 20)
enum { BLOCK_POINTS = 1 << 14, BATCHES_IN_MEMORY = 4, ROWS_AT_ONCE = 1024 };

/* Some whole persons of one run. */
typedef struct {
    tv_extent extent;
    tv_span first_id, last_id;
    size_t cost, run;
} block;

struct tv_spill {
    tv_scope *scope;
    tv_spool *spool;
    size_t memory;
    pthread_mutex_t lock;
    TV_VECTOR(block) blocks;
    TV_VECTOR(tv_span) first_ids; /* of each batch */
    atomic_size_t run_count;
    atomic_bool has_trips;
    tv_time_mender mend;
    const void *mend_data;
};

static size_t room_for_rows(size_t memory) {
    return memory - TV_MIN(memory / 2, MOST_RESERVED);
}

bool tv_spill_is_due(const tv_spill *spill, const tv_rows *rows) {
    size_t cost = rows->count * ROW_BYTES + rows->keys.count * TRACK_BYTES + 3 * rows->long_ids.keys.size;
    return cost > room_for_rows(spill->memory) / (size_t)spill->scope->ctx->threads;
}

tv_status tv_spill_new(tv_scope *scope, size_t memory, tv_spill **spill) {
    TV_ALLOC(scope, *spill, 1);
    (*spill)->scope = scope;
    (*spill)->memory = memory;
    (*spill)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return TV_OK;
}

static size_t cost_of(const tv_table *table, size_t begin, size_t end) {
    size_t tracks = table->trip_start ? table->person_trips[end] - table->person_trips[begin] : end - begin;
    return (table->person_start[end] - table->person_start[begin]) * ROW_BYTES + tracks * TRACK_BYTES;
}

static tv_status keep_block(tv_spill *spill, block made) {
    made.first_id.bytes = tv_copy_text(spill->scope, made.first_id.bytes, made.first_id.size);
    made.last_id.bytes = tv_copy_text(spill->scope, made.last_id.bytes, made.last_id.size);
    if (!made.first_id.bytes || !made.last_id.bytes) return TV_FAILED;
    TV_PUSH(spill->scope, spill->blocks, made);
    return TV_OK;
}

static tv_status write_run(tv_scope *scratch, tv_spill *spill, const tv_table *table) {
    tv_text packed = tv_text_new(scratch);
    size_t run = spill->run_count++;
    if (table->trip_start) spill->has_trips = true;
    for (size_t begin = 0, end = 1; begin < table->person_count; begin = end++) {
        while (end < table->person_count &&
               cost_of(table, begin, end + 1) <= (size_t)BLOCK_POINTS * ROW_BYTES)
            end++;
        block made = {
            {0}, table->person_id[begin], table->person_id[end - 1], cost_of(table, begin, end), run};
        packed.size = 0;
        TV_TRY(tv_pack_people(table, begin, end, true, &packed));
        TV_TRY(tv_spool_write(spill->spool, (tv_span){packed.bytes, packed.size}, &made.extent));
        pthread_mutex_lock(&spill->lock);
        tv_status status = keep_block(spill, made);
        pthread_mutex_unlock(&spill->lock);
        TV_TRY(status);
    }
    return TV_OK;
}

tv_status tv_spill_rows(tv_spill *spill, tv_rows *rows) {
    if (!rows->count) return TV_OK;
    TV_SCOPE(scratch, spill->scope->ctx);
    pthread_mutex_lock(&spill->lock);
    tv_status status = spill->spool ? TV_OK : tv_spool_open(spill->scope, &spill->spool);
    pthread_mutex_unlock(&spill->lock);
    TV_TRY(status);
    tv_table table;
    TV_TRY(tv_build_table(scratch, &rows, 1, &table));
    TV_TRY(write_run(scratch, spill, &table));
    return tv_rows_reset(rows);
}

static int by_first_id(const void *a, const void *b) {
    return tv_compare_ids(((const block *)a)->first_id, ((const block *)b)->first_id);
}

tv_status tv_spill_divide(tv_spill *spill, tv_time_mender mend, const void *data, tv_batches *batches) {
    spill->mend = mend;
    spill->mend_data = data;
    const block *blocks = spill->blocks.items;
    qsort(spill->blocks.items, spill->blocks.count, sizeof *blocks, by_first_id);
    size_t room = room_for_rows(spill->memory), filled = room;
    for (size_t begin = 0, end = 0; begin < spill->blocks.count; begin = end) {
        size_t cost = 0, alone = 0;
        for (; end < spill->blocks.count && !by_first_id(&blocks[begin], &blocks[end]); end++) {
            cost += blocks[end].cost;
            if (!tv_compare_ids(blocks[end].first_id, blocks[end].last_id)) alone += blocks[end].cost;
        }
        if (alone > room)
            return tv_fail(spill->scope->ctx, TV_FAILED,
                           "one person has about %zu points, which must fit into memory at once. Raise "
                           "--memory to %zuMB, or check with 'trajveil inspect' who counts as one person.",
                           alone / ROW_BYTES, (alone + MOST_RESERVED) / 1000000 + 1);
        if (filled + cost > room / BATCHES_IN_MEMORY) {
            TV_PUSH(spill->scope, spill->first_ids, blocks[begin].first_id);
            filled = 0;
        }
        filled += cost;
    }
    batches->count = spill->first_ids.count;
    batches->spill = spill;
    return TV_OK;
}

typedef struct {
    const tv_spill *spill;
    tv_span from;
    const tv_span *until; /* NULL in the last batch */
    TV_VECTOR(const block *) blocks;
    tv_rows **rows; /* one for each worker */
} merge;

static bool is_past(const merge *work, tv_span id) {
    return work->until && tv_compare_ids(id, *work->until) >= 0;
}

static tv_status add_track(const tv_spill *spill, tv_rows *rows, tv_span person, tv_span trip,
                           tv_track track) {
    tv_label persons[ROWS_AT_ONCE], trips[ROWS_AT_ONCE];
    int64_t times[ROWS_AT_ONCE];
    TV_TRY(tv_label_of(&rows->long_ids, person, persons));
    TV_TRY(tv_label_of(&rows->long_ids, trip, trips));
    for (size_t i = 1; i < TV_MIN(track.count, ROWS_AT_ONCE); i++)
        persons[i] = persons[0], trips[i] = trips[0];
    for (size_t at = 0; at < track.count; at += ROWS_AT_ONCE) {
        tv_row_batch batch = {persons, trips, track.time + at, track.position + at,
                              TV_MIN(track.count - at, ROWS_AT_ONCE)};
        if (spill->mend) {
            batch.time = memcpy(times, batch.time, batch.count * sizeof *times);
            spill->mend(spill->mend_data, times, batch.count);
        }
        TV_TRY(tv_rows_add(rows, batch));
    }
    return TV_OK;
}

static tv_status add_person(const tv_spill *spill, tv_rows *rows, const tv_table *table, size_t person) {
    const tv_span none = {0}, id = table->people_unknown ? none : table->person_id[person];
    if (!table->trip_start) return add_track(spill, rows, id, none, tv_table_person(table, person));
    for (size_t trip = table->person_trips[person]; trip < table->person_trips[person + 1]; trip++)
        TV_TRY(add_track(spill, rows, id, table->trip_id[trip], tv_table_trip(table, trip)));
    return TV_OK;
}

static tv_status read_block(void *data, size_t index, size_t end, int worker) {
    (void)end;
    const merge *work = data;
    const block *part = work->blocks.items[index];
    TV_SCOPE(scratch, work->spill->scope->ctx);
    tv_span packed;
    tv_table table;
    TV_TRY(tv_spool_view(scratch, work->spill->spool, part->extent, &packed));
    TV_TRY(tv_unpack_table(scratch, packed, &table));
    TV_TRY(tv_rows_continue_at(work->rows[worker], part->run));
    for (size_t person = 0; person < table.person_count && !is_past(work, table.person_id[person]); person++)
        if (tv_compare_ids(table.person_id[person], work->from) >= 0)
            TV_TRY(add_person(work->spill, work->rows[worker], &table, person));
    return TV_OK;
}

/* Where only other batches name trips, each person here has one with no name, as in the whole table. */
static tv_status give_trips(tv_scope *scope, tv_table *table) {
    table->trip_count = table->person_count;
    TV_ALLOC(scope, table->trip_id, table->trip_count);
    TV_ALLOC(scope, table->trip_start, table->trip_count + 1);
    TV_ALLOC(scope, table->person_trips, table->trip_count + 1);
    for (size_t i = 0; i <= table->trip_count; i++)
        table->trip_start[i] = table->person_start[i], table->person_trips[i] = i;
    for (size_t i = 0; i < table->trip_count; i++) table->trip_id[i] = tv_span_of("");
    return TV_OK;
}

tv_status tv_batch_at(tv_scope *scope, const tv_batches *batches, size_t batch, tv_table *table) {
    const tv_spill *spill = batches->spill;
    if (!spill) return *table = batches->whole, TV_OK;
    tv_context *ctx = scope->ctx;
    TV_SCOPE(scratch, ctx);
    const tv_span *from = &spill->first_ids.items[batch];
    merge work = {spill, *from, batch + 1 < spill->first_ids.count ? from + 1 : NULL};
    for (size_t i = 0; i < spill->blocks.count && !is_past(&work, spill->blocks.items[i].first_id); i++)
        if (tv_compare_ids(spill->blocks.items[i].last_id, *from) >= 0)
            TV_PUSH(scratch, work.blocks, &spill->blocks.items[i]);
    TV_ALLOC(scratch, work.rows, (size_t)ctx->threads);
    for (int w = 0; w < ctx->threads; w++) TV_TRY(tv_rows_new(scratch, &work.rows[w]));
    TV_TRY(tv_parallel(ctx, work.blocks.count, 1, read_block, &work));
    TV_TRY(tv_build_table(scope, work.rows, (size_t)ctx->threads, table));
    tv_progress(ctx, "merging", (double)(batch + 1) / (double)spill->first_ids.count);
    return spill->has_trips && !table->trip_start ? give_trips(scope, table) : TV_OK;
}
