/* Where the fields and records of CSV text end, found 64 bytes at a time. Only this file knows the rules of
 * quoting: a quote opens a field only at its start, and is doubled inside. Lines end in LF, CRLF or CR. */
#pragma once

#include "base/text.h"

enum { TV_CSV_PADDING = 128, TV_LONGEST_CSV_LINE = 8 << 20 };

typedef struct {
    tv_scope *scope;
    char separator;
    bool portable; /* uses no vector instructions even where there are some */

    const char *bytes;
    size_t size; /* of the whole records; the rest is left for later */
    size_t record_count;
    size_t inner_lines; /* line ends inside quotes */
    bool has_quotes, has_returns;
    TV_VECTOR(int32_t) ends;    /* field f lies between the bytes ends[f] and ends[f + 1] */
    TV_VECTOR(uint32_t) firsts; /* record r has the fields from firsts[r] up to firsts[r + 1] */
} tv_csv_index;

/* The text begins a record, is under 2 GB, and has TV_CSV_PADDING zeros after it. */
tv_status tv_index_csv(tv_csv_index *index, tv_span text);
/* The same for text that lacks the padding. With `is_last`, the text ends its last record. */
tv_status tv_index_csv_text(tv_csv_index *index, tv_text *text, bool is_last);

typedef struct {
    TV_VECTOR(tv_span) fields;
    tv_text unescaped;
} tv_csv_record;

/* The fields without quotes and padding. They last until the next call. */
tv_status tv_split_record(const tv_csv_index *index, size_t number, tv_csv_record *record);
/* With its line end. */
static inline tv_span tv_record_text(const tv_csv_index *index, size_t number) {
    int32_t before = index->ends.items[index->firsts.items[number]];
    return (tv_span){index->bytes + (before + 1),
                     (size_t)(index->ends.items[index->firsts.items[number + 1]] - before)};
}
size_t tv_count_lines(tv_span text);
bool tv_record_is_empty(const tv_csv_record *record);
