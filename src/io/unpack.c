/* Compressed streams. gzip is by far the commonest, and ISA-L inflates it three times as fast as zlib. */
#include <isa-l/igzip_lib.h>

#include "io/archive.h"
#include "io/words.h"

enum { BYTES_AT_ONCE = 1 << 16, ALWAYS_ALLOWED = 16 << 20, MOST_EXPANSION = 250, MOST_LAYERS = 3 };

tv_status tv_count_unpacked(const tv_stream *packed, size_t size) {
    size_t unpacked = atomic_fetch_add(&packed->expansion->unpacked, size) + size;
    if (unpacked <= ALWAYS_ALLOWED || unpacked / MOST_EXPANSION <= packed->expansion->packed) return TV_OK;
    return tv_fail(packed->scope->ctx, TV_FAILED,
                   "%s: it expands to over %d times its size, past the limit for archives. If it is sound, "
                   "unpack it first.",
                   packed->name, MOST_EXPANSION);
}

typedef struct {
    tv_stream *packed;
    struct inflate_state state;
    uint8_t block[BYTES_AT_ONCE];
} inflater;

static void start_member(inflater *work) {
    uint8_t *next = work->state.next_in;
    uint32_t left = work->state.avail_in;
    isal_inflate_init(&work->state);
    work->state.crc_flag = ISAL_GZIP;
    work->state.next_in = next;
    work->state.avail_in = left;
}

static tv_status refuse_gzip(const inflater *work, const char *fault) {
    return tv_fail(work->packed->scope->ctx, TV_FAILED,
                   "%s: the gzip data is %s. Fetch or make the file again.", work->packed->name, fault);
}

static tv_status pull_inflated(void *data, char *into, size_t room, size_t *got) {
    inflater *work = data;
    struct inflate_state *state = &work->state;
    for (*got = 0; !*got;) {
        bool at_end = false;
        if (!state->avail_in) {
            size_t size;
            TV_TRY(tv_stream_read(work->packed, (char *)work->block, sizeof work->block, &size));
            state->next_in = work->block;
            state->avail_in = (uint32_t)size;
            at_end = !size;
        }
        if (state->block_state == ISAL_BLOCK_FINISH) {
            if (at_end) return TV_OK;
            /* Another member may follow, or the zeros that pad a tape block. */
            while (state->avail_in && !*state->next_in) state->next_in++, state->avail_in--;
            if (!state->avail_in) continue;
            start_member(work);
        }
        state->next_out = (uint8_t *)into;
        state->avail_out = (uint32_t)TV_MIN(room, (size_t)INT32_MAX);
        if (isal_inflate(state) != ISAL_DECOMP_OK) return refuse_gzip(work, "damaged");
        *got = (size_t)((char *)state->next_out - into);
        if (at_end && !*got && state->block_state != ISAL_BLOCK_FINISH) return refuse_gzip(work, "cut short");
    }
    return tv_count_unpacked(work->packed, *got);
}

static tv_status open_gzip(tv_stream **stream) {
    inflater *work = tv_resize((*stream)->scope, NULL, 1, sizeof *work);
    if (!work) return TV_FAILED;
    work->packed = *stream;
    work->state.next_in = work->block;
    work->state.avail_in = 0;
    start_member(work);
    return tv_stream_wrap(stream, pull_inflated, work);
}

static tv_status open_other(tv_stream **stream) {
    tv_archive *archive;
    tv_entry entry;
    TV_TRY(tv_archive_open((*stream)->scope, *stream, TV_COMPRESSED, &archive));
    TV_TRY(tv_archive_next(archive, &entry));
    TV_TRY(tv_stream_wrap(stream, tv_archive_pull, archive));
    (*stream)->ended = !entry.path;
    return TV_OK;
}

tv_status tv_stream_unpack(tv_stream **stream) {
    for (int layers = 0;; layers++) {
        tv_span head;
        TV_TRY(tv_stream_peek(*stream, 512, &head));
        bool is_gzip = tv_starts_with(head, "\x1f\x8b");
        if (!is_gzip && tv_archive_kind_of(head) != TV_COMPRESSED) return TV_OK;
        if (layers == MOST_LAYERS)
            return tv_fail((*stream)->scope->ctx, TV_FAILED,
                           "%s: it is compressed over %d times, past the limit for nesting", (*stream)->name,
                           MOST_LAYERS);
        TV_TRY(is_gzip ? open_gzip(stream) : open_other(stream));
    }
}
