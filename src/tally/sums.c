#include <stdlib.h>

#include "tally/source.h"

tv_status tv_sums_new(tv_scope *scope, const tv_query *query, tv_sums **sums) {
    TV_ALLOC(scope, *sums, query->statistic_count);
    for (size_t s = 0; s < query->statistic_count; s++) {
        tv_sums *one = &(*sums)[s];
        one->keys = tv_interner_new(scope);
        one->ticks.count = one->ticks.capacity =
            query->statistics[s].share > 0 ? query->statistics[s].cell_count : 0;
        TV_ALLOC(scope, one->ticks.items, one->ticks.count);
    }
    return TV_OK;
}

tv_status tv_sums_add_key(tv_sums *sums, const void *key, size_t size, int64_t ticks) {
    uint32_t number;
    TV_TRY(tv_intern(&sums->keys, key, size, &number));
    if (number == sums->ticks.count) TV_PUSH(sums->keys.scope, sums->ticks, 0);
    sums->ticks.items[number] += ticks;
    return TV_OK;
}

tv_status tv_sums_merge(tv_sums *into, const tv_sums *from) {
    for (size_t i = 0; i < from->ticks.count; i++) {
        if (from->keys.count) {
            tv_span key = tv_interner_key(&from->keys, i);
            TV_TRY(tv_sums_add_key(into, key.bytes, key.size, from->ticks.items[i]));
        } else {
            into->ticks.items[i] += from->ticks.items[i];
        }
    }
    return TV_OK;
}

static int by_key(const void *a, const void *b, void *keys) {
    tv_span first = tv_interner_key(keys, *(const size_t *)a),
            second = tv_interner_key(keys, *(const size_t *)b);
    return memcmp(first.bytes, second.bytes, first.size);
}

void tv_sums_sort_by_key(const tv_sums *sums, size_t *numbers, size_t count) {
    if (count) qsort_r(numbers, count, sizeof *numbers, by_key, (void *)&sums->keys);
}
