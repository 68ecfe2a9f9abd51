#include "table/tracks.h"

#include "base/parallel.h"
#include "base/sort.h"

/* The keys of one set of rows, in order. */
typedef struct {
    const tv_track_key *keys;
    const tv_pair *next, *end; /* a person, and the number of a key */
    uint32_t *numbers;
    bool has_trips;
} sorted_keys;

typedef struct {
    tv_scope *scratch;
    tv_rows *const *rows;
    const tv_label_order *labels;
    sorted_keys *lists;
} sorting;

static tv_status sort_keys(void *data, size_t set, size_t end, int worker) {
    (void)end, (void)worker;
    const sorting *work = data;
    tv_track_key *keys = work->rows[set]->keys.items;
    size_t count = work->rows[set]->keys.count;
    tv_pair *pairs;
    TV_ALLOC(work->scratch, pairs, count);
    bool has_trips = false;
    for (size_t i = 0; i < count; i++) {
        keys[i].person = tv_ranked_label(work->labels, set, keys[i].person);
        keys[i].trip = tv_ranked_label(work->labels, set, keys[i].trip);
        has_trips |= keys[i].trip != 0;
        pairs[i] = (tv_pair){keys[i].trip, i};
    }
    TV_TRY(tv_sort_pairs(work->scratch->ctx, pairs, count));
    for (size_t i = 0; i < count; i++) pairs[i].key = keys[pairs[i].value].person;
    work->lists[set] = (sorted_keys){keys, pairs, pairs + count, .has_trips = has_trips};
    return tv_sort_pairs(work->scratch->ctx, pairs, count);
}

static tv_track_key next_key(const sorted_keys *list) {
    return (tv_track_key){list->next->key, list->has_trips ? list->keys[list->next->value].trip : 0};
}

static bool comes_first(const sorted_keys *a, const sorted_keys *b) {
    return a->next->key != b->next->key ? a->next->key < b->next->key : next_key(a).trip < next_key(b).trip;
}

static void sift_down(sorted_keys **heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && comes_first(heap[child + 1], heap[child])) child++;
        if (!comes_first(heap[child], heap[at])) return;
        sorted_keys *lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

static void merge(sorted_keys **heap, size_t count, tv_tracks *tracks) {
    for (size_t i = count; i--;) sift_down(heap, count, i);
    while (count) {
        sorted_keys *least = heap[0];
        tv_track_key key = next_key(least);
        if (!tracks->count || !tv_same_track(key, tracks->keys[tracks->count - 1]))
            tracks->keys[tracks->count++] = key;
        least->numbers[least->next->value] = (uint32_t)tracks->count - 1;
        if (++least->next == least->end) heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
}

static tv_status order_labels(tv_scope *scope, tv_scope *scratch, tv_rows *const *rows, size_t count,
                              tv_label_order *labels) {
    const tv_interner **interners;
    TV_ALLOC(scratch, interners, count);
    for (size_t i = 0; i < count; i++) {
        interners[i] = &rows[i]->long_ids;
        tv_free(&rows[i]->lookup_scope, rows[i]->slots);
    }
    TV_TRY(tv_order_labels(scope, scratch, interners, count, labels));
    for (size_t i = 0; i < count; i++) tv_scope_release(&rows[i]->lookup_scope);
    return TV_OK;
}

tv_status tv_number_tracks(tv_scope *scope, tv_scope *scratch, tv_rows *const *rows, size_t count,
                           tv_tracks *tracks) {
    *tracks = (tv_tracks){0};
    TV_TRY(order_labels(scope, scratch, rows, count, &tracks->labels));
    TV_SCOPE(merging, scope->ctx);
    sorting work = {merging, rows, &tracks->labels};
    sorted_keys **heap;
    TV_ALLOC(merging, work.lists, count);
    TV_ALLOC(merging, heap, count);
    TV_ALLOC(scratch, tracks->numbers, count);
    TV_TRY(tv_parallel(scope->ctx, count, 1, sort_keys, &work));
    size_t most = 0, filled = 0;
    for (size_t i = 0; i < count; i++) {
        TV_ALLOC(scratch, tracks->numbers[i], rows[i]->keys.count);
        work.lists[i].numbers = tracks->numbers[i];
        tracks->has_trips |= work.lists[i].has_trips;
        most += rows[i]->keys.count;
        if (rows[i]->keys.count) heap[filled++] = &work.lists[i];
    }
    if (most >= TV_MORE_ROWS)
        return tv_fail(scope->ctx, TV_FAILED, "the input has over a billion people or trips");
    TV_ALLOC(scratch, tracks->keys, most);
    merge(heap, filled, tracks);
    for (size_t i = 0; i < count; i++) tv_scope_release(&rows[i]->key_scope);
    return TV_OK;
}
