/* Small questions about spans of text, for readers. */
#pragma once

#include <strings.h>

#include "base/text.h"

static inline bool tv_is_digit(char c) {
    return c >= '0' && c <= '9';
}
static inline bool tv_is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}
static inline bool tv_is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline tv_span tv_span_after(tv_span text, size_t size) {
    return (tv_span){text.bytes + size, text.size - size};
}
static inline tv_span tv_trimmed(tv_span text) {
    while (text.size && tv_is_blank(text.bytes[0])) text = tv_span_after(text, 1);
    while (text.size && tv_is_blank(text.bytes[text.size - 1])) text.size--;
    return text;
}

static inline bool tv_starts_with(tv_span text, const char *start) {
    return text.size >= strlen(start) && memcmp(text.bytes, start, strlen(start)) == 0;
}
static inline bool tv_has_digit(tv_span text) {
    for (size_t i = 0; i < text.size; i++)
        if (tv_is_digit(text.bytes[i])) return true;
    return false;
}

/* The place of `word` among `words`, which have a space after each, in any letter case; or -1. */
static inline int tv_word_index(tv_span word, const char *words) {
    int index = 0;
    for (const char *end; (end = strchr(words, ' ')); words = end + 1, index++)
        if ((size_t)(end - words) == word.size && strncasecmp(words, word.bytes, word.size) == 0)
            return index;
    return -1;
}
