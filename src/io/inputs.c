#include "io/inputs.h"

#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/parallel.h"
#include "io/arrow.h"
#include "io/entries.h"
#include "io/file.h"
#include "io/person_rule.h"
#include "io/postgres.h"
#include "io/words.h"

enum { LARGE_FILE = 1 << 20, FILES_PER_REPORT = 256 };

typedef struct {
    tv_source source;
    const char *path;
    size_t size; /* SIZE_MAX for a pipe */
} input;
typedef TV_VECTOR(input) inputs;

typedef struct {
    tv_scope *scope;
    const tv_read_settings *settings;
    tv_intake *intake;
    inputs files;
    size_t sources, bytes, named;
} listing;

static tv_source next_source(listing *list, const char *name) {
    return (tv_source){list->intake, list->settings, name, list->sources++, .alone = list->named == 1};
}

static void close_walk(void *walk) {
    fts_close(walk);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* `real` is the folder's full path, whose names can show that it is part of one person's export. */
static tv_status list_found(listing *list, const FTSENT *file, const char *below, const char *real) {
    const char *path = tv_copy_text(list->scope, file->fts_path, strlen(file->fts_path));
    const char *full = tv_format(list->scope, "%s/%s", real, below);
    if (!path || !full) return TV_FAILED;
    input found = {next_source(list, path), path};
    found.source.found = true;
    if (file->fts_info != FTS_F)
        return tv_source_pass_over(&found.source, "it is a link or a device, and those are not followed");
    tv_assign_person(&found.source, full, strlen(real) + 1);
    list->bytes += found.size = (size_t)file->fts_statp->st_size;
    TV_PUSH(list->scope, list->files, found);
    return TV_OK;
}

static tv_status list_folder(listing *list, const char *path) {
    TV_SCOPE(scratch, list->scope->ctx);
    char *real = realpath(path, NULL);
    if (real) TV_TRY(tv_defer(scratch, free, real));
    FTS *walk =
        real ? fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name)
             : NULL;
    if (!walk) return tv_fail(scratch->ctx, TV_FAILED, "%s: cannot open it: %m", path);
    TV_TRY(tv_defer(scratch, close_walk, walk));
    for (FTSENT *file; (file = fts_read(walk));) {
        TV_TRY(tv_check_cancelled(scratch->ctx));
        /* Hidden files are other programs' own, and __MACOSX is what its archiver leaves. */
        if (file->fts_level && (file->fts_name[0] == '.' || strcmp(file->fts_name, "__MACOSX") == 0)) {
            fts_set(walk, file, FTS_SKIP);
        } else if (file->fts_info == FTS_DNR || file->fts_info == FTS_ERR || file->fts_info == FTS_NS) {
            return tv_fail(scratch->ctx, TV_FAILED, "%s: cannot read it: %s", file->fts_path,
                           strerror(file->fts_errno));
        } else if (file->fts_info != FTS_D && file->fts_info != FTS_DP) {
            const char *below = file->fts_path + strlen(path);
            TV_TRY(list_found(list, file, below + strspn(below, "/"), real));
        }
    }
    return TV_OK;
}

struct ArrowArrayStream *tv_given_table_at(const tv_read_settings *settings, const char *path) {
    for (size_t i = 0; i < settings->tables.count; i++)
        if (strcmp(settings->tables.items[i].name, path) == 0) return settings->tables.items[i].stream;
    return NULL;
}

static tv_status list_database(listing *list, const char *address) {
    input named = {next_source(list, TV_DATABASE_NAME), address, SIZE_MAX};
    tv_assign_person(&named.source, "query", 0);
    TV_PUSH(list->scope, list->files, named);
    return TV_OK;
}

static tv_status list_named(listing *list, const char *path) {
    if (tv_is_database(path)) return list_database(list, path);
    struct stat status = {0};
    bool is_stdin = strcmp(path, "-") == 0;
    if (!is_stdin && !tv_given_table_at(list->settings, path) && stat(path, &status) != 0)
        return tv_cannot_open(list->scope->ctx, path);
    if (S_ISDIR(status.st_mode)) return list_folder(list, path);
    input named = {next_source(list, is_stdin ? "standard input" : path), path, SIZE_MAX};
    if (S_ISREG(status.st_mode)) {
        named.source.path = path;
        list->bytes += named.size = (size_t)status.st_size;
    }
    /* With a person for each file, two files of one name in different folders are two people. */
    const char *slash = strrchr(path, '/');
    tv_assign_person(&named.source, path,
                     slash && !list->settings->person_per_file ? (size_t)(slash - path) + 1 : 0);
    TV_PUSH(list->scope, list->files, named);
    return TV_OK;
}

static tv_status read_input(tv_scope *scratch, void *data) {
    const input *file = data;
    tv_stream *stream;
    if (tv_source_is_doomed(&file->source)) return TV_OK;
    struct ArrowArrayStream *table = tv_given_table_at(file->source.settings, file->path);
    if (table) return tv_read_arrow(scratch->ctx, &file->source, "a table in memory", table);
    if (!file->source.found && tv_is_database(file->path))
        return tv_read_postgres(scratch, &file->source, file->path);
    TV_TRY(tv_stream_open(scratch, file->path, &stream));
    return tv_read_file(&file->source, stream, 0);
}

typedef struct {
    tv_context *ctx;
    inputs files;
} pool;

static tv_status read_small(void *data, size_t index, size_t end, int worker) {
    (void)end, (void)worker;
    const pool *small = data;
    if (index % FILES_PER_REPORT == FILES_PER_REPORT - 1)
        tv_progress(small->ctx, "reading", (double)index / (double)small->files.count);
    return tv_on_one_thread(small->ctx, read_input, &small->files.items[index]);
}

/* A file gets all threads where it can use them and is too large a share of the work for one. */
static bool gets_all_threads(const listing *list, const input *file) {
    size_t share = list->bytes / (4 * (size_t)list->scope->ctx->threads);
    if (list->files.count == 1 || file->size == SIZE_MAX) return true;
    return file->size > TV_MAX(share, LARGE_FILE) && tv_is_read_in_parallel(list->settings, file->path);
}

tv_status tv_read_inputs(tv_context *ctx, const tv_read_settings *settings, const tv_paths *paths,
                         tv_intake *intake) {
    TV_SCOPE(scratch, ctx);
    listing list = {scratch, settings, intake, .named = paths->count};
    pool small = {ctx};
    TV_TRY(tv_check_format(ctx, settings->format));
    for (size_t i = 0; i < paths->count; i++) TV_TRY(list_named(&list, paths->items[i]));
    for (size_t i = 0; i < list.files.count; i++) {
        TV_SCOPE(own, ctx);
        if (gets_all_threads(&list, &list.files.items[i]))
            TV_TRY(read_input(own, &list.files.items[i]));
        else
            TV_PUSH(scratch, small.files, list.files.items[i]);
    }
    return tv_parallel(ctx, small.files.count, 1, read_small, &small);
}
