#include "io/library.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { FLAGS = RTLD_LAZY | RTLD_NODELETE };

/* Where each way of installing puts trajveil's own libraries, from the folder of this code. */
static const char *const OWN_FOLDERS[] = {".", "../trajveil", "../lib/trajveil", "../../../trajveil"};
/* In a wheel, this links the libraries that the wheel carries, whose own names are then not known. */
static const char CARRIER[] = "libtrajveil-carried.so";

tv_status tv_own_folder(tv_scope *scope, const char **folder) {
    struct link_map *self;
    char *path;
    TV_ALLOC(scope, path, PATH_MAX);
    if (!dladdr1(CARRIER, &(Dl_info){0}, (void **)&self, RTLD_DL_LINKMAP) ||
        !realpath(self->l_name[0] ? self->l_name : "/proc/self/exe", path))
        return tv_fail(scope->ctx, TV_FAILED, "cannot find the folder that trajveil is installed in");
    *folder = dirname(path);
    return TV_OK;
}

static tv_status open_own(tv_scope *scratch, const char *file, void **library) {
    const char *folder;
    TV_TRY(tv_own_folder(scratch, &folder));
    for (size_t i = 0; i < TV_COUNT(OWN_FOLDERS) && !*library; i++) {
        const char *path = tv_format(scratch, "%s/%s/%s", folder, OWN_FOLDERS[i], file);
        if (!path) return TV_FAILED;
        *library = dlopen(path, FLAGS);
    }
    return TV_OK;
}

tv_status tv_load_library(tv_context *ctx, const char *const *files, const char *const *names,
                          void *functions, const char *advice) {
    TV_SCOPE(scratch, ctx);
    void *library = NULL;
    for (size_t i = 0; files[i] && !library; i++) library = dlopen(files[i], FLAGS);
    const char *cause = library ? "" : tv_format(scratch, "%s", dlerror());
    if (!cause) return TV_FAILED;
    if (!library) TV_TRY(open_own(scratch, files[0], &library));
    if (!library) TV_TRY(open_own(scratch, CARRIER, &library));
    if (!library) return tv_fail(ctx, TV_FAILED, "%s\n(%s)", advice, cause);
    const char *absent = NULL;
    for (size_t i = 0; names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function) absent = names[i];
        memcpy((char *)functions + i * sizeof function, &function, sizeof function);
    }
    dlclose(library);
    return absent ? tv_fail(ctx, TV_FAILED, "%s\n(No installed library has %s.)", advice, absent) : TV_OK;
}

void *tv_loaded_function(const char *file, const char *name) {
    void *library = dlopen(file, FLAGS | RTLD_NOLOAD), *function = library ? dlsym(library, name) : NULL;
    if (library) dlclose(library);
    return function;
}
