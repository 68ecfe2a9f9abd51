/* Garmin's FIT protocol: the positions in `record` messages. Several files may follow each other. */
#include "io/formats/fixes.h"
#include "io/formats/pieces.h"
#include "io/formats/readers.h"

enum { SHORT_HEADER = 12, LOCAL_TYPES = 16, MOST_MESSAGE_BYTES = 2 * 255 * 255, CHUNK_BYTES = 1 << 17 };
enum { COMPRESSED_TIME = 0x80, DEFINITION = 0x40, DEVELOPER_FIELDS = 0x20, TIME_OFFSET = 0x1f };
enum { RECORD = 20, LAT_FIELD = 0, LON_FIELD = 1, TIME_FIELD = 253, ABSENT = -1 };
_Static_assert(MOST_MESSAGE_BYTES <= CHUNK_BYTES, "a message must fit in a chunk");

#define FIT_EPOCH INT64_C(631065600)    /* 1989-12-31 */
#define FIRST_DATE UINT32_C(0x10000000) /* smaller times count from when the device was switched on */
#define NO_SEMICIRCLES UINT32_C(0x7fffffff)

typedef struct {
    bool defined, big_endian, is_record;
    int size, time_at, lat_at, lon_at;
} definition;

typedef struct {
    tv_fixes fixes;
    tv_stream *stream;
    tv_span chunk; /* peeked at */
    size_t used;   /* of the chunk */
    size_t left;   /* of the current file, by its header */
    uint16_t crc, crc_table[256];
    uint32_t time;
    definition types[LOCAL_TYPES];
} reading;

static tv_status damaged(const reading *in, const char *cause) {
    return tv_fail(in->stream->scope->ctx, TV_FAILED, "%s, byte %zu: the FIT file is damaged: %s",
                   in->stream->name, in->stream->offset + in->used, cause);
}

/* Gives at least `size` bytes, unless the stream ends. */
static tv_status look(reading *in, size_t size, tv_span *bytes) {
    if (in->chunk.size - in->used < size) {
        tv_stream_skip(in->stream, in->used);
        in->used = 0;
        TV_TRY(tv_check_cancelled(in->stream->scope->ctx));
        TV_TRY(tv_stream_peek(in->stream, CHUNK_BYTES, &in->chunk));
    }
    *bytes = (tv_span){in->chunk.size ? in->chunk.bytes + in->used : "", in->chunk.size - in->used};
    return TV_OK;
}

/* The bytes last until the next call. */
static tv_status take(reading *in, size_t size, const uint8_t **taken) {
    tv_span bytes;
    TV_TRY(look(in, size, &bytes));
    *taken = (const uint8_t *)bytes.bytes;
    if (bytes.size < size) return tv_cut_short(in->stream, 0);
    if (size > in->left) return damaged(in, "a message goes past the end of the data");
    for (size_t i = 0; i < size; i++) in->crc = in->crc >> 8 ^ in->crc_table[(in->crc ^ (*taken)[i]) & 0xff];
    in->used += size;
    in->left -= size;
    return TV_OK;
}

static uint32_t number_at(const uint8_t *bytes, int size, bool big_endian) {
    uint32_t value = 0;
    for (int i = 0; i < size; i++) value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

static tv_status take_definition(reading *in, uint8_t header) {
    const uint8_t *bytes;
    TV_TRY(take(in, 5, &bytes));
    definition *type = &in->types[header % LOCAL_TYPES];
    *type =
        (definition){true, bytes[1], number_at(bytes + 2, 2, bytes[1]) == RECORD, 0, ABSENT, ABSENT, ABSENT};
    size_t count = bytes[4];
    TV_TRY(take(in, 3 * count, &bytes));
    for (; count--; type->size += bytes[1], bytes += 3) {
        if (bytes[1] != sizeof(uint32_t)) continue;
        if (bytes[0] == TIME_FIELD) type->time_at = type->size;
        if (bytes[0] == LAT_FIELD) type->lat_at = type->size;
        if (bytes[0] == LON_FIELD) type->lon_at = type->size;
    }
    if (!(header & DEVELOPER_FIELDS)) return TV_OK;
    TV_TRY(take(in, 1, &bytes));
    count = bytes[0];
    TV_TRY(take(in, 3 * count, &bytes));
    for (; count--; bytes += 3) type->size += bytes[1];
    return TV_OK;
}

static uint32_t field_at(const definition *type, const uint8_t *bytes, int at, uint32_t invalid) {
    return at == ABSENT ? invalid : number_at(bytes + at, sizeof(uint32_t), type->big_endian);
}

static double degrees_of(uint32_t semicircles) {
    return (int32_t)semicircles * (180 / 2147483648.0);
}

static tv_status take_data(reading *in, uint8_t header) {
    bool compressed = header & COMPRESSED_TIME;
    const definition *type = &in->types[compressed ? header >> 5 & 3 : header % LOCAL_TYPES];
    if (!type->defined) return damaged(in, "a message comes before its definition");
    const uint8_t *bytes;
    TV_TRY(take(in, (size_t)type->size, &bytes));
    /* A compressed header holds the low five bits of a time that is no earlier than the last. */
    if (compressed) in->time += (header - in->time) & TIME_OFFSET;
    uint32_t time = field_at(type, bytes, type->time_at, UINT32_MAX);
    if (time != UINT32_MAX) in->time = time;
    if (!type->is_record) return TV_OK;
    uint32_t lat = field_at(type, bytes, type->lat_at, NO_SEMICIRCLES);
    uint32_t lon = field_at(type, bytes, type->lon_at, NO_SEMICIRCLES);
    bool timed = (compressed || time != UINT32_MAX) && in->time >= FIRST_DATE;
    if (!timed || lat == NO_SEMICIRCLES || lon == NO_SEMICIRCLES) return in->fixes.skipped++, TV_OK;
    return tv_fixes_add(&in->fixes, (FIT_EPOCH + in->time) * TV_SECOND, degrees_of(lon), degrees_of(lat));
}

static tv_status take_file(reading *in, size_t header_size) {
    const uint8_t *bytes;
    memset(in->types, 0, sizeof in->types);
    in->crc = 0;
    in->left = header_size;
    TV_TRY(take(in, header_size, &bytes));
    in->left = number_at(bytes + 4, 4, false);
    /* A device fills in the size when the recording ends. */
    if (!in->left) return tv_cut_short(in->stream, 0);
    while (in->left) {
        TV_TRY(take(in, 1, &bytes));
        bool defines = (*bytes & (COMPRESSED_TIME | DEFINITION)) == DEFINITION;
        TV_TRY(defines ? take_definition(in, *bytes) : take_data(in, *bytes));
    }
    in->left = sizeof in->crc;
    TV_TRY(take(in, sizeof in->crc, &bytes));
    /* With its own checksum taken in, the sum is 0. Some programs write none. */
    return in->crc && (bytes[0] || bytes[1]) ? damaged(in, "its checksum does not match") : TV_OK;
}

bool tv_is_fit(tv_span head) {
    return head.size >= SHORT_HEADER && (uint8_t)head.bytes[0] >= SHORT_HEADER &&
           (uint8_t)head.bytes[0] < ' ' && memcmp(head.bytes + 8, ".FIT", 4) == 0;
}

static tv_status take_files(reading *in) {
    for (;;) {
        tv_span head;
        TV_TRY(look(in, SHORT_HEADER, &head));
        if (!head.size) return TV_OK;
        bool is_padding = in->stream->offset + in->used && (!head.bytes[0] || head.bytes[0] == '\xff');
        if (is_padding)
            in->used++;
        else if (tv_is_fit(head))
            TV_TRY(take_file(in, (uint8_t)head.bytes[0]));
        else
            return head.size < SHORT_HEADER ? tv_cut_short(in->stream, 0) : damaged(in, "there is no header");
    }
}

tv_status tv_read_fit(const tv_source *source, tv_stream *stream) {
    TV_SCOPE(scratch, stream->scope->ctx);
    reading in = {.stream = stream};
    for (size_t byte = 0; byte < TV_COUNT(in.crc_table); byte++) {
        uint16_t crc = (uint16_t)byte;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xa001 : 0);
        in.crc_table[byte] = crc;
    }
    TV_TRY(tv_fixes_open(scratch, source, "FIT records", &in.fixes));
    TV_TRY(take_files(&in));
    return tv_fixes_close(&in.fixes, in.fixes.skipped ? "none of its records has a position and a time"
                                                      : "it holds no FIT records of an activity");
}
