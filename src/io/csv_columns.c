/* Eight characters are handled as one word, whose lowest byte is the first. */
#include "io/csv_columns.h"

#include "geo/sphere.h"
#include "io/words.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are taken as little-endian");

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

static inline uint64_t word_at(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Digits become their values. */
static inline uint64_t digits_at(const char *bytes) {
    return word_at(bytes) ^ EACH_BYTE('0');
}

/* Has a high bit set where a byte is over 9. */
static inline uint64_t excess(uint64_t digits) {
    return (digits + EACH_BYTE(0x76)) | digits;
}

static inline uint64_t first_bytes(uint64_t word, int64_t count) {
    uint64_t dropped = (uint64_t)(64 - 8 * TV_CLAMP(count, 1, 8));
    return count > 0 ? word << dropped >> dropped : 0;
}

static inline uint32_t value_of_eight(uint64_t digits) {
    uint64_t pairs = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (uint32_t)fours * 10000 + (uint32_t)(fours >> 32);
}

static inline bool is_point(uint64_t digits, uint64_t shift) {
    return ((digits >> shift & 0xff) | (',' ^ '.')) == ('.' ^ '0');
}

/* The second loop has no branch, so that the compiler turns it into vector instructions. */
TV_VECTORISED void tv_scan_degrees(const tv_csv_column *column, int limit, int32_t *restrict e7,
                                   uint8_t *restrict unusual) {
    uint64_t words[3][TV_CSV_BATCH];
    int32_t negative[TV_CSV_BATCH], faulty[TV_CSV_BATCH];
    size_t count = column->count;
    for (size_t i = 0; i < count; i++) {
        const char *text = column->bytes + column->begin[i];
        negative[i] = *text == '-';
        for (int w = 0; w < 3; w++) words[w][i] = word_at(text + negative[i] + 8 * w);
    }

    for (size_t i = 0; i < count; i++) {
        uint64_t a = words[0][i] ^ EACH_BYTE('0'), b = words[1][i] ^ EACH_BYTE('0'),
                 c = words[2][i] ^ EACH_BYTE('0');
        uint64_t point = is_point(a, 8) ? 8 : is_point(a, 16) ? 16 : 24, after = point + 8;
        int64_t decimals = column->size[i] - negative[i] - (int64_t)(after / 8);
        uint64_t whole = a << (64 - point) >> 40;
        uint64_t fraction = first_bytes(a >> after | b << (64 - after), decimals);
        uint64_t finer = first_bytes(b >> after | c << (64 - after), decimals - 8);
        uint64_t faults = (excess(whole) | excess(fraction) | excess(finer)) & EACH_BYTE(0x80);
        faults |= (uint64_t)!is_point(a, point) | (uint64_t)(decimals - 1) >> 4;
        uint32_t units = (uint32_t)whole,
                 degrees = (units & 0xff) * 100 + (units >> 8 & 0xff) * 10 + (units >> 16);
        uint32_t falls_short = ((uint32_t)finer & 0xffffff) == 0x090909; /* as in tv_e7_of() */
        uint32_t value = degrees * TV_E7 + (value_of_eight(fraction) + falls_short) / 10;
        e7[i] = (int32_t)(negative[i] ? 0 - value : value);
        faulty[i] = ((uint32_t)(faults >> 32 | faults) != 0) | (degrees >= (uint32_t)limit);
    }
    for (size_t i = 0; i < count; i++) unusual[i] |= (uint8_t)faulty[i];
}

/* "YYYY-MM-DD", remembered since the next row mostly has the same. */
typedef struct {
    uint64_t year_and_month;
    uint16_t day;
    int64_t midnight;
} known_date;

static inline bool learn_date(const char *text, known_date *known) {
    static const uint8_t days[] = {0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    uint64_t head = word_at(text) ^ word_at("0000-00-");
    if (head >> 32 & 0xff0000ff) head = word_at(text) ^ word_at("0000/00/");
    uint64_t digits = (head & 0xffffffff) | (head >> 40) << 32 | digits_at(text + 8) << 48;
    uint32_t number = value_of_eight(digits);
    tv_date date = {(int)(number / 10000), (int)(number / 100 % 100), (int)(number % 100)};
    if (head >> 32 & 0xff0000ff || excess(digits) & EACH_BYTE(0x80) || date.year < 1901 || date.year > 2099 ||
        date.month > 12 || date.day < 1 || date.day > days[date.month] - (date.month == 2 && date.year % 4))
        return false;
    *known = (known_date){word_at(text), (uint16_t)word_at(text + 8), tv_day_of_date(date) * TV_DAY};
    return true;
}

/* "HH:MM:SS" */
static inline bool scan_clock(const char *text, int64_t *clock) {
    uint64_t digits = word_at(text) ^ word_at("00:00:00"), pairs = digits * 10 + (digits >> 8);
    uint64_t hour = pairs & 0xff, minute = pairs >> 24 & 0xff, second = pairs >> 48 & 0xff;
    *clock = (int64_t)((hour * 60 + minute) * 60 + second) * TV_SECOND;
    /* As excess(), with the most that each place may hold. */
    return !(((digits + UINT64_C(0x767a7f767a7f767d)) | digits) & EACH_BYTE(0x80)) && hour < 24;
}

/* What follows the seconds or their fraction, such as "+02:00"; likewise remembered. */
typedef struct {
    uint64_t text;
    int32_t size;
    int64_t shift;
} known_ending;

static inline bool scan_ending(const char *text, int32_t size, const tv_zone *zone, known_ending *known,
                               int64_t *time) {
    if (size >= 4 && *text == '.') {
        uint64_t digits = digits_at(text + 1), others = excess(digits) & EACH_BYTE(0x80);
        int32_t count = others ? __builtin_ctzll(others) / 8 : 8;
        if (count < 3 || count == 8 || count >= size)
            return tv_parse_time_ending((tv_span){text, (size_t)size}, zone, *time, time);
        *time += (int64_t)((digits & 0xff) * 100 + (digits >> 8 & 0xff) * 10 + (digits >> 16 & 0xff));
        text += count + 1, size -= count + 1;
        if (size && (*text == '.' || *text == ',')) return false;
    }
    if (!size) return *time = zone ? tv_from_local(zone, *time) : *time, true;
    uint64_t word = first_bytes(word_at(text), size);
    if (word != known->text || size != known->size) {
        tv_span ending = {text, (size_t)size};
        if (size > 8 || *text == '.' || *text == ',') return tv_parse_time_ending(ending, zone, *time, time);
        int64_t shift;
        if (!tv_parse_time_ending(ending, NULL, 0, &shift)) return false;
        *known = (known_ending){word, size, shift};
    }
    *time += known->shift;
    return true;
}

static inline bool scan_epoch(const char *text, int32_t size, int64_t *time) {
    uint64_t head = digits_at(text) << (128 - 8 * size), tail = digits_at(text + size - 8);
    *time = ((int64_t)value_of_eight(head) * 100000000 + value_of_eight(tail)) * (size == 13 ? 1 : TV_SECOND);
    return !((excess(head) | excess(tail)) & EACH_BYTE(0x80)) && *text != '0' && tv_is_plausible_time(*time);
}

TV_VECTORISED void tv_scan_times(const tv_csv_column *column, const tv_time_rules *rules,
                                 int64_t *restrict time, uint8_t *restrict unusual) {
    known_date date = {word_at("1970-01-"), (uint16_t)word_at("01      "), 0};
    known_ending ending = {'Z', 1, 0};
    for (size_t i = 0, count = column->count; i < count; i++) {
        const char *text = column->bytes + column->begin[i];
        int32_t size = column->size[i];
        if (size < 19) {
            bool is_epoch = size == 13 ? rules->count != TV_COUNT_SECONDS
                                       : (size == 10 || size == 9) && rules->count != TV_COUNT_MILLISECONDS;
            if (!is_epoch || !scan_epoch(text, size, &time[i])) unusual[i] = true;
            continue;
        }
        int64_t instant;
        bool same_date = word_at(text) == date.year_and_month && (uint16_t)word_at(text + 8) == date.day;
        bool good = scan_clock(text + 11, &instant) && (text[10] == 'T' || text[10] == ' ') &&
                    (same_date || learn_date(text, &date));
        instant += date.midnight;
        if (good && !(size == 20 && text[19] == 'Z')) {
            int64_t ended = instant;
            good = size < TV_LONGEST_TIME && (tv_is_digit(text[size - 1]) || tv_is_letter(text[size - 1])) &&
                   scan_ending(text + 19, size - 19, rules->zone, &ending, &ended);
            instant = ended;
        }
        time[i] = instant;
        if (!good) unusual[i] = true;
    }
}

static inline bool has_quote(uint64_t word) {
    word ^= EACH_BYTE('"');
    return (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
}

static inline bool is_visible(char c) {
    return (unsigned char)c > ' ';
}

TV_VECTORISED tv_status tv_scan_labels(const tv_csv_column *column, tv_interner *long_ids,
                                       tv_label *restrict labels, uint8_t *restrict unusual) {
    tv_span last = {0};
    tv_label last_label = 0;
    bool quotes = column->may_hold_quotes;
    for (size_t i = 0, count = column->count; i < count; i++) {
        tv_span id = {column->bytes + column->begin[i], (size_t)column->size[i]};
        if (id.size - 1 < TV_SHORT_LABEL_BYTES && (signed char)id.bytes[0] > ' ') {
            labels[i] = tv_short_label(word_at(id.bytes), id.size);
            if (!is_visible((char)labels[i]) || (quotes && has_quote(labels[i]))) unusual[i] = true;
        } else if (id.size && tv_spans_equal(id, last)) {
            labels[i] = last_label;
        } else if (id.size - 1 >= TV_LONGEST_ID || !is_visible(id.bytes[0]) ||
                   !is_visible(id.bytes[id.size - 1]) || (quotes && memchr(id.bytes, '"', id.size))) {
            unusual[i] = true;
        } else {
            TV_TRY(tv_label_of(long_ids, last = id, &last_label));
            labels[i] = last_label;
        }
    }
    return TV_OK;
}
