#include "release/save.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/write.h"
#include "release/staging.h"

/* `simulate` writes no receipt; its folder is known by the last of these. */
static const char *const CITY_FILES[] = {"points.csv", "friends.csv", "places.csv", "zones.geojson",
                                         "homes.csv"};

static void close_listing(void *listing) {
    closedir(listing);
}

static json_t *load_receipt(int folder) {
    int file = openat(folder, "receipt.json", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return NULL;
    json_t *receipt = json_loadfd(file, 0, NULL);
    close(file);
    return receipt;
}

static bool written_by_us(int folder, const json_t *receipt, const char *name) {
    size_t i;
    json_t *file;
    json_array_foreach (json_object_get(receipt, "files"), i, file) {
        if (json_is_string(file) && strcmp(json_string_value(file), name) == 0) return true;
    }
    bool listed = false, whole = true;
    for (i = 0; i < TV_COUNT(CITY_FILES); i++) {
        listed |= strcmp(CITY_FILES[i], name) == 0;
        whole &= faccessat(folder, CITY_FILES[i], F_OK, 0) == 0;
    }
    return listed && whole;
}

static tv_status check_replaceable(tv_context *ctx, const char *path, bool force, bool *occupied) {
    TV_SCOPE(scope, ctx);
    *occupied = false;
    DIR *listing = opendir(path);
    if (!listing) return errno == ENOENT ? TV_OK : tv_cannot_write(ctx, path);
    TV_TRY(tv_defer(scope, close_listing, listing));
    json_t *receipt = load_receipt(dirfd(listing));
    if (receipt) TV_TRY(tv_json_own(scope, receipt));
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        if (!written_by_us(dirfd(listing), receipt, entry->d_name))
            return tv_fail(ctx, TV_FAILED,
                           "%s holds %s, which trajveil did not write, so not even --force replaces it. "
                           "Choose another folder.",
                           path, entry->d_name);
        *occupied = true;
    }
    if (*occupied && !force)
        return tv_fail(ctx, TV_FAILED,
                       "%s exists already. Choose another folder, or replace it with --force.", path);
    return TV_OK;
}

tv_status tv_check_folder(tv_context *ctx, const char *path, bool force) {
    TV_SCOPE(scope, ctx);
    bool occupied;
    tv_staging *trial;
    if (strcmp(path, "-") == 0)
        return tv_fail(ctx, TV_BAD_USAGE, "this command writes a folder, so -o cannot be -");
    TV_TRY(check_replaceable(ctx, path, force, &occupied));
    return tv_stage(scope, path, S_IFDIR | 0700, &trial);
}

/* Such as a pipe or /dev/null, which is written to and not replaced. */
static bool is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

tv_status tv_check_file(tv_context *ctx, const char *path) {
    TV_SCOPE(scope, ctx);
    struct stat status;
    tv_staging *trial;
    if (strcmp(path, "-") == 0 || is_stream(path)) return TV_OK;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return tv_fail(ctx, TV_FAILED, "%s is a folder; name a file to write", path);
    return tv_stage(scope, path, S_IFREG | 0600, &trial);
}

tv_status tv_path_within(tv_context *ctx, const char *path, const char *folder, bool *within) {
    TV_SCOPE(scope, ctx);
    TV_TRY(tv_resolve_path(scope, path, &path));
    TV_TRY(tv_resolve_path(scope, folder, &folder));
    size_t length = strlen(folder);
    *within = strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
    return TV_OK;
}

static tv_status write_part(tv_context *ctx, const tv_part *part, int descriptor, const char *name) {
    tv_output output = {ctx, descriptor, strcmp(name, "-") == 0 ? "standard output" : name};
    if (!part->sheet) return tv_output_write(&output, part->bytes.bytes, part->bytes.size);
    tv_writer writer;
    TV_TRY(tv_writer_for(ctx, name, &writer));
    return writer(&output, part->sheet);
}

/* Leaves `staging` NULL where the part went straight to a stream. */
static tv_status stage_file(tv_scope *scope, const tv_part *part, const char *path, tv_staging **staging) {
    if (strcmp(path, "-") == 0) return write_part(scope->ctx, part, STDOUT_FILENO, path);
    if (is_stream(path)) {
        int stream = open(path, O_WRONLY | O_CLOEXEC);
        if (stream < 0) return tv_cannot_write(scope->ctx, path);
        TV_TRY(tv_defer_close(scope, stream));
        return write_part(scope->ctx, part, stream, path);
    }
    TV_TRY(tv_stage(scope, path, S_IFREG | 0600, staging));
    return write_part(scope->ctx, part, (*staging)->descriptor, path);
}

/* Everything is written before anything appears, and the main result appears last. */
static tv_status commit_with_private_parts(tv_scope *scope, const tv_result *result, tv_staging *main,
                                           bool exchange) {
    tv_staging **staged;
    TV_ALLOC(scope, staged, result->private_parts.count);
    for (size_t i = 0; i < result->private_parts.count; i++)
        TV_TRY(stage_file(scope, &result->private_parts.items[i], result->private_parts.items[i].name,
                          &staged[i]));
    for (size_t i = 0; i < result->private_parts.count; i++)
        if (staged[i]) TV_TRY(tv_staging_commit(staged[i], false));
    return main ? tv_staging_commit(main, exchange) : TV_OK;
}

tv_status tv_save_file(const tv_result *result, const tv_part *part, const char *path) {
    TV_SCOPE(scope, result->scope->ctx);
    tv_staging *staging = NULL;
    if (part) TV_TRY(stage_file(scope, part, path, &staging));
    return commit_with_private_parts(scope, result, staging, false);
}

static tv_status write_into_folder(tv_scope *scope, const tv_staging *folder, const tv_part *part) {
    const char *shown = tv_format(scope, "%s/%s", folder->path, part->name);
    if (!shown) return TV_FAILED;
    int file = openat(folder->descriptor, part->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return tv_cannot_write(scope->ctx, shown);
    TV_TRY(tv_defer_close(scope, file));
    TV_TRY(write_part(scope->ctx, part, file, shown));
    return fsync(file) == 0 ? TV_OK : tv_cannot_write(scope->ctx, shown);
}

tv_status tv_save_folder(const tv_result *result, const char *path, bool force) {
    tv_context *ctx = result->scope->ctx;
    TV_SCOPE(scope, ctx);
    tv_staging *folder;
    bool personal = json_is_true(json_object_get(result->json, "personal_data")), occupied;
    TV_TRY(tv_stage(scope, path, S_IFDIR | (personal ? 0700 : 0777), &folder));
    for (size_t i = 0; i < result->parts.count; i++)
        TV_TRY(write_into_folder(scope, folder, &result->parts.items[i]));
    TV_TRY(check_replaceable(ctx, path, force, &occupied));
    return commit_with_private_parts(scope, result, folder, occupied);
}
