#include "server/places/pointer.h"

#include <glib.h>

static const json_t *follow_one(const json_t *value, const char *pointer) {
    while (value && *pointer == '/') {
        char key[256];
        size_t size = 0;
        for (pointer++; *pointer && *pointer != '/' && size < sizeof key - 1; pointer++) {
            bool escaped = pointer[0] == '~' && (pointer[1] == '0' || pointer[1] == '1');
            key[size++] = escaped ? "~/"[*++pointer - '0'] : *pointer;
        }
        key[size] = '\0';
        value = json_is_array(value) && g_ascii_isdigit(key[0])
                    ? json_array_get(value, strtoul(key, NULL, 10))
                    : json_object_get(value, key);
    }
    return json_is_null(value) ? NULL : value;
}

const json_t *gw_follow(const json_t *value, const json_t *pointers) {
    if (json_is_string(pointers)) return follow_one(value, json_string_value(pointers));
    const json_t *found = NULL;
    for (size_t i = 0; !found && i < json_array_size(pointers); i++)
        found = gw_follow(value, json_array_get(pointers, i));
    return found;
}

bool gw_are_pointers(const json_t *value) {
    const char *text = json_string_value(value);
    bool all = json_array_size(value) > 0;
    for (size_t i = 0; i < json_array_size(value); i++)
        all &= json_is_string(json_array_get(value, i)) && gw_are_pointers(json_array_get(value, i));
    return text ? !*text || *text == '/' : all;
}
