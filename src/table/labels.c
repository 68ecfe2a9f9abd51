#include "table/labels.h"

#include "base/sort.h"

static bool is_short(tv_span id) {
    return !id.size || (id.size <= TV_SHORT_LABEL_BYTES && (signed char)id.bytes[0] > 0);
}

int tv_compare_ids(tv_span a, tv_span b) {
    if (is_short(a) != is_short(b)) return is_short(a) ? -1 : 1;
    if (a.size != b.size) return a.size < b.size ? -1 : 1;
    return a.size ? memcmp(a.bytes, b.bytes, a.size) : 0;
}

tv_status tv_label_of(tv_interner *long_ids, tv_span id, tv_label *label) {
    if (is_short(id)) {
        *label = 0;
        for (size_t i = 0; i < id.size; i++) *label = *label << 8 | (unsigned char)id.bytes[i];
        return TV_OK;
    }
    uint32_t number;
    TV_TRY(tv_intern(long_ids, id.bytes, id.size, &number));
    *label = TV_LONG_LABEL | number;
    return TV_OK;
}

/* In the pairs that are sorted, a value is an interner's index above the number of one of its ids. */
typedef struct {
    tv_context *ctx;
    const tv_interner *const *interners;
    tv_label_order *order;
    char *room;
    uint32_t ranked;
} ranking;

static tv_span id_of(const ranking *work, tv_pair pair) {
    return tv_interner_key(work->interners[pair.value >> 32], (uint32_t)pair.value);
}

static void give_rank(ranking *work, const tv_pair *equal, size_t count) {
    tv_span id = id_of(work, equal[0]);
    work->order->ids[work->ranked] = (tv_span){memcpy(work->room, id.bytes, id.size), id.size};
    work->room += id.size;
    for (size_t i = 0; i < count; i++)
        work->order->ranks[equal[i].value >> 32][(uint32_t)equal[i].value] = work->ranked;
    work->ranked++;
}

static uint64_t word_at(tv_span id, size_t at) {
    uint64_t word = 0;
    memcpy(&word, id.bytes + at, TV_MIN(id.size - at, sizeof word));
    return __builtin_bswap64(word);
}

/* Sorts by the keys, and ids with equal keys by their bytes from `next` on. */
static tv_status rank_ids(ranking *work, tv_pair *pairs, size_t count, size_t next) {
    TV_TRY(tv_sort_pairs(work->ctx, pairs, count));
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && pairs[end].key == pairs[begin].key) end++;
        if (end - begin == 1 || next >= id_of(work, pairs[begin]).size) {
            give_rank(work, pairs + begin, end - begin);
            continue;
        }
        for (size_t i = begin; i < end; i++) pairs[i].key = word_at(id_of(work, pairs[i]), next);
        TV_TRY(rank_ids(work, pairs + begin, end - begin, next + sizeof(uint64_t)));
    }
    return TV_OK;
}

tv_status tv_order_labels(tv_scope *scope, tv_scope *scratch, const tv_interner *const *interners,
                          size_t count, tv_label_order *order) {
    size_t total = 0, bytes = 0;
    TV_ALLOC(scratch, order->ranks, count);
    for (size_t i = 0; i < count; i++) {
        TV_ALLOC(scratch, order->ranks[i], interners[i]->count);
        total += interners[i]->count;
        bytes += interners[i]->keys.size;
    }
    ranking work = {scope->ctx, interners, order};
    TV_SCOPE(sorting, scope->ctx);
    tv_pair *pairs;
    TV_ALLOC(sorting, pairs, total);
    TV_ALLOC(scratch, order->ids, total);
    TV_ALLOC(scope, work.room, bytes);
    for (size_t i = 0, at = 0; i < count; i++)
        for (size_t number = 0; number < interners[i]->count; number++)
            pairs[at++] = (tv_pair){tv_interner_key(interners[i], number).size, i << 32 | number};
    return rank_ids(&work, pairs, total, 0);
}

tv_span tv_label_text(const tv_label_order *order, tv_label ranked, char **room) {
    if (ranked & TV_LONG_LABEL) return order->ids[(uint32_t)ranked];
    tv_span text = {*room, ranked ? TV_SHORT_LABEL_BYTES - (size_t)__builtin_clzll(ranked) / 8 : 0};
    for (size_t left = text.size; left; left--) *(*room)++ = (char)(ranked >> 8 * (left - 1));
    return text;
}
