/* Entries are numbered in the archive's order, and threads claim them by number. Each thread has its own way
 * through a file; a pipe or a compressed tar has one, so small entries are copied out and parsed meanwhile.
 */
#include "io/entries.h"

#include "base/parallel.h"
#include "io/file.h"
#include "io/person_rule.h"
#include "io/words.h"

enum { MOST_DEPTH = 3, LARGE_ENTRY = 8 << 20, ENTRY_BITS = 20 };

typedef struct {
    const tv_source *source;
    tv_stream *stream;
    tv_archive_kind kind;
    int depth;
    bool is_folder;
    size_t root_size; /* of the one folder that holds all entries, if there is one */
    bool large_only;  /* large entries are left for a second walk, with all threads on each */
    atomic_bool has_large, failed;
    atomic_size_t claimed;
    pthread_mutex_t lock; /* of `shared` */
    tv_archive *shared;
    bool ended;
} unpacking;

static const char *without_dot(const char *path) {
    while (path[0] == '/' || (path[0] == '.' && path[1] == '/')) path += path[0] == '/' ? 1 : 2;
    return path;
}

/* An archive of one folder stands for that folder. */
static tv_status find_root(unpacking *work) {
    TV_SCOPE(scratch, work->stream->scope->ctx);
    tv_stream *stream = work->stream;
    if (stream->descriptor < 0) {
        if (!work->source->path) return TV_OK;
        TV_TRY(tv_stream_open(scratch, work->source->path, &stream));
        TV_TRY(tv_stream_unpack(&stream));
    }
    tv_archive *archive;
    tv_entry entry;
    TV_TRY(tv_archive_open(scratch, stream, work->kind, &archive));
    for (const char *root = NULL;;) {
        TV_TRY(tv_archive_next(archive, &entry));
        if (!entry.path) return TV_OK;
        const char *path = without_dot(entry.path), *slash = strchr(path, '/');
        if (tv_is_clutter(path)) continue;
        if (!slash || (root && strncmp(path, root, work->root_size) != 0)) return work->root_size = 0, TV_OK;
        if (!root) root = tv_copy_text(scratch, path, work->root_size = (size_t)(slash - path) + 1);
        if (!root) return TV_FAILED;
    }
}

static tv_status make_source(tv_scope *scratch, const unpacking *work, const tv_entry *entry, size_t number,
                             tv_source *source) {
    *source = *work->source;
    source->name = tv_format(scratch, "%s/%s", work->source->name, without_dot(entry->path));
    if (!source->name) return TV_FAILED;
    source->found = true;
    source->path = NULL;
    source->entry = (work->source->entry << ENTRY_BITS) + number + 1;
    const char *path = source->name + strlen(work->source->name) + 1;
    if (work->is_folder) tv_assign_person(source, path, TV_MIN(work->root_size, strlen(path)));
    return TV_OK;
}

static tv_status read_from_archive(tv_scope *scratch, const unpacking *work, const tv_source *source,
                                   tv_archive *archive) {
    tv_stream *stream;
    TV_TRY(tv_stream_new(scratch, source->name, tv_archive_pull, archive, &stream));
    stream->expansion = work->stream->expansion;
    return tv_read_file(source, stream, work->depth + 1);
}

static bool is_large(const unpacking *work, const tv_entry *entry) {
    return entry->size > LARGE_ENTRY &&
           (work->shared || tv_is_read_in_parallel(work->source->settings, entry->path));
}

typedef struct {
    unpacking *work;
    tv_archive *archive;
    tv_entry entry;
    size_t number;
} visit;

static tv_status read_entry(tv_scope *scratch, void *data) {
    const visit *at = data;
    tv_source source;
    if (tv_is_clutter(at->entry.path)) return TV_OK;
    TV_TRY(make_source(scratch, at->work, &at->entry, at->number, &source));
    if (!at->entry.is_file) return tv_source_pass_over(&source, "it is a link, and those are not followed");
    return read_from_archive(scratch, at->work, &source, at->archive);
}

/* ---- A file, through which each thread goes by itself ---- */

static tv_status walk_file(void *data, size_t begin, size_t end, int worker) {
    (void)begin, (void)end, (void)worker;
    unpacking *work = data;
    tv_context *ctx = work->stream->scope->ctx;
    TV_SCOPE(scratch, ctx);
    visit at = {work};
    TV_TRY(tv_archive_open(scratch, work->stream, work->kind, &at.archive));
    for (size_t next = 0; !tv_source_is_doomed(work->source) && !work->failed;) {
        for (at.number = work->claimed++; next <= at.number; next++) {
            TV_TRY(tv_archive_next(at.archive, &at.entry));
            if (!at.entry.path) return TV_OK;
        }
        TV_SCOPE(own, ctx);
        if (is_large(work, &at.entry)) work->has_large = true;
        if (is_large(work, &at.entry) != work->large_only) continue;
        tv_status status = work->large_only ? read_entry(own, &at) : tv_on_one_thread(ctx, read_entry, &at);
        if (status != TV_OK) work->failed = true;
        TV_TRY(status);
    }
    return TV_OK;
}

/* ---- A stream, which the threads share ---- */

typedef struct {
    const unpacking *work;
    tv_source source;
    tv_text bytes;
} copied_entry;

static tv_status read_copy(tv_scope *scratch, void *data) {
    const copied_entry *copy = data;
    tv_stream *stream;
    TV_TRY(tv_stream_of_bytes(scratch, copy->source.name, (tv_span){copy->bytes.bytes, copy->bytes.size},
                              &stream));
    stream->expansion = copy->work->stream->expansion;
    return tv_read_file(&copy->source, stream, copy->work->depth + 1);
}

/* Leaves the copy with no name where there is nothing more to do for the entry. */
static tv_status take_entry(tv_scope *scratch, unpacking *work, copied_entry *copy) {
    visit at = {work, work->shared, .number = work->claimed++};
    TV_TRY(tv_archive_next(work->shared, &at.entry));
    work->ended = !at.entry.path;
    if (work->ended) return TV_OK;
    if (is_large(work, &at.entry) || !at.entry.is_file || tv_is_clutter(at.entry.path))
        return read_entry(scratch, &at);
    TV_TRY(make_source(scratch, work, &at.entry, at.number, &copy->source));
    for (size_t got = 1; got; copy->bytes.size += got) {
        size_t room = TV_MAX(at.entry.size - TV_MIN(at.entry.size, copy->bytes.size), 1);
        char *into = tv_text_room(&copy->bytes, room);
        if (!into) return TV_FAILED;
        TV_TRY(tv_archive_pull(work->shared, into, room, &got));
    }
    return TV_OK;
}

static tv_status walk_stream(void *data, size_t begin, size_t end, int worker) {
    (void)begin, (void)end, (void)worker;
    unpacking *work = data;
    for (bool ended = false; !ended && !work->failed && !tv_source_is_doomed(work->source);) {
        TV_SCOPE(scratch, work->stream->scope->ctx);
        copied_entry copy = {work, .bytes = tv_text_new(scratch)};
        pthread_mutex_lock(&work->lock);
        tv_status status = work->ended ? TV_OK : take_entry(scratch, work, &copy);
        ended = work->ended = work->ended || status != TV_OK;
        pthread_mutex_unlock(&work->lock);
        TV_TRY(status);
        if (copy.source.name) status = tv_on_one_thread(scratch->ctx, read_copy, &copy);
        if (status != TV_OK) work->failed = true;
        TV_TRY(status);
    }
    return TV_OK;
}

tv_status tv_on_one_thread(tv_context *ctx, tv_status (*work)(tv_scope *scratch, void *data), void *data) {
    tv_context alone = tv_context_branch(ctx);
    alone.threads = 1;
    TV_SCOPE(scratch, &alone);
    tv_status status = work(scratch, data);
    if (status != TV_OK && alone.error[0]) tv_record_error(ctx, "%s", alone.error);
    return status;
}

tv_status tv_read_entries(const tv_source *source, tv_stream *stream, tv_archive_kind kind, int depth) {
    tv_context *ctx = stream->scope->ctx;
    if (depth == MOST_DEPTH)
        return tv_fail(ctx, TV_FAILED,
                       "%s: archives lie over %d deep in each other, past the limit for nesting",
                       source->name, MOST_DEPTH);
    unpacking work = {source, stream, kind, depth, .lock = PTHREAD_MUTEX_INITIALIZER};
    /* Of several archives with a person for each file, the files meant are the archives. */
    work.is_folder = !source->found && (source->alone || !source->settings->person_per_file) &&
                     tv_word_index(tv_extension_of(source->name), "kmz ") < 0;
    if (work.is_folder) TV_TRY(find_root(&work));
    if (stream->descriptor < 0) {
        TV_TRY(tv_archive_open(stream->scope, stream, kind, &work.shared));
        return tv_parallel(ctx, (size_t)ctx->threads, 1, walk_stream, &work);
    }
    TV_TRY(tv_parallel(ctx, (size_t)ctx->threads, 1, walk_file, &work));
    if (!work.has_large) return TV_OK;
    work.large_only = true;
    work.claimed = 0;
    return walk_file(&work, 0, 1, 0);
}
