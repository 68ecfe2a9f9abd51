#include "noise/entropy.h"

#include <sodium.h>

tv_status tv_entropy_fresh(tv_context *ctx, tv_entropy *entropy) {
    if (sodium_init() < 0) return tv_fail(ctx, TV_FAILED, "the system's random generator is not available");
    *entropy = (tv_entropy){0};
    randombytes_buf(entropy->key, sizeof entropy->key);
    return TV_OK;
}

void tv_entropy_keyed(tv_entropy *entropy, const uint8_t key[TV_KEY_SIZE], const void *label, size_t size) {
    entropy->block = entropy->left = 0;
    crypto_generichash(entropy->key, TV_KEY_SIZE, label, size, key, TV_KEY_SIZE);
}

void tv_entropy_refill(tv_entropy *entropy) {
    uint8_t nonce[crypto_stream_chacha20_NONCEBYTES];
    for (size_t i = 0; i < sizeof nonce; i++) nonce[i] = (uint8_t)(entropy->block >> 8 * i);
    entropy->block++;
    crypto_stream_chacha20(entropy->pool, sizeof entropy->pool, nonce, entropy->key);
    entropy->left = sizeof entropy->pool;
}

void tv_entropy_fill(tv_entropy *entropy, void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) ((uint8_t *)bytes)[i] = tv_entropy_byte(entropy);
}

uint64_t tv_entropy_word(tv_entropy *entropy) {
    uint64_t word = 0;
    for (int i = 0; i < 8; i++) word = word << 8 | tv_entropy_byte(entropy);
    return word;
}

uint64_t tv_entropy_below(tv_entropy *entropy, uint64_t limit) {
    if (limit <= 1) return 0;
    uint64_t mask = UINT64_MAX >> __builtin_clzll(limit - 1), drawn;
    do {
        drawn = 0;
        for (uint64_t wanted = mask; wanted; wanted >>= 8) drawn = drawn << 8 | tv_entropy_byte(entropy);
    } while ((drawn & mask) >= limit);
    return drawn & mask;
}
