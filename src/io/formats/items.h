/* JSON as a series of items, through YAJL, so that a file of any size takes little memory. An item is an
 * object in an outermost array, or else at the top level. Each is given as a small tree, and then forgotten.
 */
#pragma once

#include "io/formats/pieces.h"

typedef enum { TV_ABSENT, TV_SCALAR, TV_ARRAY, TV_OBJECT } tv_value_kind; /* null is an empty scalar */

/* A tree is its nodes in the order of the text. */
typedef struct {
    uint32_t at;   /* of its key in the tree's text; a scalar's own text follows the key */
    uint32_t size; /* bytes of a scalar, or else the nodes below it */
    uint32_t key_size : 29, kind : 2, is_number : 1;
} tv_node;

/* Zeroed is absent. All that follows takes an absent value too. */
typedef struct {
    const tv_node *node;
    const char *text;
} tv_value;

static inline tv_value_kind tv_kind_of(tv_value value) {
    return value.node ? (tv_value_kind)value.node->kind : TV_ABSENT;
}
static inline tv_span tv_key_of(tv_value value) {
    return value.node ? (tv_span){value.text + value.node->at, value.node->key_size} : tv_span_of("");
}
/* A string, or a number as it was written. Anything else is empty. */
static inline tv_span tv_text_of(tv_value value) {
    if (!value.node || value.node->kind != TV_SCALAR) return tv_span_of("");
    return (tv_span){value.text + value.node->at + value.node->key_size, value.node->size};
}

static inline tv_value tv_first_in(tv_value parent) {
    bool filled = parent.node && parent.node->kind >= TV_ARRAY && parent.node->size;
    return (tv_value){filled ? parent.node + 1 : NULL, parent.text};
}
static inline tv_value tv_next_in(tv_value parent, tv_value child) {
    if (!parent.node || !child.node) return (tv_value){0};
    const tv_node *next = child.node + 1 + (child.node->kind == TV_SCALAR ? 0 : child.node->size);
    return (tv_value){next <= parent.node + parent.node->size ? next : NULL, parent.text};
}

static inline tv_value tv_member(tv_value object, const char *key) {
    size_t size = strlen(key);
    for (tv_value member = tv_first_in(object); member.node; member = tv_next_in(object, member))
        if (member.node->key_size == size && memcmp(member.text + member.node->at, key, size) == 0)
            return member;
    return (tv_value){0};
}
static inline tv_span tv_member_text(tv_value object, const char *key) {
    return tv_text_of(tv_member(object, key));
}
static inline tv_value tv_either_member(tv_value object, const char *key, const char *other_key) {
    tv_value member = tv_member(object, key);
    return member.node ? member : tv_member(object, other_key);
}

/* The first two values of an array, such as a GeoJSON position. */
static inline void tv_pair_of(tv_value array, tv_span *first, tv_span *second) {
    *first = tv_text_of(tv_first_in(array));
    *second = tv_text_of(tv_next_in(array, tv_first_in(array)));
}

typedef struct {
    tv_value value;
    tv_value top;    /* the top-level value, as far as it has come, without its earlier items */
    tv_value branch; /* the member of `top` that holds the item, if any */
    int depth;       /* how many arrays and objects hold it */
    size_t line;
} tv_item;

/* Top-level values may follow each other, as in JSON Lines and RFC 7464. */
tv_status tv_read_items(tv_stream *stream, tv_status (*take)(void *reader, const tv_item *item),
                        void *reader);
