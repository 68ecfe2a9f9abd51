#include "io/library.h"

#include <dlfcn.h>
#include <string.h>

tv_status tv_load_library(tv_context *ctx, const char *const *files, const char *const *names,
                          void *functions, const char *advice) {
    void *library = NULL;
    for (size_t i = 0; files[i] && !library; i++) library = dlopen(files[i], RTLD_LAZY | RTLD_NODELETE);
    if (!library) return tv_fail(ctx, TV_FAILED, "%s\n(%s)", advice, dlerror());
    const char *absent = NULL;
    for (size_t i = 0; names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function) absent = names[i];
        memcpy((char *)functions + i * sizeof function, &function, sizeof function);
    }
    dlclose(library);
    return absent ? tv_fail(ctx, TV_FAILED, "%s\n(The installed version lacks %s.)", advice, absent) : TV_OK;
}
