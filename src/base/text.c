#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

char *tv_text_room(tv_text *text, size_t size) {
    if (text->failed) return NULL;
    if (size >= text->capacity - text->size) {
        size_t capacity = TV_MAX(text->size + size + 1, 2 * text->capacity + 64);
        char *bytes = tv_resize(text->scope, text->bytes, capacity, 1);
        text->failed = !bytes;
        if (!bytes) return NULL;
        text->bytes = bytes;
        text->capacity = capacity;
    }
    return text->bytes + text->size;
}

void tv_text_append(tv_text *text, const void *bytes, size_t size) {
    char *room = tv_text_room(text, size);
    if (!room) return;
    if (size) memcpy(room, bytes, size);
    room[size] = '\0';
    text->size += size;
}

void tv_text_put(tv_text *text, const char *string) {
    tv_text_append(text, string, strlen(string));
}

void tv_text_printf(tv_text *text, const char *format, ...) {
    va_list measuring, writing;
    va_start(measuring, format);
    va_copy(writing, measuring);
    size_t size =
        (size_t)vsnprintf(NULL, 0, format, measuring); // NOLINT(clang-analyzer-valist.Uninitialized)
    char *room = tv_text_room(text, size);
    if (room) text->size += (size_t)vsnprintf(room, size + 1, format, writing);
    va_end(writing);
    va_end(measuring);
}
