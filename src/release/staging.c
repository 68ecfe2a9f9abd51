#include "release/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "noise/entropy.h"

static const char PREFIX[] = ".trajveil-unfinished-";

tv_status tv_cannot_write(tv_context *ctx, const char *path) {
    return tv_fail(ctx, TV_FAILED, "cannot write %s: %s", path, strerror(errno));
}

/* Cuts a writable path at its last slash, and gives its folder. */
static const char *split_path(char *path, const char **name) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') path[--length] = '\0';
    char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    if (!slash) return ".";
    *slash = '\0';
    return slash == path ? "/" : path;
}

tv_status tv_resolve_path(tv_scope *scope, const char *path, const char **resolved) {
    char existing[PATH_MAX];
    if (realpath(path, existing)) return (*resolved = tv_format(scope, "%s", existing)) ? TV_OK : TV_FAILED;
    if (errno != ENOENT || strcmp(path, ".") == 0) return tv_cannot_write(scope->ctx, path);
    char *copy = tv_format(scope, "%s", path);
    if (!copy) return TV_FAILED;
    const char *name, *folder;
    TV_TRY(tv_resolve_path(scope, split_path(copy, &name), &folder));
    char *joined = g_canonicalize_filename(name, folder);
    *resolved = joined;
    return tv_defer(scope, g_free, joined);
}

/* Staged folders are flat. */
static void remove_staged(int parent, const char *name) {
    if (unlinkat(parent, name, 0) == 0) return;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) return;
    DIR *listing = fdopendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) unlinkat(folder, entry->d_name, 0);
    listing ? closedir(listing) : close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void discard(void *data) {
    const tv_staging *staging = data;
    remove_staged(AT_FDCWD, staging->temporary);
    if (staging->descriptor >= 0) close(staging->descriptor);
}

/* A living run holds a lock on what it stages, and takes it within moments of making it. */
static void sweep_abandoned(const char *folder) {
    enum { SECONDS_TO_LOCK = 5 };
    DIR *listing = opendir(folder);
    if (!listing) return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0) continue;
        int staged = openat(dirfd(listing), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (staged < 0) continue;
        struct stat status;
        if (fstat(staged, &status) == 0 && status.st_uid == geteuid() &&
            time(NULL) - status.st_mtime > SECONDS_TO_LOCK && flock(staged, LOCK_EX | LOCK_NB) == 0)
            remove_staged(dirfd(listing), entry->d_name);
        close(staged);
    }
    closedir(listing);
}

static int create(const char *path, mode_t mode) {
    if (!S_ISDIR(mode)) return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0777);
    return mkdir(path, mode & 0777) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

tv_status tv_stage(tv_scope *scope, const char *path, mode_t mode, tv_staging **staging) {
    tv_staging *staged;
    TV_ALLOC(scope, staged, 1);
    *staged = (tv_staging){.ctx = scope->ctx, .path = path, .descriptor = -1};
    TV_TRY(tv_resolve_path(scope, path, &staged->target));
    char *copy = tv_format(scope, "%s", staged->target);
    if (!copy) return TV_FAILED;
    const char *name, *folder = split_path(copy, &name);
    if (g_mkdir_with_parents(folder, 0777) != 0) return tv_cannot_write(scope->ctx, path);
    sweep_abandoned(folder);

    tv_entropy entropy;
    TV_TRY(tv_entropy_fresh(scope->ctx, &entropy));
    staged->temporary =
        tv_format(scope, "%s/%s%016llx", folder, PREFIX, (unsigned long long)tv_entropy_word(&entropy));
    if (!staged->temporary) return TV_FAILED;
    TV_TRY(tv_defer(scope, discard, staged));
    staged->descriptor = create(staged->temporary, mode);
    if (staged->descriptor < 0) return tv_cannot_write(scope->ctx, path);
    flock(staged->descriptor, LOCK_EX);
    *staging = staged;
    return TV_OK;
}

/* NFS and SMB cannot exchange two names, and the release is paid for by now. There, the old folder steps
 * aside first. */
static int replace_folder(const tv_staging *staging) {
    if (renameat2(AT_FDCWD, staging->temporary, AT_FDCWD, staging->target, RENAME_EXCHANGE) == 0) return 0;
    char aside[PATH_MAX];
    if (errno != EINVAL || snprintf(aside, sizeof aside, "%s-old", staging->temporary) >= (int)sizeof aside ||
        rename(staging->target, aside) != 0)
        return -1;
    int failed = rename(staging->temporary, staging->target), cause = errno;
    rename(aside, failed ? staging->target : staging->temporary);
    errno = cause;
    return failed;
}

tv_status tv_staging_commit(tv_staging *staging, bool exchange) {
    if (fsync(staging->descriptor) != 0) return tv_cannot_write(staging->ctx, staging->path);
    int failed = exchange ? replace_folder(staging) : rename(staging->temporary, staging->target);
    return failed ? tv_cannot_write(staging->ctx, staging->path) : TV_OK;
}
