#include "io/remarks.h"

#include <stdio.h>

tv_remark *tv_place_remark(tv_remarks *list, size_t most, size_t order, size_t line) {
    size_t kept = TV_MIN(list->count, most), at = kept;
    list->count++;
    while (at && (list->first[at - 1].order != order ? list->first[at - 1].order > order
                                                     : list->first[at - 1].line > line))
        at--;
    if (at == most) return NULL;
    memmove(&list->first[at + 1], &list->first[at], (TV_MIN(kept, most - 1) - at) * sizeof(tv_remark));
    list->first[at] = (tv_remark){order, line};
    return &list->first[at];
}

void tv_write_remark(tv_remark *note, const char *name, const char *format, va_list arguments) {
    size_t size = strlen(name), cut = size > 120 ? size - 120 : 0;
    int used = note->line ? snprintf(note->text, sizeof note->text, "%s%s, line %zu: ", cut ? "..." : "",
                                     name + cut, note->line)
                          : snprintf(note->text, sizeof note->text, "%s%s: ", cut ? "..." : "", name + cut);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized)
    vsnprintf(note->text + used, sizeof note->text - (size_t)used, format, arguments);
    for (char *end = note->text; (end = strchr(end, '\n'));) *end = ' ';
}

void tv_join_remarks(tv_remarks *all, const tv_remarks *more, size_t most) {
    size_t kept = TV_MIN(more->count, most);
    for (size_t i = 0; i < kept; i++) {
        tv_remark *note = tv_place_remark(all, most, more->first[i].order, more->first[i].line);
        if (note) *note = more->first[i];
    }
    all->count += more->count - kept;
}

tv_status tv_list_remarks(tv_text *text, const tv_remarks *list, size_t most) {
    text->size = 0;
    tv_text_put(text, "");
    for (size_t i = 0; i < TV_MIN(list->count, most); i++)
        tv_text_printf(text, "\n  %s", list->first[i].text);
    if (list->count > most) tv_text_printf(text, "\n  and %zu more", list->count - most);
    return tv_text_status(text);
}
