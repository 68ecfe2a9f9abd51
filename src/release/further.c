#include "release/further.h"

#include <sys/mman.h>

#include "io/write.h"

typedef struct {
    const char *name, *ending;
    bool needs_positions;
} format;

static const format formats[] = {{"csv", ".csv"},         {"geojson", ".geojson", true},
                                 {"gpx", ".gpx", true},   {"mfjson", ".mf.json", true},
                                 {"parquet", ".parquet"}, {"geoparquet", ".parquet"}};

/* Takes the next name from the list. */
static tv_status take_format(tv_context *ctx, const char **list, const format **found) {
    const char *name = *list;
    size_t size = strcspn(name, ", ");
    *list += size + strspn(name + size, ", ");
    for (*found = formats; *found < formats + TV_COUNT(formats); ++*found)
        if (strlen((*found)->name) == size && strncasecmp((*found)->name, name, size) == 0) return TV_OK;
    return tv_fail(ctx, TV_BAD_USAGE, "--write: '%.*s' is none of geojson, gpx, mfjson and parquet",
                   (int)size, name);
}

/* A writer may need a library, and only a trial shows that it is there. */
static tv_status try_writing(tv_context *ctx, const char *ending) {
    TV_SCOPE(scratch, ctx);
    tv_output output = {ctx, memfd_create("trial", MFD_CLOEXEC), ending};
    if (output.descriptor < 0) return tv_fail(ctx, TV_FAILED, "cannot try writing %s: %m", ending);
    TV_TRY(tv_defer_close(scratch, output.descriptor));
    tv_writer writer;
    TV_TRY(tv_writer_for(ctx, ending, &writer));
    return writer(&output, &TV_SHEET(1, {"", TV_COLUMN_POSITION, &(tv_position){0}}));
}

tv_status tv_check_further_formats(tv_context *ctx, const char *list, bool has_positions) {
    for (const format *wanted; list && *list;) {
        TV_TRY(take_format(ctx, &list, &wanted));
        if (wanted->needs_positions && !has_positions)
            return tv_fail(ctx, TV_BAD_USAGE,
                           "--write: %s needs positions, and this release's table has none; "
                           "it can be written as parquet",
                           wanted->name);
        TV_TRY(try_writing(ctx, wanted->ending));
    }
    return TV_OK;
}

static bool has_part(const tv_result *result, const char *name) {
    for (size_t i = 0; i < result->parts.count; i++)
        if (strcmp(result->parts.items[i].name, name) == 0) return true;
    return false;
}

tv_status tv_add_further_formats(tv_result *result) {
    const format *wanted;
    for (const char *list = result->further_formats; list && *list;) {
        TV_TRY(take_format(result->scope->ctx, &list, &wanted));
        tv_part copy = result->parts.items[0];
        copy.name =
            tv_format(result->scope, "%.*s%s", (int)strcspn(copy.name, "."), copy.name, wanted->ending);
        if (!copy.name) return TV_FAILED;
        if (!has_part(result, copy.name)) TV_PUSH(result->scope, result->parts, copy);
    }
    return TV_OK;
}
