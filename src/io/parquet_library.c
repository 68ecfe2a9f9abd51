#include "io/parquet_library.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/scope.h"

static const char *const names[] = {TV_PARQUET_FUNCTIONS(TV_FUNCTION_NAME) NULL};

tv_status tv_load_parquet(tv_context *ctx, tv_parquet_library *library) {
    /* From the program or library that holds this code: in the build folder, in lib or below it, or in bin.
     */
    static const char *const ways[] = {".", "../trajveil", "../lib/trajveil"};
    TV_SCOPE(scratch, ctx);
    struct link_map *self;
    char own[PATH_MAX];
    if (!dladdr1((const void *)names, &(Dl_info){0}, (void **)&self, RTLD_DL_LINKMAP) ||
        !realpath(self->l_name[0] ? self->l_name : "/proc/self/exe", own))
        return tv_fail(ctx, TV_FAILED, "cannot find the folder that trajveil is installed in");
    const char *folder = dirname(own), *path = NULL;
    for (size_t i = 0; i < TV_COUNT(ways) && (!path || access(path, F_OK) != 0); i++)
        if (!(path = tv_format(scratch, "%s/%s/modules/trajveil-parquet.so", folder, ways[i])))
            return TV_FAILED;
    return tv_load_library(
        ctx, (const char *[]){path, NULL}, names, library,
        "This trajveil was built without Parquet. In its source folder, `make` fetches Apache "
        "Arrow and adds it. From Python, pass pyarrow.parquet.read_table(FILE) instead.");
}
