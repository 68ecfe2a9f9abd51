#include "io/csv_index.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "io/words.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { BLOCK = 64 };

/* A bit for each byte of a block. */
typedef struct {
    uint64_t separators, feeds, returns, quotes;
} marks;

ALWAYS_INLINE uint64_t match_words(const char *block, char wanted) {
    const uint64_t ones = UINT64_C(0x0101010101010101), low = 0x7f * ones;
    uint64_t bits = 0;
    for (int i = 0; i < BLOCK; i += 8) {
        uint64_t word;
        memcpy(&word, block + i, sizeof word);
        word ^= (unsigned char)wanted * ones;
        uint64_t zeros = ~(((word & low) + low) | word | low);
        bits |= (zeros * UINT64_C(0x0002040810204081)) >> 56 << i;
    }
    return bits;
}

ALWAYS_INLINE marks mark_by_words(const char *block, char separator) {
    return (marks){match_words(block, separator), match_words(block, '\n'), match_words(block, '\r'),
                   match_words(block, '"')};
}

typedef struct {
    bool inside;
    const char *closed_at;
} quoting;

static inline bool starts_field(const tv_csv_index *index, const char *at) {
    while (at > index->bytes && at[-1] == ' ' && index->separator != ' ') at--;
    return at == index->bytes || at[-1] == index->separator || at[-1] == '\n' || at[-1] == '\r';
}

ALWAYS_INLINE uint64_t quoted_bytes(const tv_csv_index *index, const char *block, uint64_t quotes,
                                    quoting *state) {
    uint64_t quoted = state->inside ? UINT64_MAX : 0;
    for (; quotes; quotes &= quotes - 1) {
        int bit = __builtin_ctzll(quotes);
        if (state->inside)
            state->closed_at = block + bit + 1;
        else if (block + bit != state->closed_at && !starts_field(index, block + bit))
            continue;
        state->inside = !state->inside;
        quoted ^= UINT64_MAX << bit;
    }
    return quoted;
}

/* Writes in eights, past what it counts: that is faster than a loop whose length cannot be foreseen. */
ALWAYS_INLINE void list_ends(int32_t *out, int32_t base, uint64_t bits) {
    do {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++, bits &= bits - 1) *out++ = base + (bits ? __builtin_ctzll(bits) : BLOCK);
    } while (bits);
}

ALWAYS_INLINE void list_firsts(uint32_t *out, uint32_t fields, uint64_t ends, uint64_t lines) {
    do {
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++, lines &= lines - 1)
            *out++ = fields + (uint32_t)__builtin_popcountll(ends & (lines ^ (lines - 1)));
    } while (lines);
}

ALWAYS_INLINE void scan(tv_csv_index *index, size_t size, marks (*mark)(const char *, char)) {
    const char *bytes = index->bytes, separator = index->separator;
    int32_t *ends = index->ends.items + 1;
    uint32_t *firsts = index->firsts.items + 1, fields = 0, records = 0;
    uint64_t any_quotes = 0, any_returns = 0, inner_lines = 0;
    quoting state = {0};
    for (size_t at = 0; at < size; at += BLOCK) {
        marks found = mark(bytes + at, separator);
        uint64_t lines = found.feeds, separators = found.separators;
        if (found.returns) {
            /* A CR at the very end may be half of a CRLF. */
            uint64_t last = size - at <= BLOCK ? UINT64_C(1) << (size - at - 1)
                                               : (uint64_t)(bytes[at + BLOCK] == '\n') << (BLOCK - 1);
            lines |= found.returns & ~(found.feeds >> 1 | last);
            any_returns = 1;
        }
        if (found.quotes || state.inside) {
            uint64_t quoted = quoted_bytes(index, bytes + at, found.quotes, &state);
            inner_lines += (uint64_t)__builtin_popcountll(lines & quoted);
            lines &= ~quoted;
            separators &= ~quoted;
            any_quotes = 1;
        }
        list_ends(ends + fields, (int32_t)at, separators | lines);
        list_firsts(firsts + records, fields, separators | lines, lines);
        fields += (uint32_t)__builtin_popcountll(separators | lines);
        records += (uint32_t)__builtin_popcountll(lines);
    }
    index->record_count = records;
    index->inner_lines = inner_lines;
    index->has_quotes = any_quotes;
    index->has_returns = any_returns;
}

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

WITH_AVX2 ALWAYS_INLINE uint64_t match_vectors(const char *block, char wanted) {
    __m256i all = _mm256_set1_epi8(wanted);
    uint32_t low =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), all));
    uint32_t high = (uint32_t)_mm256_movemask_epi8(
        _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), all));
    return (uint64_t)high << 32 | low;
}

WITH_AVX2 ALWAYS_INLINE marks mark_by_vectors(const char *block, char separator) {
    return (marks){match_vectors(block, separator), match_vectors(block, '\n'), match_vectors(block, '\r'),
                   match_vectors(block, '"')};
}

WITH_AVX2 static void scan_by_vectors(tv_csv_index *index, size_t size) {
    scan(index, size, mark_by_vectors);
}
#endif

static void scan_best(tv_csv_index *index, size_t size) {
#ifdef __x86_64__
    if (!index->portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        scan_by_vectors(index, size);
        return;
    }
#endif
    scan(index, size, mark_by_words);
}

size_t tv_count_lines(tv_span text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.bytes[i] == '\n' ||
                 (text.bytes[i] == '\r' && (i + 1 == text.size || text.bytes[i + 1] != '\n'));
    return count;
}

tv_status tv_index_csv(tv_csv_index *index, tv_span text) {
    TV_RESERVE(index->scope, index->ends, text.size + BLOCK);
    TV_RESERVE(index->scope, index->firsts, text.size + BLOCK);
    index->bytes = text.bytes;
    index->ends.items[0] = -1;
    index->firsts.items[0] = 0;
    scan_best(index, text.size);
    int32_t size = index->ends.items[index->firsts.items[index->record_count]] + 1;
    index->size = (size_t)size;
    if (index->inner_lines) {
        tv_span rest = tv_span_after(text, index->size);
        size_t undecided = rest.size && rest.bytes[rest.size - 1] == '\r';
        index->inner_lines -= tv_count_lines(rest) - undecided;
    }
    return TV_OK;
}

tv_status tv_index_csv_text(tv_csv_index *index, tv_text *text, bool is_last) {
    if (is_last && text->size && text->bytes[text->size - 1] != '\n') tv_text_put(text, "\n");
    char *padding = tv_text_room(text, TV_CSV_PADDING);
    if (!padding) return TV_FAILED;
    memset(padding, 0, TV_CSV_PADDING);
    return tv_index_csv(index, (tv_span){padding - text->size, text->size});
}

/* `room` has space for all of the record. */
static tv_span unquoted(tv_span field, char **room) {
    if (field.size < 2 || field.bytes[0] != '"' || field.bytes[field.size - 1] != '"') return field;
    field = tv_trimmed((tv_span){field.bytes + 1, field.size - 2});
    if (!memchr(field.bytes, '"', field.size)) return field;
    char *start = *room;
    for (size_t i = 0; i < field.size; i++) {
        *(*room)++ = field.bytes[i];
        i += field.bytes[i] == '"' && i + 1 < field.size && field.bytes[i + 1] == '"';
    }
    return (tv_span){start, (size_t)(*room - start)};
}

tv_status tv_split_record(const tv_csv_index *index, size_t number, tv_csv_record *record) {
    const int32_t *ends = index->ends.items + index->firsts.items[number];
    size_t count = index->firsts.items[number + 1] - index->firsts.items[number];
    record->unescaped.scope = index->scope;
    char *room = tv_text_room(&record->unescaped, tv_record_text(index, number).size);
    if (!room) return TV_FAILED;
    TV_RESERVE(index->scope, record->fields, count);
    for (size_t i = 0; i < count; i++)
        record->fields.items[i] = unquoted(
            tv_trimmed((tv_span){index->bytes + (ends[i] + 1), (size_t)(ends[i + 1] - ends[i] - 1)}), &room);
    record->fields.count = count;
    return TV_OK;
}

bool tv_record_is_empty(const tv_csv_record *record) {
    for (size_t i = 0; i < record->fields.count; i++)
        if (record->fields.items[i].size) return false;
    return true;
}
