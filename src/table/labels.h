/* Ids as 64-bit codes. An id of up to 8 bytes is its own code, so most rows need no look-up; a longer one is
 * numbered. The empty id is 0. */
#pragma once

#include "base/interner.h"

typedef uint64_t tv_label;

#define TV_LONG_LABEL (UINT64_C(1) << 63)
enum { TV_SHORT_LABEL_BYTES = 8, TV_LONGEST_ID = 1024 };

/* From 8 bytes as a little-endian machine loads them, of which the id is the first 1 to 8. Its first byte
 * must lie from 1 to 127. */
static inline tv_label tv_short_label(uint64_t word, size_t size) {
    return __builtin_bswap64(word) >> (8 * (TV_SHORT_LABEL_BYTES - size) & 63);
}
tv_status tv_label_of(tv_interner *long_ids, tv_span id, tv_label *label);
/* The same where `*label` comes in as that of the row before, which mostly has the same id. */
static inline tv_status tv_next_label(tv_interner *long_ids, tv_span id, tv_label *label) {
    if (*label & TV_LONG_LABEL) {
        tv_span known = tv_interner_key(long_ids, (uint32_t)*label);
        if (tv_spans_equal(known, id)) return TV_OK;
    }
    return tv_label_of(long_ids, id, label);
}
/* The order of a table's persons. */
int tv_compare_ids(tv_span a, tv_span b);

/* The long ids of several interners, in one order that depends on nothing but the ids: shorter ones first, so
 * that numbers rise. */
typedef struct {
    uint32_t **ranks; /* for each interner, by number */
    tv_span *ids;     /* by rank */
} tv_label_order;

/* The bytes of the ids are copied into `scope`; the rest lives in `scratch`. */
tv_status tv_order_labels(tv_scope *scope, tv_scope *scratch, const tv_interner *const *interners,
                          size_t count, tv_label_order *order);

/* A code that sorts as the id does, and is the same whichever interner knew it. */
static inline tv_label tv_ranked_label(const tv_label_order *order, size_t interner, tv_label label) {
    return label & TV_LONG_LABEL ? TV_LONG_LABEL | order->ranks[interner][(uint32_t)label] : label;
}
/* The id of a ranked code. A short one is written at *room, which moves on. */
tv_span tv_label_text(const tv_label_order *order, tv_label ranked, char **room);
