/* Random bits for everything that protects people, from libsodium. For one thread at a time. */
#pragma once

#include "base/context.h"

enum { TV_KEY_SIZE = 32 };

typedef struct {
    uint8_t key[TV_KEY_SIZE];
    uint64_t block;
    size_t left;
    uint8_t pool[256];
} tv_entropy;

/* Bits that nobody can repeat. */
tv_status tv_entropy_fresh(tv_context *ctx, tv_entropy *entropy);
/* Bits that the same secret key and label always repeat, so that asking again reveals no more. */
void tv_entropy_keyed(tv_entropy *entropy, const uint8_t key[TV_KEY_SIZE], const void *label, size_t size);
void tv_entropy_refill(tv_entropy *entropy);

static inline uint8_t tv_entropy_byte(tv_entropy *entropy) {
    if (!entropy->left) tv_entropy_refill(entropy);
    return entropy->pool[--entropy->left];
}
void tv_entropy_fill(tv_entropy *entropy, void *bytes, size_t size);
uint64_t tv_entropy_word(tv_entropy *entropy);
/* Exactly uniform, from 0 to limit - 1. */
uint64_t tv_entropy_below(tv_entropy *entropy, uint64_t limit);
