#include "base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

struct tv_spool {
    tv_context *ctx;
    const char *folder;
    int descriptor;
    atomic_size_t size;
};

static tv_status failed(const tv_spool *spool) {
    return tv_fail(spool->ctx, TV_FAILED,
                   "cannot keep what exceeds --memory in %s: %s. Raise --memory, or set TMPDIR to a folder "
                   "with room for 32 bytes a point.",
                   spool->folder, strerror(errno));
}

tv_status tv_spool_open(tv_scope *scope, tv_spool **made) {
    tv_spool *spool;
    TV_ALLOC(scope, spool, 1);
    const char *folder = getenv("TMPDIR");
    spool->ctx = scope->ctx;
    spool->folder = folder && *folder ? folder : "/var/tmp";
    char *path = tv_format(scope, "%s/trajveil-XXXXXX", spool->folder);
    if (!path) return TV_FAILED;
    spool->descriptor = mkostemp(path, O_CLOEXEC);
    if (spool->descriptor < 0) return failed(spool);
    TV_TRY(tv_defer_close(scope, spool->descriptor));
    if (unlink(path) != 0) return failed(spool);
    *made = spool;
    return TV_OK;
}

tv_status tv_spool_write(tv_spool *spool, tv_span bytes, tv_extent *extent) {
    size_t page = (size_t)getpagesize();
    *extent = (tv_extent){atomic_fetch_add(&spool->size, (bytes.size + page - 1) / page * page), bytes.size};
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = TEMP_FAILURE_RETRY(
            pwrite(spool->descriptor, bytes.bytes + done, bytes.size - done, (off_t)(extent->offset + done)));
        if (written < 0) return failed(spool);
        done += (size_t)written;
    }
    return TV_OK;
}

static void unmap(void *handle) {
    const tv_span *view = handle;
    munmap((void *)view->bytes, view->size);
}

tv_status tv_spool_view(tv_scope *scope, const tv_spool *spool, tv_extent extent, tv_span *bytes) {
    tv_span *view;
    TV_ALLOC(scope, view, 1);
    void *mapped = mmap(NULL, extent.size, PROT_READ, MAP_SHARED, spool->descriptor, (off_t)extent.offset);
    if (mapped == MAP_FAILED) return failed(spool);
    *bytes = *view = (tv_span){mapped, extent.size};
    return tv_defer(scope, unmap, view);
}

static size_t container_limit(void) {
    char text[32] = "";
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    if (!file) return SIZE_MAX;
    size_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return limit ? limit : SIZE_MAX;
}

size_t tv_default_memory(void) {
    struct rlimit address_space = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize(), container = container_limit();
    return TV_MIN(TV_MIN(machine, container), address_space.rlim_cur) / 2;
}
